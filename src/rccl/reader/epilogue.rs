//! The last words in a log, which tell a job that died from one that is still running.

use bstr::ByteSlice;

use crate::input::Prefix;
use crate::rccl::parse::Matched;

const KEPT_BYTES: usize = 2048;
/// What Slurm, Open MPI, MPICH, PALS, torchrun and Python print as a job goes down.
const FAILURES: [&str; 10] = [
    "CANCELLED",
    "srun: error",
    "mpirun noticed",
    "mpirun detected",
    "BAD TERMINATION",
    "died from signal",
    "ChildFailedError",
    "DistBackendError",
    "SignalException",
    "KeyboardInterrupt",
];

/// Parts of launchers' lines that say nothing.
const BOILERPLATE: [&str; 4] =
    ["Killing subprocess", "a non-zero exit code. Per", "=   ", "srun: "];

#[derive(Clone, Default)]
pub(super) struct Epilogue {
    /// The end of the text that is no record. Its last `KEPT_BYTES` count.
    text: Vec<u8>,
}

impl Epilogue {
    pub fn push(&mut self, text: &[u8]) {
        if self.text.len() > 2 * KEPT_BYTES {
            self.text.drain(..self.text.len() - KEPT_BYTES);
        }
        self.text.extend_from_slice(&text[text.len().saturating_sub(KEPT_BYTES)..]);
        if !text.ends_with(b"\n") {
            self.text.push(b'\n');
        }
    }

    pub fn text(&self) -> &[u8] {
        &self.text[self.text.len().saturating_sub(KEPT_BYTES)..]
    }

    /// The last line that is not a launcher's, of `task` if that has any.
    pub fn last_words(&self, task: Option<u32>) -> Option<&[u8]> {
        let text = self.text();
        let is_own = |line: &Prefix<'_>| {
            let words = line.body.trim_ascii();
            words.iter().any(u8::is_ascii_alphabetic)
                && Matched::find(line.body).is_none()
                && !BOILERPLATE.iter().any(|part| words.contains_str(part))
        };
        let lines = || text.lines().rev().map(Prefix::split).filter(is_own);
        let last = lines().find(|line| line.task == task).or_else(|| lines().next())?;
        last.body.rsplit_str("\r").next().map(<[u8]>::trim_ascii)
    }

    /// Only the last `lines` count: those that follow the last record.
    pub fn tells_of_failure(&self, lines: u64) -> bool {
        let text = self.text();
        let mut last = text.lines().rev().take(lines as usize);
        last.any(|line| FAILURES.iter().any(|failure| line.contains_str(failure)))
    }
}
