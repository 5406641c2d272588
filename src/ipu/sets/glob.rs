//! Python's `fnmatch`, with `*` appended. The usual glob crates differ from it in braces,
//! backslashes, `[^` and unclosed brackets, and real lists rely on those being literal.

use bstr::ByteSlice;
use memchr::memmem;

enum Token {
    Literal(Vec<u8>),
    /// One character. `?` is the negation of no range.
    Class {
        is_negated: bool,
        ranges: Vec<(char, char)>,
    },
}

pub(super) struct Glob {
    /// What must stand at the start, and then what follows each `*`.
    segments: Vec<Vec<Token>>,
}

impl Glob {
    pub fn new(pattern: &[u8], is_substring: bool) -> Self {
        let (mut segments, mut tokens) = (Vec::new(), Vec::new());
        segments.extend(is_substring.then(Vec::new));
        let mut rest = pattern;
        while let [byte, after @ ..] = rest {
            rest = after;
            match (byte, tokens.last_mut()) {
                (b'*', _) => segments.push(std::mem::take(&mut tokens)),
                (b'?', _) => tokens.push(Token::Class { is_negated: true, ranges: Vec::new() }),
                (_, last) => match (class(after).filter(|_| *byte == b'['), last) {
                    (Some((class, after)), _) => {
                        tokens.push(class);
                        rest = after;
                    }
                    (None, Some(Token::Literal(literal))) => literal.push(*byte),
                    (None, _) => tokens.push(Token::Literal(vec![*byte])),
                },
            }
        }
        segments.push(tokens);
        Self { segments }
    }

    /// Pieces of text that every matching name holds.
    pub fn literals(&self) -> impl Iterator<Item = &[u8]> {
        self.segments.iter().flatten().filter_map(|token| match token {
            Token::Literal(literal) => Some(&literal[..]),
            Token::Class { .. } => None,
        })
    }

    /// With a `*` at the end, taking each segment as early as possible never needs undoing.
    pub fn matches(&self, name: &[u8]) -> bool {
        let Some((first, later)) = self.segments.split_first() else { return true };
        strip(first, name)
            .and_then(|rest| later.iter().try_fold(rest, |rest, segment| skip_past(segment, rest)))
            .is_some()
    }
}

/// The set whose `[` has just been read, and what follows it. None if no `]` ends it.
fn class(text: &[u8]) -> Option<(Token, &[u8])> {
    let is_negated = text.first() == Some(&b'!');
    let text = &text[usize::from(is_negated)..];
    let end = 1 + text.get(1..)?.find_byte(b']')?;
    let members: Vec<char> = text[..end].chars().collect();
    let (mut ranges, mut rest) = (Vec::new(), &members[..]);
    loop {
        let range;
        (range, rest) = match rest {
            [low, '-', high, rest @ ..] => ((*low, *high), rest),
            [only, rest @ ..] => ((*only, *only), rest),
            [] => return Some((Token::Class { is_negated, ranges }, &text[end + 1..])),
        };
        ranges.push(range);
    }
}

fn strip<'a>(tokens: &[Token], text: &'a [u8]) -> Option<&'a [u8]> {
    tokens.iter().try_fold(text, |text, token| match token {
        Token::Literal(literal) => text.strip_prefix(&literal[..]),
        Token::Class { is_negated, ranges } => {
            let (_, end, first) = text.char_indices().next()?;
            (ranges.iter().any(|&(low, high)| (low..=high).contains(&first)) != *is_negated)
                .then(|| &text[end..])
        }
    })
}

fn skip_past<'a>(tokens: &[Token], mut text: &'a [u8]) -> Option<&'a [u8]> {
    loop {
        if let Some(Token::Literal(literal)) = tokens.first() {
            text = &text[memmem::find(text, literal)?..];
        }
        if let Some(rest) = strip(tokens, text) {
            return Some(rest);
        }
        text = &text[text.char_indices().next()?.1..];
    }
}

/// A pattern that matches `name` itself.
pub(super) fn escape(name: &[u8]) -> Vec<u8> {
    let mut pattern = Vec::with_capacity(name.len());
    for &byte in name {
        match byte {
            b'*' | b'?' | b'[' => pattern.extend([b'[', byte, b']']),
            _ => pattern.push(byte),
        }
    }
    pattern
}
