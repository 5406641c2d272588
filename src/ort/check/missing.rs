//! Whether the package built from a config runs some models.

use std::collections::{BTreeMap, BTreeSet};

use super::advice::gone_substitutes;
use super::call::Call;
use super::catalog::{Catalog, Item};
use super::doubts::{Doubt, Doubts};
use super::judge::{Judge, Lack};
use super::mend::{Mend, Writer};
use super::unit::KernelId;
use crate::ort::config::{Config, Mention, Rules, by_op};
use crate::ort::dialect::ONNX;
use crate::ort::model::{Format, Model, Node};
use crate::ort::reduce::region::Region;
use crate::ort::reduce::selection::Selection;
use crate::text::lists::join;

/// From this version on, a .ort model names its kernels by op and types, and not by hashes.
const ORT_FORMAT_WITHOUT_HASHES: i64 = 5;

pub(in crate::ort) enum Need {
    /// With the name of its file.
    Config(Config, String),
    Model(Model),
}

/// A row of `missing`. One about a whole model has no op.
#[derive(Default)]
pub(in crate::ort) struct Gap {
    pub domain: String,
    pub op: String,
    pub opset: Option<i64>,
    /// Empty if the op is missing for every type.
    pub types: String,
    pub reason: String,
    pub node: String,
    pub add: String,
}

#[derive(Default)]
pub(in crate::ort) struct Coverage {
    pub gaps: Vec<Gap>,
    pub doubts: Doubts,
    used: BTreeSet<KernelId>,
    /// Each domain, op and opset among whose kernels the runtime looks.
    pub served: BTreeSet<(String, String, i64)>,
}

impl Coverage {
    pub fn uses(&self, kernel: KernelId) -> bool {
        self.used.contains(&kernel)
    }
}

pub(in crate::ort) fn missing(catalog: &Catalog<'_>, needs: &[Need]) -> Coverage {
    let mut check = Check { judge: Judge::new(catalog), rows: BTreeMap::new(), gaps: Vec::new() };
    for need in needs {
        match need {
            Need::Config(config, name) => check.config(config, name),
            Need::Model(model) => check.model(model),
        }
    }
    let Check { judge: Judge { doubts, used, served, .. }, rows, mut gaps } = check;
    let writer = Writer::new(catalog.plan, rows.values().flat_map(|row| &row.mends));
    gaps.extend(rows.iter().map(|((domain, op, opset, reason), row)| Gap {
        domain: domain.clone(),
        op: op.clone(),
        opset: Some(*opset),
        types: join(&row.types, ","),
        reason: reason.clone(),
        node: row.node.clone(),
        add: writer.text(&row.mends),
    }));
    Coverage { gaps, doubts, used, served }
}

#[derive(Default)]
struct Row {
    types: BTreeSet<String>,
    node: String,
    mends: Vec<Mend>,
}

struct Check<'a> {
    judge: Judge<'a>,
    /// By domain, op, opset and reason.
    rows: BTreeMap<(String, String, i64, String), Row>,
    gaps: Vec<Gap>,
}

