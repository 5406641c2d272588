//! Says how one box differs from another, in one clause for each cause.

use indexmap::IndexMap;

use super::link::Link;
use super::topology::{Device, Role, Topology, pairs};
use crate::text::human::counted;
use crate::text::lists::{fold_numbers, join};

/// With `is_lenient`, what `usual` does not give may be anything.
pub(super) fn differences(own: &Topology, usual: &Topology, is_lenient: bool) -> Vec<String> {
    if own.vendor != usual.vendor {
        return vec!["GPUs of another vendor".to_owned()];
    }
    let mut comparison = Comparison::new(own, usual, is_lenient);
    comparison.devices();
    comparison.paths();
    comparison.bandwidths();
    comparison.facts();
    if comparison.found.is_empty() && !is_lenient && comparison.own_keys != comparison.usual_keys {
        comparison.found.push("devices in another order".to_owned());
    }
    comparison.found
}

struct Comparison<'a> {
    own: &'a Topology,
    usual: &'a Topology,
    is_lenient: bool,
    /// What each device is matched by.
    own_keys: Vec<&'a str>,
    usual_keys: Vec<&'a str>,
    /// For each own device, the usual one.
    twins: Vec<Option<usize>>,
    /// A lost GPU renumbers those after it, so that none can be matched.
    is_renumbered: bool,
    found: Vec<String>,
}

/// A path between own devices that is not the usual one.
struct Change<'a> {
    ends: [usize; 2],
    own: &'a Link,
    usual: &'a Link,
}

