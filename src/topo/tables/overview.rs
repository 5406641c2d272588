//! What a terminal shows above the pairs: the islands and the suggested order.

use indexmap::IndexMap;

use super::{Plan, Plans};
use crate::table::{Screen, Tone};
use crate::text::human::counted;
use crate::text::lists::{fold_hosts, join};
use crate::topo::topology::pairs;

const MAX_KINDS_SHOWN: usize = 4;
const INDENT: usize = 11;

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

fn describe(plan: &Plan<'_>) -> (String, Vec<(&'static str, String)>) {
    let topology = plan.topology;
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
        classes.sort_by_key(|link| link.score());
        classes.dedup();
        let classes = join(&classes, ", ");
        let mesh = if linked == all {
            "fully linked".to_owned()
        } else {
            format!("{linked} of {all} pairs linked")
        };
        facts.push(("island", format!("{} ({classes}; {mesh})", topology.id_list(island))));
    }
    let mut unlinked = plan.gpus.clone();
    unlinked.retain(|gpu| !islands.iter().any(|island| island.contains(gpu)));
    if topology.hides_links {
        facts.push(("island", "unknown: `topo -mp` hides NVLinks".to_owned()));
    } else if !unlinked.is_empty() {
        facts.push(("unlinked", topology.id_list(&unlinked)));
    }
    facts.push(("order", topology.id_list(&plan.placement().order)));
    (summary[..if topology.hides_links { 2 } else { 3 }].join(", "), facts)
}
