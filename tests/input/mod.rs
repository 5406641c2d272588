//! The one way in: directories, archives, compression and envelopes, for every filter.

mod entries;
mod envelopes;
mod outputs;
mod packing;

use std::fs;
use std::path::Path;

use crate::support::{Ran, run, shell};

/// A command whose output names no file, and its sample.
const FILTERS: [(&str, &str); 5] = [
    ("rcclsum -t stats,system,env,calls,ranks,comms", "hung.log"),
    ("nvpairs -t all", "cube-mesh.topo"),
    ("mlirchains -t all", "passes.log"),
    ("ipusets -t all", "report.txt"),
    ("ortkernels", "kernels.cc"),
];

fn sample(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)).unwrap()
}

fn piped(command: &str, input: impl Into<Vec<u8>>) -> Ran {
    run(shell(command).write_stdin(input))
}

/// A folder that holds `files`.
fn folder(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, content) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn within(folder: &tempfile::TempDir, command: &str) -> Ran {
    run(shell(command).current_dir(folder))
}
