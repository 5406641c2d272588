//! `bandwidth`: rows for programs, and for people the peak, the latency and bars.

use super::declarations::BANDWIDTH;
use crate::error::Result;
use crate::rccl::job::{Job, Place};
use crate::rccl::summary::{Map, Measure, TestRun};
use crate::table::{Decimal, Output, Screen, Tone, bar, row};
use crate::text::human::{bytes, counted};
use crate::text::lists::fold_hosts;

/// With more runs, each gets one bar.
const MOST_CHARTS: usize = 3;
const BAR_WIDTH: usize = 40;

pub(super) fn bandwidth(job: &Job<'_>, output: &mut Output) -> Result<()> {
    let mut runs = Vec::from_iter(
        job.test_runs().map(|(log, run)| (Place::in_log(job.summary, log, run.line), run)),
    );
    runs.sort_by_key(|(place, _)| *place);
    if output.is_for_people() && runs.iter().any(|(_, run)| !run.measures.is_empty()) {
        let limit = output.settings.row_limit.unwrap_or(usize::MAX);
        runs.retain(|(_, run)| !run.measures.is_empty());
        return output.draw(&BANDWIDTH, |screen| {
            if runs.len() <= MOST_CHARTS {
                runs.iter().for_each(|(_, run)| chart(run, screen))
            } else {
                sweep(runs.iter().map(|(_, run)| *run), limit, screen)
            }
        });
    }
    output.begin(&BANDWIDTH)?;
    for (number, (place, run)) in (1_u32..).zip(runs) {
        let (test, hosts) = (run.test(), fold_hosts(run.host_names()));
        for one in &run.measures {
            output.row(row![
                number,
                test,
                hosts.as_str(),
                run.nranks(),
                one.bytes,
                one.count,
                one.datatype.as_str(),
                one.redop.as_str(),
                if one.is_in_place { "in" } else { "out" },
                Decimal::new(one.microseconds, 2),
                Decimal::new(one.algbw, 2),
                Decimal::new(one.busbw, 2),
                one.wrong,
                place.file,
                one.line,
            ])?;
        }
    }
    output.end()
}

fn title(run: &TestRun) -> String {
    let ranks =
        run.nranks().map_or(String::new(), |nranks| format!(" on {}", counted(nranks, "rank")));
    format!("{}{ranks}", run.test().unwrap_or("a test"))
}

fn chart(run: &TestRun, screen: &mut Screen) {
    let peak = run.measures.iter().max_by(|a, b| a.busbw.total_cmp(&b.busbw));
    let smallest = run.measures.iter().min_by_key(|one| (one.bytes == 0, one.bytes));
    let Some((peak, smallest)) = peak.zip(smallest) else { return };
    let size = |one: &Measure| bytes(one.bytes.into());
    let headline = format!(
        "{}: peak {:.2} GB/s at {}, and {} takes {:.1} us",
        title(run),
        peak.busbw,
        size(peak),
        size(smallest),
        smallest.microseconds
    );
    screen.paragraph((Tone::Strong, "bandwidth: "), 2, (Tone::Plain, &headline));
    let mut best = Map::<u64, f64>::default();
    run.measures.iter().for_each(|one| {
        _ = best
            .insert(one.bytes, best.get(&one.bytes).map_or(one.busbw, |other| other.max(one.busbw)))
    });
    // The sizes that only measure latency would fill the screen with empty bars.
    let shown = best.iter().skip_while(|(_, busbw)| **busbw < peak.busbw / 100.0);
    screen.line(&[(Tone::Faint, "       size  busbw GB/s")]);
    for (&size, &busbw) in shown {
        draw_bar(
            &format!("  {:>9}  {busbw:>10.2} ", bytes(size.into())),
            busbw,
            peak.busbw,
            "",
            screen,
        );
    }
}

fn sweep<'a>(runs: impl Iterator<Item = &'a TestRun>, limit: usize, screen: &mut Screen) {
    let mut tests = Map::<String, Vec<(f64, &TestRun)>>::default();
    runs.for_each(|run| tests.entry(title(run)).or_default().push((run.mean_busbw(), run)));
    let limit = (limit / tests.len()).max(1);
    for (title, mut runs) in tests {
        runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (median, best) = (runs[runs.len() / 2].0, runs[runs.len() - 1].0);
        let headline = format!(
            "{title}: {}, the slowest first; their median average is {median:.2} GB/s",
            counted(runs.len(), "run")
        );
        screen.paragraph((Tone::Strong, "bandwidth: "), 2, (Tone::Plain, &headline));
        for (busbw, run) in runs.iter().take(limit) {
            draw_bar(
                &format!("  {busbw:>8.2} "),
                *busbw,
                best,
                &fold_hosts(run.host_names()),
                screen,
            );
        }
        screen.more(runs.len().saturating_sub(limit), "run", BANDWIDTH.name);
    }
}

fn draw_bar(label: &str, value: f64, most: f64, after: &str, screen: &mut Screen) {
    let room = screen
        .width()
        .map_or(BAR_WIDTH, |width| width.saturating_sub(label.len() + 1).min(BAR_WIDTH));
    let width = if after.is_empty() { room } else { room / 2 };
    let hundredths = |value: f64| (value * 100.0) as i128;
    screen.line(&[
        (Tone::Plain, label),
        (Tone::Accent, &format!("{:width$} ", bar(hundredths(value), hundredths(most), width))),
        (Tone::Plain, after),
    ]);
}
