//! The config text that would keep a missing kernel.

use std::collections::{BTreeMap, BTreeSet};

use super::call::Call;
use crate::ort::config::{GLOBAL_TYPES, OpTypes, Rules};
use crate::ort::dialect::Dialect;
use crate::ort::processors::{component_types, upstream_type};
use crate::ort::reduce::plan::Plan;
use crate::ort::reduce::selection::Verdict;
use crate::ort::scan::Kernel;
use crate::text::lists::join;

/// A kernel to keep, and the types to keep it for.
pub(super) struct Mend {
    domain: String,
    pub op: String,
    opset: i64,
    kernel: Kernel,
    types: OpTypes,
}

impl Mend {
    pub fn new(call: &Call<'_>, kernel: &Kernel, opset: i64) -> Self {
        let mut types = OpTypes::default();
        for (argument, name) in call.known_types() {
            types.arguments.entry(argument).or_default().insert(name.to_owned());
        }
        types
            .triples
            .extend(call.triple().map(|names| names.into_iter().map(From::from).collect()));
        // The reducer goes by the kernel's name, which may be that of another type.
        let named = kernel.types.as_deref().and_then(|types| component_types(types).next());
        types.arguments.entry(call.deciding()).or_default().extend(named.map(str::to_owned));
        let (domain, op) = (call.domain.to_owned(), call.op.to_owned());
        Self { domain, op, opset, kernel: kernel.clone(), types }
    }

    fn type_names(&self) -> impl Iterator<Item = &String> {
        self.types.arguments.values().flatten()
    }

    /// Whether a list of types can keep the kernel at all.
    fn is_listable(&self, rules: Rules) -> bool {
        let is_plain = |types: &str| component_types(types).eq([upstream_type(types)]);
        rules == Rules::Repaired
            || !self.types.triples.is_empty()
            || self.kernel.types.as_deref().is_none_or(is_plain)
    }
}

/// Writes mends. An op's last type list replaces the others, so each holds what all rows need.
pub(super) struct Writer<'a> {
    plan: &'a Plan,
    lists: BTreeMap<(&'a str, &'a str), OpTypes>,
    global: Option<BTreeSet<&'a str>>,
}

impl<'a> Writer<'a> {
    pub fn new(plan: &'a Plan, all: impl Iterator<Item = &'a Mend>) -> Self {
        let mut lists = BTreeMap::new();
        let listed = plan.selection.global_types.as_ref();
        let mut global = listed.map(|names| BTreeSet::from_iter(names.iter().map(String::as_str)));
        for mend in all {
            global.iter_mut().for_each(|global| global.extend(global_names(mend, &plan.dialect)));
            let wanted = plan.selection.wanted(&mend.domain, &mend.op);
            let Some(own) = wanted.and_then(|wanted| wanted.types.as_ref()) else { continue };
            let list = lists.entry((&*mend.domain, &*mend.op)).or_insert_with(|| own.clone());
            for (argument, names) in &mut list.arguments {
                names.extend(mend.types.arguments.get(argument).into_iter().flatten().cloned());
            }
            list.triples.extend(mend.types.triples.iter().cloned());
        }
        Self { plan, lists, global }
    }

    /// Lines to append. One of global types takes the place of the config's own.
    pub fn text(&self, mends: &[Mend]) -> String {
        let Plan { selection, rules, dialect, .. } = self.plan;
        let mut lines: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
        let mut needs_global = false;
        for mend in mends {
            let list = self.lists.get(&(&*mend.domain, &*mend.op));
            if (list.is_some() || self.global.is_some()) && !mend.is_listable(*rules) {
                return String::new();
            }
            if list.is_some() || selection.judge(&mend.domain, &mend.kernel) == Verdict::OpUnneeded
            {
                let entry = mend.op.clone() + &list.map(OpTypes::to_json).unwrap_or_default();
                lines.entry((&mend.domain, mend.opset)).or_default().insert(entry);
            }
            needs_global |= selection.global_types.as_ref().is_some_and(|listed| {
                global_names(mend, dialect).any(|name| !listed.contains(name))
            });
        }
        let global = self.global.as_ref().filter(|_| needs_global);
        let global = global.map(|names| format!("{GLOBAL_TYPES}{}", join(names, ",")));
        let lines = lines.into_iter();
        let lines =
            lines.map(|((domain, opset), ops)| format!("{domain};{opset};{}", join(ops, ",")));
        join(global.into_iter().chain(lines), "\n")
    }
}

fn global_names<'a>(mend: &'a Mend, dialect: &Dialect) -> impl Iterator<Item = &'a str> {
    let names = mend.type_names().map(String::as_str);
    names.filter(|name| dialect.global_types().any(|valid| valid == *name))
}
