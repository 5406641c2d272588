//! The child's output, input and environment.

use super::{RANK, SAID, SAY, Scratch, script};
use crate::support::tool;
use crate::terminal::{Running, Terminal};

#[test]
fn bytes_pass_unchanged_each_stream_to_its_own() {
    let mut random = fastrand::Rng::with_seed(1);
    let bytes: Vec<u8> = (0..300_000).map(|_| random.u8(..)).collect();
    for buffering in ["auto", "line", "pty", "off"] {
        let child = ["sh", "-c", "printf 'err\\r\\377' >&2; cat"];
        let output = tool("rcclrun")
            .args(["--buffering", buffering])
            .args(child)
            .write_stdin(&*bytes)
            .output()
            .unwrap();
        assert!(output.stdout == bytes && output.stderr.starts_with(b"err\r\xff"), "{buffering}");
    }
}

#[test]
fn one_destination_keeps_the_order_of_both_streams() {
    let ran = script(
        "rcclrun sh -c 'for n in $(seq 200); do echo $n; echo $n >&2; done' 2>&1 | head -n 400",
    );
    assert_eq!(ran.ok(), (1..=200).map(|n| format!("{n}\n{n}\n")).collect::<String>());
}

#[test]
fn a_prompt_without_a_newline_comes_at_once() {
    for options in ["", "--hide"] {
        let mut running = Running::start(&format!(
            "rcclrun {options} sh -c 'printf name?; read name; echo $name!'"
        ));
        running.wait_for("name?");
        running.write("x\n");
        assert!(running.finish().1.starts_with("name?x!\n"));
    }
}

#[test]
fn the_child_keeps_its_terminal() {
    let mut terminal = Terminal::run(
        "rcclrun sh -c 'test -t 1 && test -t 2 && stty size <&1; read word; echo got $word'",
    );
    terminal.wait_for("50 80");
    terminal.write("x\n");
    assert!(terminal.finish().1.contains("got x\r\n"));
}

#[test]
fn records_just_before_a_crash_survive() {
    let survivors = |buffering: &str| {
        let ran =
            script(&format!("rcclrun --buffering {buffering} {} 20 abort; echo $? >&2", *RANK));
        assert!(ran.stderr.ends_with("134\n"), "{}", ran.stderr);
        (ran.stdout.matches("AllReduce").count(), ran.stderr.contains("stats\tcalls\t20\n"))
    };
    assert_eq!(
        ["auto", "line", "pty", "off"].map(survivors),
        [(20, true), (20, true), (20, true), (0, false)]
    );
}

#[test]
fn logging_is_turned_on_and_the_choices_of_the_user_win() {
    let settings = |before: &str| {
        script(&format!("{before} sh -c 'echo $NCCL_DEBUG $NCCL_DEBUG_SUBSYS'")).ok()
    };
    assert_eq!(settings("rcclrun"), "INFO ALL\n");
    assert_eq!(settings("NCCL_DEBUG=WARN NCCL_DEBUG_SUBSYS= rcclrun --"), "INFO ALL\n");
    assert_eq!(settings("NCCL_DEBUG=trace NCCL_DEBUG_SUBSYS=INIT rcclrun"), "trace INIT\n");
    assert_eq!(settings("NCCL_DEBUG_SUBSYS=INIT rcclrun --subsys COLL"), "INFO COLL\n");
    assert_eq!(script("rcclrun echo -t --help").ok(), "-t --help\n");
}

#[test]
fn hide_leaves_out_info_records_and_log_keeps_them() {
    let scratch = Scratch::new();
    let warning = "n1:7:7 [0] a.cc:1 NCCL WARN oh";
    let ran = scratch.run(&format!("rcclrun --hide --log raw sh -c '{SAY}; echo a; printf \"[1,0]<stdout>:\"; {SAY}; printf \"50%% \"; {SAY}; echo \"{warning}\"'"));
    assert!(ran.stderr.contains(SAID));
    assert_eq!(ran.ok(), format!("a\n50% {warning}\n"));
    assert_eq!(scratch.read("raw").matches("NCCL").count(), 4);
}

#[test]
fn lost_output_never_stops_the_child() {
    let job = format!("sh -c 'seq 300000; {SAY}; echo whole > done; exit $0'");
    let runs = [
        (format!("(rcclrun {job} 0; echo $? > code) | head -n 1"), "0\n", ""),
        (format!("rcclrun {job} 0 >&-; echo $? > code"), "0\n", ""),
        (
            format!("rcclrun {job} 0 > /dev/full; echo $? > code"),
            "125\n",
            "stdout was lost: No space",
        ),
        (format!("rcclrun {job} 7 > /dev/full; echo $? > code"), "7\n", "No space"),
        (format!("rcclrun --log /dev/full {job} 0; echo $? > code"), "0\n", "/dev/full: No space"),
        (
            format!("ulimit -f 1; rcclrun --log raw {job} 0; echo $? > code"),
            "0\n",
            "raw: File too large",
        ),
        (format!("rcclrun -o /dev/full {job} 0; echo $? > code"), "0\n", "/dev/full: No space"),
    ];
    for (script, code, message) in runs {
        let scratch = Scratch::new();
        scratch.run(&script).fails(0, &[SAID, message]);
        assert_eq!([scratch.read("done"), scratch.read("code")], ["whole\n", code], "{script}");
    }
}

#[test]
fn a_slow_reader_still_gets_everything() {
    assert_eq!(script("rcclrun --linger 0 seq 20000 | (sleep 0.5; wc -l)").ok().trim(), "20000");
}

#[test]
fn debug_files_of_this_run_are_read() {
    let scratch = Scratch::new();
    scratch.run("echo 'old:1:1 [0] NCCL INFO Using network UCX' > nccl.old.1.log").ok();
    let with_files = |child: &str| {
        scratch.run(&format!("NCCL_DEBUG_FILE=nccl.%h.%p.log rcclrun sh -c '{child}'"))
    };
    let ran = with_files(&format!("{SAY} > nccl.n1.7.log"));
    assert!(ran.stderr.contains(SAID) && !ran.stderr.contains("UCX"), "{}", ran.stderr);
    with_files("true").fails(0, &["NCCL_DEBUG_FILE sends them to nccl.%h.%p.log"]);
}

#[test]
fn events_and_digests_can_stand_in_for_the_summary() {
    script(&format!("rcclrun -t events sh -c '{SAY}'"))
        .fails(0, &["stdout\t1\tn1\t7\t7\t0\tINFO\tsystem\tUsing network IB\n"]);
    assert!(
        script(&format!("rcclrun --digest {} 5 2>&1 | rcclsum -t stats", *RANK))
            .ok()
            .contains("calls\t5\n")
    );
}
