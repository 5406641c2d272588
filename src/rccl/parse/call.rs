//! Call records: `AllReduce: opCount 1e7 sendbuff 0x.. count 18816 datatype 7 op 0 root 0 ...`.

use std::hash::{Hash, Hasher};

use super::Text;
use super::pointer::{fast_pointer, pointer};
use crate::text::Cursor;
use crate::text::lanes::is_same;

/// Name and size of each element type, by its number in the log.
const DATATYPES: [(&str, u8); 12] = [
    ("int8", 1),
    ("uint8", 1),
    ("int32", 4),
    ("uint32", 4),
    ("int64", 8),
    ("uint64", 8),
    ("float16", 2),
    ("float32", 4),
    ("float64", 8),
    ("bfloat16", 2),
    ("fp8e4m3", 1),
    ("fp8e5m2", 1),
];
/// Numbers past the last are handles that differ from rank to rank, so all count as `user`.
const REDUCTIONS: [&str; 6] = ["sum", "prod", "max", "min", "avg", "user"];

/// What must be the same on every rank that takes part in a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Call<Op = Text> {
    pub op: Op,
    pub datatype: u8,
    pub count: u64,
    pub redop: u8,
    /// 0 for Send and Recv, whose peers would multiply the distinct calls.
    pub root: u32,
    pub nranks: u32,
}

impl<Op: AsRef<[u8]>> Hash for Call<Op> {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // The ends of the name tell the usual ones apart, at less cost than all of it.
        let name = self.op.as_ref();
        let first = name.first().copied().unwrap_or(0);
        let small = u32::from_le_bytes([first, name.len() as u8, self.datatype, self.redop]);
        hasher.write_u64(self.count);
        hasher.write_u64(u64::from(small) << 32 | u64::from(self.nranks ^ self.root << 16));
    }
}

impl indexmap::Equivalent<Call> for Call<&[u8]> {
    #[inline]
    fn equivalent(&self, kept: &Call) -> bool {
        self.with_op(()) == kept.with_op(()) && is_same(self.op, kept.op.as_bytes())
    }
}

impl<Op> Call<Op> {
    #[inline]
    pub fn with_op<Other>(&self, op: Other) -> Call<Other> {
        let &Self { datatype, count, redop, root, nranks, .. } = self;
        Call { op, datatype, count, redop, root, nranks }
    }
}

impl Call {
    /// The count of a call that holds the place of an all-to-all, whose size may differ by rank.
    pub const ANY_COUNT: u64 = u64::MAX;

    /// The op without the prefix of MSCCL or MSCCL++.
    pub fn plain_op(&self) -> &str {
        let prefixes = ["mscclFunc", "mscclpp_nccl"];
        prefixes.iter().find_map(|prefix| self.op.strip_prefix(prefix)).unwrap_or(&self.op)
    }

    pub fn is_collective(&self) -> bool {
        !is_point_to_point(self.op.as_bytes())
    }

    pub fn is_all_to_all(&self) -> bool {
        self.plain_op().get(..8).is_some_and(|start| start.eq_ignore_ascii_case("alltoall"))
    }

    pub fn has_root(&self) -> bool {
        matches!(self.plain_op(), "Broadcast" | "Reduce" | "Gather" | "Scatter")
    }

    pub fn reduction(&self) -> Option<&'static str> {
        REDUCTIONS.get(usize::from(self.redop)).copied().filter(|_| self.op.contains("Reduce"))
    }

    pub fn datatype_name(&self) -> String {
        let known = DATATYPES.get(usize::from(self.datatype));
        known.map_or_else(|| format!("type{}", self.datatype), |(name, _)| (*name).to_owned())
    }

    /// Count x element size; None for a type that we do not know.
    pub fn bytes(&self) -> Option<u128> {
        let (_, size) = DATATYPES.get(usize::from(self.datatype))?;
        Some(u128::from(self.count) * u128::from(*size))
    }

    /// The whole buffer: for some ops, the count is only one rank's share of it.
    pub fn buffer_bytes(&self) -> Option<u128> {
        let is_share = self.is_all_to_all()
            || matches!(self.plain_op(), "AllGather" | "ReduceScatter" | "Gather" | "Scatter");
        Some(self.bytes()? * u128::from(if is_share { self.nranks } else { 1 }))
    }
}

/// `AllReduce of 512 bfloat16 (sum)`.
impl std::fmt::Display for Call {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.op)?;
        if self.count != Self::ANY_COUNT {
            write!(formatter, " of {} {}", self.count, self.datatype_name())?;
        }
        if let Some(reduction) = self.reduction() {
            write!(formatter, " ({reduction})")?;
        }
        if self.has_root() {
            write!(formatter, " with root {}", self.root)?;
        }
        Ok(())
    }
}

fn is_point_to_point(op: &[u8]) -> bool {
    op.ends_with(b"Send") || op.ends_with(b"Recv") || op.ends_with(b"Signal")
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CallRecord<'a> {
    pub call: Call<&'a [u8]>,
    pub op_count: u64,
    pub pointer: u64,
    /// RCCL's `globalrank`, which despite its name is the rank in this communicator.
    pub rank: Option<u32>,
    /// Whether the record stops or turns to other text after the fields that matter.
    pub has_broken_tail: bool,
}

/// The middle of a call record. The next record, from another rank, tends to repeat it.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a> {
    text: &'a [u8],
    count: u64,
    datatype: u8,
    redop: u8,
    root: u32,
}

