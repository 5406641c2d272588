//! `--log`: the copy is written by a thread of its own, so that a stuck disk cannot hold the job up.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::fs::{Access, access};

use crate::error::{Error, Result};

/// With this much waiting, the job waits too.
const MOST_QUEUED_BYTES: usize = 1 << 20;
/// The copy is given up if one write takes so long.
const PATIENCE: Duration = Duration::from_secs(2);
const WRITE_BYTES: usize = 64 * 1024;

pub(super) struct LogCopy {
    name: String,
    shared: Arc<(Mutex<Queue>, Condvar)>,
}

#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    /// Those that are queued or being written.
    unwritten: usize,
    has_started: bool,
    failure: Option<io::Error>,
}

impl LogCopy {
    pub fn open(path: PathBuf) -> Result<Self> {
        let name = path.display().to_string();
        // Opening a named pipe waits for its reader, so that is left to the thread.
        let opened = if path.metadata().is_ok_and(|metadata| metadata.file_type().is_fifo()) {
            access(&path, Access::WRITE_OK).map(|()| None).map_err(io::Error::from)
        } else {
            open_unemptied(&path).map(Some)
        };
        let file = opened.map_err(|error| Error::io(&name, error))?;
        let shared = Arc::default();
        let for_writer = Arc::clone(&shared);
        let writer = std::thread::Builder::new()
            .stack_size(WRITE_BYTES * 4)
            .spawn(move || write_all(file.map_or_else(|| open_unemptied(&path), Ok), &for_writer));
        writer.map_err(|error| Error::io(&name, error))?;
        Ok(Self { name, shared })
    }

    pub fn write(&self, chunk: &[u8]) {
        let mut queue = self.wait_for(MOST_QUEUED_BYTES);
        if queue.failure.is_none() {
            queue.bytes.extend_from_slice(chunk);
            // Even an empty chunk counts, so that the file is emptied.
            queue.unwritten +=
                chunk.len() + usize::from(!std::mem::replace(&mut queue.has_started, true));
            self.shared.1.notify_all();
        }
    }

    pub fn finish(&self) -> Result<()> {
        self.write(b"");
        self.wait_for(0).failure.take().map_or(Ok(()), |error| Err(Error::io(&self.name, error)))
    }

    /// Waits until at most `most` bytes are unwritten, or the copy has failed.
    fn wait_for(&self, most: usize) -> MutexGuard<'_, Queue> {
        let (queue, changed) = &*self.shared;
        let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
        while queue.unwritten > most && queue.failure.is_none() {
            let before = queue.unwritten;
            let waited = changed.wait_timeout_while(queue, PATIENCE, |queue| {
                queue.unwritten == before && queue.failure.is_none()
            });
            let timeout;
            (queue, timeout) = waited.unwrap_or_else(PoisonError::into_inner);
            if timeout.timed_out() {
                let seconds = PATIENCE.as_secs();
                queue.failure = Some(io::Error::other(format!(
                    "took nothing for {seconds} seconds, so the copy was given up"
                )));
            }
        }
        queue
    }
}

fn open_unemptied(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

fn write_all(file: io::Result<File>, (queue, changed): &(Mutex<Queue>, Condvar)) {
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let done = |bytes: usize, result: io::Result<()>| {
        let mut queue = lock();
        queue.unwritten -= bytes;
        queue.failure = queue.failure.take().or(result.err());
        changed.notify_all();
        queue.failure.is_none()
    };
    let mut file = match file {
        Ok(file) => file,
        Err(error) => {
            done(0, Err(error));
            return;
        }
    };
    // What an earlier run left is dropped only once the command has started. A pipe has none.
    drop(changed.wait_while(lock(), |queue| !queue.has_started));
    let _ = file.set_len(0);
    let (mut batch, mut goes_on) = (Vec::new(), done(1, Ok(())));
    while goes_on {
        batch.clear();
        std::mem::swap(
            &mut batch,
            &mut changed
                .wait_while(lock(), |queue| queue.bytes.is_empty())
                .unwrap_or_else(PoisonError::into_inner)
                .bytes,
        );
        goes_on = batch.chunks(WRITE_BYTES).all(|piece| done(piece.len(), file.write_all(piece)));
    }
}
