//! Draws boxes for Graphviz: GPUs on a circle, their PCIe switches and nearest NICs outside it.

use std::cmp::Reverse;
use std::f64::consts::{FRAC_PI_2, TAU};

use indexmap::IndexMap;

use super::fleet::Kind;
use super::link::Link;
use super::topology::{Topology, pairs};
use crate::text::human::counted;
use crate::text::lists::fold_hosts;
use crate::text::quote;

const NUMA_COLORS: [&str; 6] = ["#cfe8cf", "#cfe0f5", "#f7e0bd", "#e6d5f0", "#f5d0d0", "#cdecec"];
const WIDEST_LINK_COLOR: &str = "#2e7d32";
const NARROWER_LINK_COLOR: &str = "#d9822b";
/// In inches, as are all distances.
const SWITCH_DISTANCE: f64 = 1.3;
const NIC_DISTANCE: f64 = 2.5;

/// Each kind of host with the GPUs to draw, side by side. Positions are fixed, as no layout
/// engine draws a dense mesh legibly.
pub(super) fn graph(boxes: &[(&Kind<'_>, &[usize])]) -> String {
    let mut lines = vec![
        "graph topology {".to_owned(),
        "layout=neato; outputorder=edgesfirst; pad=0.3".to_owned(),
        "node [fontname=Helvetica, fontsize=11, style=filled, pin=true]".to_owned(),
        "edge [fontname=Helvetica, fontsize=9]".to_owned(),
    ];
    let mut left = 0.0;
    for (number, &(kind, gpus)) in boxes.iter().enumerate() {
        let topology = kind.topology;
        let mut gpus = gpus.to_vec();
        let islands = topology.islands(&gpus);
        let mut devices = [gpus.clone(), topology.nics()].concat();
        devices.sort_unstable();
        let mut switches = topology.clusters(&devices, Link::is_switched);
        switches.retain(|devices| gpus.contains(&devices[0]));
        let leader =
            |sets: &[Vec<usize>], gpu| sets.iter().find(|set| set.contains(&gpu)).map(|set| set[0]);
        gpus.sort_by_cached_key(|&gpu| {
            let switch = leader(&switches, gpu).unwrap_or(gpu);
            (leader(&islands, gpu).unwrap_or(switch), switch, gpu)
        });
        let (order, radius) = (&gpus[..], (gpus.len() as f64 * 0.34).max(1.4));
        let reach = radius + NIC_DISTANCE + 1.0;
        let mut picture = Picture { topology, order, number, middle: left + reach, radius, lines };
        picture.title(kind, !switches.is_empty());
        picture.gpus();
        picture.links();
        switches.iter().for_each(|devices| picture.switch(devices));
        picture.nics(&switches.concat());
        lines = picture.lines;
        left += 2.0 * reach;
    }
    lines.join("\n  ") + "\n}\n"
}

struct Picture<'a> {
    topology: &'a Topology,
    order: &'a [usize],
    number: usize,
    middle: f64,
    radius: f64,
    lines: Vec<String>,
}

impl Picture<'_> {
    fn node(&self, device: usize) -> String {
        format!("b{}d{device}", self.number)
    }

    /// `seat` counts GPUs, clockwise from the top.
    fn position(&self, seat: f64, radius: f64) -> String {
        let angle = FRAC_PI_2 - TAU * (seat + 0.5) / self.order.len() as f64;
        format!("pos=\"{:.2},{:.2}\"", self.middle + radius * angle.cos(), radius * angle.sin())
    }

    /// The classes of link in the picture, the widest first.
    fn classes(&self) -> Vec<&Link> {
        let pairs = self.topology.linked_pairs(self.order);
        let mut links: Vec<_> = pairs.map(|(a, b)| self.topology.link(a, b)).collect();
        links.sort_by_cached_key(|link| (Reverse(link.score()), link.full_name()));
        links.dedup();
        links
    }

    fn title(&mut self, kind: &Kind<'_>, has_switches: bool) {
        let pairs = counted(self.topology.linked_pairs(self.order).count(), "linked pair");
        let class = match &self.classes()[..] {
            [only] => format!(" ({})", only.full_name()),
            [wide, narrow] => {
                format!(" ({} green, {} orange)", wide.full_name(), narrow.full_name())
            }
            _ => String::new(),
        };
        let links =
            if self.topology.hides_links() { "NVLinks hidden".to_owned() } else { pairs + &class };
        let summary = format!("{}, {links}", counted(self.order.len(), "GPU"));
        let label = quote::dot(&[&fold_hosts(kind.hosts.iter().copied()), &summary]);
        let outside = match (self.topology.nics().is_empty(), has_switches) {
            (false, _) => NIC_DISTANCE,
            (true, true) => SWITCH_DISTANCE,
            (true, false) => 0.0,
        };
        let position = self.position(-0.5, self.radius + outside + 0.9);
        let style = "shape=plaintext, style=solid, fontsize=14";
        self.lines.push(format!("title{} [label={label}, {position}, {style}]", self.number));
    }

    fn gpus(&mut self) {
        let mut nodes = Vec::new();
        for (seat, &gpu) in self.order.iter().enumerate() {
            let device = &self.topology.devices[gpu];
            let affinity = &device.affinity;
            let place = (affinity.known_numa().map(|node| format!("NUMA {node}")))
                .or_else(|| affinity.known_cpus().map(|cpus| format!("CPU {cpus}")));
            if !nodes.contains(&place) {
                nodes.push(place.clone());
            }
            let color = NUMA_COLORS
                [nodes.iter().take_while(|node| **node != place).count() % NUMA_COLORS.len()];
            let label = quote::dot(&Vec::from_iter(
                [Some(device.name()), place.as_deref()].into_iter().flatten(),
            ));
            let (node, position) = (self.node(gpu), self.position(seat as f64, self.radius));
            self.lines.push(format!(
                "{node} [label={label}, {position}, shape=box, fillcolor=\"{color}\"]"
            ));
        }
    }

    fn links(&mut self) {
        let topology = self.topology;
        let widest = self.classes().first().map_or(1, |link| link.score());
        let is_dense = topology.linked_pairs(self.order).count() > self.order.len();
        let is_labelled = !is_dense || self.classes().len() > 2;
        let full_width = if is_dense && self.classes().len() == 1 { 1.2 } else { 3.0 };
        for (a, b) in topology.linked_pairs(self.order) {
            let link = topology.link(a, b);
            let color =
                if link.score() == widest { WIDEST_LINK_COLOR } else { NARROWER_LINK_COLOR };
            let width = f64::from(link.score()) / f64::from(widest) * full_width;
            let label = if is_labelled { link.full_name() } else { String::new() };
            self.lines.push(format!(
                "{} -- {} [label={}, penwidth={:.1}, color=\"{color}\", fontcolor=\"{color}\"]",
                self.node(a),
                self.node(b),
                quote::dot(&[&label]),
                width.max(0.8)
            ));
        }
    }

    /// The middle of the first run of neighbours among `seats`, which ascend.
    fn middle_of(seats: &[usize]) -> f64 {
        let run = seats.chunk_by(|a, b| a + 1 == *b).next().unwrap_or(&[0]);
        (run[0] + run[run.len() - 1]) as f64 / 2.0
    }

    fn nic_node(&mut self, nics: &[usize], seat: f64, name: &str) {
        let names = Vec::from_iter(nics.iter().map(|&nic| self.topology.devices[nic].name()));
        let (label, position) =
            (quote::dot(&names), self.position(seat, self.radius + NIC_DISTANCE));
        self.lines.push(format!("{name} [label={label}, {position}, fillcolor=\"#eeeeee\"]"));
    }

    /// One node for a tree of switches: the dump does not say how they are stacked.
    fn switch(&mut self, devices: &[usize]) {
        let seats = Vec::from_iter(
            (0..self.order.len()).filter(|&seat| devices.contains(&self.order[seat])),
        );
        let (seat, node) = (Self::middle_of(&seats), format!("b{}s{}", self.number, devices[0]));
        let is_tree = pairs(devices).any(|(a, b)| *self.topology.link(a, b) == Link::pcie("PXB"));
        let label = quote::dot(&["PCIe", if is_tree { "switches" } else { "switch" }]);
        let position = self.position(seat, self.radius + SWITCH_DISTANCE);
        let style = "shape=hexagon, margin=0, fontsize=9, fillcolor=\"#fff6cc\"";
        self.lines.push(format!("{node} [label={label}, {position}, {style}]"));
        let mut ends = Vec::from_iter(seats.iter().map(|&seat| self.node(self.order[seat])));
        let nics = &devices[seats.len()..];
        if !nics.is_empty() {
            self.nic_node(nics, seat, &format!("{node}n"));
            ends.push(format!("{node}n"));
        }
        self.lines.extend(ends.iter().map(|end| format!("{node} -- {end} [color=gray30]")));
    }

    /// NICs under no GPU's switch share a node if they are nearest together, joined to the GPUs
    /// that are closest to it.
    fn nics(&mut self, drawn: &[usize]) {
        let topology = self.topology;
        let mut users: IndexMap<Vec<usize>, Vec<(usize, &Link)>> = IndexMap::new();
        for (seat, &gpu) in self.order.iter().enumerate() {
            let Some((path, mut nics)) = topology.nearest_nics(gpu) else { continue };
            nics.retain(|nic| !drawn.contains(nic));
            if !nics.is_empty() {
                users.entry(nics).or_default().push((seat, path));
            }
        }
        for (number, (nics, mut seats)) in users.into_iter().enumerate() {
            let best = seats.iter().map(|(_, path)| path.score()).max();
            seats.retain(|(_, path)| Some(path.score()) == best);
            let node = format!("b{}n{number}", self.number);
            let middle = Self::middle_of(&Vec::from_iter(seats.iter().map(|(seat, _)| *seat)));
            self.nic_node(&nics, middle, &node);
            for (seat, path) in seats {
                let (gpu, label) = (self.node(self.order[seat]), quote::dot(&[&path.to_string()]));
                self.lines
                    .push(format!("{gpu} -- {node} [label={label}, style=dashed, color=gray50]"));
            }
        }
    }
}
