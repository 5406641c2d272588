//! The reports in the input, and the compute sets that ran in them.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::memory::Holding;
use super::order::{Order, Progress};
use super::parse::{Event, Figure, Line};

/// A line of an input, which is given by its index.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub input: usize,
    pub line: u64,
}

pub(super) struct Set {
    pub steps: u64,
    /// None if no step gave any.
    pub cycles: Option<u128>,
    pub executions: u128,
    pub place: Place,
}

pub(super) struct Report {
    pub place: Place,
    /// By `Figure`: the line of its label, and its value if that could be read.
    figures: [Option<(u64, Option<u64>)>; Figure::COUNT],
    pub steps: u64,
    pub vertices: Vertices,
    /// The bytes of vertex data that the report announces.
    pub vertex_bytes: Option<u64>,
    /// For each order that it breaks: its index, and the line of the step that does.
    pub broken_orders: Vec<(usize, Option<u64>)>,
    /// How far into a report's order this one has got.
    reached: Option<Figure>,
    is_in_execution: bool,
}

/// By type, and by tile where a list is of one tile.
type Vertices = IndexMap<(Box<[u8]>, Option<u64>), Vertex, DefaultHashBuilder>;

#[derive(Default)]
pub(super) struct Vertex {
    pub instances: Option<u64>,
    pub cycles: Option<u64>,
    pub data_bytes: Option<u64>,
    pub code_bytes: Option<u64>,
}

/// What the memory figures that are being read are of.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Scope {
    #[default]
    Unknown,
    /// Under a heading, before its total.
    Heading,
    Whole,
    /// A part that is not named, such as one IPU.
    Part,
    TileHeading(u64),
    Tile(u64),
}

impl Report {
    /// The vertex types of the whole program.
    pub fn vertex_types(&self) -> impl Iterator<Item = &[u8]> {
        self.vertices.keys().filter(|(_, tile)| tile.is_none()).map(|(name, _)| &name[..])
    }

    /// Whether the types take fewer bytes than announced, so that some are missing.
    pub fn lacks_vertex_types(&self) -> bool {
        let whole = self.vertices.iter().filter(|((_, tile), _)| tile.is_none());
        let listed: u128 = whole.filter_map(|(_, vertex)| vertex.data_bytes).map(u128::from).sum();
        self.vertex_bytes.is_some_and(|announced| listed < announced.into())
    }

    pub fn figure(&self, figure: Figure) -> Option<u64> {
        self.figures[figure as usize]?.1
    }

    /// Whether it has the section that gives `figure`.
    pub fn has_section_of(&self, figure: Figure) -> bool {
        match figure {
            Figure::TotalCycles => self.is_in_execution,
            Figure::TotalBytes => self.line_of(Figure::MaxTileBytes).is_some(),
            _ => self.line_of(Figure::OomTiles).is_some(),
        }
    }

    pub fn line_of(&self, figure: Figure) -> Option<u64> {
        self.figures[figure as usize].map(|(line, _)| line)
    }
}

type Sets = IndexMap<Box<[u8]>, Set, DefaultHashBuilder>;

#[derive(Default)]
pub(super) struct Reports {
    pub reports: Vec<Report>,
    pub sets: Sets,
    /// By `Place::input`.
    pub files: Vec<String>,
    /// The set of the latest step.
    latest: Option<usize>,
    /// Whether the input being read has `OnTileExecute` steps, so that `Step #` is no step.
    is_modern: bool,
    input: usize,
    scope: Scope,
    /// What the list of types that is being read holds.
    holding: Option<Holding>,
    orders: Vec<Progress>,
}

impl Reports {
    pub fn new(orders: &[Order]) -> Self {
        Self { orders: orders.iter().map(Progress::new).collect(), ..Self::default() }
    }

    pub fn start_input(&mut self, file: String) {
        (self.input, self.latest, self.is_modern) = (self.files.len(), None, false);
        self.scope = Scope::Unknown;
        self.files.push(file);
    }