impl<'a> Comparison<'a> {
    fn new(own: &'a Topology, usual: &'a Topology, is_lenient: bool) -> Self {
        // After a lost NIC the others are renumbered, so NICs are matched by name if they can be.
        let by_name = !own.lacks_names() && !usual.lacks_names();
        let key = |device: &'a Device| match device.role {
            Role::Nic if by_name => device.name(),
            _ => device.label.as_str(),
        };
        let [own_keys, usual_keys] =
            [own, usual].map(|one| Vec::from_iter(one.devices.iter().map(key)));
        let gpus = own.gpus();
        let has_no_gap = |one: &Topology| one.gpus().iter().all(|&gpu| one.id(gpu) as usize == gpu);
        let is_renumbered =
            gpus.len() != usual.gpus().len() && has_no_gap(own) && has_no_gap(usual);
        let twin = |(device, key): (usize, &&str)| {
            usual_keys
                .iter()
                .position(|k| k == key)
                .filter(|_| !is_renumbered || device >= gpus.len())
        };
        let twins = own_keys.iter().enumerate().map(twin).collect();
        Self {
            own,
            usual,
            is_lenient,
            own_keys,
            usual_keys,
            twins,
            is_renumbered,
            found: Vec::new(),
        }
    }

    /// Each two own devices that have twins, and those twins.
    fn matched_pairs(&self) -> Vec<((usize, usize), (usize, usize))> {
        let all = Vec::from_iter(0..self.twins.len());
        pairs(&all).filter_map(|(a, b)| Some(((a, b), self.twins[a].zip(self.twins[b])?))).collect()
    }

    fn devices(&mut self) {
        let (gpus, usual_gpus) = (self.own.gpus().len(), self.usual.gpus().len());
        if gpus != usual_gpus {
            self.found.push(format!("{}, not {usual_gpus}", counted(gpus, "GPU")));
        }
        let sides = [
            ("no", &self.usual_keys, usual_gpus, &self.own_keys),
            ("extra", &self.own_keys, gpus, &self.usual_keys),
        ];
        for (word, keys, gpus, others) in sides {
            let keys = &keys[if self.is_renumbered { gpus } else { 0 }..];
            let alone = join(keys.iter().filter(|key| !others.contains(key)), ", ");
            if !alone.is_empty() {
                self.found.push(format!("{word} {alone}"));
            }
        }
    }

    fn paths(&mut self) {
        let change = |((a, b), (twin_a, twin_b))| {
            let (own, usual) = (self.own.link(a, b), self.usual.link(twin_a, twin_b));
            let is_excused = self.is_lenient && *usual == Link::Unstated;
            (own != usual && !is_excused).then_some(Change { ends: [a, b], own, usual })
        };
        let mut changes = Vec::from_iter(self.matched_pairs().into_iter().filter_map(change));
        if let Some(hidden) = self.own.hidden.filter(|_| !self.usual.hides_links()) {
            self.found.push(format!("NVLinks hidden by {}", hidden.culprit()));
            changes.retain(|change| !change.usual.is_direct());
        }
        if changes.extract_if(.., |change| *change.own == Link::Unstated).count() > 0 {
            self.found.push("paths that the dump does not give".to_owned());
        }
        self.lost_links(&mut changes);
        self.every_link(&mut changes);
        while let Some(device) = self.most_changed(&changes) {
            let its =
                Vec::from_iter(changes.extract_if(.., |change| change.ends.contains(&device)));
            self.found.push(self.about_device(device, &its));
        }
        for Change { ends: [a, b], own, usual } in changes {
            let (a, b) = (self.own_keys[a], self.own_keys[b]);
            self.found.push(format!("{a}-{b} is {}, not {}", own.full_name(), usual.full_name()));
        }
    }

    /// Takes out the changes of GPUs that had several links and have none.
    fn lost_links(&mut self, changes: &mut Vec<Change<'_>>) {
        let (all, name) = (self.own.gpus(), self.own.vendor.link_name());
        let is_loss = |change: &Change<'_>, gpu: &usize| {
            change.usual.is_direct() && change.ends.contains(gpu)
        };
        let mut cut_off = all.clone();
        cut_off.retain(|gpu| {
            all.iter().all(|&other| !self.own.link(*gpu, other).is_direct())
                && changes.iter().filter(|change| is_loss(change, gpu)).nth(1).is_some()
        });
        changes.retain(|change| !cut_off.iter().any(|gpu| is_loss(change, gpu)));
        if cut_off == all {
            self.found.push(format!("no GPU has {name}"));
        } else if !cut_off.is_empty() {
            self.found.push(format!("{} no {name}", self.subject(&cut_off)));
        }
    }

    /// Takes out the changes of links if all of several have changed in the same way.
    fn every_link(&mut self, changes: &mut Vec<Change<'a>>) {
        let Some(&Change { own, usual, .. }) = changes.iter().find(|change| change.own.is_direct())
        else {
            return;
        };
        let is_like = |change: &Change<'_>| (change.own, change.usual) == (own, usual);
        let links = self.own.linked_pairs(&self.own.gpus()).count();
        if links > 1 && changes.iter().filter(|change| is_like(change)).count() == links {
            changes.retain(|change| !is_like(change));
            self.found.push(format!(
                "every link is {}, not {}",
                own.full_name(),
                usual.full_name()
            ));
        }
    }

    /// The device with the most changes, if it has several.
    fn most_changed(&self, changes: &[Change<'_>]) -> Option<usize> {
        let mut counts = vec![0_usize; self.twins.len()];
        changes.iter().flat_map(|change| change.ends).for_each(|device| counts[device] += 1);
        (0..counts.len())
            .rev()
            .max_by_key(|&device| counts[device])
            .filter(|&device| counts[device] > 1)
    }

    fn about_device(&self, device: usize, changes: &[Change<'_>]) -> String {
        let other = |change: &Change<'_>| change.ends[usize::from(change.ends[0] == device)];
        let (subject, first) = (self.subject(&[device]), &changes[0]);
        let (own, usual) = (first.own.full_name(), first.usual.full_name());
        if changes.iter().all(|change| (change.own, change.usual) == (first.own, first.usual)) {
            let others = self.names(&Vec::from_iter(changes.iter().map(other)));
            return format!("{subject} {own} to {others}, not {usual}");
        }
        let (count, example) = (changes.len(), self.own_keys[other(first)]);
        format!("{subject} other paths to {count} devices, such as {own} to {example}, not {usual}")
    }

    fn bandwidths(&mut self) {
        let (own, usual) = (self.own, self.usual);
        for ((a, b), (twin_a, twin_b)) in self.matched_pairs() {
            let there = own.bandwidth(a, b).zip(usual.bandwidth(twin_a, twin_b));
            let back = own.bandwidth(b, a).zip(usual.bandwidth(twin_b, twin_a));
            let odd = there.into_iter().chain(back).find(|(own, usual)| own != usual);
            if let Some((own, usual)) = odd.filter(|_| own.link(a, b) == usual.link(twin_a, twin_b))
            {
                let (a, b) = (self.own_keys[a], self.own_keys[b]);
                self.found.push(format!("{a}-{b} has bandwidth {own}, not {usual}"));
            }
        }
        match (own.bandwidths.is_empty(), usual.bandwidths.is_empty()) {
            (true, false) => self.found.push("no bandwidth table".to_owned()),
            (false, true) if !self.is_lenient => self.found.push("a bandwidth table".to_owned()),
            _ => {}
        }
    }

    /// NUMA nodes and names. Devices that differ in the same way share a clause.
    fn facts(&mut self) {
        let mut alike: IndexMap<_, Vec<usize>> = IndexMap::new();
        for (index, (device, twin)) in self.own.devices.iter().zip(&self.twins).enumerate() {
            let Some(twin) = twin.map(|twin| &self.usual.devices[twin]) else { continue };
            let mut facts = vec![
                ("NUMA node", device.affinity.known_numa(), twin.affinity.known_numa()),
                ("name", device.real_name.as_deref(), twin.real_name.as_deref()),
            ];
            // Labels move with every other change to the NICs.
            if !self.is_lenient && self.found.is_empty() && alike.is_empty() {
                facts.push(("label", Some(&*device.label), Some(&*twin.label)));
            }
            facts.retain(|(_, own, usual)| own != usual && !(self.is_lenient && usual.is_none()));
            facts.into_iter().for_each(|fact| alike.entry(fact).or_default().push(index));
        }
        for ((what, own, usual), devices) in alike {
            let (own, usual) = (own.unwrap_or("unknown"), usual.unwrap_or("unknown"));
            let subject = match devices[..] {
                [only] => format!("{} has", self.own_keys[only]),
                _ => self.subject(&devices),
            };
            self.found.push(format!("{subject} {what} {own}, not {usual}"));
        }
    }

    /// `GPU 3 has`, or `GPUs 4-7 have`.
    fn subject(&self, devices: &[usize]) -> String {
        format!("{} {}", self.names(devices), if devices.len() == 1 { "has" } else { "have" })
    }

    fn names(&self, devices: &[usize]) -> String {
        if devices.iter().all(|&device| matches!(self.own.devices[device].role, Role::Gpu(_))) {
            let ids = fold_numbers(devices.iter().map(|&gpu| self.own.id(gpu)));
            return format!("GPU{} {ids}", if devices.len() == 1 { "" } else { "s" });
        }
        join(devices.iter().map(|&device| self.own_keys[device]), ", ")
    }
}
