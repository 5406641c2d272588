//! Reads sources into hosts, and reports those that failed.

use std::path::Path;

use hashbrown::{HashMap, HashSet};
use indexmap::IndexSet;

use super::parse::{Dump, Parser};
use super::topology::Topology;
use crate::cli::Report;
use crate::error::{Error, Result};
use crate::input::{Block, Input, Reading, Source, Subject};
use crate::text::human;
use crate::text::lists::natural_order;

/// Of one source. Either is the dumps of over 100,000 hosts.
const MAX_BYTES: usize = 512 << 20;
const MAX_LINES: usize = 10_000_000;
const EXTENSIONS: [&str; 10] =
    [".gz", ".zst", ".xz", ".bz2", ".txt", ".log", ".out", ".topo", ".xml", ".json"];

pub(super) static DUMPS: Subject = Subject {
    noun: "topology matrix",
    marks: &["GPU0", "NPU0", "Phy-ID", "<pci busid"],
    ..Subject::TEXT
};

/// The dumps of one file.
struct Loaded {
    label: String,
    name: String,
    dumps: Vec<Dump>,
}

pub(super) struct Host {
    /// Empty for the only dump of the only source.
    pub name: String,
    /// An index into `Hosts::topologies`.
    pub topology: usize,
}

/// Hosts that printed the same dump share it, and all work on it.
#[derive(Default)]
pub(super) struct Hosts {
    /// In natural order, once `finish` was called.
    pub hosts: Vec<Host>,
    pub topologies: IndexSet<Topology>,
    /// The hosts met so far, good or failed, and how often each name came.
    seen: HashMap<String, usize>,
}

impl Hosts {
    /// Reads the hosts that `wanted` names, or all. With `counts_hosts`, a lone source that
    /// repeats a dump is taken for a loop over hosts.
    pub fn load(
        input: &Input,
        sources: &[Source],
        wanted: Option<&[String]>,
        counts_hosts: bool,
        report: &Report,
    ) -> Self {
        let wanted_set: Option<HashSet<&String>> = wanted.map(|names| names.iter().collect());
        let is_wanted = |name: &String| wanted_set.as_ref().is_none_or(|set| set.contains(name));
        let mut hosts = Self::default();
        let files = read(input, sources, counts_hosts && sources.len() == 1, report);
        let own_names = source_names(files.iter().map(|file| file.label.clone()).collect());
        for (Loaded { name: source, dumps, .. }, own_name) in files.into_iter().zip(own_names) {
            if dumps.is_empty() {
                hosts.unique(own_name.clone());
            }
            let unnamed = dumps.iter().filter(|dump| dump.host.is_empty()).count();
            let own_name =
                if own_name.is_empty() && unnamed > 1 { "dump".into() } else { own_name };
            for Dump { host, topology } in dumps {
                let is_named = !host.is_empty() || unnamed > 1;
                let name = if host.is_empty() { own_name.clone() } else { host };
                if !is_wanted(&name) {
                    continue;
                }
                let name = hosts.unique(name);
                match topology {
                    Ok(topology) => hosts.add(name, topology),
                    Err(fault) => {
                        let line = fault.line.map(|line| format!(":{line}")).unwrap_or_default();
                        let host = if is_named { format!(": host {name}") } else { String::new() };
                        report.error(&Error::unusable(
                            format!("{source}{line}{host}"),
                            fault.problem,
                        ));
                    }
                }
            }
        }
        for name in wanted.into_iter().flatten().filter(|name| !hosts.seen.contains_key(*name)) {
            report.error(&Error::usage(format!(
                "host {name} is not in the input; see that it was reached"
            )));
        }
        hosts.hosts.sort_by(|a, b| natural_order(&a.name, &b.name));
        hosts
    }

    pub fn only(topology: Topology) -> Self {
        let mut hosts = Self::default();
        hosts.add(String::new(), topology);
        hosts
    }

    /// Narrows a fleet's dump to the host with this name, with or without its domain.
    pub fn keep_own(&mut self, own: &str) {
        let short = |name: &str| name.split('.').next().map(str::to_owned);
        if let Some(at) = self.hosts.iter().position(|host| short(&host.name) == short(own)) {
            self.hosts = vec![self.hosts.swap_remove(at)];
            self.seen.clear();
        }
    }

