//! `ipusets`. The expected values of the cases are model-labelled.

use super::{ipusets, report_of};
use crate::support::{Ran, case, columns};

fn text(file: &str) -> String {
    std::fs::read_to_string(case(&format!("ipu/{file}"))).unwrap()
}

fn on_case(name: &str, arguments: &[&str]) -> Ran {
    let list = std::fs::read(case(&format!("ipu/{name}.allow"))).unwrap();
    ipusets(arguments, list, text(&format!("{name}.txt")))
}

const ALLOW: &[&str] = &["--allow", "list"];

#[test]
fn every_layout_gives_its_sets_and_passes_its_list() {
    let cases: [(&str, &[&str]); 7] = [
        (
            "c01-reuse",
            &[
                "200/matmulGrouped/Conv_1/Convolve|2|8200",
                "207/matmulGrouped/Conv_1/Convolve|1|5000",
                "207/matmulGrouped/Conv_1/ConvolveTail|1|450",
                "201/Op/Add|1|250",
            ],
        ),
        ("c03-step-hash-2018", &["31/Op/Add|2|-", "32/convolution/Conv_3x3/Convolve|1|-"]),
        ("c04-infix-2019", &["31/Op/Add|1|-", "32/Cast|1|-"]),
        ("c05-colour", &["40/Op/Add|1|100", "41/Nonlinearity|1|100"]),
        ("c06-log-prefix", &["50/Op/Add|2|30", "51/Cast|1|30", "52/Op/Sub|1|-"]),
        (
            "c07-odd-names",
            &[
                "/OnTileCopy|1|100",
                "Copy_{a_in,b_w}_to_{acts,wts}/OnTileCopy|1|100",
                "dense/kernel:0/Cast|1|100",
                "my layer/Op/Add|1|100",
                "slice[0]/Zero|1|100",
            ],
        ),
        ("c09-two-runs", &["halo|1|1234567", "fill|2|1001000"]),
    ];
    for (name, want) in cases {
        assert_eq!(columns(&on_case(name, &[]).ok(), "name steps cycles"), want, "{name}");
        assert_eq!(on_case(name, ALLOW).ok().lines().count(), 1, "{name}");
    }
    assert!(
        on_case("c07-odd-names", &["-f", "csv"])
            .ok()
            .contains("\n\"Copy_{a_in,b_w}_to_{acts,wts}/OnTileCopy\",1,")
    );
    let summary = on_case("c09-two-runs", &["-t", "summary"]).ok();
    assert_eq!(
        columns(&summary, "report ipus tiles compute_sets total_cycles steps"),
        ["1|1|4|1|1200|1", "2|1|4|2|2400000|2"]
    );
}

#[test]
fn counts_go_by_distinct_sets() {
    let regex = "^.+/matmulGrouped/Conv_1/Convolve$";
    assert_eq!(on_case("c01-reuse", &["--count", regex]).ok(), "2\n");
    on_case("c01-reuse", &["--expect", &format!("{regex}=2"), "--expect", "a=b=0"]).ok();
    let wrong = on_case("c01-reuse", &["--expect", "Op=3"]);
    wrong.fails(1, &["1 count"]);
    assert_eq!(columns(&wrong.stdout, "kind name detail"), ["count|Op|found in 1 set, expected 3"]);
    on_case("c01-reuse", &["--count", "(?<=a)b"]).fails(2, &["look-behind"]);
}

#[test]
fn a_report_without_steps_never_passes_a_check_on_sets() {
    for arguments in [
        &[][..],
        ALLOW,
        &["--deny", "list"],
        &["--count", "x"],
        &["--expect", "x=0"],
        &["--write-allow"],
    ] {
        let ran = on_case("c02-no-steps", arguments);
        ran.fails(2, &["declares 7 compute sets", "no steps", "showExecutionSteps"]);
        assert_eq!(ran.stdout, "");
    }
    on_case("c02-no-steps", &["-t", "summary", "--max-cycles", "88,000"]).ok();
    ipusets(ALLOW, "fill\nhalo", text("c09-two-runs.txt") + &text("c02-no-steps.txt"))
        .fails(2, &["declares 7"]);
    ipusets(&[], "", "hello\n").fails(2, &["no Poplar summary report"]);
}

