//! Undoes what terminals, Windows and browsers do to text: escapes, CRLF and no-break spaces.

use memchr::memchr3;

const ESCAPE: u8 = 0x1B;
const NO_BREAK_SPACE: &[u8] = "\u{A0}".as_bytes();

/// `text` without colour codes, CRLF and no-break spaces. Clean text, the usual case, is not copied.
///
/// Every line stays a line, and a CR inside one (a progress bar) is kept.
pub(crate) fn clean<'a>(text: &'a [u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
    let mut next = memchr3(ESCAPE, b'\r', NO_BREAK_SPACE[0], text);
    if next.is_none() {
        return text;
    }
    scratch.clear();
    let mut rest = text;
    while let Some(at) = next {
        scratch.extend_from_slice(&rest[..at]);
        rest = &rest[at..];
        if rest[0] == ESCAPE {
            rest = &rest[escape_length(rest)..];
        } else if rest[0] != b'\r' {
            let is_space = rest.starts_with(NO_BREAK_SPACE);
            scratch.push(if is_space { b' ' } else { rest[0] });
            rest = &rest[1 + usize::from(is_space)..];
        } else {
            // Nested terminals (ssh -t, docker -t) each add a CR.
            rest = &rest[rest.iter().take_while(|&&byte| byte == b'\r').count()..];
            if rest.first() != Some(&b'\n') {
                scratch.push(b'\r');
            }
        }
        next = memchr3(ESCAPE, b'\r', NO_BREAK_SPACE[0], rest);
    }
    scratch.extend_from_slice(rest);
    scratch
}

/// The length of the ECMA-48 sequence at the start of `text`. It never includes a newline.
fn escape_length(text: &[u8]) -> usize {
    let run = |from: usize, low: u8, high: u8| {
        from + text[from..].iter().take_while(|byte| (low..=high).contains(byte)).count()
    };
    let with_final = |end: usize| end + usize::from(matches!(text.get(end), Some(0x30..=0x7E)));
    match text.get(1) {
        Some(b'[') => with_final(run(2, 0x20, 0x3F)),
        Some(b']') => {
            let end = run(2, 0x20, 0xFF);
            match text[end..] {
                [0x07, ..] => end + 1,
                [ESCAPE, b'\\', ..] => end + 2,
                // Not closed, so what follows is text.
                _ => 2,
            }
        }
        _ => with_final(run(1, 0x20, 0x2F)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_escapes_and_line_end_returns() {
        let cases: [(&[u8], &[u8]); 7] = [
            ("a\u{A0}µ".as_bytes(), "a µ".as_bytes()),
            (b"\x1b[1;32mok\x1b[0m\r\n", b"ok\n"),
            (b"a\r\r\nb\rc\n", b"a\nb\rc\n"),
            (b"\x1b]0;title\x07a\x1b(Bb", b"ab"),
            (b"\x1b]8;;url\x1b\\link", b"link"),
            (b"cut\x1b[3\nnext", b"cut\nnext"),
            (b"end\x1b", b"end"),
        ];
        for (dirty, want) in cases {
            assert_eq!(clean(dirty, &mut Vec::new()), want);
        }
    }
}
