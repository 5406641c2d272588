//! Changes in the bus bandwidth of a test at its large sizes.

use std::collections::BTreeMap;

use super::change::{Change, Likelihood};
use crate::rccl::job::{Job, Place};
use crate::text::human::bytes;

/// Like runs stay within this share of each other.
const LEAST_SHARE: f64 = 0.9;
/// Sizes count as large down to this part of the largest that both runs have.
const LARGE_SIZES: u64 = 4;

/// All runs of one test on one number of ranks.
struct Series<'a> {
    by_size: BTreeMap<u64, Vec<f64>>,
    hosts: Vec<&'a str>,
    place: Place<'a>,
}

/// None unless both have one test on as many ranks, with a size in common.
pub(super) fn compare<'a>(before: &Job<'_>, after: &Job<'a>) -> Option<Vec<Change<'a>>> {
    let (old, mut changes) = (series(before), None::<Vec<_>>);
    for ((test, nranks), new) in series(after) {
        // An older release may not name a test that a newer one does.
        let unnamed = || {
            old.iter()
                .find(|((other, size), _)| *size == nranks && (other.is_none() || test.is_none()))
                .map(|(_, one)| one)
        };
        let Some(old) = old.get(&(test, nranks)).or_else(unnamed) else { continue };
        let common = Vec::from_iter(
            new.by_size.keys().copied().filter(|size| old.by_size.contains_key(size)),
        );
        let Some(&largest) = common.last() else { continue };
        let large = &common[common.partition_point(|&size| size < largest / LARGE_SIZES)..];
        let mean = |series: &Series<'_>| {
            large.iter().map(|size| median(&series.by_size[size])).sum::<f64>() / large.len() as f64
        };
        let (was, is, changes) = (mean(old), mean(&new), changes.get_or_insert_default());
        if is < was * LEAST_SHARE || was < is * LEAST_SHARE {
            let ranks = nranks.map_or(String::new(), |nranks| format!(" on {nranks} ranks"));
            let name =
                format!("{}{ranks} from {}", test.unwrap_or("the test"), bytes(large[0].into()));
            let message = format!(
                "The bus bandwidth of {name} is {is:.2} GB/s, {:.0}% of the baseline's {was:.2} GB/s.",
                is / was * 100.0
            );
            changes.push(Change {
                likelihood: Likelihood::Bandwidth,
                table: "bandwidth",
                name,
                before: format!("{was:.2}"),
                after: format!("{is:.2}"),
                hosts: new.hosts,
                place: Some(new.place),
                regression: (is < was).then_some((message, false)),
            });
        }
    }
    changes
}

fn series<'a>(job: &Job<'a>) -> BTreeMap<(Option<&'a str>, Option<u32>), Series<'a>> {
    let mut all = BTreeMap::new();
    for (log, run) in job.test_runs() {
        let place = Place::in_log(job.summary, log, run.line);
        let series = all.entry((run.test(), run.nranks())).or_insert(Series {
            by_size: BTreeMap::new(),
            hosts: Vec::new(),
            place,
        });
        series.hosts.extend(run.host_names());
        run.measures
            .iter()
            .for_each(|one| series.by_size.entry(one.bytes).or_default().push(one.busbw));
    }
    all
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}
