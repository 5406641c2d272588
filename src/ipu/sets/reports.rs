//! The reports in the input, and the compute sets that ran in them.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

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
    figures: [Option<(u64, Option<u64>)>; 6],
    pub steps: u64,
    pub vertices: Vec<Vertex>,
    /// How far into a report's order this one has got.
    reached: Option<Figure>,
    is_in_execution: bool,
}

pub(super) struct Vertex {
    pub name: Box<[u8]>,
    pub instances: u64,
    pub cycles: u64,
}

impl Report {
    pub fn figure(&self, figure: Figure) -> Option<u64> {
        self.figures[figure as usize]?.1
    }

    /// Whether it has the section that gives `figure`.
    pub fn has_section_of(&self, figure: Figure) -> bool {
        match figure {
            Figure::TotalCycles => self.is_in_execution,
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
}

impl Reports {
    pub fn start_input(&mut self, file: String) {
        (self.input, self.latest, self.is_modern) = (self.files.len(), None, false);
        self.files.push(file);
    }

    #[inline(always)]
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
                self.report(false, line).vertices.push(Vertex {
                    name: name.into(),
                    instances,
                    cycles,
                });
            }
        }
    }

    /// Drops what only looked like the start of a report.
    pub fn finish(&mut self) {
        self.reports.retain(|report| report.reached.is_some() || !report.vertices.is_empty());
    }

    #[inline(always)]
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
    }

    /// Any section may be absent, so a report ends where its order starts again.
    fn figure(&mut self, figure: Figure, value: Option<u64>, line: &mut Line<'_>) {
        let is_next = self.current().is_some_and(|report| report.reached >= Some(figure));
        let report = self.report(is_next, line);
        report.figures[figure as usize] = Some((line.number(), value));
        report.reached = Some(figure);
        report.is_in_execution = figure == Figure::TotalCycles;
    }

    #[inline(always)]
    fn current(&self) -> Option<&Report> {
        self.reports.last().filter(|report| report.place.input == self.input)
    }

    #[inline(always)]
    fn report(&mut self, is_next: bool, line: &mut Line<'_>) -> &mut Report {
        if is_next || self.current().is_none() {
            self.reports.push(Report {
                place: Place { input: self.input, line: line.number() },
                figures: [None; 6],
                steps: 0,
                vertices: Vec::new(),
                reached: None,
                is_in_execution: false,
            });
        }
        let last = self.reports.len() - 1;
        &mut self.reports[last]
    }
}
