//! The integer arithmetic of `arith`, `index` and `affine`.

use super::role::{Form, Role};
use crate::mlir::linear::Linear;
use crate::mlir::syntax::affine::{ceil_div, floor_div};

fn unsigned(a: i64, b: i64) -> Option<()> {
    (a >= 0 && b >= 0).then_some(())
}

pub(super) const FORMS: &[Form] = &[
    Form {
        names: "arith.constant index.constant",
        role: Role::Constant,
        samples: &[
            ("%r = arith.constant 5 : index", "%d[5]"),
            (r#"%r = "arith.constant"() <{value = 5 : i32}> : () -> i32"#, "%d[5]"),
        ],
    },
    Form {
        names: "arith.index_cast arith.extsi arith.trunci index.casts",
        role: Role::Cast,
        samples: &[("%r = arith.index_cast %c3 : i32 to index", "%d[3]")],
    },
    Form {
        names: "affine.apply affine.min",
        role: Role::Affine(i64::min),
        samples: &[("%r = affine.min affine_map<(d0) -> (d0 * 2, 9)>(%c3)", "%d[6]")],
    },
    Form {
        names: "affine.max",
        role: Role::Affine(i64::max),
        samples: &[("%r = affine.max affine_map<(d0) -> (d0 * 2, 9)>(%c3)", "%d[9]")],
    },
    Form {
        names: "arith.addi index.add",
        role: Role::Linear(Linear::plus),
        samples: &[("%r = arith.addi %c7, %c3 : index", "%d[10]")],
    },
    Form {
        names: "arith.subi index.sub",
        role: Role::Linear(Linear::minus),
        samples: &[("%r = arith.subi %c7, %c3 : index", "%d[4]")],
    },
    Form {
        names: "arith.muli index.mul",
        role: Role::Linear(Linear::times),
        samples: &[("%r = arith.muli %c7, %c3 : index", "%d[21]")],
    },
    Form {
        names: "arith.divsi index.divs",
        role: Role::Arithmetic(i64::checked_div),
        samples: &[("%r = arith.divsi %c7, %c3 : index", "%d[2]")],
    },
    Form {
        names: "arith.remsi index.rems",
        role: Role::Arithmetic(i64::checked_rem),
        samples: &[("%r = arith.remsi %c7, %c3 : index", "%d[1]")],
    },
    Form {
        names: "arith.divui index.divu",
        role: Role::Arithmetic(|a, b| unsigned(a, b).and(a.checked_div(b))),
        samples: &[("%r = arith.divui %c7, %c3 : index", "%d[2]")],
    },
    Form {
        names: "arith.remui index.remu",
        role: Role::Arithmetic(|a, b| unsigned(a, b).and(a.checked_rem(b))),
        samples: &[("%r = arith.remui %c7, %c3 : index", "%d[1]")],
    },
    Form {
        names: "arith.floordivsi index.floordivs",
        role: Role::Arithmetic(floor_div),
        samples: &[("%r = arith.floordivsi %c7, %c3 : index", "%d[2]")],
    },
    Form {
        names: "arith.ceildivsi index.ceildivs",
        role: Role::Arithmetic(ceil_div),
        samples: &[("%r = arith.ceildivsi %c7, %c3 : index", "%d[3]")],
    },
    Form {
        names: "arith.minsi index.mins",
        role: Role::Arithmetic(|a, b| Some(a.min(b))),
        samples: &[("%r = arith.minsi %c7, %c3 : index", "%d[3]")],
    },
    Form {
        names: "arith.maxsi index.maxs",
        role: Role::Arithmetic(|a, b| Some(a.max(b))),
        samples: &[("%r = arith.maxsi %c7, %c3 : index", "%d[7]")],
    },
];
