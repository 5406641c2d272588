//! Findings from what was said: each known message, NCCL's first real error, and lost peers.

use hashbrown::{HashMap, HashSet};

use super::blame;
use super::evidence::{Case, Evidence};
use super::finding::{Basis, LONGEST_QUOTE, Suspects, capitalised, last_words};
use super::peers::Peers;
use super::signs::{Sign, Source, Standing};
use crate::rccl::parse::{Kind, signal_name};
use crate::rccl::rules::{
    Blame, Code, DEVICE_CALL, FIRST_ERROR, LOST_PEER, OTHER_XID, REMARK, SILENT_FAILURE, Weight,
    library, program, system,
};
use crate::rccl::summary::Map;
use crate::table::Severity;
use crate::text::human::counted;
use crate::text::quote::excerpt;

/// Of errors outside NCCL that are not the root cause. The timeline has them all.
const MOST_OTHER_ERRORS: usize = 3;

/// Like signs with their indices, the earliest first. Never empty.
type Alike<'s, 'a> = Vec<(usize, &'s Sign<'a>)>;

pub(super) fn check(case: &mut Case<'_, '_>) {
    let evidence = case.evidence();
    if evidence.signs.is_empty() {
        return;
    }
    let peers = Peers::new(case.job);
    first_error(case, &peers);
    let mut others = 0;
    for alike in like_signs(evidence) {
        let is_root = alike.iter().any(|(index, _)| Some(*index) == evidence.root);
        let is_optional = !is_root
            && alike[0].1.did_harm()
            && alike[0].1.warning().is_none()
            && alike[0].1.rule.weight != Weight::Stop;
        others += usize::from(is_optional);
        if !is_optional || others <= MOST_OTHER_ERRORS {
            report_alike(case, &peers, &alike);
        }
    }
    if evidence.root.is_none() {
        lost_peers(case, &peers);
    }
}

/// The signs that deserve a finding, those of one finding together.
fn like_signs<'s, 'a>(evidence: &'s Evidence<'_, 'a>) -> Vec<Alike<'s, 'a>> {
    let root = evidence.first_error();
    let mut groups: Map<_, Alike<'s, 'a>> = Map::default();
    for (index, sign) in evidence.signs.iter().enumerate() {
        let (rule, is_warning) = (sign.rule, sign.warning().is_some());
        let is_like_root = root.is_some_and(|root| {
            let is_one_fault = root.rule.weight >= Weight::Resource
                && rule.code() == root.rule.code()
                && rule.blame == root.rule.blame
                && !rule.is_echo;
            is_one_fault
                || root.rule == rule && (*rule != program::ERROR || root.class() == sign.class())
        });
        let is_wanted = match sign.standing {
            _ if rule.meaning.is_empty() => {
                sign.kind() == Some(Kind::Notice) && rule.weight == Weight::Harmless
            }
            Standing::Open if rule.weight == Weight::Stop => true,
            Standing::Open if rule.weight == Weight::Wrapper => false,
            Standing::Open => is_like_root || rule.weight > Weight::Vague && !sign.is_exit(),
            Standing::Consequence | Standing::Follower if is_watchdogs_gpu_error(sign) => true,
            Standing::Consequence => is_warning && rule.weight > Weight::Vague,
            Standing::Survived => {
                is_warning && *rule != library::UNKNOWN
                    || matches!(sign.kind(), Some(Kind::Notice | Kind::Kernel))
            }
            Standing::Doubtful => true,
            Standing::Follower => false,
        };
        let key = if is_like_root && sign.standing == Standing::Open {
            ("", "", true)
        } else if rule.weight == Weight::Stop {
            ("stop", "", true)
        } else {
            (rule.pattern, if rule.pattern.is_empty() { sign.class() } else { "" }, sign.did_harm())
        };
        if is_wanted {
            groups.entry(key).or_default().push((index, sign));
        }
    }
    groups.into_values().collect()
}

