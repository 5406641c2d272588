//! torch-mlir's `torch` dialect. Every number is an operand.

use super::parts::{Join, Parts, Window, from_end};
use super::role::{Form, Role};
use crate::mlir::nest::Term;
use crate::mlir::syntax::dimensions;

pub(super) const FORMS: &[Form] = &[
    Form {
        names: "torch.constant.int torch.constant.float torch.constant.bool torch.constant.none torch.vtensor.literal",
        role: Role::Constant,
        samples: &[
            ("%r = torch.constant.int 5", "%d[5]"),
            (r#"%r = "torch.constant.int"() <{value = 5 : i64}> : () -> !torch.int"#, "%d[5]"),
        ],
    },
    Form {
        names: "torch.operator",
        role: Role::Operator,
        samples: &[
            (
                r#"%r = torch.operator "onnx.Constant"() {torch.onnx.value = dense<5> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>"#,
                "%d[5]",
            ),
            (
                r#"%r = "torch.operator"() <{name = "onnx.Constant"}> {torch.onnx.value = dense<5> : tensor<1xsi64>} : () -> !torch.vtensor<[1],si64>"#,
                "%d[5]",
            ),
        ],
    },
    Form {
        names: "torch.aten.view torch.aten.reshape torch.aten._unsafe_view torch.aten.unsqueeze torch.aten.squeeze torch.aten.squeeze.dim torch.aten.expand torch.aten.broadcast_to torch.aten.flatten.using_ints torch.aten.unflatten.int torch.aten.contiguous torch.aten.clone torch.tensor_static_info_cast",
        role: Role::Reshape,
        samples: &[(
            "%r = torch.aten.unsqueeze %s, %c0 : !torch.vtensor<[8],si8>, !torch.int -> !torch.vtensor<[1,8],si8>",
            "reads %whole[4]",
        )],
    },
    Form {
        names: "torch.aten.slice.Tensor torch.aten.slice_copy.Tensor",
        role: Role::Window(slice),
        samples: &[
            (
                "%r = torch.aten.slice.Tensor %x, %c0, %c3, %c7, %c2 : !torch.vtensor<[9,8],si8>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[2,8],si8>",
                "%x[3,0][2,8][2,1]",
            ),
            (
                r#"%r = "torch.aten.slice.Tensor"(%x, %c0, %none, %c2, %c1) : (!torch.vtensor<[9,8],si8>, !torch.int, !torch.none, !torch.int, !torch.int) -> !torch.vtensor<[2,8],si8>"#,
                "%x[0,0][2,8][1,1]",
            ),
        ],
    },
    Form {
        names: "torch.aten.narrow",
        role: Role::Window(narrow),
        samples: &[(
            "%r = torch.aten.narrow %x, %c0, %c3, %c2 : !torch.vtensor<[9,8],si8>, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[2,8],si8>",
            "%x[3,0][2,8]",
        )],
    },
    Form {
        names: "torch.aten.select.int torch.aten.select_copy.int",
        role: Role::Window(select),
        samples: &[(
            "%r = torch.aten.select.int %x, %c0, %c3 : !torch.vtensor<[9,8],si8>, !torch.int, !torch.int -> !torch.vtensor<[8],si8>",
            "%x[3,0][1,8]",
        )],
    },
    Form {
        names: "torch.aten.slice_scatter",
        role: Role::Window(slice_scatter),
        samples: &[(
            "%w = torch.aten.slice_scatter %y, %p, %c0, %c3, %c5, %c1 : !torch.vtensor<[9,8],si8>, !torch.vtensor<[2,8],si8>, !torch.int, !torch.int, !torch.int, !torch.int -> !torch.vtensor<[9,8],si8>",
            "%y[3,0][2,8]",
        )],
    },
    Form {
        names: "torch.aten.select_scatter",
        role: Role::Window(select_scatter),
        samples: &[(
            "%w = torch.aten.select_scatter %y, %p, %c0, %c3 : !torch.vtensor<[9,8],si8>, !torch.vtensor<[8],si8>, !torch.int, !torch.int -> !torch.vtensor<[9,8],si8>",
            "%y[3,0][1,8]",
        )],
    },
    Form {
        names: "torch.prim.ListConstruct",
        role: Role::List,
        samples: &[(
            r#"%l = "torch.prim.ListConstruct"(%p, %q, %p) : (!torch.vtensor<[2,8],si8>, !torch.vtensor<[2,8],si8>, !torch.vtensor<[2,8],si8>) -> !torch.list<vtensor> %w = "torch.aten.cat"(%l, %c0) : (!torch.list<vtensor>, !torch.int) -> !torch.vtensor<[6,8],si8>"#,
            "concat_run x3 steps 2,0",
        )],
    },
    Form {
        names: "torch.aten.cat torch.aten.concat",
        role: Role::Join(cat),
        samples: &[(
            "%l = torch.prim.ListConstruct %p, %q, %p : (!torch.vtensor<[2,8],si8>, !torch.vtensor<[2,8],si8>, !torch.vtensor<[2,8],si8>) -> !torch.list<vtensor> %w = torch.aten.cat %l, %c0 : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[6,8],si8>",
            "concat_run x3 steps 2,0",
        )],
    },
    Form {
        names: "torch.aten.stack",
        role: Role::Join(stack),
        samples: &[(
            "%l = torch.prim.ListConstruct %p, %q, %p : (!torch.vtensor<[8],si8>, !torch.vtensor<[8],si8>, !torch.vtensor<[8],si8>) -> !torch.list<vtensor> %w = torch.aten.stack %l, %c1 : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[8,3],si8>",
            "concat_run x3 steps 0,1",
        )],
    },
];

/// `dim, start, end, step`, from operand `first` on.
fn range<'a>(op: &Parts<'a>, first: usize, part: &'a [u8]) -> Option<Window<'a>> {
    let start =
        if op.type_at(first + 1)? == b"!torch.none" { Term::ZERO } else { op.term(first + 1)? };
    let window = Window::corner(dimensions(part)?, op.first_type(), part);
    window.moved(op.term(first)?.number()?, start, op.term(first + 3)?)
}

/// `dim, index`, from operand `first` on.
fn index<'a>(op: &Parts<'a>, first: usize, part: &'a [u8]) -> Option<Window<'a>> {
    let (axis, mut sizes) = (op.term(first)?.number()?, dimensions(op.first_type())?);
    let dropped = from_end(axis, sizes.len())?;
    sizes[dropped] = Some(1);
    Window::corner(sizes, op.first_type(), part).moved(axis, op.term(first + 1)?, Term::ONE)
}

fn slice<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    range(op, 1, op.last_type())
}

fn narrow<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    let window = Window::corner(dimensions(op.last_type())?, op.first_type(), op.last_type());
    window.moved(op.term(1)?.number()?, op.term(2)?, Term::ONE)
}

fn select<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    index(op, 1, op.last_type())
}

fn slice_scatter<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    Some(range(op, 2, op.type_at(1)?)?.written(1, 0))
}

fn select_scatter<'a>(op: &Parts<'a>) -> Option<Window<'a>> {
    Some(index(op, 2, op.type_at(1)?)?.written(1, 0))
}

fn cat(op: &Parts<'_>) -> Option<Join> {
    Some(Join { takes_list: true, ..Join::along(op.term(1)?.number()?) })
}

fn stack(op: &Parts<'_>) -> Option<Join> {
    Some(Join { adds_axis: true, ..cat(op)? })
}
