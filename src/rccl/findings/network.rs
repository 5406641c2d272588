//! Slow or wrong paths between hosts: sockets, no GPU Direct RDMA, an unroutable interface.

use hashbrown::{HashMap, HashSet};

use super::evidence::Case;
use super::finding::Suspects;
use crate::rccl::ids::CommNumber;
use crate::rccl::job::{FactReports, LinkEnd, parties};
use crate::rccl::parse::ib;
use crate::rccl::parse::{Direction, Fact};
use crate::rccl::rules::{GDR_OFF, GDR_READ_OFF, SOCKET_FALLBACK, WRONG_INTERFACE};
use crate::table::Severity;
use crate::text::human::counted;

/// Values of the `ib` row of the `system` table, and why they mean sockets. The surest first.
const WHY_SOCKETS: [(&str, &str); 4] = [
    (ib::NO_VERBS, "libibverbs could not be loaded"),
    (ib::NOT_OPENED, "an InfiniBand device could not be opened"),
    (ib::NO_DEVICE, "no InfiniBand device was found"),
    (ib::NO_VERBS_NAME, "libibverbs may be missing"),
];
const SOCKETS_ASKED_FOR: [(&str, &str); 2] = [("NCCL_IB_DISABLE", "1"), ("NCCL_NET", "Socket")];
const NO_GDR_ASKED_FOR: [(&str, &str); 2] =
    [("NCCL_NET_GDR_LEVEL", "LOC"), ("NCCL_NET_GDR_LEVEL", "0")];
/// Interfaces that lead nowhere but to the same host.
const LOCAL_INTERFACES: [&str; 4] = ["docker", "veth", "br-", "virbr"];

pub(super) fn check(case: &mut Case<'_, '_>) {
    let is_network = |end: &LinkEnd<'_, '_>| end.link.transport.contains("NET/");
    let (sockets, others): (Vec<_>, Vec<_>) =
        case.job.link_ends().filter(is_network).partition(|end| end.link.transport == "NET/Socket");
    socket_fallback(case, sockets, !others.is_empty());
    gdr_off(case, &others);
    local_interface(case);
}

impl<'a> Case<'_, 'a> {
    fn ends(&self, ends: &[&LinkEnd<'_, 'a>]) -> Suspects<'a> {
        self.processes(ends.iter().map(|end| (end.rank.process, end.rank.device)))
    }

    /// The first of some settings that any of `hosts` has, with those of them that have it.
    fn setting_on(
        &self,
        settings: &[(&str, &str)],
        hosts: &HashSet<&'a str>,
    ) -> Option<(String, HashSet<&'a str>)> {
        self.job.facts.iter().find_map(|said| {
            let (name, value) = said.fact.name_and_value()?;
            settings
                .iter()
                .find(|setting| setting.0 == name && setting.1.eq_ignore_ascii_case(value))?;
            Some((format!("{name}={value} is set"), self.among(said, hosts)?))
        })
    }

    /// Those of `hosts` that said something, if any did.
    fn among(&self, said: &FactReports<'a>, hosts: &HashSet<&'a str>) -> Option<HashSet<&'a str>> {
        Some(&self.host_names(said.processes()) & hosts).filter(|common| !common.is_empty())
    }
}

fn socket_fallback<'a>(
    case: &mut Case<'_, 'a>,
    mut ends: Vec<LinkEnd<'_, 'a>>,
    has_other_network: bool,
) {
    let job = case.job;
    let has_many_hosts = !ends.is_empty() && job.host_count() > 1;
    let mut spans: HashMap<CommNumber, bool> = HashMap::new();
    ends.retain(|end| match end.rank.comm {
        Some(comm) => *spans.entry(comm).or_insert_with(|| job.spans_hosts(&job.comms[comm])),
        None => has_many_hosts,
    });
    let Some(place) = ends.iter().map(|end| end.place).min() else { return };
    let hosts = case.host_names(ends.iter().map(|end| end.rank.process));
    let asked = case.setting_on(&SOCKETS_ASKED_FOR, &hosts);
    let is_meant = asked.as_ref().is_some_and(|(_, by)| {
        (by.len() == hosts.len() || case.may_lack_lines()) && !has_other_network
    });
    let cause = asked.or_else(|| {
        WHY_SOCKETS.iter().find_map(|&(value, cause)| {
            let (_, said) = job.system("ib").find(|&(other, _)| other == value)?;
            Some((cause.to_owned(), case.among(said, &hosts)?))
        })
    });
    let mut message =
        "Traffic between hosts goes over TCP sockets, which is far slower than RDMA".to_owned();
    if let Some((cause, by)) = &cause {
        message += &format!(", because {cause}");
        // One host without RDMA can force sockets on its peers.
        ends.retain(|end| {
            by.len() == hosts.len()
                || job.processes[end.rank.process].host.is_some_and(|host| by.contains(host))
        });
    }
    let severity = if is_meant { Severity::Note } else { Severity::Warning };
    let suspects = case.ends(&ends.iter().collect::<Vec<_>>());
    case.report(severity, &SOCKET_FALLBACK, suspects, place, message + ".");
}

