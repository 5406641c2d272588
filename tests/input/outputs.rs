//! No input is lost to an output, and no output in silence.

use std::fs;

use rustix::process::Signal;

use super::{FILTERS, folder, sample, within};
use crate::terminal::Running;

#[test]
fn a_redirection_onto_an_input_is_refused() {
    for (command, name) in FILTERS {
        let text = sample(name);
        let files = folder(&[("d/in", text.as_bytes())]);
        for arguments in ["d/in >> d/in", "< d/in >> d/in", "d >> d/in", "d -o d/in"] {
            within(&files, &format!("{command} {arguments}")).fails(2, &["also an input"]);
        }
        assert_eq!(fs::read_to_string(files.path().join("d/in")).unwrap(), text);
    }
    let files = folder(&[
        ("m", sample("model.config").as_bytes()),
        ("p", sample("package.config").as_bytes()),
    ]);
    within(&files, "ortreduce --merge m p > m").fails(2, &["also an input"]);
    within(&files, "ortreduce --merge m p").fails(0, &["m: this config is empty"]);
}

#[test]
fn a_copy_that_feeds_its_input_or_cannot_be_written_is_an_error() {
    let log = sample("hung.log");
    let files = folder(&[("log", log.as_bytes())]);
    let ran = within(&files, "rcclsum --tee -t system log 2> /dev/full");
    assert!(ran.code == Some(2) && ran.stdout.contains("network"), "{ran:?}");
    assert_eq!(within(&files, "ulimit -f 2000; rcclsum --tee log 2>> log").code, Some(2));
    let after = fs::read_to_string(files.path().join("log")).unwrap();
    assert_eq!(after.strip_prefix(&log).unwrap().lines().count(), 1);
}

#[test]
fn a_signal_leaves_no_temporary_file() {
    let files = folder(&[]);
    let script =
        format!("cd '{}'; exec rcclsum --tee -t events -o out 2>&1", files.path().display());
    let mut running = Running::start(&script);
    running.write("n1:7:7 [0] NCCL INFO Using network IB\n");
    running.wait_for("Using network");
    running.signal(Signal::KILL);
    running.finish();
    assert_eq!(fs::read_dir(&files).unwrap().count(), 0);
}
