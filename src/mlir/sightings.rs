//! Tells the chains of a dump that earlier dumps had too.

use std::sync::Arc;

use hashbrown::HashMap;

use super::chain::Chain;

/// A function and a length. Lowering changes a chain's kind and types, but not those.
type Mark = (String, u64);

#[derive(Default)]
pub(super) struct Sightings {
    /// The most such chains in any earlier dump.
    earlier: HashMap<Mark, u64>,
    current: HashMap<Mark, u64>,
}

impl Sightings {
    pub fn is_empty(&self) -> bool {
        self.earlier.is_empty()
    }

    /// Counts `chain`. It is new if no earlier dump had as many like it.
    pub fn is_new(&mut self, chain: &Chain) -> bool {
        let mark = (lasting_name(&chain.function).to_owned(), chain.fragments);
        let known = self.earlier.get(&mark).copied().unwrap_or(0);
        let count = self.current.entry(mark).or_default();
        *count += 1 + chain.twins;
        *count > known
    }

    pub fn end_dump(&mut self) {
        for (mark, count) in self.current.drain() {
            let most = self.earlier.entry(mark).or_default();
            *most = count.max(*most);
        }
    }
}

/// A function's name, without what IREE appends to it on the way, as in `main$async`.
pub(super) fn lasting_name(function: &Option<Arc<str>>) -> &str {
    function.as_deref().and_then(|name| name.split('$').next()).unwrap_or_default()
}
