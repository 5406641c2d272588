//! The tables of `mlirchains`.

use crate::table::{Column, Layout, Table};

const FILE: Column = Column::text("file", "the file; - is standard input").minor();
const DUMP: Column =
    Column::id("dump", "the number of the pass dump, or of the input between `// -----` lines");
const PASS: Column = Column::text("pass", "the pass that the dump's header names");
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
        Column::text("kind", "extract_to_insert, extract_to_send, receive_to_insert or insert_run"),
        Column::count("fragments", "how many slices it moves"),
        Column::id(
            "first_line",
            "the line of its first producer; for insert_run, of its first insert",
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
            "the most inserts threaded through the destination, up to one of its own",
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
    help: "the six ops that chains and their loops are made of",
    when_empty: "none",
    layout: Layout::Grid,
    columns: OP_COUNTS,
};

pub(super) static OPS: Table = Table { name: "ops", help: "every op, commonest first", ..COUNTS };

pub(super) static PASSES: Table = Table {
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
        ),
        Column::count("depth", "the depth of its deepest chain"),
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
            "the pass that made this IR; for a dump before a pass, the one before that",
        )
        .minor(),
        Column::count(
            "growth",
            "the ops added since this code was last dumped, alone or within a module",
        )
        .with_bar(),
    ],
};

/// What the overview shows of `PASSES`.
pub(super) static GROWTH: Table = Table {
    help: "the dumps that changed most; -t passes shows them all",
    columns: &[
        DUMP,
        PASS,
        Column::text("symbol", ""),
        Column::count("ops", ""),
        Column::count("depth", ""),
        Column::count("growth", "").with_bar(),
    ],
    ..PASSES
};
