//! `--probe`, with stand-ins as the only programs on PATH.

use super::Dump;
use crate::support::{Ran, run, shell, tool};

/// Each stand-in is its command line, what it prints, and its last shell command.
fn probe(stand_ins: &[(&str, &str, &str)]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    for (command, output, ending) in stand_ins {
        let (name, arguments) = command.split_once(' ').unwrap();
        let script = format!(
            "#!/bin/sh\n[ \"$*\" = '{arguments}' ] || exit 64\nprintf %s '{output}'\n{ending}\n"
        );
        // A file that this process had open for writing could be busy when it is run.
        let write = format!("cat > {name} && chmod +x {name}");
        run(shell(&write).current_dir(&folder).write_stdin(script)).ok();
    }
    run(tool("nvpairs").args(["--probe", "--export"]).env("PATH", folder.path()))
}

#[test]
fn each_vendors_tool_is_found() {
    let nvidia = probe(&[("nvidia-smi topo -m", &Dump::case(1).0, "")]).ok();
    assert!(nvidia.contains("CUDA_VISIBLE_DEVICES='0,2,1,3'"), "{nvidia}");
    for command in ["rocm-smi --showtopo", "amd-smi topology"] {
        assert!(probe(&[(command, &Dump::case(9).0, "")]).ok().contains("HIP_VISIBLE_DEVICES"));
    }
}

#[test]
fn a_failing_tool_is_quoted_and_never_believed() {
    let fails = |output: &str, ending, cause| {
        let ran = probe(&[("nvidia-smi topo -m", output, ending)]);
        ran.fails(2, &["nvidia-smi topo -m", cause]);
        assert_eq!(ran.stdout, "");
    };
    fails(&Dump::case(7).0, "exit 255", "Failed to run topology matrix");
    fails(&Dump::case(7).0, "exit 0", "Failed to run topology matrix");
    fails(&Dump::case(1).0, "exit 9", "exit status: 9");
    fails("", "echo out of luck >&2; exit 1", "out of luck");
}

#[test]
fn a_failing_tool_gives_way_to_a_working_one() {
    let broken = ("nvidia-smi topo -m", "No devices were found", "exit 6");
    let ran = probe(&[broken, ("rocm-smi --showtopo", &Dump::case(9).0, "")]);
    ran.fails(0, &["using rocm-smi", "No devices were found"]);
}

#[test]
fn no_tool_at_all_is_an_error() {
    probe(&[]).fails(2, &["nvidia-smi", "PATH"]);
}

#[test]
fn a_tool_that_hangs_is_given_up() {
    let script =
        "printf '#!/bin/sh\\nexec /bin/sleep 100\\n' | tee gc-info > nvidia-smi; chmod +x *
        export PATH=\"$PWD:$PATH\" ACCELUTILS_PROBE_SECONDS=0.2; $TOOL";
    let folder = tempfile::tempdir().unwrap();
    for command in ["nvpairs --probe", "ipudev --require hw"] {
        let ran = run(shell(script).current_dir(&folder).env("TOOL", command));
        ran.fails(2, &["no answer within 0.2 s"]);
    }
}

#[test]
fn ascend_and_metax_are_probed() {
    assert!(probe(&[("npu-smi info -t topo", &Dump::case(17).0, "")]).ok().contains("ASCEND_RT"));
    assert!(probe(&[("mx-smi topo -m", &Dump::case(18).0, "")]).ok().contains("MACA"));
}

#[test]
fn hips_numbers_are_probed() {
    let both = Dump::case(15).0;
    let listing = &both[..both.find("ACCESS").unwrap()];
    let ran =
        probe(&[("rocm-smi --showtopo", &Dump::case(16).0, ""), ("amd-smi list -e", listing, "")]);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("export HIP_VISIBLE_DEVICES='3,1,0,2'\n", ""));
}
