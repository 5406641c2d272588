//! Checked access to any place in a large file, through a small cache.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use compact_str::CompactString;

use crate::input::MemoryWatch;

const PAGE_BYTES: usize = 4096;
const PAGES: usize = 256;
/// The longest name of a node or a value.
const MAX_NAME_BYTES: u64 = 1 << 20;
/// Graphs, functions or types within each other. Protobuf itself stops at 33 graphs.
pub(super) const MAX_DEPTH: usize = 64;
/// A long name counts as several items.
pub(super) const NAME_BYTES_PER_ITEM: u64 = 64;
/// Nodes, attributes and values.
pub(super) const MAX_ITEMS: u64 = 10_000_000;
/// What an item may take in memory, which sets how often we look at the memory in use.
const ITEM_BYTES: usize = 256;

pub(super) enum Fault {
    Io(io::Error),
    /// Something reaches past the end of the file.
    Cut,
    Damaged(&'static str),
    /// Another model follows, as after `cat` or `tar -xO`.
    Joined,
    TooDeep,
    TooLarge,
    OutOfMemory,
}

pub(super) type Read<T> = Result<T, Fault>;

/// Bounds the work and the memory for a file whose parts refer to each other.
pub(super) struct Budget {
    items_left: u64,
    memory: MemoryWatch,
}

impl Budget {
    pub fn new() -> Self {
        Self { items_left: MAX_ITEMS, memory: MemoryWatch::default() }
    }

    pub fn spend(&mut self, items: u64) -> Read<()> {
        self.items_left = self.items_left.checked_sub(items).ok_or(Fault::TooLarge)?;
        let bytes = (items as usize).saturating_mul(ITEM_BYTES);
        self.memory.admit(bytes, "").map_err(|_| Fault::OutOfMemory)
    }
}

pub(super) fn deeper(depth: usize) -> Read<usize> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(Fault::TooDeep) }
}

pub(super) struct Pages<'a> {
    file: &'a File,
    pub length: u64,
    pub budget: Budget,
    /// The end of the last part of the file that anything has referred to.
    pub reach: u64,
    /// A page can only be in the slot of its number modulo `PAGES`.
    slots: Vec<(Option<u64>, Vec<u8>)>,
}

impl<'a> Pages<'a> {
    pub fn new(file: &'a File) -> Read<Self> {
        let length = file.metadata().map_err(Fault::Io)?.len();
        let slots = vec![(None, Vec::new()); PAGES];
        Ok(Self { file, length, budget: Budget::new(), reach: 0, slots })
    }

    pub fn check(&mut self, at: u64, length: u64) -> Read<()> {
        let end = at.checked_add(length).filter(|&end| end <= self.length).ok_or(Fault::Cut)?;
        self.reach = self.reach.max(end);
        Ok(())
    }

    /// The bytes from `at` to the end of its page, of which there is at least one.
    fn rest_of_page(&mut self, at: u64) -> Read<&[u8]> {
        self.check(at, 1)?;
        let number = at / PAGE_BYTES as u64;
        let start = number * PAGE_BYTES as u64;
        let (held, page) = &mut self.slots[(number % PAGES as u64) as usize];
        if *held != Some(number) {
            page.resize((self.length - start).min(PAGE_BYTES as u64) as usize, 0);
            self.file.read_exact_at(page, start).map_err(Fault::Io)?;
            *held = Some(number);
        }
        Ok(&page[(at - start) as usize..])
    }

    fn fill(&mut self, mut at: u64, mut into: &mut [u8]) -> Read<()> {
        while !into.is_empty() {
            let page = self.rest_of_page(at)?;
            let (now, later) = into.split_at_mut(page.len().min(into.len()));
            now.copy_from_slice(&page[..now.len()]);
            (at, into) = (at + now.len() as u64, later);
        }
        Ok(())
    }

    pub fn bytes<const N: usize>(&mut self, at: u64) -> Read<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(at, &mut bytes).map(|()| bytes)
    }

    pub fn name(&mut self, at: u64, length: u64) -> Read<CompactString> {
        self.check(at, length)?;
        if length > MAX_NAME_BYTES {
            return Err(Fault::Damaged("a name is over 1 MiB long"));
        }
        self.budget.spend(1 + length / NAME_BYTES_PER_ITEM)?;
        let mut bytes = vec![0; length as usize];
        self.fill(at, &mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }
}