fn is_watchdogs_gpu_error(sign: &Sign<'_>) -> bool {
    let is_watchdogs =
        matches!(sign.source, Source::Watchdog) || sign.text.contains("terminated with exception");
    is_watchdogs && sign.rule.code() == Code::DeviceError
}

fn report_alike<'a>(case: &mut Case<'_, 'a>, peers: &Peers<'a>, alike: &Alike<'_, 'a>) {
    let evidence = case.evidence();
    // The scheduler's reason says more than the signals that it then sends.
    let clarity = |(index, sign): &&(usize, &Sign<'_>)| {
        let is_stop = sign.rule.weight == Weight::Stop;
        let is_vague_stop = is_stop && sign.rule.diagnosis.action == Code::Cancelled.action();
        let is_hearsay = is_stop && sign.kind() != Some(Kind::Scheduler);
        (
            Some(*index) != evidence.root,
            is_vague_stop,
            is_hearsay,
            is_hearsay && !sign.text.contains("SignalException"),
        )
    };
    let Some(&(index, first)) = alike.iter().min_by_key(clarity) else { return };
    let mut signs = Vec::from_iter(alike.iter().map(|(_, sign)| *sign));
    signs.sort_by_key(|sign| sign.rule != first.rule);
    let (rule, place) = (first.rule, first.place);
    case.basis = Basis::Sign(index);
    if !first.did_harm() {
        return report_survived(case, peers, &signs);
    }
    if rule.blame == Blame::UnreachablePeer && !is_routing_fault(evidence, peers, first) {
        if Some(index) == evidence.root {
            let message = format!(
                "A rank could not connect to its peer, which may have died: {}.",
                quote(first)
            );
            case.report(Severity::Error, &LOST_PEER, Suspects::default(), place, message);
        }
        return;
    }
    let mut suspects = blame::suspects(evidence, peers, &signs);
    if is_one_of_several_exits(evidence, first, &signs) {
        let message = format!(
            "Several processes ended with an error, and no message explains it. The first report is \"{}\".{}",
            excerpt(first.text.as_bytes(), LONGEST_QUOTE),
            last_words(words_before(evidence, &signs))
        );
        return case.report(Severity::Error, &rule.diagnosis, Suspects::default(), place, message);
    }
    let mut message = describe(evidence, peers, first, &signs, &suspects);
    if rule.code() == Code::ApplicationError
        && let Some(count) = all_ranks(evidence, &suspects)
    {
        message = format!(
            "All {count} ranks failed alike, so no host is at fault: \"{}\".",
            excerpt(first.text.as_bytes(), LONGEST_QUOTE)
        );
        suspects = Suspects::default();
    }
    // Scripts know NCCL's and the watchdog's errors of the GPU by the broader code.
    let is_of_device =
        matches!(rule.code(), Code::GpuOutOfMemory | Code::GpuFault | Code::HostOutOfMemory);
    let is_library_call = |sign: &&Sign<'_>| {
        sign.warning().is_some() && ["failure", "CUDA"].iter().any(|word| sign.text.contains(word))
            || sign.text.contains("terminated with exception")
            || matches!(sign.source, Source::Watchdog)
    };
    case.report(Severity::Error, &rule.diagnosis, suspects.clone(), place, message.clone());
    if is_of_device && signs.iter().any(is_library_call) {
        case.report(Severity::Error, &DEVICE_CALL, suspects, place, message);
    }
}

/// Of several that only exit with a code or abort, any but one may have followed, or all may share a fault.
fn is_one_of_several_exits(
    evidence: &Evidence<'_, '_>,
    first: &Sign<'_>,
    alike: &[&Sign<'_>],
) -> bool {
    if ![&system::EXITED, &system::ABORTED].contains(&first.rule) || first.who.name().is_none() {
        return false;
    }
    let is_another = |sign: &Sign<'_>| {
        sign.place != first.place
            && sign.who.name().is_some_and(|name| Some(name) != first.who.name())
    };
    let status = |sign: &Sign<'_>| sign.incident().and_then(|incident| incident.number);
    let complaints = evidence.signs.iter().filter(|sign| sign.is_complaint() && sign.did_harm());
    let has_spoken = HashSet::<_>::from_iter(complaints.map(|sign| sign.who.name()));
    let is_twin = |sign: &Sign<'_>| {
        sign.is_exit()
            && is_another(sign)
            && status(sign) == status(first)
            && !has_spoken.contains(&sign.who.name())
    };
    *first.rule == system::EXITED && alike.iter().any(|sign| is_another(sign))
        || evidence.signs.iter().any(is_twin)
}

