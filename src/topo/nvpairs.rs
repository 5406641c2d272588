//! The `nvpairs` command.

use std::cell::OnceCell;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::ArgGroup;
use clap::builder::RangedU64ValueParser;
use hashbrown::HashMap;
use indexmap::IndexMap;

use super::caveats::{self, about};
use super::fleet::{self, Kind};
use super::load::{self, Hosts};
use super::place::{Plan, Plans, Request};
use super::tables;
use super::topology::{MAX_GPU_ID, gpu_ids};
use super::{dot, export, probe};
use crate::cli::{Ending, OutputArgs, Report, Tool};
use crate::error::{Error, Result};
use crate::input::{Input, Source};
use crate::table::{Output, Table};
use crate::text::human::printable;
use crate::text::lists::expand_hosts;

/// Find the GPUs, NICs and CPUs that belong together, from a topology dump
#[derive(Debug, clap::Parser)]
#[command(
    name = "nvpairs",
    version,
    after_help = "Example: nvidia-smi topo -m | nvpairs --order",
    group = ArgGroup::new("document").args(["order", "best", "export", "dot"]).multiple(true)
        .conflicts_with_all(["table", "out_dir"])
)]
pub(crate) struct Nvpairs {
    /// Output of `nvidia-smi topo -m`, `rocm-smi --showtopo` or `amd-smi topology`, or directories or archives of it; none, or -, is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Run the vendor's tool; the default when standard input is a terminal
    #[arg(long, conflicts_with_all = ["files", "hosts"])]
    probe: bool,

    /// Print only the best order of the GPUs, for CUDA_VISIBLE_DEVICES
    #[arg(long)]
    order: bool,

    /// Print only the best K GPUs for one job, in their best order
    #[arg(long, value_name = "K", value_parser = positive())]
    best: Option<usize>,

    /// GPUs in a group, for the groups table and the order [default: 2]
    #[arg(short = 'k', long, value_name = "K", value_parser = positive())]
    group_size: Option<usize>,

    /// Use only these GPUs, such as 0,2,4-7
    #[arg(long, value_name = "LIST", value_parser = gpu_ids)]
    gpus: Option<std::vec::Vec<u32>>,

    /// Drop GPUs that have no link to another that may be used
    #[arg(long)]
    linked_only: bool,

    /// Print the order as shell assignments, for eval
    #[arg(long)]
    export: bool,

    /// With --export: the GPU, NICs and CPUs of the Nth rank of the order, from 0
    #[arg(long, value_name = "N", requires = "export")]
    local_rank: Option<usize>,

    /// Draw the box for Graphviz
    #[arg(long, conflicts_with_all = ["order", "export"])]
    dot: bool,

    /// Use only these hosts, such as node[01-04]; one that is not in the input is an error
    #[arg(long, value_name = "LIST", value_parser = expand_hosts)]
    hosts: Option<std::vec::Vec<String>>,

    /// Exit 1 if hosts differ from each other or from --expect
    #[arg(long)]
    check: bool,

    /// Compare hosts with this dump rather than with the commonest
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,
}

impl Tool for Nvpairs {
    const NAME: &'static str = "nvpairs";
    const TABLES: &'static [&'static Table] = tables::ALL;

    fn run(self, report: &Report) -> Result<Ending> {
        if self.output.list_tables {
            return self.output.list(Self::TABLES);
        }
        let is_document = self.order || self.best.is_some() || self.export || self.dot;
        if is_document {
            self.output.refuse_format("--order, --best, --export and --dot")?;
        }
        let probes = self.probe || self.files.is_empty() && io::stdin().is_terminal();
        let sources = if probes { Vec::new() } else { Source::all(&self.files, "name a dump")? };
        let inputs: Vec<_> =
            sources.iter().cloned().chain(self.expect.as_deref().map(Source::new)).collect();
        let output = self.output.open(Self::TABLES, &[&tables::PAIRS], &inputs)?;
        let expected = self.expect.as_deref().map(load::expected).transpose()?;
        let has_fleet = output.shows(&tables::FLEET);
        let counts_hosts = has_fleet || self.check && !is_document;
        let mut input = Input::new(&load::DUMPS);
        let hosts = match probes {
            true => Hosts::only(probe::probe(report)?),
            false => {
                input = input.with_interrupt()?.with_progress(&sources);
                Hosts::load(&input, &sources, self.hosts.as_deref(), counts_hosts, report)
            }
        };
        let input = input.finish(report);
        let kinds = fleet::kinds(&hosts, expected.as_ref());
        if self.check {
            self.run_check(&kinds, report);
        }
        Ok(report.ending(input.signal(), self.answer(&hosts, &kinds, output, report)))
    }
}

