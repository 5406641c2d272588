//! Regroups chunks that are cut anywhere into blocks of whole, clean lines.

use memchr::{memchr, memrchr};

use super::clean;
use crate::error::Result;

/// A longer line is handed out in pieces, so that it costs no more memory than this.
pub(super) const MAX_LINE_BYTES: usize = 1 << 20;

/// Text without colour codes or CRLF. Where lines are split does not depend on the chunks.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub text: &'a [u8],
    pub end: BlockEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockEnd {
    /// The block is one or more lines, each with its newline.
    Newline,
    /// The block is a piece of an overlong line, which goes on in the next block.
    Split,
    /// The block is the last line of the input, and has no newline.
    Eof,
}

#[derive(Default)]
pub(crate) struct Lines {
    /// The unfinished line: no newline, and at most `MAX_LINE_BYTES` between calls.
    carry: Vec<u8>,
    scratch: Vec<u8>,
    seen_newline: bool,
}

impl Lines {
    /// Hands every line that `chunk` completes to `sink`. Only a line that spans chunks is copied.
    pub fn feed(
        &mut self,
        chunk: &[u8],
        sink: &mut impl FnMut(Block<'_>) -> Result<()>,
    ) -> Result<()> {
        for mut rest in chunk.chunks(MAX_LINE_BYTES) {
            if let Some(first) = memchr(b'\n', rest) {
                self.seen_newline = true;
                self.hold(&rest[..first], sink)?;
                self.carry.push(b'\n');
                self.release(self.carry.len(), BlockEnd::Newline, sink)?;
                rest = &rest[first + 1..];
                if let Some(last) = memrchr(b'\n', rest) {
                    let text = clean(&rest[..=last], &mut self.scratch);
                    sink(Block { text, end: BlockEnd::Newline })?;
                    rest = &rest[last + 1..];
                }
            }
            self.hold(rest, sink)?;
        }
        Ok(())
    }

    /// Hands out the last line, if it has no newline.
    pub fn finish(&mut self, sink: &mut impl FnMut(Block<'_>) -> Result<()>) -> Result<()> {
        if !self.seen_newline && self.carry.contains(&b'\r') {
            // With no LF in the whole input, CR is its line end.
            let mut text = std::mem::take(&mut self.carry);
            text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
            self.feed(&text, sink)?;
        }
        match self.carry.len() {
            0 => Ok(()),
            length => self.release(length, BlockEnd::Eof, sink),
        }
    }

    fn hold(&mut self, text: &[u8], sink: &mut impl FnMut(Block<'_>) -> Result<()>) -> Result<()> {
        self.carry.extend_from_slice(text);
        while self.carry.len() > MAX_LINE_BYTES {
            // A progress bar's CR is a harmless place to split. Failing that, half stays
            // behind, so that whatever ends the line is in one piece.
            let at_return = memrchr(b'\r', &self.carry[..MAX_LINE_BYTES]);
            self.release(at_return.map_or(MAX_LINE_BYTES / 2, |at| at + 1), BlockEnd::Split, sink)?;
        }
        Ok(())
    }

    fn release(
        &mut self,
        length: usize,
        end: BlockEnd,
        sink: &mut impl FnMut(Block<'_>) -> Result<()>,
    ) -> Result<()> {
        let result = sink(Block { text: clean(&self.carry[..length], &mut self.scratch), end });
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
        let mut lines = Lines::default();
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
