//! Whether the package built from one config runs the model that needs another.

use std::collections::{BTreeMap, BTreeSet};

use super::catalog::{Catalog, Item, needs_no_kernel};
use super::type_control::TypeControl;
use super::uses::{Use, deciding};
use crate::ort::config::{Config, Mention, Rules, by_op};
use crate::ort::processors::{Argument, processor};
use crate::ort::reduce::region::Region;
use crate::ort::reduce::selection::{Selection, Verdict};
use crate::text::lists::join;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::ort) struct Gap {
    pub domain: String,
    pub op: String,
    pub opset: i64,
    /// Empty if the op is missing for every type.
    pub types: String,
    pub reason: String,
}

#[derive(Default)]
pub(in crate::ort) struct Coverage {
    pub gaps: Vec<Gap>,
    /// Ops that are kept for some types only, while the need does not say which it uses.
    pub unproven: BTreeSet<String>,
    /// Ops whose kernels are all behind an `#if` that we cannot work out.
    pub conditional: BTreeSet<String>,
}

pub(in crate::ort) fn missing(
    catalog: &Catalog<'_>,
    need: &Config,
    control: &TypeControl,
) -> Coverage {
    let mut check = Check { catalog, need, control, coverage: Coverage::default() };
    if need.requires_all_ops() {
        let needed = Selection::new(need, &Region::default(), Rules::Repaired);
        for (&(domain, op), items) in &catalog.ops {
            let is_needed = |item: &&Item<'_>| !needed.judge(domain, item.kernel).disables();
            let opsets: Vec<i64> =
                items.iter().filter(is_needed).map(|item| item.kernel.start).collect();
            check.op(&[Mention { line: 0, domain, op, opsets: &opsets, types: None }]);
        }
    }
    by_op(need.mentions()).values().for_each(|mentions| check.op(mentions));
    check.coverage
}

struct Check<'a> {
    catalog: &'a Catalog<'a>,
    need: &'a Config,
    control: &'a TypeControl,
    coverage: Coverage,
}

