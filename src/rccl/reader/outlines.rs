//! What a line may be, whatever its numbers. Each rank and each step prints the same words.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use hashbrown::{DefaultHashBuilder, HashMap};
use regex_automata::meta::Regex;

use super::{echo, traceback};
use crate::rccl::parse::{Candidates, Matched, Utterance, WatchdogReport, compile};
use crate::text::has;
use crate::text::lanes::{LANES, without_digits};

pub(super) const LAST_ERROR: &[u8] = b"Last error:";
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
    pub may_open_report: bool,
    /// Whether it is a step, and whether it may be an answer. Few lines are asked.
    life: Option<(bool, bool)>,
}

#[derive(Clone, Default)]
pub(super) struct Outlines {
    bodies: ByOutline<Outline>,
    /// Of whole lines: whether each is idle, and whether it is also no sign of life.
    lines: ByOutline<(bool, bool)>,
}

/// Keyed by a hash in which all digits count as the same.
#[derive(Clone)]
struct ByOutline<T> {
    known: HashMap<u64, T>,
    hasher: DefaultHashBuilder,
}

impl<T> Default for ByOutline<T> {
    fn default() -> Self {
        Self { known: HashMap::new(), hasher: DefaultHashBuilder::default() }
    }
}

impl<T> ByOutline<T> {
    fn get_or(&mut self, text: &[u8], new: impl FnOnce() -> T) -> &mut T {
        let mut hasher = self.hasher.build_hasher();
        let mut add = |chunk| hasher.write_u128(bytemuck::cast(without_digits(chunk)));
        let (chunks, end) = text.as_chunks();
        chunks.iter().for_each(&mut add);
        let mut padded = [b'\n'; LANES];
        add(text.last_chunk().unwrap_or_else(|| {
            padded[..end.len()].copy_from_slice(end);
            &padded
        }));
        hasher.write_usize(text.len());
        if self.known.len() == MOST_OUTLINES {
            self.known.clear();
        }
        self.known.entry(hasher.finish()).or_insert_with(new)
    }
}

impl Outlines {
    pub fn of(&mut self, body: &[u8]) -> &mut Outline {
        self.bodies.get_or(body, || Outline::of(body))
    }

    /// Whether `line` can only go on with a report, so that it says nothing outside one.
    pub fn is_idle(&mut self, line: &[u8], does_life_count: bool) -> bool {
        let judge = || {
            // With ones, every date and time is a real one.
            let one = |&byte: &u8| if byte.is_ascii_digit() { b'1' } else { byte };
            let line = Vec::from_iter(line.trim_ascii_end().iter().map(one));
            let (mut is_idle, mut shows_life) = (!WatchdogReport::may_be_in(&line), false);
            Utterance::all_in(&line, |Utterance { body, .. }| {
                let outline = self.bodies.get_or(body, || Outline::of(body));
                is_idle &= outline.candidates.is_empty()
                    && !outline.may_open_report
                    && !echo::may_include(body);
                shows_life |= is_idle && outline.life(body) != (false, false);
            });
            (is_idle, !shows_life)
        };
        let &mut (is_idle, is_lifeless) = self.lines.get_or(line, judge);
        is_idle && (is_lifeless || !does_life_count)
    }
}

impl Outline {
    fn of(body: &[u8]) -> Self {
        let may_open_report = traceback::may_begin_with(body) || body.trim_ascii() == LAST_ERROR;
        Self { candidates: Candidates::of(body), may_open_report, life: None }
    }

    fn life(&mut self, body: &[u8]) -> (bool, bool) {
        *self.life.get_or_insert_with(|| (STEP.is_match(body), has(body, "HTTP/")))
    }

    pub fn read(&self, body: &[u8]) -> Option<Matched> {
        self.candidates.read(body)
    }

    pub fn sign_of_life(&mut self, body: &[u8]) -> Option<SignOfLife> {
        let (is_step, is_http) = self.life(body);
        if is_http && has(body, ANSWERED) {
            Some(SignOfLife::Answer)
        } else {
            is_step.then_some(SignOfLife::Step)
        }
    }
}
