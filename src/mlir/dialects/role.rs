//! What an op can mean, and an entry of a dialect's table.

use super::parts::{Join, Parts, Window};
use crate::mlir::linear::Linear;
use crate::mlir::syntax::Access;

/// None for a form of the op that no chain is made of.
pub(crate) type WindowReader = for<'a> fn(&Parts<'a>) -> Option<Window<'a>>;
pub(crate) type JoinReader = fn(&Parts<'_>) -> Option<Join>;

/// Ops that share a role and a syntax.
pub(crate) struct Form {
    /// Separated by spaces.
    pub names: &'static str,
    pub role: Role,
    /// IR, and a part of what a test must make of it. `%r` is then used as a piece and an offset.
    #[cfg_attr(not(test), expect(dead_code))]
    pub samples: &'static [(&'static str, &'static str)],
}

/// With a tag of a whole word, it is copied in one piece.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(crate) enum Role {
    Other,
    Module,
    Constant,
    Arithmetic(fn(i64, i64) -> Option<i64>),
    /// Arithmetic that can be followed through run-time values too.
    Linear(fn(Linear, Linear) -> Option<Linear>),
    /// A map with one result, or the least or greatest of several.
    Affine(fn(i64, i64) -> i64),
    /// The result is the operand under another type.
    Cast,
    /// A slice that is written `[offsets] [sizes] [strides]`.
    Strided(Access),
    /// A read or a write of a part, in any other syntax.
    Window(WindowReader),
    /// The same for a member of an LLVM aggregate, which is most often a buffer's descriptor.
    Member(WindowReader),
    /// A concatenate.
    Join(JoinReader),
    /// The result is a list of the operands.
    List,
    /// The result has the first operand's data in another shape.
    Reshape,
    /// It stands for the op that it names in a string.
    Operator,
    Copy,
    /// A copy if it is on buffers. In generic form it has a region.
    LinalgCopy,
    Send(Layout),
    Receive(Layout),
}

impl Role {
    pub fn is_slice(self) -> bool {
        matches!(self, Self::Strided(_))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Layout {
    /// Which operand is the data. If None it is found by what it is, and `ids` do not count it.
    pub data: Option<u8>,
    /// Which operands are the channel, the source and the target.
    pub ids: [Option<u8>; 3],
}

impl Layout {
    pub const IN_ORDER: Self = Self { data: None, ids: [Some(0), Some(1), Some(2)] };
}
