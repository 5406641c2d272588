//! nccl-tests and rccl-tests, in the layouts of their `printf` calls.

use super::{Log, write_files};
use crate::support::{columns, run, tool};

const HEADER: &str =
    "#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n";
const FOOTER: &str = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 9\n";

fn banner(hosts: &[&str]) -> String {
    let device = |(rank, host)| {
        format!(
            "#  Rank {rank:2} Group  0 Pid {:6} on {host:>10} device  0 [0000:1b:00] GPU\n",
            700 + rank
        )
    };
    "# nThread 1 nGpus 1 minBytes 1048576 maxBytes 4194304 step: 2(factor) warmup iters: 5\n#\n# Using devices\n".to_owned()
        + &String::from_iter(hosts.iter().enumerate().map(device))
}

/// A whole run of `sendrecv_perf` at one bandwidth.
pub fn test_run(hosts: &[&str], busbw: f64) -> String {
    let row = |bytes: u64| {
        format!(
            "{bytes:12} {:12}  float  sum  -1  99.5 {busbw:.2} {busbw:.2}  0  99.5 {busbw:.2} {busbw:.2}  N/A\n",
            bytes / 4
        )
    };
    [
        "# Collective test starting: sendrecv_perf\n",
        &banner(hosts),
        HEADER,
        &row(1 << 20),
        &row(2 << 20),
        &row(4 << 20),
        FOOTER,
    ]
    .concat()
}

#[test]
fn every_layout_is_read_by_its_header() {
    let both = [
        "all_reduce_perf|sum|out|125.00|8.39|12.58|0",
        "all_reduce_perf|sum|in|130.50|8.04|12.05|0",
    ];
    let unchecked = both.map(|row| row.replace("|0", "|-"));
    let unchecked = unchecked.each_ref().map(String::as_str);
    let layouts: [(&str, &str, &[&str]); 8] = [
        (
            "size count type redop root time algbw busbw #wrong time algbw busbw #wrong",
            "float sum -1 125.0 8.39 12.58 0 130.5 8.04 12.05 0",
            &both,
        ),
        (
            "bytes N type op time algbw busbw res time algbw busbw res",
            "float sum 0.125 8.39 12.58 2e-07 0.1305 8.04 12.05 1e-07",
            &unchecked,
        ),
        (
            "size count type redop time algbw busbw error time algbw busbw error",
            "float sum 125.0 8.39 12.58 2e-07 130.5 8.04 12.05 0e+00",
            &unchecked,
        ),
        (
            "size count type time algbw busbw error time algbw busbw error",
            "float 1.2e+07 8.00 6.00 0e+00 130.5 8.04 6.03 0e+00",
            &[
                "all_gather_perf|-|out|12000000.00|8.00|6.00|-",
                "all_gather_perf|-|in|130.50|8.04|6.03|-",
            ],
        ),
        (
            "size count type redop root cputime algbw busbw #wrong cputime algbw busbw #wrong timestamp",
            "float sum -1 125.0 8.39 12.58 0 130.5 8.04 12.05 0  2026-03-04 10:00:00",
            &both,
        ),
        (
            "size count type redop root time algbw busbw #wrong i_min i_max i_p99 i_cv% time algbw busbw #wrong i_min i_max i_p99 i_cv%",
            "float sum -1 125.0 8.39 12.58 0 1 2 3 4.5 130.5 8.04 12.05 0 1 2 3 4.5",
            &both,
        ),
        (
            "size count type redop root time algbw busbw #wrong time algbw busbw #wrong algo proto nchannels",
            "float sum -1 125.0 8.39 12.58 0 130.5 8.04 12.05 0 RING LL 8",
            &both,
        ),
        (
            "size count type redop root time algbw busbw #wrong time algbw busbw #wrong",
            "float sum -1                                    130.5 8.04 12.05 0",
            &both[1..],
        ),
    ];
    for (header, row, expected) in layouts {
        let log = Log::of(format!(
            "{}#  {header}\n     1048576  262144  {row}\n{FOOTER}",
            banner(&["a1", "a1", "a2", "a2"])
        ));
        assert_eq!(
            log.table("bandwidth", "test redop placement time_us algbw busbw wrong"),
            expected,
            "{header}"
        );
        assert_eq!(
            log.table("bandwidth", "hosts nranks bytes count datatype")[0],
            "a[1-2]|4|1048576|262144|float"
        );
    }
}

#[test]
fn records_inside_a_row_and_a_launchers_tags_change_nothing() {
    let plain = test_run(&["n1", "n2"], 20.0);
    let rows =
        |text: &str| Log::of(text).table("bandwidth", "test bytes placement time_us busbw wrong");
    let records = "n1:700:700 [0] NCCL INFO Connected all rings\nn2:701:701 [0] NCCL INFO Connected all trees\n";
    let mixed = (records.to_owned() + &plain)
        .replace("-1  99.5", &format!("-1{records}  99.5"))
        .replace("  0  99.5", &format!("  0{records}  99.5"));
    let tagged = String::from_iter(
        mixed.lines().map(|line| format!("[1,0]<stdout>:{line}\n[1,1]<stdout>:  1 2 3 4\n")),
    );
    assert_eq!(rows(&plain).len(), 6);
    assert_eq!(rows(&mixed), rows(&plain));
    assert_eq!(rows(&tagged), rows(&plain));
    assert_eq!(Log::of(&mixed).stats("hosts processes"), [2, 2]);
    assert_eq!(rows(&plain[plain.find("#  size").unwrap()..]).len(), 6);
}

