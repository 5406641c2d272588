//! Source locations as call stacks, and the ops that have each.

use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::{IndexMap, IndexSet};

use crate::mlir::dump::SourceLine;
use crate::mlir::syntax::Tokens;
use crate::mlir::syntax::unescaped;
use crate::text::Cursor;

/// The most parts of one location that are followed. Aliases can double each other.
const MOST_PARTS: usize = 2048;

/// A location as it is written after an op.
pub(super) type LocationId = u32;
/// A line of a source file.
pub(super) type LineId = u32;

/// A place that a location names, in the order written: a callee comes before its caller.
#[derive(Clone, Copy)]
enum Part {
    Line(LineId),
    /// An alias, as a range of `Stacks::parts`.
    Alias(u32, u32),
    /// The first of several fused locations ends here.
    Fused,
}

/// The lines that an op was made through.
#[derive(Default)]
pub(super) struct Stack {
    /// The innermost first.
    pub lines: Vec<LineId>,
    /// How many of them call each other. The rest are of locations that were fused in.
    pub calls: usize,
}

#[derive(Default)]
pub(super) struct Stacks {
    /// The locations of the ops since the last `settle`, and how many ops have each.
    written: IndexMap<Box<[u8]>, u64, DefaultHashBuilder>,
    /// Each alias, and the round in which it was defined.
    aliases: HashMap<Box<[u8]>, (Part, u32)>,
    round: u32,
    parts: Vec<Part>,
    /// A buffer for `unfold`.
    pending: Vec<Part>,
    files: IndexSet<Box<[u8]>, DefaultHashBuilder>,
    lines: IndexSet<(u32, u32), DefaultHashBuilder>,
}

impl Stacks {
    pub fn count(&mut self, location: &[u8]) -> LocationId {
        let known = self.written.get_index_of(location);
        let id = known.unwrap_or_else(|| self.written.insert_full(location.into(), 0).0);
        self.written[id] += 1;
        id as LocationId
    }

    pub fn has_ops(&self) -> bool {
        !self.written.is_empty()
    }

    /// Whether defining `name` would change what the locations so far mean.
    pub fn is_in_use(&self, name: &[u8]) -> bool {
        self.aliases.get(name).is_some_and(|(_, round)| *round == self.round)
    }

    pub fn define(&mut self, name: &[u8], value: &[u8]) {
        let part = self.read(value);
        self.aliases.insert(name.into(), (part, self.round));
    }

    pub fn stack(&mut self, location: LocationId) -> Stack {
        let mut stack = Stack::default();
        let written = std::mem::take(&mut self.written);
        if let Some((text, _)) = written.get_index(location as usize) {
            self.unfold(text, &mut stack);
        }
        self.written = written;
        stack
    }

    /// Adds the ops so far to `totals`, as made at a line and through it, and forgets them.
    pub fn settle(&mut self, totals: &mut HashMap<LineId, (u64, u64)>) {
        let mut stack = Stack::default();
        for (text, ops) in std::mem::take(&mut self.written) {
            self.unfold(&text, &mut stack);
            let Some(&innermost) = stack.lines.first() else { continue };
            totals.entry(innermost).or_default().0 += ops;
            stack.lines.sort_unstable();
            stack.lines.dedup();
            for &line in &stack.lines {
                totals.entry(line).or_default().1 += ops;
            }
        }
        self.round += 1;
    }

    /// The file, and the line's number in it.
    pub fn place(&self, line: LineId) -> (&[u8], u32) {
        let (file, number) = self.lines[line as usize];
        (&self.files[file as usize], number)
    }

    pub fn source_line(&self, line: LineId) -> SourceLine {
        let (file, number) = self.place(line);
        SourceLine { file: unescaped(file).into(), number }
    }

    fn unfold(&mut self, text: &[u8], stack: &mut Stack) {
        let kept = self.parts.len();
        let (mut pending, mut calls) = (std::mem::take(&mut self.pending), None);
        pending.clear();
        pending.push(self.read(text));
        stack.lines.clear();
        for _ in 0..MOST_PARTS {
            match pending.pop() {
                None => break,
                Some(Part::Line(line)) => stack.lines.push(line),
                Some(Part::Fused) if stack.lines.is_empty() => {}
                Some(Part::Fused) => calls = calls.or(Some(stack.lines.len())),
                Some(Part::Alias(start, end)) => {
                    pending.extend(self.parts[start as usize..end as usize].iter().rev());
                }
            }
        }
        stack.calls = calls.unwrap_or(stack.lines.len());
        self.parts.truncate(kept);
        self.pending = pending;
    }

    fn read(&mut self, location: &[u8]) -> Part {
        let (mut text, start) = (Cursor::new(location), self.parts.len());
        while let Some(byte) = text.peek().filter(|_| self.parts.len() - start < MOST_PARTS) {
            let part = match byte {
                b'"' => {
                    let Some(file) = text.string() else { break };
                    let number = text.need(b':').and_then(|()| text.number());
                    number.map(|number| self.line(file, number))
                }
                b'#' => {
                    text.advance();
                    self.aliases.get(text.name()).map(|(part, _)| *part)
                }
                // The metadata of `fused<...>` is no place.
                b'<' if text.group().is_some() => None,
                _ => {
                    text.advance();
                    (byte == b',').then_some(Part::Fused)
                }
            };
            self.parts.extend(part);
        }
        match self.parts[start..] {
            [only] => {
                self.parts.truncate(start);
                only
            }
            _ => Part::Alias(start as u32, self.parts.len() as u32),
        }
    }

    fn line(&mut self, file: &[u8], number: u32) -> Part {
        let known = self.files.get_index_of(file);
        let file = known.unwrap_or_else(|| self.files.insert_full(file.into()).0);
        Part::Line(self.lines.insert_full((file as u32, number)).0 as LineId)
    }
}
