//! How grave a finding or a problem is.

use super::{Screen, Tone};

/// The gravest first. A note never fails a check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum Severity {
    Error,
    Warning,
    #[default]
    #[value(skip)]
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }

    /// A headline with the code and where it applies, and the message below.
    pub fn draw(self, code: &str, place: &str, message: &str, screen: &mut Screen) {
        let tone = match self {
            Self::Error => Tone::Bad,
            Self::Warning => Tone::Warning,
            Self::Note => Tone::Accent,
        };
        screen.paragraph((tone, &format!("  {} {code}  ", self.name())), 4, (Tone::Strong, place));
        screen.paragraph((Tone::Plain, "    "), 4, (Tone::Plain, message));
    }
}
