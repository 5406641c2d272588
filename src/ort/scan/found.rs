//! What a scan finds.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use compact_str::CompactString;

pub(in crate::ort) const MAKER: &str = "BuildKernelCreateInfo";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::ort) struct Kernel {
    pub provider: CompactString,
    /// The C++ constant for the domain.
    pub constant: CompactString,
    pub op: CompactString,
    pub start: i64,
    pub end: Option<i64>,
    /// As upstream spells them: several are joined by a comma and a space.
    pub types: Option<CompactString>,
}

impl Kernel {
    pub fn spans(&self, opset: i64) -> bool {
        self.start <= opset && self.end.is_none_or(|end| opset <= end)
    }
}

/// `Relu(6-12)<float>`, or `Shape(13+)`.
impl fmt::Display for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.end {
            Some(end) => write!(formatter, "{}({}-{end})", self.op, self.start)?,
            None => write!(formatter, "{}({}+)", self.op, self.start)?,
        }
        self.types.as_ref().map_or(Ok(()), |types| write!(formatter, "<{types}>"))
    }
}

pub(in crate::ort) struct Registration {
    pub kernel: Kernel,
    /// The macro as it is written.
    pub form: CompactString,
    /// The condition of the `#if` lines around it; empty if there are none.
    pub guard: Rc<str>,
    pub line: usize,
    pub offset: usize,
    /// Its whole lines.
    pub span: Range<usize>,
    /// Whether those lines hold nothing else but a comment and the end of the table.
    pub is_separable: bool,
    pub closes_table: bool,
}

/// An array of registrations.
pub(in crate::ort) struct KernelTable {
    pub line: usize,
    /// Indices of registrations.
    pub members: Range<usize>,
    /// The offsets of its other entries, such as the one for `void`.
    pub others: Vec<usize>,
}

/// Something that looks like a registration and cannot be read.
pub(in crate::ort) struct Flaw {
    pub line: usize,
    pub problem: String,
    /// Whether the file is damaged, rather than using a macro from elsewhere.
    pub is_damage: bool,
}

#[derive(Default)]
pub(in crate::ort) struct Scan {
    pub registrations: Vec<Registration>,
    pub tables: Vec<KernelTable>,
    pub flaws: Vec<Flaw>,
}
