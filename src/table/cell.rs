//! One value in a row.

use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cell<'a> {
    Missing,
    Integer(i128),
    /// Bytes from the input, which need not be UTF-8.
    Text(Cow<'a, [u8]>),
    YesNo(bool),
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Cell<'_> {
            fn from(value: $integer) -> Self {
                Self::Integer(i128::try_from(value).unwrap_or(i128::MAX))
            }
        }
    )*};
}
from_integers!(u8, u16, u32, u64, u128, usize, i32, i64);

impl From<bool> for Cell<'_> {
    fn from(value: bool) -> Self {
        Self::YesNo(value)
    }
}

/// Empty text is a missing value, so that `awk` never sees an empty field.
impl<'a> From<&'a [u8]> for Cell<'a> {
    fn from(text: &'a [u8]) -> Self {
        if text.is_empty() { Self::Missing } else { Self::Text(Cow::Borrowed(text)) }
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        if text.is_empty() { Self::Missing } else { Self::Text(Cow::Owned(text.into_bytes())) }
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

pub(super) fn yes_or_no(value: bool) -> &'static str {
    if value { "yes" } else { "no" }
}
