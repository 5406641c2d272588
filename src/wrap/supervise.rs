//! Waits for the child and its streams, and passes signals on meanwhile.

use std::io::{self, PipeWriter};
use std::ops::ControlFlow;
use std::process::{Child, ExitStatus};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, getpid, getsid, kill_process};
use signal_hook::consts::signal::*;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::channel::Channel;
use super::family::Family;
use super::pump::{Pumped, Slot, Tap, pump};
use super::run::{Run, Wrapping};
use crate::error::Error;
use crate::input::is_ignored;

/// Schedulers use the last four to announce a checkpoint or a time limit.
const FORWARDED: [i32; 9] =
    [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU];

const ENDING: [i32; 2] = [SIGINT, SIGTERM];
/// How long we wait for a reader once we were told to end. Slurm kills after 30 seconds.
const PATIENCE: Duration = Duration::from_secs(5);

/// How long a job that we end has between TERM and KILL.
const GRACE: Duration = Duration::from_secs(10);
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

/// Looks at the taps now and then. To break is to end the child, and all that it has started.
pub(crate) type Watcher<'a, T> = dyn FnMut(&[Arc<Slot<T>>]) -> ControlFlow<()> + 'a;

struct Origin {
    signal: i32,
    /// As for a key on the terminal, and unlike `kill`.
    is_from_kernel: bool,
}

impl From<libc::siginfo_t> for Origin {
    fn from(info: libc::siginfo_t) -> Self {
        Self { signal: info.si_signo, is_from_kernel: info.si_code == libc::SI_KERNEL }
    }
}

enum Event {
    Signal(Origin),
    Pumped(Pumped),
}

pub(super) struct Supervisor<T> {
    events: Receiver<Event>,
    channels: Vec<Channel>,
    slots: Vec<Arc<Slot<T>>>,
    was_told_to_end: bool,
    has_ended_child: bool,
    /// Dropping it stops the pumps.
    stop: Option<PipeWriter>,
    wrapping: Wrapping,
    pumped: Vec<Pumped>,
}

