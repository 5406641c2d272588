//! Reads several sources at once. The number of threads never changes the result.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::entry::Entry;
use super::heap::most_threads;
use super::source::Source;
use super::walk::{Input, Reading};
use crate::error::Result;
use crate::report::Report;

const MOST_THREADS_UNASKED: usize = 8;
const MAX_THREADS: usize = 256;

/// What `--jobs` comes to.
pub(crate) fn threads_for(jobs: Option<u16>) -> usize {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let wanted = match jobs {
        None => cores().min(MOST_THREADS_UNASKED),
        Some(0) => cores(),
        Some(jobs) => usize::from(jobs).min(MAX_THREADS),
    };
    wanted.min(most_threads())
}

/// Hands on what was read in the order of the entries, whichever is read first.
struct Queue<T, F> {
    take: F,
    /// The index of the source whose turn it is.
    next: usize,
    /// By source: its entries so far, and whether those are all.
    waiting: BTreeMap<usize, (Vec<T>, bool)>,
    /// By source: false if all that it holds was skipped.
    is_answered: Vec<bool>,
}

impl<T, F: FnMut(T)> Queue<T, F> {
    /// None ends the entries of the source at `index`.
    fn push(&mut self, index: usize, item: Option<T>) {
        let (items, are_all) = self.waiting.entry(index).or_default();
        *are_all = item.is_none();
        items.extend(item);
        while let Some((items, are_all)) = self.waiting.remove(&self.next) {
            items.into_iter().for_each(&mut self.take);
            self.next += usize::from(are_all);
        }
    }
}

impl Input {
    /// As `for_each`, with each source on one of `threads`.
    ///
    /// `read` gets a state of its thread's own, and returns None for an entry that is skipped.
    pub fn for_each_in_parallel<S: Default, T: Send>(
        &self,
        sources: &[Source],
        threads: usize,
        report: &Report,
        read: impl Fn(&mut S, Entry<'_>) -> Result<Option<T>> + Sync,
        take: impl FnMut(T) + Send,
    ) {
        let is_answered = vec![false; sources.len()];
        let queue = Mutex::new(Queue { take, next: 0, waiting: BTreeMap::new(), is_answered });
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let claimed = AtomicUsize::new(0);
        in_parallel(threads.min(sources.len()), || {
            let mut state = S::default();
            loop {
                let index = claimed.fetch_add(1, Ordering::Relaxed);
                let Some(source) = sources.get(index) else { return };
                let is_answered = self.visit(source, report, &mut |entry| {
                    let Some(item) = read(&mut state, entry)? else {
                        return Ok(Reading::Nothing(None));
                    };
                    lock().push(index, Some(item));
                    Ok(Reading::Used)
                });
                let mut queue = lock();
                queue.is_answered[index] = is_answered;
                queue.push(index, None);
            }
        });
        let mut is_answered = &lock().is_answered[..];
        for argument in sources.chunk_by(Source::is_beside) {
            let own;
            (own, is_answered) = is_answered.split_at(argument.len());
            if !own.contains(&true) {
                self.report_skipped(argument, report);
            }
        }
    }
}

/// Runs `work` on this thread and on as many more as the system grants, up to `threads` in all.
pub(crate) fn in_parallel(threads: usize, work: impl Fn() + Sync) {
    thread::scope(|scope| {
        (1..threads).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, &work));
        work();
    });
}
