//! The macros that name a kernel: ONNX Runtime's own, and the wrappers around them.

use hashbrown::HashMap;

use super::found::{Kernel, MAKER};
use crate::ort::text::{integer, is_word_byte, split_arguments, split_word};
use crate::text::quote;

/// The wrappers that are understood even where their `#define` is not in the input.
const CUDA_WRAPPERS: [(&str, &str); 3] = [
    ("CUDA_MS_OP_", "kMSDomain"),
    ("CUDA_ONNX_OP_", "kOnnxDomain"),
    ("CUDA_NHWC_OP_", "kMSInternalNHWCDomain"),
];
const WHOLE_ENTRY: &str = "KERNEL_CREATE_INFO";

/// These bound the work on macros that refer to themselves.
const MAX_EXPANSIONS: usize = 256;
const MAX_CALL_BYTES: usize = 4096;

/// Which arguments stand between the domain and the op.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub is_versioned: bool,
    pub types: usize,
}

impl Shape {
    /// From the middle of a macro's name, such as `VERSIONED_TWO_TYPED_`.
    pub fn named(middle: &str) -> Option<Self> {
        let rest = middle.strip_prefix("VERSIONED_");
        let counts = ["", "TYPED_", "TWO_TYPED_", "THREE_TYPED_"];
        let types = counts.iter().position(|&name| name == rest.unwrap_or(middle))?;
        Some(Self { is_versioned: rest.is_some(), types })
    }

    /// From the start version to the op.
    pub fn length(self) -> usize {
        2 + usize::from(self.is_versioned) + self.types
    }

    /// Counts the arguments from the right, as upstream does.
    pub fn kernel(self, arguments: &[&str]) -> Result<Kernel, String> {
        let Some(first) = arguments.len().checked_sub(1 + self.length()) else {
            return Err("this registration has too few arguments".to_owned());
        };
        let (before, own) = arguments.split_at(first);
        let version = |text| {
            integer(text).ok_or_else(|| format!("version {} is no integer", quote::word(text)))
        };
        Ok(Kernel {
            provider: before.last().copied().unwrap_or_default().into(),
            constant: own[0].into(),
            start: version(own[1])?,
            end: self.is_versioned.then(|| version(own[2])).transpose()?,
            types: match own[self.length() - self.types..self.length()] {
                [] => None,
                [only] => Some(only.into()),
                ref several => Some(several.join(", ").into()),
            },
            op: own[self.length()].into(),
        })
    }
}

/// `NAME(arguments)`
pub(super) struct Call<'a> {
    pub name: &'a str,
    arguments: Vec<&'a str>,
    pub rest: &'a str,
}

impl<'a> Call<'a> {
    pub fn at(text: &'a str) -> Option<Self> {
        let (name, rest) = split_word(text);
        let inside = rest.trim_start().strip_prefix('(')?;
        let close = memchr::memchr(b')', &inside.as_bytes()[..inside.len().min(MAX_CALL_BYTES)])?;
        let arguments = split_arguments(&inside[..close]);
        Some(Self { name, arguments, rest: &inside[close + 1..] })
    }
}

/// What follows `<` and an optional `class`.
pub(super) fn template_argument(after_maker: &str) -> Option<&str> {
    let argument = after_maker.trim_start().strip_prefix('<')?.trim_start();
    Some(match split_word(argument) {
        ("class", rest) => rest.trim_start(),
        _ => argument,
    })
}

struct Definition {
    parameters: Vec<String>,
    body: String,
    /// Whether it stands for whole entries of a table, rather than for a class name.
    is_entry: bool,
}

#[derive(Default)]
pub(super) struct Macros {
    defined: HashMap<String, Definition>,
}

pub(super) enum Unread {
    UnknownMacro,
    Malformed(String),
}

impl Macros {
    /// Takes what follows `#define`.
    pub fn define(&mut self, text: &str) {
        let Some(Call { name, arguments, rest }) = Call::at(text.trim_start()) else { return };
        let words = || rest.split(|next: char| !next.is_ascii() || !is_word_byte(next as u8));
        let is_entry = words().any(|word| word == MAKER || self.is_entry(word));
        // The macros that define a kernel's class mention the maker too.
        if own_shape(name).is_none() && !words().any(|word| word == "template") {
            let parameters = arguments.into_iter().map(str::to_owned).collect();
            let definition = Definition { parameters, body: rest.to_owned(), is_entry };
            self.defined.insert(name.to_owned(), definition);
        }
    }

