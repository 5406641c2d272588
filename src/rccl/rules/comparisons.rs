//! The diagnoses that come of comparing ranks and hosts, and not of one message.

use super::codes::Action;
use super::codes::Code::*;
use super::rule::{Diagnosis, diagnosis};

pub(crate) static FIRST_ERROR: Diagnosis = diagnosis(
    FirstError,
    "Start here: later errors often follow from it. -t errors lists them all.",
);
pub(crate) static SILENT_FAILURE: Diagnosis = diagnosis(
    FirstError,
    "Look for a process that ended without a word: its own output, the scheduler's, and dmesg on its host (the out-of-memory killer).",
);
pub(crate) static LOST_PEER: Diagnosis = diagnosis(NcclError, SILENT_FAILURE.advice);
pub(crate) static RANK_BEHIND: Diagnosis = diagnosis(
    RankBehind,
    "Find out what that rank did instead: read its own output, or take its stack with py-spy dump or gdb. Usual causes are a crash, a stalled data loader, and a branch that only it took.",
);
pub(crate) static CALL_MISMATCH: Diagnosis = diagnosis(
    CallMismatch,
    "Every rank must make the same collectives in the same order. Look for a branch or a tensor shape that depends on the rank or its data; TORCH_DISTRIBUTED_DEBUG=DETAIL names the call.",
);
pub(crate) static WATCHDOG_TIMEOUT: Diagnosis = diagnosis(
    WatchdogTimeout,
    "The ranks that time out are usually only waiting. If no finding names a suspect, test the network with all_reduce_perf, and rerun with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,BOOTSTRAP,DESTROY,ENV,COLL NCCL_DEBUG_FILE=nccl.%h.%p.log.",
);
pub(crate) static SOCKET_FALLBACK: Diagnosis = diagnosis(
    SocketFallback,
    "If these hosts have InfiniBand or RoCE, install rdma-core, give a container /dev/infiniband, and check ibv_devinfo. If they have neither, set NCCL_IB_DISABLE=1 to say so.",
);
pub(crate) static GDR_OFF: Diagnosis = diagnosis(
    GdrOff,
    "Load nvidia-peermem or enable DMA-BUF, and see that each GPU has an adapter near it (-t nics); NCCL_NET_GDR_LEVEL=PHB or SYS allows a greater distance.",
);
pub(crate) static GDR_READ_OFF: Diagnosis =
    diagnosis(GdrOff, "This is the default on some platforms. Measure with NCCL_NET_GDR_READ=1.");
pub(crate) static VERSION_MISMATCH: Diagnosis = diagnosis(
    VersionMismatch,
    "Give every host the same library (check LD_LIBRARY_PATH and the container image), or leave the odd ones out with sbatch --exclude.",
);
pub(crate) static NETWORK_MISMATCH: Diagnosis = diagnosis(
    NetworkMismatch,
    "Check the adapters and the network plugin on the odd hosts, or leave them out with sbatch --exclude. NCCL_NET=IB makes such a host fail at once.",
);
pub(crate) static ENV_MISMATCH: Diagnosis = diagnosis(
    EnvMismatch,
    "Unless it is meant, set it alike everywhere: check /etc/nccl.conf, ~/.nccl.conf and what the launcher passes on (mpirun -x).",
);
pub(crate) static WRONG_INTERFACE: Diagnosis = diagnosis(
    WrongInterface,
    "Set NCCL_SOCKET_IFNAME to an interface on which all hosts reach each other.",
);
pub(crate) static INIT_INCOMPLETE: Diagnosis = diagnosis(
    InitIncomplete,
    "Init waits for every rank. See that all were launched and are alive, and that their hosts reach each other.",
);
pub(crate) static LOG_DAMAGED: Diagnosis = diagnosis(
    LogIncomplete,
    "For whole logs, give each process its own: NCCL_DEBUG_FILE=nccl.%h.%p.log.",
);
pub(crate) static LOG_FOLDED: Diagnosis =
    diagnosis(LogIncomplete, "Set RAY_DEDUP_LOGS=0 to keep every rank's lines.");
pub(crate) static LOG_PARTIAL: Diagnosis = diagnosis(
    LogIncomplete,
    "Give the logs of all hosts together, from their first line to the end of the job.",
);
pub(crate) static LOG_WITHOUT_INIT: Diagnosis =
    diagnosis(LogIncomplete, "Keep INIT in NCCL_DEBUG_SUBSYS, and the start of the log.");
