//! The file that tells the C++ kernels which types to compile.

use super::selection::Selection;
use crate::error::{Error, Result};
use crate::input::Source;
use crate::ort::dialect::constant_of;
use crate::ort::processors::Argument;
use crate::ort::text;
use crate::text::lists::join;

pub(in crate::ort) const BEGIN: &str = "@@insertion_point_begin(allowed_types)@@";
const END: &str = "@@insertion_point_end(allowed_types)@@";

/// The C++ lines for a selection's types, each with its newline.
pub(in crate::ort) fn lines(selection: &Selection) -> Vec<String> {
    if let Some(types) = &selection.global_types {
        let types = join(types, ", ");
        return vec![format!("ORT_SPECIFY_OP_KERNEL_GLOBAL_ALLOWED_TYPES({types});\n")];
    }
    let mut ops: Vec<_> = selection.typed_ops().collect();
    ops.sort_by_key(|&(domain, op, _)| (domain, op));
    let mut lines = Vec::new();
    for (domain, op, types) in ops {
        let constant = constant_of(domain).unwrap_or(domain);
        for (argument, names) in types.arguments.iter().filter(|(_, names)| !names.is_empty()) {
            let (side, index) = match argument {
                Argument::Input(index) => ("Input", index),
                Argument::Output(index) => ("Output", index),
            };
            let arguments = format!("{constant}, {op}, {side}, {index}, {}", join(names, ", "));
            lines.push(format!("ORT_SPECIFY_OP_KERNEL_ARG_ALLOWED_TYPES({arguments});\n"));
        }
    }
    lines
}

pub(in crate::ort) struct Rewritten {
    pub bytes: Vec<u8>,
    /// Whether the rest of the file was dropped, as upstream drops it, for want of an end marker.
    pub lost_its_end: bool,
}

/// Puts `lines` between the markers. With none to put, the file is copied as it is stored.
pub(in crate::ort) fn rewrite(
    stored: Vec<u8>,
    lines: &[String],
    source: &Source,
) -> Result<Rewritten> {
    if lines.is_empty() {
        return Ok(Rewritten { bytes: stored, lost_its_end: false });
    }
    let original = text::unix_newlines(text::strict(stored, source)?);
    if !original.contains(BEGIN) {
        let problem = format_args!("no line has {BEGIN}; restore the source file");
        return Err(Error::unusable(source, problem));
    }
    let (mut rewritten, mut is_inside) = (String::new(), false);
    for line in original.split_inclusive('\n') {
        if line.contains(BEGIN) {
            is_inside = true;
            rewritten.push_str(line);
            rewritten.push_str(&lines.concat());
        } else if !is_inside || line.contains(END) {
            is_inside = false;
            rewritten.push_str(line);
        }
    }
    Ok(Rewritten { bytes: rewritten.into_bytes(), lost_its_end: is_inside })
}
