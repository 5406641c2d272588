//! What a tool tells the input layer about the text that it looks for.

use bstr::ByteSlice;

pub(crate) struct Subject {
    /// For messages such as "skipped 3 files with no MLIR ops".
    pub noun: &'static str,
    /// Words that only the tool's own text has. They show which field of unknown JSON holds it.
    pub marks: &'static [&'static str],
    /// Whether an envelope's time is put before each of its lines.
    pub wants_times: bool,
    /// Whether a directory or an archive with nothing recognisable is an error beside good ones.
    pub needs_every_argument: bool,
    /// Whether a file with this name and start is wanted, though it was only found and is no text.
    pub takes_binary: fn(&str, &[u8]) -> bool,
    /// Whether such a file is a program or a note, whose text would mislead.
    pub passes_over: fn(&str, &[u8]) -> bool,
    /// Whether a line of JSON is the tool's own output, whose `message` wraps no text.
    pub is_own_row: fn(&[u8]) -> bool,
}

impl Subject {
    /// A list, a config or a probe's answer.
    pub const TEXT: Self = Self {
        noun: "text",
        marks: &[],
        wants_times: false,
        needs_every_argument: true,
        takes_binary: |_, _| false,
        passes_over: |_, _| false,
        is_own_row: |_| false,
    };

    pub fn is_in(&self, text: &[u8]) -> bool {
        self.marks.iter().any(|mark| text.contains_str(mark))
    }
}
