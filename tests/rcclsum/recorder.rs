//! Plays a job with tensor, pipeline and data groups until it stands still, and writes its dumps.

use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(Clone)]
pub struct Work {
    pub group: usize,
    pub op: &'static str,
    pub elements: u64,
    /// Microseconds of computing before it.
    pub after: u64,
}

/// Which entries a dump holds.
#[derive(Clone, Copy, Debug)]
pub enum Kept {
    All,
    Last(usize),
    Unfinished,
}

pub struct Training {
    /// Each with its description and world ranks. The first is the world.
    groups: Vec<(&'static str, Vec<usize>)>,
    pub programs: Vec<Vec<Work>>,
    /// How many works a rank queues past the one that it waits in.
    pub run_ahead: usize,
    /// A rank whose GPU completes nothing from this work on, though its peers do.
    pub dead_gpu: Option<(usize, usize)>,
    /// Microseconds by which each rank's clock is ahead.
    pub clocks: Vec<u64>,
    pub is_timed: bool,
}

/// When a work was queued, and when it finished.
type Times = (u64, Option<u64>);

impl Training {
    pub fn new(tensor: usize, stages: usize, replicas: usize, steps: usize) -> Self {
        let ranks = tensor * stages * replicas;
        let mut groups = vec![("default_pg", Vec::from_iter(0..ranks))];
        let mut group = |description, first: usize, step, count| {
            let wanted = (description, Vec::from_iter((first..).step_by(step).take(count)));
            groups.iter().position(|known| *known == wanted).unwrap_or_else(|| {
                groups.push(wanted);
                groups.len() - 1
            })
        };
        let mut programs = Vec::new();
        for rank in 0..ranks {
            let (stage, within) = (rank / (tensor * replicas), rank % (tensor * replicas));
            let tensors = group("TENSOR", rank - rank % tensor, 1, tensor);
            let data = group("DATA", rank - within + rank % tensor, tensor, replicas);
            let pipeline = group("PIPELINE", within, tensor * replicas, stages);
            let work = |group, op, elements| Work { group, op, elements, after: 500 };
            let mut step = vec![Work { after: 20_000, ..work(tensors, "broadcast", 64) }];
            step.extend((stage > 0).then(|| work(pipeline, "recv", 512)));
            step.extend([
                work(tensors, "_all_gather_base", 512),
                work(tensors, "all_reduce", 2048),
            ]);
            step.extend((stage + 1 < stages).then(|| work(pipeline, "send", 512)));
            step.extend([
                work(tensors, "_reduce_scatter_base", 4096),
                work(data, "all_reduce", 9000 + stage as u64),
                work(0, "all_reduce", 1),
            ]);
            programs.push((0..steps).flat_map(|_| step.clone()).collect());
        }
        Self {
            groups,
            programs,
            run_ahead: 0,
            dead_gpu: None,
            clocks: vec![0; ranks],
            is_timed: false,
        }
    }

    /// The ranks that must stand at the same work.
    fn partners(&self, rank: usize, work: &Work) -> Vec<usize> {
        let members = &self.groups[work.group].1;
        let own = members.iter().position(|&member| member == rank).unwrap();
        match work.op {
            "send" => vec![rank, members[own + 1]],
            "recv" => vec![rank, members[own - 1]],
            _ => members.clone(),
        }
    }

    fn play(&self) -> Vec<Vec<Times>> {
        let mut done: Vec<Vec<Times>> = vec![Vec::new(); self.programs.len()];
        let queued = |done: &[Vec<Times>], rank: usize| {
            let before = done[rank].last().map_or(0, |(time, end)| end.unwrap_or(*time));
            Some(before + self.programs[rank].get(done[rank].len())?.after)
        };
        let mut is_moving = true;
        while std::mem::take(&mut is_moving) {
            for rank in 0..self.programs.len() {
                let Some(work) = self.programs[rank].get(done[rank].len()) else { continue };
                let partners = self.partners(rank, work);
                let agrees = |&other: &usize| {
                    let is_dead = self
                        .dead_gpu
                        .is_some_and(|(dead, at)| dead == other && done[other].len() > at);
                    self.programs[other].get(done[other].len()).is_some_and(|own| {
                        let is_pair = own.op != work.op
                            && ["send", "recv"].contains(&own.op)
                            && self.partners(other, own).contains(&rank);
                        own.group == work.group
                            && !is_dead
                            && (other == rank
                                || is_pair
                                || (own.op, own.elements) == (work.op, work.elements)
                                    && !["send", "recv"].contains(&own.op))
                    })
                };
                if partners.iter().all(agrees) {
                    let end = partners
                        .iter()
                        .filter_map(|&other| queued(&done, other))
                        .max()
                        .map(|last| last + 100);
                    for other in partners {
                        let times = (
                            queued(&done, other).unwrap(),
                            end.filter(|_| self.dead_gpu != Some((other, done[other].len()))),
                        );
                        done[other].push(times);
                    }
                    is_moving = true;
                }
            }
        }
        for rank in 0..done.len() {
            for _ in 0..=self.run_ahead {
                let next = queued(&done, rank).map(|time| (time, None));
                done[rank].extend(next);
            }
        }
        done
    }

