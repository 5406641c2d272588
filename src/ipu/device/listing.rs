//! Counts IPUs in the output of `gc-info -l`, `gc-info --ipu-count` or `gc-monitor`.

use std::io::ErrorKind;

use bstr::ByteSlice;

use crate::error::{Error, Result, describe};
use crate::input::{Block, Input, Lines, Source, Subject};
use crate::text::{Cursor, quote};

const PROBE: &str = "gc-info -l";

#[derive(Default)]
pub(super) struct Listing {
    /// The IPUs of each device in an active partition, and whether it is a group of others.
    devices: Vec<(u32, bool)>,
    /// A count that comes without a list.
    stated: Option<u32>,
    is_recognised: bool,
    is_in_idle_partition: bool,
    /// Lines that are not blank, and the first of them.
    lines: u64,
    first_line: String,
}

impl Listing {
    pub fn read(source: &Source) -> Result<Self> {
        let mut listing = Self::default();
        Input::read_lines(source, &Subject::TEXT, |block| listing.take(block))?;
        listing.checked(source)
    }

    pub fn probe() -> Result<Self> {
        let output = crate::probe::run("gc-info", &["-l"]).map_err(|error| {
            let cure = match error.kind() {
                ErrorKind::TimedOut => "check the device",
                _ => "source the Poplar SDK's enable.sh",
            };
            Error::unusable(
                PROBE,
                format!("{}; {cure}, or choose another target", describe(&error)),
            )
        })?;
        if !output.status.success() {
            let said = [output.stderr, output.stdout].concat();
            return Err(Error::unusable(
                PROBE,
                format_args!(
                    "{}: {}",
                    output.status,
                    said.trim_ascii().lines().next().unwrap_or_default().as_bstr()
                ),
            ));
        }
        let mut listing = Self::default();
        Lines::of_text(&output.stdout, &mut |block| listing.take(block))?;
        listing.checked(PROBE)
    }

    pub fn ipus(&self) -> u32 {
        self.stated.unwrap_or(self.devices.iter().filter(|(_, is_group)| !is_group).count() as u32)
    }

    /// Whether a device of exactly this size is listed, free or not. Without a list, whether it could be.
    pub fn has_device_of(&self, ipus: u32) -> bool {
        self.stated
            .map_or(self.devices.iter().any(|&(size, _)| size == ipus), |stated| ipus <= stated)
    }

    fn take(&mut self, block: Block<'_>) -> Result<()> {
        for line in block.text.lines().map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
            self.lines += 1;
            if self.lines == 1 {
                self.first_line = line.to_str_lossy().into_owned();
            }
            self.take_line(line);
        }
        Ok(())
    }

    fn take_line(&mut self, line: &[u8]) {
        if line.contains_str("Graphcore device listing") {
            // A log may hold the listing twice; the later one counts.
            (self.devices, self.stated, self.is_in_idle_partition) = (Vec::new(), None, false);
        } else if line.contains_str("Partition:") {
            self.is_in_idle_partition = !line.contains_str("[active]");
            if let Some(ipus) = Cursor::after(line, "[active] has ").and_then(|mut at| at.number())
            {
                self.stated = Some(ipus);
            }
        } else if line.contains_str("-+- Id:") {
            let is_group = line.contains_str("Multi IPU");
            if !self.is_in_idle_partition {
                self.devices.push((u32::from(!is_group), is_group));
            }
        } else if line.contains_str("|--- ") && line.contains_str("Id:") {
            if let Some((members, true)) =
                self.devices.last_mut().filter(|_| !self.is_in_idle_partition)
            {
                *members += 1;
            }
        } else {
            return;
        }
        self.is_recognised = true;
    }

    fn checked(mut self, place: impl std::fmt::Display) -> Result<Self> {
        if self.lines == 1 {
            self.stated = self.stated.or(self.first_line.parse().ok());
        }
        match (self.is_recognised || self.stated.is_some(), self.lines) {
            (true, _) => Ok(self),
            (false, 0) => Err(Error::unusable(
                place,
                "it is empty, and no device listing; see that gc-info -l runs",
            )),
            (false, _) => Err(Error::unusable(
                place,
                format_args!("no listing of gc-info -l, but {}", quote::line(&self.first_line)),
            )),
        }
    }
}
