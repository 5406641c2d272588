//! Seeded property: under each launcher, a planted fault is laid to the planted rank, and under any
//! cut, hole, lost file or restart to that rank or to nobody.

use fastrand::Rng;

use super::job::timeout_line;
use super::{Log, write_files};
use crate::support::{columns, run, shell, tool};

const RANKS: usize = 8;
const PER_HOST: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Exception,
    OutOfMemory,
    Abort,
    Segfault,
    Kill,
    Hang,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Launcher {
    Srun,
    Torchrun,
    DeepSpeed,
    OpenMpi,
    Hydra,
    Pals,
}

const FAULTS: [(Fault, &str); 6] = [
    (Fault::Exception, "application-error"),
    (Fault::OutOfMemory, "gpu-out-of-memory"),
    (Fault::Abort, "device-error"),
    (Fault::Segfault, "killed-by-signal"),
    (Fault::Kill, "killed-by-signal"),
    (Fault::Hang, "rank-behind"),
];
const LAUNCHERS: [Launcher; 6] = [
    Launcher::Srun,
    Launcher::Torchrun,
    Launcher::DeepSpeed,
    Launcher::OpenMpi,
    Launcher::Hydra,
    Launcher::Pals,
];

fn host(rank: usize) -> String {
    format!("gpu{}", rank / PER_HOST + 1)
}

/// Each line with the host that printed it. `hour` is when the job ran.
fn failed_job(
    fault: Fault,
    launcher: Launcher,
    culprit: usize,
    hour: usize,
    random: &mut Rng,
) -> Vec<(String, String)> {
    let mut lines = Vec::new();
    let mut say = |rank: usize, text: String| {
        let prefix = match launcher {
            Launcher::Srun => format!("{rank}: "),
            Launcher::OpenMpi => format!("[1,{rank}]<stderr>:"),
            Launcher::DeepSpeed => format!("{}: ", host(rank)),
            Launcher::Hydra => format!("[{rank}] "),
            Launcher::Pals => format!("{}.example.org {rank}: ", host(rank)),
            Launcher::Torchrun => String::new(),
        };
        lines.extend(text.lines().map(|line| (host(rank), format!("{prefix}{line}"))));
    };
    let raise = |rank, error: &str| {
        let lines = [
            "Traceback (most recent call last):",
            "  File \"a.py\", line 9, in step",
            "    f()",
            error,
        ];
        lines.map(|line| format!("[rank{rank}]: {line}\n")).concat()
    };
    if launcher == Launcher::DeepSpeed {
        for node in [0, 1] {
            let lead = format!("[2026-03-04 {hour}:00:00,000] [INFO] [launch.py:9:main]");
            say(
                node * PER_HOST,
                format!(
                    "{lead} nnodes=2, num_local_procs=4, node_rank={node}\n{lead} dist_world_size=8"
                ),
            );
        }
    }
    (0..40).for_each(|step| say(0, format!("step {step} loss 2.5")));
    let (words, status) = match fault {
        Fault::Exception => (raise(culprit, "ValueError: bad batch"), 1),
        Fault::OutOfMemory => (raise(culprit, "torch.OutOfMemoryError: CUDA out of memory."), 1),
        Fault::Abort => ("terminate called after throwing an instance of 'c10::Error'\n  what():  CUDA error: unknown error".into(), -6),
        Fault::Segfault => (String::new(), -11),
        Fault::Kill => (String::new(), -9),
        Fault::Hang => (String::new(), -15),
    };
    say(culprit, words);
    let mut others = Vec::from_iter((0..RANKS).filter(|&rank| rank != culprit));
    random.shuffle(&mut others);
    let mut endings = vec![(culprit, status)];
    for rank in others {
        let (words, status) = match fault {
            Fault::Hang => {
                (timeout_line(rank, 5, "ALLREDUCE", 8).replace(" 10:", &format!(" {hour}:")), -6)
            }
            _ if random.bool() => {
                (raise(rank, "RuntimeError: [pair.cc:9] Connection closed by peer [10.0.0.9]:4"), 1)
            }
            _ => (String::new(), -15),
        };
        say(rank, words);
        endings.push((rank, status));
    }
    if fault == Fault::Hang {
        endings.rotate_left(1);
    }
    lines.extend(report(launcher, &endings, hour));
    lines
}

