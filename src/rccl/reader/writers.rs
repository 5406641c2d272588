//! Finds the writer of a record. What cannot be decided yet is left to `job::processes`.

use super::state::{Recorder, WriterState};
use crate::input::Prefix;
use crate::rccl::ids::WriterId;
use crate::rccl::parse::{CallRecord, Head, Incident, Kind, Record, Who, text};
use crate::rccl::summary::Writer;
use crate::text::lanes::ShortName;

impl Recorder {
    #[inline]
    pub fn writer_of(&mut self, line: u64, record: &Record<'_>) -> WriterId {
        let writer_id = match self.names.by_name.get(&ShortName(record.head.who)) {
            Some(&writer_id) => writer_id,
            None => return self.new_writer_of(line, record),
        };
        let writer = &mut self.log.writers[writer_id];
        if record.stands_alone {
            if writer.clean_starts == 0 {
                self.names.clean_hosts.insert(writer.host.clone());
            }
            writer.clean_starts += 1;
        }
        writer_id
    }

    #[cold]
    fn new_writer_of(&mut self, line: u64, record: &Record<'_>) -> WriterId {
        let name = record.head.who;
        if let Some(writer_id) = self.writer_under_glue(record) {
            return writer_id;
        }
        let (host, pid) = Head::split(name);
        let writers = &mut self.log.writers;
        let is_same = |&writer_id: &WriterId| {
            writers[writer_id].clean_starts == 0
                && writers[writer_id].host.as_bytes().ends_with(host)
        };
        let earlier =
            self.names.first_glued.get(&pid).and_then(|all| all.iter().copied().find(is_same));
        match earlier.filter(|_| record.stands_alone) {
            Some(writer_id) => {
                writers[writer_id].host = text(host);
                self.names.by_name.insert(name.into(), writer_id);
            }
            None => {
                let writer_id = self.writer_named(name);
                if !record.stands_alone {
                    self.names.first_glued.entry(pid).or_default().push(writer_id);
                }
            }
        }
        self.note_prefix(line, record);
        self.writer_of(line, record)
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
    fn writer_under_glue(&self, record: &Record<'_>) -> Option<WriterId> {
        let call = record.call.or_else(|| CallRecord::parse(record.message));
        if record.stands_alone && call.is_none() {
            return None;
        }
        let name = record.head.who;
        let mut suffixes = (1..Head::split(name).0.len()).map(|start| &name[start..]);
        let writer_id = *suffixes.find_map(|suffix| self.names.by_name.get(suffix))?;
        // `n1` and `gpun1` may both be real and share a pid, but not a run of calls.
        let continues_calls = call.is_some_and(|call| {
            let member = self.states[writer_id].live.get(&call.pointer);
            let last =
                member.and_then(|&member| self.log.writers[writer_id].members[member].calls.last);
            last.is_some_and(|last| last.op_count.checked_add(1) == Some(call.op_count))
        });
        (!record.stands_alone || continues_calls).then_some(writer_id)
    }

    pub fn writer_named(&mut self, name: &[u8]) -> WriterId {
        *self.names.by_name.entry(name.into()).or_insert_with(|| {
            let (host, pid) = Head::split(name);
            self.log.writers.push(Writer { host: text(host), pid, ..Writer::default() });
            self.states.push(WriterState::default());
            WriterId(self.states.len() - 1)
        })
    }

    /// The host and pid to print now, when later lines cannot correct them.
    pub fn trusted_name(&self, writer_id: WriterId) -> (Option<&str>, Option<u32>) {
        let writer = &self.log.writers[writer_id];
        let (host, hosts) = (writer.host.as_str(), &self.names.clean_hosts);
        let is_first = writer.records < 2;
        let host = if writer.clean_starts == 0 {
            let mut suffixes = host.char_indices().map(|(start, _)| &host[start..]);
            suffixes.find(|suffix| hosts.contains(*suffix)).or((!is_first).then_some(host))
        } else if is_first && self.log.first_damage.is_some() {
            // The rest of a record that was cut inside its host looks like a clean start.
            let is_whole = |other: &&Writer| {
                other.pid == writer.pid && other.host != host && other.host.ends_with(host)
            };
            Some(self.log.writers.iter().find(is_whole).map_or(host, |whole| &whole.host))
        } else {
            Some(host)
        };
        (host.filter(|host| !host.is_empty()), writer.pid)
    }
}
