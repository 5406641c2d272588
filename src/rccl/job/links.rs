//! Links between ranks. A network link is printed at both ends, and is one link here.

use super::model::Job;
use super::place::Place;
use super::ranks::Membership;
use crate::rccl::ids::CommNumber;
use crate::rccl::parse::{Direction, Link};
use crate::rccl::summary::LinkUse;

/// What one rank printed about one link.
pub(crate) struct LinkEnd<'j, 'a> {
    pub rank: &'j Membership<'a>,
    pub link: &'a Link,
    pub used: &'a LinkUse,
    pub place: Place<'a>,
}

pub(crate) struct Edge<'a> {
    pub comm: Option<CommNumber>,
    pub from: Terminal<'a>,
    pub to: Terminal<'a>,
    pub transport: &'a str,
    /// Yes only if no end goes without it.
    pub gdr: Option<bool>,
    pub channels: u32,
    pub records: u64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Terminal<'a> {
    pub rank: Option<u32>,
    pub host: Option<&'a str>,
    pub gpu: Option<u32>,
    /// A bit for each adapter, modulo 64.
    pub nics: u64,
}

impl<'a> Job<'a> {
    pub fn link_ends(&self) -> impl Iterator<Item = LinkEnd<'_, 'a>> {
        self.ranks.iter().flat_map(move |rank| {
            rank.pieces.iter().flat_map(move |piece| {
                piece.member.links.iter().map(move |(link, used)| {
                    let place = Place::in_log(self.summary, piece.log, used.tally.first_line);
                    LinkEnd { rank, link, used, place }
                })
            })
        })
    }

    /// By communicator, then by the ranks at the ends.
    pub fn edges(&self) -> impl Iterator<Item = Edge<'a>> {
        let key = |&(rank, link, _): &(&Membership<'a>, &'a Link, &LinkUse)| {
            let (own, sends) = (Some(link.rank), link.direction == Direction::Send);
            let (from, to) = if sends { (own, link.peer) } else { (link.peer, own) };
            // Outside a known communicator, the same ranks on other hosts are another link.
            let host = self.processes[rank.process].host.filter(|_| rank.comm.is_none());
            (rank.comm, from, to, link.transport.as_str(), host)
        };
        let mut ends = Vec::with_capacity(self.link_ends().count());
        ends.extend(self.link_ends().map(|end| (end.rank, end.link, end.used)));
        ends.sort_by_key(key);
        let mut ends = ends.into_iter().peekable();
        std::iter::from_fn(move || {
            let first @ (rank, link, _) = ends.next()?;
            let host = self.processes[rank.process].host;
            let own = Terminal {
                rank: Some(link.rank),
                host,
                gpu: gpu(Some(rank), link.device),
                nics: 0,
            };
            let peer = self.peer(rank, link);
            let (from, to) =
                if link.direction == Direction::Send { (own, peer) } else { (peer, own) };
            let mut edge = Edge {
                comm: rank.comm,
                from,
                to,
                transport: &link.transport,
                gdr: None,
                channels: 0,
                records: 0,
            };
            let mut channels = 0_u128;
            for (_, link, used) in [first]
                .into_iter()
                .chain(std::iter::from_fn(|| ends.next_if(|next| key(next) == key(&first))))
            {
                channels |= u128::from(used.channels[0]) | u128::from(used.channels[1]) << 64;
                edge.records += used.tally.records;
                edge.gdr = edge.gdr.into_iter().chain(link.gdr).min();
                let own =
                    if link.direction == Direction::Send { &mut edge.from } else { &mut edge.to };
                own.nics |= link.nic.map_or(0, |nic| 1 << (nic % 64));
            }
            Some(Edge { channels: channels.count_ones(), ..edge })
        })
    }

    /// The member of a communicator that has this rank in it.
    pub fn member(&self, comm: CommNumber, number: u32) -> Option<&Membership<'a>> {
        let members = &self.comms.get(comm.0)?.members;
        let found = members.binary_search_by_key(&Some(number), |&index| self.ranks[index].rank);
        found.ok().map(|at| &self.ranks[members[at]])
    }

    fn peer(&self, rank: &Membership<'a>, link: &Link) -> Terminal<'a> {
        let known = rank.comm.filter(|&comm| self.comms[comm].is_certain());
        let known = known.zip(link.peer).and_then(|(comm, peer)| self.member(comm, peer));
        let is_local = link.transport == "SHM"
            || (link.transport.starts_with("P2P/") && link.transport != "P2P/MNNVL");
        let process = known.map(|peer| peer.process).or(is_local.then_some(rank.process));
        Terminal {
            rank: link.peer,
            host: process.and_then(|process| self.processes[process].host),
            gpu: gpu(known, link.peer_device),
            nics: 0,
        }
    }
}

/// Without its init lines, a rank is known only by the `[dev]` of its records, which is CUDA's number.
fn gpu(rank: Option<&Membership<'_>>, printed: Option<u32>) -> Option<u32> {
    // No GPU has a bus id this small, so it is a decimal index that was read as hexadecimal.
    let index =
        printed.filter(|&device| device < 0x100).map(|device| device / 16 * 10 + device % 16);
    let own = rank.and_then(Membership::gpu);
    if rank.is_some_and(Membership::has_init) { own.or(index) } else { index.or(own) }
}
