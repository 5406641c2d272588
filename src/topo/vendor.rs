//! What is particular to each maker of accelerators: its tools, labels, links and variables.

use super::link::LinkClass;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Vendor {
    Nvidia,
    Amd,
    Ascend,
    Metax,
}

/// A program and its arguments.
pub(super) type Probe = (&'static str, &'static [&'static str]);

/// How a runtime's number for a GPU follows from the dump's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Numbering {
    Same,
    /// From 0, while the tool keeps the host's numbers inside a container.
    Position,
    /// Only the vendor's listing tells.
    Listed,
}

pub(super) struct Facts {
    pub link_name: &'static str,
    /// What stands before a GPU's number in a label.
    pub stems: &'static [&'static str],
    /// The cells that only its matrices have. `NV#` and `XGMI` carry more, and are in `Link`.
    pub classes: &'static [LinkClass],
    /// Each prints the topology.
    pub probes: &'static [Probe],
    /// Each prints the GPUs' other names.
    pub listings: &'static [Probe],
    pub numbering: Numbering,
    /// The variables that we set to choose GPUs. The runtime obeys the first that is set.
    pub variables: &'static [&'static str],
    /// One that the runtime obeys in their absence.
    pub alias: Option<&'static str>,
    /// One that is applied first, so that the others count within it.
    pub outer_variable: Option<&'static str>,
    /// One by which a container was given some of the host's GPUs, which then count from 0.
    pub container_variable: Option<&'static str>,
    /// What must be set for the runtime to number GPUs as the tool does.
    pub settings: &'static [(&'static str, &'static str)],
    /// Whether the runtime finds no device in a list that does not ascend.
    pub needs_ascending: bool,
}

const PLAIN: Facts = Facts {
    link_name: "",
    stems: &["GPU"],
    classes: &[],
    probes: &[],
    listings: &[],
    numbering: Numbering::Same,
    variables: &[],
    alias: None,
    outer_variable: None,
    container_variable: None,
    settings: &[],
    needs_ascending: false,
};

const NVIDIA: Facts = Facts {
    link_name: "NVLink",
    probes: &[("nvidia-smi", &["topo", "-m"])],
    listings: &[("nvidia-smi", &["-L"])],
    variables: &["CUDA_VISIBLE_DEVICES"],
    container_variable: Some("NVIDIA_VISIBLE_DEVICES"),
    // CUDA's own order is fastest first, while nvidia-smi numbers by bus id.
    settings: &[("CUDA_DEVICE_ORDER", "PCI_BUS_ID")],
    ..PLAIN
};

const AMD: Facts = Facts {
    link_name: "XGMI link",
    probes: &[("rocm-smi", &["--showtopo"]), ("amd-smi", &["topology"])],
    // Older releases have no `-e`.
    listings: &[("amd-smi", &["list", "-e"]), ("amd-smi", &["list"])],
    numbering: Numbering::Listed,
    variables: &["HIP_VISIBLE_DEVICES"],
    alias: Some("CUDA_VISIBLE_DEVICES"),
    outer_variable: Some("ROCR_VISIBLE_DEVICES"),
    container_variable: Some("AMD_VISIBLE_DEVICES"),
    ..PLAIN
};

const ASCEND: Facts = Facts {
    link_name: "HCCS link",
    stems: &["NPU", "Phy-ID"],
    classes: &[
        LinkClass::direct("HCCS_SW", 100),
        LinkClass::direct("HCCS", 100),
        // Between the two chips of a module.
        LinkClass::direct("SIO", 200),
        LinkClass::direct("UB", 100),
    ],
    probes: &[("npu-smi", &["info", "-t", "topo"])],
    numbering: Numbering::Position,
    variables: &["ASCEND_RT_VISIBLE_DEVICES"],
    container_variable: Some("ASCEND_VISIBLE_DEVICES"),
    needs_ascending: true,
    ..PLAIN
};

const METAX: Facts = Facts {
    link_name: "MetaXLink",
    classes: &[LinkClass::direct("MX", 100), LinkClass::indirect("ETH", 10)],
    probes: &[("mx-smi", &["topo", "-m"])],
    variables: &["MACA_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
    ..PLAIN
};

impl Vendor {
    pub const ALL: [Self; 4] = [Self::Nvidia, Self::Amd, Self::Ascend, Self::Metax];

    pub fn facts(self) -> &'static Facts {
        match self {
            Self::Nvidia => &NVIDIA,
            Self::Amd => &AMD,
            Self::Ascend => &ASCEND,
            Self::Metax => &METAX,
        }
    }

    pub fn link_name(self) -> &'static str {
        self.facts().link_name
    }
}

pub(super) fn command_line((program, arguments): Probe) -> String {
    format!("{program} {}", arguments.join(" "))
}
