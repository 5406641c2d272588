//! The format for people: one table, aligned, in human units and fitted to the width.

use unicode_width::UnicodeWidthStr;

use super::cell::yes_or_no;
use super::screen::wrapping;
use super::{Cell, Kind, Layout, Screen, Table, Tone};
use crate::text::human;

const INDENT: &str = "  ";
const GUTTER: &str = "  ";
const BAR_WIDTH: usize = 24;
const NARROWEST_BAR: usize = 8;
/// Text wraps down to this width before columns are left out.
const NARROWEST_TEXT: usize = 18;
const MISSING: &str = "-";

pub(super) struct Grid {
    table: &'static Table,
    rows: Vec<Vec<String>>,
    /// Each kept row's value in the column that has a bar.
    bars: Vec<i128>,
    limit: usize,
    left_out: u64,
}

/// A column as it is shown.
struct Shown {
    index: usize,
    width: usize,
    is_text: bool,
}

impl Grid {
    pub fn new(table: &'static Table, limit: Option<usize>) -> Self {
        let is_chart = table.columns.iter().any(|column| column.has_bar);
        // A chart or a line of figures means little when it is cut.
        let limit = limit.map(|limit| if is_chart { limit * 3 } else { limit });
        let limit = limit.filter(|_| table.layout == Layout::Grid).unwrap_or(usize::MAX);
        Self { table, rows: Vec::new(), bars: Vec::new(), limit, left_out: 0 }
    }

