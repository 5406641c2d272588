//! `calls`, `sizes` and `replay`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use crate::error::Result;
use crate::rccl::job::{CallTotal, Job};
use crate::table::{Output, row};

/// The program in rccl-tests and nccl-tests for each op, in lower case.
const PROGRAMS: [(&str, &str); 13] = [
    ("allreduce", "all_reduce_perf"),
    ("allgather", "all_gather_perf"),
    ("reducescatter", "reduce_scatter_perf"),
    ("broadcast", "broadcast_perf"),
    ("reduce", "reduce_perf"),
    ("gather", "gather_perf"),
    ("scatter", "scatter_perf"),
    ("alltoall", "alltoall_perf"),
    ("alltoallpivot", "alltoall_perf"),
    ("alltoallgda", "alltoall_perf"),
    ("alltoallv", "alltoallv_perf"),
    ("send", "sendrecv_perf"),
    ("recv", "sendrecv_perf"),
];
/// The tests round a rank's share of a gather down to a multiple of these bytes.
const SMALLEST_SHARE: u128 = 16;
/// A communicator that is larger than this is taken to span hosts, even if the log shows one.
const MOST_GPUS_ON_A_HOST: u32 = 16;

pub(super) fn calls(job: &Job<'_>, output: &mut Output) -> Result<()> {
    // The root is no column, so calls that differ only in it share a row.
    fn key<'a>(total: &CallTotal<'a>) -> impl Ord + use<'a> {
        let call = total.call;
        (&call.op, call.datatype, call.count, call.reduction(), call.nranks)
    }
    let mut rows = job.calls.clone();
    // The count settles most comparisons, at far less cost than the whole key.
    rows.sort_unstable_by(|a, b| a.call.count.cmp(&b.call.count).then_with(|| key(a).cmp(&key(b))));
    rows.dedup_by(|next, row| {
        let is_same = next.call.count == row.call.count && key(next) == key(row);
        if is_same {
            row.records += next.records;
            row.operations += next.operations;
        }
        is_same
    });
    rows.sort_unstable_by(|a, b| b.bytes().cmp(&a.bytes()).then_with(|| key(a).cmp(&key(b))));
    rows.iter().try_for_each(|total @ CallTotal { call, .. }| {
        output.row(row![
            call.op.as_str(),
            call.datatype_name(),
            call.count,
            call.bytes(),
            call.reduction(),
            call.nranks,
            total.records,
            total.bytes(),
            total.operations,
            call.buffer_bytes(),
        ])
    })
}

pub(super) fn sizes(job: &Job<'_>, output: &mut Output) -> Result<()> {
    let mut buckets: BTreeMap<_, (u64, Option<u128>)> = BTreeMap::new();
    for total in &job.calls {
        let floor = total
            .call
            .bytes()
            .map(|bytes| bytes.checked_ilog2().map_or(0_u128, |power| 1 << power));
        let (records, bytes) = buckets.entry((total.call.op.as_str(), floor)).or_default();
        *records += total.records;
        *bytes = total.bytes().map(|more| more.saturating_add(bytes.unwrap_or(0)));
    }
    buckets
        .into_iter()
        .try_for_each(|((op, floor), (records, bytes))| output.row(row![op, floor, records, bytes]))
}

pub(super) fn replay(job: &Job<'_>, output: &mut Output) -> Result<()> {
    let is_rccl = job.is_rccl();
    let mut commands: BTreeMap<String, [u64; 3]> = BTreeMap::new();
    for total in &job.calls {
        let Some(command) = command(total, is_rccl) else { continue };
        let [sent, received, records] = commands.entry(command).or_default();
        *(if total.call.plain_op() == "Recv" { received } else { sent }) += total.operations;
        *records += total.records;
    }
    // A Send and its Recv are one transfer.
    let counted = commands
        .into_iter()
        .map(|(command, [sent, received, records])| (command, sent.max(received), records));
    let mut rows: Vec<_> = counted.collect();
    rows.sort_by_key(|&(_, count, _)| Reverse(count));
    rows.into_iter()
        .try_for_each(|(command, count, records)| output.row(row![command, count, records]))
}

/// None for an op or a type that the tests do not have, and for a call that moves nothing.
fn command(CallTotal { call, spans_hosts, .. }: &CallTotal<'_>, is_rccl: bool) -> Option<String> {
    let (_, program) = PROGRAMS.iter().find(|(op, _)| op.eq_ignore_ascii_case(call.plain_op()))?;
    // The tests take the whole buffer, where the log has one rank's share.
    let bytes = call.buffer_bytes().filter(|&bytes| bytes > 0)?;
    let is_rounded = matches!(call.plain_op(), "AllGather" | "ReduceScatter");
    let bytes = bytes.max(if is_rounded { SMALLEST_SHARE * u128::from(call.nranks) } else { 0 });
    let name = call.datatype_name();
    let datatype = match name.as_str() {
        "float16" => "half".to_owned(),
        "float32" => "float".to_owned(),
        "float64" => "double".to_owned(),
        other => other.replace("fp8", if is_rccl { "fp8_" } else { "f8" }),
    };
    let mut command = format!("./build/{program} -d {datatype} -b {bytes} -e {bytes}");
    if let Some(reduction) = call.reduction() {
        let _ = write!(command, " -o {}", if reduction == "user" { "mulsum" } else { reduction });
    }
    if call.has_root() {
        let _ = write!(command, " -r {}", call.root);
    }
    Some(if *spans_hosts || call.nranks > MOST_GPUS_ON_A_HOST {
        format!("mpirun -np {} {command} -g 1", call.nranks)
    } else {
        format!("{command} -g {}", call.nranks)
    })
}
