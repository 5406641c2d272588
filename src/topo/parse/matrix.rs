//! Gathers a table's rows as text, and checks that they make a whole, symmetric matrix.

use bstr::ByteSlice;
use compact_str::CompactString;

use super::fault::{COPY_AGAIN, Fault, MAX_DEVICES, too_many_devices};
use super::header::Header;
use super::words::{
    gpu_number, gpu_stems, is_cell_like, known_cell, numbered, starts_with_bus_id, starts_with_gpu,
    words,
};
use crate::text::Cursor;
use crate::text::human::counted;
use crate::text::quote;
use crate::topo::link::Link;

const MAX_ROW_BYTES: usize = 32 * 1024;

pub(super) struct Row {
    pub label: CompactString,
    pub line: u64,
    /// What stands before the label, if the header has columns there.
    pub lead: Box<[u8]>,
    /// What follows the label, with wrapped lines put end to end.
    pub text: Vec<u8>,
    /// Where in `text` a line ended. A blank may have been lost there.
    pub breaks: Vec<usize>,
    /// Whether the input ends in this row, without a newline.
    pub is_unterminated: bool,
}

pub(super) struct Matrix {
    pub header: Header,
    pub line: u64,
    pub rows: Vec<Row>,
    /// How much of the header's labels the rows have spelt.
    spelt: usize,
    /// The first row that came out of turn, and how many GPU rows did.
    stray: Option<Fault>,
    stray_gpus: usize,
    /// Whether the last line belonged to the last row.
    in_row: bool,
}

impl Matrix {
    pub fn new(header: Header, line: u64) -> Self {
        Self { header, line, rows: Vec::new(), spelt: 0, stray: None, stray_gpus: 0, in_row: false }
    }

    pub fn has_all_rows(&self) -> bool {
        self.spelt == self.header.labels().len()
    }

    /// Whether the rows end after the last GPU's, as people trim a dump.
    pub fn has_only_gpu_rows(&self) -> bool {
        let is_whole =
            self.header.is_certain() || self.header.labels().last().is_some_and(u8::is_ascii_digit);
        is_whole
            && !self.has_all_rows()
            && self.stray.is_none()
            && self.rows.len() == self.header.gpu_count()
    }

    /// Of every column.
    pub fn labels(&self) -> Vec<CompactString> {
        let rowless =
            self.header.labels_from(self.spelt).into_iter().map(CompactString::from_utf8_lossy);
        self.rows.iter().map(|row| row.label.clone()).chain(rowless).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.stray.is_none()
    }

    /// Takes a line that is not blank, if it is part of the table.
    pub fn take(&mut self, line: u64, text: &[u8], is_unterminated: bool) -> bool {
        if let Some((label, cells)) = self.find_next_row(text) {
            self.spelt += label.len();
            let lead = &text[..text.len() - cells.len() - label.len()];
            let lead = if self.header.leading.is_empty() { Box::default() } else { lead.into() };
            let (label, text) = (CompactString::from_utf8_lossy(label), cells.to_vec());
            self.rows.push(Row { label, line, lead, text, breaks: Vec::new(), is_unterminated });
            self.in_row = true;
            return true;
        }
        // Under `cat -n`, an empty line is a number.
        if self.header.has_lead
            && !self.header.is_wrapped
            && numbered(text.trim_ascii(), "").is_some()
        {
            return true;
        }
        if let Some(row) = self.rows.last_mut().filter(|_| self.in_row && is_row_piece(text))
            && row.text.len() + text.len() <= MAX_ROW_BYTES
        {
            row.breaks.push(row.text.len());
            row.text.extend_from_slice(text);
            row.is_unterminated = is_unterminated;
            return true;
        }
        self.in_row = false;
        self.take_stray(line, text) || self.is_empty() && self.header.extend(text)
    }

