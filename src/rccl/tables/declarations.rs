//! The tables of `rcclsum` and `rcclrun`.

use crate::table::{Column, Layout, Table};

const HOSTS: Column = Column::text("hosts", "the hosts that printed it, as a Slurm host list");
const PROCESSES: Column = Column::count("processes", "how many processes printed it");
const RECORDS: Column = Column::count("records", "how many records say so");
const FILE: Column =
    Column::text("file", "the file of the first such record; - is standard input").minor();
const LINE: Column = Column::id("line", "its line");
const COMM: Column = Column::id("comm", "the communicator's number in the comms table");
const JOB: Column = Column::id("job", "the job's number in the input, from 1");
const ATTEMPT: Column = Column::id("attempt", "its attempt, from 1");
const ROLE: Column = Column::text("role", "cause, consequence or advisory");
const NEEDS_INIT: &str = "none; NCCL_DEBUG=INFO with NCCL_DEBUG_SUBSYS=INIT fills it";
const NEEDS_COLL: &str = "none; NCCL_DEBUG_SUBSYS=COLL fills it";

const fn grid(
    name: &'static str,
    help: &'static str,
    when_empty: &'static str,
    columns: &'static [Column],
) -> Table {
    Table { name, help, columns, when_empty, layout: Layout::Grid }
}

pub(crate) static FINDINGS: Table = grid(
    "findings",
    "why the job failed or was slow, and who is to blame",
    "nothing found",
    &[
        Column::text("severity", "error, warning or note"),
        Column::text("code", "the diagnosis"),
        Column::text("hosts", "the suspect hosts, as a Slurm host list"),
        Column::text("ranks", "the suspect ranks: world ranks, unless the message says otherwise"),
        Column::text("file", "the file of the evidence; - is standard input"),
        LINE,
        Column::text("message", "what happened"),
        Column::text("advice", "what to try next"),
        JOB,
        ATTEMPT,
        ROLE,
    ],
);

pub(crate) static VERDICT: Table = grid(
    "verdict",
    "what became of each attempt at each job, the latest last",
    "none",
    &[
        JOB,
        ATTEMPT,
        Column::text(
            "outcome",
            "failed, hung, stopped (from outside), or no-failure, which does not claim that it finished",
        ),
        Column::text("code", "the root cause; --explain CODE describes it"),
        Column::text("hosts", "the hosts that show the cause themselves; never its victims"),
        Column::text("ranks", "the world ranks that do"),
        Column::text("action", "fix (it would fail again), exclude, retry, investigate or none"),
        Column::text("exclude", "the hosts to leave out of a retry, as for sbatch --exclude"),
        Column::text("file", "the file of the evidence; - is standard input"),
        LINE,
        Column::text("evidence", "the decisive line, without its prefixes"),
        Column::text("message", "what happened"),
        Column::text("location", "the last frame of the user's own code in its traceback"),
    ],
);

pub(crate) static TIMELINE: Table = grid(
    "timeline",
    "what went wrong, in order; one row for what many ranks said",
    "nothing went wrong",
    &[
        JOB.minor(),
        ATTEMPT.minor(),
        Column::text("time", "the first one's time, by its host's clock").minor(),
        Column::text("hosts", "the hosts that said it, or that it is about").minor(),
        Column::text("ranks", "their world ranks"),
        ROLE,
        Column::text("code", "its diagnosis, if it has one of its own").minor(),
        RECORDS.minor(),
        FILE,
        LINE,
        Column::text("message", "the first one's text"),
    ],
);

pub(crate) static WAITS: Table = grid(
    "waits",
    "who waits in which collective for whom",
    "nobody is seen to wait",
    &[
        Column::text("ranks", "the world ranks that wait there"),
        Column::text("hosts", "their hosts, if a log names them").minor(),
        Column::text(
            "group",
            "PyTorch's name of the process group, or `comm N` of the comms table",
        ),
        Column::id("sequence", "the collective's number in that group, from 1"),
        Column::text("op", "the call, as its source names it"),
        Column::text("waits_for", "the world ranks that have not got there, as far as is known"),
        Column::text(
            "location",
            "the innermost frame of the user's own code; only pickled dumps have it",
        ),
        JOB.minor(),
        ATTEMPT.minor(),
    ],
);

