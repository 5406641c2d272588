//! The incidents of one log, folded so that memory follows what is distinct.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::{DefaultHashBuilder, HashMap};

use crate::rccl::parse::{Incident, Kind, Text, Who};
use crate::text::lanes::run_length;
use crate::text::{Cursor, quote};

/// Of one kind from one writer, the first and the last so many are kept.
const KEPT_OF_ONE: (usize, usize) = (48, 16);
/// Lines with no prefix may be of any number of writers.
const KEPT_OF_UNNAMED: (usize, usize) = (4096, 256);
const LONGEST_TEXT: usize = 1000;

#[derive(Clone, Default)]
pub(super) struct Ledger {
    incidents: Vec<(u64, Incident)>,
    by_key: HashMap<u64, usize>,
    /// By kind and writer: how many there were, and the places of the last ones.
    counts: HashMap<u64, (usize, Vec<usize>)>,
    /// Rises whenever the job starts, ends or goes on, so that a repeat after that stands alone.
    pub epoch: u64,
    hasher: DefaultHashBuilder,
}

impl Ledger {
    /// Returns where it is kept.
    pub fn add(&mut self, line: u64, mut incident: Incident) -> usize {
        for text in [Some(&mut incident.text), incident.detail.as_mut()].into_iter().flatten() {
            shorten(text);
        }
        let key = self.key(&incident);
        if let Some(&index) =
            self.by_key.get(&key).filter(|&&index| self.incidents[index].1.records > 0)
        {
            let first = &mut self.incidents[index].1;
            (first.records, first.last_line) = (first.records + 1, line);
            return index;
        }
        let (first, last) =
            if incident.who == Who::default() { KEPT_OF_UNNAMED } else { KEPT_OF_ONE };
        let (count, places) =
            self.counts.entry(self.hasher.hash_one((incident.kind, &incident.who))).or_default();
        let entry = (key, Incident { line, last_line: line, records: 1, ..incident });
        let index = match count.checked_sub(first).and_then(|late| places.get(late % last)) {
            Some(&index) => {
                self.by_key.remove(&std::mem::replace(&mut self.incidents[index], entry).0);
                index
            }
            None => {
                places.extend((*count >= first).then_some(self.incidents.len()));
                self.incidents.push(entry);
                self.incidents.len() - 1
            }
        };
        *count += 1;
        self.by_key.insert(key, index);
        index
    }

    /// The latest record of the incident at `index` turns out to have this detail.
    pub fn amend(&mut self, index: usize, detail: Text) {
        let earlier = &mut self.incidents[index].1;
        if earlier.records > 0 {
            earlier.records -= 1;
            let amended = Incident { detail: Some(detail), ..earlier.clone() };
            self.add(amended.last_line, amended);
        }
    }

    /// By line.
    pub fn finish(self) -> Vec<Incident> {
        let mut incidents =
            Vec::from_iter(self.incidents.into_iter().map(|(_, incident)| incident));
        incidents.retain(|incident| incident.records > 0);
        incidents.sort_by_key(|incident| incident.line);
        incidents
    }

    /// Lines that differ only in their numbers say the same.
    fn key(&self, incident: &Incident) -> u64 {
        let Incident { kind, who, number, tasks, tag, .. } = incident;
        let mut hasher = self.hasher.build_hasher();
        kind.hash(&mut hasher);
        if *kind != Kind::Presence {
            (who, number, tasks, tag, self.epoch).hash(&mut hasher);
            let texts = [Some(&incident.text), incident.detail.as_ref()].into_iter().flatten();
            texts.flat_map(|text| between_numbers(text)).for_each(|words| hasher.write(words));
        }
        hasher.finish()
    }
}

fn between_numbers(text: &str) -> impl Iterator<Item = &[u8]> {
    let mut at = Cursor::new(text.as_bytes());
    std::iter::from_fn(move || {
        at.take_while(|byte| byte.is_ascii_digit());
        let length =
            run_length(at.rest, |lanes| !lanes.are_digits(), |byte| !byte.is_ascii_digit());
        (length > 0).then(|| at.take(length))
    })
}

/// Keeps both ends, since a cause often comes after a long command or path.
fn shorten(text: &mut Text) {
    if text.len() > LONGEST_TEXT {
        let end =
            (text.len() - LONGEST_TEXT / 3..).find(|&at| text.is_char_boundary(at)).unwrap_or(0);
        *text = format!(
            "{}{}",
            quote::excerpt(&text.as_bytes()[..end], LONGEST_TEXT * 2 / 3),
            &text[end..]
        )
        .into();
    }
}
