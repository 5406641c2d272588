//! Cuts a stream of text into statements, and leaves out what is not IR.

mod forms;
mod log;
mod plain;
mod prefix;
mod splitter;
mod starts;
mod statement;

use bstr::ByteSlice;

use super::shortcuts;
use crate::input::{Block, BlockEnd};
use forms::{LineForm, LineForms};
pub(super) use log::{Boundary, Header, Stage};
use prefix::Prefixes;
use splitter::Splitter;
pub(super) use starts::Head;
pub(super) use statement::{Kind, Listener, Refusal, Statement};

const BYTECODE_MAGIC: &[u8] = b"ML\xEFR";
/// The end of a piece of an overlong line waits for the next, so that no token is cut.
const LOOKAHEAD: usize = 4096;

/// What the lines after a diagnostic may be.
enum Aftermath {
    None,
    MaybeEcho,
    /// This line is an echo of the source if a caret follows it.
    Held(Vec<u8>),
    /// An op that a note prints, with this many braces open.
    QuotedOp(i64),
}

pub(super) struct Scanner<L> {
    splitter: Splitter<L>,
    aftermath: Aftermath,
    prefixes: Prefixes,
    forms: LineForms,
    is_mid_line: bool,
    /// The unread end of an overlong line's last piece. None if the line is skipped.
    carry: Option<Vec<u8>>,
}

impl<L: Listener> Scanner<L> {
    pub fn new(listener: L) -> Self {
        let (splitter, aftermath) = (Splitter::new(listener), Aftermath::None);
        Self {
            splitter,
            aftermath,
            prefixes: Prefixes::default(),
            forms: LineForms::new(),
            is_mid_line: false,
            carry: None,
        }
    }

    pub fn line(&self) -> u64 {
        self.splitter.line
    }

    pub fn feed(&mut self, block: Block<'_>) -> Result<(), Refusal> {
        if self.line() == 0 && block.text.starts_with(BYTECODE_MAGIC) {
            return Err(Refusal::Bytecode);
        }
        if block.end != BlockEnd::Newline {
            return self.piece(block.text, block.end);
        }
        let mut text = block.text;
        while !text.is_empty() {
            let (whole, &form) = self.forms.first_line(text, &mut self.splitter.listener);
            let mut line = Some((whole, form));
            if form.is_whole_op && self.is_at_rest() && self.splitter.ends_before(&form)? {
                line = self.whole_ops(&mut text, whole.len(), &form);
            }
            let Some((whole, form)) = line else { break };
            if !self.usual_line(whole, form)? {
                self.piece(whole, BlockEnd::Newline)?;
            }
            text = text.get(whole.len() + 1..).unwrap_or_default();
        }
        Ok(())
    }

