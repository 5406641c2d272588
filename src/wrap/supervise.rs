//! Waits for the child and its streams, and passes signals on meanwhile.

use std::io::{self, PipeWriter};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use rustix::process::{Pid, Signal, getpid, getsid, kill_process};
use signal_hook::consts::signal::*;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::{Cause, Origin};

use super::channel::Channel;
use super::pump::{Pumped, Tap, pump};
use super::{Run, Wrapping};
use crate::error::Error;
use crate::input::is_ignored;

/// Schedulers use the last four to announce a checkpoint or a time limit.
const FORWARDED: [i32; 9] =
    [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU];

enum Event<T> {
    Signal(Origin),
    Pumped(Pumped<T>),
}

pub(super) struct Supervisor<T> {
    events: Receiver<Event<T>>,
    channels: Vec<Channel>,
    /// Dropping it stops the pumps.
    stop: Option<PipeWriter>,
    wrapping: Wrapping,
    pumped: Vec<Pumped<T>>,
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
        let mut signals = SignalsInfo::<WithOrigin>::new(handled.chain([SIGCHLD]))?;
        let (sender, events) = mpsc::channel();
        let (stop_reader, stop) = io::pipe()?;
        for channel in &channels {
            let (channel, stop_reader) = (channel.try_clone()?, stop_reader.try_clone()?);
            let (sender, new_tap) = (sender.clone(), new_tap.clone());
            thread::Builder::new().spawn(move || {
                let tap = catch_unwind(AssertUnwindSafe(|| new_tap(channel.name))).ok();
                let _ = sender.send(Event::Pumped(pump(
                    channel,
                    tap,
                    &stop_reader,
                    wrapping.keeps_lines_whole,
                )));
            })?;
        }
        // It outlives `wait`, so that a late signal cannot cut the summary short.
        thread::Builder::new().spawn(move || {
            signals.forever().for_each(|origin| _ = sender.send(Event::Signal(origin)))
        })?;
        Ok(Self { events, channels, stop: Some(stop), wrapping, pumped: Vec::new() })
    }

    pub fn wait(mut self, mut child: Child) -> io::Result<Run<T>> {
        let status = self.wait_for_child(&mut child)?;
        self.wait_for_streams();
        let mut run = Run {
            pid: child.id(),
            taps: Vec::new(),
            status,
            write_errors: Vec::new(),
            was_held_open: self.pumped.iter().any(|pumped| !pumped.has_ended),
            has_lost_tap: self.pumped.iter().any(|pumped| pumped.tap.is_none()),
        };
        for Pumped { name, tap, write_error, .. } in self.pumped {
            run.taps.extend(tap);
            run.write_errors.extend(
                write_error
                    .map(|error| Error::io(format_args!("the command's {name} was lost"), error)),
            );
        }
        Ok(run)
    }

    /// Only this thread reaps the child, so its pid cannot have been reused when we signal it.
    fn wait_for_child(&mut self, child: &mut Child) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            match self.events.recv() {
                Ok(Event::Pumped(pumped)) => self.pumped.push(pumped),
                Ok(Event::Signal(origin)) => self.forward(&origin, Pid::from_child(child)),
                Err(_) => return child.wait(),
            }
        }
    }

    fn forward(&self, origin: &Origin, child: Pid) {
        // The terminal sends these to the whole group, so the child has its own already. A
        // hang-up goes to the leader of the session alone.
        let is_from_terminal = origin.cause == Cause::Kernel;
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

    /// Waits for `linger`, and then for the pumps to pass on what is already there. SIGINT or
    /// SIGTERM skips the first wait; another gives up on a reader that has stalled.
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
            match event {
                Some(Event::Pumped(pumped)) => self.pumped.push(pumped),
                Some(Event::Signal(origin)) if ![SIGINT, SIGTERM].contains(&origin.signal) => {}
                _ if self.stop.take().is_some() => deadline = None,
                _ => return,
            }
        }
    }
}
