//! Who talks to whom: links with their transports, rings and trees.

use std::sync::Arc;

use bstr::ByteSlice;

use super::pointer::pointer;
use super::{Message, Text, text};
use crate::text::lanes::is_same;
use crate::text::{Cursor, split_around};

const P2P_KINDS: [&str; 6] =
    ["IPC", "CUMEM", "MNNVL", "direct pointer", "indirect", "common device"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Direction {
    Send,
    Receive,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Link {
    /// The rank that printed the line.
    pub rank: u32,
    /// As `peer_device`, for its own end.
    pub device: Option<u32>,
    /// None for CollNet, where the other end is the switch.
    pub peer: Option<u32>,
    /// The number in brackets after the peer, read as hexadecimal: a bus id or a device index.
    pub peer_device: Option<u32>,
    pub direction: Direction,
    pub transport: Text,
    /// None off the network, and where the record was cut before it could say.
    pub gdr: Option<bool>,
    pub nic: Option<u32>,
}

/// A whole ring, as rank 0 prints it.
#[derive(Clone, Debug)]
pub(crate) struct RingOrder {
    pub channel: u32,
    pub ranks: Arc<[u32]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RingStep {
    pub channel: u32,
    pub previous: u32,
    pub next: u32,
}

/// -1 stands for no rank, as in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TreeNode {
    pub channel: u32,
    pub parent: i32,
    pub children: [i32; 3],
}

pub(super) fn parse(message: &[u8], is_cut: bool) -> Message {
    // RCCL appends the communicator.
    let (body, suffix) = split_around(message, " comm ").unwrap_or((message, b""));
    let mut suffix = Cursor::new(suffix);
    let pointer = pointer(&mut suffix).filter(|_| suffix.skip(" "));
    let mut at = Cursor::new(body);
    let head = at.word();
    if head == b"Trees" {
        return if is_cut { Message::Damaged } else { trees(at, pointer) };
    }
    let Some(channel) = channel_number(&mut at) else { return Message::Nothing };
    at.skip_blanks();
    if let Some((ends, via)) = split_around(at.rest, " via ") {
        let link = link(Cursor::new(ends), via, is_cut && pointer.is_none());
        let is_early = head == b"Ring";
        return match link {
            Some(link) => Message::Link { link, channel, pointer, is_early },
            // The receiving side of a P2P link, which only trace builds print.
            None if ends.contains_str("<-") => Message::Nothing,
            None => Message::Damaged,
        };
    }
    let parsed = match head {
        _ if is_cut => return Message::Damaged,
        b"Channel" => return ring_order(at, channel).map_or(Message::Damaged, Message::RingOrder),
        b"Ring" => ring_step(at, channel, pointer),
        b"Tree" => tree_line(at, channel, pointer),
        _ => None,
    };
    parsed.unwrap_or(Message::Nothing)
}

/// The number of a `Channel` record, and what follows its colon.
#[inline]
pub(crate) fn split_channel(message: &[u8]) -> Option<(u32, &[u8])> {
    let mut at = Cursor::new(message);
    // Over a third of a start-up log's records come here, nearly all as `03/0 :`.
    if let [tens @ b'0'..=b'9', ones @ b'0'..=b'9', b'/', b'0'..=b'9', b' ', b':', rest @ ..] =
        at.expect("Channel ")?.rest
    {
        return Some((u32::from((tens - b'0') * 10 + (ones - b'0')), rest));
    }
    Some((channel_number(&mut at)?, at.rest))
}

/// `03 :` or `03/0 :`.
#[inline]
fn channel_number(at: &mut Cursor<'_>) -> Option<u32> {
    let channel = at.skip_blanks().number()?;
    if at.skip("/") {
        at.number::<u32>()?;
    }
    at.skip_blanks().expect(":")?;
    Some(channel)
}

/// `1[d000] -> 2[3000] [send]`, and what follows `via`.
fn link(mut at: Cursor<'_>, via: &[u8], is_cut: bool) -> Option<Link> {
    fn end(at: &mut Cursor<'_>) -> Option<(u32, Option<u32>)> {
        let rank = at.number()?;
        let device = if at.skip("[") { at.hex::<u64>().filter(|_| at.skip("]")) } else { None };
        Some((rank, device.and_then(|device| device.try_into().ok())))
    }
    let from = end(&mut at)?;
    let to = if at.skip(" -> ") { Some(end(&mut at)?) } else { None };
    let (direction, (rank, device), peer) = match at.rest.trim_ascii() {
        b"" | b"[send]" => (Direction::Send, from, to),
        b"[receive]" => (Direction::Receive, to.unwrap_or(from), to.map(|_| from)),
        _ => return None,
    };
    let (transport, gdr, nic) = transport(via, is_cut)?;
    let (peer, peer_device) = (peer.map(|end| end.0), peer.and_then(|end| end.1));
    Some(Link { rank, device, peer, peer_device, direction, transport, gdr, nic })
}

/// The transport's name, whether it uses GPU Direct RDMA, and its adapter.
fn transport(via: &[u8], is_cut: bool) -> Option<(Text, Option<bool>, Option<u32>)> {
    if via.starts_with(b"SHM") || via == b"direct shared memory" {
        return Some(("SHM".into(), None, None));
    }
    let mut parts = via.split(|&byte| byte == b'/');
    let (family, kind) = (parts.next()?, parts.next()?);
    let name = || text(&via[..family.len() + 1 + kind.len()]);
    if family != b"NET" && family != b"COLLNET" {
        let is_known = family == b"P2P" && P2P_KINDS.iter().any(|known| known.as_bytes() == kind);
        let is_capitals =
            |part: &[u8]| part.iter().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit());
        let is_stump = P2P_KINDS.iter().any(|known| known.as_bytes().starts_with(kind));
        let is_new = !is_cut && !is_stump && is_capitals(family) && is_capitals(kind);
        return (is_known || is_new).then(|| (name(), None, None));
    }
    let mut adapter = Cursor::new(parts.next()?);
    let nic = adapter.number();
    let flags = || parts.clone();
    let is_whole = !is_cut
        && nic.is_some()
        && (adapter.is_empty() || (adapter.skip("(") && adapter.rest.ends_with(b")")))
        && flags().all(|flag| flag == b"Shared");
    let has_gdr = flags().any(|flag| flag.starts_with(b"GDRDMA"));
    let nic = nic.filter(|_| !is_cut || flags().next().is_some());
    let gdr = (has_gdr || is_whole || kind == b"Socket").then_some(has_gdr);
    Some((name(), gdr, nic))
}

/// `0 2 3 1`. The library cuts a long line, and its last rank with it.
fn ring_order(mut at: Cursor<'_>, channel: u32) -> Option<RingOrder> {
    const NEAR_LINE_LIMIT: usize = 800;
    let may_be_cut = at.rest.len() > NEAR_LINE_LIMIT;
    let mut ranks = Vec::with_capacity(at.rest.len() / 2);
    while !at.skip_blanks().is_empty() {
        ranks.push(at.number()?);
    }
    // Every rank comes once, so a whole ring has no rank beyond its length.
    let is_whole = |mut ranks: Vec<u32>| {
        ranks.sort_unstable();
        ranks.iter().copied().eq(0..ranks.len() as u32)
    };
    if may_be_cut && !is_whole(ranks.clone()) {
        ranks.pop();
    }
    Some(RingOrder { channel, ranks: ranks.into() })
}

/// `1 -> 0 -> 1`.
fn ring_step(mut at: Cursor<'_>, channel: u32, pointer: Option<u64>) -> Option<Message> {
    let previous = at.number()?;
    let (rank, next) = (at.expect(" -> ")?.number()?, at.expect(" -> ")?.number()?);
    let step = RingStep { channel, previous, next };
    at.is_empty().then_some(Message::RingStep { rank, step, pointer })
}

/// `-1 -> 0 -> 1/-1/-1`: parent, self, children.
fn tree_line(mut at: Cursor<'_>, channel: u32, pointer: Option<u64>) -> Option<Message> {
    let (parent, rank) = (tree_rank(&mut at)?, at.expect(" -> ")?.number()?);
    let nodes = vec![TreeNode { channel, parent, children: children(at.expect(" -> ")?)? }];
    at.is_empty().then_some(Message::Trees { rank, nodes, pointer })
}

/// `[0] 1/-1/-1->0->-1 [1] ...`: children, self, parent. NCCL 2.7 adds `|` and the mirror image.
fn trees(mut at: Cursor<'_>, pointer: Option<u64>) -> Message {
    const NEAR_LINE_LIMIT: usize = 880;
    let may_be_cut = at.rest.len() > NEAR_LINE_LIMIT && pointer.is_none();
    let most = memchr::memchr_iter(b'[', at.rest).count();
    // Most channels have the tree of the one before.
    let mut latest: Option<(&[u8], _)> = None;
    let mut entry = || {
        let channel = at.skip_blanks().expect("[")?.number()?;
        let start = at.expect("]")?.skip_blanks().rest;
        let is_again = |(text, _): &(&[u8], _)| {
            start.get(..text.len()).is_some_and(|same| is_same(same, text))
                && start.get(text.len()).is_none_or(|&next| next == b' ')
        };
        let (text, (children, rank, parent)) = latest.filter(is_again).or_else(|| {
            let mut at = Cursor::new(start);
            let children = children(&mut at)?;
            let (rank, parent) = (at.expect("->")?.number::<u32>()?, tree_rank(at.expect("->")?)?);
            at.take_while(|byte| byte != b' ');
            Some(*latest.insert((&start[..start.len() - at.rest.len()], (children, rank, parent))))
        })?;
        at.take(text.len());
        (!may_be_cut || !at.is_empty()).then_some((rank, TreeNode { channel, parent, children }))
    };
    let Some((rank, first)) = entry() else { return Message::Nothing };
    let mut nodes = Vec::with_capacity(most);
    nodes.push(first);
    while let Some((other, node)) = entry() {
        if other != rank {
            return Message::Damaged;
        }
        nodes.push(node);
    }
    Message::Trees { rank, nodes, pointer }
}

fn children(at: &mut Cursor<'_>) -> Option<[i32; 3]> {
    Some([tree_rank(at)?, tree_rank(at.expect("/")?)?, tree_rank(at.expect("/")?)?])
}

fn tree_rank(at: &mut Cursor<'_>) -> Option<i32> {
    at.signed()?.try_into().ok()
}
