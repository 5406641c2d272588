//! What a line may be, whatever its numbers. Each rank and each step prints the same words.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use hashbrown::{DefaultHashBuilder, HashMap};
use regex_automata::meta::Regex;

use super::traceback;
use crate::rccl::parse::{Candidates, Matched, compile};
use crate::text::has;
use crate::text::lanes::{LANES, without_digits};

/// Past this, it starts afresh.
const MOST_OUTLINES: usize = 7000;

static STEP: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[r#"(?i)\b(?:loss|iteration|iter|step|epoch)['"]?[ :=\[/]+\d|_loss['"]?[ :=]+\d"#])
});

/// A server that answers a request has outlived the error of an earlier one.
const ANSWERED: &str = "HTTP/1.1\" 200 OK";

/// What shows that a program is at work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SignOfLife {
    Step,
    Answer,
}

#[derive(Clone)]
pub(super) struct Outline {
    candidates: Candidates,
    pub may_bear_on_traceback: bool,
    /// Whether it is a step, and whether it may be an answer. Few lines are asked.
    life: Option<(bool, bool)>,
}

#[derive(Clone, Default)]
pub(super) struct Outlines {
    /// By a hash in which all digits count as the same.
    known: HashMap<u64, Outline>,
    hasher: DefaultHashBuilder,
}

impl Outlines {
    pub fn of(&mut self, body: &[u8]) -> &mut Outline {
        let mut hasher = self.hasher.build_hasher();
        let mut add = |chunk| hasher.write_u128(bytemuck::cast(without_digits(chunk)));
        let (chunks, end) = body.as_chunks();
        chunks.iter().for_each(&mut add);
        let mut padded = [b'\n'; LANES];
        add(body.last_chunk().unwrap_or_else(|| {
            padded[..end.len()].copy_from_slice(end);
            &padded
        }));
        hasher.write_usize(body.len());
        if self.known.len() == MOST_OUTLINES {
            self.known.clear();
        }
        let new = || Outline {
            candidates: Candidates::of(body),
            may_bear_on_traceback: traceback::may_begin_with(body),
            life: None,
        };
        self.known.entry(hasher.finish()).or_insert_with(new)
    }
}

impl Outline {
    pub fn read(&self, body: &[u8]) -> Option<Matched> {
        self.candidates.read(body)
    }

    pub fn sign_of_life(&mut self, body: &[u8]) -> Option<SignOfLife> {
        let (is_step, is_http) =
            *self.life.get_or_insert_with(|| (STEP.is_match(body), has(body, "HTTP/")));
        if is_http && has(body, ANSWERED) {
            Some(SignOfLife::Answer)
        } else {
            is_step.then_some(SignOfLife::Step)
        }
    }
}
