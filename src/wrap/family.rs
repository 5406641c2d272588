//! A child and all that it has started. They share our process group, which is not ours to signal.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

/// Each process with its start time, which tells it from a later one with its pid.
#[derive(Default)]
pub(super) struct Family(Vec<(i32, u64)>);

/// A live process's parent and start time.
fn status(pid: i32) -> Option<(i32, u64)> {
    const STARTED_AFTER_PARENT: usize = 17;
    let text = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let text = String::from_utf8_lossy(&text);
    let mut fields = text.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| *state != "Z")?;
    Some((fields.next()?.parse().ok()?, fields.nth(STARTED_AFTER_PARENT)?.parse().ok()?))
}

impl Family {
    /// `child` must not have been reaped.
    pub fn of(child: Pid) -> Self {
        let pid = child.as_raw_nonzero().get();
        Self(Vec::from_iter(status(pid).map(|(_, started)| (pid, started))))
    }

    /// Forgets those that have ended.
    pub fn is_alive(&mut self) -> bool {
        self.0.retain(|&(pid, started)| status(pid).is_some_and(|now| now.1 == started));
        !self.0.is_empty()
    }

    pub fn signal(&mut self, signal: Signal) {
        let names = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = names.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let all = Vec::from_iter(pids.filter_map(|pid| Some((pid, status(pid)?))));
        self.is_alive();
        let mut next = 0;
        while let Some(&(elder, _)) = self.0.get(next) {
            for &(pid, (_, started)) in all.iter().filter(|(_, (parent, _))| *parent == elder) {
                if !self.0.contains(&(pid, started)) {
                    self.0.push((pid, started));
                }
            }
            next += 1;
        }
        self.0
            .iter()
            .filter_map(|&(pid, _)| Pid::from_raw(pid))
            .for_each(|pid| _ = kill_process(pid, signal));
    }
}