    fn find_next_row<'a>(&self, text: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        if self.rows.len() >= MAX_DEVICES || text.len() > MAX_ROW_BYTES {
            return None;
        }
        let wanted = &self.header.labels()[self.spelt..];
        if self.header.has_lead {
            (text.find_iter(wanted.get(..2)?).take(8))
                .find_map(|start| split_row(&text[start..], wanted))
        } else {
            split_row(text.trim_ascii_start(), wanted)
        }
    }

    fn take_stray(&mut self, line: u64, text: &[u8]) -> bool {
        let is_lead = |word: &&[u8]| self.header.has_lead && gpu_number(word).is_none();
        let mut rest = words(text).skip_while(is_lead);
        let (label, cell) = (rest.next().unwrap_or_default(), rest.next().unwrap_or_default());
        let is_gpu = gpu_number(label).is_some() || starts_with_bus_id(label);
        let is_row = (is_gpu || self.header.labels().contains_str(label) && label.len() > 2)
            && (known_cell(cell).is_some() || is_gpu && numbered(cell, "").is_some());
        let is_past_gpus = self.has_all_rows() || self.has_only_gpu_rows();
        let clipped = if is_row || !is_past_gpus { None } else { self.clipped_row(text) };
        if let Some(label) = clipped {
            let problem = format!(
                "the header has no column for the row {}, so the lines seem to be clipped on the \
                 right; {COPY_AGAIN}",
                label.as_bstr()
            );
            self.stray.get_or_insert(Fault::at(line, problem));
            return true;
        }
        if is_row {
            self.stray_gpus += usize::from(is_gpu);
            let (label, known) = (label.to_str_lossy(), self.header.labels().contains_str(label));
            let problem = if self.rows.iter().any(|row| row.label == label) {
                format!("a second row for {label}; give each host's lines a prefix")
            } else if known {
                format!("{} before the row for {label}; {COPY_AGAIN}", self.gap())
            } else {
                format!("the header has no column for the row {label}; {COPY_AGAIN}")
            };
            self.stray.get_or_insert(Fault::at(line, problem));
        }
        is_row
    }

    /// The label of `text`, if it is some device's row with a path to every GPU.
    fn clipped_row<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let is_cell = |word: &[u8]| known_cell(word).is_some_and(|(_, end)| end == word.len());
        let first = words(text).position(is_cell).filter(|&at| at == 1 || self.header.has_lead)?;
        let label = words(text).nth(first.checked_sub(1)?)?;
        let cells = words(text).skip(first).take_while(|word| is_cell(word)).count();
        let is_label = label[0].is_ascii_alphabetic() && label.iter().any(u8::is_ascii_digit);
        (is_label && cells >= self.header.gpu_count()).then_some(label)
    }

    /// Says which row is the first to be missing.
    fn gap(&self) -> String {
        let mut cursor = Cursor::new(&self.header.labels()[self.spelt..]);
        let rest = cursor.rest;
        cursor.take_while(|byte| !byte.is_ascii_digit());
        cursor.take_while(|byte| byte.is_ascii_digit() || byte == b'_');
        let length = if starts_with_bus_id(rest) { 12 } else { rest.len() - cursor.rest.len() };
        format!("the row for {} is missing", rest[..length].as_bstr())
    }

    pub fn check_rows(&self) -> Result<(), Fault> {
        let announced = self.header.gpu_count();
        let found = self.rows.len().min(announced) + self.stray_gpus;
        let problem = if self.rows.len() == MAX_DEVICES && !self.has_all_rows() {
            too_many_devices("matrix")
        } else if found < announced {
            let (announced, found) = (counted(announced, "GPU"), counted(found, "row"));
            format!("{announced} announced but {found} found: {}; {COPY_AGAIN}", self.gap())
        } else if let Some(stray) = &self.stray {
            return Err(stray.clone());
        } else if !self.has_all_rows() {
            format!("{}; {COPY_AGAIN}", self.gap())
        } else {
            return Ok(());
        };
        Err(Fault::at(self.line, problem))
    }

    /// The cells, row by row, and where in each row's text they end.
    pub fn links(&self) -> Result<(Vec<Link>, Vec<usize>), Fault> {
        let labels = self.labels();
        if !self.has_only_gpu_rows() || labels.len() > MAX_DEVICES {
            self.check_rows()?;
        }
        let size = labels.len();
        let (mut links, mut ends) = (vec![Link::Itself; size * size], vec![0; size]);
        // The last row comes first: it tells how long the last cell of each other row is.
        for (index, row) in self.rows.iter().enumerate().rev() {
            let mut at = 0;
            for column in 0..size {
                let has_mirror = column + 1 == size && self.has_all_rows();
                let mirror = has_mirror.then(|| &links[column * size + index]);
                links[index * size + column] = row.cell(&mut at, mirror).ok_or_else(|| {
                    // A CPU list here means that a cell is missing, not that one is garbled.
                    let is_garbled = |word: &&[u8]| !word[0].is_ascii_digit();
                    if let Some(word) = words(&row.text[at..]).next().filter(is_garbled) {
                        let to = &labels[column];
                        return row
                            .fault(&format!("has {} for its path to {to}", quote::line(word)));
                    }
                    let cells = counted(column, "readable cell");
                    row.fault(&format!("has {cells} for {}", counted(size, "column")))
                })?;
            }
            if known_cell(row.text[at..].trim_ascii_start()).is_some() && !self.has_noise(index) {
                return Err(row.fault("has more cells than the header has columns"));
            }
            ends[index] = at;
        }
        self.fill_missing_rows(&mut links, size)?;
        self.check_shape(&links, size).map(|()| (links, ends))
    }

    /// A device without a row has its column, and nothing to check that against.
    fn fill_missing_rows(&self, links: &mut [Link], size: usize) -> Result<(), Fault> {
        for (a, b) in (self.rows.len()..size).flat_map(|a| (0..size).map(move |b| (a, b))) {
            links[a * size + b] = match (self.rows.get(b), &links[b * size + a]) {
                (Some(row), Link::Unknown(_)) => return Err(row.fault("seems to be cut short")),
                (Some(_), link) => link.clone(),
                (None, _) if a == b => Link::Itself,
                (None, _) => Link::Unstated,
            };
        }
        Ok(())
    }

    /// Whether what continues this row is rather the text after an unwrapped table.
    pub fn has_noise(&self, index: usize) -> bool {
        self.rows.split_last().is_some_and(|(last, others)| {
            let is_open = |&end: &usize| matches!(last.text[..end].last(), Some(b',' | b'-'));
            index == others.len()
                && last.breaks.first().is_some_and(|end| !is_open(end))
                && !self.header.is_wrapped
                && others.iter().all(|row| row.breaks.is_empty())
        })
    }

    fn check_shape(&self, links: &[Link], size: usize) -> Result<(), Fault> {
        for (a, row) in self.rows.iter().enumerate() {
            if (0..size).any(|b| (links[a * size + b] == Link::Itself) != (a == b)) {
                return Err(row.fault("does not have its self mark on the diagonal alone"));
            }
            if let Some(b) = (0..a).find(|&b| links[a * size + b] != links[b * size + a]) {
                return Err(self.asymmetry(b, a, &links[b * size + a], &links[a * size + b]));
            }
        }
        Ok(())
    }

    pub fn asymmetry<T: std::fmt::Display>(&self, a: usize, b: usize, there: T, back: T) -> Fault {
        let (from, to) = (&self.rows[a].label, &self.rows[b].label);
        let problem = format!(
            "the matrix is asymmetric: {from} to {to} is {there}, but {to} to {from} is {back}; \
             take the dump again"
        );
        Fault::at(self.rows[b].line, problem)
    }
}

