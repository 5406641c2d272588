//! Fits sequences and loop nests to offsets as they come, in constant memory.

/// An integer, or a value that is known only at run time. Equal terms are the same value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Term(i64);

impl Term {
    /// Unknown values take the lowest numbers, which no offset has, so that a term is 8 bytes.
    /// Each has a base, and below that a constant to add, so terms of one base can be subtracted.
    const LOWEST_KNOWN: i64 = i64::MIN + (1 << (32 + Self::ADDEND_BITS));
    const ADDEND_BITS: u32 = 30;
    const NO_ADDEND: i64 = 1 << (Self::ADDEND_BITS - 1);
    /// Bases from here on are sums, not single values.
    pub const FIRST_SUM: u32 = 1 << 31;
    /// Bases from here on are resources, and what is added is the index of an element.
    pub const FIRST_RESOURCE: u32 = 3 << 30;
    /// Bases from here on are unknowns that have no name.
    pub const FIRST_NAMELESS: u32 = 7 << 29;
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);
    /// Stands for an id that the op does not have.
    pub const ABSENT: Self = Self::unknown(u32::MAX);

    pub const fn unknown(base: u32) -> Self {
        Self(i64::MIN + ((base as i64) << Self::ADDEND_BITS) + Self::NO_ADDEND)
    }

    pub fn shifted(base: u32, addend: i64) -> Option<Self> {
        (-Self::NO_ADDEND..Self::NO_ADDEND)
            .contains(&addend)
            .then(|| Self(Self::unknown(base).0 + addend))
    }

    pub fn known(number: i64) -> Option<Self> {
        (number >= Self::LOWEST_KNOWN).then_some(Self(number))
    }

    pub fn number(self) -> Option<i64> {
        (self.0 >= Self::LOWEST_KNOWN).then_some(self.0)
    }

    /// None for a known number.
    pub fn base(self) -> Option<u32> {
        (self.0 < Self::LOWEST_KNOWN).then(|| ((self.0 - i64::MIN) >> Self::ADDEND_BITS) as u32)
    }

    /// What is added to the base, or the known number.
    pub fn addend(self) -> i64 {
        self.0 - self.base().map_or(0, |base| Self::unknown(base).0)
    }

    pub fn resource(self) -> Option<usize> {
        let base = self.base().filter(|base| *base < Self::FIRST_NAMELESS)?;
        Some(base.checked_sub(Self::FIRST_RESOURCE)? as usize)
    }

    /// The value that this is, with nothing added.
    pub fn value(self) -> Option<u32> {
        self.base().filter(|&base| base < Self::FIRST_SUM && self == Self::unknown(base))
    }
}

/// From the most regular to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sequence {
    Constant,
    Consecutive,
    Strided,
    Table,
    Dynamic,
}

impl Sequence {
    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Consecutive => "consecutive",
            Self::Strided => "strided",
            Self::Table => "table",
            Self::Dynamic => "dynamic",
        }
    }
}

/// One offset or id over two or more fragments.
#[derive(Clone, Copy, Debug)]
pub(super) struct Series {
    last: Term,
    /// From the first fragment to the second.
    pub step: i64,
    is_uneven: bool,
    /// Whether two terms are an unknown distance apart.
    pub has_unknown_step: bool,
}

impl Series {
    pub fn new(first: Term, second: Term) -> Self {
        let has_unknown_step = first.base() != second.base();
        Self {
            last: second,
            step: second.0.wrapping_sub(first.0),
            is_uneven: false,
            has_unknown_step,
        }
    }

    pub fn push(&mut self, term: Term) {
        self.is_uneven |= term.0.wrapping_sub(self.last.0) != self.step;
        self.has_unknown_step |= term.base() != self.last.base();
        self.last = term;
    }

    pub fn varies(&self) -> bool {
        self.step != 0 || self.is_uneven
    }

    pub fn sequence(&self) -> Sequence {
        if self.last.number().is_none() { Sequence::Dynamic } else { self.spacing() }
    }

