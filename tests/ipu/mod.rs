mod corpus;
mod device;
mod memory_and_order;
mod sets;

use std::fs;

use crate::support::{Ran, run, tool};

/// A report that runs each of `names` once.
fn report_of(names: &[&str]) -> String {
    names.iter().map(|name| format!("    OnTileExecute: {name}\n")).collect()
}

/// Runs `ipusets -H` on `report`, beside a file `list` that holds `list`.
fn ipusets(arguments: &[&str], list: impl AsRef<[u8]>, report: impl Into<Vec<u8>>) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("list"), list).unwrap();
    run(tool("ipusets").current_dir(&folder).arg("-H").args(arguments).write_stdin(report))
}

/// Runs `ipudev -H` with `TEST_TARGET` set to `target`, or unset.
fn ipudev(target: Option<&str>, arguments: &str) -> Ran {
    let mut command = tool("ipudev");
    command.env_remove("TEST_TARGET").envs(target.map(|target| ("TEST_TARGET", target)));
    run(command.arg("-H").args(arguments.split_whitespace()))
}
