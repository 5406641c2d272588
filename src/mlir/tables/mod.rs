//! The summary as rows.

mod declarations;
mod loops;
mod overview;
mod place;

use std::cmp::Reverse;
use std::ops::Range;

use super::chain::Chain;
use super::dialects::COUNTED;
use super::dump::{Dump, Size};
use super::nest::{Loop, Sequence, Term};
use super::summary::Summary;
use crate::cli::Report;
use crate::error::Result;
use crate::table::{Output, Table, View, row, tables_of};
use crate::text::lists::join;
pub(super) use declarations::CHAINS;
use declarations::*;
pub(super) use place::place;

type Rows = fn(&Summary, &mut Output) -> Result<()>;

const VIEWS: [View<Rows>; 4] =
    [View(&CHAINS, chains), View(&COUNTS, counts), View(&OPS, ops), View(&PASSES, passes)];
pub(super) const ALL: &[&Table] = &tables_of(&VIEWS);

pub(super) fn write(
    summary: &Summary,
    mut output: Output,
    is_overview: bool,
    report: &Report,
) -> Result<()> {
    if is_overview {
        overview::write(summary, &mut output)?;
    }
    for &View(table, rows) in output.chosen(&VIEWS) {
        if *table == CHAINS && output.is_for_people() {
            output.draw(table, |screen| loops::draw(summary, screen))?;
            continue;
        }
        output.begin(table)?;
        rows(summary, &mut output)?;
        output.end()?;
        if output.is_silently_empty() && *table == PASSES {
            report.note(format_args!("{}: {}", table.name, table.when_empty));
        }
    }
    output.finish()
}

fn pass(dump: &Dump) -> (Option<&str>, Option<&str>) {
    dump.header.as_ref().map(|header| (header.pass.as_str(), header.stage.name())).unzip()
}

/// The start and the steps of some axes.
fn motion(chain: &Chain, loops: &[&Loop], axes: Range<usize>) -> (String, String) {
    let start = &chain.start[axes.clone()];
    if loops.is_empty() || start.iter().all(|term| *term == Term::ABSENT) {
        return Default::default();
    }
    let start = start.iter().map(|term| match term.number() {
        Some(number) => number.to_string(),
        None => if *term == Term::ABSENT { "-" } else { "?" }.to_owned(),
    });
    let steps = loops.iter().map(|level| join(level.steps[axes.clone()].iter(), ","));
    (join(start, ","), join(steps, ";"))
}

fn chains(summary: &Summary, output: &mut Output) -> Result<()> {
    for chain in &summary.chains {
        let dump = &summary.dumps[chain.dump];
        let loops = chain.loops().unwrap_or_default();
        let sequence = |axes| chain.sequence(axes).map(Sequence::name);
        let id = |id: usize| chain.id_axes().nth(id).and_then(|axis| sequence(axis..axis + 1));
        let varies = |axis| chain.series(axis).is_some_and(|series| series.varies());
        let varying = chain.row_axes().enumerate().filter(|(_, axis)| varies(*axis));
        let [read, write, ids] = [chain.read_axes(), chain.write_axes(), chain.id_axes()]
            .map(|axes| motion(chain, &loops, axes));
        let (pass, stage) = pass(dump);
        output.row(row![
            chain.kind.name(),
            chain.fragments,
            chain.first_line,
            chain.last_line,
            chain.function.as_deref(),
            chain.fragment_type(),
            chain.dest_type(),
            join(varying.map(|(dimension, _)| dimension), ","),
            sequence(chain.row_axes()),
            id(0),
            id(1),
            id(2),
            chain.write.is_some().then_some(chain.depth),
            join(loops.iter().map(|level| level.trips), "x"),
            read.0,
            read.1,
            write.0,
            write.1,
            chain.signature(),
            &*dump.file,
            dump.number,
            pass,
            chain.location.as_deref(),
            stage,
            chain.source_type(),
            sequence(chain.read_axes()),
            ids.0,
            ids.1,
            chain.has_same_sizes,
        ])?;
    }
    Ok(())
}

fn counts(summary: &Summary, output: &mut Output) -> Result<()> {
    for dump in &summary.dumps {
        for name in COUNTED {
            output.row(row![name, summary.count(dump, name), &*dump.file, dump.number])?;
        }
    }
    Ok(())
}

fn ops(summary: &Summary, output: &mut Output) -> Result<()> {
    for dump in &summary.dumps {
        let counts = dump.counts.iter().map(|(op, count)| (Reverse(*count), summary.ops.name(*op)));
        let mut counts: Vec<_> = counts.collect();
        counts.sort_unstable();
        for (Reverse(count), name) in counts {
            output.row(row![name, count, &*dump.file, dump.number])?;
        }
    }
    Ok(())
}

fn passes(summary: &Summary, output: &mut Output) -> Result<()> {
    for dump in summary.dumps.iter().filter(|dump| dump.header.is_some()) {
        let (pass, stage) = pass(dump);
        let Size { ops, slices, depth, fragments } = dump.size;
        let [ops_change, slices_change, depth_change] = dump.change.since_previous;
        output.row(row![
            pass,
            dump.symbol.as_deref(),
            ops,
            slices,
            depth,
            ops_change,
            slices_change,
            depth_change,
            &*dump.file,
            dump.number,
            dump.line,
            stage,
            fragments,
            dump.is_complete,
            dump.change.made_by.as_deref(),
            dump.change.growth,
        ])?;
    }
    Ok(())
}
