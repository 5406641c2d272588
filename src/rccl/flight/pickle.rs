//! Builds plain data from a pickle's opcodes. Any opcode that names or calls code is refused.
//!
//! The crates that build values themselves copy each shared string, which takes over ten times as
//! long on a dump, and recurse as deep as the input asks. Here values are only indices.

use std::cell::Cell;
use std::ops::Range;

use repugnant_pickle::ops::PickleOp;
use repugnant_pickle::parsers::parse_op;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error as _, IntoDeserializer, Visitor};

/// A pickle may use one value in many places. It may stand for this many values for each byte.
const MOST_VALUES_PER_BYTE: usize = 32;

#[derive(Clone, Copy)]
enum Value {
    None,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(usize),
    List(usize),
    Dict(usize),
}

enum Items {
    /// Most containers are filled in one go.
    Shared(Range<usize>),
    Grown(Vec<Value>),
}

#[derive(Default)]
pub(super) struct Pickle<'a> {
    texts: Vec<&'a str>,
    containers: Vec<Items>,
    shared: Vec<Value>,
    stack: Vec<Value>,
    marks: Vec<usize>,
    memo: Vec<Value>,
    values_left: Cell<usize>,
}

pub(super) fn starts(bytes: &[u8]) -> bool {
    matches!(bytes, [0x80, 2..=5, ..])
}

impl<'a> Pickle<'a> {
    /// The error is a predicate, such as "is cut short".
    pub fn load(bytes: &'a [u8]) -> Result<Self, String> {
        let (mut pickle, mut rest) = (Self::default(), bytes);
        pickle.values_left.set(bytes.len().saturating_mul(MOST_VALUES_PER_BYTE));
        loop {
            let damaged =
                || format!("is cut short or damaged at byte {}", bytes.len() - rest.len());
            let Ok((after, op)) = parse_op::<()>(rest) else { return Err(damaged()) };
            match op {
                PickleOp::STOP if pickle.stack.len() == 1 => return Ok(pickle),
                PickleOp::GLOBAL(..) | PickleOp::STACK_GLOBAL | PickleOp::INST(..) => {
                    return Err("holds Python objects, where PyTorch writes only data".to_owned());
                }
                op => pickle.apply(op).ok_or_else(damaged)?,
            }
            rest = after;
        }
    }

    pub fn root(&self) -> Node<'_, 'a> {
        Node { pickle: self, value: self.stack.last().copied().unwrap_or(Value::None) }
    }

    fn apply(&mut self, op: PickleOp<'a>) -> Option<()> {
        use PickleOp::*;
        let top = |count: usize| self.stack.len().checked_sub(count);
        let value = match op {
            BINGET(slot) => *self.memo.get(usize::from(slot))?,
            LONG_BINGET(slot) => *self.memo.get(slot as usize)?,
            BININT1(number) => Value::Integer(number.into()),
            BININT2(number) => Value::Integer(number.into()),
            BININT(number) => Value::Integer(number.into()),
            LONG1(bytes) => Value::Integer(long(bytes)),
            // The crate reads these bytes in the wrong order.
            BINFLOAT(number) => Value::Float(f64::from_bits(number.to_bits().swap_bytes())),
            NONE => Value::None,
            NEWTRUE => Value::Bool(true),
            NEWFALSE => Value::Bool(false),
            BINUNICODE(text) | SHORT_BINUNICODE(text) | BINUNICODE8(text) => {
                self.texts.push(text);
                Value::Text(self.texts.len() - 1)
            }
            EMPTY_DICT => Value::Dict(self.container(self.stack.len())?),
            EMPTY_LIST | EMPTY_TUPLE => Value::List(self.container(self.stack.len())?),
            TUPLE1 => Value::List(self.container(top(1)?)?),
            TUPLE2 => Value::List(self.container(top(2)?)?),
            TUPLE3 => Value::List(self.container(top(3)?)?),
            TUPLE => Value::List(self.marks.pop().and_then(|mark| self.container(mark))?),
            APPEND => return self.extend(top(1)?),
            SETITEM => return self.extend(top(2)?),
            APPENDS | SETITEMS => return self.marks.pop().and_then(|mark| self.extend(mark)),
            BINPUT(slot) => return self.remember(slot.into()),
            LONG_BINPUT(slot) => return self.remember(slot as usize),
            MEMOIZE => return self.remember(self.memo.len()),
            MARK => {
                self.marks.push(self.stack.len());
                return Some(());
            }
            PROTO(_) | FRAME(_) => return Some(()),
            _ => return None,
        };
        self.stack.push(value);
        Some(())
    }

