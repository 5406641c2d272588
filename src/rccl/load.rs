//! Reads the inputs into one summary. The number of threads never changes the result.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use hashbrown::HashSet;

use super::collect::Collector;
use super::events::EventWriter;
use super::parse::Scanner;
use super::reader::{Contents, Reader, read_document, starts_document};
use super::summary::Summary;
use super::tables;
use crate::cli::Report;
use crate::error::{Error, Result};
use crate::input::{Entry, Input, Reading, Segments, Source, Subject, Turn};
use crate::table::Output;

pub(super) static LOGS: Subject = Subject {
    noun: "records or errors",
    marks: &["CCL ", "Traceback (most recent call last)"],
    wants_times: true,
    // An idle rank's log has no records.
    needs_every_argument: false,
    takes_binary: |_, start| starts_document(start),
};

/// What one entry held, and how the reading ended.
struct Loaded {
    name: String,
    contents: Contents,
    read: Result<()>,
}

/// Entries are collected in their order, whichever is read first.
struct Queue<'a, 'b> {
    collector: &'a mut Collector<'b>,
    /// The index of the source whose turn it is.
    next: usize,
    /// By source: its entries so far, and whether those are all.
    waiting: BTreeMap<usize, (Vec<Loaded>, bool)>,
}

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
        let queue = Mutex::new(Queue { collector, next: 0, waiting: BTreeMap::new() });
        let enqueue = |index, loaded| {
            self.enqueue(&mut queue.lock().unwrap_or_else(PoisonError::into_inner), index, loaded);
        };
        in_parallel(workers, || {
            loop {
                let index = claimed.fetch_add(1, Ordering::Relaxed);
                let Some(source) = sources.get(index) else { break };
                self.input.visit(source, self.report, &mut |mut entry| {
                    if starts_document(entry.start()) {
                        enqueue(index, Some(document(entry)?));
                        return Ok(Reading::Used);
                    }
                    let (contents, read) = read(&mut entry, threads / workers);
                    Ok(keep(entry, contents, read, |loaded| enqueue(index, Some(loaded))))
                });
                enqueue(index, None);
            }
        });
    }

    /// None ends the entries of the source at `index`.
    fn enqueue(&self, queue: &mut Queue<'_, '_>, index: usize, loaded: Option<Loaded>) {
        let (entries, are_all) = queue.waiting.entry(index).or_default();
        *are_all = loaded.is_none();
        entries.extend(loaded);
        while let Some((entries, are_all)) = queue.waiting.remove(&queue.next) {
            entries.into_iter().for_each(|loaded| self.collect(loaded, queue.collector));
            queue.next += usize::from(are_all);
        }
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
        let mut written = Ok(());
        self.input.for_each(sources, self.report, |mut entry| {
            if starts_document(entry.start()) {
                self.collect(document(entry)?, &mut collector);
                return Ok(Reading::Used);
            }
            let label = entry.label.clone();
            let mut events = EventWriter { file: &label, hosts, output };
            let mut reader = Reader::new(label.clone());
            // A failure to write stops the reading, but is not the input's fault.
            let read = entry.read_lines(|block| {
                if written.is_ok() {
                    written = events.feed(&mut reader, block);
                }
                written.as_ref().map(drop).map_err(|_| Error::ClosedPipe)
            });
            if written.is_err() {
                return Ok(Reading::Stop);
            }
            let contents = reader.finish();
            if contents.digests.is_in_use() {
                let problem = "a digest holds no events; read the logs for those";
                self.report.note(format_args!("{entry}: {problem}"));
            }
            Ok(keep(entry, contents, read, |loaded| self.collect(loaded, &mut collector)))
        });
        written.and_then(|()| output.end())?;
        Ok(collector.finish())
    }

    fn collect(&self, Loaded { name, mut contents, read }: Loaded, collector: &mut Collector<'_>) {
        match (read, contents.summary.logs.iter().find(|log| log.ends_in_record)) {
            (Err(error), _) => {
                self.report.trouble(&error);
                contents.mark_cut_short();
            }
            (Ok(()), Some(log)) if self.input.signal().is_none() => {
                let problem = "the last record has no newline, so the log may be cut short";
                self.report.note(format_args!("{name}:{}: {problem}", log.lines));
            }
            (Ok(()), _) => {}
        }
        collector.add(&name, contents);
    }
}

/// Hands on what `entry` held, unless it was only found and held nothing.
fn keep(
    entry: Entry<'_>,
    contents: Contents,
    read: Result<()>,
    take: impl FnOnce(Loaded),
) -> Reading {
    if !entry.is_named && read.is_ok() && contents.is_empty() {
        return Reading::Nothing(None);
    }
    take(Loaded { name: entry.name, contents, read });
    Reading::Used
}

fn document(mut entry: Entry<'_>) -> Result<Loaded> {
    let bytes = entry.read_whole()?;
    let contents =
        read_document(&entry.label, &bytes).map_err(|problem| Error::unusable(&entry, problem))?;
    Ok(Loaded { name: entry.name, contents, read: Ok(()) })
}

fn read(entry: &mut Entry<'_>, threads: usize) -> (Contents, Result<()>) {
    let mut reader = Reader::new(entry.label.clone());
    let read = match (threads > 1).then(|| Segments::open(entry, &mut reader)).flatten() {
        Some(segments) => {
            in_parallel(threads, || scan_segments(&segments));
            segments.finish(|reader, block| reader.feed(block, None))
        }
        None => entry.read_lines(|block| {
            reader.feed(block, None);
            Ok(())
        }),
    };
    (reader.finish(), read)
}

/// Scanning, which is most of the work, needs no order. Recording what was found does.
fn scan_segments(segments: &Segments<'_, &mut Reader>) {
    let (scanner, mut buffers, mut expected) = (Scanner::new(), Default::default(), 0);
    loop {
        let segment = segments.claim(&mut buffers);
        let mut events = Vec::with_capacity(expected);
        let mut keep = |line, event| events.push((line, event));
        let newlines = segment.block.map_or(0, |block| scanner.scan(block, &mut keep));
        expected = events.capacity();
        let goes_on = segments.in_turn(segment, |reader, turn| match turn {
            Turn::Block(block) => reader.feed(block, None),
            Turn::Prepared => reader.feed_scanned(&events, newlines),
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
