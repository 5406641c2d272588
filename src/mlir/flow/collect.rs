//! The analysis that finds chains, and gives each its function and source location.

use std::sync::Arc;

use super::resources::Resources;
use super::state::Flow;
use crate::mlir::analysis::{Analysis, End, Flaw, Op};
use crate::mlir::dialects::Role;
use crate::mlir::draft::Draft;
use crate::mlir::syntax::Locations;

const ENTANGLED: &str = "this chain takes turns with another at writing the same places, so their \
    loops may not be run one after the other; keep the order of the writes";

#[derive(Default)]
pub(crate) struct Chains {
    flow: Flow,
    locations: Locations,
    /// For each open op, the first closed chain that is inside it.
    first_chains: Vec<usize>,
    /// The text so far of each open op that may be a write, such as a scatter. Its types come last.
    writes: Vec<Vec<u8>>,
    /// The ops since the last such op opened.
    ops_in_write: u64,
}

impl Analysis for Chains {
    #[inline(always)]
    fn op(&mut self, op: &Op<'_>) -> Result<(), Flaw> {
        self.ops_in_write += 1;
        self.flow.op(op)
    }

    fn open(&mut self, op: &Op<'_>, is_symbol: bool, _: &mut Draft) {
        if matches!(op.role, Role::LinalgCopy) && op.results.is_empty() {
            let _ = self.flow.op(&Op { is_generic: true, ..*op });
        }
        if let Role::Window(_) = op.role {
            self.writes.push(op.body.to_vec());
            self.ops_in_write = 0;
        }
        self.flow.enter_region();
        // In generic form, only labels have arguments.
        if !op.is_generic {
            self.flow.define_arguments(op.body, is_symbol);
        }
        self.first_chains.push(self.flow.closed.len());
    }

    fn next_region(&mut self, text: &[u8]) {
        self.flow.enter_region();
        self.flow.define_arguments(text, false);
    }

    fn label(&mut self, text: &[u8]) {
        self.flow.end_block();
        self.flow.define_arguments(text, true);
    }

    fn leave_region(&mut self) {
        self.flow.leave_region();
    }

    fn close(&mut self, end: &End<'_>, draft: &mut Draft) -> Result<(), Flaw> {
        let first = self.first_chains.pop().unwrap_or(0);
        if let Role::Window(_) = end.op.role {
            let body = [&self.writes.pop().unwrap_or_default(), end.op.body].concat();
            // A region that only returns the new value replaces the old one.
            self.flow.is_combining = self.ops_in_write > 1;
            let outcome = self.flow.op(&Op { body: &body, ..end.op });
            self.flow.is_combining = false;
            return outcome;
        }
        self.flow.define_results_of_regions(end.op.results);
        if end.is_definition() {
            self.hand_over(first, end.function(), draft);
        }
        Ok(())
    }

    fn alias(&mut self, name: &[u8], value: &[u8], draft: &mut Draft) {
        match name.strip_prefix(b"#") {
            Some(name) if value.starts_with(b"loc(") => {
                if !draft.fresh.is_empty() && self.locations.is_defined(name) {
                    // Another module's aliases have begun.
                    self.locate(draft);
                    self.locations = Locations::default();
                }
                self.locations.define(name, value);
            }
            _ => self.flow.define_alias(name, value),
        }
    }

    fn trailer(&mut self, line: &[u8]) {
        self.flow.resources.define(line);
    }

    fn end_dump(&mut self, draft: &mut Draft) {
        self.flow.leave_region();
        self.hand_over(0, None, draft);
        self.locate(draft);
        self.flow.resources = Resources::default();
    }

    fn forget_aliases(&mut self) {
        self.flow.forget_aliases();
        self.locations = Locations::default();
    }
}

impl Chains {
    fn hand_over(&mut self, first: usize, function: Option<&Arc<str>>, draft: &mut Draft) {
        for mut chain in self.flow.closed.drain(first..) {
            if chain.is_entangled {
                draft.warn(chain.first_line, ENTANGLED);
            }
            chain.function = function.cloned();
            draft.add_chain(chain);
        }
    }

    fn locate(&mut self, draft: &mut Draft) {
        let mut chains = std::mem::take(&mut draft.fresh);
        for chain in &mut chains {
            chain.resolve(|term| self.flow.resources.number(term));
            let written = chain.location.take();
            chain.location =
                written.and_then(|text| self.locations.describe(&text)).map(Into::into);
        }
        if draft.summary.chains.is_empty() {
            draft.summary.chains = chains
        } else {
            draft.summary.chains.append(&mut chains)
        }
    }
}
