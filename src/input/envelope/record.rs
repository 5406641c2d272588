//! JSON lines, as Docker, journald, Loki and log collectors write them.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::document;
use super::inner::Inner;
use crate::input::subject::Subject;
use crate::text::{Time, quote};

pub(super) struct Records {
    subject: &'static Subject,
    /// A field of no known name in which the tool's text was seen.
    learnt_field: Option<String>,
    has_unwrapped: bool,
}

#[derive(Default)]
struct Record<'a> {
    /// With its place in `TEXT_FIELDS`.
    text: Option<(usize, Cow<'a, [u8]>)>,
    time: Option<Field<'a>>,
    stream: Option<Cow<'a, [u8]>>,
    has_nested: bool,
}

enum Field<'a> {
    Text(Cow<'a, [u8]>),
    Count(u64),
    Nested,
    Other,
}

impl Records {
    pub fn new(subject: &'static Subject) -> Self {
        Self { subject, learnt_field: None, has_unwrapped: false }
    }

    /// False if `line` is a program's own JSON. The error is what is wrong with the line.
    pub fn take(&mut self, line: &[u8], inner: &mut Inner) -> Result<bool, String> {
        if (self.subject.is_own_row)(line) {
            return Ok(false);
        }
        let mut json = serde_json::Deserializer::from_slice(line);
        let fields = Fields { learnt: self.learnt_field.as_deref() };
        let record = match json
            .deserialize_map(fields)
            .and_then(|record| json.end().map(|()| record))
        {
            Ok(record) => record,
            Err(_) if self.has_unwrapped && self.subject.is_in(line) => {
                let start = quote::excerpt(line.trim_ascii(), 60);
                return Err(format!("a JSON record is cut or damaged, and was left out: {start}"));
            }
            Err(_) => return Ok(false),
        };
        let Some((field, text)) = record.text else {
            let may_hold_text = record.has_nested && document::may_hold_text(line);
            if !may_hold_text && !self.subject.is_in(line) {
                return Ok(false);
            }
            self.learnt_field =
                document::field_with_marks(line, self.subject).or(self.learnt_field.take());
            return document::take(line, self.subject, inner);
        };
        let time = record.time.filter(|_| inner.needs_time()).and_then(|time| match time {
            Field::Text(text) => document::time_in(&text),
            Field::Count(count) => Time::from_epoch(count),
            Field::Nested | Field::Other => None,
        });
        match record.stream.filter(|_| field == 0) {
            Some(stream) => {
                // Docker cuts a line at 16 KiB. Collectors that drop the newline give shorter ones.
                let is_last = text.ends_with(b"\n") || text.len() < 8192;
                inner.push_part(time, &text, *stream == *b"stderr", is_last);
            }
            None => inner.push(time, &text),
        }
        self.has_unwrapped = true;
        Ok(true)
    }
}

struct Fields<'a> {
    learnt: Option<&'a str>,
}

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = Record<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a log record")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Record<'de>, A::Error> {
        let mut record = Record::default();
        while let Some(Field::Text(key)) = map.next_key()? {
            let is_key = |name: &&str| name.as_bytes() == &*key;
            let rank = document::TEXT_FIELDS.iter().chain(&self.learnt).position(is_key);
            match (map.next_value()?, rank) {
                (Field::Text(text), Some(rank))
                    if record.text.as_ref().is_none_or(|(best, _)| rank < *best) =>
                {
                    record.text = Some((rank, text));
                }
                (Field::Text(stream), _) if *key == *b"stream" => record.stream = Some(stream),
                (Field::Nested, _) => record.has_nested = true,
                (time, _) if document::TIME_FIELDS.iter().any(is_key) => record.time = Some(time),
                _ => {}
            }
        }
        Ok(record)
    }
}

impl<'de> Deserialize<'de> for Field<'de> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(AnyField)
    }
}

/// Borrows what it can, which a `serde_json::Value` would copy.
struct AnyField;

impl<'de> Visitor<'de> for AnyField {
    type Value = Field<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Field<'de>, E> {
        Ok(Field::Text(text.as_bytes().into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Field<'de>, E> {
        Ok(Field::Text(text.as_bytes().to_vec().into()))
    }

    fn visit_u64<E>(self, count: u64) -> Result<Field<'de>, E> {
        Ok(Field::Count(count))
    }

    fn visit_i64<E>(self, _: i64) -> Result<Field<'de>, E> {
        Ok(Field::Other)
    }

    fn visit_f64<E>(self, seconds: f64) -> Result<Field<'de>, E> {
        Ok(Field::Count((seconds * 1e6) as u64))
    }

    fn visit_bool<E>(self, _: bool) -> Result<Field<'de>, E> {
        Ok(Field::Other)
    }

    fn visit_unit<E>(self) -> Result<Field<'de>, E> {
        Ok(Field::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Field<'de>, A::Error> {
        IgnoredAny.visit_map(map).map(|_| Field::Nested)
    }

    /// journald writes a message that has control bytes as a list of numbers.
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Field<'de>, A::Error> {
        let mut bytes = Some(Vec::new());
        while let Some(item) = items.next_element()? {
            match (item, &mut bytes) {
                (Field::Count(byte @ ..=255), Some(bytes)) => bytes.push(byte as u8),
                _ => bytes = None,
            }
        }
        Ok(bytes.map_or(Field::Nested, |bytes| Field::Text(bytes.into())))
    }
}
