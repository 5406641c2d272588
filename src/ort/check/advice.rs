//! Problems with a config as a whole: its encoding, its origin, its opsets and its directives.

use std::collections::BTreeSet;

use super::catalog::Catalog;
use super::problem::Problem;
use crate::ort::config::{ALL_OPS, Mention, by_op};
use crate::ort::dialect::{MICROSOFT, NCHWC, ONNX};
use crate::ort::processors::processor;
use crate::ort::reduce::region::AddedOp;
use crate::ort::reduce::selection::Verdict;
use crate::table::Severity::{Error, Note, Warning};
use crate::text::lists::join;

/// What an op between DequantizeLinear and QuantizeLinear may become.
const QUANTISED: &[&str] = &[
    "QLinearAdd",
    "QLinearMul",
    "QLinearConv",
    "QLinearConcat",
    "QLinearAveragePool",
    "QLinearGlobalAveragePool",
    "QLinearLeakyRelu",
    "QLinearSigmoid",
    "QLinearSoftmax",
    "QLinearWhere",
    "QGemm",
    "MatMulIntegerToFloat",
    "MatMulNBits",
];

/// For an op of ai.onnx, what the optimisers may put in its place when the model is loaded.
const SUBSTITUTES: &[(&str, &str, &[&str])] = &[
    ("Conv", MICROSOFT, &["FusedConv", "NhwcFusedConv"]),
    ("Conv", NCHWC, &["Conv", "ReorderInput", "ReorderOutput"]),
    ("MaxPool", MICROSOFT, &["NhwcMaxPool"]),
    ("MaxPool", NCHWC, &["MaxPool"]),
    ("AveragePool", NCHWC, &["AveragePool"]),
    ("GlobalAveragePool", NCHWC, &["GlobalAveragePool"]),
    ("GlobalMaxPool", NCHWC, &["GlobalMaxPool"]),
    ("Resize", NCHWC, &["Upsample"]),
    ("MatMul", ONNX, &["Gemm"]),
    ("MatMul", MICROSOFT, &["FusedMatMul"]),
    ("Gemm", MICROSOFT, &["FusedGemm"]),
    ("MatMulInteger", MICROSOFT, &["DynamicQuantizeMatMul", "MatMulIntegerToFloat"]),
    ("Erf", MICROSOFT, &["Gelu", "BiasGelu"]),
    ("Sigmoid", MICROSOFT, &["QuickGelu"]),
    ("ReduceMean", ONNX, &["LayerNormalization"]),
    ("ReduceMean", ONNX, &["SimplifiedLayerNormalization"]),
    ("LayerNormalization", MICROSOFT, &["SkipLayerNormalization", "EmbedLayerNormalization"]),
    ("ReduceMean", MICROSOFT, &["SkipLayerNormalization", "EmbedLayerNormalization"]),
    ("Softmax", MICROSOFT, &["Attention"]),
    ("Gelu", MICROSOFT, &["BiasGelu", "FastGelu"]),
    ("Tanh", MICROSOFT, &["FastGelu"]),
    ("Gemm", ONNX, &["Reshape"]),
    ("MatMul", ONNX, &["Reshape"]),
    ("DequantizeLinear", ONNX, &["QLinearConv", "QLinearMatMul"]),
    ("DequantizeLinear", MICROSOFT, QUANTISED),
];

pub(super) fn all(catalog: &Catalog<'_>) -> Vec<Problem> {
    let label = catalog.plan.file.source.label();
    let checks = [
        encoding,
        directives,
        new_opsets,
        onnx_for_minimal,
        removed_types,
        optimiser_ops,
        shared_opsets,
    ];
    let in_config = checks.into_iter().flat_map(|check| check(catalog));
    let in_config = in_config.map(|(line, problem)| problem.at(&label, line));
    in_config.chain(region_ops(catalog)).collect()
}

/// Problems, each with its line of the config.
type Found = Vec<(usize, Problem)>;

fn encoding(catalog: &Catalog<'_>) -> Found {
    let problem = |&(line, fault): &(usize, &str)| {
        let message = format!(
            "the config has {fault}, which ortreduce reads but upstream's script misreads or \
             refuses; save it as plain UTF-8"
        );
        (line, Problem::new(Warning, "encoding", message))
    };
    catalog.plan.file.encoding_faults.iter().map(problem).collect()
}

fn directives(catalog: &Catalog<'_>) -> Found {
    let config = &catalog.plan.config;
    let mut found = Vec::new();
    if let (Some(line), Some(first)) = (config.all_ops_line, config.lines.first()) {
        let message = format!("{ALL_OPS} has no effect, since line {} is an op line", first.line);
        found.push((line, Problem::new(Note, "all-ops-cancelled", message)));
    }
    if !config.requires_all_ops() && config.mentions().next().is_none() {
        let message = "the config names no op, so it keeps no kernel".to_owned();
        found.push((1, Problem::new(Note, "no-ops", message)));
    }
    if let Some(line) = config.first_typed_line.filter(|_| !catalog.plan.reads_types) {
        let message = "the config's types are ignored without --enable_type_reduction".to_owned();
        found.push((line, Problem::new(Note, "types-ignored", message)));
    }
    found
}

