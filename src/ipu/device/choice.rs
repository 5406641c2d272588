//! Which device a test gets, by the rules of PopART's `create_test_device`.

use clap::ValueEnum;

use crate::cli::Report;
use crate::error::{Error, Result};

const DEFAULT_TILES: u32 = 4;
pub(super) const ATTACH_TIMEOUT_SECONDS: u32 = 900;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Cpu,
    Simulator,
    Model,
    Hardware,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Simulator => "simulator",
            Self::Model => "model",
            Self::Hardware => "hardware",
        }
    }
}

/// Each value of `TEST_TARGET`, with its IPU version.
const TARGETS: [(&str, Kind, Option<&str>); 8] = [
    ("Cpu", Kind::Cpu, None),
    ("Sim", Kind::Simulator, Some("ipu21")),
    ("Sim2", Kind::Simulator, Some("ipu2")),
    ("Sim21", Kind::Simulator, Some("ipu21")),
    ("IpuModel", Kind::Model, Some("ipu21")),
    ("IpuModel2", Kind::Model, Some("ipu2")),
    ("IpuModel21", Kind::Model, Some("ipu21")),
    ("Hw", Kind::Hardware, None),
];
const IPU_VERSIONS: [&str; 3] = ["ipu1", "ipu2", "ipu21"];

/// The keys of `--opt`, and the kinds that take each.
const OPTIONS: [(&str, &[Kind]); 4] = [
    ("numIPUs", &[Kind::Simulator, Kind::Model]),
    ("tilesPerIPU", &[Kind::Simulator, Kind::Model, Kind::Hardware]),
    ("ipuVersion", &[Kind::Model]),
    ("compileIPUCode", &[Kind::Model]),
];

#[derive(Clone, Copy, Debug, ValueEnum)]
#[value(rename_all = "verbatim")]
pub(super) enum Pattern {
    Full,
    SinglePipeline,
    ReplicaAndLadder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "verbatim")]
pub(super) enum Connection {
    OnDemand,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
#[value(rename_all = "verbatim")]
pub(super) enum Selection {
    Random,
    First,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Device")]
pub(super) struct DeviceArgs {
    /// Cpu, Sim, Sim2, Sim21, IpuModel, IpuModel2, IpuModel21 or Hw [default: TEST_TARGET, else Cpu]
    #[arg(long, value_name = "T")]
    target: Option<String>,

    /// The number of IPUs; on hardware, a power of two [default: 1]
    #[arg(long, value_name = "N", value_parser = parse_ipus, allow_negative_numbers = true)]
    pub ipus: Option<u32>,

    /// Tiles per IPU; on hardware, 0 is all [default: 4]
    #[arg(long, value_name = "N", value_parser = parse_tiles, allow_negative_numbers = true)]
    tiles: Option<u32>,

    /// A device option: numIPUs, tilesPerIPU, ipuVersion or compileIPUCode
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_option)]
    opt: Vec<(&'static str, String)>,

    /// Hardware's sync pattern [default: Full]
    #[arg(long, ignore_case = true)]
    pattern: Option<Pattern>,

    /// When to attach to hardware [default: OnDemand]
    #[arg(long, ignore_case = true)]
    connection: Option<Connection>,

    /// Which of the free devices to take [default: Random]
    #[arg(long, ignore_case = true)]
    selection: Option<Selection>,
}

fn parse_ipus(text: &str) -> Result<u32, String> {
    let ipus = text.parse().ok().filter(|&ipus| ipus > 0);
    ipus.ok_or_else(|| "the number of IPUs must be a whole number from 1".to_owned())
}

pub(super) fn check_hardware_size(ipus: u32) -> Result<()> {
    let problem = "on hardware the number of IPUs must be a power of two: 1, 2, 4, 8 and so on";
    if ipus.is_power_of_two() {
        Ok(())
    } else {
        Err(Error::usage(format_args!("{problem}, not {ipus}")))
    }
}

fn parse_tiles(text: &str) -> Result<u32, String> {
    text.parse().map_err(|_| "the number of tiles must be a whole number from 0".to_owned())
}

fn parse_option(text: &str) -> Result<(&'static str, String), String> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    let keys = OPTIONS.map(|(key, _)| key);
    let key = keys.into_iter().find(|known| *known == key).ok_or_else(|| {
        format!("no target takes the option {key}; choose from {}", keys.join(", "))
    })?;
    Ok((key, value.to_owned()))
}

pub(super) struct Device {
    pub target: &'static str,
    pub kind: Kind,
    pub ipu_version: Option<&'static str>,
    pub ipus: Option<u32>,
    pub tiles: Option<u32>,
    pub compiles_ipu_code: Option<bool>,
    pub hardware: Option<(Pattern, Connection, Selection)>,
}

impl DeviceArgs {
    /// The target that the user or the environment names. An empty one is none.
    pub fn named_target(&self) -> Option<String> {
        let inherited =
            || std::env::var_os("TEST_TARGET").map(|target| target.to_string_lossy().into_owned());
        let is_set = |target: &String| !target.is_empty();
        self.target.clone().filter(is_set).or_else(|| inherited().filter(is_set))
    }

