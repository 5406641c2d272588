//! Compares the compute sets and figures with what the user expects.

use std::path::PathBuf;

use hashbrown::HashSet;
use regex_automata::meta::Regex;

use super::lists::{self, Entry, List};
use super::nearest::Candidates;
use super::order::Order;
use super::parse::Figure;
use super::reports::{Reports, Set};
use crate::cli::Report;
use crate::error::Result;
use crate::input::Source;
use crate::text::human::{count, counted, parse_count};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Checks")]
pub(super) struct CheckArgs {
    /// Every set must match an entry of FILE, and every entry a set
    #[arg(long, value_name = "FILE")]
    allow: Vec<PathBuf>,

    /// Check --allow in one direction only
    #[arg(long, value_name = "WHICH", requires = "allow")]
    only: Option<Direction>,

    /// No set may match an entry of FILE
    #[arg(long, value_name = "FILE")]
    deny: Vec<PathBuf>,

    /// Leave out the sets that match GLOB
    #[arg(long, value_name = "GLOB", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    ignore: Vec<String>,

    /// Leave out the sets that match an entry of FILE
    #[arg(long, value_name = "FILE")]
    ignore_list: Vec<PathBuf>,

    /// Let entries match anywhere in a name, not only at its start
    #[arg(long)]
    substring: bool,

    /// REGEX must be found in exactly N distinct sets; N+ is at least N
    #[arg(long, value_name = "REGEX=N", value_parser = parse_expectation)]
    expect: Vec<Expectation>,

    /// REGEX must be found in exactly N distinct vertex types; N+ is at least N, and 0 forbids it
    #[arg(long, value_name = "REGEX=N", value_parser = parse_expectation)]
    expect_vertices: Vec<Expectation>,

    /// REGEX must be found in each report's steps, which are one to a line: OnTileExecute: NAME, StreamCopy or Switch
    #[arg(long, value_name = "REGEX", value_parser = Order::parse)]
    pub expect_order: Vec<Order>,

    /// No report may have more total cycles
    #[arg(long, value_name = "N", value_parser = parse_count)]
    max_cycles: Option<u64>,

    /// No tile may need more bytes, gaps included
    #[arg(long, value_name = "N", value_parser = parse_count)]
    max_tile_bytes: Option<u64>,

    /// All tiles together may need no more bytes, gaps included
    #[arg(long, value_name = "N", value_parser = parse_count)]
    max_total_bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Direction {
    /// Every set matches an entry
    Sets,
    /// Every entry matches a set
    Entries,
}

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    text: String,
    regex: Regex,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        match Regex::new(text) {
            Ok(regex) => Ok(Self { text: text.to_owned(), regex }),
            Err(error) => Err(error.syntax_error().map_or(error.to_string(), ToString::to_string)),
        }
    }

    pub fn count(&self, sets: &[Named<'_>]) -> usize {
        sets.iter().filter(|(name, _)| self.regex.is_match(*name)).count()
    }
}

#[derive(Clone, Debug)]
struct Expectation {
    pattern: Pattern,
    count: usize,
    allows_more: bool,
}

impl Expectation {
    /// `names` are distinct.
    fn judge<'a>(
        &self,
        kind: &'static str,
        noun: &str,
        names: impl Iterator<Item = &'a [u8]>,
    ) -> Option<Mismatch<'_>> {
        let found = names.filter(|name| self.pattern.regex.is_match(*name)).count();
        let least = if self.allows_more { "at least " } else { "" };
        (found < self.count || found > self.count && !self.allows_more).then(|| Mismatch {
            kind,
            name: self.pattern.text.as_bytes(),
            place: None,
            nearest: None,
            detail: Some(format!(
                "found in {}, expected {least}{}",
                counted(found, noun),
                self.count
            )),
        })
    }
}

fn parse_expectation(text: &str) -> Result<Expectation, String> {
    let parts = text.rsplit_once('=').and_then(|(regex, number)| {
        let least = number.trim().strip_suffix('+');
        Some((regex, least.unwrap_or(number).trim().parse().ok()?, least.is_some()))
    });
    let (regex, count, allows_more) =
        parts.ok_or("expected REGEX=N, such as 'Conv_1/Convolve$=2'")?;
    Ok(Expectation { pattern: Pattern::parse(regex)?, count, allows_more })
}

