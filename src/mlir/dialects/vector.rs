//! The `vector` dialect.

use super::parts::{Parts, Window, known};
use super::role::{Form, Role};
use crate::mlir::nest::Term;
use crate::mlir::syntax::{dimensions, element_type};

pub(super) const FORMS: &[Form] = &[
    Form {
        names: "vector.shape_cast vector.broadcast vector.splat",
        role: Role::Reshape,
        samples: &[(
            "%r = vector.shape_cast %s : vector<2xi8> to vector<1x2xi8>",
            "reads %whole[4]",
        )],
    },
    Form {
        names: "vector.extract",
        role: Role::Window(extract),
        samples: &[
            ("%r = vector.extract %x[%c3, 2] : i8 from vector<9x8xi8>", "%x[3,2][1,1]"),
            (
                r#"%r = "vector.extract"(%x, %c3) <{static_position = array<i64: -9223372036854775808>}> : (vector<9x8xi8>, index) -> vector<8xi8>"#,
                "%x[3,0][1,8]",
            ),
        ],
    },
    Form {
        names: "vector.insert",
        role: Role::Window(insert),
        samples: &[
            ("%w = vector.insert %p, %y [1] : vector<8xi8> into vector<9x8xi8>", "%y[1,0][1,8]"),
            (
                r#"%w = "vector.insert"(%p, %y) <{static_position = array<i64: 1>}> : (vector<8xi8>, vector<9x8xi8>) -> vector<9x8xi8>"#,
                "%y[1,0][1,8]",
            ),
        ],
    },
    Form {
        names: "vector.extract_strided_slice",
        role: Role::Window(extract_strided),
        samples: &[
            (
                "%r = vector.extract_strided_slice %x {offsets = [3], sizes = [2], strides = [1]} : vector<9x8xi8> to vector<2x8xi8>",
                "%x[3,0][2,8]",
            ),
            (
                "%r = vector.extract_strided_slice %x offsets = [3, 0], sizes = [2, 8], strides = [1, 1] : vector<9x8xi8> to vector<2x8xi8>",
                "%x[3,0][2,8]",
            ),
            (
                r#"%r = "vector.extract_strided_slice"(%x) <{offsets = [3, 0], sizes = [2, 8], strides = [1, 1]}> : (vector<9x8xi8>) -> vector<2x8xi8>"#,
                "%x[3,0][2,8]",
            ),
        ],
    },
    Form {
        names: "vector.insert_strided_slice",
        role: Role::Window(insert_strided),
        samples: &[
            (
                "%w = vector.insert_strided_slice %p, %y {offsets = [3, 0], strides = [1]} : vector<8xi8> into vector<9x8xi8>",
                "%y[3,0][1,8]",
            ),
            (
                r#"%w = "vector.insert_strided_slice"(%p, %y) <{offsets = [3, 0], strides = [1, 1]}> : (vector<2x8xi8>, vector<9x8xi8>) -> vector<9x8xi8>"#,
                "%y[3,0][2,8]",
            ),
        ],
    },
];

fn extract<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    let (whole, part) = match op.types[..] {
        // Before LLVM 18, the result's type was not written.
        [whole] => (whole, element_type(whole)?),
        _ if op.is_generic => (op.first_type(), op.last_type()),
        _ => (op.last_type(), op.first_type()),
    };
    Window::row(op.position("static_position", 1)?, whole, part)
}

fn insert<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    Some(
        Window::row(op.position("static_position", 2)?, op.last_type(), op.first_type())?
            .written(0, 1),
    )
}

fn extract_strided<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    let (mut offsets, sizes) = (known(op.numbers("offsets")?)?, dimensions(op.last_type())?);
    offsets.resize(sizes.len(), Term::ZERO);
    Some(Window::new(offsets, sizes, op.first_type(), op.last_type()))
}

/// The piece may lack the outer dimensions.
fn insert_strided<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    let (offsets, inner) = (known(op.numbers("offsets")?)?, dimensions(op.first_type())?);
    let mut sizes = vec![Some(1); offsets.len().checked_sub(inner.len())?];
    sizes.extend(inner);
    Some(Window::new(offsets, sizes, op.last_type(), op.first_type()).written(0, 1))
}