    pub fn choose(&self, target: &str, report: &Report) -> Result<Device> {
        if self.tiles.is_some() && self.opt.iter().any(|(key, _)| *key == "tilesPerIPU") {
            return Err(Error::usage(
                "Cannot set tilesPerIPU in 2 ways; give --tiles or --opt tilesPerIPU, not both",
            ));
        }
        let &(target, kind, version) =
            TARGETS.iter().find(|known| known.0 == target).ok_or_else(|| {
                Error::usage(format_args!(
                    "Unknown device type `{target}`; set TEST_TARGET or --target to one of {}",
                    TARGETS.map(|known| known.0).join(", ")
                ))
            })?;
        self.name_what_is_not_taken(target, kind, report);
        let option = |key: &str| {
            let is_taken =
                OPTIONS.iter().any(|(known, kinds)| *known == key && kinds.contains(&kind));
            self.opt
                .iter()
                .rfind(|(own, _)| *own == key && is_taken)
                .map(|(_, value)| value.as_str())
        };
        let number = |key: &str, parse: fn(&str) -> Result<u32, String>| {
            option(key)
                .map(|value| {
                    parse(value).map_err(|problem| {
                        Error::usage(format_args!("--opt {key}={value}: {problem}"))
                    })
                })
                .transpose()
        };
        let ipus = match (self.ipus, number("numIPUs", parse_ipus)?) {
            (Some(flag), Some(option)) if flag != option => {
                return Err(Error::usage(format_args!(
                    "--ipus {flag} contradicts --opt numIPUs={option}; give one"
                )));
            }
            (flag, option) => flag.or(option).unwrap_or(1),
        };
        if kind == Kind::Hardware {
            check_hardware_size(ipus)?;
        }
        let tiles = self.tiles.or(number("tilesPerIPU", parse_tiles)?).unwrap_or(DEFAULT_TILES);
        if kind == Kind::Hardware && self.connection == Some(Connection::Never) {
            return Err(Error::usage(
                "Hw must attach to its device; choose --connection OnDemand or Always",
            ));
        }
        let hardware = (
            self.pattern.unwrap_or(Pattern::Full),
            self.connection.unwrap_or(Connection::OnDemand),
            self.selection.unwrap_or(Selection::Random),
        );
        Ok(Device {
            target,
            kind,
            ipu_version: option("ipuVersion")
                .map(|asked| ipu_version(target, version, asked))
                .transpose()?
                .or(version),
            ipus: (kind != Kind::Cpu).then_some(ipus),
            tiles: (kind != Kind::Cpu).then_some(tiles),
            compiles_ipu_code: (kind == Kind::Model)
                .then(|| truth(option("compileIPUCode").unwrap_or("true")))
                .transpose()?,
            hardware: (kind == Kind::Hardware).then_some(hardware),
        })
    }

    /// No error, so that one line of a Makefile serves every target.
    fn name_what_is_not_taken(&self, target: &str, kind: Kind, report: &Report) {
        let is_given = |key| self.opt.iter().any(|(own, _)| *own == key);
        let options = OPTIONS
            .iter()
            .filter(|(key, kinds)| is_given(*key) && !kinds.contains(&kind))
            .map(|(key, _)| *key);
        let flags = [
            ("--pattern", self.pattern.is_some()),
            ("--connection", self.connection.is_some()),
            ("--selection", self.selection.is_some()),
        ];
        let flags = flags
            .into_iter()
            .filter(|&(_, is_given)| is_given && kind != Kind::Hardware)
            .map(|(flag, _)| flag);
        for name in options.chain(flags) {
            report.note(format_args!(
                "target {target} does not take the option {name}, which has no effect"
            ));
        }
    }
}

/// Only a target that does not name a version leaves it open.
fn ipu_version(target: &str, own: Option<&str>, asked: &str) -> Result<&'static str> {
    match IPU_VERSIONS.into_iter().find(|known| *known == asked) {
        Some(version)
            if own == Some(version) || !target.ends_with(|c: char| c.is_ascii_digit()) =>
        {
            Ok(version)
        }
        Some(_) => Err(Error::usage(format_args!(
            "--opt ipuVersion={asked} contradicts target {target}; use IpuModel"
        ))),
        None => Err(Error::usage(format_args!(
            "--opt ipuVersion={asked}: choose from {}",
            IPU_VERSIONS.join(", ")
        ))),
    }
}

/// The library would take `1` or `yes` for false.
fn truth(value: &str) -> Result<bool> {
    let parsed = value.to_ascii_lowercase().parse();
    parsed.map_err(|_| {
        Error::usage(format_args!("--opt compileIPUCode={value}: expected true or false"))
    })
}
