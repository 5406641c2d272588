//! StableHLO, which JAX and PyTorch/XLA print, and its forerunner MHLO.

use super::parts::{Join, Parts, Window, known};
use super::role::{Form, Role};
use crate::mlir::syntax::{Tokens, dimensions};
use crate::text::Cursor;

pub(super) const FORMS: &[Form] = &[
    Form {
        names: "stablehlo.constant mhlo.constant",
        role: Role::Constant,
        samples: &[
            ("%r = stablehlo.constant dense<5> : tensor<i32>", "%d[5]"),
            (
                r#"%r = "stablehlo.constant"() <{value = dense<5> : tensor<i32>}> : () -> tensor<i32>"#,
                "%d[5]",
            ),
        ],
    },
    Form {
        names: "stablehlo.reshape stablehlo.broadcast_in_dim stablehlo.convert mhlo.reshape mhlo.broadcast_in_dim mhlo.convert",
        role: Role::Reshape,
        samples: &[
            ("%r = stablehlo.reshape %s : (tensor<2xi8>) -> tensor<1x2xi8>", "reads %whole[4]"),
            (
                "%r = stablehlo.broadcast_in_dim %c3, dims = [] : (tensor<i32>) -> tensor<1xi32>",
                "%d[3]",
            ),
        ],
    },
    Form {
        names: "stablehlo.slice mhlo.slice",
        role: Role::Window(slice),
        samples: &[
            (
                "%r = stablehlo.slice %x [1:5:2, 0:8] : (tensor<9x8xi8>) -> tensor<2x8xi8>",
                "%x[1,0][2,8][2,1]",
            ),
            (
                r#"%r = "stablehlo.slice"(%x) <{limit_indices = array<i64: 5, 8>, start_indices = array<i64: 1, 0>, strides = array<i64: 2, 1>}> : (tensor<9x8xi8>) -> tensor<2x8xi8>"#,
                "%x[1,0][2,8][2,1]",
            ),
            (
                r#"%r = "mhlo.slice"(%x) {start_indices = dense<[1, 0]> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} : (tensor<9x8xi8>) -> tensor<2x8xi8>"#,
                "%x[1,0][2,8][1,1]",
            ),
        ],
    },
    Form {
        names: "stablehlo.dynamic_slice mhlo.dynamic_slice",
        role: Role::Window(dynamic_slice),
        samples: &[
            (
                "%r = stablehlo.dynamic_slice %x, %c3, %c0, sizes = [2, 8] : (tensor<9x8xi8>, tensor<i32>, tensor<i32>) -> tensor<2x8xi8>",
                "%x[3,0][2,8]",
            ),
            (
                r#"%r = "stablehlo.dynamic_slice"(%x, %c3, %c0) <{slice_sizes = array<i64: 2, 8>}> : (tensor<9x8xi8>, tensor<i32>, tensor<i32>) -> tensor<2x8xi8>"#,
                "%x[3,0][2,8]",
            ),
        ],
    },
    Form {
        names: "stablehlo.dynamic_update_slice mhlo.dynamic_update_slice",
        role: Role::Window(update_slice),
        samples: &[
            (
                "%w = stablehlo.dynamic_update_slice %y, %p, %c3, %c0 : (tensor<9x8xi8>, tensor<2x8xi8>, tensor<i32>, tensor<i32>) -> tensor<9x8xi8>",
                "%y[3,0][2,8]",
            ),
            (
                r#"%w = "stablehlo.dynamic_update_slice"(%y, %p, %c3, %c0) : (tensor<9x8xi8>, tensor<2x8xi8>, tensor<i32>, tensor<i32>) -> tensor<9x8xi8>"#,
                "%y[3,0][2,8]",
            ),
        ],
    },
    Form {
        names: "stablehlo.scatter mhlo.scatter",
        role: Role::Window(scatter),
        samples: &[(
            r#"%w = "stablehlo.scatter"(%y, %c3, %p) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [1], scatter_dims_to_operand_dims = [1]>}> ({ stablehlo.return %new : tensor<i8> }) : (tensor<9x8xi8>, tensor<1xi32>, tensor<9xi8>) -> tensor<9x8xi8>"#,
            "%y[0,3][9,1]",
        )],
    },
    Form {
        names: "stablehlo.concatenate mhlo.concatenate",
        role: Role::Join(concatenate),
        samples: &[
            (
                "%w = stablehlo.concatenate %p, %q, %p, dim = 0 : (tensor<2x8xi8>, tensor<2x8xi8>, tensor<2x8xi8>) -> tensor<6x8xi8>",
                "concat_run x3 steps 2,0",
            ),
            (
                r#"%w = "stablehlo.concatenate"(%p, %q, %p) <{dimension = 0 : i64}> : (tensor<2x8xi8>, tensor<2x8xi8>, tensor<2x8xi8>) -> tensor<6x8xi8>"#,
                "concat_run x3 steps 2,0",
            ),
        ],
    },
];

fn slice<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    let sizes = dimensions(op.last_type())?;
    let (starts, strides) = if op.is_generic {
        (op.numbers_of("start_indices", sizes.len())?, op.numbers_of("strides", sizes.len())?)
    } else {
        ranges(Cursor::after(op.text, "[")?)?
    };
    let window = Window::new(known(starts)?, sizes, op.first_type(), op.last_type());
    Some(Window { strides: known(strides)?, ..window })
}

/// The starts and strides of `0:8:2, 1:3]`.
fn ranges(mut text: Cursor<'_>) -> Option<(Vec<i64>, Vec<i64>)> {
    let (mut starts, mut strides) = (Vec::new(), Vec::new());
    while !text.eat(b']') {
        starts.push(text.integer()?);
        text.need(b':').and_then(|()| text.integer())?;
        strides.push(if text.eat(b':') { text.integer()? } else { 1 });
        text.eat(b',');
    }
    Some((starts, strides))
}

fn dynamic_slice<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    Some(Window::new(
        op.terms_from(1)?,
        dimensions(op.last_type())?,
        op.first_type(),
        op.last_type(),
    ))
}

fn update_slice<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    let piece = op.type_at(1)?;
    Some(Window::new(op.terms_from(2)?, dimensions(piece)?, op.first_type(), piece).written(1, 0))
}

/// Only a scatter to one place is a slice, as `x.at[i].set(row)` is.
fn scatter<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    let [whole, indices, piece, _] = op.types[..] else { return None };
    let axes = op.numbers("scatter_dims_to_operand_dims").unwrap_or_default();
    let count =
        dimensions(indices)?.into_iter().try_fold(1_i64, |count, size| count.checked_mul(size?));
    if count? != axes.len() as i64 {
        return None;
    }
    let (dropped, piece_sizes) =
        (op.numbers("inserted_window_dims").unwrap_or_default(), dimensions(piece)?);
    let mut kept = op.numbers("update_window_dims").unwrap_or_default().into_iter();
    let size = |axis: usize| {
        if dropped.contains(&(axis as i64)) {
            Some(Some(1))
        } else {
            piece_sizes.get(usize::try_from(kept.next()?).ok()?).copied()
        }
    };
    let sizes = (0..dimensions(whole)?.len()).map(size).collect::<Option<_>>()?;
    let mut window = Window::corner(sizes, whole, piece);
    for (axis, start) in axes.iter().zip(op.vector(1, axes.len())?) {
        *window.offsets.get_mut(usize::try_from(*axis).ok()?)? = start;
    }
    Some(window.written(2, 0))
}

fn concatenate(op: &Parts<'_>) -> Option<Join> {
    op.number(if op.is_generic { "dimension" } else { "dim" }).map(Join::along)
}
