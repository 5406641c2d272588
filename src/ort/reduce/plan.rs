//! The options that describe a build, and the plan that follows from them and a config.

use std::path::PathBuf;

use super::region::Region;
use super::selection::Selection;
use crate::cli::Report;
use crate::error::Result;
use crate::input::Source;
use crate::ort::config::{ALL_OPS, Config, ConfigFile, Rules};
use crate::ort::dialect::{Dialect, NEWEST};
use crate::ort::tree::Tree;

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "The build")]
pub(in crate::ort) struct BuildArgs {
    /// The root of the ONNX Runtime source tree
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub ort_root: Option<PathBuf>,

    /// Apply the config's per-op or global types
    #[arg(long = "enable_type_reduction", alias = "enable-type-reduction")]
    #[arg(visible_alias = "enable_reduced_operator_type_support")]
    pub enable_type_reduction: bool,

    /// The build has the CUDA provider, whose kernels are reduced too
    #[arg(long = "use_cuda", alias = "use-cuda")]
    pub use_cuda: bool,

    /// Also keep the ops that layout transformation may add at run time
    #[arg(
        long = "is_extended_minimal_build_or_higher",
        alias = "is-extended-minimal-build-or-higher"
    )]
    pub is_extended: bool,

    /// Keep what the config asks for, where upstream's rules would not, and reduce wrapper macros
    #[arg(long)]
    pub repair: bool,

    /// Behave as this release does, such as 1.14 [default: the tree's, or else the newest]
    #[arg(long, value_name = "VERSION", value_parser = Dialect::parse)]
    dialect: Option<Dialect>,
}

impl BuildArgs {
    /// The tree, if one is named or needed.
    pub fn tree(&self, is_needed: bool) -> Result<Option<Tree>> {
        match &self.ort_root {
            Some(root) => Tree::at(root).map(Some),
            None => (is_needed || self.is_extended).then(Tree::around_here).transpose(),
        }
    }

    pub fn dialect(&self, tree: Option<&Tree>, report: &Report) -> Dialect {
        let detected = || tree.map(|tree| tree.dialect(report));
        self.dialect.clone().or_else(detected).unwrap_or(Dialect::of_release(NEWEST))
    }

    pub fn plan(&self, file: ConfigFile, tree: Option<&Tree>, dialect: &Dialect) -> Result<Plan> {
        let rules = if self.repair { Rules::Repaired } else { Rules::Upstream };
        let parse = |rules| file.parse(dialect, rules, self.enable_type_reduction);
        let config = parse(rules)?;
        let meant = parse(Rules::Repaired).unwrap_or_else(|_| config.clone());
        let region = tree.filter(|_| self.is_extended).map(|tree| Region::read(tree, dialect));
        let region = region.transpose()?.unwrap_or_default();
        let mut selection = Selection::new(&config, &region, rules);
        let mut intent = Selection::new(&meant, &region, Rules::Repaired);
        let has_types = self.enable_type_reduction && config.first_typed_line.is_some();
        if let Some(tree) = tree.filter(|_| self.repair && has_types) {
            let definitions = tree.definitions(self.use_cuda, &|_| true, |_| {});
            selection.learn_served_types(&definitions, dialect);
            intent.learn_served_types(&definitions, dialect);
        }
        Ok(Plan {
            selection,
            intent,
            reads_types: self.enable_type_reduction,
            dialect: dialect.clone(),
            file,
            rules,
            config,
            meant,
            region,
        })
    }
}

pub(in crate::ort) struct Plan {
    pub file: ConfigFile,
    pub dialect: Dialect,
    pub rules: Rules,
    pub reads_types: bool,
    pub region: Region,
    /// The config under `rules`, and what it selects.
    pub config: Config,
    pub selection: Selection,
    /// The same as the author meant them.
    pub meant: Config,
    pub intent: Selection,
}

impl Plan {
    /// That of a build which is not reduced.
    pub fn of_all_ops(dialect: &Dialect) -> Result<Self> {
        let file = ConfigFile::derived(Source::Stdin, ALL_OPS.to_owned());
        BuildArgs::default().plan(file, None, dialect)
    }
}
