//! Output that is taken for a topology dump and that we do not read, so that we can name it.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;

use super::words::{gpu_number, words};

pub(super) const WHAT_IS_READ: &str = "give the output of `nvidia-smi topo -m`, `rocm-smi --showtopo`, \
    `amd-smi topology`, `npu-smi info -t topo` or `mx-smi topo -m`, or NCCL's topology XML";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Content {
    /// Names of GPUs, with which other output starts too.
    Names,
    /// Facts about GPUs, and no paths between them.
    Status,
    Topology,
}

struct Form {
    /// One line has all of these.
    marks: &'static [&'static str],
    name: &'static str,
    content: Content,
    #[cfg_attr(not(test), allow(dead_code))]
    sample: &'static str,
}

const fn form(
    marks: &'static [&'static str],
    name: &'static str,
    content: Content,
    sample: &'static str,
) -> Form {
    Form { marks, name, content, sample }
}

const NVLINK_STATUS: &str = "`nvidia-smi nvlink -s`";
static FORMS: [Form; 13] = [
    form(&["GPU 0/0"], "Intel's `xpu-smi topology`", Content::Topology, "GPU 0/0|GPU 0/1"),
    form(&["modID", "Affinity"], "Gaudi's `hl-smi topo`", Content::Topology, "modID CPU Affinity"),
    form(&["PPU0", "Affinity"], "`ppu-smi topo`", Content::Topology, "PPU0 PPU1 CPU Affinity"),
    form(&["DCU[0]", "DCU[1]"], "Hygon's `hy-smi`", Content::Topology, "DCU[0]  DCU[1]"),
    form(&["gpu,", "link_type"], "`amd-smi topology --csv`", Content::Topology, "gpu,link_type"),
    form(&["<topology version"], "hwloc's XML", Content::Topology, "<topology version=\"2.0\">"),
    form(&["<graphs"], "NCCL_GRAPH_DUMP_FILE's XML", Content::Status, "<graphs version=\"1\">"),
    form(&["Link 0: ", "GB/s"], NVLINK_STATUS, Content::Status, "Link 0: 25 GB/s"),
    form(&["Link 0: <inactive>"], NVLINK_STATUS, Content::Status, "Link 0: <inactive>"),
    form(&["NVIDIA-SMI ", "Driver V"], "`nvidia-smi`", Content::Status, "NVIDIA-SMI 5 Driver V"),
    form(&["| npu-smi "], "`npu-smi info`", Content::Status, "| npu-smi 24.1  Version: 24.1 |"),
    form(&["KFD_ID:"], "`amd-smi list`", Content::Names, "KFD_ID: 1000"),
    form(&["(UUID: GPU-"], "`nvidia-smi -L`", Content::Names, "GPU 0: L4 (UUID: GPU-1f)"),
];

/// What `line` is part of, and the message that says so.
pub(super) fn recognise(line: &[u8]) -> Option<(Content, String)> {
    static FIRST_MARKS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::new(FORMS.iter().map(|form| form.marks[0])).expect("they are constant")
    });
    let found = FIRST_MARKS.is_match(line).then(|| FIRST_MARKS.find_overlapping_iter(line));
    let mut likely = found
        .into_iter()
        .flatten()
        .take(FORMS.len())
        .map(|found| &FORMS[found.pattern().as_usize()]);
    let is_it = |form: &&Form| form.marks.iter().all(|mark| line.contains_str(mark));
    let Some(Form { name, content, .. }) = likely.find(is_it) else {
        let stem = header_stem(line)?.as_bstr();
        let problem = format!("this matrix of {stem} devices is another vendor's, and is not read");
        return Some((Content::Topology, format!("{problem}; {WHAT_IS_READ}")));
    };
    let why = match content {
        Content::Topology => "is not read",
        Content::Status => "gives no paths between GPUs",
        Content::Names => "only names the GPUs, and is read beside a topology in the same file",
    };
    Some((*content, format!("this is the output of {name}, which {why}; {WHAT_IS_READ}")))
}

/// The `XPU` of `XPU0 XPU1 CPU Affinity`.
fn header_stem(line: &[u8]) -> Option<&[u8]> {
    let mut labels = words(line);
    let (first, second) = (labels.next()?, labels.next()?);
    let stem = first.strip_suffix(b"0").filter(|stem| second.strip_suffix(b"1") == Some(stem))?;
    let is_device = stem.len() > 1 && stem.iter().all(u8::is_ascii_uppercase) && stem != b"NIC";
    (is_device && gpu_number(first).is_none()).then_some(stem)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_form_is_known_by_its_sample() {
        for form in &super::FORMS {
            let (_, message) = super::recognise(form.sample.as_bytes()).unwrap();
            assert!(message.starts_with(&format!("this is the output of {}", form.name)));
        }
    }
}