    /// Takes a run of ops of one line each off `text`, without copying them. Its first line has
    /// this `length` and `form`. Returns the line that `text` then starts with.
    fn whole_ops<'a>(
        &mut self,
        text: &mut &'a [u8],
        length: usize,
        form: &LineForm,
    ) -> Option<(&'a [u8], LineForm)> {
        let Self { splitter, forms, .. } = self;
        let (mut op, mut rest) = text.split_at(text.len().min(length + 1));
        let (mut indent, mut head) = (form.indent(), form.head?);
        loop {
            splitter.line += 1;
            let (whole, next) = forms.first_line(rest, &mut splitter.listener);
            if next.ends_op {
                let (kind, text, line) = (Kind::Op(head), &op[indent..], splitter.line);
                splitter.listener.statement(&Statement {
                    kind,
                    text,
                    line,
                    opens_region: false,
                    is_last: false,
                });
            } else {
                splitter.begin_with(&op[indent..], head);
            }
            let Some(next_head) = next.head.filter(|_| next.is_whole_op) else {
                *text = rest;
                return (!rest.is_empty()).then_some((whole, *next));
            };
            (op, rest) = rest.split_at(rest.len().min(whole.len() + 1));
            (indent, head) = (next.indent(), next_head);
        }
    }

    pub fn finish(mut self) -> L {
        if let Aftermath::Held(line) = std::mem::replace(&mut self.aftermath, Aftermath::None)
            && line.contains_str("IR Dump")
        {
            // Anything else may be an echo that lost its caret. A header cannot nest too deeply.
            let _ = self.fresh_line(&line, BlockEnd::Newline);
        }
        self.splitter.finish()
    }

    fn piece(&mut self, text: &[u8], end: BlockEnd) -> Result<(), Refusal> {
        if std::mem::replace(&mut self.is_mid_line, end == BlockEnd::Split) {
            let Some(mut carry) = self.carry.take() else { return Ok(()) };
            carry.extend_from_slice(text);
            return if self.splitter.brace_waits() {
                self.ir_line(carry.trim_ascii_start(), end)
            } else {
                self.scan(&carry, end)
            };
        }
        let is_aside =
            !matches!(self.aftermath, Aftermath::None) && self.follows_diagnostic(text)?;
        self.splitter.line += 1;
        if is_aside { Ok(()) } else { self.fresh_line(text, end) }
    }

    fn fresh_line(&mut self, line: &[u8], end: BlockEnd) -> Result<(), Refusal> {
        let line = line.trim_ascii_start();
        match Head::read(line) {
            Some(_) => self.ir_line(line, end),
            None => self.other_line(line, end),
        }
    }

    fn is_at_rest(&self) -> bool {
        !self.is_mid_line && matches!(self.aftermath, Aftermath::None) && shortcuts::are_on()
    }

    /// Takes a line that starts the next op or block of a region or ends the region, as most do.
    #[inline]
    fn usual_line(&mut self, whole: &[u8], mut form: LineForm) -> Result<bool, Refusal> {
        let mut line = &whole[form.indent()..];
        if !self.is_at_rest() {
            return Ok(false);
        }
        if !self.prefixes.are_absent() && form.head.is_none() {
            let Some(stripped) = self.prefixes.strip_last(line) else { return Ok(false) };
            let found = self.forms.first_line(stripped, &mut self.splitter.listener);
            (line, form) = (found.0, *found.1);
        }
        self.splitter.line += 1;
        let is_taken = self.splitter.usual_line(line, &form)?;
        self.splitter.line -= u64::from(!is_taken);
        Ok(is_taken)
    }

    fn other_line(&mut self, whole: &[u8], end: BlockEnd) -> Result<(), Refusal> {
        if whole.is_empty() && end != BlockEnd::Split {
            return Ok(());
        }
        let mut line = self.prefixes.strip(whole, self.line());
        if self.splitter.is_in_trailer() {
            self.splitter.listener.trailer(line);
        } else if !starts::is_start(line) {
            self.splitter.listener.aside(whole);
            if log::is_diagnostic(whole) {
                let whole = whole.trim_ascii_end();
                self.aftermath = if whole.ends_with(b"({") || whole.ends_with(b"operation:") {
                    Aftermath::QuotedOp(log::open_braces(whole))
                } else {
                    Aftermath::MaybeEcho
                };
                return Ok(());
            }
            if self.splitter.is_outside_ir(line) {
                let Some(ir) = log::ir_within(line) else { return Ok(()) };
                self.prefixes.guess(whole, ir, self.line(), true);
                line = ir;
            }
        }
        self.ir_line(line, end)
    }

    fn ir_line(&mut self, line: &[u8], end: BlockEnd) -> Result<(), Refusal> {
        self.splitter.start_line(line)?;
        self.scan(line, end)
    }

    fn scan(&mut self, text: &[u8], end: BlockEnd) -> Result<(), Refusal> {
        if end == BlockEnd::Split {
            let read = self.splitter.scan(text, 0..text.len().saturating_sub(LOOKAHEAD))?;
            self.carry = Some(text[read..].to_vec());
        } else {
            self.splitter.scan(text, 0..text.len())?;
            self.splitter.end_line(end == BlockEnd::Newline);
        }
        Ok(())
    }

    /// Whether `line` belongs to the diagnostic before it, or may yet turn out to.
    fn follows_diagnostic(&mut self, line: &[u8]) -> Result<bool, Refusal> {
        match std::mem::replace(&mut self.aftermath, Aftermath::None) {
            Aftermath::None => return Ok(false),
            Aftermath::Held(_) if log::is_caret(line) => {}
            Aftermath::Held(held) => {
                self.fresh_line(&held, BlockEnd::Newline)?;
                return self.follows_diagnostic(line);
            }
            // An overlong line cannot be held, and is far more likely IR than an echo.
            Aftermath::MaybeEcho if self.is_mid_line => return Ok(false),
            Aftermath::MaybeEcho => self.aftermath = Aftermath::Held(line.to_vec()),
            Aftermath::QuotedOp(_) if line.contains_str(" IR Dump ") => return Ok(false),
            Aftermath::QuotedOp(open) => {
                let open = open + log::open_braces(line);
                if open > 0 {
                    self.aftermath = Aftermath::QuotedOp(open);
                }
            }
        }
        Ok(true)
    }
}
