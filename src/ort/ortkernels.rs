//! The `ortkernels` command.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::build_line::BuildLine;
use super::check::{self, Catalog, Coverage, Knowledge, Need, Role, SwitchArgs};
use super::config::Rules;
use super::derive::Deriver;
use super::dialect::Dialect;
use super::given::{Given, format_by_name};
use super::load::load;
use super::reduce::plan::{BuildArgs, Plan};
use super::tables::{self, Answer, KERNELS, MISSING, PROBLEMS, UNUSED};
use super::tree::{self, Tree};
use crate::cli::{Ending, OutputArgs, Report, Tool};
use crate::error::{Error, Result};
use crate::input::Source;
use crate::table::{Output, Severity, Table};
use crate::text::human::counted;

/// List ONNX Runtime's kernels, and check an operator config against them
#[derive(Debug, clap::Args)]
#[command(
    version,
    after_help = "Example: ortkernels --ort-root onnxruntime --config ops.config --need model.onnx --check"
)]
pub(crate) struct Ortkernels {
    /// Registration sources, or directories or archives of them; none is the files of --ort-root, or else standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The operator config of the build, or the models to make it from; also --include_ops_by_config
    #[arg(short, long, value_name = "CONFIG")]
    config: Option<PathBuf>,

    /// A model that the build should run, its config, or a directory or archive of models; may be repeated
    #[arg(long, value_name = "CONFIG")]
    need: Vec<PathBuf>,

    /// Exit 1 if `problems` or `missing` has a row that is more than a note
    #[arg(long)]
    check: bool,

    /// Also list the tree's providers that are never reduced, such as WebGPU and XNNPACK
    #[arg(long, requires = "ort_root", conflicts_with = "files")]
    all_providers: bool,

    #[command(flatten)]
    build: BuildArgs,

    #[command(flatten)]
    switches: SwitchArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[arg(skip)]
    pasted: BuildLine,
}

impl clap::CommandFactory for Ortkernels {
    fn command() -> clap::Command {
        <Self as clap::Args>::augment_args(clap::Command::new(Self::NAME))
    }

    fn command_for_update() -> clap::Command {
        Self::command()
    }
}

impl clap::Parser for Ortkernels {
    fn try_parse() -> Result<Self, clap::Error> {
        let command = <Self as clap::CommandFactory>::command();
        let (pasted, own) =
            BuildLine::take(Vec::<OsString>::from_iter(std::env::args_os()), &command);
        Ok(Self { pasted, ..Self::try_parse_from(own)? })
    }
}

impl Tool for Ortkernels {
    const NAME: &'static str = "ortkernels";
    const TABLES: &'static [&'static Table] = tables::ALL;

    fn run(mut self, report: &Report) -> Result<Ending> {
        if self.output.list_tables {
            return self.output.list(Self::TABLES);
        }
        self.take_build_line(report);
        self.check_usage()?;
        let tree = self.build.tree(false)?;
        let sources = self.sources(tree.as_ref())?;
        let output = self.open_output(&sources)?;
        let dialect = self.build.dialect(tree.as_ref(), report);
        let has_region = |tree: &Tree| tree.root.join(dialect.region.path()).is_file();
        self.build.is_extended |= self.pasted.is_extended && tree.as_ref().is_some_and(has_region);
        let plan = self.plan(tree.as_ref(), &dialect, report)?;
        let mut needs = Vec::new();
        for path in &self.need {
            needs.extend(read_need(path, self.switches.is_minimal(), &dialect, report)?);
        }
        let units = load(&sources, !self.reads_tree(), &dialect, plan.as_ref(), report)?;

        let is_checked = !report.had_error();
        let (mut problems, mut coverage) = (BTreeSet::new(), Coverage::default());
        match &plan {
            None => {}
            // Kernels in the unread part would pass for missing.
            Some(_) if !is_checked => {
                report.note("no check was made, since the sources could not all be read");
            }
            Some(plan) => {
                let knowledge = self.knowledge(tree.as_ref(), plan, &needs);
                let catalog =
                    Catalog::new(plan, &units, &self.switches, &knowledge, self.reads_tree());
                problems = check::problems(&catalog);
                coverage = cover(&catalog, plan, &needs, output.shows(&UNUSED), report);
            }
        }
        let answer = Answer {
            units: &units,
            dialect: &dialect,
            has_config: plan.is_some(),
            problems: is_checked.then_some(&problems),
            coverage: is_checked.then_some(&coverage),
        };
        self.write(&answer, output, report).map(|()| Ending::Done)
    }
}

