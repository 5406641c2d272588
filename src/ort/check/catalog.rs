//! The kernels of a build by domain and op, each with its fate.

use std::collections::{BTreeMap, BTreeSet};

use super::knowledge::Knowledge;
use super::spelling::nearest;
use super::switches::SwitchArgs;
use super::unit::{KernelId, Listed, Role, Unit, listing};
use crate::ort::dialect::{MICROSOFT, ML, ONNX};
use crate::ort::model::schema;
use crate::ort::reduce::plan::Plan;
use crate::ort::reduce::reduction::SourceFile;
use crate::ort::reduce::selection::Verdict;
use crate::ort::scan::{Constraints, Kernel, Registration};
use crate::text::lists::join;
use crate::text::quote;

/// With this many ops, the sources are taken to show a domain's newest opset.
const WHOLE_DOMAIN_OPS: usize = 15;
/// No excerpt is this far behind its release.
const LONGEST_OPSET_LEAD: i64 = 15;
/// A minimal CUDA provider does not register these.
const CUDA_SIDE_TABLES: [&str; 2] = ["cuda_contrib_kernels.cc", "cuda_training_kernels.cc"];

#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub id: KernelId,
    pub file: &'a SourceFile,
    pub registration: &'a Registration,
    pub kernel: &'a Kernel,
    pub verdict: Verdict,
    pub constraints: Option<&'a Constraints>,
    /// The guard around the call that registers its table, which is in another place.
    outer_guard: &'static str,
}

pub(in crate::ort) struct Catalog<'a> {
    pub(super) plan: &'a Plan,
    pub(super) units: &'a [Unit],
    pub(in crate::ort) switches: &'a SwitchArgs,
    pub(super) knowledge: &'a Knowledge,
    is_tree: bool,
    pub(super) ops: BTreeMap<(&'a str, &'a str), Vec<Item<'a>>>,
    /// Each domain's number of ops and highest version.
    domains: BTreeMap<&'a str, (usize, i64)>,
}

impl<'a> Catalog<'a> {
    pub fn new(
        plan: &'a Plan,
        units: &'a [Unit],
        switches: &'a SwitchArgs,
        knowledge: &'a Knowledge,
        is_tree: bool,
    ) -> Self {
        let mut ops: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for Listed { id, unit: Unit { file, .. }, registration, verdict } in listing(units) {
            let Some(verdict) = verdict else { continue };
            let kernel = &registration.kernel;
            let domain = plan.dialect.domain_label(&kernel.constant);
            let outer_guard = outer_guard(&file.label, domain);
            let constraints = knowledge.definitions.of(kernel);
            let item = Item { id, file, registration, kernel, verdict, constraints, outer_guard };
            ops.entry((domain, kernel.op.as_str())).or_default().push(item);
        }
        let mut domains = BTreeMap::new();
        for (&(domain, _), items) in &ops {
            let (count, highest) = domains.entry(domain).or_insert((0, 0));
            let versions = items.iter().map(|item| item.kernel.end.unwrap_or(item.kernel.start));
            (*count, *highest) = (*count + 1, versions.fold(*highest, i64::max));
        }
        Self { plan, units, switches, knowledge, is_tree, ops, domains }
    }