impl Nvpairs {
    fn run_check(&self, kinds: &[Kind<'_>], report: &Report) {
        let usual = self
            .expect
            .as_ref()
            .map_or("the commonest topology".into(), |path| path.to_string_lossy());
        for kind in kinds.iter().filter(|kind| !kind.difference.is_empty()) {
            report.fail_check();
            report.note(about(&kind.hosts, &format!("differs from {usual}: {}", kind.difference)));
        }
        if self.expect.is_none() && matches!(kinds, [only] if only.hosts.len() == 1) {
            report.note(
                "--check has one topology and nothing to compare it with; give --expect FILE",
            );
        }
    }

    fn answer(
        &self,
        hosts: &Hosts,
        kinds: &[Kind<'_>],
        output: Output,
        report: &Report,
    ) -> Result<()> {
        let (linked_only, best, group_size) = (self.linked_only, self.best, self.group_size);
        let request = Request { ids: self.gpus.as_deref(), linked_only, best, group_size };
        let plan = |topology| {
            let gpus = request.allowed(topology)?;
            Ok(Plan { topology, gpus, request: &request, placed: OnceCell::new() })
        };
        let by_topology: Vec<Result<Plan<'_>, String>> =
            hosts.topologies.iter().map(plan).collect();
        let (mut plans, mut refusals) = (Vec::new(), IndexMap::<_, Vec<_>>::new());
        for host in &hosts.hosts {
            match &by_topology[host.topology] {
                Ok(plan) => plans.push((host.name.as_str(), plan)),
                Err(problem) => refusals.entry(problem).or_default().push(host.name.as_str()),
            }
        }
        for (problem, hosts) in refusals {
            report.trouble(&Error::usage(about(&hosts, problem)));
        }
        if plans.is_empty() {
            return Ok(());
        }
        let names_nics = output.shows(&tables::GPUS);
        let shown = self.show(&plans, kinds, hosts.are_several(), output, report);
        caveats::report(&plans, names_nics, report);
        shown
    }

    fn show(
        &self,
        plans: &Plans<'_>,
        kinds: &[Kind<'_>],
        has_several: bool,
        mut output: Output,
        report: &Report,
    ) -> Result<()> {
        if let ([(_, plan)], false) = (plans, has_several)
            && (self.export || self.order || self.best.is_some() && !self.dot)
        {
            export::check_allocation(
                plan.topology,
                &plan.placement().order,
                self.gpus.as_deref(),
                report,
            );
        }
        let text = if self.export {
            let ([(_, plan)], false) = (plans, has_several) else {
                return Err(Error::usage(
                    "--export is for one host, and there are several; pick one with --hosts",
                ));
            };
            export::script(plan.topology, &plan.placement().order, self.local_rank, report)?
        } else if self.dot {
            let by_host: HashMap<_, _> = plans.iter().copied().collect();
            let order =
                |kind: &Kind<'_>| Some(&by_host.get(kind.hosts.first()?)?.placement().order[..]);
            dot::graph(&Vec::from_iter(kinds.iter().filter_map(|kind| Some((kind, order(kind)?)))))
        } else if self.order || self.best.is_some() {
            plans.iter().map(|(host, plan)| order_line(plan, has_several.then_some(host))).collect()
        } else {
            if self.output.table.is_empty() && output.is_on_screen() {
                output.draw(&tables::PAIRS, |screen| tables::overview(plans, screen))?;
                if !has_several {
                    // All pairs of an 8-GPU box.
                    output.settings.row_limit = Some(28);
                }
            }
            tables::write(plans, kinds, &mut output)?;
            return output.finish();
        };
        output.document(text.as_bytes())
    }
}

fn order_line(plan: &Plan<'_>, host: Option<&str>) -> String {
    let list = plan.topology.id_list(&plan.placement().order);
    match host {
        None => format!("{list}\n"),
        Some("") => format!("{list}\t-\n"),
        Some(host) => format!("{list}\t{}\n", printable(host.as_bytes())),
    }
}

fn positive() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=u64::from(MAX_GPU_ID))
}
