//! Follows strings, comments and brackets, and gathers the text of one statement at a time.

mod by_form;

use std::ops::Range;

use memchr::{memchr2, memrchr};

use super::log::Boundary;
use super::plain::Stops;
use super::starts::{self, Head};
use super::statement::{DEEPEST, Kind, Listener, Refusal, Statement};
use crate::mlir::syntax::{Tokens, is_word_byte};
use crate::text::Cursor;

/// The rest of a longer statement, such as a giant constant, is scanned but not kept.
const LONGEST_KEPT: usize = 2 << 20;
/// Words that carry on an op outside any region, where other text is taken for a log message.
const JOINING_WORDS: &[&str] =
    &["to", "into", "attributes", "loc", "else", "do", "ins", "outs", "step", "iter_args"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    Region,
    Dictionary,
    Round,
    Square,
}

/// What the text being gathered is.
#[derive(Clone, Copy)]
enum Pending {
    Nothing,
    /// An op whose head has not been read.
    Op,
    Known(Kind),
}

pub(super) struct Splitter<L> {
    pub listener: L,
    pub line: u64,
    pending: Pending,
    text: Vec<u8>,
    first_line: u64,
    open: Vec<Open>,
    /// Open `<` in this statement. They are only a hint: some dialects use one as an operator.
    angles: usize,
    /// A brace was the last token, and the next will tell what it opens.
    brace_waits: bool,
    in_string: bool,
    in_comment: bool,
    /// Between `{-#` and `#-}`.
    in_trailer: bool,
    line_is_whole: bool,
    /// The line of the last rule above the title of a report.
    report_line: Option<u64>,
}

impl<L: Listener> Splitter<L> {
    pub fn new(listener: L) -> Self {
        Self {
            listener,
            line: 0,
            pending: Pending::Nothing,
            text: Vec::new(),
            first_line: 0,
            open: Vec::new(),
            angles: 0,
            brace_waits: false,
            in_string: false,
            in_comment: false,
            in_trailer: false,
            line_is_whole: true,
            report_line: None,
        }
    }

    pub fn finish(mut self) -> L {
        self.end(None);
        self.listener
    }

    pub fn brace_waits(&self) -> bool {
        self.brace_waits && !self.in_comment
    }

    pub fn is_in_trailer(&self) -> bool {
        self.in_trailer
    }

    /// Whether `line`, which starts no statement, is no part of one either.
    pub fn is_outside_ir(&mut self, line: &[u8]) -> bool {
        let word = Cursor::new(line).bare_word();
        let joins = JOINING_WORDS.iter().any(|joining| joining.as_bytes() == word);
        let carries_on = match self.pending {
            Pending::Nothing => false,
            Pending::Known(Kind::Tail) => joins || matches!(line, [b':' | b'{', ..]),
            Pending::Known(Kind::Alias) if self.angles > 0 => true,
            _ => joins || word.is_empty() || !starts::could_end_op(&self.text),
        };
        let is_outside = self.open.is_empty()
            && !(self.brace_waits || carries_on || starts::is_only_results(line));
        if is_outside {
            self.begin(Pending::Nothing);
        }
        is_outside
    }

    /// Decides whether `line`, which is not indented, starts a statement.
    pub fn start_line(&mut self, line: &[u8]) -> Result<(), Refusal> {
        if self.in_trailer || line.is_empty() || line.starts_with(b"//") {
            return Ok(());
        }
        self.settle_brace(|| starts::opens_region(line, true))?;
        if line.trim_ascii_end().ends_with(b"-----===")
            && !self.open.is_empty()
            && self.report_line.is_none_or(|above| above + 2 != self.line)
        {
            self.report_line = Some(self.line);
            self.listener.intruding_report(self.line);
        }
        let before = self.text.trim_ascii_end();
        match Head::read(line) {
            Some(head) if !head.has_results() && before.ends_with(b"=") => self.split_at_results(),
            Some(head) if starts::is_named_by(head, before) => {}
            Some(head) if self.is_between_ops() => self.begin(Pending::Known(Kind::Op(head))),
            Some(head) if head.is_unmistakable(line) => {
                self.abandon_brackets();
                self.begin(Pending::Known(Kind::Op(head)));
            }
            _ if !self.is_between_ops() => {}
            _ if line[0] == b'^' && !starts::awaits_block(before) => {
                self.begin(Pending::Known(Kind::Label));
            }
            _ if starts::is_alias(line) => self.begin(Pending::Known(Kind::Alias)),
            _ if starts::is_only_results(line) && !before.ends_with(b"for") => {
                self.begin(Pending::Op)
            }
            _ => {}
        }
        Ok(())
    }

