//! Short vectors of integers that stand in the file's trailer, as an imported ONNX model's do.

use bstr::ByteSlice;
use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use crate::mlir::nest::Term;
use crate::mlir::syntax::{LONGEST_LIST, Tokens, dimensions, element_type, integer_width};
use crate::text::Cursor;

/// A resource starts with its alignment.
const HEADER_BYTES: usize = 4;

/// Each resource that a constant has named: the bytes of an element, and the data once it has come.
#[derive(Default)]
pub(super) struct Resources(IndexMap<Box<[u8]>, (usize, Vec<u8>), DefaultHashBuilder>);

impl Resources {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Stand-ins for the elements of the `dense_resource<name> : type` in `text`.
    pub fn elements(&mut self, text: &[u8]) -> Option<Vec<Term>> {
        let mut text = Cursor::after(text, "dense_resource")?;
        let name = unquoted(text.group()?);
        let whole = text.need(b':').and_then(|()| text.type_text())?;
        let bits = integer_width(element_type(whole)?).filter(|bits| matches!(bits, 32 | 64))?;
        let length = dimensions(whole)?
            .into_iter()
            .try_fold(1_i64, |length, size| length.checked_mul(size?));
        let length = length.filter(|length| *length <= LONGEST_LIST as i64)?;
        let (index, _) = self.0.insert_full(name.into(), (bits as usize / 8, Vec::new()));
        (0..length)
            .map(|element| Term::shifted(Term::FIRST_RESOURCE.checked_add(index as u32)?, element))
            .collect()
    }

    /// Takes a line of the trailer, such as `name: "0x080000000B00000000000000",`.
    pub fn define(&mut self, line: &[u8]) {
        if let Some((name, digits)) = line.split_once_str(": \"0x")
            && let Some((_, data)) = self.0.get_mut(unquoted(name))
        {
            let bytes = digits.chunks_exact(2).map_while(|digits| Cursor::new(digits).hex::<u8>());
            *data = bytes.skip(HEADER_BYTES).take(8 * LONGEST_LIST).collect();
        }
    }

    pub fn number(&self, term: Term) -> Option<i64> {
        let (_, (width, data)) = self.0.get_index(term.resource()?)?;
        let bytes = data.chunks_exact(*width).nth(usize::try_from(term.addend()).ok()?)?;
        let narrow = || bytes.try_into().ok().map(i32::from_le_bytes).map(i64::from);
        bytes.try_into().ok().map(i64::from_le_bytes).or_else(narrow)
    }
}

fn unquoted(name: &[u8]) -> &[u8] {
    name.trim_with(|letter| matches!(letter, '"' | ' '))
}
