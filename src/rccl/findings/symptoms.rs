//! Findings from WARN records: the first real error, and the symptoms that we know.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};

use super::peers::Peers;
use super::{Case, Severity, Suspects};
use crate::rccl::diagnoses::{Blame, FIRST_ERROR, Role, SILENT_FAILURE, SYMPTOMS, Symptom};
use crate::rccl::job::{Complaint, Sighting, all_timed};
use crate::rccl::parse::Stage;
use crate::text::human::counted;

pub(super) fn check(case: &mut Case<'_, '_>) {
    if case.complaints.is_empty() {
        return;
    }
    let peers = Peers::new(case.job);
    first_error(case, &peers);
    // Complaints come earliest first, and so do their findings.
    let mut symptoms: Vec<&'static Symptom> = SYMPTOMS.iter().collect();
    let has = |complaint: &Complaint<'_>, symptom| {
        complaint.symptom.is_some_and(|own| std::ptr::eq(own, symptom))
    };
    symptoms.sort_by_cached_key(|&symptom| {
        case.complaints.iter().position(|complaint| has(complaint, symptom))
    });
    for symptom in symptoms {
        let complaints = case.complaints.iter().filter(|complaint| has(complaint, symptom));
        let sightings: Vec<_> =
            complaints.flat_map(|complaint| complaint.sightings.iter().copied()).collect();
        if !sightings.is_empty() {
            known_symptom(case, &peers, symptom, &sightings);
        }
    }
}

impl<'a> Case<'_, 'a> {
    /// The errors of a role that did harm, the earliest first.
    pub(super) fn harmful(&self, role: Role) -> impl Iterator<Item = &Complaint<'a>> {
        let is_known =
            move |complaint: &Complaint<'a>| role == Role::Cause && complaint.symptom.is_some();
        self.complaints.iter().filter(move |complaint| {
            complaint.role == role
                && (is_known(complaint)
                    || !complaint.sightings.iter().all(|seen| self.was_survived(seen)))
        })
    }

    /// Whether no error was passed up from a warning, and its process then carried on.
    fn was_survived(&self, sighting: &Sighting<'a>) -> bool {
        let pieces = self.job.ranks_of(sighting.process).iter().flat_map(|rank| &rank.pieces);
        let mut members =
            pieces.filter(|piece| std::ptr::eq(piece.log, sighting.log)).map(|piece| piece.member);
        let line = sighting.place.line;
        members.any(|member| {
            let has_reached = |stage| member.stage == stage && member.stage_line > line;
            let has_called = member.calls.last.is_some_and(|last| last.line > line);
            let is_unharmed = sighting.warning.result.is_none() && member.stage != Stage::Aborted;
            is_unharmed
                && (has_called || has_reached(Stage::Complete) || has_reached(Stage::Destroyed))
        })
    }

    fn speakers(&self, sightings: &[Sighting<'a>]) -> Suspects<'a> {
        self.processes(sightings.iter().map(|seen| (seen.process, seen.warning.device)))
    }

    /// `rank 1 on r2`, or as much of that as is known.
    fn speaker_name(&self, sighting: &Sighting<'a>) -> String {
        let process = &self.job.processes[sighting.process];
        let who =
            match (self.job.world_rank(sighting.process, sighting.warning.device), process.pid) {
                (Some(rank), _) => format!("rank {rank}"),
                (None, Some(pid)) => format!("pid {pid}"),
                (None, None) => "a process".to_owned(),
            };
        process.host.map_or(who.clone(), |host| format!("{who} on {host}"))
    }

    /// Who said what, with the place in the library's source.
    fn quote(&self, sighting: &Sighting<'a>) -> String {
        let (who, message) = (self.speaker_name(sighting), &sighting.warning.message);
        match sighting.warning.source.as_str() {
            "" => format!("{who} said \"{message}\""),
            source => format!("{who} said \"{message}\" ({source})"),
        }
    }
}

fn first_error<'a>(case: &mut Case<'_, 'a>, peers: &Peers<'a>) {
    let Some(complaint) = case.harmful(Role::Cause).next() else {
        if let Some(first) = case.complaints.iter().find(|complaint| complaint.role == Role::Cause)
        {
            let first = first.first();
            let message = format!(
                "The job went on after a warning that we do not know: {}.",
                case.quote(&first)
            );
            case.note(&FIRST_ERROR, first.place, message);
        }
        return only_followers(case, peers);
    };
    let first = complaint.first();
    let causes = case.complaints.iter().filter(|complaint| complaint.role == Role::Cause);
    let is_timed = all_timed(causes.flat_map(|complaint| &complaint.sightings));
    let order = match first.warning.time.filter(|_| is_timed) {
        Some(time) => format!("by timestamp, at {time}"),
        None => "by position in the log, which need not be time".to_owned(),
    };
    let mut message = format!("The first real error ({order}): {}.", case.quote(&first));
    if let Some(peer) = peers.named_in(&first) {
        message += &format!(" The peer is {peer}.");
    }
    let others =
        complaint.sightings.iter().map(|seen| seen.process).collect::<HashSet<_>>().len() - 1;
    if others > 0 {
        let hosts = case.job.hosts_of(complaint.sightings.iter().map(|seen| seen.process));
        message += &format!(" So did {}; in all, on {hosts}.", counted(others, "other rank"));
    }
    // The first to complain is no suspect if many complain of one peer.
    let alike = case.complaints.iter().filter(|other| {
        other.symptom.zip(complaint.symptom).is_some_and(|(a, b)| std::ptr::eq(a, b))
    });
    let alike: Vec<_> = alike.flat_map(|other| other.sightings.iter().copied()).collect();
    let names_peer = complaint.symptom.is_some_and(|symptom| symptom.blame != Blame::Speaker);
    let suspects = shared_peer(case, peers, &alike)
        .filter(|_| names_peer)
        .unwrap_or_else(|| case.speakers(&[first]));
    case.report(Severity::Error, &FIRST_ERROR, suspects, first.place, message);
}

