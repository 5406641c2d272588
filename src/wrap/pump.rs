//! Moves one stream from the child onward. It reads to the end whatever else goes wrong.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::fs::FileTypeExt;
use std::panic::{AssertUnwindSafe, catch_unwind};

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
    /// What to pass on for `chunk`. An empty chunk asks for whatever is held back.
    fn filter<'a>(&'a mut self, chunk: &'a [u8]) -> &'a [u8];
    fn is_holding(&self) -> bool;
    /// Called once the chunk has been passed on.
    fn observe(&mut self, chunk: &[u8]);
}

pub(super) struct Pumped<T> {
    pub name: &'static str,
    pub tap: Option<T>,
    pub write_error: Option<io::Error>,
    /// False if we stopped while something still held the stream open.
    pub has_ended: bool,
}

/// Closing the other end of `stop` asks for what is waiting to be passed on, and no more.
pub(super) fn pump<T: Tap>(
    channel: Channel,
    tap: Option<T>,
    stop: &PipeReader,
    keeps_lines_whole: bool,
) -> Pumped<T> {
    let Channel { name, mut from_child, onward } = channel;
    let is_file = onward
        .metadata()
        .is_ok_and(|metadata| metadata.is_file() || metadata.file_type().is_block_device());
    let mut outlet = Outlet { file: onward, splits: keeps_lines_whole && !is_file, error: None };
    let mut pumped = Pumped { name, tap, write_error: None, has_ended: false };
    let (mut storage, mut read_since_stop) = (Vec::new(), 0);
    let buffer = aligned(&mut storage, CHUNK_BYTES);
    while !pumped.has_ended && read_since_stop < LAST_BYTES {
        let timeout = pumped.tap.as_ref().filter(|tap| tap.is_holding()).map(|_| &HOLD);
        let mut watched =
            [PollFd::new(&from_child, PollFlags::IN), PollFd::new(stop, PollFlags::IN)];
        if poll(&mut watched, timeout).is_err() {
            continue;
        }
        let [is_readable, is_stopped] = watched.map(|watched| !watched.revents().is_empty());
        match is_readable.then(|| from_child.read(buffer)) {
            None if is_stopped => break,
            None => pass(&mut pumped.tap, &mut outlet, b""),
            Some(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
            // A pseudo-terminal ends with EIO.
            Some(Ok(0) | Err(_)) => pumped.has_ended = true,
            Some(Ok(length)) => {
                read_since_stop += if is_stopped { length } else { 0 };
                pass(&mut pumped.tap, &mut outlet, &buffer[..length]);
            }
        }
    }
    pass(&mut pumped.tap, &mut outlet, b"");
    Pumped { write_error: outlet.error, ..pumped }
}

fn pass<T: Tap>(slot: &mut Option<T>, outlet: &mut Outlet, chunk: &[u8]) {
    let mut is_written = false;
    slot.take_if(|tap| {
        let work = AssertUnwindSafe(|| {
            outlet.write(tap.filter(chunk));
            is_written = true;
            tap.observe(chunk);
        });
        catch_unwind(work).is_err()
    });
    if !is_written {
        outlet.write(chunk);
    }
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
        fn filter<'a>(&'a mut self, chunk: &'a [u8]) -> &'a [u8] {
            chunk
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
        let pumped = std::thread::scope(|scope| {
            scope.spawn(|| (writer.write_all(&text).unwrap(), drop(writer)));
            pump(channel, Some(Faulty), &stop, false)
        });
        assert!(pumped.tap.is_none() && pumped.has_ended);
        assert!(std::fs::read(output.path()).unwrap() == text);
    }
}
