//! The config that some models need.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::check::{self, Catalog, Knowledge, Need, Role, SwitchArgs, Unit};
use super::config::{self, Config, ConfigFile, OpLine, OpTypes};
use super::dialect::{Dialect, all_types};
use super::given::Given;
use super::model::{Format, Model, Node, Type, schema};
use super::processors::{Processor, TRIPLE, processor, tracked};
use super::reduce::plan::{BuildArgs, Plan};
use super::reduce::reduction::{Reduction, SourceFile};
use super::text;
use super::tree::{self, Tree};
use crate::cli::Report;
use crate::error::Result;
use crate::input::Source;
use crate::text::lists::join;

pub(super) struct Deriver<'a> {
    pub build: &'a BuildArgs,
    pub tree: Option<&'a Tree>,
    pub dialect: &'a Dialect,
    pub report: &'a Report,
}

impl Deriver<'_> {
    pub fn read(&self, path: &Path) -> Result<Given> {
        Given::read(path, self.build.enable_type_reduction, self.report)
    }

    /// Models stand for the config that `--merge` would write for them.
    pub fn plan(&self, path: &Path) -> Result<Plan> {
        let file = match self.read(path)? {
            Given::Config(file) => file,
            Given::Models(models) => {
                let text = config::merge(&[self.config(models)?], self.report);
                ConfigFile::derived(Source::new(path), text)
            }
        };
        self.build.plan(file, self.tree, self.dialect)
    }

    pub fn config(&self, models: Vec<Model>) -> Result<Config> {
        let mut config = Config {
            is_from_onnx_models: models.iter().any(|model| model.format == Format::Onnx),
            models: models.iter().map(|model| model.label.clone()).collect(),
            ..Config::default()
        };
        let mut ops: BTreeMap<(String, String), (BTreeSet<i64>, Option<OpTypes>)> = BTreeMap::new();
        for model in &models {
            let has_types = self.build.enable_type_reduction && model.format == Format::Ort;
            for node in model.nodes.keys() {
                let key = (node.domain.to_string(), node.op.to_string());
                let (opsets, types) =
                    ops.entry(key).or_insert((BTreeSet::new(), Some(OpTypes::default())));
                opsets.insert(node.opset);
                *types =
                    types.take().filter(|_| has_types).and_then(|own| with_types_of(node, own));
            }
        }
        if config.is_from_onnx_models && self.build.enable_type_reduction {
            self.report.note(
                "the ops of .onnx models keep every type, since loading changes them; \
                 convert the models to .ort to reduce types",
            );
        }
        for (domain, op, opset) in self.added_at_load(models)? {
            let (opsets, types) = ops.entry((domain, op)).or_default();
            opsets.insert(opset);
            *types = None;
        }
        // This config is only ever merged into text, so no message cites its lines.
        let line = |((domain, op), (opsets, types))| OpLine {
            line: 0,
            domain,
            opsets: Vec::from_iter(opsets),
            ops: vec![(op, types)],
        };
        config.lines = ops.into_iter().map(line).collect();
        Ok(config)
    }

    /// The ops of functions and the Casts that .onnx models need. Only a tree can tell which.
    fn added_at_load(&self, mut models: Vec<Model>) -> Result<BTreeSet<(String, String, i64)>> {
        models.retain(|model| model.format == Format::Onnx);
        let Some(tree) = self.tree.filter(|_| !models.is_empty()) else {
            let nodes = models.iter().flat_map(|model| model.nodes.keys());
            let ops: BTreeSet<_> =
                nodes.filter(|node| may_be_replaced(node)).map(|node| &node.op).collect();
            if !ops.is_empty() {
                self.report.note(format_args!(
                    "at load the runtime may put other ops in the place of {}, as functions or \
                     for float16; with --ort-root DIR the config gets those too",
                    join(ops, ", ")
                ));
            }
            return Ok(BTreeSet::new());
        };
        let plan = Plan::of_all_ops(self.dialect)?;
        let mut units = Vec::new();
        for path in tree::registration_files("cpu") {
            let source = Source::File(tree.root.join(path));
            let file = SourceFile::new(&source, text::read_exact(&source)?, self.dialect);
            let reduction = Some(Reduction::new(&file, &plan));
            units.push(Unit { file, role: Role::Reduced, reduction });
        }
        let switches = SwitchArgs::default();
        let knowledge = Knowledge::read(tree, &switches, false, true);
        let catalog = Catalog::new(&plan, &units, &switches, &knowledge, true);
        Ok(check::missing(&catalog, &Vec::from_iter(models.into_iter().map(Need::Model))).served)
    }
}

fn may_be_replaced(node: &Node) -> bool {
    let revision = schema::revision(&node.domain, &node.op, node.opset);
    node.inputs.iter().any(|kind| kind.name() == Some("MLFloat16"))
        || revision.is_some_and(|revision| revision.is_function() && !revision.has_kernel)
}

/// Adds the types that upstream tracks. None if the op must keep every type.
fn with_types_of(node: &Node, mut types: OpTypes) -> Option<OpTypes> {
    let by = processor(&node.domain, &node.op).filter(|_| !node.is_produced)?;
    let kind = |at| node.arguments().find(|own| own.0 == at).map_or(Type::Absent, |own| own.1);
    let name = |at| all_types().find(|&known| Some(known) == kind(at).name()).map(str::to_owned);
    if by == Processor::Triple {
        types.triples.insert(TRIPLE.into_iter().map(name).collect::<Option<_>>()?);
        return Some(types);
    }
    for argument in tracked(by, &node.op) {
        if kind(argument) != Type::Absent || Some(argument) == by.argument() {
            types.arguments.entry(argument).or_default().insert(name(argument)?);
        }
    }
    Some(types)
}
