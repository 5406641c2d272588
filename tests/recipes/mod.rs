//! The commands that the docs show, and the scripts in `examples/`.

mod gate;
mod nvlinks;
mod pages;
mod slurm;

use std::fs;

use tempfile::TempDir;

use crate::support::{Ran, run, shell};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A copy of `examples/` to run scripts in.
struct Examples(TempDir);

impl Examples {
    fn new() -> Self {
        let examples = Self(tempfile::tempdir().unwrap());
        examples.run(&format!("cp -R '{ROOT}/examples/.' .")).ok();
        examples
    }

    fn run(&self, script: &str) -> Ran {
        // Under `make test`, a make in the script would take itself for a sub-make.
        run(shell(script).current_dir(&self.0).env_remove("MAKEFLAGS").env_remove("MAKELEVEL"))
    }

    fn has(&self, name: &str) -> bool {
        self.0.path().join(name).exists()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn write_script(&self, name: &str, body: &str) {
        // The shell makes the file: a descriptor that a sibling test's fork inherited would keep it busy.
        self.write("draft", &format!("#!/bin/sh\n{body}\n"));
        self.run(&format!("cp draft {name} && chmod +x {name}")).ok();
    }
}
