//! With `NCCL_DEBUG_FILE` set, records go to files and never reach our pipes.

use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use bstr::ByteSlice;
use hashbrown::HashMap;

use super::placement::{Placement, substitute};
use super::settings::setting;
use super::stall::Pulse;
use crate::input::Source;

type Version = (Option<SystemTime>, u64);

pub(super) struct DebugFiles {
    setting: String,
    /// Set when other ranks read their own hosts' files.
    only_host: Option<String>,
    /// What earlier runs left behind, which must not be taken for this one's.
    before: HashMap<PathBuf, Version>,
    /// When they were last looked at, and how many bytes they had.
    seen: (Instant, u64),
}

impl DebugFiles {
    pub fn before_run(placement: &Placement, is_one_rank: bool) -> Option<Self> {
        let setting = setting("NCCL_DEBUG_FILE");
        let is_ours = |setting: &String| ["/dev/stdout", "/dev/stderr"].contains(&setting.as_str());
        let only_host = (is_one_rank && placement.rank.is_some()).then(|| placement.host.clone());
        let mut files = Self {
            setting: setting.filter(|setting| !is_ours(setting))?,
            only_host,
            before: HashMap::new(),
            seen: (Instant::now(), 0),
        };
        files.before = files.matching("[0-9]*").collect();
        Some(files)
    }

    /// The files that this run wrote. If `child` wrote one itself, the others are other ranks'.
    pub fn written(&self, child: Option<u32>) -> Vec<Source> {
        let written = |pid: &str| {
            let new =
                self.matching(pid).filter(|(path, version)| self.before.get(path) != Some(version));
            new.map(|(path, _)| Source::File(path)).collect::<Vec<_>>()
        };
        let own = self.only_host.as_ref().and(child).map(|child| written(&child.to_string()));
        own.filter(|own| !own.is_empty()).unwrap_or_else(|| written("[0-9]*"))
    }

    /// Files that grow are progress. They may be many and far away, so they are looked at only `every` so often.
    pub fn feel(&mut self, every: Duration, pulse: &Pulse) {
        if self.seen.0.elapsed() >= every {
            let files = Vec::from_iter(
                self.matching("[0-9]*")
                    .filter(|(path, version)| self.before.get(path) != Some(version)),
            );
            let bytes = files.iter().map(|(_, (_, length))| length).sum();
            if std::mem::replace(&mut self.seen, (Instant::now(), bytes)).1 != bytes {
                pulse.beat(
                    files.first().is_some_and(|(path, (_, length))| ends_in_calls(path, *length)),
                );
            }
        }
    }

    pub fn excuse(&self) -> String {
        format!(
            "NCCL_DEBUG_FILE sends them to {}, and none appeared there on this host; give the hosts' files to rcclsum",
            self.setting
        )
    }

    fn matching(&self, pid: &str) -> impl Iterator<Item = (PathBuf, Version)> + use<> {
        let pattern =
            substitute(glob::Pattern::escape(&self.setting).as_bytes(), |letter| match letter {
                b'h' => Some(self.only_host.clone().unwrap_or_else(|| "?*".to_owned())),
                b'p' => Some(pid.to_owned()),
                _ => None,
            });
        let paths = glob::glob(&String::from_utf8_lossy(&pattern)).into_iter().flatten().flatten();
        paths.filter_map(|path| version(&path).map(|version| (path, version)))
    }
}

fn version(path: &Path) -> Option<Version> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    Some((metadata.modified().ok(), metadata.len()))
}

fn ends_in_calls(path: &Path, length: u64) -> bool {
    let mut tail = [0; 4096];
    let start = length.saturating_sub(tail.len() as u64);
    std::fs::File::open(path).and_then(|file| file.read_at(&mut tail, start)).is_ok()
        && tail.contains_str(": opCount ")
}
