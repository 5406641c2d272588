//! The report of `--mlir-timing`: as a tree or a list, in text or JSON.

use std::sync::Arc;

use bstr::ByteSlice;
use indexmap::IndexMap;

use crate::mlir::syntax::Tokens;
use crate::text::{Cursor, places_of};

/// Rows that are no passes, besides analyses and pipelines.
const OVERHEADS: [&str; 5] = ["Parser", "Output", "Rest", "Total", "root"];

/// The wall time of one pass, without that of the passes which it ran.
pub(crate) struct Timing {
    pub file: Arc<str>,
    /// The report does not give the pass's flag.
    pub class: String,
    /// None if the report is a list, which merges them.
    pub runs: Option<u64>,
    pub seconds: f64,
    pub percent: f64,
}

#[derive(Clone, Copy, Default)]
struct Time {
    seconds: f64,
    percent: f64,
}

/// Reads the reports of one file.
#[derive(Default)]
pub(crate) struct TimingReader {
    /// The rows of the report so far: depth, name and time.
    rows: Vec<(usize, String, Time)>,
    /// Within JSON: the open lists, and the last time read.
    json: Option<(usize, Time)>,
    /// For each class, its runs and time. The percents are weighted by their reports' totals.
    passes: IndexMap<String, (Option<u64>, Time)>,
    total: f64,
    is_in_text: bool,
    has_report: bool,
}

impl TimingReader {
    /// Takes a line that is no IR.
    pub fn line(&mut self, line: &[u8]) {
        if self.json.is_some() || places_of("\"wall\":", line).next().is_some() {
            self.json_line(line);
        } else if places_of("Wall Time--", line).next().is_some() {
            self.end_report();
            self.is_in_text = true;
        } else if self.is_in_text
            && let Some((indent, name, time)) = text_row(line)
        {
            self.row(indent, name, time);
        }
    }

    /// None if there was no report.
    pub fn finish(mut self, file: &Arc<str>) -> Option<Vec<Timing>> {
        self.end_report();
        let timing = |(class, (runs, time)): (String, (Option<u64>, Time))| {
            let (seconds, percent) = (time.seconds.max(0.0), time.percent.max(0.0) / self.total);
            Timing { file: Arc::clone(file), class, runs, seconds, percent }
        };
        self.has_report.then(|| self.passes.into_iter().map(timing).collect())
    }

    /// Goes by the keys, as the report may be cut short or stand among other text.
    fn json_line(&mut self, line: &[u8]) {
        let mut text = Cursor::new(line);
        let (mut depth, mut time) = self.json.unwrap_or_default();
        while let Some(byte) = text.peek() {
            if byte != b'"' {
                // A list of passes ends with an empty object.
                depth = depth.saturating_sub(usize::from(text.rest.starts_with(b"{}")));
                text.advance();
                continue;
            }
            let Some(key) = text.string().filter(|_| text.eat(b':')) else { break };
            match key {
                // The wall time comes after the user time.
                b"duration" => time.seconds = decimal(&mut text).unwrap_or(0.0),
                b"percentage" => time.percent = decimal(&mut text).unwrap_or(0.0),
                b"passes" => depth += 1,
                b"name" => {
                    let name = text.string().unwrap_or_default();
                    self.row(depth, name, time);
                    if name == b"Total" {
                        return;
                    }
                }
                _ => {}
            }
        }
        self.json = Some((depth, time));
    }

    fn row(&mut self, depth: usize, name: &[u8], time: Time) {
        self.rows.push((depth, name.to_str_lossy().into_owned(), time));
        if name == b"Total" {
            self.end_report();
        }
    }

    fn end_report(&mut self) {
        (self.json, self.is_in_text) = (None, false);
        let rows = std::mem::take(&mut self.rows);
        let Some(largest) =
            rows.iter().map(|row| row.2).max_by(|a, b| a.percent.total_cmp(&b.percent))
        else {
            return;
        };
        // That is the total itself, unless the report is cut short.
        let total = (largest.seconds * 100.0 / largest.percent).max(f64::EPSILON);
        let is_list = rows.iter().any(|(_, name, _)| name == "root");
        (self.total, self.has_report) = (self.total + total, true);
        // The depths and places of the passes around the row.
        let mut around: Vec<(usize, usize)> = Vec::new();
        for (depth, name, time) in rows {
            while around.pop_if(|(outer, _)| *outer >= depth).is_some() {}
            if !is_pass(&name) {
                continue;
            }
            let entry = self.passes.entry(name);
            let place = entry.index();
            let (runs, _) = entry.or_insert((Some(0), Time::default()));
            *runs = runs.filter(|_| !is_list).map(|runs| runs + 1);
            let outer = around.last().map(|(_, outer)| (*outer, -1.0));
            for (place, sign) in outer.into_iter().chain([(place, 1.0)]) {
                self.passes[place].1.seconds += sign * time.seconds;
                self.passes[place].1.percent += sign * time.percent * total;
            }
            around.push((depth, place));
        }
    }
}

fn is_pass(name: &str) -> bool {
    !(OVERHEADS.contains(&name)
        || name.starts_with("(A) ")
        || name.ends_with(" Pipeline")
        || name.starts_with("Pipeline Collection"))
}

/// The indent, name and last time of `0.0003 (  2.1%)    0.0003 (  2.2%)    Name`.
fn text_row(line: &[u8]) -> Option<(usize, &[u8], Time)> {
    let (times, name) = line.rsplit_once_str("%)")?;
    let (times, percent) = times.rsplit_once_str("(")?;
    let times = times.trim_ascii_end();
    let seconds = &times[times.rfind_not_byteset("0123456789.-").map_or(0, |at| at + 1)..];
    let time = Time {
        seconds: decimal(&mut Cursor::new(seconds))?,
        percent: decimal(&mut Cursor::new(percent))?,
    };
    Some((name.len() - name.trim_ascii_start().len(), name.trim_ascii(), time))
}

fn decimal(text: &mut Cursor<'_>) -> Option<f64> {
    text.peek()?;
    text.take_while(|byte| byte.is_ascii_digit() || b"-+.eE".contains(&byte))
        .to_str()
        .ok()?
        .parse()
        .ok()
}
