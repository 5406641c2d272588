//! What holds for every filter, config and list alike: bad files, bad outputs and limits.

use std::fs;
use std::path::Path;

use fastrand::Rng;

use crate::support::{Ran, gzip, path_with_tools, run, shell, tool};
use crate::terminal::Terminal;

/// A command that reads `$F`, a sample for it, and a word of the sample that reaches the output.
const READERS: [(&str, &str, &str); 8] = [
    ("rcclsum -t all $F", "hung.log", "IB"),
    ("nvpairs -t all $F", "cube-mesh.topo", "mlx5_0"),
    ("mlirchains -t all $F", "passes.log", "canonicalize"),
    ("ortkernels $F", "kernels.cc", "float"),
    ("ipusets $F", "report.txt", "Conv"),
    ("ortkernels kernels.cc --config $F", "package.config", ""),
    ("ortkernels kernels.cc --config package.config --need $F", "model.config", ""),
    ("ipusets report.txt --allow $F", "../tests/cases/ipu/c08-both-ways.allow", ""),
];
/// The first of `READERS` take any number of files.
const FILTERS: usize = 5;

fn examples() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/examples"))
}

fn on_files(command: &str, files: &str) -> Ran {
    run(shell(command).current_dir(examples()).env("F", files))
}

fn on_bytes(command: &str, bytes: &[u8]) -> Ran {
    run(shell(command).current_dir(examples()).env("F", "-").write_stdin(bytes))
}

fn sample(name: &str) -> String {
    fs::read_to_string(examples().join(name)).unwrap()
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_result() {
    for (command, name, _) in READERS {
        let text = sample(name);
        let clean = on_bytes(command, text.as_bytes());
        assert!(!clean.stdout.is_empty(), "{command}");
        let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let coloured = text.lines().map(|line| format!("\x1b[32m{line}\x1b[0m\n"));
        for saved in
            [gzip(text.as_bytes()), utf16, windows.into(), String::from_iter(coloured).into()]
        {
            let ran = on_bytes(command, &saved);
            assert_eq!((&ran.stdout, ran.code), (&clean.stdout, clean.code), "{command}");
        }
    }
}

#[test]
fn a_missing_file_is_named_and_the_other_files_are_still_read() {
    for (index, (command, name, word)) in READERS.into_iter().enumerate() {
        on_files(command, "absent").fails(2, &["absent: No such file"]);
        if index < FILTERS {
            let ran = on_files(command, &format!("absent {name}"));
            ran.fails(2, &["absent: No such file"]);
            assert!(ran.stdout.contains(word), "{command}: {}", ran.stdout);
        } else {
            on_files(command, "../man").fails(2, &["../man: Is a directory"]);
        }
    }
}

#[test]
fn a_full_disk_is_an_error_and_a_closed_pipe_is_not() {
    let others = [("ortreduce package.config <$F", "kernels.cc", ""), ("ipudev", "", "")];
    for (command, name, _) in READERS[..FILTERS].iter().chain(&others) {
        on_files(&format!("{command} >/dev/full"), name).fails(2, &["No space left"]);
        on_files(&format!("{command} --help >/dev/full"), name).fails(2, &["No space left"]);
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut process = std::process::Command::new("sh");
        process.args(["-c", command]).current_dir(examples()).env("F", name).stdout(writer);
        let ran = Ran::from(process.env("PATH", path_with_tools()).output().unwrap());
        assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""), "{command}");
    }
}

#[test]
fn control_characters_from_the_input_never_reach_a_terminal() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let document = ("ipusets --write-allow $F #", "report.txt", "Conv");
    for (command, name, word) in READERS[..FILTERS].iter().chain([&document]) {
        fs::write(&file, sample(name).replace(word, &format!("{word}\x07\u{9B}"))).unwrap();
        for format in ["table", "tsv", "jsonl"] {
            let script = format!("F='{}'; {command} -f {format}", file.path().display());
            let (_, screen) = Terminal::run(&script).finish();
            assert!(!screen.contains(['\x07', '\u{9B}']), "{screen}");
            // Only a grammar of names may refuse the marked word.
            assert!(
                screen.contains(word) || screen.contains(&format!("{}: ", file.path().display())),
                "{command}: {screen}"
            );
        }
    }
}