/// `endings` are ranks with their status, the first to end first.
fn report(launcher: Launcher, endings: &[(usize, i32)], hour: usize) -> Vec<(String, String)> {
    let name = |status| match status {
        -6 => "Aborted",
        -9 => "Killed",
        -11 => "Segmentation fault",
        -15 => "Terminated",
        _ => "Exited with exit code 1",
    };
    let mut lines = Vec::new();
    for (index, &(rank, status)) in endings.iter().enumerate() {
        let (node, pid, local) = (host(rank), 1000 * hour + rank, rank % PER_HOST);
        let is_first_on_host =
            endings.iter().position(|ending| host(ending.0) == node) == Some(index);
        let text = match launcher {
            Launcher::Srun if index == 0 => format!(
                "srun: error: {node}: task {rank}: {}\nsrun: Terminating StepId=81.{hour}",
                name(status)
            ),
            Launcher::Srun => format!("srun: error: {node}: task {rank}: {}", name(status)),
            Launcher::Pals if status < 0 => {
                format!("{node}.example.org: rank {rank} died from signal {}", -status)
            }
            Launcher::Pals => format!("{node}.example.org: rank {rank} exited with code 1"),
            Launcher::DeepSpeed if is_first_on_host => format!(
                "{node}: [2026-03-04 {hour}:16:00,000] [ERROR] [launch.py:9:sigkill_handler] ['a.py', '--local_rank=3'] exits with return code = {status}"
            ),
            Launcher::Torchrun => {
                let first = format!(
                    "E0304 {hour}:16:00.1 77 api.py:9] failed (exitcode: {status}) local_rank: {local} (pid: {pid}) of binary: python\ntorch.distributed.elastic.multiprocessing.errors.ChildFailedError: \n"
                );
                let block = format!(
                    "  time      : 2026-03-04_{hour}:16:00\n  host      : {node}\n  rank      : {rank} (local_rank: {local})\n  exitcode  : {status} (pid: {pid})"
                );
                if is_first_on_host { first + &block } else { block }
            }
            _ if index > 0 => continue,
            Launcher::OpenMpi if status < 0 => format!(
                "mpirun noticed that process rank {rank} with PID 0 on node {node} exited on signal {} (x).",
                -status
            ),
            Launcher::OpenMpi => format!(
                "mpirun detected that one or more processes exited with non-zero status\n  Process name: [[41,1],{rank}]\n  Exit code:    1"
            ),
            _ => format!(
                "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n=   RANK {rank} PID {pid} RUNNING AT {node}\n=   EXIT CODE: {}",
                status.abs()
            ),
        };
        lines.extend(text.lines().map(|line| (node.clone(), line.to_owned())));
    }
    lines
}

fn text<'a>(lines: impl IntoIterator<Item = &'a (String, String)>) -> String {
    String::from_iter(lines.into_iter().flat_map(|(_, line)| [line, "\n"]))
}

/// Code, hosts and ranks of the last attempt. None if nothing in the text is recognised.
fn last_verdict(files: &[String]) -> Option<[String; 3]> {
    let (folder, _) = write_files(files);
    let ran = run(tool("rcclsum").args(["-H", "-t", "verdict"]).arg(folder.path()));
    let row = (ran.code == Some(0)).then(|| columns(&ran.stdout, "code hosts ranks").pop())??;
    Vec::from_iter(row.split('|').map(str::to_owned)).try_into().ok()
}

