//! Reads the inputs into one summary. The number of threads never changes the result.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use hashbrown::HashSet;

use super::collect::Collector;
use super::events::EventWriter;
use super::parse::Scanner;
use super::reader::{Contents, Reader};
use super::summary::Summary;
use super::tables;
use crate::cli::Report;
use crate::error::{Error, Result};
use crate::input::{Block, BlockEnd, Input, Segments, Source, clean};
use crate::table::Output;

/// An input that cannot be read is reported, and the rest are still read.
pub(super) struct Loader<'a> {
    pub input: &'a Input,
    pub report: &'a Report,
}

impl Loader<'_> {
    /// Threads take whole inputs, and share one when there are more threads than inputs.
    pub fn load(&self, sources: &[Source], threads: usize, collector: &mut Collector<'_>) {
        let workers = threads.min(sources.len());
        let claimed = AtomicUsize::new(0);
        // Inputs are collected in their order, whichever is read first.
        let queue = Mutex::new((collector, 0, BTreeMap::new()));
        in_parallel(workers, || {
            while self.input.signal().is_none() {
                let index = claimed.fetch_add(1, Ordering::Relaxed);
                let Some(source) = sources.get(index) else { break };
                let read = self.read(source, threads / workers);
                let (collector, next, waiting) =
                    &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
                waiting.insert(index, read);
                while let Some((contents, result)) = waiting.remove(next) {
                    self.collect(&sources[*next], contents, result, collector);
                    *next += 1;
                }
            }
        });
    }

    /// Reads with one thread, and writes the `events` table on the way.
    pub fn load_with_events(
        &self,
        sources: &[Source],
        hosts: Option<&HashSet<String>>,
        output: &mut Output,
    ) -> Result<Summary> {
        let mut collector = Collector::new(self.report);
        output.begin(&tables::EVENTS)?;
        for source in sources.iter().take_while(|_| self.input.signal().is_none()) {
            let mut events = EventWriter { file: &source.label(), hosts, output };
            let (mut reader, mut written) = (Reader::new(source.label()), Ok(()));
            // A failure to write stops the reading, but is not the input's fault.
            let read = self.input.read(source, |chunk| {
                written = events.feed(&mut reader, chunk);
                written.as_ref().map(drop).map_err(|_| Error::ClosedPipe)
            });
            written?;
            let (contents, written) = events.finish(reader);
            written?;
            if contents.digests.is_in_use() {
                self.report.note(format_args!(
                    "{source}: a digest holds no events; read the logs for those"
                ));
            }
            self.collect(source, contents, read, &mut collector);
        }
        output.end()?;
        Ok(collector.finish())
    }

    fn read(&self, source: &Source, threads: usize) -> (Contents, Result<()>) {
        let mut reader = Reader::new(source.label());
        let result = match (threads > 1)
            .then(|| Segments::open(self.input, source, &mut reader))
            .flatten()
        {
            Some(segments) => {
                in_parallel(threads, || scan_segments(&segments));
                segments.finish()
            }
            None => self.input.read(source, |chunk| reader.feed(chunk, None)),
        };
        (reader.finish(None), result)
    }

    fn collect(
        &self,
        source: &Source,
        mut contents: Contents,
        read: Result<()>,
        collector: &mut Collector<'_>,
    ) {
        match (read, contents.summary.logs.iter().find(|log| log.ends_in_record)) {
            (Err(error), _) => {
                self.report.trouble(&error);
                contents.mark_cut_short();
            }
            (Ok(()), Some(log)) if self.input.signal().is_none() => {
                let problem = "the last record has no newline, so the log may be cut short";
                self.report.note(format_args!("{source}:{}: {problem}", log.lines));
            }
            (Ok(()), _) => {}
        }
        collector.add(&source.to_string(), contents);
    }
}

/// Scanning, which is most of the work, needs no order. Recording what was found does.
fn scan_segments(segments: &Segments<'_, &mut Reader>) {
    let (scanner, mut buffer, mut scratch, mut expected) =
        (Scanner::new(), Vec::new(), Vec::new(), 0);
    loop {
        let segment = segments.claim(&mut buffer);
        let block = Block { text: clean(segment.lines, &mut scratch), end: BlockEnd::Newline };
        let mut events = Vec::with_capacity(expected);
        let newlines = scanner.scan(block, &mut |line, event| events.push((line, event)));
        expected = events.capacity();
        let (before, after) = (segment.before, segment.after);
        let goes_on = segments.in_turn(segment, |reader| {
            reader.feed(before, None)?;
            reader.feed_scanned(&events, newlines);
            reader.feed(after, None)
        });
        if !goes_on {
            return;
        }
    }
}

/// Runs `work` on this thread and on as many more as the system grants, up to `threads` in all.
fn in_parallel(threads: usize, work: impl Fn() + Sync) {
    thread::scope(|scope| {
        (1..threads).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, &work));
        work();
    });
}
