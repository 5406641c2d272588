//! The WARN records of one attempt or of several, with one entry for each pattern.

use super::finding::Suspects;
use super::signs::{Sign, Source, Standing};
use crate::rccl::job::Place;
use crate::rccl::rules::Weight;
use crate::rccl::summary::{Map, Warning};

/// From the gravest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WarningRole {
    Cause,
    Follower,
    Advisory,
}

#[derive(Clone)]
pub(crate) struct Warned<'a> {
    pub earliest: (Place<'a>, &'a Warning),
    pub first_by_place: (Place<'a>, &'a Warning),
    pub are_all_timed: bool,
    pub role: WarningRole,
    pub records: u64,
    pub writers: Suspects<'a>,
}

/// By pattern, the earliest first.
pub(crate) type Warnings<'a> = Map<&'a str, Warned<'a>>;

impl WarningRole {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cause => "cause",
            Self::Follower => "follower",
            Self::Advisory => "advisory",
        }
    }
}

impl<'a> Warned<'a> {
    pub fn add(&mut self, later: &Self) {
        if later.first_by_place.0 < self.first_by_place.0 {
            self.first_by_place = later.first_by_place;
        }
        self.are_all_timed &= later.are_all_timed;
        self.role = self.role.min(later.role);
        self.records += later.records;
        self.writers.hosts.extend(&later.writers.hosts);
        self.writers.ranks.extend(&later.writers.ranks);
    }
}

pub(super) fn by_pattern<'a>(signs: &[Sign<'a>]) -> Warnings<'a> {
    let mut all = Warnings::default();
    for sign in signs {
        let Source::Warning(warning, pattern) = sign.source else { continue };
        let one = Warned {
            earliest: (sign.place, warning),
            first_by_place: (sign.place, warning),
            are_all_timed: sign.time.is_some(),
            role: match (sign.rule.weight, sign.standing) {
                (Weight::Harmless, _) => WarningRole::Advisory,
                (Weight::LostPeer, _) | (_, Standing::Follower) => WarningRole::Follower,
                _ => WarningRole::Cause,
            },
            records: sign.records,
            writers: Suspects::default(),
        };
        let writers =
            &mut all.entry(pattern).and_modify(|known| known.add(&one)).or_insert(one).writers;
        writers.hosts.extend(sign.who.host);
        writers.ranks.extend(sign.who.rank);
    }
    all
}
