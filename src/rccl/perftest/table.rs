//! Follows the runs in a log, each from its banner to its footer.

use std::sync::LazyLock;

use bstr::ByteSlice;
use hashbrown::HashSet;
use memchr::memmem::Finder;

use super::layout::{Layout, Row};
use crate::input::Prefix;
use crate::rccl::parse::{Text, text};
use crate::rccl::summary::TestRun;
use crate::text::Cursor;
use crate::text::lists::short_host;

/// A run that has shown nothing of itself for so many other lines has ended.
const PATIENCE_LINES: u32 = 100_000;
/// Words of the banner and of the header.
static OPENERS: LazyLock<[Finder<'static>; 2]> =
    LazyLock::new(|| ["nThread", "algbw"].map(Finder::new));

#[derive(Clone, Default)]
pub(crate) struct TestReader {
    runs: Vec<TestRun>,
    /// Of the last run, until its footer.
    open: Option<Box<Open>>,
    /// The line of a row that never became whole, for the caller to take.
    pub unread_row: Option<u64>,
}

#[derive(Clone, Default)]
struct Open {
    layout: Option<Layout>,
    row: Option<Row>,
    unread_row: Option<u64>,
    /// The launcher's label of the process that prints the table.
    task: Option<u32>,
    groups: HashSet<u32>,
    is_in_place_only: bool,
    other_lines: u32,
}

impl TestReader {
    /// Whether every line is wanted, and not only those with a word of note.
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn measures(&self) -> usize {
        self.runs.last().map_or(0, |run| run.measures.len())
    }

    /// `before` ends with the lines that came before. True if the line belongs to a run.
    pub fn take_line(&mut self, line: u64, whole: &[u8], before: &[u8]) -> bool {
        if self.open.is_none() && !OPENERS.iter().any(|word| word.find(whole).is_some()) {
            return false;
        }
        let Prefix { body, task, .. } = Prefix::split(whole);
        let comment = body.trim_ascii_start().strip_prefix(b"#").map(<[u8]>::trim_ascii);
        let is_banner = body
            .trim_ascii_start()
            .trim_start_with(|letter| "# ".contains(letter))
            .starts_with(b"nThread ");
        let is_header = comment.is_some_and(|comment| comment.contains_str("algbw"));
        if is_banner || is_header && self.open.is_none() {
            self.begin(line, body, before, task);
        }
        let (Some(open), Some(run)) = (&mut self.open, self.runs.last_mut()) else { return false };
        if let Some(mut at) = Cursor::after(body, "Out of bounds values") {
            run.footer = at
                .skip_blanks()
                .expect(":")
                .and_then(|at| at.skip_blanks().number())
                .map(|failed| (failed, line));
            let last = open.layout.as_ref().zip(open.row.as_ref());
            self.unread_row = last.and_then(|(layout, row)| layout.unfinished(row));
            self.open = None;
            return true;
        }
        let is_own = match comment {
            Some(comment) => open.take_comment(comment, run).is_some(),
            None => is_banner || open.take_piece(line, body, task, run),
        };
        self.unread_row = open.unread_row.take();
        open.other_lines = if is_own { 0 } else { open.other_lines + 1 };
        self.open.take_if(|open| open.other_lines > PATIENCE_LINES);
        is_own
    }

    /// Takes what stands before a record on its line. The end of a row's piece looks like part of `host`.
    pub fn take_lead(&mut self, line: u64, lead: &[u8], host: &[u8]) {
        let (Some(open), Some(run)) = (&mut self.open, self.runs.last_mut()) else { return };
        if open.layout.is_some() && lead.len() > 1 {
            let own = run.hosts.first().and_then(|own| host.strip_suffix(own.as_bytes()));
            let known = || run.host_names().find_map(|other| host.strip_suffix(other.as_bytes()));
            let piece = [lead, own.or_else(known).unwrap_or_default()].concat();
            let Prefix { body, task, .. } = Prefix::split(&piece);
            open.take_piece(line, body, task, run);
        }
    }

    pub fn finish(mut self) -> Vec<TestRun> {
        self.runs.retain(|run| run.goal.is_some() || !run.measures.is_empty());
        self.runs
    }

    fn begin(&mut self, line: u64, banner: &[u8], before: &[u8], task: Option<u32>) {
        let recent = || before.lines().rev().take(2);
        let program = recent()
            .find_map(|line| Some(text(Cursor::after(line, "Collective test starting: ")?.word())));
        let number = |key| Cursor::after(banner, key)?.number();
        let factor = number("step: ").filter(|_| banner.contains_str("(factor)"));
        let goal = number("maxBytes ").map(|most| (most, factor.unwrap_or(1)));
        self.runs.push(TestRun { line, program, goal, ..TestRun::default() });
        let is_in_place_only = recent().any(names_only_in_place);
        self.open = Some(Box::new(Open { task, is_in_place_only, ..Open::default() }));
    }
}

fn names_only_in_place(line: &[u8]) -> bool {
    line.contains_str("in-place") && !line.contains_str("out-of-place")
}

impl Open {
    fn take_comment(&mut self, comment: &[u8], run: &mut TestRun) -> Option<()> {
        if let Some(mut at) =
            Cursor::after(comment, " on ").filter(|_| comment.starts_with(b"Rank"))
        {
            run.hosts.push(Text::from(short_host(&text(at.skip_blanks().word()))));
            self.groups.extend(
                Cursor::after(comment, "Group").and_then(|mut at| at.skip_blanks().number::<u32>()),
            );
            run.groups = self.groups.len() as u32;
        } else if let Some(mut at) = Cursor::after(comment, "Reducing maxBytes to ") {
            run.goal.as_mut()?.0 = at.number()?;
        } else if comment.contains_str("algbw") {
            self.layout = Layout::of(comment.to_str().ok()?, self.is_in_place_only);
        } else {
            self.is_in_place_only |= names_only_in_place(comment);
        }
        Some(())
    }

    fn take_piece(
        &mut self,
        line: u64,
        piece: &[u8],
        task: Option<u32>,
        run: &mut TestRun,
    ) -> bool {
        let Some((layout, piece)) = self.layout.as_ref().zip(piece.to_str().ok()) else {
            return false;
        };
        if task.zip(self.task).is_some_and(|(task, own)| task != own) {
            return false;
        }
        if Layout::starts_row(piece) {
            let earlier = self.row.replace(layout.new_row(line));
            self.unread_row = self.unread_row.or(earlier.and_then(|row| layout.unfinished(&row)));
        }
        let before = run.measures.len();
        // Each piece begins with blanks, which other programs' lines of numbers seldom do.
        if let Some(row) = self
            .row
            .as_mut()
            .filter(|_| piece.starts_with([' ', '\t']) || Layout::starts_row(piece))
        {
            layout.fill(row, piece, &mut run.measures);
        }
        run.measures.len() > before
    }
}
