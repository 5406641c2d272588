//! What must not hurt the job.

use super::{SAY, Scratch, script};

#[test]
fn an_ignored_sigpipe_stays_ignored_and_a_default_one_default() {
    let is_ignored = |before: &str| {
        let line = script(&format!("{before} rcclrun grep SigIgn /proc/self/status")).stdout;
        u64::from_str_radix(line.trim_start_matches("SigIgn:").trim(), 16).unwrap()
            >> (libc::SIGPIPE - 1)
            & 1
            == 1
    };
    assert!(is_ignored("trap '' PIPE;") && !is_ignored(""));
}

#[test]
fn a_log_that_blocks_is_given_up() {
    let ran = script("mkfifo copy; exec 3<> copy; rcclrun --log copy seq 1000000 | wc -l");
    ran.fails(0, &["copy: took nothing for 2 seconds"]);
    assert_eq!(ran.stdout.trim(), "1000000");
}

#[test]
fn a_named_pipe_that_nobody_opens_is_given_up() {
    let ran = script("mkfifo copy; timeout 60 rcclrun --log copy sh -c 'echo ran; exit 3'");
    ran.fails(3, &["copy: took nothing for 2 seconds"]);
    assert_eq!(ran.stdout, "ran\n");
}

#[test]
fn a_named_pipe_gets_every_byte_though_its_reader_comes_after_the_start() {
    let job = "sh -c 'echo first; cat copy > got 2>&1 & echo second'";
    let wait = "for _ in $(seq 100); do grep -q second got && break; sleep 0.1; done";
    let ran =
        script(&format!("mkfifo copy; timeout 60 rcclrun --log copy {job} >&2; {wait}; cat got"));
    assert_eq!(ran.stdout, "first\nsecond\n", "{}", ran.stderr);
}

#[test]
fn a_tight_limit_on_addresses_loses_no_byte() {
    let records = "awk 'BEGIN { for (n = 0; n < 150000; n++) print \"h\" n \":7:7 [0] NCCL INFO comm 0x1 rank \" n \" nranks 150000 cudaDev 0 commId 0xa - Init COMPLETE\" }'";
    let ran = script(&format!(
        "{records} > log; (ulimit -v 120000; rcclrun -t stats cat log; echo $? > code) | cmp - log && cat code"
    ));
    assert_eq!(ran.stdout, "0\n", "{}", ran.stderr);
}

#[test]
fn a_debug_file_that_is_set_in_a_conf_file_is_read() {
    for (file, setting) in [(".nccl.conf", ""), ("other", "NCCL_CONF_FILE=other")] {
        let conf =
            format!("printf 'NCCL_DEBUG_FILE=nccl.%%p.log\\nNCCL_DEBUG_SUBSYS=INIT\\n' > {file}");
        let ran = script(&format!(
            "{conf}; HOME=$PWD {setting} rcclrun sh -c '{SAY} > nccl.$$.log; echo $NCCL_DEBUG_SUBSYS'"
        ));
        ran.fails(0, &["network\tIB"]);
        assert_eq!(ran.stdout, "INIT\n");
    }
}

#[test]
fn the_ranks_of_flux_and_pals_are_known() {
    for variable in ["FLUX_TASK_RANK", "PALS_RANKID"] {
        let scratch = Scratch::new();
        assert_eq!(
            scratch.run(&format!("{variable}=3 rcclrun -o r.%r sh -c '{SAY}'")).code,
            Some(0)
        );
        assert!(scratch.read("r.3").contains("network\tIB"));
    }
}

#[test]
fn the_labels_of_pals_are_hidden_with_their_records() {
    let log = crate::support::case("failures/vendor/pals-label-hide.log");
    assert_eq!(script(&format!("rcclrun --hide cat '{}'", log.display())).stdout, "");
}

#[test]
#[ignore = "needs musl-gcc"]
fn peer_a_program_of_musl_runs_also_below_a_shell() {
    let build = "echo 'int puts(const char *); int main() { puts(\"hi\"); return 0; }' > a.c; musl-gcc a.c -o a";
    let ran =
        script(&format!("{build}; unset LD_PRELOAD; rcclrun ./a && rcclrun sh -c './a; ./a'"));
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(0), "hi\nhi\nhi\n"), "{}", ran.stderr);
}
