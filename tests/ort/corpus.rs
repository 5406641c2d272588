//! Facts that were recorded from real trees.

use super::*;
use crate::support::corpus;

fn recorded(name: &str, wanted: &str) -> Vec<String> {
    columns(&fs::read_to_string(corpus("ort").join(name)).unwrap(), wanted)
}

fn cells<const N: usize>(row: &str) -> [&str; N] {
    row.split('|').collect::<Vec<_>>().try_into().unwrap()
}

/// The CPU file of 1.30 is written anew from its listing, and must be reduced as the real one was.
#[test]
#[ignore = "needs the corpus"]
fn the_counts_of_recorded_runs_are_met() {
    let kernel = |row: &String| {
        let [file, op, domain, start, end, types] = cells(row);
        let words =
            [start, end].into_iter().chain(types.split(',')).filter(|word| !word.is_empty());
        let kernel = format!("{op}@{domain} {}", words.collect::<Vec<_>>().join(" "));
        (file == "cpu_execution_provider.cc").then(|| table(&[&kernel]))
    };
    let listing = recorded("registrations-v1.30dev.tsv", "file op domain start end types");
    let desk = Desk::new("", &listing.iter().filter_map(kernel).collect::<String>());
    let mut compared = 0;
    for row in recorded("EXPECTED.tsv", "version file config flags disabled_op disabled_type") {
        let [version, file, config, flags, by_op, by_type] = cells(&row);
        if version == "v1.30dev" && file == CPU && !flags.contains(EXTENDED) {
            desk.write("config", fs::read(corpus("ort").join(config)).unwrap());
            let want = format!("disabled {by_op} by op and {by_type} by type");
            desk.filter(flags.trim_end_matches('-')).fails(0, &[&want]);
            compared += 1;
        }
    }
    assert_eq!(compared, 11);
}

#[test]
#[ignore = "needs the corpus"]
fn each_type_processor_decides_as_upstreams_does() {
    let json = r#"{"inputs": {"0": ["input0"], "1": ["input1"]}, "outputs": {"0": ["output0"]}}"#;
    let types = ["input0", "input1", "output0", "int32_t", "int64_t", "int8_t", "uint8_t"];
    for row in recorded("type_processors.tsv", "domain op decided_by always_kept_types") {
        let [domain, op, decided_by, always_kept] = cells(&row);
        let constant = if domain == "ai.onnx" { "kOnnxDomain" } else { "kMSDomain" };
        let source = types.map(|name| table(&[&format!("{op}@{constant} 1 {name}")])).concat();
        // Upstream errs on such an op only while input 0 has no types.
        let decided_by = decided_by.replace("error", "input0");
        let is_gone = |name| name != decided_by && !always_kept.split(',').any(|kept| kept == name);
        let want: Vec<_> = (1..=types.len()).filter(|line| is_gone(types[line - 1])).collect();
        assert_eq!(
            Desk::new(format!("{domain};1;{op}{json}"), &source).disabled(TYPES),
            want,
            "{op}"
        );
    }
}
