//! Ctrl-C on `job | filter`: the filter outlives the job, so that there is still a summary.

use std::io::{self, Read};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use signal_hook::consts::{SIGALRM, SIGINT, SIGTERM};
use signal_hook::low_level::emulate_default_handler;

/// How long a job may take to end after the signal. Closing its pipe sooner would kill it in
/// its teardown; mpirun takes about a second.
const GRACE: Duration = Duration::from_secs(10);
/// `timeout` and schedulers signal a process and then its group: that is one signal, not two.
const ECHO: Duration = Duration::from_millis(100);

/// The seconds left for the answer after a first signal, and after a second. Then the signal takes
/// effect wherever we are, as in a write that nobody reads.
const LAST_DEADLINES: (u32, u32) = (30, 3);

pub(crate) struct Interrupt {
    /// The latest signal, or 0.
    signal: Arc<AtomicUsize>,
    /// Receives a byte per signal. Non-blocking.
    wake: UnixStream,
    /// When to stop waiting for input; set at the first signal.
    deadline: Mutex<Option<Instant>>,
}

impl Interrupt {
    pub(super) fn install() -> io::Result<Self> {
        let (wake, handler_end) = UnixStream::pair()?;
        wake.set_nonblocking(true)?;
        let signal = Arc::new(AtomicUsize::new(0));
        if cfg!(fuzzing) {
            // One process makes many runs there, and a handler is never taken down.
            return Ok(Self { signal, wake, deadline: Mutex::new(None) });
        }
        for number in [SIGINT, SIGTERM].into_iter().filter(|&number| !is_ignored(number)) {
            signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
            signal_hook::low_level::pipe::register(number, handler_end.try_clone()?)?;
            on_signal(number, set_last_deadline)?;
        }
        let latest = Arc::clone(&signal);
        on_signal(SIGALRM, move || {
            let number = latest.load(Ordering::Relaxed) as i32;
            let _ = emulate_default_handler(if number == 0 { SIGALRM } else { number });
        })?;
        // With both signals ignored no handler holds this end, and closing it would wake `poll`.
        std::mem::forget(handler_end);
        Ok(Self { signal, wake, deadline: Mutex::new(None) })
    }

    pub(super) fn signal(&self) -> Option<i32> {
        Some(self.signal.load(Ordering::Relaxed) as i32).filter(|&number| number != 0)
    }

    /// Waits until `pipe` can be read. False after a second signal, or once the grace is over.
    pub(super) fn wait_for_input(&self, pipe: BorrowedFd<'_>) -> io::Result<bool> {
        loop {
            let deadline = *self.deadline.lock().unwrap_or_else(PoisonError::into_inner);
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                return Ok(false);
            }
            let timeout = left.and_then(|left| Timespec::try_from(left).ok());
            let mut watched =
                [PollFd::new(&self.wake, PollFlags::IN), PollFd::new(&pipe, PollFlags::IN)];
            match poll(&mut watched, timeout.as_ref()) {
                Ok(0) | Err(Errno::INTR) => {}
                Ok(_) if watched[0].revents().is_empty() => return Ok(true),
                Ok(_) => self.take_signal(),
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn take_signal(&self) {
        if (&self.wake).read(&mut [0]).is_ok() {
            let mut deadline = self.deadline.lock().unwrap_or_else(PoisonError::into_inner);
            let now = Instant::now();
            *deadline = match *deadline {
                None => Some(now + GRACE),
                Some(first) if first + ECHO > now + GRACE => Some(first),
                Some(_) => Some(now),
            };
        }
    }
}

#[allow(unsafe_code, reason = "only a handler runs while the program is blocked")]
fn on_signal(signal: i32, action: impl Fn() + Send + Sync + 'static) -> io::Result<()> {
    // SAFETY: both actions use only atomics and async-signal-safe calls, and cannot panic.
    unsafe { signal_hook::low_level::register(signal, action) }.map(drop)
}

#[allow(unsafe_code, reason = "no safe wrapper sets an alarm")]
fn set_last_deadline() {
    let (first, second) = LAST_DEADLINES;
    // SAFETY: `alarm` takes any number, and touches no memory.
    let alarm = |seconds| unsafe { libc::alarm(seconds) };
    let left = alarm(0);
    alarm(if left == 0 || left == first { first } else { left.min(second) });
}

pub(super) fn wait_until(pipe: BorrowedFd<'_>, ready: PollFlags) -> io::Result<()> {
    match poll(&mut [PollFd::new(&pipe, ready)], None) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Whether we inherited "ignore" for `signal`, as under `nohup`. A handler would undo that.
#[allow(unsafe_code, reason = "no safe wrapper reads a disposition without changing it")]
pub(crate) fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only reads.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
