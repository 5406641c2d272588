//! What is wrong with a config for these sources.

use std::collections::BTreeSet;

use super::advice;
use super::call::Call;
use super::catalog::{Catalog, Item, needs_no_kernel, outer_guard};
use super::judge::Judge;
use super::mend::Writer;
use super::problem::Problem;
use super::spelling::nearest;
use super::unit::Unit;
use crate::ort::config::{Mention, by_op};
use crate::ort::dialect::all_types;
use crate::ort::processors::processor;
use crate::ort::reduce::losses;
use crate::ort::reduce::reduction::{Blame, Reduction, SourceFile};
use crate::ort::reduce::selection::Verdict;
use crate::ort::scan::KernelTable;
use crate::table::Severity;
use crate::text::lists::join;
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
    for problem in found.iter_mut().filter(|own| plan.file.is_derived && own.file == config) {
        problem.line = None;
    }
    found.into_iter().collect()
}

fn in_file(catalog: &Catalog<'_>, file: &SourceFile, reduction: &Reduction) -> Vec<Problem> {
    let (plan, label) = (catalog.plan, &file.label);
    let losses = losses::in_file(file, reduction, plan).into_iter();
    let mut found: Vec<_> = losses.map(|loss| Problem::of_loss(loss, label)).collect();
    for fault in &reduction.faults {
        let (place, line) = match fault.blame {
            Blame::ConfigLine(line) => (plan.file.source.label(), line),
            Blame::SourceLine(line) => (label.clone(), line),
        };
        let message = format!("the reducer stops: {}", fault.problem);
        found.push(Problem::new(Severity::Error, fault.code, message).at(&place, line));
    }
    for flaw in &file.scan.flaws {
        let problem = Problem::new(Severity::Warning, "unread-source", flaw.problem.clone());
        found.push(problem.at(label, flaw.line));
    }
    let is_built = catalog.switches.usually_allow(outer_guard(label, "")) == Some(true);
    let severity = if is_built { Severity::Warning } else { Severity::Note };
    for table in
        file.scan.tables.iter().filter(|table| is_left_empty(catalog, file, reduction, table))
    {
        let message = "this table is left empty, which is not standard C++; add \
                       BuildKernelCreateInfo<void> to it, or keep one of its ops";
        let problem = Problem::new(severity, "empty-table", message.to_owned());
        found.push(problem.at(label, table.line));
    }
    found
}

fn is_left_empty(
    catalog: &Catalog<'_>,
    file: &SourceFile,
    reduction: &Reduction,
    table: &KernelTable,
) -> bool {
    let verdicts = &reduction.verdicts[table.members.clone()];
    let mut members = file.scan.registrations[table.members.clone()].iter().zip(verdicts);
    let is_compiled_out = |guard| catalog.switches.allow(guard) == Some(false);
    members.all(|(own, verdict)| verdict.disables() || is_compiled_out(&own.guard))
        && verdicts.iter().any(|verdict| verdict.disables())
        && table.others.iter().all(|&offset| reduction.disables_offset(offset))
}

fn at_opset(catalog: &Catalog<'_>, mention: &Mention<'_>, opset: i64) -> Option<Problem> {
    use Severity::{Note, Warning};
    let Mention { domain, op, .. } = *mention;
    let serving = catalog.serving(domain, op, opset);
    if serving.iter().all(|item| catalog.blocking_guard(item).is_some())
        && let Some(problem) = as_function(catalog, &Call::bare(domain, op, opset, None))
    {
        return Some(problem);
    }
    if catalog.kernels(domain, op).is_empty() {
        return Some(if needs_no_kernel(domain, op) {
            Problem::new(Note, "no-kernel", format!("{op} has no kernel, and needs none"))
        } else {
            Problem::new(Warning, "no-kernel", catalog.explain_unknown(domain, op))
        });
    }
    if serving.is_empty() {
        // A line with several opsets names each op for those at which it exists.
        let exists = |&other: &i64| !catalog.serving(domain, op, other).is_empty();
        let severity = if mention.opsets.iter().any(exists) { Note } else { Warning };
        return Some(Problem::new(severity, "no-kernel", catalog.explain_opset(domain, op, opset)));
    }
    let kept: Vec<_> = serving.iter().filter(|item| !item.verdict.disables()).collect();
    if kept.is_empty() {
        of_unkept_types(catalog, mention, opset, &serving)
    } else {
        of_guards(catalog, op, &kept)
    }
}

