//! Whom a set of like messages points at.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};

use super::evidence::Evidence;
use super::finding::Suspects;
use super::peers::Peers;
use super::signs::{Sign, Standing};
use crate::rccl::job::Identity;
use crate::rccl::parse::Kind;
use crate::rccl::rules::{Blame, Code, Rule, system};
use crate::text::lists::numbers_in;

/// No message is believed that lists more ranks.
const MOST_LISTED: usize = 1 << 16;

/// `signs` have one rule, and are not empty.
pub(super) fn suspects<'a>(
    evidence: &Evidence<'_, 'a>,
    peers: &Peers<'a>,
    signs: &[&Sign<'a>],
) -> Suspects<'a> {
    match signs[0].rule.blame {
        Blame::Writer => Suspects::of(writers(evidence, signs)),
        Blame::Nobody => Suspects::default(),
        Blame::SharedPeer => shared_peer(evidence, peers, signs).unwrap_or_default(),
        Blame::MostNamedRanks => most_named_ranks(evidence, signs),
        Blame::NamedRanks => {
            let mut suspects = Suspects::of(writers(evidence, signs));
            suspects.ranks.extend(
                signs.iter().flat_map(|sign| ranks_in(evidence, sign)).map(|(rank, _)| rank),
            );
            suspects
        }
        Blame::RanksAfter(words) => {
            evidence.world_ranks(signs.iter().flat_map(|sign| listed_after(words, sign)).collect())
        }
        Blame::UnreachablePeer => common_end(evidence, peers, signs).unwrap_or_default(),
        Blame::Peer => common_end(evidence, peers, signs).unwrap_or_else(|| {
            let addresses = HashSet::<_>::from_iter(
                signs.iter().filter_map(|sign| Some(peers.named_in(sign)?.name)),
            );
            match addresses.len() {
                1 => Suspects { hosts: addresses.into_iter().collect(), ranks: Vec::new() },
                // One host that lost many peers is at fault itself. Many that did so are victims.
                _ => Some(Suspects::of(signs.iter().map(|sign| sign.who)))
                    .filter(|own| own.hosts.iter().all(|host| *host == own.hosts[0]))
                    .unwrap_or_default(),
            }
        }),
    }
}

/// Those who printed `signs`. Where the lines do not say, a launcher's reports may.
pub(super) fn writers<'a>(evidence: &Evidence<'_, 'a>, signs: &[&Sign<'a>]) -> Vec<Identity<'a>> {
    let mut writers = Vec::from_iter(signs.iter().map(|sign| sign.who));
    let nameless = Vec::from_iter(
        signs.iter().copied().filter(|sign| sign.who.name().is_none() && !sign.is_exit()),
    );
    let Some(first) = nameless.first() else { return writers };
    let places =
        HashSet::<_>::from_iter(nameless.iter().map(|sign| (sign.who.host, sign.who.task)));
    let is_there = |who: &Identity<'_>| {
        [who.host, None]
            .iter()
            .any(|host| [who.task, None].iter().any(|task| places.contains(&(*host, *task))))
    };
    let complaints = || evidence.signs.iter().filter(|sign| sign.is_own_failure());
    let is_rival = |other: &Sign<'_>| {
        other.who.name().is_none()
            && other.rule.code() != first.rule.code()
            && other.kind() != Some(Kind::Error)
            && (other.who.host.is_none() || is_there(&other.who))
    };
    let is_kill = matches!(first.kind(), Some(Kind::Scheduler | Kind::Kernel));
    if is_kill && first.rule.code() != Code::HostOutOfMemory
        || !is_kill && complaints().any(is_rival)
    {
        return writers;
    }
    let has_spoken = HashSet::<_>::from_iter(complaints().filter_map(|sign| sign.who.name()));
    let exits = |ending: &'static Rule| {
        let all = evidence
            .signs
            .iter()
            .filter(move |sign| sign.is_exit() && *sign.rule == *ending && is_there(&sign.who));
        all.filter(|sign| {
            sign.who.name().is_none_or(|name| !has_spoken.contains(&name))
                && (!is_kill || sign.standing == Standing::Open)
        })
    };
    let endings: &[&'static Rule] = match first.kind() {
        _ if is_kill => &[&system::KILLED],
        // Any rank may exit with a code, and its own words may be among the lost lines.
        Some(Kind::Abort) if evidence.gap.is_some() => &[&system::ABORTED],
        Some(Kind::Abort | Kind::Error) => &[&system::ABORTED, &system::EXITED],
        _ => &[&system::EXITED],
    };
    let ending = endings.iter().find(|ending| exits(ending).next().is_some());
    let all = Vec::from_iter(ending.into_iter().flat_map(|ending| exits(ending)));
    // A launcher's pid for a process may be a wrapper's, so the two must not count as two processes.
    let has_ranks = all.iter().any(|sign| sign.who.rank.is_some());
    let dead = HashMap::<_, _>::from_iter(
        all.iter()
            .filter(|sign| sign.who.rank.is_some() || !has_ranks)
            .map(|sign| ((sign.who.name(), sign.who.host), sign.who)),
    );
    let records = nameless.iter().map(|sign| sign.records);
    let crashes = all.iter().filter(|sign| sign.kind() == Some(Kind::Crash));
    let crashed = HashSet::<_>::from_iter(crashes.map(|sign| (sign.who.host, sign.who.pid)));
    if !is_kill
        && (records.clone().max() > Some(2 * dead.len() as u64) || crashed.len() > dead.len())
    {
        // A launcher that names only the first of many would make that one look special.
        writers
            .extend(all.iter().map(|sign| Identity { host: sign.who.host, ..Identity::default() }));
    } else if is_kill || dead.len() as u64 <= records.sum() {
        writers.extend(dead.into_values());
    }
    writers
}

