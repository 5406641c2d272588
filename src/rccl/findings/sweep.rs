//! Finds the host that is slow with most of its partners, in runs of one test on many sets of hosts.

use hashbrown::HashSet;

use super::finding::{Finding, Suspects};
use crate::rccl::job::{Job, Place};
use crate::rccl::rules::SLOW_HOST;
use crate::rccl::summary::{Map, TestRun};
use crate::table::Severity;
use crate::text::human::counted;

/// A host is slow under this share of the bandwidth of the runs without it.
const SLOW_SHARE: f64 = 0.9;
const FEWEST_OTHER_RUNS_OF_ONE_HOST: usize = 2;

struct Score<'a> {
    hosts: Vec<&'a str>,
    busbw: f64,
    place: Place<'a>,
}

struct Slow<'a> {
    host: &'a str,
    own: f64,
    others: f64,
    runs: usize,
    place: Place<'a>,
}

pub(crate) fn slow_hosts<'a>(job: &Job<'a>) -> Vec<Finding<'a>> {
    // Only runs of one test over the same sizes and as many ranks and hosts can be compared.
    let mut sweeps = Map::<_, Vec<Score<'a>>>::default();
    for (log, run) in
        job.test_runs().filter(|(_, run)| run.is_complete() && !run.measures.is_empty())
    {
        let mut hosts = Vec::from_iter(run.host_names());
        hosts.sort_unstable();
        hosts.dedup();
        let sizes =
            Vec::from_iter(run.measures.iter().map(|one| (one.bytes, one.datatype.as_str())));
        let key = (run.test().unwrap_or("the test"), run.nranks(), hosts.len(), sizes);
        sweeps.entry(key).or_default().push(Score {
            hosts,
            busbw: run.mean_busbw(),
            place: Place::in_log(job.summary, log, run.line),
        });
    }
    let mut slow = Vec::new();
    for ((test, ..), mut scores) in sweeps {
        scores.sort_by(|a, b| a.busbw.total_cmp(&b.busbw));
        while let Some(found) = slowest(&scores) {
            scores.retain(|score| !score.hosts.contains(&found.host));
            slow.push((test, found));
        }
    }
    slow.sort_by(|(_, a), (_, b)| (a.own / a.others).total_cmp(&(b.own / b.others)));
    let mut seen = HashSet::new();
    slow.retain(|(_, found)| seen.insert(found.host));
    slow.into_iter().map(|(test, found)| finding(job, test, &found)).collect()
}

/// `scores` are sorted. One slow pair says nothing of either host, and so a host needs two partners.
fn slowest<'a>(scores: &[Score<'a>]) -> Option<Slow<'a>> {
    let mut by_host = Map::<&str, Vec<usize>>::default();
    for (index, score) in scores.iter().enumerate() {
        score.hosts.iter().for_each(|host| by_host.entry(host).or_default().push(index));
    }
    let judge = |(&host, own): (&&'a str, &Vec<usize>)| {
        let is_alone = scores[own[0]].hosts.len() == 1;
        let other_runs = scores.len() - own.len();
        let fewest = if is_alone { FEWEST_OTHER_RUNS_OF_ONE_HOST } else { 1 };
        if other_runs < fewest {
            return None;
        }
        // Each median errs in the host's favour.
        let middle =
            own.iter().fold((other_runs - 1) / 2, |at, &index| at + usize::from(index <= at));
        let (others, median) = (scores[middle].busbw, &scores[own[own.len() / 2]]);
        let slow_runs = || {
            own.iter()
                .map(|&index| &scores[index])
                .take_while(|score| score.busbw < others * SLOW_SHARE)
        };
        let is_always_there = |partner: &&str| {
            *partner != host && slow_runs().all(|score| score.hosts.contains(partner))
        };
        let is_slow =
            median.busbw < others * SLOW_SHARE && !median.hosts.iter().any(is_always_there);
        is_slow.then_some(Slow {
            host,
            own: median.busbw,
            others,
            runs: own.len(),
            place: median.place,
        })
    };
    by_host
        .iter()
        .filter_map(judge)
        .min_by(|a, b| (a.own / a.others).total_cmp(&(b.own / b.others)))
}

fn finding<'a>(
    job: &Job<'a>,
    test: &str,
    &Slow { host, own, others, runs, place }: &Slow<'a>,
) -> Finding<'a> {
    let mut message = format!(
        "In {test}, the median bus bandwidth of {} with {host} is {own:.2} GB/s, against {others:.2} GB/s without it.",
        counted(runs, "run")
    );
    let unfinished = || job.test_runs().map(|(_, run)| run).filter(|run| !run.is_complete());
    let has_host = |run: &&TestRun| run.host_names().any(|other| other == host);
    if let count @ 1.. = unfinished().filter(has_host).count() {
        message += &format!(
            " It is also in {count} of the {} that did not finish.",
            counted(unfinished().count(), "run")
        );
    }
    Finding::across_runs(
        Severity::Warning,
        &SLOW_HOST,
        Suspects { hosts: vec![host], ranks: Vec::new() },
        Some(place),
        message,
    )
}