pub(crate) static BANDWIDTH: Table = grid(
    "bandwidth",
    "the results of nccl-tests and rccl-tests",
    "none; the output of all_reduce_perf and the like fills it",
    &[
        Column::id("run", "the run's number in the input, from 1"),
        Column::text("test", "the program; missing if an older release's columns fit several"),
        Column::text("hosts", "the hosts that it ran on"),
        Column::count("nranks", "the size of its communicator"),
        Column::bytes("bytes", "the whole buffer"),
        Column::count("count", "elements; for all_gather and the like, one rank's share"),
        Column::text("datatype", "the element type"),
        Column::text("redop", "the reduction; missing if there is none"),
        Column::text("placement", "out (of place) or in (place)"),
        Column::decimal("time_us", "microseconds for one call"),
        Column::decimal("algbw", "bytes over time, in GB/s"),
        Column::decimal("busbw", "the same, scaled to compare with a link's speed"),
        Column::count("wrong", "wrong elements; missing if they were not counted"),
        FILE,
        LINE,
    ],
);

pub(crate) static CHANGES: Table = grid(
    "changes",
    "what differs from --baseline, the likeliest cause of a slowdown first",
    "none",
    &[
        Column::text("table", "the table that shows it in full"),
        Column::text("name", "what has changed"),
        Column::text("before", "its values in the baseline; missing if it had none"),
        Column::text("after", "its values now"),
        Column::text("hosts", "the hosts that have a new value"),
    ],
);

pub(crate) static STATS: Table = Table {
    layout: Layout::Inline { sizes: &["call_bytes"] },
    ..grid(
        "stats",
        "totals",
        "none",
        &[
            Column::text(
                "name",
                "lines, records, damaged_records, hosts, processes, comms, calls, call_bytes or warnings",
            ),
            Column::count("value", "the total; calls and call_bytes count once per rank"),
        ],
    )
};

pub(crate) static SYSTEM: Table = grid(
    "system",
    "versions and capabilities",
    NEEDS_INIT,
    &[
        Column::text(
            "name",
            "such as rccl_version, nccl_version, library_path, kernel, rocr_version, iommu, dmabuf, gdrcopy or network",
        ),
        Column::text("value", "one row for each distinct value"),
        HOSTS,
        PROCESSES,
    ],
);

pub(crate) static ENV: Table = grid(
    "env",
    "settings taken from the environment",
    "none; NCCL_DEBUG_SUBSYS=ENV shows those that are set",
    &[
        Column::text("name", "the variable"),
        Column::text("value", "its value, as the library printed it"),
        HOSTS,
        PROCESSES,
    ],
);

pub(crate) static GRAPH: Table = grid(
    "graph",
    "results of the topology search",
    "none; NCCL_DEBUG_SUBSYS=GRAPH fills it",
    &[
        Column::id(
            "pattern",
            "1 balanced tree, 2 split tree, 3 tree, 4 ring, 5 NVLS, 6 CollNet direct",
        ),
        Column::id("cross_nic", "1 if a channel may leave by another adapter than it entered by"),
        Column::count("channels", "how many channels were found"),
        Column::text("bandwidth", "GB/s of a channel, within/between hosts"),
        Column::text("type", "the worst path, within/between hosts"),
        Column::id("same_channels", "1 if all channels take the same order of GPUs").minor(),
        PROCESSES,
    ],
);

pub(crate) static TRANSFERS: Table = grid(
    "transfers",
    "how transfers were sliced",
    "none; needs a trace build or a fork, and NCCL_DEBUG_SUBSYS=COLL",
    &[
        Column::text("protocol", "LL, LL128 or Simple"),
        Column::bytes("nbytes", "the size of the transfer"),
        Column::text("algorithm", "Ring, Tree and so on"),
        Column::count("slicesteps", "steps per slice").minor(),
        Column::count("nchannels", "channels used"),
        Column::count("nloops", "loops over the buffer"),
        Column::count("nsteps", "steps in all").minor(),
        Column::bytes("chunksize", "the size of a chunk"),
        RECORDS,
    ],
);

pub(crate) static TRANSPORTS: Table = grid(
    "transports",
    "what carries the traffic",
    NEEDS_INIT,
    &[
        Column::text("transport", "P2P/IPC, SHM, NET/IB, NET/Socket and so on"),
        Column::yes_no("gdr", "GPU Direct RDMA; missing off the network, or if the record was cut"),
        RECORDS,
        HOSTS,
    ],
);

