//! A matrix's header. It is kept without blanks, so that gluing and wrapping change nothing:
//! the rows' labels, put end to end, must spell it.

use bstr::ByteSlice;

use super::words::{
    P2P_STATES, find_first_gpu, is_among, known_cell, starts_with_bus_id, starts_with_gpu, words,
};

const MAX_HEADER_BYTES: usize = 16 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trailing {
    Cpus,
    Numa,
    GpuNumaId,
}

const TRAILING: [(&str, Trailing); 4] = [
    ("CPUAffinity", Trailing::Cpus),
    ("NUMAAffinity", Trailing::Numa),
    ("NodeAffinity", Trailing::Numa),
    ("GPUNUMAID", Trailing::GpuNumaId),
];
const TRAILING_WORDS: [&str; 6] = ["CPU", "NUMA", "Node", "Affinity", "GPU", "ID"];

pub(super) struct Header {
    text: Vec<u8>,
    /// Where the labels end and the trailing columns start.
    labels_end: usize,
    /// Where in `text` each word ends.
    word_ends: Vec<u16>,
    /// The affinity columns that stand left of the labels, as people lay a table out.
    pub leading: Vec<Trailing>,
    /// Whether unknown text stands before it, as it may before its rows.
    pub has_lead: bool,
    pub is_wrapped: bool,
}

impl Header {
    pub fn find(line: &[u8]) -> Option<Self> {
        let line = line.trim_ascii();
        let start = if starts_with_gpu(line) || starts_with_bus_id(line) {
            0
        } else {
            find_first_gpu(line).or_else(|| {
                line.find_iter(" 0000:")
                    .map(|at| at + 1)
                    .find(|&at| starts_with_bus_id(&line[at..]))
            })?
        };
        let text = &line[start..];
        let is_cell = |word| known_cell(word).is_some() || is_among(word, &P2P_STATES);
        let is_named = text.contains_str("Affinity") && !words(text).any(is_cell);
        let is_header = text.len() <= MAX_HEADER_BYTES
            && if is_named { words(text).all(is_name) } else { are_labels(text, 0) }
            && !words(text).nth(1).is_some_and(|word| is_cell(word) || is_value(word));
        is_header.then(|| {
            let mut header = Self {
                text: Vec::new(),
                labels_end: 0,
                word_ends: Vec::new(),
                leading: leading_columns(&line[..start]),
                has_lead: start > 0,
                is_wrapped: false,
            };
            header.push(text);
            header
        })
    }

    /// Takes `line` if it can be the rest of a wrapped header.
    pub fn extend(&mut self, line: &[u8]) -> bool {
        let line = line.trim_ascii();
        let fits = !self.text.ends_with(b"GPUNUMAID")
            && self.text.len() < MAX_HEADER_BYTES
            && find_first_gpu(line) != Some(0)
            && !line.contains_str("--")
            && words(line).nth(1).and_then(known_cell).is_none()
            && are_labels(line, 1);
        if fits {
            self.is_wrapped = true;
            self.push(line);
        }
        fits
    }

    fn push(&mut self, line: &[u8]) {
        for word in words(line) {
            self.text.extend_from_slice(word);
            self.word_ends.extend(u16::try_from(self.text.len()));
        }
        let first = TRAILING.iter().filter_map(|(name, _)| self.text.find(name)).min();
        self.labels_end = first.unwrap_or(self.text.len());
    }

    pub fn labels(&self) -> &[u8] {
        &self.text[..self.labels_end]
    }

    /// The labels from byte `start` on, where no rows spell them.
    pub fn labels_from(&self, mut start: usize) -> Vec<&[u8]> {
        let (text, mut labels) = (self.labels(), Vec::new());
        for end in start + 1..=text.len() {
            let (label, rest) = (&text[start..end], &text[end..]);
            let is_word_end =
                u16::try_from(end).is_ok_and(|end| self.word_ends.binary_search(&end).is_ok());
            // Wrapping may have cut a label, and gluing joined two.
            let is_end = label.last().is_some_and(u8::is_ascii_digit)
                && (rest.starts_with(b"NIC")
                    || is_word_end && rest.first().is_some_and(u8::is_ascii_alphabetic));
            if is_end || rest.is_empty() {
                labels.push(label);
                start = end;
            }
        }
        labels
    }

    /// Whether it has the column that only `mx-smi` prints.
    pub fn has_node_affinity(&self) -> bool {
        self.text[self.labels_end..].contains_str("NodeAffinity")
    }

    pub fn has_bus_ids(&self) -> bool {
        starts_with_bus_id(&self.text)
    }

    pub fn gpu_count(&self) -> usize {
        let labels = self.labels();
        let starts_label = if self.has_bus_ids() { starts_with_bus_id } else { starts_with_gpu };
        (0..labels.len()).filter(|&at| starts_label(&labels[at..])).count()
    }

    /// Prose can pass for a row of labels, but not with these columns after it.
    pub fn is_certain(&self) -> bool {
        self.labels_end < self.text.len()
    }

    /// None if there is one that we do not know.
    pub fn trailing(&self) -> Option<Vec<Trailing>> {
        let (mut rest, mut columns) = (&self.text[self.labels_end..], Vec::new());
        while !rest.is_empty() {
            let (name, column) = TRAILING.iter().find(|(name, _)| rest.starts_with_str(name))?;
            columns.push(*column);
            rest = &rest[name.len()..];
        }
        Some(columns)
    }
}

/// The known columns with which `lead` ends.
fn leading_columns(lead: &[u8]) -> Vec<Trailing> {
    let (lead, mut columns) = (words(lead).collect::<Vec<_>>().concat(), Vec::new());
    let mut rest = &lead[..];
    while let Some((name, column)) = TRAILING.iter().find(|(name, _)| rest.ends_with_str(name)) {
        columns.insert(0, *column);
        rest = &rest[..rest.len() - name.len()];
    }
    columns
}

fn is_name(word: &[u8]) -> bool {
    word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:".contains(byte))
        && !word.ends_with(b":")
}

/// A number, such as a weight in an AMD row.
fn is_value(word: &[u8]) -> bool {
    word.len() < 4 && word.iter().all(u8::is_ascii_digit)
}

/// Wrapping may have cut the last word, and the first `cut_words`.
fn are_labels(text: &[u8], cut_words: usize) -> bool {
    let count = words(text).count();
    words(text).enumerate().all(|(at, word)| {
        let may_be_cut = at < cut_words || at + 1 == count;
        let is_label = word.iter().any(u8::is_ascii_digit) || is_among(word, &TRAILING_WORDS);
        (is_name(word) || may_be_cut && word.starts_with(b"0")) && (is_label || may_be_cut)
    })
}
