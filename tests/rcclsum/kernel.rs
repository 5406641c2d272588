//! Kernel logs beside a job's.

use super::job::Job;
use crate::support::{columns, run, tool};

/// Four hosts of two GPUs each, where all ranks time out at 10:15 on 4 March.
fn verdict(file: &str, kernel_line: &str) -> String {
    let mut job = Job::new(8, 2);
    (0..8).for_each(|rank| job.time_out(rank, 4));
    job.rewrite([5], ":4101:", ":9999:");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("job.log"), job.log().0).unwrap();
    std::fs::write(folder.path().join(file), format!("{kernel_line}\n")).unwrap();
    let table = run(tool("rcclsum").args(["-H", "-t", "verdict"]).arg(folder.path())).ok();
    columns(&table, "code hosts ranks action exclude").join(";")
}

const UNEXPLAINED: &str = "watchdog-timeout|-|-|investigate|-";

#[test]
fn an_xid_is_joined_by_bus_id_or_pid() {
    let fault = "gpu-fault|node002|5|exclude|node002";
    let xid = "NVRM: Xid (PCI:0000:02:00): 79, pid='<unknown>', GPU has fallen off the bus.";
    assert_eq!(verdict("messages", &format!("Mar  4 10:05:00 node002 kernel: [9.1] {xid}")), fault);
    assert_eq!(verdict("node002.dmesg", &format!("[Wed Mar  4 10:05:00 2026] {xid}")), fault);
    assert_eq!(
        verdict("dmesg", "[81.5] NVRM: Xid (PCI:0000:02:00): 48, pid=9999, name=python"),
        fault
    );
}

#[test]
fn an_xid_of_another_time_host_or_gpu_is_no_cause() {
    let line = |time: &str, host: &str, bus: &str| {
        format!(
            "{time} {host} kernel: NVRM: Xid (PCI:0000:{bus}:00): 79, GPU has fallen off the bus."
        )
    };
    for other in [
        line("Mar  1 10:05:00", "node002", "02"),
        line("Mar  4 10:05:00", "node077", "02"),
        line("Mar  4 10:05:00", "node002", "9b"),
        "[81.5] NVRM: Xid (PCI:0000:02:00): 48, pid=5".to_owned(),
    ] {
        assert_eq!(verdict("messages", &other), UNEXPLAINED, "{other}");
    }
}

#[test]
fn the_oom_killer_is_joined_by_pid() {
    let killed = |pid| {
        verdict(
            "dmesg",
            &format!("[81.5] Out of memory: Killed process {pid} (python) total-vm:9kB"),
        )
    };
    assert_eq!(killed(9999), "host-out-of-memory|node002|5|fix|-");
    assert_eq!(killed(1234), UNEXPLAINED);
}