pub(super) type Named<'a> = (&'a [u8], &'a Set);

pub(super) struct Mismatch<'a> {
    pub kind: &'static str,
    pub name: &'a [u8],
    pub place: Option<(&'a str, u64)>,
    pub nearest: Option<&'a [u8]>,
    pub detail: Option<String>,
}

impl CheckArgs {
    pub fn are_on_sets(&self) -> bool {
        !(self.allow.is_empty()
            && self.deny.is_empty()
            && self.expect.is_empty()
            && self.expect_order.is_empty())
    }

    pub fn are_on_vertices(&self) -> bool {
        !self.expect_vertices.is_empty()
    }

    pub fn are_any(&self) -> bool {
        self.are_on_sets() || self.are_on_vertices() || self.budgets().next().is_some()
    }

    /// Each with the figure's column and its flag.
    pub fn budgets(&self) -> impl Iterator<Item = (Figure, &'static str, &'static str, u64)> {
        let all = [
            (Figure::TotalCycles, "total_cycles", "--max-cycles", self.max_cycles),
            (Figure::MaxTileBytes, "max_tile_bytes", "--max-tile-bytes", self.max_tile_bytes),
            (Figure::TotalBytes, "total_bytes", "--max-total-bytes", self.max_total_bytes),
        ];
        all.into_iter().filter_map(|(figure, name, flag, most)| Some((figure, name, flag, most?)))
    }

    pub fn lists(&self) -> impl Iterator<Item = Source> {
        self.allow.iter().chain(&self.deny).chain(&self.ignore_list).map(|path| Source::new(path))
    }

    pub fn load(&self, report: &Report) -> Result<Checks<'_>> {
        let mut ignored = lists::read(&self.ignore_list)?;
        ignored.extend(self.ignore.iter().map(|glob| Entry {
            text: glob.clone().into(),
            file: String::new(),
            line: 0,
        }));
        let list = |entries| List::new(entries, self.substring);
        let (allow, deny) = (list(lists::read(&self.allow)?)?, list(lists::read(&self.deny)?)?);
        // Unlike an allow list, a deny list that matches nothing passes.
        if !self.deny.is_empty() && deny.entries.is_empty() {
            report.note("--deny has no entry, so it denies nothing");
        }
        for Entry { file, line, .. } in
            deny.entries.iter().filter(|entry| entry.text != entry.text.trim_ascii())
        {
            report.note(format_args!("{file}:{line}: this entry starts or ends with a blank, which a name must match too; remove it if that is not meant"));
        }
        Ok(Checks { args: self, allow, deny, ignore: list(ignored)? })
    }
}

pub(super) struct Checks<'a> {
    args: &'a CheckArgs,
    allow: List,
    deny: List,
    ignore: List,
}

