//! Notices where one process's output was cut and another's took over.
//!
//! A process whose stdout is not a terminal writes blocks that end anywhere. The start of one
//! record and the end of another can then make a line that parses, with a value that no rank
//! printed. So a record at such a seam is taken back, and counts only if another confirms it.

use bstr::ByteSlice;
use hashbrown::{HashMap, HashSet};

use super::state::{Between, LastEffect, Recorder, Seams};
use crate::rccl::ids::WriterId;
use crate::rccl::parse::{Head, Record, RecordEnd, RecordKind, Stage, Text, text};
use crate::rccl::summary::{FactId, LoggedMembership};

/// After this many cuts among calls, the log is taken to hide more of them.
const TORN_AT: u64 = 3;
/// More text before a record is more than a launcher's prefix, and may hold a cut record.
const LONGEST_PLAIN_LEAD: usize = 64;
/// A longer line is no rest of a value that was cut.
const LONGEST_VALUE_END: usize = 128;
/// A cut head stands near the start of its line.
const CUT_HEAD_WITHIN: usize = 1024;

impl Seams {
    fn is_often_cut(&self) -> bool {
        self.cuts >= TORN_AT && self.cuts * 4 > self.turns
    }
}

impl Recorder {
    /// Call it at the start of every record.
    #[inline]
    pub fn cross_seam(&mut self, line: u64, writer_id: WriterId, record: &Record<'_>) {
        let lead = record.lead;
        let is_odd_lead =
            !record.stands_alone || lead.ends_with(b"] ") || lead.len() > LONGEST_PLAIN_LEAD;
        if self.seams.cuts > 0 && self.seams.previous != Some(writer_id) {
            self.seams.turns += 1;
            // Where most turns are seen to cut a record, the rest probably cut one unseen.
            self.states[writer_id].is_open |=
                self.seams.between == Between::Nothing && self.seams.is_often_cut();
        }
        if self.seams.between != Between::Nothing || self.states[writer_id].is_open || is_odd_lead {
            self.inspect_seam(line, writer_id, record, is_odd_lead);
        }
        self.seams.previous = Some(writer_id);
        self.states[writer_id].last_effect = LastEffect::Nothing;
    }

    #[inline(never)]
    fn inspect_seam(
        &mut self,
        line: u64,
        writer_id: WriterId,
        record: &Record<'_>,
        is_odd_lead: bool,
    ) {
        if is_odd_lead {
            self.look_for_cut_head(line, record.lead);
        }
        let between = std::mem::take(&mut self.seams.between);
        let was_open = std::mem::take(&mut self.states[writer_id].is_open);
        let other = self.seams.previous.filter(|&previous| previous != writer_id);
        match (between, was_open, other) {
            // The rest of its cut record came in no line of its own, so it ends the last one.
            (Between::Nothing, true, Some(other)) if record.stands_alone => self.take_back(other),
            (_, true, _) | (Between::Nothing, ..) | (Between::Splice, _, None) => {}
            (Between::Splice, false, Some(_)) if self.seams.call_cuts >= TORN_AT => {
                self.take_back(writer_id)
            }
            (Between::Splice, ..)
                if matches!(self.states[writer_id].last_effect, LastEffect::Call { .. }) => {}
            (Between::Splice | Between::LinkTail, ..) => self.take_back(writer_id),
            (Between::CallTail, ..) => {
                self.take_back(writer_id);
                self.lose_call(writer_id);
                self.log.first_damage.get_or_insert(line - 1);
            }
            (Between::Text, ..) => {
                if let LastEffect::Fact(fact) = self.states[writer_id].last_effect
                    && !self.seams.short_line.is_empty()
                    && self.facts[fact as usize].name_and_value().is_some()
                {
                    let ending =
                        (text(&self.seams.short_line), self.log.writers[writer_id].last_line);
                    self.seams.endings.insert((writer_id, fact), ending);
                }
            }
        }
    }

    /// `other_text`, for a line that is known to be no part of a record.
    pub fn blank_line(&mut self, text: &[u8]) {
        if self.seams.previous.is_some() {
            self.seams.short_line.clear();
            self.seams.short_line.extend_from_slice(&text[..text.len() - 1]);
            self.seams.between = Between::Text;
        }
    }

