//! What `rcclrun` does with the bytes of one stream: keep them, parse them, perhaps hide some.

use std::fs::File;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use hashbrown::HashSet;

use super::hide::Hider;
use crate::error::{Error, Result};
use crate::input::{Block, Lines, MemoryWatch};
use crate::rccl::collect::Collector;
use crate::rccl::events::EventWriter;
use crate::rccl::load::LOGS;
use crate::rccl::reader::Reader;
use crate::rccl::tables;
use crate::table::Output;
use crate::wrap::Tap;

/// What the taps of stdout and stderr both write to. Whatever fails is dropped, and noted.
pub(super) struct Shared {
    log: Mutex<Option<(String, File)>>,
    /// The output while it takes events, and whether it still does.
    events: Mutex<Option<(Output, bool)>>,
    emptied: Once,
    hosts: Option<HashSet<String>>,
    faults: Mutex<Vec<Error>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub fn new(log: Option<(String, File)>, hosts: Option<HashSet<String>>) -> Self {
        Self {
            log: Mutex::new(log),
            events: Mutex::new(None),
            emptied: Once::new(),
            hosts,
            faults: Mutex::default(),
        }
    }

    /// Keeps `output` until `take_back_output` if it wants events; else returns it.
    pub fn lend_for_events(&self, mut output: Option<Output>) -> Result<Option<Output>> {
        if let Some(mut output) = output.take_if(|output| output.shows(&tables::EVENTS)) {
            output.begin(&tables::EVENTS)?;
            *lock(&self.events) = Some((output, true));
        }
        Ok(output)
    }

    pub fn take_back_output(&self) -> Option<Output> {
        let (mut output, _) = lock(&self.events).take()?;
        self.survive(output.end());
        Some(output)
    }

    /// Drops what an earlier run left in the log, the first time that it is called.
    pub fn empty_log(&self) {
        // A device or a pipe cannot be emptied, and need not be.
        self.emptied.call_once(|| lock(&self.log).iter().for_each(|(_, file)| _ = file.set_len(0)));
    }

    pub fn faults(&self) -> Vec<Error> {
        std::mem::take(&mut lock(&self.faults))
    }

    fn read(&self, stream: &str, reader: &mut Reader, block: Block<'_>) -> Result<()> {
        let mut events = lock(&self.events);
        if let Some((output, is_working @ true)) = &mut *events {
            let mut writer = EventWriter { file: stream, hosts: self.hosts.as_ref(), output };
            *is_working = self.survive(writer.feed(reader, block));
        } else {
            drop(events);
            reader.feed(block, None);
        }
        Ok(())
    }

    /// Whether `result` was a success.
    fn survive(&self, result: Result<()>) -> bool {
        result.map_err(|error| lock(&self.faults).push(error)).is_ok()
    }
}

pub(super) struct LogTap {
    stream: &'static str,
    lines: Lines,
    reader: Reader,
    memory: MemoryWatch,
    is_full: bool,
    hider: Option<Hider>,
    shared: Arc<Shared>,
}

impl LogTap {
    pub fn new(stream: &'static str, hides: bool, shared: Arc<Shared>) -> Self {
        Self {
            stream,
            lines: Lines::new(&LOGS, stream),
            reader: Reader::new(stream.to_owned()),
            memory: MemoryWatch::default(),
            is_full: false,
            hider: hides.then(Hider::new),
            shared,
        }
    }

    pub fn finish(self, collector: &mut Collector<'_>) {
        let Self { stream, mut lines, mut reader, shared, is_full, .. } = self;
        shared.survive(lines.finish(&mut |block| shared.read(stream, &mut reader, block)));
        let mut contents = reader.finish();
        if is_full {
            contents.mark_cut_short();
        }
        collector.add(stream, contents);
    }
}

impl Tap for LogTap {
    fn filter(&mut self, chunk: &[u8]) -> Option<Vec<u8>> {
        self.hider.as_mut().map(|hider| hider.filter(chunk))
    }

    fn is_holding(&self) -> bool {
        self.hider.as_ref().is_some_and(Hider::is_holding)
    }

    fn observe(&mut self, chunk: &[u8]) {
        let shared = &*self.shared;
        shared.empty_log();
        lock(&shared.log).take_if(|(name, file)| {
            !shared.survive(file.write_all(chunk).map_err(|error| Error::io(name, error)))
        });
        self.is_full = self.is_full || !shared.survive(self.memory.admit(chunk.len(), self.stream));
        if self.is_full {
            return;
        }
        let Self { stream, lines, reader, .. } = self;
        shared.survive(lines.feed(chunk, &mut |block| shared.read(stream, reader, block)));
    }
}
