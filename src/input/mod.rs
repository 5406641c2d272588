//! Bytes in, the same way for every filter:
//!
//! `source` (arguments, directories) -> `walk` (archives) -> `decode` (compression, encodings)
//! -> `lines` (with `envelope`, `clean` and `mpi_pieces`) -> `prefix` -> the domain.

mod archive;
mod block;
mod buffer;
mod clean;
mod decode;
mod entry;
mod envelope;
mod heap;
mod interrupt;
mod lines;
mod memory;
mod mpi_pieces;
mod parallel;
mod plain;
mod prefix;
mod progress;
mod segments;
mod source;
mod subject;
mod walk;
mod watch;
pub(crate) mod whole;

pub(crate) use block::{Block, BlockEnd};
pub(crate) use buffer::{CHUNK_BYTES, aligned};
pub(crate) use clean::clean;
pub(crate) use entry::Entry;
pub(crate) use envelope::unescaped;
pub(crate) use heap::{leave_to_exit, prefer_huge_pages, share_one_heap};
pub(crate) use interrupt::is_ignored;
pub(crate) use lines::Lines;
pub(crate) use memory::{MemoryWatch, check_room, check_room_for_json, memory_budget};
pub(crate) use parallel::{in_parallel, threads_for};
pub(crate) use prefix::{Prefix, Shape, is_host_byte};
pub(crate) use segments::{Segments, Turn};
pub(crate) use source::Source;
pub(crate) use subject::Subject;
pub(crate) use walk::{Input, Reading};
