//! One use of an op, from a model's node or a config's line, and the kernels that fit it.

use std::collections::BTreeSet;

use compact_str::CompactString;

use super::catalog::{Catalog, Item};
use crate::ort::config::Mention;
use crate::ort::dialect::ONNX;
use crate::ort::model::schema::{self, BodyCall, BodyType};
use crate::ort::model::{Format, Model, Node, Type};
use crate::ort::processors::{
    Argument, Processor, TRIPLE, also_served, component_types, processor, tracked,
};
use crate::ort::scan::Constraints;

#[derive(Clone)]
pub(super) struct Call<'a> {
    pub domain: &'a str,
    pub op: &'a str,
    pub opset: i64,
    /// The arguments that it has, inputs first. The type is None if it is not known.
    pub types: Vec<(Argument, Option<&'a str>)>,
    /// None for a config, which tells only of some arguments.
    pub format: Option<Format>,
    pub traits: Option<&'a [CompactString]>,
    pub has_subgraph: bool,
    /// The model's own word on which arguments each type constraint binds.
    bindings: Option<&'a [(CompactString, Argument)]>,
}

impl<'a> Call<'a> {
    pub fn bare(domain: &'a str, op: &'a str, opset: i64, format: Option<Format>) -> Self {
        let types = Vec::new();
        Self { domain, op, opset, types, format, traits: None, has_subgraph: false, bindings: None }
    }

    pub fn of_node(node: &'a Node, model: &'a Model) -> Self {
        let present =
            node.arguments().filter(|(_, kind)| !matches!(kind, Type::Absent | Type::Map));
        let id = (node.domain.clone(), node.op.clone(), node.opset);
        Self {
            types: present.map(|(argument, kind)| (argument, kind.name())).collect(),
            traits: Some(&node.traits),
            has_subgraph: node.has_subgraph,
            bindings: model.bindings.get(&id).map(Vec::as_slice),
            ..Self::bare(&node.domain, &node.op, node.opset, Some(model.format))
        }
    }

    /// A call for each type that a mention names, since it does not say which go together.
    pub fn typed(mention: &Mention<'a>, opset: i64) -> Vec<Self> {
        let Some(types) = mention.types else { return Vec::new() };
        let singles = types.arguments.iter().flat_map(|(&argument, names)| {
            names.iter().map(move |name| vec![(argument, Some(name.as_str()))])
        });
        let triples = types.triples.iter().map(|triple| {
            TRIPLE.into_iter().zip(triple.iter().map(|name| Some(name.as_str()))).collect()
        });
        let call = |types| Self { types, ..Self::bare(mention.domain, mention.op, opset, None) };
        singles.chain(triples).map(call).collect()
    }

    /// A call in this function's body, whose ops are all of ai.onnx.
    pub fn inner(&self, inner: &BodyCall, onnx_opset: i64) -> Self {
        let opset = if self.domain == ONNX { self.opset } else { onnx_opset };
        let types = inner.arguments().filter_map(|(argument, kind)| match kind {
            BodyType::Own(Type::Absent) => None,
            BodyType::Own(kind) => Some((argument, kind.name())),
            BodyType::Like(own) => Some((argument, self.type_at(own))),
        });
        Self {
            types: types.collect(),
            // The one function that is given its caller's attributes and optional input.
            traits: self.traits.filter(|_| inner.op == "NegativeLogLikelihoodLoss"),
            ..Self::bare(ONNX, inner.op, opset, self.format)
        }
    }

    /// The same op with one type.
    pub fn with(&self, argument: Argument, name: &'a str) -> Self {
        Self { types: vec![(argument, Some(name))], ..self.clone() }
    }

    pub fn is_tracked(&self, argument: Argument) -> bool {
        self.processor().is_some_and(|by| tracked(by, self.op).any(|own| own == argument))
    }

    pub fn processor(&self) -> Option<Processor> {
        processor(self.domain, self.op)
    }

    /// The argument whose type a typed kernel carries.
    pub fn deciding(&self) -> Argument {
        self.processor().and_then(Processor::argument).unwrap_or(Argument::Input(0))
    }