impl<T: Tap> Supervisor<T> {
    /// Call it before the child starts, so that no signal and no failure comes in between.
    pub fn start(
        channels: Vec<Channel>,
        wrapping: Wrapping,
        new_tap: impl Fn(&'static str) -> T + Send + Clone + 'static,
    ) -> io::Result<Self> {
        // A handler would undo an inherited ignore in the child, and so break nohup. SIGXFSZ is
        // caught so that a file size limit is a write error, not our death.
        let handled = FORWARDED.into_iter().chain([SIGXFSZ]).filter(|&signal| !is_ignored(signal));
        let mut signals = SignalsInfo::<WithRawSiginfo>::new(handled.chain([SIGCHLD]))?;
        let (sender, events) = mpsc::channel();
        let (stop_reader, stop) = io::pipe()?;
        let slots: Vec<_> = channels.iter().map(|_| Arc::new(Slot::new())).collect();
        for (channel, slot) in channels.iter().zip(&slots) {
            let (channel, stop_reader) = (channel.try_clone()?, stop_reader.try_clone()?);
            let (sender, new_tap, slot) = (sender.clone(), new_tap.clone(), Arc::clone(slot));
            thread::Builder::new().spawn(move || {
                slot.fill(|| new_tap(channel.name));
                let _ = sender.send(Event::Pumped(pump(
                    channel,
                    &slot,
                    &stop_reader,
                    wrapping.keeps_lines_whole,
                )));
            })?;
        }
        thread::Builder::new().spawn(move || {
            for origin in signals.forever() {
                let signal = origin.si_signo;
                // After `wait`, a signal leaves time for the summary, but still ends a stalled one.
                if sender.send(Event::Signal(origin.into())).is_err() && ENDING.contains(&signal) {
                    thread::sleep(PATIENCE);
                    let _ = signal_hook::low_level::emulate_default_handler(signal);
                }
            }
        })?;
        Ok(Self {
            events,
            channels,
            slots,
            stop: Some(stop),
            wrapping,
            pumped: Vec::new(),
            was_told_to_end: false,
            has_ended_child: false,
        })
    }

    pub fn wait(
        mut self,
        mut child: Child,
        watcher: Option<&mut Watcher<'_, T>>,
    ) -> io::Result<Run<T>> {
        let status = self.wait_for_child(&mut child, watcher)?;
        self.wait_for_streams();
        let mut write_errors = Vec::new();
        for (channel, slot) in self.channels.iter().zip(&self.slots) {
            let error = match self.pumped.iter_mut().find(|pumped| pumped.name == channel.name) {
                Some(pumped) => pumped.write_error.take(),
                None => {
                    slot.observe_rest(&channel.from_child);
                    Some(io::Error::other("its reader has stalled"))
                }
            };
            write_errors.extend(error.map(|error| {
                Error::io(format_args!("the command's {} was lost", channel.name), error)
            }));
        }
        let taps: Vec<T> = self.slots.iter().filter_map(|slot| slot.take()).collect();
        let was_held_open = self.pumped.iter().any(|pumped| !pumped.has_ended);
        Ok(Run {
            pid: child.id(),
            has_lost_tap: taps.len() < self.slots.len(),
            taps,
            status,
            write_errors,
            was_held_open,
            was_ended: self.has_ended_child,
        })
    }

    /// Only this thread reaps the child, so its pid cannot have been reused when we signal it.
    fn wait_for_child(
        &mut self,
        child: &mut Child,
        mut watcher: Option<&mut Watcher<'_, T>>,
    ) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if watcher.as_mut().is_some_and(|watch| watch(&self.slots).is_break()) {
                self.has_ended_child = true;
                return end(child);
            }
            match self
                .events
                .recv_timeout(watcher.as_ref().map_or(Duration::MAX, |_| BETWEEN_LOOKS))
            {
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Event::Pumped(pumped)) => self.pumped.push(pumped),
                Ok(Event::Signal(origin)) => {
                    self.was_told_to_end |= ENDING.contains(&origin.signal);
                    self.forward(&origin, Pid::from_child(child));
                }
                Err(_) => return child.wait(),
            }
        }
    }

    fn forward(&self, origin: &Origin, child: Pid) {
        // The terminal sends these to the whole group, so the child has its own already. A
        // hang-up goes to the leader of the session alone.
        let is_from_terminal = origin.is_from_kernel;
        let has_its_own = match origin.signal {
            SIGINT | SIGQUIT => is_from_terminal,
            SIGHUP => is_from_terminal && getsid(None) != Ok(getpid()),
            SIGWINCH => {
                self.channels.iter().for_each(Channel::copy_window_size);
                false
            }
            other => !FORWARDED.contains(&other),
        };
        if let Some(signal) = Signal::from_named_raw(origin.signal).filter(|_| !has_its_own) {
            let _ = kill_process(child, signal);
        }
    }

    /// Waits for `linger`, and then for the pumps to pass on what is already there: for ever,
    /// unless we were told to end. A further signal skips each wait.
    fn wait_for_streams(&mut self) {
        let mut deadline = Instant::now().checked_add(self.wrapping.linger);
        while self.pumped.len() < self.channels.len() {
            let event = match deadline {
                Some(deadline) => self
                    .events
                    .recv_timeout(deadline.saturating_duration_since(Instant::now()))
                    .ok(),
                None => self.events.recv().ok(),
            };
            self.was_told_to_end |=
                matches!(&event, Some(Event::Signal(origin)) if ENDING.contains(&origin.signal));
            match event {
                Some(Event::Pumped(pumped)) => self.pumped.push(pumped),
                Some(Event::Signal(origin)) if !ENDING.contains(&origin.signal) => {}
                _ if self.stop.take().is_some() => {
                    deadline = self.was_told_to_end.then(|| Instant::now() + PATIENCE)
                }
                _ => return,
            }
        }
    }
}

fn end(child: &mut Child) -> io::Result<ExitStatus> {
    let (mut family, start) = (Family::of(Pid::from_child(child)), Instant::now());
    family.signal(Signal::TERM);
    while family.is_alive() && start.elapsed() < GRACE {
        thread::sleep(BETWEEN_LOOKS / 4);
    }
    family.signal(Signal::KILL);
    child.kill().and_then(|()| child.wait())
}
