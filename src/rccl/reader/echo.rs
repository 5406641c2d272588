//! Knows `rcclsum`'s own output within a log, where `rcclrun` or a batch script has left it.
//! It quotes errors and exits, which must not count again.

use bstr::ByteSlice;

use crate::input::Prefix;

/// The tables that quote a log's errors and exits.
const TABLES: [&str; 3] = ["verdict", "timeline", "findings"];

#[derive(Clone, Default)]
pub(super) struct Echo {
    /// The last line that was looked at.
    line: u64,
    /// Whether that stands under the title of a table.
    pub is_in_table: bool,
}

impl Echo {
    /// `before` ends with the lines before this one, if they were not given here.
    pub fn includes(&mut self, line: u64, body: &[u8], before: &[u8]) -> bool {
        let is_next = line - std::mem::replace(&mut self.line, line) <= 1;
        if !is_indented(body) {
            self.is_in_table = is_title(body);
        } else if !is_next {
            let mut earlier = before.lines().rev().map(|line| Prefix::split(line).body);
            self.is_in_table = earlier.find(|body| !is_indented(body)).is_some_and(is_title);
        }
        self.is_in_table || is_own_row(body)
    }
}

/// False if `body` is no part of our output, whatever came before.
pub(super) fn may_include(body: &[u8]) -> bool {
    is_indented(body) || is_title(body) || is_own_row(body)
}

fn is_indented(body: &[u8]) -> bool {
    body.starts_with(b" ")
}

fn is_title(body: &[u8]) -> bool {
    after_name(body).is_some_and(|rest| rest.starts_with(b": "))
}

/// Of TSV or JSON lines.
pub(crate) fn is_own_row(body: &[u8]) -> bool {
    let (name, end) =
        body.strip_prefix(b"{\"table\":\"").map_or((body, b"\t"), |rest| (rest, b"\""));
    after_name(name).is_some_and(|rest| rest.starts_with(end))
}

fn after_name(body: &[u8]) -> Option<&[u8]> {
    TABLES.iter().find_map(|name| body.strip_prefix(name.as_bytes()))
}
