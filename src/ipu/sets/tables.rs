//! The tables of `ipusets`.

use std::cmp::Reverse;

use super::checks::{Mismatch, Named};
use super::parse::Figure;
use super::reports::{Reports, Vertex};
use crate::error::Result;
use crate::table::{Column, Layout, Output, Table, View, row, tables_of};

const REPORT: Column = Column::id("report", "the report's number in the input, from 1");
const LINE: Column = Column::id("line", "its line");

pub(super) static SETS: Table = Table {
    name: "sets",
    help: "the compute sets that ran, the most cycles first",
    when_empty: "none",
    layout: Layout::Grid,
    columns: &[
        Column::text("name", "the compute set"),
        Column::count("steps", "how many listed steps run it, over all reports"),
        Column::count("cycles", "their cycles; for each, those of the slowest IPU").with_bar(),
        Column::count("executions", "as steps, but counting (N executions) in the layout of 2018")
            .minor(),
    ],
};

static SUMMARY: Table = Table {
    name: "summary",
    help: "the figures of each report",
    when_empty: "none",
    layout: Layout::Grid,
    columns: &[
        REPORT,
        Column::count("ipus", "the number of IPUs"),
        Column::count("tiles", "tiles per IPU"),
        Column::count("compute_sets", "the sets that were compiled, which need not all run"),
        Column::count("total_cycles", "the cycles of the whole run"),
        Column::bytes("max_tile_bytes", "the memory of the fullest tile, gaps included"),
        Column::count("oom_tiles", "the tiles that are out of memory"),
        Column::count("steps", "the steps that it lists").minor(),
        Column::text("file", "the file of its first figure; - is standard input").minor(),
        LINE.minor(),
        Column::bytes("total_bytes", "the memory of all tiles, gaps included").minor(),
    ],
};

pub(super) static MISMATCHES: Table = Table {
    name: "mismatches",
    help: "what the checks found",
    when_empty: "none",
    layout: Layout::Grid,
    columns: &[
        Column::text(
            "kind",
            "unexpected (a set), unused (an entry), denied, count, vertices, order or budget",
        ),
        Column::text("name", "the set, the entry as typed, the regex or the figure"),
        Column::text("file", "the list for unused and denied; else the report"),
        LINE,
        Column::text("nearest", "the entry most like the set, or the set most like the entry"),
        Column::text("detail", "the numbers of a count or a budget"),
    ],
};

static VERTICES: Table = Table {
    name: "vertices",
    help: "cycles and memory by vertex type",
    when_empty: "none; the report has no such list",
    layout: Layout::Grid,
    columns: &[
        REPORT,
        Column::text("type", "the vertex type"),
        Column::count("instances", "how many vertices have it"),
        Column::count("cycles", "their cycles, summed over tiles").with_bar(),
        Column::bytes("bytes", "their data, from the Vertex Data section"),
        Column::bytes("code_bytes", "their code, from the Vertex Code section"),
        Column::id("tile", "the tile, for a row from the section on one tile's memory").minor(),
    ],
};

type Write = fn(&Rows<'_>, &mut Output) -> Result<()>;

const VIEWS: [View<Write>; 4] = [
    View(&SETS, |rows, output| rows.sets(output)),
    View(&SUMMARY, |rows, output| rows.summary(output)),
    View(&MISMATCHES, |rows, output| rows.mismatches(output)),
    View(&VERTICES, |rows, output| rows.vertices(output)),
];
pub(super) const ALL: &[&Table] = &tables_of(&VIEWS);

pub(super) struct Rows<'a> {
    pub reports: &'a Reports,
    pub files: &'a [String],
    /// By name.
    pub sets: &'a [Named<'a>],
    pub mismatches: &'a [Mismatch<'a>],
}

impl Rows<'_> {
    pub fn write(&self, mut output: Output) -> Result<()> {
        for View(table, write) in output.chosen(&VIEWS) {
            output.begin(table)?;
            write(self, &mut output)?;
            output.end()?;
        }
        output.finish()
    }

    fn sets(&self, output: &mut Output) -> Result<()> {
        let mut sets = self.sets.to_vec();
        sets.sort_by_key(|(_, set)| Reverse(set.cycles));
        sets.into_iter().try_for_each(|(name, set)| {
            output.row(row![name, set.steps, set.cycles, set.executions])
        })
    }

    fn summary(&self, output: &mut Output) -> Result<()> {
        (1_u64..).zip(&self.reports.reports).try_for_each(|(number, report)| {
            output.row(row![
                number,
                report.figure(Figure::Ipus),
                report.figure(Figure::Tiles),
                report.figure(Figure::ComputeSets),
                report.figure(Figure::TotalCycles),
                report.figure(Figure::MaxTileBytes),
                report.figure(Figure::OomTiles),
                report.steps,
                self.files[report.place.input].as_str(),
                report.place.line,
                report.figure(Figure::TotalBytes),
            ])
        })
    }

    fn mismatches(&self, output: &mut Output) -> Result<()> {
        self.mismatches.iter().try_for_each(|mismatch| {
            let (file, line) = mismatch.place.unzip();
            output.row(row![
                mismatch.kind,
                mismatch.name,
                file,
                line,
                mismatch.nearest,
                mismatch.detail.as_deref()
            ])
        })
    }

    fn vertices(&self, output: &mut Output) -> Result<()> {
        for (number, report) in (1_u64..).zip(&self.reports.reports) {
            for ((name, tile), vertex) in &report.vertices {
                let Vertex { instances, cycles, data_bytes, code_bytes } = *vertex;
                output.row(row![
                    number,
                    &name[..],
                    instances,
                    cycles,
                    data_bytes,
                    code_bytes,
                    *tile
                ])?;
            }
        }
        Ok(())
    }
}
