//! A chain: fragments that one loop could move.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use compact_str::CompactString;

use super::nest::{Loop, Nest, Sequence, Series, Term};
use super::syntax::dimensions;

/// Any two points lie on a line.
const FEWEST_FOR_LOOP: u64 = 3;
/// The channel, the source and the target.
pub(super) const IDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ChainKind {
    ExtractToInsert,
    ExtractToSend,
    ReceiveToInsert,
    InsertRun,
    ExtractToConcat,
    ConcatRun,
}

impl ChainKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::ExtractToInsert => "extract_to_insert",
            Self::ExtractToSend => "extract_to_send",
            Self::ReceiveToInsert => "receive_to_insert",
            Self::InsertRun => "insert_run",
            Self::ExtractToConcat => "extract_to_concat",
            Self::ConcatRun => "concat_run",
        }
    }

    /// Whether its fragments may be made in any way.
    pub fn is_run(self) -> bool {
        matches!(self, Self::InsertRun | Self::ConcatRun)
    }

    pub fn is_concat(self) -> bool {
        matches!(self, Self::ExtractToConcat | Self::ConcatRun)
    }
}

/// All of a slice but its offsets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub whole_type: String,
    pub part_type: String,
    /// The sizes, then the strides. None is known only at run time.
    pub extents: Vec<Option<i64>>,
    /// Whether what is written there is combined with the old values, and does not replace them.
    pub combines: bool,
}

impl Shape {
    pub fn rank(&self) -> usize {
        self.extents.len() / 2
    }

    pub fn unknowns(&self) -> usize {
        self.extents.iter().filter(|extent| extent.is_none()).count()
    }
}

/// The first fragment's slice of the tensor that is read or written.
#[derive(Clone, Debug)]
pub(super) struct Side {
    pub name: CompactString,
    pub shape: Arc<Shape>,
    /// The names of the shape's unknown extents.
    pub unknowns: Box<[CompactString]>,
}

impl Side {
    /// The sizes and the strides, as they are written, with `between` between those of each.
    pub fn extents(&self, between: &str) -> [CompactString; 2] {
        let (mut names, mut digits) = (self.unknowns.iter(), itoa::Buffer::new());
        let (sizes, strides) = self.shape.extents.split_at(self.shape.rank());
        [sizes, strides].map(|extents| {
            let mut list = CompactString::default();
            for extent in extents {
                list.push_str(if list.is_empty() { "" } else { between });
                list.push_str(match extent {
                    Some(number) => digits.format(*number),
                    None => names.next().map_or("", |name| name),
                });
            }
            list
        })
    }

    pub fn has_unit_strides(&self) -> bool {
        self.shape.extents[self.shape.rank()..].iter().all(|stride| *stride == Some(1))
    }
}

/// How the points move. Most chains of one fragment never get a second, so this comes apart.
#[derive(Clone, Debug)]
struct Motion {
    series: Vec<Series>,
    nest: Nest,
    /// A run has a loop even if what it reads has none.
    nest_without_reads: Option<Nest>,
}

/// A point is a fragment's write offsets, then its ids, then its read offsets.
#[derive(Clone, Debug)]
pub(super) struct Chain {
    pub kind: ChainKind,
    pub fragments: u64,
    pub first_line: u64,
    pub last_line: u64,
    /// That of its deepest insert; 0 if it has none.
    pub depth: u64,
    pub read: Option<Side>,
    pub write: Option<Side>,
    /// The type that is sent or received.
    pub payload_type: Option<Arc<str>>,
    pub has_same_sizes: bool,
    /// Whether it takes turns with another chain at writing what may be the same places.
    pub is_entangled: bool,
    pub start: Box<[Term]>,
    motion: Option<Box<Motion>>,
    /// Each point and its unknown extents, while they may name resources that are yet to come.
    #[expect(clippy::box_collection, reason = "few chains have any")]
    pub unresolved: Option<Box<Vec<Box<[Term]>>>>,
    /// Its `hash_looks` when it was found, if chains like it are counted and not kept.
    pub likeness: Option<u64>,
    /// How many such chains it stands for, besides itself.
    pub twins: u64,
    pub function: Option<Arc<str>>,
    /// As written, until the end of the dump, when its aliases are known.
    pub location: Option<CompactString>,
    /// An index into the summary's dumps.
    pub dump: usize,
}

