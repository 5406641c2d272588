//! `make install` and `make uninstall`, with the binaries under test in place of a release build.

use std::fs;

use tempfile::TempDir;

use crate::support::{Ran, binaries, run, shell};

const PLACES: &str = r#"DESTDIR="$PWD/a stage" PREFIX="/opt/it's ours""#;

/// A folder in which `./cargo` stands in for the build, and counts its runs in `builds`.
struct Site(TempDir);

impl Site {
    fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        let cargo =
            r#"cd "$CARGO_TARGET_DIR" && echo "$1" >> ../builds && ln -sf "$TOOLS"/* release/"#;
        fs::write(site.0.path().join("cargo"), cargo).unwrap();
        site.run("mkdir -p 'a target/release' && touch builds").ok();
        site
    }

    /// In `script`, `project` is make in the checkout, and `$P` is the staged prefix.
    fn run(&self, script: &str) -> Ran {
        let project = r#"project() { make -s -C "$ROOT" CARGO="sh '$PWD/cargo'" "$@"; }"#;
        let mut command = shell(&format!(r#"{project}; P="$PWD/a stage/opt/it's ours"; {script}"#));
        command.env("ROOT", env!("CARGO_MANIFEST_DIR")).env("TOOLS", binaries());
        command.env("CARGO_TARGET_DIR", self.0.path().join("a target")).current_dir(&self.0);
        run(command.env_remove("MAKEFLAGS").env_remove("DESTDIR").env_remove("PREFIX"))
    }
}

#[test]
fn what_is_installed_works_and_uninstall_removes_exactly_that() {
    let site = Site::new();
    let listing = "find 'a stage' ! -type d -o -name '*accelutils*' | sort";
    let others = r#"mkdir -p "$P/bin" "$P/share/man/man1"; touch "$P/bin/other" "$P/share/man/man1/other.1""#;
    let before = site.run(&format!("{others}; {listing}")).ok();

    // As `sudo make install` after `make`, by an administrator with a strict umask.
    site.run(&format!("project && umask 077 && project install {PLACES}")).ok();
    assert_eq!(site.run("cat builds").ok(), "build\n");
    assert_eq!(site.run(r#"find "$P/share/doc" ! -perm -044 -o -type d ! -perm -011"#).ok(), "");
    site.run(r#"sh "$ROOT/packaging/try-tools.sh" "$P/bin" "$P/share/doc/accelutils/examples""#)
        .ok();
    let compare = r#"set -e; cd "$P/share"
        for tool in $(ls "$ROOT/bin" | sed 's/[.]rs$//'); do
            cmp "$ROOT/man/$tool.1" man/man1/$tool.1
            cmp "$ROOT/completions/$tool.bash" bash-completion/completions/$tool
            cmp "$ROOT/completions/_$tool" zsh/site-functions/_$tool
            cmp "$ROOT/completions/$tool.fish" fish/vendor_completions.d/$tool.fish
        done
        cmp "$ROOT/man/accelutils.7" man/man7/accelutils.7
        cmp "$ROOT/python/reduce_op_kernels.py" accelutils/reduce_op_kernels.py
        diff -r "$ROOT/docs" doc/accelutils/docs"#;
    site.run(compare).ok();

    let uninstall = format!("project uninstall {PLACES}");
    assert_eq!(site.run(&format!("{uninstall} && {uninstall} && {listing}")).ok(), before);
}

#[test]
fn install_builds_first_if_there_is_no_build_or_a_source_is_newer() {
    let site = Site::new();
    let install = format!("project install {PLACES} && cat builds");
    assert_eq!(site.run(&install).ok(), "build\n");
    site.run("touch -t 197101010000 'a target/release/.built'").ok();
    assert_eq!(site.run(&install).ok(), "build\nbuild\n");
}

#[test]
fn uninstall_keeps_a_file_that_the_user_put_among_ours() {
    let site = Site::new();
    let mine = r#""$P/share/doc/accelutils/examples/mine.log""#;
    let script = format!("project install {PLACES} && touch {mine} && project uninstall {PLACES}");
    let left = site.run(&format!("{script} && cd \"$P\" && find . -type f")).ok();
    assert_eq!(left, "./share/doc/accelutils/examples/mine.log\n");
}

#[test]
fn a_tilde_in_the_prefix_is_home_and_a_relative_prefix_is_refused() {
    let site = Site::new();
    site.run("HOME=$PWD project install 'PREFIX=~/.local' && .local/bin/nvpairs --version").ok();
    site.run("project install DESTDIR=\"$PWD/\" PREFIX=local").fails(2, &["absolute"]);
}
