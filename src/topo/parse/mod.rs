//! Finds the dumps in a text, and whose each is.
//!
//! `prefix` says who printed a line. That host's `stream` gathers a `matrix` as text, which
//! `smi` or `amd` turns into a topology once it is whole, or `documents` for `json` and `xml`.

mod affinity;
mod amd;
mod documents;
mod failures;
mod fault;
mod foreign;
mod header;
mod json;
mod listing;
mod matrix;
mod prefix;
mod repair;
mod smi;
mod stream;
mod words;
mod xml;

use bstr::ByteSlice;
use hashbrown::{HashMap, HashSet};

use super::topology::{Listed, Topology};
use crate::input::{Block, BlockEnd};
use crate::text::lists::expand_hosts;
use fault::Fault;
use prefix::family;
use stream::Stream;

/// Bounds what is kept about `word:` prefixes that have printed no dump.
const MAX_SILENT_SPEAKERS: usize = 1 << 15;
/// The stream of lines that have no prefix and stand under no heading.
const PLAIN: usize = 0;

#[derive(Debug, PartialEq)]
pub(super) struct Dump {
    /// Empty if the text names no host.
    pub host: String,
    pub topology: Result<Topology, Fault>,
}

/// Is pushed one source's text.
#[derive(Default)]
pub(super) struct Parser {
    router: Router,
    keeps_repeats: bool,
}

impl Parser {
    /// With `keeps_repeats`, equal dumps that name no host are several hosts, not one quoted again.
    pub fn new(keeps_repeats: bool) -> Self {
        Self { keeps_repeats, ..Self::default() }
    }

    pub fn feed(&mut self, block: Block<'_>) {
        self.router.block(block);
    }

    /// The GPUs that lines without a prefix have listed.
    pub fn listing(&self) -> Vec<Listed> {
        self.router.streams[PLAIN].1.listing().to_vec()
    }

    /// At least one dump, which is a fault if the text has none.
    pub fn finish(self) -> Vec<Dump> {
        self.router.finish(self.keeps_repeats)
    }
}

struct Router {
    streams: Vec<(String, Stream)>,
    by_speaker: HashMap<Vec<u8>, usize>,
    /// The stream of the last heading.
    section: usize,
    /// Where a line without a prefix goes: wrapping and loggers leave it off after the first.
    follower: usize,
    headings: prefix::Headings,
    tags: prefix::Tags,
    /// The lines on which `srun` told of a failure before any table had begun.
    early_failures: Vec<u64>,
    has_begun: bool,
    line: u64,
    scratch: Vec<u8>,
}

impl Default for Router {
    fn default() -> Self {
        Self {
            streams: vec![(String::new(), Stream::default())],
            by_speaker: HashMap::new(),
            section: PLAIN,
            follower: PLAIN,
            headings: prefix::Headings::default(),
            tags: prefix::Tags::default(),
            early_failures: Vec::new(),
            has_begun: false,
            line: 1,
            scratch: Vec::new(),
        }
    }
}

impl Router {
    fn block(&mut self, block: Block<'_>) {
        let mut scratch = std::mem::take(&mut self.scratch);
        for line in block.text.lines() {
            let mut pieces = repair::repair(line, &mut scratch).split_str("\n").peekable();
            while let Some(piece) = pieces.next() {
                self.route(piece, block.end == BlockEnd::Eof && pieces.peek().is_none());
            }
            self.line += u64::from(block.end == BlockEnd::Newline);
        }
        self.scratch = scratch;
    }

    fn route(&mut self, line: &[u8], is_unterminated: bool) {
        if let Some(hosts) = self.headings.read(line) {
            self.section = self.stream_of(&hosts, true).unwrap_or(PLAIN);
            self.follower = self.section;
            return;
        }
        let (speaker, text) = self.tags.split(line).unwrap_or_else(|| prefix::split(line));
        if let Some((host, text)) = failures::relayed(speaker, text) {
            if let Some(index) = self.stream_of(host, true) {
                self.streams[index].1.launcher_failed(self.line, text);
                if speaker == b"srun" && !self.has_begun {
                    self.early_failures.push(self.line);
                }
            }
            return;
        }
        if let Some(absence) = failures::absence(speaker, line.trim_ascii()) {
            return self.streams[self.section].1.did_not_run(self.line, line, absence);
        }
        let index = if speaker.is_empty() {
            if self.follower != self.section && stream::starts_output(text) {
                self.follower = self.section;
            }
            self.follower
        } else {
            let Some(index) = self.stream_of(speaker, stream::starts_output(text)) else { return };
            index
        };
        let stream = &mut self.streams[index].1;
        stream.read(self.line, text, is_unterminated);
        if stream.has_begun() {
            (self.follower, self.has_begun) = (index, true);
        }
    }

