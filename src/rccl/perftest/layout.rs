//! The columns of a table, as its header names them, and the reading of one row by them.

use crate::rccl::parse::Text;
use crate::rccl::summary::Measure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Column {
    Bytes,
    Count,
    Datatype,
    Redop,
    Root,
    Time,
    Algbw,
    Busbw,
    Wrong,
    /// The largest difference from the right result, before 2.13.
    Error,
    /// A number that we do not keep.
    Statistic,
}

/// Columns that are not listed, such as a timestamp or RCCL's algorithm, only ever end a row.
const NAMES: [(&str, Column); 19] = [
    ("size", Column::Bytes),
    ("bytes", Column::Bytes),
    ("count", Column::Count),
    ("N", Column::Count),
    ("type", Column::Datatype),
    ("redop", Column::Redop),
    ("op", Column::Redop),
    ("root", Column::Root),
    ("time", Column::Time),
    ("cputime", Column::Time),
    ("algbw", Column::Algbw),
    ("busbw", Column::Busbw),
    ("#wrong", Column::Wrong),
    ("error", Column::Error),
    ("res", Column::Error),
    ("i_min", Column::Statistic),
    ("i_max", Column::Statistic),
    ("i_p99", Column::Statistic),
    ("i_cv%", Column::Statistic),
];

/// A row with no out-of-place half has at least this many blanks in its stead.
const BLANK_HALF: usize = 30;

#[derive(Clone)]
pub(super) struct Layout {
    columns: Vec<Column>,
    /// Release 1 has its times in milliseconds.
    microseconds_per_unit: f64,
    starts_in_place: bool,
}

/// A row is printed in pieces, and other output may land between them.
#[derive(Clone)]
pub(super) struct Row {
    /// The index of the column that comes next.
    next: usize,
    measure: Measure,
}

impl Layout {
    /// `header` is the line with `algbw`, less its `#`.
    pub fn of(header: &str, starts_in_place: bool) -> Option<Self> {
        let column = |name| NAMES.iter().find(|known| known.0 == name).map(|known| known.1);
        let columns = Vec::from_iter(header.split_whitespace().map_while(column));
        let is_whole = columns.starts_with(&[Column::Bytes, Column::Count, Column::Datatype])
            && columns.contains(&Column::Busbw);
        let is_first_release = header.trim_start().starts_with("bytes");
        is_whole.then_some(Self {
            columns,
            microseconds_per_unit: if is_first_release { 1e3 } else { 1.0 },
            starts_in_place,
        })
    }

    /// Whether `piece` begins with a size, a count and a type.
    pub fn starts_row(piece: &str) -> bool {
        let mut words = piece.split_whitespace();
        words.by_ref().take(2).all(|word| word.parse::<u64>().is_ok())
            && words.next().is_some_and(is_name)
    }

    pub fn new_row(&self, line: u64) -> Row {
        Row {
            next: 0,
            measure: Measure { line, is_in_place: self.starts_in_place, ..Measure::default() },
        }
    }

    /// The line of `row`, if it stops within the figures of a half.
    pub fn unfinished(&self, row: &Row) -> Option<u64> {
        let figures = self.columns.iter().position(|&column| column == Column::Time)?;
        let is_between_halves = matches!(self.columns.get(row.next), None | Some(Column::Time));
        (row.next >= figures && !is_between_halves).then_some(row.measure.line)
    }

    /// Takes the words of `piece` for as long as they fit, and hands on each half that they complete.
    pub fn fill(&self, row: &mut Row, mut piece: &str, measures: &mut Vec<Measure>) {
        while let Some(&column) = self.columns.get(row.next) {
            let text = piece.trim_start();
            let (word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
            let is_after_blank = column == Column::Time && piece.len() - text.len() >= BLANK_HALF;
            if self.take(column, word, &mut row.measure).is_none() {
                return;
            }
            (piece, row.next) = (rest, row.next + 1);
            row.measure.is_in_place |= is_after_blank;
            if matches!(column, Column::Wrong | Column::Error) {
                measures.push(row.measure.clone());
                if std::mem::replace(&mut row.measure.is_in_place, true) {
                    row.next = self.columns.len();
                }
            }
        }
    }

    fn take(&self, column: Column, word: &str, measure: &mut Measure) -> Option<()> {
        let number = || {
            word.trim_end_matches('*')
                .parse()
                .ok()
                .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        };
        let name = || Some(Text::from(word)).filter(|_| is_name(word));
        match column {
            Column::Bytes => measure.bytes = word.parse().ok()?,
            Column::Count => measure.count = word.parse().ok()?,
            Column::Datatype => measure.datatype = name()?,
            Column::Redop if word == "none" => {}
            Column::Redop => measure.redop = name()?,
            Column::Root => measure.has_root = word.parse::<i64>().ok()? >= 0,
            Column::Time => measure.microseconds = number()? * self.microseconds_per_unit,
            Column::Algbw => measure.algbw = number()?,
            Column::Busbw => measure.busbw = number()?,
            Column::Statistic => _ = number()?,
            Column::Wrong | Column::Error if word == "N/A" => {
                (measure.is_checked, measure.wrong) = (false, None)
            }
            Column::Wrong => (measure.is_checked, measure.wrong) = (true, Some(number()? as u64)),
            Column::Error => {
                measure.is_checked = word.trim_end_matches('*').parse::<f64>().ok().map(|_| true)?
            }
        }
        Some(())
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|letter: char| letter.is_ascii_lowercase())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