impl Check<'_> {
    fn record(&mut self, lacks: Vec<Lack>, node: &str) {
        for Lack { domain, op, opset, reason, types, mends, .. } in lacks {
            let row = self.rows.entry((domain, op, opset, reason)).or_default();
            row.types.extend(types);
            row.mends.extend(mends);
            if row.node.is_empty() {
                node.clone_into(&mut row.node);
            }
        }
    }

    fn refuse(&mut self, name: &str, problem: impl std::fmt::Display) {
        self.gaps.push(Gap { reason: format!("{name}: {problem}"), ..Gap::default() });
    }

    /// Takes the ops of ai.onnx in what was, or was made from, a .onnx model.
    fn unoptimised<'o>(&mut self, name: &str, ops: impl Iterator<Item = &'o str>) {
        let catalog = self.judge.catalog;
        if catalog.switches.is_minimal() {
            let problem = "a minimal build loads only .ort models, so a .onnx proves nothing for \
                           it; convert the model, and check that";
            return self.refuse(name, problem);
        }
        for substitute in ops.flat_map(|op| gone_substitutes(catalog, op)) {
            self.judge.doubts.add(Doubt::Optimisers, substitute);
        }
    }

    fn config(&mut self, need: &Config, name: &str) {
        if need.is_from_onnx_models {
            self.judge.doubts.add(Doubt::Untyped, name);
            self.unoptimised(
                name,
                need.mentions().filter(|own| own.domain == ONNX).map(|own| own.op),
            );
        }
        if need.requires_all_ops() {
            let catalog = self.judge.catalog;
            let needed = Selection::new(need, &Region::default(), Rules::Repaired);
            for (&(domain, op), items) in &catalog.ops {
                let is_needed = |item: &&Item<'_>| {
                    !needed.judge(domain, item.kernel).disables() && !item.is_for_training()
                };
                let starts = items.iter().filter(is_needed).map(|item| item.kernel.start);
                for opset in starts.collect::<BTreeSet<_>>() {
                    self.untyped(need, &Call::bare(domain, op, opset, None));
                }
            }
        }
        for mentions in by_op(need.mentions()).values() {
            for mention in mentions {
                for &opset in mention.opsets {
                    self.mention(need, mention, opset, mentions);
                }
            }
        }
    }

    /// `all` holds every mention of the op.
    fn mention(&mut self, need: &Config, mention: &Mention<'_>, opset: i64, all: &[Mention<'_>]) {
        let catalog = self.judge.catalog;
        let calls = Call::typed(mention, opset);
        if calls.is_empty() {
            self.untyped(need, &Call::bare(mention.domain, mention.op, opset, None));
        }
        for call in calls {
            let mut lacks = self.judge.call(&call);
            // A generated config repeats all of an op's types at each of its opsets.
            lacks.retain(|lack| !(lack.is_of_type && call.fits_at_any(catalog, all)));
            self.record(lacks, "");
        }
    }

    /// A need with global types uses each of them that the op has a kernel for.
    fn untyped(&mut self, need: &Config, bare: &Call<'_>) {
        let serving = self.judge.catalog.serving(bare.domain, bare.op, bare.opset);
        let has_types =
            bare.processor().is_some() || serving.iter().any(|item| item.kernel.types.is_some());
        let names = need.global_types.iter().flatten().filter(|_| has_types);
        let mut calls: Vec<_> = names.map(|name| bare.with(bare.deciding(), name)).collect();
        calls.retain(|call| serving.iter().any(|item| call.fits(item)));
        if calls.is_empty() {
            calls.push(bare.clone());
        }
        for call in calls {
            let lacks = self.judge.call(&call);
            self.record(lacks, "");
        }
    }

    fn model(&mut self, model: &Model) {
        let catalog = self.judge.catalog;
        for problem in refusals(catalog, model) {
            self.refuse(&model.label, problem);
        }
        if model.format == Format::Onnx {
            let own = model.nodes.keys().filter(|node| node.domain == ONNX);
            self.unoptimised(&model.label, own.map(|node| node.op.as_str()));
        }
        let imported = model.imports.get(ONNX).copied();
        self.judge.onnx_opset = imported.or(catalog.highest_opset(ONNX)).unwrap_or(i64::MAX);
        for (node, name) in &model.nodes {
            if !node.is_produced || replays_optimisations(catalog) {
                let lacks = self.node(node, model);
                self.record(lacks, name);
            }
        }
    }

    fn node(&mut self, node: &Node, model: &Model) -> Vec<Lack> {
        let catalog = self.judge.catalog;
        let mut call = Call::of_node(node, model);
        if !model.imports.contains_key(&node.domain) && model.format == Format::Onnx {
            call.opset = call.opset.min(catalog.highest_opset(&node.domain).unwrap_or(i64::MAX));
        }
        let removed =
            call.known_types().find_map(|(_, own)| Some((own, catalog.switches.removing(own)?)));
        if let Some((own, by)) = removed {
            let lack = Lack::new(&call, format!("compiled out: {by} removes this type"));
            return vec![lack.with_type(own)];
        }
        let mut lacks = self.judge.call(&call);
        if node.is_produced {
            for lack in &mut lacks {
                lack.reason += "; a saved optimisation makes this op at load";
            }
        }
        lacks
    }
}

/// A basic minimal build ignores saved optimisations, and so does one without contrib ops.
fn replays_optimisations(catalog: &Catalog<'_>) -> bool {
    let guard = "!defined(ORT_MINIMAL_BUILD) || defined(ORT_EXTENDED_MINIMAL_BUILD)";
    let has_contrib_ops = catalog.switches.usually_allow("!defined(DISABLE_CONTRIB_OPS)");
    catalog.switches.usually_allow(guard) == Some(true) && has_contrib_ops == Some(true)
}

/// Why the runtime would refuse a model before it looked for any kernel.
fn refusals(catalog: &Catalog<'_>, model: &Model) -> Vec<String> {
    let (knowledge, version) = (catalog.knowledge, model.version);
    let mut found = Vec::new();
    match (model.format, knowledge.onnx, knowledge.ort_format) {
        (Format::Onnx, Some(onnx), _) if version > onnx.ir => found.push(format!(
            "its IR version is {version}, and this tree loads up to {}; export it with that",
            onnx.ir
        )),
        (Format::Ort, _, Some(own))
            if version > own
                || (catalog.switches.is_minimal()
                    && version < own.min(ORT_FORMAT_WITHOUT_HASHES)) =>
        {
            found.push(format!(
                "this build does not load version {version} of the .ort format; convert the \
                 model with the tree's own release"
            ));
        }
        _ => {}
    }
    for (domain, &opset) in model.imports.iter().filter(|_| model.format == Format::Onnx) {
        if let Some(highest) = knowledge.onnx.and_then(|onnx| onnx.newest_opset(domain))
            && opset > highest
            && model.nodes.keys().all(|node| node.domain != domain)
        {
            found.push(format!("it imports {domain} {opset}, and this tree loads up to {highest}"));
        }
    }
    for container in &model.containers {
        if let Some(by) = catalog.switches.removing(container) {
            found.push(format!("it has the type {container}, which {by} removes"));
        }
    }
    found
}
