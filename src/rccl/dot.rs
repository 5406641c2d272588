//! `--dot`: each distinct ring and tree as a picture, with hosts as boxes and transports as colours.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::fmt::Write;

use super::job::{Job, ShapeKind};
use super::summary::Map;
use crate::text::lists::fold_numbers;
use crate::text::quote;

/// The first entry that a transport's name starts with gives its colour.
const COLOURS: [(&str, &str); 4] =
    [("P2P", "#1b7837"), ("SHM", "#b8860b"), ("NET/Socket", "#d7191c"), ("", "#2166ac")];

type Edges = BTreeSet<(u32, u32)>;
/// By communicator, sender and receiver: the transports' names.
type Transports = BTreeMap<(Option<usize>, u32, u32), Vec<String>>;

pub(super) fn draw(job: &Job<'_>) -> String {
    let mut transports = Transports::new();
    for edge in job.edges() {
        if let Some((from, to)) = edge.from.rank.zip(edge.to.rank) {
            let gdr = if edge.gdr == Some(true) { " GDR" } else { "" };
            transports
                .entry((edge.comm, from, to))
                .or_default()
                .push(format!("{}{gdr}", edge.transport));
        }
    }
    // Channels often repeat one another.
    let mut shapes: Map<(Option<usize>, ShapeKind, Edges), Vec<u32>> = Map::default();
    let Ok(()) = job.each_shape::<Infallible>(|shape| {
        shapes.entry((shape.comm, shape.kind, shape.edges)).or_default().push(shape.channel);
        Ok(())
    });
    let mut others: BTreeMap<Option<usize>, Edges> = BTreeMap::new();
    transports
        .keys()
        .for_each(|&(comm, from, to)| _ = others.entry(comm).or_default().insert((from, to)));
    let mut pictures = Vec::new();
    for ((comm, kind, edges), channels) in shapes {
        for &(from, to) in &edges {
            let others = others.entry(comm).or_default();
            others.remove(&(from, to));
            if kind == ShapeKind::Tree {
                others.remove(&(to, from));
            }
        }
        let title = format!("{}, channel {}", kind.name(), fold_numbers(channels));
        pictures.push(Picture { comm, title, edges, is_tree: kind == ShapeKind::Tree });
    }
    for (comm, edges) in others.into_iter().filter(|(_, edges)| !edges.is_empty()) {
        pictures.push(Picture { comm, title: "other links".to_owned(), edges, is_tree: false });
    }
    let mut dot = "digraph rccl {\n  graph [fontname=Helvetica, ranksep=0.3];\n  \
        node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica, fontsize=11, height=0.3];\n  \
        edge [fontname=Helvetica, fontsize=9];\n"
        .to_owned();
    for (index, picture) in pictures.iter().enumerate() {
        let _ = picture.write(index, job, &transports, &mut dot);
    }
    dot + "}\n"
}

struct Picture {
    comm: Option<usize>,
    title: String,
    edges: Edges,
    is_tree: bool,
}

impl Picture {
    fn write(
        &self,
        id: usize,
        job: &Job<'_>,
        transports: &Transports,
        dot: &mut String,
    ) -> std::fmt::Result {
        let comm = self.comm.map_or(String::new(), |comm| format!("comm {comm}: "));
        writeln!(
            dot,
            "  subgraph cluster_{id} {{\n    label={};",
            quote::dot(&[&(comm + &self.title)])
        )?;
        let member = |rank| job.member(self.comm?, rank);
        let mut hosts: BTreeMap<Option<&str>, BTreeSet<u32>> = BTreeMap::new();
        for rank in self.edges.iter().flat_map(|&(from, to)| [from, to]) {
            let host = member(rank).and_then(|member| job.processes[member.process].host);
            hosts.entry(host).or_default().insert(rank);
        }
        for (index, (host, ranks)) in hosts.into_iter().enumerate() {
            let label = quote::dot(&[host.unwrap_or("host unknown")]);
            writeln!(dot, "    subgraph cluster_{id}_{index} {{")?;
            writeln!(dot, "      label={label}; style=filled; color=\"#eeeeee\";")?;
            for rank in ranks {
                let gpu = member(rank).and_then(|member| member.gpu());
                let gpu = gpu.map_or(String::new(), |gpu| format!(" (GPU {gpu})"));
                writeln!(dot, "      n{id}_{rank} [label=\"{rank}{gpu}\"];")?;
            }
            writeln!(dot, "    }}")?;
        }
        for &(from, to) in &self.edges {
            let upward = || transports.get(&(self.comm, to, from)).filter(|_| self.is_tree);
            let names = transports.get(&(self.comm, from, to)).or_else(upward);
            let names: Vec<&str> = names.into_iter().flatten().map(String::as_str).collect();
            let colour = names
                .first()
                .and_then(|name| COLOURS.iter().find(|(start, _)| name.starts_with(start)));
            let (label, colour) = (quote::dot(&names), colour.map_or("#888888", |entry| entry.1));
            writeln!(
                dot,
                "    n{id}_{from} -> n{id}_{to} [label={label}, color=\"{colour}\", fontcolor=\"{colour}\"];"
            )?;
        }
        writeln!(dot, "  }}")
    }
}
