//! The one loop over inputs: opens each source, goes into archives, and counts what was skipped.

use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::archive::{self, Member};
use super::block::Block;
use super::buffer::MAX_HELD_BYTES;
use super::decode::{Decoded, Storage};
use super::entry::Entry;
use super::interrupt::Interrupt;
use super::progress::Progress;
use super::source::{MAX_ENTRIES, Source, too_many};
use super::subject::Subject;
use super::watch::{Watch, Watched};
use super::whole;
use crate::error::{Error, Result};
use crate::report::Report;
use crate::text::human;
use crate::text::lists::natural_order;

/// Archives within archives.
const MAX_NESTING: usize = 4;
/// A tar that was only found, and has a binary member of this size, is a checkpoint or a data set.
const LARGE_BINARY_BYTES: u64 = 64 << 20;
const SKIPPED_NAMES_SHOWN: usize = 3;

/// What a tool made of an entry.
pub(crate) enum Reading {
    Used,
    /// It holds nothing recognisable. The error is reported if the entry was named.
    Nothing(Option<Error>),
    /// No further entry is wanted.
    Stop,
}

pub(crate) type Reader<'a> = dyn FnMut(Entry<'_>) -> Result<Reading> + 'a;

/// Reads sources as text, however they were stored. Threads may share one.
pub(crate) struct Input {
    subject: &'static Subject,
    watch: Watch,
    entries: AtomicUsize,
    is_stopped: AtomicBool,
    /// Found files that held nothing, and those that were not read.
    skipped: Mutex<Names>,
    passed_over: Mutex<Names>,
    /// The labels of those that gave an error.
    unread: Mutex<Names>,
}

/// How many files there were, and the first few of their names.
#[derive(Default)]
struct Names(u64, Vec<String>);

impl Names {
    fn add(names: &Mutex<Self>, name: String) {
        let Self(count, names) = &mut *names.lock().unwrap_or_else(PoisonError::into_inner);
        *count += 1;
        names.push(name);
        // Threads come in any order.
        names.sort_by(|a, b| natural_order(a, b));
        names.truncate(SKIPPED_NAMES_SHOWN);
    }

    /// `3 files`, and a list. None if there are none.
    fn in_words(names: Mutex<Self>) -> Option<(String, String)> {
        let Self(count, names) = names.into_inner().unwrap_or_else(PoisonError::into_inner);
        let more = if count > names.len() as u64 { ", ..." } else { "" };
        (count > 0).then(|| (human::counted(count, "file"), names.join(", ") + more))
    }
}

/// Where some stored bytes are.
struct Place<'a> {
    label: String,
    name: String,
    is_named: bool,
    /// The number of archives around it.
    depth: usize,
    /// The file that it is, or is a member of.
    outermost: Watched<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Binary,
    Nothing,
    /// It was used, or its error was reported.
    Answered,
}

impl Input {
    pub fn new(subject: &'static Subject) -> Self {
        let (entries, is_stopped) = (0.into(), false.into());
        let (watch, skipped, passed_over, unread) = Default::default();
        Self { subject, watch, entries, is_stopped, skipped, passed_over, unread }
    }

    /// Shows progress through `sources`. Leave it off while anything else writes to the terminal.
    pub fn with_progress(mut self, sources: &[Source]) -> Self {
        self.watch.progress = Progress::on_terminal(sources);
        self
    }

    /// Lets SIGINT and SIGTERM end the input rather than the program.
    pub fn with_interrupt(mut self) -> Result<Self> {
        let interrupt = Interrupt::install().map_err(|error| Error::io("signal handler", error))?;
        self.watch.interrupt = Some(interrupt);
        Ok(self)
    }

    /// Copies the text to stderr as it is read.
    pub fn with_tee(mut self) -> Self {
        self.watch.has_tee = true;
        self
    }

    /// The signal that ended the input early.
    pub fn signal(&self) -> Option<i32> {
        self.watch.signal()
    }

