//! What launchers, CI systems and loggers put before each line of IR.

use bstr::ByteSlice;

use super::starts::{Head, is_start};
use crate::input::{Prefix, Shape, is_host_byte};

const MOST_STACKED: usize = 4;
const LONGEST_GUESS: usize = 256;

#[derive(Default)]
pub(super) struct Prefixes {
    /// Those of the last statement, if it had any. The next line's tend to differ only in digits.
    last: Option<Vec<u8>>,
    /// Other text that stood before IR. It is a prefix once the next line has it too.
    guess: Vec<u8>,
    guess_line: u64,
    is_guess_outside: bool,
    is_guess_confirmed: bool,
}

impl Prefixes {
    /// Whether the last statement had no prefix.
    pub fn are_absent(&self) -> bool {
        self.last.is_none()
    }

    /// `line` without the prefixes of the last statement, at less cost than `strip`.
    pub fn strip_last<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        let last = self.last.as_ref()?;
        let (start, rest) = line.split_at_checked(last.len())?;
        let is_alike = start.iter().zip(last).fold(true, |is_alike, (a, b)| {
            is_alike & ((a == b) | a.is_ascii_digit() & b.is_ascii_digit())
        });
        (is_alike && rest.find_byte(b'\r').is_none()).then(|| rest.trim_ascii_start())
    }

    /// A wrapped op's `[0, 0]` looks like a prefix, so one must first be seen before a statement.
    pub fn strip<'a>(&mut self, whole: &'a [u8], number: u64) -> &'a [u8] {
        let (mut line, mut after_first) = (whole, None);
        for _ in 0..MOST_STACKED {
            if is_start(line) {
                return self.found(whole, line);
            }
            let Some(rest) = without_known(line) else { break };
            after_first = after_first.or(Some(rest));
            line = rest;
        }
        if let Some(rest) = without_alike(whole, &self.guess) {
            // Within a region, the lead may be the end of a wrapped op, so it takes more evidence.
            self.is_guess_confirmed |=
                number == self.guess_line + 1 && (self.is_guess_outside || is_start(rest));
            if self.is_guess_confirmed {
                return if is_start(rest) { self.found(whole, rest) } else { rest };
            }
        }
        if let Some(op) = whole.find_byte(b'%').map(|at| &whole[at..])
            && Head::read(op).is_some_and(|head| head.has_dialect)
        {
            self.guess(whole, op, number, false);
        }
        after_first.filter(|_| self.last.is_some()).unwrap_or(whole)
    }

    /// `ir` is the end of `whole`, and starts a statement, perhaps outside any region.
    pub fn guess(&mut self, whole: &[u8], ir: &[u8], number: u64, is_outside: bool) {
        let lead = whole[..whole.len() - ir.len()].trim_ascii_end();
        if (1..=LONGEST_GUESS).contains(&lead.len()) {
            lead.clone_into(&mut self.guess);
            (self.guess_line, self.is_guess_outside) = (number, is_outside);
            self.is_guess_confirmed = false;
        }
    }

    fn found<'a>(&mut self, whole: &[u8], statement: &'a [u8]) -> &'a [u8] {
        match whole[..whole.len() - statement.len()].trim_ascii_end() {
            [] => self.last = None,
            prefixes => prefixes.clone_into(self.last.get_or_insert_default()),
        }
        statement
    }
}

/// `line` without `prefix`, in which numbers and padding may have changed.
fn without_alike<'a>(line: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    let varies = |byte: &u8| byte.is_ascii_digit() || *byte == b' ';
    let run = |text: &[u8]| text.iter().take_while(|byte| varies(byte)).count();
    let (mut line, mut prefix) = (line, Some(prefix).filter(|prefix| !prefix.is_empty())?);
    while let Some(wanted) = prefix.first() {
        let (ours, theirs) = match line.first()? {
            byte if varies(byte) && varies(wanted) => (run(prefix), run(line)),
            byte if byte == wanted => (1, 1),
            _ => return None,
        };
        (prefix, line) = (&prefix[ours..], &line[theirs..]);
    }
    Some(line.trim_ascii_start())
}

/// `line` without one prefix, a progress bar, or the byte order mark of a joined file.
fn without_known(line: &[u8]) -> Option<&[u8]> {
    let length = match line {
        [0xEF, 0xBB, 0xBF, ..] => 3,
        _ => match line.rfind_byte(b'\r') {
            Some(at) => at + 1,
            None => line.len() - Prefix::first(line).filter(is_no_ir)?.body.len(),
        },
    };
    Some(line[length..].trim_ascii_start())
}

fn is_no_ir(prefix: &Prefix<'_>) -> bool {
    match prefix.shape {
        Shape::Label | Shape::Column | Shape::Tab => {
            prefix.name.iter().all(|&byte| is_host_byte(byte))
        }
        Shape::GluedLabel | Shape::Quote => false,
        _ => !prefix.name.contains(&b'%'),
    }
}
