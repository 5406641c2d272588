//! What we know about failures, as data. To add a diagnosis, add an entry here and a test.
//!
//! `SYMPTOMS` are recognised by the text of a WARN record. The diagnoses after them are found
//! by comparing ranks and hosts, in `findings`. `docs/diagnoses.md` describes them all.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

pub(super) struct Diagnosis {
    pub code: &'static str,
    /// What to try next.
    pub advice: &'static str,
}

/// The part that a warning plays in a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Cause,
    /// What a rank prints because something else has already failed.
    Follower,
    /// Printed by healthy jobs too.
    Advisory,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cause => "cause",
            Self::Follower => "follower",
            Self::Advisory => "advisory",
        }
    }
}

/// Whom a symptom points at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Blame {
    /// The process that printed it.
    Speaker,
    /// The peer that it names, and failing that the speaker.
    Peer,
    /// As `Peer`, but only between hosts, and unless an earlier error explains it.
    UnreachablePeer,
    /// The ranks that the message names, as `rank 0 and rank 1`.
    NamedRanks,
    /// It takes two to disagree, so only a peer that several hosts name.
    SharedPeer,
    /// Likewise, the ranks that the messages name most often.
    MostNamedRanks,
}

pub(super) struct Symptom {
    /// A regular expression. The first entry that matches counts.
    pattern: &'static str,
    pub role: Role,
    pub blame: Blame,
    /// The cause in a plain sentence, without its full stop.
    pub meaning: &'static str,
    pub diagnosis: Option<Diagnosis>,
}

const fn cause(
    code: &'static str,
    pattern: &'static str,
    meaning: &'static str,
    advice: &'static str,
) -> Symptom {
    let diagnosis = Some(Diagnosis { code, advice });
    Symptom { pattern, role: Role::Cause, blame: Blame::Speaker, meaning, diagnosis }
}

const fn host_advice(
    pattern: &'static str,
    meaning: &'static str,
    advice: &'static str,
) -> Symptom {
    Symptom { role: Role::Advisory, ..cause("host-advice", pattern, meaning, advice) }
}

const fn only(role: Role, pattern: &'static str) -> Symptom {
    Symptom { pattern, role, blame: Blame::Speaker, meaning: "", diagnosis: None }
}

impl Symptom {
    const fn blaming(self, blame: Blame) -> Self {
        Self { blame, ..self }
    }

    pub fn of(message: &str) -> Option<&'static Self> {
        static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
            let compile = |symptom: &Symptom| {
                Regex::new(&format!("(?-u){}", symptom.pattern)).expect("the patterns are constant")
            };
            SYMPTOMS.iter().map(compile).collect()
        });
        PATTERNS.iter().position(|pattern| pattern.is_match(message)).map(|index| &SYMPTOMS[index])
    }
}

