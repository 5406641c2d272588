//! The conditions of `#if` lines: following them, and working them out.

use std::rc::Rc;

use crate::ort::text::{integer, split_word};
use crate::text::lists::join;

/// Deeper nesting than this is not real source, and would cost quadratic time or the stack.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub(in crate::ort) struct Guards {
    /// For each open `#if`, the negated earlier branches and then the present one's condition.
    open: Vec<Vec<String>>,
    pub current: Rc<str>,
}

impl Guards {
    pub fn follow(&mut self, directive: &str, rest: &str) {
        let rest = join(rest.split_whitespace(), " ");
        let condition = match directive {
            "ifdef" | "elifdef" => Some(format!("defined({rest})")),
            "ifndef" | "elifndef" => Some(format!("!defined({rest})")),
            "if" | "elif" => Some(rest),
            "else" | "endif" => None,
            _ => return,
        };
        if directive == "endif" {
            self.open.pop();
        } else if directive.starts_with("if") {
            self.open.push(condition.into_iter().collect());
        } else if let Some(terms) = self.open.last_mut() {
            let earlier = terms.pop().map(|last| negated(&last));
            terms.extend(earlier.into_iter().chain(condition));
        }
        let terms: Vec<_> = self.open.iter().flatten().take(MAX_DEPTH).collect();
        let bracketed = terms.iter().map(|term| {
            if terms.len() > 1 && term.contains("||") {
                format!("({term})")
            } else {
                term.to_string()
            }
        });
        self.current = join(bracketed, " && ").into();
    }
}

fn negated(condition: &str) -> String {
    match condition.strip_prefix('!') {
        _ if condition.contains([' ', '&', '|', '=', '<', '>']) => format!("!({condition})"),
        Some(positive) => positive.to_owned(),
        None => format!("!{condition}"),
    }
}

/// Whether a guard holds. None if that hangs on a macro of which `is_defined` cannot tell.
pub(in crate::ort) fn evaluate(
    guard: &str,
    is_defined: &dyn Fn(&str) -> Option<bool>,
) -> Option<bool> {
    if guard.is_empty() { Some(true) } else { value(guard, is_defined, MAX_DEPTH) }
}

fn value(text: &str, is_defined: &dyn Fn(&str) -> Option<bool>, depth: usize) -> Option<bool> {
    let (text, depth) = (text.trim(), depth.checked_sub(1)?);
    for (operator, decisive) in [("||", true), ("&&", false)] {
        if let Some((left, right)) = split_outside_brackets(text, operator) {
            let sides = [left, right].map(|side| value(side, is_defined, depth));
            let is_decided = sides.contains(&Some(decisive));
            return if is_decided { Some(decisive) } else { sides[0].and(sides[1]) };
        }
    }
    if let Some(rest) = text.strip_prefix('!') {
        return value(rest, is_defined, depth).map(|holds| !holds);
    }
    if let Some(inner) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        return value(inner, is_defined, depth);
    }
    match split_word(text) {
        ("defined", rest) => is_defined(rest.trim_matches([' ', '(', ')'])),
        (word, "") => integer(word).map(|number| number != 0).or_else(|| is_defined(word)),
        _ => None,
    }
}

fn split_outside_brackets<'a>(text: &'a str, operator: &str) -> Option<(&'a str, &'a str)> {
    let mut depth = 0_isize;
    let (at, _) = text.char_indices().find(|&(at, character)| {
        depth += isize::from(character == '(') - isize::from(character == ')');
        depth == 0 && text[at..].starts_with(operator)
    })?;
    Some((&text[..at], &text[at + operator.len()..]))
}
