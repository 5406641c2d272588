//! What goes on beside the reading: signals, progress, the memory limit and the `--tee` copy.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::sync::OnceLock;

use rustix::event::PollFlags;

use super::interrupt::{Interrupt, wait_until};
use super::memory::MemoryWatch;
use super::progress::Progress;

#[derive(Default)]
pub(super) struct Watch {
    pub progress: Option<Progress>,
    pub interrupt: Option<Interrupt>,
    pub memory: MemoryWatch,
    pub has_tee: bool,
    /// A lost copy must not cost the answer, or kill the job that feeds us, so it is said last.
    pub tee_failure: OnceLock<io::Error>,
}

impl Watch {
    pub fn signal(&self) -> Option<i32> {
        self.interrupt.as_ref()?.signal()
    }

    pub fn advance(&self, bytes: usize) {
        if let Some(progress) = &self.progress {
            progress.advance(bytes as u64);
        }
    }

    pub fn tee(&self, mut text: &[u8]) {
        while self.has_tee && !text.is_empty() && self.tee_failure.get().is_none() {
            let written = match io::stderr().write(text) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(0),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    wait_until(io::stderr().as_fd(), PollFlags::OUT).map(|()| 0)
                }
                written => written,
            };
            match written {
                Ok(length) => text = &text[length..],
                Err(error) => _ = self.tee_failure.set(error),
            }
        }
    }
}

/// A file whose reads count as progress and end at a signal.
#[derive(Clone, Copy)]
pub(super) struct Watched<'a> {
    pub file: &'a File,
    pub is_regular: bool,
    pub watch: &'a Watch,
}

impl<'a> Watched<'a> {
    pub fn new(file: &'a File, watch: &'a Watch) -> Self {
        let is_regular = file.metadata().is_ok_and(|metadata| metadata.is_file());
        #[cfg(target_os = "linux")]
        if !is_regular {
            // Best effort: a roomy pipe saves the producer many context switches.
            let _ = rustix::pipe::fcntl_setpipe_size(file, 1 << 20);
        }
        Self { file, is_regular, watch }
    }
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let goes_on = match &self.watch.interrupt {
                None => true,
                Some(interrupt) if self.is_regular => interrupt.signal().is_none(),
                Some(interrupt) => interrupt.wait_for_input(self.file.as_fd())?,
            };
            if !goes_on {
                return Ok(0);
            }
            match self.file.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                // Some launchers leave their pipes non-blocking.
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    wait_until(self.file.as_fd(), PollFlags::IN)?;
                }
                result => return result.inspect(|&length| self.watch.advance(length)),
            }
        }
    }
}

impl Seek for Watched<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