    pub(super) fn kernels<'s>(&'s self, domain: &'s str, op: &'s str) -> &'s [Item<'s>] {
        let ops: &BTreeMap<(&str, &str), Vec<Item<'s>>> = &self.ops;
        ops.get(&(domain, op)).map_or(&[], Vec::as_slice)
    }

    /// The kernels that would run an op at `opset`, if they were kept.
    pub(super) fn serving<'s>(&'s self, domain: &'s str, op: &'s str, opset: i64) -> Vec<Item<'s>> {
        let all = self.kernels(domain, op);
        // At run time an open range matches only its start, so it ends where the op next changes.
        let is_superseded = |own: &Kernel| {
            own.end.is_none()
                && all.iter().any(|Item { kernel, .. }| {
                    (kernel.provider == own.provider || kernel.provider == "kCpuExecutionProvider")
                        && own.start < kernel.start
                        && kernel.start <= opset
                })
        };
        let since = schema::revision(domain, op, opset).map(|revision| revision.since);
        let serves = |&Item { kernel, .. }: &Item<'_>| match (kernel.end, since) {
            (Some(_), Some(since)) => kernel.spans(since) || kernel.spans(opset),
            (None, Some(since)) if kernel.start < since => false,
            _ => kernel.spans(opset) && !is_superseded(kernel),
        };
        all.iter().copied().filter(serves).collect()
    }

    /// The guard that keeps a kernel out of this build.
    pub(super) fn blocking_guard(&self, item: &Item<'a>) -> Option<&'a str> {
        item.guards().find(|guard| self.switches.usually_allow(guard) == Some(false))
    }

    /// A guard that hangs on a macro of which we were not told.
    pub(super) fn open_guard(&self, item: &Item<'a>) -> Option<&'a str> {
        item.guards().find(|guard| self.switches.usually_allow(guard).is_none())
    }

    pub(super) fn highest_opset(&self, domain: &str) -> Option<i64> {
        let released = self.knowledge.onnx.and_then(|onnx| onnx.newest_opset(domain));
        released.or(self.domains.get(domain).map(|&(_, highest)| highest))
    }

    pub(super) fn is_live(&self, item: &Item<'_>) -> bool {
        !item.verdict.disables()
            && item.guards().all(|guard| self.switches.usually_allow(guard) != Some(false))
    }

    /// If `opset` is above every version in the domain: the highest, and whether that is the
    /// release's highest rather than an excerpt's.
    pub(super) fn exceeded_opset(&self, domain: &str, opset: i64) -> Option<(i64, bool)> {
        let &(ops, _) = self.domains.get(domain)?;
        let highest = self.highest_opset(domain).filter(|&highest| opset > highest)?;
        let is_sure = ops >= WHOLE_DOMAIN_OPS
            || (self.is_tree && domain == ONNX)
            || opset - highest > LONGEST_OPSET_LEAD;
        Some((highest, is_sure))
    }

    /// Why an op has no kernel at any opset, with what was probably meant.
    pub(super) fn explain_unknown(&self, domain: &str, op: &str) -> String {
        let absent = format!("no kernel for {} in {}", quote::word(op), quote::word(domain));
        if let Some(providers) = self.other_providers(domain, op) {
            return format!("{absent} on the CPU; {providers}");
        }
        let is_in_cuda = self.elsewhere(Role::Unbuilt, domain, op).next().is_some();
        let is_known = schema::revision(domain, op, i64::MAX).is_some();
        if let Some(home) = self.meant_domain(domain, op) {
            format!("{absent}; did you mean domain {home}?")
        } else if is_known && !is_in_cuda {
            absent
        } else if let Some(meant) = self.meant_op(domain, op) {
            format!("{absent}; did you mean {meant}?")
        } else if op == "*" {
            format!("{absent}; there is no wildcard, so list each op")
        } else if is_in_cuda {
            format!("{absent} on the CPU; CUDA has one, with --use_cuda")
        } else {
            format!("{absent}; unless it is a custom op or a function, the model will not load")
        }
    }

    /// The other domains that have this op, or the one of them that is spelt most alike.
    fn meant_domain(&self, domain: &str, op: &str) -> Option<String> {
        let homes = Vec::from_iter(self.ops.keys().filter(|key| key.1 == op).map(|key| key.0));
        match nearest(domain, self.domains.keys().copied()) {
            Some(close) if homes.contains(&close) => Some(close.to_owned()),
            _ => (!homes.is_empty()).then(|| homes.join(" or ")),
        }
    }

    /// An op that is spelt alike, in this domain if there is one.
    fn meant_op(&self, domain: &str, op: &str) -> Option<String> {
        let siblings = self.ops.keys().filter(|key| key.0 == domain).map(|key| key.1);
        if let Some(close) = nearest(op, siblings) {
            return Some(close.to_owned());
        }
        let close = nearest(op, self.ops.keys().map(|key| key.1))?;
        let (home, _) = self.ops.keys().find(|key| key.1 == close)?;
        Some(format!("{close} in domain {home}"))
    }

    /// In words, which of the providers that are never reduced have this op.
    fn other_providers(&self, domain: &str, op: &str) -> Option<String> {
        let found = Vec::from_iter(self.elsewhere(Role::OtherProvider, domain, op));
        let file = &found.first()?.unit.file.name;
        let names = found.iter().map(|own| provider_name(&own.registration.kernel));
        let names: BTreeSet<_> = names.collect();
        Some(match names.len() {
            1 => format!("{} has one in {file}, which is never reduced", join(&names, "")),
            _ => format!("{} have one, and are never reduced", join(&names, " and ")),
        })
    }

    /// The kernels for an op in files that the checks do not count.
    fn elsewhere(&self, role: Role, domain: &str, op: &str) -> impl Iterator<Item = Listed<'a>> {
        listing(self.units).filter(move |Listed { unit, registration, .. }| {
            unit.role == role
                && registration.kernel.op == op
                && self.plan.dialect.domain_label(&registration.kernel.constant) == domain
        })
    }

    /// Why an op that has kernels has none at `opset`.
    pub(super) fn explain_opset(&self, domain: &str, op: &str, opset: i64) -> String {
        let starts = self.kernels(domain, op).iter().map(|item| item.kernel.start);
        let since = schema::revision(domain, op, opset).map_or(0, |revision| revision.since);
        let mut open = self.kernels(domain, op).iter().filter(|item| item.kernel.end.is_none());
        if let Some(Item { kernel, .. }) = open.find(|item| item.kernel.start < since) {
            let start = kernel.start;
            return format!(
                "{op} was revised at opset {since}, and its kernel from {start} does not serve \
                 that; export at opset {} or lower",
                since - 1
            );
        }
        match starts.filter(|&start| start > opset).min() {
            Some(next) => format!("{op} has no kernel at opset {opset}; the next starts at {next}"),
            None => format!("{op} has no kernel at opset {opset}; all end before it"),
        }
    }
}

