//! Taking text apart and putting it into words. Imports nothing else of ours.

mod cursor;
pub(crate) mod human;
pub(crate) mod lanes;
pub(crate) mod lists;
pub(crate) mod quote;
pub(crate) mod sieve;
mod time;

pub(crate) use cursor::{Cursor, has, places_of, split_around};
pub(crate) use time::{Time, Timescale, time_of_day};
