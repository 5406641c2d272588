//! The wire format of flatbuffers. The crates for it want the whole file in memory.

use compact_str::CompactString;

use super::pages::{Fault, Pages, Read};

/// A vtable starts with its own size and its table's.
const VTABLE_HEAD_BYTES: u64 = 4;

/// The place of a table, a string or a vector.
#[derive(Clone, Copy)]
pub(super) struct Place(u64);

/// A field's number in its table.
#[derive(Clone, Copy)]
pub(super) struct Slot(pub u64);

pub(super) struct Buffer<'a, 'f>(pub &'a mut Pages<'f>);

impl Buffer<'_, '_> {
    pub fn root(&mut self) -> Read<Place> {
        self.follow(0)
    }

    fn word(&mut self, at: u64) -> Read<u64> {
        Ok(u32::from_le_bytes(self.0.bytes(at)?).into())
    }

    fn follow(&mut self, at: u64) -> Read<Place> {
        let target = at + self.word(at)?;
        self.0.check(target, 4).map(|()| Place(target))
    }

    /// Where a table keeps a field. None if it has its default.
    fn slot(&mut self, Place(table): Place, Slot(slot): Slot) -> Read<Option<u64>> {
        let back = i64::from(i32::from_le_bytes(self.0.bytes(table)?));
        let vtable = table.checked_add_signed(-back).ok_or(Fault::Damaged("a table is broken"))?;
        let mut half = |at| Ok(u64::from(u16::from_le_bytes(self.0.bytes(vtable + at)?)));
        let entry = VTABLE_HEAD_BYTES + 2 * slot;
        let size = half(0)?;
        if size < VTABLE_HEAD_BYTES {
            return Err(Fault::Damaged(
                "a table is blank, as after a download that did not finish",
            ));
        }
        let offset = if entry < size { half(entry)? } else { 0 };
        Ok((offset > 0).then_some(table + offset))
    }

    /// A field of `N` bytes, as a number without a sign.
    pub fn number<const N: usize>(&mut self, table: Place, slot: Slot) -> Read<i64> {
        let Some(at) = self.slot(table, slot)? else { return Ok(0) };
        let bytes = self.0.bytes::<N>(at)?;
        Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | i64::from(byte)))
    }

    pub fn child(&mut self, table: Place, slot: Slot) -> Read<Option<Place>> {
        self.slot(table, slot)?.map(|at| self.follow(at)).transpose()
    }

    pub fn string(&mut self, Place(at): Place) -> Read<CompactString> {
        let length = self.word(at)?;
        // Its final NUL is part of the file too.
        self.0.check(at + 4, length + 1)?;
        self.0.name(at + 4, length)
    }

    pub fn text(&mut self, table: Place, slot: Slot) -> Read<CompactString> {
        self.child(table, slot)?.map_or(Ok(CompactString::default()), |at| self.string(at))
    }

    /// The tables or strings of a vector.
    pub fn list(&mut self, table: Place, slot: Slot) -> Read<Vec<Place>> {
        let Some(Place(at)) = self.child(table, slot)? else { return Ok(Vec::new()) };
        let count = self.word(at)?;
        self.0.check(at + 4, 4 * count)?;
        self.0.budget.spend(count)?;
        (0..count).map(|index| self.follow(at + 4 + 4 * index)).collect()
    }

    /// Makes sure that a vector of bytes is all there, without reading it.
    pub fn skip_bytes(&mut self, table: Place, slot: Slot) -> Read<()> {
        let Some(Place(at)) = self.child(table, slot)? else { return Ok(()) };
        let length = self.word(at)?;
        self.0.check(at + 4, length)
    }
}
