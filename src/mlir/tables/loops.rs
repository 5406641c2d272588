//! Chains for people: each as the loop to write in its place.

use std::ops::Range;

use super::declarations::CHAINS;
use super::place::{lines, of_file, within};
use crate::mlir::chain::{Chain, ChainKind, Side};
use crate::mlir::nest::{Loop, Sequence, Term};
use crate::mlir::summary::Summary;
use crate::table::{Screen, Tone};
use crate::text::human;
use crate::text::lists::join;

const INDENT: usize = 4;
const ID_WORDS: [&str; 3] = ["channel", "from", "to"];

pub(super) fn draw(summary: &Summary, screen: &mut Screen) {
    let is_pass_log = summary.selection.first_sightings_only && summary.has_passes();
    let title = match summary.wanted {
        0 => CHAINS.when_empty.to_owned(),
        _ if is_pass_log => format!("{}, each where it first appears", CHAINS.help),
        _ => CHAINS.help.to_owned(),
    };
    screen.paragraph((Tone::Strong, "chains: "), 2, (Tone::Faint, &title));
    for chain in &summary.chains {
        screen.gap();
        draw_heading(summary, chain, screen);
        draw_loop(chain, screen);
        if chain.twins > 0 {
            let text = format!(
                "and {} like it in this function",
                human::counted(chain.twins, "more chain")
            );
            screen.paragraph((Tone::Plain, &" ".repeat(INDENT)), INDENT, (Tone::Faint, &text));
        }
    }
    let left_out = summary.wanted - summary.chains.len() as u64;
    if left_out > 0 {
        screen.gap();
        let text = format!(
            "… {}; --limit {} shows them all",
            human::counted(left_out, "more chain"),
            summary.wanted
        );
        screen.paragraph((Tone::Plain, "  "), 2, (Tone::Faint, &text));
    }
    // Inserts fed in many different ways are many short chains, and still one deep run.
    if let Some(deepest) = &summary.deepest
        && summary.chains.iter().all(|chain| chain.depth.max(chain.fragments) < deepest.depth)
    {
        screen.gap();
        let (inserts, line) = (human::counted(deepest.depth, "insert"), deepest.last_line);
        let text = format!(
            "{inserts} through one destination{}, up to line {line}",
            within(&deepest.function, &summary.dumps[deepest.dump])
        );
        screen.paragraph((Tone::Strong, "deepest: "), 2, (Tone::Plain, &text));
    }
}

fn draw_heading(summary: &Summary, chain: &Chain, screen: &mut Screen) {
    let label = format!("  {} x {}", human::count(chain.fragments.into()), chain.kind.name());
    let dump = &summary.dumps[chain.dump];
    let (place, file) = (within(&chain.function, dump), of_file(&summary.dumps, dump));
    let mut text = format!("{place}, {}{file}", lines(chain.first_line, chain.last_line));
    if chain.write.is_some() && !chain.kind.is_concat() {
        text += &format!(", depth {}", human::count(chain.depth.into()));
    }
    if let Some(location) = &chain.location {
        text += &format!(", from {location}");
    }
    screen.paragraph((Tone::Strong, &label), INDENT, (Tone::Plain, &text));
}

fn draw_loop(chain: &Chain, screen: &mut Screen) {
    let loops = chain.loops();
    let trips = match &loops {
        Some(loops) => loops.iter().map(|level| level.trips).collect(),
        None => Vec::from_iter((chain.fragments > 1).then_some(chain.fragments)),
    };
    let mut line = |level: usize, tone: Tone, text: &str| {
        let indent = INDENT + 2 * level;
        screen.paragraph((Tone::Plain, &" ".repeat(indent)), indent + INDENT, (tone, text));
    };
    for (level, trips) in trips.iter().enumerate() {
        line(level, Tone::Accent, &format!("for {} in 0..{trips}:", variable(level)));
    }
    let body = Body { chain, loops: loops.as_deref() };
    body.statements().iter().for_each(|statement| line(trips.len(), Tone::Plain, statement));
    if loops.is_none()
        && let Some(reason) = obstacle(chain)
    {
        line(0, Tone::Warning, reason);
    }
    if chain.is_entangled {
        line(0, Tone::Warning, "order matters: another chain writes to the same places in between");
    }
    if !chain.has_same_sizes {
        line(0, Tone::Warning, "the sizes are the first fragment's; others differ, or may");
    }
}

