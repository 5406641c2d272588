//! The report that `-J FILE` writes, after `util.cu` of nccl-tests 2.19.

use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::Value;

use crate::rccl::parse::Text;
use crate::rccl::summary::{Measure, TestRun};
use crate::text::lists::short_host;

#[derive(Deserialize)]
struct Report {
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    config: Config,
    #[serde(default)]
    results: Vec<Row>,
    out_of_bounds: Option<OutOfBounds>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    maximum_bytes: Option<u64>,
    step_factor: u64,
    devices: Vec<Device>,
}

#[derive(Deserialize)]
struct Device {
    hostname: String,
    #[serde(default)]
    group: u32,
}

#[derive(Deserialize)]
struct Row {
    size: u64,
    count: u64,
    #[serde(rename = "type")]
    datatype: Text,
    #[serde(default)]
    redop: Text,
    #[serde(default)]
    root: Value,
    out_of_place: Option<Half>,
    in_place: Option<Half>,
}

#[derive(Deserialize)]
struct Half {
    #[serde(alias = "cpu_time")]
    time: f64,
    alg_bw: f64,
    bus_bw: f64,
    nwrong: Option<f64>,
}

#[derive(Deserialize)]
struct OutOfBounds {
    count: u64,
}

pub(crate) fn starts_report(start: &[u8]) -> bool {
    let has = |key: &str| start.contains_str(key);
    start.trim_ascii_start().starts_with(b"{")
        && (has("\"minimum_bytes\"") || has("\"out_of_place\"") && has("\"bus_bw\""))
}

/// The error is a sentence.
pub(crate) fn read_report(bytes: &[u8]) -> Result<TestRun, String> {
    let Report { args, config, results, out_of_bounds } =
        serde_json::from_slice(bytes).map_err(|error| {
            format!("this report of nccl-tests is cut short or damaged ({error}), and was left out")
        })?;
    let mut measures = Vec::new();
    for row in results {
        let root = row.root.as_i64().or_else(|| row.root.as_str()?.trim().parse().ok());
        for (half, is_in_place) in [(&row.out_of_place, false), (&row.in_place, true)] {
            measures.extend(half.as_ref().map(|half| Measure {
                line: 1,
                bytes: row.size,
                count: row.count,
                datatype: row.datatype.clone(),
                redop: if row.redop == "none" { Text::default() } else { row.redop.clone() },
                has_root: root >= Some(0),
                is_in_place,
                microseconds: half.time,
                algbw: half.alg_bw,
                busbw: half.bus_bw,
                is_checked: half.nwrong.is_some(),
                wrong: half.nwrong.map(|wrong| wrong as u64),
            }));
        }
    }
    Ok(TestRun {
        line: 1,
        program: args.first().and_then(|path| path.rsplit('/').next()).map(Text::from),
        hosts: config.devices.iter().map(|device| short_host(&device.hostname).into()).collect(),
        groups: config
            .devices
            .iter()
            .map(|device| device.group)
            .collect::<hashbrown::HashSet<_>>()
            .len() as u32,
        goal: config.maximum_bytes.map(|most| (most, config.step_factor)),
        measures,
        footer: out_of_bounds.map(|bounds| (bounds.count, 1)),
    })
}
