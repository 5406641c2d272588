//! What ONNX and the runtime say of each op: revisions, arguments and function bodies.
//!
//! `python/onnx_schemas.py` writes the table, and describes it.

use std::sync::LazyLock;

use compact_str::CompactString;
use hashbrown::HashMap;

use super::nodes::Type;
use crate::ort::dialect::{ML, ONNX};
use crate::ort::processors::Argument;

type Text = &'static str;

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("schemas.tsv")));

#[derive(Default)]
struct Table {
    releases: Vec<Release>,
    /// By domain and op, oldest first.
    ops: HashMap<(Text, Text), Vec<Revision>>,
}

/// A release of ONNX, and the newest that it reads.
pub(in crate::ort) struct Release {
    pub version: Text,
    pub ir: i64,
    opset: i64,
    ml_opset: i64,
}

#[derive(Default)]
pub(in crate::ort) struct Revision {
    pub since: i64,
    inputs: Text,
    outputs: Text,
    /// Whether the newest runtime has a CPU kernel for any revision of the op.
    pub has_kernel: bool,
    /// Whether its body is the runtime's own, which goes with the contrib ops.
    pub is_contrib_function: bool,
    /// The first and last opset of each body, and its calls.
    bodies: Vec<(i64, i64, Text)>,
}

/// One op in a function's body.
pub(in crate::ort) struct BodyCall {
    pub op: Text,
    arguments: Text,
    conditions: Text,
}

/// The type of an argument in a body.
pub(in crate::ort) enum BodyType {
    Own(Type),
    /// That of this argument of the function.
    Like(Argument),
}

impl Table {
    fn parse(text: Text) -> Self {
        let mut table = Self::default();
        let number = |text: Text| text.parse().unwrap_or(i64::MAX);
        for line in text.lines() {
            match line.split('\t').collect::<Vec<_>>()[..] {
                ["release", version, ir, opset, ml_opset] => {
                    let [ir, opset, ml_opset] = [ir, opset, ml_opset].map(number);
                    table.releases.push(Release { version, ir, opset, ml_opset });
                }
                ["op", domain, op, since, inputs, outputs, kernel] => {
                    let (since, has_kernel) = (number(since), kernel == "yes");
                    let revision =
                        Revision { since, inputs, outputs, has_kernel, ..Revision::default() };
                    table.ops.entry((domain, op)).or_default().push(revision);
                }
                ["body", domain, op, since, first, last, calls] => {
                    if let Some(revision) = table.revision_mut((domain, op), number(since)) {
                        revision.bodies.push((number(first), number(last), calls));
                    }
                }
                ["contrib", domain, op, since, calls] => {
                    if let Some(revision) = table.revision_mut((domain, op), number(since)) {
                        revision.bodies.push((revision.since, i64::MAX, calls));
                        revision.is_contrib_function = true;
                    }
                }
                _ => {}
            }
        }
        table
    }

    fn revision_mut(&mut self, op: (Text, Text), since: i64) -> Option<&mut Revision> {
        self.ops.get_mut(&op)?.iter_mut().find(|revision| revision.since == since)
    }
}

/// The form that an op has at `opset`.
pub(in crate::ort) fn revision(domain: &str, op: &str, opset: i64) -> Option<&'static Revision> {
    let key = (domain, op);
    let revisions = TABLE.ops.get(&Key(key))?;
    revisions.iter().rfind(|revision| revision.since <= opset)
}

/// Looks up keys of the table with names that live less long.
#[derive(Hash)]
struct Key<'a>((&'a str, &'a str));

impl hashbrown::Equivalent<(Text, Text)> for Key<'_> {
    fn equivalent(&self, key: &(Text, Text)) -> bool {
        self.0 == *key
    }
}

/// The release that `1.17.0` or `1.17` names.
pub(in crate::ort) fn release(version: &str) -> Option<&'static Release> {
    let series = |version| str::split(version, '.').take(2).collect::<Vec<_>>();
    TABLE.releases.iter().find(|release| series(release.version) == series(version))
}

