//! What a terminal shows above the pairs: the islands and the suggested order.

use indexmap::IndexMap;

use crate::table::{Screen, Tone};
use crate::text::human::counted;
use crate::text::lists::{fold_hosts, join};
use crate::topo::link::Link;
use crate::topo::place::{Plan, Plans};
use crate::topo::topology::pairs;

const MAX_KINDS_SHOWN: usize = 4;
const INDENT: usize = 11;
/// No GPU has more NVLinks, so pairs that add up to more share theirs through a switch.
const MOST_NVLINKS: usize = 18;

/// Whether a list of pairs would say the same in every row.
pub(crate) fn is_uniform(plan: &Plan<'_>) -> bool {
    plan.topology.uniform_link(&plan.gpus).is_some()
}

pub(crate) fn overview(plans: &Plans<'_>, screen: &mut Screen) {
    let mut alike: IndexMap<_, Vec<&str>> = IndexMap::new();
    for (host, plan) in plans {
        alike.entry(describe(plan)).or_default().push(host);
    }
    alike.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
    for (number, ((summary, facts), hosts)) in alike.iter().take(MAX_KINDS_SHOWN).enumerate() {
        if number > 0 {
            screen.gap();
        }
        let hosts = fold_hosts(hosts.iter().copied());
        let title = if hosts.is_empty() { summary.clone() } else { format!("{hosts}: {summary}") };
        screen.paragraph((Tone::Plain, ""), 2, (Tone::Strong, &title));
        for (name, text) in facts {
            let tone = if *name == "order" { Tone::Good } else { Tone::Plain };
            screen.paragraph((Tone::Accent, &format!("  {name:9}")), INDENT, (tone, text));
        }
    }
    screen.more(alike.len().saturating_sub(MAX_KINDS_SHOWN), "kind", "fleet");
}

fn sentence(plan: &Plan<'_>, link: &Link) -> String {
    let (topology, order) = (plan.topology, &plan.placement().order);
    let peers = topology.gpus().len() - 1;
    let is_switched = matches!(link, Link::Nv(lanes) if usize::from(*lanes) * peers > MOST_NVLINKS);
    format!(
        "{} GPUs are all linked by {}{}, with {}; the best order is {}.",
        plan.gpus.len(),
        link.full_name(),
        if is_switched { " through NVSwitch" } else { "" },
        counted(topology.nics().len(), "NIC"),
        topology.id_list(order),
    )
}

fn describe(plan: &Plan<'_>) -> (String, Vec<(&'static str, String)>) {
    let topology = plan.topology;
    if let Some(link) = topology.uniform_link(&plan.gpus) {
        return (sentence(plan, link), Vec::new());
    }
    let islands = topology.islands(&plan.gpus);
    let summary = [
        counted(plan.gpus.len(), "GPU"),
        counted(topology.nics().len(), "NIC"),
        counted(islands.len(), "island"),
    ];
    let mut facts = Vec::new();
    for island in &islands {
        let (linked, all) = (topology.linked_pairs(island).count(), pairs(island).count());
        let mut classes: Vec<_> =
            topology.linked_pairs(island).map(|(a, b)| topology.link(a, b)).collect();
        classes.sort_by_cached_key(|link| (link.score(), link.full_name()));
        classes.dedup();
        let classes = join(classes.into_iter().map(Link::full_name), ", ");
        let mesh = if linked == all {
            "fully linked".to_owned()
        } else {
            format!("{linked} of {all} pairs linked")
        };
        facts.push(("island", format!("{} ({classes}; {mesh})", topology.id_list(island))));
    }
    let mut unlinked = plan.gpus.clone();
    unlinked.retain(|gpu| !islands.iter().any(|island| island.contains(gpu)));
    if let Some(hidden) = topology.hidden {
        facts.push(("island", format!("unknown: {} hides NVLinks", hidden.culprit())));
    } else if !unlinked.is_empty() {
        facts.push(("unlinked", topology.id_list(&unlinked)));
    }
    facts.push(("order", topology.id_list(&plan.placement().order)));
    (summary[..if topology.hides_links() { 2 } else { 3 }].join(", "), facts)
}