    /// Hands each entry of `sources` to `read`. An error is reported, and the rest are still read.
    pub fn for_each(
        &self,
        sources: &[Source],
        report: &Report,
        mut read: impl FnMut(Entry<'_>) -> Result<Reading>,
    ) {
        for argument in sources.chunk_by(Source::is_beside) {
            let visit = |source| self.visit(source, report, &mut read);
            let is_answered = argument.iter().map(visit).fold(false, |any, one| any | one);
            if !is_answered {
                self.report_skipped(argument, report);
            }
        }
    }

    /// All the files of one argument were skipped.
    pub(super) fn report_skipped(&self, argument: &[Source], report: &Report) {
        if self.subject.needs_every_argument && self.goes_on() {
            let problem = format_args!("no {} in any of its files", self.subject.noun);
            report.error(&Error::unusable(Source::name_all(argument), problem));
        }
    }

    /// As `for_each`, for one source. False if all that it holds was skipped.
    pub fn visit(&self, source: &Source, report: &Report, read: &mut Reader<'_>) -> bool {
        if !self.goes_on() {
            return false;
        }
        let is_named = !matches!(source, Source::Found { .. });
        match source.metadata() {
            Some(found) if found.is_dir() && is_named && source.open().is_ok() => return false,
            Some(found) if found.is_file() || found.is_dir() => {}
            // A pipe or a device that nobody named may never end. A link may lead nowhere.
            _ if !is_named => {
                self.skip(source.to_string(), Outcome::Binary);
                return false;
            }
            _ => {}
        }
        let visited = source.open().and_then(|file| {
            let (label, name) = (source.label(), source.to_string());
            let outermost = Watched::new(&file, &self.watch);
            let place = Place { label, name, is_named, depth: 0, outermost };
            self.unpack(place, &mut { outermost }, report, read)
        });
        self.settle(visited, || source.label(), report) == Outcome::Answered
    }

    /// Reads one text that stands by itself, such as a list or the dump to compare with.
    pub fn read_lines(
        source: &Source,
        subject: &'static Subject,
        sink: impl FnMut(Block<'_>) -> Result<()>,
    ) -> Result<()> {
        let (file, watch) = (source.open()?, Watch::default());
        let content = whole::text_of(Watched::new(&file, &watch), source)?;
        let (label, name, watch) = (source.label(), source.to_string(), &watch);
        Entry { label, name, is_named: true, content, file: None, is_live: false, subject, watch }
            .read_lines(sink)
    }

    /// Takes the progress bar off the screen, and says what was skipped. Call it before writing.
    pub fn finish(self, report: &Report) -> Finished {
        self.watch.progress.iter().for_each(Progress::clear);
        if let Some((files, names)) = Names::in_words(self.skipped) {
            report.note(format_args!("skipped {files} with no {}: {names}", self.subject.noun));
        }
        if let Some((files, names)) = Names::in_words(self.passed_over) {
            report.note(format_args!("did not read {files} taken for programs or notes: {names}; name a file to have it read"));
        }
        let Watch { tee_failure, interrupt, .. } = self.watch;
        if let Some(error) = tee_failure.into_inner() {
            report.error(&Error::io("--tee", error));
        }
        Finished(interrupt)
    }

    /// False once a signal or a limit has ended the reading.
    pub fn goes_on(&self) -> bool {
        self.signal().is_none() && !self.is_stopped.load(Relaxed) && !self.watch.memory.is_full()
    }

    /// The label of a file or an archive that could not be opened, or not be read to its end.
    pub fn first_unread(&self) -> Option<String> {
        self.unread.lock().unwrap_or_else(PoisonError::into_inner).1.first().cloned()
    }

    fn settle(
        &self,
        outcome: Result<Outcome>,
        label: impl FnOnce() -> String,
        report: &Report,
    ) -> Outcome {
        outcome.unwrap_or_else(|error| {
            Names::add(&self.unread, label());
            report.error(&error);
            Outcome::Answered
        })
    }

    fn unpack(
        &self,
        place: Place<'_>,
        stored: &mut dyn Read,
        report: &Report,
        read: &mut Reader<'_>,
    ) -> Result<Outcome> {
        if self.entries.fetch_add(1, Relaxed) == MAX_ENTRIES {
            self.is_stopped.store(true, Relaxed);
            return Err(too_many(&place.name));
        }
        let mut file = place.outermost.file;
        let is_at_start = place.depth == 0
            && place.outermost.is_regular
            && file.stream_position().is_ok_and(|position| position == 0);
        let content = match Decoded::open(stored) {
            Ok(content) => content,
            Err(_) if self.signal().is_some() => return Ok(Outcome::Answered),
            Err(error) => return Err(Error::io(&place.name, error)),
        };
        let is_seekable = is_at_start && content.is_as_stored;
        match content.content {
            Storage::Tar | Storage::Zip => {
                return self.open_archive(&place, content, is_seekable, report, read);
            }
            Storage::Refused(what, cure) => {
                let problem = format_args!("this is {what}; pipe in the output of `{cure}`");
                return Err(Error::unusable(&place.name, problem));
            }
            _ => {}
        }
        let Place { label, name, is_named, outermost, .. } = place;
        if !is_named && content.is_binary() && !(self.subject.takes_binary)(&label, content.start())
        {
            return Ok(self.skip(name, Outcome::Binary));
        }
        if !is_named && (self.subject.passes_over)(&label, content.start()) {
            Names::add(&self.passed_over, name);
            return Ok(Outcome::Nothing);
        }
        let entry = Entry {
            label,
            name: name.clone(),
            is_named,
            content,
            file: is_seekable.then_some(file),
            is_live: !outermost.is_regular,
            subject: self.subject,
            watch: &self.watch,
        };
        match read(entry)? {
            Reading::Nothing(_) if !is_named => return Ok(self.skip(name, Outcome::Nothing)),
            Reading::Nothing(Some(error)) => return Err(error),
            Reading::Stop => self.is_stopped.store(true, Relaxed),
            Reading::Used | Reading::Nothing(None) => {}
        }
        Ok(Outcome::Answered)
    }

    fn open_archive(
        &self,
        place: &Place<'_>,
        mut content: Decoded<'_>,
        is_seekable: bool,
        report: &Report,
        read: &mut Reader<'_>,
    ) -> Result<Outcome> {
        if place.depth == MAX_NESTING {
            self.is_stopped.store(true, Relaxed);
            let problem = format_args!(
                "archives are nested over {MAX_NESTING} deep, which is the limit; unpack the outer ones"
            );
            return Err(Error::unusable(&place.name, problem));
        }
        let (mut outcome, is_tar) = (Outcome::Nothing, content.content == Storage::Tar);
        let mut visit = |Member { path, bytes, content }: Member<'_>| {
            let (label, name) =
                (format!("{}/{path}", place.label), format!("{}/{path}", place.name));
            let unpacked = content.map_err(|error| Error::io(&name, error)).and_then(|content| {
                let (depth, outermost) = (place.depth + 1, place.outermost);
                self.unpack(
                    Place { label, name, is_named: false, depth, outermost },
                    content,
                    report,
                    read,
                )
            });
            let own = self.settle(unpacked, || format!("{}/{path}", place.label), report);
            outcome = outcome.max(own);
            let is_data =
                is_tar && !place.is_named && own == Outcome::Binary && bytes > LARGE_BINARY_BYTES;
            if is_data {
                report.note(format_args!(
                    "{}: not read past {path}, which is large and no text; name the archive to read it all",
                    place.name
                ));
            }
            if self.goes_on() && !is_data {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let unpacked = if is_tar {
            archive::tar(&mut content, &mut visit)
        } else if is_seekable {
            archive::zip(place.outermost, &mut visit)
        } else {
            match held_whole(content) {
                Ok(Some(held)) => archive::zip(io::Cursor::new(held), &mut visit),
                // PyTorch's checkpoints are zip archives.
                Ok(None) if !place.is_named => {
                    return Ok(self.skip(place.name.clone(), Outcome::Binary));
                }
                Ok(None) => Err(io::Error::other(format!(
                    "a zip archive in a pipe is held whole, and {} MiB is the limit; name the file",
                    MAX_HELD_BYTES >> 20
                ))),
                Err(error) => Err(error),
            }
        };
        match unpacked {
            Err(error) if self.signal().is_none() => Err(Error::io(&place.name, error)),
            _ => Ok(outcome),
        }
    }

    fn skip(&self, name: String, outcome: Outcome) -> Outcome {
        Names::add(&self.skipped, name);
        outcome
    }
}

/// An input that has been read. A signal may still come while the answer is made.
pub(crate) struct Finished(Option<Interrupt>);

impl Finished {
    pub fn signal(&self) -> Option<i32> {
        self.0.as_ref()?.signal()
    }
}

/// None if it is over the limit.
fn held_whole(content: impl Read) -> io::Result<Option<Vec<u8>>> {
    let mut held = Vec::new();
    content.take(MAX_HELD_BYTES as u64 + 1).read_to_end(&mut held)?;
    Ok((held.len() <= MAX_HELD_BYTES).then_some(held))
}
