//! The messages of a `.onnx` file, by the field numbers of `onnx.proto`.

use std::collections::BTreeMap;

use compact_str::CompactString;

use super::nodes::{Model, Type, domain_named};
use super::pages::{Fault, Pages, Read, deeper};
use super::protobuf::Value::{Bytes, Number};
use super::protobuf::{Span, field, text};

/// A longer string attribute is data, and chooses nothing.
const MAX_CHOICE_BYTES: u64 = 64;

/// A value's name and declared type.
pub(super) type Declared = (CompactString, Type);

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Operation>,
    pub inputs: Vec<Declared>,
    pub outputs: Vec<Declared>,
    /// Initialisers and inner values.
    pub values: Vec<Declared>,
}

#[derive(Default)]
pub(super) struct Operation {
    pub name: CompactString,
    pub callee: Callee,
    pub inputs: Vec<CompactString>,
    pub outputs: Vec<CompactString>,
    pub attributes: Vec<Attribute>,
}

#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Callee {
    pub domain: CompactString,
    pub op: CompactString,
    pub overload: CompactString,
}

#[derive(Default)]
pub(super) struct Attribute {
    pub name: CompactString,
    pub setting: Setting,
    pub graphs: Vec<Graph>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) enum Setting {
    #[default]
    Other,
    Integer(i64),
    Text(CompactString),
    /// A tensor, or a type.
    Typed(Type),
    /// In a function, the caller's attribute of this name.
    Reference(CompactString),
}

#[derive(Default)]
pub(super) struct Function {
    pub body: Graph,
    pub defaults: Vec<Attribute>,
    pub imports: BTreeMap<CompactString, i64>,
}

pub(super) type Functions = BTreeMap<Callee, Function>;

/// Fills in all of `model` but its nodes.
pub(super) fn parse(pages: &mut Pages<'_>, model: &mut Model) -> Read<(Graph, Functions)> {
    let mut message = 0..pages.length;
    let mut parser = Parser { pages, model };
    let (mut graph, mut functions) = (None, Functions::new());
    while let Some(found) = field(parser.pages, &mut message)? {
        match found {
            (1, Number(_)) if parser.model.version != 0 => return Err(Fault::Joined),
            (1, Number(version)) => parser.model.version = version,
            (7, Bytes(span)) => parser.graph(span, graph.get_or_insert_default(), 0)?,
            (8, Bytes(span)) => {
                let (domain, opset) = parser.import(span)?;
                parser.model.imports.insert(domain, opset);
            }
            (25, Bytes(span)) => functions.extend([parser.function(span)?]),
            _ => {}
        }
    }
    let graph = graph.ok_or(Fault::Damaged("it has no graph"))?;
    if parser.model.imports.is_empty() {
        return Err(Fault::Damaged("it imports no opset, as if it were cut short after its graph"));
    }
    Ok((graph, functions))
}

struct Parser<'a, 'f> {
    pages: &'a mut Pages<'f>,
    model: &'a mut Model,
}

impl Parser<'_, '_> {
    fn import(&mut self, mut message: Span) -> Read<(CompactString, i64)> {
        let (mut domain, mut opset) = (CompactString::default(), 0);
        while let Some(found) = field(self.pages, &mut message)? {
            match found {
                (1, Bytes(span)) => domain = text(self.pages, span)?,
                (2, Number(version)) => opset = version,
                _ => {}
            }
        }
        Ok((domain_named(domain), opset))
    }

    fn function(&mut self, mut message: Span) -> Read<(Callee, Function)> {
        let (mut callee, mut function) = (Callee::default(), Function::default());
        while let Some(found) = field(self.pages, &mut message)? {
            let (number, Bytes(span)) = found else { continue };
            match number {
                1 => callee.op = text(self.pages, span)?,
                4 => function.body.inputs.push((text(self.pages, span)?, Type::Unknown)),
                5 => function.body.outputs.push((text(self.pages, span)?, Type::Unknown)),
                7 => function.body.nodes.push(self.node(span, 0)?),
                9 => function.imports.extend([self.import(span)?]),
                10 => callee.domain = text(self.pages, span)?,
                11 => function.defaults.push(self.attribute(span, 0)?),
                12 => function.body.values.push(self.value(span)?),
                13 => callee.overload = text(self.pages, span)?,
                _ => {}
            }
        }
        Ok((Callee { domain: domain_named(callee.domain), ..callee }, function))
    }

    fn graph(&mut self, mut message: Span, graph: &mut Graph, depth: usize) -> Read<()> {
        while let Some(found) = field(self.pages, &mut message)? {
            let (number, Bytes(span)) = found else { continue };
            match number {
                1 => graph.nodes.push(self.node(span, depth)?),
                5 => graph.values.push(self.tensor(span)?),
                11 => graph.inputs.push(self.value(span)?),
                12 => graph.outputs.push(self.value(span)?),
                13 => graph.values.push(self.value(span)?),
                15 => graph.values.push(self.sparse_tensor(span)?),
                _ => {}
            }
        }
        Ok(())
    }