    /// Takes lines that hold no record.
    pub fn other_text(&mut self, line: u64, text: &[u8]) {
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        if self.seams.previous.is_none() {
            return;
        }
        if matches!(self.seams.between, Between::Nothing | Between::Splice) {
            self.look_for_cut_head(line, &text[..text.find_byte(b'\n').unwrap_or(text.len())]);
        }
        let last = &text[text.rfind_byte(b'\n').map_or(0, |at| at + 1)..];
        self.seams.short_line.clear();
        self.seams.between = if is_call_tail(last) {
            Between::CallTail
        } else if last.ends_with(b"/GDRDMA") || last.ends_with(b"GDRDMA/Shared") {
            Between::LinkTail
        } else {
            self.seams.short_line.extend_from_slice(if last.len() < LONGEST_VALUE_END {
                last
            } else {
                b""
            });
            Between::Text
        };
    }

    /// A record that was cut before its marker leaves only `host:pid:`.
    fn look_for_cut_head(&mut self, line: u64, text: &[u8]) {
        let text = &text[..text.len().min(CUT_HEAD_WITHIN)];
        if let Some(&writer_id) =
            Head::fragments(text).find_map(|name| self.names.by_name.get(name))
        {
            self.count_damage(line, writer_id);
            self.lose_call(writer_id);
        }
    }

    /// Counts a record that was cut, or that is two halves of different ones.
    #[cold]
    pub fn damaged(
        &mut self,
        line: u64,
        writer_id: WriterId,
        record: &Record<'_>,
        may_be_call: bool,
    ) {
        self.count_damage(line, writer_id);
        if record.ending == RecordEnd::Whole {
            self.seams.between = Between::Splice;
            self.take_back(writer_id);
        }
        if may_be_call {
            self.lose_call(writer_id);
        }
    }

    /// A call on a pointer that its process never named may be the end of another's.
    pub fn doubt_a_lone_call(&mut self, writer_id: WriterId) {
        if let LastEffect::Call { member, .. } = self.states[writer_id].last_effect
            && self.seams.is_often_cut()
        {
            let LoggedMembership { began, calls, .. } =
                &self.log.writers[writer_id].members[member as usize];
            if *began == Stage::Unknown
                && calls.collectives + calls.point_to_point == 1
                && calls.lost <= 1
            {
                self.take_back(writer_id);
            }
        }
    }

    /// Takes note of a record without a name, or without an ordinary end.
    #[cold]
    pub fn unusual_record(
        &mut self,
        line: u64,
        writer_id: WriterId,
        record: &Record<'_>,
        kind: RecordKind,
    ) {
        let follows_names = record.head.who.is_empty() && self.states.len() > 1;
        if (!record.head.is_present || follows_names)
            && kind != RecordKind::Damaged
            && record.ending != RecordEnd::Cut
        {
            self.log.writers[writer_id].damaged += 1;
            self.log.first_damage.get_or_insert(line);
            if follows_names && kind == RecordKind::Call {
                self.seams.between = Between::CallTail;
            }
        }
        match record.ending {
            RecordEnd::Folded => _ = self.log.first_folded.get_or_insert(line),
            RecordEnd::Eof => {
                self.log.ends_in_record = true;
                match self.states[writer_id].last_effect {
                    LastEffect::Fact(fact) => self.log.last_fact = Some(fact),
                    LastEffect::Link { .. }
                        if !record.message.contains_str("/GDRDMA")
                            && record.message.contains_str("NET/") =>
                    {
                        self.take_back(writer_id)
                    }
                    _ => {}
                }
            }
            RecordEnd::Whole | RecordEnd::Cut => {}
        }
    }

    fn count_damage(&mut self, line: u64, writer_id: WriterId) {
        self.log.writers[writer_id].damaged += 1;
        self.log.first_damage.get_or_insert(line);
        self.states[writer_id].is_open = true;
        self.seams.cuts += 1;
    }

    fn lose_call(&mut self, writer_id: WriterId) {
        if self.mark_call_lost(writer_id) {
            self.seams.call_cuts += 1;
            self.log.is_torn |= self.seams.call_cuts >= TORN_AT;
        }
    }

