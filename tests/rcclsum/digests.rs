//! Digests and threads: however the work is divided, the answer is the same.

use std::path::PathBuf;

use fastrand::Rng;

use super::job::{Fault, Job, random_calls, with_fault};
use super::{Log, write_files};
use crate::support::{Ran, case, run, tool};

fn digest_of(files: &[PathBuf]) -> String {
    run(tool("rcclsum").arg("--digest").args(files)).ok()
}

fn all_of(input: impl Into<Vec<u8>>) -> Ran {
    run(tool("rcclsum").args(["-t", "all"]).write_stdin(input))
}

/// The digests of some hosts' files, each several lines long, and the tables of those files.
fn sample() -> (Vec<String>, String) {
    let (job, _) = with_fault(Fault::OtherOp, 4, &mut Rng::with_seed(7));
    let (_folder, files) = write_files(job.ranks().map(|rank| job.text_of(rank)));
    (
        files.chunks(1).map(digest_of).collect(),
        run(tool("rcclsum").args(["-t", "all"]).args(&files)).ok(),
    )
}

#[test]
fn merged_digests_equal_the_logs_in_any_order_and_grouping() {
    let mut random = Rng::with_seed(8);
    for fault in [Fault::Stops, Fault::OtherCount, Fault::OtherOp, Fault::Sockets].repeat(3) {
        let (job, want) = with_fault(fault, random.usize(3..12), &mut random);
        let (_folder, mut files) = write_files(job.ranks().map(|rank| job.text_of(rank)));
        let direct = run(tool("rcclsum").args(["-t", "all"]).args(&files)).ok();
        assert!(direct.contains(&want.replace('|', "\t")));
        random.shuffle(&mut files);
        // Logs become digests, and digests of digests, until a few of any kind are left.
        while files.len() > 3 {
            let group = files.split_off(files.len() - random.usize(1..4));
            let path = group[0].with_extension(format!("{}.digest", random.u32(..)));
            std::fs::write(&path, digest_of(&group)).unwrap();
            files.insert(random.usize(..=files.len()), path);
        }
        assert_eq!(run(tool("rcclsum").args(["-t", "all"]).args(&files)).ok(), direct);
    }
}

#[test]
fn every_case_survives_a_digest() {
    for entry in std::fs::read_dir(case("rccl")).unwrap() {
        let log = Log(std::fs::read(entry.unwrap().path()).unwrap());
        assert_eq!(
            all_of(run(tool("rcclsum").arg("--digest").write_stdin(&*log.0)).ok()).ok(),
            log.all()
        );
    }
}

#[test]
fn digests_survive_prefixes_interleaving_and_cuts_by_the_launcher() {
    let (digests, want) = sample();
    let mut random = Rng::with_seed(9);
    let tagged = digests
        .iter()
        .enumerate()
        .flat_map(|(rank, digest)| digest.lines().map(move |line| format!("{rank:3}: {line}\r\n")));
    let mut lines: Vec<String> = tagged.chain(["srun: a message\n".to_owned()]).collect();
    random.shuffle(&mut lines);
    assert_eq!(all_of(lines.concat()).ok(), want);

    // Blocks of nearly two lines cut one line after another in or near its checksum.
    for block_bytes in [300, 1000, 1539].into_iter().chain(507..=515) {
        let job = Job {
            per_host: 1,
            lines: digests
                .iter()
                .map(|digest| digest.lines().map(str::to_owned).collect())
                .collect(),
        };
        assert_eq!(
            all_of(job.in_blocks(block_bytes, &mut random).0).ok(),
            want,
            "blocks of {block_bytes}"
        );
    }
}

#[test]
fn a_bad_digest_is_named_and_the_rest_are_still_read() {
    let (digests, want) = sample();
    let (first, rest) = (&digests[0], digests[1..].concat());
    let id = first.split(' ').nth(2).unwrap();
    let without_first = all_of(rest.as_str()).ok();
    let mut flipped = first.clone().into_bytes();
    flipped[100] ^= 1;
    let faults = [
        (first[..first.len() - 256].to_owned(), vec![id, "is cut"]),
        (first[..first.len() - 100].to_owned() + "\n", vec![id, "is cut"]),
        (String::from_utf8(flipped).unwrap(), vec![id, ":1:", "damaged"]),
        (first.replace("DIGEST 2 ", "DIGEST 3 "), vec!["version 3", "newer"]),
        (first.replace("DIGEST 2 ", "DIGEST 0 "), vec!["version 0", "no release"]),
    ];
    for (bad, words) in faults {
        let ran = all_of(bad + &rest);
        ran.fails(2, &words);
        assert_eq!(ran.stdout, without_first);
    }
    let twice = all_of(digests.concat() + first);
    twice.fails(2, &[id, "twice"]);
    assert_eq!(twice.stdout, want);
}

#[test]
fn a_log_inside_two_digests_is_counted_once() {
    let (a, b) = (case("rccl/split-comms.log"), case("rccl/socket-fallback.log"));
    let (folder, digests) =
        write_files([digest_of(&[a.clone(), b]), digest_of(std::slice::from_ref(&a))]);
    for second in [&digests[1], &a] {
        let ran = run(tool("rcclsum").args(["-t", "stats"]).args([&digests[0], second]));
        ran.fails(2, &[folder.path().to_str().unwrap(), "left out"]);
        assert!(ran.stdout.contains("calls\t10\n"));
    }
}

fn dense_job(calls: usize) -> Job {
    let mut job = Job::new(8, 4);
    job.all_call(&random_calls(&mut Rng::with_seed(10), calls));
    job
}

#[test]
fn a_digest_is_under_two_percent_of_a_dense_log() {
    let log = dense_job(3000).text_of(0);
    assert!(run(tool("rcclsum").arg("--digest").write_stdin(&*log)).ok().len() * 50 < log.len());
}

#[test]
fn threads_do_not_change_the_output() {
    let mut job = dense_job(1500);
    job.call(3, ("AllGather", 1));
    let torn = job.in_blocks(4096, &mut Rng::with_seed(11)).0;
    let long_line = [
        &job.log().0[..],
        &vec![b'.'; 3 << 20],
        job.text_of(0).as_bytes(),
        b"\x1b[0m\r\nno newline",
    ]
    .concat();
    let (_folder, files) = write_files([job.log().0, torn, long_line]);
    for inputs in files.chunks(1).chain([&files[..]]) {
        for options in [&["-t", "all"][..], &["--digest"]] {
            let with =
                |threads| run(tool("rcclsum").args(options).args(["-j", threads]).args(inputs));
            assert!(with("7") == with("1"), "{options:?} of {inputs:?}");
        }
    }
}

#[test]
fn a_rotated_log_reads_as_the_whole() {
    let (job, want) = with_fault(Fault::Stops, 8, &mut Rng::with_seed(12));
    let text = String::from_utf8(job.log().0).unwrap();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let (_folder, files) = write_files(lines.chunks(lines.len() / 3).map(<[_]>::concat));
    let found = run(tool("rcclsum").args(["-t", "findings,comms"]).args(&files)).ok();
    assert!(found.starts_with(&format!("findings\terror\t{}", want.replace('|', "\t"))), "{found}");
    assert_eq!(found.matches("\ncomms\t").count(), 1);
}
