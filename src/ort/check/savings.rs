//! Which of `build.py`'s `--disable_*` flags some needs allow.

use super::catalog::{Catalog, Item};
use super::missing::{Coverage, Need};
use super::switches::{OP_FLAGS, TYPE_FLAGS, type_macro};

/// The flags that these sources have, that the build lacks, and that would lose nothing needed.
pub(in crate::ort) fn allowed_flags(
    catalog: &Catalog<'_>,
    needs: &[Need],
    coverage: &Coverage,
) -> Vec<String> {
    let items = || catalog.ops.values().flatten();
    let is_allowed = |name: &str| {
        let is_guarded = |item: &&Item<'_>| item.guards().any(|guard| guard.contains(name));
        let mut guarded = items().filter(is_guarded).peekable();
        catalog.switches.is_defined(name) != Some(true)
            && guarded.peek().is_some()
            && !guarded.any(|item| coverage.uses(item.id))
    };
    // A config names only some of its models' types.
    let lacks_type = |name: &str, need: &Need| match need {
        Need::Config(..) => false,
        Need::Model(model) => {
            let arguments = model.nodes.keys().flat_map(|node| node.arguments());
            let types = arguments.filter_map(|(_, kind)| kind.name());
            types.chain(model.containers.iter().copied()).all(|own| type_macro(own) != Some(name))
        }
    };
    let ops = OP_FLAGS.iter().filter(|(_, name)| is_allowed(name));
    let mut flags: Vec<String> = ops.map(|(flag, _)| (*flag).to_owned()).collect();
    let types = TYPE_FLAGS.iter().filter(|(_, name)| is_allowed(name));
    let types = types.filter(|(_, name)| needs.iter().all(|need| lacks_type(name, need)));
    let types: Vec<_> = types.map(|(value, _)| *value).collect();
    if !types.is_empty() {
        flags.push(format!("--disable_types {}", types.join(" ")));
    }
    flags
}
