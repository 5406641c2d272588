//! The element types that a C++ expression names, through aliases, variables and functions.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::tokens::{Token, arguments};
use crate::ort::dialect::all_types;

const MAX_DEPTH: usize = 16;
/// Names that wrap a list of types without changing it.
const WRAPPERS: [&str; 6] = ["Get", "Build", "TypeList", "TypeSetUnion", "MLDataType", "Tensor"];
/// Operations on lists that add up their arguments.
const UNIONS: [&str; 5] = ["mp_push_back", "mp_push_front", "mp_append", "mp_set_union", "mp_list"];

pub(in crate::ort) type Types = BTreeSet<&'static str>;

/// What each name stands for. A name that is defined twice stands for both.
#[derive(Default)]
pub(super) struct Names<'a> {
    own: HashMap<String, Vec<&'a [Token]>>,
    outer: Option<&'a Names<'a>>,
}

impl<'a> Names<'a> {
    pub fn new(tokens: &'a [Token], outer: Option<&'a Names<'a>>) -> Self {
        let mut names = Self { own: HashMap::new(), outer };
        for at in 1..tokens.len() {
            if let Some((name, meaning)) = definition(&tokens[at - 1], &tokens[at..]) {
                names.own.entry(name).or_default().push(meaning);
            }
        }
        names
    }

    /// None if some part of it is not understood.
    pub fn types(&self, expression: &[Token]) -> Option<Types> {
        self.gather(expression, 0).filter(|types| !types.is_empty())
    }

    fn named(&self, name: &str, depth: usize) -> Option<Option<Types>> {
        let Some(meanings) = self.own.get(name) else { return self.outer?.named(name, depth) };
        let each = meanings.iter().map(|meaning| self.gather(meaning, depth + 1));
        Some(each.collect::<Option<Vec<_>>>().map(|all| all.into_iter().flatten().collect()))
    }

    fn gather(&self, expression: &[Token], depth: usize) -> Option<Types> {
        if depth > MAX_DEPTH {
            return None;
        }
        let is_local = |name| expression.windows(2).any(|pair| pair[0] == name && pair[1] == "=");
        let (mut types, mut tokens) = (Types::new(), expression);
        while let Some((word, rest)) = tokens.split_first() {
            tokens = rest;
            if let Some(element) = element(word) {
                types.insert(element);
            } else if let Some(kind) = word.strip_prefix("ORT_OP_KERNEL_ARG_") {
                let (inside, rest) = arguments(rest)?;
                types.extend(self.named(&control_key(kind, &inside)?.0, depth)??);
                tokens = rest;
            } else if word == "mp_remove" {
                let (inside, rest) = arguments(rest)?;
                let [list, gone] = inside[..] else { return None };
                types.extend(&self.gather(list, depth + 1)? - &self.gather(gone, depth + 1)?);
                tokens = rest;
            } else if word.starts_with("mp_") && !UNIONS.contains(&word.as_str()) {
                return None;
            } else if rest.first().is_some_and(|next| next == "::") || is_local(word) {
                continue;
            } else if let Some(named) = self.named(word, depth) {
                types.extend(named?);
            } else if word.starts_with(char::is_uppercase)
                && !WRAPPERS.iter().any(|wrapper| word.starts_with(wrapper))
            {
                return None;
            }
        }
        Some(types)
    }
}

fn element(word: &str) -> Option<&'static str> {
    match word {
        "string" => Some("std::string"),
        "int" => Some("int32_t"),
        "float_t" => Some("float"),
        "double_t" => Some("double"),
        _ => all_types().find(|known| *known == word || known.strip_suffix("_t") == Some(word)),
    }
}

/// The alias, variable, function or kernel's default list that is defined at the start of `tokens`.
fn definition<'a>(before: &Token, tokens: &'a [Token]) -> Option<(String, &'a [Token])> {
    let (name, rest) = tokens.split_first()?;
    let through = |tokens: &'a [Token]| Some(&tokens[..tokens.len() - arguments(tokens)?.1.len()]);
    if let Some(kind) = name.strip_prefix("ORT_SPECIFY_OP_KERNEL_ARG_DEFAULT_") {
        let (inside, _) = arguments(rest)?;
        let (key, count) = control_key(kind, &inside)?;
        let skipped: usize = inside[..count].iter().map(|item| item.len() + 1).sum();
        return Some((key, &through(rest)?[skipped..]));
    }
    // A template that turns a list into the runtime's own form adds no type.
    let is_name = name.starts_with(char::is_alphabetic) && !name.ends_with("FromTypeList");
    if !is_name || !matches!(before.as_str(), "using" | "auto" | ">" | "&" | "::") {
        return None;
    }
    let meaning = match rest.first()?.as_str() {
        "=" if before != "::" => rest[1..].split(|token| token == ";").next()?,
        "{" if before != "::" => through(rest)?,
        "(" if rest.get(1..3)? == [")", "{"] => through(&rest[2..])?,
        _ => return None,
    };
    Some((name.to_string(), meaning))
}

/// The kernel and argument that a macro of type control is about, and how many items say so.
fn control_key(kind: &str, inside: &[&[Token]]) -> Option<(String, usize)> {
    let count = if kind.ends_with("ALL_OPSETS") { 5 } else { 6 };
    Some((inside.get(..count)?.join(&Token::from(",")).concat(), count))
}
