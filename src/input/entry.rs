//! One file or archive member, opened and ready to be read as text.

use std::fs::File;
use std::io::Read;

use super::block::Block;
use super::buffer::{CHUNK_BYTES, MAX_HELD_BYTES, aligned};
use super::decode::Decoded;
use super::lines::Lines;
use super::subject::Subject;
use super::watch::Watch;
use crate::error::{Error, Result};

pub(crate) struct Entry<'a> {
    /// The name for a `file` column. A member is `ARCHIVE/PATH`.
    pub label: String,
    /// The name for a message.
    pub name: String,
    /// Whether the user named it, rather than a directory or an archive that holds it.
    pub is_named: bool,
    pub(super) content: Decoded<'a>,
    /// The regular file that holds the content as it is, from its first byte.
    pub(super) file: Option<&'a File>,
    /// Whether a job may be writing it to us through a pipe.
    pub(super) is_live: bool,
    pub(super) subject: &'static Subject,
    pub(super) watch: &'a Watch,
}

impl Entry<'_> {
    /// The first bytes of the content: up to 64 KiB of a file, and at least a line of a pipe.
    pub fn start(&self) -> &[u8] {
        self.content.start()
    }

    /// The whole content, for a form that cannot be read as a stream.
    pub fn read_whole(&mut self) -> Result<Vec<u8>> {
        let (mut whole, name) = (Vec::new(), self.name.clone());
        self.read(|chunk| {
            whole.extend_from_slice(chunk);
            let problem =
                || format!("this is held whole, and {} MiB is the limit", MAX_HELD_BYTES >> 20);
            (whole.len() <= MAX_HELD_BYTES)
                .then_some(())
                .ok_or_else(|| Error::unusable(&name, problem()))
        })?;
        Ok(whole)
    }

    /// Pushes the content, less its compression, to `feed` in chunks that are cut anywhere.
    ///
    /// After an error, everything that could be read has been fed.
    pub fn read(&mut self, mut feed: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut storage = Vec::new();
        let buffer = aligned(&mut storage, CHUNK_BYTES);
        let mut overflow = None;
        loop {
            let chunk = match self.content.read(buffer) {
                Ok(0) => return overflow.map_or(Ok(()), Err),
                Ok(length) => &buffer[..length],
                // A signal cuts a compressed stream short, which is not the file's fault.
                Err(_) if self.watch.signal().is_some() => return Ok(()),
                Err(error) => return Err(Error::io(&self.name, error)),
            };
            self.watch.tee(chunk);
            match self.watch.memory.admit(chunk.len(), &self.name) {
                Ok(()) => feed(chunk)?,
                Err(error) if self.watch.interrupt.is_none() || !self.is_live => return Err(error),
                // Closing the pipe would kill the job that feeds us.
                Err(error) => overflow = Some(error),
            }
        }
    }

    /// As `read`, in blocks of whole, clean lines that are out of their envelope.
    pub fn read_lines(&mut self, mut sink: impl FnMut(Block<'_>) -> Result<()>) -> Result<()> {
        let mut lines = Lines::new(self.subject, &self.name);
        self.read(|chunk| lines.feed(chunk, &mut sink)).and(lines.finish(&mut sink))
    }
}

impl std::fmt::Display for Entry<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}
