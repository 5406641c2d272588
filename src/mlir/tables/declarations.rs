//! The tables of `mlirchains`.

use crate::table::{Column, Layout, Table};

const FILE: Column = Column::text("file", "the file; - is standard input").minor();
const DUMP: Column =
    Column::id("dump", "the number of the pass dump, or of the input between `// -----` lines");
const PASS: Column = Column::text("pass", "the pass that the dump's header names").whole();
const STAGE: Column =
    Column::text("stage", "when the dump was printed: before, after or failed").minor();
const OP_COUNTS: &[Column] = &[
    Column::text("op", "the op's whole name"),
    Column::count("count", "how often it is written"),
    FILE,
    DUMP,
];

pub(crate) static CHAINS: Table = Table {
    name: "chains",
    help: "slices that one loop could move, most fragments first",
    when_empty: "none",
    layout: Layout::Grid,
    columns: &[
        Column::text(
            "kind",
            "extract_to_insert, extract_to_send, receive_to_insert, insert_run, extract_to_concat or concat_run",
        ),
        Column::count("fragments", "how many slices it moves"),
        Column::id(
            "first_line",
            "the line of its first producer; for a run, of its first insert or concatenate",
        ),
        Column::id("last_line", "the line on which its last consumer starts"),
        Column::text("function", "the symbol that it is in, without @"),
        Column::text("fragment_type", "the type of its first fragment, without a view's offset"),
        Column::text("dest_type", "the type of the destination; for a send, the type sent"),
        Column::text(
            "varying_dims",
            "the dimensions whose offsets change: those written, or for a send those read",
        ),
        Column::text(
            "row_sequence",
            "how those offsets go: consecutive, constant, strided, table or dynamic",
        ),
        Column::text("channel_ids", "how the channels or MPI tags go, in the same words"),
        Column::text("source_ids", "how the sending cores or ranks go"),
        Column::text("target_ids", "how the receiving cores or ranks go"),
        Column::count(
            "depth",
            "the most inserts threaded through the destination, up to one of its own; for a concatenate, how many feed each other",
        ),
        Column::text("trips", "the trips of the loops that replace it, outer first, as in 4x3"),
        Column::text(
            "read_start",
            "the first offsets read; ? is a run-time value that stays the same",
        ),
        Column::text("read_steps", "what each loop adds to them, as in 8,0;0,8"),
        Column::text("write_start", "the first offsets written"),
        Column::text("write_steps", "what each loop adds to them"),
        Column::text("signature", "what its fragments have in common"),
        FILE,
        DUMP,
        PASS,
        Column::text("loc", "the source location of its first op, as file:line:column or a name"),
        STAGE,
        Column::text("source_type", "the type of the tensor that it reads"),
        Column::text("read_sequence", "how the offsets read go"),
        Column::text("id_start", "the first channel, source and target, if a loop fits"),
        Column::text("id_steps", "what each loop adds to them"),
        Column::yes_no(
            "same_sizes",
            "whether all fragments are known to have the same sizes and strides",
        ),
    ],
};

pub(super) static COUNTS: Table = Table {
    name: "counts",
    help: "how often six ops occur: tensor's extract_slice, insert_slice and empty, scf.for, and spat's send and receive",
    when_empty: "none",
    layout: Layout::Grid,
    columns: OP_COUNTS,
};

pub(super) static OPS: Table = Table { name: "ops", help: "every op, commonest first", ..COUNTS };

