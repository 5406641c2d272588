//! Tests that need the inside: each dialect's samples, and the fast paths against the general ones.

use std::fs;

use super::chain::{Chain, Side};
use super::dialects::{DIALECTS, Ops};
use super::draft::Draft;
use super::dump::Warning;
use super::flow::Chains;
use super::nest::Term;
use super::reader::Reader;
use super::repeats::Census;
use super::scan::Scanner;
use super::shortcuts;
use super::summary::{Selection, Summary};
use crate::input::{Block, BlockEnd};
use crate::text::lists::join;

/// `text` ends with a newline.
fn read(text: &str) -> (Summary, Vec<Warning>) {
    let draft = Draft::new(
        Ops::new(&[], &[]),
        Selection { compares_dumps: true, ..Selection::default() },
        "-",
    );
    let mut scanner =
        Scanner::new(Reader::new(draft, (Chains::default(), Some(Census::new(true)))));
    scanner.feed(Block { text: text.as_bytes(), end: BlockEnd::Newline }).unwrap();
    let (ops, file) = scanner.finish().finish().finish();
    file.map(|file| (Summary { ops, ..file.summary }, file.warnings)).unwrap_or_default()
}

fn describe(chain: &Chain) -> String {
    let spell = |term: &Term| term.number().map_or("?".to_owned(), |number| number.to_string());
    let start = |axes: std::ops::Range<usize>| join(chain.start[axes].iter().map(spell), ",");
    let side = |side: &Option<Side>, axes| {
        let Some(side) = side else { return String::new() };
        let [sizes, strides] = side.extents(",");
        format!("{}[{}][{sizes}][{strides}]", side.name, start(axes))
    };
    let loops = chain.loops().unwrap_or_default();
    format!(
        "{} x{} steps {} reads {} writes {} ids {} {} {}-{} {:?}\n",
        chain.kind.name(),
        chain.fragments,
        join(loops.iter().map(|level| join(&level.steps[chain.write_axes()], ",")), ";"),
        side(&chain.read, chain.read_axes()),
        side(&chain.write, chain.write_axes()),
        start(chain.id_axes()),
        chain.signature(),
        chain.first_line,
        chain.last_line,
        chain.location,
    )
}

#[test]
fn every_sample_is_read_as_its_entry_says() {
    let mut start = String::from("func.func @f() {\n");
    start.extend((0..10).map(|n| format!("%c{n} = arith.constant {n} : index\n")));
    start += "%s = tensor.extract_slice %whole[4] [2] [1] : tensor<9xi8> to tensor<2xi8>\n";
    let end = "%end = tensor.insert_slice %r into %d[%r] [2] [1] : tensor<2xi8> into tensor<9xi8>\n\
 %twice = tensor.concat dim(0) %r, %r : (tensor<2xi8>, tensor<2xi8>) -> tensor<4xi8>";
    for form in DIALECTS.iter().copied().flatten() {
        assert!(!form.samples.is_empty() || form.names == "builtin.module", "{}", form.names);
        for (sample, wanted) in form.samples {
            let (summary, warnings) = read(&format!("{start}{sample}\n{end}\n}}\n"));
            let found: String = summary.chains.iter().map(describe).collect();
            assert!(found.contains(wanted) && warnings.is_empty(), "{sample}\n{found}");
            assert!(form.names.split(' ').any(|name| sample.contains(name)), "{sample}");
        }
    }
}

#[test]
fn the_fast_paths_agree_with_the_general_ones() {
    let answer = |text: &str, are_on| {
        shortcuts::ARE_ON.set(are_on);
        let (summary, warnings) = read(text);
        let named =
            |(op, count): &(_, _)| format!("{} {count}", summary.ops.name(*op).escape_ascii());
        let counts =
            summary.dumps.iter().map(|dump| join(dump.counts.iter().map(named), ",") + "\n");
        let repeats = summary
            .repeats()
            .into_iter()
            .map(|(_, r)| format!("{}x{} {}\n", r.trips, r.ops, r.first_line));
        let warnings = warnings.iter().map(|w| format!("{} {}\n", w.line, w.message));
        summary
            .chains
            .iter()
            .map(describe)
            .chain(counts)
            .chain(repeats)
            .chain(warnings)
            .collect::<String>()
    };
    let folders = ["", "/frontends"]
        .map(|folder| format!("{}/tests/cases/mlir{folder}", env!("CARGO_MANIFEST_DIR")));
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let mut samples: Vec<_> =
        files.filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok()).collect();
    samples.sort();
    assert!(samples.len() > 10);
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..600 {
        let prefix = ["", "", "[rank0]: ", "2026-01-02T03:04:05.678Z "][random.usize(..4)];
        let mut text = String::new();
        for line in samples[random.usize(..samples.len())].lines() {
            // Other numbers, spacing and endings, so that a remembered spelling is often nearly right.
            let line = match random.u8(..24) {
                0 => continue,
                1 => line.replacen('1', "12", 1),
                2 => line.replace("4x", "5x"),
                3 => line.replace(", ", ","),
                4 => line.replace(" : ", &format!("\n{prefix} : ")),
                5 => line.replace("1]", "2]"),
                6 => format!("{line} // note"),
                7 if line.ends_with('>') => format!("{line} loc(\"a.py\":1:2)"),
                _ => line.to_owned(),
            };
            text += &format!("{prefix}{line}\n");
        }
        assert_eq!(answer(&text, true), answer(&text, false), "{text}");
    }
}
