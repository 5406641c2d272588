//! Tensors, and the buffers that they become.

use super::parts::{Join, Parts, Window};
use super::role::{Form, Role};
use crate::mlir::syntax::Access::{Read, Write};
use crate::mlir::syntax::element_type;

pub(super) const FORMS: &[Form] = &[
    Form { names: "builtin.module", role: Role::Module, samples: &[] },
    Form {
        names: "tensor.extract_slice memref.subview",
        role: Role::Strided(Read),
        samples: &[(
            "%r = tensor.extract_slice %x[%c1] [2] [3] : tensor<9xi8> to tensor<2xi8>",
            "%x[1][2][3]",
        )],
    },
    Form {
        names: "tensor.insert_slice",
        role: Role::Strided(Write),
        samples: &[(
            "%w = tensor.insert_slice %s into %y[1] [2] [3] : tensor<2xi8> into tensor<9xi8>",
            "%y[1][2][3]",
        )],
    },
    Form {
        names: "tensor.cast memref.cast",
        role: Role::Cast,
        samples: &[("%r = tensor.cast %s : tensor<2xi8> to tensor<?xi8>", "extract_to_insert")],
    },
    Form {
        names: "memref.copy",
        role: Role::Copy,
        samples: &[("memref.copy %p, %s : memref<2xi8> to memref<2xi8>", "writes %whole[4]")],
    },
    Form {
        names: "linalg.copy",
        role: Role::LinalgCopy,
        samples: &[(
            "linalg.copy ins(%p : memref<2xi8>) outs(%s : memref<2xi8>)",
            "writes %whole[4]",
        )],
    },
    Form {
        names: "tensor.expand_shape tensor.collapse_shape tensor.reshape",
        role: Role::Reshape,
        samples: &[(
            "%r = tensor.expand_shape %s [[0, 1]] output_shape [1, 2] : tensor<2xi8> into tensor<1x2xi8>",
            "reads %whole[4]",
        )],
    },
    Form {
        names: "tensor.extract vector.extractelement",
        role: Role::Window(extract),
        samples: &[
            ("%r = tensor.extract %x[%c3, %c1] : tensor<9x8xi8>", "%x[3,1][1,1]"),
            (
                r#"%r = "tensor.extract"(%x, %c3, %c1) : (tensor<9x8xi8>, index, index) -> i8"#,
                "%x[3,1][1,1]",
            ),
        ],
    },
    Form {
        names: "tensor.insert vector.insertelement",
        role: Role::Window(insert),
        samples: &[
            ("%w = tensor.insert %p into %y[%c3, %c1] : tensor<9x8xi8>", "%y[3,1][1,1]"),
            (
                r#"%w = "tensor.insert"(%p, %y, %c3, %c1) : (i8, tensor<9x8xi8>, index, index) -> tensor<9x8xi8>"#,
                "%y[3,1][1,1]",
            ),
        ],
    },
    Form {
        names: "tensor.concat",
        role: Role::Join(concat),
        samples: &[
            (
                "%w = tensor.concat dim(0) %p, %q, %p : (tensor<2x8xi8>, tensor<2x8xi8>, tensor<2x8xi8>) -> tensor<6x8xi8>",
                "concat_run x3 steps 2,0",
            ),
            (
                r#"%w = "tensor.concat"(%p, %q, %p) <{dim = 0 : i64}> : (tensor<2x8xi8>, tensor<2x8xi8>, tensor<2x8xi8>) -> tensor<6x8xi8>"#,
                "concat_run x3 steps 2,0",
            ),
        ],
    },
];

fn extract<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    Window::row(op.terms_from(1)?, op.first_type(), element_type(op.first_type())?)
}

fn insert<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    Some(
        Window::row(op.terms_from(2)?, op.last_type(), element_type(op.last_type())?)?
            .written(0, 1),
    )
}

fn concat(op: &Parts<'_>) -> Option<Join> {
    op.number("dim").map(Join::along)
}
