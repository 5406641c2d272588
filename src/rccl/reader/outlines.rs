//! What a line may be, whatever its numbers. Each rank and each step prints the same words.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::memo::Memo;
use crate::rccl::parse::{Candidates, Matched, compile, write_outline};

static STEP: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[r#"(?i)\b(?:loss|iteration|iter|step|epoch)['"]?[ :=\[/]+\d|_loss['"]?[ :=]+\d"#])
});

#[derive(Clone, Default)]
pub(super) struct Outlines {
    candidates: Memo<Candidates>,
    steps: Memo<bool>,
    /// That of the latest line.
    outline: Vec<u8>,
}

impl Outlines {
    pub fn read(&mut self, body: &[u8]) -> Option<Matched> {
        let Self { candidates, outline: text, .. } = self;
        text.clear();
        write_outline(body, text);
        match candidates.get(text) {
            Some(known) => known.read(body),
            None => candidates.insert(text, Candidates::of_outline(text)).read(body),
        }
    }

    /// Whether the line that was read last tells of a step of the program's work.
    pub fn was_step(&mut self) -> bool {
        let Self { steps, outline, .. } = self;
        steps
            .get(outline)
            .copied()
            .unwrap_or_else(|| *steps.insert(outline, STEP.is_match(&outline[..])))
    }
}
