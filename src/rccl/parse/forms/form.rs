//! One way in which some program words one thing.

use crate::rccl::parse::incident::Kind;

pub(crate) struct Form {
    /// A literal that every match holds, so that few patterns are tried on a line.
    pub needle: &'static str,
    /// `Matched::read` has the names that its groups may have.
    pub pattern: &'static str,
    pub kind: Kind,
    pub part: Part,
    /// A line of this form, for the tests.
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: &'static str,
}

/// A report may take several lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Whole,
    /// The lines that follow it are read too.
    Heading,
    /// It is looked for only in the lines that follow another incident.
    Later,
    /// It says whom the next `Predicate` of its writer is about.
    Subject,
    Predicate,
}

pub(super) const fn form(
    kind: Kind,
    needle: &'static str,
    pattern: &'static str,
    sample: &'static str,
) -> Form {
    Form { needle, pattern, kind, part: Part::Whole, sample }
}

impl Form {
    pub(super) const fn is(self, part: Part) -> Self {
        Self { part, ..self }
    }
}