    /// Counts failed hosts too, so that a failure does not change the form of the output.
    pub fn are_several(&self) -> bool {
        self.seen.values().sum::<usize>() > 1
    }

    fn add(&mut self, name: String, topology: Topology) {
        self.hosts.push(Host { name, topology: self.topologies.insert_full(topology).0 });
    }

    fn unique(&mut self, name: String) -> String {
        let count = self.seen.entry_ref(&name).or_default();
        *count += 1;
        if *count == 1 { name } else { format!("{name}#{count}") }
    }
}

/// After an error, which is reported, a file has the dumps that could be read.
fn read(input: &Input, sources: &[Source], keeps_repeats: bool, report: &Report) -> Vec<Loaded> {
    let mut files = Vec::new();
    for argument in sources.chunk_by(Source::is_beside) {
        let before = files.len();
        input.for_each(argument, report, |mut entry| {
            let (mut parser, name) = (Parser::new(keeps_repeats), entry.name.clone());
            let result = entry.read_lines(within_limits(&mut parser, &name));
            let mut dumps = parser.finish();
            if matches!(&dumps[..], [Dump { topology: Err(fault), .. }] if fault.is_other_text && !entry.is_named) {
                return Ok(Reading::Nothing(None));
            }
            if result.is_err() {
                dumps.retain(|dump| dump.topology.is_ok() || !dump.host.is_empty());
            }
            files.push(Loaded { label: entry.label, name, dumps });
            result.map(|()| Reading::Used)
        });
        // A file that cannot be opened is a host that failed.
        if files.len() == before && input.signal().is_none() {
            files.push(Loaded {
                label: argument[0].label(),
                name: String::new(),
                dumps: Vec::new(),
            });
        }
    }
    files
}

fn within_limits(parser: &mut Parser, name: &str) -> impl FnMut(Block<'_>) -> Result<()> {
    let (mut bytes, mut lines) = (0, 0);
    move |block| {
        bytes += block.text.len();
        lines += memchr::memchr_iter(b'\n', block.text).count();
        if bytes > MAX_BYTES || lines > MAX_LINES {
            let (size, lines) = (human::bytes(MAX_BYTES as i128), human::count(MAX_LINES as i128));
            let problem = format!(
                "the rest was not read, as {size} and {lines} lines are the limits; give only the dumps"
            );
            return Err(Error::unusable(name, problem));
        }
        parser.feed(block);
        Ok(())
    }
}

/// The one topology that `--expect` names.
pub(super) fn expected(path: &Path) -> Result<Topology> {
    let source = Source::new(path);
    let mut parser = Parser::default();
    Input::read_lines(&source, &DUMPS, within_limits(&mut parser, &source.to_string()))?;
    let topologies = parser.finish().into_iter().map(|dump| dump.topology);
    let mut distinct = (topologies.collect::<Result<IndexSet<_>, _>>())
        .map_err(|fault| Error::unusable(&source, fault.problem))?;
    (distinct.pop().filter(|_| distinct.is_empty()))
        .ok_or_else(|| Error::unusable(&source, "holds several topologies; give --expect one"))
}

/// Host names for `node01.txt` or `node01/topo.txt`; failing those, the whole paths.
fn source_names(labels: Vec<String>) -> Vec<String> {
    if labels.len() == 1 {
        return vec![String::new()];
    }
    let part = |label: &String, depth| {
        let name = label.rsplit('/').nth(depth)?;
        let stem = EXTENSIONS.iter().fold(name, |name, end| name.strip_suffix(end).unwrap_or(name));
        (!stem.is_empty()).then(|| stem.to_owned())
    };
    let names_at =
        |depth| labels.iter().map(|label| part(label, depth)).collect::<Option<Vec<_>>>();
    let are_distinct =
        |names: &Vec<String>| names.iter().collect::<HashSet<_>>().len() == names.len();
    (0..2).filter_map(names_at).find(are_distinct).unwrap_or(labels)
}