/// Ranks that lose a peer, with no word from that peer, point at a process that was killed.
fn only_followers<'a>(case: &mut Case<'_, 'a>, peers: &Peers<'a>) {
    let sightings: Vec<_> =
        case.harmful(Role::Follower).flat_map(|complaint| &complaint.sightings).collect();
    let named = || sightings.iter().filter_map(|&seen| Some((seen, peers.named_in(seen)?)));
    let Some((&first, peer)) = named().next().filter(|_| case.timeouts.is_empty()) else { return };
    let complainers = case.host_names(sightings.iter().map(|seen| seen.process));
    let silent =
        named().filter_map(|(_, peer)| peer.host).filter(|host| !complainers.contains(host));
    let silent: Vec<_> = silent.collect::<HashSet<_>>().into_iter().collect();
    let message = format!(
        "Every error here follows from a failure that the log does not show. The first: {}. The peer is {peer}.",
        case.quote(&first)
    );
    case.report(Severity::Warning, &SILENT_FAILURE, case.whole_hosts(silent), first.place, message);
}

fn known_symptom<'a>(
    case: &mut Case<'_, 'a>,
    peers: &Peers<'a>,
    symptom: &'static Symptom,
    sightings: &[Sighting<'a>],
) {
    let (Some(diagnosis), first) = (&symptom.diagnosis, sightings[0]) else { return };
    if symptom.role == Role::Advisory {
        let suspects = Suspects { ranks: Vec::new(), ..case.speakers(sightings) };
        return case.report(
            Severity::Note,
            diagnosis,
            suspects,
            first.place,
            format!("{}.", symptom.meaning),
        );
    }
    if symptom.blame == Blame::UnreachablePeer && !is_routing_fault(case, peers, symptom, &first) {
        return;
    }
    let mut message = format!("{}: {}.", symptom.meaning, case.quote(&first));
    let suspects = match symptom.blame {
        Blame::Speaker => case.speakers(sightings),
        Blame::SharedPeer => shared_peer(case, peers, sightings).unwrap_or_default(),
        Blame::MostNamedRanks => most_named_ranks(case, sightings),
        Blame::NamedRanks => named_ranks(case, sightings),
        Blame::Peer | Blame::UnreachablePeer => {
            if let Some(peer) = peers.named_in(&first) {
                message += &format!(" The peer is {peer}.");
            }
            common_end(case, peers, sightings).unwrap_or_else(|| case.speakers(sightings))
        }
    };
    case.report(Severity::Error, diagnosis, suspects, first.place, message);
}

