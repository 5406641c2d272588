//! Environment variables, as the library reports reading them.

use bstr::ByteSlice;

use super::{Fact, Message, text};
use crate::text::{Cursor, split_around};

/// Their values are strings, yet the line ends in a full stop.
const DOTTED_STRINGS: [&[u8]; 2] = [b"NCCL_COLLNET_ENABLE", b"RCCL_LATENCY_PROFILER"];

/// Variables whose printed value is one of a few words, so that anything else is damage.
const PATH_LEVELS: [&[u8]; 2] = [b"NCCL_NET_GDR_LEVEL", b"NCCL_P2P_LEVEL"];
const PATH_TYPES: [&str; 13] =
    ["LOC", "NVL", "XGMI", "NVB", "C2C", "PIX", "PXB", "P2C", "PXN", "PHB", "SYS", "NET", "DIS"];

pub(super) fn parse(message: &[u8], may_be_cut: bool) -> Message {
    if let Some((name, value)) = invalid(message) {
        return Message::Fact(Fact::Setting {
            name: text(name),
            value: text(value) + " (invalid)",
        });
    }
    let Some((name, value)) = name_and_value(message) else { return Message::Nothing };
    let undotted = value.strip_suffix(b".");
    let value =
        undotted.filter(|v| is_integer(v) || DOTTED_STRINGS.contains(&name)).unwrap_or(value);
    let is_level = is_integer(value) || PATH_TYPES.iter().any(|level| level.as_bytes() == value);
    let is_damaged = (PATH_LEVELS.contains(&name) && !is_level)
        || (may_be_cut && (value.is_empty() || (undotted.is_none() && is_integer(value))));
    if is_damaged {
        Message::Damaged
    } else {
        Message::Fact(Fact::Setting { name: text(name), value: text(value) })
    }
}

fn name_and_value(message: &[u8]) -> Option<(&[u8], &[u8])> {
    if let Some((before, value)) = split_around(message, " set by environment to") {
        return Some((last_name(before)?, value.trim_ascii()));
    }
    if let Some((before, value)) = split_around(message, "Plugin name set by env to ") {
        let name: &[u8] = match before {
            _ if before.starts_with(b"TUNER") => b"NCCL_TUNER_PLUGIN",
            _ if before.starts_with(b"PROFILER") => b"NCCL_PROFILER_PLUGIN",
            _ => b"NCCL_NET_PLUGIN",
        };
        return Some((name, value));
    }
    let (before, value) = match split_around(message, " reset to ") {
        Some((_, assignment)) => split_around(assignment, "=")?,
        None => split_around(message, " set to ")?,
    };
    // `P2P Chunksize set to` and `Comm config Blocking set to` are no settings.
    let name = last_name(before)
        .filter(|name| matches!(name, [b'N' | b'R', b'C', b'C', b'L', b'_', ..]))?;
    Some((name, value.trim_ascii()))
}

/// `Invalid value x for NAME, using default 0.`
fn invalid(message: &[u8]) -> Option<(&[u8], &[u8])> {
    let (assignment, _) =
        message.strip_prefix(b"Invalid value ")?.split_once_str(", using default")?;
    assignment.rsplit_once_str(" for ").map(|(value, name)| (name, value))
}

fn last_name(text: &[u8]) -> Option<&[u8]> {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    text.rsplit(|byte| !is_part(byte)).next().filter(|name| !name.is_empty())
}

fn is_integer(value: &[u8]) -> bool {
    let mut at = Cursor::new(value);
    at.skip("-");
    !at.take_while(|byte| byte.is_ascii_digit()).is_empty() && at.is_empty()
}
