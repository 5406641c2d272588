//! Gives each op to the code for its role, and defines its results.

use memchr::memchr_iter;

use super::state::Flow;
use super::values::Meaning;
use crate::mlir::analysis::{Flaw, Op};
use crate::mlir::dialects::{Role, is_on_descriptor};
use crate::mlir::shortcuts;
use crate::mlir::syntax::{Access, Tokens, is_name_byte, uses};
use crate::text::Cursor;

impl Flow {
    /// Defines the arguments in `text`: each `%a =`, and each `%a:` if they are `typed`.
    pub fn define_arguments(&mut self, text: &[u8], typed: bool) {
        let follows_value = |at: usize| {
            let before = text[..at].trim_ascii_end().iter();
            matches!(before.rev().find(|byte| !is_name_byte(**byte)), Some(b'%' | b'#'))
        };
        if !typed && !memchr_iter(b'=', text).any(follows_value) {
            return;
        }
        for (argument, rest) in uses(text) {
            if matches!(
                (rest.trim_ascii_start(), typed),
                ([b'=', b' ' | b'%', ..], _) | ([b':', ..], true)
            ) {
                self.values.define(argument.name, Meaning::Opaque);
            }
        }
    }

    /// An op with regions may write to any buffer in sight.
    pub fn define_results_of_regions(&mut self, results: &[u8]) {
        self.held.clear();
        let _ = self.define_results(results, Meaning::Opaque);
    }

    #[inline(always)]
    pub fn op(&mut self, op: &Op<'_>) -> Result<(), Flaw> {
        let meaning = match op.role {
            Role::Other | Role::Module | Role::Operator => Some(self.other(op)),
            Role::Constant => Some(self.constant(op)),
            Role::Arithmetic(apply) => self.arithmetic(op, apply).or_else(|| Some(self.other(op))),
            Role::Linear(apply) => self.linear(op, apply).or_else(|| Some(self.other(op))),
            Role::Affine(choose) => self.affine(op, choose).or(Some(Meaning::Opaque)),
            Role::Cast => self.cast(op).or(Some(Meaning::Opaque)),
            Role::Strided(Access::Read) => self.extract(op),
            Role::Strided(Access::Write) => self.insert(op),
            Role::Member(_) if shortcuts::are_on() && is_on_descriptor(op.body) => None,
            Role::Window(read) | Role::Member(read) => self.window(op, read),
            Role::Join(read) => self.concatenate(op, read),
            Role::List => self.list(op).or(Some(Meaning::Opaque)),
            Role::Reshape => self.reshape(op).or(Some(Meaning::Opaque)),
            Role::Copy => self.copy(op),
            Role::LinalgCopy => self.linalg_copy(op),
            Role::Send(layout) => self.send(op, layout),
            Role::Receive(layout) => self.receive(op, layout),
        };
        let defined = match op.results {
            [b'%', name @ .., _, _] if op.has_one_result => {
                self.define(name, meaning.unwrap_or(Meaning::Opaque))
            }
            [] => Ok(()),
            results => self.define_results(results, meaning.unwrap_or(Meaning::Opaque)),
        };
        match (meaning, op.role) {
            (Some(_), _) => defined,
            (None, Role::Window(_) | Role::Member(_) | Role::Join(_)) => Err(Flaw::Unexamined),
            (None, _) => Err(Flaw::Unreadable),
        }
    }

    /// Gives `meaning` to the first result.
    fn define_results(&mut self, results: &[u8], mut meaning: Meaning) -> Result<(), Flaw> {
        let mut outcome = Ok(());
        let mut text = Cursor::new(results);
        while text.eat(b'%') {
            outcome = self.define(text.name(), meaning).and(outcome);
            meaning = Meaning::Opaque;
            text.take_while(|byte| byte != b'%');
        }
        outcome
    }

    #[inline(always)]
    fn define(&mut self, name: &[u8], meaning: Meaning) -> Result<(), Flaw> {
        match self.values.define(name, meaning) {
            Some(older)
                if older >= self.marks.values
                    && self.values.meaning(older) != Meaning::Undeclared =>
            {
                Err(Flaw::Redefinition)
            }
            _ => Ok(()),
        }
    }

    /// An unknown op may change any buffer that it is given.
    #[inline]
    pub(super) fn other(&mut self, op: &Op<'_>) -> Meaning {
        let is_idle =
            self.slices.is_empty() && self.held.is_empty() && self.block.waiting.is_empty();
        if is_idle { Meaning::Opaque } else { self.other_among_slices(op) }
    }

    fn other_among_slices(&mut self, op: &Op<'_>) -> Meaning {
        if !self.held.is_empty() {
            for (operand, _) in uses(op.body) {
                self.held.remove(&self.values.resolve(operand));
            }
        }
        if op.results.is_empty() && self.block.waiting.len() > 1 {
            self.settle_operands(op);
        }
        if op.results.is_empty() || self.slices.is_empty() {
            return Meaning::Opaque;
        }
        let mut made = Meaning::Opaque;
        for (operand, _) in uses(op.body) {
            let operand = self.values.resolve(operand);
            let meaning = self.values.meaning(operand);
            made = match (meaning.slice(), made.slice()) {
                (Some(slice), earlier) if earlier.is_none_or(|earlier| earlier == slice) => {
                    Meaning::ComputedFrom(slice)
                }
                (None, Some(_)) if meaning.is_constant() => made,
                (None, None) if meaning.is_constant() => Meaning::Constant,
                _ => return Meaning::Opaque,
            };
        }
        made
    }
}
