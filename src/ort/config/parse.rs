//! The grammar of a config.

use std::collections::BTreeSet;

use super::lines::{ALL_OPS, Config, FROM_ONNX_MODELS, GLOBAL_TYPES, OpLine, Rules};
use super::types::OpTypes;
use crate::error::{Error, Result};
use crate::input::Source;
use crate::ort::dialect::Dialect;
use crate::ort::processors::processor;
use crate::ort::text::{integer, strip};
use crate::text::human;
use crate::text::lists::join;
use crate::text::quote;

/// A line is a product, so a small file could name millions. Real ones name a few hundred.
const MAX_PAIRS: usize = 100_000;

/// What is wrong with a line, and what to do.
type Parsed<T> = Result<T, String>;

pub(super) struct Parser<'a> {
    pub source: &'a Source,
    pub dialect: &'a Dialect,
    pub rules: Rules,
    pub reads_types: bool,
}

impl Parser<'_> {
    pub fn parse(&self, text: &str) -> Result<Config> {
        let (mut config, mut pairs) = (Config::default(), 0);
        for (content, line) in text.split('\n').zip(1..) {
            self.line(&mut config, strip(content.trim_start_matches('\u{FEFF}')), line)
                .map_err(|problem| Error::unusable(format!("{}:{line}", self.source), problem))?;
            let ops = config.lines.last().filter(|last| last.line == line);
            pairs += ops.map_or(0, |ops| ops.opsets.len() * ops.ops.len());
            if pairs > MAX_PAIRS {
                let problem = format!(
                    "over {} pairs of op and opset, which is the limit; shrink it with sort -u",
                    human::count(MAX_PAIRS as i128)
                );
                return Err(Error::unusable(format!("{}:{line}", self.source), problem));
            }
        }
        Ok(config)
    }

    fn line(&self, config: &mut Config, content: &str, line: usize) -> Parsed<()> {
        config.is_from_onnx_models |= content == FROM_ONNX_MODELS;
        if content.is_empty() || content.starts_with('#') {
            return Ok(());
        }
        let code = match (self.rules, content.split_once('#')) {
            (Rules::Repaired, Some((code, _))) => strip(code),
            _ => content,
        };
        if code.contains(['\u{FFFD}', '\0']) {
            return Err("this line is not UTF-8 text; save the config as UTF-8, or give a .onnx or .ort model".to_owned());
        }
        self.code(config, code, line).map_err(|problem| {
            if code.contains('#') {
                format!("{problem} (a comment needs a line of its own, or --repair)")
            } else {
                problem
            }
        })
    }

    fn code(&self, config: &mut Config, code: &str, line: usize) -> Parsed<()> {
        if code == ALL_OPS {
            config.all_ops_line = Some(line);
            return Ok(());
        }
        let global = code.strip_prefix(GLOBAL_TYPES);
        if global.is_none() {
            config.lines.push(self.op_line(code, line)?);
        }
        if global.is_none() && !code.rsplit(';').next().is_some_and(|ops| ops.contains('{')) {
            return Ok(());
        }
        let earlier = *config.first_typed_line.get_or_insert(line);
        match (global, config.global_types.is_some()) {
            _ if !self.reads_types => Ok(()),
            (Some(_), true) => {
                Err(format!("line {earlier} already gives the global types; join the two lists"))
            }
            (Some(list), false) if earlier == line => {
                config.global_types = Some(self.global_types(list)?);
                Ok(())
            }
            (None, false) => Ok(()),
            _ => Err(format!(
                "global types and per-op types cannot be mixed (see line {earlier}); keep one kind"
            )),
        }
    }

    fn global_types(&self, list: &str) -> Parsed<BTreeSet<String>> {
        let names = list.split(';').next().unwrap_or(list).split(',').map(strip);
        let check = |name: &str| {
            if self.dialect.global_types().any(|valid| valid == name) {
                Ok(name.to_owned())
            } else {
                Err(format!(
                    "{} is no global type of dialect {}; choose from {}",
                    if name.is_empty() { "an empty item".to_owned() } else { quote::word(name) },
                    self.dialect.name(),
                    join(self.dialect.global_types(), ", ")
                ))
            }
        };
        names.map(check).collect()
    }

    fn op_line(&self, code: &str, line: usize) -> Parsed<OpLine> {
        let fields: Vec<&str> = code.split(';').map(strip).collect();
        let [domain, opsets, ops] = fields[..] else {
            let (found, fields) = (quote::word(code), fields.len());
            return Err(if code.starts_with('!') {
                format!("{found} is no directive; write {GLOBAL_TYPES}TYPES or {ALL_OPS}")
            } else {
                format!("expected 3 fields, found {fields} in {found}; write domain;opsets;ops")
            });
        };
        let opset = |text| {
            integer(text).ok_or_else(|| {
                format!(
                    "opset {} is no integer; list each one, as in 12,13",
                    quote::word(strip(text))
                )
            })
        };
        let opsets = opsets.split(',').map(opset).collect::<Parsed<_>>()?;
        Ok(OpLine { line, domain: domain.to_owned(), opsets, ops: self.ops(domain, ops)? })
    }

    fn ops(&self, domain: &str, field: &str) -> Parsed<Vec<(String, Option<OpTypes>)>> {
        let mut ops = Vec::new();
        let mut rest = field;
        while !rest.is_empty() {
            // Upstream takes a brace that starts the field for part of a name.
            let is_name = rest.len() == field.len() && rest.starts_with('{');
            let stops: &[char] = if is_name { &[','] } else { &[',', '{'] };
            let (name, tail) = rest.split_at(rest.find(stops).unwrap_or(rest.len()));
            let (op, mut types) = (strip(name), None);
            rest = tail;
            if tail.starts_with('{') {
                let length = braced_length(tail).ok_or_else(|| {
                    format!("the braces after {} do not match; close each {{", quote::word(op))
                })?;
                types = self.types(domain, op, &tail[..length])?;
                rest = &tail[length..];
            }
            // Upstream skips one character here, comma or not.
            rest = rest
                .strip_prefix(|next| next == ',' || self.rules == Rules::Upstream)
                .unwrap_or(rest);
            if !op.is_empty() {
                ops.push((op.to_owned(), types));
            }
        }
        Ok(ops)
    }

    fn types(&self, domain: &str, op: &str, json: &str) -> Parsed<Option<OpTypes>> {
        if !self.reads_types {
            return Ok(None);
        }
        let processor = processor(domain, op);
        match OpTypes::parse(json, processor) {
            Ok(types) => Ok(Some(types)),
            // Upstream never reads the JSON of such an op.
            Err(_) if processor.is_none() => Ok(None),
            Err(cause) => Err(format!(
                r#"bad JSON for {op}: {cause}; write it as {{"inputs": {{"0": ["float"]}}}}"#
            )),
        }
    }
}

/// The length up to the brace that closes the first. Like upstream, it is blind to strings.
fn braced_length(text: &str) -> Option<usize> {
    let mut depth = 0_isize;
    let last = text.bytes().position(|byte| {
        depth += isize::from(byte == b'{') - isize::from(byte == b'}');
        depth == 0
    });
    last.map(|at| at + 1)
}
