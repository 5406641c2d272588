//! ONNX, as onnx-mlir prints it and as it stands behind `torch.operator`.

use super::parts::{Join, Parts, Window, from_end};
use super::role::{Form, Role};
use crate::mlir::nest::Term;
use crate::mlir::syntax::dimensions;

pub(super) const FORMS: &[Form] = &[
    Form {
        names: "onnx.Constant",
        role: Role::Constant,
        samples: &[("%r = onnx.Constant dense<5> : tensor<1xi64>", "%d[5]")],
    },
    Form {
        names: "onnx.Reshape onnx.Squeeze onnx.Unsqueeze onnx.Expand onnx.Flatten onnx.Identity onnx.Cast",
        role: Role::Reshape,
        samples: &[(
            r#"%r = "onnx.Unsqueeze"(%s, %c0) : (tensor<2xi8>, tensor<1xi64>) -> tensor<1x2xi8>"#,
            "reads %whole[4]",
        )],
    },
    Form {
        names: "onnx.Slice",
        role: Role::Window(slice),
        samples: &[
            (
                r#"%r = "onnx.Slice"(%x, %c3, %c7, %c0, %c2) : (tensor<9x8xi8>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<2x8xi8>"#,
                "%x[3,0][2,8][2,1]",
            ),
            (
                r#"%k = onnx.Constant dense<[-3, 0]> : tensor<2xi64> %r = "onnx.Slice"(%x, %k, %e, %no, %no) : (tensor<9x8xi8>, tensor<2xi64>, tensor<2xi64>, none, none) -> tensor<2x8xi8>"#,
                "%x[6,0][2,8][1,1]",
            ),
            (
                r#"%r = "onnx.Slice"(%x, %i, %j, %k) : (tensor<9x8xi8>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<2x8xi8>"#,
                "%x[?,0][2,8]",
            ),
        ],
    },
    Form {
        names: "onnx.Gather",
        role: Role::Window(gather),
        samples: &[(
            r#"%r = "onnx.Gather"(%x, %c3) {axis = 1 : si64} : (tensor<9x8xi8>, tensor<i64>) -> tensor<9xi8>"#,
            "%x[0,3][9,1]",
        )],
    },
    Form {
        names: "onnx.Concat",
        role: Role::Join(concat),
        samples: &[(
            r#"%w = "onnx.Concat"(%p, %q, %p) {axis = -2 : si64} : (tensor<2x8xi8>, tensor<2x8xi8>, tensor<2x8xi8>) -> tensor<6x8xi8>"#,
            "concat_run x3 steps 2,0",
        )],
    },
];

/// The operands are the data, starts, ends, axes and steps. The last two may be absent.
fn slice<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    let (whole, sizes) = (dimensions(op.first_type())?, dimensions(op.last_type())?);
    let [Some(count)] = dimensions(op.type_at(1)?)?[..] else { return None };
    let count = usize::try_from(count).ok().filter(|count| *count <= sizes.len())?;
    let optional =
        |operand| op.type_at(operand).and_then(dimensions).and(op.vector(operand, count));
    let numbers = |axes: Vec<Term>| axes.into_iter().map(Term::number).collect();
    let axes: Vec<i64> = match optional(3).map(numbers) {
        None => (0..count as i64).collect(),
        Some(Some(axes)) => axes,
        // The types still show which one axis was cut.
        Some(None) if count == 1 => (0..)
            .zip(whole.iter().zip(&sizes))
            .filter(|(_, (a, b))| a != b)
            .map(|(axis, _)| axis)
            .collect(),
        Some(None) => return None,
    };
    let steps = optional(4).unwrap_or(vec![Term::ONE; count]);
    let window =
        (axes.len() == count).then(|| Window::corner(sizes, op.first_type(), op.last_type()))?;
    let mut moves = axes.into_iter().zip(op.vector(1, count)?).zip(steps);
    moves.try_fold(window, |window, ((axis, start), step)| window.moved(axis, start, step))
}

/// Only a gather of one index is a slice, as `x[i]` is.
fn gather<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    dimensions(op.type_at(1)?).filter(|index| index.iter().all(|size| *size == Some(1)))?;
    let (axis, mut sizes) = (op.number("axis").unwrap_or(0), dimensions(op.first_type())?);
    let dropped = from_end(axis, sizes.len())?;
    sizes[dropped] = Some(1);
    Window::corner(sizes, op.first_type(), op.last_type()).moved(axis, op.term(1)?, Term::ONE)
}

fn concat(op: &Parts<'_>) -> Option<Join> {
    op.number("axis").map(Join::along)
}