impl<'a> Arguments<'a> {
    fn parse(mut at: Cursor<'a>) -> Option<Self> {
        let start = at.rest;
        if at.skip(" acc ") {
            fast_pointer(&mut at)?;
        }
        let count = at.expect(" count ")?.number()?;
        let datatype = at.expect(" datatype ")?.number()?;
        let redop = at.expect(" op ")?.number()?;
        let root = at.expect(" root ")?.number()?;
        at.expect(" comm ")?;
        Some(Self { text: &start[..start.len() - at.rest.len()], count, datatype, redop, root })
    }
}

impl<'a> CallRecord<'a> {
    /// The layouts that NCCL and RCCL print, to the byte. Anything else is left to `parse`.
    ///
    /// `text` runs on past the record. Returns the length of the message too.
    #[inline(always)]
    pub(super) fn parse_fast(
        text: &'a [u8],
        recent: &mut Option<Arguments<'a>>,
    ) -> Option<(Self, usize)> {
        let mut at = Cursor::new(text);
        let op = usual_op(&mut at)?;
        let op_count = at.expect(" opCount ")?.hex()?;
        fast_pointer(at.expect(" sendbuff ")?)?;
        fast_pointer(at.expect(" recvbuff ")?)?;
        let arguments = match *recent {
            Some(recent)
                if is_same(at.rest.get(..recent.text.len()).unwrap_or_default(), recent.text) =>
            {
                recent
            }
            _ => *recent.insert(Arguments::parse(at)?),
        };
        let Arguments { count, datatype, redop, root, .. } = arguments;
        at.rest = &at.rest[arguments.text.len()..];
        let pointer = fast_pointer(&mut at)?;
        let nranks = at.expect(" [nranks=")?.number()?;
        fast_pointer(at.expect("] stream ")?)?;
        let mut rank = None;
        if at.skip(" task ") {
            at.number::<u64>()?;
            rank = Some(at.expect(" globalrank ")?.number().filter(|&rank| rank < nranks)?);
        }
        let call = Call { op, datatype, count, redop, root, nranks }.checked()?;
        let record = Self { call, op_count, pointer, rank, has_broken_tail: false };
        at.rest.starts_with(b"\n").then_some((record, text.len() - at.rest.len()))
    }

    /// Takes any spacing, any op and new keys at the end. The keys that matter must come once
    /// and in order: two halves of different records seldom do.
    pub fn parse(message: &'a [u8]) -> Option<Self> {
        let mut at = Cursor::new(message);
        let op = at.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        at.expect(":").filter(|_| !op.is_empty())?;
        let op_count = field(&mut at, "opCount", Cursor::hex)?;
        field(&mut at, "sendbuff", pointer)?;
        field(&mut at, "recvbuff", pointer)?;
        field(&mut at, "acc", pointer);
        let count = field(&mut at, "count", Cursor::number)?;
        let datatype = field(&mut at, "datatype", Cursor::number)?;
        let redop: u32 = field(&mut at, "op", Cursor::number)?;
        let root = field(&mut at, "root", Cursor::signed)?;
        let comm = field(&mut at, "comm", pointer)?;
        let nranks = at.skip_blanks().expect("[nranks=")?.number()?;
        // The bracket alone could be the end of someone's `[dev]`.
        if !at.expect("]")?.skip_blanks().rest.starts_with(b"s") {
            return None;
        }
        let (redop, root) = (redop.try_into().unwrap_or(u8::MAX), root.try_into().unwrap_or(0));
        let call = Call { op, datatype, count, redop, root, nranks }.checked()?;
        let tail = tail(at, nranks);
        let (rank, has_broken_tail) = (tail.flatten(), tail.is_none());
        Some(Self { call, op_count, pointer: comm, rank, has_broken_tail })
    }
}

impl Call<&[u8]> {
    #[inline(always)]
    fn checked(mut self) -> Option<Self> {
        self.redop = self.redop.min(REDUCTIONS.len() as u8 - 1);
        if self.root != 0 && is_point_to_point(self.op) {
            self.root = 0;
        }
        // RCCL 2.28 prints a count from 2^31 up as a negative number, which fails to parse.
        (self.nranks > 0 && self.count != Call::ANY_COUNT).then_some(self)
    }
}

/// The rank, if the rest of a record gives one. None if the rest is damaged.
fn tail(mut at: Cursor<'_>, nranks: u32) -> Option<Option<u32>> {
    field(&mut at, "stream", pointer)?;
    let mut rank = None;
    while !at.is_empty() {
        let (key, value) = (at.word(), at.word());
        if value.is_empty() || !key.iter().all(u8::is_ascii_alphabetic) {
            return None;
        } else if key == b"globalrank" {
            let mut value = Cursor::new(value);
            rank = Some(value.number().filter(|&rank| rank < nranks && value.is_empty())?);
        }
    }
    Some(rank)
}

/// Takes `key value`, where `parse` must use up the value.
fn field<'a, T>(
    at: &mut Cursor<'a>,
    key: &str,
    parse: impl FnOnce(&mut Cursor<'a>) -> Option<T>,
) -> Option<T> {
    let mut ahead = *at;
    let mut value = (ahead.word() == key.as_bytes()).then(|| Cursor::new(ahead.word()))?;
    let parsed = parse(&mut value).filter(|_| value.is_empty())?;
    *at = ahead;
    Some(parsed)
}

/// Takes the name and colon of a common op, at less cost than looking for the colon.
#[inline]
fn usual_op<'a>(at: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let start = at.rest;
    let is_usual = at.skip("AllReduce:")
        || at.skip("AllGather:")
        || at.skip("ReduceScatter:")
        || at.skip("Broadcast:")
        || at.skip("Send:")
        || at.skip("Recv:");
    is_usual.then(|| &start[..start.len() - at.rest.len() - 1])
}
