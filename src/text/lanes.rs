//! Classifies sixteen bytes at a time. A loop over single bytes mispredicts the end of every name.

use wide::u8x16;

pub(crate) const LANES: usize = 16;

/// Sixteen bytes. Each method gives all ones in the lanes for which it holds.
#[derive(Clone, Copy)]
pub(crate) struct Lanes(u8x16);

impl Lanes {
    #[inline]
    pub fn new(bytes: &[u8; LANES]) -> Self {
        Self(u8x16::new(*bytes))
    }

    /// Those of `text` from `offset`, which must be there.
    #[inline]
    pub fn at(text: &[u8], offset: usize) -> Self {
        Self::new(text[offset..].first_chunk().expect("the caller has checked the length"))
    }

    #[inline]
    pub fn are_any_of<const N: usize>(self, bytes: &[u8; N]) -> u8x16 {
        let is = |byte: u8| self.0.cmp_eq(u8x16::splat(byte));
        bytes.iter().fold(u8x16::splat(0), |found, &byte| found | is(byte))
    }

    #[inline]
    pub fn are_within(self, low: u8, high: u8) -> u8x16 {
        let offsets = self.0 - u8x16::splat(low);
        offsets.min(u8x16::splat(high - low)).cmp_eq(offsets)
    }

    #[inline]
    pub fn are_letters(self) -> u8x16 {
        Self(self.0 | u8x16::splat(0x20)).are_within(b'a', b'z')
    }

    #[inline]
    pub fn are_digits(self) -> u8x16 {
        self.are_within(b'0', b'9')
    }
}

/// One bit for each lane, the first lowest.
#[inline]
pub(crate) fn bits(lanes: u8x16) -> u32 {
    lanes.move_mask() as u32
}

/// How many bytes at the start of `text` are of a class, which is given in both forms.
#[inline]
pub(crate) fn run_length(
    text: &[u8],
    lanes_are: impl Fn(Lanes) -> u8x16,
    byte_is: impl Fn(u8) -> bool,
) -> usize {
    let mut length = 0;
    while let Some(chunk) = text[length..].first_chunk() {
        let run = bits(lanes_are(Lanes::new(chunk))).trailing_ones() as usize;
        length += run;
        if run < LANES {
            return length;
        }
    }
    length + text[length..].iter().take_while(|&&byte| byte_is(byte)).count()
}

/// Where `marker` first starts. In one line, this is done before a general searcher is set up.
#[inline]
pub(crate) fn find(line: &[u8], marker: &[u8]) -> Option<usize> {
    let (last, starts) =
        (marker.len().checked_sub(1)?, (line.len() + 1).checked_sub(marker.len())?);
    let is_there = |&at: &usize| line[at..].starts_with(marker);
    let Some(last_chunk) = starts.checked_sub(LANES) else {
        return (0..starts).filter(|&at| line[at] == marker[0]).find(is_there);
    };
    let inner = usize::from(marker[0] == b' ' && last > 1);
    let outer = last - usize::from(marker[last] == b' ' && last > inner + 1);
    let (inners, outers) = (&line[inner..][..starts], &line[outer..][..starts]);
    let first_in = |start: usize, inners: &[u8; LANES], outers: &[u8; LANES]| {
        let has = |chunk, offset: usize| Lanes::new(chunk).are_any_of(&[marker[offset]]);
        let mut candidates = bits(has(inners, inner) & has(outers, outer));
        while candidates != 0 {
            let at = start + candidates.trailing_zeros() as usize;
            if is_there(&at) {
                return Some(at);
            }
            candidates &= candidates - 1;
        }
        None
    };
    let chunks = inners.as_chunks().0.iter().zip(outers.as_chunks().0);
    let found = chunks.enumerate().find_map(|(index, (a, b))| first_in(index * LANES, a, b));
    found.or_else(|| first_in(last_chunk, inners.last_chunk()?, outers.last_chunk()?))
}