    /// Opens the brace that waits, if one does.
    #[inline]
    fn settle_brace(&mut self, is_region: impl FnOnce() -> bool) -> Result<(), Refusal> {
        if std::mem::take(&mut self.brace_waits) { self.open_brace(is_region()) } else { Ok(()) }
    }

    pub fn end_line(&mut self, has_newline: bool) {
        (self.in_string, self.in_comment, self.line_is_whole) = (false, false, has_newline);
        if !self.in_trailer {
            self.text.push(b'\n');
        }
    }

    /// Keeps `text` up to the end of `range` or a little past it, and returns how far.
    pub fn scan(&mut self, text: &[u8], range: Range<usize>) -> Result<usize, Refusal> {
        // `text[kept..at]` has been scanned, and is yet to be added to the statement.
        let (mut kept, mut at) = (0, range.start);
        let mut stops = Stops::default();
        while at < range.end && !self.in_comment {
            if self.in_string {
                at += self.string_length(&text[at..]);
                continue;
            }
            let stop = stops.next(text, at);
            if stop >= range.end {
                // The next piece of the line needs the byte before its first stop.
                at = if range.end < text.len() { stop - 1 } else { stop };
                break;
            }
            at = stop;
            let rest = &text[at..];
            if let Some(length) = self.ordinary_length(rest, text[..at].last())? {
                at += length;
                continue;
            }
            self.keep(&text[kept..at]);
            let (dropped, length) = self.special(rest)?;
            (kept, at) = (at + dropped, at + length);
        }
        self.keep(&text[kept..at]);
        Ok(if self.in_comment { text.len() } else { at })
    }

    fn string_length(&mut self, text: &[u8]) -> usize {
        let Some(at) = memchr2(b'"', b'\\', text) else { return text.len() };
        self.in_string = text[at] != b'"';
        match self.in_string {
            true if at + 1 < text.len() => at + 2,
            // The escaped byte is in the next piece of the line.
            true if at > 0 => at,
            _ => at + 1,
        }
    }

    /// Follows a token that cannot start or end a statement. None if this one might.
    #[inline]
    fn ordinary_length(
        &mut self,
        text: &[u8],
        before: Option<&u8>,
    ) -> Result<Option<usize>, Refusal> {
        let follows_blank = before.is_some_and(|byte| *byte <= b' ');
        match text[0] {
            b'/' if text.get(1) == Some(&b'/') => return Ok(None),
            b'"' if self.in_trailer => self.in_string = true,
            b'#' if self.in_trailer && text.starts_with(b"#-}") => return Ok(None),
            _ if self.in_trailer => {}
            b'{' | b'}' => return Ok(None),
            // No op's name follows.
            b'=' if matches!(text, [_, b' ', b'[' | b'0'..=b'9', ..]) => {}
            b'=' if self.is_between_ops() => return Ok(None),
            b'"' if follows_blank && self.is_between_ops() => return Ok(None),
            b'#' | b'!' if follows_blank && self.open.is_empty() => return Ok(None),
            b'"' => self.in_string = true,
            b'(' => self.push(Open::Round)?,
            b'[' => self.push(Open::Square)?,
            b')' | b']' => {
                self.open.pop_if(|open| matches!(open, Open::Round | Open::Square));
            }
            b'<' if !matches!(text.get(1), Some(b' ' | b'=')) => self.angles += 1,
            b'>' if !matches!(before, Some(b'-' | b'=')) => {
                self.angles = self.angles.saturating_sub(1)
            }
            byte if is_word_byte(byte)
                && follows_blank
                && self.angles == 0
                && self.is_between_ops() =>
            {
                let word = Cursor::new(text).bare_word();
                let may_be_op = word.contains(&b'.') || starts::is_bare_op(word);
                return Ok((!may_be_op).then_some(word.len()));
            }
            _ => {}
        }
        Ok(Some(1))
    }

