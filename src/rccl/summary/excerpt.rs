//! A log, or the part of it that one attempt wrote. Everything after the reading works on these.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::map::Slice;

use super::{Dump, FactId, FileId, Log, LoggedMembership, Map, Tally, TestRun};
use super::{Warning, WatchdogLine, Writer};
use crate::rccl::parse::Incident;

/// The fields mean what those of `Log` do. One file may hold hundreds of attempts, so none is copied.
#[derive(Clone, Default)]
pub(crate) struct Excerpt<'a> {
    pub file: FileId,
    /// The number of its last line in the log.
    pub lines: u64,
    pub first_damage: Option<u64>,
    pub is_torn: bool,
    pub first_folded: Option<u64>,
    pub last_record: u64,
    pub ends_in_failure: bool,
    pub ends_in_record: bool,
    pub is_cut_short: bool,
    pub last_fact: Option<FactId>,
    pub writers: Vec<WriterExcerpt<'a>>,
    pub watches: Cow<'a, [WatchdogLine]>,
    pub incidents: &'a [Incident],
    pub tests: &'a [TestRun],
    pub dump: Option<&'a Dump>,
}

/// The counts and facts are those of the whole log.
#[derive(Clone, Copy)]
pub(crate) struct WriterExcerpt<'a> {
    pub host: &'a str,
    pub pid: Option<u32>,
    pub records: u64,
    pub clean_starts: u64,
    pub damaged: u64,
    pub last_line: u64,
    pub facts: &'a Map<FactId, Tally>,
    pub warnings: &'a Slice<Arc<str>, Warning>,
    pub members: &'a [LoggedMembership],
}

impl<'a> Excerpt<'a> {
    pub fn whole(log: &'a Log) -> Self {
        Self {
            file: log.file,
            lines: log.lines,
            first_damage: log.first_damage,
            is_torn: log.is_torn,
            first_folded: log.first_folded,
            last_record: log.last_record,
            ends_in_failure: log.ends_in_failure,
            ends_in_record: log.ends_in_record,
            is_cut_short: log.is_cut_short,
            last_fact: log.last_fact,
            writers: log.writers.iter().map(WriterExcerpt::whole).collect(),
            watches: Cow::Borrowed(&log.watches),
            incidents: &log.incidents,
            tests: &log.tests,
            dump: log.dump.as_deref(),
        }
    }

    /// Cuts it before each of the lines `starts`, which rise.
    pub fn split(&'a self, starts: &[u64]) -> Vec<Self> {
        let Self { file, first_folded, is_torn, .. } = *self;
        let blank = |lines| Self { file, lines, first_folded, is_torn, ..Self::default() };
        let mut parts = Vec::from_iter(starts.iter().map(|start| blank(start - 1)));
        let Self { lines, ends_in_failure, ends_in_record, is_cut_short, last_fact, .. } = *self;
        parts.push(Self {
            ends_in_failure,
            ends_in_record,
            is_cut_short,
            last_fact,
            ..blank(lines)
        });

        let (mut watches, mut incidents, mut tests) = (&*self.watches, self.incidents, self.tests);
        let end_of = |part: usize| starts.get(part).copied();
        for (index, part) in parts.iter_mut().enumerate() {
            part.watches = take_before(&mut watches, end_of(index), |seen| seen.line).into();
            part.incidents = take_before(&mut incidents, end_of(index), |one| one.line);
            part.tests = take_before(&mut tests, end_of(index), |run| run.line);
        }
        // A writer is in each part in which it began a communicator or warned, or else in its last.
        for mut rest in self.writers.iter().copied() {
            let last_word =
                || rest.facts.values().map(|tally| tally.first_line).fold(rest.last_line, u64::max);
            let mut next = rest.first_line().or_else(|| Some(last_word()));
            while let Some(line) = next {
                let index = starts.partition_point(|&start| start <= line);
                let (part, mut writer) = (&mut parts[index], rest.take_before(end_of(index)));
                writer.last_line = writer.last_line.min(part.lines);
                part.last_record = part.last_record.max(writer.last_line);
                part.first_damage =
                    part.first_damage.or(self.first_damage.filter(|_| writer.damaged > 0));
                part.writers.push(writer);
                next = rest.first_line();
            }
        }
        parts
    }
}

impl<'a> WriterExcerpt<'a> {
    fn whole(writer: &'a Writer) -> Self {
        let &Writer { pid, records, clean_starts, damaged, last_line, .. } = writer;
        let Writer { host, facts, warnings, members, .. } = writer;
        let warnings = warnings.as_slice();
        Self { host, pid, records, clean_starts, damaged, last_line, facts, warnings, members }
    }

    /// That of its first communicator or warning.
    fn first_line(&self) -> Option<u64> {
        let of_member = self.members.first().map(|member| member.first_line);
        of_member.into_iter().chain(self.warnings.first().map(|(_, warning)| warning.line)).min()
    }

    fn take_before(&mut self, end: Option<u64>) -> Self {
        let early = self.warnings.values().take_while(|one| end.is_none_or(|end| one.line < end));
        let warnings;
        (warnings, self.warnings) = self.warnings.split_at(early.count());
        let members = take_before(&mut self.members, end, |member| member.first_line);
        Self { warnings, members, ..*self }
    }
}

/// Takes the items before the line `end` off the front, or all if there is none.
fn take_before<'a, T>(items: &mut &'a [T], end: Option<u64>, line: fn(&T) -> u64) -> &'a [T] {
    let early = items.iter().take_while(|item| end.is_none_or(|end| line(item) < end));
    let taken;
    (taken, *items) = items.split_at(early.count());
    taken
}