/// What stands before the first of the exits in `signs`.
fn words_before<'a>(evidence: &Evidence<'_, 'a>, signs: &[&Sign<'a>]) -> Option<&'a str> {
    let mut all = signs.iter().copied().chain(evidence.signs.first());
    all.find_map(|sign| sign.incident().filter(|one| one.kind.is_ending())?.detail.as_deref())
}

fn report_survived<'a>(case: &mut Case<'_, 'a>, peers: &Peers<'a>, signs: &[&Sign<'a>]) {
    let (first, rule) = (signs[0], signs[0].rule);
    let hosts = Suspects { ranks: Vec::new(), ..Suspects::of(signs.iter().map(|sign| sign.who)) };
    match first.kind() {
        _ if first.standing == Standing::Doubtful => {
            let message = format!(
                "The command returned 0 after an exception, which the program caught or a script hid: {}.",
                quote(first)
            );
            case.report(
                Severity::Warning,
                &rule.diagnosis,
                Suspects::default(),
                first.place,
                message,
            );
        }
        Some(Kind::Kernel) if rule.weight < Weight::Hardware => {}
        Some(Kind::Kernel) => {
            let message = format!(
                "The kernel logged a fault that does not fit this job by time, pid or GPU: \"{}\".",
                excerpt(first.text.as_bytes(), LONGEST_QUOTE)
            );
            case.note(&OTHER_XID, first.place, message);
        }
        Some(Kind::Notice) if rule.weight == Weight::Hardware => {
            let suspects = blame::suspects(case, peers, signs);
            case.report(
                Severity::Warning,
                &rule.diagnosis,
                suspects,
                first.place,
                format!("{}: {}.", rule.meaning, quote(first)),
            );
        }
        Some(_) if rule.weight > Weight::Vague => {}
        Some(_) => case.report(
            Severity::Note,
            &REMARK,
            hosts,
            first.place,
            format!("NCCL draws attention to something: {}.", quote(first)),
        ),
        None if rule.weight == Weight::Harmless => case.report(
            Severity::Note,
            &rule.diagnosis,
            hosts,
            first.place,
            format!("{}.", rule.meaning),
        ),
        None => case.note(
            &rule.diagnosis,
            first.place,
            format!("{}, but the job went on or had finished: {}.", rule.meaning, quote(first)),
        ),
    }
}

fn describe<'a>(
    evidence: &Evidence<'_, 'a>,
    peers: &Peers<'a>,
    first: &Sign<'a>,
    signs: &[&Sign<'a>],
    suspects: &Suspects<'a>,
) -> String {
    let (rule, incident) = (first.rule, first.incident());
    let text = excerpt(first.text.as_bytes(), LONGEST_QUOTE);
    let who =
        match (suspects.ranks.is_empty() || rule.blame != Blame::Writer, first.who.to_string()) {
            (true, who) => who,
            (false, _) => suspects.in_words(),
        };
    let mut message = match first.kind() {
        None if first.warning().is_some() => format!("{}: {}.", rule.meaning, quote(first)),
        _ if rule.weight == Weight::Stop => format!("{}: \"{text}\".", rule.meaning),
        _ if first.is_exit() => {
            let status = incident.and_then(|incident| incident.number);
            let how = match (system::signal_in(status), status) {
                (Some(signal), _) => format!("died of {}", signal_name(signal)),
                (None, Some(code)) => format!("exited with code {code}"),
                (None, None) => "ended with an error".to_owned(),
            };
            format!("{} {how}, and no message explains it.", capitalised(&who))
        }
        Some(Kind::Scheduler | Kind::Kernel) if suspects.ranks.is_empty() => {
            format!("{}: \"{text}\".", rule.meaning)
        }
        Some(Kind::Scheduler | Kind::Kernel) => format!("{}, for {who}: \"{text}\".", rule.meaning),
        _ if *rule == program::ERROR => format!("{} failed: \"{text}\".", capitalised(&who)),
        _ => format!("{}: {who} said \"{text}\".", rule.meaning),
    };
    if let Some(peer) =
        peers.named_in(first).filter(|_| matches!(rule.blame, Blame::Peer | Blame::UnreachablePeer))
    {
        message += &format!(" The peer is {peer}.");
    }
    if first.is_exit() && rule.weight != Weight::Stop {
        message += &last_words(words_before(evidence, signs));
    }
    if first.kind() == Some(Kind::Kernel)
        && evidence.signs.iter().all(|sign| sign.kind() == first.kind())
    {
        message += " No job's log came with it, so check that its time is that of your job.";
    }
    message
}

