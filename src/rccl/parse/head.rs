//! `host:pid:tid [dev]`, read backwards from the marker because anything may stand before it.

use crate::input::{Prefix, is_host_byte};
use crate::text::Cursor;
use crate::text::lanes::{LANES, Lanes, bits};

/// `host:pid:tid [dev]`. Reports often redact all but `[dev]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Head<'a> {
    /// `host:pid`, or nothing. Text glued on in front looks like part of the host.
    pub who: &'a [u8],
    /// The digits of the thread id, which few records need as a number.
    thread: &'a [u8],
    pub device: Option<u32>,
    /// The `file:line` of a WARN or TRACE record.
    pub source: &'a [u8],
    /// False if there was not even a `[dev]`.
    pub is_present: bool,
}

impl<'a> Head<'a> {
    /// `before_info`, with a short cut for the usual layout.
    #[inline]
    pub(super) fn before_info_fast(text: &'a [u8]) -> (&'a [u8], Self) {
        if let [process @ .., b' ', b'[', digit @ b'0'..=b'9', b']', b' '] = text
            && let head = (Self {
                device: Some(u32::from(digit - b'0')),
                is_present: true,
                ..Self::default()
            })
            && let Some(found) = head.with_process(process)
        {
            return found;
        }
        Self::before_info(text)
    }

    /// Splits the text before an INFO marker into what leads up to the head, and the head.
    pub(super) fn before_info(text: &'a [u8]) -> (&'a [u8], Self) {
        let trimmed = text.trim_ascii_end();
        match device(trimmed).or_else(|| device(without_thread_name(trimmed)?)) {
            Some((rest, device)) => {
                let head = Self { device, is_present: true, ..Self::default() };
                head.with_process(rest.trim_ascii_end()).unwrap_or((rest, head))
            }
            None => (text, Self::default()),
        }
    }

    /// The same for WARN and TRACE, which put a time, a place or a function after the head.
    pub(super) fn before_located(text: &'a [u8]) -> (&'a [u8], Self) {
        let (mut rest, mut source) = (text.trim_ascii_end(), &b""[..]);
        // The usual place is one word that ends in its line's number.
        let (before, place) = rest.split_at(name_start(rest, rest.len(), b"/:"));
        if before.ends_with(b"] ")
            && trailing_digits(place).is_some_and(|(file, _)| file.ends_with(b":"))
            && let (lead, head @ Self { is_present: true, .. }) = Self::before_info_fast(before)
        {
            return (lead, Self { source: place, ..head });
        }
        // A plugin may give a whole C++ signature as its place.
        for _ in 0..MAX_SOURCE_WORDS {
            if let (lead, head @ Self { is_present: true, .. }) = Self::before_info(rest) {
                let signature = text[rest.len()..].trim_ascii();
                let source = if source.contains(&b'(') || source.contains(&b')') {
                    signature
                } else {
                    source
                };
                return (lead, Self { source, ..head });
            }
            let start = rest.iter().rposition(u8::is_ascii_whitespace).map_or(0, |at| at + 1);
            if rest[start..].contains(&b':') {
                source = &rest[start..];
            }
            rest = rest[..start].trim_ascii_end();
        }
        (text, Self::default())
    }

    /// The same for CALL records, which have no `[dev]`.
    pub(super) fn before_call(text: &'a [u8]) -> (&'a [u8], Self) {
        let head = Self { is_present: true, ..Self::default() };
        head.with_process(text.trim_ascii_end()).unwrap_or_else(|| Self::before_info(text))
    }

    #[inline(always)]
    fn with_process(self, text: &'a [u8]) -> Option<(&'a [u8], Self)> {
        let (rest, thread) = trailing_digits(text)?;
        let through_pid = rest.strip_suffix(b":")?;
        let through_host = trailing_digits(through_pid)?.0.strip_suffix(b":")?;
        let start = name_start(text, through_host.len(), b"");
        let start = start.max(through_host.len().saturating_sub(MAX_HOST_BYTES));
        let head = Self { who: &through_pid[start..], thread, ..self };
        (start < through_host.len()).then_some((&text[..start], head))
    }

    pub fn tid(&self) -> u32 {
        Cursor::new(self.thread).number().unwrap_or(0)
    }

