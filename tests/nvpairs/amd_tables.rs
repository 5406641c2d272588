//! The access and bandwidth tables of `amd-smi topology`.

use super::Dump;

/// Three GPUs, with `access` and `bandwidth` from the second to the first.
fn amd_smi(access: &str, bandwidth: &str) -> Dump {
    let ids = ["0000:1a:00.0", "0000:2b:00.0", "0000:3c:00.0"];
    let tables = [
        ("ACCESS", "ENABLED", "ENABLED", access),
        ("WEIGHT", "0", "15", "15"),
        ("LINK TYPE", "SELF", "XGMI", "XGMI"),
        ("NUMA BW", "N/A", "50000-100000", bandwidth),
    ];
    let mut text = String::new();
    for (title, itself, usual, odd) in tables {
        text += &format!("{title} TABLE:\n             {}\n", ids.join(" "));
        for (a, id) in ids.iter().enumerate() {
            let cell = |b| {
                if a == b {
                    itself
                } else if (a, b) == (1, 0) {
                    odd
                } else {
                    usual
                }
            };
            text += &format!("{id} {}\n", [0, 1, 2].map(cell).join(" "));
        }
    }
    Dump(text)
}

#[test]
fn a_link_without_access_is_no_pair() {
    let dump = amd_smi("DISABLED", "50000-100000");
    assert_eq!(dump.pairs(), "0-2:XGMI 1-2:XGMI");
    dump.run("").fails(0, &["DISABLED for GPUs 0-1"]);
}

#[test]
fn a_narrow_link_is_a_difference() {
    let host = |name, bandwidth| {
        amd_smi("ENABLED", bandwidth).each_line(|line| format!("{name}: {line}")).0
    };
    let good = host("n2", "50000-100000");
    Dump(host("n1", "25000-50000") + &good)
        .run("--check")
        .fails(1, &["n1: differs", "GPU0-GPU1 has bandwidth 25000-50000, not 50000-100000"]);
    Dump(host("n1", "50000-100000") + &good).run("--check").ok();
    amd_smi("ENABLED", "").run("").fails(0, &["the bandwidth table is cut short"]);
}
