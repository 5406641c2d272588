//! What every filter does, shown on `rcclsum`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;

use crate::support::{Ran, case, gzip, run, shell, tool};
use crate::terminal::{Running, Terminal};

const RECORD: &str = "n1:7:7 [0] NCCL INFO Using network IB\n";

fn log() -> Vec<u8> {
    fs::read(case("rccl/healthy-single-node.log")).unwrap()
}

fn rcclsum(arguments: &str, input: impl Into<Vec<u8>>) -> Ran {
    run(tool("rcclsum").args(arguments.split_whitespace()).write_stdin(input))
}

#[test]
fn input_as_people_have_it_gives_the_result_of_the_clean_text() {
    let text = String::from_utf8(log()).unwrap();
    let (start, end) = text.as_bytes().split_at(1000);
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let marked = format!("\u{feff}{text}");
    let forms = [
        ("two gzip members", [gzip(start), gzip(end)].concat()),
        #[cfg(feature = "zstd")]
        ("two zstd frames", [start, end].map(|part| zstd::encode_all(part, 1).unwrap()).concat()),
        ("BOM", marked.clone().into_bytes()),
        ("UTF-16LE", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16BE without a BOM", utf16(&text, u16::to_be_bytes)),
        ("gzipped UTF-16 with CRLF", gzip(&utf16(&marked.replace('\n', "\r\n"), u16::to_le_bytes))),
        ("CR", text.replace('\n', "\r").into_bytes()),
        ("colour", text.replace("NCCL INFO", "\x1b[32mNCCL\x1b[0m INFO").into_bytes()),
        ("no final newline", text.trim_end().into()),
        ("a long line", [&vec![0xFF; 5 << 20][..], text.as_bytes()].concat()),
    ];
    let want = rcclsum("-t all", log()).ok();
    for (name, bytes) in forms {
        assert_eq!(rcclsum("-t all", bytes).ok(), want, "{name}");
    }
}

#[test]
fn a_broken_stream_gives_what_was_read_and_exit_2() {
    let whole = [gzip(RECORD.as_bytes()), gzip(&log())].concat();
    let ran = rcclsum("-t system", &whole[..whole.len() - 200]);
    ran.fails(2, &["gzip stream is cut short"]);
    assert!(ran.stdout.contains("network\tIB\tn1"));
    rcclsum("", &b"\x04\x22\x4D\x18\0\0\0\0"[..]).fails(2, &["lz4 -dc"]);
}

#[test]
fn text_cut_short_says_so() {
    let ran = rcclsum(
        "-t env",
        format!("{RECORD}n1:7:7 [0] NCCL INFO NCCL_BUFFSIZE set by environment to 83"),
    );
    ran.fails(0, &["(standard input):2:", "cut short"]);
    assert_eq!(ran.stdout, "");
}

#[test]
fn input_without_records_is_unusable() {
    for input in ["", "step 1\n", "NCCL error in x.cpp, NCCL version 2.19.3\n"] {
        let ran = rcclsum("", input);
        ran.fails(2, &["NCCL_DEBUG=INFO"]);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn an_unreadable_file_does_not_stop_the_others() {
    let ran = rcclsum("-t system /no/such/file -", RECORD);
    ran.fails(2, &["rcclsum: /no/such/file: No such file or directory\n"]);
    assert_eq!(ran.stdout, "network\tIB\tn1\t1\n");
}

#[test]
fn each_format_keeps_text_as_text() {
    let input = "[0] NCCL INFO NCCL_X set by environment to =a\t\"b\",\\\n";
    let output = |options: &str| rcclsum(&format!("-t env {options}"), input).ok();
    assert_eq!(output(""), "NCCL_X\t=a\\t\"b\",\\\\\t-\t1\n");
    assert!(output("-H").starts_with("name\tvalue\thosts\tprocesses\nNCCL_X"));
    assert_eq!(output("-f csv"), "name,value,hosts,processes\nNCCL_X,\"=a\t\"\"b\"\",\\\",,1\n");
    assert!(output("-f csv --no-header --spreadsheet").starts_with("NCCL_X,\"'=a"));
    assert_eq!(
        output("-f jsonl"),
        "{\"name\":\"NCCL_X\",\"value\":\"=a\\t\\\"b\\\",\\\\\",\"hosts\":null,\"processes\":1}\n"
    );
}

#[test]
fn several_tables_are_told_apart() {
    assert!(rcclsum("", RECORD).ok().ends_with("stats\twarnings\t0\nsystem\tnetwork\tIB\tn1\t1\n"));
    assert!(
        rcclsum("-t system,stats -f jsonl", RECORD)
            .ok()
            .starts_with("{\"table\":\"system\",\"name\":\"network\"")
    );
    assert!(!rcclsum("-t all", RECORD).ok().contains("events\t"));
    rcclsum("-f csv", RECORD).fails(2, &["--out-dir"]);
    rcclsum("-t call", RECORD).fails(2, &["no table `call`", "calls"]);
    rcclsum("-t calls", RECORD).fails(0, &["NCCL_DEBUG_SUBSYS=COLL"]);
    assert!(rcclsum("--list-tables", "").ok().contains("total_bytes   bytes    bytes x records"));
}

#[test]
fn files_are_written_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let in_folder = |arguments: &str, input| {
        run(tool("rcclsum").current_dir(&folder).args(arguments.split(' ')).write_stdin(input))
    };
    let path = folder.path().join("out");
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    in_folder("-o out", "nothing").fails(2, &[]);
    in_folder("-o out out", "").fails(2, &["also an input"]);
    in_folder("-o missing/out", RECORD).fails(2, &["missing/out"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");

    assert_eq!(in_folder("-t system -o out", RECORD).ok(), "");
    assert_eq!(fs::read_to_string(&path).unwrap(), "network\tIB\tn1\t1\n");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    in_folder("-f csv --out-dir tables", RECORD).ok();
    assert_eq!(
        fs::read_to_string(folder.path().join("tables/system.csv")).unwrap(),
        "name,value,hosts,processes\nnetwork,IB,n1,1\n"
    );
    assert_eq!(fs::read_dir(folder.path().join("tables")).unwrap().count(), 10);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_closed_pipe_is_silent_and_a_full_disk_is_not() {
    let ran =
        run(shell("(rcclsum -t events; echo $? >&2) | head -n 1")
            .write_stdin(RECORD.repeat(100_000)));
    assert_eq!((ran.stdout.lines().count(), ran.stderr.as_str()), (1, "0\n"));
    run(shell("rcclsum > /dev/full").write_stdin(RECORD)).fails(2, &["No space left on device"]);
}

#[test]
fn tee_copies_the_input() {
    assert_eq!(
        rcclsum("--tee -t system", format!("a\r\n{RECORD}")).stderr,
        format!("a\r\n{RECORD}")
    );
}

#[test]
fn a_terminal_gets_a_screen_that_fits_and_no_control_bytes() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/healthy.log");
    let screen = Terminal::run(&format!("NO_COLOR=1 rcclsum {example}")).finish().1;
    assert!(
        screen.lines().all(|line| line.trim_end().chars().count() <= 80)
            && screen.lines().count() <= 55,
        "{screen}"
    );
    assert!(
        ["gpu[01-02]", "25 MiB", "█", "NCCL_DEBUG_SUBSYS"].iter().all(|part| screen.contains(part))
            && !screen.contains('\x1b')
    );
    assert!(Terminal::run(&format!("TERM=xterm rcclsum {example}")).finish().1.contains("\x1b[1m"));
    for format in ["table", "tsv", "csv", "jsonl"] {
        let script = format!(
            "printf '[0] NCCL INFO NCCL_X set by environment to a\\007\\302\\233b\\n' | rcclsum -t env -f {format}"
        );
        let screen = Terminal::run(&script).finish().1;
        assert!(screen.contains("x07") && !screen.contains(['\x07', '\u{9b}']), "{screen}");
    }
}

#[test]
fn a_terminal_as_input_is_told_what_to_pipe_in() {
    let (status, screen) = Terminal::run("rcclsum").finish();
    assert!(status.code() == Some(2) && screen.contains("| rcclsum"), "{screen}");
}

#[test]
fn long_work_shows_progress_on_a_terminal() {
    let mut terminal = Terminal::run(&format!(
        "(while printf '{RECORD}'; do sleep 0.2; done) | TERM=xterm rcclsum"
    ));
    terminal.wait_for("B read");
    terminal.press_ctrl_c();
    assert!(terminal.finish().1.contains("findings"));
}

#[test]
fn ctrl_c_still_gives_the_summary_with_the_last_words_of_the_job() {
    let job = format!(
        "trap \"sleep 0.3; printf \\\"{}\\\"; exit\" INT; printf \"{RECORD}\"; while :; do sleep 0.05; done",
        RECORD.replace("n1", "n2")
    );
    let mut terminal =
        Terminal::run(&format!("sh -c '{job}' | rcclsum --tee -f tsv -t system; echo went on"));
    terminal.wait_for("Using network");
    terminal.press_ctrl_c();
    let screen = terminal.finish().1;
    assert!(screen.contains("network\tIB\tn[1-2]\t2") && !screen.contains("went on"), "{screen}");
}

#[test]
fn events_come_while_the_job_runs_and_a_second_signal_ends_the_wait() {
    let mut running = Running::start("exec rcclsum -t events,stats");
    running.write(RECORD);
    running.wait_for("Using network IB");
    running.signal(Signal::TERM);
    std::thread::sleep(std::time::Duration::from_millis(300));
    running.write(&RECORD.replace("IB", "UCX"));
    running.wait_for("Using network UCX");
    running.signal(Signal::TERM);
    let (status, output) = running.finish();
    assert!(
        std::os::unix::process::ExitStatusExt::signal(&status) == Some(15)
            && output.contains("stats\trecords\t2"),
        "{output}"
    );
}
