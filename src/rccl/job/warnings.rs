//! Each distinct warning, with everyone who printed it.

use super::{Job, Place};
use crate::rccl::diagnoses::{Role, Symptom};
use crate::rccl::parse::Text;
use crate::rccl::summary::{Log, Map, Warning};
use crate::text::Timescale;

/// For this long after a watchdog has ended one rank, the errors of the others follow from that.
const TEARDOWN_SECONDS: f64 = 1800.0;

pub(crate) struct Complaint<'a> {
    pub role: Role,
    pub symptom: Option<&'static Symptom>,
    /// The earliest first. Never empty.
    pub sightings: Vec<Sighting<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Sighting<'a> {
    pub process: usize,
    pub log: &'a Log,
    pub warning: &'a Warning,
    pub place: Place<'a>,
}

impl<'a> Complaint<'a> {
    pub fn first(&self) -> Sighting<'a> {
        self.sightings[0]
    }

    pub fn records(&self) -> u64 {
        self.sightings.iter().map(|sighting| sighting.warning.records).sum()
    }
}

/// Whether all of some sightings can be ordered by time. Position is the fallback.
pub(crate) fn all_timed<'a>(sightings: impl IntoIterator<Item = &'a Sighting<'a>>) -> bool {
    sightings.into_iter().all(|sighting| sighting.warning.time.is_some())
}

impl<'a> Sighting<'a> {
    fn order(&self, by_time: Option<Timescale>) -> (Option<i64>, Place<'a>, usize) {
        (by_time.and_then(|scale| scale.at(self.warning.time)), self.place, self.process)
    }
}

impl<'a> Job<'a> {
    /// By role, then the earliest first.
    pub fn complaints(&self) -> Vec<Complaint<'a>> {
        let mut by_pattern: Map<&Text, Vec<Sighting<'a>>> = Map::default();
        for (process, parts) in self.processes.iter().map(|process| &process.parts).enumerate() {
            for part in parts {
                for (pattern, warning) in &part.speaker.warnings {
                    let place = Place::in_log(self.summary, part.log, warning.line);
                    let sighting = Sighting { process, log: part.log, warning, place };
                    by_pattern.entry(pattern).or_default().push(sighting);
                }
            }
        }
        let timed_out = self
            .watches()
            .iter()
            .filter(|seen| seen.watch.timed_out.is_some())
            .filter_map(|seen| seen.time)
            .reduce(|a, b| if b.seconds_since(a) < 0.0 { b } else { a });
        let complaint = |sightings: Vec<Sighting<'a>>| {
            let symptom = Symptom::of(&sightings[0].warning.message);
            let is_in_teardown = |seen: &Sighting<'a>| {
                let since = seen
                    .warning
                    .time
                    .zip(timed_out)
                    .map(|(time, timed_out)| time.seconds_since(timed_out));
                since.is_some_and(|seconds| (1.0..=TEARDOWN_SECONDS).contains(&seconds))
            };
            match symptom.map_or(Role::Cause, |symptom| symptom.role) {
                Role::Cause if sightings.iter().all(is_in_teardown) => {
                    Complaint { role: Role::Follower, symptom: None, sightings }
                }
                role => Complaint { role, symptom, sightings },
            }
        };
        let mut complaints: Vec<_> = by_pattern.into_values().map(complaint).collect();
        complaints.sort_by_key(|complaint| complaint.role);
        for alike in complaints.chunk_by_mut(|a, b| a.role == b.role) {
            let by_time = all_timed(alike.iter().flat_map(|complaint| &complaint.sightings));
            let by_time = by_time.then(|| Timescale::of(alike[0].first().warning.time));
            for complaint in alike.iter_mut() {
                complaint.sightings.sort_by_key(|sighting| sighting.order(by_time));
            }
            alike.sort_by_key(|complaint| complaint.first().order(by_time));
        }
        complaints
    }

    /// The world rank of a process, or of its GPU `device` if it drives several.
    pub fn world_rank(&self, process: usize, device: Option<u32>) -> Option<u32> {
        let mut known =
            self.ranks_of(process).iter().filter_map(|rank| Some((rank.device, rank.world_rank?)));
        let on_device = known.clone().find(|&(other, _)| other == device);
        let (_, first) = on_device
            .or_else(|| known.next().filter(|first| known.all(|other| other.1 == first.1)))?;
        Some(first)
    }
}
