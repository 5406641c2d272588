//! Follows the statements of one file through its functions and dumps.

use std::sync::Arc;

use bstr::ByteSlice;

use super::analysis::{Analysis, End, Flaw, Op};
use super::dialects::{OpId, Role};
use super::draft::Draft;
use super::dump::{Dump, Symbol};
use super::passes::TimingReader;
use super::scan::{Boundary, Head, Kind, Listener, Statement};
use super::syntax::{Tokens, attribute, is_name_byte, symbol};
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
    id: Option<OpId>,
    op: Op<'static>,
    /// Where its results start in `Reader::results`.
    results: usize,
    symbol: Option<Arc<str>>,
    is_first: bool,
    /// If a pass may run on it: how many symbols the dump had before it, and how many of each op.
    before: Option<(usize, Vec<u64>)>,
}

pub(super) struct Reader<A> {
    draft: Draft,
    analysis: A,
    timing: TimingReader,
    frames: Vec<Frame>,
    /// The results of the open ops, as written.
    results: Vec<u8>,
    /// By op. The dump's `counts` and `operators` list those above zero.
    counts: Vec<u64>,
    operators: Vec<u64>,
    headers: u64,
    has_separator: bool,
}

impl<A: Analysis> Reader<A> {
    pub fn new(draft: Draft, analysis: A) -> Self {
        Self {
            draft,
            analysis,
            timing: TimingReader::default(),
            frames: Vec::new(),
            results: Vec::new(),
            counts: Vec::new(),
            operators: Vec::new(),
            headers: 0,
            has_separator: false,
        }
    }

    pub fn finish(mut self) -> Draft {
        let summary = &mut self.draft.summary;
        if self.has_separator && self.headers == 0 {
            summary.dumps.iter_mut().zip(1..).for_each(|(dump, number)| dump.number = Some(number));
        }
        let timings = self.timing.finish(&self.draft.current.file);
        summary.has_timing_report = timings.is_some();
        summary.timings = timings.into_iter().flatten().collect();
        self.draft
    }

    #[inline(always)]
    fn op(&mut self, head: Head, statement: &Statement<'_>) {
        let &Statement { text, line, opens_region, .. } = statement;
        let Some(id) = self.identify(head, statement) else {
            if opens_region {
                self.open_frame(None, &Op { body: &text[head.end()..], ..Op::unknown(line) });
            }
            return;
        };
        let (body, is_generic) = (&text[head.end()..], head.is_generic());
        let behind = match self.draft.ops.role(id) {
            Role::Operator => {
                operator_name(body, is_generic).map(|name| self.draft.ops.intern(name))
            }
            _ => None,
        };
        let (ops, dump, meant) = (&self.draft.ops, &self.draft.current, behind.unwrap_or(id));
        let (results, has_one_result) = (head.results(text), head.has_one_result);
        let (role, nature) = (ops.role(meant), ops.nature(meant));
        let op = Op { id: meant, role, nature, results, has_one_result, body, is_generic, line };
        if matches!(role, Role::Module)
            && self.frames.is_empty()
            && dump.header.is_some()
            && dump.size.ops > 0
        {
            // A dump is one op. This is the compiler's result, which follows the last dump.
            self.end_dump(line);
        }
        let outcome = if opens_region {
            self.open_frame(Some(id), &op);
            if role.is_slice() { Err(Flaw::Unreadable) } else { Ok(()) }
        } else {
            self.analysis.op(&op)
        };
        match outcome {
            Err(Flaw::Unreadable) if statement.is_last && !self.frames.is_empty() => return,
            Err(flaw) => self.report(flaw, &op),
            Ok(()) => {}
        }
        let dump = &mut self.draft.current;
        if dump.size.ops == 0 && self.frames.is_empty() {
            dump.symbol = op.symbol();
        }
        dump.size.ops += 1;
        dump.size.slices += u64::from(role.is_slice());
        count(id, &mut self.counts, &mut dump.counts);
        if let Some(behind) = behind {
            count(behind, &mut self.operators, &mut dump.operators);
        }
    }

    #[inline]
    fn report(&mut self, flaw: Flaw, op: &Op<'_>) {
        match flaw {
            Flaw::Unreadable => self.draft.warn(op.line, UNREADABLE),
            Flaw::Redefinition => self.draft.warn(op.line, REDEFINED),
            Flaw::Unexamined => self.draft.summary.add_unexamined(op.id, 1),
        }
    }

