//! With `NCCL_DEBUG_FILE` set, records go to files and never reach our pipes.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hashbrown::HashMap;

use super::placement::{Placement, substitute};
use crate::input::Source;

type Version = (Option<SystemTime>, u64);

pub(super) struct DebugFiles {
    setting: String,
    /// Set when other ranks read their own hosts' files.
    only_host: Option<String>,
    /// What earlier runs left behind, which must not be taken for this one's.
    before: HashMap<PathBuf, Version>,
}

impl DebugFiles {
    pub fn before_run(placement: &Placement, is_one_rank: bool) -> Option<Self> {
        let setting = std::env::var("NCCL_DEBUG_FILE").ok();
        let is_ours =
            |setting: &String| ["", "/dev/stdout", "/dev/stderr"].contains(&setting.as_str());
        let only_host = (is_one_rank && placement.rank.is_some()).then(|| placement.host.clone());
        let mut files = Self {
            setting: setting.filter(|setting| !is_ours(setting))?,
            only_host,
            before: HashMap::new(),
        };
        files.before = files.matching("[0-9]*").collect();
        Some(files)
    }

    /// The files that this run wrote. If `child` wrote one itself, the others are other ranks'.
    pub fn after_run(&self, child: u32) -> Vec<Source> {
        let written = |pid: &str| {
            let new =
                self.matching(pid).filter(|(path, version)| self.before.get(path) != Some(version));
            new.map(|(path, _)| Source::File(path)).collect::<Vec<_>>()
        };
        let own = self.only_host.as_ref().map(|_| written(&child.to_string()));
        own.filter(|own| !own.is_empty()).unwrap_or_else(|| written("[0-9]*"))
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
