//! `examples/job.sbatch`, on two pretended hosts.

use super::Examples;
use crate::support::Ran;

/// Takes only the options that it knows, and runs one task for each host.
const SRUN: &str = r#"
while :; do
    case $1 in
        --ntasks=2 | --ntasks-per-node=1 | --kill-on-bad-exit) shift ;;
        -*) echo "srun: unknown option $1" >&2; exit 99 ;;
        *) break ;;
    esac
done
status=0
for host in gpu01 gpu02; do NODE=$host "$@" || status=$?; done
exit $status"#;

/// Logs its host's part of `$1` where and when the library would, and exits with `$2`.
const APP: &str = r#"
touch started
[ "$NCCL_DEBUG" = INFO ] || exit 0
for pid in $(grep "^$NODE:" "$1" | cut -d: -f2 | sort -u); do
    grep "^$NODE:$pid:" "$1" > "$(echo "$NCCL_DEBUG_FILE" | sed "s/%h/$NODE/; s/%p/$pid/")"
done
[ "$NODE" = gpu02 ] || grep Watchdog "$1" >&2
exit "$2""#;

fn cluster() -> Examples {
    let examples = Examples::new();
    examples.write_script("srun", SRUN);
    examples.write_script("hostname", "echo $NODE");
    examples.write_script("nvidia-smi", r#"[ "$*" = 'topo -m' ] && cat $NODE.topo"#);
    examples.write_script("app", APP);
    examples.run("mkdir 'local disk'; tee gpu01.topo gpu02.topo < cube-mesh.topo").ok();
    examples
}

fn submit(cluster: &Examples, arguments: &str) -> Ran {
    let slurm = "SLURM_JOB_ID=77 SLURM_JOB_NUM_NODES=2 TMPDIR=\"$PWD/local disk\"";
    cluster.run(&format!("PATH=\"$PWD:$PATH\" {slurm} ./job.sbatch ./app {arguments} >&2"))
}

#[test]
fn a_good_job_is_summarised_from_every_host() {
    let cluster = cluster();
    submit(&cluster, "healthy.log 0").fails(0, &["findings: nothing found", "processes 16"]);
    assert_eq!(cluster.run("ls 'local disk' | grep -c ^nccl.77").ok(), "16\n");
    assert_eq!(
        cluster.run("rcclsum -t calls,links 77.digest").ok(),
        cluster.run("rcclsum -t calls,links healthy.log").ok()
    );
    assert_eq!(cluster.run("./unused-nvlinks.sh 77.topo slow.log | grep -c ^gpu02").ok(), "6\n");
}

#[test]
fn a_failed_job_keeps_its_status_and_names_the_rank_that_hung() {
    submit(&cluster(), "hung.log 134")
        .fails(134, &["rank-behind  hosts gpu02  ranks 5\n", "calls 55"]);
}

#[test]
fn a_host_without_logs_does_not_hide_the_other() {
    let cluster = cluster();
    cluster.run("grep ^gpu01 healthy.log > half.log").ok();
    submit(&cluster, "half.log 3").fails(3, &["nccl.77.gpu02.*.log", "hosts 1  processes 8"]);
}

#[test]
fn the_job_does_not_start_on_a_host_that_lost_a_link_or_its_driver() {
    for (damage, code) in [
        (
            r#"awk -F '\t' -v OFS='\t' '/^GPU0/ { $3 = "SYS" } /^GPU1/ { $2 = "SYS" } 1' cube-mesh.topo"#,
            1,
        ),
        ("echo 'Failed to initialize NVML: Driver/library version mismatch'", 2),
    ] {
        let cluster = cluster();
        cluster.run(&format!("{damage} > gpu02.topo")).ok();
        submit(&cluster, "healthy.log 0").fails(code, &["gpu02"]);
        assert!(!cluster.has("started"));
    }
}

#[test]
fn a_job_is_submitted_again_only_if_that_may_help_and_without_the_bad_hosts() {
    let examples = Examples::new();
    examples.write_script("srun", r#"shift 2; echo "3: [rank3]: $1"; echo 'srun: error: gpu02: task 3: Exited with exit code 1'; exit 1"#);
    examples.write_script("sbatch", r#"echo "again $RETRIES_LEFT $1" >&2"#);
    let submitted = |before: &str, error: &str| {
        let ran = examples.run(&format!(
            "PATH=\"$PWD:$PATH\" SLURM_JOB_ID=7 {before} ./requeue.sbatch '{error}'"
        ));
        assert_eq!(ran.code, Some(1));
        ran.stderr
    };
    let fault = "RuntimeError: CUDA error: uncorrectable ECC error encountered";
    assert_eq!(submitted("", fault), "again 2 --exclude=gpu02\n");
    assert_eq!(
        submitted("BAD_HOSTS=gpu09 RETRIES_LEFT=1", fault),
        "again 0 --exclude=gpu09,gpu02\n"
    );
    assert_eq!(submitted("RETRIES_LEFT=0", fault) + &submitted("", "KeyError: 7"), "");
}