/// Their number, if the suspects are all the ranks of a job whose size is known or was reported on.
fn all_ranks(evidence: &Evidence<'_, '_>, suspects: &Suspects<'_>) -> Option<usize> {
    let count = suspects.ranks.iter().collect::<HashSet<_>>().len();
    let reported = || {
        HashSet::<_>::from_iter(
            evidence.signs.iter().filter(|sign| sign.is_exit()).filter_map(|sign| sign.who.rank),
        )
    };
    let is_all = match evidence.roster.world_size {
        Some(size) => count == size as usize,
        None => {
            count == evidence.roster.ranks.len()
                && suspects.ranks.iter().all(|&rank| (rank as usize) < count)
                && reported().len() == count
        }
    };
    (is_all && count > 1).then_some(count)
}

/// Who said what, with the place in the library's source.
fn quote(sign: &Sign<'_>) -> String {
    match sign.warning().map(|warning| warning.source.as_str()) {
        None => format!("{} said \"{}\"", sign.who, excerpt(sign.text.as_bytes(), LONGEST_QUOTE)),
        Some("") => format!("{} said \"{}\"", sign.who, sign.text),
        Some(source) => format!("{} said \"{}\" ({source})", sign.who, sign.text),
    }
}

fn first_error<'a>(case: &mut Case<'_, 'a>, peers: &Peers<'a>) {
    let evidence = case.evidence();
    let is_error = |(_, sign): &(usize, &Sign<'_>)| {
        sign.warning().is_some()
            && sign.rule.weight >= Weight::Vague
            && sign.standing != Standing::Follower
    };
    let errors = || evidence.signs.iter().enumerate().filter(is_error);
    let Some((index, first)) = errors().find(|(_, sign)| sign.did_harm()) else {
        if let Some((index, first)) = errors().find(|(_, sign)| *sign.rule == library::UNKNOWN) {
            case.basis = Basis::Sign(index);
            case.note(
                &FIRST_ERROR,
                first.place,
                format!(
                    "No failure is seen to follow from a warning that we do not know: {}.",
                    quote(first)
                ),
            );
        }
        return;
    };
    let order = match first.time {
        Some(time) => format!("by timestamp, at {time}"),
        None => "by position in the log, which need not be time".to_owned(),
    };
    let mut message = format!("The first real error ({order}): {}.", quote(first));
    if let Some(peer) = peers.named_in(first) {
        message += &format!(" The peer is {peer}.");
    }
    let pattern =
        |sign: &Sign<'a>| if let Source::Warning(_, pattern) = sign.source { pattern } else { "" };
    let processes = HashSet::<_>::from_iter(
        errors()
            .filter(|(_, sign)| pattern(sign) == pattern(first))
            .filter_map(|(_, sign)| sign.who.process),
    );
    if processes.len() > 1 {
        let (others, hosts) =
            (counted(processes.len() - 1, "other rank"), case.job.hosts_of(processes));
        message += &format!(" So did {others}; in all, on {hosts}.");
    }
    // The first to complain is no suspect if many complain of one peer.
    let alike =
        Vec::from_iter(errors().map(|(_, sign)| sign).filter(|sign| sign.rule == first.rule));
    let shared =
        blame::shared_peer(case, peers, &alike).filter(|_| first.rule.blame != Blame::Writer);
    case.basis = Basis::Sign(index);
    case.report(
        Severity::Error,
        &FIRST_ERROR,
        shared.unwrap_or_else(|| Suspects::of([first.who])),
        first.place,
        message,
    );
}