impl Ortkernels {
    fn take_build_line(&mut self, report: &Report) {
        self.switches.note_extended(self.build.is_extended || self.pasted.is_extended);
        let mut ignored = self.pasted.ignored.clone();
        for definition in &self.pasted.cmake_defines {
            if !self.switches.note_cmake(definition) {
                ignored.push(definition.clone());
            }
        }
        if !ignored.is_empty() {
            let flags = ignored.join(" ");
            report.note(format_args!("taken for flags of build.py that change no check: {flags}"));
        }
    }

    /// None if the kernels are only to be listed.
    fn plan(
        &self,
        tree: Option<&Tree>,
        dialect: &Dialect,
        report: &Report,
    ) -> Result<Option<Plan>> {
        if let Some(path) = &self.config {
            Deriver { build: &self.build, tree, dialect, report }.plan(path).map(Some)
        } else if self.is_unreduced() {
            report.note("this build has no --include_ops_by_config, so it keeps every kernel");
            Plan::of_all_ops(dialect).map(Some)
        } else {
            Ok(None)
        }
    }

    fn check_usage(&self) -> Result<()> {
        if let Some(model) = self.files.iter().find(|path| format_by_name(path).is_some()) {
            let model = model.display();
            return Err(Error::usage(format!(
                "{model} is a model; give it with --need or --config"
            )));
        }
        if (self.check || !self.need.is_empty()) && !self.has_plan() {
            return Err(Error::usage("--need and --check need the build's --config CONFIG"));
        }
        Ok(())
    }

    /// Whether models are checked against a line of `build.py` that names no operator config.
    fn is_unreduced(&self) -> bool {
        self.config.is_none() && self.pasted.is_pasted && !self.need.is_empty()
    }

    fn has_plan(&self) -> bool {
        self.config.is_some() || self.is_unreduced()
    }

    /// Writes the chosen tables, and points to rows in the others.
    fn write(&self, answer: &Answer<'_>, mut output: Output, report: &Report) -> Result<()> {
        let problems = answer.problems.into_iter().flatten();
        let serious = problems.filter(|problem| problem.severity != Severity::Note).count();
        let gaps = answer.coverage.map_or(0, |coverage| coverage.gaps.len());
        if self.check && serious + gaps > 0 {
            report.fail_check();
        }
        tables::write(answer, &mut output)?;
        for (table, rows) in [(&PROBLEMS, serious), (&MISSING, gaps)] {
            if rows > 0 && !output.shows(table) && (self.check || self.output.table.is_empty()) {
                let (rows, name) = (counted(rows, "row"), table.name);
                report.note(format_args!("`{name}` has {rows} to look at; see -t {name}"));
            }
        }
        output.finish()
    }

    fn reads_tree(&self) -> bool {
        self.files.is_empty() && self.build.ort_root.is_some()
    }

    fn knowledge(&self, tree: Option<&Tree>, plan: &Plan, needs: &[Need]) -> Knowledge {
        let with_types =
            !needs.is_empty() || (plan.reads_types && plan.config.first_typed_line.is_some());
        let read = |tree| Knowledge::read(tree, &self.switches, self.build.use_cuda, with_types);
        tree.map(read).unwrap_or_default()
    }

