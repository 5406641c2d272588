//! Tensors, and the buffers that they become.

use super::role::{Form, Role};
use crate::mlir::syntax::Access::{Read, Write};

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
];
