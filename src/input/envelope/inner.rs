//! The text that came out of an envelope, put into the order in which it was printed.

use bstr::ByteSlice;

use crate::error::Result;
use crate::input::block::{BlockEnd, Sink, hand_on};
use crate::text::{Cursor, Time};

/// The times that decide which way a log runs.
const TIMES_WATCHED: usize = 256;
/// With no step forward, this many back are no accident of clocks.
const STEPS_BACK: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    /// Nothing has been handed on yet.
    Open,
    AsGiven,
    /// As Loki and CloudWatch Insights export. Everything is held until the end.
    NewestFirst,
}

pub(super) struct Inner {
    text: Vec<u8>,
    wants_times: bool,
    order: Order,
    /// Where each record starts in `text`, unless the order is `AsGiven`.
    starts: Vec<usize>,
    times: Vec<Time>,
    /// The start of a line that the container runtime cut, for stdout and for stderr.
    partial: [Vec<u8>; 2],
    /// Set after an error, so that the rest of what was refused is not read as text.
    pub is_refused: bool,
}

impl Inner {
    pub fn new(wants_times: bool) -> Self {
        let (text, starts, times, partial) = Default::default();
        Self { text, wants_times, order: Order::Open, starts, times, partial, is_refused: false }
    }

    pub fn is_idle(&self) -> bool {
        self.order == Order::AsGiven && !self.is_refused
    }

    /// Whether a record's time is of any use, which spares parsing it.
    pub fn needs_time(&self) -> bool {
        self.wants_times || self.order == Order::Open
    }

    pub fn held_bytes(&self) -> usize {
        if self.order == Order::NewestFirst { self.text.len() } else { 0 }
    }

    pub fn forget(&mut self) {
        (self.text, self.starts, self.is_refused) = (Vec::new(), Vec::new(), true);
    }

    /// Text that had no envelope. A line without a time stays with the line before it.
    pub fn push_plain(&mut self, text: &[u8]) {
        if self.order != Order::AsGiven
            && let Some(time) = Time::take(&mut Cursor::new(text))
        {
            self.start_record(Some(time));
        }
        self.text.extend_from_slice(text);
    }

    /// The text of one record, which may be several lines and may lack its last newline.
    pub fn push(&mut self, time: Option<Time>, message: &[u8]) {
        self.start_record(time);
        for line in message.strip_suffix(b"\n").unwrap_or(message).split_str("\n") {
            if let Some(time) = time.filter(|_| self.wants_times) {
                time.write_exact(&mut self.text);
                self.text.push(b' ');
            }
            self.text.extend_from_slice(line);
            self.text.push(b'\n');
        }
    }

    /// A record of a container's stream, which goes on in a later one unless it `is_last`.
    pub fn push_part(&mut self, time: Option<Time>, part: &[u8], is_stderr: bool, is_last: bool) {
        const LONGEST_JOINED: usize = 16 << 20;
        let partial = &mut self.partial[usize::from(is_stderr)];
        if is_last && partial.is_empty() {
            return self.push(time, part);
        }
        partial.extend_from_slice(part);
        if is_last || partial.len() > LONGEST_JOINED {
            let line = std::mem::take(partial);
            self.push(time, &line);
        }
    }

    pub fn hand_on(&mut self, end: BlockEnd, sink: &mut Sink<'_>) -> Result<()> {
        if self.order == Order::Open && !self.text.is_empty() {
            let steps = self.times.windows(2).map(|pair| pair[1].seconds_since(pair[0]));
            let is_reversed = steps.clone().all(|step| step <= 0.0)
                && steps.filter(|&step| step < 0.0).count() >= STEPS_BACK;
            self.order = if is_reversed { Order::NewestFirst } else { Order::AsGiven };
        }
        if self.order == Order::NewestFirst {
            return Ok(());
        }
        let handed = if self.is_refused { Ok(()) } else { hand_on(&self.text, end, sink) };
        self.text.clear();
        handed
    }

    pub fn finish(&mut self, sink: &mut Sink<'_>) -> Result<()> {
        for line in std::mem::take(&mut self.partial).iter().filter(|line| !line.is_empty()) {
            self.push(None, line);
        }
        self.hand_on(BlockEnd::Eof, sink)?;
        if self.order == Order::NewestFirst && !self.is_refused {
            let mut text = std::mem::take(&mut self.text);
            if !text.ends_with(b"\n") {
                text.push(b'\n');
            }
            for start in std::mem::take(&mut self.starts).into_iter().rev().chain([0]) {
                hand_on(&text[start..], BlockEnd::Eof, sink)?;
                text.truncate(start);
            }
        }
        Ok(())
    }

    fn start_record(&mut self, time: Option<Time>) {
        if self.order != Order::AsGiven {
            self.starts.push(self.text.len());
            self.times.extend(time.filter(|_| self.times.len() < TIMES_WATCHED));
        }
    }
}
