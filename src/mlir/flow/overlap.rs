//! Tells whether two chains write to the same places, so that their loops cannot be run in turn.

use crate::mlir::chain::Chain;
use crate::mlir::nest::Sequence;

/// Whether the two meet in every dimension. False where that cannot be told.
pub(super) fn overlap(a: &Chain, b: &Chain) -> bool {
    a.write_axes() == b.write_axes() && a.write_axes().all(|axis| meet(a, b, axis).unwrap_or(false))
}

fn meet(a: &Chain, b: &Chain, axis: usize) -> Option<bool> {
    if a.start[axis].base() != b.start[axis].base() {
        return None;
    }
    let is_still = |chain: &Chain| !chain.series(axis).is_some_and(|series| series.varies());
    if a.start[axis] == b.start[axis] && is_still(a) && is_still(b) {
        return Some(true);
    }
    let (size, other_size, others) = (size(a, axis)?, size(b, axis)?, offsets(b, axis)?);
    Some(offsets(a, axis)?.into_iter().any(|offset| {
        let ended = others.partition_point(|other| other.saturating_add(other_size) <= offset);
        others.get(ended).is_some_and(|&other| other < offset.saturating_add(size))
    }))
}

/// None unless the slice has no gaps.
fn size(chain: &Chain, axis: usize) -> Option<i64> {
    let shape = &chain.write.as_ref()?.shape;
    let (size, stride) = (shape.extents[axis], shape.extents[shape.rank() + axis]);
    size.filter(|&size| size == 1 || stride == Some(1))
}

/// In ascending order.
fn offsets(chain: &Chain, axis: usize) -> Option<Vec<i64>> {
    let levels = match (chain.loops(), chain.series(axis)) {
        (Some(loops), _) => loops.iter().map(|level| (level.trips, level.steps[axis])).collect(),
        (None, Some(series)) if series.spacing() >= Sequence::Table => return None,
        (None, series) => Vec::from_iter(series.map(|series| (chain.fragments, series.step))),
    };
    let mut offsets = vec![chain.start[axis].addend()];
    for (trips, step) in levels.into_iter().filter(|(_, step)| *step != 0) {
        let moves = (0..trips as i64).map(|trip| trip.wrapping_mul(step));
        offsets = moves.flat_map(|by| offsets.iter().map(move |at| at.wrapping_add(by))).collect();
    }
    offsets.sort_unstable();
    Some(offsets)
}
