//! Sums of run-time values, so that `%i + 1` and `%i + 2` are known to be one apart.

use smallvec::SmallVec;

/// Longer sums are not followed, which bounds the work for each op.
const MOST_PARTS: usize = 4;

/// Each value and its factor, which is not 0, by ascending value.
pub(super) type Sum = SmallVec<[(u32, i64); 2]>;

/// A constant, plus multiples of values.
#[derive(Clone, Debug, Default)]
pub(super) struct Linear {
    pub constant: i64,
    pub parts: Sum,
}

impl Linear {
    pub fn known(constant: i64) -> Self {
        Self { constant, parts: Sum::new() }
    }

    pub fn number(&self) -> Option<i64> {
        self.parts.is_empty().then_some(self.constant)
    }

    pub fn plus(mut self, other: Self) -> Option<Self> {
        self.constant = self.constant.checked_add(other.constant)?;
        for &(value, factor) in &other.parts {
            match self.parts.binary_search_by_key(&value, |(value, _)| *value) {
                Ok(at) => self.parts[at].1 = self.parts[at].1.checked_add(factor)?,
                Err(at) => self.parts.insert(at, (value, factor)),
            }
        }
        self.parts.retain(|(_, factor)| *factor != 0);
        (self.parts.len() <= MOST_PARTS).then_some(self)
    }

    pub fn minus(self, other: Self) -> Option<Self> {
        self.plus(other.scaled(-1)?)
    }

    pub fn times(self, other: Self) -> Option<Self> {
        match self.number() {
            Some(by) => other.scaled(by),
            None => self.scaled(other.number()?),
        }
    }

    pub fn scaled(mut self, by: i64) -> Option<Self> {
        self.constant = self.constant.checked_mul(by)?;
        for (_, factor) in &mut self.parts {
            *factor = factor.checked_mul(by)?;
        }
        self.parts.retain(|(_, factor)| *factor != 0);
        Some(self)
    }
}
