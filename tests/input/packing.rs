//! Writes text in the forms in which platforms and people hand it over.

use std::io::{Cursor, Write};

use serde_json::json;

pub fn xz(bytes: &[u8]) -> Vec<u8> {
    let options = lzma_rust2::XzOptions::with_preset(1);
    let mut packer = lzma_rust2::XzWriter::new(Vec::new(), options).unwrap();
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

pub fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut packer = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

pub fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, path, *content).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in members {
        archive.start_file(*path, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub const ENVELOPES: [&str; 18] = [
    "docker",
    "docker-parts",
    "journald",
    "loki",
    "loki-api",
    "cri",
    "cwcsv",
    "cwcsv3",
    "insights-csv",
    "cwjson",
    "cwjson-compact",
    "insights-json",
    "cwtext",
    "ipynb",
    "repr",
    "repr-text",
    "newest",
    "html",
];

pub fn wrap(form: &str, text: &str) -> String {
    let lines = || text.lines().enumerate();
    let time = |i: usize| format!("2026-05-12T09:00:{:02}.{:03}123456Z", i / 1000, i % 1000);
    let epoch = |i: usize| 1_778_578_867_000 + i;
    let each = |record: &dyn Fn(usize, &str) -> String| {
        String::from_iter(lines().map(|(i, line)| record(i, line) + "\n"))
    };
    let reversed = |text: String| String::from_iter(text.split_inclusive('\n').rev());
    let cell = |line: &str| {
        if line.contains([',', '"']) {
            format!("\"{}\"", line.replace('"', "\"\""))
        } else {
            line.to_owned()
        }
    };
    // Go's encoder escapes what HTML would read.
    let go = |record: serde_json::Value| {
        record.to_string().replace('<', "\\u003c").replace('>', "\\u003e")
    };
    let events = || {
        let event = |(i, line)| json!({"timestamp": epoch(i), "message": line, "ingestionTime": 1});
        json!({"events": Vec::from_iter(lines().map(event))})
    };
    let literal = || {
        let escaped = text.replace('\\', "\\\\").replace('\'', "\\'");
        escaped.replace('\n', "\\n").replace('\t', "\\t").replace('\x1b', "\\x1b")
    };
    let pretty = |document| serde_json::to_string_pretty(&document).unwrap() + "\n";
    match form {
        "docker" => each(&|i, line| {
            go(json!({"log": format!("{line}\n"), "stream": "stdout", "time": time(i)}))
        }),
        "docker-parts" => each(&|i, line| {
            if i > 0 {
                return go(json!({"log": format!("{line}\n"), "stream": "stderr"}));
            }
            // Blanks at its end make a line long enough for Docker to cut it.
            let parts = [format!("{line}{}", " ".repeat(16384 - line.len())), "\n".to_owned()];
            parts.map(|part| go(json!({"log": part, "stream": "stderr"}))).join("\n")
        }),
        "journald" => each(&|i, line| {
            let message = if i % 2 == 0 { json!(line) } else { json!(line.as_bytes()) };
            json!({"MESSAGE": message, "__REALTIME_TIMESTAMP": format!("{}000", epoch(i))})
                .to_string()
        }),
        "loki" => each(&|i, line| {
            go(json!({"labels": {"pod": "w-0"}, "line": line, "timestamp": time(i)}))
        }),
        "loki-api" => {
            let mut values = Vec::from_iter(
                lines().map(|(i, line)| json!([format!("{}000000", epoch(i)), line])),
            );
            values.reverse();
            json!({"data": {"result": [{"stream": {"pod": "w-0"}, "values": values}]}}).to_string()
        }
        "cri" => each(&|i, line| {
            let (start, end) = line.split_at(line.char_indices().nth(9).map_or(0, |(at, _)| at));
            format!("{0} stdout P {start}\n{0} stdout F {end}", time(i))
        }),
        "cwcsv" => {
            "timestamp,message\r\n".to_owned()
                + &each(&|i, line| format!("{},{}\r", epoch(i), cell(line)))
        }
        "cwcsv3" => {
            "timestamp,message,logStreamName\n".to_owned()
                + &each(&|i, line| format!("{},{},job/algo-1", epoch(i), cell(line)))
        }
        "insights-csv" => {
            "@timestamp,@message\n".to_owned()
                + &reversed(each(&|i, line| format!("{},{}", time(i), cell(line))))
        }
        "cwjson" => pretty(events()),
        "cwjson-compact" => events().to_string(),
        "insights-json" => {
            let row = |(i, line)| json!([{"field": "@timestamp", "value": time(i)}, {"field": "@message", "value": line}]);
            pretty(json!({"results": Vec::from_iter(lines().map(row))}))
        }
        "cwtext" => each(&|i, line| format!("EVENTS\t1778578868000\t{line}\t{}", epoch(i))),
        "ipynb" => {
            let output = json!({"output_type": "stream", "text": Vec::from_iter(text.split_inclusive('\n'))});
            pretty(
                json!({"cells": [{"cell_type": "code", "outputs": [output], "source": ["!run"]}]}),
            )
        }
        "repr" => {
            format!("CompletedProcess(args=['run'], returncode=1, stdout=b'{}')\n", literal())
        }
        "repr-text" => format!("'{}'\n", literal()),
        "newest" => reversed(each(&|i, line| go(json!({"line": line, "timestamp": time(i)})))),
        "html" => format!(
            "<pre>{}</pre>",
            text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
        ),
        other => panic!("no form {other}"),
    }
}
