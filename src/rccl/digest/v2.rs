//! Format 2: format 1, and what it has no place for. No name or type here ever changes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::stored::{Stored, stored};
use super::v1;
use crate::rccl::parse::{self, Text};
use crate::rccl::summary::{self, Warning};
use crate::text;

#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Summary {
    records: v1::Summary,
    /// One for each of its `logs`.
    evidence: Vec<Evidence>,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Evidence {
    incidents: Vec<Incident>,
    /// The zones of the times of the log's warnings and then its watchdog lines, in their order.
    zones: Vec<Option<i16>>,
    /// For each watchdog line, whether it tells of an error or a timeout without saying which.
    may_be_errors: Vec<bool>,
    tests: Vec<TestRun>,
    dump: Option<Box<Dump>>,
}

stored! {
    struct Incident = parse::Incident {
        kind: Text,
        who: Who,
        text: Text,
        detail: Option<Text>,
        number: Option<i32>,
        tasks: Option<Text>,
        tag: Option<Text>,
        location: Option<Text>,
        line: u64,
        last_line: u64,
        time: Option<Time>,
        records: u64,
    }

    struct Who = parse::Who {
        host: Option<Text>,
        pid: Option<u32>,
        rank: Option<u32>,
        task: Option<u32>,
        local_rank: Option<u32>,
        bus_id: Option<u64>,
    }

    struct TestRun = summary::TestRun {
        line: u64,
        program: Option<Text>,
        hosts: Vec<Text>,
        groups: u32,
        goal: Option<(u64, u64)>,
        measures: Vec<Measure>,
        footer: Option<(u64, u64)>,
    }

    struct Measure = summary::Measure {
        line: u64,
        bytes: u64,
        count: u64,
        datatype: Text,
        redop: Text,
        has_root: bool,
        is_in_place: bool,
        microseconds: f64,
        algbw: f64,
        busbw: f64,
        is_checked: bool,
        wrong: Option<u64>,
    }

    struct Dump = summary::Dump {
        rank: u32,
        entries: u64,
        time: u64,
        calls: Vec<(Text, Text)>,
        lanes: Vec<Lane>,
        counters: Vec<(u32, u64)>,
        front: Option<Front>,
        last_location: Option<Text>,
    }

    struct Lane = summary::Lane {
        name: Text,
        description: Text,
        members: Vec<Stride>,
        local_id: Option<u32>,
        last: Option<u64>,
        unfinished: Option<u64>,
        packed: Base64,
    }

    struct Stride = summary::Stride { first: u32, step: u32, count: u32 }

    struct Front = summary::Front {
        lane: u32,
        sequence: u64,
        call: u32,
        elements: u64,
        peers: Vec<u32>,
        is_unfinished: bool,
        location: Option<Text>,
    }

    struct Time = text::Time {
        year: Option<u16>,
        month: u8,
        day: u8,
        second: u32,
        nanosecond: Option<u32>,
        zone: Option<i16>,
    }
}

/// Each collective as five LEB128 numbers: the zigzagged changes of its sequence number and its
/// time, then its call, elements and duration.
#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Base64(String);

impl Stored<Vec<u8>> for Base64 {
    fn store(bytes: &Vec<u8>) -> Self {
        Self(BASE64.encode(bytes))
    }

    fn load(self) -> Vec<u8> {
        BASE64.decode(self.0).unwrap_or_default()
    }
}

impl Stored<parse::Kind> for Text {
    fn store(kind: &parse::Kind) -> Self {
        kind.name().into()
    }

    fn load(self) -> parse::Kind {
        parse::Kind::named(&self)
    }
}

impl Stored<summary::Summary> for Summary {
    fn store(summary: &summary::Summary) -> Self {
        let evidence = |log: &summary::Log| {
            let warnings = log.writers.iter().flat_map(|writer| writer.warnings.values());
            let times = warnings
                .map(|warning| warning.time)
                .chain(log.watches.iter().map(|seen| seen.time));
            Evidence {
                incidents: Stored::store(&log.incidents),
                tests: Stored::store(&log.tests),
                dump: Stored::store(&log.dump),
                zones: times.flatten().map(|time| time.zone).collect(),
                may_be_errors: log.watches.iter().map(|seen| seen.watch.may_be_error).collect(),
            }
        };
        Self {
            records: Stored::store(summary),
            evidence: summary.logs.iter().map(evidence).collect(),
        }
    }

    fn load(self) -> summary::Summary {
        let mut summary = self.records.load();
        for (log, evidence) in summary.logs.iter_mut().zip(self.evidence) {
            (log.incidents, log.tests, log.dump) =
                (evidence.incidents.load(), evidence.tests.load(), evidence.dump.load());
            for (seen, may_be_error) in log.watches.iter_mut().zip(evidence.may_be_errors) {
                seen.watch.may_be_error = may_be_error;
            }
            let warnings = log.writers.iter_mut().flat_map(|writer| writer.warnings.values_mut());
            let times = warnings
                .map(|Warning { time, .. }| time)
                .chain(log.watches.iter_mut().map(|seen| &mut seen.time));
            times.flatten().zip(evidence.zones).for_each(|(time, zone)| time.zone = zone);
        }
        summary
    }
}
