//! How the library chose to move data: graph searches, algorithms, protocols and transfers.

use bstr::ByteSlice;

use super::{
    Fact, Graph, Message, PeerTransfer, Text, Transfer, Tuning, number_of, text, value_of,
};
use crate::text::Cursor;

/// By number: the spelling of tuning lines, and that of transfer lines.
const ALGORITHMS: [[&str; 2]; 7] = [
    ["TREE", "Tree"],
    ["RING", "Ring"],
    ["COLLNET_DIRECT", "CollNetDirect"],
    ["COLLNET_CHAIN", "CollNetChain"],
    ["NVLS", "NVLS"],
    ["NVLS_TREE", "NVLSTree"],
    ["PAT", "PAT"],
];
const PROTOCOLS: [[&str; 2]; 3] = [["LL", "LL"], ["LL128", "LL128"], ["SIMPLE", "Simple"]];
const IN_TUNING: usize = 0;
const IN_TRANSFER: usize = 1;

/// Takes a name, or a number that stands for one of `names`.
fn name(at: &mut Cursor<'_>, names: &[[&str; 2]], spelling: usize) -> Option<Text> {
    let word = at.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let known = Cursor::new(word).number::<usize>().and_then(|number| names.get(number));
    (!word.is_empty()).then(|| known.map_or_else(|| text(word), |name| name[spelling].into()))
}

fn fact_or_damage(fact: Option<Fact>) -> Message {
    fact.map_or(Message::Damaged, Message::Fact)
}

/// `AllReduce: 4096 Bytes -> Algo RING proto LL channel{Lo..Hi}={0..3}`, and its relatives.
pub(super) fn choice(message: &[u8]) -> Message {
    fact_or_damage(tuning(message).map(Fact::Tuning))
}

fn tuning(message: &[u8]) -> Option<Tuning> {
    let mut at = Cursor::new(message);
    let (mut op, mut mode) = (&b""[..], None);
    if !message.first()?.is_ascii_digit() {
        op = at.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if at.skip(" [") {
            mode = Some(at.take_while(|byte| byte != b']'));
            at.expect("]")?;
        }
        at.expect(": ")?;
    }
    let (op, bytes) = (text(op), at.number()?);
    at.expect(" Bytes -> ")?;
    if let Some(mode) = mode {
        let algorithm = text(&mode.to_ascii_uppercase().replace(" ", "_"));
        let protocol = if at.skip("Kernel ") { text(at.word()) } else { Text::default() };
        return Some(Tuning {
            op,
            bytes,
            algorithm,
            protocol,
            channels: number_of(at.rest, "nchannels"),
        });
    }
    let algorithm = name(at.expect("Algo ")?, &ALGORITHMS, IN_TUNING)?;
    let protocol = name(at.expect(" proto ")?, &PROTOCOLS, IN_TUNING)?;
    let mut channels = None;
    if at.skip(" channel{Lo..Hi}={") {
        let (low, high): (u32, u32) = (at.number()?, at.expect("..")?.number()?);
        at.expect("}")?;
        channels = high.checked_sub(low)?.checked_add(1);
    } else {
        at.expect(" time ")?;
    }
    Some(Tuning { op, bytes, algorithm, protocol, channels })
}

/// Any record with the keys `protocol` and `nbytes`, in any order.
pub(super) fn transfer(message: &[u8]) -> Message {
    let named = |key, names| name(&mut value_of(message, key)?, names, IN_TRANSFER);
    let Some((nbytes, protocol)) = number_of(message, "nbytes").zip(named("protocol", &PROTOCOLS))
    else {
        return Message::Nothing;
    };
    Message::Fact(Fact::Transfer(Box::new(Transfer {
        nbytes,
        protocol,
        nchannels: number_of(message, "nchannels"),
        algorithm: named("algorithm", &ALGORITHMS),
        slicesteps: number_of(message, "slicesteps"),
        nloops: number_of(message, "nloops"),
        nsteps: number_of(message, "nsteps"),
        chunksize: number_of(message, "chunksize"),
    })))
}

/// A vendor fork's `p2p : rank 0 ... send rank 1 ... recv rank 7`.
pub(super) fn peer_transfer(message: &[u8]) -> Message {
    let parsed = || {
        Some(PeerTransfer {
            rank: number_of(message, "p2p : rank")?,
            send: value_of(message, "send rank")?.signed()?,
            recv: value_of(message, "recv rank")?.signed()?,
            protocol: value_of(message, "protocol")
                .and_then(|mut at| name(&mut at, &PROTOCOLS, IN_TRANSFER)),
            channels_per_peer: number_of(message, "p2pnChannelsPerPeer"),
            channels: number_of(message, "p2pnChannels"),
            max_channels: number_of(message, "nChannelsMax"),
        })
    };
    parsed().map_or_else(|| transfer(message), |peer| Message::Fact(Fact::PeerTransfer(peer)))
}

/// `Pattern 4, crossNic 0, nChannels 12, bw 20.000000/20.000000, type NVL/PIX, sameChannels 1`.
pub(super) fn graph(message: &[u8]) -> Message {
    let Some(pattern) = number_of(message, "Pattern") else { return Message::Nothing };
    let pair = |key, is_part: fn(u8) -> bool| {
        let pair = value_of(message, key)?.take_while(|byte| byte != b',' && byte != b' ');
        pair.iter().all(|&byte| byte == b'/' || is_part(byte)).then(|| text(pair))
    };
    let in_number = |byte: u8| byte.is_ascii_digit() || byte == b'.';
    let parsed = || {
        Some(Graph {
            pattern,
            cross_nic: number_of(message, "crossNic")?,
            channels: number_of(message, "nChannels")?,
            bandwidth: pair("bw", in_number).or_else(|| pair("speed", in_number))?,
            paths: pair("type", |byte| byte.is_ascii_alphanumeric())?,
            same_channels: number_of(message, "sameChannels")?,
        })
    };
    fact_or_damage(parsed().map(Fact::Graph))
}