pub(crate) static CALLS: Table = grid(
    "calls",
    "distinct calls, the largest total first",
    NEEDS_COLL,
    &[
        Column::text("op", "the call, as logged"),
        Column::text("datatype", "the element type"),
        Column::count(
            "count",
            "elements; for AllGather, ReduceScatter and the like, one rank's share",
        )
        .minor(),
        Column::bytes("bytes", "count x element size"),
        Column::text("redop", "sum, prod, max, min, avg or user; missing if nothing is reduced"),
        Column::count("nranks", "the size of the communicator"),
        Column::count("records", "how many records; every rank logs each collective"),
        Column::bytes("total_bytes", "bytes x records"),
        Column::count("operations", "how often it ran: records over the ranks that were seen")
            .minor(),
        Column::bytes("buffer_bytes", "the whole buffer, with every rank's share").minor(),
    ],
);

pub(crate) static TUNING: Table = grid(
    "tuning",
    "the algorithm and protocol chosen for each size",
    "none; NCCL_DEBUG_SUBSYS=TUNING fills it, from NCCL 2.20",
    &[
        Column::text("op", "the call; missing before NCCL 2.23"),
        Column::bytes(
            "bytes",
            "as logged: the whole buffer up to NCCL 2.23, then count x element size",
        ),
        Column::text("algorithm", "RING, TREE, NVLS, SYMMETRIC, COPY_ENGINE and so on"),
        Column::text("protocol", "LL, LL128 or SIMPLE; for SYMMETRIC, the kernel"),
        Column::count("channels", "channels used"),
        RECORDS,
    ],
);

pub(crate) static ERRORS: Table = grid(
    "errors",
    "WARN records, the earliest cause first",
    "none",
    &[
        Column::text("role", "cause, follower (of another failure) or advisory (harmless)"),
        Column::text("message", "the first of those that differ only in ranks, ports and pointers"),
        RECORDS,
        HOSTS,
        FILE,
        LINE,
        Column::text("ranks", "the world ranks that printed it").minor(),
        Column::text("time", "the first one's timestamp").minor(),
        Column::text("result", "the result code in its backtrace, such as 6 (remote error)")
            .minor(),
        Column::text("source", "the file and line in the library").minor(),
    ],
);

pub(crate) static SIZES: Table = grid(
    "sizes",
    "calls by size, rounded down to a power of two",
    NEEDS_COLL,
    &[
        Column::text("op", "the call"),
        Column::bytes("bytes", "a power of two; the row covers sizes from it to below its double"),
        Column::count("calls", "how many records").with_bar(),
        Column::bytes("total_bytes", "the sum of their sizes"),
    ],
);

pub(crate) static COMMS: Table = grid(
    "comms",
    "communicators, the largest first",
    NEEDS_INIT,
    &[
        Column::id("comm", "its number here"),
        Column::count("nranks", "its size"),
        Column::count("seen", "how many of its ranks are in the log"),
        Column::text("state", "that of the rank that got least far"),
        Column::text("hosts", "its members' hosts"),
        Column::text("world_ranks", "its members' ranks in the whole job"),
        Column::count("collectives", "the most that one member made"),
        Column::id("parent", "the communicator that it was split from"),
        Column::id("color", "its colour in that split").minor(),
        Column::count("nodes", "how many hosts it says that it spans").minor(),
        Column::count("channels", "its channels for collectives").minor(),
        Column::text("init_seconds", "the longest init of a member").minor(),
        Column::text(
            "joined_by",
            "what shows that its ranks belong together: id, split, size or guess",
        )
        .minor(),
        Column::text("comm_id", "the library's commId").minor(),
    ],
);

pub(crate) static RANKS: Table = grid(
    "ranks",
    "the members of each communicator",
    NEEDS_INIT,
    &[
        COMM,
        Column::id("rank", "the rank in that communicator"),
        Column::id("world_rank", "the rank in the whole job").minor(),
        Column::text("host", "its host"),
        Column::id("pid", "its process").minor(),
        Column::id(
            "gpu",
            "its GPU: the index of nvidia-smi where the log has it, else CUDA's or HIP's",
        ),
        Column::text("state", "started, complete (its init is), destroyed or aborted"),
        Column::count("calls", "its calls, with Send and Recv"),
        Column::text("last_call", "the last of them"),
        Column::count("collectives", "its calls without Send and Recv").minor(),
        Column::id("last_op_count", "the opCount of the last call, in decimal").minor(),
        Column::text("bus_id", "its GPU's PCI bus id, as logged").minor(),
        Column::text("file", "the file of its last call, or else of its first record").minor(),
        LINE.minor(),
    ],
);

