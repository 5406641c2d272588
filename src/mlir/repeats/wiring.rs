//! Tells which trips of a run are wired alike, and at which op a trip starts.

use std::ops::Range;

use super::runs::Run;

/// Ops that repeat every few periods, and not every period, are looked for up to this many.
const MOST_PERIODS_IN_TRIP: usize = 8;

/// How much had been read when an op began. What its regions hold counts as its own.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    pub ops: u32,
    pub values: u32,
    pub operands: u32,
}

/// The ops of one block.
pub(super) struct Sequence<'a> {
    pub tokens: &'a [u64],
    /// One for each op, and one for the end.
    pub marks: &'a [Mark],
    /// The number of the value that each operand names. Values are numbered as they are defined.
    pub operands: &'a [u32],
}

impl Sequence<'_> {
    /// The written ops of the run's whole periods.
    pub fn weight(&self, run: Run) -> u32 {
        self.written(run.start..run.end - (run.end - run.start) % run.period)
    }

    pub fn written(&self, ops: Range<usize>) -> u32 {
        self.marks[ops.end].ops.wrapping_sub(self.marks[ops.start].ops)
    }

    /// The parts of `run` that are whole trips, all wired alike.
    pub fn repeats_in(&self, run: Run) -> Vec<Run> {
        let length = run.end - run.start;
        let mut best = Vec::new();
        for multiple in 1..=MOST_PERIODS_IN_TRIP.min(length / run.period / 2) {
            let run = Run { period: run.period * multiple, ..run };
            for phase in self.phases(run) {
                let parts = self.alike_trips(Run { start: run.start + phase, ..run });
                // A longer trip must do clearly better than the shorter one.
                let margin = if multiple > 1 && !best.is_empty() { run.period } else { 0 };
                if covered(&parts) > covered(&best) + margin {
                    best = parts;
                }
            }
            if covered(&best) + 2 * run.period > length {
                break;
            }
        }
        best
    }

    fn alike_trips(&self, Run { start, end, period }: Run) -> Vec<Run> {
        let mut parts: Vec<Run> = Vec::new();
        let starts = (start..end).step_by(period).take_while(|at| at + 2 * period <= end);
        for at in starts.filter(|&at| self.is_like_next(at, period)) {
            match parts.last_mut() {
                Some(part) if part.end == at + period => part.end += period,
                _ => parts.push(Run { start: at, end: at + 2 * period, period }),
            }
        }
        parts
    }

    /// An operand from within its trip must be the same one in the next. Any other may differ.
    fn is_like_next(&self, start: usize, period: usize) -> bool {
        let [a, b, c] = [0, 1, 2].map(|trip| start + trip * period);
        let within = |value: &u32, trip: usize| value.checked_sub(self.marks[trip].values);
        let (first, second) = (self.operands_of(a..b), self.operands_of(b..c));
        self.tokens[a..b] == self.tokens[b..c]
            && first.iter().zip(second).all(|(x, y)| within(x, a) == within(y, b))
    }

    fn operands_of(&self, ops: Range<usize>) -> &[u32] {
        &self.operands
            [self.marks[ops.start].operands as usize..self.marks[ops.end].operands as usize]
    }

    /// The places in the first period where a trip most likely starts. Those that leave the most
    /// trips come first.
    fn phases(&self, run: Run) -> Vec<usize> {
        let (length, period) = (run.end - run.start, run.period);
        if period == 1 || length % period == 0 && covered(&self.alike_trips(run)) == length {
            return vec![0];
        }
        // Cutting before each op: how many operands that are wired otherwise a period later stay
        // within a trip, less a constant, and how many values are carried across.
        let (mut broken, mut carried) = (Cuts::new(period), Cuts::new(period));
        let shift =
            self.marks[run.start + period].values.wrapping_sub(self.marks[run.start].values);
        for at in run.start..run.end - period {
            let later = at + period;
            let pairs = self.operands_of(at..at + 1).iter().zip(self.operands_of(later..later + 1));
            for (&x, &y) in pairs {
                let place = (at - run.start) % period;
                if y.wrapping_sub(x) != shift {
                    let reaches = [self.reach(at, x, period), self.reach(later, y, period)];
                    broken.add(place, reaches.into_iter().flatten().min().unwrap_or(0), -1);
                }
                if at < run.start + period {
                    carried.add(place, self.reach(later, y, period).unwrap_or(0), 1);
                }
            }
        }
        let (broken, carried) = (broken.totals(), carried.totals());
        let (spare, all) = (0..=length % period, 0..period);
        let phases = [
            spare.clone().min_by_key(|&at| (carried[at], broken[at])),
            spare.min_by_key(|&at| (broken[at], carried[at])),
            all.min_by_key(|&at| (broken[at], carried[at])),
        ];
        let mut phases: Vec<_> = phases.into_iter().flatten().collect();
        phases.dedup();
        phases
    }

    /// How many ops before op `at` `value` is defined, if that is less than a period.
    fn reach(&self, at: usize, value: u32, period: usize) -> Option<usize> {
        let near = &self.marks[(at + 1).saturating_sub(period)..=at];
        let known = near.partition_point(|mark| mark.values <= value);
        (known > 0).then(|| near.len() - known)
    }
}

fn covered(parts: &[Run]) -> usize {
    parts.iter().map(|part| part.end - part.start).sum()
}

/// A sum for each place in a period, kept as the differences between neighbours.
struct Cuts(Vec<i64>);

impl Cuts {
    fn new(period: usize) -> Self {
        Self(vec![0; 2 * period + 1])
    }

    /// Adds to the `reach` places up to `place`, going round the period.
    fn add(&mut self, place: usize, reach: usize, amount: i64) {
        let end = self.0.len() / 2 + place + 1;
        self.0[end - reach] += amount;
        self.0[end] -= amount;
    }

    fn totals(self) -> Vec<i64> {
        let period = self.0.len() / 2;
        let (mut totals, mut sum) = (vec![0; period], 0);
        for (at, difference) in self.0.into_iter().enumerate() {
            sum += difference;
            totals[at % period] += sum;
        }
        totals
    }
}
