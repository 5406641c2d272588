//! What a process says about itself, where only how often it was said matters, not when.

use super::Text;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Fact {
    System {
        name: Text,
        value: Text,
    },
    Setting {
        name: Text,
        value: Text,
    },
    Graph(Graph),
    Transfer(Box<Transfer>),
    PeerTransfer(PeerTransfer),
    Tuning(Tuning),
    /// An IP address of the host.
    Address(Text),
    Adapter {
        network: Text,
        index: u32,
        name: Text,
        link: Text,
    },
    /// Whether an adapter can do GPU Direct RDMA at all.
    AdapterGdr {
        network: Text,
        index: u32,
        name: Text,
        enabled: bool,
    },
    /// Whether a GPU is near enough to an adapter for GPU Direct RDMA.
    GpuPath {
        gpu: Text,
        index: u32,
        enabled: bool,
        distance: u32,
        limit: u32,
        read: Option<bool>,
    },
}

impl Fact {
    /// Whether a process says it only once in its life.
    pub fn is_said_once(&self) -> bool {
        matches!(self.name_and_value(), Some(("bootstrap_interface", _)))
    }

    pub fn system(name: &str, value: impl Into<Text>) -> Self {
        Self::System { name: name.into(), value: value.into() }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::System { .. } | Self::Address(_) => "system",
            Self::Setting { .. } => "env",
            Self::Graph(_) => "graph",
            Self::Transfer(_) | Self::PeerTransfer(_) => "transfer",
            Self::Tuning(_) => "tuning",
            Self::Adapter { .. } | Self::AdapterGdr { .. } | Self::GpuPath { .. } => "nic",
        }
    }

    pub fn name_and_value(&self) -> Option<(&str, &str)> {
        match self {
            Self::System { name, value } | Self::Setting { name, value } => Some((name, value)),
            _ => None,
        }
    }
}

// The fields of these stand in the order by which their tables are sorted.

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Graph {
    pub pattern: u32,
    pub cross_nic: u32,
    pub channels: u32,
    pub bandwidth: Text,
    pub paths: Text,
    pub same_channels: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Transfer {
    pub nbytes: u64,
    pub protocol: Text,
    pub nchannels: Option<u32>,
    pub algorithm: Option<Text>,
    pub slicesteps: Option<u32>,
    pub nloops: Option<u64>,
    pub nsteps: Option<u64>,
    pub chunksize: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct PeerTransfer {
    pub rank: u32,
    pub send: i64,
    pub recv: i64,
    pub protocol: Option<Text>,
    pub channels_per_peer: Option<u32>,
    pub channels: Option<u32>,
    pub max_channels: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Tuning {
    /// Empty before NCCL 2.23, which does not name it.
    pub op: Text,
    pub bytes: u64,
    pub algorithm: Text,
    pub protocol: Text,
    pub channels: Option<u32>,
}
