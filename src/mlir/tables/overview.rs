//! What a terminal shows above the chains: the counts, and how a pass log grew.

use std::cmp::Reverse;

use super::declarations::{COUNTS, GROWTH, PASSES};
use super::place::moment;
use crate::error::Result;
use crate::mlir::dialects::COUNTED;
use crate::mlir::dump::Dump;
use crate::mlir::summary::Summary;
use crate::table::{Output, Screen, Tone, row};
use crate::text::human;

const MOST_COUNTED: usize = 8;
const MOST_BARS: usize = 16;

pub(super) fn write(summary: &Summary, output: &mut Output) -> Result<()> {
    output.draw(&COUNTS, |screen| draw_counts(summary, screen))?;
    if summary.has_passes() {
        growth(summary, output)?;
        output.draw(&PASSES, |screen| draw_verdict(summary, screen))?;
    }
    Ok(())
}

/// One entry for each file. Dumps are not added up: the largest stands for its file.
fn draw_counts(summary: &Summary, screen: &mut Screen) {
    let files: Vec<_> = summary.dumps.chunk_by(|a, b| a.file == b.file).collect();
    for dumps in files.iter().take(MOST_COUNTED) {
        let Some(dump) = dumps.iter().min_by_key(|dump| Reverse(dump.size.ops)) else { continue };
        let file = if &*dump.file == "-" { "standard input" } else { &dump.file };
        let mut title =
            format!("{} in {file}{}", human::counted(dump.size.ops, "op"), moment(dump));
        if dumps.len() > 1 {
            title += &format!(", the largest of {}", human::count(dumps.len() as i128));
        }
        screen.paragraph((Tone::Strong, "counts: "), 2, (Tone::Faint, &title));
        let counts = COUNTED.map(|name| human::count(summary.count(dump, name).into()));
        let width = counts.iter().map(String::len).max().unwrap_or(0);
        for (name, count) in COUNTED.iter().zip(counts) {
            let tone = if count == "0" { Tone::Faint } else { Tone::Plain };
            screen.line(&[(tone, &format!("  {name:20}  {count:>width$}"))]);
        }
    }
    screen.more(files.len().saturating_sub(MOST_COUNTED), "file", "counts");
}

fn growth(summary: &Summary, output: &mut Output) -> Result<()> {
    let dumps = summary.dumps.iter().enumerate().filter(|(_, dump)| dump.header.is_some());
    let mut dumps: Vec<_> = dumps.collect();
    dumps.sort_by_key(|(_, dump)| Reverse(dump.change.growth.unwrap_or(0).abs()));
    dumps.truncate(MOST_BARS);
    dumps.sort_by_key(|(index, _)| *index);
    output.begin(&GROWTH)?;
    for (_, dump) in dumps {
        let (pass, symbol, size) =
            (dump.change.made_by.as_deref(), dump.symbol.as_deref(), dump.size);
        output.row(row![dump.number, pass, symbol, size.ops, size.depth, dump.change.growth])?;
    }
    output.end()
}

fn draw_verdict(summary: &Summary, screen: &mut Screen) {
    let growth = |dump: &Dump| dump.change.growth.unwrap_or(0);
    let grown = summary.dumps.iter().filter(|dump| growth(dump) > 0);
    let Some(dump) = grown.min_by_key(|dump| Reverse(growth(dump))) else {
        let text = "no pass made the IR larger than in an earlier dump";
        return screen.paragraph((Tone::Strong, "growth: "), 2, (Tone::Plain, text));
    };
    let text = format!(
        "{} added the most: {} to {}, at {}:{}",
        dump.change.made_by.as_deref().unwrap_or("a pass that was not dumped"),
        human::counted(growth(dump), "op"),
        dump.symbol.as_deref().unwrap_or("the IR"),
        if &*dump.file == "-" { "standard input" } else { &dump.file },
        dump.line,
    );
    screen.paragraph((Tone::Strong, "growth: "), 2, (Tone::Warning, &text));
}
