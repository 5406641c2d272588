//! What a terminal shows above the chains: the repeats, the source lines and the commonest ops.

use std::cmp::Reverse;

use bstr::ByteSlice;

use super::declarations::{OPS, REPEATS, SOURCES};
use super::passes;
use super::place::{file_name, moment, of_file, within};
use crate::error::Result;
use crate::mlir::dialects::Role;
use crate::mlir::dump::{Dump, Repeat};
use crate::mlir::sightings::lasting_name;
use crate::mlir::summary::Summary;
use crate::table::{Output, Screen, Table, Tone};
use crate::text::human;

/// Of each list.
pub(crate) const ROWS_IN_OVERVIEW: usize = 6;
/// Fewer ops in a row may be chance, such as the three products of an attention head.
const WORTH_A_LOOP: u64 = 12;
/// Beside the largest repeat, one that is this many times smaller is not shown.
const NEGLIGIBLE: u64 = 100;

pub(super) fn write(summary: &Summary, output: &mut Output) -> Result<()> {
    if let Some(largest) = Summary::largest(&summary.dumps) {
        output.draw(&OPS, |screen| draw_size(summary, largest, screen))?;
        output.draw(&REPEATS, |screen| draw_repeats(summary, screen))?;
        output.draw(&SOURCES, |screen| draw_sources(summary, screen))?;
        output.draw(&OPS, |screen| draw_ops(summary, largest, screen))?;
    }
    passes::write_overview(summary, output)
}

fn draw_title(table: &Table, text: &str, screen: &mut Screen) {
    screen.paragraph((Tone::Strong, &format!("{}: ", table.name)), 2, (Tone::Faint, text));
}

/// Dumps are not added up: the largest stands for all.
fn draw_size(summary: &Summary, largest: &Dump, screen: &mut Screen) {
    let mut text = format!(" in {}{}", file_name(largest), moment(largest));
    if summary.dumps.len() > 1 {
        let noun = if summary.has_passes() { "dump" } else { "input" };
        text += &format!(", the largest of {}", human::counted(summary.dumps.len(), noun));
    }
    screen.paragraph(
        (Tone::Strong, &human::counted(largest.size.ops, "op")),
        2,
        (Tone::Plain, &text),
    );
}

fn draw_repeats(summary: &Summary, screen: &mut Screen) {
    let mut shown: Vec<(&Dump, &Repeat)> = Vec::new();
    for (dump, repeat) in summary.repeats() {
        // A loop lives through many passes, at many sizes.
        let is_same_loop = |(other_dump, other): &(&Dump, &Repeat)| {
            !std::ptr::eq(dump, *other_dump)
                && dump.header.is_some() | other_dump.header.is_some()
                && lasting_name(&repeat.function) == lasting_name(&other.function)
                && repeat.trips.abs_diff(other.trips) <= 1
        };
        let is_negligible = shown.first().is_some_and(|(_, largest)| {
            repeat.total_ops().saturating_mul(NEGLIGIBLE) < largest.total_ops()
        });
        if shown.len() == ROWS_IN_OVERVIEW || is_negligible {
            break;
        }
        if !shown.iter().any(is_same_loop) {
            shown.push((dump, repeat));
        }
    }
    let title = match shown.len() {
        0 => format!("{} with the same ops and types in each trip", REPEATS.when_empty),
        _ if summary.has_passes() => format!("{}, each where it is largest", REPEATS.help),
        _ => REPEATS.help.to_owned(),
    };
    draw_title(&REPEATS, &title, screen);
    for (index, &(dump, repeat)) in shown.iter().enumerate() {
        let holds = |(other_dump, other): &&(&Dump, &Repeat)| {
            std::ptr::eq(dump, *other_dump)
                && (other.first_line..other.last_line).contains(&repeat.first_line)
        };
        let outer = shown[..index].iter().rfind(holds).map(|(_, outer)| outer.trips);
        draw_repeat(summary, dump, repeat, outer, screen);
    }
    let found: usize = summary.dumps.iter().map(|dump| dump.repeats_found).sum();
    screen.more(found - shown.len(), "row", REPEATS.name);
}