/// Ranks that lose a peer, with no word from that peer, point at a process that was killed.
fn lost_peers<'a>(case: &mut Case<'_, 'a>, peers: &Peers<'a>) {
    let evidence = case.evidence();
    let lost = || {
        evidence.signs.iter().enumerate().filter(|(_, sign)| {
            sign.rule.weight == Weight::LostPeer && sign.standing == Standing::Open
        })
    };
    let named = || lost().filter_map(|(index, sign)| Some((index, sign, peers.named_in(sign)?)));
    let has_died = |(_, sign): &(usize, &Sign<'_>)| {
        sign.warning().is_none() || evidence.signs.iter().any(Sign::is_exit)
    };
    let first = named()
        .next()
        .map(|(index, sign, _)| (index, sign))
        .or_else(|| lost().take(MOST_OTHER_ERRORS).find(has_died));
    let Some((index, first)) = first.filter(|_| evidence.timeouts.is_empty()) else { return };
    let complainers = HashSet::<_>::from_iter(lost().filter_map(|(_, sign)| sign.who.host));
    // A host that only lost the one which failed may be named too, by those that then lost it.
    let mut silent: HashMap<&str, usize> = HashMap::new();
    named()
        .filter_map(|(.., peer)| peer.host)
        .filter(|host| !complainers.contains(host))
        .for_each(|host| *silent.entry(host).or_default() += 1);
    let is_placed = lost().all(|(_, sign)| sign.who.host.is_some());
    let suspects = evidence
        .whole_hosts(silent.keys().copied().filter(|_| is_placed || silent.len() == 1).collect());
    let peer = peers.named_in(first).map_or(String::new(), |peer| format!(" The peer is {peer}."));
    let message = format!(
        "Every error here follows from a failure that the log does not show. The first: {}.{peer}",
        quote(first)
    );
    case.basis = Basis::Sign(index);
    if first.warning().is_some() && !peer.is_empty() {
        case.report(
            Severity::Warning,
            &SILENT_FAILURE,
            suspects.clone(),
            first.place,
            message.clone(),
        );
    }
    let has_died = evidence.signs.iter().any(|sign| sign.did_harm() && sign.warning().is_none());
    case.report(
        if has_died { Severity::Error } else { Severity::Warning },
        &LOST_PEER,
        suspects,
        first.place,
        message,
    );
}

/// A failed connection says nothing about routes on one host, or once the peer has died.
fn is_routing_fault<'a>(evidence: &Evidence<'_, 'a>, peers: &Peers<'a>, first: &Sign<'a>) -> bool {
    let job = evidence.job;
    let peer = peers.named_in(first);
    let is_loopback = peer.is_some_and(|peer| peer.name.starts_with("127.") || peer.name == "::1");
    let is_elsewhere =
        !is_loopback && peer.is_some_and(|peer| peer.host.is_none() || peer.host != first.who.host);
    let is_one_host = job.host_count() < 2 && !job.comms.iter().any(|comm| job.spans_hosts(comm));
    let is_whole = !job.comms.is_empty() && job.comms.iter().all(|comm| comm.is_whole());
    let is_unroutable = ["No route to host", "Network is unreachable"]
        .iter()
        .any(|words| first.text.contains(words));
    (!is_one_host || ((is_elsewhere || is_unroutable) && !is_whole))
        && evidence.first_error().is_some_and(|root| root.rule == first.rule)
        && !first.who.process.is_some_and(|process| evidence.had_connected(process))
}
