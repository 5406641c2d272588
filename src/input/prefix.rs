//! What launchers, loggers and CI systems put before a line, and what that says of its writer.

use bstr::ByteSlice;

use crate::text::{Cursor, Time, time_of_day};

const MOST_STACKED: usize = 6;
const LONGEST_NAME: usize = 253;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Shape {
    #[default]
    None,
    Clock,
    /// `[1,3]<stdout>:`, `[rank3]:`, `[default0]:`, `[3] `, `[pod/name/main] `
    Bracket,
    /// `(Worker pid=3, ip=10.0.0.1) `
    Process,
    /// `3: `, `node7: `
    Label,
    /// `node7:text`, as from `grep -H`
    GluedLabel,
    /// `node7 3: `
    HostAndTask,
    /// `name | `
    Column,
    /// `name` and a tab
    Tab,
    /// `#12 3.4 `
    BuildStep,
    /// `> `
    Quote,
}

/// One prefix, or a stack of them. A later one is nearer to the writer, and overrides.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Prefix<'a> {
    pub shape: Shape,
    /// What tells one writer's lines from another's, such as a host or a rank. Empty for a time.
    pub name: &'a [u8],
    pub host: Option<&'a [u8]>,
    /// The world rank, where the program itself printed it.
    pub rank: Option<u32>,
    /// The launcher's number for its child, which may have started several ranks.
    pub task: Option<u32>,
    pub local_rank: Option<u32>,
    pub pid: Option<u32>,
    pub time: Option<Time>,
    /// The rest of the line, less one blank.
    pub body: &'a [u8],
}

impl<'a> Prefix<'a> {
    /// The prefix that `line` may start with. Much other text has these shapes too, so the caller
    /// must judge, or use `split`.
    pub fn first(line: &'a [u8]) -> Option<Self> {
        Self::first_of(line, true, true)
    }

    /// The tests below have a sample of each form.
    #[inline]
    fn first_of(line: &'a [u8], may_be_name: bool, is_outermost: bool) -> Option<Self> {
        let start = Cursor::new(line.trim_ascii_start());
        let read = |form: fn(&mut Cursor<'a>) -> Option<Self>| {
            let mut at = start;
            let prefix = form(&mut at)?;
            at.skip(" ");
            Some(Self { body: at.rest, ..prefix })
        };
        let marked = || match start.rest.first()? {
            b'[' => read(bracket),
            b'(' => read(process),
            b'#' => read(build_step),
            b'>' => read(quote),
            _ => None,
        };
        let name = || read(host_and_task).or_else(|| read(named));
        let job = || is_outermost.then(|| read(job_and_clock))?;
        let may_be_clock = start.rest.first().is_some_and(u8::is_ascii_alphanumeric);
        let time = may_be_clock.then(|| read(clock)).flatten();
        time.or_else(job).or_else(marked).or_else(|| may_be_name.then(name)?)
    }

    /// All the prefixes of `line` that surely are some, and what they say together.
    pub fn split(line: &'a [u8]) -> Self {
        let (usual, taken) = Self::usual(line);
        if taken > 0 && starts_as_logger(usual.body) { usual } else { usual.with_further(taken) }
    }

    /// Adds the prefixes that the body starts with.
    fn with_further(self, taken: usize) -> Self {
        let mut all = self;
        for depth in taken..MOST_STACKED {
            let may_be_name = all.name.is_empty() || all.host.is_some();
            let next = Self::first_of(all.body, may_be_name, depth == 0);
            let Some(next) = next.filter(|next| next.is_sure(&all)) else { break };
            all = Self {
                name: if next.name.is_empty() { all.name } else { next.name },
                host: next.host.or(all.host),
                rank: next.rank.or(all.rank),
                task: next.task.or(all.task),
                local_rank: next.local_rank.or(all.local_rank),
                pid: next.pid.or(all.pid),
                time: next.time.or(all.time),
                ..next
            };
        }
        all
    }

    /// The short cut for `3: [rank3]:`, or its first half, which large jobs have on every line.
    /// It returns how many it took.
    #[inline]
    fn usual(line: &'a [u8]) -> (Self, usize) {
        let mut at = Cursor::new(line.trim_ascii_start());
        let Some((name, task)) = numbered(&mut at, "", ": ") else {
            return (Self { body: line, ..Self::default() }, 0);
        };
        let label = Self { task: Some(task), body: at.rest, ..Self::new(Shape::Label, name) };
        match at.expect("[").and_then(|at| numbered(at, "rank", "]:")) {
            Some((name, rank)) => {
                at.skip(" ");
                (Self { shape: Shape::Bracket, name, rank: Some(rank), body: at.rest, ..label }, 2)
            }
            None => (label, 1),
        }
    }

