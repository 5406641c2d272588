//! Numbers the shapes and types of the last few functions, so that fragments compare cheaply.

use std::sync::Arc;

use bstr::ByteSlice;
use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;

use crate::mlir::chain::Shape;
use crate::mlir::shortcuts;
use crate::mlir::syntax::Aliases;

/// Up to this many shapes are kept from one function to the next.
const MOST_KEPT: usize = 1024;

/// Text that was read once, and what it came to. A chain repeats the same text many times.
#[derive(Default)]
pub(super) struct Spelling {
    text: Vec<u8>,
    number: u32,
}

impl Spelling {
    /// If `text` starts with this spelling: its number, and the rest.
    pub fn recall<'a>(&self, text: &'a [u8]) -> Option<(u32, &'a [u8])> {
        let rest = text
            .strip_prefix(self.text.as_slice())
            .filter(|_| !self.text.is_empty() && shortcuts::are_on())?;
        rest.first().is_none_or(u8::is_ascii_whitespace).then_some((self.number, rest))
    }

    pub fn remember(&mut self, text: &[u8], number: u32) {
        self.text.clear();
        self.text.extend_from_slice(text.trim_ascii_end());
        self.number = number;
    }
}

#[derive(Default)]
pub(super) struct Shapes {
    /// Each with its number of unknown extents.
    shapes: IndexSet<(Arc<Shape>, usize), DefaultHashBuilder>,
    types: IndexSet<Arc<str>, DefaultHashBuilder>,
    /// The shapes of `add` by their spelling, and a buffer for the next.
    spelt: HashMap<Box<[u8]>, u32>,
    /// Those whose spelling may mean something else in the next dump.
    spelt_with_aliases: HashMap<Box<[u8]>, u32>,
    spelling: Vec<u8>,
    /// What followed the offsets of the last extract, and of the last insert.
    pub last_slices: [Spelling; 2],
    /// The same in generic form: what stood between the operands and the offsets, and what followed.
    pub last_generic_slices: [(Vec<u8>, Spelling); 2],
    /// The signature of the last send, and of the last receive.
    pub last_messages: [Spelling; 2],
}

impl Shapes {
    pub fn are_many(&self) -> bool {
        let spellings = self.spelt.len() + self.spelt_with_aliases.len();
        self.shapes.len() + self.types.len() + spellings > MOST_KEPT
    }

    pub fn forget_spellings(&mut self) {
        (self.last_slices, self.last_generic_slices, self.last_messages) = Default::default();
        self.spelt_with_aliases = HashMap::new();
    }

    /// Makes the shape only if its spelling is new.
    pub fn add(
        &mut self,
        types: [&[u8]; 2],
        extents: &[Option<i64>],
        combines: bool,
        make: impl FnOnce() -> Shape,
    ) -> u32 {
        self.spelling.clear();
        self.spelling.push(combines.into());
        for name in types {
            self.spelling.extend_from_slice(name);
            self.spelling.push(0);
        }
        for extent in extents {
            self.spelling.extend_from_slice(&extent.unwrap_or(i64::MIN).to_le_bytes());
        }
        let spelling = self.spelling.as_slice();
        let known = self.spelt.get(spelling).or_else(|| self.spelt_with_aliases.get(spelling));
        if let Some(&known) = known.filter(|_| shortcuts::are_on()) {
            return known;
        }
        let shape = make();
        let unknowns = shape.unknowns();
        let shape = self.shapes.insert_full((Arc::new(shape), unknowns)).0 as u32;
        let has_alias = types.into_iter().any(Aliases::may_be_in);
        let spelt = if has_alias { &mut self.spelt_with_aliases } else { &mut self.spelt };
        spelt.insert(spelling.into(), shape);
        shape
    }

    pub fn get(&self, shape: u32) -> (&Arc<Shape>, usize) {
        let (shape, unknowns) = &self.shapes[shape as usize];
        (shape, *unknowns)
    }

    pub fn add_type(&mut self, text: &[u8], aliases: &Aliases) -> u32 {
        // Most types are written in their one spelling.
        let known = text.to_str().ok().and_then(|name| self.types.get_index_of(name));
        let known = known.filter(|_| !Aliases::may_be_in(text) && shortcuts::are_on());
        let add = || self.types.insert_full(aliases.fragment_type(text).to_str_lossy().into()).0;
        known.unwrap_or_else(add) as u32
    }

    pub fn get_type(&self, number: u32) -> Arc<str> {
        Arc::clone(&self.types[number as usize])
    }
}