pub(super) static SYMPTOMS: &[Symptom] = &[
    // Status 5 flushes the work that was queued behind a failed request.
    only(Role::Follower, r"Got completion[ -~]* (error |status=|status=\w+\()5\b"),
    cause(
        "ib-error",
        r"Got completion[ -~]* (error |status=|status=\w+\()12\b",
        "An RDMA request got no reply from its peer (status 12, retries exceeded)",
        "See whether the peer died or lost its link (dmesg, ibstat), and test the pair with ib_write_bw. On RoCE, check NCCL_IB_GID_INDEX and the routing.",
    )
    .blaming(Blame::Peer),
    cause(
        "ib-error",
        r"Got completion[ -~]* (error |status=|status=\w+\()4\b",
        "The adapter could not access GPU memory (status 4, local protection error)",
        "Turn off PCIe ACS or set the IOMMU to passthrough on this host. NCCL_NET_GDR_LEVEL=LOC avoids GPU Direct, and so confirms the cause.",
    ),
    cause(
        "ib-error",
        r"Got completion[ -~]* (error |status=)",
        "An RDMA request failed",
        "Look the status up in ibv_wc_status, and check both ends with dmesg, ibstat and ib_write_bw.",
    ),
    cause(
        "call-mismatch",
        r"collective mismatch error|message truncated : receiving",
        "A rank received a message of another size than it expected, so the ranks disagree on a call or on a setting",
        "Rerun with NCCL_DEBUG_SUBSYS=INIT,ENV,COLL to see which rank differs.",
    ).blaming(Blame::SharedPeer),
    cause(
        "version-mismatch",
        r"Mismatched NCCL version|NCCL version mismatch|socketFinalizeAccept[ -~]*wrong type|Message truncated : received",
        "Ranks could not understand each other while connecting, as happens when their library versions or networks differ",
        "Give every host the same library and the same NCCL_ settings.",
    ).blaming(Blame::MostNamedRanks),
    cause(
        "shm-too-small",
        r"posix_fallocate failed|failed to extend /dev/shm/|Error while creating shared memory segment",
        "/dev/shm is too small for the shared-memory buffers",
        "Enlarge it: docker run --shm-size=1g, or in Kubernetes an emptyDir with medium: Memory at /dev/shm.",
    ),
    cause(
        "wrong-interface",
        r"(?i)no socket interface found",
        "No network interface matches the settings",
        "Set NCCL_SOCKET_IFNAME to an interface that `ip addr` shows on every host.",
    ),
    // Accepting fails while a communicator is torn down; only connecting says anything of routes.
    only(Role::Follower, r"Accept failed|TryAccept"),
    cause(
        "wrong-interface",
        r"Connect to [ -~]* (failed|returned)|exceeded (retries|timeouts|error retry count)",
        "A rank could not connect to its peer",
        "Set NCCL_SOCKET_IFNAME to an interface on which all hosts reach each other, and check the firewall.",
    )
    .blaming(Blame::UnreachablePeer),
    cause(
        "memlock",
        r"ibv_(reg_mr|create_cq|create_qp)\w* failed with error Cannot allocate memory",
        "The adapter could not lock memory, because the memlock limit is too low",
        "Make `ulimit -l` unlimited inside the job: docker run --ulimit memlock=-1, or LimitMEMLOCK=infinity for slurmd.",
    ),
    cause(
        "duplicate-gpu",
        r"Duplicate GPU detected|Multiple Ranks are using the same GPU",
        "Two ranks use the same GPU",
        "Select the device by local rank before the first collective, as in torch.cuda.set_device(local_rank), and start no more ranks than GPUs.",
    )
    .blaming(Blame::NamedRanks),
    cause(
        "device-error",
        r"Failed to CUDA (calloc|malloc|host alloc)|(Cuda|CUDA|HIP) failure[ -~]*out of memory",
        "The library could not allocate device memory",
        "Leave it some: lower the batch size or the framework's memory fraction, and look for other processes on the GPU.",
    ),
    cause(
        "device-error",
        r"hipIpcGetMemHandle failed",
        "GPU memory could not be shared between processes",
        "Try the other value of HSA_ENABLE_IPC_MODE_LEGACY (0 or 1), and give a container --ipc=host.",
    ),
    cause(
        "device-error",
        r"Failed to bind NVLink SHARP",
        "NVLink SHARP memory could not be bound",
        "Check the fabric manager and reset the GPUs. NCCL_NVLS_ENABLE=0 does without it.",
    ),
    cause(
        "device-error",
        r"(Cuda|CUDA|HIP) failure",
        "A call to the GPU's runtime failed",
        "Check dmesg on this host for GPU faults, and that its driver suits the runtime. AMD GPUs also need PCIe atomics. An earlier kernel of the application may be the cause.",
    ),
    only(
        Role::Follower,
        r"Connection closed by remote peer|Connection reset by peer|Broken pipe|Socket recv failed while polling|Failed to execute operation|\[Service thread\]|Proxy Call to rank|Got CQE with error",
    ),
    host_advice(
        r#"Missing "(iommu=pt|amd_iommu=on)""#,
        "The kernel command line lacks an IOMMU option that RCCL recommends",
        "Add iommu=pt (and amd_iommu=on on AMD CPUs) and reboot. Without it a job may hang.",
    ),
    host_advice(
        r#"Missing "HSA_FORCE_FINE_GRAIN_PCIE=1""#,
        "HSA_FORCE_FINE_GRAIN_PCIE=1 is not set",
        "Set it on ROCm before 5.7. Later releases do not need it.",
    ),
    host_advice(
        r"NUMA auto balancing enabled",
        "NUMA auto balancing is on, which makes RCCL's speed vary",
        "Run sysctl kernel.numa_balancing=0.",
    ),
    only(
        Role::Advisory,
        r"pfn_hsa_system_get_info failed with 4107|No eligible providers were found|Could not find real path|Dmabuf feature disabled|NVLS multicast support is not available|(NET|TUNER|PROFILER)/Plugin ?: (Could not find|No plugin found|Failed to find)|^HINT: ",
    ),
];

