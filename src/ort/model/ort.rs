//! The tables of a `.ort` file, by the slots of `ort.fbs`.

use bstr::ByteSlice;
use compact_str::CompactString;
use hashbrown::HashMap;

use super::flatbuffer::{Buffer, Place};
use super::nodes::{Model, Node, Type, domain_named};
use super::pages::{Fault, Pages, Read, deeper};
use crate::ort::processors::Argument;

pub(super) const MAGIC: &[u8] = b"ORTM";
/// Only padding and the root's offset lie between a model's end and the magic of another.
const NEXT_MAGIC_WITHIN: usize = 32;

/// The types of values, for a graph and for each graph around it.
type Scopes = Vec<HashMap<CompactString, Type>>;

pub(super) fn parse(pages: &mut Pages<'_>, model: &mut Model) -> Read<()> {
    let mut parser = Parser { buffer: Buffer(pages), model };
    let root = parser.buffer.root()?;
    // The first format called itself by the runtime's version.
    parser.model.version = parser.buffer.text(root, 0)?.parse().unwrap_or(1);
    let inner = parser.buffer.child(root, 1)?.ok_or(Fault::Damaged("it has no model"))?;
    // A writer starts at the file's end, and with these, so they are the first to be cut off.
    for producer_version_domain_or_doc in [2, 3, 4, 6, 8] {
        parser.buffer.skip_bytes(inner, producer_version_domain_or_doc)?;
    }
    for import in parser.buffer.list(inner, 1)? {
        let domain = domain_named(parser.buffer.text(import, 0)?);
        parser.model.imports.insert(domain, parser.buffer.number::<8>(import, 1)?);
    }
    let graph = parser.buffer.child(inner, 7)?.ok_or(Fault::Damaged("it has no graph"))?;
    parser.graph(graph, &mut Scopes::new())?;
    if let Some(resolver) = parser.buffer.child(root, 3)? {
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
        for initialiser in self.buffer.list(graph, 0)? {
            self.buffer.skip_bytes(initialiser, 4)?;
        }
        if !self.buffer.list(graph, 7)?.is_empty() {
            self.model.containers.insert("sparsetensor");
        }
        let mut types = HashMap::new();
        for value in self.buffer.list(graph, 1)? {
            types.insert(self.buffer.text(value, 0)?, self.kind(value, 2, 0)?);
        }
        scopes.push(types);
        for node in self.buffer.list(graph, 2)? {
            self.node(node, scopes)?;
        }
        scopes.pop();
        self.buffer.child(graph, 8)?.map_or(Ok(()), |saved| self.optimisations(saved))
    }

    /// The `TypeInfo` in a slot.
    fn kind(&mut self, table: Place, slot: u64, depth: usize) -> Read<Type> {
        let Some(info) = self.buffer.child(table, slot)? else { return Ok(Type::Unknown) };
        match (self.buffer.number::<1>(info, 1)?, self.buffer.child(info, 2)?) {
            (1, Some(tensor)) => Ok(Type::numbered(self.buffer.number::<4>(tensor, 0)?)),
            (2, Some(sequence)) => self.kind(sequence, 0, deeper(depth)?),
            (3, _) => Ok(Type::Map),
            _ => Ok(Type::Unknown),
        }
    }

    fn node(&mut self, table: Place, scopes: &mut Scopes) -> Read<()> {
        let mut node = Node {
            domain: domain_named(self.buffer.text(table, 2)?),
            opset: self.buffer.number::<4>(table, 3)?,
            op: self.buffer.text(table, 5)?,
            inputs: self.arguments(table, 8, scopes)?,
            outputs: self.arguments(table, 9, scopes)?,
            ..Node::default()
        };
        if node.op.is_empty() {
            return Err(Fault::Damaged("a node has no op"));
        }
        for attribute in self.buffer.list(table, 10)? {
            let graphs = self.buffer.list(attribute, 12)?;
            for graph in self.buffer.child(attribute, 7)?.into_iter().chain(graphs) {
                node.has_subgraph = true;
                self.graph(graph, scopes)?;
            }
        }
        if !self.model.nodes.contains_key(&node) {
            self.model.nodes.insert(node, self.buffer.text(table, 0)?.into());
        }
        Ok(())
    }

    fn arguments(&mut self, node: Place, slot: u64, scopes: &Scopes) -> Read<Vec<Type>> {
        let names = self.buffer.list(node, slot)?.into_iter();
        let type_of = |name: CompactString| {
            let known = scopes.iter().rev().filter_map(|types| types.get(&name).copied());
            if name.is_empty() { Type::Absent } else { known.fold(Type::Unknown, Type::or) }
        };
        names.map(|name| self.buffer.string(name).map(type_of)).collect()
    }

    fn optimisations(&mut self, saved: Place) -> Read<()> {
        for optimiser in self.buffer.list(saved, 0)? {
            for record in self.buffer.list(optimiser, 1)? {
                for id in self.buffer.list(record, 3)? {
                    let (domain, op, opset) = op_id(&self.buffer.string(id)?)?;
                    let node = Node { domain, op, opset, is_produced: true, ..Node::default() };
                    self.model.nodes.entry(node).or_default();
                }
            }
        }
        Ok(())
    }

    fn resolver(&mut self, resolver: Place) -> Read<()> {
        for op in self.buffer.list(resolver, 0)? {
            let mut bindings = Vec::new();
            for constraint in self.buffer.list(op, 1)? {
                let name = self.buffer.text(constraint, 0)?;
                for argument in self.buffer.list(constraint, 1)? {
                    let index = self.buffer.number::<4>(argument, 1)?;
                    let argument = match self.buffer.number::<1>(argument, 0)? {
                        0 => Argument::Input(index),
                        _ => Argument::Output(index),
                    };
                    self.buffer.0.budget.spend(name.len() as u64 / 64)?;
                    bindings.push((name.clone(), argument));
                }
            }
            self.model.bindings.insert(op_id(&self.buffer.text(op, 0)?)?, bindings);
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