    fn sources(&self, tree: Option<&Tree>) -> Result<Vec<(Source, Role)>> {
        let Some(tree) = tree.filter(|_| self.reads_tree()) else {
            let hint = "name a file like cpu_execution_provider.cc, or a tree with --ort-root DIR";
            let sources = Source::all(&self.files, hint)?;
            return Ok(sources.into_iter().map(|source| (source, Role::Reduced)).collect());
        };
        let cuda = if self.build.use_cuda { Role::Reduced } else { Role::Unbuilt };
        let mut files = Vec::new();
        for (provider, role) in [("cpu", Role::Reduced), ("cuda", cuda)] {
            let paths = tree::registration_files(provider).map(|path| tree.root.join(path));
            let paths = paths.into_iter().filter(|path| role == Role::Reduced || path.exists());
            files.extend(paths.map(|path| (path, role)));
        }
        if self.all_providers {
            files
                .extend(tree.unreduced_files().into_iter().map(|path| (path, Role::OtherProvider)));
        }
        Ok(files.into_iter().map(|(path, role)| (Source::File(path), role)).collect())
    }

    fn open_output(&self, sources: &[(Source, Role)]) -> Result<Output> {
        let configs = self.config.iter().chain(&self.need).map(|path| Source::new(path));
        let inputs: Vec<_> =
            sources.iter().map(|(source, _)| source.clone()).chain(configs).collect();
        let wants = [
            ("--config", self.has_plan(), &[&PROBLEMS, &MISSING, &UNUSED][..]),
            ("--need", !self.need.is_empty(), &[&MISSING, &UNUSED]),
        ];
        let lacks = |table: &Table| {
            let mut unmet = wants.iter().filter(|(_, is_given, _)| !is_given);
            let found = unmet.find(|(.., tables)| tables.iter().any(|own| own.name == table.name));
            found.map(|&(option, ..)| option)
        };
        let mut output = self.output.open(tables::ALL, &[&KERNELS], &inputs)?;
        if self.output.table.is_empty() && output.is_for_people() {
            output.settings.tables = vec![&MISSING, &PROBLEMS, &KERNELS];
        }
        for table in &output.settings.tables {
            if let Some(option) = lacks(table).filter(|_| output.settings.tables_named) {
                return Err(Error::usage(format!("table `{}` needs {option} CONFIG", table.name)));
            }
        }
        output.settings.tables.retain(|table| lacks(table).is_none());
        Ok(output)
    }
}

/// A need without ops would pass against any package.
fn read_need(
    path: &Path,
    is_minimal: bool,
    dialect: &Dialect,
    report: &Report,
) -> Result<Vec<Need>> {
    let file = match Given::read(path, is_minimal, report)? {
        Given::Models(models) => return Ok(models.into_iter().map(Need::Model).collect()),
        Given::Config(file) => file,
    };
    let need = file.parse(dialect, Rules::Repaired, true)?;
    if !need.requires_all_ops() && need.mentions().next().is_none() {
        return Err(Error::unusable(
            file.source,
            "this --need names no op; make the model's config again",
        ));
    }
    Ok(vec![Need::Config(need, file.source.to_string())])
}

/// What the needs use and lack. What cannot be decided is said on stderr.
fn cover(
    catalog: &Catalog<'_>,
    plan: &Plan,
    needs: &[Need],
    shows_unused: bool,
    report: &Report,
) -> Coverage {
    if !needs.is_empty() && plan.config.first_typed_line.is_some() && !plan.reads_types {
        report.note("the config's types are ignored without --enable_type_reduction");
    }
    let coverage = check::missing(catalog, needs);
    coverage.doubts.notes().for_each(|note| report.note(note));
    let has_model = needs.iter().any(|need| matches!(need, Need::Model(_)));
    let flags = check::allowed_flags(catalog, needs, &coverage).join(" ");
    if (shows_unused || has_model) && !flags.is_empty() && coverage.gaps.is_empty() {
        report.note(format_args!("for a smaller build, these needs allow {flags}"));
    }
    coverage
}