fn draw_repeat(
    summary: &Summary,
    dump: &Dump,
    repeat: &Repeat,
    outer_trips: Option<u64>,
    screen: &mut Screen,
) {
    let label = format!(
        "  {}, {} times",
        human::counted(repeat.ops, "op"),
        human::count(repeat.trips.into())
    );
    let mut text =
        repeat.location.as_ref().map(|line| format!(", from {line}")).unwrap_or_default();
    if repeat.total_ops() >= WORTH_A_LOOP && (repeat.trips > 2 || repeat.ops >= WORTH_A_LOOP) {
        text += ": use a loop";
    }
    screen.paragraph((Tone::Strong, &label), 4, (Tone::Warning, &text));
    let share = match outer_trips {
        Some(trips) => format!("in each of the {} trips above", human::count(trips.into())),
        None => match repeat.total_ops() * 100 / dump.size.ops.max(1) {
            0 => "under 1% of the ops".to_owned(),
            percent => format!("{percent}% of the ops"),
        },
    };
    let details = format!(
        "{share}, lines {}-{}{}{}, starting with {}",
        repeat.first_line,
        repeat.last_line,
        of_file(&summary.dumps, dump),
        within(&repeat.function, dump),
        summary.ops.name(repeat.first_op).as_bstr(),
    );
    screen.paragraph((Tone::Plain, "    "), 4, (Tone::Faint, &details));
}

fn draw_sources(summary: &Summary, screen: &mut Screen) {
    let located = summary.dumps.iter().filter(|dump| !dump.sources.is_empty());
    let Some(dump) = located.min_by_key(|dump| Reverse(dump.size.ops)) else {
        return draw_title(&SOURCES, SOURCES.when_empty, screen);
    };
    draw_title(
        &SOURCES,
        &format!("{}{}{}", SOURCES.help, of_file(&summary.dumps, dump), moment(dump)),
        screen,
    );
    let width = human::count(dump.size.ops.into()).len().max("ops".len());
    let through_width = width.max("through".len());
    screen.line(&[(
        Tone::Faint,
        &format!("  {:>width$}  {:>through_width$}  line", "ops", "through"),
    )]);
    for source in &dump.sources {
        let [ops, through] = [source.ops, source.through].map(|count| human::count(count.into()));
        let label = format!("  {ops:>width$}  {through:>through_width$}  ");
        screen.paragraph(
            (Tone::Plain, &label),
            label.len(),
            (Tone::Plain, &source.line.to_string()),
        );
    }
    screen.more(dump.sources_found - dump.sources.len(), "line", SOURCES.name);
}

fn draw_ops(summary: &Summary, dump: &Dump, screen: &mut Screen) {
    let is_told_apart =
        |op| !dump.operators.is_empty() && matches!(summary.ops.role(op), Role::Operator);
    let counts = dump.counts.iter().filter(|(op, _)| !is_told_apart(*op)).chain(&dump.operators);
    let mut counts: Vec<_> =
        counts.map(|(op, count)| (Reverse(*count), summary.ops.name(*op))).collect();
    counts.sort_unstable();
    draw_title(
        &OPS,
        &format!("the commonest{}{}", of_file(&summary.dumps, dump), moment(dump)),
        screen,
    );
    let shown = counts.iter().take(ROWS_IN_OVERVIEW);
    let name_width = shown.clone().map(|(_, name)| name.len()).max().unwrap_or(0);
    let width = counts.first().map_or(0, |(Reverse(count), _)| human::count((*count).into()).len());
    for (Reverse(count), name) in shown {
        let (name, count) = (name.to_str_lossy(), human::count((*count).into()));
        screen.line(&[(Tone::Plain, &format!("  {name:name_width$}  {count:>width$}"))]);
    }
    let table = if dump.operators.is_empty() { "ops" } else { "ops,operators" };
    screen.more(counts.len().saturating_sub(ROWS_IN_OVERVIEW), "op", table);
}