impl Checks<'_> {
    /// The sets that count, and those that are ignored. Both by name.
    pub fn divide<'a>(&self, reports: &'a Reports) -> (Vec<Named<'a>>, Vec<Named<'a>>) {
        let mut sets: Vec<Named<'_>> =
            reports.sets.iter().map(|(name, set)| (&name[..], set)).collect();
        sets.sort_unstable_by_key(|&(name, _)| name);
        sets.into_iter().partition(|(name, _)| self.ignore.first_match(name).is_none())
    }

    /// Unexpected sets, unused entries, denied sets, then counts.
    pub fn on_sets<'a>(
        &'a self,
        sets: &[Named<'a>],
        ignored: &[Named<'a>],
        files: &'a [String],
    ) -> Vec<Mismatch<'a>> {
        let mut mismatches = if self.args.allow.is_empty() {
            Vec::new()
        } else {
            self.against_allow_list(sets, ignored, files)
        };
        mismatches.extend(sets.iter().filter_map(|&(name, _)| {
            let entry = self.deny.first_match(name)?;
            Some(Mismatch {
                kind: "denied",
                name,
                place: Some((&entry.file, entry.line)),
                nearest: Some(&entry.text),
                detail: None,
            })
        }));
        let names = || sets.iter().map(|&(name, _)| name);
        mismatches
            .extend(self.args.expect.iter().filter_map(|one| one.judge("count", "set", names())));
        mismatches
    }

    /// The types of all reports are taken together, as their sets are.
    pub fn on_vertices(&self, reports: &Reports) -> Vec<Mismatch<'_>> {
        let types: HashSet<&[u8]> =
            reports.reports.iter().flat_map(|one| one.vertex_types()).collect();
        let expectations = self.args.expect_vertices.iter().filter(|_| !types.is_empty());
        expectations
            .filter_map(|one| one.judge("vertices", "vertex type", types.iter().copied()))
            .collect()
    }

    pub fn on_orders<'a>(&'a self, reports: &'a Reports) -> Vec<Mismatch<'a>> {
        let mut mismatches = Vec::new();
        for report in &reports.reports {
            mismatches.extend(report.broken_orders.iter().map(|&(order, line)| Mismatch {
                kind: "order",
                name: self.args.expect_order[order].text.as_bytes(),
                place: Some((
                    reports.files[report.place.input].as_str(),
                    line.unwrap_or(report.place.line),
                )),
                nearest: None,
                detail: Some(match line {
                    Some(_) => "this step breaks the order".to_owned(),
                    None => "the steps of this report never have that order".to_owned(),
                }),
            }));
        }
        mismatches
    }

    pub fn on_budgets<'a>(&self, reports: &Reports, files: &'a [String]) -> Vec<Mismatch<'a>> {
        let mut mismatches = Vec::new();
        for (figure, name, flag, most) in self.args.budgets() {
            mismatches.extend(reports.reports.iter().filter_map(|report| {
                let value = report.figure(figure).filter(|&value| value > most)?;
                let place = Some((files[report.place.input].as_str(), report.line_of(figure)?));
                let detail =
                    Some(format!("{value} is {} over {flag} {most}", count((value - most).into())));
                Some(Mismatch {
                    kind: "budget",
                    name: name.as_bytes(),
                    place,
                    nearest: None,
                    detail,
                })
            }));
        }
        mismatches
    }

    fn against_allow_list<'a>(
        &'a self,
        sets: &[Named<'a>],
        ignored: &[Named<'a>],
        files: &'a [String],
    ) -> Vec<Mismatch<'a>> {
        let entries = &self.allow.entries;
        let (mut is_used, mut candidates) = (vec![false; entries.len()], Vec::new());
        let mut admit = |&(name, _): &Named<'_>| {
            self.allow.candidates(name, &mut candidates);
            candidates.iter().fold(false, |is_admitted, &entry| {
                let is_match = !(is_admitted && is_used[entry]) && self.allow.matches(entry, name);
                is_used[entry] |= is_match;
                is_admitted | is_match
            })
        };
        let is_admitted: Vec<bool> = sets.iter().map(&mut admit).collect();
        // An ignored set needs no entry, but an entry for it is not wrong.
        ignored.iter().for_each(|set| _ = admit(set));

        let mut mismatches = Vec::new();
        if self.args.only != Some(Direction::Entries) && is_admitted.contains(&false) {
            let near = Candidates::new(
                entries.iter().zip(&is_used).map(|(entry, is_used)| (&entry.text[..], !is_used)),
                is_admitted.iter().filter(|is_admitted| !**is_admitted).count(),
            );
            for (&(name, set), _) in
                sets.iter().zip(&is_admitted).filter(|(_, is_admitted)| !**is_admitted)
            {
                let place = Some((files[set.place.input].as_str(), set.place.line));
                mismatches.push(Mismatch {
                    kind: "unexpected",
                    name,
                    place,
                    nearest: near.nearest(name),
                    detail: None,
                });
            }
        }
        if self.args.only != Some(Direction::Sets) && is_used.contains(&false) {
            let near = Candidates::new(
                sets.iter().zip(&is_admitted).map(|(&(name, _), is_admitted)| (name, !is_admitted)),
                is_used.iter().filter(|is_used| !**is_used).count(),
            );
            for (Entry { text, file, line }, _) in
                entries.iter().zip(&is_used).filter(|(_, is_used)| !**is_used)
            {
                let detail = (text.trim_ascii().len() < text.len())
                    .then(|| "it starts or ends with a blank, which counts".to_owned());
                mismatches.push(Mismatch {
                    kind: "unused",
                    name: text,
                    place: Some((file, *line)),
                    nearest: near.nearest(text),
                    detail,
                });
            }
        }
        mismatches
    }
}
