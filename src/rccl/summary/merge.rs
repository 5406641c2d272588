//! Joins summaries. Logs stay apart; what they share is stored once.

use std::cmp::Ordering;
use std::hash::Hash;

use hashbrown::HashMap;

use super::{Log, Map, Set, Step, Summary, Track};
use crate::rccl::parse::Incident;
use crate::text::lists::natural_order;

#[derive(Default)]
pub(crate) struct Merger {
    total: Summary,
    tracks_by_key: HashMap<u64, Vec<u32>>,
}

/// For each index in a part, the index in the total.
struct Renumbering {
    files: Vec<u32>,
    calls: Vec<u32>,
    facts: Vec<u32>,
    tracks: Vec<u32>,
}

impl Merger {
    pub fn add(&mut self, part: Summary) {
        if self.total.logs.is_empty() {
            for (index, track) in part.tracks.iter().enumerate() {
                self.tracks_by_key.entry(track.key).or_default().push(index as u32);
            }
            self.total = part;
            return;
        }
        let mut new = Renumbering {
            files: union(&mut self.total.files, part.files),
            calls: union(&mut self.total.calls, part.calls),
            facts: union(&mut self.total.facts, part.facts),
            tracks: Vec::new(),
        };
        new.tracks = part.tracks.iter().map(|track| self.add_track(track, &new)).collect();
        self.total.logs.extend(part.logs.into_iter().map(|log| new.apply(log)));
    }

    pub fn has_evidence(&self) -> bool {
        self.total.has_evidence()
    }

    /// Puts `incident` at the end of the log that has the most to say of trouble.
    pub fn append(&mut self, incident: Incident) {
        let trouble = |log: &&mut Log| {
            (log.incidents.iter().filter(|one| one.kind.is_trouble()).count(), log.lines)
        };
        if let Some(log) = self.total.logs.iter_mut().max_by_key(trouble) {
            let line = log.lines + 1;
            log.incidents.push(Incident { line, last_line: line, ..incident });
        }
    }

    pub fn finish(self) -> Summary {
        self.total
    }

    /// Lays `track` over one that it agrees with for as long as both go on, or else adds it.
    fn add_track(&mut self, track: &Track, new: &Renumbering) -> u32 {
        let steps = || {
            track.steps().map(|step| Step {
                call: new.calls[step.call as usize],
                file: new.files[step.file as usize],
                line: step.line,
            })
        };
        let Summary { tracks, files, .. } = &mut self.total;
        let siblings = self.tracks_by_key.entry(track.key).or_default();
        let agrees = |&&index: &&u32| {
            tracks[index as usize].steps().zip(steps()).all(|(old, new)| old.call == new.call)
        };
        let index = siblings.iter().find(agrees).copied().unwrap_or_else(|| {
            siblings.push(tracks.len() as u32);
            tracks.push(Track::new(track.key));
            tracks.len() as u32 - 1
        });
        let old = &mut tracks[index as usize];
        *old = overlay(old, steps(), files);
        index
    }
}

/// Each step keeps the earlier of its two places, so the order of merging does not show.
fn overlay(old: &Track, mut new_steps: impl Iterator<Item = Step>, files: &Set<String>) -> Track {
    let mut both = Track::new(old.key);
    let mut old_steps = old.steps();
    let mut compared = ((0, 0), Ordering::Equal);
    loop {
        both.push(match (old_steps.next(), new_steps.next()) {
            (Some(old), Some(new)) => {
                if compared.0 != (old.file, new.file) {
                    let order = natural_order(&files[old.file as usize], &files[new.file as usize]);
                    compared = ((old.file, new.file), order);
                }
                if compared.1.then(old.line.cmp(&new.line)).is_le() { old } else { new }
            }
            (Some(only), None) | (None, Some(only)) => only,
            (None, None) => return both,
        });
    }
}

fn union<T: Hash + Eq>(total: &mut Set<T>, part: Set<T>) -> Vec<u32> {
    part.into_iter().map(|item| total.insert_full(item).0 as u32).collect()
}

fn renumber_keys<V>(map: &mut Map<u32, V>, new: &[u32]) {
    *map = std::mem::take(map).into_iter().map(|(key, value)| (new[key as usize], value)).collect();
}

impl Renumbering {
    fn apply(&self, mut log: Log) -> Log {
        log.file = self.files[log.file as usize];
        log.last_fact = log.last_fact.map(|fact| self.facts[fact as usize]);
        for writer in &mut log.writers {
            renumber_keys(&mut writer.facts, &self.facts);
            for calls in writer.members.iter_mut().map(|member| &mut member.calls) {
                renumber_keys(&mut calls.unordered, &self.calls);
                if let Some(position) = &mut calls.position {
                    position.track = self.tracks[position.track as usize];
                }
                if let Some(last) = &mut calls.last {
                    last.call = self.calls[last.call as usize];
                }
            }
        }
        log
    }
}