    fn stream_of(&mut self, speaker: &[u8], matters: bool) -> Option<usize> {
        if let Some(&index) = self.by_speaker.get(speaker) {
            return Some(index);
        }
        (matters || self.streams.len() < MAX_SILENT_SPEAKERS).then(|| {
            self.by_speaker.insert(speaker.to_vec(), self.streams.len());
            self.streams.push((speaker.to_str_lossy().into_owned(), Stream::default()));
            self.streams.len() - 1
        })
    }

    fn finish(self, keeps_repeats: bool) -> Vec<Dump> {
        let (mut dumps, mut silent) = (Vec::new(), Vec::new());
        for (speaker, stream) in self.streams {
            match stream.finish(keeps_repeats && speaker.is_empty()) {
                Ok(mut found) => {
                    // A named host that failed at all is not answered for.
                    if let Some(fault) = found.iter().find(|one| one.is_err())
                        && !speaker.is_empty()
                    {
                        found = vec![fault.clone()];
                    }
                    dumps.extend(found.into_iter().flat_map(|one| name(&speaker, one)));
                }
                Err(silence) => silent.push((speaker, silence)),
            }
        }
        if !keeps_repeats {
            excuse_earlier_step(&mut dumps, &self.early_failures);
        }
        // `word:` starts many a line of a report. There it is a host only if named like the others.
        let is_report = silent.first().is_none_or(|(speaker, silence)| {
            !speaker.is_empty() || silence.weight() != failures::Weight::Nothing
        });
        let named = dumps.iter().filter(|dump| !dump.host.is_empty());
        let families: HashSet<String> = named.map(|dump| family(&dump.host)).collect();
        if dumps.is_empty() {
            let telling = silent.into_iter().map(|(_, silence)| silence).rev();
            let fault = telling.max_by_key(|silence| silence.weight()).unwrap_or_default().fault();
            return vec![Dump { host: String::new(), topology: Err(fault) }];
        }
        for (speaker, silence) in silent.into_iter().skip_while(|(speaker, _)| speaker.is_empty()) {
            let is_host = families.contains(&family(&speaker))
                || silence.is_telling()
                || !is_report && !failures::is_launcher(&speaker);
            if is_host && !families.is_empty() {
                dumps.extend(name(&speaker, Err(silence.fault())));
            }
        }
        dumps
    }
}

/// In a job's log, `srun` may tell of another step above the only dump.
fn excuse_earlier_step(dumps: &mut Vec<Dump>, early_failures: &[u64]) {
    let [Dump { host, topology: Ok(topology) }, others @ ..] = &mut dumps[..] else { return };
    let early_line = |dump: &Dump| {
        dump.topology.as_ref().err()?.line.filter(|line| early_failures.binary_search(line).is_ok())
    };
    let lines: Option<Vec<u64>> = others.iter().map(early_line).collect();
    if let Some(&[line, ..]) = lines.as_deref().filter(|_| host.is_empty()) {
        topology.caveats.push(format!(
            "the error of srun on line {line} stands above the only dump, and is taken for another step's"
        ));
        dumps.truncate(1);
    }
}

/// `dshbak -c` prints one dump for a list of hosts.
fn name(speaker: &str, topology: Result<Topology, Fault>) -> Vec<Dump> {
    match speaker.contains(['[', ',']).then(|| expand_hosts(speaker)) {
        Some(Ok(hosts)) if hosts.len() <= MAX_SILENT_SPEAKERS => {
            hosts.into_iter().map(|host| Dump { host, topology: topology.clone() }).collect()
        }
        _ => vec![Dump { host: speaker.to_owned(), topology }],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::{Lines, Subject};

    #[test]
    fn where_the_input_is_cut_changes_nothing() {
        let text = include_bytes!("../../../tests/cases/topo/08_pdsh_two_hosts.txt");
        let parse = |chunk_bytes| {
            let mut parser = Parser::default();
            let mut lines = Lines::new(&Subject::TEXT, "dumps");
            let mut sink = |block: Block<'_>| {
                parser.feed(block);
                Ok(())
            };
            text.chunks(chunk_bytes).for_each(|chunk| lines.feed(chunk, &mut sink).unwrap());
            lines.finish(&mut sink).unwrap();
            parser.finish()
        };
        let whole = parse(text.len());
        assert_eq!(whole.iter().filter(|dump| dump.topology.is_ok()).count(), 2);
        (1..40).for_each(|chunk_bytes| assert_eq!(parse(chunk_bytes), whole));
    }
}
