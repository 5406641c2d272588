//! The classes of path between two devices, and what each is worth.

use std::fmt;

use compact_str::CompactString;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Link {
    /// The diagonal.
    Itself,
    /// This many bonded NVLinks.
    Nv(u8),
    /// This many XGMI links, if the dump tells.
    Xgmi(Option<u8>),
    /// XGMI by way of another GPU.
    XgmiIndirect,
    /// XGMI without peer access, so that data goes through the host.
    XgmiDisabled,
    /// An index into `PCIE_PATHS`.
    Pcie(u8),
    /// A class of another vendor.
    Class(&'static LinkClass),
    /// The dump does not say.
    Unstated,
    /// A cell that we do not know, carried through as text.
    Unknown(Box<CompactString>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct LinkClass {
    pub name: &'static str,
    score: u32,
    is_direct: bool,
}

impl LinkClass {
    pub const fn direct(name: &'static str, score: u32) -> Self {
        Self { name, score, is_direct: true }
    }

    pub const fn indirect(name: &'static str, score: u32) -> Self {
        Self { name, score, is_direct: false }
    }
}

/// Each path's name and score. The scores are those of NVIDIA's go-gpuallocator.
pub(super) const PCIE_PATHS: [(&str, u32); 7] =
    [("PIX", 50), ("PXB", 40), ("PHB", 30), ("NODE", 20), ("SYS", 10), ("SOC", 10), ("PCIE", 10)];

impl Link {
    pub fn unknown(text: &[u8]) -> Self {
        Self::Unknown(Box::new(CompactString::from_utf8_lossy(text)))
    }

    pub fn pcie(name: &str) -> Self {
        let path = PCIE_PATHS.iter().position(|(known, _)| *known == name);
        path.map_or(Self::Unstated, |path| Self::Pcie(path as u8))
    }

    /// Whether the two devices hang from the same PCIe switches.
    pub fn is_switched(&self) -> bool {
        *self == Self::pcie("PIX") || *self == Self::pcie("PXB")
    }

    /// With the width, which only NVLink's name includes.
    pub fn full_name(&self) -> String {
        match self {
            Self::Xgmi(Some(lanes)) => format!("XGMI x{lanes}"),
            _ => self.to_string(),
        }
    }

    pub fn score(&self) -> u32 {
        match self {
            Self::Nv(lanes) => 100 * u32::from(*lanes),
            Self::Xgmi(lanes) => 100 * u32::from(lanes.unwrap_or(1)),
            Self::Class(class) => class.score,
            Self::XgmiIndirect => 60,
            Self::XgmiDisabled => 10,
            Self::Pcie(path) => PCIE_PATHS[usize::from(*path)].1,
            Self::Itself | Self::Unstated | Self::Unknown(_) => 0,
        }
    }

    /// Whether two GPUs with this path count as linked.
    pub fn is_direct(&self) -> bool {
        matches!(
            self,
            Self::Nv(1..) | Self::Xgmi(_) | Self::Class(LinkClass { is_direct: true, .. })
        )
    }

    pub fn lanes(&self) -> Option<u8> {
        match self {
            Self::Nv(lanes) => Some(*lanes),
            Self::Xgmi(lanes) => *lanes,
            _ => None,
        }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Nv(lanes) => return write!(formatter, "NV{lanes}"),
            Self::Itself => "X",
            Self::Xgmi(_) => "XGMI",
            Self::Class(class) => class.name,
            Self::Unstated => "NA",
            Self::XgmiIndirect => "XGMI-indirect",
            Self::XgmiDisabled => "XGMI-disabled",
            Self::Pcie(path) => PCIE_PATHS[usize::from(*path)].0,
            Self::Unknown(text) => text,
        })
    }
}