pub(crate) static PASSES: Table = Table {
    name: "passes",
    help: "the size of the IR at each pass dump",
    when_empty: "none; the stderr of --mlir-print-ir-after-all fills it",
    layout: Layout::Grid,
    columns: &[
        PASS,
        Column::text("symbol", "the function or module that is dumped; if it has no name, its op"),
        Column::count("ops", "the ops in the dump"),
        Column::count(
            "slices",
            "its tensor.extract_slice, tensor.insert_slice and memref.subview ops",
        ).minor(),
        Column::count("depth", "the depth of its deepest chain").minor(),
        Column::count("ops_change", "ops, less those of this symbol's previous dump").minor(),
        Column::count("slices_change", "the same for slices").minor(),
        Column::count("depth_change", "the same for depth").minor(),
        FILE,
        DUMP,
        Column::id("line", "the line of its header").minor(),
        STAGE,
        Column::count("fragments", "the fragments of its longest chain").minor(),
        Column::yes_no("complete", "no if the dump is cut short").minor(),
        Column::text(
            "made_by",
            "the pass that made this IR; for a dump before a pass, the one before that; missing if that only runs others",
        )
        .minor(),
        Column::count(
            "growth",
            "the ops added since this code was last dumped, alone or within a module",
        )
        .with_bar(),
        Column::text("added", "the five ops that grew most in number since then, as OP:COUNT,OP:COUNT").minor(),
    ],
};

/// What the overview shows of `PASSES`.
pub(super) static GROWTH: Table = Table {
    help: "the dumps that changed most; -t passes shows them all",
    columns: &[
        DUMP,
        PASS,
        Column::count("growth", "").with_bar(),
        Column::text("symbol", "").whole(),
        Column::count("ops", "").minor(),
    ],
    ..PASSES
};

pub(crate) static REPEATS: Table = Table {
    name: "repeats",
    help: "blocks of ops that stand several times in a row, largest first",
    when_empty: "none",
    layout: Layout::Grid,
    columns: &[
        Column::count("trips", "how often the block stands in a row"),
        Column::count("ops", "the written ops of one trip, with those in their regions"),
        Column::count("total_ops", "trips times ops"),
        Column::id("first_line", "the line on which the first trip starts"),
        Column::id(
            "last_line",
            "the line of the last trip's last op, or of the brace that ends it",
        ),
        Column::text("function", "the symbol that it is in, without @"),
        Column::text("first_op", "the op that each trip starts with").whole(),
        Column::text("loc", "the source line of the loop's body, as FILE:LINE"),
        FILE,
        DUMP,
        PASS,
    ],
};

pub(crate) static SOURCES: Table = Table {
    name: "sources",
    help: "the source lines that made the most ops",
    when_empty: "no op has a source line; print them with lowered.as_text(debug_info=True) in JAX, \
        or with --mlir-print-debuginfo in mlir-opt and iree-compile",
    layout: Layout::Grid,
    columns: &[
        Column::text("loc", "the source line, as FILE:LINE"),
        Column::count("ops", "the ops that were made at it"),
        Column::count("through", "the ops that were made at it, or in what it calls"),
        FILE,
        DUMP,
    ],
};

pub(crate) static TIMING: Table = Table {
    name: "timing",
    help: "the time that each pass took, slowest first",
    when_empty: "none; the stderr of --mlir-timing fills it",
    layout: Layout::Grid,
    columns: &[
        Column::text("pass", "the pass's flag if a dump's header gives it, else its class").whole(),
        Column::count("runs", "its places in the pipeline; missing if the report is a list"),
        Column::decimal(
            "seconds",
            "its wall time, without that of passes that the report shows within it",
        ),
        Column::decimal("share", "that time in percent of the report's total"),
        Column::count("growth", "the sum of the growth of the dumps that it made"),
        Column::yes_no(
            "wrapper",
            "yes if it only runs other passes, whose time it may hold; these come last",
        )
        .minor(),
        Column::text("class", "its name in the report").minor(),
        FILE,
    ],
};

/// What the overview shows of `TIMING`.
pub(super) static SLOWEST: Table = Table {
    help: "the slowest passes; -t timing shows them all",
    when_empty: "the report names no pass",
    columns: TIMING.columns.split_at(5).0,
    ..TIMING
};

pub(super) static OPERATORS: Table = Table {
    name: "operators",
    help: "the ops that torch.operator stands for, such as onnx.Slice, commonest first",
    ..COUNTS
};
