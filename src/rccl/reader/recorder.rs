//! Takes the events of one log in order, and passes each to the part that keeps it.

use bstr::ByteSlice;

use super::contents::{Contents, EventRow, Listener};
use super::state::Recorder;
use crate::rccl::parse::{Event, Head, Record, RecordEnd, RecordKind, WatchdogReport};
use crate::rccl::summary::{Summary, WatchdogLine};
use crate::text::{Time, has};

impl Recorder {
    pub fn new(file: String) -> Self {
        Self { file, ..Self::default() }
    }

    #[inline]
    pub fn apply(&mut self, line: u64, event: &Event<'_>, listener: &mut Listener<'_, '_>) {
        match event {
            Event::Record(record) => self.record(line, record, listener),
            // NCCL prints one before each warning.
            Event::Blank(text) if !self.reads_every_line(line) => {
                self.incidents.attention.pass_over(line);
                self.blank_line(text);
                self.epilogue.push(text);
            }
            other => self.apply_other(line, other),
        }
    }

    pub fn finish(mut self) -> Contents {
        self.close_banners();
        self.settle_doubts();
        self.log.last_record =
            self.log.writers.iter().map(|writer| writer.last_line).max().unwrap_or(0);
        self.log.ends_in_failure =
            self.epilogue.tells_of_failure(self.log.lines - self.log.last_record);
        self.log.incidents = std::mem::take(&mut self.incidents).ledger.finish();
        self.log.tests = std::mem::take(&mut self.tests).finish();
        let Self { file, log, calls, facts, recording, digests, .. } = self;
        let (files, tracks) = ([file].into_iter().collect(), recording.tracks);
        Contents { summary: Summary { files, calls, facts, tracks, logs: vec![log] }, digests }
    }

    fn reads_every_line(&self, line: u64) -> bool {
        self.incidents.attention.is_alert(line)
            || self.tests.is_open()
            || self.digests.is_in_use()
            || !self.banners.open.is_empty()
    }

    #[inline(never)]
    fn apply_other(&mut self, line: u64, event: &Event<'_>) {
        match *event {
            Event::Record(_) => {}
            Event::Hole => self.incidents.add_gap(line, "a run of NUL bytes"),
            Event::Digest(text) => self.digests.take_line(line, text),
            Event::Text(text) | Event::Blank(text) | Event::Notable(text) => {
                if self.tests.is_open() || matches!(event, Event::Notable(_)) {
                    self.test_lines(line, text);
                }
                match event {
                    Event::Notable(_) => _ = self.incidents.take_line(line, text, &self.epilogue),
                    _ => self.incidents.take_plain(line, text, &self.epilogue),
                }
                if self.digests.is_in_use() {
                    (line..)
                        .zip(text.lines())
                        .for_each(|(line, text)| self.digests.take_line(line, text));
                }
                self.other_text(line, text);
                self.banner_lines(line, text);
                self.epilogue.push(text);
            }
            Event::Banner { line: whole, start } => {
                let (lead, text) = whole.split_at(start);
                self.incidents.take_line(line, whole, &self.epilogue);
                self.other_text(line, lead);
                self.bare_banner(line, lead, text);
            }
            Event::Torch(text) => {
                self.other_text(line, text);
                if self.incidents.take_line(line, text, &self.epilogue)
                    && WatchdogReport::may_be_in(text)
                {
                    self.torch(line, text);
                }
            }
        }
    }

    #[inline]
    fn record(&mut self, line: u64, record: &Record<'_>, listener: &mut Listener<'_, '_>) {
        if self.tests.is_open() {
            self.tests.take_lead(line, record.lead, Head::split(record.head.who).0);
        }
        let writer_id = self.writer_of(line, record);
        self.cross_seam(line, writer_id, record);
        let writer = &mut self.log.writers[writer_id];
        writer.records += u64::from(record.head.is_present);
        writer.last_line = line;
        let kind = match &record.call {
            Some(call) => self.call_record(line, writer_id, record, call),
            None if record.is_noise() && self.states[writer_id].traced.is_none() => {
                RecordKind::Other
            }
            None => self.message(line, writer_id, record),
        };
        if record.ending != RecordEnd::Whole || record.head.who.is_empty() {
            self.unusual_record(line, writer_id, record, kind);
        }
        if let Some(listener) = listener {
            let (host, pid) = self.trusted_name(writer_id);
            let tid = pid.map(|_| record.head.tid());
            let (device, level, message) = (record.head.device, record.level, record.message);
            listener(EventRow { line, host, pid, tid, device, level, kind: kind.name(), message });
        }
    }

    fn test_lines(&mut self, first_line: u64, text: &[u8]) {
        for (line, text) in (first_line..).zip(text.lines()) {
            // The line after a footer says that the run has succeeded.
            let is_own = self.tests.take_line(line, text, self.epilogue.text());
            if let Some(row) = self.tests.unread_row.take() {
                self.incidents.add_gap(row, "a row of the bandwidth test could not be read whole");
            }
            if is_own && !self.tests.is_open() {
                return self.incidents.attention.expect_at(line + 1);
            }
        }
    }

    fn torch(&mut self, line: u64, text: &[u8]) {
        // The two sides of a hole are parts of different lines.
        let watches = Vec::from_iter(text.split_str("\0").flat_map(WatchdogReport::all_in));
        if watches.is_empty() && has(text, WatchdogReport::START) {
            self.incidents.add_gap(line, "a line of the watchdog is cut");
        }
        for (lead, watch) in watches {
            let now = (self.incidents.ledger.epoch, Time::last_in(lead));
            let is_new = self.watches.get(&watch).is_none_or(|&(epoch, time)| {
                let gap = now.1.zip(time).map(|(now, time)| now.seconds_since(time));
                gap.map_or(epoch != now.0, |seconds| seconds >= WatchdogReport::RESTART_SECONDS)
            });
            if is_new {
                self.watches.insert(watch.clone(), now);
                self.log.watches.push(WatchdogLine { watch, line, time: now.1 });
            }
            if text.contains_str("x across cluster]") {
                self.log.first_folded.get_or_insert(line);
            }
        }
    }
}
