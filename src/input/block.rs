//! What the input layer hands to a domain's parser.

use crate::error::Result;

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

pub(super) type Sink<'a> = dyn FnMut(Block<'_>) -> Result<()> + 'a;

/// Hands on the whole lines of `text`, and then whatever follows them, which ends as `end` says.
pub(super) fn hand_on(text: &[u8], end: BlockEnd, sink: &mut Sink<'_>) -> Result<()> {
    let (lines, rest) = text.split_at(memchr::memrchr(b'\n', text).map_or(0, |at| at + 1));
    if !lines.is_empty() {
        sink(Block { text: lines, end: BlockEnd::Newline })?;
    }
    if rest.is_empty() { Ok(()) } else { sink(Block { text: rest, end }) }
}
