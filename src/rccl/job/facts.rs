//! Who said what, across all processes.

use super::place::Place;
use super::processes::Process;
use crate::rccl::ids::ProcessId;
use crate::rccl::parse::Fact;
use crate::rccl::summary::{Excerpt, Summary};

pub(crate) struct FactReports<'a> {
    pub fact: &'a Fact,
    pub records: u64,
    /// Each process with the place where it first said this.
    pub by: Vec<(ProcessId, Place<'a>)>,
}

impl FactReports<'_> {
    pub fn processes(&self) -> impl Iterator<Item = ProcessId> {
        self.by.iter().map(|&(process, _)| process)
    }
}

/// Also returns the number of values that the end of a log cut short.
pub(super) fn gather<'a>(
    summary: &'a Summary,
    logs: &[&Excerpt<'_>],
    processes: &[Process<'a>],
) -> (Vec<FactReports<'a>>, u64) {
    let mut facts: Vec<FactReports<'a>> =
        summary.facts.iter().map(|fact| FactReports { fact, records: 0, by: Vec::new() }).collect();
    for (index, process) in ProcessId::all().zip(processes.iter()) {
        for part in &process.parts {
            for (&id, tally) in part.writer.facts {
                let said = &mut facts[id as usize];
                said.records += tally.records;
                if said.by.last().is_none_or(|&(last, _)| last != index) {
                    // Most facts in a log of many sizes have one writer.
                    said.by.reserve_exact(usize::from(said.by.is_empty()));
                    said.by.push((index, Place::in_log(summary, part.log, tally.first_line)));
                }
            }
        }
    }
    let mut at_end = vec![0; facts.len()];
    logs.iter().filter_map(|log| log.last_fact).for_each(|id| at_end[id as usize] += 1);
    let is_cut = |&id: &usize| {
        let Some((name, start)) = facts[id].fact.name_and_value() else { return false };
        let others = facts
            .iter()
            .filter(|said| said.records > 0)
            .filter_map(|said| said.fact.name_and_value());
        (1..=at_end[id]).contains(&facts[id].records)
            && others
                .into_iter()
                .any(|other| other.0 == name && other.1 != start && other.1.starts_with(start))
    };
    let cut: Vec<usize> = (0..facts.len()).filter(is_cut).collect();
    let cut_records = cut.into_iter().map(|id| std::mem::take(&mut facts[id].records)).sum();
    facts.retain(|said| said.records > 0);
    facts.sort_unstable_by_key(|said| said.fact);
    (facts, cut_records)
}