#[test]
fn the_json_report_gives_the_same_rows() {
    let half = r#"{"time": 125.0, "alg_bw": 8.39, "bus_bw": 12.58, "nwrong": 0}"#;
    let report = format!(
        r#"{{"version": 1, "args": ["./build/all_reduce_perf"], "config": {{"minimum_bytes": 8, "devices": [{{"hostname": "a1"}}, {{"hostname": "a2"}}]}},
        "results": [{{"size": 8, "count": 2, "type": "float", "redop": "sum", "root": "    -1", "out_of_place": null, "in_place": {half}}}], "out_of_bounds": {{"count": 0}}}}"#
    );
    assert_eq!(
        Log::of(report).table("bandwidth", "test hosts bytes placement busbw wrong"),
        ["all_reduce_perf|a[1-2]|8|in|12.58|0"]
    );
}

#[test]
fn wrong_results_and_a_run_that_stops_are_verdicts() {
    let whole = test_run(&["n1", "n2"], 20.0);
    assert_eq!(Log::of(&whole).alarms(), [""; 0]);
    for wrong in
        [whole.replacen("  0  99.5", "  1.2e+06  99.5", 1), whole.replace("0 OK", "2 FAILED")]
    {
        assert_eq!(Log::of(wrong).verdicts(), ["failed|wrong-result|-|-"]);
    }
    let stopped = &whole[..whole.find("     4194304").unwrap()];
    assert_eq!(Log::of(stopped).verdicts(), ["failed|test-incomplete|-|-"]);
    assert_eq!(
        Log::of(format!("{stopped}{whole}")).verdicts(),
        ["failed|test-incomplete|-|-", "no-failure|-|-|-"]
    );
    assert_eq!(Log::of(&whole[..whole.find("# Out of").unwrap()]).alarms(), [""; 0]);
}

#[test]
fn a_sweep_names_the_slow_host_and_never_a_slow_pair() {
    const HOSTS: [&str; 6] = ["n1", "n2", "n3", "n4", "n5", "n6"];
    let slow_hosts = |sets: &[Vec<usize>], is_slow: &dyn Fn(&[usize]) -> bool| {
        let text = |set: &Vec<usize>| {
            test_run(
                &Vec::from_iter(set.iter().map(|&host| HOSTS[host])),
                if is_slow(set) { 9.0 } else { 20.0 },
            )
        };
        let (folder, _) = write_files(sets.iter().map(text));
        let apart = columns(
            &run(tool("rcclsum").args(["-H", "-t", "findings"]).arg(folder.path())).ok(),
            "code hosts",
        );
        let together =
            Log::of(String::from_iter(sets.iter().map(text))).table("findings", "code hosts");
        assert_eq!(apart, together);
        apart
    };
    let pairs = |hosts: usize| {
        Vec::from_iter((0..hosts).flat_map(|a| (a + 1..hosts).map(move |b| vec![a, b])))
    };
    for hosts in 3..=6 {
        assert_eq!(slow_hosts(&pairs(hosts), &|set| set.contains(&2)), ["slow-host|n3"], "{hosts}");
        assert_eq!(slow_hosts(&pairs(hosts), &|set| set == [0, 1]), [""; 0], "{hosts}");
    }
    assert_eq!(slow_hosts(&pairs(6), &|set| set.contains(&1) || set.contains(&4)).len(), 2);
    assert_eq!(slow_hosts(&pairs(6), &|set| set[0] % 2 == 0 && set[1] == set[0] + 1), [""; 0]);
    let groups = [vec![0, 1, 2], vec![3, 4, 5], vec![0, 3, 4], vec![1, 2, 5]];
    assert_eq!(slow_hosts(&groups, &|set| set.contains(&0)), ["slow-host|n1"]);
    assert_eq!(slow_hosts(&groups, &|set| set.contains(&1)), [""; 0]);
    assert_eq!(
        slow_hosts(&Vec::from_iter((0..4).map(|host| vec![host])), &|set| set == [3]),
        ["slow-host|n4"]
    );
}

#[test]
fn people_get_the_peak_the_latency_and_bars() {
    let shown =
        run(tool("rcclsum").args(["-f", "table"]).write_stdin(test_run(&["n1", "n2"], 20.0))).ok();
    assert!(
        shown.contains("peak 20.00 GB/s")
            && shown.contains("1 MiB takes 99.5 us")
            && shown.contains("████"),
        "{shown}"
    );
}

#[test]
fn replay_never_writes_a_command_that_moves_nothing() {
    let call = |op, count| {
        format!(
            "n1:1:1 [0] NCCL INFO {op}: opCount 0 sendbuff 0x1 recvbuff 0x2 count {count} datatype 4 op 0 root 0 comm 0x9 [nranks=8] stream 0x3\n"
        )
    };
    let commands = Log::of(call("AllGather", 1) + &call("AllReduce", 0)).table("replay", "command");
    assert_eq!(commands, ["./build/all_gather_perf -d int64 -b 128 -e 128 -g 8"]);
}

#[test]
fn a_row_that_cannot_be_read_is_noted() {
    let whole = test_run(&["n1", "n2"], 40.0);
    assert_eq!(Log::of(&whole).found("log-incomplete"), [""; 0]);
    assert_eq!(Log::of(whole.replacen("40.00", "nan", 1)).found("log-incomplete"), ["note|-|-"]);
}