    /// How the terms go apart from a run-time value that they share.
    pub fn spacing(&self) -> Sequence {
        match self.step {
            _ if self.has_unknown_step => Sequence::Dynamic,
            _ if self.is_uneven => Sequence::Table,
            0 => Sequence::Constant,
            1 => Sequence::Consecutive,
            _ => Sequence::Strided,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Loop {
    /// The outermost loop counts its trips as they start.
    pub trips: u64,
    pub steps: Vec<i64>,
    /// The trip of the latest point.
    index: u64,
}

/// The loops that give every point so far, innermost first. Each is as long as it can be.
#[derive(Clone, Debug, Default)]
pub(super) struct Nest {
    loops: Vec<Loop>,
    is_broken: bool,
}

impl Nest {
    /// Takes each point after `start`.
    pub fn push(&mut self, start: &[Term], point: &[Term]) {
        if self.is_broken {
            return;
        }
        let starts_outer_trip = self.is_between_outer_trips();
        if let Some((outer, inner)) = self.loops.split_last_mut() {
            match inner.iter().position(|inner| inner.index + 1 < inner.trips) {
                Some(level) => {
                    inner[..level].iter_mut().for_each(|inner| inner.index = 0);
                    inner[level].index += 1;
                }
                None => {
                    inner.iter_mut().for_each(|inner| inner.index = 0);
                    outer.index += 1;
                }
            }
            if self.gives(start, point) {
                let outer = self.loops.len() - 1;
                self.loops[outer].trips = self.loops[outer].index + 1;
                return;
            }
        }
        self.is_broken = !starts_outer_trip;
        self.loops.iter_mut().for_each(|inner| inner.index = 0);
        let steps = point.iter().zip(start).map(|(to, from)| to.0.wrapping_sub(from.0)).collect();
        self.loops.push(Loop { trips: 2, steps, index: 1 });
    }

    /// Outermost first. None if the points are no nest, or stop within an inner loop.
    pub fn loops(&self) -> Option<Vec<&Loop>> {
        let fits = !self.is_broken && self.is_between_outer_trips();
        fits.then(|| self.loops.iter().rev().collect())
    }

    fn is_between_outer_trips(&self) -> bool {
        self.loops.iter().all(|level| level.index + 1 == level.trips)
    }

    fn gives(&self, start: &[Term], point: &[Term]) -> bool {
        start.iter().zip(point).enumerate().all(|(axis, (start, term))| {
            let moves = self.loops.iter().map(|l| l.steps[axis].wrapping_mul(l.index as i64));
            moves.fold(start.0, i64::wrapping_add) == term.0
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The method as it is usually stated, on all points at once.
    fn fit_at_once(mut points: Vec<i64>) -> Option<Vec<(u64, i64)>> {
        let mut loops = Vec::new();
        while points.len() > 1 {
            let step = points[1] - points[0];
            let even = |run: &[i64]| run.windows(2).take_while(|w| w[1] - w[0] == step).count() + 1;
            let trips = even(&points);
            if points.chunks(trips).any(|block| even(block) != trips) {
                return None;
            }
            loops.insert(0, (trips as u64, step));
            points = points.into_iter().step_by(trips).collect();
        }
        Some(loops)
    }

    #[test]
    fn agrees_with_fitting_all_points_at_once() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut fitted = 0;
        for _ in 0..4000 {
            let mut points = vec![random.i64(-3..3)];
            for _ in 0..random.usize(1..4) {
                let (step, trips) = (random.i64(-4..9), random.i64(2..5));
                points =
                    (0..trips).flat_map(|i| points.iter().map(move |p| p + i * step)).collect();
            }
            let at = random.usize(1..points.len());
            match random.u8(..3) {
                0 => points[at] += 1,
                1 => points.truncate(at + 1),
                _ => {}
            }
            let mut nest = Nest::default();
            points[1..].iter().for_each(|&point| nest.push(&[Term(points[0])], &[Term(point)]));
            let found = nest.loops().map(|all| all.iter().map(|l| (l.trips, l.steps[0])).collect());
            fitted += usize::from(found.is_some());
            assert_eq!(found, fit_at_once(points.clone()), "{points:?}");
        }
        assert!((1500..3500).contains(&fitted), "{fitted}");
    }
}
