//! The environment that makes the library log.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const VARIABLES: [&str; 2] = ["NCCL_DEBUG", "NCCL_DEBUG_SUBSYS"];
/// The levels that log INFO records.
const ENOUGH: [&str; 3] = ["INFO", "ABORT", "TRACE"];

/// Open MPI passes only the variables that it is told to on to other hosts. Each entry is one
/// of its own settings, that setting's separator, and its default.
///
/// Unlike `-x` and `mca_base_env_list`, which refuse to be used together, these clash with
/// nothing, and other launchers ignore them.
const FORWARDING: [(&str, &str, &str); 2] = [
    // Open MPI 4.
    ("OMPI_MCA_mca_base_env_list_internal", ";", ""),
    // Open MPI 5.
    ("PMIX_MCA_pmdl_ompi_include_envars", ",", "OMPI_*,OPAL_*"),
];

/// A variable as the library sees it: from the environment, else the user's file, else the host's.
pub(super) fn setting(name: &str) -> Option<String> {
    let named = env::var_os("NCCL_CONF_FILE").filter(|path| !path.is_empty()).map(PathBuf::from);
    let in_home = |file| env::home_dir().map(|home| home.join(file)).filter(|_| named.is_none());
    let own = [in_home(".nccl.conf"), in_home(".rccl.conf"), named.clone()].into_iter().flatten();
    let mut files = own.chain(["/etc/nccl.conf", "/etc/rccl.conf"].map(PathBuf::from));
    env::var(name)
        .ok()
        .or_else(|| files.find_map(|file| setting_in(&file, name)))
        .filter(|value| !value.is_empty())
}

fn setting_in(file: &Path, name: &str) -> Option<String> {
    let text = std::fs::read(Some(file).filter(|file| file.is_file())?).ok()?;
    String::from_utf8_lossy(&text)
        .lines()
        .find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

pub(super) fn turn_logging_on(command: &mut Command, subsystems: Option<&str>) {
    let inherited = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let [level, subsystem] = VARIABLES;
    if !inherited(level)
        .is_some_and(|own| ENOUGH.iter().any(|enough| own.eq_ignore_ascii_case(enough)))
    {
        command.env(level, "INFO");
    }
    let subsystems = subsystems.map(str::to_owned).or_else(|| setting(subsystem));
    command.env(subsystem, subsystems.as_deref().unwrap_or("ALL"));
    for (list, separator, default) in FORWARDING {
        let earlier = inherited(list).unwrap_or_else(|| default.to_owned());
        let names = [earlier.as_str()].into_iter().chain(VARIABLES).filter(|name| !name.is_empty());
        command.env(list, names.collect::<Vec<_>>().join(separator));
    }
}
