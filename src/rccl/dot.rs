//! `--dot`: each distinct ring and tree as a picture, with hosts as boxes and transports as colours.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::fmt::Write;

use super::findings::Inquest;
use super::job::{Job, Membership, ShapeKind};
use super::summary::Map;
use crate::rccl::ids::CommNumber;
use crate::table::Severity;
use crate::text::human::counted;
use crate::text::lists::{fold_hosts, fold_numbers};
use crate::text::quote;

/// The first entry that a transport's name starts with gives its colour.
const COLOURS: [(&str, &str); 4] =
    [("P2P", "#1b7837"), ("SHM", "#b8860b"), ("NET/Socket", "#d7191c"), ("", "#2166ac")];
const SUSPECT: &str = "fillcolor=\"#fbd0cc\", color=\"#d7191c\", penwidth=2";
/// With more, a picture has hosts for nodes, and then folds those that are alike.
const MOST_RANKS: usize = 64;
const MOST_HOSTS: usize = 24;

type Edges = BTreeSet<(u32, u32)>;
/// By communicator, sender and receiver: the transports' names.
type Transports = BTreeMap<(Option<CommNumber>, u32, u32), Vec<String>>;

struct Picture {
    comm: Option<CommNumber>,
    title: String,
    edges: Edges,
    is_tree: bool,
}

struct Canvas<'j, 'a> {
    job: &'j Job<'a>,
    transports: Transports,
    /// The code of the first finding that names a world rank, or a host and no rank.
    suspect_ranks: BTreeMap<u32, &'static str>,
    suspect_hosts: BTreeMap<&'a str, &'static str>,
    dot: String,
    has_edges: bool,
}

pub(super) struct Drawing {
    pub dot: String,
    pub has_edges: bool,
}

pub(super) fn draw<'a>(job: &Job<'a>, inquests: &[Inquest<'a>]) -> Drawing {
    let dot = "digraph rccl {\n  graph [fontname=Helvetica, ranksep=0.3];\n  \
        node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica, fontsize=11, height=0.3];\n  \
        edge [fontname=Helvetica, fontsize=9];\n"
        .to_owned();
    let (suspect_ranks, suspect_hosts) = Default::default();
    let mut canvas = Canvas {
        job,
        transports: transports(job),
        suspect_ranks,
        suspect_hosts,
        dot,
        has_edges: false,
    };
    // Where there is a cause, the other findings name its victims too.
    let last = inquests.last().into_iter();
    let findings =
        last.flat_map(|last| last.cause().map_or(&last.findings[..], std::slice::from_ref));
    for found in findings.filter(|found| found.severity != Severity::Note) {
        let (suspects, code) = (&found.suspects, found.code().name());
        suspects
            .ranks
            .iter()
            .for_each(|&rank| _ = canvas.suspect_ranks.entry(rank).or_insert(code));
        let hosts = suspects.hosts.iter().filter(|_| suspects.ranks.is_empty());
        hosts.for_each(|host| _ = canvas.suspect_hosts.entry(host).or_insert(code));
    }
    let mut drawn = BTreeSet::new();
    for (id, picture) in pictures(job, &canvas.transports).iter().enumerate() {
        let _ = if picture.ranks().len() <= MOST_RANKS {
            canvas.draw_ranks(id, picture)
        } else {
            canvas.draw_hosts(id, picture, &mut drawn)
        };
    }
    Drawing { dot: canvas.dot + "}\n", has_edges: canvas.has_edges }
}

fn transports(job: &Job<'_>) -> Transports {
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
    transports
}

fn pictures(job: &Job<'_>, transports: &Transports) -> Vec<Picture> {
    // Channels often repeat one another.
    let mut shapes: Map<(Option<CommNumber>, ShapeKind, Edges), Vec<u32>> = Map::default();
    let Ok(()) = job.each_shape::<Infallible>(|shape| {
        shapes.entry((shape.comm, shape.kind, shape.edges)).or_default().push(shape.channel);
        Ok(())
    });
    let mut others: BTreeMap<Option<CommNumber>, Edges> = BTreeMap::new();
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
    pictures
}

impl Picture {
    fn ranks(&self) -> BTreeSet<u32> {
        self.edges.iter().flat_map(|&(from, to)| [from, to]).collect()
    }
}