#[test]
fn a_failure_shows_both_directions_with_the_nearest_names() {
    let failed = |more: &[&str]| {
        let ran = on_case("c08-both-ways", &[ALLOW, more].concat());
        ran.fails(1, &["check failed"]);
        columns(&ran.stdout, "kind name file line")
    };
    let want = [
        "unexpected|sum/add.3/Op/Add|-|15",
        "unused|sum/add*/AddTo|list|2",
        "unused|relu/*/Nonlinearity|list|4",
    ];
    assert_eq!(failed(&[]), want);
    assert_eq!(failed(&["--only", "sets"]), want[..1]);
    assert_eq!(failed(&["--only", "entries"]), want[1..]);
    assert_eq!(failed(&["--ignore", "sum"]), want[1..]);
    assert_eq!(
        columns(&on_case("c08-both-ways", ALLOW).stdout, "nearest")[..2],
        ["sum/add*/AddTo", "sum/add.3/Op/Add"]
    );
}

#[test]
fn entries_match_as_fnmatch_does() {
    let vectors = [
        ("a*c", "a/b/c", true),
        ("b", "ab", false),
        ("?x", "éx", true),
        ("{a,b}", "a", false),
        ("a\\", "a\\b", true),
        ("a[0]", "a[0]", false),
        ("a[0", "a[0]", true),
        ("[^x]", "y", false),
        ("[!]]", "x", true),
        ("[z-a]", "m", false),
        ("[a-c-e]", "-", true),
        ("*[0-9]x*y", "1a2xy", true),
        ("**/x", "x", false),
    ];
    for (entry, name, matches) in vectors {
        assert_eq!(
            ipusets(ALLOW, entry, report_of(&[name])).code,
            Some(i32::from(!matches)),
            "{entry} on {name}"
        );
    }
    ipusets(&["--allow", "list", "--substring"], "b", report_of(&["abc"])).ok();
}

#[test]
fn lists_may_be_saved_any_way_and_blank_lines_admit_nothing() {
    let utf16: Vec<u8> =
        "\u{feff}a\r\n\r\nb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for list in [&b"\xEF\xBB\xBFa\r\n  \r\nb"[..], &utf16] {
        ipusets(ALLOW, list, report_of(&["a", "b"])).ok();
        ipusets(ALLOW, list, report_of(&["a", "b", "c"])).fails(1, &["1 unexpected"]);
    }
    ipusets(&["--allow", "missing"], "", report_of(&["a"])).fails(2, &["missing: No such file"]);
}

#[test]
fn deny_names_the_entry() {
    let ran = ipusets(&["--deny", "list"], "x\n*Copy", report_of(&["a/Copy", "b"]));
    assert_eq!(
        (ran.code, columns(&ran.stdout, "kind name file line nearest")),
        (Some(1), vec!["denied|a/Copy|list|2|*Copy".to_owned()])
    );
    ipusets(&["--deny", "list", "--ignore-list", "list"], "*Copy", report_of(&["a/Copy", "b"]))
        .ok();
}

#[test]
fn a_written_list_passes_and_can_outlast_renumbering() {
    let report = report_of(&["104/Op/Add", "s[0]/*?", "9x"]);
    let exact = ipusets(&["--write-allow"], "", report.as_str()).ok();
    let masked = ipusets(&["--write-allow", "--mask-numbers"], "", report.as_str()).ok();
    assert_eq!(exact, "104/Op/Add\n9x\ns[[]0]/[*][?]\n");
    ipusets(ALLOW, &exact, report.as_str()).ok();
    ipusets(ALLOW, &exact, report.replace("104", "105")).fails(1, &[]);
    ipusets(ALLOW, &masked, report.replace("104", "105")).ok();
}

