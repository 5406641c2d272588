//! What one message means. Rules are data: they never see a job, or each other's findings.

use super::codes::{Action, Code};

#[derive(PartialEq)]
pub(crate) struct Diagnosis {
    pub code: Code,
    pub action: Action,
    /// What to try next.
    pub advice: &'static str,
}

pub(super) const fn diagnosis(code: Code, advice: &'static str) -> Diagnosis {
    Diagnosis { code, action: code.action(), advice }
}

/// How much a message can explain. Of messages that came together, the weightiest is the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    /// Healthy jobs print it too.
    Harmless,
    /// It only wraps or repeats another message.
    Wrapper,
    /// A process prints it because another has gone.
    LostPeer,
    /// A process gave up waiting for others.
    Waiting,
    /// The job was ended from outside.
    Stop,
    /// It says that something failed, and not what.
    Vague,
    /// A connection failed, as it also does when the peer has died.
    Network,
    Program,
    /// Memory or a disk ran out, which makes programs fail in many words.
    Resource,
    Hardware,
}

/// Whom a message points at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blame {
    /// The process that printed it, or that it is about.
    Writer,
    /// The launch, the settings or the user.
    Nobody,
    /// The peer that it names.
    Peer,
    /// As `Peer`, but only between hosts that had never connected.
    UnreachablePeer,
    /// It takes two to disagree, so only a peer that several hosts name.
    SharedPeer,
    /// The writer, and the ranks that the message names, as `rank 0 and rank 1`.
    NamedRanks,
    /// The ranks that the messages name most often.
    MostNamedRanks,
    /// The ranks that the message lists after these words.
    RanksAfter(&'static str),
}

pub(crate) struct Rule {
    /// A regular expression. The first rule of a catalogue that matches counts.
    pub pattern: &'static str,
    pub weight: Weight,
    pub blame: Blame,
    /// The cause in a plain sentence, without its full stop. Empty if it makes no finding.
    pub meaning: &'static str,
    pub diagnosis: Diagnosis,
    /// Whether it ends every failure of its kind, and so says something only when it stands alone.
    pub is_echo: bool,
    /// What its process's earlier message would wrongly be taken for.
    pub overrules: Option<Code>,
    /// Messages that it is for. A test runs them.
    pub samples: &'static [&'static str],
    /// A message that looks like them, and that it must not take.
    pub near_miss: &'static str,
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        (self.pattern, self.meaning) == (other.pattern, other.meaning)
    }
}

pub(super) const fn rule(
    (code, weight): (Code, Weight),
    pattern: &'static str,
    meaning: &'static str,
    advice: &'static str,
    samples: &'static [&'static str],
    near_miss: &'static str,
) -> Rule {
    let diagnosis = diagnosis(code, advice);
    Rule {
        pattern,
        weight,
        blame: Blame::Writer,
        meaning,
        diagnosis,
        is_echo: false,
        overrules: None,
        samples,
        near_miss,
    }
}

/// Messages that make no finding of their own.
pub(super) const fn only(
    weight: Weight,
    pattern: &'static str,
    samples: &'static [&'static str],
    near_miss: &'static str,
) -> Rule {
    rule((Code::NcclError, weight), pattern, "", "", samples, near_miss)
}

impl Rule {
    pub(super) const fn blaming(self, blame: Blame) -> Self {
        Self { blame, ..self }
    }

    pub(super) const fn then(self, action: Action) -> Self {
        Self { diagnosis: Diagnosis { action, ..self.diagnosis }, ..self }
    }

    pub(super) const fn echo(self) -> Self {
        Self { is_echo: true, ..self }
    }

    pub(super) const fn overruling(self, code: Code) -> Self {
        Self { overrules: Some(code), ..self }
    }

    pub fn code(&self) -> Code {
        self.diagnosis.code
    }
}