/// The last opset of a domain whose revisions the table has.
pub(in crate::ort) fn newest_opset(domain: &str) -> Option<i64> {
    TABLE.releases.last()?.newest_opset(domain)
}

impl Release {
    pub fn newest_opset(&self, domain: &str) -> Option<i64> {
        match domain {
            ONNX => Some(self.opset),
            ML => Some(self.ml_opset),
            _ => None,
        }
    }
}

impl Revision {
    pub fn is_function(&self) -> bool {
        !self.bodies.is_empty()
    }

    /// Each argument with its type constraint, inputs first.
    pub fn bindings(&self) -> impl Iterator<Item = (Text, Argument)> + use<> {
        let inputs = self.inputs.split(',').zip((0..).map(Argument::Input));
        let outputs = self.outputs.split(',').zip((0..).map(Argument::Output));
        inputs.chain(outputs).map(|(formal, argument)| (formal_parts(formal).0, argument))
    }

    /// The type of an output, if its constraint allows only one or an input has fixed it.
    pub(super) fn output(&self, index: usize, inputs: &[Type]) -> Type {
        let repeated = || self.outputs.rsplit(',').next().filter(|last| last.ends_with('*'));
        let Some(formal) = self.outputs.split(',').nth(index).or_else(repeated) else {
            return Type::Unknown;
        };
        let (constraint, only) = formal_parts(formal);
        let alike = self.inputs.split(',').zip(inputs);
        let alike = alike.filter(|(formal, _)| formal_parts(formal).0 == constraint);
        let alike = alike.filter(|_| !constraint.is_empty()).map(|(_, &kind)| kind);
        alike.fold(only, Type::or).or(Type::Unknown)
    }

    /// What the runtime puts in the op's place if it has no kernel for it.
    pub fn body(&self, opset: i64) -> Option<impl Iterator<Item = BodyCall> + use<>> {
        let &(_, last, calls) = self.bodies.iter().rfind(|body| body.0 <= opset)?;
        let calls = calls.split(' ').filter_map(|call| {
            let (op, rest) = call.split_once('(')?;
            let (arguments, conditions) = rest.split_once(')')?;
            Some(BodyCall { op, arguments, conditions })
        });
        (opset <= last).then_some(calls)
    }
}

/// `T=7*` as its constraint and its only type.
fn formal_parts(formal: Text) -> (Text, Type) {
    let formal = formal.trim_end_matches('*');
    let (constraint, only) = formal.split_once('=').unwrap_or((formal, ""));
    (constraint, Type::numbered(only.parse().unwrap_or(0)))
}

impl BodyCall {
    /// Whether a node with these traits makes the call. None if they are needed and not known.
    pub fn is_made(&self, traits: Option<&[CompactString]>) -> Option<bool> {
        if self.conditions.is_empty() {
            return Some(true);
        }
        let traits = traits?;
        let holds = |term: &str| {
            traits.iter().any(|own| own == term.trim_start_matches('!')) != term.starts_with('!')
        };
        Some(self.conditions.split('|').skip(1).any(|terms| terms.split('&').all(holds)))
    }

    pub fn arguments(&self) -> impl Iterator<Item = (Argument, BodyType)> {
        let (inputs, outputs) = self.arguments.split_once('>').unwrap_or_default();
        let inputs = (0..).map(Argument::Input).zip(inputs.split_terminator(','));
        let outputs = (0..).map(Argument::Output).zip(outputs.split_terminator(','));
        inputs.chain(outputs).map(|(argument, text)| {
            let number = text.trim_start_matches(['i', 'o']).parse().unwrap_or(0);
            let kind = match text.as_bytes() {
                [b'i', ..] => BodyType::Like(Argument::Input(number)),
                [b'o', ..] => BodyType::Like(Argument::Output(number)),
                b"-" => BodyType::Own(Type::Absent),
                _ => BodyType::Own(Type::numbered(number)),
            };
            (argument, kind)
        })
    }
}