const fn diagnosis(code: &'static str, advice: &'static str) -> Diagnosis {
    Diagnosis { code, advice }
}

pub(super) static FIRST_ERROR: Diagnosis = diagnosis(
    "first-error",
    "Start here: later errors often follow from it. -t errors lists them all.",
);
pub(super) static SILENT_FAILURE: Diagnosis = diagnosis(
    "first-error",
    "Look for a process that ended without a word: its own output, the scheduler's, and dmesg on its host (the out-of-memory killer).",
);
pub(super) static GPU_FAULT: Diagnosis = diagnosis(
    "device-error",
    "Check dmesg on this host for GPU faults (Xid, ECC). If there are none, a kernel of the application is at fault: rerun with CUDA_LAUNCH_BLOCKING=1.",
);
pub(super) static RANK_BEHIND: Diagnosis = diagnosis(
    "rank-behind",
    "Find out what that rank did instead: read its own output, or take its stack with py-spy dump or gdb. Usual causes are a crash, a stalled data loader, and a branch that only it took.",
);
pub(super) static CALL_MISMATCH: Diagnosis = diagnosis(
    "call-mismatch",
    "Every rank must make the same collectives in the same order. Look for a branch or a tensor shape that depends on the rank or its data; TORCH_DISTRIBUTED_DEBUG=DETAIL names the call.",
);
pub(super) static WATCHDOG_TIMEOUT: Diagnosis = diagnosis(
    "watchdog-timeout",
    "The ranks that time out are usually only waiting. If no finding names a suspect, test the network with all_reduce_perf, and rerun with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,ENV,COLL NCCL_DEBUG_FILE=nccl.%h.%p.log.",
);
pub(super) static SOCKET_FALLBACK: Diagnosis = diagnosis(
    "socket-fallback",
    "If these hosts have InfiniBand or RoCE, install rdma-core, give a container /dev/infiniband, and check ibv_devinfo. If they have neither, set NCCL_IB_DISABLE=1 to say so.",
);
pub(super) static GDR_OFF: Diagnosis = diagnosis(
    "gdr-off",
    "Load nvidia-peermem or enable DMA-BUF, and see that each GPU has an adapter near it (-t nics); NCCL_NET_GDR_LEVEL=PHB or SYS allows a greater distance.",
);
pub(super) static GDR_READ_OFF: Diagnosis = diagnosis(
    "gdr-off",
    "This is the default on some platforms. Measure with NCCL_NET_GDR_READ=1.",
);
pub(super) static VERSION_MISMATCH: Diagnosis = diagnosis(
    "version-mismatch",
    "Give every host the same library (check LD_LIBRARY_PATH and the container image), or leave the odd ones out with sbatch --exclude.",
);
pub(super) static NETWORK_MISMATCH: Diagnosis = diagnosis(
    "network-mismatch",
    "Check the adapters and the network plugin on the odd hosts, or leave them out with sbatch --exclude. NCCL_NET=IB makes such a host fail at once.",
);
pub(super) static ENV_MISMATCH: Diagnosis = diagnosis(
    "env-mismatch",
    "Unless it is meant, set it alike everywhere: check /etc/nccl.conf, ~/.nccl.conf and what the launcher passes on (mpirun -x).",
);
pub(super) static WRONG_INTERFACE: Diagnosis = diagnosis(
    "wrong-interface",
    "Set NCCL_SOCKET_IFNAME to an interface on which all hosts reach each other.",
);
pub(super) static INIT_INCOMPLETE: Diagnosis = diagnosis(
    "init-incomplete",
    "Init waits for every rank. See that all were launched and are alive, and that their hosts reach each other.",
);
pub(super) static LOG_DAMAGED: Diagnosis = diagnosis(
    "log-incomplete",
    "For whole logs, give each process its own: NCCL_DEBUG_FILE=nccl.%h.%p.log.",
);
pub(super) static LOG_FOLDED: Diagnosis =
    diagnosis("log-incomplete", "Set RAY_DEDUP_LOGS=0 to keep every rank's lines.");
pub(super) static LOG_PARTIAL: Diagnosis = diagnosis(
    "log-incomplete",
    "Give the logs of all hosts together, from their first line to the end of the job.",
);
pub(super) static LOG_WITHOUT_INIT: Diagnosis =
    diagnosis("log-incomplete", "Keep INIT in NCCL_DEBUG_SUBSYS, and the start of the log.");
