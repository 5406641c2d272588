//! Takes a log out of the form in which a platform exported it.
//!
//! JSON lines are recognised anywhere, since programs mix them with plain text. Every other form
//! shows in the first lines of its input.

mod document;
mod inner;
mod record;
mod repr;
mod rows;

use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;

use super::block::{Block, BlockEnd, Sink};
use super::buffer::MAX_HELD_BYTES;
use super::subject::Subject;
use crate::error::{Error, Result};
use inner::Inner;
use record::Records;
pub(crate) use repr::unescaped;
use rows::Columns;

const RECORD_START: &str = "\n{";
/// A prompt or a heading may stand before the form shows.
const OPENING_LINES: u64 = 16;

enum Form {
    Text,
    /// Kubernetes's CRI logs, or `aws logs --output text`.
    Fields,
    Csv(Columns),
    Html,
}

/// Text that can only be read once it is whole.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Awaited {
    Nothing,
    LineEnd,
    /// The closing bracket of indented JSON.
    DocumentEnd,
    /// The closing quote of a CSV field.
    Quote,
}

pub(super) struct Envelope {
    subject: &'static Subject,
    name: String,
    form: Form,
    /// The lines seen while the form was open. Each document opens it again.
    opening: u64,
    awaited: Awaited,
    held: Vec<u8>,
    /// Whether the rest of an overlong line is to pass as it is.
    is_mid_line: bool,
    records: Records,
    inner: Inner,
    /// The first thing that could not be unwrapped.
    problem: Option<String>,
}

impl Envelope {
    pub fn new(subject: &'static Subject, name: &str) -> Self {
        Self {
            subject,
            name: name.to_owned(),
            form: Form::Text,
            opening: 0,
            awaited: Awaited::Nothing,
            held: Vec::new(),
            is_mid_line: false,
            records: Records::new(subject),
            inner: Inner::new(subject.wants_times),
            problem: None,
        }
    }