pub(crate) static REMARK: Diagnosis =
    diagnosis(HostAdvice, "The library went on. Look into it if the job is slow or fails later.");
pub(crate) static OTHER_XID: Diagnosis = diagnosis(
    HostAdvice,
    "If it is a host of this job, have it checked. With times (dmesg -T) and NCCL's records, it can be matched to the job.",
);
pub(crate) static DEVICE_CALL: Diagnosis = diagnosis(
    DeviceError,
    "This is the same error as the finding of the narrower code, which has the advice.",
);
pub(crate) static RANK_STUCK: Diagnosis = diagnosis(
    RankBehind,
    "Its GPU has probably stopped: read that rank's own output for a CUDA error, and check dmesg on its host for an Xid.",
);
pub(crate) static INSIDE_COLLECTIVE: Diagnosis = diagnosis(
    WatchdogTimeout,
    "Give the ranks' logs together with the dumps. If no rank is missing, test the network between these ranks with all_reduce_perf, and check dmesg on their hosts.",
);
pub(crate) static DUMPS_MISSING: Diagnosis = diagnosis(
    LogIncomplete,
    "Gather the dumps of all hosts. PyTorch writes them on a timeout if TORCH_FR_BUFFER_SIZE is above 0, to the prefix in TORCH_FR_DUMP_TEMP_FILE.",
);
pub(crate) static STRAGGLER: Diagnosis = diagnosis(
    Straggler,
    "Profile that rank between its collectives. Usual causes are a slow data loader, uneven work, a throttled GPU (nvidia-smi -q -d PERFORMANCE), and shared cores.",
);
pub(crate) static SLOW_HOST: Diagnosis = diagnosis(
    SlowHost,
    "Leave it out with sbatch --exclude, and check its links (ibstat, the error counters) and its PCIe widths (lspci -vv).",
);
pub(crate) static WRONG_RESULT: Diagnosis = diagnosis(
    WrongResult,
    "Do not train on these hosts. Run the test on halves of them to find the one at fault, and with NCCL_NET_GDR_LEVEL=LOC and NCCL_P2P_DISABLE=1 to find the path.",
);
pub(crate) static TEST_INCOMPLETE: Diagnosis = diagnosis(
    TestIncomplete,
    "If it is not still running, it hung or was killed: give its stderr too, or rerun it with NCCL_DEBUG=INFO.",
);
pub(crate) static TEST_UNREAD: Diagnosis = diagnosis(
    LogIncomplete,
    "Give the test's output as it printed it, with the header of its table.",
);
pub(crate) static REGRESSION: Diagnosis = diagnosis(
    Regression,
    "-t changes lists all that differs from the baseline, the likeliest cause first.",
);
pub(crate) static NOTHING_COMPARED: Diagnosis = diagnosis(
    LogIncomplete,
    "Log both runs alike, with NCCL_DEBUG=INFO, or run the same test on as many ranks.",
);
pub(crate) static UNEXPLAINED: Diagnosis = Diagnosis {
    action: Action::Investigate,
    ..diagnosis(
        ApplicationError,
        "Give the stderr of every rank too, and the scheduler's own output.",
    )
};

/// Those whose advice belongs on their code's page.
pub(crate) static COMPARISONS: &[&Diagnosis] = &[
    &FIRST_ERROR,
    &SILENT_FAILURE,
    &RANK_BEHIND,
    &CALL_MISMATCH,
    &WATCHDOG_TIMEOUT,
    &SOCKET_FALLBACK,
    &GDR_OFF,
    &GDR_READ_OFF,
    &VERSION_MISMATCH,
    &NETWORK_MISMATCH,
    &ENV_MISMATCH,
    &WRONG_INTERFACE,
    &INIT_INCOMPLETE,
    &LOG_DAMAGED,
    &LOG_FOLDED,
    &LOG_PARTIAL,
    &LOG_WITHOUT_INIT,
    &RANK_STUCK,
    &INSIDE_COLLECTIVE,
    &DUMPS_MISSING,
    &STRAGGLER,
    &SLOW_HOST,
    &WRONG_RESULT,
    &TEST_INCOMPLETE,
    &REGRESSION,
];