pub(crate) static LINKS: Table = grid(
    "links",
    "links from rank to rank",
    NEEDS_INIT,
    &[
        COMM,
        Column::id("src_rank", "the sender's rank in that communicator"),
        Column::id("dst_rank", "the receiver's rank"),
        Column::text("src_host", "the sender's host"),
        Column::id("src_gpu", "the sender's GPU, as in the ranks table").minor(),
        Column::text("dst_host", "the receiver's host"),
        Column::id("dst_gpu", "the receiver's GPU").minor(),
        Column::text("transport", "as in the transports table"),
        Column::yes_no("gdr", "GPU Direct RDMA; no if either end goes without it"),
        Column::count("channels", "how many channels use the link").minor(),
        Column::text("src_nics", "the sender's adapters, by their numbers in the nics table")
            .minor(),
        Column::text("dst_nics", "the receiver's adapters").minor(),
        RECORDS,
    ],
);

pub(crate) static NICS: Table = grid(
    "nics",
    "network adapters, and their distance from each GPU",
    "none; NCCL_DEBUG_SUBSYS=INIT,NET,GRAPH fills it, unless a plugin runs the network",
    &[
        Column::id("nic", "the adapter's number"),
        Column::text("name", "such as mlx5_0"),
        Column::text("network", "IB, Socket or a plugin's name"),
        Column::text("link", "IB or RoCE").minor(),
        Column::yes_no(
            "gdr",
            "whether GPU Direct RDMA is on: for this GPU, or else for the adapter",
        ),
        Column::text("gpu", "as logged: a bus id, or a rank in newer releases"),
        Column::id("distance", "the path type from that GPU; lower is nearer"),
        Column::id("max_distance", "the farthest that NCCL_NET_GDR_LEVEL allows").minor(),
        Column::text("access", "read (the adapter reads GPU memory to send) or write"),
        HOSTS,
    ],
);

pub(crate) static RINGS: Table = grid(
    "rings",
    "the order of ranks in each ring and tree",
    NEEDS_INIT,
    &[
        COMM,
        Column::text("kind", "ring or tree"),
        Column::id("channel", "the channel"),
        Column::text(
            "order",
            "0 2 3 1 for a ring, 0(1(2),3) for a tree; pieces that do not join are separated by ;",
        ),
        Column::yes_no("complete", "whether every rank is in it"),
    ],
);

pub(crate) static REPLAY: Table = grid(
    "replay",
    "rccl-tests or nccl-tests commands that repeat the calls",
    NEEDS_COLL,
    &[
        Column::text("command", "the command line"),
        Column::count("count", "how often the job ran this operation"),
        Column::count("records", "how many records; every rank logs each collective"),
    ],
);

pub(crate) static P2P: Table = grid(
    "p2p",
    "point-to-point transfers",
    "none; needs a vendor's fork, and NCCL_DEBUG_SUBSYS=ALL",
    &[
        Column::id("rank", "the rank that printed it"),
        Column::id("send", "the rank that it sends to"),
        Column::id("recv", "the rank that it receives from"),
        Column::text("protocol", "LL, LL128 or Simple"),
        Column::count("channels_per_peer", "p2pnChannelsPerPeer"),
        Column::count("channels", "p2pnChannels"),
        Column::count("max_channels", "nChannelsMax"),
        RECORDS,
        HOSTS,
    ],
);

pub(crate) static EVENTS: Table = Table {
    layout: Layout::Stream,
    ..grid(
        "events",
        "every record, written as it is read; not part of all",
        "none",
        &[
            Column::text("file", "its file; - is standard input"),
            LINE,
            Column::text(
                "host",
                "its host; missing if other text is glued to a name not seen before",
            ),
            Column::id("pid", "its process"),
            Column::id("tid", "its thread"),
            Column::id("device", "the thread's current device"),
            Column::text("level", "INFO, WARN, TRACE, CALL or ERROR"),
            Column::text(
                "kind",
                "call, tuning, transfer, comm, link, ring, tree, graph, nic, env, system, warning, backtrace, damaged or other",
            ),
            Column::text("message", "its text"),
        ],
    )
};
