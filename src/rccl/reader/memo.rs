//! What was made of texts that came before. The ranks of a job all print the same.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::text::lanes::is_same;

/// Past either, it starts afresh.
const MOST_BYTES: usize = 512 << 10;
const MOST_TEXTS: usize = 7000;

#[derive(Clone)]
pub(super) struct Memo<T> {
    /// End to end, so that a text which never comes again costs no allocation.
    texts: Vec<u8>,
    values: HashTable<(Range<usize>, T)>,
    hasher: DefaultHashBuilder,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { texts: Vec::new(), values: HashTable::new(), hasher: Default::default() }
    }
}

impl<T> Memo<T> {
    #[inline]
    pub fn get(&self, text: &[u8]) -> Option<&T> {
        let is_it = |(place, _): &(Range<usize>, T)| is_same(&self.texts[place.clone()], text);
        self.values.find(self.hasher.hash_one(text), is_it).map(|(_, value)| value)
    }

    /// `text` must be new.
    pub fn insert(&mut self, text: &[u8], value: T) -> &T {
        let Self { texts, values, hasher } = self;
        if texts.len() > MOST_BYTES || values.len() == MOST_TEXTS {
            texts.clear();
            values.clear();
        }
        let place = texts.len()..texts.len() + text.len();
        texts.extend_from_slice(text);
        let hash = |(place, _): &(Range<usize>, T)| hasher.hash_one(&texts[place.clone()]);
        &values.insert_unique(hasher.hash_one(text), (place, value), hash).into_mut().1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_has_its_own_value_or_none_however_many_came() {
        let mut memo = Memo::default();
        let text = |number: usize| format!("rank {number}").into_bytes();
        for number in 0..3 * MOST_TEXTS {
            assert_eq!(memo.get(&text(number)), None);
            memo.insert(&text(number), number);
            assert_eq!(memo.get(&text(number)), Some(&number));
            assert!(memo.get(&text(number / 2)).is_none_or(|&value| value == number / 2));
        }
        assert!(memo.values.len() <= MOST_TEXTS);
    }
}
