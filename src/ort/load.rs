//! Reads the registration sources that `ortkernels` lists.

use super::check::{Role, Unit};
use super::dialect::Dialect;
use super::reduce::plan::Plan;
use super::reduce::reduction::{Reduction, SourceFile};
use super::text;
use crate::cli::Report;
use crate::error::{Error, Result};
use crate::input::{Entry, Input, Reading, Source, Subject, whole};

static SOURCES: Subject = Subject {
    noun: "kernel registrations",
    marks: &["BuildKernelCreateInfo", "KERNEL_CREATE_INFO"],
    needs_every_argument: false,
    ..Subject::TEXT
};

pub(super) fn load(
    sources: &[(Source, Role)],
    are_named: bool,
    dialect: &Dialect,
    plan: Option<&Plan>,
    report: &Report,
) -> Result<Vec<Unit>> {
    let mut units = Vec::new();
    let input = Input::new(&SOURCES);
    for alike in sources.chunk_by(|a, b| a.1 == b.1) {
        let (role, sources) = (alike[0].1, Vec::from_iter(alike.iter().map(|pair| pair.0.clone())));
        input.for_each(&sources, report, |entry| {
            let Some((file, read)) = read_source(entry, dialect) else {
                return Ok(Reading::Nothing(None));
            };
            for flaw in &file.scan.flaws {
                report.note(format_args!("{}:{}: {}", file.name, flaw.line, flaw.problem));
            }
            let reduction =
                plan.filter(|_| role == Role::Reduced).map(|plan| Reduction::new(&file, plan));
            units.push(Unit { file, role, reduction });
            read.map(|()| Reading::Used)
        });
    }
    input.finish(report);
    let is_bare = |unit: &Unit| unit.file.scan.registrations.is_empty();
    if report.had_error() {
        return Ok(units);
    } else if !units.iter().all(is_bare) {
        for unit in units.iter().filter(|unit| are_named && is_bare(unit)) {
            report.note(format_args!("{}: no kernel registrations in this file", unit.file.name));
        }
        return Ok(units);
    }
    let place = Source::name_all(&Vec::from_iter(sources.iter().map(|(source, _)| source.clone())));
    let cure = "give a file like cpu_execution_provider.cc, or a tree with --ort-root DIR";
    Err(Error::unusable(place, format_args!("no kernel registrations; {cure}")))
}

/// What could be read, and how the reading ended. None for a found file that registers nothing.
fn read_source(mut entry: Entry<'_>, dialect: &Dialect) -> Option<(SourceFile, Result<()>)> {
    let (mut bytes, name) = (Vec::new(), entry.name.clone());
    let mut is_too_large = false;
    let read = entry.read_lines(|block| {
        bytes.extend_from_slice(block.text);
        whole::check_size(bytes.len(), &name).inspect_err(|_| is_too_large = true)
    });
    if !entry.is_named && (read.is_ok() || is_too_large) && !SOURCES.is_in(&bytes) {
        return None;
    }
    let text = if is_too_large { String::new() } else { text::tidy(&bytes) };
    let file = SourceFile::new(&Source::new(entry.label.as_ref()), text, dialect);
    (entry.is_named || read.is_err() || !file.scan.registrations.is_empty()).then_some((file, read))
}