    pub fn take(&mut self, event: Event<'_>, line: &mut Line<'_>) {
        match event {
            Event::Step { name, executions, is_numbered } => {
                self.latest = None;
                self.is_modern |= !is_numbered;
                let is_in_place = || match self.current() {
                    _ if self.is_modern => false,
                    Some(report) => report.is_in_execution,
                    // An excerpt, or a training loop's own lines.
                    None => name.contains(&b'/'),
                };
                if !name.is_empty() && (!is_numbered || is_in_place()) {
                    self.step(name, executions, line);
                }
            }
            Event::Cycles(cycles) => {
                if let Some(index) = self.latest {
                    *self.sets[index].cycles.get_or_insert(0) += u128::from(cycles);
                }
            }
            Event::Figure(figure, value) => self.figure(figure, Some(value), line),
            Event::Unreadable(figure) => self.figure(figure, None, line),
            Event::ExecutionHeading => {
                let is_next = self
                    .current()
                    .is_some_and(|report| report.is_in_execution && report.reached.is_some());
                self.report(is_next, line).is_in_execution = true;
            }
            Event::Vertex { name, instances, cycles } => {
                let vertex = self.vertex(name, None, line);
                vertex.instances = Some(vertex.instances.unwrap_or(0).saturating_add(instances));
                vertex.cycles = Some(vertex.cycles.unwrap_or(0).saturating_add(cycles));
            }
            Event::MemoryHeading => {
                self.scope = match self.scope {
                    Scope::TileHeading(tile) => Scope::Tile(tile),
                    _ => Scope::Heading,
                }
            }
            Event::TileHeading(tile) => self.scope = Scope::TileHeading(tile),
            Event::TypeList(holding, bytes) => {
                self.holding = Some(holding).filter(|_| self.scope != Scope::Part);
                if self.holding == Some(Holding::Data) && self.tile().is_none() {
                    self.report(false, line).vertex_bytes = Some(bytes);
                }
            }
            Event::VertexBytes { name, bytes } => match self.holding {
                Some(Holding::Data) => {
                    self.vertex(name, self.tile(), line).data_bytes = Some(bytes)
                }
                Some(Holding::Code) => {
                    self.vertex(name, self.tile(), line).code_bytes = Some(bytes)
                }
                None => {}
            },
            Event::OtherStep(kind) => {
                if self.current().is_none_or(|report| report.is_in_execution) {
                    self.report(false, line).is_in_execution = true;
                    self.pass(&[kind.as_bytes()], line);
                }
            }
        }
    }

    /// Ends an input, and drops what only looked like the start of a report.
    pub fn finish(&mut self) {
        self.close_orders();
        self.reports.retain(|report| report.reached.is_some() || !report.vertices.is_empty());
    }

    fn tile(&self) -> Option<u64> {
        match self.scope {
            Scope::TileHeading(tile) | Scope::Tile(tile) => Some(tile),
            _ => None,
        }
    }

    fn vertex(&mut self, name: &[u8], tile: Option<u64>, line: &mut Line<'_>) -> &mut Vertex {
        self.report(false, line).vertices.entry((name.into(), tile)).or_default()
    }

    fn pass(&mut self, step: &[&[u8]], line: &mut Line<'_>) {
        self.orders.iter_mut().for_each(|order| order.step(step, line.number()));
    }

    fn close_orders(&mut self) {
        let results = self.orders.iter_mut().map(Progress::finish).enumerate();
        let broken = results.filter_map(|(order, result)| Some((order, result.err()?))).collect();
        let is_current =
            |report: &&mut Report| report.place.input == self.input && report.steps > 0;
        if let Some(report) = self.reports.last_mut().filter(is_current) {
            report.broken_orders = broken;
        }
    }

    /// The label recurs for each tile and IPU. Only the first under a heading is the total.
    fn is_total(&mut self) -> bool {
        let is_total = matches!(self.scope, Scope::Unknown | Scope::Heading);
        if self.tile().is_none() {
            self.scope = if is_total { Scope::Whole } else { Scope::Part };
        }
        is_total
    }

    fn step(&mut self, name: &[u8], executions: u64, line: &mut Line<'_>) {
        let report = self.report(false, line);
        report.steps += 1;
        report.is_in_execution = true;
        report.reached = report.reached.max(Some(Figure::OomTiles));
        let index = self.sets.get_index_of(name).unwrap_or_else(|| {
            let place = Place { input: self.input, line: line.number() };
            self.sets
                .insert_full(name.into(), Set { steps: 0, cycles: None, executions: 0, place })
                .0
        });
        self.sets[index].steps += 1;
        self.sets[index].executions += u128::from(executions);
        self.latest = Some(index);
        if !self.orders.is_empty() {
            self.pass(&[b"OnTileExecute: ", name], line);
        }
    }

    /// Any section may be absent, so a report ends where its order starts again.
    fn figure(&mut self, figure: Figure, value: Option<u64>, line: &mut Line<'_>) {
        if figure < Figure::TotalBytes {
            self.scope = Scope::Unknown;
        } else if figure == Figure::TotalBytes && !self.is_total() {
            return;
        }
        let is_next = self.current().is_some_and(|report| report.reached >= Some(figure));
        let report = self.report(is_next, line);
        report.figures[figure as usize] = Some((line.number(), value));
        report.reached = Some(figure);
        report.is_in_execution = figure == Figure::TotalCycles;
    }

    fn current(&self) -> Option<&Report> {
        self.reports.last().filter(|report| report.place.input == self.input)
    }

    fn report(&mut self, is_next: bool, line: &mut Line<'_>) -> &mut Report {
        if is_next || self.current().is_none() {
            self.close_orders();
            self.reports.push(Report {
                place: Place { input: self.input, line: line.number() },
                figures: [None; Figure::COUNT],
                steps: 0,
                vertices: IndexMap::default(),
                vertex_bytes: None,
                broken_orders: Vec::new(),
                reached: None,
                is_in_execution: false,
            });
        }
        let last = self.reports.len() - 1;
        &mut self.reports[last]
    }
}