    pub fn dumps(&self, kept: Kept) -> Vec<Value> {
        self.play().iter().enumerate().map(|(rank, times)| self.dump(rank, times, kept)).collect()
    }

    fn dump(&self, rank: usize, times: &[Times], kept: Kept) -> Value {
        let own = Vec::from_iter(
            (0..self.groups.len()).filter(|&group| self.groups[group].1.contains(&rank)),
        );
        let (mut entries, mut status, mut counts) =
            (Vec::new(), json!({}), vec![[0_i64; 2]; self.groups.len()]);
        let nanoseconds = |time: u64| (1_790_000_000_000_000 + time + self.clocks[rank]) * 1000;
        for (index, (work, &(queued, end))) in self.programs[rank].iter().zip(times).enumerate() {
            let (description, members) = &self.groups[work.group];
            let (id, is_p2p) = (
                own.iter().position(|&group| group == work.group).unwrap(),
                ["send", "recv"].contains(&work.op),
            );
            counts[work.group][usize::from(is_p2p)] += 1;
            let (number, place) = (
                counts[work.group][usize::from(is_p2p)],
                members.iter().position(|&member| member == rank).unwrap(),
            );
            let before = status[id.to_string()]["last_completed_collective"].as_i64().unwrap_or(-1);
            status[id.to_string()] = json!({"last_enqueued_collective": number, "last_started_collective": -1, "last_completed_collective": end.map_or(before, |_| number)});
            let name = match work.op {
                "send" => format!("nccl:send {place}->{}", place + 1),
                "recv" => format!("nccl:recv {place}<-{}", place - 1),
                op => format!("nccl:{op}"),
            };
            let frames = [
                ("/env/lib/python3.12/site-packages/torch/distributed/c10d.py", 7),
                ("/home/u/model.py", 100 + work.elements % 100),
                ("/home/u/train.py", 9),
            ];
            entries.push(json!({
                "record_id": index, "pg_id": id, "process_group": [work.group.to_string(), description],
                "collective_seq_id": counts[work.group][0], "p2p_seq_id": counts[work.group][1], "is_p2p": is_p2p,
                "profiling_name": name, "input_sizes": [[work.elements]], "input_dtypes": ["BFloat16"],
                "state": if end.is_some() { "completed" } else { "scheduled" }, "retired": end.is_some(),
                "time_created_ns": nanoseconds(queued), "duration_ms": end.filter(|_| self.is_timed).map(|end| (end - queued) as f64 / 1000.0),
                "frames": frames.map(|(file, line)| json!({"name": "f", "filename": file, "line": line})),
            }));
        }
        match kept {
            Kept::All => {}
            Kept::Last(count) => _ = entries.drain(..entries.len().saturating_sub(count)),
            Kept::Unfinished => entries.retain(|entry| entry["retired"] == false),
        }
        let config = own.iter().map(|&group| (group.to_string(), json!({"desc": self.groups[group].0, "ranks": format!("{:?}", self.groups[group].1)})));
        json!({"version": "2.10", "pg_config": serde_json::Map::from_iter(config), "pg_status": status, "entries": entries})
    }
}

/// Protocol 2, by Python's `pickletools`.
pub fn pickled(value: &Value) -> Vec<u8> {
    fn bytes(value: &Value) -> Vec<u8> {
        match value {
            Value::Null => b"N".to_vec(),
            Value::Bool(value) => vec![0x89 - u8::from(*value)],
            Value::Number(number) => match number.as_i64() {
                Some(number) => [&[0x8A, 8][..], &number.to_le_bytes()].concat(),
                None => [&b"G"[..], &number.as_f64().unwrap().to_be_bytes()].concat(),
            },
            Value::String(text) => {
                [b"X", &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat()
            }
            Value::Array(items) => {
                [b"](".to_vec(), items.iter().flat_map(bytes).collect(), b"e".to_vec()].concat()
            }
            Value::Object(fields) => {
                let pairs = fields
                    .iter()
                    .flat_map(|(key, value)| [bytes(&json!(key)), bytes(value)].concat());
                [b"}(".to_vec(), pairs.collect(), b"u".to_vec()].concat()
            }
        }
    }
    [vec![0x80, 2], bytes(value), b".".to_vec()].concat()
}

pub fn write_dumps(dumps: &[Value], as_json: bool) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (rank, dump) in dumps.iter().enumerate() {
        let (name, bytes) = if as_json {
            (format!("node7_{rank}.json"), dump.to_string().into_bytes())
        } else {
            (format!("trace_{rank}"), pickled(dump))
        };
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}
