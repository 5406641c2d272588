//! `nvidia-smi -L` and `amd-smi list`: the other names of each GPU.

use bstr::ByteSlice;
use compact_str::CompactString;

use super::fault::MAX_DEVICES;
use super::words::{is_among, numbered};
use crate::text::Cursor;
use crate::topo::topology::Listed;

/// Whether this word before a colon is a key of `amd-smi list`, and so no host.
pub(super) fn is_key(word: &[u8]) -> bool {
    is_among(word, &["GPU", "BDF", "UUID", "RENDER", "CARD"])
        || word.contains(&b'_') && word.iter().all(|&b| b.is_ascii_uppercase() || b == b'_')
}

#[derive(Default)]
pub(super) struct Listing {
    pub gpus: Vec<Listed>,
    /// The GPU that keys are about.
    current: Option<usize>,
}

impl Listing {
    /// Takes any trimmed line.
    pub fn read(&mut self, text: &[u8]) {
        let mut cursor = Cursor::new(text);
        if cursor.skip("GPU: ") {
            self.start(numbered(cursor.rest.trim_ascii(), ""));
        } else if cursor.skip("GPU ") {
            let uuid = Cursor::after(text, "(UUID: ").and_then(|at| at.rest.split_once_str(")"));
            self.start(cursor.number().filter(|_| uuid.is_some()));
            self.set(b"uuid", uuid.unwrap_or_default().0);
            self.current = None;
        } else if self.current.is_some() {
            match text.split_once_str(": ").filter(|(key, _)| is_key(key)) {
                Some((key, value)) => self.set(&key.to_ascii_lowercase(), value.trim_ascii()),
                None => self.current = None,
            }
        }
    }

    pub fn start(&mut self, id: Option<u32>) {
        self.current = id.filter(|_| self.gpus.len() < MAX_DEVICES).map(|id| {
            self.gpus.iter().position(|gpu| gpu.id == id).unwrap_or_else(|| {
                self.gpus.push(Listed { id, ..Listed::default() });
                self.gpus.len() - 1
            })
        });
    }

    /// `key` is as in the JSON form.
    pub fn set(&mut self, key: &[u8], value: &[u8]) {
        let Some(gpu) = self.current.map(|at| &mut self.gpus[at]) else { return };
        let text = || CompactString::from_utf8_lossy(value);
        match key {
            b"bdf" => gpu.bus_id = text().to_ascii_lowercase(),
            b"uuid" if gpu.uuid.is_empty() => gpu.uuid = text(),
            // The one that the runtime takes.
            b"hip_uuid" => gpu.uuid = text(),
            b"node_id" => gpu.node = numbered(value, ""),
            b"hip_id" => gpu.hip_id = numbered(value, ""),
            _ => {}
        }
    }
}
