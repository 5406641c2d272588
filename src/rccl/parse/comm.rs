//! The life of a communicator: `comm 0x.. rank 3 nranks 8 ... - Init COMPLETE`.

use bstr::ByteSlice;

use super::pointer::pointer;
use super::{Message, Text, number_of, text, value_of};
use crate::text::{Cursor, places_of};

/// In the order of a communicator's life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// No line says.
    #[default]
    Unknown,
    Started,
    Complete,
    Destroyed,
    Aborted,
}

const ENDINGS: [(&str, Stage); 4] = [
    (" Init START", Stage::Started),
    (" Init COMPLETE", Stage::Complete),
    (" Destroy COMPLETE", Stage::Destroyed),
    (" Abort COMPLETE", Stage::Aborted),
];

/// What tells one communicator from another. Older versions print none of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Identity {
    pub comm_id: Option<u64>,
    /// The pointer of the communicator that this one was split from.
    pub parent: Option<u64>,
    pub split_count: Option<u32>,
    pub color: Option<i64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Lifecycle {
    pub stage: Stage,
    pub pointer: u64,
    pub rank: u32,
    pub nranks: u32,
    /// The index that `nvidia-smi` uses where the line has it, else CUDA's or HIP's.
    pub gpu: Option<u32>,
    pub bus_id: Option<u64>,
    pub identity: Identity,
}

pub(super) fn lifecycle(message: &[u8]) -> Message {
    let stage = ENDINGS.iter().find(|(ending, _)| message.ends_with(ending.as_bytes()));
    let parsed = |stage| {
        let hex = |key| value_of(message, key).and_then(|mut at| pointer(&mut at));
        let (rank, nranks) = (number_of(message, "rank")?, number_of(message, "nranks")?);
        let identity = Identity {
            comm_id: hex("commId"),
            parent: hex("parent"),
            split_count: number_of(message, "splitCount")
                .or_else(|| number_of(message, "childCount")),
            color: value_of(message, "color").and_then(|mut at| at.signed()),
        };
        // Two halves of different records repeat a key.
        let is_single = places_of(" nranks ", message).count() == 1;
        (is_single && rank < nranks).then_some(Lifecycle {
            stage,
            pointer: hex("comm")?,
            rank,
            nranks,
            gpu: number_of(message, "nvmlDev").or_else(|| number_of(message, "cudaDev")),
            bus_id: value_of(message, "busId").and_then(|mut at| at.hex()),
            identity,
        })
    };
    match stage {
        Some(&(_, stage)) => parsed(stage).map_or(Message::Damaged, Message::Lifecycle),
        None if message.contains_str(" cudaDev ") && !message.contains_str(" - ") => {
            Message::Damaged
        }
        None => Message::Nothing,
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct CommDetail {
    pub pointer: Option<u64>,
    pub rank: Option<u32>,
    pub nodes: Option<u32>,
    pub channels: Option<u32>,
    pub init_seconds: Option<Text>,
}

/// The lines that give the node count, the channel count and the time that init took.
pub(super) fn detail(message: &[u8]) -> Option<CommDetail> {
    let leading_count = || Cursor::new(message).number();
    let seconds = value_of(message, "total").filter(|_| message.starts_with(b"Init timings"));
    let detail = CommDetail {
        pointer: value_of(message, "comm").and_then(|mut at| pointer(&mut at)),
        rank: number_of(message, "rank"),
        nodes: number_of(message, "nNodes"),
        channels: number_of(message, "coll channels").or_else(leading_count),
        init_seconds: seconds
            .map(|mut at| text(at.take_while(|b| b.is_ascii_digit() || b == b'.'))),
    };
    (detail.nodes.or(detail.channels).is_some() || detail.init_seconds.is_some()).then_some(detail)
}