    /// Whether `lead` is nothing but prefixes.
    pub fn covers(mut lead: &[u8]) -> bool {
        while let Some(prefix) = Prefix::first(lead).filter(|prefix| prefix.shape != Shape::Quote) {
            lead = prefix.body;
        }
        lead.trim_ascii().is_empty()
    }

    /// Whether `lead` ends as a prefix does, so that a word after it has nothing glued to it.
    #[inline]
    pub fn may_end(lead: &[u8]) -> bool {
        match lead {
            [] | [.., b':' | b']' | b')' | b'>' | b'|' | b'"' | b'\t' | b'\r' | 0 | 0x80..] => true,
            // Padding means a column of a table, whose figure is glued to the next word.
            [.., b' ', b' '] => matches!(lead.trim_ascii_end(), [] | [.., b':' | b']' | b'|']),
            [.., last] => *last == b' ',
        }
    }

    /// `before` is what the prefixes to its left said. A launcher's own label comes first.
    fn is_sure(&self, before: &Self) -> bool {
        let is_first = before.name.is_empty();
        match self.shape {
            Shape::Clock | Shape::Process | Shape::BuildStep => true,
            Shape::Bracket => self.time.is_some() || self.names_writer() || self.name.is_empty(),
            Shape::Label | Shape::HostAndTask => {
                is_first && self.names_writer()
                    || self.task.is_some() && before.host.is_some() && before.task.is_none()
            }
            Shape::Column | Shape::Tab => is_first && self.names_writer(),
            Shape::GluedLabel | Shape::Quote | Shape::None => false,
        }
    }

    fn names_writer(&self) -> bool {
        self.host.is_some() || self.rank.or(self.task).or(self.local_rank).is_some()
    }

    fn new(shape: Shape, name: &'a [u8]) -> Self {
        Self { shape, name, ..Self::default() }
    }
}

#[inline]
pub(crate) fn is_host_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte < 128 {
            table[byte as usize] =
                byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// `word` if it is named as a cluster's hosts are, and a program, a file or an exception is not.
fn as_host(word: &[u8]) -> Option<&[u8]> {
    const PROGRAMS: [&str; 6] = ["python", "slurmstepd", "c10", "ucx", "mlx", "rank"];
    const ENDINGS: [&str; 6] = ["Error", "Exception", "Warning", ".py", ".sh", ".log"];
    let is_address = || word.split(|&byte| byte == b'.').filter_map(whole_number).count() == 4;
    let is_name = word.first().is_some_and(u8::is_ascii_alphabetic)
        && word.iter().any(u8::is_ascii_digit)
        && word.iter().all(|&byte| is_host_byte(byte))
        && !PROGRAMS.iter().any(|start| word.starts_with_str(start))
        && !ENDINGS.iter().any(|end| word.ends_with_str(end));
    (is_name || word.len() >= "0.0.0.0".len() && is_address() || word == b"localhost")
        .then_some(word)
}

fn whole_number(text: &[u8]) -> Option<u32> {
    let mut at = Cursor::new(text);
    at.number().filter(|_| at.is_empty())
}

/// GitHub puts the job and the step before the date.
fn job_and_clock<'a>(at: &mut Cursor<'a>) -> Option<Prefix<'a>> {
    let start = &at.rest[..at.rest.len().min(LONGEST_NAME)];
    at.take(memchr::memchr_iter(b'\t', start).nth(1)? + 1);
    clock(at).filter(|prefix| prefix.time.is_some_and(|time| time.zone.is_some()))
}

/// A date or a time of day. GitLab puts a stream after it.
fn clock<'a>(at: &mut Cursor<'a>) -> Option<Prefix<'a>> {
    let is_glog = matches!(at.rest, [b'A'..=b'Z', b'0'..=b'9', ..]);
    let time = if is_glog { None } else { Time::take(at) };
    if time.is_none() {
        time_of_day(at)?;
    }
    if let [b' ', b'0'..=b'9', b'0'..=b'9', b'O' | b'E', b' ' | b'+', ..] = at.rest {
        at.take(4);
        at.skip("+");
    } else if let [b':', b' ', ..] | [b'\t', ..] = at.rest {
        at.take(1);
    }
    Some(Prefix { time, ..Prefix::new(Shape::Clock, b"") })
}

fn enclosed<'a>(at: &mut Cursor<'a>, open: &str, close: u8) -> Option<&'a [u8]> {
    let rest = at.expect(open)?.rest;
    let inside = at.take(rest[..rest.len().min(LONGEST_NAME)].find_byte(close)?);
    at.take(1);
    Some(inside.trim_ascii())
}

