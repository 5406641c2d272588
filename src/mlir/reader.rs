//! Follows the statements of one file through its functions and dumps.

use std::rc::Rc;

use bstr::ByteSlice;

use super::dialects::Role;
use super::flow::{Flaw, Flow, Op};
use super::namesakes::Namesakes;
use super::scan::{Boundary, Head, Kind, Listener, Statement};
use super::summary::{Dump, Summary, Warning};
use super::syntax::{Locations, Tokens, attribute, is_name_byte};
use crate::text::Cursor;

const UNREADABLE: &str = "this op is counted but is in no chain, as its syntax is not known; \
    print the IR with --mlir-print-op-generic";
const REDEFINED: &str = "this name is already defined, so the chains here may be wrong; \
    if several processes wrote this text, give each its own file";
const BROKEN: &str = "a bracket here is never closed, so an op may be missing";
const INTRUDED: &str = "a report starts inside the IR here, so an op may be misread and its chain split; \
    keep stdout and stderr apart, as with -o FILE";
const ENTANGLED: &str = "this chain takes turns with another at writing the same places, so their \
    loops may not be run one after the other; keep the order of the writes";
const STRAY: &str = "this brace closes nothing; the start of the IR seems to be missing";

/// An op whose regions are being read.
struct Frame {
    /// None for text that is no op.
    op: Option<usize>,
    results: Vec<u8>,
    symbol: Option<Rc<str>>,
    is_module: bool,
    is_generic: bool,
    /// The chains from this one on, and the ops beyond this number, are inside it.
    first_chain: usize,
    ops_before: u64,
}

pub(super) struct Reader<'a> {
    summary: &'a mut Summary,
    flow: Flow,
    locations: Locations,
    frames: Vec<Frame>,
    dump: Dump,
    /// By op. `dump.counts` lists those above zero.
    counts: Vec<u64>,
    /// The symbols within this dump's own, and their ops.
    inner: Vec<(Rc<str>, u64)>,
    namesakes: Namesakes,
    /// The index of the file's first dump.
    first_dump: usize,
    headers: u64,
    has_separator: bool,
    warnings: Vec<Warning>,
}

impl<'a> Reader<'a> {
    pub fn new(summary: &'a mut Summary, file: &str) -> Self {
        summary.start_file();
        Self {
            first_dump: summary.dumps.len(),
            summary,
            flow: Flow::default(),
            locations: Locations::default(),
            frames: Vec::new(),
            dump: Dump { file: file.into(), line: 1, is_complete: true, ..Dump::default() },
            counts: Vec::new(),
            inner: Vec::new(),
            namesakes: Namesakes::default(),
            headers: 0,
            has_separator: false,
            warnings: Vec::new(),
        }
    }

    /// None if the file has no op at all.
    pub fn finish(mut self) -> Option<Vec<Warning>> {
        let dumps = &mut self.summary.dumps[self.first_dump..];
        if self.has_separator && self.headers == 0 {
            dumps.iter_mut().zip(1..).for_each(|(dump, number)| dump.number = Some(number));
        }
        if dumps.iter().all(|dump| dump.size.ops == 0) {
            self.summary.dumps.truncate(self.first_dump);
            return None;
        }
        self.warnings.extend(self.namesakes.withdraw_changes(dumps));
        Some(self.warnings)
    }

