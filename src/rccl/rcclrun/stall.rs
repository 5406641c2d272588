//! `--stall`: tells a job that works from one that only prints.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use hashbrown::{DefaultHashBuilder, HashSet};
use regex_automata::meta::Regex;

use crate::rccl::parse::compile;

const MOST_REMEMBERED_LINES: usize = 1 << 16;

/// A job that replays CUDA graphs logs no collectives, but its steps still count up.
static COUNTER: LazyLock<Regex> = LazyLock::new(|| {
    compile(&[
        r#"(?i)\b(?:iteration|iter|step|epoch|batch|loss)['"]?[ :=\[/]+[\d.]+|(?:^|[ \[(])(?:\d+/\d+|\d+%)(?:$|[ \]),:|])"#,
    ])
});

/// The job's signs of progress, from all of its streams.
#[derive(Default)]
pub(super) struct Pulse {
    beats: AtomicU64,
    logs_collectives: AtomicBool,
}

impl Pulse {
    pub fn beat(&self, is_collective: bool) {
        self.beats.fetch_add(1, Relaxed);
        self.logs_collectives.fetch_or(is_collective, Relaxed);
    }
}

/// The kinds of line that one stream has had.
#[derive(Default)]
pub(super) struct Novelty {
    seen: HashSet<u64>,
    hasher: DefaultHashBuilder,
}

impl Novelty {
    /// Takes output that holds no collective. Where collectives are logged, only news is progress.
    pub fn take(&mut self, chunk: &[u8], pulse: &Pulse) {
        if self.seen.len() > MOST_REMEMBERED_LINES {
            self.seen.clear();
        }
        let known = self.seen.len();
        for line in chunk.split(|byte| b"\r\n".contains(byte)) {
            let mut hasher = self.hasher.build_hasher();
            let words = line
                .fields_with(|letter| letter.is_ascii_whitespace())
                .filter(|word| !word.iter().any(u8::is_ascii_digit));
            words.for_each(|word| hasher.write(word));
            COUNTER.find_iter(line).for_each(|counter| hasher.write(&line[counter.range()]));
            self.seen.insert(hasher.finish());
        }
        if self.seen.len() > known || !pulse.logs_collectives.load(Relaxed) {
            pulse.beat(false);
        }
    }
}

/// Goes off once for each stall.
pub(super) struct Alarm {
    pub patience: Duration,
    beats: u64,
    /// None once it has gone off.
    since: Option<Instant>,
}

impl Alarm {
    pub fn new(patience: Duration) -> Self {
        Self { patience, beats: 0, since: Some(Instant::now()) }
    }

    pub fn goes_off(&mut self, pulse: &Pulse) -> bool {
        let beats = pulse.beats.load(Relaxed);
        if std::mem::replace(&mut self.beats, beats) != beats {
            self.since = Some(Instant::now());
        }
        self.since.take_if(|since| since.elapsed() >= self.patience).is_some()
    }
}
