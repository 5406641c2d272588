//! Format 2: format 1, and what it has no place for. No name or type here ever changes.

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

    struct Time = text::Time {
        year: Option<u16>,
        month: u8,
        day: u8,
        second: u32,
        nanosecond: Option<u32>,
        zone: Option<i16>,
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
            let warnings = log.speakers.iter().flat_map(|speaker| speaker.warnings.values());
            let times = warnings
                .map(|warning| warning.time)
                .chain(log.watches.iter().map(|seen| seen.time));
            Evidence {
                incidents: Stored::store(&log.incidents),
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
            log.incidents = evidence.incidents.load();
            for (seen, may_be_error) in log.watches.iter_mut().zip(evidence.may_be_errors) {
                seen.watch.may_be_error = may_be_error;
            }
            let warnings =
                log.speakers.iter_mut().flat_map(|speaker| speaker.warnings.values_mut());
            let times = warnings
                .map(|Warning { time, .. }| time)
                .chain(log.watches.iter_mut().map(|seen| &mut seen.time));
            times.flatten().zip(evidence.zones).for_each(|(time, zone)| time.zone = zone);
        }
        summary
    }
}
