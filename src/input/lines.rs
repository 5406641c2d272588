//! Regroups chunks that are cut anywhere into blocks of whole lines, as their writers printed them.

use memchr::{memchr, memchr2, memrchr};

use super::block::{Block, BlockEnd, Sink, hand_on};
use super::buffer::MAX_LINE_BYTES;
use super::clean::clean;
use super::envelope::Envelope;
use super::mpi_pieces::Pieces;
use super::plain::is_surely_plain;
use super::subject::Subject;
use crate::error::Result;

pub(crate) struct Lines {
    /// The unfinished line: no newline, and at most `MAX_LINE_BYTES` between calls.
    carry: Vec<u8>,
    seen_newline: bool,
    repairs: Repairs,
}

/// What is done to whole lines, in this order. Plain text passes each without a copy.
struct Repairs {
    cleaned: Vec<u8>,
    envelope: Envelope,
    cleaned_inside: Vec<u8>,
    pieces: Pieces,
}

impl Repairs {
    fn apply(&mut self, text: &[u8], end: BlockEnd, sink: &mut Sink<'_>) -> Result<()> {
        let is_idle = self.are_idle();
        let Self { cleaned, envelope, cleaned_inside, pieces } = self;
        if is_idle && is_surely_plain(text) {
            return sink(Block { text, end });
        }
        let block = Block { text: clean(text, cleaned), end };
        if is_idle && Lines::are_plain(block.text) {
            return sink(block);
        }
        if envelope.is_idle() && !Envelope::may_be_in(block.text) {
            return pieces.rejoin(block, sink);
        }
        envelope.unwrap(block, &mut |inner| {
            pieces.rejoin(Block { text: clean(inner.text, cleaned_inside), ..inner }, sink)
        })
    }

    fn finish(&mut self, sink: &mut Sink<'_>) -> Result<()> {
        let Self { envelope, cleaned_inside, pieces, .. } = self;
        let unwrapped = envelope.finish(&mut |inner| {
            pieces.rejoin(Block { text: clean(inner.text, cleaned_inside), ..inner }, sink)
        });
        unwrapped.and(hand_on(&pieces.take_unfinished(), BlockEnd::Eof, sink))
    }

    fn are_idle(&self) -> bool {
        self.envelope.is_idle() && self.pieces.is_idle()
    }
}

impl Lines {
    /// `name` is for messages.
    pub fn new(subject: &'static Subject, name: &str) -> Self {
        let repairs = Repairs {
            cleaned: Vec::new(),
            envelope: Envelope::new(subject, name),
            cleaned_inside: Vec::new(),
            pieces: Pieces::default(),
        };
        Self { carry: Vec::new(), seen_newline: false, repairs }
    }

    /// Hands on a whole text, such as a probe's answer.
    pub fn of_text(text: &[u8], sink: &mut Sink<'_>) -> Result<()> {
        let mut lines = Self::new(&Subject::TEXT, "the answer");
        lines.feed(text, sink).and_then(|()| lines.finish(sink))
    }

