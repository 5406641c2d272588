//! What a rule reports, and the words that rules share.

use hashbrown::HashSet;

use crate::rccl::job::{Identity, Place};
use crate::rccl::rules::{Code, Diagnosis};
use crate::table::Severity;
use crate::text::human::counted;
use crate::text::lists::{fold_hosts, fold_numbers};
use crate::text::quote::excerpt;

pub(super) const LONGEST_QUOTE: usize = 300;

#[derive(Clone)]
pub(crate) struct Finding<'a> {
    pub severity: Severity,
    pub diagnosis: &'static Diagnosis,
    pub suspects: Suspects<'a>,
    pub place: Option<Place<'a>>,
    pub message: String,
    pub basis: Basis,
    /// Only `cause` sets it.
    pub role: Role,
}

/// What a finding rests on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Basis {
    /// The message at this index of the signs.
    Sign(usize),
    /// The collectives that ranks logged.
    Calls,
    /// Who timed out, and who did not.
    Timeouts,
    Init,
    Hosts,
    /// What the log lacks.
    Coverage,
    /// That ranks are missing from a communicator.
    Absence,
    /// The table of a bandwidth test.
    Test,
    /// A comparison of several runs.
    Runs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    Cause,
    Consequence,
    Advisory,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cause => "cause",
            Self::Consequence => "consequence",
            Self::Advisory => "advisory",
        }
    }
}

impl<'a> Finding<'a> {
    pub fn across_runs(
        severity: Severity,
        diagnosis: &'static Diagnosis,
        suspects: Suspects<'a>,
        place: Option<Place<'a>>,
        message: String,
    ) -> Self {
        Self {
            severity,
            diagnosis,
            suspects,
            place,
            message,
            basis: Basis::Runs,
            role: Role::Advisory,
        }
    }

    pub fn is_across_runs(&self) -> bool {
        self.basis == Basis::Runs
    }

    pub fn code(&self) -> Code {
        self.diagnosis.code
    }
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Suspects<'a> {
    pub hosts: Vec<&'a str>,
    pub ranks: Vec<u32>,
}

impl<'a> Suspects<'a> {
    pub fn of(processes: impl IntoIterator<Item = Identity<'a>>) -> Self {
        let mut suspects = Self::default();
        for who in processes {
            suspects.hosts.extend(who.host);
            suspects.ranks.extend(who.rank);
        }
        suspects
    }

    pub fn is_empty(&self) -> bool {
        self.hosts.is_empty() && self.ranks.is_empty()
    }

    pub fn hosts(&self) -> String {
        fold_hosts(self.hosts.iter().copied())
    }

    pub fn ranks(&self) -> String {
        fold_numbers(self.ranks.iter().copied())
    }

    /// `ranks 2-3 (n1)`.
    pub fn in_words(&self) -> String {
        match (numbered("rank", &self.ranks), self.hosts()) {
            (who, hosts) if hosts.is_empty() => who,
            (who, hosts) => format!("{who} ({hosts})"),
        }
    }
}

/// `rank 3`, `ranks 0-2,5`. A long list is left to the `ranks` column.
pub(super) fn numbered(noun: &str, numbers: &[u32]) -> String {
    const LONGEST_LIST: usize = 60;
    let distinct = numbers.iter().collect::<HashSet<_>>().len();
    match fold_numbers(numbers.iter().copied()) {
        list if list.len() > LONGEST_LIST => counted(distinct, noun),
        list => format!("{noun}{} {list}", if distinct == 1 { "" } else { "s" }),
    }
}

pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The sides of a disagreement that are in the wrong: all but the largest, or all in a tie.
///
/// `sides` must be sorted by `size`, the largest first. Also says whether there is a tie.
pub(super) fn odd_sides<T, Size: PartialEq>(
    sides: &[T],
    size: impl Fn(&T) -> Size,
) -> (&[T], bool) {
    match sides {
        [first, second, ..] if size(first) == size(second) => (sides, true),
        _ => (sides.get(1..).unwrap_or_default(), false),
    }
}

/// A sentence to append, on what a log said last before an exit. Empty if it said nothing.
pub(super) fn last_words(words: Option<&str>) -> String {
    words.map_or(String::new(), |words| {
        format!(
            " The last words before that were \"{}\".",
            excerpt(words.as_bytes(), LONGEST_QUOTE)
        )
    })
}
