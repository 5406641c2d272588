//! Finds the speaker of a record. What cannot be decided yet is left to `job::processes`.

use super::state::{Recorder, SpeakerState};
use crate::input::Prefix;
use crate::rccl::parse::{Head, Incident, Kind, Record, Who, text};
use crate::rccl::summary::Speaker;
use crate::text::lanes::ShortName;

impl Recorder {
    #[inline(always)]
    pub fn speaker_of(&mut self, line: u64, record: &Record<'_>) -> usize {
        let who = match self.names.by_who.get(&ShortName(record.head.who)) {
            Some(&who) => who,
            None => return self.new_speaker_of(line, record),
        };
        let speaker = &mut self.log.speakers[who];
        if record.stands_alone {
            if speaker.clean_starts == 0 {
                self.names.clean_hosts.insert(speaker.host.clone());
            }
            speaker.clean_starts += 1;
        }
        who
    }

    #[cold]
    fn new_speaker_of(&mut self, line: u64, record: &Record<'_>) -> usize {
        let name = record.head.who;
        if let Some(who) = self.speaker_under_glue(record) {
            return who;
        }
        let (host, pid) = Head::split(name);
        let speakers = &mut self.log.speakers;
        let is_same = |&who: &usize| {
            speakers[who].clean_starts == 0 && speakers[who].host.as_bytes().ends_with(host)
        };
        let earlier =
            self.names.first_glued.get(&pid).and_then(|all| all.iter().copied().find(is_same));
        match earlier.filter(|_| record.stands_alone) {
            Some(who) => {
                speakers[who].host = text(host);
                self.names.by_who.insert(name.into(), who);
            }
            None => {
                let who = self.speaker_named(name);
                if !record.stands_alone {
                    self.names.first_glued.entry(pid).or_default().push(who);
                }
            }
        }
        self.note_prefix(line, record);
        self.speaker_of(line, record)
    }

    /// A launcher's prefix on a record ties its task, and its name for the host, to a process.
    fn note_prefix(&mut self, line: u64, record: &Record<'_>) {
        let prefix @ Prefix { rank, task, local_rank, .. } = Prefix::split(record.lead);
        let (host, pid) = Head::split(record.head.who);
        if !prefix.name.is_empty() && prefix.body.is_empty() && pid.is_some() {
            let who = Who { host: Some(text(host)), pid, rank, task, local_rank, bus_id: None };
            let (kind, detail) = (Kind::Identity, prefix.host.map(text));
            self.incidents.add(line, Incident { kind, who, detail, ..Incident::default() });
        }
    }

    /// A known `host:pid` that this record's name ends with, if the rest is surely other text.
    fn speaker_under_glue(&self, record: &Record<'_>) -> Option<usize> {
        let name = record.head.who;
        let mut suffixes = (1..Head::split(name).0.len()).map(|start| &name[start..]);
        let who = *suffixes.find_map(|suffix| self.names.by_who.get(suffix))?;
        // `n1` and `gpun1` may both be real and share a pid, but not a run of calls.
        let continues_calls = record.call.as_ref().is_some_and(|call| {
            let member = self.states[who].live.get(&call.pointer);
            let last = member.and_then(|&member| self.log.speakers[who].members[member].calls.last);
            last.is_some_and(|last| last.op_count.checked_add(1) == Some(call.op_count))
        });
        (!record.stands_alone || continues_calls).then_some(who)
    }

    pub fn speaker_named(&mut self, name: &[u8]) -> usize {
        *self.names.by_who.entry(name.into()).or_insert_with(|| {
            let (host, pid) = Head::split(name);
            self.log.speakers.push(Speaker { host: text(host), pid, ..Speaker::default() });
            self.states.push(SpeakerState::default());
            self.states.len() - 1
        })
    }

    /// The host and pid to print now, when later lines cannot correct them.
    pub fn trusted_name(&self, who: usize) -> (Option<&str>, Option<u32>) {
        let speaker = &self.log.speakers[who];
        let (host, hosts) = (speaker.host.as_str(), &self.names.clean_hosts);
        let is_first = speaker.records < 2;
        let host = if speaker.clean_starts == 0 {
            let mut suffixes = host.char_indices().map(|(start, _)| &host[start..]);
            suffixes.find(|suffix| hosts.contains(*suffix)).or((!is_first).then_some(host))
        } else if is_first && self.log.first_damage.is_some() {
            // The rest of a record that was cut inside its host looks like a clean start.
            let is_whole = |other: &&Speaker| {
                other.pid == speaker.pid && other.host != host && other.host.ends_with(host)
            };
            Some(self.log.speakers.iter().find(is_whole).map_or(host, |whole| &whole.host))
        } else {
            Some(host)
        };
        (host.filter(|host| !host.is_empty()), speaker.pid)
    }
}
