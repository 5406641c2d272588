//! Sorts the logs into jobs and their attempts. This is the only place where that is decided.
//!
//! Logs are of one attempt unless something shows that they cannot be.

mod attempts;
mod traits;

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};

use super::parse::Kind;
use super::summary::{Excerpt, Summary};
use crate::text::Timescale;
use crate::text::lists::natural_order;
use traits::Traits;

/// The files of one job sort near each other, so only so many earlier runs are tried.
const CANDIDATES: usize = 32;

/// One attempt at one job. Both count from 1.
pub(super) struct Run<'a> {
    pub job: u32,
    pub attempt: u32,
    pub logs: Vec<Cow<'a, Excerpt<'a>>>,
}

/// One attempt's stretch of one log.
struct Stretch<'a> {
    log: Cow<'a, Excerpt<'a>>,
    file: &'a str,
    origin: usize,
    number: Option<usize>,
}

/// Parts that belong together.
#[derive(Default)]
struct Cluster<'p> {
    parts: Vec<usize>,
    traits: Traits<'p>,
}

/// By job, the latest last. Never empty.
pub(super) fn divide<'a>(summary: &'a Summary, logs: &'a [Excerpt<'a>]) -> Vec<Run<'a>> {
    let file = |log: &Excerpt<'_>| summary.files[log.file as usize].as_str();
    let (kernel_logs, mut logs): (Vec<_>, Vec<_>) = logs.iter().partition(|log| is_kernels(log));
    logs.sort_by(|a, b| natural_order(file(a), file(b)).then(a.lines.cmp(&b.lines)));
    let (mut parts, files) = (Vec::new(), logs.len());
    for (origin, log) in logs.into_iter().enumerate() {
        let (slices, file) = (attempts::cut(log), file(log));
        let are_several = slices.len() > 1;
        let part =
            |(number, log)| Stretch { log, file, origin, number: are_several.then_some(number) };
        parts.extend(slices.into_iter().enumerate().map(part));
    }
    let jobs = match files {
        0 => vec![vec![Vec::new()]],
        1 => vec![(0..parts.len()).map(|part| vec![part]).collect()],
        _ => into_jobs(into_attempts(bonded(summary, &parts), &parts)),
    };
    let mut logs = Vec::from_iter(parts.into_iter().map(|part| Some(part.log)));
    let mut runs = Vec::new();
    for (job, attempts) in (1..).zip(jobs) {
        for (attempt, parts) in (1..).zip(attempts) {
            let own = parts.into_iter().filter_map(|part| logs[part].take());
            // The kernel's lines are matched with each attempt later, by time, pid and bus id.
            let logs = own.chain(kernel_logs.iter().map(|&log| Cow::Borrowed(log))).collect();
            runs.push(Run { job, attempt, logs });
        }
    }
    runs
}

fn is_kernels(log: &Excerpt<'_>) -> bool {
    let has = |wanted: fn(Kind) -> bool| log.incidents.iter().any(|incident| wanted(incident.kind));
    log.watches.is_empty()
        && log.writers.iter().all(|writer| writer.records + writer.damaged == 0)
        && has(|kind| kind == Kind::Kernel)
        && !has(|kind| kind.is_ending() || kind == Kind::Uncaught)
}

