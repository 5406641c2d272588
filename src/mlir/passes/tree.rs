//! The files that `--mlir-print-ir-tree-dir` writes: one for each dump, in a folder for each op.

use std::path::Path;

/// Sorts in the order that the passes ran.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TreePlace {
    /// The directory that the compiler was given.
    pub root: String,
    /// For each level, how often its op had been dumped: `0_10_cse.mlir` ran before `1_dce.mlir`.
    counters: Vec<u64>,
    /// Whether it is in the folder of an op. If not, only its content can tell that it is a dump.
    pub is_nested: bool,
}

impl TreePlace {
    pub fn of(path: &str) -> Option<Self> {
        let path = Path::new(path);
        let name = path.file_name()?.to_str().filter(|name| name.contains(".mlir"))?;
        let counters: Vec<u64> = name.split('_').map_while(|word| word.parse().ok()).collect();
        counters.first()?;
        let mut root = path.parent()?;
        // Such a folder is named DIALECT_OP_SYMBOL. The outer ones may have been left out.
        for _ in &counters {
            if root
                .file_name()
                .is_some_and(|folder| folder.to_string_lossy().matches('_').count() >= 2)
            {
                root = root.parent()?;
            }
        }
        Some(Self {
            root: root.to_string_lossy().into_owned(),
            counters,
            is_nested: Some(root) != path.parent(),
        })
    }
}
