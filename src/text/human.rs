//! Numbers and text as people read them.

use std::borrow::Cow;
use std::fmt::Write;

use bstr::ByteSlice;

/// `1234567` as `1,234,567`.
pub(crate) fn count(value: i128) -> String {
    let digits = value.unsigned_abs().to_string();
    let mut text = String::from(if value < 0 { "-" } else { "" });
    for (index, digit) in digits.char_indices() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1536` as `1.5 KiB`. A size without a decimal is exact.
pub(crate) fn bytes(value: i128) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = (value.unsigned_abs().max(1).ilog2() as usize / 10).min(UNITS.len() - 1);
    let (unit, name) = (1_i128 << (10 * power), UNITS[power]);
    if value % unit == 0 {
        format!("{} {name}", value / unit)
    } else {
        format!("{:.1} {name}", value as f64 / unit as f64)
    }
}

/// `1 rank`, `2 ranks`.
pub(crate) fn counted(amount: impl TryInto<i128>, noun: &str) -> String {
    let amount = amount.try_into().unwrap_or(i128::MAX);
    format!("{} {noun}{}", count(amount), if amount == 1 { "" } else { "s" })
}

/// `text` with everything that could steer a terminal spelt out.
pub(crate) fn printable(text: &[u8]) -> Cow<'_, str> {
    let reorders = |c: char| matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    let text = text.to_str_lossy();
    if !text.contains(|c: char| c.is_control() || reorders(c)) {
        return text;
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' | '\n' | '\r' => safe.extend(c.escape_default()),
            _ if c.is_control() => _ = write!(safe, "\\x{:02x}", u32::from(c)),
            _ if reorders(c) => safe.extend(c.escape_unicode()),
            _ => safe.push(c),
        }
    }
    Cow::Owned(safe)
}

/// Reads back what `count` writes, or plain digits.
pub(crate) fn parse_count(text: &str) -> Result<u64, String> {
    let is_grouped = text.split(',').skip(1).all(|group| group.len() == 3);
    text.replace(',', "")
        .parse()
        .ok()
        .filter(|_| is_grouped)
        .ok_or_else(|| "expected a whole number".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_get_separators_and_units() {
        assert_eq!([0, 999, 1000, -1234567].map(count), ["0", "999", "1,000", "-1,234,567"]);
        assert_eq!([0, 1023, 1536, 1 << 30].map(bytes), ["0 B", "1023 B", "1.5 KiB", "1 GiB"]);
    }

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(printable(b"a\x07\t\xc2\x9b\xff"), "a\\x07\\t\\x9b\u{fffd}");
    }
}