#[test]
fn launcher_prefixes_change_nothing() {
    let prefixes =
        ["node1: ", " 3: ", "[1,0]<stdout>:", "node1\t", "2026-01-01T10:00:00.1234567Z "];
    for (command, name) in [
        ("rcclsum", "hung.log"),
        ("nvpairs --order", "cube-mesh.topo"),
        ("mlirchains -t all", "passes.log"),
        ("ipusets", "report.txt"),
    ] {
        let clean = on_bytes(command, sample(name).as_bytes()).ok();
        for prefix in prefixes {
            let text =
                String::from_iter(sample(name).lines().map(|line| format!("{prefix}{line}\n")));
            assert_eq!(on_bytes(command, text.as_bytes()).ok(), clean, "{command} behind {prefix}");
        }
    }
}

#[test]
fn ctrl_c_on_the_pipeline_still_gives_the_answer() {
    let of_streams = READERS[..FILTERS].iter().filter(|reader| !reader.0.starts_with("ortkernels"));
    for (command, name, word) in of_streams {
        // More than a pipe holds, so the filter is surely reading by the time of `ready`.
        let job = format!(
            "cat '{}'; yes '' | head -c 1500000; echo ready >&2; sleep 60",
            examples().join(name).display()
        );
        let mut terminal = Terminal::run(&format!("F=-; ({job}) | {command}; :"));
        terminal.wait_for("ready");
        terminal.press_ctrl_c();
        terminal.wait_for("interrupted");
        assert!(terminal.output().contains(word), "{}", terminal.output());
    }
}

#[test]
fn a_second_signal_ends_a_filter_whose_output_is_blocked() {
    let filter =
        "trap : INT; yes 'n:1:1 [0] NCCL INFO hello' | rcclsum -t events; echo ended $? >&2";
    let reader = "trap '' INT; head -c 1; echo ready; sleep 100";
    let mut terminal = Terminal::run(&format!("trap : INT; ({filter}) | ({reader})"));
    terminal.wait_for("ready");
    for _ in 0..2 {
        std::thread::sleep(std::time::Duration::from_secs(1));
        terminal.press_ctrl_c();
    }
    terminal.wait_for("ended 130");
}

#[test]
fn a_check_that_could_pass_by_a_slip_says_so() {
    on_bytes("ipusets report.txt --deny -", b"201/Op/Add \n")
        .fails(0, &[":1: this entry starts or ends with a blank"]);
    on_bytes("ipusets report.txt --deny -", b"\n").fails(0, &["denies nothing"]);
}

#[test]
fn a_small_config_cannot_name_millions_of_kernels() {
    let numbers = Vec::from_iter((1..1000).map(|number| number.to_string()));
    let config = format!("ai.onnx;{};Op{}\n", numbers.join(","), numbers.join(",Op"));
    on_bytes("ortreduce --merge -", config.as_bytes()).fails(2, &["100,000", "the limit"]);
}

#[test]
fn no_input_is_overwritten_or_read_twice() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    let text = sample("package.config");
    fs::write(path, &text).unwrap();
    let others = ["ortreduce $F <kernels.cc", "ipudev --count <$F"];
    for command in READERS.map(|(command, ..)| command).into_iter().chain(others) {
        on_files(&format!("{command} -o $F"), path).fails(2, &["also an input"]);
    }
    on_files("rcclrun --log $F -o /.$F echo", path).fails(125, &["the same file"]);
    assert_eq!(fs::read_to_string(path).unwrap(), text);
    for (command, ..) in &READERS[..FILTERS] {
        on_files(command, "- -").fails(2, &["only once"]);
    }
}

#[test]
fn rows_keep_their_shape_when_a_file_is_unreadable() {
    let ran = on_files("ortkernels $F -c package.config -t kernels,problems", "kernels.cc absent");
    ran.fails(2, &["no check was made"]);
    assert_eq!(ran.stdout.lines().filter(|row| row.starts_with("kernels\t")).count(), 5);
}

