//! One run of a program of nccl-tests or rccl-tests.

use crate::rccl::parse::Text;

#[derive(Clone, Default)]
pub(crate) struct TestRun {
    pub line: u64,
    /// Such as `all_reduce_perf`. Only newer releases print it.
    pub program: Option<Text>,
    /// Of each rank.
    pub hosts: Vec<Text>,
    /// With `NCCL_TESTS_SPLIT`, the ranks form several communicators.
    pub groups: u32,
    /// The largest size that it set out to measure, and what each size is multiplied by.
    pub goal: Option<(u64, u64)>,
    pub measures: Vec<Measure>,
    /// The footer's count of checks that failed, with its line.
    pub footer: Option<(u64, u64)>,
}

/// Half of a row.
#[derive(Clone, Default)]
pub(crate) struct Measure {
    pub line: u64,
    pub bytes: u64,
    pub count: u64,
    pub datatype: Text,
    /// Empty for an op that reduces nothing.
    pub redop: Text,
    pub has_root: bool,
    pub is_in_place: bool,
    pub microseconds: f64,
    /// In GB/s.
    pub algbw: f64,
    pub busbw: f64,
    pub is_checked: bool,
    /// Older releases print the largest error, and no count.
    pub wrong: Option<u64>,
}

impl TestRun {
    pub fn nranks(&self) -> Option<u32> {
        Some(self.hosts.len() as u32 / self.groups.max(1)).filter(|&nranks| nranks > 0)
    }

    pub fn host_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.hosts.chunk_by(|a, b| a == b).map(|same| same[0].as_str())
    }

    /// Whether it has its footer, or else all of its sizes.
    pub fn is_complete(&self) -> bool {
        let last = self.measures.last().filter(|last| last.is_in_place);
        let is_largest = |(last, (most, factor)): (&Measure, (u64, u64))| {
            last.bytes >= most || factor > 1 && last.bytes.saturating_mul(factor) > most
        };
        self.footer.is_some()
            || self.goal.is_none() && last.is_some()
            || last.zip(self.goal).is_some_and(is_largest)
    }

    /// The program's name, or the only one that fits its columns and its ratio of busbw to algbw.
    pub fn test(&self) -> Option<&str> {
        const TELLING_BANDWIDTH: f64 = 0.5;
        if self.program.is_some() {
            return self.program.as_deref();
        }
        let best = self.measures.iter().max_by(|a, b| a.algbw.total_cmp(&b.algbw))?;
        let nranks = f64::from(self.nranks().filter(|&nranks| nranks > 1)?);
        let factor = Some(best.busbw / best.algbw).filter(|_| best.algbw >= TELLING_BANDWIDTH)?;
        // Both are rounded to two places.
        let fits = |expected: f64| (factor - expected).abs() <= 0.015 / best.algbw + 0.001;
        let share = (nranks - 1.0) / nranks;
        let checks = |is_in_place| {
            self.measures.iter().any(|one| one.is_checked && one.is_in_place == is_in_place)
        };
        let (reduces, has_root) = (!best.redop.is_empty(), best.has_root);
        let (may_check_both, may_check_one) = (checks(true) || !checks(false), !checks(true));
        let candidates = [
            ("all_reduce_perf", reduces && !has_root && may_check_both && fits(2.0 * share)),
            ("reduce_scatter_perf", reduces && !has_root && may_check_both && fits(share)),
            ("sendrecv_perf", !has_root && may_check_one && fits(1.0)),
            ("all_gather_perf", !reduces && !has_root && may_check_both && fits(share)),
            ("alltoall_perf", !reduces && !has_root && may_check_one && fits(share)),
            ("broadcast_perf", !reduces && has_root && fits(1.0)),
            ("reduce_perf", reduces && has_root && fits(1.0)),
        ];
        let mut names = candidates.into_iter().filter(|(_, fits)| *fits).map(|(name, _)| name);
        names.next().filter(|_| names.next().is_none())
    }

    /// As the footer's average: the plain mean of every cell.
    pub fn mean_busbw(&self) -> f64 {
        self.measures.iter().map(|one| one.busbw).sum::<f64>() / self.measures.len().max(1) as f64
    }
}