    /// None for what only looks like an op, such as a file's name at the start of a message.
    #[inline(always)]
    fn identify(&mut self, head: Head, statement: &Statement<'_>) -> Option<OpId> {
        let name = head.name(statement.text);
        let parent = self.frames.last();
        if parent.is_none_or(|parent| parent.id.is_none())
            && !is_op_outside_regions(head, statement)
        {
            return None;
        }
        if let Some(number) = head.number {
            return Some(number as OpId);
        }
        if head.has_dialect || head.is_generic() {
            return Some(self.draft.ops.intern(name));
        }
        self.identify_bare(name)
    }

    /// An op that is printed without its dialect.
    fn identify_bare(&mut self, name: &[u8]) -> Option<OpId> {
        let dialect: &[u8] = match name {
            b"" => return None,
            b"module" | b"unrealized_conversion_cast" => b"builtin",
            b"func" => b"func",
            _ => match self.frames.last()?.id.map(|op| self.draft.ops.name(op)) {
                Some(parent) if !parent.starts_with(b"scf.") => parent.split_str(".").next()?,
                _ => b"func",
            },
        };
        let name = [dialect, b".", name].concat();
        Some(self.draft.ops.intern(&name))
    }

    /// They serve to compare one dump of a log with another.
    fn keeps_symbols(&self) -> bool {
        self.headers > 0 && self.draft.summary.selection.compares_dumps
    }

    fn open_frame(&mut self, id: Option<OpId>, op: &Op<'_>) {
        let symbol = if op.results.is_empty() { op.symbol() } else { None };
        self.analysis.open(op, symbol.is_some(), &mut self.draft);
        let dump = &self.draft.current;
        let is_in_module =
            self.frames.last().is_some_and(|parent| matches!(parent.op.role, Role::Module));
        let may_be_dumped = symbol.is_some()
            || matches!(op.role, Role::Module)
            || is_in_module && op.results.is_empty();
        let before = (may_be_dumped && self.keeps_symbols()).then(|| {
            (dump.symbols.len(), dump.counts.iter().map(|(op, _)| self.counts[*op]).collect())
        });
        self.frames.push(Frame {
            id,
            op: Op { results: b"", body: b"", ..*op },
            results: self.results.len(),
            symbol,
            is_first: self.frames.is_empty() && dump.size.ops == 0,
            before,
        });
        self.results.extend_from_slice(op.results);
    }

    fn tail(&mut self, statement: &Statement<'_>) {
        if statement.opens_region {
            return self.analysis.next_region(statement.text);
        }
        let Some(mut frame) = self.frames.pop() else { return };
        if frame.op.is_generic && frame.symbol.is_none() {
            frame.symbol = symbol(statement.text, true);
        }
        self.close_frame(frame, statement.text, statement.line);
    }

    fn close_frame(&mut self, frame: Frame, tail: &[u8], line: u64) {
        let Draft { ops, current: dump, .. } = &mut self.draft;
        let is_module = matches!(frame.op.role, Role::Module);
        let name =
            || frame.symbol.clone().or_else(|| Some(ops.name(frame.id?).to_str_lossy().into()));
        if frame.is_first {
            (dump.symbol, dump.is_anonymous, dump.is_module) =
                (name(), frame.symbol.is_none(), is_module);
        } else if let Some(((first_within, before), id)) = frame.before.as_ref().zip(frame.id)
            && let Some(name) = name()
        {
            let before = before.iter().chain(std::iter::repeat(&0));
            let counts = dump
                .counts
                .iter()
                .zip(before)
                .map(|((op, _), before)| (*op, (self.counts[*op] - before) as i64));
            let counts = counts.filter(|(_, count)| *count > 0).collect();
            let (family, depth, first_within) = (ops.family(id), self.frames.len(), *first_within);
            dump.symbols.push(Symbol { name, family, is_module, depth, first_within, counts });
        }
        let op = Op { results: &self.results[frame.results..], body: tail, ..frame.op };
        let end = End { op, line, symbol: frame.symbol.as_ref() };
        if let Err(flaw) = self.analysis.close(&end, &mut self.draft) {
            self.report(flaw, &frame.op);
        }
        self.results.truncate(frame.results);
    }

    fn alias(&mut self, text: &[u8]) {
        if let Some((name, value)) = text.split_once_str("=") {
            self.analysis.alias(name.trim_ascii(), value.trim_ascii(), &mut self.draft);
        }
    }