/// Visits each place in `line` that `is_wanted` by its byte and the next. Blanks follow the last.
#[inline]
pub(crate) fn for_each_place(
    line: &[u8],
    is_wanted: impl Fn(Lanes, Lanes) -> u8x16,
    mut visit: impl FnMut(usize),
) {
    let wanted =
        |window: &[u8; LANES + 1]| bits(is_wanted(Lanes::at(window, 0), Lanes::at(window, 1)));
    let mut start = 0;
    while start < line.len() {
        let mut places = match (line[start..].first_chunk(), line.last_chunk()) {
            (Some(window), _) => wanted(window),
            (None, Some(end)) => {
                let end: &[u8; LANES] = end;
                let next = (u128::from_le_bytes(*end) >> 8 | u128::from(b' ') << 120).to_le_bytes();
                bits(is_wanted(Lanes::new(end), Lanes::new(&next))) >> (start + LANES - line.len())
            }
            (None, None) => {
                let mut padded = [b' '; LANES + 1];
                padded[..line.len()].copy_from_slice(line);
                wanted(&padded) & ((1 << line.len()) - 1)
            }
        };
        while places != 0 {
            visit(start + places.trailing_zeros() as usize);
            places &= places - 1;
        }
        start += LANES;
    }
}

/// Every digit becomes a nine, and no other byte does. No byte becomes a zero.
#[inline]
pub(crate) fn without_digits(chunk: &[u8; LANES]) -> u8x16 {
    (u8x16::new(*chunk) - u8x16::splat(b'0')).max(u8x16::splat(9))
}

/// `a == b`, without the call that costs more than comparing two short names.
#[inline]
pub(crate) fn is_same(a: &[u8], b: &[u8]) -> bool {
    #[inline]
    fn ends_match<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            2..=3 => ends_match::<2>(a, b),
            4..=8 => ends_match::<4>(a, b),
            9..=16 => ends_match::<8>(a, b),
            17..=32 => ends_match::<16>(a, b),
            33..=64 => ends_match::<32>(a, b),
            _ => a == b,
        }
}

/// A key that looks up a boxed name by `is_same`.
#[derive(Hash)]
pub(crate) struct ShortName<'a>(pub &'a [u8]);

impl hashbrown::Equivalent<Box<[u8]>> for ShortName<'_> {
    #[inline]
    fn equivalent(&self, kept: &Box<[u8]>) -> bool {
        is_same(self.0, kept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_is_found_at_any_place_among_near_misses() {
        for marker in ["x", " y", " of ", "[rank", "Traceback (most recent call last)"] {
            let near_miss = format!("{}_", &marker[..marker.len() - 1]).repeat(70);
            for length in 0..70 {
                for at in 0..=length {
                    let line = format!("{}{marker}{}", &near_miss[..at], &near_miss[at..length]);
                    assert_eq!(find(line.as_bytes(), marker.as_bytes()), line.find(marker));
                }
                let line = &near_miss[..length];
                assert_eq!(find(line.as_bytes(), marker.as_bytes()), line.find(marker));
            }
        }
    }

    #[test]
    fn a_pair_is_visited_once_at_any_place_in_a_line_of_any_length() {
        for (length, at) in (1..70).flat_map(|length| (0..length).map(move |at| (length, at))) {
            let (mut line, mut places) = (b"a".repeat(length), Vec::new());
            line[at] = b' ';
            let is_pair =
                |lanes: Lanes, next: Lanes| lanes.are_any_of(b"a") & next.are_any_of(b" ");
            for_each_place(&line, is_pair, |place| places.push(place));
            let ends_in_pair = (at + 1 < length).then_some(length - 1);
            assert_eq!(places, Vec::from_iter(at.checked_sub(1).into_iter().chain(ends_in_pair)));
        }
    }

    #[test]
    fn names_differ_at_any_byte() {
        for length in 0..70 {
            let name = vec![b'a'; length];
            assert!(is_same(&name, &name) && !is_same(&name, &[&name[..], b"a"].concat()));
            for at in 0..length {
                let mut other = name.clone();
                other[at] = b'b';
                assert!(!is_same(&name, &other), "byte {at} of {length}");
            }
        }
    }
}
