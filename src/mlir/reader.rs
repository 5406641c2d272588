//! Follows the statements of one file through its functions and dumps.

use std::rc::Rc;

use bstr::ByteSlice;

use super::analysis::{Analysis, End, Flaw, Op};
use super::dialects::Role;
use super::dump::Dump;
use super::passes::Namesakes;
use super::scan::{Boundary, Head, Kind, Listener, Statement};
use super::summary::Summary;
use super::syntax::{Tokens, attribute, is_name_byte};
use crate::text::Cursor;

const UNREADABLE: &str = "this op is counted but is in no chain, as its syntax is not known; \
    print the IR with --mlir-print-op-generic";
const REDEFINED: &str = "this name is already defined, so the chains here may be wrong; \
    if several processes wrote this text, give each its own file";
const BROKEN: &str = "a bracket here is never closed, so an op may be missing";
const INTRUDED: &str = "a report starts inside the IR here, so an op may be misread and its chain split; \
    keep stdout and stderr apart, as with -o FILE";
const STRAY: &str = "this brace closes nothing; the start of the IR seems to be missing";

/// An op whose regions are being read.
struct Frame {
    /// None for text that is no op.
    op: Option<usize>,
    results: Vec<u8>,
    symbol: Option<Rc<str>>,
    is_module: bool,
    is_generic: bool,
    /// The ops beyond this number are inside it.
    ops_before: u64,
}

pub(super) struct Reader<'a, A> {
    summary: &'a mut Summary,
    analysis: A,
    frames: Vec<Frame>,
    /// By op. `dump.counts` lists those above zero.
    counts: Vec<u64>,
    /// The symbols within this dump's own, and their ops.
    inner: Vec<(Rc<str>, u64)>,
    namesakes: Namesakes,
    /// The index of the file's first dump.
    first_dump: usize,
    headers: u64,
    has_separator: bool,
}

impl<'a, A: Analysis> Reader<'a, A> {
    pub fn new(summary: &'a mut Summary, analysis: A, file: &str) -> Self {
        summary.start_file();
        summary.current = Dump { file: file.into(), line: 1, is_complete: true, ..Dump::default() };
        Self {
            first_dump: summary.dumps.len(),
            summary,
            analysis,
            frames: Vec::new(),
            counts: Vec::new(),
            inner: Vec::new(),
            namesakes: Namesakes::default(),
            headers: 0,
            has_separator: false,
        }
    }

    /// False if the file has no op at all.
    pub fn finish(self) -> bool {
        let dumps = &mut self.summary.dumps[self.first_dump..];
        if self.has_separator && self.headers == 0 {
            dumps.iter_mut().zip(1..).for_each(|(dump, number)| dump.number = Some(number));
        }
        if dumps.iter().all(|dump| dump.size.ops == 0) {
            self.summary.dumps.truncate(self.first_dump);
            return false;
        }
        self.summary.warnings.extend(self.namesakes.withdraw_changes(dumps));
        true
    }

    #[inline(always)]
    fn op(&mut self, head: Head, statement: &Statement<'_>) {
        let &Statement { text, line, .. } = statement;
        let (results, body) = (&text[..head.results_end], &text[head.end..]);
        let known = self.identify(head, statement);
        let is_module = matches!(known, Some((_, Role::Module)));
        if is_module
            && self.frames.is_empty()
            && self.summary.current.header.is_some()
            && self.summary.current.size.ops > 0
        {
            // A dump is one op. This is the compiler's result, which follows the last dump.
            self.end_dump(line);
        }
        let role = known.map_or(Role::Other, |(_, role)| role);
        let (has_one_result, is_generic) = (head.has_one_result, head.is_generic());
        let op = Op { role, results, has_one_result, body, is_generic, line };
        if statement.opens_region {
            self.open_frame(known.map(|(id, _)| id), &op);
        }
        let Some((id, _)) = known else { return };
        let flaw = match statement.opens_region {
            true => role.is_slice().then_some(Flaw::Unreadable),
            false => self.analysis.op(&op).err(),
        };
        match flaw {
            Some(Flaw::Unreadable) if statement.is_last && !self.frames.is_empty() => return,
            Some(Flaw::Unreadable) => self.summary.warn(line, UNREADABLE),
            Some(Flaw::Redefinition) => self.summary.warn(line, REDEFINED),
            None => {}
        }
        if self.summary.current.size.ops == 0 && self.frames.is_empty() {
            self.summary.current.symbol = symbol(body, head.is_generic());
        }
        self.count(id, role);
    }

