//! Remembers how lines were laid out. Most differ from an earlier one only in their digits.

use std::hash::{BuildHasher, Hasher};

use hashbrown::DefaultHashBuilder;
use wide::u8x16;

use super::plain::is_plain;
use super::starts::{Head, awaits_dictionary};
use crate::text::lanes::{LANES, Lanes};

const REMEMBERED: usize = 2048;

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
    pub head: Option<Head>,
    pub rest: Rest,
    /// Whether it ends with `=`, as results do whose op is on the next line.
    pub is_unfinished: bool,
}

impl LineForm {
    /// `line` is not indented.
    fn of(line: &[u8]) -> Self {
        let (head, is_unfinished) = (Head::read(line), line.trim_ascii_end().ends_with(b"="));
        let start = head.map(|head| head.end).or(line.starts_with(b"}").then_some(1));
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
        Self { head, rest: if is_plain { rest } else { Rest::Unknown }, is_unfinished }
    }
}

pub(super) struct LineForms {
    /// Each with the hash of its line, in which all digits count as the same.
    remembered: Vec<(u64, LineForm)>,
    hasher: DefaultHashBuilder,
}

impl LineForms {
    pub fn new() -> Self {
        Self { remembered: vec![Default::default(); REMEMBERED], hasher: Default::default() }
    }

    /// `line` is not indented.
    #[inline(always)]
    pub fn of(&mut self, line: &[u8]) -> LineForm {
        let Some(last) = line.last_chunk::<LANES>() else { return LineForm::of(line) };
        let mut hasher = self.hasher.build_hasher();
        hasher.write_usize(line.len());
        let mut add = |chunk: &[u8; LANES]| {
            let lanes = Lanes::new(chunk);
            let masked = u8x16::new(*chunk) & !(lanes.are_digits() & u8x16::splat(0x0F));
            hasher.write_u128(u128::from_ne_bytes(masked.to_array()));
        };
        line.as_chunks().0.iter().for_each(&mut add);
        add(last);
        let hash = hasher.finish();
        let slot = &mut self.remembered[hash as usize % REMEMBERED];
        if slot.0 != hash {
            *slot = (hash, LineForm::of(line));
        }
        slot.1
    }
}
