//! Which untyped kernels obey the overrides file, and which types they keep regardless.

use crate::ort::processors::Argument;
use crate::ort::scan::Kernel;
use crate::ort::scan::tokens::{Token, arguments};
use crate::ort::text::integer;

const PREFIX: &str = "ORT_SPECIFY_OP_KERNEL_ARG_";

/// One `ORT_SPECIFY_OP_KERNEL_ARG_...` line in a kernel's source.
struct Declaration {
    constant: String,
    op: String,
    argument: Argument,
    since: i64,
    required: Required,
}

enum Required {
    Nothing,
    Types(Vec<String>),
    /// A named list, which in every release is the kernel's whole default list.
    Everything,
}

#[derive(Default)]
pub(in crate::ort) struct TypeControl {
    declarations: Vec<Declaration>,
}

impl TypeControl {
    pub fn learn(&mut self, source: &[Token]) {
        self.declarations.extend((0..source.len()).filter_map(|at| declaration(&source[at..])));
    }

    pub(super) fn is_known(&self) -> bool {
        !self.declarations.is_empty()
    }

    /// Whether a type that the overrides leave out is really gone from a kernel.
    /// Without the kernels' sources, it must be assumed so.
    pub(super) fn removes(&self, kernel: &Kernel, argument: Argument, name: &str) -> bool {
        let own = self.declarations.iter().filter(|own| {
            own.constant == kernel.constant && own.op == kernel.op && own.argument == argument
        });
        let is_required = |own: &Declaration| match &own.required {
            _ if own.since > kernel.start => false,
            Required::Nothing => false,
            Required::Types(names) => names.iter().any(|required| required == name),
            Required::Everything => true,
        };
        let own: Vec<_> = own.collect();
        let obeys = !own.is_empty() && kernel.provider == "kCpuExecutionProvider";
        !self.is_known() || (obeys && !own.into_iter().any(is_required))
    }
}

/// `KIND(provider, domain, op, [opset,] Input, index, types...)`
fn declaration(tokens: &[Token]) -> Option<Declaration> {
    let kind = tokens[0].strip_prefix(PREFIX)?;
    let words = Vec::from_iter(arguments(&tokens[1..])?.0.iter().map(|item| item.concat()));
    let mut arguments = words.iter().map(String::as_str).skip(1);
    let (constant, op) = (arguments.next()?.to_owned(), arguments.next()?.to_owned());
    let since = if kind.ends_with("ALL_OPSETS") { 0 } else { integer(arguments.next()?)? };
    let argument = match (arguments.next()?, integer(arguments.next()?)?) {
        ("Input", index) => Argument::Input(index),
        (_, index) => Argument::Output(index),
    };
    let required = match kind.trim_end_matches("_ALL_OPSETS") {
        "REQUIRED_TYPES" => Required::Types(arguments.map(str::to_owned).collect()),
        "REQUIRED_TYPE_LIST" => Required::Everything,
        _ => Required::Nothing,
    };
    Some(Declaration { constant, op, argument, since, required })
}
