//! A progress line on stderr for work that takes over a second.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::source::Source;

const QUIET_START: Duration = Duration::from_secs(1);

pub(super) struct Progress {
    started: Instant,
    /// Stored bytes in all sources; unknown if one is a pipe.
    total: Option<u64>,
    done: AtomicU64,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn on_terminal(sources: &[Source]) -> Option<Self> {
        let size = |source: &Source| {
            source.metadata().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
        };
        io::stderr().is_terminal().then(|| Self {
            started: Instant::now(),
            total: sources.iter().map(size).sum(),
            done: AtomicU64::new(0),
            bar: OnceLock::new(),
        })
    }

    pub fn advance(&self, bytes: u64) {
        let done = self.done.fetch_add(bytes, Ordering::Relaxed) + bytes;
        if self.started.elapsed() >= QUIET_START {
            self.bar.get_or_init(|| self.new_bar()).set_position(done);
        }
    }

    pub fn clear(&self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }

    fn new_bar(&self) -> ProgressBar {
        let (bar, template) = match self.total {
            Some(total) => (ProgressBar::new(total), "{bytes} of {total_bytes} {wide_bar} {eta}"),
            None => (ProgressBar::no_length(), "{bytes} read"),
        };
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        bar.with_style(style).with_finish(ProgressFinish::AndClear)
    }
}
