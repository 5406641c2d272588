//! `examples/gate.mk`.

use super::Examples;

#[test]
fn each_gate_stops_the_build_and_says_why() {
    for (setting, gate, reason) in [
        ("MAX_DEPTH=11", "chains", "has depth 12, over --max-depth 11"),
        ("CONFIG=package.config", "kernels", "missing\tai.onnx\tSoftmax\t13\t"),
        ("MAX_CYCLES=14199", "compute-sets", "budget\ttotal_cycles\t"),
        ("ALLOW=short.allow", "compute-sets", "unexpected\t201/Op/Add\t"),
        ("IR=report.txt", "chains", "mlirchains: report.txt"),
    ] {
        let examples = Examples::new();
        examples.run("grep -v Add report.allow > short.allow").ok();
        let ran = examples.run(&format!("make -s -j3 -f gate.mk {setting} >&2"));
        ran.fails(2, &[&format!("{gate}] Error"), reason]);
        assert!(!examples.has("reduced.cc"), "{setting}");
    }
}

#[test]
fn a_build_at_its_limits_passes_and_rewrites_only_a_changed_result() {
    let examples = Examples::new();
    let disabled_lines = "grep -n '^// .*BuildKernel' reduced.cc | cut -d: -f1";
    examples.run("make -f gate.mk MAX_DEPTH=12 MAX_CYCLES=14200").ok();
    assert_eq!(examples.run(disabled_lines).ok(), "10\n");

    let again = "touch -t 200001010000 reduced.cc && make -s -f gate.mk";
    assert_eq!(examples.run(&format!("{again} && find reduced.cc* -mtime -9")).ok(), "");
    examples.run(&format!("{again} CONFIG=model.config")).ok();
    assert_eq!(examples.run(disabled_lines).ok(), "5\n10\n");
    examples.run("make -f gate.mk MAX_DEPTH=11").fails(2, &["chains] Error 1"]);
}
