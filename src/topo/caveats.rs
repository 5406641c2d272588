//! What the user should know about an answer.

use indexmap::IndexMap;

use super::link::Link;
use super::place::MAX_EXACT_GPUS;
use super::place::{Plan, Plans};
use super::topology::{Hidden, pairs};
use crate::cli::Report;
use crate::text::human::counted;
use crate::text::lists::fold_hosts;

/// Each is said once, for all the hosts that it is true of.
pub(super) fn report(plans: &Plans<'_>, names_nics: bool, report: &Report) {
    let mut caveats: IndexMap<String, Vec<&str>> = IndexMap::new();
    for (host, plan) in plans {
        for caveat in of_plan(plan, names_nics) {
            caveats.entry(caveat).or_default().push(host);
        }
    }
    caveats.iter().for_each(|(caveat, hosts)| report.note(about(hosts, caveat)));
}

fn of_plan(plan: &Plan<'_>, names_nics: bool) -> Vec<String> {
    let topology = plan.topology;
    let mut caveats = topology.caveats.clone();
    if topology.hidden == Some(Hidden::InputXml) {
        let cause = "links are unknown, not absent: the XML was made for NCCL_TOPO_FILE, and";
        caveats.push(format!("{cause} has only PCIe slots; give what NCCL_TOPO_DUMP_FILE writes"));
    } else if topology.hides_links() {
        let cause = "NVLinks are hidden, not absent: like `nvidia-smi topo -mp`, the dump";
        caveats.push(format!("{cause} shows PCIe paths only; run `nvidia-smi topo -m`"));
    } else if topology.linked_pairs(&plan.gpus).next().is_none() {
        let which = if plan.request.ids.is_some() { "the chosen GPUs" } else { "any two GPUs" };
        caveats.push(format!("no {} between {which}", topology.vendor.link_name()));
    }
    if let Some(link) = topology.links.iter().find(|link| matches!(link, Link::Unknown(_))) {
        caveats.push(format!("the path `{link}` is of unknown class, and scores 0"));
    }
    let disabled = pairs(&plan.gpus).filter(|&(a, b)| *topology.link(a, b) == Link::XgmiDisabled);
    let disabled =
        Vec::from_iter(disabled.map(|(a, b)| format!("{}-{}", topology.id(a), topology.id(b))));
    if !disabled.is_empty() {
        let list = disabled.join(", ");
        caveats
            .push(format!("peer access is DISABLED for GPUs {list}, so they count as not linked"));
    }
    if names_nics && topology.lacks_names() {
        caveats
            .push("the NIC legend is missing or cut short, so NICs keep their labels".to_owned());
    }
    let Some(placement) = plan.placed.get() else { return caveats };
    if !placement.is_exact {
        caveats.push(format!(
                "the placement is not exact: with over {MAX_EXACT_GPUS} GPUs it is the best that a bounded search found"
            ));
    }
    if let Some(size) = plan.request.group_size.filter(|_| !placement.leftover.is_empty()) {
        let (count, list) =
            (counted(placement.leftover.len(), "GPU"), topology.id_list(&placement.leftover));
        caveats.push(format!("groups of {size} leave {count} over: {list}"));
    }
    caveats
}

/// `message`, after the hosts that it is true of.
pub(super) fn about(hosts: &[&str], message: &str) -> String {
    match fold_hosts(hosts.iter().copied()) {
        hosts if hosts.is_empty() => message.to_owned(),
        hosts => format!("{hosts}: {message}"),
    }
}
