//! Ranks that timed out outside PyTorch's watchdog for NCCL: in Gloo, in the store, or stuck.

use hashbrown::HashSet;

use super::blame;
use super::evidence::{Case, Evidence};
use super::finding::{Suspects, capitalised, numbered};
use super::peers::Peers;
use super::signs::Standing;
use crate::rccl::parse::Kind;
use crate::rccl::rules::{Blame, Code, RANK_BEHIND, Weight};
use crate::table::Severity;
use crate::text::human::counted;
use crate::text::quote::excerpt;

pub(super) fn check(case: &mut Case<'_, '_>) {
    let evidence = case.evidence();
    let waiting = || {
        evidence
            .signs
            .iter()
            .filter(|sign| sign.rule.weight == Weight::Waiting && sign.standing == Standing::Open)
    };
    let Some(first) = waiting().next().filter(|_| evidence.timeouts.is_empty()) else { return };
    let (rule, alike) =
        (first.rule, Vec::from_iter(waiting().filter(|sign| sign.rule == first.rule)));
    let writers = Suspects::of(alike.iter().map(|sign| sign.who));
    let who = if writers.ranks.is_empty() {
        first.who.to_string()
    } else {
        numbered("rank", &writers.ranks)
    };
    let message = match first.kind() {
        Some(Kind::Stall) => format!("{}.", capitalised(first.text)),
        _ => format!("{}: {who} said \"{}\".", rule.meaning, excerpt(first.text.as_bytes(), 200)),
    };
    let silent = silent_rank(evidence).filter(|_| rule.code() != Code::RankBehind);
    if let Some(rank) = silent {
        let (suspects, others) =
            (evidence.world_ranks(vec![rank]), counted(evidence.waiters.len(), "other"));
        let message = format!(
            "{} said nothing while {others} timed out, and so probably never got there.",
            capitalised(&suspects.in_words())
        );
        case.report(Severity::Error, &RANK_BEHIND, suspects, first.place, message);
    }
    // A watchdog is stuck on every rank when one hangs, and on few when their own GPU does.
    let are_few = evidence.waiters.len() == 1
        || evidence.waiters.len() * 2 <= size(evidence) as usize
            && evidence.roster.world_size.is_some();
    let suspects = match rule.blame {
        Blame::Writer if silent.is_some() || !are_few => Suspects::default(),
        _ => blame::suspects(evidence, &Peers::default(), &alike),
    };
    case.report(Severity::Error, &rule.diagnosis, suspects, first.place, message);
}

fn size(evidence: &Evidence<'_, '_>) -> u32 {
    let roster = &evidence.roster;
    roster.world_size.unwrap_or(roster.ranks.iter().max().map_or(0, |rank| rank.saturating_add(1)))
}

/// The one rank that neither timed out nor lost a peer. Of two, one may only have been slow to say so.
fn silent_rank(evidence: &Evidence<'_, '_>) -> Option<u32> {
    let followers = || {
        evidence.signs.iter().filter(|sign| {
            sign.did_harm()
                && sign.is_complaint()
                && matches!(sign.rule.weight, Weight::Waiting | Weight::LostPeer)
        })
    };
    let spoke = HashSet::<_>::from_iter(followers().map(|sign| sign.who.rank));
    let mut silent = (0..size(evidence)).filter(|&rank| !spoke.contains(&Some(rank)));
    let rank = silent.next().filter(|_| silent.next().is_none())?;
    let is_a_pair = evidence.roster.world_size == Some(2) || evidence.roster.ranks.len() == 2;
    let is_explained =
        evidence.first_error().is_some_and(|root| root.who.rank.is_some_and(|other| other != rank));
    let is_telling =
        !spoke.contains(&None) && (spoke.len() > 1 || is_a_pair) && !evidence.may_lack_lines();
    (is_telling && !is_explained).then_some(rank)
}