    /// The host and the pid of `who`.
    pub fn split(who: &[u8]) -> (&[u8], Option<u32>) {
        match trailing_digits(who) {
            Some(([host @ .., b':'], pid)) => (host, Cursor::new(pid).number()),
            _ => (who, None),
        }
    }

    /// Each `host:pid` in `text` that goes on as a head does. UCX and MPI bracket theirs.
    pub fn fragments(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        memchr::memchr_iter(b':', text).filter_map(|colon| {
            let mut after = Cursor::new(&text[colon + 1..]);
            let end = colon + 1 + after.take_while(|byte| byte.is_ascii_digit()).len();
            if end == colon + 1 || !after.skip(":") {
                return None;
            }
            let before = text[..colon].iter().rposition(|&byte| !is_host_byte(byte));
            let is_bracketed = before.is_some_and(|at| text[at] == b'[');
            (!is_bracketed).then(|| &text[before.map_or(0, |at| at + 1)..end])
        })
    }

    /// Whether `lead` ends as a launcher's prefix does, so that the host after it stands alone.
    #[inline]
    pub(super) fn stands_alone(&self, lead: &[u8]) -> bool {
        Prefix::may_end(lead) && !matches!(self.who.first(), Some(b'-' | b'.'))
    }
}

const MAX_SOURCE_WORDS: usize = 48;
const MAX_HOST_BYTES: usize = 255;

/// Where the name that ends at `end` starts. It has the bytes of a host's, and `others`.
#[inline(always)]
fn name_start<const N: usize>(text: &[u8], mut end: usize, others: &[u8; N]) -> usize {
    while let start = end.saturating_sub(LANES)
        && let Some(lanes) = text[start..].first_chunk().map(Lanes::new)
        && end > 0
    {
        let marks = lanes.are_any_of(b"-_.") | lanes.are_any_of(others);
        let inside = bits(lanes.are_letters() | lanes.are_digits() | marks);
        match (!inside & ((1 << (end - start)) - 1)).checked_ilog2() {
            Some(last_outside) => return start + last_outside as usize + 1,
            None => end = start,
        }
    }
    let is_outside = |byte: &u8| !is_host_byte(*byte) && !others.contains(byte);
    text[..end].iter().rposition(is_outside).map_or(0, |at| at + 1)
}

#[inline(always)]
fn trailing_digits(text: &[u8]) -> Option<(&[u8], &[u8])> {
    const EACH: u64 = u64::MAX / 0xFF;
    // A pid has at most seven digits, so one word usually holds its start.
    let others = text.last_chunk().map_or(0, |&last| {
        let offsets = u64::from_le_bytes(last) ^ (EACH * u64::from(b'0'));
        (((offsets & (EACH * 0x7F)) + EACH * (0x80 - 10)) | offsets) & (EACH * 0x80)
    });
    let start = match others {
        0 => text.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1),
        _ => text.len() - others.leading_zeros() as usize / 8,
    };
    (start < text.len()).then(|| text.split_at(start))
}

/// Takes `[3]` off the end. A thread with no device prints `[-1]`.
#[inline]
fn device(text: &[u8]) -> Option<(&[u8], Option<u32>)> {
    match trailing_digits(text.strip_suffix(b"]")?)? {
        ([rest @ .., b'['], digits) => Some((rest, Some(Cursor::new(digits).number()?))),
        ([rest @ .., b'[', b'-'], _) => Some((rest, None)),
        _ => None,
    }
}

/// Takes off the `[main]` that some forks put after `[dev]`.
fn without_thread_name(text: &[u8]) -> Option<&[u8]> {
    let name = text.strip_suffix(b"]")?;
    Some(
        &name[..name
            .iter()
            .rposition(|&byte| !is_host_byte(byte))
            .filter(|&at| name[at] == b'[')?],
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_of_any_length_ends_at_any_byte_that_no_host_has() {
        for (byte, length) in (0..=u8::MAX).flat_map(|byte| (0..40).map(move |n| (byte, n))) {
            let text = [&b" "[..], &[byte], &b"a".repeat(length), b":1234:5678"].concat();
            let start = if byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) { 1 } else { 2 };
            assert_eq!(name_start(&text, 2 + length, b""), start, "{byte} before {length}");
        }
    }
}
