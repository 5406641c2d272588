//! The `llvm` dialect. Its inserts name the piece first, but in generic form the destination.

use super::parts::{Parts, Window};
use super::role::{Form, Role};
use crate::mlir::syntax::{Tokens, element_type};
use crate::text::Cursor;
use crate::text::lanes::run_length;

pub(super) const FORMS: &[Form] = &[
    Form {
        names: "llvm.mlir.constant",
        role: Role::Constant,
        samples: &[
            ("%r = llvm.mlir.constant(5 : i64) : i64", "%d[5]"),
            (r#"%r = "llvm.mlir.constant"() <{value = 5 : i64}> : () -> i64"#, "%d[5]"),
        ],
    },
    Form {
        names: "llvm.extractelement",
        role: Role::Window(extract_element),
        samples: &[
            ("%r = llvm.extractelement %x[%c3 : i64] : vector<8xi8>", "%x[3][1]"),
            (r#"%r = "llvm.extractelement"(%x, %c3) : (vector<8xi8>, i64) -> i8"#, "%x[3][1]"),
        ],
    },
    Form {
        names: "llvm.insertelement",
        role: Role::Window(insert_element),
        samples: &[
            ("%w = llvm.insertelement %p, %y[%c3 : i64] : vector<8xi8>", "%y[3][1]"),
            (
                r#"%w = "llvm.insertelement"(%y, %p, %c3) : (vector<8xi8>, i8, i64) -> vector<8xi8>"#,
                "%y[3][1]",
            ),
        ],
    },
    Form {
        names: "llvm.extractvalue",
        role: Role::Member(extract_value),
        samples: &[
            ("%r = llvm.extractvalue %x[3] : !llvm.array<4 x vector<8xi8>>", "%x[3][1]"),
            (
                r#"%r = "llvm.extractvalue"(%x) <{position = array<i64: 1>}> : (!llvm.struct<(i8, i8)>) -> i8"#,
                "%x[1][1]",
            ),
        ],
    },
    Form {
        names: "llvm.insertvalue",
        role: Role::Member(insert_value),
        samples: &[
            ("%w = llvm.insertvalue %p, %y[3] : !llvm.array<4 x vector<8xi8>>", "%y[3][1]"),
            (
                r#"%w = "llvm.insertvalue"(%y, %p) <{position = array<i64: 3>}> : (!llvm.array<4 x vector<8xi8>>, vector<8xi8>) -> !llvm.array<4 x vector<8xi8>>"#,
                "%y[3][1]",
            ),
        ],
    },
];

/// Whether an op's first type is a buffer's descriptor. A quarter of lowered code may be such ops,
/// and no chain is made of them.
pub(crate) fn is_on_descriptor(body: &[u8]) -> bool {
    let mut types = Cursor::new(body);
    types.take(run_length(body, |lanes| !lanes.are_any_of(b"!"), |byte| byte != b'!'));
    let before = &body[..body.len() - types.rest.len()];
    matches!(before, [.., b' ', b':', b' '] | [.., b' ', b':', b' ', b'('])
        && types.skip("!llvm.struct<(ptr, ptr, i64")
}

fn extract_element<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    Window::row(op.terms_from(1)?, op.first_type(), element_type(op.first_type())?)
}

fn insert_element<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    let window = Window::row(op.terms_from(2)?, op.first_type(), element_type(op.first_type())?)?;
    Some(written(window, op))
}

fn extract_value<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    member_type(op.first_type())?;
    let position = op.position("position", 1)?;
    let part = position.iter().try_fold(op.first_type(), |whole, _| member_type(whole))?;
    let sizes = vec![Some(1); position.len()];
    Some(Window::new(position, sizes, op.first_type(), part))
}

fn insert_value<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    Some(written(extract_value(op)?, op))
}

fn written<'a>(window: Window<'a>, op: &Parts<'a>) -> Window<'a> {
    if op.is_generic { window.written(1, 0) } else { window.written(0, 1) }
}

/// None for a struct whose fields differ, such as a buffer's descriptor: no loop can fill it.
fn member_type(whole: &[u8]) -> Option<&[u8]> {
    let mut text = Cursor::new(whole);
    text.skip("!llvm.");
    if text.skip("array<") {
        text.integer()?;
        text.need(b'x')?;
        return text.type_text();
    }
    let mut text = Cursor::after(text.expect("struct<")?.rest, "(")?;
    let first = text.type_text()?;
    while text.eat(b',') {
        text.type_text().filter(|field| *field == first)?;
    }
    Some(first)
}
