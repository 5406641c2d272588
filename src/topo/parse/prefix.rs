//! Tells who printed a line, from a launcher's prefix or a heading above it.

use bstr::ByteSlice;
use hashbrown::HashSet;

use super::amd::Title;
use super::words::{
    is_among, is_end_of_bus_id, numbered, starts_with_bus_id, starts_with_gpu, words,
};
use super::{documents, failures, listing, stream};
use crate::input::{self, Prefix, Shape};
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
            Some(prefix) if is_host(prefix.name) => return (prefix.name, prefix.body),
            Some(prefix) => text = prefix.body,
            None => return (b"", text),
        }
    }
}

fn is_host(word: &[u8]) -> bool {
    !word.is_empty()
        && word.len() <= MAX_HOST_BYTES
        && !NOT_HOSTS.iter().any(|other| word.eq_ignore_ascii_case(other.as_bytes()))
}

/// One prefix, unless it is how a line of a dump starts.
fn take_prefix(text: &[u8]) -> Option<Prefix<'_>> {
    let prefix = Prefix::first(text).filter(|_| !documents::starts(text))?;
    let (name, word) = (prefix.name, Cursor::new(text).word());
    let is_dump_text = match prefix.shape {
        Shape::Label | Shape::GluedLabel | Shape::Column => {
            starts_with_bus_id(text)
                || word.contains(&b':') && is_end_of_bus_id(word)
                || name.ends_with(b"Legend")
                || name.starts_with(b"GPU[")
                || listing::is_key(name)
                || name.starts_with(b"(")
                || ["NIC", "DD", "NVMe"].iter().any(|stem| numbered(name, stem).is_some())
                || name.contains(&b'"')
        }
        Shape::Clock => starts_with_bus_id(text),
        // A row's label has a tab after it too: see `Tags`.
        Shape::Tab => true,
        _ => false,
    };
    (!is_dump_text).then_some(prefix)
}

/// Follows `parallel --tag`, which puts the host and a tab before each line. A row's label has a
/// tab after it too, so a host must first be seen before the start of a tool's output.
#[derive(Default)]
pub(super) struct Tags {
    families: HashSet<String>,
}

impl Tags {
    pub fn split<'a>(&mut self, line: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        let end = line.iter().position(|&byte| !is_login_byte(byte))?;
        let (host, text) = (&line[..end], line[end..].strip_prefix(b"\t")?);
        if !is_host_name(host) {
            return None;
        }
        let family = family(&host.to_str_lossy());
        if !self.families.contains(&family) {
            let is_start = stream::starts_output(text)
                || Title::find(text).is_some()
                || documents::starts(text)
                || failures::absence(split(text).0, text).is_some();
            is_start.then(|| self.families.insert(family))?;
        }
        Some((host, text))
    }
}

/// What `node01` and `node[17-19]` have in common.
pub(super) fn family(host: &str) -> String {
    host.chars().take_while(|c| !c.is_ascii_digit() && *c != '[').collect()
}

/// `user@host` names a host too.
fn is_login_byte(byte: u8) -> bool {
    input::is_host_byte(byte) || byte == b'@'
}

/// A name or an IPv4 address, and so no line number, date or GPU.
fn is_host_name(word: &[u8]) -> bool {
    is_host(word)
        && !word.starts_with(b"GPU")
        && !starts_with_gpu(word)
        && word.iter().all(|&byte| is_login_byte(byte))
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