    #[inline(always)]
    fn count(&mut self, op: usize, role: Role) {
        if op >= self.counts.len() {
            self.counts.resize(op + 1, 0);
        }
        if self.counts[op] == 0 {
            self.summary.current.counts.push((op, 0));
        }
        self.counts[op] += 1;
        self.summary.current.size.ops += 1;
        self.summary.current.size.slices += u64::from(role.is_slice());
    }

    /// None for what only looks like an op, such as a file's name at the start of a message.
    #[inline(always)]
    fn identify(&mut self, head: Head, statement: &Statement<'_>) -> Option<(usize, Role)> {
        let name = &statement.text[head.name_start..head.name_end];
        let parent = self.frames.last();
        if parent.is_none_or(|parent| parent.op.is_none())
            && !is_op_outside_regions(head, statement)
        {
            return None;
        }
        if head.has_dialect {
            return Some(self.summary.ops.intern(name));
        }
        let dialect: &[u8] = match name {
            b"" => return None,
            b"module" | b"unrealized_conversion_cast" => b"builtin",
            b"func" => b"func",
            _ => match parent?.op.map(|op| self.summary.ops.name(op)) {
                Some(parent) if !parent.starts_with(b"scf.") => parent.split_str(".").next()?,
                _ => b"func",
            },
        };
        let name = [dialect, b".", name].concat();
        Some(self.summary.ops.intern(&name))
    }

    fn open_frame(&mut self, id: Option<usize>, op: &Op<'_>) {
        let symbol = if op.results.is_empty() { symbol(op.body, op.is_generic) } else { None };
        self.analysis.open(op, symbol.is_some(), self.summary);
        self.frames.push(Frame {
            op: id,
            results: op.results.to_vec(),
            symbol,
            is_module: matches!(op.role, Role::Module),
            is_generic: op.is_generic,
            ops_before: self.summary.current.size.ops,
        });
    }

    fn tail(&mut self, statement: &Statement<'_>) {
        if statement.opens_region {
            return self.analysis.next_region(statement.text);
        }
        let Some(mut frame) = self.frames.pop() else { return };
        if frame.is_generic && frame.symbol.is_none() {
            frame.symbol = symbol(statement.text, true);
        }
        self.close_frame(frame);
    }

    fn close_frame(&mut self, frame: Frame) {
        if self.frames.is_empty() && frame.ops_before == 0 {
            let name = frame.op.map(|op| self.summary.ops.name(op).to_str_lossy().into());
            self.summary.current.symbol = frame.symbol.clone().or(name);
            self.summary.current.is_module = frame.is_module;
        } else if let Some(symbol) = frame.symbol.as_ref().filter(|_| self.headers > 0) {
            self.namesakes.see(symbol, frame.op, self.summary.current.line);
            self.inner.push((Rc::clone(symbol), self.summary.current.size.ops - frame.ops_before));
        }
        let (results, symbol, is_module) = (&frame.results, frame.symbol.as_ref(), frame.is_module);
        self.analysis.close(&End { results, symbol, is_module }, self.summary);
    }

    fn alias(&mut self, text: &[u8]) {
        if let Some((name, value)) = text.split_once_str("=") {
            self.analysis.alias(name.trim_ascii(), value.trim_ascii(), self.summary);
        }
    }