fn gdr_off<'a>(case: &mut Case<'_, 'a>, ends: &[LinkEnd<'_, 'a>]) {
    let job = case.job;
    let host = |end: &LinkEnd<'_, 'a>| job.processes[end.rank.process].host;
    let receives = |end: &LinkEnd<'_, 'a>| end.link.direction == Direction::Receive;
    let hosts_receiving = |gdr| -> HashSet<_> {
        ends.iter().filter(|end| receives(end) && end.link.gdr == Some(gdr)).map(host).collect()
    };
    let (direct, staged) = (hosts_receiving(true), hosts_receiving(false));
    // Reading GPU memory to send is a separate switch, which is off by default on some platforms.
    let (only_sends, without): (Vec<_>, Vec<_>) =
        (ends.iter().filter(|end| end.link.gdr == Some(false)))
            .partition(|end| direct.contains(&host(end)) && !staged.contains(&host(end)));
    if let Some(place) = without.iter().map(|end| end.place).min() {
        let hosts = case.host_names(without.iter().map(|end| end.rank.process));
        let asked = case.setting_on(&NO_GDR_ASKED_FOR, &hosts).map(|(cause, _)| cause);
        let severity = if asked.is_some() { Severity::Note } else { Severity::Warning };
        let cause = asked.or_else(|| why_no_gdr(case, &without, &hosts));
        let records = |ends: &mut dyn Iterator<Item = &LinkEnd<'_, '_>>| {
            ends.map(|end| end.used.tally.records).sum::<u64>()
        };
        let message = format!(
            "GPU Direct RDMA is off in {} of {}, so their data is copied through host memory{}.",
            records(&mut without.iter().copied()),
            counted(records(&mut ends.iter()), "network connection"),
            cause.map_or(String::new(), |cause| format!(": {cause}")),
        );
        case.report(severity, &GDR_OFF, case.ends(&without), place, message);
    } else if let Some(place) = only_sends.iter().map(|end| end.place).min() {
        let message = "GPU Direct RDMA is used to receive, but not to send.".to_owned();
        case.report(Severity::Note, &GDR_READ_OFF, case.ends(&only_sends), place, message);
    }
}

/// Only what is said of an adapter that a link without GPU Direct RDMA really uses.
fn why_no_gdr<'a>(
    case: &Case<'_, 'a>,
    ends: &[&LinkEnd<'_, 'a>],
    hosts: &HashSet<&'a str>,
) -> Option<String> {
    let used: HashSet<u32> = ends.iter().filter_map(|end| end.link.nic).collect();
    case.job.facts.iter().find_map(|said| {
        let cause = match said.fact {
            Fact::AdapterGdr { index, name, enabled: false, .. } if used.contains(index) => {
                format!("{name} has no driver support for it")
            }
            Fact::GpuPath { index, distance, limit, enabled: false, .. }
                if used.contains(index) =>
            {
                format!(
                    "adapter {index} is too far from a GPU (distance {distance}, limit {limit})"
                )
            }
            _ => return None,
        };
        case.among(said, hosts).map(|_| cause)
    })
}

fn local_interface(case: &mut Case<'_, '_>) {
    let job = case.job;
    let is_local =
        |name: &str| name == "lo" || LOCAL_INTERFACES.iter().any(|start| name.starts_with(start));
    let local: Vec<_> =
        job.system("bootstrap_interface").filter(|(name, _)| is_local(name)).collect();
    let Some(&(name, _)) = local.first() else { return };
    let jobs = parties(job);
    let mut hosts: HashMap<usize, HashSet<&str>> = HashMap::new();
    for (label, process) in jobs.iter().zip(&job.processes) {
        hosts.entry(*label).or_default().extend(process.host);
    }
    let by: Vec<_> = local
        .iter()
        .flat_map(|(_, said)| &said.by)
        .filter(|(process, _)| hosts[&jobs[process.0]].len() > 1)
        .collect();
    let Some(place) = by.iter().map(|&&(_, place)| place).min() else { return };
    let has_connected = by.iter().any(|(process, _)| case.had_connected(*process));
    let (severity, outcome) = if has_connected {
        (Severity::Note, ", though init succeeded")
    } else {
        (Severity::Warning, "")
    };
    let message = format!(
        "Ranks offer their address on {name}, which other hosts usually cannot reach{outcome}."
    );
    let suspects = case.processes(by.iter().map(|&&(process, _)| (process, None)));
    case.report(severity, &WRONG_INTERFACE, suspects, place, message);
}