#[test]
fn budgets_need_their_figure() {
    let report = "Maximum (Including Gaps): 103,448 (101.0 K) on tile 0\nMaximum (Excluding Gaps): 9 on tile 0\nTotal cycles: 5,682,556,426 (approx\n";
    ipusets(&["--max-tile-bytes", "103448", "--max-cycles", "5682556426"], "", report).ok();
    let over = ipusets(&["--max-tile-bytes", "103447", "--max-cycles", "5682556425"], "", report);
    assert_eq!(
        (over.code, columns(&over.stdout, "kind name line").join(" ")),
        (Some(1), "budget|total_cycles|3 budget|max_tile_bytes|1".to_owned())
    );
    ipusets(&["--max-tile-bytes", "1"], "", "Total cycles: 5\n")
        .fails(2, &["no report gives max_tile_bytes"]);
    for cut in ["Total cycles: 5,682", "Total cycles: 5,68\n", "Total cycles: 5.682.556\n"] {
        ipusets(&["--max-cycles", "9999"], "", cut).fails(2, &["cut short"]);
    }
}

#[test]
fn only_steps_are_steps() {
    let log = "Step #1: loss 2.5\n  if re.search(r\" OnTileExecute:\", x)\n\
        Step #4:   OnTileExecute: a\n  DoExchange: b OnTileExecute: c\n    Cycles: IPU 0: 7 (x)\n\
        OnTileExecute: d\n    Cycles: IPU 0: 1,000 (x), IPU 1: 2,000 (x)\n  Step #2: loss 2.4\n";
    assert_eq!(columns(&ipusets(&[], "", log).ok(), "name cycles"), ["d|2000", "a|-"]);
}

#[test]
fn steps_and_their_cycles_may_fall_into_different_reads() {
    let report =
        "  OnTileExecute: a\n    Cycles: IPU 0: 3 (x)\n    Active Tiles: 4\n".repeat(50_000);
    assert_eq!(columns(&ipusets(&[], "", report).ok(), "name steps cycles"), ["a|50000|150000"]);
}

#[test]
fn log_noise_makes_no_empty_report_pass() {
    let noises =
        ["  Step #100: loss=0.3\n", "  Step #2: loss: 1/3\n", "+ grep -c ' OnTileExecute: ' out\n"];
    for noise in noises {
        ipusets(&["--deny", "list"], "x", noise).fails(2, &["no Poplar summary report"]);
        ipusets(
            &["--deny", "list"],
            "x",
            format!("  Layer #1: Dense(8)\nTotal cycles: 5\n{noise}"),
        )
        .fails(2, &["no steps"]);
    }
}

#[test]
fn a_budget_names_each_report_that_it_cannot_check() {
    let first = "Number of IPUs: 1\nMaximum: 9 on tile 0\nTotal cycles: 5\nNumber of IPUs: 1\n";
    let check = |flag, second| ipusets(&[flag, "99"], "", format!("{first}{second}"));
    check("--max-cycles", "Execution:\n").fails(2, &[":4: this report lacks total_cycles"]);
    check("--max-tile-bytes", " 2 tile(s) out of memory\n").fails(2, &["lacks max_tile_bytes"]);
    check("--max-cycles", "").fails(0, &["lacks total_cycles"]);
}

#[test]
fn a_step_never_gets_the_cycles_of_another_job() {
    let log = "1: OnTileExecute: a\n2: OnTileExecute: b\n1:   Cycles: IPU 0: 100 (x)\n2:   Cycles: IPU 0: 7 (x)\n";
    let ran = ipusets(&[], "", log);
    ran.fails(0, &["interleaved"]);
    assert_eq!(columns(&ran.stdout, "name cycles"), ["a|-", "b|-"]);
}