/// A failed connection says nothing about routes on one host, or once the peer has died.
fn is_routing_fault<'a>(
    case: &Case<'_, 'a>,
    peers: &Peers<'a>,
    symptom: &Symptom,
    first: &Sighting<'a>,
) -> bool {
    let job = case.job;
    let is_elsewhere = peers.named_in(first).is_some_and(|peer| {
        peer.host != job.processes[first.process].host
            && !peer.name.starts_with("127.")
            && peer.name != "::1"
    });
    let is_one_host = job.host_count() < 2 && !job.comms.iter().any(|comm| job.spans_hosts(comm));
    let is_whole = !job.comms.is_empty() && job.comms.iter().all(|comm| comm.is_whole());
    let earliest = case.harmful(Role::Cause).next().and_then(|complaint| complaint.symptom);
    let had_connected = job.ranks_of(first.process).iter().any(|rank| {
        rank.stage >= Stage::Complete
            && rank.comm.is_some_and(|comm| job.spans_hosts(&job.comms[comm]))
    });
    (!is_one_host || (is_elsewhere && !is_whole))
        && earliest.is_some_and(|earliest| std::ptr::eq(earliest, symptom))
        && !had_connected
}

/// The hosts that the most failed connections have in common: a peer, unless one host lost many.
fn common_end<'a>(
    case: &Case<'_, 'a>,
    peers: &Peers<'a>,
    sightings: &[Sighting<'a>],
) -> Option<Suspects<'a>> {
    let ends = |seen: &Sighting<'a>| {
        Some((case.job.processes[seen.process].host, peers.named_in(seen)?.host?))
    };
    let connections: HashSet<_> = sightings.iter().filter_map(ends).collect();
    // For each host: the connections that it is an end of, and those where it is the peer.
    let mut counts: HashMap<&str, (usize, usize)> = HashMap::new();
    for (speaker, peer) in connections {
        let count = counts.entry(peer).or_default();
        *count = (count.0 + 1, count.1 + 1);
        if let Some(speaker) = speaker.filter(|&speaker| speaker != peer) {
            counts.entry(speaker).or_default().0 += 1;
        }
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let most = counts.first()?.1;
    Some(case.whole_hosts(
        counts.into_iter().take_while(|&(_, count)| count == most).map(|(host, _)| host).collect(),
    ))
}

/// The one host that the connections of several others have in common.
fn shared_peer<'a>(
    case: &Case<'_, 'a>,
    peers: &Peers<'a>,
    sightings: &[Sighting<'a>],
) -> Option<Suspects<'a>> {
    let speakers = case.host_names(sightings.iter().map(|seen| seen.process));
    common_end(case, peers, sightings)
        .filter(|common| speakers.len() > 1 && common.hosts.len() == 1)
}

/// `rank 0 and rank 1 both on CUDA device 1000`.
fn named_ranks<'a>(case: &Case<'_, 'a>, sightings: &[Sighting<'a>]) -> Suspects<'a> {
    let mut suspects = case.speakers(sightings);
    suspects
        .ranks
        .extend(sightings.iter().flat_map(|seen| ranks_in(case, seen)).map(|(rank, _)| rank));
    suspects
}

/// Each rank names itself and one that differs, so the odd one is named the most.
fn most_named_ranks<'a>(case: &Case<'_, 'a>, sightings: &[Sighting<'a>]) -> Suspects<'a> {
    let mut named: Vec<_> = sightings.iter().flat_map(|seen| ranks_in(case, seen)).collect();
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
fn ranks_in<'a>(case: &Case<'_, 'a>, sighting: &Sighting<'a>) -> Vec<(u32, Option<&'a str>)> {
    let job = case.job;
    let comm = job.ranks_of(sighting.process).iter().rev().find_map(|rank| rank.comm);
    let numbers = sighting
        .warning
        .message
        .split("rank ")
        .skip(1)
        .filter_map(|rest| rest.split(' ').next()?.parse().ok());
    let resolve = |number| match comm.and_then(|comm| job.member(comm, number)) {
        Some(member) => (member.world_rank.unwrap_or(number), job.processes[member.process].host),
        None => (number, None),
    };
    numbers.map(resolve).collect()
}
