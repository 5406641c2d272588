//! A C++ source as the words and signs that one build compiles, with its own macros expanded.

use compact_str::{CompactString, format_compact};
use hashbrown::HashMap;

use super::guard::Guards;
use super::mask::code_only;
use crate::ort::text::{is_word_byte, split_word};

/// These bound the work on macros that refer to themselves.
const MAX_TOKENS: usize = 2_000_000;
const MAX_DEPTH: usize = 16;

pub(in crate::ort) type Token = CompactString;

struct Macro {
    /// None for a macro without brackets.
    parameters: Option<Vec<Token>>,
    body: Vec<Token>,
}

/// `is_compiled` judges the condition of the `#if` lines around some code.
pub(in crate::ort) fn compiled(text: &str, is_compiled: &dyn Fn(&str) -> bool) -> Vec<Token> {
    let code = code_only(text).replace("\\\n", " ");
    let mut expander = Expander { macros: HashMap::new(), fuel: MAX_TOKENS };
    let (mut guards, mut is_live) = (Guards::default(), true);
    let (mut done, mut pending) = (Vec::new(), Vec::new());
    for line in code.lines() {
        let Some(directive) = line.trim_start().strip_prefix('#') else {
            pending.extend(split(line).filter(|_| is_live));
            continue;
        };
        match split_word(directive.trim_start()) {
            ("define", rest) if is_live => {
                expander.expand(&std::mem::take(&mut pending), &mut done, 0);
                expander.define(rest.trim_start());
            }
            (directive, rest) => {
                guards.follow(directive, rest);
                is_live = is_compiled(&guards.current);
            }
        }
    }
    expander.expand(&pending, &mut done, 0);
    done
}

fn split(mut rest: &str) -> impl Iterator<Item = Token> {
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let length = match rest.as_bytes() {
            [] => return None,
            [first, ..] if is_word_byte(*first) => split_word(rest).0.len(),
            [b'#', b'#', ..] | [b':', b':', ..] => 2,
            _ => rest.chars().next()?.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        Some(token.into())
    })
}

/// The items between the bracket that starts `tokens` and its partner, and what follows that.
pub(in crate::ort) fn arguments(tokens: &[Token]) -> Option<(Vec<&[Token]>, &[Token])> {
    let (open, close) = match tokens.first()?.as_str() {
        "(" => ("(", ")"),
        "<" => ("<", ">"),
        "{" => ("{", "}"),
        _ => return None,
    };
    let (mut items, mut start, mut depth) = (Vec::new(), 1, 0_usize);
    for (at, token) in tokens.iter().enumerate() {
        depth = depth + usize::from(token == open) - usize::from(token == close);
        if depth == 0 || (depth == 1 && token == ",") {
            items.push(&tokens[start..at]);
            start = at + 1;
        }
        if depth == 0 {
            return Some((items, &tokens[start..]));
        }
    }
    None
}

struct Expander {
    macros: HashMap<Token, Macro>,
    fuel: usize,
}

impl Expander {
    fn define(&mut self, text: &str) {
        let (name, rest) = split_word(text);
        let tokens: Vec<_> = split(rest).collect();
        let own = match arguments(&tokens).filter(|_| rest.starts_with('(')) {
            Some((parameters, body)) => Macro {
                parameters: Some(parameters.iter().map(|name| name.concat().into()).collect()),
                body: body.to_vec(),
            },
            None => Macro { parameters: None, body: tokens },
        };
        self.macros.insert(name.into(), own);
    }

    fn expand(&mut self, mut tokens: &[Token], into: &mut Vec<Token>, depth: usize) {
        while let Some((first, rest)) = tokens.split_first() {
            let own = self.macros.get(first).filter(|_| depth < MAX_DEPTH && self.fuel > 0);
            match own.and_then(|own| own.replace(rest)) {
                Some((replaced, rest)) => {
                    self.fuel = self.fuel.saturating_sub(1 + replaced.len());
                    self.expand(&replaced, into, depth + 1);
                    tokens = rest;
                }
                None => {
                    into.push(first.clone());
                    tokens = rest;
                }
            }
        }
    }
}

impl Macro {
    /// Takes what follows the macro's name. Returns its replacement, and what follows the call.
    fn replace<'a>(&self, after: &'a [Token]) -> Option<(Vec<Token>, &'a [Token])> {
        let Some(parameters) = &self.parameters else { return Some((self.body.clone(), after)) };
        let (given, rest) = arguments(after).filter(|_| after[0] == "(")?;
        let surplus = || given.get(parameters.len() - 1..).unwrap_or_default();
        let mut replaced: Vec<Token> = Vec::new();
        for (at, token) in self.body.iter().enumerate().filter(|(_, token)| **token != "##") {
            let start = replaced.len();
            match parameters.iter().position(|name| name == token) {
                Some(index) => replaced.extend_from_slice(given.get(index)?),
                None if token == "__VA_ARGS__" => {
                    replaced.extend(surplus().join(&Token::from(",")))
                }
                None => replaced.push(token.clone()),
            }
            if start > 0 && start < replaced.len() && self.body[at - 1] == "##" {
                let second = replaced.remove(start);
                replaced[start - 1] = format_compact!("{}{second}", replaced[start - 1]);
            }
        }
        Some((replaced, rest))
    }
}