    #[inline(always)]
    fn op(&mut self, head: Head, statement: &Statement<'_>) {
        let &Statement { text, line, .. } = statement;
        let (results, body) = (&text[..head.results_end], &text[head.end..]);
        let has_one_result = head.has_one_result;
        let known = self.identify(head, statement);
        let is_module = matches!(known, Some((_, Role::Module)));
        if is_module
            && self.frames.is_empty()
            && self.dump.header.is_some()
            && self.dump.size.ops > 0
        {
            // A dump is one op. This is the compiler's result, which follows the last dump.
            self.end_dump(line);
        }
        if statement.opens_region {
            if let Some((_, role @ Role::LinalgCopy)) = known.filter(|_| results.is_empty()) {
                let _ = self.flow.op(&Op {
                    role,
                    results,
                    has_one_result,
                    body,
                    is_generic: true,
                    line,
                });
            }
            self.open_frame(known.map(|(op, _)| op), is_module, head, text);
        }
        let Some((op, role)) = known else { return };
        let flaw = match statement.opens_region {
            true => role.is_slice().then_some(Flaw::Unreadable),
            false => self
                .flow
                .op(&Op {
                    role,
                    results,
                    has_one_result,
                    body,
                    is_generic: head.is_generic(),
                    line,
                })
                .err(),
        };
        match flaw {
            Some(Flaw::Unreadable) if statement.is_last && !self.frames.is_empty() => return,
            Some(Flaw::Unreadable) => self.warn(line, UNREADABLE),
            Some(Flaw::Redefinition) => self.warn(line, REDEFINED),
            None => {}
        }
        if self.dump.size.ops == 0 && self.frames.is_empty() {
            self.dump.symbol = symbol(body, head.is_generic());
        }
        self.count(op, role);
    }

    #[inline(always)]
    fn count(&mut self, op: usize, role: Role) {
        if op >= self.counts.len() {
            self.counts.resize(op + 1, 0);
        }
        if self.counts[op] == 0 {
            self.dump.counts.push((op, 0));
        }
        self.counts[op] += 1;
        self.dump.size.ops += 1;
        self.dump.size.slices += u64::from(role.is_slice());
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

    fn open_frame(&mut self, op: Option<usize>, is_module: bool, head: Head, text: &[u8]) {
        let (body, is_generic) = (&text[head.end..], head.is_generic());
        let symbol = symbol(body, is_generic);
        self.flow.enter_region();
        self.flow.define_arguments(body, symbol.is_some() && head.results_end == 0 && !is_generic);
        self.frames.push(Frame {
            op,
            results: text[..head.results_end].to_vec(),
            symbol: symbol.filter(|_| head.results_end == 0),
            is_module,
            is_generic,
            first_chain: self.flow.closed.len(),
            ops_before: self.dump.size.ops,
        });
    }

    fn tail(&mut self, statement: &Statement<'_>) {
        if statement.opens_region {
            self.flow.enter_region();
            return self.flow.define_arguments(statement.text, false);
        }
        let Some(mut frame) = self.frames.pop() else { return };
        if frame.is_generic && frame.symbol.is_none() {
            frame.symbol = symbol(statement.text, true);
        }
        self.flow.define_results_of_regions(&frame.results);
        self.close_frame(frame);
    }

    fn close_frame(&mut self, frame: Frame) {
        if self.frames.is_empty() && frame.ops_before == 0 {
            let name = frame.op.map(|op| self.summary.ops.name(op).to_str_lossy().into());
            self.dump.symbol = frame.symbol.clone().or(name);
            self.dump.is_module = frame.is_module;
        } else if let Some(symbol) = frame.symbol.as_ref().filter(|_| self.headers > 0) {
            self.namesakes.see(symbol, frame.op, self.dump.line);
            self.inner.push((Rc::clone(symbol), self.dump.size.ops - frame.ops_before));
        }
        if frame.is_module {
            self.take_chains(frame.first_chain, None);
        } else if frame.symbol.is_some() {
            self.take_chains(frame.first_chain, frame.symbol);
        }
    }

    fn take_chains(&mut self, first: usize, function: Option<Rc<str>>) {
        let mut entangled = Vec::new();
        for mut chain in self.flow.closed.drain(first..) {
            entangled.extend(chain.is_entangled.then_some(chain.first_line));
            chain.function.clone_from(&function);
            self.summary.add_chain(chain, &mut self.dump);
        }
        entangled.into_iter().for_each(|line| self.warn(line, ENTANGLED));
    }

    fn alias(&mut self, text: &[u8]) {
        let Some((name, value)) = text.split_once_str("=") else { return };
        let (name, value) = (name.trim_ascii(), value.trim_ascii());
        match name.strip_prefix(b"#") {
            Some(name) if value.starts_with(b"loc(") => {
                if !self.summary.fresh.is_empty() && self.locations.is_defined(name) {
                    // Another module's aliases have begun.
                    self.settle_chains();
                    self.locations = Locations::default();
                }
                self.locations.define(name, value);
            }
            _ => self.flow.define_alias(name, value),
        }
    }

    fn settle_chains(&mut self) {
        let mut chains = std::mem::take(&mut self.summary.fresh);
        for chain in &mut chains {
            let written = chain.location.take();
            chain.location =
                written.and_then(|text| self.locations.describe(&text)).map(Into::into);
        }
        match self.summary.chains.is_empty() {
            true => self.summary.chains = chains,
            false => self.summary.chains.append(&mut chains),
        }
    }

    /// Ends the dump, and starts one without a header at `line`.
    fn end_dump(&mut self, line: u64) {
        while let Some(frame) = self.frames.pop() {
            self.flow.leave_region();
            self.close_frame(frame);
        }
        self.flow.leave_region();
        self.take_chains(0, None);
        self.settle_chains();
        self.flow = std::mem::take(&mut self.flow).restart();
        let next =
            Dump { file: Rc::clone(&self.dump.file), line, is_complete: true, ..Dump::default() };
        let mut dump = std::mem::replace(&mut self.dump, next);
        dump.counts
            .iter_mut()
            .for_each(|(op, count)| *count = std::mem::take(&mut self.counts[*op]));
        let inner = std::mem::take(&mut self.inner);
        if dump.size.ops > 0 || dump.header.is_some() {
            self.summary.add_dump(dump, inner);
        }
    }

    fn warn(&mut self, line: u64, message: &str) {
        match self.warnings.iter_mut().find(|warning| warning.message == message) {
            Some(warning) => warning.times += 1,
            None => self.warnings.push(Warning { line, message: message.to_owned(), times: 1 }),
        }
    }
}

impl Listener for Reader<'_> {
    #[inline(always)]
    fn statement(&mut self, statement: &Statement<'_>) {
        match statement.kind {
            Kind::Op(head) => return self.op(head, statement),
            Kind::Tail => return self.tail(statement),
            Kind::Alias => self.alias(statement.text),
            Kind::Label => {
                self.flow.end_block();
                self.flow.define_arguments(statement.text, true);
            }
        }
        if statement.opens_region {
            self.open_frame(None, false, Head::default(), b"");
        }
    }

