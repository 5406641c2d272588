//! The limits that make `mlirchains` exit 1. They see everything, shown or not.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;

use bstr::ByteSlice;

use super::dump::Dump;
use super::summary::Summary;
use super::tables::{moment, within};
use crate::cli::Report;
use crate::input::Source;
use crate::text::human::{self, parse_count};
use crate::text::lists::join;

const MOST_NAMED: usize = 6;

#[derive(Debug, clap::Args)]
pub(super) struct Gates {
    /// Exit 1 if a chain has more than N inserts or concatenates that each take the result of the one before
    #[arg(long, value_name = "N", value_parser = parse_count)]
    max_depth: Option<u64>,

    /// Exit 1 if a chain has more than N fragments
    #[arg(long, value_name = "N", value_parser = parse_count)]
    max_fragments: Option<u64>,

    /// Exit 1 if a file, or a dump in it, has more than N ops
    #[arg(long, value_name = "N", value_parser = parse_count)]
    max_ops: Option<u64>,

    /// Exit 1 if a block of ops stands more than N times in a row
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub max_repeats: Option<u64>,
}

impl Gates {
    pub fn are_set(&self) -> bool {
        self.max_depth.or(self.max_fragments).or(self.max_ops).or(self.max_repeats).is_some()
    }

    pub fn check(&self, summary: &Summary, report: &Report) {
        let over = |value: u64, most: Option<u64>| most.filter(|most| value > *most);
        let fail = |dump: &Dump, line: u64, problem: &dyn Display| {
            let file = Source::new(dump.file.as_ref().as_ref());
            report.note(format_args!("{file}:{line}: {problem}"));
            report.fail_check();
        };
        let deepest = summary.deepest.as_ref().and_then(|chain| {
            Some((
                chain,
                format!("depth {}", chain.depth),
                "depth",
                over(chain.depth, self.max_depth)?,
            ))
        });
        let longest = summary.longest.as_ref().and_then(|chain| {
            let most = over(chain.fragments, self.max_fragments)?;
            Some((chain, human::counted(chain.fragments, "fragment"), "fragments", most))
        });
        for (chain, value, flag, most) in deepest.into_iter().chain(longest) {
            let (dump, kind) = (&summary.dumps[chain.dump], chain.kind.name());
            let place = within(&chain.function, dump);
            let problem = format_args!(
                "{kind}{place} has {value}, over --max-{flag} {most}; roll it into a loop"
            );
            fail(dump, chain.first_line, &problem);
        }
        if let Some(dump) = Summary::largest(&summary.dumps)
            && let Some(most) = over(dump.size.ops, self.max_ops)
        {
            let (ops, moment) = (human::counted(dump.size.ops, "op"), moment(dump));
            let advice = "-t repeats,sources shows where they come from";
            fail(
                dump,
                dump.line,
                &format_args!("the IR{moment} has {ops}, over --max-ops {most}; {advice}"),
            );
        }
        if let Some((dump, repeat)) =
            summary.repeats().into_iter().min_by_key(|(_, repeat)| Reverse(repeat.trips))
            && let Some(most) = over(repeat.trips, self.max_repeats)
        {
            let (ops, place) = (human::counted(repeat.ops, "op"), within(&repeat.function, dump));
            let from =
                repeat.location.as_ref().map(|line| format!(", from {line}")).unwrap_or_default();
            let trips = human::count(repeat.trips.into());
            let problem = format_args!(
                "a block of {ops}{place} stands {trips} times{from}, over --max-repeats {most}; roll it into a loop"
            );
            fail(dump, repeat.first_line, &problem);
        }
        if self.max_depth.or(self.max_fragments).is_some() {
            note_unexamined(summary, report);
        }
    }
}

fn note_unexamined(summary: &Summary, report: &Report) {
    let counts =
        summary.dumps.iter().flat_map(|dump| dump.counts.iter().chain(&dump.operators)).copied();
    let unknown = counts.filter(|(op, _)| summary.ops.sounds_like_slice(*op));
    let mut totals: BTreeMap<&[u8], u64> = BTreeMap::new();
    let known = summary.unexamined.iter().copied().enumerate().filter(|(_, count)| *count > 0);
    for (op, count) in unknown.chain(known) {
        *totals.entry(summary.ops.name(op)).or_default() += count;
    }
    let mut totals = Vec::from_iter(totals);
    totals.sort_by_key(|(_, count)| Reverse(*count));
    let spell = |(name, count): &(&[u8], u64)| {
        format!("{} {}", human::count((*count).into()), name.as_bstr())
    };
    if !totals.is_empty() {
        report.note(format_args!(
            "--max-depth and --max-fragments did not examine these slice-like ops: {}{}; \
             --max-repeats judges ops of any kind",
            join(totals.iter().take(MOST_NAMED).map(spell), ", "),
            if totals.len() > MOST_NAMED { ", ..." } else { "" },
        ));
    }
}