    pub fn is_entry(&self, name: &str) -> bool {
        match self.defined.get(name) {
            Some(definition) => definition.is_entry,
            None => entry_shape(name).is_some(),
        }
    }

    pub fn kernels(&self, call: &Call<'_>) -> Result<Vec<Kernel>, Unread> {
        let mut kernels = Vec::new();
        self.expand(call, &mut kernels, &mut { MAX_EXPANSIONS })?;
        if kernels.is_empty() { Err(Unread::UnknownMacro) } else { Ok(kernels) }
    }

    fn expand(
        &self,
        call: &Call<'_>,
        into: &mut Vec<Kernel>,
        fuel: &mut usize,
    ) -> Result<(), Unread> {
        let Some(definition) = self.defined.get(call.name) else {
            into.extend(built_in(call).transpose().map_err(Unread::Malformed)?);
            return Ok(());
        };
        *fuel = fuel.checked_sub(1).ok_or(Unread::UnknownMacro)?;
        let body = definition.substitute(&call.arguments).ok_or_else(|| miscounted(call));
        let body = body.map_err(Unread::Malformed)?;
        let mut rest = body.as_str();
        while let Some(start) = rest.bytes().position(is_word_byte) {
            rest = match Call::at(&rest[start..]) {
                Some(inner) => self.expand(&inner, into, fuel).map(|()| inner.rest)?,
                None => split_word(&rest[start..]).1,
            };
        }
        Ok(())
    }
}

impl Definition {
    fn substitute(&self, arguments: &[&str]) -> Option<String> {
        let named = self.parameters.iter().take_while(|name| *name != "...").count();
        let (arguments, surplus) = arguments.split_at_checked(named)?;
        if !surplus.is_empty() && named == self.parameters.len() {
            return None;
        }
        let (mut body, mut rest) = (String::new(), self.body.as_str());
        while let Some(start) = rest.bytes().position(is_word_byte) {
            let (word, after) = split_word(&rest[start..]);
            if rest[..start].trim() != "##" {
                body.push_str(&rest[..start]);
            }
            match self.parameters.iter().position(|name| name == word) {
                Some(index) => body.push_str(arguments.get(index)?),
                None if word == "__VA_ARGS__" => body.push_str(&surplus.join(",")),
                None => body.push_str(word),
            }
            rest = after;
        }
        Some(body + rest)
    }
}

fn miscounted(call: &Call<'_>) -> String {
    format!("{} has the wrong number of arguments", call.name)
}

fn own_shape(name: &str) -> Option<Shape> {
    Shape::named(name.strip_prefix("ONNX_OPERATOR_")?.strip_suffix("KERNEL_CLASS_NAME")?)
}

fn entry_shape(name: &str) -> Option<Shape> {
    match name.strip_prefix(WHOLE_ENTRY)? {
        "" => Shape::named(""),
        ending => Shape::named(&format!("{}_", ending.strip_prefix('_')?)),
    }
}

/// None if the macro is not one that names a kernel.
fn built_in(call: &Call<'_>) -> Option<Result<Kernel, String>> {
    let Call { name, arguments, .. } = call;
    if let Some(shape) = own_shape(name) {
        let fits = arguments.len() == 2 + shape.length();
        return Some(if fits { shape.kernel(arguments) } else { Err(miscounted(call)) });
    }
    let cuda = CUDA_WRAPPERS.iter().find_map(|&(prefix, constant)| {
        let shape = Shape::named(name.strip_prefix(prefix)?.strip_suffix("CLASS_NAME")?)?;
        Some((shape, ["kCudaExecutionProvider", constant], &arguments[..]))
    });
    let (shape, start, own) = cuda.or_else(|| {
        let shape = entry_shape(name)?;
        Some(match arguments.split_last() {
            Some((&constant, own)) if own.len() == shape.length() => {
                (shape, ["kXnnpackExecutionProvider", constant], own)
            }
            // JS and WebGPU share this form, so the provider is not known.
            _ => (shape, ["", "kOnnxDomain"], &arguments[..]),
        })
    })?;
    let fits = own.len() == shape.length();
    Some(if fits { shape.kernel(&[&start, own].concat()) } else { Err(miscounted(call)) })
}