impl Chain {
    /// A chain that is yet to be told of its first fragment, which is at `start`.
    pub fn new(kind: ChainKind, read: Option<Side>, write: Option<Side>, start: &[Term]) -> Self {
        Self {
            kind,
            fragments: 0,
            first_line: u64::MAX,
            last_line: 0,
            depth: 0,
            read,
            write,
            payload_type: None,
            has_same_sizes: true,
            is_entangled: false,
            start: start.into(),
            motion: None,
            unresolved: None,
            likeness: None,
            twins: 0,
            function: None,
            location: None,
            dump: 0,
        }
    }

    pub fn push(&mut self, point: &[Term], lines: (u64, u64), depth: u64) {
        self.fragments += 1;
        (self.first_line, self.last_line) = (self.first_line.min(lines.0), lines.1);
        self.depth = self.depth.max(depth);
        if self.fragments == 1 {
            return;
        }
        let unread = self.id_axes().end;
        let (start, point) = (&self.start, &point[..self.start.len()]);
        if let Some(motion) = &mut self.motion {
            motion.series.iter_mut().zip(point).for_each(|(series, term)| series.push(*term));
        }
        let motion = self.motion.get_or_insert_with(|| {
            Box::new(Motion {
                series: start.iter().zip(point).map(|(a, b)| Series::new(*a, *b)).collect(),
                nest: Nest::default(),
                nest_without_reads: self.kind.is_run().then(Nest::default),
            })
        });
        motion.nest.push(start, point);
        if let Some(nest) = &mut motion.nest_without_reads {
            nest.push(&start[..unread], &point[..unread]);
        }
    }

    /// For a run whose fragments do not all come from one tensor in one way.
    pub fn forget_reads(&mut self) {
        let unread = self.id_axes().end;
        self.read = None;
        self.start = self.start[..unread].into();
        if let Some(motion) = &mut self.motion {
            motion.series.truncate(unread);
            motion.nest = motion.nest_without_reads.take().unwrap_or_default();
        }
    }

    /// Call it after the last fragment.
    pub fn close(&mut self) {
        let is_run = self.kind.is_run() && self.read.is_some();
        if is_run && self.unresolved.is_none() && self.loops().is_none() {
            self.forget_reads();
        }
    }

    /// Fits the loops again, with the `number` of each term that stood for a resource's element.
    pub fn resolve(&mut self, number: impl Fn(Term) -> Option<i64>) {
        let Some(points) = self.unresolved.take() else { return };
        let (reads, lines) = (self.read_axes(), (self.first_line, self.last_line));
        let lengths =
            self.source_type().and_then(|name| dimensions(name.as_bytes())).unwrap_or_default();
        // A negative start counts from the end.
        let resolved = |(axis, &term): (usize, &Term)| {
            let length = axis.checked_sub(reads.start).and_then(|axis| *lengths.get(axis)?);
            let start = number(term).map(|start| {
                if start < 0 { start.saturating_add(length.unwrap_or(0)) } else { start }
            });
            start.and_then(Term::known).unwrap_or(term)
        };
        (self.fragments, self.motion) = (0, None);
        for point in points.iter() {
            let point: Box<_> = point.iter().take(reads.end).enumerate().map(resolved).collect();
            if self.fragments == 0 {
                self.start.clone_from(&point);
            }
            self.push(&point, lines, 0);
        }
        self.close();
        let mut strides = points.iter().map(|point| {
            point.iter().skip(reads.end).map(|term| number(*term)).collect::<Option<Vec<_>>>()
        });
        if let Some(Some(first)) = strides.next()
            && let Some(read) = self
                .read
                .as_mut()
                .filter(|read| !first.is_empty() && read.shape.unknowns() == first.len())
            && strides.all(|other| other.as_ref() == Some(&first))
        {
            let mut known = first.into_iter();
            let extents =
                read.shape.extents.iter().map(|extent| extent.or_else(|| known.next())).collect();
            read.shape = Arc::new(Shape { extents, ..Shape::clone(&read.shape) });
            self.has_same_sizes = true;
        }
    }

    pub fn write_axes(&self) -> Range<usize> {
        0..self.write.as_ref().map_or(0, |side| side.shape.rank())
    }

    pub fn id_axes(&self) -> Range<usize> {
        let start = self.write_axes().end;
        start..start + IDS
    }

    pub fn read_axes(&self) -> Range<usize> {
        self.id_axes().end..self.start.len()
    }

    /// The offsets written, or those read if nothing is.
    pub fn row_axes(&self) -> Range<usize> {
        if self.write.is_some() { self.write_axes() } else { self.read_axes() }
    }

