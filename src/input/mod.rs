//! Bytes in: files and pipes, decompression, encodings, lines and progress.

mod clean;
mod decode;
mod interrupt;
mod lines;
mod memory;
mod progress;
mod segments;
pub(crate) mod whole;

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
pub(crate) use clean::clean;
pub(crate) use interrupt::{Interrupt, is_ignored};
pub(crate) use lines::{Block, BlockEnd, Lines};
pub(crate) use memory::{MemoryWatch, most_held, most_threads};
use progress::Progress;
pub(crate) use segments::Segments;

/// Reads of this size were the cheapest of those measured from 4 KiB to 16 MiB.
pub(crate) const CHUNK_BYTES: usize = 128 * 1024;
const PAGE_BYTES: usize = 4096;

/// A buffer that starts on a page. The kernel copies into one up to four times as fast.
pub(crate) fn aligned(storage: &mut Vec<u8>, length: usize) -> &mut [u8] {
    if storage.len() < length + PAGE_BYTES {
        *storage = vec![0; length + PAGE_BYTES];
    }
    let start = storage.as_ptr().addr().wrapping_neg() % PAGE_BYTES;
    &mut storage[start..start + length]
}

/// A FILE argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Stdin,
    File(PathBuf),
}

impl Source {
    pub fn new(path: &Path) -> Self {
        if path == Path::new("-") { Self::Stdin } else { Self::File(path.to_owned()) }
    }

    /// The sources that FILE arguments name. `what_to_pipe` is for a user who gave no input.
    pub fn all(files: &[PathBuf], what_to_pipe: &str) -> Result<Vec<Self>> {
        if !files.is_empty() {
            Ok(files.iter().map(|path| Self::new(path)).collect())
        } else if io::stdin().is_terminal() {
            Err(Error::usage(format_args!("no input; {what_to_pipe}")))
        } else {
            Ok(vec![Self::Stdin])
        }
    }

    /// The place for a message about all of `sources`.
    pub fn name_all<'a>(sources: impl IntoIterator<Item = &'a Self>) -> String {
        match Vec::from_iter(sources)[..] {
            [only] => only.to_string(),
            ref several => format!("{} files", several.len()),
        }
    }

    /// The name for a `file` column.
    pub fn label(&self) -> String {
        match self {
            Self::Stdin => "-".to_owned(),
            Self::File(path) => path.display().to_string(),
        }
    }

    pub fn open(&self) -> Result<File> {
        match self {
            Self::Stdin => io::stdin().as_fd().try_clone_to_owned().map(File::from),
            Self::File(path) => File::open(path),
        }
        .map_err(|error| Error::io(self, error))
    }

    /// Does not open the file, which would wake the writer of a named pipe.
    pub fn metadata(&self) -> Option<std::fs::Metadata> {
        match self {
            Self::Stdin => self.open().ok()?.metadata().ok(),
            Self::File(path) => path.metadata().ok(),
        }
    }
}

/// The name for a message.
impl std::fmt::Display for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Stdin => formatter.write_str("(standard input)"),
            Self::File(path) => path.display().fmt(formatter),
        }
    }
}

/// Reads sources as UTF-8 text, however they were stored. Threads may share one.
#[derive(Default)]
pub(crate) struct Input {
    progress: Option<Progress>,
    interrupt: Option<Interrupt>,
    tee: bool,
    memory: MemoryWatch,
}

impl Input {
    /// Shows progress through `sources`. Leave it off while anything else writes to the terminal.
    pub fn with_progress(mut self, sources: &[Source]) -> Self {
        self.progress = Progress::on_terminal(sources);
        self
    }

    /// Lets SIGINT and SIGTERM end the input rather than the program.
    pub fn with_interrupt(mut self) -> Result<Self> {
        let interrupt = Interrupt::install().map_err(|error| Error::io("signal handler", error))?;
        self.interrupt = Some(interrupt);
        Ok(self)
    }

    /// Copies the text to stderr as it is read.
    pub fn with_tee(mut self) -> Self {
        self.tee = true;
        self
    }

    /// The signal that ended the input early.
    pub fn signal(&self) -> Option<i32> {
        self.interrupt.as_ref()?.signal()
    }

    /// Pushes the text of `source` to `feed` in chunks that are cut anywhere.
    ///
    /// After an error, everything that could be read has been fed.
    pub fn read(&self, source: &Source, mut feed: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let file = source.open()?;
        let is_regular = file.metadata().is_ok_and(|metadata| metadata.is_file());
        #[cfg(target_os = "linux")]
        if !is_regular {
            // Best effort: a roomy pipe saves the producer many context switches.
            let _ = rustix::pipe::fcntl_setpipe_size(&file, 1 << 20);
        }
        let mut text = decode::Text::open(Watched { file, is_regular, input: self }, source)?;
        let mut storage = Vec::new();
        let buffer = aligned(&mut storage, CHUNK_BYTES);
        let mut overflow = None;
        loop {
            let chunk = match text.read(buffer, source) {
                Ok(0) => return overflow.map_or(Ok(()), Err),
                Ok(length) => &buffer[..length],
                // A signal cuts a compressed stream short, which is not the file's fault.
                Err(_) if self.signal().is_some() => return Ok(()),
                Err(error) => return Err(error),
            };
            if self.tee {
                // A lost copy must not cost the summary, or kill the job that feeds us.
                let _ = io::stderr().write_all(chunk);
            }
            match self.memory.admit(chunk.len(), source) {
                Ok(()) => feed(chunk)?,
                Err(error) if self.interrupt.is_none() || is_regular => return Err(error),
                // Closing the pipe would kill the job that feeds us.
                Err(error) => overflow = Some(error),
            }
        }
    }

    /// As `read`, in blocks of whole, clean lines.
    pub fn read_lines(
        &self,
        source: &Source,
        mut sink: impl FnMut(Block<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut lines = Lines::default();
        self.read(source, |chunk| lines.feed(chunk, &mut sink)).and(lines.finish(&mut sink))
    }

    /// Takes the progress bar off the screen. Call it before writing results.
    pub fn finish(&self) {
        if let Some(progress) = &self.progress {
            progress.clear();
        }
    }

    fn advance(&self, bytes: usize) {
        if let Some(progress) = &self.progress {
            progress.advance(bytes as u64);
        }
    }
}

/// A file whose reads count as progress and end at a signal.
struct Watched<'a> {
    file: File,
    is_regular: bool,
    input: &'a Input,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let goes_on = match &self.input.interrupt {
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
                    interrupt::wait_until_readable(self.file.as_fd())?;
                }
                result => return result.inspect(|&length| self.input.advance(length)),
            }
        }
    }
}
