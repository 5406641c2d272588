//! PyTorch's flight-recorder dumps, pickled or JSON, of formats 2.1 to 2.10.

mod fold;
mod pickle;
mod record;

use bstr::ByteSlice;
use serde::Deserialize;

use super::parse::{Text, user_frame};
use super::summary::Dump;
use crate::input::check_room;
use crate::text::Cursor;
use pickle::Pickle;
use record::Recording;

/// Keys of which a dump has one near its start, in either form.
const KEYS: [&str; 3] = ["pg_config", "collective_seq_id", "profiling_name"];
const FIRST_JSON_KEYS: [&str; 6] =
    ["comm_lib_version", "entries", "nccl_comm_state", "nccl_version", "pg_config", "version"];
const EXTENSIONS: [&str; 9] = ["gz", "zst", "xz", "bz2", "json", "pkl", "pickle", "dump", "bin"];
/// A pickle's values take about eleven, and the lists that hold them have room to grow.
const PARSED_BYTES_PER_BYTE: usize = 16;

pub(super) fn starts_dump(start: &[u8]) -> bool {
    let first_key =
        || start.trim_ascii_start().strip_prefix(b"{")?.trim_ascii_start().strip_prefix(b"\"");
    let is_json = first_key()
        .is_some_and(|key| FIRST_JSON_KEYS.iter().any(|known| key.starts_with_str(known)));
    (pickle::starts(start) || is_json) && KEYS.iter().any(|key| start.contains_str(key))
}

/// A dump does not hold its rank, so `file` must name it. The error is a sentence.
pub(super) fn read(file: &str, bytes: &[u8]) -> Result<Dump, String> {
    let rank = rank_in(file).ok_or(
        "a flight-recorder dump does not hold its rank; give it a name that ends in the rank, such as trace_3",
    )?;
    let damaged = |cause: String| format!("this flight-recorder dump {cause}, and was left out");
    if !pickle::starts(bytes) {
        let recording = serde_json::from_slice(bytes).map_err(|error| {
            if error.is_eof() { "is cut short".to_owned() } else { format!("is damaged ({error})") }
        });
        return recording
            .and_then(|recording| fold::dump(rank, &recording, |_| None))
            .map_err(damaged);
    }
    check_room(bytes.len() * PARSED_BYTES_PER_BYTE).map_err(damaged)?;
    let pickle = Pickle::load(bytes).map_err(damaged)?;
    let recording =
        Recording::deserialize(pickle.root()).map_err(|error| format!("is damaged ({error})"));
    // Stacks are most of a dump, so only those that are shown are read.
    let location = |entry: usize| -> Option<Text> {
        let frames = pickle.root().get("entries")?.items().nth(entry)?.get("frames")?;
        frames.items().find_map(|frame| {
            let field = |name| <&str>::deserialize(frame.get(name)?).ok();
            user_frame(field("filename")?, u32::deserialize(frame.get("line")?).ok()?)
        })
    };
    recording.and_then(|recording| fold::dump(rank, &recording, location)).map_err(damaged)
}

fn rank_in(mut file: &str) -> Option<u32> {
    while let Some((stem, _)) = file.rsplit_once('.').filter(|(_, end)| EXTENSIONS.contains(end)) {
        file = stem;
    }
    let name = file.rsplit('/').next()?;
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    // PyTorch appends the rank to a prefix. In `rank3_job77`, someone has named the file otherwise.
    let is_of_a_word = stem.ends_with(char::is_alphabetic) || stem.len() == name.len();
    let labelled = stem
        .rsplit_once("rank")
        .filter(|_| is_of_a_word)
        .and_then(|(_, rest)| Cursor::new(rest.trim_start_matches(['_', '-']).as_bytes()).number());
    labelled.or(name[stem.len()..].parse().ok()).filter(|&rank| rank < Dump::MOST_RANKS)
}
