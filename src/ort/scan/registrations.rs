//! The registrations that a compiler sees.

use super::found::{Flaw, KernelTable, MAKER, Registration, Scan};
use super::guard::Guards;
use super::macros::{Call, Macros, Unread, template_argument};
use super::mask::code_only;
use crate::ort::text::{LineCounter, is_word_byte, line_end, line_start, split_word};

const CUT_SHORT: &str = "this registration is cut short";

pub(in crate::ort) fn scan(text: &str) -> Scan {
    let code = code_only(text);
    let mut scanner = Scanner { text, code: &code, ..Scanner::default() };
    // Untouched pages cost nothing, and growing would copy.
    scanner.found.registrations.reserve(text.len() / 128);
    let mut at = 0;
    while let Some(&byte) = code.as_bytes().get(at) {
        at = match byte {
            b'#' => scanner.directive(at),
            b'{' | b'}' => scanner.brace(at),
            _ if is_word_byte(byte) => scanner.word(at),
            _ => at + 1,
        };
    }
    let Scanner { mut found, table, .. } = scanner;
    if let Some(table) = table.filter(|table| table.members.start < found.registrations.len()) {
        let problem = "this table never ends, so the file may be cut short".to_owned();
        found.flaws.push(Flaw { line: table.line, problem, is_damage: false });
    }
    found
}

/// Its methods take the offset of what they read, and return the offset after it.
#[derive(Default)]
struct Scanner<'a> {
    text: &'a str,
    /// The text without comments and literals.
    code: &'a str,
    lines: LineCounter,
    guards: Guards,
    macros: Macros,
    table: Option<KernelTable>,
    found: Scan,
}

impl Scanner<'_> {
    fn directive(&mut self, at: usize) -> usize {
        let mut end = line_end(self.code, at);
        while end < self.code.len() && self.code[..end].ends_with("\\\n") {
            end = line_end(self.code, end);
        }
        let whole = self.code[at + 1..end].replace("\\\n", " ");
        match split_word(whole.trim_start()) {
            ("define", rest) => self.macros.define(rest),
            (directive, rest) => self.guards.follow(directive, rest),
        }
        end
    }

    fn brace(&mut self, at: usize) -> usize {
        let count = self.found.registrations.len();
        if self.code[at..].starts_with('}') {
            let table = self.table.take().filter(|table| table.members.start < count);
            self.found.tables.extend(
                table.map(|table| KernelTable { members: table.members.start..count, ..table }),
            );
        } else if self.code[..at].trim_end().trim_end_matches('=').trim_end().ends_with(']') {
            let line = self.lines.line_at(self.text, at);
            self.table = Some(KernelTable { line, members: count..count, others: Vec::new() });
        }
        at + 1
    }

    fn word(&mut self, at: usize) -> usize {
        let (word, rest) = split_word(&self.code[at..]);
        let end = match word {
            MAKER => self.maker(at, rest),
            // Half of a real file is forward declarations, which need no closer look.
            "class" => self.end_of_declaration(rest),
            _ if self.macros.is_entry(word) => match Call::at(&self.code[at..]) {
                Some(call) => self.register(at, &call, self.offset_of(call.rest)),
                None => self.flaw(at, CUT_SHORT.to_owned(), true),
            },
            _ => None,
        };
        if let (None, Some(table)) = (end, &mut self.table) {
            table.others.push(at);
        }
        end.unwrap_or(at + word.len())
    }

    fn end_of_declaration(&self, rest: &str) -> Option<usize> {
        let rest = rest.strip_prefix(" ONNX_OPERATOR_")?;
        let end = memchr::memchr2(b')', b';', rest.as_bytes())?;
        Some(self.offset_of(&rest[end..]))
    }

    fn maker(&mut self, at: usize, rest: &str) -> Option<usize> {
        // After its return type, this is the function's definition.
        if self.code[..at].trim_end().ends_with("KernelCreateInfo") {
            return None;
        }
        let argument = template_argument(rest)?;
        let call = Call::at(argument);
        if call.is_none() && split_word(argument).1.trim_start().starts_with(['>', ':']) {
            return None;
        }
        match call.as_ref().and_then(|call| Some((call, call.rest.trim_start().strip_prefix('>')?)))
        {
            Some((call, rest)) => self.register(at, call, self.offset_of(rest)),
            None => self.flaw(at, CUT_SHORT.to_owned(), true),
        }
    }

    fn register(&mut self, at: usize, call: &Call<'_>, end: usize) -> Option<usize> {
        let kernels = match self.macros.kernels(call) {
            Ok(kernels) => kernels,
            Err(Unread::Malformed(problem)) => return self.flaw(at, problem, true),
            Err(Unread::UnknownMacro) => {
                return self.flaw(at, format!("macro {} is not understood", call.name), false);
            }
        };
        let span = line_start(self.code, at)..line_end(self.code, end);
        let tail = self.code[end..span.end].trim();
        let after_comma = tail.strip_prefix(',').unwrap_or(tail).trim_start();
        let is_separable = kernels.len() == 1
            && matches!(after_comma, "" | "};")
            // A comma on the next line would be left behind.
            && (!tail.is_empty() || self.code[end..].trim_start().starts_with(['}', '#']))
            && self.code[span.start..at].trim_start().is_empty()
            && comments_are_whole(&self.text[span.clone()]);
        let line = self.lines.line_at(self.text, at);
        self.found.registrations.extend(kernels.into_iter().map(|kernel| Registration {
            kernel,
            form: call.name.into(),
            guard: self.guards.current.clone(),
            line,
            offset: at,
            span: span.clone(),
            is_separable,
            closes_table: after_comma == "};",
        }));
        Some(end)
    }

    fn flaw(&mut self, at: usize, problem: String, is_damage: bool) -> Option<usize> {
        self.found.flaws.push(Flaw { line: self.lines.line_at(self.text, at), problem, is_damage });
        None
    }

    fn offset_of(&self, rest: &str) -> usize {
        self.code.len() - rest.len()
    }
}

/// Whether no block comment reaches into or out of these lines.
fn comments_are_whole(lines: &str) -> bool {
    if memchr::memchr(b'*', lines.as_bytes()).is_none() {
        return true;
    }
    let probed = code_only(&format!("{lines}\n;"));
    probed.ends_with(';') && !probed.contains("*/")
}