    /// Follows any other token. Returns how many bytes are no part of a statement, and its length.
    fn special(&mut self, text: &[u8]) -> Result<(usize, usize), Refusal> {
        match text {
            [b'/', _, comment @ ..] => self.comment(comment),
            [b'{', b'-', b'#', ..] | [b'#', b'-', b'}', ..] => {
                self.abandon_brackets();
                self.begin(Pending::Nothing);
                self.in_trailer = text[0] == b'{';
                return Ok((3, 3));
            }
            [b'{', inside @ ..] => self.brace(inside.trim_ascii_start())?,
            [b'}', ..] => self.close_brace(),
            [b'=', rest @ ..] => {
                self.keep(b"=");
                if Head::read(rest).is_some_and(|head| !head.has_results()) {
                    self.split_at_results();
                }
            }
            _ => {
                if self.angles == 0 && self.may_start_here(text) {
                    self.begin_if_statement(text);
                }
                self.in_string = text[0] == b'"';
                let word = if self.in_string { b"" } else { Cursor::new(&text[1..]).name() };
                return Ok((0, 1 + word.len()));
            }
        }
        Ok((1, 1))
    }

    /// Whether a statement may start with `text`, in the middle of a line.
    fn may_start_here(&self, text: &[u8]) -> bool {
        starts::could_end_op(&self.text)
            || starts::is_sure_start(text)
                && Head::read(text).is_some_and(|head| !starts::is_named_by(head, &self.text))
    }

    fn comment(&mut self, comment: &[u8]) {
        match Boundary::read(comment) {
            // A separator counts only on a line of its own; a header may follow a cut-off op.
            Some(Boundary::Separator) if self.is_mid_line() => {}
            Some(boundary) => {
                self.line_is_whole = !self.is_mid_line();
                self.end(Some(boundary));
            }
            None => {}
        }
        self.in_comment = true;
    }

    fn is_mid_line(&self) -> bool {
        self.text.last().is_some_and(|byte| *byte != b'\n')
    }

    fn brace(&mut self, inside: &[u8]) -> Result<(), Refusal> {
        let is_dictionary = self.angles > 0
            || matches!(self.open.last(), Some(Open::Dictionary | Open::Square))
            || starts::awaits_dictionary(&self.text);
        if !is_dictionary && (inside.is_empty() || inside.starts_with(b"//")) {
            self.brace_waits = true;
            return Ok(());
        }
        let is_region = !is_dictionary && starts::opens_region(inside, false);
        self.open_brace(is_region)?;
        if is_region {
            self.begin_if_statement(inside);
        }
        Ok(())
    }

    fn open_brace(&mut self, is_region: bool) -> Result<(), Refusal> {
        if !is_region {
            self.keep(b"{");
            return self.push(Open::Dictionary);
        }
        if matches!(self.pending, Pending::Nothing) {
            // The op that owns the region is lost, but its braces must still pair up.
            self.begin(Pending::Known(Kind::Op(Head::default())));
        }
        self.emit(true, false);
        self.push(Open::Region)
    }

    fn close_brace(&mut self) {
        if matches!(self.open.last(), Some(Open::Round | Open::Square)) {
            self.listener.broken_statement(self.first_line);
            while self.open.pop_if(|open| matches!(open, Open::Round | Open::Square)).is_some() {}
        }
        match self.open.pop() {
            Some(Open::Region) => {
                self.begin(Pending::Known(Kind::Tail));
                self.listener.close_region();
            }
            Some(_) => self.keep(b"}"),
            None => {
                self.begin(Pending::Nothing);
                self.listener.stray_brace(self.line);
            }
        }
    }

