//! Reads the inputs into one summary. The number of threads never changes the result.

use std::fmt::Display;

use super::dialects::Ops;
use super::draft::{Draft, FileSummary};
use super::dump::Warning;
use super::flow::Chains;
use super::merge::Merger;
use super::passes::TreePlace;
use super::reader::Reader;
use super::repeats::Census;
use super::scan::{Refusal, Scanner};
use super::summary::{Selection, Summary};
use crate::cli::Report;
use crate::error::{Error, Result};
use crate::input::{Block, Entry, Input, Source, Subject};

pub(super) const NO_OPS: &str =
    "no MLIR ops found; give MLIR text, or the stderr of --mlir-print-ir-after-all";
const HLO: &str = "no MLIR ops found, as this is XLA's HLO; in JAX, print \
    jax.jit(f).lower(*args).as_text(debug_info=True), before compile()";

pub(super) static IR: Subject = Subject {
    noun: "MLIR ops",
    marks: &[
        "func.func",
        "module {",
        "module @",
        "module attributes",
        "builtin.module",
        "IR Dump",
        "--Wall Time--",
    ],
    ..Subject::TEXT
};

/// An input that cannot be read is reported, and the rest are still read.
pub(super) struct Loader<'a> {
    pub input: &'a Input,
    pub report: &'a Report,
    pub ops: Ops,
    pub selection: Selection,
    pub finds_repeats: bool,
}

/// What one entry held, and how the reading ended.
struct Loaded {
    name: String,
    file: Option<FileSummary>,
    read: Result<()>,
}

impl Loader<'_> {
    /// Each thread takes whole sources.
    pub fn load(&self, sources: &[Source], threads: usize) -> Summary {
        let mut merger = Merger::new(self.ops.clone(), self.selection);
        let read = |spare_ops: &mut Option<Ops>, mut entry: Entry<'_>| {
            let ops = spare_ops.take().unwrap_or_else(|| self.ops.clone());
            let (ops, loaded) = self.read(&mut entry, ops);
            *spare_ops = Some(ops);
            let is_skipped = !entry.is_named && loaded.file.is_none() && loaded.read.is_ok();
            Ok((!is_skipped).then_some(loaded))
        };
        self.input.for_each_in_parallel(sources, threads, self.report, read, |loaded| {
            if let Some(file) = loaded.file {
                file.warnings.iter().for_each(|warning| self.warn(&loaded.name, warning));
                merger.add(file);
            }
            loaded.read.unwrap_or_else(|error| self.report.error(&error));
        });
        let summary = merger.finish();
        for (file, warning) in &summary.series_warnings {
            self.warn(&Source::new(file.as_ref().as_ref()), warning);
        }
        summary
    }

    /// After an error, the file's summary has all that could be read.
    fn read(&self, entry: &mut Entry<'_>, ops: Ops) -> (Ops, Loaded) {
        let name = entry.name.clone();
        let counts_sources = self.selection.sources != Some(0);
        let census =
            (self.finds_repeats || counts_sources).then(|| Census::new(self.finds_repeats));
        let draft = Draft::new(ops, self.selection, &entry.label);
        let mut scanner = Scanner::new(Reader::new(draft, (Chains::default(), census)));
        let (mut is_refused, mut is_hlo) = (false, false);
        let mut read = entry.read_lines(|block: Block<'_>| {
            if is_refused {
                return Ok(());
            }
            is_hlo |= scanner.line() == 0 && block.text.starts_with(b"HloModule ");
            scanner.feed(block).map_err(|refusal| {
                is_refused = true;
                match refusal {
                    Refusal::Bytecode => Error::unusable(&name, refusal),
                    Refusal::TooDeep => {
                        Error::unusable(format_args!("{name}:{}", scanner.line()), refusal)
                    }
                }
            })
        });
        let (ops, mut file) = scanner.finish().finish().finish();
        match &mut file {
            Some(file) if is_refused => file.warnings.clear(),
            None if entry.is_named && read.is_ok() => {
                read = Err(Error::unusable(&name, if is_hlo { HLO } else { NO_OPS }));
            }
            _ => {}
        }
        (ops, Loaded { name, file, read })
    }

    fn warn(&self, source: &dyn Display, Warning { line, message, times }: &Warning) {
        let more = if *times > 1 { format!(" ({times} times)") } else { String::new() };
        self.report.note(format_args!("{source}:{line}: {message}{more}"));
    }
}

/// Puts the files of each `--mlir-print-ir-tree-dir` in the order that their passes ran.
pub(super) fn sort_trees(sources: &mut [Source]) {
    let place = |source: &Source| TreePlace::of(&source.label());
    let is_same_tree = |a: &Source, b: &Source| {
        place(a).zip(place(b)).is_some_and(|(a, b)| a.root == b.root && a.is_nested && b.is_nested)
    };
    sources.chunk_by_mut(is_same_tree).for_each(|tree| tree.sort_by_cached_key(place));
}
