//! The tables of a `.ort` file.

use bstr::ByteSlice;
use compact_str::CompactString;
use hashbrown::HashMap;

use super::flatbuffer::{Buffer, Place, Slot};
use super::nodes::{Model, Node, Type, domain_named};
use super::pages::{Fault, NAME_BYTES_PER_ITEM, Pages, Read, deeper};
use super::slots;
use crate::ort::processors::Argument;

pub(super) const MAGIC: &[u8] = b"ORTM";
/// Only padding and the root's offset lie between a model's end and the magic of another.
const NEXT_MAGIC_WITHIN: usize = 32;

/// The tags of a `TypeInfo`.
const TENSOR: i64 = 1;
const SEQUENCE: i64 = 2;
const MAP: i64 = 3;

/// The types of values, for a graph and for each graph around it.
type Scopes = Vec<HashMap<CompactString, Type>>;

pub(super) fn parse(pages: &mut Pages<'_>, model: &mut Model) -> Read<()> {
    let mut parser = Parser { buffer: Buffer(pages), model };
    let root = parser.buffer.root()?;
    // The first format called itself by the runtime's version.
    parser.model.version = parser.buffer.text(root, slots::ROOT_VERSION)?.parse().unwrap_or(1);
    let inner =
        parser.buffer.child(root, slots::ROOT_MODEL)?.ok_or(Fault::Damaged("it has no model"))?;
    // A writer starts at the file's end, and with these, so they are the first to be cut off.
    for text in slots::MODEL_TEXTS {
        parser.buffer.skip_bytes(inner, text)?;
    }
    for import in parser.buffer.list(inner, slots::MODEL_IMPORTS)? {
        let domain = domain_named(parser.buffer.text(import, slots::IMPORT_DOMAIN)?);
        parser
            .model
            .imports
            .insert(domain, parser.buffer.number::<8>(import, slots::IMPORT_OPSET)?);
    }
    let graph =
        parser.buffer.child(inner, slots::MODEL_GRAPH)?.ok_or(Fault::Damaged("it has no graph"))?;
    parser.graph(graph, &mut Scopes::new())?;
    if let Some(resolver) = parser.buffer.child(root, slots::ROOT_RESOLVER)? {
        parser.resolver(resolver)?;
    }
    match pages.bytes::<NEXT_MAGIC_WITHIN>(pages.reach) {
        Ok(after) if after.contains_str(MAGIC) => Err(Fault::Joined),
        _ => Ok(()),
    }
}

struct Parser<'a, 'f> {
    buffer: Buffer<'a, 'f>,
    model: &'a mut Model,
}

impl Parser<'_, '_> {
    fn graph(&mut self, graph: Place, scopes: &mut Scopes) -> Read<()> {
        deeper(scopes.len())?;
        for initialiser in self.buffer.list(graph, slots::GRAPH_INITIALISERS)? {
            self.buffer.skip_bytes(initialiser, slots::TENSOR_RAW_DATA)?;
        }
        if !self.buffer.list(graph, slots::GRAPH_SPARSE_INITIALISERS)?.is_empty() {
            self.model.containers.insert("sparsetensor");
        }
        let mut types = HashMap::new();
        for value in self.buffer.list(graph, slots::GRAPH_VALUES)? {
            types.insert(
                self.buffer.text(value, slots::VALUE_NAME)?,
                self.kind(value, slots::VALUE_TYPE, 0)?,
            );
        }
        scopes.push(types);
        for node in self.buffer.list(graph, slots::GRAPH_NODES)? {
            self.node(node, scopes)?;
        }
        scopes.pop();
        self.buffer
            .child(graph, slots::GRAPH_OPTIMISATIONS)?
            .map_or(Ok(()), |saved| self.optimisations(saved))
    }

    /// The `TypeInfo` in a slot.
    fn kind(&mut self, table: Place, at: Slot, depth: usize) -> Read<Type> {
        let Some(info) = self.buffer.child(table, at)? else { return Ok(Type::Unknown) };
        match (
            self.buffer.number::<1>(info, slots::TYPE_TAG)?,
            self.buffer.child(info, slots::TYPE_VALUE)?,
        ) {
            (TENSOR, Some(tensor)) => {
                Ok(Type::numbered(self.buffer.number::<4>(tensor, slots::TENSOR_TYPE_ELEMENT)?))
            }
            (SEQUENCE, Some(sequence)) => {
                self.kind(sequence, slots::SEQUENCE_ELEMENT, deeper(depth)?)
            }
            (MAP, _) => Ok(Type::Map),
            _ => Ok(Type::Unknown),
        }
    }

