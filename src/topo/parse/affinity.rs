//! The values after a GPU's cells. The header's fields and a row's do not line up, and any
//! value may be blank, so they are told apart by number and form.

use bstr::ByteSlice;
use compact_str::CompactString;

use super::header::Trailing;
use super::matrix::{Matrix, Row};
use super::words::{numbered, words};
use crate::topo::topology::Affinity;

/// A list that stays below this could as well be of NUMA nodes as of CPUs.
const FEW_NODES: u32 = 8;

/// One for each of the first `gpus` rows, whose cells end at `ends`. None where it is unreadable.
pub(super) fn read(matrix: &Matrix, ends: &[usize], gpus: usize) -> Vec<Option<Affinity>> {
    if !matrix.header.leading.is_empty() && !matrix.header.is_certain() {
        return matrix.rows[..gpus]
            .iter()
            .map(|row| on_the_left(row, &matrix.header.leading))
            .collect();
    }
    let Some(columns) = matrix.header.trailing() else { return vec![None; gpus] };
    let tails: Vec<_> =
        (0..gpus).map(|gpu| Tail::new(matrix, gpu, ends[gpu], columns.len())).collect();
    let read_one = |(tail, row): (&Tail, &Row)| {
        let is_cut = row.is_unterminated && tail.may_be_cut(&tails, columns.len());
        tail.assign(&columns).filter(|_| !is_cut)
    };
    tails.iter().zip(&matrix.rows).map(read_one).collect()
}

fn on_the_left(row: &Row, columns: &[Trailing]) -> Option<Affinity> {
    let mut values = Vec::from_iter(words(&row.lead).map(CompactString::from_utf8_lossy));
    let values = values.split_off(values.len().checked_sub(columns.len())?);
    Tail { values, gap: (0, 0), is_glued: false }.assign(columns)
}

struct Tail {
    values: Vec<CompactString>,
    /// The tabs and the spaces between the last cell and the first value.
    gap: (usize, usize),
    /// Whether not even a line's end parts them.
    is_glued: bool,
}

impl Tail {
    fn new(matrix: &Matrix, gpu: usize, start: usize, columns: usize) -> Self {
        let row = &matrix.rows[gpu];
        let noise = row.breaks.first().filter(|&&end| end >= start && matrix.has_noise(gpu));
        let text = &row.text[..noise.copied().unwrap_or(row.text.len())];
        let blanks = text[start..].iter().take_while(|byte| byte.is_ascii_whitespace());
        let tabs = blanks.clone().filter(|&&byte| byte == b'\t').count();

        // Each value, and whether only a line's end parts it from the one before.
        let mut values: Vec<(CompactString, bool)> = Vec::new();
        let mut from = start;
        let breaks = row.breaks.iter().copied().filter(|&end| start < end && end < text.len());
        for end in breaks.chain([text.len()]) {
            let touches =
                from > start && !text[from - 1..=from].iter().any(u8::is_ascii_whitespace);
            for (at, word) in words(&text[from..end]).enumerate() {
                let word = word.trim_end_with(|c| matches!(c, '`' | '"' | '\'')).to_str_lossy();
                match values.last_mut() {
                    Some((last, _)) if at == 0 && is_one_value(last, &word) => last.push_str(&word),
                    _ if word.is_empty() => {}
                    _ => values.push((word.into(), at == 0 && touches)),
                }
            }
            from = end;
        }
        if let Some(legend) = values.iter().position(|(value, _)| value == "Legend:") {
            values.truncate(legend);
        }
        while let Some(at) = values.iter().skip(1).position(|(_, touches)| *touches)
            && (values.len() > columns || highest(&values[at].0).is_none() && values[at].0 != "N/A")
        {
            let (rest, _) = values.remove(at + 1);
            values[at].0.push_str(&rest);
        }
        let spelt = |value: CompactString| if value == "-1" { "N/A".into() } else { value };
        let values = values.into_iter().map(|(value, _)| spelt(value)).collect();
        let gap = (tabs, blanks.count() - tabs);
        Self {
            values,
            gap,
            is_glued: gap == (0, 0) && start < text.len() && !row.breaks.contains(&start),
        }
    }

    fn may_be_cut(&self, all: &[Self], columns: usize) -> bool {
        let Some(last) = self.values.last() else { return columns > 0 };
        let is_longer = |other: &Self| {
            let same_column = other.values.get(self.values.len() - 1);
            other.values.len() > self.values.len()
                || same_column
                    .is_some_and(|whole| whole != last && whole.starts_with(last.as_str()))
        };
        last != "N/A" && all.iter().any(is_longer)
    }

    fn assign(&self, columns: &[Trailing]) -> Option<Affinity> {
        let missing = columns.len().checked_sub(self.values.len())?;
        if !self.values.iter().all(|value| value == "N/A" || highest(value).is_some()) {
            return None;
        }
        // With every blank lost, `48-710` is CPUs `48-71` and node 0.
        if missing > 0 && self.is_glued && self.values != ["N/A"] {
            return None;
        }
        let mut affinity = Affinity::default();
        let skipped = match columns {
            [Trailing::Numa, Trailing::Cpus] if !self.starts_with_cpus() => 0,
            [Trailing::Cpus, ..] if self.starts_with_cpus() => 0,
            _ => missing,
        };
        for (column, value) in columns[skipped..].iter().zip(&self.values) {
            *match column {
                Trailing::Cpus => &mut affinity.cpus,
                Trailing::Numa => &mut affinity.numa,
                Trailing::GpuNumaId => &mut affinity.gpu_numa_id,
            } = value.clone();
        }
        Some(affinity)
    }

    /// Too few values are aligned to the right, unless the first is plainly a CPU list.
    fn starts_with_cpus(&self) -> bool {
        let Some(first) = self.values.first().filter(|first| first.contains(['-', ','])) else {
            return false;
        };
        // On Grace, the NUMA list is one node and then ranges: `0,3-9,11-17`.
        let is_like_nodes = highest(first) < Some(FEW_NODES)
            || first.contains('-') && first.split(',').next().is_some_and(|one| !one.contains('-'));
        match self.gap {
            (1, _) => true,
            (0, _) => !is_like_nodes,
            _ => false,
        }
    }
}

/// Whether a line's end between these two must have cut one value.
fn is_one_value(before: &str, after: &str) -> bool {
    before.ends_with([',', '-', '/', 'N']) || after.starts_with([',', '-'])
}

/// The last number of an ascending list such as `0-19,40-59`; None for any other text.
fn highest(list: &str) -> Option<u32> {
    let mut numbers = list.split(',').flat_map(|range| range.splitn(2, '-'));
    numbers.try_fold(0, |last, number| numbered(number.as_bytes(), "").filter(|&next| next >= last))
}
