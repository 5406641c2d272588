//! The `nvpairs` command.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::ArgGroup;
use clap::builder::RangedU64ValueParser;
use hashbrown::HashMap;
use indexmap::IndexMap;

use super::caveats::{self, about};
use super::fleet::{self, Kind};
use super::launch::{Allocation, Launch, LocalRank, MAX_RANKS, RankArgs};
use super::load::{self, Hosts};
use super::place::{Plan, Plans};
use super::selection::Selection;
use super::tables;
use super::{dot, probe};
use crate::cli::{Ending, OutputArgs, Report, Tool};
use crate::error::{Error, Result};
use crate::input::{Input, Source};
use crate::table::{Output, Table};
use crate::text::human::printable;
use crate::text::lists::expand_hosts;

/// All pairs of an 8-GPU box.
const ROWS_FOR_ONE_HOST: usize = 28;
/// With `--exec`, lower codes are the command's own, as with `env`.
const TROUBLE_BEFORE_COMMAND: u8 = 125;

/// Find the GPUs, NICs and CPUs that belong together, from a topology dump
#[derive(Debug, clap::Parser)]
#[command(
    name = "nvpairs",
    version,
    after_help = "Examples: nvidia-smi topo -m | nvpairs --order\n          mpirun -np 8 --bind-to none nvpairs --exec ./app",
    group = ArgGroup::new("document").args(["order", "best", "export", "dot"]).multiple(true)
        .conflicts_with_all(["table", "out_dir"]),
    group = ArgGroup::new("launch").args(["export", "exec"])
)]
pub(crate) struct Nvpairs {
    /// Topology dumps of nvidia-smi, rocm-smi, amd-smi, npu-smi, mx-smi or NCCL, or directories or archives of them; none, or -, is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Run the vendor's tool; the default with --exec, and when standard input is a terminal
    #[arg(long, conflicts_with_all = ["files", "hosts"])]
    probe: bool,

    /// Print only the best order of the GPUs, for CUDA_VISIBLE_DEVICES
    #[arg(long)]
    order: bool,

    #[command(flatten)]
    selection: Selection,

    /// Print the order of the job's GPUs as shell assignments, for eval
    #[arg(long)]
    export: bool,

