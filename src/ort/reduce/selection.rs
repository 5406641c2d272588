//! The one decision: whether a config keeps a kernel.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;

use super::region::Region;
use crate::ort::config::{Config, OpTypes, Rules, by_op};
use crate::ort::dialect::Dialect;
use crate::ort::model::schema;
use crate::ort::processors::{
    Argument, Processor, also_served, component_types, processor, split_compound, upstream_type,
};
use crate::ort::scan::{Definitions, Kernel};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::ort) enum Verdict {
    Required,
    /// Required by an extended minimal build.
    Added,
    OpUnneeded,
    TypeUnneeded,
    /// The op's JSON lacks the argument that decides, at which upstream stops.
    Undecidable {
        argument: Argument,
        /// None if the op has no JSON, and only the global types.
        config_line: Option<usize>,
    },
    UnknownDomain,
    /// A form that upstream does not read.
    Unseen,
    /// It shares its lines with other code, so commenting them out would break the file.
    Inseparable,
}

impl Verdict {
    pub fn disables(self) -> bool {
        matches!(self, Self::OpUnneeded | Self::TypeUnneeded)
    }

    pub fn name(self) -> &'static str {
        if self.disables() { "disabled" } else { "kept" }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Required => "required",
            Self::Added => "added for an extended minimal build",
            Self::OpUnneeded => "op is not required",
            Self::TypeUnneeded => "type is not required",
            Self::Undecidable { .. } => "its types cannot be judged",
            Self::UnknownDomain => "unknown domain",
            Self::Unseen => "upstream does not reduce this form",
            Self::Inseparable => "shares its lines with other code",
        }
    }
}

/// What is asked of one op.
#[derive(Default)]
pub(in crate::ort) struct Wanted {
    pub opsets: BTreeSet<i64>,
    /// Only ops with a processor have types.
    pub types: Option<OpTypes>,
    types_line: Option<usize>,
    /// The opsets at which an extended minimal build adds it.
    added_at: Vec<i64>,
}

pub(in crate::ort) struct Selection {
    rules: Rules,
    requires_all_ops: bool,
    pub global_types: Option<BTreeSet<String>>,
    /// By domain, then op.
    wanted: BTreeMap<String, HashMap<String, Wanted>>,
    /// The types that each typed kernel really takes, by op and the types in its name.
    served: HashMap<(String, String), BTreeSet<&'static str>>,
}

impl Selection {
    pub fn new(config: &Config, region: &Region, rules: Rules) -> Self {
        let mut selection = Self {
            rules,
            requires_all_ops: config.requires_all_ops(),
            global_types: config.global_types.clone(),
            wanted: BTreeMap::new(),
            served: HashMap::new(),
        };
        for ((domain, op), mentions) in by_op(config.mentions()) {
            let wanted = selection.entry(domain, op);
            wanted.opsets.extend(mentions.iter().flat_map(|mention| mention.opsets));
            let typed = mentions.iter().rfind(|mention| mention.types.is_some());
            wanted.types_line = typed.map(|mention| mention.line);
            wanted.types = processor(domain, op).and_then(|_| match rules {
                Rules::Upstream => OpTypes::last(&mentions).cloned(),
                Rules::Repaired => OpTypes::union(&mentions),
            });
        }
        for added in &region.ops {
            let wanted = selection.entry(&added.domain, &added.op);
            wanted.opsets.insert(added.opset);
            wanted.added_at.push(added.opset);
        }
        if rules == Rules::Upstream {
            selection.share_opsets(config);
        }
        selection
    }

    pub fn learn_served_types(&mut self, definitions: &Definitions, dialect: &Dialect) {
        for (kernel, constraints) in definitions.all() {
            let domain = dialect.domain_label(&kernel.constant);
            let deciding = processor(domain, &kernel.op).and_then(Processor::argument);
            let deciding = deciding.unwrap_or(Argument::Input(0));
            let revision = schema::revision(domain, &kernel.op, kernel.start);
            let binding = revision.and_then(|own| own.bindings().find(|own| own.1 == deciding));
            let constraint = constraints.iter().find(|own| binding.is_some_and(|by| own.0 == by.0));
            if let (Some(named), Some((_, Some(types)))) = (&kernel.types, constraint) {
                let key = (kernel.op.to_string(), named.replace(", ", "_"));
                self.served.entry(key).or_default().extend(types);
            }
        }
    }

    /// Whether a kernel takes one of the `listed` types, though it is named for another.
    fn also_serves(&self, kernel: &Kernel, types: &str, listed: &BTreeSet<String>) -> bool {
        let read = || self.served.get(&(kernel.op.to_string(), types.replace(", ", "_")));
        self.rules == Rules::Repaired
            && (read().into_iter().flatten().copied().chain(also_served(&kernel.op, types)))
                .any(|name| listed.contains(name) && component_types(types).all(|own| own != name))
    }