    /// Withdraws the writer's latest record until the end of the log.
    fn take_back(&mut self, writer_id: WriterId) {
        let said = std::mem::take(&mut self.states[writer_id].last_effect);
        let writer = &mut self.log.writers[writer_id];
        let line = writer.last_line;
        match said {
            LastEffect::Nothing => return,
            LastEffect::Fact(fact) => writer.facts[&fact].records -= 1,
            LastEffect::Link { member, link } => {
                writer.members[member as usize].links[link as usize].tally.records -= 1;
            }
            LastEffect::Call { member, call } => {
                self.take_back_call(writer_id, member as usize, call)
            }
        }
        self.seams.doubts.entry((writer_id, said)).or_insert((0, line)).0 += 1;
    }

    /// Restores the records that others confirm, and counts the rest as damaged.
    pub fn settle_doubts(&mut self) {
        self.take_back_completed_values();
        if self.seams.doubts.is_empty() {
            return;
        }
        let writers = &self.log.writers;
        let facts = writers.iter().flat_map(|writer| &writer.facts);
        let facts: HashSet<FactId> =
            facts.filter(|(_, t)| t.records > 0).map(|(&id, _)| id).collect();
        let links = writers.iter().flat_map(|writer| &writer.members).flat_map(|m| &m.links);
        let transports: HashSet<(Text, Option<bool>)> = (links
            .filter(|(_, used)| used.tally.records > 0))
        .map(|(link, _)| (link.transport.clone(), link.gdr))
        .collect();
        for ((writer_id, said), (records, line)) in std::mem::take(&mut self.seams.doubts) {
            let writer = &mut self.log.writers[writer_id];
            let is_confirmed = match said {
                LastEffect::Fact(fact) if facts.contains(&fact) => {
                    writer.facts[&fact].records += records;
                    true
                }
                LastEffect::Link { member, link } => {
                    let links = &mut writer.members[member as usize].links;
                    links.get_index_mut(link as usize).is_some_and(|(link, used)| {
                        let is_seen = transports.contains(&(link.transport.clone(), link.gdr));
                        used.tally.records += if is_seen { records } else { 0 };
                        is_seen
                    })
                }
                LastEffect::Call { member, call } => {
                    self.restore_call(writer_id, member as usize, call, records)
                }
                _ => false,
            };
            if !is_confirmed {
                self.log.writers[writer_id].damaged += records;
                self.log.first_damage =
                    Some(self.log.first_damage.map_or(line, |first| first.min(line)));
            }
        }
        for writer in &mut self.log.writers {
            writer.facts.retain(|_, tally| tally.records > 0);
            writer
                .members
                .iter_mut()
                .for_each(|m| m.links.retain(|_, used| used.tally.records > 0));
        }
    }

    /// Withdraws a value whose start, with the line before its writer went on, is another value.
    fn take_back_completed_values(&mut self) {
        let mut values: HashMap<&str, Vec<&str>> = HashMap::new();
        for (name, value) in self.facts.iter().filter_map(|fact| fact.name_and_value()) {
            values.entry(name).or_default().push(value);
        }
        for ((writer_id, fact), (ending, line)) in std::mem::take(&mut self.seams.endings) {
            let Some((name, value)) = self.facts[fact as usize].name_and_value() else { continue };
            let completes = |whole: &&str| {
                let start = whole.strip_suffix(ending.strip_suffix('.').unwrap_or(&ending));
                *whole != value && start.is_some_and(|start| value.starts_with(start))
            };
            let tally = &mut self.log.writers[writer_id].facts[&fact];
            if tally.records > 0 && values[name].iter().any(completes) {
                tally.records -= 1;
                self.seams
                    .doubts
                    .entry((writer_id, LastEffect::Fact(fact)))
                    .or_insert((0, line))
                    .0 += 1;
            }
        }
    }
}

/// Whether a line ends as only a call does: in a stream, or in RCCL's rank.
fn is_call_tail(line: &[u8]) -> bool {
    let Some(blank) = line.rfind_byte(b' ') else { return false };
    let (before, value) = (&line[..blank], &line[blank + 1..]);
    let follows = |key: &[u8]| matches!(before.strip_suffix(key), Some([] | [.., b' ']));
    follows(b"globalrank") || follows(b"stream") && (value.starts_with(b"0x") || value == b"(nil)")
}
