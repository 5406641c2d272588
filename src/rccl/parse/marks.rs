//! Passes over the lines that have no `CCL` and no word of trouble, which are most of a log.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use memchr::memmem::Finder;

use super::forms::{trouble_needles, trouble_words};
use super::search_for;
use crate::text::sieve::{Sieve, Sifted};

/// The row of words of trouble with which it makes the rarest mixtures.
const ROW_FOR_CCL: usize = 7;

static BOTH: LazyLock<Sieve> =
    LazyLock::new(|| Sieve::new(trouble_needles().enumerate().chain([(ROW_FOR_CCL, ("", "CCL"))])));
static CCL: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("CCL"));
static TROUBLE: LazyLock<AhoCorasick> = LazyLock::new(|| search_for(trouble_words()));

pub(super) fn has_trouble(line: &[u8]) -> bool {
    TROUBLE.is_match(line)
}

/// A search that goes forward through one block.
pub(super) struct Marks<'a> {
    text: &'a [u8],
    may_sift: bool,
    /// Kept, so that each word of trouble does not start another search to the same place.
    next_ccl: Option<usize>,
}

impl<'a> Marks<'a> {
    pub fn new(text: &'a [u8], may_sift: bool) -> Self {
        Self { text, may_sift, next_ccl: None }
    }

    /// The text from `start` to the next mark.
    #[inline]
    pub fn first_from(&mut self, start: usize) -> Sifted {
        let sifted = self.may_sift.then(|| BOTH.sift(&self.text[start..])).flatten();
        sifted.unwrap_or_else(|| self.search_from(start))
    }

    #[inline(never)]
    fn search_from(&mut self, start: usize) -> Sifted {
        let rest = &self.text[start..];
        let ccl = self.next_ccl.filter(|&at| at >= start);
        let ccl = ccl.unwrap_or_else(|| start + CCL.find(rest).unwrap_or(rest.len()));
        self.next_ccl = Some(ccl);
        let length = TROUBLE.find(&rest[..ccl - start]).map_or(ccl - start, |found| found.start());
        Sifted { length, newlines: memchr::memchr_iter(b'\n', &rest[..length]).count() as u64 }
    }
}
