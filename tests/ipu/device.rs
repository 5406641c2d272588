//! `ipudev`, with a stand-in for `gc-info`.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::ipudev;
use crate::support::{Ran, case, columns, run, shell, tool};

fn json_case(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(case(&format!("ipu/{name}.json"))).unwrap()).unwrap()
}

/// Runs `script` where `gc-info` is a script with this body.
fn with_gc_info(body: &str, script: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("gc-info");
    // Written by the shell, so that no thread of ours holds it open while it is run.
    run(shell("cat > gc-info").current_dir(&folder).write_stdin(format!("#!/bin/sh\n{body}\n")))
        .ok();
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    run(shell(&format!("PATH=$PWD:$PATH; unset TEST_TARGET; {script}")).current_dir(&folder))
}

fn eight_ipus() -> String {
    format!("cat {}", case("ipu/c10-gc-info-8.txt").display())
}

#[test]
fn the_device_cases() {
    let rows = json_case("c12-device");
    let outcome = |row: &Value| {
        let options = row["opts"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| format!(" --opt {key}={value}"));
        ipudev(
            row["TEST_TARGET"].as_str(),
            &format!("--ipus {}{}", row["numIpus"], options.collect::<String>()),
        )
    };
    assert_eq!(
        columns(&outcome(&rows[0]).ok(), "kind ipu_version ipus tiles compile_ipu_code"),
        ["model|ipu2|2|64|no"]
    );
    assert_eq!(columns(&outcome(&rows[1]).ok(), "target kind ipus"), ["Cpu|cpu|-"]);
    outcome(&rows[2]).fails(2, &["power of two"]);
}

#[test]
fn only_hardware_needs_a_power_of_two() {
    assert!(ipudev(None, "--require model --ipus 3 --export").ok().contains("IPUDEV_IPUS=3\n"));
    ipudev(None, "--require model --ipus 3 --target Hw").fails(2, &["power of two"]);
    ipudev(None, "--require model --ipus 0").fails(2, &["from 1"]);
}

#[test]
fn hardware_has_its_settings() {
    let row = |arguments| {
        columns(
            &ipudev(Some("Hw"), arguments).ok(),
            "kind ipus tiles pattern connection selection attach_timeout",
        )
    };
    assert_eq!(row(""), ["hardware|1|4|Full|OnDemand|Random|900"]);
    assert_eq!(
        row("--tiles 0 --pattern singlepipeline --connection Always --selection First"),
        ["hardware|1|0|SinglePipeline|Always|First|900"]
    );
    ipudev(Some("Hw"), "--connection Never").fails(2, &["must attach"]);
}

#[test]
fn mistakes_are_named() {
    ipudev(None, "--tiles 0 --opt tilesPerIPU=64").fails(2, &["Cannot set tilesPerIPU in 2 ways"]);
    ipudev(Some("hw"), "").fails(2, &["Unknown device type `hw`", "Hw"]);
    ipudev(Some("IpuModel"), "--opt tiles=4").fails(2, &["option tiles"]);
    ipudev(Some("IpuModel"), "--opt compileIPUCode=1").fails(2, &["true or false"]);
    ipudev(Some("IpuModel"), "--ipus 2 --opt numIPUs=8").fails(2, &["contradicts"]);
    ipudev(Some("IpuModel2"), "--opt ipuVersion=ipu1").fails(2, &["contradicts"]);
    ipudev(Some("Sim"), "--opt compileIPUCode=false")
        .fails(0, &["Sim does not take the option compileIPUCode"]);
    for count in ["--ipus 0", "--ipus -1", "--tiles -1", "--opt tilesPerIPU=x"] {
        ipudev(Some("Sim"), count).fails(2, &["the number of"]);
    }
    assert_eq!(
        columns(
            &ipudev(Some("Hw"), "--target IpuModel --opt numIPUs=8 --opt ipuVersion=ipu1").ok(),
            "ipus ipu_version"
        ),
        ["8|ipu1"]
    );
}