fn obstacle(chain: &Chain) -> Option<&'static str> {
    let series = (0..chain.start.len()).filter_map(|axis| chain.series(axis));
    match series.filter(|series| series.varies()).map(|series| series.spacing()).max()? {
        Sequence::Dynamic if chain.start.iter().any(|term| term.resource().is_some()) => {
            Some("?[i] is in a dense_resource that this text leaves out")
        }
        Sequence::Dynamic => Some("no plain loop fits: ?[i] is known only at run time"),
        Sequence::Table => Some("no plain loop fits: table[i] needs a table of constants"),
        _ => None,
    }
}

fn variable(level: usize) -> String {
    ["i", "j", "k", "l"].get(level).map_or(format!("i{level}"), |name| (*name).to_owned())
}

struct Body<'a> {
    chain: &'a Chain,
    loops: Option<&'a [&'a Loop]>,
}

impl Body<'_> {
    fn statements(&self) -> [String; 2] {
        let chain = self.chain;
        let read = chain.read.as_ref().map(|side| self.slice(side, chain.read_axes()));
        let part = match (chain.kind, read) {
            (ChainKind::ReceiveToInsert, _) => format!("receive{}", self.ids()),
            (kind, Some(read)) if kind.is_run() => format!("computed from {read}"),
            (_, Some(read)) => format!("extract {read}"),
            (_, None) => "the next value".to_owned(),
        };
        let consumer = match &chain.write {
            Some(side) if chain.kind.is_concat() => {
                format!("concatenate part into {}", self.slice(side, chain.write_axes()))
            }
            Some(side) if chain.combines() => {
                format!("combine part with {}", self.slice(side, chain.write_axes()))
            }
            Some(side) => format!("insert part into {}", self.slice(side, chain.write_axes())),
            None => format!("send part{}", self.ids()),
        };
        [format!("part = {part} : {}", chain.fragment_type().unwrap_or("?")), consumer]
    }

    fn slice(&self, side: &Side, axes: Range<usize>) -> String {
        let [sizes, strides] = side.extents(", ");
        let offsets = join(axes.map(|axis| self.expression(axis)), ", ");
        let text = format!("{}[{offsets}] [{sizes}]", side.name);
        if side.has_unit_strides() { text } else { format!("{text} [{strides}]") }
    }

    fn ids(&self) -> String {
        let ids = self.chain.id_axes().zip(ID_WORDS);
        let ids = ids.filter(|(axis, _)| self.chain.start[*axis] != Term::ABSENT);
        join(ids.map(|(axis, word)| format!(" {word} {}", self.expression(axis))), "")
    }

    /// Such as `5-i` or `8*i+j`.
    fn expression(&self, axis: usize) -> String {
        let steps = match (self.loops, self.chain.series(axis).filter(|series| series.varies())) {
            (_, None) => Vec::new(),
            (Some(loops), _) => loops.iter().map(|level| level.steps[axis]).collect(),
            (None, Some(series)) => match series.spacing() {
                Sequence::Dynamic => return "?[i]".to_owned(),
                Sequence::Table => return "table[i]".to_owned(),
                _ => vec![series.step],
            },
        };
        let mut text = match self.chain.start[axis].number() {
            None => "?".to_owned(),
            Some(0) => String::new(),
            Some(start) => start.to_string(),
        };
        for (level, step) in steps.into_iter().enumerate().filter(|(_, step)| *step != 0) {
            text += if step < 0 {
                "-"
            } else if text.is_empty() {
                ""
            } else {
                "+"
            };
            if step.unsigned_abs() != 1 {
                text += &format!("{}*", step.unsigned_abs());
            }
            text += &variable(level);
        }
        if text.is_empty() { "0".to_owned() } else { text }
    }
}