impl Check<'_> {
    /// Takes all the mentions of one op.
    fn op(&mut self, mentions: &[Mention<'_>]) {
        let Mention { domain, op, .. } = mentions[0];
        if needs_no_kernel(domain, op) {
            return;
        }
        let opsets: BTreeSet<i64> = mentions.iter().flat_map(|own| own.opsets).copied().collect();
        for &opset in &opsets {
            let serving = self.catalog.serving(domain, op, opset);
            let here = || mentions.iter().filter(|mention| mention.opsets.contains(&opset));
            let uses: BTreeSet<_> =
                here().flat_map(|own| own.types).flat_map(Use::all_of).collect();
            let lacking = match self.absence(domain, op, opset, &serving, !uses.is_empty()) {
                Some(reason) => {
                    let by = processor(domain, op);
                    let is_main =
                        |used: &&Use<'_>| !matches!(used, Use::At(at, _) if *at != deciding(by));
                    BTreeMap::from([(reason, uses.iter().filter(is_main).map(Use::name).collect())])
                }
                None => {
                    let is_bare = here().any(|mention| mention.types.is_none());
                    self.note_doubts(domain, op, &serving, is_bare);
                    self.lacking_types(mentions, &serving, &uses)
                }
            };
            self.coverage.gaps.extend(lacking.into_iter().map(|(reason, types)| Gap {
                domain: domain.into(),
                op: op.into(),
                opset,
                types: join(types, ","),
                reason,
            }));
        }
    }

    /// Why the op cannot run at this opset at all.
    fn absence(
        &self,
        domain: &str,
        op: &str,
        opset: i64,
        serving: &[Item<'_>],
        has_types: bool,
    ) -> Option<String> {
        let catalog = self.catalog;
        if catalog.kernels(domain, op).is_empty() {
            return Some(catalog.explain_unknown(domain, op));
        } else if serving.is_empty() {
            return Some(catalog.explain_opset(domain, op, opset));
        } else if let Some((highest, true)) = catalog.exceeded_opset(domain, opset) {
            return Some(format!("these sources know {domain} only up to opset {highest}"));
        }
        let is_for_types = |item: &Item<'_>| has_types && item.verdict == Verdict::TypeUnneeded;
        let may_run = serving.iter().any(|item| catalog.is_live(item) || is_for_types(item));
        (!may_run).then(|| self.why_gone(domain, serving))
    }

    /// Why none of these kernels, of which there is at least one, is in the package.
    fn why_gone(&self, domain: &str, kernels: &[Item<'_>]) -> String {
        let kept = kernels.iter().find(|item| !item.verdict.disables());
        if let Some(guard) = kept.and_then(|item| self.catalog.blocking_guard(item)) {
            return format!("compiled out: the kernel needs {guard}");
        }
        let Item { kernel, verdict, .. } = kernels[0];
        let intent = &self.catalog.plan.intent;
        let is_lost = kernels.iter().any(|item| !intent.judge(domain, item.kernel).disables());
        let range = match kernel.end {
            Some(end) => format!("opsets {}-{end}", kernel.start),
            None => format!("opset {} and later", kernel.start),
        };
        let opsets = intent.wanted(domain, &kernel.op).map(|wanted| &wanted.opsets);
        match opsets {
            _ if is_lost => {
                "the config asks for it, but upstream's rules drop it; see --repair".into()
            }
            _ if verdict == Verdict::TypeUnneeded => "the config does not keep this type".into(),
            Some(opsets) => format!(
                "the kernel for {range} is disabled; the config has the op only at {}",
                join(opsets.iter(), ",")
            ),
            None => format!("the kernel for {range} is disabled; the config lacks the op"),
        }
    }

    /// The types that cannot run, by reason.
    fn lacking_types(
        &self,
        mentions: &[Mention<'_>],
        serving: &[Item<'_>],
        uses: &BTreeSet<Use<'_>>,
    ) -> BTreeMap<String, BTreeSet<String>> {
        let Mention { domain, op, .. } = mentions[0];
        let by = processor(domain, op);
        let mut lacking: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        let global = self.global_uses(domain, op, serving);
        for used in uses.iter().chain(&global) {
            let fitting = used.fitting(serving, by);
            let live: Vec<_> = fitting.iter().filter(|item| self.catalog.is_live(item)).collect();
            let reason = if fitting.is_empty() {
                // A generated config repeats all of an op's types at each of its opsets.
                let opsets = mentions.iter().flat_map(|mention| mention.opsets);
                let mut elsewhere =
                    opsets.flat_map(|&opset| self.catalog.serving(domain, op, opset));
                if by.is_none()
                    || !uses.contains(used)
                    || elsewhere.any(|item| used.fits(&item, by))
                {
                    continue;
                }
                "no kernel has this type".to_owned()
            } else if live.is_empty() {
                self.why_gone(domain, &fitting)
            } else if let Use::At(argument, name) = *used
                && live.iter().all(|item| self.is_overridden(domain, item, argument, name))
            {
                let doubt = match self.control.is_known() {
                    true => "",
                    false => ", unless the kernel always keeps it, which --ort-root can tell",
                };
                format!("the config's types for {argument} leave it out of the kernel{doubt}")
            } else {
                continue;
            };
            lacking.entry(reason).or_default().insert(used.name());
        }
        lacking
    }

    /// A need with global types uses each of them.
    fn global_uses(&self, domain: &str, op: &str, serving: &[Item<'_>]) -> Vec<Use<'_>> {
        let by = processor(domain, op);
        let is_typed = serving.iter().any(|item| item.kernel.types.is_some());
        let names = self.need.global_types.iter().flatten();
        let names = names.filter(|_| by.is_some() || is_typed);
        names.map(|name| Use::At(deciding(by), name)).collect()
    }

    /// Whether the overrides file takes a type out of a kernel that stays registered.
    fn is_overridden(&self, domain: &str, item: &Item<'_>, argument: Argument, name: &str) -> bool {
        let (selection, kernel) = (&self.catalog.plan.selection, item.kernel);
        let Some(by) = processor(domain, &kernel.op) else { return false };
        let is_main = argument == deciding(Some(by));
        let own = selection.wanted(domain, &kernel.op).and_then(|wanted| wanted.types.as_ref());
        let allowed = own.and_then(|own| own.arguments.get(&argument));
        let allowed = allowed.or(selection.global_types.as_ref()).filter(|names| !names.is_empty());
        !(is_main && (kernel.types.is_some() || by.always_keeps(name)))
            && allowed.is_some_and(|allowed| !allowed.contains(name))
            && self.control.removes(kernel, argument, name)
    }

    fn note_doubts(&mut self, domain: &str, op: &str, serving: &[Item<'_>], is_bare: bool) {
        let catalog = self.catalog;
        let is_narrowed = |item: &Item<'_>| {
            let arguments = [Argument::Input(0), Argument::Input(1), Argument::Output(0)];
            item.verdict == Verdict::TypeUnneeded
                || (item.kernel.types.is_none()
                    && arguments.iter().any(|&at| self.is_overridden(domain, item, at, "")))
        };
        if is_bare && self.need.global_types.is_none() && serving.iter().any(is_narrowed) {
            self.coverage.unproven.insert(op.to_owned());
        }
        let is_open = |guard| catalog.switches.usually_allow(guard).is_none();
        let live = serving.iter().filter(|item| catalog.is_live(item));
        let guards: Option<Vec<_>> =
            live.map(|item| item.guards().find(|&guard| is_open(guard))).collect();
        if let Some(guard) = guards.as_ref().and_then(|guards| guards.first()) {
            self.coverage.conditional.insert(format!("{op} needs {guard}"));
        }
    }
}
