//! The union of configs, written so that none of upstream's rules loses any of it.
//!
//! Each line has one opset, so no sets are shared, and every mention of an op has all its types.

use std::collections::{BTreeMap, BTreeSet};

use super::lines::{ALL_OPS, Config, FROM_ONNX_MODELS, GLOBAL_TYPES, by_op};
use super::types::OpTypes;
use crate::cli::Report;
use crate::ort::processors::processor;
use crate::text::human;
use crate::text::lists::join;

pub(in crate::ort) fn merge(configs: &[Config], report: &Report) -> String {
    let mut lines = Vec::new();
    let models: BTreeSet<_> = configs.iter().flat_map(|config| &config.models).collect();
    if configs.iter().any(|config| config.is_from_onnx_models) {
        lines.push(FROM_ONNX_MODELS.to_owned());
    } else if !models.is_empty() {
        lines.push("# Generated from model/s:".to_owned());
    }
    lines.extend(models.iter().map(|path| format!("# - {}", human::printable(path.as_bytes()))));
    if let Some(types) = global_types(configs, report) {
        lines.push(format!("{GLOBAL_TYPES}{}", join(types, ",")));
    }
    if configs.iter().any(Config::requires_all_ops) {
        lines.push(ALL_OPS.to_owned());
    } else {
        lines.extend(op_lines(configs, report));
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// A global list would limit the ops of a config that has none, so all must have one.
fn global_types<'a>(configs: &'a [Config], report: &Report) -> Option<BTreeSet<&'a String>> {
    let lists = configs.iter().filter_map(|config| config.global_types.as_ref());
    let union: BTreeSet<_> = lists.flatten().collect();
    let needs_more = |config: &Config| {
        config.global_types.is_none()
            && (config.requires_all_ops() || config.mentions().next().is_some())
    };
    if !union.is_empty() && configs.iter().any(needs_more) {
        report.note(
            "only some configs have global types, which would limit the others' ops; \
             the union leaves them out, and keeps every type of those configs' ops",
        );
        return None;
    }
    Some(union).filter(|union| !union.is_empty())
}

fn op_lines(configs: &[Config], report: &Report) -> Vec<String> {
    let mut lines: BTreeMap<(&str, i64), Vec<String>> = BTreeMap::new();
    let mut widened = Vec::new();
    for ((domain, op), mentions) in by_op(configs.iter().flat_map(Config::mentions)) {
        let types = OpTypes::union(&mentions);
        if types.is_none() && OpTypes::last(&mentions).is_some() && processor(domain, op).is_some()
        {
            widened.push(op);
        }
        let entry = op.to_owned() + &types.map(|types| types.to_json()).unwrap_or_default();
        let opsets: BTreeSet<_> = mentions.iter().flat_map(|mention| mention.opsets).collect();
        for &opset in opsets {
            lines.entry((domain, opset)).or_default().push(entry.clone());
        }
    }
    if !widened.is_empty() {
        let ops = widened.join(", ");
        report.note(format_args!("named both with and without types, so kept with all: {ops}"));
    }
    let lines = lines.into_iter();
    lines.map(|((domain, opset), ops)| format!("{domain};{opset};{}", ops.join(","))).collect()
}