#[test]
fn damaged_input_never_crashes() {
    let mut random = Rng::with_seed(11);
    for (command, name, _) in READERS {
        for round in 0..25 {
            let mut bytes = sample(name).into_bytes();
            for _ in 0..random.usize(1..12) {
                let (from, at) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
                let new = match random.u8(..3) {
                    0 => vec![random.u8(..)],
                    1 => b"18446744073709551615".to_vec(),
                    _ => bytes[from..bytes.len().min(from + random.usize(1..80))].to_vec(),
                };
                bytes.splice(at..bytes.len().min(at + random.usize(..40)), new);
            }
            let ran = on_bytes(command, &bytes);
            assert!(matches!(ran.code, Some(0..=2)), "{command}, round {round}: {}", ran.stderr);
        }
    }
}

#[test]
fn a_file_that_is_held_whole_has_a_limit_even_when_it_is_compressed() {
    let packed = gzip(format!("#{}\n", "x".repeat(1022)).repeat(1024).as_bytes()).repeat(17);
    let commands = READERS.map(|(command, ..)| command);
    for command in [commands[3], commands[5], commands[6], commands[7], "ortreduce package.config"]
    {
        on_bytes(command, &packed).fails(2, &["over 16 MiB, which is the limit"]);
    }
}

#[test]
fn distinct_rows_past_the_memory_cap_end_the_reading_and_not_the_answer() {
    let step = |number| format!("OnTileExecute: {number:0500}\n");
    let report = sample("report.txt") + &String::from_iter((0..250_000).map(step));
    let ran = on_bytes("ulimit -v 100000; ipusets", report.as_bytes());
    ran.fails(2, &["the rest was not read", "a quarter of the memory"]);
    assert!((10_000..100_000).contains(&ran.stdout.lines().count()));
}

#[test]
fn a_document_too_large_for_the_memory_cap_is_refused_before_it_is_built() {
    let event = r#"{"message":"n1:7:7 [0] NCCL INFO x"}"#;
    let export = format!(r#"{{"events":[{}]}}"#, vec![event; 200_000].join(","));
    let gpus = format!("[\n{}\n]", vec![r#"{"gpu": 0, "node_id": 1}"#; 200_000].join(",\n"));
    let dump = [&b"\x80\x02}X\x09\0\0\0pg_config]("[..], &b"]".repeat(6_000_000), b"es."].concat();
    for (command, bytes) in [
        ("rcclsum", export.as_bytes()),
        ("nvpairs", gpus.as_bytes()),
        ("cd $(mktemp -d); trap 'rm -r $PWD' EXIT; cat > trace_0; rcclsum trace_0", &dump),
    ] {
        let ran = on_bytes(&format!("ulimit -v 100000; {command}"), bytes);
        ran.fails(2, &["too much of the memory allowed"]);
    }
}

#[test]
fn a_verdict_of_no_failure_says_if_the_log_was_not_read_to_its_end() {
    let whole = gzip(sample("healthy.log").as_bytes());
    let cut = [&whole[..], &gzip(b"[rank0]: KeyError: 'x'\n")[..10]].concat();
    for command in ["rcclsum -t verdict", "rcclsum -f table"] {
        assert!(!on_bytes(command, &whole).ok().contains("in the part that"));
        let ran = on_bytes(command, &cut);
        ran.fails(2, &["cut short"]);
        assert!(ran.stdout.contains("in the part that"), "{}", ran.stdout);
    }
}

#[test]
fn a_rank_whose_log_could_not_be_read_to_its_end_is_not_accused() {
    let (log, folder) = (sample("healthy.log"), tempfile::tempdir().unwrap());
    let pid = log.split(':').nth(1).unwrap();
    let (one, others): (Vec<_>, Vec<_>) =
        log.split_inclusive('\n').partition(|line| line.split(':').nth(1) == Some(pid));
    let second_call = one.iter().position(|line| line.contains("opCount 2")).unwrap();
    let cut = [gzip(one[..second_call].concat().as_bytes()), gzip(b"rest")[..10].to_vec()];
    let files = [folder.path().join("one.gz"), folder.path().join("others")];
    fs::write(&files[0], cut.concat()).unwrap();
    fs::write(&files[1], others.concat()).unwrap();
    let ran = run(tool("rcclsum").args(["-t", "findings"]).args(files));
    ran.fails(2, &["cut short"]);
    assert!(ran.stdout.contains("nobody is accused"), "{}", ran.stdout);
    let script = "rcclsum --digest one.gz others | rcclsum -t findings";
    assert!(run(shell(script).current_dir(&folder)).ok().contains("stopped the reading"));
}
