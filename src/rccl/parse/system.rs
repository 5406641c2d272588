//! Versions and capabilities: the rows of the `system` table.

use bstr::ByteSlice;

use super::{Fact, Message, Text, number_of, text};
use crate::text::{Cursor, split_around};

/// The values of the `ib` row, which say why InfiniBand is not used.
pub(crate) mod ib {
    pub const NO_VERBS: &str = "libibverbs not found";
    pub const NO_VERBS_NAME: &str = "a libibverbs name was not found";
    pub const NO_DEVICE: &str = "no device found";
    pub const NOT_OPENED: &str = "unable to open a device";
}

pub(super) struct Pattern {
    pub needle: &'static str,
    name: &'static str,
    value: Value,
}

enum Value {
    Fixed(&'static str),
    /// What follows the needle.
    Rest,
    /// The same, up to a comma or a blank.
    Word,
    /// The same, which must be a dotted number.
    Version,
    WholeMessage,
    /// `enabled`, then these keys with their numbers.
    Keys(&'static [&'static str]),
    /// Given what follows the needle.
    Parsed(fn(&[u8]) -> Option<Text>),
}

const fn pattern(needle: &'static str, name: &'static str, value: Value) -> Pattern {
    Pattern { needle, name, value }
}

pub(super) const PATTERNS: &[Pattern] = &[
    pattern("Kernel version", "kernel", Value::Rest),
    pattern("kernel version", "kernel", Value::Rest),
    pattern("ROCr version", "rocr_version", Value::Version),
    pattern("Librccl path", "library_path", Value::Rest),
    pattern("cudaDriverVersion", "cuda_driver_version", Value::Parsed(cuda_version)),
    pattern("Hipruntime version", "hip_runtime_version", Value::Word),
    pattern("rocm_smi_lib: version", "rocm_smi_version", Value::Version),
    pattern("Missing \"iommu=pt\"", "iommu", Value::Fixed("missing iommu=pt")),
    pattern("Missing \"amd_iommu=on\"", "iommu", Value::Fixed("missing amd_iommu=on")),
    pattern("iommu", "iommu", Value::WholeMessage),
    pattern("IOMMU", "iommu", Value::WholeMessage),
    pattern("Dmabuf feature disabled", "dmabuf", Value::Fixed("disabled")),
    pattern("DMA_BUF Support Enabled", "dmabuf", Value::Fixed("enabled")),
    pattern("DMA-BUF is available", "dmabuf", Value::Fixed("enabled")),
    pattern("Disabled GDRCopy", "gdrcopy", Value::Fixed("disabled")),
    pattern("Enabled GDRCopy", "gdrcopy", Value::Fixed("enabled")),
    pattern("Using network ", "network", Value::Rest),
    pattern("Loaded net plugin ", "net_plugin", Value::Rest),
    pattern("NET/Plugin: Could not find", "net_plugin", Value::Fixed("internal")),
    pattern("No plugin found", "net_plugin", Value::Fixed("internal")),
    pattern("Selected Provider is ", "ofi_provider", Value::Word),
    pattern("Selected provider is ", "ofi_provider", Value::Word),
    pattern("Failed to open libibverbs", "ib", Value::Fixed(ib::NO_VERBS)),
    // NCCL 2.30 prints this for each name that it tries, so a later one may still load.
    pattern(" not open libibverbs", "ib", Value::Fixed(ib::NO_VERBS_NAME)),
    pattern("NET/IB : No device found", "ib", Value::Fixed(ib::NO_DEVICE)),
    pattern("NET/IB : Unable to open device", "ib", Value::Fixed(ib::NOT_OPENED)),
    pattern("XDP is disabled", "xdp", Value::Fixed("disabled")),
    pattern("No topo mapping file", "topo_mapping_file", Value::Fixed("none")),
    pattern("Loading topology mapping file ", "topo_mapping_file", Value::Word),
    pattern("environmental key word is ", "topo_mapping_key", Value::Word),
    pattern("skip topology mapping group", "topo_mapping_skipped", Value::Parsed(before_comma)),
    pattern("ing topology mapping group", "topo_mapping_parsed", Value::Rest),
    pattern(
        "enable pcie mem channel",
        "pcie_mem_channel",
        Value::Keys(&["connIndex", "collXhclNum", "p2pXhclNum"]),
    ),
];