impl<'a> Item<'a> {
    /// An opset at which a config keeps this kernel, which serves `opset`.
    pub fn listed_opset(&self, opset: i64) -> i64 {
        self.kernel.end.map_or(opset, |end| end.min(opset))
    }

    pub fn is_for_training(&self) -> bool {
        self.guards().any(|guard| guard.starts_with("defined(ENABLE_TRAINING"))
    }

    pub fn guards(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let is_beside_cuda = CUDA_SIDE_TABLES.iter().any(|name| self.file.label.ends_with(name));
        let cuda_guard = is_beside_cuda.then_some("!defined(USE_CUDA_MINIMAL)");
        [&*self.registration.guard, self.outer_guard].into_iter().chain(cuda_guard)
    }
}

fn provider_name(kernel: &Kernel) -> String {
    match kernel.provider.trim_start_matches('k').trim_end_matches("ExecutionProvider") {
        "" => "another provider".to_owned(),
        name => name.to_uppercase(),
    }
}

pub(super) fn outer_guard(file: &str, domain: &str) -> &'static str {
    if file.ends_with("_training_kernels.cc") {
        "defined(ENABLE_TRAINING_OPS)"
    } else if file.ends_with("_contrib_kernels.cc") || domain.starts_with(MICROSOFT) {
        "!defined(DISABLE_CONTRIB_OPS)"
    } else if domain == ML {
        "!defined(DISABLE_ML_OPS)"
    } else {
        ""
    }
}

/// The loader turns this op into an initialiser.
pub(super) fn needs_no_kernel(domain: &str, op: &str) -> bool {
    (domain, op) == (ONNX, "Constant")
}