/// The hosts that the most failed connections have in common: a peer, unless one host lost many.
fn common_end<'a>(
    evidence: &Evidence<'_, 'a>,
    peers: &Peers<'a>,
    signs: &[&Sign<'a>],
) -> Option<Suspects<'a>> {
    let connections: HashSet<_> = signs
        .iter()
        .filter_map(|sign| Some((sign.who.host, peers.named_in(sign)?.host?)))
        .collect();
    // For each host: the connections that it is an end of, and those where it is the peer.
    let mut counts: HashMap<&str, (usize, usize)> = HashMap::new();
    for (writer, peer) in connections {
        let count = counts.entry(peer).or_default();
        *count = (count.0 + 1, count.1 + 1);
        if let Some(writer) = writer.filter(|&writer| writer != peer) {
            counts.entry(writer).or_default().0 += 1;
        }
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let most = counts.first()?.1;
    Some(evidence.whole_hosts(
        counts.into_iter().take_while(|&(_, count)| count == most).map(|(host, _)| host).collect(),
    ))
}

/// The one host that the connections of several others have in common.
pub(super) fn shared_peer<'a>(
    evidence: &Evidence<'_, 'a>,
    peers: &Peers<'a>,
    signs: &[&Sign<'a>],
) -> Option<Suspects<'a>> {
    let writers = HashSet::<_>::from_iter(signs.iter().filter_map(|sign| sign.who.host));
    common_end(evidence, peers, signs).filter(|common| writers.len() > 1 && common.hosts.len() == 1)
}

/// Each rank names itself and one that differs, so the odd one is named the most.
fn most_named_ranks<'a>(evidence: &Evidence<'_, 'a>, signs: &[&Sign<'a>]) -> Suspects<'a> {
    let mut named: Vec<_> = signs.iter().flat_map(|sign| ranks_in(evidence, sign)).collect();
    named.sort_unstable();
    let most = named.chunk_by(|a, b| a == b).map(<[_]>::len).max();
    let odd = named
        .chunk_by(|a, b| a == b)
        .filter(|alike| Some(alike.len()) == most)
        .map(|alike| alike[0]);
    Suspects {
        hosts: odd.clone().filter_map(|(_, host)| host).collect(),
        ranks: odd.map(|(rank, _)| rank).collect(),
    }
}

/// The ranks that a warning names, which are those of the communicator that was being made.
fn ranks_in<'a>(evidence: &Evidence<'_, 'a>, sign: &Sign<'a>) -> Vec<(u32, Option<&'a str>)> {
    let job = evidence.job;
    let comm = sign
        .who
        .process
        .and_then(|process| job.ranks_of(process).iter().rev().find_map(|rank| rank.comm));
    let numbers =
        sign.text.split("rank ").skip(1).filter_map(|rest| rest.split(' ').next()?.parse().ok());
    let resolve = |number| match comm.and_then(|comm| job.member(comm, number)) {
        Some(member) => (member.world_rank.unwrap_or(number), job.processes[member.process].host),
        None => (number, None),
    };
    numbers.map(resolve).collect()
}

/// Nothing if the writer's own number in the message shows that these are not world ranks.
fn listed_after(words: &str, sign: &Sign<'_>) -> Vec<u32> {
    let own = sign
        .text
        .split_once("] is setting up")
        .and_then(|(before, _)| before.rsplit('[').next()?.parse().ok());
    let is_world = own.zip(sign.who.rank).is_none_or(|(own, rank): (u32, u32)| own == rank);
    let rest = sign
        .text
        .split_once(words)
        .filter(|_| is_world)
        .map_or("", |(_, rest)| rest.trim_start_matches(['s', ' ']));
    let list =
        rest.split(|letter: char| !letter.is_ascii_digit() && !", -".contains(letter)).next();
    numbers_in(list.unwrap_or_default()).take(MOST_LISTED).collect()
}