    /// A new one, of the stack's values from `start` on.
    fn container(&mut self, start: usize) -> Option<usize> {
        let items = self.share(start)?;
        self.containers.push(items);
        Some(self.containers.len() - 1)
    }

    fn share(&mut self, start: usize) -> Option<Items> {
        let first = self.shared.len();
        self.shared.extend_from_slice(self.stack.get(start..)?);
        self.stack.truncate(start);
        Some(Items::Shared(first..self.shared.len()))
    }

    /// Moves the stack's values from `start` on into the container below them.
    fn extend(&mut self, start: usize) -> Option<()> {
        let (Value::List(index) | Value::Dict(index)) = *self.stack.get(start.checked_sub(1)?)?
        else {
            return None;
        };
        match &mut self.containers[index] {
            Items::Shared(range) if range.start == range.end => {
                self.containers[index] = self.share(start)?
            }
            Items::Shared(range) => {
                let old = self.shared[range.clone()].iter().copied();
                self.containers[index] =
                    Items::Grown(old.chain(self.stack.drain(start..)).collect());
            }
            Items::Grown(items) => items.extend(self.stack.drain(start..)),
        }
        Some(())
    }

    /// Picklers number their slots in turn, from 0 or 1.
    fn remember(&mut self, slot: usize) -> Option<()> {
        let value = *self.stack.last()?;
        if (self.memo.len()..self.memo.len() + 2).contains(&slot) {
            self.memo.resize(slot + 1, Value::None);
        }
        *self.memo.get_mut(slot)? = value;
        Some(())
    }
}

/// Little-endian two's complement. One that is too large for us is the largest.
fn long(bytes: &[u8]) -> i64 {
    let mut wide = [if bytes.last() > Some(&0x7F) { 0xFF } else { 0 }; 8];
    wide.get_mut(..bytes.len())
        .map(|start| start.copy_from_slice(bytes))
        .map_or(i64::MAX, |()| i64::from_le_bytes(wide))
}

#[derive(Clone, Copy)]
pub(super) struct Node<'p, 'a> {
    pickle: &'p Pickle<'a>,
    value: Value,
}

impl<'p, 'a> Node<'p, 'a> {
    fn values(self) -> &'p [Value] {
        let (Value::List(index) | Value::Dict(index)) = self.value else { return &[] };
        match &self.pickle.containers[index] {
            Items::Shared(range) => &self.pickle.shared[range.clone()],
            Items::Grown(items) => items,
        }
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.values().iter().map(move |&value| Self { value, ..self })
    }

    fn pairs(self) -> impl Iterator<Item = (Self, Self)> {
        let node = move |value| Self { value, ..self };
        self.values().as_chunks().0.iter().map(move |&[key, value]| (node(key), node(value)))
    }

    pub fn get(self, wanted: &str) -> Option<Self> {
        let is_wanted =
            |key: Value| matches!(key, Value::Text(index) if self.pickle.texts[index] == wanted);
        self.pairs().find(|(key, _)| is_wanted(key.value)).map(|(_, value)| value)
    }

    fn spend(self, values: usize) -> Result<(), Error> {
        let left = self.pickle.values_left.get().checked_sub(values);
        left.map(|left| self.pickle.values_left.set(left))
            .ok_or_else(|| Error::custom("it repeats itself beyond any real dump"))
    }
}

impl<'a> Deserializer<'a> for Node<'_, 'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::None => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            Value::Integer(value) => visitor.visit_i64(value),
            Value::Float(value) => visitor.visit_f64(value),
            Value::Text(index) => {
                let text = self.pickle.texts[index];
                self.spend(text.len() / size_of::<Value>())?;
                visitor.visit_borrowed_str(text)
            }
            Value::List(_) => {
                self.spend(self.values().len())?;
                visitor.visit_seq(SeqDeserializer::new(self.items()))
            }
            Value::Dict(_) => {
                self.spend(self.values().len())?;
                visitor.visit_map(MapDeserializer::new(self.pairs()))
            }
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if matches!(self.value, Value::None) {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier
    }
}

impl<'a> IntoDeserializer<'a, Error> for Node<'_, 'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
