//! What schedulers and the kernel say, and what the end of a process means.

use super::codes::Action;
use super::codes::Code::*;
use super::rule::Weight::*;
use super::rule::{Blame, Rule, only, rule};

#[rustfmt::skip]
pub(super) static RULES: &[Rule] = &[
    rule((NodeFailure, Hardware), r"NODE.FAIL|[Nn]ode.failure|failed on node [ -~]*: (Communication connection failure|Socket timed out|Connection refused|Node failure)",
        "The scheduler says that a node failed",
        "Run it again, without that node. If the log does not name it, sacct and the scheduler's log do.",
        &["*** JOB 81 ON gpu01 CANCELLED AT 2026-03-04T10:00:00 DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***", "srun: error: Task launch for StepId=81.0 failed on node gpu09: Communication connection failure"],
        "*** JOB 81 ON node01 CANCELLED AT 2026-03-04T10:00:00 ***"),
    rule((NodeFailure, Program), r"failed on node ",
        "The scheduler could not start the tasks on a node",
        "The end of the message says why. If it is always this node, leave it out.",
        &["srun: error: Task launch for StepId=81.0 failed on node gpu09: Unspecified error"],
        "srun: error: gpu09: task 3: Exited with exit code 1").then(Action::Retry),
    rule((HostOutOfMemory, Resource), r"oom[_-]kill|Out Of Memory|OUT_OF_MEMORY|OOMKilled|memory limit|TERM_MEMLIMIT|job killed: v?mem|[Oo]ut of memory: Killed process",
        "A process was killed because the host's memory, or the job's share of it, ran out",
        "Ask for more memory (--mem), or use less: fewer data-loader workers, less offloading, and not every rank loading the whole checkpoint.",
        &["slurmstepd: error: Detected 1 oom_kill event in StepId=81.0.", "Out of memory: Killed process 4321 (python)"],
        "srun: error: gpu09: task 3: Killed"),
    rule((TimeLimit, Stop), r"TIME LIMIT|State: TIMEOUT|walltime|TERM_RUNLIMIT|type=timeout",
        "The job reached its time limit",
        "Ask for more time, or resume from a checkpoint. If its output had stopped long before, it had hung: rerun with NCCL_DEBUG=INFO.",
        &["*** JOB 81 ON gpu01 CANCELLED AT 2026-03-04T10:00:00 DUE TO TIME LIMIT ***"],
        "*** JOB 81 ON gpu01 CANCELLED AT 2026-03-04T10:00:00 ***").blaming(Blame::Nobody),
    rule((Cancelled, Stop), r"PREEMPT|REQUEUE",
        "The scheduler took the job's nodes away",
        "Run it again, from its last checkpoint.",
        &["*** JOB 81 ON gpu01 CANCELLED AT 2026-03-04T10:00:00 DUE TO PREEMPTION ***"],
        "*** JOB 81 ON gpu01 CANCELLED AT 2026-03-04T10:00:00 ***").blaming(Blame::Nobody).then(Action::Retry),
    rule((Cancelled, Stop), r"CANCELLED AT|type=cancel|job killed",
        "The job was cancelled",
        "If nobody meant it, sacct says who cancelled it.",
        &["*** STEP 81.0 ON gpu01 CANCELLED AT 2026-03-04T10:00:00 ***"],
        "srun: Terminating StepId=81.0").blaming(Blame::Nobody),
    // These follow from a program's own faults, or only report an event. NVIDIA's Xid catalogue lists them.
    rule((DeviceError, Network), r"Xid \([^)]*\): (13|31|43|68|109)\b",
        "The driver reports that a kernel of the job faulted",
        "This is nearly always the program's doing. Rerun with CUDA_LAUNCH_BLOCKING=1 or compute-sanitizer to find the kernel.",
        &["NVRM: Xid (PCI:0000:9b:00): 31, pid=4321, name=python, MMU Fault"],
        "NVRM: Xid (PCI:0000:9b:00): 131, pid=4321"),
    only(Harmless, r"Xid \([^)]*\): (45|63|92|121|137)\b", &["NVRM: Xid (PCI:0000:9b:00): 45, pid=4321, Ch 00000008"],
        "NVRM: Xid (PCI:0000:9b:00): 48, pid=45"),
    rule((GpuFault, Hardware), r"NVRM: Xid|fallen off the bus|uncorrectable hardware error",
        "The driver reports a fault of a GPU",
        "Take this host out of the job, and have it checked: nvidia-bug-report.sh, nvidia-smi -q -d ECC,ROW_REMAPPER, dcgmi diag.",
        &["NVRM: Xid (PCI:0000:9b:00): 79, pid=4321, GPU has fallen off the bus."],
        "NVRM: loading NVIDIA UNIX x86_64 Kernel Module"),
];

