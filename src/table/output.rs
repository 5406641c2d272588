//! Writes the chosen tables, in the chosen format, to the chosen place.

use std::path::PathBuf;

use super::grid::{self, Grid};
use super::machine::{self, Escaping};
use super::{Cell, Destination, Layout, Screen, Sink, Table, Tone, View};
use crate::error::{Error, Result};
use crate::text::human::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Aligned and in human units
    Table,
    /// Tab-separated, never quoted
    Tsv,
    /// Comma-separated, with a header
    Csv,
    /// One JSON object per row
    Jsonl,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Table => "txt",
            Self::Tsv => "tsv",
            Self::Csv => "csv",
            Self::Jsonl => "jsonl",
        }
    }
}

/// The output options, validated.
pub(crate) struct Settings {
    pub tables: Vec<&'static Table>,
    /// Whether the user named the tables, rather than taking the default or `all`.
    pub tables_named: bool,
    pub format: Format,
    pub header: bool,
    pub spreadsheet: bool,
    pub color: bool,
    /// The rows of each table that the `table` format shows.
    pub row_limit: Option<usize>,
    pub destination: Destination,
    /// If set, each table goes to its own file in this folder.
    pub folder: Option<PathBuf>,
}

impl Settings {
    pub fn destination_of(&self, table: &Table) -> Destination {
        match &self.folder {
            Some(folder) => {
                Destination::File(folder.join(table.name).with_extension(self.format.extension()))
            }
            None => self.destination.clone(),
        }
    }
}

/// For each table call `begin`, then `row` for each row, then `end`; at last, `finish`.
pub(crate) struct Output {
    pub settings: Settings,
    escaping: Escaping,
    screen: Screen,
    /// The last one is being written. None is committed before `finish`.
    sinks: Vec<Sink>,
    table: Option<&'static Table>,
    grid: Option<Grid>,
    rows: u64,
    previous_was_empty: bool,
    line: Vec<u8>,
}

impl Output {
    pub fn new(settings: Settings) -> Self {
        let terminal = settings.folder.is_none() && settings.destination.is_terminal();
        Self {
            escaping: Escaping { spreadsheet: settings.spreadsheet, terminal },
            screen: Screen::new(settings.destination.width(), settings.color),
            settings,
            sinks: Vec::new(),
            table: None,
            grid: None,
            rows: 0,
            previous_was_empty: false,
            line: Vec::new(),
        }
    }

    pub fn is_for_people(&self) -> bool {
        self.settings.format == Format::Table
    }

    /// Whether people read all tables in one place.
    pub fn is_on_screen(&self) -> bool {
        self.is_for_people() && self.settings.folder.is_none()
    }

    pub fn shows(&self, table: &Table) -> bool {
        self.settings.tables.contains(&table)
    }

    /// The views of the chosen tables, in the order in which they were chosen.
    pub fn chosen<'a, Rows>(&self, views: &'a [View<Rows>]) -> Vec<&'a View<Rows>> {
        let view_of = |&table: &&Table| views.iter().find(|view| view.0 == table);
        self.settings.tables.iter().filter_map(view_of).collect()
    }

    /// Whether the table that has just ended was asked for, and is empty with no word on why.
    pub fn is_silently_empty(&self) -> bool {
        self.rows == 0 && self.settings.tables_named && !self.is_for_people()
    }

    pub fn begin(&mut self, table: &'static Table) -> Result<()> {
        self.open(table)?;
        (self.table, self.rows) = (Some(table), 0);
        match self.settings.format {
            Format::Table if table.layout != Layout::Stream => {
                self.grid = Some(Grid::new(table, self.settings.row_limit));
            }
            Format::Tsv | Format::Csv if self.settings.header => {
                let names: Vec<Cell<'_>> = table.columns.iter().map(|c| c.name.into()).collect();
                self.write_row(table, &names)?;
            }
            _ => {}
        }
        Ok(())
    }

    pub fn row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        let Some(table) = self.table else { return Ok(()) };
        debug_assert_eq!(cells.len(), table.columns.len(), "a row of {}", table.name);
        self.rows += 1;
        match &mut self.grid {
            Some(grid) => grid.push(cells),
            None => self.write_row(table, cells)?,
        }
        Ok(())
    }

    pub fn end(&mut self) -> Result<()> {
        if let Some(grid) = self.grid.take() {
            // Empty tables take a line each, and stand together.
            if self.rows > 0 || !self.previous_was_empty {
                self.screen.gap();
            }
            self.previous_was_empty = self.rows == 0;
            grid.draw(&mut self.screen);
            self.write_screen()?;
        }
        self.table = None;
        Ok(())
    }

    /// Lets a tool show `table` to people in its own way, in place of `begin` to `end`.
    pub fn draw(&mut self, table: &'static Table, draw: impl FnOnce(&mut Screen)) -> Result<()> {
        self.open(table)?;
        self.screen.gap();
        self.previous_was_empty = false;
        draw(&mut self.screen);
        self.write_screen()
    }

    /// Writes something other than tables, such as a graph, as the whole output.
    pub fn document(self, text: &[u8]) -> Result<()> {
        let mut sink = self.settings.destination.open()?;
        if self.escaping.terminal {
            for piece in text.split_inclusive(|byte| b"\t\n".contains(byte)) {
                let (words, end) =
                    piece.split_at(piece.len() - usize::from(matches!(piece, [.., b'\t' | b'\n'])));
                sink.write(&[printable(words).as_bytes(), end].concat())?;
            }
        } else {
            sink.write(text)?;
        }
        sink.commit()
    }

    /// Passes on the rows so far, for a reader who follows a running job.
    pub fn flush(&mut self) -> Result<()> {
        self.sinks.last_mut().map_or(Ok(()), Sink::flush)
    }

    pub fn finish(mut self) -> Result<()> {
        self.sinks.iter_mut().try_for_each(Sink::flush)?;
        self.sinks.into_iter().try_for_each(Sink::commit)
    }

    fn open(&mut self, table: &Table) -> Result<()> {
        if self.settings.folder.is_some() {
            self.screen = Screen::new(self.screen.width(), self.settings.color);
        } else if !self.sinks.is_empty() {
            return Ok(());
        }
        self.sinks.push(self.settings.destination_of(table).open()?);
        Ok(())
    }

    fn write_row(&mut self, table: &Table, cells: &[Cell<'_>]) -> Result<()> {
        let is_shared = self.settings.tables.len() > 1 && self.settings.folder.is_none();
        let tag = is_shared.then_some(table.name);
        let (line, escaping) = (&mut self.line, self.escaping);
        line.clear();
        match self.settings.format {
            Format::Tsv => machine::tsv(line, tag, cells, escaping),
            Format::Csv => machine::csv(line, cells, escaping)
                .map_err(|error| Error::io(table.name, error.into()))?,
            Format::Jsonl => machine::jsonl(line, tag, table, cells, escaping)
                .map_err(|error| Error::io(table.name, error.into()))?,
            Format::Table => {
                // A stream cannot be aligned: its later rows are not known.
                let texts =
                    table.columns.iter().zip(cells).map(|(c, cell)| grid::display(cell, c.kind));
                self.screen.line(&[(Tone::Plain, &texts.collect::<Vec<_>>().join("  "))]);
                return self.write_screen();
            }
        }
        self.sinks.last_mut().map_or(Ok(()), |sink| sink.write(line))
    }

    fn write_screen(&mut self) -> Result<()> {
        let text = self.screen.take();
        self.sinks.last_mut().map_or(Ok(()), |sink| sink.write(text.as_bytes()))
    }
}