    fn close_region(&mut self) {
        self.flow.leave_region();
    }

    fn stray_brace(&mut self, line: u64) {
        self.flow.leave_region();
        self.warn(line, STRAY);
    }

    fn broken_statement(&mut self, line: u64) {
        self.warn(line, BROKEN);
    }

    fn intruding_report(&mut self, line: u64) {
        self.warn(line, INTRUDED);
    }

    fn end(&mut self, next: Option<Boundary>, line: u64) {
        let what = if next.is_some() { "the dump" } else { "the input" };
        if !self.frames.is_empty() {
            let symbol = self.frames.iter().rev().find_map(|frame| frame.symbol.as_ref());
            let place = symbol.map_or("a region".to_owned(), |symbol| format!("@{symbol}"));
            self.warn(line, &format!("{what} ends inside {place}; its ops so far are reported"));
            self.dump.is_complete = false;
        } else if self.dump.header.is_some() && self.dump.size.ops == 0 {
            self.warn(self.dump.line, "no IR follows this header; the log may be cut short");
            self.dump.is_complete = false;
        }
        self.end_dump(line);
        (self.flow, self.locations) = Default::default();
        match next {
            Some(Boundary::Dump(header)) => {
                self.headers += 1;
                (self.dump.header, self.dump.number) = (Some(header), Some(self.headers));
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
