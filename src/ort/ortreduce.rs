//! The `ortreduce` command.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::config::{self, Rules};
use super::derive::Deriver;
use super::given::Given;
use super::reduce::losses::{self, Loss};
use super::reduce::plan::{BuildArgs, Plan};
use super::reduce::reduction::{Blame, Fault, Reduction, SourceFile, UNKNOWN_DOMAIN};
use super::reduce::selection::Verdict;
use super::reduce::{generated, overrides};
use super::tree::{self, Tree};
use super::{scan, text};
use crate::cli::{Ending, Report, Tool, refuse_overwriting};
use crate::error::{Error, Result};
use crate::input::{Source, whole};
use crate::table::{Destination, Table};

/// Disable the ONNX Runtime kernels that an operator config does not need
#[derive(Debug, clap::Parser)]
#[command(
    name = "ortreduce",
    version,
    // Upstream's command line allows both.
    infer_long_args = true,
    args_override_self = true,
    override_usage = "ortreduce CONFIG [OPTIONS] < registrations.cc > reduced.cc\n       \
                      ortreduce CONFIG --cmake_build_dir DIR [OPTIONS]\n       \
                      ortreduce --merge CONFIG...",
    after_help = "Example: ortreduce ops.config --cmake_build_dir build/Release --enable_type_reduction"
)]
pub(crate) struct Ortreduce {
    /// An operator config, a .onnx or .ort model, or a directory or archive of models; with --merge, several
    #[arg(value_name = "CONFIG", required = true)]
    configs: Vec<PathBuf>,

    /// Write DIR/op_reduction.generated from the tree of --ort-root, or the one around here
    #[arg(long = "cmake_build_dir", alias = "cmake-build-dir", value_name = "DIR")]
    #[arg(value_hint = clap::ValueHint::DirPath, conflicts_with_all = ["merge", "output"])]
    build_dir: Option<PathBuf>,

    /// Write one config that is the union of the configs and models, types included
    #[arg(long)]
    merge: bool,

    /// Write the reduced source or the merged config to FILE, whole or not at all
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Give the decision on each kernel
    #[arg(short, long)]
    verbose: bool,

    #[command(flatten)]
    build: BuildArgs,
}

impl Tool for Ortreduce {
    const NAME: &'static str = "ortreduce";
    const TABLES: &'static [&'static Table] = &[];

    fn run(self, report: &Report) -> Result<Ending> {
        let config = match &self.configs[..] {
            _ if self.merge => return self.merge(report).map(|()| Ending::Done),
            [config] => config,
            _ => {
                return Err(Error::usage("name one CONFIG and pipe the source in, or use --merge"));
            }
        };
        if self.build_dir.is_none() && (io::stdin().is_terminal() || config == Path::new("-")) {
            return Err(Error::usage(
                "no source; pipe in a registration file, or give --cmake_build_dir DIR for a tree",
            ));
        }
        let tree = self.build.tree(self.build_dir.is_some())?;
        let dialect = self.build.dialect(tree.as_ref(), report);
        let deriver =
            Deriver { build: &self.build, tree: tree.as_ref(), dialect: &dialect, report };
        let plan = deriver.plan(config)?;
        let mut run = Run { plan: &plan, report, verbose: self.verbose, verdicts: Vec::new() };
        run.warn_of(&plan.file.source.to_string(), losses::in_config(&plan));
        let result = match (&self.build_dir, &tree) {
            (Some(build_dir), Some(tree)) => self.reduce_tree(&mut run, tree, build_dir, config),
            _ => self.filter(&mut run),
        };
        match result {
            Ok(()) => Ok(Ending::Done),
            Err(Stop::Trouble(error)) => Err(error),
            Err(Stop::UnknownDomain(error)) => {
                report.note(error);
                report.fail_check();
                Ok(Ending::Done)
            }
        }
    }
}

enum Stop {
    Trouble(Error),
    /// The dialect's check of domain constants failed.
    UnknownDomain(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Trouble(error)
    }
}

impl Ortreduce {
    fn merge(&self, report: &Report) -> Result<()> {
        let tree = self.build.tree(false)?;
        let dialect = self.build.dialect(tree.as_ref(), report);
        let deriver =
            Deriver { build: &self.build, tree: tree.as_ref(), dialect: &dialect, report };
        let (mut configs, mut models) = (Vec::new(), Vec::new());
        for path in &self.configs {
            match deriver.read(path)? {
                Given::Models(found) => models.extend(found),
                Given::Config(file) => {
                    if file.is_blank() {
                        let source = &file.source;
                        report
                            .note(format_args!("{source}: this config is empty, and adds nothing"));
                    }
                    configs.push(file.parse(&dialect, Rules::Repaired, true)?);
                }
            }
        }
        let labels = models.iter().map(|model| Source::new(model.label.as_ref()));
        let destination = Destination::named(self.output.as_deref(), Destination::Stdout);
        refuse_overwriting(&destination, &Vec::from_iter(labels))?;
        configs.push(deriver.config(models)?);
        self.write(config::merge(&configs, report).as_bytes())
    }

