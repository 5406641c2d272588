//! What vendors' tools, shells and launchers print in place of a dump.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;

use super::fault::Fault;
use super::foreign::{self, Content, WHAT_IS_READ};
use super::words::is_among;
use crate::text::Cursor;
use crate::text::quote;
use crate::topo::vendor::Vendor;

/// A matrix right after this line lacks a GPU, or misnumbers the rest.
pub(super) const LOST_GPU: &str = "Unable to determine the device handle";
/// Lines that start so mean that a run of the tool failed.
const FATAL: [&str; 7] = [
    LOST_GPU,
    "Failed to run topology matrix",
    "NVIDIA-SMI has failed",
    "NVIDIA-SMI couldn't find",
    "No devices were found",
    "Failed to initialize NVML",
    "Unable to determine the number of GPUs",
];
/// Lines that hold one of these explain why a host printed no dump.
const TELLING: [&str; 11] = [
    "command not found",
    "-smi: not found",
    "No such file or directory",
    "Permission denied",
    "ssh: ",
    "Connection ",
    "Host key verification failed",
    "Driver not initialized",
    "Driver Not Loaded",
    "No AMD GPUs",
    "Unable to detect any GPU",
];

/// Programs whose complaints start with their own name, which is then no host's.
const RUNNERS: [&str; 12] = [
    "ssh",
    "kex_exchange_identification",
    "ssh_exchange_identification",
    "bash",
    "-bash",
    "sh",
    "dash",
    "zsh",
    "sudo",
    "env",
    "timeout",
    "nvidia-smi",
];
const UNREACHED: [&str; 8] = [
    "ssh: ",
    "kex_exchange_identification: ",
    "ssh_exchange_identification: ",
    "Host key verification failed",
    "Permission denied (",
    "Connection closed by ",
    "Connection reset by ",
    "Connection timed out",
];
const NOT_RUN: [&str; 3] = ["not found", "No such file or directory", "Permission denied"];

/// Why the vendor's tool never ran.
#[derive(Clone, Copy)]
pub(super) enum Absence {
    Host,
    Tool(Vendor),
}

/// What a `line` of `ssh` or a shell says is absent. `speaker` is what looks like its prefix.
pub(super) fn absence(speaker: &[u8], line: &[u8]) -> Option<Absence> {
    if speaker.contains(&b'@') && line.contains_str(": Permission denied (") {
        return Some(Absence::Host);
    }
    let program = speaker.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    if !speaker.is_empty() && !is_among(program, &RUNNERS) {
        return None;
    }
    if UNREACHED.iter().any(|start| line.starts_with_str(start)) {
        return Some(Absence::Host);
    }
    line.find("-smi")?;
    let is_named =
        |vendor: &Vendor| vendor.facts().probes.iter().any(|(tool, _)| line.contains_str(tool));
    let vendor = Vendor::ALL.into_iter().find(is_named).unwrap_or(Vendor::Amd);
    NOT_RUN.iter().any(|cause| line.contains_str(cause)).then_some(Absence::Tool(vendor))
}

pub(super) fn is_fatal(text: &[u8]) -> bool {
    FATAL.iter().any(|start| text.starts_with(start.as_bytes()))
}

pub(super) fn fatal(line: u64, text: &[u8]) -> Fault {
    Fault::at(
        line,
        format!("the tool failed: {}; mend that, then take the dump again", quote::line(text)),
    )
}

pub(super) fn is_launcher(speaker: &str) -> bool {
    ["srun", "salloc", "slurmstepd", "pdsh", "clush", "mpirun"]
        .iter()
        .any(|name| speaker.starts_with(name))
}

/// The host that a launcher complains of, and the complaint.
///
/// `pdsh@login: node7: ssh exited with exit code 255`, or
/// `srun: error: node7: task 3: Exited with exit code 9`, where the task is the prefix of `srun -l`.
pub(super) fn relayed<'a>(speaker: &[u8], text: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let mut cursor = Cursor::new(text);
    if speaker == b"srun" {
        let node = cursor.expect("error: ")?.word().strip_suffix(b":")?;
        return match cursor.word() {
            b"task" => Some((cursor.word().strip_suffix(b":")?, text)),
            b"tasks" => Some((node, text)),
            _ => None,
        };
    }
    let is_launcher = speaker.starts_with(b"pdsh@") || speaker == b"clush";
    is_launcher.then(|| Some((cursor.word().strip_suffix(b":")?, text)))?
}

/// The line that best explains why a stream holds no dump.
#[derive(Default)]
pub(super) struct Silence {
    weight: Weight,
    fault: Option<Fault>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    #[default]
    Nothing,
    AnyText,
    /// Output that we know, and that holds no topology.
    Known(Content),
    Telling,
}

impl Silence {
    pub fn hear(&mut self, line: u64, text: &[u8]) {
        if self.is_telling() {
            return;
        }
        static MARKERS: LazyLock<AhoCorasick> = LazyLock::new(|| {
            AhoCorasick::new(FATAL.iter().chain(&TELLING)).expect("they are constant")
        });
        let is_legend = || text.contains_str("= Connection ");
        if MARKERS.is_match(text) && !is_legend() {
            self.explain(fatal(line, text));
        } else if let Some((content, problem)) = foreign::recognise(text) {
            let weight =
                if content == Content::Topology { Weight::Telling } else { Weight::Known(content) };
            if weight > self.weight {
                *self = Self { weight, fault: Some(Fault::at(line, problem)) };
            }
        } else if self.weight == Weight::Nothing {
            let start = quote::line(text);
            let problem =
                format!("no topology matrix in the text, which starts {start}; {WHAT_IS_READ}");
            *self = Self { weight: Weight::AnyText, fault: Some(Fault::at(line, problem)) };
        }
    }

    pub fn explain(&mut self, fault: Fault) {
        *self = Self { weight: Weight::Telling, fault: Some(fault) };
    }

    pub fn weight(&self) -> Weight {
        self.weight
    }

    pub fn is_telling(&self) -> bool {
        self.weight == Weight::Telling
    }

    pub fn fault(self) -> Fault {
        let problem = "no topology matrix: the text is empty; see that the vendor's tool ran";
        let is_other_text = !self.is_telling();
        let empty = Fault { line: None, problem: problem.to_owned(), is_other_text };
        self.fault.map_or(empty, |fault| Fault { is_other_text, ..fault })
    }
}