    /// What `Lines` that are idle would make of whole lines, if those need no more than cleaning.
    pub(super) fn plain<'a>(text: &'a [u8], scratch: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        if is_surely_plain(text) {
            return Some(text);
        }
        Some(clean(text, scratch)).filter(|text| Self::are_plain(text))
    }

    /// Whether these clean lines would be handed on as they are, by `Lines` that are idle.
    fn are_plain(text: &[u8]) -> bool {
        // Most blocks lack one byte or both, and a search for bytes is quicker than one for words.
        let Some(first) = memchr2(b'{', b'<', text) else { return true };
        let text = &text[first.saturating_sub(1)..];
        let from = |byte| memchr(byte, text).map(|at| &text[at.saturating_sub(1)..]);
        !from(b'{').is_some_and(Envelope::may_be_in) && !from(b'<').is_some_and(Pieces::are_in)
    }

    /// Whether nothing that was fed bears on the lines to come.
    pub(super) fn is_idle(&self) -> bool {
        self.carry.is_empty() && self.repairs.are_idle()
    }

    /// Hands every line that `chunk` completes to `sink`. Only a line that spans chunks is copied.
    pub fn feed(&mut self, chunk: &[u8], sink: &mut Sink<'_>) -> Result<()> {
        for mut rest in chunk.chunks(MAX_LINE_BYTES) {
            if let Some(first) = memchr(b'\n', rest).filter(|_| !self.carry.is_empty()) {
                self.seen_newline = true;
                self.hold(&rest[..first], sink)?;
                self.carry.push(b'\n');
                self.release(self.carry.len(), BlockEnd::Newline, sink)?;
                rest = &rest[first + 1..];
            }
            if let Some(last) = memrchr(b'\n', rest) {
                self.seen_newline = true;
                self.repairs.apply(&rest[..=last], BlockEnd::Newline, sink)?;
                rest = &rest[last + 1..];
            }
            self.hold(rest, sink)?;
        }
        Ok(())
    }

    /// Hands out the last line if it has no newline, and whatever was held back.
    pub fn finish(&mut self, sink: &mut Sink<'_>) -> Result<()> {
        if !self.seen_newline && self.carry.contains(&b'\r') {
            // With no LF in the whole input, CR is its line end.
            let mut text = std::mem::take(&mut self.carry);
            text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
            self.feed(&text, sink)?;
        }
        if !self.carry.is_empty() {
            self.release(self.carry.len(), BlockEnd::Eof, sink)?;
        }
        self.repairs.finish(sink)
    }

    fn hold(&mut self, text: &[u8], sink: &mut Sink<'_>) -> Result<()> {
        self.carry.extend_from_slice(text);
        while self.carry.len() > MAX_LINE_BYTES {
            // A progress bar's CR is a harmless place to split. Failing that, half stays
            // behind, so that whatever ends the line is in one piece.
            let at_return = memrchr(b'\r', &self.carry[..MAX_LINE_BYTES]);
            self.release(at_return.map_or(MAX_LINE_BYTES / 2, |at| at + 1), BlockEnd::Split, sink)?;
        }
        Ok(())
    }

    fn release(&mut self, length: usize, end: BlockEnd, sink: &mut Sink<'_>) -> Result<()> {
        let result = self.repairs.apply(&self.carry[..length], end, sink);
        self.carry.drain(..length);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(text: &[u8], chunk_bytes: usize) -> Vec<Vec<u8>> {
        let mut pieces = Vec::new();
        let mut sink = |block: Block<'_>| {
            pieces.extend(block.text.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec));
            Ok(())
        };
        let mut lines = Lines::new(&Subject::TEXT, "text");
        text.chunks(chunk_bytes).for_each(|chunk| lines.feed(chunk, &mut sink).unwrap());
        lines.finish(&mut sink).unwrap();
        pieces
    }

    #[test]
    fn an_overlong_line_is_split_alike_for_any_chunk_size_and_loses_nothing() {
        let text = [b"first\n", &vec![b'x'; 3 * MAX_LINE_BYTES + 7][..], b"end\nlast"].concat();
        let whole = pieces(&text, text.len());
        assert_eq!(whole.concat(), text);
        assert!(whole.iter().all(|piece| piece.len() <= MAX_LINE_BYTES + 1));
        for chunk_bytes in [1000, 4096, MAX_LINE_BYTES + 1] {
            assert!(pieces(&text, chunk_bytes) == whole);
        }
    }

    #[test]
    fn a_return_ends_lines_only_in_text_without_newlines() {
        assert_eq!(pieces(b"a\rb\r", 1), [b"a\n", b"b\n"]);
        assert_eq!(pieces(b"a\rb\r\n", 1), [b"a\rb\n"]);
    }
}
