//! Where upstream's rules drop something that the config asks for.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::plan::Plan;
use super::reduction::{Reduction, Sight, SourceFile};
use super::selection::Verdict;
use crate::ort::config::{Mention, OpTypes, Rules, by_op};
use crate::ort::processors::{also_served, component_types, processor, upstream_type};
use crate::ort::scan::Registration;
use crate::text::lists::join;
use crate::text::quote;

pub(in crate::ort) struct Loss {
    pub code: &'static str,
    pub domain: String,
    pub op: String,
    pub opset: Option<i64>,
    pub line: usize,
    pub message: String,
}

/// The losses that show in the config alone. Their lines are the config's.
pub(in crate::ort) fn in_config(plan: &Plan) -> Vec<Loss> {
    let mut losses = Vec::new();
    if plan.rules == Rules::Repaired {
        return losses;
    }
    let mut add = |code, mention: &Mention<'_>, message| {
        let (domain, op) = (mention.domain.to_owned(), mention.op.to_owned());
        let (opset, line) = (mention.opsets.first().copied(), mention.line);
        losses.push(Loss { code, domain, op, opset, line, message });
    };
    for ((domain, op), mentions) in by_op(plan.config.mentions()) {
        let last = mentions.iter().rev().find_map(|mention| Some((mention, mention.types?)));
        let Some((last, kept)) = last.filter(|_| processor(domain, op).is_some()) else { continue };
        let mut told = BTreeSet::new();
        for mention in &mentions {
            let Some(lost) = lost_types(mention.types, kept) else { continue };
            if told.insert(lost.clone()) {
                let message = format!(
                    "the type list of {op} on line {} replaces {lost} on line {}, since only an \
                     op's last list counts; --repair keeps both, and --merge writes such a config",
                    last.line, mention.line
                );
                add("types-replaced", last, message);
            }
        }
    }
    let read: BTreeSet<_> = plan.config.mentions().map(|read| (read.line, read.op)).collect();
    for meant in plan.meant.mentions().filter(|meant| !read.contains(&(meant.line, meant.op))) {
        let op = quote::word(meant.op);
        let is_comment = read.iter().any(|&(line, op)| line == meant.line && op.contains('#'));
        let (code, cause) = if is_comment {
            ("trailing-comment", "a trailing # comment is taken for part of its name")
        } else {
            ("missing-comma", "no comma follows the } before it")
        };
        add(code, &meant, format!("{op} is lost, because {cause}; mend the line, or use --repair"));
    }
    losses.sort_by_key(|loss| loss.line);
    losses
}

/// In words, what `asked` has and `kept` lacks.
fn lost_types(asked: Option<&OpTypes>, kept: &OpTypes) -> Option<String> {
    let Some(asked) = asked else { return Some("its bare mention (every type)".to_owned()) };
    let mut lost: Vec<String> =
        asked.triples.difference(&kept.triples).map(|triple| triple.join("/")).collect();
    for (argument, names) in &kept.arguments {
        match asked.arguments.get(argument) {
            Some(own) => lost.extend(own.difference(names).cloned()),
            None => lost.push(format!("every type of {argument}")),
        }
    }
    (!lost.is_empty()).then(|| format!("the {} given", lost.join(", ")))
}

/// The kernels lost from one file, a loss for each op and cause. Their lines are that file's.
pub(in crate::ort) fn in_file(file: &SourceFile, reduction: &Reduction, plan: &Plan) -> Vec<Loss> {
    let mut groups: IndexMap<_, Vec<&Registration>> = IndexMap::new();
    for (registration, &verdict) in file.scan.registrations.iter().zip(&reduction.verdicts) {
        let kernel = &registration.kernel;
        if verdict.disables()
            && let Some(domain) = plan.dialect.domain(&kernel.constant)
            && !plan.intent.judge(domain, kernel).disables()
            && let Some(cause) = cause(file, registration, verdict, domain, plan)
        {
            groups.entry((cause, domain, &kernel.op)).or_default().push(registration);
        }
    }
    let mut losses = Vec::new();
    for (((code, cause), domain, op), lost) in groups {
        let Registration { kernel, line, .. } = lost[0];
        let opsets = plan.intent.wanted(domain, op).map(|wanted| &wanted.opsets);
        let opset = opsets.and_then(|opsets| opsets.range(kernel.start..).next().copied());
        let kernels = join(lost.iter().map(|lost| &lost.kernel), ", ");
        let (verb, them) = if lost.len() == 1 { ("is", "it") } else { ("are", "them") };
        let message = format!(
            "{kernels} {verb} required but disabled, because {cause}; --repair keeps {them}"
        );
        let (domain, op) = (domain.to_owned(), op.to_string());
        losses.push(Loss { code, domain, op, opset, line: *line, message });
    }
    losses
}

/// None if the cause lies in the config, where it is reported.
fn cause(
    file: &SourceFile,
    registration: &Registration,
    verdict: Verdict,
    domain: &str,
    plan: &Plan,
) -> Option<(&'static str, &'static str)> {
    let kernel = &registration.kernel;
    if file.sight(registration) == Sight::Swallowed
        && !plan.selection.judge(domain, kernel).disables()
    {
        let cause = "a trailing comment or a shared line joins it to the next entry";
        return Some(("swallowed-entry", cause));
    }
    let types = kernel.types.as_deref().filter(|_| verdict == Verdict::TypeUnneeded)?;
    let is_plain = |types| component_types(types).eq([upstream_type(types)]);
    let own = plan.selection.wanted(domain, &kernel.op).and_then(|wanted| wanted.types.as_ref());
    let lists = own.into_iter().flat_map(|own| own.arguments.values());
    let is_listed =
        |name: &str| lists.chain(&plan.selection.global_types).any(|list| list.contains(name));
    match types {
        _ if types.contains(',') => {
            Some(("two-typed", "a two-typed entry never passes the type filter"))
        }
        _ if also_served(&kernel.op, types).is_some_and(is_listed) => {
            Some(("shared-kernel", "it serves a listed type, but is named for another"))
        }
        _ if is_plain(types) || kernel.op == "OneHot" => None,
        _ => Some(("compound-type", "a compound type name never passes the type filter")),
    }
}