    /// Ends the dump, and starts one without a header at `line`.
    fn end_dump(&mut self, line: u64) {
        while let Some(frame) = self.frames.pop() {
            self.analysis.leave_region();
            self.close_frame(frame);
        }
        self.analysis.end_dump(self.summary);
        let next = Dump {
            file: Rc::clone(&self.summary.current.file),
            line,
            is_complete: true,
            ..Dump::default()
        };
        let mut dump = std::mem::replace(&mut self.summary.current, next);
        dump.counts
            .iter_mut()
            .for_each(|(op, count)| *count = std::mem::take(&mut self.counts[*op]));
        let inner = std::mem::take(&mut self.inner);
        if dump.size.ops > 0 || dump.header.is_some() {
            self.summary.add_dump(dump, inner);
        }
    }
}

impl<A: Analysis> Listener for Reader<'_, A> {
    #[inline(always)]
    fn statement(&mut self, statement: &Statement<'_>) {
        match statement.kind {
            Kind::Op(head) => return self.op(head, statement),
            Kind::Tail => return self.tail(statement),
            Kind::Alias => self.alias(statement.text),
            Kind::Label => self.analysis.label(statement.text),
        }
        if statement.opens_region {
            self.open_frame(None, &Op::unknown(statement.line));
        }
    }

    fn close_region(&mut self) {
        self.analysis.leave_region();
    }

    fn stray_brace(&mut self, line: u64) {
        self.analysis.leave_region();
        self.summary.warn(line, STRAY);
    }

    fn broken_statement(&mut self, line: u64) {
        self.summary.warn(line, BROKEN);
    }

    fn intruding_report(&mut self, line: u64) {
        self.summary.warn(line, INTRUDED);
    }

    fn end(&mut self, next: Option<Boundary>, line: u64) {
        let what = if next.is_some() { "the dump" } else { "the input" };
        if !self.frames.is_empty() {
            let symbol = self.frames.iter().rev().find_map(|frame| frame.symbol.as_ref());
            let place = symbol.map_or("a region".to_owned(), |symbol| format!("@{symbol}"));
            self.summary
                .warn(line, &format!("{what} ends inside {place}; its ops so far are reported"));
            self.summary.current.is_complete = false;
        } else if self.summary.current.header.is_some() && self.summary.current.size.ops == 0 {
            self.summary.warn(
                self.summary.current.line,
                "no IR follows this header; the log may be cut short",
            );
            self.summary.current.is_complete = false;
        }
        self.end_dump(line);
        self.analysis.forget_aliases();
        match next {
            Some(Boundary::Dump(header)) => {
                self.headers += 1;
                (self.summary.current.header, self.summary.current.number) =
                    (Some(header), Some(self.headers));
            }
            Some(Boundary::Separator) => self.has_separator = true,
            None => {}
        }
    }
}

/// Outside any region there may be any text, so a dotted word needs more to be taken for an op.
fn is_op_outside_regions(head: Head, statement: &Statement<'_>) -> bool {
    let body = &statement.text[head.end..];
    let mut text = Cursor::new(body);
    let word = text.bare_word();
    let has_operand = body.lines().next().is_some_and(|line| {
        line.windows(3).any(|near| matches!(near, [b' ' | b'(', b'%', name] if is_name_byte(*name)))
    });
    let has_body = matches!(word, b"" | b"attributes")
        && (statement.opens_region && text.peek().is_none() || text.eat(b'{'));
    head.results_end > 0
        || head.is_generic()
        || has_operand
        || has_body
        || symbol(body, false).is_some()
}

/// The name in `func.func private @name`, or in `sym_name = "name"`.
fn symbol(body: &[u8], is_generic: bool) -> Option<Rc<str>> {
    let mut text = Cursor::new(if is_generic { attribute(body, "sym_name")? } else { body });
    if !is_generic {
        while !text.bare_word().is_empty() {}
        text.need(b'@')?;
    }
    let name = if text.peek()? == b'"' { text.string()? } else { text.name() };
    (!name.is_empty()).then(|| name.to_str_lossy().into())
}