fn each_job(seed: u64, mut check: impl FnMut(Fault, &str, Launcher, usize, &mut Rng)) {
    let mut random = Rng::with_seed(seed);
    for ((fault, code), launcher) in
        FAULTS.into_iter().flat_map(|fault| LAUNCHERS.map(|launcher| (fault, launcher)))
    {
        // With no size of the job in the log, the highest rank's silence cannot be seen.
        check(fault, code, launcher, random.usize(..RANKS - 1), &mut random);
    }
}

#[test]
fn the_planted_fault_is_named_also_in_a_file_for_each_host_and_after_a_restart() {
    each_job(1, |fault, code, launcher, culprit, random| {
        let lines = failed_job(fault, launcher, culprit, 12, random);
        let earlier = failed_job(Fault::Exception, launcher, (culprit + 3) % RANKS, 10, random);
        let of_host = |name: &str| text(lines.iter().filter(|(host, _)| host == name));
        let mut forms = vec![vec![text(&lines)], vec![text(&earlier) + &text(&lines)]];
        if matches!(launcher, Launcher::Torchrun | Launcher::DeepSpeed) {
            forms.extend([
                vec![of_host("gpu1"), of_host("gpu2")],
                vec![of_host("gpu2") + &of_host("gpu1")],
            ]);
        }
        for files in forms {
            let [found, hosts, ranks] = last_verdict(&files).unwrap();
            // DeepSpeed does not say which process died.
            let is_named = ranks == culprit.to_string()
                || launcher == Launcher::DeepSpeed && ranks == "-" && hosts == host(culprit);
            assert!(
                found == code && is_named && (hosts == "-" || hosts == host(culprit)),
                "{fault:?} of {culprit} under {launcher:?}: {found} {hosts} {ranks}\n{}",
                files.join("--\n")
            );
        }
    });
}

#[test]
fn under_a_cut_a_hole_or_a_lost_file_the_suspect_is_the_planted_one_or_nobody() {
    [2, 3, 4].into_iter().for_each(damage_each_job);
}

fn damage_each_job(seed: u64) {
    each_job(seed, |fault, _, launcher, culprit, random| {
        let lines = failed_job(fault, launcher, culprit, 10, random);
        let whole = text(&lines);
        let mut forms = Vec::from_iter(
            ["gpu1", "gpu2"].map(|name| text(lines.iter().filter(|(host, _)| host == name))),
        );
        for _ in 0..4 {
            let at = random.usize(whole.find("step 39").unwrap()..whole.len());
            let end = whole.len().min(at + random.usize(100..900));
            forms.extend([
                whole[..at].to_owned(),
                whole[at..].to_owned(),
                [&whole[..at], &"\0".repeat(end - at), &whole[end..]].concat(),
            ]);
        }
        for form in forms {
            let Some([_, hosts, ranks]) = last_verdict(std::slice::from_ref(&form)) else {
                continue;
            };
            // A cut through the culprit's name leaves a part of that.
            let name = host(culprit) + ".example.org";
            assert!(
                (ranks == "-" || ranks == culprit.to_string())
                    && (hosts == "-" || name.contains(&hosts)),
                "{fault:?} of {culprit} under {launcher:?}: {hosts} {ranks}\n{form}"
            );
        }
    });
}

#[test]
#[ignore = "needs Open MPI"]
fn peer_a_rank_that_dies_under_the_real_mpirun_is_named() {
    for signal in ["SEGV", "ABRT", "KILL"] {
        let rank =
            format!("sleep 1; [ $OMPI_COMM_WORLD_RANK = 2 ] && kill -{signal} $$; exec sleep 20");
        let script = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca oob_tcp_if_include lo --tag-output -np 4 sh -c \"$RANK_SCRIPT\" 2>&1; :";
        let log = Log::of(run(shell(script).env("RANK_SCRIPT", rank)).ok());
        assert_eq!(
            log.table("verdict", "outcome code ranks"),
            ["failed|killed-by-signal|2"],
            "{signal}"
        );
        assert!(log.table("verdict", "message")[0].contains(&format!("SIG{signal}")));
    }
}
