//! IREE's `flow` dialect.

use super::parts::{Parts, Window};
use super::role::{Form, Role};
use crate::mlir::syntax::dimensions;

pub(super) const FORMS: &[Form] = &[
    Form {
        names: "flow.tensor.reshape flow.tensor.bitcast",
        role: Role::Reshape,
        samples: &[(
            "%r = flow.tensor.reshape %s : tensor<2xi8> -> tensor<1x2xi8>",
            "reads %whole[4]",
        )],
    },
    Form {
        names: "flow.tensor.slice",
        role: Role::Window(slice),
        samples: &[
            (
                "%r = flow.tensor.slice %x[%c3, %c0 for %c2, %c8] : tensor<?x8xi8>{%n} -> tensor<2x8xi8>",
                "%x[3,0][2,8]",
            ),
            (
                r#"%r = "flow.tensor.slice"(%x, %n, %c3, %c0, %c2, %c8) <{operandSegmentSizes = array<i32: 1, 1, 2, 2, 0>}> : (tensor<?x8xi8>, index, index, index, index, index) -> tensor<2x8xi8>"#,
                "%x[3,0][2,8]",
            ),
        ],
    },
    Form {
        names: "flow.tensor.update",
        role: Role::Window(update),
        samples: &[
            (
                "%w = flow.tensor.update %p, %y[%c3, %c0] : tensor<2x8xi8> -> %y as tensor<?x8xi8>{%n}",
                "%y[3,0][2,8]",
            ),
            (
                r#"%w = "flow.tensor.update"(%y, %n, %c3, %c0, %p) <{operandSegmentSizes = array<i32: 1, 1, 2, 1, 0>}> : (tensor<?x8xi8>, index, index, index, tensor<2x8xi8>) -> tensor<?x8xi8>"#,
                "%y[3,0][2,8]",
            ),
        ],
    },
];

/// In generic form, the starts follow the whole and its run-time dimensions.
fn generic_starts(op: &Parts<'_>) -> Option<std::ops::Range<usize>> {
    let sizes = dimensions(op.first_type())?;
    let first = 1 + sizes.iter().filter(|size| size.is_none()).count();
    Some(first..first + sizes.len())
}

fn slice<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    let sizes = dimensions(op.last_type())?;
    let starts = if op.is_generic { generic_starts(op)? } else { 1..1 + sizes.len() };
    Some(Window::new(op.terms(starts)?, sizes, op.first_type(), op.last_type()))
}

fn update<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    let (starts, piece, whole) = if op.is_generic {
        generic_starts(op).map(|starts| (starts.clone(), starts.end, 0))?
    } else {
        (2..op.operands.len(), 0, 1)
    };
    let part = op.type_at(piece)?;
    Some(
        Window::new(op.terms(starts)?, dimensions(part)?, op.last_type(), part)
            .written(piece, whole),
    )
}
