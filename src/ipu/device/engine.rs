//! `POPLAR_ENGINE_OPTIONS`: one flat JSON object, which overrides what a program sets.

use serde_json::{Map, Value};

use crate::error::{Error, Result};

pub(super) const VARIABLE: &str = "POPLAR_ENGINE_OPTIONS";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Profiles")]
pub(super) struct EngineArgs {
    /// Have Poplar write its profiles to DIR
    #[arg(long, value_name = "DIR", value_parser = clap::builder::NonEmptyStringValueParser::new(), value_hint = clap::ValueHint::DirPath)]
    auto_report: Option<String>,

    /// Leave out the graph profile
    #[arg(long, requires = "auto_report")]
    no_graph_profile: bool,

    /// Add the execution profile
    #[arg(long, requires = "auto_report")]
    execution_profile: bool,

    /// The most runs that the execution profile covers
    #[arg(long, value_name = "N", default_value_t = 1000, requires = "auto_report")]
    max_execution_reports: u64,
}

impl EngineArgs {
    /// The inherited options with ours laid over them. None if we have none.
    pub fn merged(&self) -> Result<Option<String>> {
        let Some(directory) = &self.auto_report else { return Ok(None) };
        let inherited = std::env::var_os(VARIABLE).unwrap_or_default();
        let mut options: Map<String, Value> = match inherited.as_encoded_bytes().trim_ascii() {
            b"" => Map::new(),
            json => serde_json::from_slice(json).map_err(|error| {
                Error::unusable(
                    VARIABLE,
                    format_args!("this is no JSON object ({error}); correct or unset it"),
                )
            })?,
        };
        // Every known use quotes its booleans and numbers.
        let ours = [
            ("directory", directory.clone()),
            ("outputGraphProfile", (!self.no_graph_profile).to_string()),
            ("outputExecutionProfile", self.execution_profile.to_string()),
            ("executionProfileProgramRunCount", self.max_execution_reports.to_string()),
        ];
        options
            .extend(ours.map(|(key, value)| (format!("autoReport.{key}"), Value::String(value))));
        Ok(Some(Value::Object(options).to_string()))
    }
}
