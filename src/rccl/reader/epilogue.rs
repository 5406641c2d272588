//! The last words in a log, which tell a job that died from one that is still running.

use bstr::ByteSlice;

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

#[derive(Default)]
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
    }

    /// Only the last `lines` count: those that follow the last record.
    pub fn tells_of_failure(&self, lines: u64) -> bool {
        let text = &self.text[self.text.len().saturating_sub(KEPT_BYTES)..];
        let mut last = text.lines().rev().take(lines as usize);
        last.any(|line| FAILURES.iter().any(|failure| line.contains_str(failure)))
    }
}
