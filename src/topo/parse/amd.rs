//! `rocm-smi --showtopo` and `amd-smi topology`: several titled tables that make one topology.

use bstr::ByteSlice;
use compact_str::{CompactString, ToCompactString};

use super::fault::{Fault, MAX_DEVICES};
use super::matrix::{Matrix, Row};
use super::words::{is_among, numbered, words};
use crate::text::Cursor;
use crate::topo::link::Link;
use crate::topo::topology::{Device, Topology, pairs};
use crate::topo::vendor::Vendor;

/// The driver adds this for each XGMI hop. The hops table says 1 even for two.
pub(super) const WEIGHT_OF_ONE_HOP: u32 = 15;
pub(super) const NO_WEIGHTS: &str =
    "weights are missing, so XGMI by way of another GPU looks direct";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Title {
    Weight,
    LinkType,
    Access,
    Bandwidth,
    Other,
}

impl Title {
    pub fn find(text: &[u8]) -> Option<Self> {
        let has = |title: &str| text.contains_str(title);
        let is_title = text.trim_ascii_end().ends_with(b" TABLE:")
            || has("==") && (has("between two GPUs") || has("= Weight") || has("= Link Type"));
        is_title.then(|| match () {
            () if has("= Weight") || has("WEIGHT TABLE") => Self::Weight,
            () if has("= Link Type") || has("LINK TYPE TABLE") => Self::LinkType,
            () if has("ACCESS TABLE") => Self::Access,
            () if has("NUMA BW TABLE") => Self::Bandwidth,
            () => Self::Other,
        })
    }
}

/// Pastes lose titles and mix them up, so the cells have the last word.
pub(super) fn true_title(matrix: &Matrix, given: Option<Title>) -> Option<Title> {
    let mut cells = matrix.rows.iter().take(2).flat_map(|row| words(&row.text));
    if cells.clone().any(|word| is_among(word, &["XGMI", "PCIE", "XXXX"])) {
        return Some(Title::LinkType);
    }
    let are_weights = cells.clone().all(|word| numbered(word, "").is_some())
        && cells.any(|word| numbered(word, "") >= Some(WEIGHT_OF_ONE_HOP));
    let other = matrix.header.has_bus_ids().then_some(Title::Other);
    given.or(are_weights.then_some(Title::Weight)).or(other)
}

/// The tables of one run so far.
#[derive(Default)]
pub(super) struct Draft {
    weights: Option<Matrix>,
    types: Option<Matrix>,
    access: Option<Matrix>,
    bandwidths: Option<Matrix>,
    /// Each GPU's id and NUMA node.
    nodes: Vec<(u32, u32)>,
    has_unread_node: bool,
}

impl Draft {
    /// Whether a table with this title must be of another run.
    pub fn is_past(&self, title: Title) -> bool {
        match title {
            Title::Weight => self.weights.is_some(),
            Title::LinkType => self.types.is_some(),
            Title::Access => self.access.is_some(),
            Title::Bandwidth => self.bandwidths.is_some(),
            Title::Other => false,
        }
    }

    pub fn add(&mut self, title: Title, matrix: Matrix) {
        match title {
            Title::Weight => self.weights = Some(matrix),
            Title::LinkType => self.types = Some(matrix),
            Title::Access => self.access = Some(matrix),
            Title::Bandwidth => self.bandwidths = Some(matrix),
            Title::Other => {}
        }
    }

    /// `GPU[0] : (Topology) Numa Node: 0`, also as `GPU 0`. The `Numa Affinity` line is often -1.
    pub fn read_node(&mut self, text: &[u8]) {
        let Some((lead, value)) = text.split_once_str("Numa Node:") else { return };
        let Some(node) = Cursor::new(value).skip_blanks().number() else { return };
        let gpu = Cursor::after(lead, "GPU").and_then(|mut at| {
            at.take_while(|byte| b"[\\ ".contains(&byte));
            at.number()
        });
        match gpu {
            Some(gpu) if self.nodes.len() < MAX_DEVICES => self.nodes.push((gpu, node)),
            _ => self.has_unread_node = true,
        }
    }

    /// None if the run had neither table.
    pub fn finish(self) -> Option<Result<Topology, Fault>> {
        let problem = "weights but no link type table; give all the output of \
                       `rocm-smi --showtopo` or `amd-smi topology`";
        match &self.types {
            Some(types) => Some(self.topology(types)),
            None => self.weights.map(|weights| Err(Fault::at(weights.line, problem))),
        }
    }