    /// None for a chain of one fragment, and for an id that its ops lack.
    pub fn series(&self, axis: usize) -> Option<&Series> {
        let series = self.motion.as_ref()?.series.get(axis)?;
        (self.start[axis] != Term::ABSENT || series.varies()).then_some(series)
    }

    /// The least regular among the axes that vary, or among all if none does.
    pub fn sequence(&self, axes: Range<usize>) -> Option<Sequence> {
        let all = axes.filter_map(|axis| self.series(axis));
        let varying = all.clone().filter(|series| series.varies());
        varying.map(Series::sequence).max().or_else(|| all.map(Series::sequence).max())
    }

    /// The nest that replaces the chain, outermost first.
    pub fn loops(&self) -> Option<Vec<&Loop>> {
        let motion = self.motion.as_ref().filter(|_| self.fragments >= FEWEST_FOR_LOOP)?;
        motion.nest.loops().filter(|_| !motion.series.iter().any(|series| series.has_unknown_step))
    }

    pub fn fragment_type(&self) -> Option<&str> {
        let side = match self.kind {
            ChainKind::ReceiveToInsert if self.payload_type.is_some() => {
                return self.payload_type.as_deref();
            }
            ChainKind::ExtractToInsert | ChainKind::ExtractToSend | ChainKind::ExtractToConcat => {
                &self.read
            }
            _ => &self.write,
        };
        side.as_ref().map(|side| side.shape.part_type.as_str())
    }

    pub fn combines(&self) -> bool {
        self.write.as_ref().is_some_and(|side| side.shape.combines)
    }

    pub fn dest_type(&self) -> Option<&str> {
        let written = self.write.as_ref().map(|side| side.shape.whole_type.as_str());
        written.or(self.payload_type.as_deref()).or(self.fragment_type())
    }

    pub fn source_type(&self) -> Option<&str> {
        self.read.as_ref().map(|side| side.shape.whole_type.as_str())
    }

    /// The same for chains of one function that differ only in their values, as in unrolled layers.
    pub fn hash_looks(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.dump, &self.function, self.kind, self.fragments, self.has_same_sizes)
            .hash(&mut hasher);
        [&self.read, &self.write]
            .map(|side| side.as_ref().map(|side| &side.shape))
            .hash(&mut hasher);
        self.start.iter().for_each(|term| term.number().hash(&mut hasher));
        self.loops().iter().flatten().for_each(|level| level.steps.hash(&mut hasher));
        hasher.finish()
    }

    /// What the fragments have in common, spelt as users of `spat`'s own report script know it.
    pub fn signature(&self) -> String {
        let [part, dest, source] = [self.fragment_type(), self.dest_type(), self.source_type()]
            .map(Option::unwrap_or_default);
        let extents = |side: &Option<Side>, between| {
            side.as_ref().map(|side| side.extents(between)).unwrap_or_default()
        };
        let ([read_sizes, _], [sizes, strides]) =
            (extents(&self.read, ", "), extents(&self.write, ","));
        let name = self.read.as_ref().map_or("", |side| &side.name);
        let unless_unit = |label: &str, side: &Option<Side>| match side {
            Some(side) if !side.has_unit_strides() => {
                format!("|{label}_strides={}", side.extents(",")[1])
            }
            _ => String::new(),
        };
        let combines = if self.combines() { "|combines" } else { "" };
        let unusual =
            unless_unit("extract", &self.read) + &unless_unit("insert", &self.write) + combines;
        let read = |kind| [kind, source, "->", dest, "|extract_sizes=", &read_sizes];
        let written = |kind| [kind, part, "->", dest, "|sizes=", &sizes];
        let (start, end): (_, &[&str]) = match self.kind {
            ChainKind::ExtractToInsert => {
                (read("extract_insert:"), &["|insert_sizes=", &sizes, "|src=", name, &unusual])
            }
            ChainKind::ExtractToSend => (read("extract_send:"), &["|src=", name, &unusual]),
            ChainKind::ExtractToConcat => (read("extract_concat:"), &["|src=", name, &unusual]),
            ChainKind::ReceiveToInsert => (written("recv_insert:"), &["|strides=", &strides]),
            ChainKind::ConcatRun => (written("concat_run:"), &[]),
            ChainKind::InsertRun => (written("insert_run:"), &["|strides=", &strides, combines]),
        };
        [&start, end].concat().concat()
    }
}