/// Whether the config's types leave an op with none of the kernels that serve its opset.
fn of_unkept_types(
    catalog: &Catalog<'_>,
    mention: &Mention<'_>,
    opset: i64,
    serving: &[Item<'_>],
) -> Option<Problem> {
    let Mention { domain, op, .. } = *mention;
    let is_unwanted =
        |item: &Item<'_>| catalog.plan.intent.judge(domain, item.kernel) == Verdict::TypeUnneeded;
    // Any other cause is reported as a loss, and a type that has no kernel by its name.
    let is_told = catalog.plan.intent.global_types.is_none()
        && Call::typed(mention, opset).iter().any(|call| !call.fits_at_any(catalog, &[*mention]));
    let message = format!("the config's types leave {op} no kernel; allow one of its types");
    (serving.iter().all(is_unwanted) && !is_told)
        .then(|| Problem::new(Severity::Warning, "no-kernel", message))
}

/// Whether the build's switches leave out all of an op's kept kernels, or may.
fn of_guards(catalog: &Catalog<'_>, op: &str, kept: &[&Item<'_>]) -> Option<Problem> {
    use Severity::{Error, Note};
    let first = kept.first()?;
    let place = format!("{}:{}", first.file.name, first.registration.line);
    if !kept.iter().any(|item| catalog.is_live(item)) {
        let guard = catalog.blocking_guard(first)?;
        let message = format!("{op} will not be built: its kernel at {place} needs {guard}");
        return Some(Problem::new(Error, "compiled-out", message));
    }
    let guards: Option<Vec<_>> = kept
        .iter()
        .filter(|item| catalog.is_live(item))
        .map(|item| catalog.open_guard(item))
        .collect();
    let guard = *guards?.first()?;
    let message =
        format!("{op} is built only if {guard}; say with -D or -U what the build defines");
    Some(Problem::new(Note, "guarded", message))
}

/// What to say of an op without a kernel, if it has a function body that a config can keep.
fn as_function(catalog: &Catalog<'_>, call: &Call<'_>) -> Option<Problem> {
    let op = call.op;
    let (severity, advice) = match Judge::new(catalog).call(call).first() {
        _ if needs_no_kernel(call.domain, op) => return None,
        None => (Severity::Note, "the config keeps the ops that it always needs".to_owned()),
        Some(lack) if lack.mends.is_empty() => return None,
        Some(lack) => {
            let lines = Writer::new(catalog.plan, lack.mends.iter()).text(&lack.mends);
            (Severity::Warning, format!("add {}", lines.replace('\n', " and ")))
        }
    };
    let message = format!("{op} has no kernel, and the runtime expands it as a function; {advice}");
    Some(Problem::new(severity, "no-kernel", message))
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
    let Mention { domain, op, opsets, .. } = *mention;
    let opset = opsets.first().copied();
    let typed_opset = opset.filter(|_| processor(domain, op).is_some());
    let calls = typed_opset.into_iter().flat_map(|opset| Call::typed(mention, opset));
    let found = calls.filter_map(|call| of_type(catalog, &call, all));
    found.map(|problem| problem.about(domain, op, opset)).collect()
}

fn of_type(catalog: &Catalog<'_>, call: &Call<'_>, all: &[Mention<'_>]) -> Option<Problem> {
    let (op, name) = (call.op, join(call.known_types().map(|(_, name)| name), "/"));
    if let Some(unknown) = name.split('/').find(|&name| all_types().all(|known| known != name)) {
        let advice = meant_type(unknown).map(|meant| format!("; did you mean {meant}?"));
        let (unknown, advice) = (quote::word(unknown), advice.unwrap_or_default());
        let message = format!("{unknown}, given for {op}, is no C++ type of a tensor{advice}");
        return Some(Problem::new(Severity::Warning, "unknown-type", message));
    }
    let serving = serving_any(catalog, all);
    if !serving.is_empty() && !call.fits_at_any(catalog, all) {
        let message = format!("{op} has no kernel for {name} at the config's opsets");
        return Some(Problem::new(Severity::Warning, "no-kernel", message));
    }
    let (live, blocked): (Vec<_>, Vec<_>) = serving.iter().partition(|item| catalog.is_live(item));
    let fitting = |item: &&Item<'_>| call.fits(item) && !item.verdict.disables();
    let guard = catalog.blocking_guard(blocked.into_iter().find(fitting)?)?;
    let message = format!("{op} will not be built for {name}: that kernel needs {guard}");
    (!live.is_empty() && !live.iter().any(fitting))
        .then(|| Problem::new(Severity::Error, "compiled-out", message))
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