pub(crate) static TEARDOWN: Rule = only(Wrapper, "teardown", &[], "");

pub(crate) static STOPPED: Rule = rule(
    (Cancelled, Stop),
    "stopped",
    "The job was stopped by a signal from outside",
    "If nobody meant it, ask the scheduler why (sacct), and see whether the terminal that started the job was closed.",
    &[],
    "",
)
.blaming(Blame::Nobody);

pub(crate) static STALLED: Rule = rule(
    (WatchdogTimeout, Waiting),
    "stalled",
    "The job made no progress for as long as rcclrun's --stall allows",
    "Take the ranks' stacks with py-spy dump or gdb. With COLL in NCCL_DEBUG_SUBSYS, or with flight-recorder dumps, the rank that the others wait for can be named.",
    &[],
    "",
)
.blaming(Blame::Nobody);

pub(crate) static KILLED: Rule = rule(
    (KilledBySignal, Program),
    "killed",
    "A process was killed",
    "Most often the host's memory ran out: look for the out-of-memory killer in dmesg on that host, or give that log to rcclsum too.",
    &[],
    "",
);

static BUS_ERROR: Rule = rule(
    (KilledBySignal, Program),
    "bus error",
    "A process died of a bus error",
    "In a container this usually means that /dev/shm is too small (--shm-size). Otherwise a mapped file was cut short or its file system failed.",
    &[],
    "",
);

static CRASHED: Rule = rule(
    (KilledBySignal, Program),
    "crashed",
    "A process crashed",
    "Get its stack: PYTHONFAULTHANDLER=1, a core file, or gdb. Libraries of versions that do not match are a usual cause.",
    &[],
    "",
);

pub(crate) static ABORTED: Rule = rule(
    (KilledBySignal, Vague),
    "aborted",
    "A process aborted, and we do not know its last words",
    "Read its output before this line. A program aborts itself, so it has usually said why.",
    &[],
    "",
);

pub(crate) static EXITED: Rule = rule(
    (ApplicationError, Vague),
    "exited",
    "A process ended with an error, and no rule fits what it said",
    "Read its output before this line. If that is not in this log, give its stderr too.",
    &[],
    "",
)
.then(Action::Investigate);

pub(super) static ENDINGS: [&Rule; 6] =
    [&STOPPED, &KILLED, &BUS_ERROR, &CRASHED, &ABORTED, &EXITED];

/// The signal that an exit status stands for. A shell adds 128, and Python negates.
pub(crate) fn signal_in(status: Option<i32>) -> Option<i32> {
    match status? {
        status @ -64..=-1 => Some(-status),
        status @ 129..=159 => Some(status - 128),
        _ => None,
    }
}

pub(super) fn of_ending(status: Option<i32>) -> &'static Rule {
    match signal_in(status) {
        None => &EXITED,
        Some(1 | 2 | 3 | 10 | 12 | 13 | 15 | 24) => &STOPPED,
        Some(6) => &ABORTED,
        Some(7) => &BUS_ERROR,
        Some(9) => &KILLED,
        Some(_) => &CRASHED,
    }
}
