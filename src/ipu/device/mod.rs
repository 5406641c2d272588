//! The `ipudev` command.

mod choice;
mod engine;
mod listing;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::cli::{Ending, OutputArgs, Report, Tool};
use crate::error::Result;
use crate::input::Source;
use crate::table::{Column, Layout, Output, Table, row};
use crate::text::human::counted;
use crate::text::quote;
use choice::{ATTACH_TIMEOUT_SECONDS, Device, DeviceArgs, Kind};
use engine::EngineArgs;
use listing::Listing;

static DEVICE: Table = Table {
    name: "device",
    help: "the device that a test gets",
    when_empty: "none",
    layout: Layout::Grid,
    columns: &[
        Column::text("target", "the value of TEST_TARGET"),
        Column::text("kind", "cpu, simulator, model or hardware"),
        Column::text("ipu_version", "of a simulator or a model"),
        Column::count("ipus", "the number of IPUs"),
        Column::count("tiles", "tiles per IPU; on hardware, 0 is all"),
        Column::yes_no("compile_ipu_code", "whether a model compiles the code for the IPU too"),
        Column::text("pattern", "hardware's sync pattern"),
        Column::text("connection", "when to attach to hardware"),
        Column::text("selection", "which of the free devices to take"),
        Column::id("attach_timeout", "the seconds to keep trying to attach"),
        Column::text("engine_options", "with --auto-report, the merged POPLAR_ENGINE_OPTIONS"),
    ],
};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Requirement {
    /// Hw
    Hw,
    /// IpuModel
    Model,
}

/// Choose the Graphcore device for a test, and run the test on it
#[derive(Debug, clap::Parser)]
#[command(
    name = "ipudev",
    version,
    after_help = "Example: ipudev --require hw --ipus 4 -- pytest tests/"
)]
pub(crate) struct Ipudev {
    /// Run this under the chosen TEST_TARGET, and end as it does
    #[arg(last = true, conflicts_with_all = ["export", "count", "output", "out_dir"], value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,

    /// The target if none is set. On Hw, first see with gc-info that a device of this size exists
    #[arg(long, value_name = "KIND")]
    require: Option<Requirement>,

    /// Print shell assignments, for eval
    #[arg(long, conflicts_with_all = ["table", "format", "out_dir"])]
    export: bool,

    /// Print the number of IPUs in the output of gc-info -l, on standard input; with --ipus, exit 1 if no device has that size
    #[arg(long, conflicts_with_all = ["export", "require", "table", "out_dir"])]
    count: bool,

    #[command(flatten)]
    device: DeviceArgs,

    #[command(flatten)]
    engine: EngineArgs,

    #[command(flatten)]
    output: OutputArgs,
}

impl Tool for Ipudev {
    const NAME: &'static str = "ipudev";
    const TABLES: &'static [&'static Table] = &[&DEVICE];

    fn run(self, report: &Report) -> Result<Ending> {
        if self.output.list_tables {
            return self.output.list(Self::TABLES);
        }
        let inputs = Vec::from_iter(self.count.then_some(Source::Stdin));
        let output = self.output.open(Self::TABLES, Self::TABLES, &inputs)?;
        if self.count {
            self.output.refuse_format("--count and --export")?;
            self.device.ipus.map_or(Ok(()), choice::check_hardware_size)?;
            let listing = if io::stdin().is_terminal() {
                Listing::probe()
            } else {
                Listing::read(&Source::Stdin)
            }?;
            if let Some(ipus) = self.device.ipus {
                has_device(&listing, ipus, report);
            }
            return output
                .document(format!("{}\n", listing.ipus()).as_bytes())
                .map(|()| Ending::Done);
        }
        let default = match self.require {
            Some(Requirement::Hw) => "Hw",
            Some(Requirement::Model) => "IpuModel",
            None => "Cpu",
        };
        let device =
            self.device.choose(self.device.named_target().as_deref().unwrap_or(default), report)?;
        let engine_options = self.engine.merged()?;
        match (self.require, device.kind, device.ipus) {
            (Some(_), Kind::Hardware, Some(ipus))
                if !has_device(&Listing::probe()?, ipus, report) =>
            {
                return Ok(Ending::Done);
            }
            (Some(Requirement::Hw), kind, _) if kind != Kind::Hardware => {
                report.note(format_args!(
                    "the target is already set to {}, so no hardware is used",
                    device.target
                ));
            }
            _ => {}
        }
        let variables = variables(&device, engine_options.as_deref());
        if let Some((program, arguments)) = self.command.split_first() {
            // Becoming the command passes on every signal and every way of ending.
            let error = Command::new(program).args(arguments).envs(variables).exec();
            return Ok(report.cannot_run(program, error));
        }
        if self.export {
            let exports = variables.iter().map(|(name, value)| quote::export(name, value));
            output.document(String::from_iter(exports).as_bytes())?;
        } else {
            write_row(&device, engine_options.as_deref(), output)?;
        }
        Ok(Ending::Done)
    }
}

fn has_device(listing: &Listing, ipus: u32, report: &Report) -> bool {
    let exists = listing.has_device_of(ipus);
    if !exists {
        let (wanted, listed) = (counted(ipus, "IPU"), counted(listing.ipus(), "IPU"));
        report.note(format_args!(
            "the test requires {wanted}, but no device of that size is listed ({listed} in all)"
        ));
        report.fail_check();
    }
    exists
}

/// What does not apply is set and empty, so that no earlier value lingers.
fn variables(device: &Device, engine_options: Option<&str>) -> Vec<(&'static str, String)> {
    let number = |value: Option<u32>| value.map(|value| value.to_string()).unwrap_or_default();
    let compiles = device.compiles_ipu_code.map(|does| if does { "yes" } else { "no" });
    let [pattern, connection, selection] = hardware_settings(device);
    let timeout = device.hardware.map(|_| ATTACH_TIMEOUT_SECONDS.to_string());
    let mut variables = vec![
        ("TEST_TARGET", device.target.to_owned()),
        ("IPUDEV_KIND", device.kind.name().to_owned()),
        ("IPUDEV_IPU_VERSION", device.ipu_version.unwrap_or_default().to_owned()),
        ("IPUDEV_IPUS", number(device.ipus)),
        ("IPUDEV_TILES", number(device.tiles)),
        ("IPUDEV_COMPILE_IPU_CODE", compiles.unwrap_or_default().to_owned()),
        ("IPUDEV_PATTERN", pattern.unwrap_or_default()),
        ("IPUDEV_CONNECTION", connection.unwrap_or_default()),
        ("IPUDEV_SELECTION", selection.unwrap_or_default()),
        ("IPUDEV_ATTACH_TIMEOUT", timeout.unwrap_or_default()),
    ];
    variables.extend(engine_options.map(|options| (engine::VARIABLE, options.to_owned())));
    variables
}

fn hardware_settings(device: &Device) -> [Option<String>; 3] {
    device.hardware.map_or([None, None, None], |(pattern, connection, selection)| {
        [format!("{pattern:?}"), format!("{connection:?}"), format!("{selection:?}")].map(Some)
    })
}

fn write_row(device: &Device, engine_options: Option<&str>, mut output: Output) -> Result<()> {
    let [pattern, connection, selection] = hardware_settings(device);
    output.begin(&DEVICE)?;
    output.row(row![
        device.target,
        device.kind.name(),
        device.ipu_version,
        device.ipus,
        device.tiles,
        device.compiles_ipu_code,
        pattern,
        connection,
        selection,
        device.hardware.map(|_| ATTACH_TIMEOUT_SECONDS),
        engine_options,
    ])?;
    output.end()?;
    output.finish()
}