#[test]
fn hardware_is_checked_before_the_command_runs() {
    let run = |gc_info: &str, before: &str| {
        with_gc_info(gc_info, &format!("{before} -- sh -c 'echo $TEST_TARGET $IPUDEV_IPUS'"))
    };
    assert_eq!(with_gc_info(&eight_ipus(), "gc-info -l | ipudev --count").ok(), "8\n");
    for ipus in [1, 2, 4, 8] {
        assert_eq!(
            run(&eight_ipus(), &format!("ipudev --require hw --ipus {ipus}")).ok(),
            format!("Hw {ipus}\n")
        );
    }
    let refused = [
        (eight_ipus(), "16", 1, "requires 16 IPUs"),
        (eight_ipus(), "3", 2, "power of two"),
        ("echo Graphcore device listing:".to_owned(), "1", 1, "0 IPUs"),
        ("echo no driver >&2; exit 9".to_owned(), "1", 2, "no driver"),
        ("echo what".to_owned(), "1", 2, "\"what\""),
    ];
    for (gc_info, ipus, code, message) in refused {
        let ran = run(&gc_info, &format!("ipudev --require hw --ipus {ipus}"));
        ran.fails(code, &[message]);
        assert_eq!(ran.stdout, "");
    }
    assert_eq!(run("exit 9", "TEST_TARGET= ipudev --require model").ok(), "IpuModel 1\n");
    assert_eq!(run("exit 9", "TEST_TARGET=Cpu ipudev --require hw").ok(), "Cpu\n");
    run("exit 9", "TEST_TARGET=Hw ipudev --require model").fails(2, &["gc-info"]);
}

#[test]
fn it_ends_as_the_command_does() {
    let status =
        |command: &str| run(&mut shell(&format!("TEST_TARGET= ipudev -- {command}; echo $?"))).ok();
    assert_eq!(
        ["sh -c 'exit 7'", "sh -c 'kill $$'", "no-such-program", "/"].map(status),
        ["7\n", "143\n", "127\n", "126\n"]
    );
    run(tool("ipudev").env("PATH", "").args(["--target", "Hw", "--require", "hw"]))
        .fails(2, &["gc-info -l: No such file"]);
}

#[test]
fn profile_settings_merge_into_the_engine_options() {
    let case = json_case("c11-engine-options");
    let merged = |script: &str, inherited: &str, directory: &str| {
        run(shell(script)
            .env("TEST_TARGET", "")
            .env("POPLAR_ENGINE_OPTIONS", inherited)
            .env("DIR", directory))
    };
    let with_command =
        "ipudev --auto-report \"$DIR\" --execution-profile -- printenv POPLAR_ENGINE_OPTIONS";
    let with_eval = "eval \"$(ipudev --auto-report \"$DIR\" --execution-profile --export)\"; printenv POPLAR_ENGINE_OPTIONS";
    for directory in [case["report_directory"].as_str().unwrap(), "'; echo $(id) `id`\n\\"] {
        let want = json!({
            "debug.allowOutOfMemory": "true",
            "autoReport.directory": directory,
            "autoReport.outputGraphProfile": "true",
            "autoReport.outputExecutionProfile": "true",
            "autoReport.executionProfileProgramRunCount": "1000",
        });
        for script in [with_command, with_eval] {
            let options =
                merged(script, case["env"]["POPLAR_ENGINE_OPTIONS"].as_str().unwrap(), directory)
                    .ok();
            assert_eq!(serde_json::from_str::<Value>(&options).unwrap(), want);
        }
    }
    merged(with_command, "[1]", "out").fails(2, &["POPLAR_ENGINE_OPTIONS", "no JSON object"]);
}

#[test]
fn the_command_gets_the_hardware_settings() {
    let ran = ipudev(
        Some("Hw"),
        "--connection Always --selection First -- printenv IPUDEV_CONNECTION IPUDEV_SELECTION IPUDEV_ATTACH_TIMEOUT",
    );
    assert_eq!(ran.ok(), "Always\nFirst\n900\n");
}
