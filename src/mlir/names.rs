//! A scoped symbol table: names are defined and forgotten like a stack, and the newest hides others.
//!
//! Each bucket is a list through the stack, so forgetting needs no search and no hashing.

use std::hash::BuildHasher;

use hashbrown::DefaultHashBuilder;

/// A place on the stack of values. It is used again once its region has closed.
pub(super) type ValueId = u32;

const NONE: ValueId = ValueId::MAX;
const FEWEST_BUCKETS: usize = 256;

/// Most names fit in a word, and are then their own key. A longer one goes by a hash of 63 bits.
const LONG: u64 = 1 << 63;

#[derive(Clone, Copy)]
struct Name {
    /// A short name's bytes and then zeros, or `LONG` and a hash.
    key: [u8; 8],
    hash: u32,
    /// The next older name in its bucket.
    older: ValueId,
}

#[derive(Default)]
pub(super) struct Names {
    stack: Vec<Name>,
    /// Each long name's value, and where it starts in `text`. The next one follows it.
    long: Vec<(ValueId, usize)>,
    text: Vec<u8>,
    /// The newest name of each bucket. None, or a power of two that is at least four times the names.
    buckets: Vec<ValueId>,
    hasher: DefaultHashBuilder,
}

impl Names {
    pub fn get(&self, value: ValueId) -> &[u8] {
        match self.long.binary_search_by_key(&value, |(value, _)| *value) {
            Ok(at) => {
                let end = self.long.get(at + 1).map_or(self.text.len(), |next| next.1);
                &self.text[self.long[at].1..end]
            }
            Err(_) => {
                let key = &self.stack[value as usize].key;
                &key[..key.iter().take_while(|&&byte| byte != 0).count()]
            }
        }
    }

    /// Returns the value that had this name until now.
    #[inline(always)]
    pub fn push(&mut self, name: &[u8]) -> Option<ValueId> {
        if self.stack.len() * 4 >= self.buckets.len() {
            self.grow();
        }
        let (key, hash) = self.key_and_hash(name);
        let (hidden, value) = (self.search(key, hash), self.stack.len() as ValueId);
        let bucket = self.bucket(hash);
        let older = std::mem::replace(&mut self.buckets[bucket], value);
        self.stack.push(Name { key: key.to_le_bytes(), hash, older });
        if key >= LONG {
            self.long.push((value, self.text.len()));
            self.text.extend_from_slice(name);
        }
        hidden
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<ValueId> {
        let (key, hash) = self.key_and_hash(name);
        self.search(key, hash)
    }

    /// Forgets `first` and every later name.
    pub fn truncate(&mut self, first: ValueId) {
        let mask = self.buckets.len().wrapping_sub(1);
        for name in self.stack.get(first as usize..).unwrap_or_default().iter().rev() {
            self.buckets[name.hash as usize & mask] = name.older;
        }
        self.stack.truncate(first as usize);
        while let Some((_, start)) = self.long.pop_if(|(value, _)| *value >= first) {
            self.text.truncate(start);
        }
    }

    #[inline(always)]
    fn search(&self, key: u64, hash: u32) -> Option<ValueId> {
        let mut value = *self.buckets.get(self.bucket(hash))?;
        loop {
            let candidate = self.stack.get(value as usize)?;
            if candidate.key == key.to_le_bytes() {
                return Some(value);
            }
            value = candidate.older;
        }
    }

    /// Printers count upwards, so the last two bytes are only added: neighbours then share cache lines.
    #[inline(always)]
    fn key_and_hash(&self, name: &[u8]) -> (u64, u32) {
        let length = name.len();
        let at = |index: usize, bytes: u32| u64::from(bytes) << (8 * index);
        let key = match (name.first_chunk(), name.last_chunk()) {
            _ if length > 8 => return self.long_key_and_hash(name),
            (Some(&start), Some(&end)) => {
                at(0, u32::from_le_bytes(start)) | at(length - 4, u32::from_le_bytes(end))
            }
            _ if length == 0 => return (0, 0),
            _ => [0, length / 2, length - 1]
                .iter()
                .fold(0, |key, &index| key | at(index, name[index].into())),
        };
        let [ones, tens, ..] = (key.swap_bytes() >> (64 - 8 * length)).to_le_bytes();
        let stem = key << (64 - 8 * length) << 16;
        (
            key,
            (self.hasher.hash_one(stem) as u32)
                .wrapping_add(u32::from(tens) * 10 + u32::from(ones)),
        )
    }

    fn long_key_and_hash(&self, name: &[u8]) -> (u64, u32) {
        let (stem, number) = match name {
            [stem @ .., tens, ones] => (stem, [*tens, *ones]),
            _ => (name, [0, 0]),
        };
        let stem = self.hasher.hash_one(stem);
        let key = LONG | stem.wrapping_add(u16::from_le_bytes(number).into());
        (key, (stem as u32).wrapping_add(u32::from(number[0]) * 10 + u32::from(number[1])))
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
