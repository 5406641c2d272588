//! Reads the inputs into one summary. The number of threads never changes the result.

use hashbrown::HashSet;

use super::collect::Collector;
use super::events::EventWriter;
use super::parse::{Event, Scanner};
use super::reader::{Contents, Reader, is_own_row, read_document, starts_document};
use super::summary::Summary;
use super::tables;
use crate::cli::Report;
use crate::error::{Error, Result};
use crate::input::{Entry, Input, Reading, Segments, Source, Subject, Turn, in_parallel};
use crate::table::Output;

pub(super) static LOGS: Subject = Subject {
    noun: "records or errors",
    marks: &["CCL ", "Traceback (most recent call last)"],
    wants_times: true,
    // An idle rank's log has no records.
    needs_every_argument: false,
    takes_binary: |_, start| starts_document(start),
    passes_over: is_no_log,
    is_own_row,
};

/// Programs and their notes quote errors, and often lie beside the logs. A notebook is read for its outputs.
#[rustfmt::skip]
const NO_LOGS: [&str; 21] = [
    "py", "sh", "bash", "sbatch", "slurm", "pbs", "c", "cc", "cpp", "cu", "cuh", "h", "hpp",
    "rs", "go", "md", "rst", "yaml", "yml", "patch", "diff",
];

/// What one entry held, and how the reading ended.
struct Loaded {
    name: String,
    contents: Contents,
    read: Result<()>,
}

/// An input that cannot be read is reported, and the rest are still read.
pub(super) struct Loader<'a> {
    pub input: &'a Input,
    pub report: &'a Report,
}

impl Loader<'_> {
    /// Threads take whole inputs, and share one when there are more threads than inputs.
    pub fn load(&self, sources: &[Source], threads: usize, collector: &mut Collector<'_>) {
        let threads_for_each = threads / threads.min(sources.len()).max(1);
        let load = |(): &mut (), mut entry: Entry<'_>| {
            if starts_document(entry.start()) {
                return document(entry).map(Some);
            }
            let (contents, read) = read(&mut entry, threads_for_each);
            Ok(unless_skipped(entry, contents, read))
        };
        self.input.for_each_in_parallel(sources, threads, self.report, load, |loaded| {
            self.collect(loaded, collector);
        });
        self.note_unread(collector);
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
            let mut is_writing = true;
            let read = entry.read_lines(|block| {
                let fed = if is_writing { events.feed(&mut reader, block) } else { Ok(()) };
                is_writing &= fed.is_ok();
                fed
            });
            // A failure to write stops the reading, but is not the input's fault.
            if !is_writing {
                written = read;
                return Ok(Reading::Stop);
            }
            let contents = reader.finish();
            if contents.digests.is_in_use() {
                let problem = "a digest holds no events; read the logs for those";
                self.report.note(format_args!("{entry}: {problem}"));
            }
            let Some(loaded) = unless_skipped(entry, contents, read) else {
                return Ok(Reading::Nothing(None));
            };
            self.collect(loaded, &mut collector);
            Ok(Reading::Used)
        });
        written.and_then(|()| output.end())?;
        self.note_unread(&mut collector);
        Ok(collector.finish())
    }

    /// It counts as a log that was cut at its start, so that no verdict or digest passes for whole.
    fn note_unread(&self, collector: &mut Collector<'_>) {
        if let Some(label) = self.input.first_unread() {
            let mut contents = Reader::new(label.clone()).finish();
            contents.mark_cut_short();
            collector.add(&label, contents);
        }
    }

    fn collect(&self, Loaded { name, mut contents, read }: Loaded, collector: &mut Collector<'_>) {
        match (read, contents.summary.logs.iter().find(|log| log.ends_in_record)) {
            (Err(error), _) => {
                self.report.error(&error);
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

fn is_no_log(path: &str, start: &[u8]) -> bool {
    let is_listed = path.rsplit_once('.').is_some_and(|(_, end)| NO_LOGS.contains(&end));
    // A batch script may print itself before its job's output.
    let has_no_extension = !path.rsplit('/').take(1).any(|name| name.contains('.'));
    is_listed || has_no_extension && start.starts_with(b"#!/")
}

/// None if `entry` was only found, and held nothing.
fn unless_skipped(entry: Entry<'_>, contents: Contents, read: Result<()>) -> Option<Loaded> {
    let is_skipped = !entry.is_named && read.is_ok() && contents.is_empty();
    (!is_skipped).then_some(Loaded { name: entry.name, contents, read })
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
        let mut keep = |line, event: &_| events.push((line, Event::clone(event)));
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
