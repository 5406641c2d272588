//! Where in a job this wrapper runs, and the file names that follow from it.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The innermost launcher first: torchrun under srun sets both RANK and SLURM_PROCID.
const RANK_VARIABLES: [&str; 7] = [
    "RANK",
    "OMPI_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "PALS_RANKID",
    "FLUX_TASK_RANK",
    "SLURM_PROCID",
];

pub(super) struct Placement {
    /// None if no launcher started us.
    pub rank: Option<u32>,
    /// Up to the first dot, as the library has it.
    pub host: String,
}

impl Placement {
    pub fn detect() -> Self {
        let rank =
            RANK_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.trim().parse().ok());
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        Self { rank, host: host.split('.').next().unwrap_or_default().to_owned() }
    }

    pub fn expand(&self, pattern: &Path) -> PathBuf {
        let value = |letter| match letter {
            b'h' => Some(self.host.clone()),
            b'p' => Some(std::process::id().to_string()),
            b'r' => Some(self.rank.unwrap_or(0).to_string()),
            _ => None,
        };
        OsString::from_vec(substitute(pattern.as_os_str().as_bytes(), value)).into()
    }

    /// `expand`, making the folder for a pattern: it may be on a disk of each host's own.
    pub fn prepare(&self, pattern: &Path) -> Result<PathBuf> {
        let path = self.expand(pattern);
        if let Some(folder) = path.parent().filter(|_| has_placeholder(pattern)) {
            fs::create_dir_all(folder).map_err(|error| Error::io(folder.display(), error))?;
        }
        Ok(path)
    }

    /// Ranks above 0 add their number to a fixed name, or they would overwrite each other.
    pub fn log_path(&self, pattern: &Path) -> Result<PathBuf> {
        let mut path = self.prepare(pattern)?;
        let is_device = path.metadata().is_ok_and(|metadata| !metadata.is_file());
        if let Some(rank @ 1..) = self.rank.filter(|_| !has_placeholder(pattern) && !is_device) {
            path.as_mut_os_string().push(format!(".{rank}"));
        }
        Ok(path)
    }
}

pub(super) fn has_placeholder(pattern: &Path) -> bool {
    let with = |text: &str| {
        substitute(pattern.as_os_str().as_bytes(), |letter| {
            b"hpr".contains(&letter).then(|| text.to_owned())
        })
    };
    with("a") != with("b")
}

/// Replaces `%%`, and each `%x` for which `value` has something.
pub(super) fn substitute(mut pattern: &[u8], value: impl Fn(u8) -> Option<String>) -> Vec<u8> {
    let mut text = Vec::new();
    while let [first, rest @ ..] = pattern {
        let replacement = match pattern {
            [b'%', b'%', ..] => Some("%".to_owned()),
            [b'%', letter, ..] => value(*letter),
            _ => None,
        };
        pattern = &rest[usize::from(replacement.is_some())..];
        text.extend(replacement.map_or(vec![*first], String::into_bytes));
    }
    text
}
