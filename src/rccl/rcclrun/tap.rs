//! What `rcclrun` does with the bytes of one stream: keep them, parse them, perhaps hide some.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashbrown::HashSet;

use super::copy::LogCopy;
use super::hide::Hider;
use super::stall::{Novelty, Pulse};
use crate::error::{Error, Result};
use crate::input::{Block, Lines, MemoryWatch};
use crate::rccl::collect::Collector;
use crate::rccl::events::EventWriter;
use crate::rccl::load::LOGS;
use crate::rccl::reader::Reader;
use crate::rccl::tables;
use crate::table::Output;
use crate::wrap::Tap;

/// What the taps of stdout and stderr both write to. Whatever fails is dropped, and noted.
pub(super) struct Shared {
    log: Option<LogCopy>,
    /// Only with `--stall`.
    pub pulse: Option<Pulse>,
    /// The output while it takes events, and whether it still does.
    events: Mutex<Option<(Output, bool)>>,
    hosts: Option<HashSet<String>>,
    faults: Mutex<Vec<Error>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub fn new(log: Option<LogCopy>, pulse: Option<Pulse>, hosts: Option<HashSet<String>>) -> Self {
        Self { log, pulse, events: Mutex::new(None), hosts, faults: Mutex::default() }
    }

    /// Keeps `output` until `take_back_output` if it wants events; else returns it.
    pub fn lend_for_events(&self, mut output: Option<Output>) -> Result<Option<Output>> {
        if let Some(mut output) = output.take_if(|output| output.shows(&tables::EVENTS)) {
            output.begin(&tables::EVENTS)?;
            *lock(&self.events) = Some((output, true));
        }
        Ok(output)
    }

    pub fn take_back_output(&self) -> Option<Output> {
        let (mut output, _) = lock(&self.events).take()?;
        self.survive(output.end());
        Some(output)
    }

    /// Call it last, since it waits for the copy.
    pub fn faults(&self) -> Vec<Error> {
        self.log.iter().for_each(|log| _ = self.survive(log.finish()));
        std::mem::take(&mut lock(&self.faults))
    }

    fn read(&self, stream: &str, reader: &mut Reader, block: Block<'_>) -> Result<()> {
        let mut events = lock(&self.events);
        if let Some((output, is_working @ true)) = &mut *events {
            let mut writer = EventWriter { file: stream, hosts: self.hosts.as_ref(), output };
            *is_working = self.survive(writer.feed(reader, block));
        } else {
            drop(events);
            reader.feed(block, None);
        }
        Ok(())
    }

    /// Whether `result` was a success.
    fn survive(&self, result: Result<()>) -> bool {
        result.map_err(|error| lock(&self.faults).push(error)).is_ok()
    }
}

pub(super) struct LogTap {
    stream: &'static str,
    lines: Lines,
    reader: Reader,
    memory: MemoryWatch,
    is_full: bool,
    hider: Option<Hider>,
    novelty: Novelty,
    shared: Arc<Shared>,
}

impl LogTap {
    pub fn new(stream: &'static str, hides: bool, shared: Arc<Shared>) -> Self {
        Self {
            stream,
            lines: Lines::new(&LOGS, stream),
            reader: Reader::new(stream.to_owned()),
            memory: MemoryWatch::default(),
            is_full: false,
            hider: hides.then(Hider::new),
            novelty: Novelty::default(),
            shared,
        }
    }

    pub fn add_so_far(&self, collector: &mut Collector<'_>) {
        let mut contents = self.reader.so_far();
        if self.is_full {
            contents.mark_cut_short();
        }
        collector.add(self.stream, contents);
    }

    pub fn finish(self, collector: &mut Collector<'_>) {
        let Self { stream, mut lines, mut reader, shared, is_full, .. } = self;
        shared.survive(lines.finish(&mut |block| shared.read(stream, &mut reader, block)));
        let mut contents = reader.finish();
        if is_full {
            contents.mark_cut_short();
        }
        collector.add(stream, contents);
    }
}

impl Tap for LogTap {
    fn filter(&mut self, chunk: &[u8]) -> Option<Vec<u8>> {
        self.hider.as_mut().map(|hider| hider.filter(chunk))
    }

    fn is_holding(&self) -> bool {
        self.hider.as_ref().is_some_and(Hider::is_holding)
    }

    fn observe(&mut self, chunk: &[u8]) {
        let shared = &*self.shared;
        shared.log.iter().for_each(|log| log.write(chunk));
        self.is_full = self.is_full || !shared.survive(self.memory.admit(chunk.len(), self.stream));
        let Self { stream, lines, reader, novelty, is_full, .. } = self;
        let before = reader.work_done();
        if !*is_full {
            shared.survive(lines.feed(chunk, &mut |block| shared.read(stream, reader, block)));
        }
        match (&shared.pulse, reader.work_done()) {
            (None, _) => {}
            (Some(pulse), now) if now != before || *is_full => pulse.beat(now.0 > before.0),
            (Some(pulse), _) => novelty.take(chunk, pulse),
        }
    }
}
