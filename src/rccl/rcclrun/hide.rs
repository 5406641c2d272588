//! `--hide`: takes INFO records out of a stream, and leaves every other byte.

use bstr::ByteSlice;

use crate::input::{Block, BlockEnd, Prefix, clean};
use crate::rccl::parse::{Event, Level, Scanner};

/// No record is longer, so more than this is never held back.
const MAX_HELD_BYTES: usize = 16 * 1024;

pub(super) struct Hider {
    scanner: Scanner,
    /// The start of a line, which may yet turn out to be a record.
    held: Vec<u8>,
}

impl Hider {
    pub fn new() -> Self {
        Self { scanner: Scanner::new(), held: Vec::new() }
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// What to pass on now. An empty `chunk` gives up waiting for the end of the line.
    pub fn filter(&mut self, chunk: &[u8]) -> Vec<u8> {
        let mut passed = Vec::new();
        self.held.extend_from_slice(chunk);
        let mut ready = self.held.rfind_byte(b'\n').map_or(0, |at| at + 1);
        // A progress bar that never pauses is let through at each return.
        if chunk.is_empty() || self.held.len() - ready > MAX_HELD_BYTES || chunk.contains(&b'\r') {
            ready = self.held.len();
        }
        for line in self.held[..ready].lines_with_terminator() {
            passed.extend_from_slice(visible(&self.scanner, line));
        }
        self.held.drain(..ready);
        passed
    }
}

fn visible<'a>(scanner: &Scanner, line: &'a [u8]) -> &'a [u8] {
    let (mut first, mut is_all_info) = (None, line.ends_with(b"\n"));
    scanner.scan(Block { text: line, end: BlockEnd::Newline }, &mut |_, event| match event {
        Event::Record(record) if record.level == Level::Info && record.head.is_present => {
            first = first.or(Some(record.lead));
        }
        _ => is_all_info = false,
    });
    match first.filter(|_| is_all_info) {
        None => line,
        Some(lead) if is_launcher_prefix(lead) => b"",
        // The application's own text, which the record happened to follow.
        Some(lead) => lead,
    }
}

/// Such as `[1,0]<stdout>:`, ` 3: ` or `(Worker pid=1) `. Other text is kept, to lose nothing.
fn is_launcher_prefix(lead: &[u8]) -> bool {
    !lead.is_empty() && !lead.contains(&b'\r') && Prefix::covers(clean(lead, &mut Vec::new()))
}
