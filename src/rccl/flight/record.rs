//! A dump as PyTorch writes it, after `FlightRecorderDetail.hpp`. Fields that we do not use are left out.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

#[derive(Deserialize)]
pub(super) struct Recording<'a> {
    #[serde(borrow, default)]
    pub version: Cow<'a, str>,
    /// By the group's name.
    #[serde(borrow, default)]
    pub pg_config: BTreeMap<Cow<'a, str>, Config<'a>>,
    /// By the process's own number for the group.
    #[serde(default)]
    pub pg_status: BTreeMap<String, Status>,
    #[serde(borrow, default)]
    pub entries: Vec<Entry<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Config<'a> {
    #[serde(borrow, default)]
    pub desc: Cow<'a, str>,
    /// Such as `[0, 8]`.
    #[serde(borrow, default)]
    pub ranks: Cow<'a, str>,
}

#[derive(Deserialize)]
pub(super) struct Status {
    pub last_enqueued_collective: Counter,
    pub last_completed_collective: Counter,
}

/// JSON has these as text.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Counter {
    Number(i64),
    Text(String),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Entry<'a> {
    pub pg_id: Option<u32>,
    #[serde(borrow)]
    pub process_group: (Word<'a>, Word<'a>),
    pub collective_seq_id: u64,
    pub p2p_seq_id: u64,
    /// Such as `nccl:all_reduce` or `nccl:recv 1<-2`.
    #[serde(borrow)]
    pub profiling_name: Word<'a>,
    pub input_sizes: Elements,
    #[serde(borrow)]
    pub input_dtypes: First<Word<'a>>,
    #[serde(borrow)]
    pub state: Word<'a>,
    pub retired: bool,
    pub time_created_ns: u64,
    pub time_discovered_completed_ns: Option<u64>,
    pub duration_ms: Option<f64>,
}

/// Borrowed, unless it has an escape.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Word<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// The elements in a list of shapes.
#[derive(Default)]
pub(super) struct Elements(pub u64);

struct Shape(u64);

/// The first item of a list.
#[derive(Default)]
pub(super) struct First<T>(pub Option<T>);

impl Counter {
    pub fn get(&self) -> Option<u64> {
        match self {
            Self::Number(number) => u64::try_from(*number).ok(),
            Self::Text(text) => text.parse().ok(),
        }
    }
}

/// Folds a list as it is read, since a job's dumps have tens of millions of them.
struct Fold<T, Total>(Total, fn(Total, T) -> Total, PhantomData<T>);

impl<'de, T: Deserialize<'de>, Total> Visitor<'de> for Fold<T, Total> {
    type Value = Total;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Total, A::Error> {
        let Self(mut total, add, _) = self;
        while let Some(item) = items.next_element()? {
            total = add(total, item);
        }
        Ok(total)
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_seq(Fold(1, u64::saturating_mul, PhantomData)).map(Self)
    }
}

impl<'de> Deserialize<'de> for Elements {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let add = |total: u64, shape: Shape| total.saturating_add(shape.0);
        from.deserialize_seq(Fold(0, add, PhantomData)).map(Self)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for First<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let keep = |first: Option<T>, item| first.or(Some(item));
        from.deserialize_seq(Fold(None, keep, PhantomData)).map(Self)
    }
}
