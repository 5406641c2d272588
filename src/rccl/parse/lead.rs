//! Takes a line apart into who wrote it, when, and what it says.

use memchr::memchr2;

use super::incident::Who;
use super::text;
use crate::input::Prefix;
use crate::text::lanes::{Lanes, for_each_place};
use crate::text::{Cursor, Time, places_of, time_of_day};

/// A line, or the part of one that a single writer printed.
pub(crate) struct Utterance<'a> {
    pub who: Who,
    pub time: Option<Time>,
    /// The first letter of a logger's level.
    pub level: Option<u8>,
    /// The pid that a logger printed, which is the launcher's own in a line about a worker.
    pub logger_pid: Option<u32>,
    /// Whether it stood behind `[rank3]: `, which only Python's hook for uncaught exceptions prints.
    pub is_from_hook: bool,
    pub body: &'a [u8],
}

impl<'a> Utterance<'a> {
    /// A progress bar's return, a hole, and another rank's `[rank3]:` each begin a new part.
    pub fn all_in(line: &'a [u8], mut take: impl FnMut(Self)) {
        let outer = Prefix::split(line);
        if !may_have_parts(outer.body) {
            return take(Self::new(&outer, &line[..line.len() - outer.body.len()], outer.body));
        }
        let mut first = Some(&line[..line.len() - outer.body.len()]);
        let mut shared = outer;
        let mut body = outer.body;
        while !body.is_empty() {
            let part;
            (part, body) = body.split_at(memchr2(b'\r', 0, body).map_or(body.len(), |at| at + 1));
            let mut rest = part.strip_suffix(b"\r").or(part.strip_suffix(b"\0")).unwrap_or(part);
            let is_before_hole = part.ends_with(b"\0");
            loop {
                let glued = rest
                    .get(1..)
                    .and_then(|after| places_of("[rank", after).find(|&at| is_rank(&after[at..])));
                let part;
                (part, rest) = rest.split_at(glued.map_or(rest.len(), |at| at + 1));
                match first.take() {
                    Some(lead) => take(Self::new(&outer, lead, part)),
                    None if part.is_empty() => {}
                    None => {
                        let inner = Prefix::split(part);
                        let (host, task) = (inner.host.or(shared.host), inner.task.or(shared.task));
                        let prefix =
                            Prefix { host, task, time: inner.time.or(shared.time), ..inner };
                        take(Self::new(
                            &prefix,
                            &part[..part.len() - inner.body.len()],
                            inner.body,
                        ));
                    }
                }
                if rest.is_empty() {
                    break;
                }
            }
            // What follows a hole is the end of some other line.
            if is_before_hole {
                shared = Prefix::default();
            }
        }
    }

    fn new(prefix: &Prefix<'_>, lead: &[u8], body: &'a [u8]) -> Self {
        let &Prefix { pid, rank, task, local_rank, time, .. } = prefix;
        let who = Who { host: prefix.host.map(text), pid, rank, task, local_rank, bus_id: None };
        let is_from_hook = rank.is_some() && lead.ends_with(b"]: ");
        let mut said = Self { who, time, level: None, logger_pid: None, is_from_hook, body };
        said.take_glog().or_else(|| said.take_vllm());
        said
    }

    /// `[E304 10:15:03.12 file.cpp:9] `, or `E0304 10:15:03.12 77 file.py:9] `.
    fn take_glog(&mut self) -> Option<()> {
        let mut at = Cursor::new(self.body);
        let is_bracketed = at.skip("[");
        let level = *at.rest.first().filter(|level| b"IWEF".contains(level))?;
        let time = Time::take(&mut at);
        if time.is_none() {
            // Before PyTorch 2.4 there is no time.
            at.take(1);
            if !(is_bracketed && at.rest.starts_with(b" ")) {
                return None;
            }
        }
        let pid = at.skip_blanks().number();
        if !at.word().ends_with(b"]") {
            return None;
        }
        at.skip(" ");
        (self.level, self.logger_pid, self.time, self.body) =
            (Some(level), pid, time.or(self.time), at.rest);
        Some(())
    }

    /// `ERROR 03-04 10:00:00 [core.py:9] `.
    fn take_vllm(&mut self) -> Option<()> {
        let mut at = Cursor::new(self.body);
        let level = *at.take_while(|byte| byte.is_ascii_uppercase()).first()?;
        let month = at.expect(" ")?.number().filter(|month| (1..=12).contains(month))?;
        let day = at.expect("-")?.number().filter(|day| (1..=31).contains(day))?;
        let (second, nanosecond) = time_of_day(at.expect(" ")?)?;
        let time = Time { year: None, month, day, second, nanosecond, zone: None };
        if !at.word().ends_with(b"]") {
            return None;
        }
        at.skip(" ");
        (self.level, self.time, self.body) = (Some(level), self.time.or(Some(time)), at.rest);
        Some(())
    }
}

/// One pass, in place of the two that find the parts.
fn may_have_parts(body: &[u8]) -> bool {
    let mut has_start = false;
    let starts = |lanes: Lanes, next: Lanes| {
        lanes.are_any_of(b"\r\0") | lanes.are_any_of(b"[") & next.are_any_of(b"r")
    };
    for_each_place(body, starts, |_| has_start = true);
    has_start
}

fn is_rank(text: &[u8]) -> bool {
    let mut at = Cursor::new(text);
    at.skip("[rank") && at.number::<u32>().is_some() && at.skip("]:")
}
