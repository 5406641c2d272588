//! Seeded properties of reading, on the test cases and on mangled copies of them.

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::Reader;
use crate::input::{Block, Lines, Subject};
use crate::rccl::findings::{Brief, Inquest};
use crate::rccl::job::Job;
use crate::rccl::{digest, dot};

const INSERTS: [&[u8]; 16] = [
    b"\n",
    b"\r",
    b"\r\n",
    b" ",
    b"0",
    b"f",
    b"F",
    b"\0",
    b"\xff",
    b"\x1b[32m",
    b"{",
    b"]",
    b":",
    b"NCCL INFO ",
    b"99999999999999999999",
    b" [repeated 2x across cluster]",
];

fn cases() -> Vec<Vec<u8>> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/rccl");
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

/// A case with bytes inserted, dropped and copied from elsewhere in it.
fn mangled_log() -> impl Strategy<Value = Vec<u8>> {
    let edits = vec((any::<Index>(), any::<Index>(), 0..3_u8, 1..200_usize), 0..40);
    (proptest::sample::select(cases()), edits).prop_map(|(mut log, edits)| {
        for (at, other, kind, length) in edits {
            let (at, from) = (at.index(log.len()), other.index(log.len()));
            let (dropped, added) = match kind {
                0 => (0, other.get(&INSERTS).to_vec()),
                1 => (length.min(20), Vec::new()),
                _ => (0, log[from..log.len().min(from + length)].to_vec()),
            };
            log.splice(at..log.len().min(at + dropped), added);
        }
        log
    })
}

fn reader() -> Reader {
    Reader::new("log".to_owned())
}

/// Everything that reading yields: each event, the whole summary, and what is made of it.
fn outcome<'a>(mut reader: Reader, chunks: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
    let mut seen = Vec::new();
    let mut listener = |row: super::EventRow<'_>| {
        let super::EventRow { line, host, pid, tid, device, level, kind, message } = row;
        seen.push(format!(
            "{:?}",
            (line, host, pid, tid, device, level, kind, message.escape_ascii().to_string())
        ));
    };
    let mut lines = Lines::new(&Subject::TEXT, "log");
    let mut sink = |block: Block<'_>| {
        reader.feed(block, Some(&mut listener));
        Ok(())
    };
    chunks.for_each(|chunk| lines.feed(chunk, &mut sink).unwrap());
    lines.finish(&mut sink).unwrap();
    let summary = reader.finish().summary;
    let logs = summary.whole_logs();
    let job = Job::new(&summary, &logs, None);
    seen.extend(
        Inquest::hold(&job, (1, 1), Brief::default())
            .findings
            .into_iter()
            .map(|finding| finding.message),
    );
    seen.extend([
        dot::draw(&job, &[]).dot,
        String::from_utf8(digest::encode(&summary).unwrap()).unwrap(),
    ]);
    seen
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_result_does_not_depend_on_where_the_input_is_cut(log in mangled_log(), size in 1..300_usize) {
        prop_assert_eq!(outcome(reader(), log.chunks(size)), outcome(reader(), log.chunks(log.len())));
    }

    #[test]
    fn the_fast_paths_agree_with_the_general_ones(log in mangled_log()) {
        let whole = || log.chunks(log.len());
        prop_assert_eq!(outcome(reader(), whole()), outcome(reader().without_fast_paths(), whole()));
    }
}
