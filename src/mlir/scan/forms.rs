//! Remembers how lines were laid out. Most differ from an earlier one only in their digits.

use std::hash::{BuildHasher, Hasher};

use hashbrown::DefaultHashBuilder;

use super::plain::{is_plain, lanes_from};
use super::starts::{Head, awaits_dictionary, may_await_name, opens_region};
use super::statement::Listener;
use crate::text::lanes::{LANES, Lanes, bits, without_digits};
use crate::text::split_around;

/// The table grows with the misses, since filling a large one costs more than reading a small file.
const FEWEST_SLOTS: usize = 128;
const MOST_SLOTS: usize = 16384;

/// What follows an op's name, or the brace that ends a region.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Rest {
    /// It must be scanned.
    #[default]
    Unknown,
    Plain,
    /// It is plain up to a last ` {` or ` ({`, and the next line tells what that opens.
    Brace,
    RoundAndBrace,
}

#[derive(Clone, Copy, Default)]
pub(super) struct LineForm {
    indent: u32,
    /// Its places count from the end of the indent.
    pub head: Option<Head>,
    pub rest: Rest,
    /// Whether it ends with `=`, as results do whose op is on the next line.
    pub is_unfinished: bool,
    /// Whether it is a plain op that waits for nothing, so that a line that `ends_op` ends it.
    pub is_whole_op: bool,
    pub ends_op: bool,
    /// Whether a brace at the end of the line before opens a region.
    pub is_inside_region: bool,
    /// If it is a block's label, its length without the comment.
    pub label_length: Option<u16>,
}

impl LineForm {
    pub fn indent(&self) -> usize {
        self.indent as usize
    }

    fn of(whole: &[u8], listener: &mut impl Listener) -> Self {
        let line = whole.trim_ascii_start();
        let indent = (whole.len() - line.len()) as u32;
        let head = Head::read(line).map(|head| {
            let name = head.name(line);
            // Lines of one form may differ in any digit.
            let is_fixed = head.is_unmistakable(line) && !name.iter().any(u8::is_ascii_digit);
            head.with_number(is_fixed.then(|| listener.number_op(name)))
        });
        let is_unfinished = line.trim_ascii_end().ends_with(b"=");
        let start = head.map(|head| head.end()).or(line.starts_with(b"}").then_some(1));
        let (plain, rest) = match line {
            [plain @ .., b' ', b'(', b'{'] => (plain, Rest::RoundAndBrace),
            [plain @ .., b' ', b'{']
                if !awaits_dictionary(plain.strip_prefix(b"}").unwrap_or(plain)) =>
            {
                (plain, Rest::Brace)
            }
            _ => (line, Rest::Plain),
        };
        let is_plain = start.is_some_and(|start| start <= plain.len() && is_plain(plain, start));
        let rest = if is_plain { rest } else { Rest::Unknown };
        let is_whole_op = head.is_some() && rest == Rest::Plain && !may_await_name(line);
        let label_length = label_length(line);
        let ends_op = (start.is_some() || label_length.is_some()) && !is_unfinished;
        Self {
            indent,
            head,
            rest,
            is_unfinished,
            is_whole_op,
            ends_op,
            is_inside_region: opens_region(line, true),
            label_length,
        }
    }
}

/// `^bb1(%i: index):`, after which printers may list the predecessors.
fn label_length(line: &[u8]) -> Option<u16> {
    line.strip_prefix(b"^bb")?;
    let (label, comment) = split_around(line, "//").unwrap_or((line, b""));
    let is_usual = label.trim_ascii_end().ends_with(b":")
        && is_plain(label, 0)
        && !comment.contains(&b'-')
        && !comment.contains(&b'*');
    is_usual.then(|| label.len().try_into().ok())?
}

pub(super) struct LineForms {
    /// Each with the hash of its line, in which all digits count as the same. A power of two.
    slots: Vec<(u64, LineForm)>,
    misses: usize,
    hasher: DefaultHashBuilder,
}

impl LineForms {
    pub fn new() -> Self {
        Self {
            slots: vec![Default::default(); FEWEST_SLOTS],
            misses: 0,
            hasher: Default::default(),
        }
    }

    /// The first line of `text`, without its newline. One pass finds its end and its hash.
    #[inline(always)]
    pub fn first_line<'a>(
        &mut self,
        text: &'a [u8],
        listener: &mut impl Listener,
    ) -> (&'a [u8], &LineForm) {
        let (mut hasher, mut length) = (self.hasher.build_hasher(), 0);
        let (last, newlines) = loop {
            let Some(chunk) = text[length..].first_chunk() else {
                let chunk = padded(&text[length..]);
                break (without_digits(&chunk), newlines_in(&chunk));
            };
            match newlines_in(chunk) {
                0 => hasher.write_u128(bytemuck::cast(without_digits(chunk))),
                newlines => break (without_digits(chunk), newlines),
            }
            length += LANES;
        };
        let end = newlines.trailing_zeros() as usize;
        hasher.write_u128(bytemuck::cast(last & !lanes_from(end)));
        let (line, hash) = (&text[..length + end], hasher.finish());
        let mut slot = self.slot(hash);
        if self.slots[slot].0 != hash {
            slot = self.remember(hash, line, listener);
        }
        (line, &self.slots[slot].1)
    }

    fn slot(&self, hash: u64) -> usize {
        hash as usize & (self.slots.len() - 1)
    }

    #[cold]
    fn remember(&mut self, hash: u64, line: &[u8], listener: &mut impl Listener) -> usize {
        self.misses += 1;
        if self.misses * 4 > self.slots.len() && self.slots.len() < MOST_SLOTS {
            // Each form is then in the slot that its hash leads to, and in one that it does not.
            self.slots.extend_from_within(..);
        }
        let slot = self.slot(hash);
        self.slots[slot] = (hash, LineForm::of(line, listener));
        slot
    }
}

fn newlines_in(chunk: &[u8; LANES]) -> u32 {
    bits(Lanes::new(chunk).are_any_of(b"\n"))
}

#[cold]
fn padded(end: &[u8]) -> [u8; LANES] {
    let mut chunk = [b'\n'; LANES];
    chunk[..end.len()].copy_from_slice(end);
    chunk
}
