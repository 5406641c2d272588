//! Every code that a finding or a verdict can have, with its page.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Failed,
    Hung,
    /// From outside.
    Stopped,
    /// Which does not claim that the job finished.
    NoFailure,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Hung => "hung",
            Self::Stopped => "stopped",
            Self::NoFailure => "no-failure",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// It would fail again.
    Fix,
    /// Retry without the hosts at fault.
    Exclude,
    Retry,
    Investigate,
    None,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fix => "fix",
            Self::Exclude => "exclude",
            Self::Retry => "retry",
            Self::Investigate => "investigate",
            Self::None => "none",
        }
    }
}

macro_rules! codes {
    ($($code:ident = $name:literal, $outcome:ident, $action:ident, $page:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) enum Code { $($code),* }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$code),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$code => $name),* }
            }

            /// What became of a job whose root cause this is.
            pub fn outcome(self) -> Outcome {
                match self { $(Self::$code => Outcome::$outcome),* }
            }

            /// Unless its rule knows better.
            pub const fn action(self) -> Action {
                match self { $(Self::$code => Action::$action),* }
            }

            pub fn page(self) -> &'static str {
                match self { $(Self::$code => $page),* }
            }
        }
    };
}

codes! {
    ApplicationError = "application-error", Failed, Fix,
        "The program raised an exception, failed an assert, aborted, or was called wrongly. An exception that it caught and went on from does not count. The suspects are the ranks that had the error, or nobody if all of them had it.";
    GpuOutOfMemory = "gpu-out-of-memory", Failed, Fix,
        "An allocation of GPU memory failed, in the words of PyTorch, XLA, CUDA, HIP, NCCL or another library. The suspects are the ranks whose allocation failed, not those that then waited for them.";
    HostOutOfMemory = "host-out-of-memory", Failed, Fix,
        "The host's memory or the job's share of it ran out: an allocation failed, or the kernel, Slurm or Ray killed a process for it. A SIGKILL alone is killed-by-signal.";
    KilledBySignal = "killed-by-signal", Failed, Investigate,
        "A process crashed or was killed, and nothing else explains it. Processes that a launcher ended after another had failed are victims, and are never named.";
    GpuFault = "gpu-fault", Failed, Exclude,
        "A GPU's hardware failed: an uncorrectable ECC or NVLink error, a critical Xid, or a GPU that is gone. A kernel log counts only where its pid, or its bus id and time, fit the job.";
    DeviceError = "device-error", Failed, Investigate,
        "A call to CUDA or HIP failed, or a kernel faulted. The program is at fault more often than the GPU. The suspects are the ranks that had the error.";
    NcclError = "nccl-error", Failed, Investigate,
        "NCCL, RCCL, MPI, UCX, Gloo or a plugin failed in a way that has no code of its own. This includes ranks that lost a peer whose own end the log does not show.";
    RendezvousFailed = "rendezvous-failed", Failed, Fix,
        "The ranks could not meet at the store or at the launcher's rendezvous: its port is in use, its name is unknown, or nobody listens there.";
    StorageError = "storage-error", Failed, Fix,
        "A file could not be read or written because of a full disk, a quota or an I/O error. A file that does not exist is an application-error.";
    NodeFailure = "node-failure", Failed, Exclude,
        "The scheduler says that a node failed. The host after ON in Slurm's message is the job's first node and is not accused; only a line that names the failed node gives a suspect.";
    TimeLimit = "time-limit", Stopped, Fix,
        "The scheduler ended the job at its time limit. If a rank had failed or the job had hung before, that is the cause and the limit its consequence.";
    Cancelled = "cancelled", Stopped, None,
        "The job was cancelled, preempted or sent a signal from outside. A cancellation that follows a failure is its consequence.";
    IbError = "ib-error", Failed, Exclude,
        "An InfiniBand or RoCE request, connection or adapter failed. If a peer did not answer, the suspect is the host that the most failed connections have in common, or its address if no log has that host.";
    Memlock = "memlock", Failed, Fix,
        "The network adapter could not lock memory, because the memlock limit is too low.";
    ShmTooSmall = "shm-too-small", Failed, Fix,
        "/dev/shm is too small for NCCL's buffers or for a data loader's.";
    DuplicateGpu = "duplicate-gpu", Failed, Fix,
        "Two ranks of one communicator use the same GPU. Both are suspects.";
    WrongInterface = "wrong-interface", Failed, Fix,
        "A rank could not connect to a peer on another host, or no interface matched the settings. It is a warning if ranks only offer their address on a loopback or container interface.";
    CallMismatch = "call-mismatch", Hung, Fix,
        "Ranks made different collectives at one position, or received a message of another size than they expected. The suspects are the minority, or all sides of a tie. Nobody is accused if lost lines would look the same.";
    RankBehind = "rank-behind", Hung, Investigate,
        "The other ranks waited for this one: it made fewer collectives, or it alone reported no timeout. Silence counts only in a whole log of a job that has stopped, and a rank that waits elsewhere is not accused.";
    WatchdogTimeout = "watchdog-timeout", Hung, Investigate,
        "Ranks timed out in a collective. They are usually only waiting, so this is the verdict only if nothing shows for whom.";
    InitIncomplete = "init-incomplete", Hung, Investigate,
        "The init of a communicator never ended in a job that has stopped. The suspects are the minority that is stuck or absent.";
    VersionMismatch = "version-mismatch", Failed, Exclude,
        "Hosts of one job have different versions or paths of the library, or a handshake failed as it then does. The suspects are the minority.";
    NetworkMismatch = "network-mismatch", Failed, Exclude,
        "Hosts of one job chose different networks. The suspects are those on sockets, or else the minority.";
    WrongResult = "wrong-result", Failed, Investigate,
        "A run of nccl-tests or rccl-tests got other values than it expected, so data is being corrupted. One run does not show where.";
    TestIncomplete = "test-incomplete", Failed, Investigate,
        "A run of nccl-tests or rccl-tests has neither its footer nor its last size. It is the verdict only if nothing says why.";
    FirstError = "first-error", Failed, Investigate,
        "NCCL's earliest warning that is neither harmless nor the echo of another failure. It is a place to start reading, and never a verdict. It is only a note if we do not know the warning and nothing died.";
    EnvMismatch = "env-mismatch", NoFailure, None,
        "One of NCCL's settings has different values on different hosts. It is a note for settings that describe a host, and if only some hosts read it.";
    SocketFallback = "socket-fallback", NoFailure, None,
        "Traffic between hosts goes over TCP, which is far slower than RDMA. It is a note if every host asked for that.";
    GdrOff = "gdr-off", NoFailure, None,
        "Network traffic is copied through host memory, because GPU Direct RDMA is off. It is a note if that was asked for, or if only sending goes without.";
    Straggler = "straggler", NoFailure, None,
        "By flight-recorder dumps, a rank keeps arriving late at its collectives, which costs at least a tenth of the time. A rank that is late because it waited for another is not named, and neither is one whose clock is only ahead.";
    SlowHost = "slow-host", NoFailure, None,
        "In runs of one test on several sets of hosts, the median bus bandwidth with this host is under 90% of that without it. Nobody is named if only some pairs are slow, or if the slow runs have a second host in common.";
    Regression = "regression", NoFailure, None,
        "Against --baseline, a fast transport or GPU Direct RDMA was lost, or a test's bus bandwidth at large sizes is under 90%.";
    HostAdvice = "host-advice", NoFailure, None,
        "The library or the kernel remarked on a host's set-up or health, and the job went on.";
    LogIncomplete = "log-incomplete", NoFailure, None,
        "The log lacks something that a conclusion would need: ranks, its start, or lines that were cut, folded or dropped. The note says what was seen, and accuses nobody.";
}

impl std::str::FromStr for Code {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let names = Vec::from_iter(Self::ALL.iter().map(|code| code.name()));
        let index = names.iter().position(|known| *known == name);
        index
            .map(|index| Self::ALL[index])
            .ok_or_else(|| format!("choose from {}", names.join(", ")))
    }
}
