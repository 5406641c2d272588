//! Runs a tool and takes its output apart.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use assert_cmd::Command;
use flate2::write::GzEncoder;

/// Far longer than any test needs: it only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// What a user's shell or a scheduler may have set, and would change the results.
pub const LAUNCHER_VARIABLES: &[&str] = &[
    "COLUMNS",
    "NO_COLOR",
    "NCCL_DEBUG",
    "NCCL_DEBUG_SUBSYS",
    "NCCL_DEBUG_FILE",
    "RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "SLURM_PROCID",
    "SLURM_LOCALID",
    "SLURM_JOB_GPUS",
    "SLURM_STEP_GPUS",
    "LOCAL_RANK",
    "CUDA_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "NCCL_IB_HCA",
    "UCX_NET_DEVICES",
];

/// The folder of the binaries under test.
pub fn binaries() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_rcclsum")).parent().unwrap()
}

pub fn tool(name: &str) -> Command {
    prepared(Command::new(binaries().join(name)))
}

/// Runs `script` in `sh` with the tools on its PATH.
pub fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]).env("PATH", path_with_tools());
    prepared(command)
}

fn prepared(mut command: Command) -> Command {
    LAUNCHER_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
    command.timeout(PATIENCE);
    command
}

pub fn path_with_tools() -> String {
    format!("{}:{}", binaries().display(), std::env::var("PATH").unwrap())
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

/// A file under `tests/cases`.
pub fn case(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(path)
}

/// A domain's folder of real inputs. Only ignored tests with `corpus` in their name may ask.
pub fn corpus(domain: &str) -> PathBuf {
    let root = std::env::var_os("ACCELUTILS_CORPUS").filter(|root| !root.is_empty());
    let folder =
        PathBuf::from(root.expect("run `make corpus-test CORPUS=DIR`")).join(domain).join("corpus");
    assert!(folder.is_dir(), "there is no corpus at {}", folder.display());
    folder
}

#[derive(Debug, PartialEq)]
pub struct Ran {
    /// None if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

pub fn run(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

impl Ran {
    /// The output of a run that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Asserts the exit code, and that stderr has each of `words`.
    #[track_caller]
    pub fn fails(&self, code: i32, words: &[&str]) {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in: {}", self.stderr);
        }
    }
}

/// Each row of TSV that has a header, as the cells of the `wanted` columns joined by `|`.
#[track_caller]
pub fn columns(tsv: &str, wanted: &str) -> Vec<String> {
    let mut rows = tsv.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let header = rows.next().expect("a header");
    let position = |name| header.iter().position(|column| *column == name);
    let positions: Vec<_> = wanted.split(' ').map(|name| position(name).expect(name)).collect();
    rows.map(|row| positions.iter().map(|&at| row[at]).collect::<Vec<_>>().join("|")).collect()
}