fn bracket<'a>(at: &mut Cursor<'a>) -> Option<Prefix<'a>> {
    let inside = enclosed(at, "[", b']')?;
    let mut prefix = Prefix::new(Shape::Bracket, inside);
    let is_tag = at.skip("<stdout>") || at.skip("<stderr>");
    let has_colon = at.skip(":");
    let mut fields = Cursor::new(inside);
    if is_tag {
        prefix.name = inside.rsplit_str(",").next().unwrap_or(inside);
        prefix.task = whole_number(prefix.name);
    } else if inside.first().is_some_and(u8::is_ascii_digit) && inside.contains(&b':')
        || inside.get(3) == Some(&b' ') && inside.contains(&b':')
    {
        prefix.time = Time::take(&mut fields);
        if prefix.time.is_some() || time_of_day(&mut fields).is_some() {
            prefix.name = b"";
            // SGLang adds the rank in its tensor-parallel group.
            prefix.rank = Cursor::after(fields.rest, " TP")
                .and_then(|mut at| at.number())
                .filter(|_| !fields.rest.contains_str("DP"));
        }
    } else if inside.iter().filter(|byte| !byte.is_ascii_digit()).eq(b".") {
        // The kernel's seconds since boot.
        prefix.name = b"";
    } else if fields.skip("pod/") {
        prefix.host = Some(fields.take_while(is_host_byte));
    } else {
        let role = fields.take_while(|byte| byte.is_ascii_alphabetic() || byte == b'_');
        match (role, whole_number(fields.rest)) {
            (b"", number) if at.rest.starts_with(b" ") => prefix.task = number,
            (b"rank", number) => prefix.rank = number,
            // torchrun's `--tee` prints the role, which users choose, and the local rank.
            (_, number) if has_colon => prefix.local_rank = number,
            _ => {}
        }
    }
    Some(prefix)
}

/// Ray's and vLLM's.
fn process<'a>(at: &mut Cursor<'a>) -> Option<Prefix<'a>> {
    let inside = enclosed(at, "(", b')')?;
    let number = |key| Cursor::after(inside, key)?.number();
    let is_worker = inside.starts_with(b"Worker_TP");
    at.skip(":");
    Some(Prefix {
        pid: Some(number("pid=")?),
        host: Cursor::after(inside, "ip=").map(|mut at| at.take_while(is_host_byte)),
        rank: number("rank=").or(number("Worker_TP").filter(|_| is_worker)),
        ..Prefix::new(Shape::Process, inside)
    })
}

/// `docker build`.
fn build_step<'a>(at: &mut Cursor<'a>) -> Option<Prefix<'a>> {
    at.expect("#")?.number::<u32>()?;
    at.expect(" ")?.number::<u32>()?;
    at.expect(".")?.number::<u32>()?;
    Some(Prefix::new(Shape::BuildStep, b""))
}

fn quote<'a>(at: &mut Cursor<'a>) -> Option<Prefix<'a>> {
    at.skip(">").then(|| Prefix::new(Shape::Quote, b""))
}

/// A number between two literals: the text up to its end, and its value.
#[inline]
fn numbered<'a>(at: &mut Cursor<'a>, before: &str, after: &str) -> Option<(&'a [u8], u32)> {
    let start = at.rest;
    let number = at.expect(before)?.number()?;
    let name = &start[..start.len() - at.rest.len()];
    at.skip(after).then_some((name, number))
}

/// `[W1024 10:15:03`, which is no prefix, and which follows one on most of PyTorch's lines.
fn starts_as_logger(text: &[u8]) -> bool {
    let [b'[', b'W' | b'E' | b'I', rest @ ..] = text else { return false };
    let mut at = Cursor::new(rest);
    at.take_while(|byte| byte.is_ascii_digit()).len() > 2
        && matches!(at.rest, [b' ', b'0'..=b'9', ..])
}

/// PALS.
fn host_and_task<'a>(at: &mut Cursor<'a>) -> Option<Prefix<'a>> {
    let start = at.rest;
    let host = at.take_while(is_host_byte);
    let task = at.expect(" ")?.number()?;
    let name = &start[..start.len() - at.rest.len()];
    if !(at.skip(":") && matches!(at.rest, [] | [b' ', ..])) {
        return None;
    }
    Some(Prefix {
        host: Some(as_host(host)?),
        task: Some(task),
        ..Prefix::new(Shape::HostAndTask, name)
    })
}

