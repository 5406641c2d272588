//! Each channel's ring and tree, put together from what the ranks printed about their neighbours.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::model::Job;
use super::ranks::Membership;
use crate::rccl::ids::CommNumber;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum ShapeKind {
    Ring,
    Tree,
}

impl ShapeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ring => "ring",
            Self::Tree => "tree",
        }
    }
}

pub(crate) struct Shape {
    pub comm: Option<CommNumber>,
    pub kind: ShapeKind,
    pub channel: u32,
    /// From a rank to the next in a ring, or from a parent to its child.
    pub edges: BTreeSet<(u32, u32)>,
    /// 0 if unknown.
    nranks: u32,
}

impl Job<'_> {
    /// Calls `visit` by communicator, kind and channel. Only one communicator's are held at a time.
    pub fn each_shape<E>(&self, mut visit: impl FnMut(Shape) -> Result<(), E>) -> Result<(), E> {
        let strays =
            (0..self.ranks.len()).filter(|&index| self.ranks[index].comm.is_none()).collect();
        let comms = CommNumber::all()
            .zip(&self.comms)
            .map(|(index, comm)| (Some(index), comm.nranks, &comm.members));
        for (comm, nranks, members) in comms.chain([(None, 0, &strays)]) {
            let mut shapes = Shapes::new();
            members.iter().for_each(|&index| add_edges(&mut shapes, &self.ranks[index], nranks));
            for ((kind, channel), edges) in shapes {
                visit(Shape { comm, kind, channel, edges, nranks })?;
            }
        }
        Ok(())
    }
}

type Shapes = BTreeMap<(ShapeKind, u32), BTreeSet<(u32, u32)>>;

fn add_edges(shapes: &mut Shapes, rank: &Membership<'_>, nranks: u32) {
    let Some(own) = rank.rank else { return };
    let mut add = |kind, channel, from: u32, to: u32| {
        if from != to && (nranks == 0 || from.max(to) < nranks) {
            shapes.entry((kind, channel)).or_default().insert((from, to));
        }
    };
    for member in rank.pieces.iter().map(|piece| piece.member) {
        for order in &member.ring_orders {
            let is_whole = nranks == 0 || order.ranks.len() == nranks as usize;
            let next = order.ranks.iter().skip(1).chain(order.ranks.first().filter(|_| is_whole));
            order
                .ranks
                .iter()
                .zip(next)
                .for_each(|(&from, &to)| add(ShapeKind::Ring, order.channel, from, to));
        }
        for step in &member.ring_steps {
            add(ShapeKind::Ring, step.channel, step.previous, own);
            add(ShapeKind::Ring, step.channel, own, step.next);
        }
        for node in &member.tree_nodes {
            let known = |rank: i32| u32::try_from(rank).ok();
            known(node.parent)
                .into_iter()
                .for_each(|parent| add(ShapeKind::Tree, node.channel, parent, own));
            node.children
                .into_iter()
                .filter_map(known)
                .for_each(|child| add(ShapeKind::Tree, node.channel, own, child));
        }
    }
}

impl Shape {
    pub fn ranks(&self) -> BTreeSet<u32> {
        self.edges.iter().flat_map(|&(from, to)| [from, to]).collect()
    }

    /// Whether it has an edge for every rank; None if their number is unknown.
    pub fn is_complete(&self) -> Option<bool> {
        let edges = self.edges.len() + usize::from(self.kind == ShapeKind::Tree);
        (self.nranks > 0).then_some(edges == self.nranks as usize)
    }

    /// `0 2 3 1` for a ring, `0(1(2),8)` for a tree. `;` separates pieces that do not join.
    pub fn order(&self) -> String {
        let targets: BTreeSet<u32> = self.edges.iter().map(|&(_, to)| to).collect();
        let (inner, roots): (Vec<u32>, Vec<u32>) =
            self.ranks().into_iter().partition(|rank| targets.contains(rank));
        let (mut text, mut written) = (String::new(), BTreeSet::new());
        for start in roots.into_iter().chain(inner) {
            if written.insert(start) {
                text.push_str(if text.is_empty() { "" } else { "; " });
                self.write_from(start, &mut written, &mut text);
            }
        }
        text
    }

    /// Keeps its own stack: a chain may be as deep as the job is large.
    fn write_from(&self, start: u32, written: &mut BTreeSet<u32>, text: &mut String) {
        let [open, between, close] =
            if self.kind == ShapeKind::Ring { [" ", " ", ""] } else { ["(", ",", ")"] };
        let mut stack = vec![("", Some(start))];
        while let Some((before, rank)) = stack.pop() {
            text.push_str(before);
            let Some(rank) = rank else { continue };
            let _ = write!(text, "{rank}");
            let next = self.edges.range((rank, 0)..=(rank, u32::MAX)).map(|&(_, to)| to);
            let next: Vec<u32> = next.filter(|&to| written.insert(to)).collect();
            stack.extend((!next.is_empty()).then_some((close, None)));
            let steps = next.into_iter().enumerate().rev();
            stack.extend(
                steps.map(|(index, to)| (if index == 0 { open } else { between }, Some(to))),
            );
        }
    }
}