    /// Whether a line of `text` starts as a JSON record does.
    pub fn may_be_in(text: &[u8]) -> bool {
        static RECORD: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(RECORD_START));
        let is_record = |at: usize| matches!(text[at..], [b'{', b'"', ..] | [b'{', b' ', b'"', ..]);
        is_record(0) || RECORD.find_iter(text).any(|at| is_record(at + 1))
    }

    /// Whether lines that are no JSON records would pass as they are.
    pub fn is_idle(&self) -> bool {
        matches!(self.form, Form::Text)
            && self.opening >= OPENING_LINES
            && self.awaited == Awaited::Nothing
            && !self.is_mid_line
            && self.inner.is_idle()
    }

    pub fn unwrap(&mut self, block: Block<'_>, sink: &mut Sink<'_>) -> Result<()> {
        match block.end {
            BlockEnd::Split => self.take_piece(block.text),
            _ => block.text.lines_with_terminator().for_each(|line| self.take_line(line)),
        }
        if self.held.len().max(self.inner.held_bytes()) > MAX_HELD_BYTES {
            self.give_up(&format!(
                "is over {} MiB, the limit for what must be held whole",
                MAX_HELD_BYTES >> 20
            ))?;
        }
        self.inner.hand_on(block.end, sink)
    }

    pub fn finish(&mut self, sink: &mut Sink<'_>) -> Result<()> {
        if self.awaited != Awaited::Nothing {
            self.give_up("is cut short")?;
        }
        self.inner.finish(sink)?;
        self.problem.take().map_or(Ok(()), |problem| Err(Error::unusable(&self.name, problem)))
    }

    /// Passes on what is held if it is of no interest, such as a data set. Else it is refused.
    fn give_up(&mut self, fault: &str) -> Result<()> {
        let what = match self.awaited {
            _ if self.inner.held_bytes() > MAX_HELD_BYTES => {
                self.inner.forget();
                let problem =
                    format_args!("this log runs newest first and {fault}; reverse it with tac");
                return Err(Error::unusable(&self.name, problem));
            }
            Awaited::Quote => "a quoted field of this CSV",
            _ => "this JSON document or quoted text",
        };
        let held = std::mem::take(&mut self.held);
        let is_wanted = self.subject.is_in(&held) || self.awaited == Awaited::Quote;
        (self.is_mid_line, self.awaited) = (!held.ends_with(b"\n"), Awaited::Nothing);
        if is_wanted {
            self.inner.is_refused = true;
            let problem = format_args!("{what} {fault}, and was not read; give the plain text");
            return Err(Error::unusable(&self.name, problem));
        }
        self.inner.push_plain(&held);
        Ok(())
    }

    fn take_piece(&mut self, piece: &[u8]) {
        if self.awaited == Awaited::Nothing && !self.is_mid_line {
            let is_opening = self.opening < OPENING_LINES;
            let may_wrap = piece.starts_with(b"{\"")
                || !matches!(self.form, Form::Text)
                || is_opening && (piece.starts_with(b"[{") || repr::may_start(piece));
            (self.awaited, self.is_mid_line) =
                if may_wrap { (Awaited::LineEnd, false) } else { (Awaited::Nothing, true) };
        }
        if self.is_mid_line {
            self.inner.push_plain(piece)
        } else {
            self.held.extend_from_slice(piece)
        }
    }

    fn take_line(&mut self, line: &[u8]) {
        if std::mem::take(&mut self.is_mid_line) {
            self.opening += 1;
            return self.inner.push_plain(line);
        }
        if self.awaited == Awaited::Nothing {
            return self.take_whole_line(line);
        }
        let is_line_start = self.held.ends_with(b"\n");
        let is_whole = match self.awaited {
            Awaited::DocumentEnd => is_line_start && !document::goes_on(line),
            Awaited::Quote => rows::ends_within_quotes(line),
            Awaited::LineEnd | Awaited::Nothing => true,
        };
        self.held.extend_from_slice(line);
        if is_whole {
            let held = std::mem::take(&mut self.held);
            match std::mem::replace(&mut self.awaited, Awaited::Nothing) {
                Awaited::DocumentEnd => self.take_document(&held),
                _ => self.take_whole_line(&held),
            }
        }
    }

    fn take_whole_line(&mut self, line: &[u8]) {
        let inner = &mut self.inner;
        let is_taken = match &mut self.form {
            Form::Csv(_) if rows::ends_within_quotes(line) => {
                return self.hold(line, Awaited::Quote);
            }
            Form::Csv(columns) => columns.take_row(line, inner),
            Form::Fields => rows::take_fields(line, inner),
            Form::Html => rows::take_html(line, inner),
            Form::Text => false,
        };
        if is_taken {
            return;
        }
        if Self::may_be_in(line) {
            match self.records.take(line, inner) {
                Ok(true) => return,
                Ok(false) => {}
                Err(problem) => {
                    self.problem.get_or_insert(problem);
                    return;
                }
            }
        }
        if self.opening < OPENING_LINES && matches!(self.form, Form::Text) {
            self.opening += 1;
            return self.take_opening(line);
        }
        self.inner.push_plain(line);
    }

    fn take_opening(&mut self, line: &[u8]) {
        let text = line.trim_ascii_end();
        if matches!(text, b"{" | b"[" | b"[{") {
            self.hold(line, Awaited::DocumentEnd);
        } else if text.starts_with(b"[{\"") || text.starts_with(b"[[{\"") {
            self.take_document(line);
        } else if let Some(columns) = Columns::of_header(text) {
            self.form = Form::Csv(columns);
        } else if rows::take_fields(line, &mut self.inner) {
            self.form = Form::Fields;
        } else if self.opening == 1 && rows::starts_html(text) {
            self.form = Form::Html;
            rows::take_html(line, &mut self.inner);
        } else if !repr::take(text, self.subject, self.opening == 1, &mut self.inner) {
            self.inner.push_plain(line);
        }
    }

    fn take_document(&mut self, text: &[u8]) {
        match document::take(text, self.subject, &mut self.inner) {
            Ok(true) => self.opening = 0,
            Ok(false) => self.inner.push_plain(text),
            Err(problem) => _ = self.problem.get_or_insert(problem),
        }
    }

    fn hold(&mut self, text: &[u8], awaited: Awaited) {
        self.held.extend_from_slice(text);
        self.awaited = awaited;
    }
}
