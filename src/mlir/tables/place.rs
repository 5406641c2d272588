//! Where something is, in words.

use std::sync::Arc;

use crate::mlir::dump::Dump;
use crate::mlir::scan::Stage;

const LONGEST_PATH: usize = 64;

/// ` in @f after cse (dump 3)`, or as much of that as is known.
pub(crate) fn within(function: &Option<Arc<str>>, dump: &Dump) -> String {
    function.as_ref().map(|name| format!(" in @{name}")).unwrap_or_default() + &moment(dump)
}

pub(crate) fn moment(dump: &Dump) -> String {
    match (&dump.header, dump.number) {
        (Some(header), Some(number)) => match header.stage {
            Stage::Failed => format!(" after {} failed (dump {number})", header.pass),
            stage => format!(" {} {} (dump {number})", stage.name(), header.pass),
        },
        (None, Some(number)) => format!(" (input {number})"),
        _ => String::new(),
    }
}

/// A long path loses its first folders. It would be broken within a word, such as a pass's name.
pub(super) fn file_name(dump: &Dump) -> String {
    let path = if &*dump.file == "-" { "standard input" } else { &dump.file };
    let mut endings = path.match_indices('/').map(|(at, _)| &path[at..]);
    let shortest = endings.clone().next_back().filter(|_| path.len() > LONGEST_PATH);
    match shortest {
        Some(name) => format!("…{}", endings.find(|end| end.len() < LONGEST_PATH).unwrap_or(name)),
        None => path.to_owned(),
    }
}

/// ` of FILE`, where there are several.
pub(super) fn of_file(dumps: &[Dump], dump: &Dump) -> String {
    let is_alone = dumps.iter().all(|other| other.file == dump.file);
    if is_alone { String::new() } else { format!(" of {}", file_name(dump)) }
}

pub(super) fn lines(first: u64, last: u64) -> String {
    if first == last { format!("line {first}") } else { format!("lines {first}-{last}") }
}
