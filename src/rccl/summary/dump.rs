//! What is kept of one rank's flight-recorder dump: about ten bytes for each collective.

use super::packed::{read_change, read_number, write_change, write_number};
use crate::rccl::parse::Text;

#[derive(Clone, Default)]
pub(crate) struct Dump {
    pub rank: u32,
    pub entries: u64,
    /// When its last entry was made, in microseconds since 1970.
    pub time: u64,
    /// Each op with its element type.
    pub calls: Vec<(Text, Text)>,
    pub lanes: Vec<Lane>,
    /// By the process's own number for a group: the last work that it queued there.
    pub counters: Vec<(u32, u64)>,
    pub front: Option<Front>,
    /// The user's frame in its last entry.
    pub last_location: Option<Text>,
}

/// A rank's collectives in one process group.
#[derive(Clone, Default)]
pub(crate) struct Lane {
    pub name: Text,
    pub description: Text,
    /// Empty if the dump does not list them.
    pub members: Vec<Stride>,
    pub local_id: Option<u32>,
    /// The sequence numbers of its last collective, and of the first that has not finished.
    pub last: Option<u64>,
    pub unfinished: Option<u64>,
    pub packed: Vec<u8>,
}

/// Evenly spaced world ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Stride {
    pub first: u32,
    pub step: u32,
    pub count: u32,
}

/// The entry at which a rank stands: its first unfinished one, or else its last.
#[derive(Clone)]
pub(crate) struct Front {
    pub lane: u32,
    pub sequence: u64,
    pub call: u32,
    pub elements: u64,
    /// The other ends of a batch of sends and receives, as ranks in the group.
    pub peers: Vec<u32>,
    /// False if it was retired, as Gloo also does with one that timed out.
    pub is_unfinished: bool,
    pub location: Option<Text>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Collective {
    pub sequence: u64,
    pub call: u32,
    pub elements: u64,
    /// When it was queued, in microseconds by its host's clock.
    pub time: u64,
    /// How many microseconds it took, or 0 if that is unknown.
    pub duration: u64,
}

impl Dump {
    /// No job has more ranks.
    pub const MOST_RANKS: u32 = 1 << 21;
    pub const DEFAULT_GROUP: &str = "0";

    /// None unless it lists every group's ranks: Gloo lists one group, and does not say which.
    pub fn world_size(&self) -> Option<u64> {
        let world = self.lanes.iter().find(|lane| lane.name == Self::DEFAULT_GROUP)?;
        let are_listed = self.lanes.iter().all(|lane| !lane.members.is_empty());
        are_listed.then(|| world.members.iter().map(|stride| u64::from(stride.count)).sum())
    }
}

impl Lane {
    pub fn pack(&mut self, collectives: &[Collective]) {
        let mut before = Collective::default();
        for &now in collectives {
            write_change(&mut self.packed, before.sequence, now.sequence);
            write_change(&mut self.packed, before.time, now.time);
            for number in [now.call.into(), now.elements, now.duration] {
                write_number(&mut self.packed, number);
            }
            before = now;
        }
        self.packed.shrink_to_fit();
    }

    pub fn collectives(&self) -> impl Iterator<Item = Collective> {
        let (bytes, mut offset, mut before) = (&self.packed[..], 0, Collective::default());
        std::iter::from_fn(move || {
            before = Collective {
                sequence: read_change(bytes, &mut offset, before.sequence)?,
                time: read_change(bytes, &mut offset, before.time)?,
                call: read_number(bytes, &mut offset)?.try_into().ok()?,
                elements: read_number(bytes, &mut offset)?,
                duration: read_number(bytes, &mut offset)?,
            };
            Some(before)
        })
    }
}

impl Stride {
    /// Keeps their order.
    pub fn fold(ranks: impl Iterator<Item = u32>) -> Vec<Self> {
        let mut strides: Vec<Self> = Vec::new();
        for rank in ranks {
            match strides.last_mut() {
                Some(last) if last.count == 1 && rank > last.first => {
                    (last.step, last.count) = (rank - last.first, 2);
                }
                Some(last) if last.end() == u64::from(rank) => last.count += 1,
                _ => strides.push(Self { first: rank, step: 1, count: 1 }),
            }
        }
        strides
    }

    /// The rank that would come next.
    pub fn end(self) -> u64 {
        u64::from(self.first) + u64::from(self.step) * u64::from(self.count)
    }

    pub fn ranks(self) -> impl Iterator<Item = u32> {
        (0..self.count).map(move |index| self.first + self.step * index)
    }
}
