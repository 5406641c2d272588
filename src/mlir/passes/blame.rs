//! Corrects who made a dump, where its header names a pass that ran inside or around the real one.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::mlir::dump::{CodeId, Dump};
use crate::mlir::scan::Stage;

const INLINER: [&str; 2] = ["inline", "Inliner"];
/// What the inliner runs on each function, before and after it inlines.
const INLINERS_PIPELINE: [&str; 2] = ["canonicalize", "Canonicalizer"];

/// Parts of the flags of passes that only run other passes. Their classes have the same letters.
const WRAPPERS: &[&str] = &[
    "pipeline-adaptor",
    "pass-adaptor",
    "composite-fixed-point",
    "fixed-point-iterator",
    "auto-input-conversion",
    "configure-executables",
    "configure-target-executable-variants",
    "translate-all-executables",
    "translate-target-executable-variants",
    "link-all-executables",
    "link-target-executables",
    "serialize-all-executables",
    "lower-executable-target",
    "lower-to-backend-contract",
];

/// `pass` is a flag or a class.
pub(crate) fn is_wrapper(pass: &str) -> bool {
    let letters = |name: &str| name.replace('-', "").to_ascii_lowercase();
    let pass = letters(pass);
    WRAPPERS.iter().any(|part| pass.contains(&letters(part)))
}

pub(super) fn correct(dumps: &mut [Dump]) {
    // The inliner's own dump comes after those of its pipeline, or with `Before` ahead of them.
    blame_inliner(dumps.iter_mut().rev(), Stage::After);
    blame_inliner(dumps.iter_mut(), Stage::Before);
    excuse_wrappers(dumps);
}

fn blame_inliner<'a>(dumps: impl Iterator<Item = &'a mut Dump>, stage: Stage) {
    let mut inliner: Option<Arc<str>> = None;
    for Dump { header, change, .. } in dumps {
        let Some(header) = header else { continue };
        let is_pipeline = |pass: &str| INLINERS_PIPELINE.contains(&pass);
        if INLINER.contains(&&*header.pass) && header.stage == stage {
            inliner = Some(Arc::clone(&header.pass));
            continue;
        }
        // A log may end before the inliner's dump. Calls that became more ops still show its work.
        let culprit = inliner.clone().or_else(|| change.lost_calls.then(|| INLINER[0].into()));
        if change.growth > Some(0)
            && change.made_by.as_deref().is_some_and(is_pipeline)
            && culprit.is_some()
        {
            change.made_by = culprit;
        }
        inliner.take_if(|_| !is_pipeline(&header.pass));
    }
}

/// A wrapper that changed its op though nothing within was dumped ran inside another pass, as
/// one does inside `iree-convert-to-llvm`. That pass's dump is the op's next.
fn excuse_wrappers(dumps: &mut [Dump]) {
    let mut wrappers: HashMap<Arc<str>, bool> = HashMap::new();
    let mut next_pass: HashMap<CodeId, Option<Arc<str>>> = HashMap::new();
    let has_inner_dumps = dumps.iter().any(|dump| dump.change.follows_inner);
    for Dump { header, code, change, .. } in dumps.iter_mut().rev() {
        let (Some(header), Some(code)) = (header, code) else { continue };
        change.wrapper = change
            .made_by
            .take_if(|pass| *wrappers.entry(Arc::clone(pass)).or_insert_with(|| is_wrapper(pass)));
        let next = next_pass
            .insert(*code, change.made_by.clone().filter(|_| header.stage != Stage::Before));
        let has_changed = change.growth.is_some_and(|growth| growth != 0);
        if change.wrapper.is_some() && has_changed && has_inner_dumps && !change.follows_inner {
            change.made_by = next.flatten();
        }
    }
}
