//! What is wrong with a config for these sources.

use std::collections::BTreeSet;

use super::advice;
use super::catalog::{Catalog, Item, Unit, needs_no_kernel, outer_guard};
use super::problem::Problem;
use super::spelling::nearest;
use super::uses::Use;
use crate::ort::config::{Mention, by_op};
use crate::ort::dialect::all_types;
use crate::ort::processors::processor;
use crate::ort::reduce::losses;
use crate::ort::reduce::reduction::{Reduction, SourceFile};
use crate::ort::reduce::selection::Verdict;
use crate::ort::scan::KernelTable;
use crate::table::Severity;
use crate::text::quote;

pub(in crate::ort) fn problems(catalog: &Catalog<'_>) -> BTreeSet<Problem> {
    let plan = catalog.plan;
    let config = plan.file.source.label();
    let mut found = advice::all(catalog);
    found.extend(losses::in_config(plan).into_iter().map(|loss| Problem::of_loss(loss, &config)));
    for Unit { file, reduction, .. } in catalog.units {
        found.extend(reduction.iter().flat_map(|reduction| in_file(catalog, file, reduction)));
    }
    for mentions in by_op(plan.meant.mentions()).values() {
        for mention in mentions {
            let Mention { domain, op, line, .. } = *mention;
            let at_opsets = mention.opsets.iter().filter_map(|&opset| {
                Some(at_opset(catalog, mention, opset)?.about(domain, op, Some(opset)))
            });
            // One row for an op that a line names at several opsets with the same fault.
            let mut own: Vec<_> = at_opsets.collect();
            own.dedup_by(|later, first| later.message == first.message);
            own.extend(of_types(catalog, mention, mentions));
            found.extend(own.into_iter().map(|problem| problem.at(&config, line)));
        }
    }
    found.into_iter().collect()
}

fn in_file(catalog: &Catalog<'_>, file: &SourceFile, reduction: &Reduction) -> Vec<Problem> {
    let (plan, label) = (catalog.plan, &file.label);
    let losses = losses::in_file(file, reduction, plan).into_iter();
    let mut found: Vec<_> = losses.map(|loss| Problem::of_loss(loss, label)).collect();
    for fault in &reduction.faults {
        let place = if fault.is_in_config { plan.file.source.label() } else { label.clone() };
        let message = format!("the reducer stops: {}", fault.problem);
        found.push(Problem::new(Severity::Error, fault.code, message).at(&place, fault.line));
    }
    for flaw in &file.scan.flaws {
        let problem = Problem::new(Severity::Warning, "unread-source", flaw.problem.clone());
        found.push(problem.at(label, flaw.line));
    }
    let is_left_empty = |table: &&KernelTable| {
        let members = || table.members.clone();
        let is_gone = |index: usize| {
            let guard = &file.scan.registrations[index].guard;
            reduction.verdicts[index].disables() || catalog.switches.allow(guard) == Some(false)
        };
        members().all(is_gone)
            && members().any(|index| reduction.verdicts[index].disables())
            && table.others.iter().all(|&offset| reduction.disables_offset(offset))
    };
    let is_built = catalog.switches.usually_allow(outer_guard(label, "")) == Some(true);
    let severity = if is_built { Severity::Warning } else { Severity::Note };
    for table in file.scan.tables.iter().filter(is_left_empty) {
        let message = "this table is left empty, which is not standard C++; add \
                       BuildKernelCreateInfo<void> to it, or keep one of its ops";
        let problem = Problem::new(severity, "empty-table", message.to_owned());
        found.push(problem.at(label, table.line));
    }
    found
}

