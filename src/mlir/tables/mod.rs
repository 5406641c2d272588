//! The summary as rows.

mod declarations;
mod loops;
mod overview;
mod passes;
mod place;

use std::cmp::Reverse;
use std::ops::Range;

use compact_str::ToCompactString;

use super::chain::Chain;
use super::dialects::{COUNTED, OpId};
use super::dump::Dump;
use super::nest::{Loop, Sequence, Term};
use super::summary::Summary;
use crate::cli::Report;
use crate::error::Result;
use crate::table::{Output, Table, View, row, tables_of};
use crate::text::lists::join;
use declarations::*;
pub(super) use declarations::{CHAINS, PASSES, REPEATS, SOURCES, TIMING};
pub(super) use overview::ROWS_IN_OVERVIEW;
use passes::pass;
pub(super) use place::{moment, within};

type Rows = fn(&Summary, &mut Output) -> Result<()>;

const VIEWS: [View<Rows>; 8] = [
    View(&CHAINS, chains),
    View(&COUNTS, counts),
    View(&OPS, ops),
    View(&PASSES, passes::passes),
    View(&REPEATS, repeats),
    View(&SOURCES, sources),
    View(&TIMING, passes::timing),
    View(&OPERATORS, operators),
];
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
            if !summary.dumps.is_empty() {
                output.draw(table, |screen| loops::draw(summary, screen))?;
            }
            continue;
        }
        output.begin(table)?;
        rows(summary, &mut output)?;
        output.end()?;
        if output.is_silently_empty() && [&PASSES, &SOURCES, &TIMING].contains(&table) {
            report.note(format_args!("{}: {}", table.name, table.when_empty));
        }
    }
    output.finish()
}

/// The start and the steps of some axes.
fn motion(chain: &Chain, loops: &[&Loop], axes: Range<usize>) -> (String, String) {
    let start = &chain.start[axes.clone()];
    if loops.is_empty() || start.iter().all(|term| *term == Term::ABSENT) {
        return Default::default();
    }
    let start = start.iter().map(|term| match term.number() {
        Some(number) => number.to_compact_string(),
        None => if *term == Term::ABSENT { "-" } else { "?" }.into(),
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
    summary.dumps.iter().try_for_each(|dump| commonest(summary, dump, &dump.counts, output))
}

fn operators(summary: &Summary, output: &mut Output) -> Result<()> {
    summary.dumps.iter().try_for_each(|dump| commonest(summary, dump, &dump.operators, output))
}

fn commonest(
    summary: &Summary,
    dump: &Dump,
    counts: &[(OpId, u64)],
    output: &mut Output,
) -> Result<()> {
    let mut counts: Vec<_> =
        counts.iter().map(|(op, count)| (Reverse(*count), summary.ops.name(*op))).collect();
    counts.sort_unstable();
    for (Reverse(count), name) in counts {
        output.row(row![name, count, &*dump.file, dump.number])?;
    }
    Ok(())
}

fn repeats(summary: &Summary, output: &mut Output) -> Result<()> {
    for (dump, repeat) in summary.repeats() {
        output.row(row![
            repeat.trips,
            repeat.ops,
            repeat.total_ops(),
            repeat.first_line,
            repeat.last_line,
            repeat.function.as_deref(),
            summary.ops.name(repeat.first_op),
            repeat.location.as_ref().map(ToString::to_string),
            &*dump.file,
            dump.number,
            pass(dump).0,
        ])?;
    }
    Ok(())
}

fn sources(summary: &Summary, output: &mut Output) -> Result<()> {
    for dump in &summary.dumps {
        for source in &dump.sources {
            output.row(row![
                source.line.to_string(),
                source.ops,
                source.through,
                &*dump.file,
                dump.number
            ])?;
        }
    }
    Ok(())
}
