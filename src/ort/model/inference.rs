//! Walks a `.onnx` graph through its subgraphs and local functions, working out each value's type.

use std::collections::BTreeMap;

use compact_str::{CompactString, format_compact};
use hashbrown::HashMap;

use super::nodes::{Model, Node, Type};
use super::onnx::{Callee, Function, Functions, Graph, Operation, Setting};
use super::pages::{Budget, Read, deeper};
use super::schema::{self, Revision};

/// An op's attributes, with a function's references replaced.
type Settings<'a> = BTreeMap<&'a str, &'a Setting>;

pub(super) fn walk(graph: &Graph, functions: &Functions, model: &mut Model) -> Read<()> {
    let mut walker = Walker { model, functions, budget: Budget::new(), calls: HashMap::new() };
    walker.graph(graph, &[], &Scope::default(), 0).map(drop)
}

struct Walker<'a> {
    model: &'a mut Model,
    functions: &'a Functions,
    budget: Budget,
    /// The outputs of each call so far, since functions that call each other twice multiply.
    calls: HashMap<(&'a Callee, Vec<Type>, Settings<'a>), Vec<Type>>,
}

#[derive(Default)]
struct Scope<'a, 's> {
    types: HashMap<&'a str, Type>,
    outer: Option<&'s Scope<'a, 's>>,
    /// The function that this is part of, with its caller's attributes.
    call: Option<(&'a Function, &'s Settings<'a>)>,
}

impl Scope<'_, '_> {
    fn type_of(&self, name: &str) -> Type {
        match (self.types.get(name), self.outer) {
            _ if name.is_empty() => Type::Absent,
            (Some(&own), _) => own,
            (None, Some(outer)) => outer.type_of(name),
            (None, None) => Type::Unknown,
        }
    }

    /// The types of a node's outputs. What the model declares comes before what we inferred.
    fn declared_or(&self, outputs: &[CompactString], inferred: Vec<Type>) -> Vec<Type> {
        let inferred = inferred.into_iter().chain(std::iter::repeat(Type::Unknown));
        let types = outputs.iter().zip(inferred).map(|(name, own)| match self.types.get(&**name) {
            _ if name.is_empty() => Type::Absent,
            Some(declared) => declared.or(own),
            None => own,
        });
        types.collect()
    }
}

impl<'a> Walker<'a> {
    /// Returns the types of the graph's outputs.
    fn graph(
        &mut self,
        graph: &'a Graph,
        given: &[Type],
        outer: &Scope<'a, '_>,
        depth: usize,
    ) -> Read<Vec<Type>> {
        let mut scope = Scope { types: HashMap::new(), outer: Some(outer), call: outer.call };
        let given = graph.inputs.iter().zip(given).map(|((name, _), &kind)| (name.as_str(), kind));
        scope.types.extend(given);
        for (name, kind) in graph.values.iter().chain(&graph.inputs).chain(&graph.outputs) {
            self.budget.spend(1)?;
            if *kind != Type::Unknown {
                scope.types.insert(name, *kind);
            }
        }
        for operation in &graph.nodes {
            let outputs = self.operation(operation, &scope, depth)?;
            scope.types.extend(operation.outputs.iter().map(CompactString::as_str).zip(outputs));
        }
        Ok(graph.outputs.iter().map(|(name, _)| scope.type_of(name)).collect())
    }

    fn operation(
        &mut self,
        operation: &'a Operation,
        scope: &Scope<'a, '_>,
        depth: usize,
    ) -> Read<Vec<Type>> {
        let Operation { callee, inputs, outputs, attributes, name } = operation;
        self.budget.spend((1 + inputs.len() + outputs.len() + attributes.len()) as u64)?;
        let Callee { domain, op, .. } = callee;
        let inputs: Vec<_> = inputs.iter().map(|name| scope.type_of(name)).collect();
        let settings = settings_of(operation, scope);
        let opset = self.opset(callee, scope);
        let revision = schema::revision(domain, op, opset);
        // The runtime prefers an op that it knows to a local function of the same name.
        let function = self.functions.get(callee).filter(|_| revision.is_none());
        let mut inner = Vec::new();
        for graph in attributes.iter().flat_map(|attribute| &attribute.graphs) {
            inner =
                self.graph(graph, &subgraph_inputs(op, opset, &inputs), scope, deeper(depth)?)?;
        }
        let made = match function {
            Some(function) => self.call(callee, function, &inputs, settings.clone(), depth)?,
            None => inferred(op, revision, &inputs, &settings, &inner, outputs.len()),
        };
        let outputs = scope.declared_or(outputs, made);
        if function.is_none() {
            let is_function = revision.is_some_and(Revision::is_function);
            let node = Node {
                domain: domain.clone(),
                op: op.clone(),
                opset,
                traits: if is_function { traits(&inputs, &outputs, &settings) } else { Vec::new() },
                inputs,
                outputs: outputs.clone(),
                has_subgraph: attributes.iter().any(|attribute| !attribute.graphs.is_empty()),
                is_produced: false,
            };
            self.model.nodes.entry(node).or_insert_with(|| name.to_string());
        }
        Ok(outputs)
    }

    /// For a domain that is not imported, the runtime takes the newest version that it has.
    fn opset(&self, Callee { domain, op, .. }: &Callee, scope: &Scope<'_, '_>) -> i64 {
        let own = || scope.call.and_then(|(function, _)| function.imports.get(domain));
        let newest = || schema::revision(domain, op, i64::MAX).map_or(1, |newest| newest.since);
        self.model.imports.get(domain).or_else(own).copied().unwrap_or_else(newest)
    }

