//! What the build compiles out, whatever the config says.

use crate::ort::scan::evaluate;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Switches of the build, for the checks")]
pub(in crate::ort) struct SwitchArgs {
    /// The build leaves out ai.onnx.ml
    #[arg(long = "disable_ml_ops", alias = "disable-ml-ops")]
    disable_ml_ops: bool,

    /// The build leaves out the contrib ops
    #[arg(long = "disable_contrib_ops", alias = "disable-contrib-ops")]
    disable_contrib_ops: bool,

    /// The build is a minimal one
    #[arg(long = "minimal_build", alias = "minimal-build")]
    minimal_build: bool,

    /// The build defines this macro, such as DISABLE_FLOAT8_TYPES
    #[arg(short = 'D', long, value_name = "MACRO[=VALUE]")]
    define: Vec<String>,

    /// The build does not define this macro
    #[arg(short = 'U', long, value_name = "MACRO")]
    undefine: Vec<String>,
}

impl SwitchArgs {
    /// A minimal build that is reduced with the extended flag is an extended one.
    pub fn note_extended(&mut self, is_extended: bool) {
        if is_extended && self.minimal_build {
            self.define.push("ORT_EXTENDED_MINIMAL_BUILD".into());
        }
    }

    /// Whether a guard holds. None if that hangs on a macro of which we were not told.
    pub fn allow(&self, guard: &str) -> Option<bool> {
        evaluate(guard, &|name| self.is_defined(name))
    }

    /// The same, for a build that disables only what we were told it does.
    pub fn usually_allow(&self, guard: &str) -> Option<bool> {
        let is_opt_out = |name: &str| name.starts_with("DISABLE_") || name.contains("MINIMAL");
        evaluate(guard, &|name| self.is_defined(name).or(is_opt_out(name).then_some(false)))
    }

    fn is_defined(&self, name: &str) -> Option<bool> {
        let is_flagged = match name {
            "DISABLE_ML_OPS" => self.disable_ml_ops,
            "DISABLE_CONTRIB_OPS" => self.disable_contrib_ops,
            "ORT_MINIMAL_BUILD" => self.minimal_build,
            _ => false,
        };
        let is_given = self.define.iter().any(|given| given.split('=').next() == Some(name));
        match is_flagged || is_given {
            true => Some(true),
            false => self.undefine.iter().any(|given| given == name).then_some(false),
        }
    }
}