fn new_opsets(catalog: &Catalog<'_>) -> Found {
    let mut found = Vec::new();
    for line in &catalog.plan.meant.lines {
        for &opset in &line.opsets {
            let Some((highest, is_sure)) = catalog.exceeded_opset(&line.domain, opset) else {
                continue;
            };
            let message = format!(
                "opset {opset} is above {highest}, the highest of {} in these sources; an open \
                 range is kept, but at run time matches only an op that has not changed since",
                line.domain
            );
            let problem =
                Problem::new(if is_sure { Warning } else { Note }, "opset-too-new", message);
            let only_op = if let [(op, _)] = &line.ops[..] { op.as_str() } else { "" };
            found.push((line.line, problem.about(&line.domain, only_op, Some(opset))));
        }
    }
    found
}

/// What the optimisers may make of an op of ai.onnx, and the config disables.
pub(super) fn gone_substitutes(catalog: &Catalog<'_>, op: &str) -> Vec<String> {
    let rows = SUBSTITUTES.iter().filter(|row| row.0 == op);
    let substitutes = rows.flat_map(|&(_, domain, ops)| ops.iter().map(move |&op| (domain, op)));
    let gone = substitutes.filter(|&(domain, op)| {
        let mut built = catalog.kernels(domain, op).to_vec();
        built.retain(|item| catalog.blocking_guard(item).is_none());
        !built.is_empty() && built.iter().all(|item| item.verdict.disables())
    });
    gone.map(|(domain, op)| format!("{domain} {op}")).collect()
}

fn onnx_for_minimal(catalog: &Catalog<'_>) -> Found {
    let config = &catalog.plan.meant;
    let message = "this config came from .onnx models, but a minimal build loads only .ort ones, \
                   whose ops differ; make it from those";
    let is_wrong = config.is_from_onnx_models && catalog.switches.is_minimal();
    Vec::from_iter(is_wrong.then(|| (1, Problem::new(Warning, "onnx-for-minimal", message.into()))))
}

fn removed_types(catalog: &Catalog<'_>) -> Found {
    let config = &catalog.plan.config;
    let removed = |name: &String| {
        let by = catalog.switches.removing(name)?;
        let effect = match name.as_str() {
            "std::string" => "no kernel is built for it",
            _ => "the reduced sources do not compile",
        };
        let message =
            format!("{by} removes the type {name}, so {effect}; drop the type or the flag");
        Some(Problem::new(Error, "type-disabled", message))
    };
    let global = config.global_types.iter().flatten().filter_map(removed);
    let mut found: Found = global.map(|own| (config.first_typed_line.unwrap_or(1), own)).collect();
    for Mention { line, domain, op, opsets, types } in config.mentions() {
        let lists =
            types.filter(|_| processor(domain, op).is_some()).map(|own| own.arguments.values());
        let own = lists.into_iter().flatten().flatten().filter_map(removed);
        found.extend(own.map(|own| (line, own.about(domain, op, opsets.first().copied()))));
    }
    found
}

fn optimiser_ops(catalog: &Catalog<'_>) -> Found {
    let config = &catalog.plan.meant;
    let mentions = config.mentions().filter(|own| config.is_from_onnx_models && own.domain == ONNX);
    let mut found = Vec::new();
    for mentions in by_op(mentions).values() {
        let Mention { line, op, opsets, .. } = mentions[0];
        let gone = gone_substitutes(catalog, op).join(", ");
        if !gone.is_empty() {
            let message = format!(
                "this config came from unoptimised ONNX models, and at load the optimisers may \
                 replace {op} with ops that it disables: {gone}; make it from the .ort models"
            );
            let problem = Problem::new(Note, "optimiser-ops", message);
            found.push((line, problem.about(ONNX, op, opsets.first().copied())));
        }
    }
    found
}

fn shared_opsets(catalog: &Catalog<'_>) -> Found {
    let plan = catalog.plan;
    let mut found = Vec::new();
    for ((domain, op), mentions) in by_op(plan.config.mentions()) {
        let surplus = catalog.kernels(domain, op).iter().filter(|item| {
            !plan.selection.judge(domain, item.kernel).disables()
                && plan.intent.judge(domain, item.kernel) == Verdict::OpUnneeded
        });
        let starts: BTreeSet<_> = surplus.map(|item| item.kernel.start).collect();
        if !starts.is_empty() {
            let message = format!(
                "the kernels of {op} that start at {} are kept too, since the opsets that one line \
                 introduces share their ops; --repair disables them",
                join(starts.iter(), ",")
            );
            let problem = Problem::new(Note, "shared-opsets", message);
            found.push((mentions[0].line, problem.about(domain, op, starts.first().copied())));
        }
    }
    found
}

/// An op that the tree's own list adds, and that has no kernel.
fn region_ops(catalog: &Catalog<'_>) -> Vec<Problem> {
    let region = &catalog.plan.region;
    let mut told = BTreeSet::new();
    let mut found = Vec::new();
    for AddedOp { domain, op, opset, line } in &region.ops {
        if catalog.kernels(domain, op).is_empty() && told.insert((domain, op)) {
            let is_misspelt = catalog.ops.iter().any(|(key, items)| {
                key.1.eq_ignore_ascii_case(op) && items.iter().any(|item| item.verdict.disables())
            });
            let unknown = catalog.explain_unknown(domain, op);
            let message = format!("an extended minimal build adds {op}, but there is {unknown}");
            let problem =
                Problem::new(if is_misspelt { Warning } else { Note }, "region-op", message);
            found.push(problem.about(domain, op, Some(*opset)).at(&region.file, *line));
        }
    }
    found
}
