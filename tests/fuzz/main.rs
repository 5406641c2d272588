//! Coverage-guided fuzzing of each parser, through the whole tool: see `run.sh`.
//!
//! The library exports no parser, so this program is built from its modules.

#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../../src/cli/mod.rs"]
mod cli;
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/input/mod.rs"]
mod input;
#[path = "../../src/ipu/mod.rs"]
mod ipu;
#[path = "../../src/mlir/mod.rs"]
mod mlir;
#[path = "../../src/ort/mod.rs"]
mod ort;
#[path = "../../src/probe.rs"]
mod probe;
#[path = "../../src/rccl/mod.rs"]
mod rccl;
#[path = "../../src/report.rs"]
mod report;
#[path = "../../src/signals.rs"]
mod signals;
#[path = "../../src/table/mod.rs"]
mod table;
#[path = "../../src/text/mod.rs"]
mod text;
#[path = "../../src/topo/mod.rs"]
mod topo;
#[path = "../../src/wrap/mod.rs"]
mod wrap;

use std::fs;
use std::io::Write;
use std::sync::LazyLock;

use base64::Engine;
use cli::{Report, Tool};
use flate2::write::GzEncoder;

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").unwrap());

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    match PARSER.as_str() {
        "digest" => overwrite("input", &digest(data)),
        "flight" => overwrite("trace_0", data),
        _ => overwrite("input", data),
    }
    match PARSER.as_str() {
        "flight" => {
            // A second rank, to be compared with.
            overwrite("trace_1", include_bytes!("../../examples/trace_1"));
            let views = ["-t all -f table", "examples/trace_2 examples/trace_3 -t all", "--digest"];
            run::<rccl::Rcclsum>(data, "-j 1 trace_0 trace_1", &views);
        }
        "perftest" => run::<rccl::Rcclsum>(
            data,
            "-j 1 input --baseline examples/all_reduce.txt",
            &["-t all", "-f table"],
        ),
        "rccl" | "failures" | "wrapped" | "digest" => {
            let views = ["-t all -f table", "-t all -f jsonl", "--dot", "--digest", "-t events"];
            run::<rccl::Rcclsum>(data, "-j 1 input", &views);
        }
        "topo" | "topo-xml" | "topo-json" => {
            let views = [
                "-t all -f table",
                "--dot",
                "--export --local-rank 1",
                "--best 2",
                "-t ranks --ranks 5",
            ];
            run::<topo::Nvpairs>(data, "input", &views);
        }
        "mlir" | "mlir-timing" => {
            let views = ["-f table", "-t all -f jsonl", "input --max-depth 2 --max-repeats 2"];
            run::<mlir::Mlirchains>(data, "input -j 1", &views);
        }
        "ort-source" => {
            let command =
                "input --config examples/package.config --need examples/model.config -t all";
            run::<ort::Ortkernels>(data, command, &["", "--repair", "--dialect 1.12"]);
        }
        "ort-config" => {
            let command = "examples/kernels.cc --config input --need input -t all";
            let views = ["", "--enable_type_reduction", "--enable_type_reduction --repair"];
            run::<ort::Ortkernels>(data, command, &views);
            run::<ort::Ortreduce>(data, "--merge input examples/model.config", &[""]);
        }
        "onnx-model" | "ort-model" => {
            let command = "examples/kernels.cc --config input --need input -t all";
            run::<ort::Ortkernels>(data, command, &["", "--enable_type_reduction"]);
        }
        "ipu-report" => {
            let views = [
                "-t all -f table",
                "--write-allow --mask-numbers",
                "--max-cycles 9",
                "--max-total-bytes 9 --expect-vertices Conv=1 --expect-order ^StreamCopy",
            ];
            run::<ipu::Ipusets>(data, "input", &views);
        }
        "ipu-list" => {
            let views = ["--allow input", "--allow input --substring", "--deny input"];
            run::<ipu::Ipusets>(data, "examples/report.txt", &views);
        }
        "gc-info" => {
            rustix::stdio::dup2_stdin(fs::File::open("input").unwrap()).unwrap();
            run::<ipu::Ipudev>(data, "--count", &[""]);
        }
        other => panic!("no parser {other}"),
    }
});

/// Emptying a file first would make ext4 write it to the disk, which takes longer than the run.
fn overwrite(path: &str, data: &[u8]) {
    let mut file = fs::File::options().write(true).create(true).truncate(false).open(path).unwrap();
    file.write_all(data).and_then(|()| file.set_len(data.len() as u64)).unwrap();
}

/// The length of the input picks the view.
fn run<T: Tool>(data: &[u8], command: &str, views: &[&str]) {
    let line = format!("{} {command} {}", T::NAME, views[data.len() % views.len()]);
    let _ = T::try_parse_from(line.split_whitespace()).unwrap().run(&Report::new(T::NAME));
}

/// Wraps JSON as `docs/digests.md` says, since no mutation would get past the checksums.
fn digest(json: &[u8]) -> Vec<u8> {
    let version = if json.starts_with(b"{\"records\"") { 2 } else { 1 };
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::none());
    packer.write_all(json).unwrap();
    let packed = packer.finish().unwrap();
    let id = xxhash_rust::xxh64::xxh64(&packed, 0);
    let text = base64::engine::general_purpose::STANDARD.encode(packed);
    let (mut lines, total) = (Vec::new(), text.len().div_ceil(199));
    for (number, payload) in (1..).zip(text.as_bytes().chunks(199)) {
        let payload = str::from_utf8(payload).unwrap();
        let body = format!("{id:016x} {number:07}/{total:07} {payload:.<199} ");
        writeln!(lines, "RCCL-DIGEST {version} {body}{:08x}", crc32fast::hash(body.as_bytes()))
            .unwrap();
    }
    lines
}
