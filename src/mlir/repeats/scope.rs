//! Numbers values as they are defined, and lists the numbers that operands name.

use crate::mlir::names::{Names, ValueId};
use crate::mlir::syntax::{Tokens, Use};
use crate::text::Cursor;

/// The number of a value that is not in sight. It is outside every trip.
const UNKNOWN_VALUE: u32 = 0;

#[derive(Default)]
pub(super) struct Scope {
    names: Names,
    /// The first value that each name stands for.
    numbers: Vec<u32>,
    last_value: u32,
    pub operands: Vec<u32>,
}

impl Scope {
    pub fn next_name(&self) -> ValueId {
        self.numbers.len() as ValueId
    }

    pub fn next_value(&self) -> u32 {
        self.last_value.wrapping_add(1)
    }

    pub fn has(&self, name: &[u8]) -> bool {
        self.names.find(name).is_some()
    }

    pub fn define(&mut self, name: &[u8], results: u16) {
        self.names.push(name);
        self.numbers.push(self.next_value());
        self.last_value = self.last_value.wrapping_add(results.into());
    }

    /// `results` is `%a, %b:2 =`, or nothing.
    pub fn define_results(&mut self, results: &[u8]) {
        let mut text = Cursor::new(results);
        while text.eat(b'%') {
            let name = text.name();
            self.define(name, text.need(b':').and_then(|()| text.number()).unwrap_or(1));
            text.take_while(|byte| byte != b'%');
        }
    }

    pub fn add_operand(&mut self, used: Use<'_>) {
        let first = self.names.find(used.name).map(|name| self.numbers[name as usize]);
        self.operands.push(first.map_or(UNKNOWN_VALUE, |first| first.wrapping_add(used.result)));
    }

    pub fn forget_names(&mut self, first: ValueId) {
        self.names.truncate(first);
        self.numbers.truncate(first as usize);
    }

    pub fn restart(&mut self) {
        self.forget_names(0);
        self.operands.clear();
        self.last_value = UNKNOWN_VALUE;
    }
}
