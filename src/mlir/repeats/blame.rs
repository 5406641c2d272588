//! Picks the source line of a repeat's loop from the call stacks of its ops.
//!
//! The outermost frame is the same for the whole program, and the innermost is often a helper.
//! The loop is below every frame that the ops beside the repeat share with it, and no deeper than
//! where the repeat's own ops part.

use bstr::ByteSlice;

use super::stacks::{LineId, LocationId, Stacks};

const LIBRARY_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];

/// Outermost first.
type Path = Vec<LineId>;

pub(super) fn loop_line(
    stacks: &mut Stacks,
    trip: &[LocationId],
    beside: &[LocationId],
) -> Option<LineId> {
    let [mut paths, beside] = [trip, beside].map(|locations| paths_of(stacks, locations));
    // Ops beside the repeat that its own loop made, such as an odd first trip, tell nothing.
    let beside: Vec<_> = beside.into_iter().filter(|path| !paths.contains(path)).collect();
    // JAX gives some ops only the frames that the whole program has, as if it had made them itself.
    let deepest = paths.iter().max_by_key(|path| path.len())?.clone();
    paths.retain(|path| {
        let is_outer = path.len() < deepest.len() && deepest.starts_with(path);
        !(is_outer && (path.len() == 1 || beside.iter().any(|other| other.starts_with(path))))
    });
    let mut common = paths.first()?.clone();
    paths.iter().for_each(|path| common.truncate(shared_frames(path, &common)));
    // Where the ops part, the body starts at the first line of the first op's file.
    let mut body = paths.iter().filter_map(|path| path.get(common.len()).copied()).peekable();
    let file = body.peek().map(|line| stacks.place(*line).0);
    let top_of_body = body
        .filter(|line| Some(stacks.place(*line).0) == file)
        .min_by_key(|line| stacks.place(*line).1);
    let shared = beside.iter().map(|path| shared_frames(path, &common)).max().unwrap_or(0);
    let is_own = |line: &&LineId| {
        !LIBRARY_FOLDERS.iter().any(|folder| stacks.place(**line).0.contains_str(folder))
    };
    // A last frame in which all the ops were made is a helper of one line, if anything calls it.
    let callers =
        &common[..common.len() - usize::from(top_of_body.is_none() && !common.is_empty())];
    let caller = callers.get(shared..).unwrap_or_default().iter().rfind(is_own);
    caller.or(common.get(shared)).or(top_of_body.as_ref()).or(common.last()).copied()
}

fn shared_frames(a: &[LineId], b: &[LineId]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn paths_of(stacks: &mut Stacks, locations: &[LocationId]) -> Vec<Path> {
    let path = |location: &LocationId| {
        let stack = stacks.stack(*location);
        stack.lines[..stack.calls].iter().rev().copied().collect::<Path>()
    };
    locations.iter().map(path).filter(|path| !path.is_empty()).collect()
}
