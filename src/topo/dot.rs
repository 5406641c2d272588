//! Draws boxes for Graphviz: GPUs on a circle, their nearest NICs outside it.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::fleet::Kind;
use super::topology::Topology;
use crate::table::human::counted;
use crate::table::lists::fold_hosts;
use crate::table::quote;

const NUMA_COLORS: [&str; 6] = ["#cfe8cf", "#cfe0f5", "#f7e0bd", "#e6d5f0", "#f5d0d0", "#cdecec"];
const WIDEST_LINK_COLOR: &str = "#2e7d32";
const NARROWER_LINK_COLOR: &str = "#d9822b";
/// In inches, as are all distances.
const NIC_DISTANCE: f64 = 1.7;

/// Each kind of host with its GPUs in order, side by side. Positions are fixed, as no layout
/// engine draws a dense mesh legibly.
pub(super) fn graph(boxes: &[(&Kind<'_>, &[usize])]) -> String {
    let mut lines = vec![
        "graph topology {".to_owned(),
        "layout=neato; outputorder=edgesfirst; pad=0.3".to_owned(),
        "node [fontname=Helvetica, fontsize=11, style=filled, pin=true]".to_owned(),
        "edge [fontname=Helvetica, fontsize=9]".to_owned(),
    ];
    let mut left = 0.0;
    for (number, &(kind, order)) in boxes.iter().enumerate() {
        let radius = (order.len().max(kind.topology.nics().len()) as f64 * 0.28).max(1.4);
        let reach = radius + NIC_DISTANCE + 1.0;
        let mut picture =
            Picture { topology: kind.topology, order, number, middle: left + reach, radius, lines };
        picture.title(kind);
        picture.gpus();
        picture.links();
        picture.nics();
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

    /// The class of every link, if they are all alike.
    fn common_link(&self) -> Option<String> {
        let mut links =
            self.topology.linked_pairs(self.order).map(|(a, b)| self.topology.link(a, b));
        links.next().filter(|first| links.all(|link| link == *first)).map(ToString::to_string)
    }

    fn title(&mut self, kind: &Kind<'_>) {
        let pairs = counted(self.topology.linked_pairs(self.order).count(), "linked pair");
        let class = self.common_link().map(|link| format!(" ({link})")).unwrap_or_default();
        let links =
            if self.topology.hides_links { "NVLinks hidden".to_owned() } else { pairs + &class };
        let summary = format!("{}, {links}", counted(self.order.len(), "GPU"));
        let label = quote::dot(&[&fold_hosts(kind.hosts.iter().copied()), &summary]);
        let outside = if self.topology.nics().is_empty() { 0.0 } else { NIC_DISTANCE };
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
        let widest = topology.links.iter().map(|link| link.score()).max().unwrap_or(0).max(1);
        let is_dense = topology.linked_pairs(self.order).count() > self.order.len();
        let is_labelled = !is_dense || self.common_link().is_none();
        for (a, b) in topology.linked_pairs(self.order) {
            let link = topology.link(a, b);
            let color =
                if link.score() == widest { WIDEST_LINK_COLOR } else { NARROWER_LINK_COLOR };
            let width =
                f64::from(link.score()) / f64::from(widest) * if is_labelled { 3.0 } else { 1.2 };
            let label = if is_labelled { link.to_string() } else { String::new() };
            self.lines.push(format!(
                "{} -- {} [label={}, penwidth={:.1}, color=\"{color}\", fontcolor=\"{color}\"]",
                self.node(a),
                self.node(b),
                quote::dot(&[&label]),
                width.max(0.8)
            ));
        }
    }

    /// GPUs with the same nearest NICs share one node that lists them.
    fn nics(&mut self) {
        let nearest: Vec<_> =
            self.order.iter().map(|&gpu| self.topology.nearest_nics(gpu)).collect();
        let nics_at = |seat: usize| nearest[seat].as_ref().map(|(_, nics)| nics);
        for (seat, found) in nearest.iter().enumerate() {
            let Some((path, nics)) = found else { continue };
            // Only neighbours share, so that no edge crosses the circle.
            let first =
                seat - (0..seat).rev().take_while(|&other| nics_at(other) == Some(nics)).count();
            let run =
                (first..nearest.len()).take_while(|&other| nics_at(other) == Some(nics)).count();
            let first = first + (seat - first) / 2 * 2 * usize::from(run > 2);
            let node = format!("b{}n{first}", self.number);
            if first == seat {
                let is_shared = seat + 1 < nearest.len() && nics_at(seat + 1) == Some(nics);
                let position = self
                    .position(seat as f64 + 0.5 * f64::from(is_shared), self.radius + NIC_DISTANCE);
                let names =
                    Vec::from_iter(nics.iter().map(|&nic| self.topology.devices[nic].name()));
                let label = quote::dot(&names);
                self.lines
                    .push(format!("{node} [label={label}, {position}, fillcolor=\"#eeeeee\"]"));
            }
            let (gpu, label) = (self.node(self.order[seat]), quote::dot(&[&path.to_string()]));
            self.lines.push(format!("{gpu} -- {node} [label={label}, style=dashed, color=gray50]"));
        }
    }
}