    pub fn push(&mut self, cells: &[Cell<'_>]) {
        if self.rows.len() == self.limit {
            self.left_out += 1;
            return;
        }
        let names_bytes = match (self.table.layout, cells.first()) {
            (Layout::Inline { sizes }, Some(Cell::Text(name))) => {
                sizes.iter().any(|size| size.as_bytes() == &name[..])
            }
            _ => false,
        };
        let columns = self.table.columns.iter().zip(cells);
        if let Some((_, cell)) = columns.clone().find(|(column, _)| column.has_bar) {
            self.bars.push(if let Cell::Integer(value) = cell { *value } else { 0 });
        }
        let texts = columns.map(|(column, cell)| {
            display(cell, if names_bytes { Kind::Bytes } else { column.kind })
        });
        self.rows.push(texts.collect());
    }

    pub fn draw(&self, screen: &mut Screen) {
        let title = format!("{}: ", self.table.name);
        let title = (Tone::Strong, title.as_str());
        if self.rows.is_empty() {
            return screen.paragraph(title, INDENT.len(), (Tone::Faint, self.table.when_empty));
        }
        if matches!(self.table.layout, Layout::Inline { .. }) {
            return self.draw_inline(screen, title.1);
        }
        screen.paragraph(title, INDENT.len(), (Tone::Faint, self.table.help));
        let (shown, hidden) = self.fit(screen.width().unwrap_or(usize::MAX));
        let header: Vec<_> = self.table.columns.iter().map(|c| c.name.to_owned()).collect();
        draw_row(screen, &shown, &header, Tone::Faint, "");
        let room = screen.width().map_or(BAR_WIDTH, |width| width.saturating_sub(span(&shown)));
        let longest = self.bars.iter().copied().max().unwrap_or(0);
        for (index, row) in self.rows.iter().enumerate() {
            let bar = self.bars.get(index).map(|&value| bar(value, longest, room.min(BAR_WIDTH)));
            draw_row(screen, &shown, row, Tone::Plain, &bar.unwrap_or_default());
        }
        screen.more(self.left_out as usize, "row", self.table.name);
        if !hidden.is_empty() {
            let text = format!("… -f tsv adds {}", hidden.join(", "));
            screen.paragraph((Tone::Plain, INDENT), INDENT.len(), (Tone::Faint, &text));
        }
    }

    fn draw_inline(&self, screen: &mut Screen, title: &str) {
        let width = screen.width().unwrap_or(usize::MAX);
        let mut spans = vec![(Tone::Strong, title)];
        for row in &self.rows {
            let (name, value) = (row[0].as_str(), row[1].as_str());
            let used: usize = spans.iter().map(|(_, text)| text.width()).sum();
            if used + name.width() + 1 + value.width() > width {
                screen.line(&spans);
                spans = vec![(Tone::Plain, INDENT)];
            }
            spans.extend([(Tone::Faint, name), (Tone::Plain, " "), (Tone::Plain, value)]);
            spans.push((Tone::Plain, GUTTER));
        }
        screen.line(&spans);
    }

    /// The columns that fit in `width`, and the names of those that do not.
    fn fit(&self, width: usize) -> (Vec<Shown>, Vec<&'static str>) {
        let columns = self.table.columns;
        let width = if self.bars.is_empty() { width } else { width.saturating_sub(NARROWEST_BAR) };
        let mut shown: Vec<Shown> = (0..columns.len())
            .filter(|&index| self.rows.iter().any(|row| row[index] != MISSING))
            .map(|index| {
                let widths = self.rows.iter().map(|row| row[index].width());
                let width = widths.fold(columns[index].name.len(), usize::max);
                Shown {
                    index,
                    width,
                    is_text: matches!(columns[index].kind, Kind::Text | Kind::YesNo),
                }
            })
            .collect();
        let narrowest = |column: &Shown| {
            if column.is_text && !columns[column.index].is_whole {
                column.width.min(NARROWEST_TEXT)
            } else {
                column.width
            }
        };
        let slack = |shown: &[Shown]| shown.iter().map(|c| c.width - narrowest(c)).sum::<usize>();
        let overflow = |shown: &[Shown]| (span(shown) - GUTTER.len()).saturating_sub(width);
        let mut hidden = Vec::new();
        while overflow(&shown) > 0
            && let Some(last) = shown.iter().rposition(|column| columns[column.index].is_minor)
        {
            hidden.push(shown.remove(last).index);
        }
        while shown.len() > 1 && overflow(&shown) > slack(&shown) {
            hidden.extend(shown.pop().map(|column| column.index));
        }
        hidden.sort_unstable();
        shown.iter_mut().for_each(|column| column.width = column.width.min(width));
        while overflow(&shown) > 0 {
            let shrinkable = shown.iter_mut().filter(|column| column.width > narrowest(column));
            let Some(widest) = shrinkable.max_by_key(|column| column.width) else { break };
            widest.width -= 1;
        }
        (shown, hidden.into_iter().map(|index| columns[index].name).collect())
    }
}

/// The width of a row, with a gutter after its last column.
fn span(shown: &[Shown]) -> usize {
    INDENT.len() + shown.iter().map(|column| column.width + GUTTER.len()).sum::<usize>()
}

fn draw_row(screen: &mut Screen, shown: &[Shown], row: &[String], tone: Tone, bar: &str) {
    let cells: Vec<_> = (shown.iter())
        .map(|column| textwrap::wrap(&row[column.index], wrapping(column.width)))
        .collect();
    for depth in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
        let mut line = INDENT.to_owned();
        for (column, cell) in shown.iter().zip(&cells) {
            let text = cell.get(depth).map_or("", |text| text);
            let padding = " ".repeat(column.width.saturating_sub(text.width()));
            line.extend(if column.is_text { [text, &padding] } else { [&padding, text] });
            line.push_str(GUTTER);
        }
        if depth == 0 && !bar.is_empty() {
            screen.line(&[(tone, &line), (Tone::Accent, bar)])
        } else {
            screen.line(&[(tone, line.trim_end())])
        }
    }
}

/// Any value above zero shows.
pub(crate) fn bar(value: i128, longest: i128, width: usize) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (value as f64 / longest.max(1) as f64 * (width * 8) as f64).ceil() as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

pub(super) fn display(cell: &Cell<'_>, kind: Kind) -> String {
    match (cell, kind) {
        (Cell::Missing, _) => MISSING.to_owned(),
        (Cell::Integer(value), Kind::Bytes) => human::bytes(*value),
        (Cell::Integer(value), Kind::Count) => human::count(*value),
        (Cell::Integer(value), _) => value.to_string(),
        (Cell::Decimal(value), _) => value.to_string(),
        (Cell::YesNo(value), _) => yes_or_no(*value).to_owned(),
        (Cell::Text(text), _) => human::printable(text).into_owned(),
    }
}
