//! One wrapper for each rank.

use super::{SAID, SAY, Scratch, script};

#[test]
fn only_rank_0_prints_and_says_that_it_is_one_rank() {
    let stderr = |variables: &str| script(&format!("{variables} rcclrun sh -c '{SAY}'")).stderr;
    for name in
        ["RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID", "SLURM_PROCID"]
    {
        assert_eq!(stderr(&format!("{name}=3")), "");
        let first = stderr(&format!("{name}=0"));
        assert!(first.contains(SAID) && first.contains("only one rank"), "{first}");
    }
    assert_eq!(stderr("SLURM_PROCID=0 RANK=3"), "");
    assert_eq!(stderr("RANK= PMI_RANK=x SLURM_PROCID=2"), "");
    let unranked = stderr("RANK=-1 PMI_RANK=99999999999999999999");
    assert!(unranked.contains(SAID) && !unranked.contains("one rank"));
}

#[test]
fn placeholders_give_every_rank_its_own_files() {
    let scratch = Scratch::new();
    scratch
        .run(&format!(
            "for r in 0 1; do RANK=$r rcclrun -o 'out/%r.100%%' --log raw sh -c '{SAY}'; done"
        ))
        .ok();
    assert!(scratch.read("out/0.100%").contains(SAID) && scratch.read("out/1.100%").contains(SAID));
    assert!(scratch.read("raw").contains("NCCL") && scratch.read("raw.1").contains("NCCL"));
    let name = scratch
        .run(&format!("rcclrun -o %h.%p sh -c '{SAY} >&2; echo $(uname -n | cut -d. -f1).$PPID'"))
        .ok();
    assert!(scratch.read(name.trim()).contains(SAID));
}
