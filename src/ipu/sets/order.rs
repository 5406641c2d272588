//! Matches the steps of each report against `--expect-order` as they pass, so that none is kept.

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::{start, syntax};

const NEVER_GIVES_UP: &str = "the automaton has no limit on clearing its cache, and no quit byte";

#[derive(Clone, Debug)]
pub(super) struct Order {
    pub text: String,
    automaton: DFA,
}

impl Order {
    pub fn parse(text: &str) -> Result<Self, String> {
        let bytes = syntax::Config::new().unicode(false).utf8(false);
        syntax::parse_with(text, &bytes).map_err(|error| error.to_string())?;
        let automaton =
            DFA::builder().syntax(bytes).build(text).map_err(|error| error.to_string())?;
        Ok(Self { text: text.to_owned(), automaton })
    }
}

/// An order, and how far one report has got in it.
pub(super) struct Progress {
    order: Order,
    cache: Cache,
    state: LazyStateID,
    /// The line of the step after which no match was possible.
    broken_at: Option<u64>,
}

impl Progress {
    pub fn new(order: &Order) -> Self {
        let mut cache = order.automaton.create_cache();
        let state = order.automaton.start_state(&mut cache, &start::Config::new());
        Self { order: order.clone(), state: state.expect(NEVER_GIVES_UP), cache, broken_at: None }
    }

    fn is_decided(&self) -> bool {
        self.state.is_match() || self.state.is_dead()
    }

    /// `pieces` make up the step's line.
    pub fn step(&mut self, pieces: &[&[u8]], line: u64) {
        for &byte in pieces.iter().copied().flatten().chain(b"\n") {
            if self.is_decided() {
                return;
            }
            let next = self.order.automaton.next_state(&mut self.cache, self.state, byte);
            self.state = next.expect(NEVER_GIVES_UP);
            self.broken_at = self.state.is_dead().then_some(line);
        }
    }

    /// Ends a report. The error has the line of the step that broke the order, if one did.
    pub fn finish(&mut self) -> Result<(), Option<u64>> {
        if !self.is_decided() {
            let last = self.order.automaton.next_eoi_state(&mut self.cache, self.state);
            self.state = last.expect(NEVER_GIVES_UP);
        }
        let result = if self.state.is_match() { Ok(()) } else { Err(self.broken_at) };
        *self = Self::new(&self.order);
        result
    }
}
