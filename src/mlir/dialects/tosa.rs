//! TOSA.

use super::parts::{Join, Parts, Window, known};
use super::role::{Form, Role};
use crate::mlir::syntax::dimensions;

pub(super) const FORMS: &[Form] = &[
    Form {
        names: "tosa.const tosa.const_shape",
        role: Role::Constant,
        samples: &[
            (
                "%r = tosa.const_shape {values = dense<5> : tensor<1xindex>} : () -> !tosa.shape<1>",
                "%d[5]",
            ),
            (
                "%r = tosa.const_shape values(dense<5> : tensor<1xindex>) : () -> !tosa.shape<1>",
                "%d[5]",
            ),
        ],
    },
    Form {
        names: "tosa.reshape tosa.identity",
        role: Role::Reshape,
        samples: &[(
            "%r = tosa.reshape %s, %shape : (tensor<2xi8>, !tosa.shape<2>) -> tensor<1x2xi8>",
            "reads %whole[4]",
        )],
    },
    Form {
        names: "tosa.slice",
        role: Role::Window(slice),
        samples: &[
            (
                "%k = tosa.const_shape {values = dense<[3, 0]> : tensor<2xindex>} : () -> !tosa.shape<2> %r = tosa.slice %x, %k, %size : (tensor<9x8xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x8xi8>",
                "%x[3,0][2,8]",
            ),
            (
                r#"%r = "tosa.slice"(%x) <{size = array<i64: 2, 8>, start = array<i64: 3, 0>}> : (tensor<9x8xi8>) -> tensor<2x8xi8>"#,
                "%x[3,0][2,8]",
            ),
        ],
    },
    Form {
        names: "tosa.concat",
        role: Role::Join(concat),
        samples: &[
            (
                "%w = tosa.concat %p, %q, %p {axis = 0 : i32} : (tensor<2x8xi8>, tensor<2x8xi8>, tensor<2x8xi8>) -> tensor<6x8xi8>",
                "concat_run x3 steps 2,0",
            ),
            (
                "%w = tosa.concat %p, %q, %p axis(0) : (tensor<2x8xi8>, tensor<2x8xi8>, tensor<2x8xi8>) -> tensor<6x8xi8>",
                "concat_run x3 steps 2,0",
            ),
        ],
    },
];

/// Before TOSA 1.0, the start was an attribute.
fn slice<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    let sizes = dimensions(op.last_type())?;
    let starts = op.vector(1, sizes.len()).or_else(|| known(op.numbers("start")?))?;
    Some(Window::new(starts, sizes, op.first_type(), op.last_type()))
}

fn concat(op: &Parts<'_>) -> Option<Join> {
    op.number("axis").map(Join::along)
}
