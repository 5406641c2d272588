//! Open MPI forwards output in pieces that can end inside a line, and puts a tag before each.
//! This gives every piece back to its own rank's stream.

use std::sync::LazyLock;

use bstr::ByteSlice;
use indexmap::IndexMap;
use memchr::memmem::Finder;
use memchr::{memchr, memrchr};

use super::block::{Block, BlockEnd, Sink, hand_on};
use super::buffer::MAX_LINE_BYTES;
use crate::error::Result;
use crate::text::{Cursor, Time};

const TAG_MIDDLE: &str = "]<std";
static TAG: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(TAG_MIDDLE));
/// Open MPI 5 puts the launcher's host and pid in the brackets.
const LONGEST_TAG: usize = 128;
/// What `--timestamp-output` puts before a tag: `Fri Dec 25 05:26:06 2026`.
const TIME_BYTES: usize = 24;

#[derive(Default)]
pub(super) struct Pieces {
    /// By tag, the start of the line that a stream has not ended yet, with its tag.
    unfinished: IndexMap<Vec<u8>, Vec<u8>, hashbrown::DefaultHashBuilder>,
    joined: Vec<u8>,
    /// Whether the last block ended within a line.
    is_mid_line: bool,
}

/// The places of a tag in its line.
#[derive(Clone, Copy)]
struct Tag {
    /// Where its time starts, if it has one.
    start: usize,
    bracket: usize,
    end: usize,
}

impl Pieces {
    /// Whether some line has two tags.
    pub fn are_in(text: &[u8]) -> bool {
        let mut line_end = 0;
        TAG.find_iter(text).any(|at| {
            let is_second = at < line_end;
            line_end = memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
            is_second
        })
    }

    pub fn is_idle(&self) -> bool {
        self.unfinished.is_empty()
    }

    /// Each line gives one line, that of its last piece, so that line numbers stay.
    pub fn rejoin(&mut self, block: Block<'_>, sink: &mut Sink<'_>) -> Result<()> {
        self.is_mid_line = block.end != BlockEnd::Newline;
        if block.end == BlockEnd::Split || self.is_idle() && !Self::are_in(block.text) {
            return sink(block);
        }
        self.joined.clear();
        block.text.lines_with_terminator().for_each(|line| self.take_line(line));
        hand_on(&self.joined, block.end, sink)
    }

    /// The lines that their ranks never ended. The last lacks its newline.
    pub fn take_unfinished(&mut self) -> Vec<u8> {
        let lines = bstr::join("\n", std::mem::take(&mut self.unfinished).values());
        if self.is_mid_line && !lines.is_empty() { [b"\n", &lines[..]].concat() } else { lines }
    }

    fn take_line(&mut self, line: &[u8]) {
        let mut tags = TAG.find_iter(line).filter_map(|at| Tag::around(line, at)).peekable();
        let mut done = tags.peek().map_or(line.len(), |first| first.start);
        self.joined.extend_from_slice(&line[..done]);
        while let Some(tag) = tags.next() {
            let start = done;
            done = tags.peek().map_or(line.len(), |next| next.start.max(tag.end));
            let name = &line[tag.bracket..tag.end];
            let mut text = self.unfinished.swap_remove(name).unwrap_or_default();
            text.extend_from_slice(&line[if text.is_empty() { start } else { tag.end }..done]);
            if tags.peek().is_none() {
                self.joined.append(&mut text);
            } else if text.len() > MAX_LINE_BYTES {
                // A progress bar that never ends its line.
                self.joined.append(&mut text);
                self.joined.push(b'\r');
            } else {
                self.unfinished.insert(name.to_vec(), text);
            }
        }
    }
}

impl Tag {
    /// `close` is the place of the `]` in `[1,3]<stdout>:`.
    fn around(line: &[u8], close: usize) -> Option<Self> {
        let near = close.saturating_sub(LONGEST_TAG);
        let bracket = near + memrchr(b'[', &line[near..close])?;
        let (job, rank) = line[bracket + 1..close].rsplit_once_str(",")?;
        let mut after = Cursor::new(&line[close + 1..]);
        let is_tag = !rank.is_empty()
            && rank.iter().all(u8::is_ascii_digit)
            && !job.contains(&b']')
            && (after.skip("<stdout>:") || after.skip("<stderr>:"));
        if job.contains(&b'@') {
            after.skip(" ");
        }
        let has_time = |start: &usize| {
            let mut before = Cursor::new(&line[*start..bracket]);
            before.rest[0].is_ascii_uppercase()
                && Time::take(&mut before).is_some()
                && before.is_empty()
        };
        let start = bracket.checked_sub(TIME_BYTES).filter(has_time).unwrap_or(bracket);
        is_tag.then_some(Self { start, bracket, end: line.len() - after.rest.len() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rejoined(text: &str) -> String {
        let (mut pieces, mut out) = (Pieces::default(), Vec::new());
        let mut sink = |block: Block<'_>| {
            out.extend_from_slice(block.text);
            Ok(())
        };
        pieces.rejoin(Block { text: text.as_bytes(), end: BlockEnd::Newline }, &mut sink).unwrap();
        out.extend(pieces.take_unfinished());
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn each_piece_goes_back_to_its_own_stream() {
        assert_eq!(
            rejoined("[1,0]<stdout>:ab[1,1]<stdout>:x\n[1,0]<stdout>:c[1,0]<stdout>:d\n"),
            "[1,1]<stdout>:x\n[1,0]<stdout>:abcd\n"
        );
        assert_eq!(
            rejoined("[1,0]<stdout>:last words[1,0]<stderr>:x\n"),
            "[1,0]<stderr>:x\n[1,0]<stdout>:last words"
        );
        let time = "Fri Dec 25 05:26:06 2026";
        assert_eq!(
            rejoined(&format!("{time}[1,0]<stdout>:a{time}[1,0]<stdout>:b\n")),
            format!("{time}[1,0]<stdout>:ab\n")
        );
        assert_eq!(rejoined("a[1]<std::x> b[2]<std::y>\n"), "a[1]<std::x> b[2]<std::y>\n");
    }
}