    fn node(&mut self, table: Place, scopes: &mut Scopes) -> Read<()> {
        let mut node = Node {
            domain: domain_named(self.buffer.text(table, slots::NODE_DOMAIN)?),
            opset: self.buffer.number::<4>(table, slots::NODE_SINCE)?,
            op: self.buffer.text(table, slots::NODE_OP)?,
            inputs: self.arguments(table, slots::NODE_INPUTS, scopes)?,
            outputs: self.arguments(table, slots::NODE_OUTPUTS, scopes)?,
            ..Node::default()
        };
        if node.op.is_empty() {
            return Err(Fault::Damaged("a node has no op"));
        }
        for attribute in self.buffer.list(table, slots::NODE_ATTRIBUTES)? {
            let graphs = self.buffer.list(attribute, slots::ATTRIBUTE_GRAPHS)?;
            for graph in
                self.buffer.child(attribute, slots::ATTRIBUTE_GRAPH)?.into_iter().chain(graphs)
            {
                node.has_subgraph = true;
                self.graph(graph, scopes)?;
            }
        }
        if !self.model.nodes.contains_key(&node) {
            self.model.nodes.insert(node, self.buffer.text(table, slots::NODE_NAME)?.into());
        }
        Ok(())
    }

    fn arguments(&mut self, node: Place, at: Slot, scopes: &Scopes) -> Read<Vec<Type>> {
        let names = self.buffer.list(node, at)?.into_iter();
        let type_of = |name: CompactString| {
            let known = scopes.iter().rev().filter_map(|types| types.get(&name).copied());
            if name.is_empty() { Type::Absent } else { known.fold(Type::Unknown, Type::or) }
        };
        names.map(|name| self.buffer.string(name).map(type_of)).collect()
    }

    fn optimisations(&mut self, saved: Place) -> Read<()> {
        for optimiser in self.buffer.list(saved, slots::SAVED_OPTIMISERS)? {
            for record in self.buffer.list(optimiser, slots::OPTIMISER_RECORDS)? {
                for id in self.buffer.list(record, slots::RECORD_PRODUCED_OPS)? {
                    let (domain, op, opset) = op_id(&self.buffer.string(id)?)?;
                    let node = Node { domain, op, opset, is_produced: true, ..Node::default() };
                    self.model.nodes.entry(node).or_default();
                }
            }
        }
        Ok(())
    }

    fn resolver(&mut self, resolver: Place) -> Read<()> {
        for op in self.buffer.list(resolver, slots::RESOLVER_OPS)? {
            let mut bindings = Vec::new();
            for constraint in self.buffer.list(op, slots::OP_CONSTRAINTS)? {
                let name = self.buffer.text(constraint, slots::CONSTRAINT_NAME)?;
                for argument in self.buffer.list(constraint, slots::CONSTRAINT_ARGUMENTS)? {
                    let index = self.buffer.number::<4>(argument, slots::ARGUMENT_INDEX)?;
                    let argument =
                        match self.buffer.number::<1>(argument, slots::ARGUMENT_IS_OUTPUT)? {
                            0 => Argument::Input(index),
                            _ => Argument::Output(index),
                        };
                    self.buffer.0.budget.spend(name.len() as u64 / NAME_BYTES_PER_ITEM)?;
                    bindings.push((name.clone(), argument));
                }
            }
            self.model.bindings.insert(op_id(&self.buffer.text(op, slots::OP_ID)?)?, bindings);
        }
        Ok(())
    }
}

/// `domain:op:revision`
fn op_id(id: &str) -> Read<(CompactString, CompactString, i64)> {
    let parts = id.rsplit_once(':').and_then(|(rest, revision)| {
        let (domain, op) = rest.rsplit_once(':')?;
        Some((domain_named(domain.into()), op.into(), revision.parse().ok()?))
    });
    parts.ok_or(Fault::Damaged("an op's id is not domain:op:version"))
}