pub(super) fn parse(index: usize, message: &[u8]) -> Message {
    let pattern = &PATTERNS[index];
    let Some(mut at) = Cursor::after(message, pattern.needle) else { return Message::Nothing };
    at.take_while(|byte| byte == b' ' || byte == b':');
    let value = match pattern.value {
        Value::Fixed(value) => Some(value.into()),
        Value::Rest => Some(text(at.rest)),
        Value::Word => Some(text(at.take_while(|byte| byte != b',' && byte != b' '))),
        Value::Version => Some(text(at.word())).filter(|word| is_version(word.as_bytes())),
        Value::WholeMessage => Some(text(message)),
        Value::Keys(keys) => Some(keys_and_numbers(message, keys)),
        Value::Parsed(parse) => parse(at.rest),
    };
    let Some(value) = value.filter(|value| !value.is_empty()) else { return Message::Damaged };
    let fact = Fact::system(pattern.name, value);
    match Cursor::after(at.rest, ", firmware version: ") {
        Some(mut at) => {
            Message::Facts(vec![fact, Fact::system("firmware_version", text(at.word()))])
        }
        None => Message::Fact(fact),
    }
}

fn is_version(word: &[u8]) -> bool {
    word.split(|&byte| byte == b'.')
        .all(|part| !part.is_empty() && part.iter().all(u8::is_ascii_digit))
}

/// `12020` is 12.2.
fn cuda_version(rest: &[u8]) -> Option<Text> {
    let mut at = Cursor::new(rest);
    let number: u32 =
        at.number().filter(|number| at.is_empty() && (9_000..100_000).contains(number))?;
    Some(format!("{}.{}", number / 1000, number % 1000 / 10).into())
}

fn before_comma(rest: &[u8]) -> Option<Text> {
    rest.split_str(",").next().map(text)
}

fn keys_and_numbers(message: &[u8], keys: &[&str]) -> Text {
    let values =
        keys.iter().filter_map(|key| Some(format!(" {key}={}", number_of::<u64>(message, key)?)));
    std::iter::once("enabled".to_owned()).chain(values).collect()
}

/// `NCCL version 2.20.5+cuda12.4`, `RCCL version 2.20.5+hip6.2 HEAD:612add2+` or
/// `RCCL version : 2.27.7-HEAD:0d2c4fd`. PyTorch's errors quote a version without the suffix.
pub(crate) fn banner(line: &[u8]) -> Option<Vec<Fact>> {
    let mut at = Cursor::new(line);
    let name = if at.skip("RCCL version") {
        "rccl_version"
    } else {
        at.expect("NCCL version").map(|_| "nccl_version")?
    };
    let has_colon = at.skip_blanks().skip(":");
    let (version, commit) = (at.word(), at.word());
    let toolkit = split_around(version, "+cuda").or_else(|| split_around(version, "+hip"));
    let is_whole =
        toolkit.map_or(has_colon, |(_, number)| number.contains(&b'.') && is_version(number));
    if !is_whole || !version.first()?.is_ascii_digit() {
        return None;
    }
    let commit = (name == "rccl_version" && !commit.is_empty())
        .then(|| Fact::system("rccl_commit", text(commit)));
    Some(std::iter::once(Fact::system(name, text(version))).chain(commit).collect())
}

/// One of the four lines that follow RCCL's banner, which have no head.
pub(crate) enum BannerLine<'a> {
    Version(Fact),
    Host(&'a [u8]),
    /// The last of the four.
    Path(Fact),
}

/// Returns the launcher's prefix too.
pub(crate) fn banner_line(line: &[u8]) -> Option<(&[u8], BannerLine<'_>)> {
    let (key, value) = split_around(line, " : ")?;
    let (key, value) = (key.trim_ascii_end(), value.trim_ascii());
    let fact = |name| Fact::system(name, text(value));
    if value.is_empty() {
        None
    } else if let Some(lead) = key.strip_suffix(b"HIP version") {
        Some((lead, BannerLine::Version(fact("hip_version"))))
    } else if let Some(lead) = key.strip_suffix(b"ROCm version") {
        Some((lead, BannerLine::Version(fact("rocm_version"))))
    } else if let Some(lead) = key.strip_suffix(b"Hostname") {
        // Records name a host up to its first dot.
        Some((lead, BannerLine::Host(value.split_str(".").next()?)))
    } else {
        Some((key.strip_suffix(b"Librccl path")?, BannerLine::Path(fact("library_path"))))
    }
}
