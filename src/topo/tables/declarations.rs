//! The tables of `nvpairs`.

use crate::table::{Column, Layout, Table};

const HOST: Column =
    Column::text("host", "the line prefix, or the file's name if there are several");

pub(crate) static PAIRS: Table = Table {
    name: "pairs",
    help: "GPUs joined directly by NVLink, XGMI or their like",
    when_empty: "none",
    layout: Layout::Grid,
    columns: &[
        Column::id("gpu_a", "the lower GPU"),
        Column::id("gpu_b", "the higher GPU"),
        Column::text("link", "NV and the number of NVLinks, XGMI, or another vendor's class"),
        Column::count("lanes", "the number of bonded links; for AMD, only RCCL's XML gives it"),
        HOST,
    ],
};

pub(crate) static GPUS: Table = Table {
    name: "gpus",
    help: "each GPU's CPUs and nearest NICs",
    when_empty: "none",
    layout: Layout::Grid,
    columns: &[
        Column::id("gpu", "its number in the vendor's tool"),
        Column::text("numa", "its NUMA affinity as the dump gives it: a node, a list or N/A"),
        Column::text("cpus", "its CPU affinity as the dump gives it"),
        Column::text("nics", "all NICs that have the best path, by their real names"),
        Column::text("nic_path", "that path"),
        Column::id("island", "the set of GPUs it reaches over links, from 0; missing if unlinked"),
        HOST,
        Column::text("gpu_numa_id", "the NUMA node of the GPU's own memory").minor(),
    ],
};

pub(crate) static GROUPS: Table = Table {
    name: "groups",
    help: "the best split into groups of --group-size",
    when_empty: "none",
    layout: Layout::Grid,
    columns: &[
        Column::id("group", "its number, from 0; missing for the GPUs left over"),
        Column::text("gpus", "its GPUs, ascending"),
        Column::count("score", "the sum of its pairs' scores"),
        Column::text("weakest", "the worst path between two of them"),
        Column::yes_no(
            "fully_linked",
            "whether every two are linked directly; missing for one GPU",
        ),
        Column::text("numa", "their NUMA nodes"),
        HOST,
    ],
};

pub(crate) static LINKS: Table = Table {
    name: "links",
    help: "the path between every two devices",
    when_empty: "none",
    layout: Layout::Grid,
    columns: &[
        Column::text("device_a", "a GPU as GPU0, a NIC or drive by its real name"),
        Column::text("device_b", "a later device of the matrix"),
        Column::text("link", "the path's class, as in the dump, or XGMI-indirect"),
        Column::count("score", "what the path is worth"),
        HOST,
    ],
};

pub(crate) static FLEET: Table = Table {
    name: "fleet",
    help: "each distinct topology, the commonest first",
    when_empty: "none",
    layout: Layout::Grid,
    columns: &[
        Column::id("topology", "its number, from 0").minor(),
        Column::count("count", "how many hosts have it"),
        Column::text("hosts", "those hosts, as a Slurm host list"),
        Column::count("gpus", "its GPUs"),
        Column::count("nics", "its NICs").minor(),
        Column::count("pairs", "its linked pairs"),
        Column::text("difference", "how it differs from --expect, or else from the commonest"),
    ],
};

pub(crate) static RANKS: Table = Table {
    name: "ranks",
    help: "what --exec would give each rank",
    when_empty: "none",
    layout: Layout::Grid,
    columns: &[
        Column::id("local_rank", "its number on the host, from 0"),
        Column::id("gpu", "its GPU, by the number in the vendor's tool"),
        Column::text("numa", "that GPU's NUMA affinity"),
        Column::text("cpus", "its share of that GPU's CPUs; missing if it would not be bound"),
        Column::text("nic", "one of the nearest NICs"),
        HOST,
    ],
};
