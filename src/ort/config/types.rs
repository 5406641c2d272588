//! The JSON after an op's name.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::ort::processors::{Argument, Processor};
use crate::ort::text::integer;
use crate::text::lists::join;
use crate::text::quote;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::ort) struct OpTypes {
    /// An argument that is absent is not limited.
    pub arguments: BTreeMap<Argument, BTreeSet<String>>,
    /// OneHot's indices, values and depth.
    pub triples: BTreeSet<Vec<String>>,
}

impl OpTypes {
    pub(super) fn parse(json: &str, processor: Option<Processor>) -> Result<Self, String> {
        let json: Value = serde_json::from_str(json)
            .map_err(|error| error.to_string().replace("line 1 column", "character"))?;
        let mut types = Self::default();
        if processor == Some(Processor::Triple) {
            for triple in json.get("custom").map(items).transpose()?.unwrap_or_default() {
                types.triples.insert(names(&triple)?);
            }
            return Ok(types);
        }
        let sides = [("inputs", Argument::Input as fn(_) -> _), ("outputs", Argument::Output)];
        for (key, argument) in sides {
            let Some(lists) = json.get(key) else { continue };
            for (index, list) in lists.as_object().ok_or(format!("`{key}` is no object"))? {
                let argument = integer(index).map(argument);
                let argument =
                    argument.ok_or_else(|| format!("{} is no index", quote::word(index)))?;
                if types.arguments.insert(argument, names(list)?.into_iter().collect()).is_some() {
                    return Err(format!("{argument} is spelt in two ways"));
                }
            }
        }
        Ok(types)
    }

    /// In the layout of upstream's generator.
    pub fn to_json(&self) -> String {
        let list = |names: &mut dyn Iterator<Item = &String>| {
            format!("[{}]", join(names.map(|name| Value::from(&**name)), ", "))
        };
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for (argument, names) in &self.arguments {
            let (side, index) = match argument {
                Argument::Input(index) => (&mut inputs, index),
                Argument::Output(index) => (&mut outputs, index),
            };
            side.push(format!("\"{index}\": {}", list(&mut names.iter())));
        }
        let triples = self.triples.iter().map(|triple| list(&mut triple.iter())).collect();
        let members = [
            ("inputs", '{', inputs, '}'),
            ("outputs", '{', outputs, '}'),
            ("custom", '[', triples, ']'),
        ];
        let members = members.iter().filter(|member| !member.2.is_empty());
        let members = members.map(|(key, open, items, close)| {
            format!("\"{key}\": {open}{}{close}", items.join(", "))
        });
        format!("{{{}}}", join(members, ", "))
    }
}

/// What Python gets by iterating: a string gives its characters, and an object its keys.
fn items(value: &Value) -> Result<Vec<Value>, String> {
    match value {
        Value::Array(items) => Ok(items.clone()),
        Value::String(text) => Ok(text.chars().map(|item| item.to_string().into()).collect()),
        Value::Object(members) => Ok(members.keys().map(|key| key.as_str().into()).collect()),
        _ => Err(format!("{value} is no list")),
    }
}

fn names(list: &Value) -> Result<Vec<String>, String> {
    let name = |item: &Value| item.as_str().map(str::to_owned).ok_or(format!("{item} is no type"));
    items(list)?.iter().map(name).collect()
}
