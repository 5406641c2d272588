//! Tells who printed a line, from a launcher's prefix or a heading above it.

use bstr::ByteSlice;
use hashbrown::HashSet;

use super::amd::Title;
use super::words::{is_among, is_end_of_bus_id, numbered, starts_with_bus_id, words};
use super::{failures, family, stream};
use crate::text::Cursor;

const MAX_HOST_BYTES: usize = 253;
/// Words before a colon or in brackets that name no host.
const NOT_HOSTS: [&str; 11] = [
    "error", "warning", "warn", "info", "debug", "note", "stdout", "stderr", "output", "topology",
    "topo",
];

/// The host or rank in front of `line`, empty if there is none, and the text after it.
pub(super) fn split(line: &[u8]) -> (&[u8], &[u8]) {
    let mut text = line;
    loop {
        let start = text.trim_ascii_start();
        match take_prefix(start) {
            Some((speaker, rest)) if is_host(speaker) => {
                return (speaker, rest.strip_prefix(b" ").unwrap_or(rest));
            }
            Some((_, rest)) => text = rest.strip_prefix(b" ").unwrap_or(rest),
            None => return (b"", text),
        }
    }
}

fn is_host(word: &[u8]) -> bool {
    !word.is_empty()
        && word.len() <= MAX_HOST_BYTES
        && !NOT_HOSTS.iter().any(|other| word.eq_ignore_ascii_case(other.as_bytes()))
}

/// One prefix, with the name in it if it has one, and what follows.
fn take_prefix(text: &[u8]) -> Option<(&[u8], &[u8])> {
    match text.first()? {
        b'>' => return Some((b"", &text[1..])),
        b'[' => return bracketed(text, b']'),
        b'(' => return bracketed(text, b')').filter(|(name, _)| name.contains_str("pid=")),
        _ if starts_with_bus_id(text) => return None,
        _ => {}
    }
    let mut cursor = Cursor::new(text);
    let word = cursor.word();
    if word.contains(&b':') && is_end_of_bus_id(word) {
        return None;
    }
    if is_time(word) {
        return Some((b"", cursor.rest));
    }
    // An IPv6 address has colons of its own; `grep -H` puts no blank after its colon.
    let is_address =
        word.ends_with(b":") && word.iter().all(|&b| b == b':' || b.is_ascii_hexdigit());
    let colon = if is_address { Some(word.len() - 1) } else { word.find_byte(b':') };
    let (name, rest) = match colon {
        Some(colon) => (&word[..colon], &text[colon + 1..]),
        None if cursor.skip_blanks().skip("|") => (word, cursor.rest),
        None => return None,
    };
    let is_dump_text = name.ends_with(b"Legend")
        || name.starts_with(b"GPU[")
        || ["NIC", "DD", "NVMe"].iter().any(|stem| numbered(name, stem).is_some())
        || name.contains(&b'"');
    (!is_dump_text).then_some((name, rest))
}

/// `[1,3]<stdout>:` of Open MPI, `[rank3]:`, `[pod/name]` or Ray's `(Worker pid=3)`.
fn bracketed(text: &[u8], close: u8) -> Option<(&[u8], &[u8])> {
    let end = text[..text.len().min(MAX_HOST_BYTES)].find_byte(close)?;
    let (mut name, mut cursor) = (text[1..end].trim_ascii(), Cursor::new(&text[end + 1..]));
    if cursor.skip("<stdout>") || cursor.skip("<stderr>") {
        name = name.rsplit_str(",").next().unwrap_or(name);
    }
    cursor.skip(":");
    let is_uptime = name.iter().filter(|byte| !byte.is_ascii_digit()).eq(b".");
    Some((if is_uptime || words(name).any(is_time) { b"" } else { name }, cursor.rest))
}

fn is_time(word: &[u8]) -> bool {
    let word = word.strip_suffix(b":").unwrap_or(word);
    let is_date = matches!(word, [_, _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, _]);
    let has_clock = || word.windows(4).any(|part| matches!(part, [b':', _, _, b':']));
    word.iter().all(|byte| byte.is_ascii_digit() || b":.,-+/TZ".contains(byte))
        && (is_date || has_clock())
}

/// Follows `parallel --tag`, which puts the host and a tab before each line. A row's label has a
/// tab after it too, so a host must first be seen before the start of a tool's output.
#[derive(Default)]
pub(super) struct Tags {
    families: HashSet<String>,
}

impl Tags {
    pub fn split<'a>(&mut self, line: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        let end = line.iter().position(|&byte| !is_host_byte(byte))?;
        let (host, text) = (&line[..end], line[end..].strip_prefix(b"\t")?);
        if !is_host_name(host) {
            return None;
        }
        let family = family(&host.to_str_lossy());
        if !self.families.contains(&family) {
            let is_start = stream::starts_output(text)
                || Title::find(text).is_some()
                || failures::absence(split(text).0, text).is_some();
            is_start.then(|| self.families.insert(family))?;
        }
        Some((host, text))
    }
}

fn is_host_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b".-_@".contains(&byte)
}

/// A name or an IPv4 address, and so no line number, date or GPU.
fn is_host_name(word: &[u8]) -> bool {
    is_host(word)
        && !word.starts_with(b"GPU")
        && word.iter().all(|&byte| is_host_byte(byte))
        && (word[0].is_ascii_alphabetic() || word.iter().filter(|&&byte| byte == b'.').count() == 3)
}

/// The host of `=== node2 ===`. Without a digit it is more likely the title of a section.
fn fenced(line: &[u8]) -> Option<&[u8]> {
    let &[first @ (b'=' | b'-' | b'#'), .., last] = line else { return None };
    let name = line.trim_with(|letter| letter == char::from(first)).trim_ascii();
    (first == last && is_host_name(name) && name.iter().any(u8::is_ascii_digit)).then_some(name)
}

/// Follows the headings of `dshbak`, `clush -b`, `ansible`, `pssh -i`, `head`, `tail` and shell loops.
#[derive(Default)]
pub(super) struct Headings {
    after_rule: bool,
    /// The line after a rule, which is a heading if a rule follows too.
    candidate: Option<Vec<u8>>,
}

impl Headings {
    /// The host or host list whose output starts after `line`.
    pub fn read(&mut self, line: &[u8]) -> Option<Vec<u8>> {
        let line = line.trim_ascii();
        let is_rule = line.len() >= 8 && line.iter().all(|&byte| byte == b'-');
        let (candidate, after_rule) = (self.candidate.take(), self.after_rule);
        self.after_rule = is_rule && candidate.is_none();
        if is_rule {
            return candidate;
        }
        if let Some(host) = fenced(line) {
            return Some(host.to_vec());
        }
        if !(after_rule
            || line.ends_with(b"<==")
            || line.ends_with(b">>")
            || line.starts_with(b"["))
        {
            return None;
        }
        let is_list = |hosts: &[u8]| after_rule && hosts.iter().any(u8::is_ascii_digit);
        match words(line).take(8).collect::<Vec<_>>()[..] {
            [b"==>", file, b"<=="] => return Some(file.to_vec()),
            [host, b"|", .., b">>"] => return Some(host.to_vec()),
            [_, _, state, host, ..] if is_among(state, &["[SUCCESS]", "[FAILURE]"]) => {
                return Some(host.to_vec());
            }
            [hosts] | [hosts, [b'(', .., b')']] if is_list(hosts) => {
                self.candidate = Some(hosts.to_vec());
            }
            _ => {}
        }
        None
    }
}