    fn node(&mut self, mut message: Span, depth: usize) -> Read<Operation> {
        let mut node = Operation::default();
        while let Some(found) = field(self.pages, &mut message)? {
            let (number, Bytes(span)) = found else { continue };
            match number {
                1 => node.inputs.push(text(self.pages, span)?),
                2 => node.outputs.push(text(self.pages, span)?),
                3 => node.name = text(self.pages, span)?,
                4 => node.callee.op = text(self.pages, span)?,
                5 => node.attributes.push(self.attribute(span, depth)?),
                7 => node.callee.domain = text(self.pages, span)?,
                8 => node.callee.overload = text(self.pages, span)?,
                _ => {}
            }
        }
        if node.callee.op.is_empty() {
            return Err(Fault::Damaged("a node has no op"));
        }
        node.callee.domain = domain_named(node.callee.domain);
        Ok(node)
    }

    fn attribute(&mut self, mut message: Span, depth: usize) -> Read<Attribute> {
        const KIND_INTEGER: i64 = 2;
        self.pages.budget.spend(1)?;
        let (mut own, mut reference) = (Attribute::default(), CompactString::default());
        while let Some(found) = field(self.pages, &mut message)? {
            match found {
                (1, Bytes(span)) => own.name = text(self.pages, span)?,
                (3, Number(number)) => own.setting = Setting::Integer(number),
                // A writer of proto3 leaves out a zero.
                (20, Number(KIND_INTEGER)) if own.setting == Setting::Other => {
                    own.setting = Setting::Integer(0);
                }
                (4, Bytes(span)) if span.end - span.start <= MAX_CHOICE_BYTES => {
                    own.setting = Setting::Text(text(self.pages, span)?);
                }
                (5, Bytes(span)) => own.setting = Setting::Typed(self.tensor(span)?.1),
                (14, Bytes(span)) => own.setting = Setting::Typed(self.kind(span, 0)?),
                (22, Bytes(span)) => own.setting = Setting::Typed(self.sparse_tensor(span)?.1),
                (21, Bytes(span)) => reference = text(self.pages, span)?,
                (6 | 11, Bytes(span)) => {
                    self.pages.budget.spend(1)?;
                    let mut graph = Graph::default();
                    self.graph(span, &mut graph, deeper(depth)?)?;
                    own.graphs.push(graph);
                }
                _ => {}
            }
        }
        if !reference.is_empty() {
            own.setting = Setting::Reference(reference);
        }
        Ok(own)
    }

    fn tensor(&mut self, mut message: Span) -> Read<Declared> {
        self.pages.budget.spend(1)?;
        let mut declared = (CompactString::default(), Type::Unknown);
        while let Some(found) = field(self.pages, &mut message)? {
            match found {
                (2, Number(number)) => declared.1 = Type::numbered(number),
                (8, Bytes(span)) => declared.0 = text(self.pages, span)?,
                _ => {}
            }
            // What follows may be millions of numbers or strings, each a field.
            if !declared.0.is_empty() && declared.1 != Type::Unknown {
                break;
            }
        }
        Ok(declared)
    }

    fn sparse_tensor(&mut self, mut message: Span) -> Read<Declared> {
        self.model.containers.insert("sparsetensor");
        while let Some(found) = field(self.pages, &mut message)? {
            if let (1, Bytes(values)) = found {
                return self.tensor(values);
            }
        }
        Err(Fault::Damaged("a sparse tensor has no values"))
    }

    fn value(&mut self, mut message: Span) -> Read<Declared> {
        self.pages.budget.spend(1)?;
        let mut declared = (CompactString::default(), Type::Unknown);
        while let Some(found) = field(self.pages, &mut message)? {
            match found {
                (1, Bytes(span)) => declared.0 = text(self.pages, span)?,
                (2, Bytes(span)) => declared.1 = self.kind(span, 0)?,
                _ => {}
            }
        }
        Ok(declared)
    }

    /// A `TypeProto`. The first field of each of its forms is an element type, or another type.
    fn kind(&mut self, mut message: Span, depth: usize) -> Read<Type> {
        while let Some(found) = field(self.pages, &mut message)? {
            let (form @ (1 | 4 | 5 | 8 | 9), Bytes(mut inner)) = found else { continue };
            match form {
                5 => return Ok(Type::Map),
                8 => self.model.containers.extend(["sparsetensor"]),
                9 => self.model.containers.extend(["optional"]),
                _ => {}
            }
            while let Some(found) = field(self.pages, &mut inner)? {
                match found {
                    (1, Number(number)) => return Ok(Type::numbered(number)),
                    (1, Bytes(span)) => return self.kind(span, deeper(depth)?),
                    _ => {}
                }
            }
        }
        Ok(Type::Unknown)
    }
}