    fn topology(&self, types: &Matrix) -> Result<Topology, Fault> {
        let (mut links, _) = types.links()?;
        let mut caveats = Vec::new();
        let is_weighed = match &self.weights {
            Some(weights) => mark_indirect(&mut links, types, weights)?,
            None => false,
        };
        if !is_weighed && types.rows.len() > 2 && links.iter().any(Link::is_direct) {
            caveats.push(NO_WEIGHTS.into());
        }
        let mut cells_of = |table: &Option<Matrix>, name: &str| {
            let cells = table.as_ref().map(|table| cells(table, types));
            if cells == Some(None) {
                caveats.push(format!("the {name} table is cut short or unreadable, and left out"));
            }
            cells.flatten().unwrap_or_default()
        };
        mark_disabled(&mut links, &cells_of(&self.access, "access"), types.rows.len());
        let bandwidths = cells_of(&self.bandwidths, "bandwidth");
        let device = |(position, row): (u32, &Row)| {
            let id = numbered(row.label.as_bytes(), "GPU").unwrap_or(position);
            let node = self.nodes.iter().find(|(gpu, _)| *gpu == id);
            let mut device = Device::gpu(id);
            device.affinity.numa =
                node.map(|(_, node)| node.to_compact_string()).unwrap_or_default();
            if types.header.has_bus_ids() {
                device.bus_id = row.label.to_ascii_lowercase();
            }
            device
        };
        if self.has_unread_node {
            caveats.push("a `Numa Node` line names no GPU, and is left out".into());
        }
        let mut topology =
            Topology::new(Vendor::Amd, (0..).zip(&types.rows).map(device).collect(), links);
        (topology.bandwidths, topology.caveats) = (bandwidths, caveats);
        if topology.gpus().iter().map(|&gpu| topology.id(gpu)).is_sorted_by(|a, b| a < b) {
            Ok(topology)
        } else {
            Err(Fault::at(types.line, "the GPUs are out of order; take the dump again"))
        }
    }
}

/// Returns whether every XGMI path had a weight.
fn mark_indirect(links: &mut [Link], types: &Matrix, weights: &Matrix) -> Result<bool, Fault> {
    weights.check_rows()?;
    if weights.header.labels() != types.header.labels() || weights.rows.len() != types.rows.len() {
        let problem = "the weight and link type tables list different GPUs; take the dump again";
        return Err(Fault::at(types.line, problem));
    }
    let size = types.rows.len();
    let rows = weights.rows.iter().map(|row| read_weights(row, size));
    let values = rows.collect::<Result<Vec<_>, _>>()?;
    let mut is_weighed = true;
    for (a, b) in pairs(&Vec::from_iter(0..size)) {
        let (Some(there), Some(back)) = (values[a][b], values[b][a]) else {
            is_weighed &= !links[a * size + b].is_direct();
            continue;
        };
        if !links[a * size + b].is_direct() || there.max(back) <= WEIGHT_OF_ONE_HOP {
            continue;
        }
        if there.min(back) <= WEIGHT_OF_ONE_HOP {
            return Err(weights.asymmetry(a, b, there, back));
        }
        (links[a * size + b], links[b * size + a]) = (Link::XgmiIndirect, Link::XgmiIndirect);
    }
    Ok(is_weighed)
}

/// A link is of no use if either end may not reach the other.
pub(super) fn mark_disabled(links: &mut [Link], access: &[CompactString], size: usize) {
    for (at, _) in access.iter().enumerate().filter(|(_, cell)| *cell == "DISABLED") {
        if matches!(links[at], Link::Xgmi(_) | Link::XgmiIndirect) {
            links[at] = Link::XgmiDisabled;
            links[at % size * size + at / size] = Link::XgmiDisabled;
        }
    }
}

/// Row by row, if `table` is whole and has the GPUs of `types`.
fn cells(table: &Matrix, types: &Matrix) -> Option<Vec<CompactString>> {
    let size = types.rows.len();
    let is_whole = table.header.labels() == types.header.labels() && table.rows.len() == size;
    let rows = table.rows.iter().map(|row| row_cells(row, size));
    is_whole.then(|| rows.collect::<Option<Vec<_>>>())?.map(|rows| rows.concat())
}

fn read_weights(row: &Row, size: usize) -> Result<Vec<Option<u32>>, Fault> {
    let cells = row_cells(row, size);
    let cells = cells.ok_or_else(|| row.fault("does not have one weight for each GPU"))?;
    Ok(cells.iter().map(|cell| numbered(cell.as_bytes(), "")).collect())
}

/// A line's end either stood for a blank or cut a cell. The count tells which.
fn row_cells(row: &Row, size: usize) -> Option<Vec<CompactString>> {
    let mut spaced = row.text.clone();
    row.breaks.iter().rev().for_each(|&end| spaced.insert(end, b' '));
    let text = [&spaced, &row.text].into_iter().find(|text| words(text).count() == size)?;
    Some(words(text).map(CompactString::from_utf8_lossy).collect())
}
