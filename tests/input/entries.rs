//! Compression, directories and archives.

use std::fs;
use std::os::unix::fs::symlink;

use super::packing::{bzip2, tar, xz, zip};
use super::{FILTERS, folder, piped, sample, within};
use crate::support::{columns, gzip};

#[test]
fn every_filter_reads_each_compression_and_container_as_the_plain_file() {
    for (command, name) in FILTERS {
        let text = sample(name).into_bytes();
        let members = [("sub/in", &text[..]), ("notes.txt", b"nothing of interest\n")];
        let stored = [
            ("gz", gzip(&text)),
            (
                "padded",
                [gzip(&text[..99]), vec![0; 700], gzip(&text[99..]), vec![0; 70_000]].concat(),
            ),
            #[cfg(feature = "zstd")]
            ("zst", zstd::encode_all(&text[..], 1).unwrap()),
            ("xz", [xz(&text[..99]), xz(&text[99..])].concat()),
            ("bz2", [bzip2(&text[..99]), bzip2(&text[99..])].concat()),
        ];
        let archives = [
            ("tar", tar(&members)),
            ("tgz", gzip(&tar(&members))),
            ("zip", zip(&members)),
            ("nested", tar(&[("a.zip", &zip(&[("b.gz", &gzip(&text))]))])),
        ];
        let mut files =
            vec![("plain", &text[..]), ("dir/sub/in", &text), ("dir/notes.txt", b"no\n")];
        files.extend(stored.iter().chain(&archives).map(|(name, bytes)| (*name, &bytes[..])));
        let files = folder(&files);
        let plain = within(&files, &format!("{command} plain")).ok();
        let answer = |script: String, label: &str| {
            let answer = within(&files, &script).ok();
            let cells = answer.split_inclusive(['\t', '\n']);
            String::from_iter(cells.map(|cell| match cell.strip_suffix(['\t', '\n']) {
                Some(text) if text == label => cell.replace(label, "plain"),
                _ => cell.to_owned(),
            }))
        };
        for (name, _) in &stored {
            assert_eq!(answer(format!("{command} {name}"), name), plain, "{command} {name}");
        }
        for name in ["dir", "tar", "tgz", "zip", "nested"] {
            let member = if name == "nested" { "a.zip/b.gz" } else { "sub/in" };
            let label = format!("{name}/{member}");
            assert_eq!(answer(format!("{command} {name}"), &label), plain, "{command} {name}");
            if name != "dir" {
                let script = format!("cat {name} | {command}");
                assert_eq!(answer(script, &format!("-/{member}")), plain, "{command} < {name}");
            }
        }
    }
}

fn record(host: &str) -> Vec<u8> {
    format!("{host}:7:7 [0] NCCL INFO Using network IB\n").into_bytes()
}

#[test]
fn entries_come_in_natural_order_under_their_whole_names() {
    let members = [("r10", &record("c")[..]), ("r9", &record("b")), ("r1/x", &record("a"))];
    let mut files =
        Vec::from_iter(members.map(|(name, text)| (format!("d/{name}"), text.to_vec())));
    files.extend([("t".to_owned(), tar(&members)), ("z".to_owned(), zip(&members))]);
    let files = folder(&Vec::from_iter(files.iter().map(|(name, text)| (&name[..], &text[..]))));
    for name in ["d", "t", "z"] {
        let rows =
            columns(&within(&files, &format!("rcclsum -H -t events {name}")).ok(), "file host");
        assert_eq!(rows, ["r1/x|a", "r9|b", "r10|c"].map(|row| format!("{name}/{row}")));
    }
}

#[test]
fn found_files_with_nothing_in_them_are_counted_and_named_ones_are_errors() {
    let model = sample("passes.log");
    let files =
        folder(&[("d/a.mlir", model.as_bytes()), ("d/b.txt", b"hello\n"), ("e/c.txt", b"hello\n")]);
    within(&files, "mlirchains d").fails(0, &["skipped 1 file with no MLIR ops: d/b.txt"]);
    within(&files, "mlirchains d/a.mlir d/b.txt").fails(2, &["d/b.txt: no MLIR ops"]);
    fs::create_dir(files.path().join("empty")).unwrap();
    for (command, _) in FILTERS {
        within(&files, &format!("{command} e")).fails(2, &["e: no "]);
        within(&files, &format!("{command} empty")).fails(2, &["empty: no "]);
    }
}

#[test]
fn checkpoints_pipes_and_links_to_directories_are_not_read() {
    let files = folder(&[
        ("d/log", &record("a")),
        ("elsewhere/log", &record("b")),
        ("d/model.bin", b"\x80\x02\0\0x"),
    ]);
    let path = |name: &str| files.path().join(name);
    // Sparse, and far more than could be read within the test's patience.
    fs::File::options().write(true).open(path("d/model.bin")).unwrap().set_len(1 << 40).unwrap();
    symlink(path("elsewhere"), path("d/link")).unwrap();
    symlink(path("absent"), path("d/dangling")).unwrap();
    let ran = within(&files, "mkfifo d/pipe; rcclsum -t system d");
    ran.fails(0, &["skipped 3 files"]);
    assert_eq!(ran.stdout, "network\tIB\ta\t1\n");
}

#[test]
fn dumps_in_a_directory_are_hosts() {
    let dump = sample("cube-mesh.topo");
    let files = folder(&[
        ("d/n1.txt", dump.as_bytes()),
        ("d/n2.txt", dump.as_bytes()),
        ("d/n3.txt", b"NVIDIA-SMI has failed\n"),
    ]);
    let ran = within(&files, "nvpairs -H -t fleet d");
    ran.fails(2, &["d/n3.txt:1: the tool failed"]);
    assert_eq!(columns(&ran.stdout, "hosts"), ["n[1-2]"]);
}

#[test]
fn a_cut_archive_is_said_and_its_start_is_answered() {
    let long = record("b").repeat(100);
    let archive = tar(&[("a", &record("a")), ("b", &long)]);
    let ran = piped("rcclsum -t system", &archive[..2000]);
    ran.fails(2, &["tar stream is cut short"]);
    assert_eq!(ran.stdout, "network\tIB\ta,b\t2\n");
    for length in [1100, 2000] {
        let ran = piped("rcclsum --digest 2> /dev/null | rcclsum -t verdict", &archive[..length]);
        assert!(ran.ok().contains("in the part that was read"), "cut at {length}");
    }
    piped("rcclsum", &zip(&[("b", &long)])[..60]).fails(2, &["zip archive is cut short"]);
    for (format, bytes) in [("xz", xz(&long)), ("bzip2", bzip2(&long))] {
        piped("rcclsum", &bytes[..bytes.len() - 30])
            .fails(2, &[&format!("the {format} stream is")]);
    }
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| (0..depth).fold(record("a"), |inner, _| tar(&[("in", &inner)]));
    piped("rcclsum", nested(4)).ok();
    piped("rcclsum", nested(5)).fails(2, &["nested over 4 deep"]);
}

#[test]
fn an_archive_is_refused_where_one_file_is_wanted() {
    piped("ortreduce --merge -", tar(&[("a", b"ai.onnx;7;Add\n")]))
        .fails(2, &["a tar archive", "tar -xO"]);
}
