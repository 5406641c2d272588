//! What a job leaves besides NCCL's records. It is kept raw, so that a later release's rules
//! can judge a stored digest.

use super::Text;
use crate::text::Time;

macro_rules! kinds {
    ($($(#[$about:meta])* $kind:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub(crate) enum Kind { $($(#[$about])* $kind,)* }

        impl Kind {
            /// Digests store it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }

            /// A kind of a later release only shows that a job wrote the log.
            pub fn named(name: &str) -> Self {
                match name { $($name => Self::$kind,)* _ => Self::Presence }
            }
        }
    };
}

kinds! {
    /// A Python exception that is known to have ended its process.
    Uncaught = "uncaught",
    /// One with a bare traceback, which a program may also print and go on from.
    Exception = "exception",
    /// One that a logger or a thread reported.
    Logged = "logged",
    /// One that the text calls harmless, or that came as the interpreter shut down.
    Ignored = "ignored",
    /// One after a message that calls some error harmless, which may have been another.
    Excused = "excused",
    /// The last words of a process: an assert, a C++ exception, `MPI_Abort`.
    Abort = "abort",
    /// An error of a library, which the process may survive.
    Error = "error",
    /// NCCL's ATTN and DIAG levels, and its retries.
    Notice = "notice",
    /// A process reports its own fatal signal.
    Crash = "crash",
    /// A launcher or a shell says how a process ended.
    Exit = "exit",
    /// torchrun names the first worker that failed, and may then restart them all.
    FirstExit = "first-exit",
    /// A launcher tells a process to end.
    Dismissal = "dismissal",
    /// A launcher ends what is left of a job that has failed.
    Teardown = "teardown",
    Scheduler = "scheduler",
    /// A process was sent a signal from outside.
    Signal = "signal",
    Kernel = "kernel",
    /// `rcclrun` saw no progress.
    Stall = "stall",
    /// Ties some of host, pid, task and rank together.
    Identity = "identity",
    WorldSize = "world-size",
    /// A launcher or a program begins a run.
    Start = "start",
    Success = "success",
    /// The command that `rcclrun` ran returned 0.
    CleanExit = "clean-exit",
    /// A program with no launcher says again what it said first, after it had failed.
    Rerun = "rerun",
    /// Steps of the program's work that followed an error.
    Progress = "progress",
    /// Lines are missing here.
    Gap = "gap",
    /// The first time in a log.
    Opening = "opening",
    /// Says nothing but that a job wrote the log.
    #[default]
    Presence = "presence",
}

impl Kind {
    /// Whether a process says that something went wrong in it.
    pub fn is_complaint(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Uncaught | Exception | Logged | Ignored | Excused | Abort | Error | Notice | Crash
        )
    }

    /// Whether it tells of the end of a process or a job, from outside.
    pub fn is_ending(self) -> bool {
        use Kind::*;
        matches!(self, Exit | FirstExit | Teardown | Scheduler | Signal | Stall)
    }

    pub fn is_trouble(self) -> bool {
        self.is_complaint() || self.is_ending() || self == Self::Kernel
    }
}

/// A process, as far as one line tells.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Who {
    pub host: Option<Text>,
    pub pid: Option<u32>,
    pub rank: Option<u32>,
    /// The launcher's number for its child, which is the rank only if that starts no others.
    pub task: Option<u32>,
    pub local_rank: Option<u32>,
    pub bus_id: Option<u64>,
}

impl Who {
    /// Each field of `self`, or else of `other`.
    pub fn or(self, other: &Self) -> Self {
        Self {
            host: self.host.or_else(|| other.host.clone()),
            pid: self.pid.or(other.pid),
            rank: self.rank.or(other.rank),
            task: self.task.or(other.task),
            local_rank: self.local_rank.or(other.local_rank),
            bus_id: self.bus_id.or(other.bus_id),
        }
    }
}

/// The first of the lines in which one writer said one thing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Incident {
    pub kind: Kind,
    pub who: Who,
    /// The line without its prefixes.
    pub text: Text,
    /// What other lines add: NCCL's `Last error`, the words before an exit, a host's other name.
    pub detail: Option<Text>,
    /// An exit code, a signal's number negated, an Xid, or a size.
    pub number: Option<i32>,
    /// Several tasks that ended alike: `8-10,12`.
    pub tasks: Option<Text>,
    /// What it belongs to: a Slurm job, torchrun's agent, the node that starts.
    pub tag: Option<Text>,
    /// The last frame of the user's own code in an exception's traceback.
    pub location: Option<Text>,
    pub line: u64,
    pub last_line: u64,
    pub time: Option<Time>,
    pub records: u64,
}
