//! Rows out: table declarations, and the writers that read them.

mod cell;
mod destination;
mod grid;
mod machine;
mod output;
mod screen;
mod severity;

pub(crate) use cell::{Cell, Decimal};
pub(crate) use destination::{Destination, Sink};
pub(crate) use grid::bar;
pub(crate) use output::{Format, Output, Settings};
pub(crate) use screen::{Screen, Tone};
pub(crate) use severity::Severity;

/// A table, declared once for the writers, `--list-tables` and the man page.
#[derive(Debug)]
pub(crate) struct Table {
    pub name: &'static str,
    /// What the table holds, as a phrase. It is also the title on a terminal.
    pub help: &'static str,
    /// New columns go at the end: scripts count them.
    pub columns: &'static [Column],
    /// What a terminal shows in place of no rows.
    pub when_empty: &'static str,
    pub layout: Layout,
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// A table, and what a domain makes its rows with.
pub(crate) struct View<Rows>(pub &'static Table, pub Rows);

/// The tables of `views`, in their order.
pub(crate) const fn tables_of<Rows, const N: usize>(
    views: &[View<Rows>; N],
) -> [&'static Table; N] {
    let (mut tables, mut index) = ([views[0].0; N], 1);
    while index < N {
        tables[index] = views[index].0;
        index += 1;
    }
    tables
}

/// How a table is laid out for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Grid,
    /// Name and value rows, run together on a line. The rows named in `sizes` hold bytes.
    Inline {
        sizes: &'static [&'static str],
    },
    /// Rows are written as the input is read. Such a table is no summary, and not in `all`.
    Stream,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Column {
    pub name: &'static str,
    pub kind: Kind,
    pub help: &'static str,
    /// Whether a terminal draws a bar for this column.
    pub has_bar: bool,
    /// Whether a narrow terminal leaves this column out before it wraps any text.
    pub is_minor: bool,
    /// Whether a narrow terminal leaves other columns out rather than wrap this one.
    pub is_whole: bool,
}

/// A column's type. The numeric kinds differ only on a terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    /// An amount, shown with thousands separators.
    Count,
    /// A number that names something, such as a rank, a pid or a line.
    Id,
    /// A size, shown in KiB, MiB and so on.
    Bytes,
    Decimal,
    YesNo,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Count | Self::Id => "integer",
            Self::Bytes => "bytes",
            Self::Decimal => "decimal",
            Self::YesNo => "yes/no",
        }
    }
}

impl Column {
    const fn new(name: &'static str, kind: Kind, help: &'static str) -> Self {
        Self { name, kind, help, has_bar: false, is_minor: false, is_whole: false }
    }

    pub const fn text(name: &'static str, help: &'static str) -> Self {
        Self::new(name, Kind::Text, help)
    }

    pub const fn count(name: &'static str, help: &'static str) -> Self {
        Self::new(name, Kind::Count, help)
    }

    pub const fn id(name: &'static str, help: &'static str) -> Self {
        Self::new(name, Kind::Id, help)
    }

    pub const fn bytes(name: &'static str, help: &'static str) -> Self {
        Self::new(name, Kind::Bytes, help)
    }

    pub const fn decimal(name: &'static str, help: &'static str) -> Self {
        Self::new(name, Kind::Decimal, help)
    }

    pub const fn yes_no(name: &'static str, help: &'static str) -> Self {
        Self::new(name, Kind::YesNo, help)
    }

    pub const fn minor(mut self) -> Self {
        self.is_minor = true;
        self
    }

    pub const fn whole(mut self) -> Self {
        self.is_whole = true;
        self
    }

    pub const fn with_bar(mut self) -> Self {
        self.has_bar = true;
        self
    }
}

/// Builds a row from values of mixed types: `row![name, 3, None::<u32>]`.
macro_rules! row {
    ($($value:expr),* $(,)?) => { &[$($crate::table::Cell::from($value)),*] };
}
pub(crate) use row;
