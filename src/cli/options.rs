//! The output options that every tool takes.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use clap::ColorChoice;

use crate::error::{Error, Result};
use crate::input::Source;
use crate::report::Ending;
use crate::table::{Destination, Format, Layout, Output, Screen, Settings, Table, Tone};

/// The rows of each table that a terminal shows when tables share the screen.
const ROWS_IN_OVERVIEW: usize = 8;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputArgs {
    /// Tables to write; `all` is every table that is a summary of the input
    #[arg(short, long, value_name = "NAME[,NAME]", value_delimiter = ',')]
    pub table: Vec<String>,

    /// Output format [default: table on a terminal, else tsv]
    #[arg(short, long)]
    pub format: Option<Format>,

    /// Start TSV with the column names
    #[arg(short = 'H', long, overrides_with = "no_header")]
    header: bool,

    /// Leave the column names out of CSV
    #[arg(long, overrides_with = "header")]
    no_header: bool,

    /// Write to FILE, whole or not at all
    #[arg(short, long, value_name = "FILE", conflicts_with = "out_dir")]
    pub output: Option<PathBuf>,

    /// Write one file per table into DIR
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub out_dir: Option<PathBuf>,

    /// List the tables, their columns and what each means
    #[arg(long)]
    pub list_tables: bool,

    /// Put ' before text that a spreadsheet would run as a formula
    #[arg(long)]
    spreadsheet: bool,

    /// When to use colour; auto honours NO_COLOR
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

impl OutputArgs {
    /// Validates the options and tries the destination. Call it before reading `sources`.
    pub fn open(
        &self,
        tables: &[&'static Table],
        default: &[&'static Table],
        sources: &[Source],
    ) -> Result<Output> {
        self.open_or(Destination::Stdout, tables, default, sources)
    }

    /// As `open`, for a tool whose output goes to `usual` when there is no `-o`.
    pub fn open_or(
        &self,
        usual: Destination,
        tables: &[&'static Table],
        default: &[&'static Table],
        sources: &[Source],
    ) -> Result<Output> {
        if sources.iter().filter(|&source| *source == Source::Stdin).count() > 1 {
            return Err(Error::usage("standard input can be read only once; name a file"));
        }
        let destination = Destination::named(self.output.as_deref(), usual);
        let on_terminal = self.out_dir.is_none() && destination.is_terminal();
        let format = self.format.unwrap_or(if on_terminal { Format::Table } else { Format::Tsv });
        let tables = if self.table.is_empty() { default.to_vec() } else { self.choose(tables)? };
        if format == Format::Csv && tables.len() > 1 && self.out_dir.is_none() {
            return Err(Error::usage(
                "CSV holds one table; name one with -t, or write a file for each with --out-dir",
            ));
        }
        let tables_named = !self.table.is_empty() && self.table.iter().all(|name| name != "all");
        let is_overview = self.out_dir.is_none() && (tables.len() > 1 || !tables_named);
        let settings = Settings {
            tables,
            tables_named,
            format,
            header: self.header || (format == Format::Csv && !self.no_header),
            spreadsheet: self.spreadsheet,
            color: self.uses_color(on_terminal),
            row_limit: is_overview.then_some(ROWS_IN_OVERVIEW),
            destination,
            folder: self.out_dir.clone(),
        };
        try_destinations(&settings, sources)?;
        Ok(Output::new(settings))
    }

    /// For `options` that print a list or a number, which is no table.
    pub fn refuse_format(&self, options: &str) -> Result<()> {
        match self.format {
            None | Some(Format::Tsv) => Ok(()),
            Some(_) => Err(Error::usage(format!("{options} have one form; leave out --format"))),
        }
    }

    /// Answers `--list-tables`.
    pub fn list(&self, tables: &[&'static Table]) -> Result<Ending> {
        let to = Destination::named(self.output.as_deref(), Destination::Stdout);
        let mut screen = Screen::new(to.width(), self.uses_color(to.is_terminal()));
        for table in if self.table.is_empty() { tables.to_vec() } else { self.choose(tables)? } {
            screen.gap();
            let title = format!("{}: ", table.name);
            screen.paragraph((Tone::Strong, &title), 2, (Tone::Plain, table.help));
            let width = table.columns.iter().map(|column| column.name.len()).max().unwrap_or(0);
            for column in table.columns {
                let label = format!("  {:width$}  {:7}  ", column.name, column.kind.name());
                screen.paragraph((Tone::Accent, &label), label.len(), (Tone::Plain, column.help));
            }
        }
        let mut sink = to.open()?;
        sink.write(screen.take().as_bytes())?;
        sink.commit().map(|()| Ending::Done)
    }

    fn choose(&self, tables: &[&'static Table]) -> Result<Vec<&'static Table>> {
        let mut chosen: Vec<&'static Table> = Vec::new();
        for name in self.table.iter().map(|name| name.trim()) {
            let matches = |table: &&&Table| match name {
                "all" => table.layout != Layout::Stream,
                _ => table.name == name,
            };
            if !tables.iter().any(|table| matches(&table)) {
                let names: Vec<_> = tables.iter().map(|table| table.name).collect();
                let names = names.join(", ");
                return Err(Error::usage(format!("no table `{name}`; choose from {names}, all")));
            }
            for table in tables.iter().filter(matches) {
                if chosen.iter().all(|other| other.name != table.name) {
                    chosen.push(table);
                }
            }
        }
        Ok(chosen)
    }

    fn uses_color(&self, on_terminal: bool) -> bool {
        let variable = |name| std::env::var_os(name).unwrap_or_default();
        match self.color {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                on_terminal && variable("NO_COLOR").is_empty() && variable("TERM") != "dumb"
            }
        }
    }
}

fn try_destinations(settings: &Settings, sources: &[Source]) -> Result<()> {
    if let Some(folder) = &settings.folder {
        std::fs::create_dir_all(folder).map_err(|error| Error::io(folder.display(), error))?;
    }
    let distinct = if settings.folder.is_some() { settings.tables.len() } else { 1 };
    for table in settings.tables.iter().take(distinct) {
        let destination = settings.destination_of(table);
        refuse_overwriting(&destination, sources)?;
        destination.probe()?;
    }
    Ok(())
}

/// Also sees through a shell's redirection, though the shell may have emptied the file by then.
pub(crate) fn refuse_overwriting(destination: &Destination, inputs: &[Source]) -> Result<()> {
    let Some(old) = destination.metadata().filter(|old| old.is_file()) else { return Ok(()) };
    let is_same = |input: &&Source| {
        input.metadata().is_some_and(|input| (input.dev(), input.ino()) == (old.dev(), old.ino()))
    };
    let Some(input) = inputs.iter().find(is_same) else { return Ok(()) };
    let output = match destination {
        Destination::File(path) => path.display().to_string(),
        Destination::Stdout => format!("standard output, {input},"),
        Destination::Stderr => format!("standard error, {input},"),
    };
    Err(Error::usage(format!("{output} is also an input; write to another file")))
}
