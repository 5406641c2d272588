//! JSON documents that hold a log: notebooks, and the exports of CloudWatch, Loki and the like.

use bstr::ByteSlice;
use serde_json::{Map, Value};

use super::inner::Inner;
use crate::input::memory::check_room_for_json;
use crate::input::subject::Subject;
use crate::text::{Cursor, Time};

/// The fields that hold a record's text, the most trusted first. Docker's must stay first.
pub(super) const TEXT_FIELDS: [&str; 8] =
    ["log", "message", "MESSAGE", "msg", "textPayload", "line", "@message", "Line"];
pub(super) const TIME_FIELDS: [&str; 7] =
    ["time", "timestamp", "@timestamp", "__REALTIME_TIMESTAMP", "ts", "Time", "date"];

/// An epoch in any unit, or a date.
pub(super) fn time_in(text: &[u8]) -> Option<Time> {
    let mut at = Cursor::new(text);
    Time::take(&mut at).or_else(|| Time::from_epoch(at.number()?))
}

/// Whether `line` is within indented JSON, and not its end or other text.
pub(super) fn goes_on(line: &[u8]) -> bool {
    matches!(line, [b' ' | b'\t' | b'\n' | b'"' | b'{' | b'[', ..] | [b'}' | b']', b',', ..])
}

/// Spares building a tree for each line of a program's own metrics.
pub(super) fn may_hold_text(json: &[u8]) -> bool {
    ["\"message\"", "\"@message\"", "\"cells\"", "\"values\""]
        .iter()
        .any(|key| json.contains_str(key))
}

/// The top-level field of a record whose text has the tool's marks.
pub(super) fn field_with_marks(json: &[u8], subject: &Subject) -> Option<String> {
    check_room_for_json(json).ok()?;
    let fields: Map<String, Value> = serde_json::from_slice(json).ok()?;
    let has_marks =
        |value: &Value| value.as_str().is_some_and(|text| subject.is_in(text.as_bytes()));
    fields.into_iter().find(|(_, value)| has_marks(value)).map(|(name, _)| name)
}

/// False if it holds no log. The error says why a log that it does hold cannot be read.
pub(super) fn take(json: &[u8], subject: &Subject, inner: &mut Inner) -> Result<bool, String> {
    match check_room_for_json(json) {
        Err(fault) if subject.is_in(json) => {
            return Err(format!(
                "this JSON document {fault}, and was not read; give the plain text"
            ));
        }
        Err(_) => return Ok(false),
        Ok(()) => {}
    }
    let document = match serde_json::from_slice(json) {
        Ok(document) => document,
        // A program's own braces may stand before plain text, whose first line we then hold.
        Err(error)
            if subject.is_in(
                json.trim_ascii_end().rsplit_once_str("\n").map_or(json, |parts| parts.0),
            ) =>
        {
            return Err(format!("this JSON document is damaged ({error}), and was not read"));
        }
        Err(_) => return Ok(false),
    };
    if records(&document, inner) > 0 {
        return Ok(true);
    }
    // Any other layout, such as Ansible's: every string under a key that holds the tool's text.
    let mut key = None;
    each_string(&document, "", &mut |name, text| {
        key = key.or(subject.is_in(text.as_bytes()).then_some(name));
    });
    each_string(&document, "", &mut |name, text| {
        if key == Some(name) {
            inner.push(None, text.as_bytes());
        }
    });
    Ok(key.is_some())
}

/// Takes the records of every known form below `value`, and counts them.
fn records(value: &Value, inner: &mut Inner) -> usize {
    let fields = match value {
        Value::Object(fields) => fields,
        // A row of CloudWatch Insights.
        Value::Array(cells) if cells.first().is_some_and(|cell| cell["field"].is_string()) => {
            let field =
                |cell: &Value| Some((cell["field"].as_str()?.to_owned(), cell["value"].clone()));
            return records(&Value::Object(cells.iter().filter_map(field).collect()), inner);
        }
        Value::Array(items) => return items.iter().map(|item| records(item, inner)).sum(),
        _ => return 0,
    };
    let time = |value: &Value| match value {
        Value::String(text) => time_in(text.as_bytes()),
        other => Time::from_epoch(other.as_u64()?),
    };
    if let Some(cells) = value["cells"].as_array() {
        cells
            .iter()
            .filter_map(|cell| cell["outputs"].as_array())
            .for_each(|all| outputs(all, inner));
        1
    } else if let Some(text) = value["extraInfo"]["py_callstack"].as_str() {
        // torchrun's error.json.
        inner.push(time(&value["extraInfo"]["timestamp"]), text.as_bytes());
        1
    } else if let Some(text) = TEXT_FIELDS.iter().find_map(|name| value[name].as_str()) {
        inner.push(TIME_FIELDS.iter().find_map(|name| time(&value[name])), text.as_bytes());
        1
    } else if let Some(pairs) = value["values"].as_array().filter(|_| value["stream"].is_object()) {
        // Loki's HTTP API.
        for pair in pairs {
            inner.push(time(&pair[0]), pair[1].as_str().unwrap_or_default().as_bytes());
        }
        pairs.len()
    } else {
        fields.values().map(|field| records(field, inner)).sum()
    }
}

/// What one cell of a notebook printed. A stream may be cut anywhere between two outputs.
fn outputs(outputs: &[Value], inner: &mut Inner) {
    let mut printed = String::new();
    for output in outputs {
        each_string(&output["text"], "", &mut |_, text| printed.push_str(text));
        let mut result = String::new();
        each_string(&output["data"]["text/plain"], "", &mut |_, text| result.push_str(text));
        each_string(&output["traceback"], "", &mut |_, text| result.extend([text, "\n"]));
        if !result.is_empty() {
            let gap = if printed.is_empty() || printed.ends_with('\n') { "" } else { "\n" };
            printed.extend([gap, result.trim_end_matches('\n'), "\n"]);
        }
    }
    if !printed.is_empty() {
        inner.push(None, printed.as_bytes());
    }
}

/// Each string below `value`, with the nearest key above it.
fn each_string<'a>(value: &'a Value, key: &'a str, visit: &mut impl FnMut(&'a str, &'a str)) {
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(items) => items.iter().for_each(|item| each_string(item, key, visit)),
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| each_string(field, key, visit))
        }
        _ => {}
    }
}