    fn entry(&mut self, domain: &str, op: &str) -> &mut Wanted {
        self.wanted.entry(domain.to_owned()).or_default().entry_ref(op).or_default()
    }

    /// Upstream gives all the opsets that one line introduces a single set of ops.
    fn share_opsets(&mut self, config: &Config) {
        let mut seen = BTreeSet::new();
        for line in &config.lines {
            let is_new = |opset: &i64| seen.insert((&line.domain, *opset));
            let shared: Vec<i64> = line.opsets.iter().copied().filter(is_new).collect();
            let Some(ops) = self.wanted.get_mut(&line.domain).filter(|_| shared.len() > 1) else {
                continue;
            };
            for wanted in ops.values_mut() {
                if shared.iter().any(|opset| wanted.opsets.contains(opset)) {
                    wanted.opsets.extend(&shared);
                }
            }
        }
    }

    pub fn wanted(&self, domain: &str, op: &str) -> Option<&Wanted> {
        self.wanted.get(domain)?.get(op)
    }

    /// Each domain and op that has types of its own, in no order.
    pub fn typed_ops(&self) -> impl Iterator<Item = (&str, &str, &OpTypes)> {
        self.wanted.iter().flat_map(|(domain, ops)| {
            ops.iter().filter_map(|(op, wanted)| Some((&**domain, &**op, wanted.types.as_ref()?)))
        })
    }

    pub fn judge(&self, domain: &str, kernel: &Kernel) -> Verdict {
        let wanted = self.wanted(domain, &kernel.op);
        let lowest = wanted.and_then(|wanted| wanted.opsets.range(kernel.start..).next());
        if !self.requires_all_ops && !lowest.is_some_and(|&opset| kernel.spans(opset)) {
            return Verdict::OpUnneeded;
        }
        let added_at = wanted.map_or(&[][..], |wanted| &wanted.added_at);
        let verdict = match &kernel.types {
            Some(types) => self.judge_types(domain, kernel, wanted, types),
            None => Verdict::Required,
        };
        let is_exempt = verdict != Verdict::Required && !added_at.is_empty();
        if is_exempt || added_at.iter().any(|&opset| kernel.spans(opset)) {
            Verdict::Added
        } else {
            verdict
        }
    }

    fn judge_types(
        &self,
        domain: &str,
        kernel: &Kernel,
        wanted: Option<&Wanted>,
        types: &str,
    ) -> Verdict {
        let verdict = |passes| if passes { Verdict::Required } else { Verdict::TypeUnneeded };
        let own = wanted.and_then(|wanted| Some((wanted.types.as_ref()?, wanted.types_line)));
        if own.is_none() && self.global_types.is_none() {
            return Verdict::Required;
        }
        let by = processor(domain, &kernel.op);
        let names = self.type_names(types, by);
        let first = names.first().copied().unwrap_or_default();
        let is_always_kept = by.is_some_and(|by| by.always_keeps(first));
        let argument = match (by, self.rules) {
            (Some(Processor::Generator), Rules::Upstream) => Some(Argument::Input(0)),
            _ => by.and_then(Processor::argument),
        };
        match (own, argument) {
            (Some((own, _)), None) => verdict(own.triples.iter().any(|triple| *triple == names)),
            (Some((own, config_line)), Some(argument)) => match own.arguments.get(&argument) {
                Some(listed) => verdict(
                    is_always_kept
                        || listed.contains(first)
                        || self.also_serves(kernel, types, listed),
                ),
                None => Verdict::Undecidable { argument, config_line },
            },
            (None, Some(argument)) if Some(argument) != by.and_then(Processor::argument) => {
                Verdict::Undecidable { argument, config_line: None }
            }
            (None, _) => verdict(self.global_types.as_ref().is_some_and(|allowed| {
                let mut judged = names.iter().skip(usize::from(is_always_kept));
                judged.all(|&name| allowed.contains(name))
                    || (names.len() == 1 && self.also_serves(kernel, types, allowed))
            })),
        }
    }

    /// The types in a kernel's name. Upstream parts them only for an op that takes triples.
    fn type_names<'t>(&self, types: &'t str, by: Option<Processor>) -> Vec<&'t str> {
        match (self.rules, by) {
            (Rules::Repaired, _) => component_types(types).collect(),
            (_, Some(Processor::Triple)) => split_compound(types).map(upstream_type).collect(),
            _ => vec![upstream_type(types)],
        }
    }
}
