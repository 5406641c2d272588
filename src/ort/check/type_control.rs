//! Which untyped kernels obey the overrides file, and which types they keep regardless.

use std::fs;

use super::switches::SwitchArgs;
use crate::ort::processors::Argument;
use crate::ort::scan::{Guards, Kernel, code_only};
use crate::ort::text::{integer, split_word};
use crate::ort::tree::Tree;

const PREFIX: &str = "ORT_SPECIFY_OP_KERNEL_ARG_";
const SOURCES: [&str; 2] =
    ["onnxruntime/core/providers/cpu/**/*.cc", "onnxruntime/core/providers/cpu/**/*.h"];

/// One `ORT_SPECIFY_OP_KERNEL_ARG_...` line in a kernel's source.
struct Declaration {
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
    pub fn read(tree: &Tree, switches: &SwitchArgs) -> Self {
        let files = SOURCES.iter().flat_map(|pattern| tree.matching(pattern));
        let mut declarations = Vec::new();
        for text in files.filter_map(|file| fs::read_to_string(file).ok()) {
            if text.contains(PREFIX) {
                declarations.extend(compiled_declarations(&text, switches));
            }
        }
        Self { declarations }
    }

    pub(super) fn is_known(&self) -> bool {
        !self.declarations.is_empty()
    }

    /// Whether a type that the overrides leave out is really gone from a kernel.
    /// Without the kernels' sources, it must be assumed so.
    pub(super) fn removes(&self, kernel: &Kernel, argument: Argument, name: &str) -> bool {
        let own =
            self.declarations.iter().filter(|own| own.op == kernel.op && own.argument == argument);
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

fn compiled_declarations(text: &str, switches: &SwitchArgs) -> Vec<Declaration> {
    let (mut guards, mut compiled) = (Guards::default(), String::new());
    for line in text.split_inclusive('\n') {
        if let Some(directive) = line.trim_start().strip_prefix('#') {
            let (directive, rest) = split_word(directive.trim_start());
            guards.follow(directive, &code_only(rest));
        } else if switches.usually_allow(&guards.current) != Some(false) {
            compiled.push_str(line);
        }
    }
    code_only(&compiled).split(PREFIX).skip(1).filter_map(declaration).collect()
}

/// `KIND(provider, domain, op, [opset,] Input, index, types...)`
fn declaration(text: &str) -> Option<Declaration> {
    let (kind, rest) = split_word(text);
    let (inside, _) = rest.strip_prefix('(')?.split_once(')')?;
    let mut arguments = inside.split(',').map(str::trim).skip(2);
    let op = arguments.next()?.to_owned();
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
    Some(Declaration { op, argument, since, required })
}