    pub fn type_at(&self, argument: Argument) -> Option<&'a str> {
        self.types.iter().find(|own| own.0 == argument)?.1
    }

    pub fn known_types(&self) -> impl Iterator<Item = (Argument, &'a str)> {
        self.types.iter().filter_map(|&(argument, name)| Some((argument, name?)))
    }

    pub fn triple(&self) -> Option<Vec<&'a str>> {
        let names = TRIPLE.iter().map(|&argument| self.type_at(argument));
        names.collect::<Option<_>>().filter(|_| self.processor() == Some(Processor::Triple))
    }

    /// The type by which a config would choose its kernel; empty if that is not known.
    pub fn main_type(&self) -> String {
        let single = || self.type_at(self.deciding()).unwrap_or_default().to_owned();
        self.triple().map_or_else(single, |triple| triple.join("/"))
    }

    /// The argument that the runtime holds against a constraint: the first that is there.
    fn bound(&self, constraint: &str) -> Option<(Argument, Option<&'a str>)> {
        let present = |argument| self.types.iter().copied().find(|own| own.0 == argument);
        match self.bindings {
            Some(own) => {
                own.iter().filter(|own| own.0 == constraint).find_map(|own| present(own.1))
            }
            None => (schema::revision(self.domain, self.op, self.opset)?.bindings())
                .filter(|own| own.0 == constraint)
                .find_map(|own| present(own.1)),
        }
    }

    /// The kernel's constraints, if they are known and can be tied to this call's arguments.
    fn constraints<'k>(&self, item: &Item<'k>) -> Option<&'k Constraints> {
        let has_bindings = || schema::revision(self.domain, self.op, self.opset).is_some();
        item.constraints.filter(|_| self.bindings.is_some() || has_bindings())
    }

    /// Whether all that decides if this kernel fits is known of the kernel.
    pub fn knows(&self, item: &Item<'_>) -> bool {
        self.constraints(item).is_some_and(|constraints| {
            constraints.iter().all(|(name, types)| types.is_some() || self.bound(name).is_none())
        })
    }

    /// Whether it is known of this call.
    pub fn is_known_to(&self, item: &Item<'_>) -> bool {
        let mut names = item.constraints.into_iter().flatten().map(|(name, _)| name);
        names.all(|name| self.bound(name).is_none_or(|(_, kind)| kind.is_some()))
    }

    /// The types of this call that a kernel's own source refuses.
    pub fn refused_by(&self, item: &Item<'_>) -> Vec<&'a str> {
        let refused = self.constraints(item).into_iter().flatten().filter_map(|(name, types)| {
            let own = self.bound(name)?.1?;
            (!types.as_ref()?.contains(own)).then_some(own)
        });
        refused.collect()
    }

    pub fn fits(&self, item: &Item<'_>) -> bool {
        self.refused_by(item).is_empty() && (self.knows(item) || self.fits_name(item))
    }

    /// Whether some kernel at the opsets of `mentions` would take these types.
    pub fn fits_at_any(&self, catalog: &Catalog<'_>, mentions: &[Mention<'_>]) -> bool {
        let opsets = mentions.iter().flat_map(|mention| mention.opsets);
        opsets.collect::<BTreeSet<_>>().into_iter().any(|&opset| {
            let serving = catalog.serving(self.domain, self.op, opset);
            !Self { opset, ..self.clone() }.fitting(&serving).is_empty()
        })
    }

    /// Without a kernel's source, only the types in its name tell.
    fn fits_name(&self, item: &Item<'_>) -> bool {
        let Some(types) = &item.kernel.types else { return true };
        let (first, own) = (component_types(types).next(), self.type_at(self.deciding()));
        match (self.triple(), first.zip(own)) {
            (Some(triple), _) => component_types(types).eq(triple),
            (None, None) => true,
            (None, Some((first, own))) if self.processor().is_some() => {
                first == own || also_served(self.op, first) == Some(own)
            }
            (None, Some((first, _))) => self.known_types().any(|(_, own)| own == first),
        }
    }

    /// The kernels that would run it. A provider cannot register a type twice, so where it has a
    /// typed kernel for it, its untyped one is for other types.
    pub fn fitting<'k>(&self, serving: &[Item<'k>]) -> Vec<Item<'k>> {
        let fitting = || serving.iter().copied().filter(|item| self.fits(item));
        let gives_way = |own: &Item<'_>| {
            own.kernel.types.is_none()
                && !self.knows(own)
                && self.type_at(self.deciding()).is_some()
                && fitting().any(|Item { kernel, .. }| {
                    kernel.types.is_some() && kernel.provider == own.kernel.provider
                })
        };
        let found: Vec<_> = fitting().filter(|item| !gives_way(item)).collect();
        // For most ops nothing says which argument the type in a name belongs to.
        if found.is_empty() && self.processor().is_none() {
            serving.iter().copied().filter(|item| !self.knows(item)).collect()
        } else {
            found
        }
    }
}