impl Row {
    pub fn fault(&self, problem: &str) -> Fault {
        let text = quote::line(&self.text);
        Fault::at(self.line, format!("the row for {} {problem}: {text}; {COPY_AGAIN}", self.label))
    }

    /// The cell at `at`, taken by vocabulary, so that glued cells come apart.
    fn cell(&self, at: &mut usize, mirror: Option<&Link>) -> Option<Link> {
        let rest = self.text[*at..].trim_ascii_start();
        let start = self.text.len() - rest.len();
        let line_end = self.breaks.iter().find(|&&end| end > start);
        let in_line = &self.text[start..line_end.copied().unwrap_or(self.text.len())];
        // `NV1` at a line's end may go on as `8`, or be followed by the CPU list.
        let is_mirrored = |cell: &(Link, usize)| cell.1 == in_line.len() && Some(&cell.0) == mirror;
        let stands_alone = |(_, length): &(Link, usize)| {
            !rest.get(*length).is_some_and(u8::is_ascii_alphabetic)
                || *length == in_line.len()
                || known_cell(&rest[*length..]).is_some()
                || rest[*length..].starts_with(b"N/A")
        };
        let whole = mirror.and_then(|_| known_cell(in_line)).filter(is_mirrored);
        let known = || known_cell(rest).filter(stands_alone);
        let ends_line = || known_cell(in_line).filter(|(_, length)| *length == in_line.len());
        let (link, length) = match whole.or_else(known).or_else(ends_line) {
            Some(cell) => cell,
            // AMD's diagonal.
            None => match words(in_line).next()? {
                b"0" => (Link::Itself, 1),
                word if is_cell_like(word) => (Link::unknown(word), word.len()),
                _ => return None,
            },
        };
        *at = start + length;
        Some(link)
    }
}

/// The label and the cells, if `text` is the row whose label `wanted` starts with.
fn split_row<'a>(text: &'a [u8], wanted: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let shared = text.iter().zip(wanted).take_while(|(a, b)| a == b).count();
    (2..=shared).rev().map(|length| text.split_at(length)).find(|(label, cells)| {
        let after = &wanted[label.len()..];
        let ends_label =
            !after.first().is_some_and(u8::is_ascii_digit) || starts_with_bus_id(after);
        let first = words(cells).next().unwrap_or_default();
        let is_apart = cells.first().is_some_and(u8::is_ascii_whitespace);
        // A header, or the rest of a wrapped one, starts with a label too.
        let is_heading = starts_with_gpu(first)
            || first == b"CPU"
            || numbered(first, "NIC").is_some()
            || after.starts_with(first);
        // AMD has weights and ranges of bandwidth. A self mark shows a row that starts with garbage.
        let is_other = is_cell_like(first) && !is_heading
            || first.splitn(2, |&byte| byte == b'-').all(|part| numbered(part, "").is_some())
            || !is_heading && words(cells).any(|word| matches!(word, b"X" | b"SELF"));
        ends_label && (known_cell(first).is_some() || is_apart && is_other)
    })
}

/// Whether `text` holds only what cells and CPU lists are made of.
fn is_row_piece(text: &[u8]) -> bool {
    let start = text.trim_ascii_start();
    text.iter()
        .all(|b| matches!(b, b'A'..=b'Z' | b'0'..=b'9' | b',' | b'-' | b'/' | b'_' | b' ' | b'\t'))
        && !text.contains_str("--")
        && !gpu_stems().chain(["NIC", "DD"]).any(|stem| start.starts_with_str(stem))
}