fn at_opset(catalog: &Catalog<'_>, mention: &Mention<'_>, opset: i64) -> Option<Problem> {
    use Severity::{Error, Note, Warning};
    let Mention { domain, op, .. } = *mention;
    let serving = catalog.serving(domain, op, opset);
    if catalog.kernels(domain, op).is_empty() {
        return Some(match needs_no_kernel(domain, op) {
            true => Problem::new(Note, "no-kernel", format!("{op} has no kernel, and needs none")),
            false => Problem::new(Warning, "no-kernel", catalog.explain_unknown(domain, op)),
        });
    }
    if serving.is_empty() {
        // A line with several opsets names each op for those at which it exists.
        let exists = |&other: &i64| !catalog.serving(domain, op, other).is_empty();
        let severity = if mention.opsets.iter().any(exists) { Note } else { Warning };
        return Some(Problem::new(severity, "no-kernel", catalog.explain_opset(domain, op, opset)));
    }
    let kept: Vec<_> = serving.iter().filter(|item| !item.verdict.disables()).collect();
    let Some(first) = kept.first() else {
        let intent = &catalog.plan.intent;
        let is_unwanted =
            |item: &Item<'_>| intent.judge(domain, item.kernel) == Verdict::TypeUnneeded;
        let message = format!("the config's types leave {op} no kernel; allow one of its types");
        // Any other cause is reported as a loss, and a type that has no kernel by its name.
        let is_global = intent.global_types.is_some();
        let is_told = !is_global
            && mention.types.is_some_and(|types| {
                Use::all_of(types).any(|used| lacks_kernel(catalog, &used, &[*mention]))
            });
        return (serving.iter().all(is_unwanted) && !is_told)
            .then(|| Problem::new(Warning, "no-kernel", message));
    };
    let place = format!("{}:{}", first.file.name, first.registration.line);
    if !kept.iter().any(|item| catalog.is_live(item)) {
        let guard = catalog.blocking_guard(first)?;
        let message = format!("{op} will not be built: its kernel at {place} needs {guard}");
        return Some(Problem::new(Error, "compiled-out", message));
    }
    let is_open = |item: &Item<'_>| {
        catalog.switches.allow(&item.registration.guard).is_none()
            || item.guards().any(|guard| catalog.switches.usually_allow(guard).is_none())
    };
    let guard = first.guards().find(|guard| catalog.switches.allow(guard).is_none());
    let guard = guard.filter(|_| kept.iter().all(|item| is_open(item)))?;
    let message =
        format!("{op} is built only if {guard}; say with -D or -U what the build defines");
    Some(Problem::new(Note, "guarded", message))
}

/// Whether an op has kernels at the opsets of `mentions`, but none for this use.
fn lacks_kernel(catalog: &Catalog<'_>, used: &Use<'_>, mentions: &[Mention<'_>]) -> bool {
    let serving = serving_any(catalog, mentions);
    let by = processor(mentions[0].domain, mentions[0].op);
    !serving.is_empty() && !serving.iter().any(|item| used.fits(item, by))
}

fn serving_any<'a>(catalog: &'a Catalog<'a>, mentions: &[Mention<'a>]) -> Vec<Item<'a>> {
    let serving = |own: &Mention<'a>| {
        let Mention { domain, op, opsets, .. } = *own;
        opsets.iter().flat_map(move |&opset| catalog.serving(domain, op, opset))
    };
    mentions.iter().flat_map(serving).collect()
}

/// `all` holds every mention of the op, since a generated config repeats its types at each opset.
fn of_types(catalog: &Catalog<'_>, mention: &Mention<'_>, all: &[Mention<'_>]) -> Vec<Problem> {
    let Mention { domain, op, opsets, types, .. } = *mention;
    let by = processor(domain, op);
    let problem = |used: Use<'_>| {
        let name = used.name();
        if let Some(unknown) = name.split('/').find(|&name| all_types().all(|known| known != name))
        {
            let advice = meant_type(unknown).map(|meant| format!("; did you mean {meant}?"));
            let (unknown, advice) = (quote::word(unknown), advice.unwrap_or_default());
            let message = format!("{unknown}, given for {op}, is no C++ type of a tensor{advice}");
            return Some(Problem::new(Severity::Warning, "unknown-type", message));
        }
        if lacks_kernel(catalog, &used, all) {
            let message = format!("{op} has no kernel for {name} at the config's opsets");
            return Some(Problem::new(Severity::Warning, "no-kernel", message));
        }
        let serving = serving_any(catalog, all);
        let (live, blocked): (Vec<_>, Vec<_>) =
            serving.iter().partition(|item| catalog.is_live(item));
        let fitting = |item: &&Item<'_>| used.fits(item, by) && !item.verdict.disables();
        let guard = catalog.blocking_guard(blocked.into_iter().find(fitting)?)?;
        let message = format!("{op} will not be built for {name}: that kernel needs {guard}");
        (!live.is_empty() && !live.iter().any(fitting))
            .then(|| Problem::new(Severity::Error, "compiled-out", message))
    };
    let uses = types.filter(|_| by.is_some()).into_iter().flat_map(Use::all_of);
    uses.filter_map(problem).map(|found| found.about(domain, op, opsets.first().copied())).collect()
}

fn meant_type(name: &str) -> Option<&'static str> {
    match name {
        "string" => Some("std::string"),
        "float32" => Some("float"),
        "float64" => Some("double"),
        "float16" | "half" => Some("MLFloat16"),
        _ => (all_types().into_iter().find(|known| known.strip_suffix("_t") == Some(name)))
            .or_else(|| nearest(name, all_types())),
    }
}
