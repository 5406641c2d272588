//! The formats for programs: TSV, CSV and JSON Lines.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::cell::yes_or_no;
use super::{Cell, Table};
use crate::text::human::printable;

/// How text cells are made harmless for their reader.
#[derive(Clone, Copy)]
pub(super) struct Escaping {
    pub spreadsheet: bool,
    pub terminal: bool,
}

impl Escaping {
    fn apply(self, text: &[u8]) -> Cow<'_, [u8]> {
        let mut text = Cow::Borrowed(text);
        if self.terminal {
            text = Cow::Owned(printable(&text).into_owned().into_bytes());
        }
        if self.spreadsheet && text.first().is_some_and(|first| b"=+-@\t\r".contains(first)) {
            text.to_mut().insert(0, b'\'');
        }
        text
    }
}

/// Appends a row to `line`, after `tag` if several tables share the output.
pub(super) fn tsv(line: &mut Vec<u8>, tag: Option<&str>, cells: &[Cell<'_>], escaping: Escaping) {
    for (index, cell) in tag.map(Cell::from).iter().chain(cells).enumerate() {
        if index > 0 {
            line.push(b'\t');
        }
        match cell {
            Cell::Missing => line.push(b'-'),
            Cell::Integer(value) => line.extend(itoa::Buffer::new().format(*value).as_bytes()),
            Cell::Decimal(value) => line.extend(value.to_string().as_bytes()),
            Cell::YesNo(value) => line.extend(yes_or_no(*value).as_bytes()),
            Cell::Text(text) => escape_tsv(line, &escaping.apply(text)),
        }
    }
    line.push(b'\n');
}

fn escape_tsv(line: &mut Vec<u8>, text: &[u8]) {
    let is_special = |byte: u8| matches!(byte, b'\t' | b'\n' | b'\r' | b'\\');
    // A fold, unlike `any`, is vectorised.
    if !text.iter().fold(false, |found, &byte| found | is_special(byte)) {
        return line.extend_from_slice(text);
    }
    for &byte in text {
        if is_special(byte) {
            line.extend(byte.escape_ascii());
        } else {
            line.push(byte);
        }
    }
}

pub(super) fn csv(line: &mut Vec<u8>, cells: &[Cell<'_>], escaping: Escaping) -> csv::Result<()> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(line);
    for cell in cells {
        match cell {
            Cell::Missing => writer.write_field(""),
            Cell::Integer(value) => writer.write_field(itoa::Buffer::new().format(*value)),
            Cell::Decimal(value) => writer.write_field(value.to_string()),
            Cell::YesNo(value) => writer.write_field(yes_or_no(*value)),
            Cell::Text(text) => writer.write_field(escaping.apply(text)),
        }?;
    }
    writer.write_record(None::<&[u8]>)?;
    Ok(writer.flush()?)
}

pub(super) fn jsonl(
    line: &mut Vec<u8>,
    tag: Option<&str>,
    table: &Table,
    cells: &[Cell<'_>],
    escaping: Escaping,
) -> serde_json::Result<()> {
    let tag = tag.map(Cell::from);
    let names = table.columns.iter().map(|column| column.name);
    let fields = tag.iter().map(|tag| ("table", tag)).chain(names.zip(cells));
    for (index, (name, cell)) in fields.enumerate() {
        line.push(if index == 0 { b'{' } else { b',' });
        serde_json::to_writer(&mut *line, name)?;
        line.push(b':');
        match cell {
            Cell::Missing => serde_json::to_writer(&mut *line, &()),
            Cell::Integer(value) => serde_json::to_writer(&mut *line, value),
            Cell::Decimal(value) => {
                line.extend(value.to_string().as_bytes());
                Ok(())
            }
            Cell::YesNo(value) => serde_json::to_writer(&mut *line, yes_or_no(*value)),
            Cell::Text(text) => {
                serde_json::to_writer(&mut *line, &escaping.apply(text).to_str_lossy())
            }
        }?;
    }
    line.extend_from_slice(b"}\n");
    Ok(())
}
