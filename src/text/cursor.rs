//! Takes fields off the front of a byte slice.

use super::lanes;

/// Each method consumes what it returns. One that returns None or false consumes nothing.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text }
    }

    /// A cursor just past the first `marker` in `text`.
    #[inline]
    pub fn after(text: &'a [u8], marker: &str) -> Option<Self> {
        split_around(text, marker).map(|(_, rest)| Self::new(rest))
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub fn skip(&mut self, literal: &str) -> bool {
        match self.rest.split_at_checked(literal.len()) {
            Some((start, rest)) if start == literal.as_bytes() => self.rest = rest,
            _ => return false,
        }
        true
    }

    /// `skip`, for use with `?`.
    #[inline]
    pub fn expect(&mut self, literal: &str) -> Option<&mut Self> {
        self.skip(literal).then_some(self)
    }

    #[inline]
    pub fn take_while(&mut self, keeps: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().position(|&byte| !keeps(byte)).unwrap_or(self.rest.len());
        self.take(length)
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    pub fn skip_blanks(&mut self) -> &mut Self {
        self.take_while(|byte| byte == b' ' || byte == b'\t');
        self
    }

    /// The next run of bytes that are not blank; empty at the end.
    pub fn word(&mut self) -> &'a [u8] {
        self.skip_blanks().take_while(|byte| !byte.is_ascii_whitespace())
    }

    /// Decimal digits. None if there are none, or if they do not fit the type.
    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        self.digits::<10, T>()
    }

    /// Hexadecimal digits without `0x`.
    #[inline]
    pub fn hex<T: TryFrom<u64>>(&mut self) -> Option<T> {
        self.digits::<16, T>()
    }

    /// Decimal digits after an optional minus sign.
    pub fn signed(&mut self) -> Option<i64> {
        let mut ahead = *self;
        let sign = if ahead.skip("-") { -1 } else { 1 };
        let value = i64::try_from(sign * ahead.number::<i128>()?).ok()?;
        *self = ahead;
        Some(value)
    }

    #[inline(always)]
    fn digits<const RADIX: u8, T: TryFrom<u64>>(&mut self) -> Option<T> {
        let digit = |byte: u8| {
            if RADIX == 10 { byte.wrapping_sub(b'0') } else { DIGITS[usize::from(byte)] }
        };
        let (&first, mut rest) =
            self.rest.split_first().filter(|(first, _)| digit(**first) < RADIX)?;
        let mut value = u64::from(digit(first));
        while let [next, after @ ..] = rest
            && digit(*next) < RADIX
        {
            value = value.checked_mul(u64::from(RADIX))?.checked_add(u64::from(digit(*next)))?;
            rest = after;
        }
        let value = T::try_from(value).ok()?;
        self.rest = rest;
        Some(value)
    }
}

/// Each place where `marker` starts.
#[inline]
pub(crate) fn places_of<'a>(marker: &'a str, line: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let mut start = 0;
    std::iter::from_fn(move || {
        let at = start + lanes::find(&line[start..], marker.as_bytes())?;
        start = at + 1;
        Some(at)
    })
}

#[inline]
pub(crate) fn has(line: &[u8], marker: &str) -> bool {
    places_of(marker, line).next().is_some()
}

/// What stands before and after the first `marker`.
#[inline]
pub(crate) fn split_around<'a>(line: &'a [u8], marker: &str) -> Option<(&'a [u8], &'a [u8])> {
    places_of(marker, line).next().map(|at| (&line[..at], &line[at + marker.len()..]))
}

/// Each byte's value as a hexadecimal digit, or 255.
static DIGITS: [u8; 256] = {
    let mut values = [u8::MAX; 256];
    let mut byte = 0;
    while byte < 256 {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            values[byte] = value as u8;
        }
        byte += 1;
    }
    values
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_do_not_fit_are_refused_and_left() {
        let mut cursor = Cursor::new(b"18446744073709551616 ");
        assert_eq!((cursor.number::<u64>(), cursor.rest.len()), (None, 21));
        assert_eq!(Cursor::new(b"18446744073709551615").number(), Some(u64::MAX));
        assert_eq!(Cursor::new(b"256").number::<u8>(), None);
        assert_eq!(Cursor::new(b"1e7 ").hex(), Some(0x1e7_u32));
        assert_eq!(Cursor::new(b"-9223372036854775808").signed(), Some(i64::MIN));
    }
}
