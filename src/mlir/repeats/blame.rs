//! Picks the source line of a repeat's loop from the call stacks of its ops.
//!
//! The outermost frame is the same for the whole program, and the innermost is often a helper.
//! The loop is below every frame that the ops beside the repeat share with it, and no deeper than
//! where the repeat's own ops part.

use bstr::ByteSlice;
use hashbrown::HashMap;

use super::stacks::{LineId, LocationId, Stacks};

/// A frame is common to a trip if this many tenths of its ops have it.
const COMMON_TENTHS: usize = 9;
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
    let mut common = Path::new();
    let mut top_of_body = None;
    loop {
        let mut votes: HashMap<LineId, usize> = HashMap::new();
        let next = paths.iter().filter_map(|path| path.get(common.len()));
        next.for_each(|line| *votes.entry(*line).or_default() += 1);
        let Some((&line, &count)) = votes.iter().max_by_key(|(line, count)| (**count, **line))
        else {
            break;
        };
        if count * 10 < paths.len() * COMMON_TENTHS {
            let same_file =
                votes.keys().filter(|other| stacks.place(**other).0 == stacks.place(line).0);
            top_of_body = same_file.min_by_key(|other| stacks.place(**other).1).copied();
            break;
        }
        paths.retain(|path| path.get(common.len()) == Some(&line));
        common.push(line);
    }
    let shared = |path: &Path| path.iter().zip(&common).take_while(|(a, b)| a == b).count();
    let shared = beside.iter().map(shared).max().unwrap_or(0);
    let is_own = |line: &&LineId| {
        !LIBRARY_FOLDERS.iter().any(|folder| stacks.place(**line).0.contains_str(folder))
    };
    // A last frame in which all the ops were made is a helper of one line, if anything calls it.
    let callers =
        &common[..common.len() - usize::from(top_of_body.is_none() && !common.is_empty())];
    let caller = callers.get(shared..).unwrap_or_default().iter().rfind(is_own);
    caller.or(common.get(shared)).or(top_of_body.as_ref()).or(common.last()).copied()
}

fn paths_of(stacks: &mut Stacks, locations: &[LocationId]) -> Vec<Path> {
    let path = |location: &LocationId| {
        let stack = stacks.stack(*location);
        stack.lines[..stack.calls].iter().rev().copied().collect::<Path>()
    };
    locations.iter().map(path).filter(|path| !path.is_empty()).collect()
}
