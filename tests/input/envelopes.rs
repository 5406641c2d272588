//! Logs as platforms export them.

use super::packing::{ENVELOPES, wrap};
use super::{FILTERS, folder, piped, sample, within};
use crate::support::{case, columns};

#[test]
fn every_filter_reads_every_envelope_as_the_plain_text() {
    for (command, name) in FILTERS {
        let text = sample(name);
        let plain = piped(command, text.as_str());
        assert!(plain.code == Some(0) && !plain.stdout.is_empty(), "{command}");
        for form in ENVELOPES {
            assert_eq!(piped(command, wrap(form, &text)), plain, "{command} in {form}");
        }
    }
}

#[test]
fn an_exported_log_blames_the_host_that_the_plain_one_blames() {
    let log = std::fs::read_to_string(case("rccl/ib-retry-exceeded.log")).unwrap();
    for form in ["ipynb", "cwjson", "cwcsv3"] {
        let findings =
            columns(&piped("rcclsum -H -t findings", wrap(form, &log)).ok(), "code hosts");
        assert!(findings.contains(&"ib-error|r3".to_owned()), "{form}: {findings:?}");
    }
}

#[test]
fn gates_judge_the_text_inside() {
    let healthy = sample("healthy.log");
    assert_eq!(piped("rcclsum --check -t findings", wrap("cwtext", &healthy)).ok(), "");
    let stats = piped("rcclsum -t stats,system", wrap("ipynb", &healthy)).ok();
    assert!(stats.contains("calls\t112\n") && stats.contains("network\tIB\t"), "{stats}");
    for form in ["cwcsv", "docker"] {
        piped("mlirchains --max-depth 4", wrap(form, &sample("passes.log")))
            .fails(1, &["depth 12"]);
    }
}

#[test]
fn a_warning_gets_the_time_of_its_envelope() {
    let warning = "n1:7:7 [0] init.cc:1 NCCL WARN Cuda failure 'out of memory'\n";
    let time = |form| columns(&piped("rcclsum -H -t errors", wrap(form, warning)).ok(), "time");
    assert_eq!(time("docker"), ["2026-05-12 09:00:00"]);
    // `date -u -d @1778578867`
    assert_eq!(time("cwcsv"), ["2026-05-12 09:41:07"]);
}

#[test]
fn an_envelope_that_is_cut_is_refused_and_not_half_read() {
    let notebook = wrap("ipynb", &sample("passes.log"));
    let ran = piped("mlirchains --max-depth 4", &notebook[..notebook.len() / 2]);
    ran.fails(2, &["JSON document", "is cut short"]);
    assert_eq!(ran.stdout, "");
    let records = wrap("docker", &sample("healthy.log"));
    piped("rcclsum", &records[..records.rfind("NCCL INFO").unwrap() + 12])
        .fails(2, &["a JSON record is cut"]);
}

#[test]
fn a_programs_own_json_is_left_as_it_is() {
    let log = sample("hung.log");
    let chatty = format!("{{\n  \"lr\": 0.1\n}}\n{{\"loss\": 2.5}}\n{{\n{log}");
    let command = "rcclsum -t calls,comms";
    assert_eq!(piped(command, chatty.as_str()).ok(), piped(command, log.as_str()).ok());
    let lines = |text: &str| piped("rcclsum -t stats | grep ^lines", text).ok();
    assert_eq!(lines(&chatty), format!("lines\t{}\n", log.lines().count() + 5));
}

#[test]
fn threads_read_envelopes_and_torn_tags_as_one_thread_does() {
    let log = sample("healthy.log").repeat(60);
    let torn = log.lines().map(|line| {
        let (start, end) = line.split_at(line.len() / 2);
        format!("[1,0]<stdout>:{start}[1,1]<stdout>:other\n[1,0]<stdout>:{end}\n")
    });
    let mixed = log.clone() + &wrap("docker", &log) + &log;
    let files = folder(&[
        ("plain", log.as_bytes()),
        ("torn", String::from_iter(torn).as_bytes()),
        ("thrice", log.repeat(3).as_bytes()),
        ("mixed", mixed.as_bytes()),
    ]);
    let calls =
        |arguments: &str| within(&files, &format!("rcclsum -t calls,system {arguments}")).ok();
    for jobs in ["-j 1", "-j 3"] {
        assert_eq!(calls(&format!("{jobs} torn")), calls("plain"));
        assert_eq!(calls(&format!("{jobs} mixed")), calls("thrice"));
    }
}