    fn filter(&self, run: &mut Run<'_>) -> Result<(), Stop> {
        let source = Source::Stdin;
        let text = text::tidy(text::read_exact(&source)?.as_bytes());
        if text.contains(scan::MAKER) || text.contains("KERNEL_CREATE_INFO") {
            self.write(run.reduce(&source, text)?.as_bytes())?;
            run.report.note(run.summary());
            Ok(())
        } else if text.contains(overrides::BEGIN) {
            Ok(self.write(&run.override_types(&source, text.into_bytes())?)?)
        } else {
            let problem = "no kernel registrations; pipe in a file like cpu_execution_provider.cc, \
                           or give --cmake_build_dir DIR for a tree";
            Err(Error::unusable(source, problem).into())
        }
    }

    /// Everything is worked out before the old tree is touched.
    fn reduce_tree(
        &self,
        run: &mut Run<'_>,
        tree: &Tree,
        build: &Path,
        config: &Path,
    ) -> Result<(), Stop> {
        // Having freed one large block, glibc reuses memory from file to file instead of mapping it
        // anew, which is a tenth of the whole run.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
        let providers: &[&str] = if self.build.use_cuda { &["cpu", "cuda"] } else { &["cpu"] };
        let mut files = Vec::new();
        for path in providers.iter().flat_map(|provider| tree::registration_files(provider)) {
            let source = Source::File(tree.root.join(&path));
            files
                .push((path.into(), run.reduce(&source, text::read_exact(&source)?)?.into_bytes()));
        }
        let source = Source::File(tree.root.join(tree::OVERRIDES));
        let types = run.override_types(&source, whole::stored(&source)?)?;
        files.push((tree::OVERRIDES.into(), types));
        let changed = generated::install(build, &files, &[config, &tree.root])?;
        let (summary, target) = (run.summary(), build.join(tree::GENERATED));
        let (all, target) = (files.len(), target.display());
        run.report.note(format_args!("{summary}; {changed} of {all} files changed in {target}"));
        Ok(())
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        let destination = Destination::named(self.output.as_deref(), Destination::Stdout);
        let configs = self.configs.iter().map(|path| Source::new(path));
        refuse_overwriting(&destination, &Vec::from_iter(configs.chain([Source::Stdin])))?;
        let mut sink = destination.open()?;
        sink.write(bytes)?;
        sink.commit()
    }
}

/// Reduces files, and tells the user about them.
struct Run<'a> {
    plan: &'a Plan,
    report: &'a Report,
    verbose: bool,
    verdicts: Vec<Verdict>,
}

impl Run<'_> {
    fn reduce(&mut self, source: &Source, text: String) -> Result<String, Stop> {
        let file = SourceFile::new(source, text, &self.plan.dialect);
        let reduction = Reduction::new(&file, self.plan);
        if let Some(Fault { code, blame, problem }) = reduction.faults.first() {
            let (place, line) = match blame {
                Blame::ConfigLine(line) => (&self.plan.file.source, line),
                Blame::SourceLine(line) => (source, line),
            };
            let error = Error::unusable(format_args!("{place}:{line}"), problem);
            return Err(if *code == UNKNOWN_DOMAIN {
                Stop::UnknownDomain(error)
            } else {
                error.into()
            });
        }
        for (registration, &verdict) in file.scan.registrations.iter().zip(&reduction.verdicts) {
            let (line, kernel) = (registration.line, &registration.kernel);
            if verdict == Verdict::UnknownDomain {
                let constant = &kernel.constant;
                self.warn(source, line, &format!("{kernel} is kept: unknown domain {constant}"));
            } else if self.verbose {
                let domain = self.plan.dialect.domain_label(&kernel.constant);
                let (name, reason) =
                    (verdict.name(), reduction.reason(&file, registration, verdict));
                self.report
                    .note(format_args!("{source}:{line}: {name} {domain}:{kernel}: {reason}"));
            }
        }
        for flaw in &file.scan.flaws {
            self.warn(source, flaw.line, &flaw.problem);
        }
        self.warn_of(&file.name, losses::in_file(&file, &reduction, self.plan));
        self.verdicts.extend(&reduction.verdicts);
        Ok(reduction.apply(&file.text))
    }

    fn override_types(&self, source: &Source, stored: Vec<u8>) -> Result<Vec<u8>> {
        let rewritten =
            overrides::rewrite(stored, &overrides::lines(&self.plan.selection), source)?;
        if rewritten.lost_its_end {
            self.report.note(format_args!(
                "{source}: warning: the insertion point has no end marker, so the rest of the \
                 file is dropped; restore the source file"
            ));
        }
        Ok(rewritten.bytes)
    }

    fn warn(&self, file: impl std::fmt::Display, line: usize, message: &str) {
        self.report.note(format_args!("{file}:{line}: warning: {message}"));
    }

    fn warn_of(&self, file: &str, losses: Vec<Loss>) {
        for loss in losses {
            self.warn(file, loss.line, &loss.message);
        }
    }

    fn summary(&self) -> String {
        let count = |wanted| self.verdicts.iter().filter(|&&verdict| verdict == wanted).count();
        let (by_op, by_type) = (count(Verdict::OpUnneeded), count(Verdict::TypeUnneeded));
        let (all, dialect) = (self.verdicts.len(), self.plan.dialect.name());
        let unseen = match count(Verdict::Unseen) {
            0 => String::new(),
            unseen => format!(" ({unseen} in forms that upstream never reduces)"),
        };
        format!(
            "kept {} of {all} kernels{unseen}, disabled {by_op} by op and {by_type} by type, as {dialect}",
            all - by_op - by_type,
        )
    }
}
