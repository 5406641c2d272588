//! One value in a row.

use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cell<'a> {
    Missing,
    Integer(i128),
    Decimal(Decimal),
    /// Bytes from the input, which need not be UTF-8.
    Text(Cow<'a, [u8]>),
    YesNo(bool),
}

/// A number with a fixed count of digits after the point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decimal {
    /// The number, without its point.
    scaled: i64,
    places: u8,
}

impl Decimal {
    /// `value`, rounded. None if it is no finite number.
    pub fn new(value: f64, places: u8) -> Option<Self> {
        let scaled = (value * 10_f64.powi(places.into())).round();
        scaled.is_finite().then_some(Self { scaled: scaled as i64, places })
    }
}

impl std::fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let value = self.scaled as f64 / 10_f64.powi(self.places.into());
        write!(formatter, "{value:.*}", self.places.into())
    }
}

impl From<Decimal> for Cell<'_> {
    fn from(value: Decimal) -> Self {
        Self::Decimal(value)
    }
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
