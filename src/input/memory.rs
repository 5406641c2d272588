//! The limit on distinct rows: reading stops while there is still memory left to answer with.
//!
//! Clusters cap a job's memory, and a process that meets the cap dies with no answer at all.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rustix::process::{Resource, getrlimit};

use crate::error::{Error, Result};
use crate::text::Cursor;
use crate::text::human;

/// The rest is for a table that doubles, and for the rows made from what was read.
const SHARE_FOR_READING: u64 = 4;
/// A look reads a file in `/proc`, so there are fewer while there is room.
const FEWEST_BYTES_BETWEEN_LOOKS: u64 = 1 << 20;
/// The most that is taken to be held for a byte that is read.
const HELD_FOR_A_BYTE: u64 = 128;
/// Less than this is no danger anywhere, whatever the cap.
const HARMLESS_BYTES: u64 = 8 << 20;

#[derive(Default)]
pub(crate) struct MemoryWatch {
    read: AtomicU64,
    next_look: AtomicU64,
    is_full: AtomicBool,
}

impl MemoryWatch {
    pub fn is_full(&self) -> bool {
        self.is_full.load(Ordering::Relaxed)
    }

    /// Counts `bytes` of text as read. Once it has failed, it always does.
    pub fn admit(&self, bytes: usize, place: impl std::fmt::Display) -> Result<()> {
        let read = self.read.fetch_add(bytes as u64, Ordering::Relaxed) + bytes as u64;
        if read >= self.next_look.load(Ordering::Relaxed).max(FEWEST_BYTES_BETWEEN_LOOKS) {
            let room = memory_budget().max(HARMLESS_BYTES).checked_sub(resident().unwrap_or(0));
            let safe = (room.unwrap_or(0) / HELD_FOR_A_BYTE).max(FEWEST_BYTES_BETWEEN_LOOKS);
            self.next_look.store(read + safe, Ordering::Relaxed);
            self.is_full.fetch_or(room.is_none(), Ordering::Relaxed);
        }
        if !self.is_full() {
            return Ok(());
        }
        let problem = format!(
            "the rest was not read, nor any later file, as the distinct rows so far fill {}, \
             a quarter of the memory allowed; allow more, or split the input",
            human::bytes(memory_budget().into())
        );
        Err(Error::unusable(place, problem))
    }
}

/// The most memory that what has been read may take.
pub(crate) fn memory_budget() -> u64 {
    static ALLOWED: LazyLock<u64> = LazyLock::new(|| {
        let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
        let all = limits.into_iter().chain([kibibytes("/proc/meminfo", "MemTotal:"), group_cap()]);
        all.flatten().min().unwrap_or(u64::MAX)
    });
    *ALLOWED / SHARE_FOR_READING
}

/// Refuses a document that would take `bytes` once it is parsed, which nothing can stop halfway.
/// The error is a predicate.
pub(crate) fn check_room(bytes: usize) -> Result<(), String> {
    let bytes = bytes as u64;
    if bytes <= HARMLESS_BYTES || bytes / (SHARE_FOR_READING - 1) <= memory_budget() {
        return Ok(());
    }
    Err(format!("needs about {}, too much of the memory allowed", human::bytes(bytes.into())))
}

/// The same for a tree of `serde_json`'s values.
pub(crate) fn check_room_for_json(json: &[u8]) -> Result<(), String> {
    // A map has room for eleven members from the start, and a list for twice those it has.
    const BYTES_FOR_AN_OBJECT: usize = 640;
    const BYTES_FOR_A_VALUE: usize = 96;
    // The document itself, its strings, and the text that is taken out of them.
    const COPIES: usize = 4;
    let count = |byte| memchr::memchr_iter(byte, json).count();
    let values = count(b',') + count(b'[');
    check_room(count(b'{') * BYTES_FOR_AN_OBJECT + values * BYTES_FOR_A_VALUE + json.len() * COPIES)
}

fn resident() -> Option<u64> {
    kibibytes("/proc/self/status", "RssAnon:")
}

/// The bytes on a line such as `MemTotal: 16384 kB`.
fn kibibytes(file: &str, key: &str) -> Option<u64> {
    Cursor::after(&fs::read(file).ok()?, key)?.skip_blanks().number::<u64>()?.checked_mul(1024)
}

/// The tightest cap on this process's control groups, which is how Slurm and containers set theirs.
fn group_cap() -> Option<u64> {
    tightest_cap(&fs::read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

fn tightest_cap(groups: &str, root: &Path) -> Option<u64> {
    let cap_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let file = match controllers {
            "" => "memory.max",
            "memory" => "memory.limit_in_bytes",
            _ => return None,
        };
        let cap = |group| fs::read_to_string(root.join(controllers).join(group).join(file)).ok();
        Path::new(group).ancestors().filter_map(|group| cap(group)?.trim().parse().ok()).min()
    };
    groups.lines().filter_map(cap_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_on_any_group_above_counts_in_either_version() {
        let root = tempfile::tempdir().unwrap();
        for (file, cap) in [
            ("job/step/memory.max", "max\n"),
            ("job/memory.max", "2000\n"),
            ("memory/job/memory.limit_in_bytes", "9000\n"),
            ("memory/memory.limit_in_bytes", "3000\n"),
        ] {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, cap).unwrap();
        }
        assert_eq!(tightest_cap("0::/job/step\n", root.path()), Some(2000));
        assert_eq!(tightest_cap("5:cpu:/job\n4:memory:/job\n", root.path()), Some(3000));
        assert_eq!(tightest_cap("0::/other\n", root.path()), None);
    }
}
