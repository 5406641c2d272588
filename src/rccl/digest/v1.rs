//! Format 1. Users have stored it, so no name or type here ever changes.

use super::stored::{Stored, stored, stored_enum};
use crate::rccl::parse::{self, Text};
use crate::rccl::summary;
use crate::text;

stored! {
    struct Summary = summary::Summary {
        files: Vec<String>,
        calls: Vec<Call>,
        facts: Vec<Fact>,
        tracks: Vec<Track>,
        logs: Vec<Log>,
    }

    struct Log = summary::Log {
        file: u32,
        lines: u64,
        first_damage: Option<u64>,
        is_torn: bool,
        first_folded: Option<u64>,
        last_record: u64,
        ends_in_failure: bool,
        ends_in_record: bool,
        is_cut_short: bool,
        last_fact: Option<u32>,
        #[serde(rename = "speakers")]
        writers: Vec<Writer>,
        watches: Vec<WatchdogLine>,
    }
    absent { incidents: Vec::new(), tests: Vec::new(), dump: None }

    struct Writer = summary::Writer {
        host: Text,
        pid: Option<u32>,
        records: u64,
        clean_starts: u64,
        damaged: u64,
        last_line: u64,
        facts: Vec<(u32, Tally)>,
        warnings: Vec<(Text, Warning)>,
        members: Vec<LoggedMembership>,
    }

    struct Tally = summary::Tally { records: u64, first_line: u64 }

    struct Warning = summary::Warning {
        message: Text,
        records: u64,
        line: u64,
        time: Option<Time>,
        device: Option<u32>,
        source: Text,
        result: Option<u8>,
    }

    struct LoggedMembership = summary::LoggedMembership {
        pointer: Option<u64>,
        first_line: u64,
        device: Option<u32>,
        rank: Option<u32>,
        nranks: u32,
        identity: Identity,
        began: Stage,
        stage: Stage,
        stage_line: u64,
        is_complete: bool,
        #[serde(rename = "is_outlived")]
        pid_was_reused: bool,
        gpu: Option<u32>,
        bus_id: Option<u64>,
        nodes: Option<u32>,
        channels: Option<u32>,
        init_seconds: Option<Text>,
        calls: Calls,
        links: Vec<(Link, LinkUse)>,
        ring_orders: Vec<RingOrder>,
        ring_steps: Vec<RingStep>,
        tree_nodes: Vec<TreeNode>,
    }

    struct Calls = summary::Calls {
        position: Option<Position>,
        #[serde(rename = "loose")]
        unordered: Vec<(u32, u64)>,
        collectives: u64,
        point_to_point: u64,
        lost: u64,
        first_op_count: Option<u64>,
        last: Option<LastCall>,
    }

    struct LastCall = summary::LastCall { call: u32, op_count: u64, line: u64 }
    struct LinkUse = summary::LinkUse { tally: Tally, channels: [u64; 2] }
    struct Position = summary::Position { track: u32, length: u64 } absent { offset: 0 }

    struct Track = summary::Track { key: u64, length: u64, steps: Vec<u8>, files: Vec<(u64, u32)> }
    absent { line: 0 }

    struct Call = parse::Call { op: Text, datatype: u8, count: u64, redop: u8, root: u32, nranks: u32 }

    struct Identity = parse::Identity {
        comm_id: Option<u64>,
        parent: Option<u64>,
        split_count: Option<u32>,
        color: Option<i64>,
    }

    struct Link = parse::Link {
        rank: u32,
        device: Option<u32>,
        peer: Option<u32>,
        peer_device: Option<u32>,
        direction: Direction,
        transport: Text,
        gdr: Option<bool>,
        nic: Option<u32>,
    }

    struct RingOrder = parse::RingOrder { channel: u32, ranks: Vec<u32> }
    struct RingStep = parse::RingStep { channel: u32, previous: u32, next: u32 }
    struct TreeNode = parse::TreeNode { channel: u32, parent: i32, children: [i32; 3] }

    struct Graph = parse::Graph {
        pattern: u32,
        cross_nic: u32,
        channels: u32,
        bandwidth: Text,
        paths: Text,
        same_channels: u32,
    }

    struct Transfer = parse::Transfer {
        nbytes: u64,
        protocol: Text,
        nchannels: Option<u32>,
        algorithm: Option<Text>,
        slicesteps: Option<u32>,
        nloops: Option<u64>,
        nsteps: Option<u64>,
        chunksize: Option<u64>,
    }

    struct PeerTransfer = parse::PeerTransfer {
        rank: u32,
        send: i64,
        recv: i64,
        protocol: Option<Text>,
        channels_per_peer: Option<u32>,
        channels: Option<u32>,
        max_channels: Option<u32>,
    }

    struct Tuning = parse::Tuning {
        op: Text,
        bytes: u64,
        algorithm: Text,
        protocol: Text,
        channels: Option<u32>,
    }

    struct WatchdogReport = parse::WatchdogReport {
        world_rank: Option<u32>,
        rank: u32,
        group: Option<Text>,
        timed_out: Option<u64>,
        work: Option<Work>,
        enqueued: Option<i64>,
        completed: Option<i64>,
        fault: Option<Text>,
    }
    absent { may_be_error: false }

    struct Work = parse::Work { op: Text, elements: Option<u64>, timeout_ms: u64 }

    struct Time = text::Time { year: Option<u16>, month: u8, day: u8, second: u32, nanosecond: Option<u32> }
    absent { zone: None }
}

stored_enum!(Stage = parse::Stage { Unknown, Started, Complete, Destroyed, Aborted });
stored_enum!(Direction = parse::Direction { Send, Receive });
stored_enum!(Fact = parse::Fact {
    System { name: Text, value: Text },
    Setting { name: Text, value: Text },
    Graph(graph: Graph),
    Transfer(transfer: Box<Transfer>),
    PeerTransfer(transfer: PeerTransfer),
    Tuning(tuning: Tuning),
    Address(address: Text),
    Adapter { network: Text, index: u32, name: Text, link: Text },
    AdapterGdr { network: Text, index: u32, name: Text, enabled: bool },
    GpuPath { gpu: Text, index: u32, enabled: bool, distance: u32, limit: u32, read: Option<bool> },
});

/// What the line says, its number, and its time.
type WatchdogLine = (WatchdogReport, (u64, Option<Time>));

impl Stored<summary::WatchdogLine> for WatchdogLine {
    fn store(working: &summary::WatchdogLine) -> Self {
        (Stored::store(&working.watch), (working.line, Stored::store(&working.time)))
    }

    fn load(self) -> summary::WatchdogLine {
        let (watch, (line, time)) = self;
        summary::WatchdogLine { watch: watch.load(), line, time: time.load() }
    }
}
