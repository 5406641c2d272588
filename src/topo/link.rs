//! The classes of path between two devices, and what each is worth.

use std::fmt;

use compact_str::CompactString;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Link {
    /// The diagonal.
    Itself,
    /// This many bonded NVLinks.
    Nv(u8),
    Xgmi,
    /// XGMI by way of another GPU.
    XgmiIndirect,
    /// XGMI without peer access, so that data goes through the host.
    XgmiDisabled,
    /// An index into `PCIE_PATHS`.
    Pcie(u8),
    /// A cell that we do not know, carried through as text.
    Unknown(Box<CompactString>),
}

/// Each path's name and score. The scores are those of NVIDIA's go-gpuallocator.
pub(super) const PCIE_PATHS: [(&str, u32); 7] =
    [("PIX", 50), ("PXB", 40), ("PHB", 30), ("NODE", 20), ("SYS", 10), ("SOC", 10), ("PCIE", 10)];

impl Link {
    pub fn unknown(text: &[u8]) -> Self {
        Self::Unknown(Box::new(CompactString::from_utf8_lossy(text)))
    }

    pub fn score(&self) -> u32 {
        match self {
            Self::Nv(lanes) => 100 * u32::from(*lanes),
            Self::Xgmi => 100,
            Self::XgmiIndirect => 60,
            Self::XgmiDisabled => 10,
            Self::Pcie(path) => PCIE_PATHS[usize::from(*path)].1,
            Self::Itself | Self::Unknown(_) => 0,
        }
    }

    /// Whether two GPUs with this path count as linked.
    pub fn is_direct(&self) -> bool {
        matches!(self, Self::Nv(1..) | Self::Xgmi)
    }

    pub fn lanes(&self) -> Option<u8> {
        match self {
            Self::Nv(lanes) => Some(*lanes),
            _ => None,
        }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Nv(lanes) => return write!(formatter, "NV{lanes}"),
            Self::Itself => "X",
            Self::Xgmi => "XGMI",
            Self::XgmiIndirect => "XGMI-indirect",
            Self::XgmiDisabled => "XGMI-disabled",
            Self::Pcie(path) => PCIE_PATHS[usize::from(*path)].0,
            Self::Unknown(text) => text,
        })
    }
}
