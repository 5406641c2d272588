//! Moves one stream from the child onward. It reads to the end whatever else goes wrong.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::fs::FileTypeExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bstr::ByteSlice;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::channel::Channel;
use crate::input::{CHUNK_BYTES, aligned};

/// How long a tap may hold back the start of a line.
const HOLD: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// Linux keeps a write of this size whole on a shared pipe, and mpirun forwards as much at a time.
const ATOMIC_WRITE_BYTES: usize = 4096;
/// More than a pipe holds. After a stop, only a process that outlived the child supplies more.
const LAST_BYTES: usize = 1 << 20;

/// Sees a stream on its way. A tap that panics is dropped, and the stream flows on.
pub(crate) trait Tap: Send + 'static {
    fn observe(&mut self, chunk: &[u8]);
    /// What to pass on in place of `chunk`, if not that. An empty chunk asks for what is held back.
    fn filter(&mut self, chunk: &[u8]) -> Option<Vec<u8>>;
    fn is_holding(&self) -> bool;
}

/// A tap that can be taken from a pump that is stuck in a write. Empty once the tap has panicked.
pub(crate) struct Slot<T>(Mutex<Option<T>>);

impl<T: Tap> Slot<T> {
    pub fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub fn fill(&self, new_tap: impl FnOnce() -> T) {
        *self.lock() = catch_unwind(AssertUnwindSafe(new_tap)).ok();
    }

    pub fn take(&self) -> Option<T> {
        self.lock().take()
    }

    /// Shows the tap what is waiting in `stream`, which nobody will pass on any more.
    pub fn observe_rest(&self, mut stream: &File) {
        let mut rest = vec![0; LAST_BYTES];
        let is_ready =
            poll(&mut [PollFd::new(stream, PollFlags::IN)], Some(&Timespec::default())) == Ok(1);
        if let Some(Ok(length)) = is_ready.then(|| stream.read(&mut rest)) {
            self.with(|tap| tap.observe(&rest[..length]));
        }
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        let mut slot = self.lock();
        let tap = slot.as_mut()?;
        catch_unwind(AssertUnwindSafe(|| work(tap))).inspect_err(|_| *slot = None).ok()
    }

    fn lock(&self) -> MutexGuard<'_, Option<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Pumped {
    pub name: &'static str,
    pub write_error: Option<io::Error>,
    /// False if we stopped while something still held the stream open.
    pub has_ended: bool,
}

/// Closing the other end of `stop` asks for what is waiting to be passed on, and no more.
pub(super) fn pump<T: Tap>(
    channel: Channel,
    tap: &Slot<T>,
    stop: &PipeReader,
    keeps_lines_whole: bool,
) -> Pumped {
    let Channel { name, mut from_child, onward } = channel;
    let is_file = onward
        .metadata()
        .is_ok_and(|metadata| metadata.is_file() || metadata.file_type().is_block_device());
    let mut outlet = Outlet { file: onward, splits: keeps_lines_whole && !is_file, error: None };
    let mut pumped = Pumped { name, write_error: None, has_ended: false };
    let (mut storage, mut read_since_stop) = (Vec::new(), 0);
    let buffer = aligned(&mut storage, CHUNK_BYTES);
    while !pumped.has_ended && read_since_stop < LAST_BYTES {
        let timeout = (tap.with(|tap| tap.is_holding()) == Some(true)).then_some(&HOLD);
        let mut watched =
            [PollFd::new(&from_child, PollFlags::IN), PollFd::new(stop, PollFlags::IN)];
        if poll(&mut watched, timeout).is_err() {
            continue;
        }
        let [is_readable, is_stopped] = watched.map(|watched| !watched.revents().is_empty());
        match is_readable.then(|| from_child.read(buffer)) {
            None if is_stopped => break,
            None => pass(tap, &mut outlet, b""),
            Some(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
            // A pseudo-terminal ends with EIO.
            Some(Ok(0) | Err(_)) => pumped.has_ended = true,
            Some(Ok(length)) => {
                read_since_stop += if is_stopped { length } else { 0 };
                pass(tap, &mut outlet, &buffer[..length]);
            }
        }
    }
    pass(tap, &mut outlet, b"");
    Pumped { write_error: outlet.error, ..pumped }
}

fn pass<T: Tap>(slot: &Slot<T>, outlet: &mut Outlet, chunk: &[u8]) {
    if !chunk.is_empty() {
        slot.with(|tap| tap.observe(chunk));
    }
    let filtered = slot.with(|tap| tap.filter(chunk)).flatten();
    outlet.write(filtered.as_deref().unwrap_or(chunk));
}

/// After its first error it swallows everything, so that the child is never blocked or killed.
struct Outlet {
    file: File,
    splits: bool,
    error: Option<io::Error>,
}

impl Outlet {
    fn write(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() && self.error.is_none() {
            let window = bytes.get(..ATOMIC_WRITE_BYTES).filter(|_| self.splits);
            let length =
                window.and_then(|window| window.rfind_byte(b'\n')).map_or(bytes.len(), |at| at + 1);
            match self.file.write(&bytes[..length]) {
                Ok(0) => self.error = Some(io::ErrorKind::WriteZero.into()),
                Ok(written) => bytes = &bytes[written..],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    let _ = poll(&mut [PollFd::new(&self.file, PollFlags::OUT)], None);
                }
                Err(error) => self.error = Some(error),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::OwnedFd;

    use super::*;

    struct Faulty;

    impl Tap for Faulty {
        fn filter(&mut self, _: &[u8]) -> Option<Vec<u8>> {
            None
        }

        fn is_holding(&self) -> bool {
            false
        }

        fn observe(&mut self, _: &[u8]) {
            panic!("a fault in parsing");
        }
    }

    #[test]
    fn a_tap_that_panics_costs_no_byte() {
        let (reader, mut writer) = io::pipe().unwrap();
        let (stop, _not_stopped) = io::pipe().unwrap();
        let output = tempfile::NamedTempFile::new().unwrap();
        let text = b"line\n".repeat(100_000);
        let channel = Channel {
            name: "stdout",
            from_child: OwnedFd::from(reader).into(),
            onward: output.reopen().unwrap(),
        };
        let slot = Slot::new();
        slot.fill(|| Faulty);
        let pumped = std::thread::scope(|scope| {
            scope.spawn(|| (writer.write_all(&text).unwrap(), drop(writer)));
            pump(channel, &slot, &stop, false)
        });
        assert!(slot.take().is_none() && pumped.has_ended);
        assert!(std::fs::read(output.path()).unwrap() == text);
    }
}
