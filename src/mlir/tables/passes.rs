//! What the passes did, and how long they took: as rows, and for people.

use std::cmp::Reverse;

use bstr::ByteSlice;
use hashbrown::HashMap;

use super::declarations::{GROWTH, PASSES, SLOWEST};
use super::place::file_name;
use crate::error::Result;
use crate::mlir::dump::{Dump, Size};
use crate::mlir::passes::{Timing, is_wrapper};
use crate::mlir::summary::Summary;
use crate::table::{Cell, Decimal, Output, Screen, Tone, row};
use crate::text::human;
use crate::text::lists::join;

const MOST_BARS: usize = 12;
const LONGEST_SYMBOL: usize = 18;
const SLOWEST_SHOWN: usize = 8;
const ADDED_IN_VERDICT: usize = 3;

/// The pass that a dump's header names, and the stage.
pub(super) fn pass(dump: &Dump) -> (Option<&str>, Option<&str>) {
    dump.header.as_ref().map(|header| (&*header.pass, header.stage.name())).unzip()
}

pub(super) fn passes(summary: &Summary, output: &mut Output) -> Result<()> {
    for dump in summary.dumps.iter().filter(|dump| dump.header.is_some()) {
        let (pass, stage) = pass(dump);
        let Size { ops, slices, depth, fragments } = dump.size;
        let [ops_change, slices_change, depth_change] = dump.change.since_previous;
        let added = dump
            .change
            .added
            .iter()
            .map(|(op, count)| format!("{}:{count}", summary.ops.name(*op).as_bstr()));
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
            join(added, ","),
        ])?;
    }
    Ok(())
}

pub(super) fn timing(summary: &Summary, output: &mut Output) -> Result<()> {
    timing_rows(summary).iter().try_for_each(|row| output.row(row))
}

/// A report is joined to the dumps of its own file, or to all if that has none.
fn timing_rows(summary: &Summary) -> Vec<Vec<Cell<'_>>> {
    let mut rows: Vec<(&Timing, Option<&str>, Option<i64>)> = Vec::new();
    for timings in summary.timings.chunk_by(|a, b| a.file == b.file) {
        let is_own = |dump: &Dump| dump.file == timings[0].file && dump.header.is_some();
        let has_own = summary.dumps.iter().any(is_own);
        let (mut flags, mut growth) = (HashMap::new(), HashMap::new());
        for dump in summary.dumps.iter().filter(|dump| !has_own || is_own(dump)) {
            flags.extend(dump.header.as_ref().map(|header| (&*header.class, &*header.pass)));
            if let Some((pass, ops)) = dump.change.made_by.as_deref().zip(dump.change.growth) {
                *growth.entry(pass).or_insert(0) += ops;
            }
        }
        for timing in timings {
            let flag = flags.get(timing.class.as_str()).copied();
            rows.push((timing, flag, flag.and_then(|flag| growth.get(flag).copied())));
        }
    }
    rows.sort_by(|(a, ..), (b, ..)| {
        b.seconds.total_cmp(&a.seconds).then(b.percent.total_cmp(&a.percent))
    });
    // A report seldom shows which passes ran within a wrapper, so its time stands twice.
    rows.sort_by_cached_key(|(timing, ..)| is_wrapper(&timing.class));
    let mut cells = Vec::new();
    for (timing, flag, growth) in rows {
        cells.push(Vec::from(row![
            flag.unwrap_or(&timing.class),
            timing.runs,
            Decimal::new(timing.seconds, 4),
            Decimal::new(timing.percent, 1),
            growth,
            is_wrapper(&timing.class),
            timing.class.as_str(),
            &*timing.file,
        ]));
    }
    cells
}

pub(super) fn write_overview(summary: &Summary, output: &mut Output) -> Result<()> {
    if summary.has_passes() {
        write_growth(summary, output)?;
        output.draw(&PASSES, |screen| draw_verdict(summary, screen))?;
    }
    if summary.has_timing_report {
        output.begin(&SLOWEST)?;
        for row in timing_rows(summary).iter().take(SLOWEST_SHOWN) {
            output.row(&row[..SLOWEST.columns.len()])?;
        }
        output.end()?;
    }
    Ok(())
}

fn growth(dump: &Dump) -> i64 {
    dump.change.growth.unwrap_or(0)
}

fn write_growth(summary: &Summary, output: &mut Output) -> Result<()> {
    let mut dumps: Vec<_> =
        summary.dumps.iter().enumerate().filter(|(_, dump)| growth(dump) != 0).collect();
    if dumps.is_empty() {
        return Ok(());
    }
    dumps.sort_by_key(|(_, dump)| Reverse(growth(dump).abs()));
    dumps.truncate(MOST_BARS);
    dumps.sort_by_key(|(index, _)| *index);
    output.begin(&GROWTH)?;
    for (_, dump) in dumps {
        let pass = dump.change.made_by.as_deref().unwrap_or("(not dumped)");
        output.row(row![
            dump.number,
            pass,
            growth(dump),
            dump.symbol.as_deref().map(shortened),
            dump.size.ops
        ])?;
    }
    output.end()
}

fn shortened(symbol: &str) -> String {
    match symbol.char_indices().nth(LONGEST_SYMBOL - 1).filter(|(at, _)| at + 1 < symbol.len()) {
        Some((at, _)) => format!("{}…", &symbol[..at]),
        None => symbol.to_owned(),
    }
}

fn draw_verdict(summary: &Summary, screen: &mut Screen) {
    let grown = summary.dumps.iter().filter(|dump| growth(dump) > 0);
    let Some(dump) = grown.min_by_key(|dump| Reverse(growth(dump))) else {
        let text = if summary.dumps.iter().any(|dump| dump.change.growth.is_some()) {
            "no pass made the IR larger than in an earlier dump"
        } else {
            "no two dumps show the same code; --mlir-print-ir-after-all prints every pass"
        };
        return screen.paragraph((Tone::Strong, "growth: "), 2, (Tone::Plain, text));
    };
    let culprit = match (&dump.change.made_by, &dump.change.wrapper) {
        (Some(pass), _) => pass.to_string(),
        (None, Some(wrapper)) => format!("a pass that ran within {wrapper}"),
        (None, None) => "a pass that was not dumped".to_owned(),
    };
    let spell = |(op, count): &(_, i64)| {
        format!("{} {}", human::count((*count).into()), summary.ops.name(*op).as_bstr())
    };
    let text = format!(
        "{culprit} added the most: {} to {}, at {}:{}; above all {}",
        human::counted(growth(dump), "op"),
        dump.symbol.as_deref().unwrap_or("the IR"),
        file_name(dump),
        dump.line,
        join(dump.change.added.iter().take(ADDED_IN_VERDICT).map(spell), ", "),
    );
    screen.paragraph((Tone::Strong, "growth: "), 2, (Tone::Warning, &text));
}