    fn begin_if_statement(&mut self, text: &[u8]) {
        if Head::read(text).is_some() {
            self.begin(Pending::Op);
        } else if starts::is_alias(text) {
            self.begin(Pending::Known(Kind::Alias));
        } else if text.starts_with(b"^") {
            self.begin(Pending::Known(Kind::Label));
        }
    }

    /// An op's name comes next. If the statement ends with results, they are that op's.
    fn split_at_results(&mut self) {
        if self.is_between_ops()
            && let Some(start) = starts::results_at_end(&self.text)
            && Cursor::new(&self.text[..start]).peek().is_some()
        {
            let results = self.text.split_off(start);
            self.begin(Pending::Op);
            self.first_line -= results.iter().filter(|&&byte| byte == b'\n').count() as u64;
            self.text.extend(results);
        } else if matches!(self.pending, Pending::Nothing) {
            self.pending = Pending::Op;
            self.first_line = self.line;
        }
    }

    fn is_between_ops(&self) -> bool {
        matches!(self.open.last(), None | Some(Open::Region))
    }

    fn abandon_brackets(&mut self) {
        if !self.is_between_ops() {
            self.listener.broken_statement(self.first_line);
            while self.open.pop_if(|open| *open != Open::Region).is_some() {}
        }
    }

    fn push(&mut self, open: Open) -> Result<(), Refusal> {
        self.open.push(open);
        if self.open.len() > DEEPEST { Err(Refusal::TooDeep) } else { Ok(()) }
    }

    fn keep(&mut self, text: &[u8]) {
        if self.in_trailer {
            return;
        }
        if self.text.len() > LONGEST_KEPT {
            // The start names the op, and the end tells where the next one starts.
            self.text.drain(LONGEST_KEPT / 2..self.text.len() - 256);
        }
        self.text.extend_from_slice(text);
    }

    fn begin(&mut self, next: Pending) {
        self.emit(false, false);
        (self.pending, self.first_line) = (next, self.line);
    }

    #[inline]
    fn emit(&mut self, opens_region: bool, is_last: bool) {
        if !matches!(self.pending, Pending::Nothing) {
            self.hand_on(opens_region, is_last);
        }
        self.text.clear();
        self.angles = 0;
    }

    fn hand_on(&mut self, opens_region: bool, is_last: bool) {
        let (text, line) = (self.text.trim_ascii_start(), self.first_line);
        let kind = match std::mem::replace(&mut self.pending, Pending::Nothing) {
            // Damage can take back text that the head was read from.
            Pending::Known(Kind::Op(head)) if head.end() > text.len() => Kind::Op(Head::default()),
            Pending::Known(kind) => kind,
            Pending::Op | Pending::Nothing => Kind::Op(Head::read(text).unwrap_or_default()),
        };
        self.listener.statement(&Statement { kind, text, line, opens_region, is_last });
    }

    fn end(&mut self, next: Option<Boundary>) {
        let opens_region = std::mem::take(&mut self.brace_waits);
        let may_be_cut = !self.line_is_whole && !self.open.is_empty();
        let is_cut = !opens_region
            && (!self.is_between_ops() || may_be_cut && !starts::could_end_op(&self.text));
        if is_cut && !matches!(self.pending, Pending::Known(Kind::Tail)) {
            // A line cut before its op's name looks like more of the op above, which is whole.
            match memrchr(b'\n', self.text.trim_ascii_end()).filter(|_| self.is_between_ops()) {
                Some(end) => self.text.truncate(end),
                None => self.pending = Pending::Nothing,
            }
        }
        if is_cut && !self.open.contains(&Open::Region) {
            self.listener.broken_statement(self.first_line);
        }
        self.emit(opens_region, true);
        self.open.clear();
        (self.in_trailer, self.line_is_whole) = (false, true);
        self.listener.end(next, self.line);
    }
}
