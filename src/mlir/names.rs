//! A scoped symbol table: names are defined and forgotten like a stack, and the newest hides others.
//!
//! Each bucket is a list through the stack, so forgetting needs no search and no hashing.

use std::hash::{BuildHasher, Hasher};

use hashbrown::DefaultHashBuilder;

use crate::text::lanes::is_same;

/// A place on the stack of values. It is used again once its region has closed.
pub(super) type ValueId = u32;

const NONE: ValueId = ValueId::MAX;
const FEWEST_BUCKETS: usize = 256;

#[derive(Clone, Copy)]
struct Name {
    /// Where it starts in `Names::text`. The next name follows it.
    start: usize,
    hash: u32,
    /// The next older name in its bucket.
    older: ValueId,
}

#[derive(Default)]
pub(super) struct Names {
    stack: Vec<Name>,
    text: Vec<u8>,
    /// The newest name of each bucket. None, or a power of two that is at least four times the names.
    buckets: Vec<ValueId>,
    hasher: DefaultHashBuilder,
}

impl Names {
    pub fn get(&self, value: ValueId) -> &[u8] {
        let end = self.stack.get(value as usize + 1).map_or(self.text.len(), |next| next.start);
        &self.text[self.stack[value as usize].start..end]
    }

    /// Returns the value that had this name until now.
    #[inline(always)]
    pub fn push(&mut self, name: &[u8]) -> Option<ValueId> {
        if self.stack.len() * 4 >= self.buckets.len() {
            self.grow();
        }
        let hash = self.hash(name);
        let hidden = self.search(name, hash);
        let bucket = self.bucket(hash);
        let older = std::mem::replace(&mut self.buckets[bucket], self.stack.len() as ValueId);
        self.stack.push(Name { start: self.text.len(), hash, older });
        self.text.extend_from_slice(name);
        hidden
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<ValueId> {
        self.search(name, self.hash(name))
    }

    /// Forgets `first` and every later name.
    pub fn truncate(&mut self, first: ValueId) {
        while self.stack.len() > first as usize
            && let Some(name) = self.stack.pop()
        {
            let bucket = self.bucket(name.hash);
            self.buckets[bucket] = name.older;
            self.text.truncate(name.start);
        }
    }

    #[inline(always)]
    fn search(&self, name: &[u8], hash: u32) -> Option<ValueId> {
        let mut value = *self.buckets.get(self.bucket(hash))?;
        loop {
            let candidate = self.stack.get(value as usize)?;
            if candidate.hash == hash && is_same(self.get(value), name) {
                return Some(value);
            }
            value = candidate.older;
        }
    }

    /// Printers count upwards, so the last two bytes are only added: neighbours then share cache lines.
    fn hash(&self, name: &[u8]) -> u32 {
        let (stem, number) = match name {
            [stem @ .., tens, ones] => (stem, u32::from(*tens) * 10 + u32::from(*ones)),
            _ => (name, 0),
        };
        let mut hasher = self.hasher.build_hasher();
        hasher.write(stem);
        (hasher.finish() as u32).wrapping_add(number)
    }

    fn bucket(&self, hash: u32) -> usize {
        hash as usize & self.buckets.len().wrapping_sub(1)
    }

    #[cold]
    fn grow(&mut self) {
        self.buckets.fill(NONE);
        self.buckets.resize((self.buckets.len() * 2).max(FEWEST_BUCKETS), NONE);
        for value in 0..self.stack.len() {
            let bucket = self.bucket(self.stack[value].hash);
            self.stack[value].older =
                std::mem::replace(&mut self.buckets[bucket], value as ValueId);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_searching_a_list_backwards() {
        let mut random = fastrand::Rng::with_seed(3);
        let (mut names, mut list) = (Names::default(), Vec::<String>::new());
        for _ in 0..6000 {
            let name =
                format!("{}{}", ["", "c", "inserted_slice_"][random.usize(..3)], random.u16(..400));
            let newest = list.iter().rposition(|other| *other == name).map(|at| at as ValueId);
            assert_eq!(names.find(name.as_bytes()), newest);
            assert_eq!(names.push(name.as_bytes()), newest);
            list.push(name);
            if random.u16(..300) == 0 {
                list.truncate(random.usize(..=list.len()));
                names.truncate(list.len() as ValueId);
            }
        }
    }
}