/// By sender and receiver: the transports' names.
type HostEdges<'a> = BTreeMap<(&'a str, &'a str), BTreeSet<String>>;

impl<'j, 'a> Canvas<'j, 'a> {
    fn member(&self, picture: &Picture, rank: u32) -> Option<&'j Membership<'a>> {
        self.job.member(picture.comm?, rank)
    }

    fn host(&self, picture: &Picture, rank: u32) -> &'a str {
        self.member(picture, rank)
            .and_then(|member| self.job.processes[member.process].host)
            .unwrap_or("host unknown")
    }

    fn by_host(&self, picture: &Picture) -> BTreeMap<&'a str, Vec<u32>> {
        let mut hosts = BTreeMap::<_, Vec<_>>::new();
        picture
            .ranks()
            .into_iter()
            .for_each(|rank| hosts.entry(self.host(picture, rank)).or_default().push(rank));
        hosts
    }

    fn charge(&self, picture: &Picture, rank: u32) -> Option<&'static str> {
        self.suspect_ranks.get(&self.member(picture, rank)?.world_rank?).copied()
    }

    fn names(&self, picture: &Picture, (from, to): (u32, u32)) -> Vec<String> {
        let upward = || self.transports.get(&(picture.comm, to, from)).filter(|_| picture.is_tree);
        self.transports.get(&(picture.comm, from, to)).or_else(upward).cloned().unwrap_or_default()
    }

    fn open(&mut self, id: usize, picture: &Picture, remark: &str) -> std::fmt::Result {
        let comm = picture.comm.map_or(String::new(), |comm| format!("comm {comm}: "));
        writeln!(
            self.dot,
            "  subgraph cluster_{id} {{\n    label={};",
            quote::dot(&[&(comm + &picture.title + remark)])
        )
    }

    fn edge(
        &mut self,
        id: usize,
        (from, to): (impl std::fmt::Display, impl std::fmt::Display),
        names: &[String],
    ) -> std::fmt::Result {
        self.has_edges = true;
        let colour = names
            .first()
            .and_then(|name| COLOURS.iter().find(|(start, _)| name.starts_with(start)));
        let (label, colour) = (
            quote::dot(&Vec::from_iter(names.iter().map(String::as_str))),
            colour.map_or("#888888", |entry| entry.1),
        );
        writeln!(
            self.dot,
            "    n{id}_{from} -> n{id}_{to} [label={label}, color=\"{colour}\", fontcolor=\"{colour}\"];"
        )
    }

    fn node(
        &mut self,
        name: std::fmt::Arguments<'_>,
        label: &str,
        charge: Option<&str>,
    ) -> std::fmt::Result {
        match charge {
            Some(charge) => writeln!(
                self.dot,
                "      {name} [label={}, {SUSPECT}];",
                quote::dot(&[label, charge])
            ),
            None => writeln!(self.dot, "      {name} [label={}];", quote::dot(&[label])),
        }
    }

    fn draw_ranks(&mut self, id: usize, picture: &Picture) -> std::fmt::Result {
        self.open(id, picture, "")?;
        for (index, (host, ranks)) in self.by_host(picture).into_iter().enumerate() {
            let charge = self.suspect_hosts.get(host).copied();
            let label = quote::dot(&Vec::from_iter([host].into_iter().chain(charge)));
            writeln!(self.dot, "    subgraph cluster_{id}_{index} {{")?;
            writeln!(
                self.dot,
                "      label={label}; style=filled; color=\"{}\";",
                if charge.is_some() { "#fbd0cc" } else { "#eeeeee" }
            )?;
            let members = Vec::from_iter(ranks.iter().map(|&rank| self.member(picture, rank)));
            // A rank that sees only its own GPU calls it number 0.
            let has_own_numbers =
                BTreeSet::from_iter(members.iter().map(|member| member.and_then(Membership::gpu)))
                    .len()
                    == ranks.len();
            for (rank, member) in ranks.into_iter().zip(members) {
                let bus_id = member
                    .and_then(|member| member.find(|own| own.bus_id))
                    .filter(|_| !has_own_numbers);
                let label = match (bus_id, member.and_then(Membership::gpu)) {
                    (Some(bus_id), _) => format!("{rank} (bus {bus_id:x})"),
                    (None, Some(gpu)) => format!("{rank} (GPU {gpu})"),
                    (None, None) => rank.to_string(),
                };
                self.node(format_args!("n{id}_{rank}"), &label, self.charge(picture, rank))?;
            }
            writeln!(self.dot, "    }}")?;
        }
        for &edge in &picture.edges {
            self.edge(id, edge, &self.names(picture, edge))?;
        }
        writeln!(self.dot, "  }}")
    }

    /// Channels differ mostly within hosts, so a picture that is already in `drawn` is left out.
    fn draw_hosts(
        &mut self,
        id: usize,
        picture: &Picture,
        drawn: &mut BTreeSet<(Option<CommNumber>, HostEdges<'a>)>,
    ) -> std::fmt::Result {
        let mut edges = HostEdges::new();
        for &(from, to) in &picture.edges {
            edges
                .entry((self.host(picture, from), self.host(picture, to)))
                .or_default()
                .extend(self.names(picture, (from, to)));
        }
        edges.retain(|(from, to), _| from != to);
        if !drawn.insert((picture.comm, edges.clone())) {
            return Ok(());
        }
        let hosts = self.by_host(picture);
        let charge = |(&host, ranks): (&&'a str, &Vec<u32>)| {
            let accused = Vec::from_iter(
                ranks.iter().copied().filter(|&rank| self.charge(picture, rank).is_some()),
            );
            let of_ranks = accused
                .first()
                .and_then(|&rank| self.charge(picture, rank))
                .map(|code| format!("{code}: rank {}", fold_numbers(accused)));
            Some((host, of_ranks.or(self.suspect_hosts.get(host).map(|code| (*code).to_owned()))?))
        };
        let charges = BTreeMap::from_iter(hosts.iter().filter_map(charge));
        let nodes = fold(&hosts, &edges, &charges);
        self.open(
            id,
            picture,
            &format!(
                ", {} on {}",
                counted(picture.ranks().len(), "rank"),
                counted(hosts.len(), "host")
            ),
        )?;
        let mut node_of = BTreeMap::new();
        for (index, members) in nodes.iter().enumerate() {
            node_of.extend(members.iter().map(|host| (*host, index)));
            let label = quote::excerpt(fold_hosts(members.iter().copied()).as_bytes(), 48);
            let label = if members.len() > 1 {
                format!("{label} ({})", counted(members.len(), "host"))
            } else {
                label
            };
            let charge = charges.get(members[0]).map(|charge| {
                if members.len() > 1 { charge.split(':').next().unwrap_or(charge) } else { charge }
            });
            self.node(format_args!("n{id}_{index}"), &label, charge)?;
        }
        let mut folded = BTreeMap::<_, BTreeSet<String>>::new();
        edges.into_iter().for_each(|((from, to), names)| {
            folded.entry((node_of[from], node_of[to])).or_default().extend(names)
        });
        for (edge, names) in folded {
            self.edge(id, edge, &Vec::from_iter(names))?;
        }
        writeln!(self.dot, "  }}")
    }
}

/// The hosts of each node. Of many, only suspects and their neighbours keep a node each, and the
/// rest share one for each set of transports.
fn fold<'a>(
    hosts: &BTreeMap<&'a str, Vec<u32>>,
    edges: &HostEdges<'a>,
    charges: &BTreeMap<&'a str, String>,
) -> Vec<Vec<&'a str>> {
    let mut transports = BTreeMap::<&str, BTreeSet<&String>>::new();
    let mut of_note = BTreeSet::from_iter(charges.keys().copied());
    for (&(from, to), names) in edges {
        [from, to].into_iter().for_each(|host| transports.entry(host).or_default().extend(names));
        if charges.contains_key(from) || charges.contains_key(to) {
            of_note.extend([from, to]);
        }
    }
    let mut nodes = Map::<_, Vec<&str>>::default();
    for &host in hosts.keys() {
        let is_alone =
            hosts.len() <= MOST_HOSTS || of_note.len() <= MOST_HOSTS && of_note.contains(host);
        nodes
            .entry((is_alone.then_some(host), charges.contains_key(host), transports.get(host)))
            .or_default()
            .push(host);
    }
    nodes.into_values().collect()
}
