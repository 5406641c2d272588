//! What a plan does to one source file.

use std::ops::Range;

use super::plan::Plan;
use super::selection::Verdict;
use crate::input::Source;
use crate::ort::config::Rules;
use crate::ort::dialect::Dialect;
use crate::ort::scan::upstream::{self, Entry};
use crate::ort::scan::{self, Kernel, Registration, Scan};
use crate::ort::text::{line_end, strip};

pub(in crate::ort) struct SourceFile {
    /// The name for a `file` column, and the one for a message.
    pub label: String,
    pub name: String,
    pub text: String,
    pub scan: Scan,
    entries: Vec<Entry>,
}

/// How upstream sees a registration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::ort) enum Sight {
    Seen,
    /// Run together with the entry that follows it.
    Swallowed,
    Unhandled,
    Wrapper,
}

impl Sight {
    pub fn name(self) -> &'static str {
        match self {
            Self::Seen => "yes",
            Self::Swallowed => "swallowed",
            Self::Unhandled => "unhandled",
            Self::Wrapper => "wrapper",
        }
    }
}

impl SourceFile {
    pub fn new(source: &Source, text: String, dialect: &Dialect) -> Self {
        let (scan, entries) = (scan::scan(&text), upstream::entries(&text, dialect));
        Self { label: source.label(), name: source.to_string(), text, scan, entries }
    }

    fn entry_around(&self, offset: usize) -> Option<usize> {
        let index = self.entries.partition_point(|entry| entry.span.end <= offset);
        self.entries.get(index).filter(|entry| entry.span.start <= offset).map(|_| index)
    }

    pub fn sight(&self, registration: &Registration) -> Sight {
        let Some(index) = self.entry_around(registration.offset) else { return Sight::Wrapper };
        let (entry, own) = (&self.entries[index], &registration.kernel);
        let is_own = |read: &Kernel| {
            (&read.constant, &read.op, read.start, read.end, &read.types)
                == (&own.constant, &own.op, own.start, own.end, &own.types)
        };
        match &entry.kernel {
            None => Sight::Unhandled,
            Some(Ok(read)) if is_own(read) => Sight::Seen,
            Some(_) => Sight::Swallowed,
        }
    }
}

/// Why the reducer stops.
pub(in crate::ort) struct Fault {
    pub code: &'static str,
    pub blame: Blame,
    pub problem: String,
}

#[derive(Clone, Copy)]
pub(in crate::ort) enum Blame {
    ConfigLine(usize),
    SourceLine(usize),
}

pub(in crate::ort) const UNKNOWN_DOMAIN: &str = "unknown-domain";

/// Lines to comment out.
struct Cut {
    span: Range<usize>,
    /// What follows them, to put back the end of a table.
    ending: &'static str,
}

#[derive(Default)]
pub(in crate::ort) struct Reduction {
    /// One for each registration.
    pub verdicts: Vec<Verdict>,
    pub faults: Vec<Fault>,
    cuts: Vec<Cut>,
    is_repaired: bool,
}

impl Reduction {
    pub fn new(file: &SourceFile, plan: &Plan) -> Self {
        let mut reduction = Self { is_repaired: plan.rules == Rules::Repaired, ..Self::default() };
        match plan.rules {
            Rules::Upstream => reduction.follow_upstream(file, plan),
            Rules::Repaired => reduction.repair(file, plan),
        }
        reduction
    }

    fn follow_upstream(&mut self, file: &SourceFile, plan: &Plan) {
        let mut verdicts = Vec::with_capacity(file.entries.len());
        for Entry { line, span, kernel } in &file.entries {
            let verdict = match kernel {
                Some(Ok(kernel)) => self.judge(kernel, *line, plan),
                Some(Err(problem)) => {
                    self.refuse_entry(*line, problem);
                    Verdict::Unseen
                }
                None => Verdict::Unseen,
            };
            if verdict.disables() {
                let closes_table = strip(&file.text[span.clone()]).ends_with("};");
                let ending = if closes_table { "};\n" } else { "" };
                self.cuts.push(Cut { span: span.clone(), ending });
            }
            verdicts.push(verdict);
        }
        let verdict = |registration: &Registration| {
            file.entry_around(registration.offset).map_or(Verdict::Unseen, |index| verdicts[index])
        };
        self.verdicts = file.scan.registrations.iter().map(verdict).collect();
    }

    fn repair(&mut self, file: &SourceFile, plan: &Plan) {
        for flaw in file.scan.flaws.iter().filter(|flaw| flaw.is_damage) {
            self.refuse_entry(flaw.line, &flaw.problem);
        }
        for registration in &file.scan.registrations {
            let mut verdict = self.judge(&registration.kernel, registration.line, plan);
            if verdict.disables() && !registration.is_separable {
                verdict = Verdict::Inseparable;
            } else if verdict.disables() {
                let span = registration.span.clone();
                let ending =
                    match (registration.closes_table, file.text[..span.end].ends_with('\n')) {
                        (false, _) => "",
                        (true, true) => "};\n",
                        (true, false) => "\n};\n",
                    };
                self.cuts.push(Cut { span, ending });
            }
            self.verdicts.push(verdict);
        }
    }

    fn judge(&mut self, kernel: &Kernel, line: usize, plan: &Plan) -> Verdict {
        let Some(domain) = plan.dialect.domain(&kernel.constant) else {
            if plan.dialect.refuses_unknown_domains {
                let problem = format!(
                    "unknown domain constant {} for {}; add it to the map in the tree's \
                     tools/ci_build/op_registration_utils.py",
                    kernel.constant, kernel.op
                );
                self.faults.push(Fault {
                    code: UNKNOWN_DOMAIN,
                    blame: Blame::SourceLine(line),
                    problem,
                });
            }
            return Verdict::UnknownDomain;
        };
        let verdict = plan.selection.judge(domain, kernel);
        if let Verdict::Undecidable { argument, config_line } = verdict {
            let op = &kernel.op;
            self.faults.push(Fault {
                code: "types-incomplete",
                blame: config_line.map_or(Blame::SourceLine(line), Blame::ConfigLine),
                problem: format!(
                    "the config gives {op} no types for {argument}, which decides its typed \
                     kernels; list them, or name {op} without types"
                ),
            });
        }
        verdict
    }

    fn refuse_entry(&mut self, line: usize, problem: &str) {
        let problem = format!("{problem}; restore the source file");
        self.faults.push(Fault {
            code: "bad-registration",
            blame: Blame::SourceLine(line),
            problem,
        });
    }

    /// Why a registration has its verdict.
    pub fn reason(
        &self,
        file: &SourceFile,
        registration: &Registration,
        verdict: Verdict,
    ) -> &'static str {
        match file.sight(registration) {
            Sight::Swallowed if !self.is_repaired => "shares the fate of the next entry",
            _ => verdict.reason(),
        }
    }

    pub fn disables_offset(&self, offset: usize) -> bool {
        let index = self.cuts.partition_point(|cut| cut.span.end <= offset);
        self.cuts.get(index).is_some_and(|cut| cut.span.start <= offset)
    }

    pub fn apply(&self, text: &str) -> String {
        let mut reduced = String::with_capacity(text.len() + 8 * self.cuts.len());
        let mut copied = 0;
        for Cut { span, ending } in &self.cuts {
            reduced.push_str(&text[copied..span.start]);
            copied = span.start;
            while copied < span.end {
                let end = line_end(text, copied);
                reduced.extend(["// ", &text[copied..end]]);
                copied = end;
            }
            reduced.push_str(ending);
        }
        reduced + &text[copied..]
    }
}