    /// Ends the dump, and starts one without a header at `line`.
    fn end_dump(&mut self, line: u64) {
        while let Some(frame) = self.frames.pop() {
            self.analysis.leave_region();
            self.close_frame(frame, b"", line);
        }
        self.analysis.end_dump(&mut self.draft);
        let next = Dump {
            file: Arc::clone(&self.draft.current.file),
            line,
            is_complete: true,
            ..Dump::default()
        };
        let mut dump = std::mem::replace(&mut self.draft.current, next);
        for (list, by_op) in
            [(&mut dump.counts, &mut self.counts), (&mut dump.operators, &mut self.operators)]
        {
            list.iter_mut().for_each(|(op, count)| *count = std::mem::take(&mut by_op[*op]));
        }
        match (dump.symbol.clone(), dump.counts.first()) {
            (Some(name), Some(&(first, _))) if self.keeps_symbols() => {
                let counts = dump.counts.iter().map(|(op, count)| (*op, *count as i64)).collect();
                let (family, is_module) = (self.draft.ops.family(first), dump.is_module);
                dump.symbols.push(Symbol {
                    name,
                    family,
                    is_module,
                    depth: 0,
                    first_within: 0,
                    counts,
                });
            }
            _ => dump.symbols.clear(),
        }
        if dump.size.ops > 0 || dump.header.is_some() {
            self.draft.add_dump(dump);
        }
    }
}

impl<A: Analysis> Listener for Reader<A> {
    fn number_op(&mut self, name: &[u8]) -> u32 {
        self.draft.ops.intern(name) as u32
    }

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

    fn aside(&mut self, line: &[u8]) {
        self.timing.line(line);
    }

    fn trailer(&mut self, line: &[u8]) {
        self.analysis.trailer(line);
    }

    fn close_region(&mut self) {
        self.analysis.leave_region();
    }

    fn stray_brace(&mut self, line: u64) {
        self.analysis.leave_region();
        self.draft.warn(line, STRAY);
    }

    fn broken_statement(&mut self, line: u64) {
        self.draft.warn(line, BROKEN);
    }

    fn intruding_report(&mut self, line: u64) {
        self.draft.warn(line, INTRUDED);
    }

    fn end(&mut self, next: Option<Boundary>, line: u64) {
        let what = if next.is_some() { "the dump" } else { "the input" };
        if !self.frames.is_empty() {
            let symbol = self.frames.iter().rev().find_map(|frame| frame.symbol.as_ref());
            let place = symbol.map_or("a region".to_owned(), |symbol| format!("@{symbol}"));
            self.draft
                .warn(line, &format!("{what} ends inside {place}; its ops so far are reported"));
            self.draft.current.is_complete = false;
        } else if self.draft.current.header.is_some() && self.draft.current.size.ops == 0 {
            self.draft.warn(
                self.draft.current.line,
                "no IR follows this header; the log may be cut short",
            );
            self.draft.current.is_complete = false;
        }
        self.end_dump(line);
        self.analysis.forget_aliases();
        match next {
            Some(Boundary::Dump(header)) => {
                self.headers += 1;
                (self.draft.current.header, self.draft.current.number) =
                    (Some(header), Some(self.headers));
            }
            Some(Boundary::Separator) => self.has_separator = true,
            None => {}
        }
    }
}

/// Outside any region there may be any text, so a dotted word needs more to be taken for an op.
fn is_op_outside_regions(head: Head, statement: &Statement<'_>) -> bool {
    let body = &statement.text[head.end()..];
    let mut text = Cursor::new(body);
    let word = text.bare_word();
    let has_operand = body.lines().next().is_some_and(|line| {
        line.windows(3).any(|near| matches!(near, [b' ' | b'(', b'%', name] if is_name_byte(*name)))
    });
    let has_body = matches!(word, b"" | b"attributes")
        && (statement.opens_region && text.peek().is_none() || text.eat(b'{'));
    head.has_results()
        || head.is_generic()
        || has_operand
        || has_body
        || symbol(body, false).is_some()
}

#[inline]
fn count(op: OpId, by_op: &mut Vec<u64>, listed: &mut Vec<(OpId, u64)>) {
    if op >= by_op.len() {
        by_op.resize(op + 1, 0);
    }
    if by_op[op] == 0 {
        listed.push((op, 0));
    }
    by_op[op] += 1;
}

/// The op that `torch.operator "onnx.Add"` stands for.
fn operator_name(body: &[u8], is_generic: bool) -> Option<&[u8]> {
    Cursor::new(if is_generic { attribute(body, "name")? } else { body }).string()
}
