//! Writes the `events` table while a log is read.

use hashbrown::HashSet;

use super::reader::{EventRow, Reader};
use crate::error::Result;
use crate::input::Block;
use crate::table::{Output, row};

/// The table must have been begun.
pub(super) struct EventWriter<'a> {
    pub file: &'a str,
    pub hosts: Option<&'a HashSet<String>>,
    pub output: &'a mut Output,
}

impl EventWriter<'_> {
    /// Feeds `reader`, and passes its rows on at once.
    pub fn feed(&mut self, reader: &mut Reader, block: Block<'_>) -> Result<()> {
        let mut written = Ok(());
        reader.feed(block, Some(&mut |row| self.write(&row, &mut written)));
        written.and_then(|()| self.output.flush())
    }

    fn write(&mut self, row: &EventRow<'_>, written: &mut Result<()>) {
        let &EventRow { line, host, pid, tid, device, level, kind, message } = row;
        let is_kept = self.hosts.is_none_or(|hosts| host.is_some_and(|host| hosts.contains(host)));
        if is_kept && written.is_ok() {
            *written = self.output.row(row![
                self.file,
                line,
                host,
                pid,
                tid,
                device,
                level.name(),
                kind,
                message
            ]);
        }
    }
}
