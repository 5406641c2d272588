//! Writes the log of a healthy job, for tests to plant faults in.

use fastrand::Rng;

use super::Log;

/// An op and a count of float32.
pub type Call = (&'static str, u64);

pub struct Job {
    pub per_host: usize,
    /// Each rank's lines.
    pub lines: Vec<Vec<String>>,
}

impl Job {
    /// Ranks that have finished their init, with a ring over InfiniBand.
    pub fn new(ranks: usize, per_host: usize) -> Self {
        let mut job = Self { per_host, lines: vec![Vec::new(); ranks] };
        for rank in 0..ranks {
            let next = (rank + 1) % ranks;
            let via = if next / per_host == rank / per_host {
                "via P2P/IPC"
            } else {
                "[send] via NET/IB/0/GDRDMA"
            };
            job.info(rank, &format!("Bootstrap: Using eth0:{}<0>", job.address(rank)));
            job.info(rank, "NCCL version 2.27.7+cuda12.8");
            job.info(rank, "NCCL_NET_GDR_LEVEL set by environment to PHB");
            job.info(rank, "NCCL_ALGO set by environment to Ring");
            job.info(rank, "Using network IB");
            job.lifecycle(rank, "Init START");
            job.info(
                rank,
                &format!(
                    "Channel 00/0 : {rank}[{}] -> {next}[{}] {via}",
                    rank % per_host,
                    next % per_host
                ),
            );
            job.lifecycle(rank, "Init COMPLETE");
        }
        job
    }

    pub fn ranks(&self) -> std::ops::Range<usize> {
        0..self.lines.len()
    }

    pub fn host(&self, rank: usize) -> String {
        format!("node{:03}", rank / self.per_host)
    }

    pub fn address(&self, rank: usize) -> String {
        format!("10.0.{}.{}", rank / self.per_host / 200, rank / self.per_host % 200 + 1)
    }

    pub fn head(&self, rank: usize) -> String {
        let gpu = rank % self.per_host;
        format!("{}:{}:{} [{gpu}]", self.host(rank), 4100 + gpu, 4200 + gpu)
    }

    fn pointer(rank: usize) -> usize {
        0x55d0_0000_0000 + rank * 0x1f40
    }

    pub fn info(&mut self, rank: usize, message: &str) {
        let line = format!("{} NCCL INFO {message}", self.head(rank));
        self.lines[rank].push(line);
    }

    pub fn warn(&mut self, rank: usize, message: &str) {
        self.warn_at(rank, "", message);
    }

    pub fn warn_at(&mut self, rank: usize, time: &str, message: &str) {
        let line = format!("\n{time}{} init.cc:99 NCCL WARN {message}", self.head(rank));
        self.lines[rank].push(line);
    }

    pub fn lifecycle(&mut self, rank: usize, stage: &str) {
        let (pointer, ranks, gpu) = (Self::pointer(rank), self.lines.len(), rank % self.per_host);
        let id = if stage.starts_with("Init") { " commId 0xabc123" } else { "" };
        self.info(rank, &format!("comm {pointer:#x} rank {rank} nranks {ranks} cudaDev {gpu} busId {}000{id} - {stage}", gpu + 1));
    }

    /// opCount stays 0, as it does on one node from NCCL 2.27.
    pub fn call_on(&mut self, rank: usize, pointer: usize, nranks: usize, (op, count): Call) {
        let buffers = "sendbuff 0x7f1000200000 recvbuff 0x7f1000400000";
        let comm = format!("comm {pointer:#x} [nranks={nranks}] stream 0x55aa10");
        self.info(
            rank,
            &format!("{op}: opCount 0 {buffers} count {count} datatype 7 op 0 root 0 {comm}"),
        );
    }

    pub fn call(&mut self, rank: usize, call: Call) {
        self.call_on(rank, Self::pointer(rank), self.lines.len(), call);
    }

    pub fn all_call(&mut self, calls: &[Call]) {
        self.ranks().for_each(|rank| calls.iter().for_each(|&call| self.call(rank, call)));
    }

    /// Splits the world into pairs of neighbours, whose pointer is `0x7000`.
    pub fn split_into_pairs(&mut self) {
        for (rank, stage) in self.ranks().flat_map(|rank| [(rank, "START"), (rank, "COMPLETE")]) {
            let (own, color, parent) = (rank % 2, rank / 2, Self::pointer(rank));
            let origin = format!("parent {parent:#x} splitCount 1 color {color} key {own}");
            self.info(rank, &format!("ncclCommSplit comm 0x7000 rank {own} nranks 2 cudaDev 0 {origin} - Init {stage}"));
        }
    }

    pub fn time_out(&mut self, rank: usize, number: usize) {
        self.lines[rank].push(timeout_line(rank, number, "ALLREDUCE", 8));
    }

    /// Replaces text in the lines of some ranks.
    pub fn rewrite(&mut self, ranks: impl IntoIterator<Item = usize>, old: &str, new: &str) {
        for rank in ranks {
            self.lines[rank].iter_mut().for_each(|line| *line = line.replace(old, new));
        }
    }

    /// Drops a rank's lines from the first that has `text`.
    pub fn stop_at(&mut self, rank: usize, text: &str) {
        let end = self.lines[rank].iter().position(|line| line.contains(text)).unwrap();
        self.lines[rank].truncate(end);
    }

    pub fn text_of(&self, rank: usize) -> String {
        self.lines[rank].iter().map(|line| format!("{line}\n")).collect()
    }

    /// The ranks take turns, a line each.
    pub fn log(&self) -> Log {
        let rounds = 0..self.lines.iter().map(Vec::len).max().unwrap();
        let lines =
            rounds.flat_map(|round| self.lines.iter().filter_map(move |lines| lines.get(round)));
        Log(lines.flat_map(|line| [line.as_bytes(), b"\n"]).flatten().copied().collect())
    }

    /// The lines in any order that keeps each rank's own.
    pub fn shuffled(&self, random: &mut Rng) -> Log {
        let mut turns: Vec<usize> =
            self.ranks().flat_map(|rank| vec![rank; self.lines[rank].len()]).collect();
        random.shuffle(&mut turns);
        let mut lines: Vec<_> = self.lines.iter().map(|lines| lines.iter()).collect();
        Log(turns
            .into_iter()
            .flat_map(|rank| format!("{}\n", lines[rank].next().unwrap()).into_bytes())
            .collect())
    }

    /// As buffered output reaches one pipe: blocks that end anywhere, from random ranks.
    pub fn in_blocks(&self, block_bytes: usize, random: &mut Rng) -> Log {
        let texts: Vec<_> = self.ranks().map(|rank| self.text_of(rank)).collect();
        let mut blocks: Vec<_> =
            texts.iter().map(|text| text.as_bytes().chunks(block_bytes)).collect();
        let mut turns: Vec<usize> =
            self.ranks().flat_map(|rank| vec![rank; blocks[rank].len()]).collect();
        random.shuffle(&mut turns);
        Log(turns.into_iter().flat_map(|rank| blocks[rank].next().unwrap()).copied().collect())
    }
}

pub fn timeout_line(rank: usize, number: usize, op: &str, elements: u64) -> String {
    format!(
        "[rank{rank}]:[E304 10:15:03.120000000 ProcessGroupNCCL.cpp:632] [Rank {rank}] Watchdog caught collective \
         operation timeout: WorkNCCL(SeqNum={number}, OpType={op}, NumelIn={elements}, NumelOut={elements}, \
         Timeout(ms)=600000) ran for 600013 milliseconds before timing out."
    )
}

pub fn random_calls(random: &mut Rng, length: usize) -> Vec<Call> {
    let ops = ["AllReduce", "AllGather", "Broadcast"];
    (0..length)
        .map(|_| (ops[random.usize(..ops.len())], [1, 4096, 1_048_576][random.usize(..3)]))
        .collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Stops,
    OtherCount,
    OtherOp,
    Sockets,
}

/// A job with one fault, and the `code|hosts|ranks` of the finding that must name it.
pub fn with_fault(fault: Fault, ranks: usize, random: &mut Rng) -> (Job, String) {
    let per_host = [1, 2, 4, 8][random.usize(..4)].min(ranks / 2);
    let mut job = Job::new(ranks, per_host);
    let length = random.usize(2..12);
    let (calls, culprit, at) =
        (random_calls(random, length), random.usize(..ranks), random.usize(..length));
    let host = job.host(culprit);
    if fault == Fault::Sockets {
        let neighbours: Vec<_> = job.ranks().filter(|&rank| job.host(rank) == host).collect();
        let sender = neighbours[neighbours.len() - 1];
        job.rewrite(neighbours, "NET/IB/0/GDRDMA", "NET/Socket/0");
        job.all_call(&calls);
        return (job, format!("socket-fallback|{host}|{sender}"));
    }
    for rank in job.ranks() {
        let mut own = calls.clone();
        match fault {
            Fault::Stops => own.truncate(if rank == culprit { at } else { at + 1 }),
            Fault::OtherCount if rank == culprit => own[at].1 += 1,
            Fault::OtherOp if rank == culprit => own[at].0 = "ReduceScatter",
            _ => {}
        }
        own.into_iter().for_each(|call| job.call(rank, call));
        if fault == Fault::Stops && rank != culprit {
            job.time_out(rank, at + 1);
        }
    }
    let want = match fault {
        Fault::Stops => format!("rank-behind|{host}|{culprit}"),
        // Of two ranks that differ, neither is the minority.
        _ if ranks == 2 => "call-mismatch|node[000-001]|0-1".to_owned(),
        _ => format!("call-mismatch|{host}|{culprit}"),
    };
    (job, want)
}