/// Joins the parts that share a communicator or a process.
fn bonded<'p>(summary: &'p Summary, parts: &'p [Stretch<'_>]) -> Vec<Cluster<'p>> {
    let (mut clusters, mut moved_to) = (Vec::<Cluster<'p>>::new(), Vec::from_iter(0..parts.len()));
    let mut holders = HashMap::new();
    for (index, part) in parts.iter().enumerate() {
        let mut traits = Traits::of(summary, &part.log, part.origin, part.number);
        let bonds = std::mem::take(&mut traits.bonds);
        clusters.push(Cluster { parts: vec![index], traits });
        let mut refused = HashSet::new();
        for bond in bonds {
            // With the same pids in each attempt, as in containers, the bond is with the same attempt.
            let Some(other) = holders.insert((bond, part.number), index) else { continue };
            let (own, other) = (root(&mut moved_to, index), root(&mut moved_to, other));
            if own == other || refused.contains(&other) {
                continue;
            }
            if clusters[own].traits.contradict(&clusters[other].traits) {
                refused.insert(other);
                continue;
            }
            let (small, large) = if clusters[own].traits.size() <= clusters[other].traits.size() {
                (own, other)
            } else {
                (other, own)
            };
            let taken = std::mem::take(&mut clusters[small]);
            clusters[large].absorb(taken);
            moved_to[small] = large;
        }
    }
    clusters.retain(|cluster| !cluster.parts.is_empty());
    clusters.sort_by_cached_key(|cluster| cluster.parts.iter().copied().min());
    clusters
}

fn root(moved_to: &mut [usize], mut index: usize) -> usize {
    while moved_to[index] != index {
        moved_to[index] = moved_to[moved_to[index]];
        index = moved_to[index];
    }
    index
}

impl Cluster<'_> {
    fn absorb(&mut self, other: Self) {
        self.parts.extend(other.parts);
        self.traits.absorb(other.traits);
    }
}

/// Each cluster joins the likeliest attempt that it can be part of.
fn into_attempts<'p>(mut clusters: Vec<Cluster<'p>>, parts: &[Stretch<'_>]) -> Vec<Cluster<'p>> {
    let mut attempts: Vec<Cluster<'p>> = Vec::new();
    let words = |cluster: &Cluster<'_>| {
        parts[cluster.parts[0]].file.split(|letter: char| !letter.is_alphanumeric())
    };
    // Those that say nothing of their own come last, when all their choices are there.
    clusters.sort_by_key(|cluster| cluster.traits.size() == 1 && cluster.traits.number.is_none());
    for cluster in clusters {
        let likeness = |other: &Cluster<'_>| {
            let shared =
                words(&cluster).filter(|word| words(other).any(|other| other == *word)).count();
            (
                cluster.traits.number.is_some() && cluster.traits.number == other.traits.number,
                shared,
            )
        };
        let recent = attempts.len().saturating_sub(CANDIDATES);
        let candidates =
            attempts[recent..].iter_mut().filter(|other| !other.traits.are_apart(&cluster.traits));
        match candidates.max_by_key(|other| likeness(other)) {
            Some(attempt) => attempt.absorb(cluster),
            None => attempts.push(cluster),
        }
    }
    attempts
}

/// For each job, the parts of each attempt.
fn into_jobs(mut attempts: Vec<Cluster<'_>>) -> Vec<Vec<Vec<usize>>> {
    let end = |attempt: &Cluster<'_>| attempt.traits.span.map(|(_, last)| last);
    let are_timed = attempts.iter().all(|attempt| end(attempt).is_some());
    let scale = Timescale::of(attempts.iter().filter_map(end).filter(|_| are_timed));
    attempts.sort_by_cached_key(|attempt| {
        (scale.at(end(attempt)), attempt.parts.iter().copied().min())
    });
    let (mut moved_to, mut holders) = (Vec::from_iter(0..attempts.len()), HashMap::new());
    for (index, attempt) in attempts.iter().enumerate() {
        for other in attempt.traits.names.iter().filter_map(|name| holders.insert(*name, index)) {
            let (own, other) = (root(&mut moved_to, index), root(&mut moved_to, other));
            moved_to[own.min(other)] = own.max(other);
        }
    }
    let mut attempts = Vec::from_iter(
        (0..).zip(attempts).map(|(index, attempt)| (root(&mut moved_to, index), attempt)),
    );
    attempts.sort_by_key(|(job, attempt)| (*job, attempt.traits.number));
    let jobs = attempts.chunk_by_mut(|a, b| a.0 == b.0);
    jobs.map(|job| job.iter_mut().map(|(_, attempt)| std::mem::take(&mut attempt.parts)).collect())
        .collect()
}