/// `srun -l`, Flux, pdsh, `docker compose` and `parallel --tag`.
fn named<'a>(at: &mut Cursor<'a>) -> Option<Prefix<'a>> {
    let start = &at.rest[..at.rest.len().min(LONGEST_NAME)];
    let word = Cursor::new(start).word();
    // An IPv6 address has colons of its own.
    let is_address =
        word.ends_with(b":") && word.iter().all(|&byte| byte == b':' || byte.is_ascii_hexdigit());
    let colon =
        if is_address { Some(word.len() - 1) } else { word.iter().position(|&byte| byte == b':') };
    let name = at.take(colon.unwrap_or(word.len()));
    let is_tabbed = at.rest.starts_with(b"\t");
    let mut column = *at;
    let shape = if at.skip(":") {
        if matches!(at.rest, [] | [b' ' | b'\t', ..]) { Shape::Label } else { Shape::GluedLabel }
    } else if column.skip_blanks().skip("|") {
        *at = column;
        Shape::Column
    } else if is_tabbed {
        at.take(1);
        Shape::Tab
    } else {
        return None;
    };
    let task = whole_number(name).filter(|_| shape == Shape::Label);
    (!name.is_empty()).then(|| Prefix { host: as_host(name), task, ..Prefix::new(shape, name) })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The fields that `split` finds, then the body.
    fn described(line: &str) -> String {
        let prefix = Prefix::split(line.as_bytes());
        let number = |name, value: Option<u32>| value.map(|value| format!("{name}={value} "));
        let fields = [
            prefix.host.map(|host| format!("host={} ", host.as_bstr())),
            number("rank", prefix.rank),
            number("task", prefix.task),
            number("local", prefix.local_rank),
            number("pid", prefix.pid),
            prefix.time.map(|time| format!("time={time} ")),
        ];
        format!("{}|{}", String::from_iter(fields.into_iter().flatten()), prefix.body.as_bstr())
    }

    #[test]
    fn each_form_gives_its_fields() {
        for (line, want) in [
            (" 3:   x", "task=3 |  x"),
            ("[1,3]<stderr>:x", "task=3 |x"),
            ("[prterun-n1-77@1,3]<stdout>: x", "task=3 |x"),
            ("[3] x", "task=3 |x"),
            ("gpu-07: [rank12]:   x", "host=gpu-07 rank=12 |  x"),
            ("10.0.0.7: x", "host=10.0.0.7 |x"),
            ("2: [default1]:[rank9]: x", "rank=9 task=2 local=1 |x"),
            ("x3005c0s7b0n0 5: x", "host=x3005c0s7b0n0 task=5 |x"),
            ("(Trainer pid=41, ip=10.1.1.2) x", "host=10.1.1.2 pid=41 |x"),
            ("(VllmWorker rank=2 pid=41) x", "rank=2 pid=41 |x"),
            ("(Worker_TP3 pid=41) x", "rank=3 pid=41 |x"),
            ("[2026-03-04 10:15:03 TP5] x", "rank=5 time=2026-03-04 10:15:03 |x"),
            ("[pod/job-1/main] 2026-03-04T10:15:03.5Z x", "host=job-1 time=2026-03-04 10:15:03 |x"),
            ("test\tRun it\t2026-03-04T10:15:03.5Z x", "time=2026-03-04 10:15:03 |x"),
            ("2026-03-04T10:15:03.5Z 01O x", "time=2026-03-04 10:15:03 |x"),
            ("Fri Dec 25 05:26:06 2026[1,0]<stdout>:x", "task=0 time=2026-12-25 05:26:06 |x"),
            ("worker-1  | #12 3.4 x", "host=worker-1 |x"),
            ("node1\tx", "host=node1 |x"),
        ] {
            assert_eq!(described(line), want, "{line}");
        }
    }

    #[test]
    fn the_short_cuts_change_nothing() {
        let pieces = [
            "",
            " ",
            "7:",
            "12: ",
            "99999999999: ",
            "[rank3]:",
            "[rank3]",
            "[rank]: ",
            "n1: ",
            "[W304 1",
            "[W1024 10:15:03.1 a.cpp:9] ",
            "[W304]:",
            "[W304 ]:",
            "[E12 10:15:03]",
            "10:15:03 ",
        ];
        let longer = |lines: Vec<String>| {
            Vec::from_iter(
                lines.iter().flat_map(|line| pieces.map(|piece| format!("{line}{piece}"))),
            )
        };
        for line in (0..4).fold(vec![String::new()], |lines, _| longer(lines)) {
            let whole = Prefix { body: line.as_bytes(), ..Prefix::default() };
            assert_eq!(Prefix::split(line.as_bytes()), whole.with_further(0), "{line}");
        }
    }

    #[test]
    fn a_programs_own_words_are_no_prefix() {
        for line in [
            "ValueError: 3: x",
            "srun: error: x",
            "python3: x",
            "[INFO] x",
            "n1:7:7 [0] x",
            "step 3: x",
        ] {
            assert_eq!(described(line), format!("|{line}"));
        }
    }
}
