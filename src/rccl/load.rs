//! Reads the inputs into one summary.

use hashbrown::HashSet;

use super::reader::{Heard, Reader};
use super::summary::{Merger, Summary};
use super::tables;
use crate::cli::Report;
use crate::error::Result;
use crate::input::{Input, Source};
use crate::table::Output;

pub(super) struct Loader<'a> {
    pub input: &'a Input,
    pub report: &'a Report,
}

impl Loader<'_> {
    /// An input that cannot be read is reported, and the rest are still read.
    pub fn load(&self, sources: &[Source]) -> Result<Summary> {
        let mut merger = Merger::default();
        for source in sources.iter().take_while(|_| self.input.signal().is_none()) {
            let mut reader = Reader::new(source.label());
            let read = self.input.read(source, |chunk| reader.feed(chunk, None));
            merger.add(self.checked(source, read, reader.finish(None)?));
        }
        Ok(merger.finish())
    }

    /// As `load`, writing the `events` table on the way.
    pub fn load_with_events(
        &self,
        sources: &[Source],
        hosts: Option<&HashSet<String>>,
        output: &mut Output,
    ) -> Result<Summary> {
        let mut merger = Merger::default();
        output.begin(&tables::EVENTS)?;
        for source in sources.iter().take_while(|_| self.input.signal().is_none()) {
            let mut events = EventWriter { file: source.label(), hosts, output, written: Ok(()) };
            let mut reader = Reader::new(source.label());
            let read = self.input.read(source, |chunk| {
                reader.feed(chunk, Some(&mut |heard| events.write(&heard)))?;
                events.flush()
            });
            let summary = reader.finish(Some(&mut |heard| events.write(&heard)))?;
            events.written?;
            merger.add(self.checked(source, read, summary));
        }
        output.end()?;
        Ok(merger.finish())
    }

    fn checked(&self, source: &Source, read: Result<()>, summary: Summary) -> Summary {
        match (read, summary.logs.iter().find(|log| log.ends_in_record)) {
            (Err(error), _) => self.report.trouble(&error),
            (Ok(()), Some(log)) if self.input.signal().is_none() => {
                let line = log.lines;
                self.report.note(format_args!(
                    "{source}:{line}: the last record has no newline, so the log may be cut short"
                ));
            }
            (Ok(()), _) => {}
        }
        summary
    }
}

struct EventWriter<'a> {
    file: String,
    hosts: Option<&'a HashSet<String>>,
    output: &'a mut Output,
    /// The first failure to write, which ends the run.
    written: Result<()>,
}

impl EventWriter<'_> {
    fn write(&mut self, heard: &Heard<'_>) {
        let is_kept =
            self.hosts.is_none_or(|hosts| heard.host.is_some_and(|host| hosts.contains(host)));
        if is_kept && self.written.is_ok() {
            self.written = tables::event(&self.file, heard, self.output);
        }
    }

    /// Fails only to stop the reading; `written` has the cause.
    fn flush(&mut self) -> Result<()> {
        if self.written.is_ok() {
            self.written = self.output.flush();
        }
        self.written.as_ref().map(drop).map_err(|_| crate::error::Error::ClosedPipe)
    }
}