    fn call(
        &mut self,
        callee: &'a Callee,
        function: &'a Function,
        inputs: &[Type],
        mut settings: Settings<'a>,
        depth: usize,
    ) -> Read<Vec<Type>> {
        self.budget.spend((function.defaults.len() + function.body.inputs.len()) as u64)?;
        for default in &function.defaults {
            settings.entry(&default.name).or_insert(&default.setting);
        }
        let mut inputs = inputs.to_vec();
        inputs.resize(function.body.inputs.len(), Type::Absent);
        let key = (callee, inputs, settings);
        if let Some(outputs) = self.calls.get(&key) {
            return Ok(outputs.clone());
        }
        let scope = Scope { call: Some((function, &key.2)), ..Scope::default() };
        let outputs = self.graph(&function.body, &key.1, &scope, deeper(depth)?)?;
        self.calls.insert(key, outputs.clone());
        Ok(outputs)
    }
}

fn settings_of<'a>(operation: &'a Operation, scope: &Scope<'a, '_>) -> Settings<'a> {
    let resolved = operation.attributes.iter().filter_map(|attribute| {
        let setting = match &attribute.setting {
            Setting::Reference(name) => *scope.call?.1.get(name.as_str())?,
            own => own,
        };
        Some((attribute.name.as_str(), setting))
    });
    resolved.collect()
}

fn subgraph_inputs(op: &str, opset: i64, inputs: &[Type]) -> Vec<Type> {
    const COUNTER_AND_CONDITION: [Type; 2] = [Type::INT64, Type::BOOL];
    let after = |count| inputs.iter().copied().skip(count);
    match op {
        "Loop" => COUNTER_AND_CONDITION.into_iter().chain(after(2)).collect(),
        // The first Scan starts with the lengths of its sequences.
        "Scan" => after(usize::from(opset < 9)).collect(),
        "SequenceMap" => inputs.to_vec(),
        _ => Vec::new(),
    }
}

/// `inner` holds the outputs of the op's subgraph.
fn inferred(
    op: &str,
    revision: Option<&Revision>,
    inputs: &[Type],
    settings: &Settings<'_>,
    inner: &[Type],
    count: usize,
) -> Vec<Type> {
    match (op, revision) {
        (_, None) => Vec::new(),
        ("If" | "Scan" | "SequenceMap", _) => inner.to_vec(),
        ("Loop", _) => inner.iter().copied().skip(1).collect(),
        (_, Some(revision)) => (0..count)
            .map(|index| revision.output(index, inputs).or(unbound(op, index, inputs, settings)))
            .collect(),
    }
}

/// The type of an output that shares its constraint with no input.
fn unbound(op: &str, index: usize, inputs: &[Type], settings: &Settings<'_>) -> Type {
    let input =
        |index: usize| inputs.get(index).copied().unwrap_or(Type::Unknown).or(Type::Unknown);
    match (op, chosen_type(index, settings)) {
        ("ZipMap", _) => Type::Map,
        (_, Some(chosen)) => chosen,
        ("QuantizeLinear", _) => Type::UINT8,
        ("Multinomial", _) => Type::INT32,
        ("DequantizeLinear" | "RMSNormalization" | "SimplifiedLayerNormalization", _)
            if index == 0 =>
        {
            input(1)
        }
        ("LayerNormalization", _) if index == 0 => input(1),
        (
            "ConstantOfShape" | "RandomNormal" | "RandomUniform" | "SequenceEmpty" | "HannWindow"
            | "HammingWindow" | "BlackmanWindow" | "MelWeightMatrix" | "LayerNormalization",
            _,
        ) => Type::FLOAT,
        (
            "RandomNormalLike" | "RandomUniformLike" | "Bernoulli" | "EyeLike" | "Optional"
            | "OptionalGetElement" | "SequenceConstruct" | "SequenceAt" | "SplitToSequence"
            | "ConcatFromSequence",
            _,
        ) => input(0),
        _ => Type::Unknown,
    }
}

/// The type that an attribute chooses for an output.
fn chosen_type(index: usize, settings: &Settings<'_>) -> Option<Type> {
    settings.iter().find_map(|(&name, setting)| match (name, setting) {
        ("to" | "dtype" | "output_dtype" | "output_datatype", &&Setting::Integer(number))
        | ("stash_type", &&Setting::Integer(number))
            if number > 0 && (name != "stash_type" || index > 0) =>
        {
            Some(Type::numbered(number))
        }
        ("value" | "sparse_value" | "values_tensor" | "type", &&Setting::Typed(kind)) => Some(kind),
        _ => match name.strip_prefix("value").or(name.strip_prefix("classlabels"))? {
            "_float" | "_floats" | "s_floats" => Some(Type::FLOAT),
            "_int" | "_ints" | "_int64s" | "s_int64s" => Some(Type::INT64),
            "_string" | "_strings" | "s_strings" => Some(Type::STRING),
            _ => None,
        },
    })
}

fn traits(inputs: &[Type], outputs: &[Type], settings: &Settings<'_>) -> Vec<CompactString> {
    let mut traits = Vec::new();
    for (side, types) in [('i', inputs), ('o', outputs)] {
        let present = types.iter().enumerate().filter(|(_, kind)| **kind != Type::Absent);
        traits.extend(present.map(|(index, _)| format_compact!("{side}{index}")));
    }
    if inputs.first() == Some(&Type::FLOAT) {
        traits.push("float".into());
    }
    for (&name, setting) in settings {
        traits.push(name.into());
        match setting {
            Setting::Text(choice) => traits.push(format_compact!("{name}={choice}")),
            Setting::Integer(0) => traits.push(format_compact!("{name}=0")),
            _ => {}
        }
    }
    traits
}
