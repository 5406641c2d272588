mod harmless;
mod mpi;
mod passing;
mod ranks;
mod signals;
mod stall;

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::support::{Ran, run, shell};

/// A script that prints one record.
const SAY: &str = "echo \"n1:7:7 [0] NCCL INFO Using network IB\"";
const SAID: &str = "system\tnetwork\tIB\tn1\t1\n";

/// The path of the stand-in for a program that uses NCCL.
static RANK: LazyLock<String> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rcclrun/rank.c");
    let program = format!("{}/rank", env!("CARGO_TARGET_TMPDIR"));
    // Another test process may be running the old one.
    let draft = format!("{program}.{}", std::process::id());
    assert!(Command::new("cc").arg(source).args(["-o", &draft]).status().unwrap().success());
    std::fs::rename(draft, &program).unwrap();
    program
});

/// A folder to run scripts in.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn run(&self, script: &str) -> Ran {
        run(shell(script).current_dir(&self.0))
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).expect(name)
    }
}

fn script(script: &str) -> Ran {
    Scratch::new().run(script)
}