    /// Bind this rank to its GPU, cores and NIC, and become COMMAND; all words after it are COMMAND's
    #[arg(long, value_name = "COMMAND", num_args = 1.., allow_hyphen_values = true,
        conflicts_with_all = ["order", "dot", "check", "expect", "table", "format", "output", "out_dir"])]
    exec: Vec<OsString>,

    /// With --export or --exec: answer for the Nth rank of this host, from 0 [default for --exec: the launcher's]
    #[arg(long, value_name = "N", requires = "launch",
        value_parser = RangedU64ValueParser::<usize>::new().range(..MAX_RANKS as u64))]
    local_rank: Option<usize>,

    #[command(flatten)]
    rank_args: RankArgs,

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

    fn trouble_code() -> u8 {
        let is_exec =
            |word: OsString| word == "--exec" || word.as_encoded_bytes().starts_with(b"--exec=");
        if std::env::args_os().any(is_exec) { TROUBLE_BEFORE_COMMAND } else { Self::TROUBLE }
    }

    fn run(self, report: &Report) -> Result<Ending> {
        if self.output.list_tables {
            return self.output.list(Self::TABLES);
        }
        if !self.exec.is_empty() {
            return self.become_command(report);
        }
        let is_document = self.is_list() || self.export || self.dot;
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
        let hosts = if probes {
            Hosts::only(probe::probe(report)?)
        } else {
            input = input.with_interrupt()?.with_progress(&sources);
            Hosts::load(&input, &sources, self.hosts.as_deref(), counts_hosts, report)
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
    fn become_command(&self, report: &Report) -> Result<Ending> {
        let command = self.exec.strip_prefix(&["--".into()]).unwrap_or(&self.exec);
        let (program, arguments) =
            command.split_first().ok_or_else(|| Error::usage("--exec needs a command"))?;
        let rank = match self.local_rank {
            Some(rank) => Some(LocalRank::given(rank)),
            None => LocalRank::find().map_err(Error::usage)?,
        };
        if rank.is_none() && !self.rank_args.all_visible {
            return Err(Error::usage(
                "no launcher has set a local rank; run under mpirun, srun, torchrun or their like, or give --local-rank",
            ));
        }
        let hosts = self.own_host(report)?;
        let ([host], false) = (&hosts.hosts[..], report.had_error() || hosts.are_several()) else {
            return if report.had_error() {
                Ok(Ending::Done)
            } else {
                Err(one_host_only("--exec"))
            };
        };
        let topology = &hosts.topologies[host.topology];
        let (allocation, ids) = self.selection.job(topology, true, report).map_err(Error::usage)?;
        let plan =
            Plan::new(topology, self.selection.request(ids.as_deref())).map_err(Error::usage)?;
        if rank.is_none_or(|own| own.rank == 0) {
            topology.caveats.iter().for_each(|caveat| report.note(caveat));
        }
        Launch { plan: &plan, allocation: &allocation, rank, args: self.rank_args, report }
            .exec(program, arguments)
    }

    /// Leaves standard input and the handling of signals as they are, for the command.
    fn own_host(&self, report: &Report) -> Result<Hosts> {
        if self.files.is_empty() {
            return Ok(Hosts::only(probe::probe(report)?));
        }
        let sources = Source::all(&self.files, "name a dump")?;
        if sources.contains(&Source::Stdin) {
            return Err(Error::usage(
                "--exec leaves standard input to the command; name a file, or none to probe",
            ));
        }
        let mut hosts =
            Hosts::load(&Input::new(&load::DUMPS), &sources, self.hosts.as_deref(), false, report);
        hosts.keep_own(&rustix::system::uname().nodename().to_string_lossy());
        Ok(hosts)
    }

    /// Whether a list of GPUs is asked for.
    fn is_list(&self) -> bool {
        self.order || self.selection.best.is_some()
    }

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
        let is_one_host = !hosts.are_several();
        let names_ranks = self.output.table.iter().any(|name| name.trim() == tables::RANKS.name);
        if self.export && !is_one_host {
            return Err(one_host_only("--export"));
        }
        let is_visible = self.selection.is_visible();
        if is_visible && !is_one_host {
            return Err(one_host_only("--gpus visible"));
        }
        let has_ranks_only = names_ranks && output.settings.tables.len() == 1;
        let job = match hosts.topologies.first() {
            Some(topology) if self.export || is_visible || has_ranks_only && is_one_host => {
                let may_probe = self.export || Allocation::is_set(topology);
                Some(self.selection.job(topology, may_probe, report).map_err(Error::usage)?)
            }
            _ => None,
        };
        let ids = job.as_ref().map_or(self.selection.listed_ids(), |(_, ids)| ids.as_deref());
        let plan = |topology| Plan::new(topology, self.selection.request(ids));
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
            report.error(&Error::usage(about(&hosts, problem)));
        }
        if plans.is_empty() {
            return Ok(());
        }
        let names_nics = output.shows(&tables::GPUS);
        let shown = match &job {
            Some((allocation, _)) if self.export => {
                let (rank, args) = (self.local_rank.map(LocalRank::given), self.rank_args);
                let script = Launch { plan: plans[0].1, allocation, rank, args, report }.script();
                script.and_then(|script| output.document(script.as_bytes()))
            }
            Some((Allocation { doubt: Some(doubt), source, .. }, _))
                if !source.is_empty() && !self.is_list() =>
            {
                report.note(doubt);
                self.show(&plans, kinds, false, true, output, report)
            }
            _ => self.show(&plans, kinds, !is_one_host, job.is_some(), output, report),
        };
        caveats::report(&plans, names_nics, report);
        shown
    }

    fn show(
        &self,
        plans: &Plans<'_>,
        kinds: &[Kind<'_>],
        has_several: bool,
        is_jobs_own: bool,
        mut output: Output,
        report: &Report,
    ) -> Result<()> {
        let text = if self.dot {
            let by_host: HashMap<_, _> = plans.iter().copied().collect();
            let order =
                |kind: &Kind<'_>| Some(&by_host.get(kind.hosts.first()?)?.placement().order[..]);
            dot::graph(&Vec::from_iter(kinds.iter().filter_map(|kind| Some((kind, order(kind)?)))))
        } else if self.is_list() {
            if !has_several {
                self.selection.point_out_allocation(plans[0].1, report);
            }
            plans.iter().map(|(host, plan)| order_line(plan, has_several.then_some(host))).collect()
        } else {
            if self.output.table.is_empty() && output.is_on_screen() {
                output.draw(&tables::PAIRS, |screen| tables::overview(plans, screen))?;
                if plans.iter().all(|(_, plan)| tables::is_uniform(plan)) {
                    output.settings.tables = vec![&tables::GPUS];
                }
                if !has_several {
                    output.settings.row_limit = Some(ROWS_FOR_ONE_HOST);
                }
            }
            let seating = |plan: &Plan<'_>| {
                if has_several || is_jobs_own {
                    self.rank_args.seats(plan, !has_several)
                } else {
                    self.selection.seats_in_job(plan.topology, self.rank_args, report)
                }
            };
            tables::write(plans, kinds, &seating, &mut output)?;
            return output.finish();
        };
        output.document(text.as_bytes())
    }
}

fn one_host_only(option: &str) -> Error {
    Error::usage(format!("{option} is for one host, and there are several; pick one with --hosts"))
}

fn order_line(plan: &Plan<'_>, host: Option<&str>) -> String {
    let list = plan.topology.id_list(&plan.placement().order);
    match host {
        None => format!("{list}\n"),
        Some("") => format!("{list}\t-\n"),
        Some(host) => format!("{list}\t{}\n", printable(host.as_bytes())),
    }
}
