//! Reads the parts of one statement. The text has no comments, and a newline is a blank.

pub(super) mod affine;
mod aliases;
mod locations;
mod operands;
mod shaped;
mod slice;
mod tokens;

pub(super) use aliases::Aliases;
pub(super) use locations::{Locations, split_location, trailing_location, unescaped};
pub(super) use operands::{Operands, Signature, attribute, attributes, symbol, types, uses};
pub(super) use shaped::{LONGEST_LIST, dimensions, element_type, integers};
pub(super) use slice::{Access, SliceText, custom_list, generic_list, split_at_offsets};
pub(super) use tokens::{
    Entry, Tokens, Use, are_name_bytes, integer_width, is_name_byte, is_word_byte,
};
