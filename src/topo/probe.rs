//! Runs the vendor's tool on this host.

use std::io::ErrorKind;

use super::parse::Parser;
use super::topology::{Listed, Topology};
use super::vendor::{Probe, Vendor, command_line};
use crate::cli::Report;
use crate::error::{Error, Result, describe};
use crate::input::{Block, Lines};
use crate::text::lists::join;
use crate::text::quote;

fn tools() -> impl Iterator<Item = Probe> {
    Vendor::ALL.into_iter().flat_map(|vendor| vendor.facts().probes).copied()
}

/// The GPUs of this host as the vendor's tool lists them; none if it does not.
pub(super) fn listing(vendor: Vendor) -> Vec<Listed> {
    for (program, arguments) in vendor.facts().listings {
        let Ok(output) = crate::probe::run(program, arguments) else { break };
        let listing = parser_of(&output.stdout).map(|parser| parser.listing()).unwrap_or_default();
        if output.status.success() && !listing.is_empty() {
            return listing;
        }
    }
    Vec::new()
}

/// The answer of the first tool that works. Images often carry several vendors' tools.
pub(super) fn probe(report: &Report) -> Result<Topology> {
    let mut failures = Vec::new();
    for (program, arguments) in tools() {
        let command = command_line((program, arguments));
        match ask(program, arguments) {
            Some(Ok(topology)) => {
                failures
                    .iter()
                    .for_each(|failure| report.note(format_args!("using {program}; {failure}")));
                return Ok(topology);
            }
            Some(Err(problem)) => failures.push(Error::unusable(command, problem)),
            None => {}
        }
    }
    let last = failures.pop();
    failures.iter().for_each(|failure| report.error(failure));
    Err(last.unwrap_or_else(|| {
        Error::usage(format!(
            "none of {} is on PATH; name a dump, or pipe one in: nvidia-smi topo -m | nvpairs",
            join(tools().map(|(program, _)| program), ", ")
        ))
    }))
}

/// None if the program is not installed.
fn ask(program: &str, arguments: &[&str]) -> Option<Result<Topology, String>> {
    let output = match crate::probe::run(program, arguments) {
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        Err(error) if error.kind() == ErrorKind::TimedOut => return Some(Err(error.to_string())),
        Err(error) => return Some(Err(format!("cannot run it: {}", describe(&error)))),
        Ok(output) => output,
    };
    let answer = parse(&[&output.stdout[..], b"\n", &output.stderr].concat());
    if output.status.success() {
        return Some(answer);
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let cause = match (answer, stderr.trim().lines().last()) {
        (Err(problem), Some(line)) if problem.contains(line) => problem,
        (_, Some(line)) => format!("it said {}", quote::line(line)),
        (Err(problem), None) => problem,
        (Ok(_), None) => "its matrix is not to be trusted".to_owned(),
    };
    Some(Err(format!("{}; {cause}", output.status)))
}

fn parser_of(text: &[u8]) -> Result<Parser, String> {
    let mut parser = Parser::default();
    let sink = &mut |block: Block<'_>| {
        parser.feed(block);
        Ok(())
    };
    Lines::of_text(text, sink).map_err(|error| error.to_string())?;
    Ok(parser)
}

fn parse(text: &[u8]) -> Result<Topology, String> {
    let dumps = parser_of(text)?.finish();
    let topologies: Result<Vec<_>, _> = dumps.into_iter().map(|dump| dump.topology).collect();
    topologies.map_err(|fault| fault.problem)?.pop().ok_or_else(|| "it printed nothing".to_owned())
}
