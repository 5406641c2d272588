//! Holds the output that the pages show to the real one.

use std::fs;

use super::{Examples, ROOT};
use crate::support::{run, tool};

fn page(path: &str) -> String {
    fs::read_to_string(format!("{ROOT}/{path}")).unwrap()
}

/// Each command of the `console` blocks, with the output below it.
fn transcript(section: &str) -> Vec<(&str, String)> {
    let mut steps: Vec<(&str, String)> = Vec::new();
    for block in section.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            match line.strip_prefix("$ ") {
                Some(command) => steps.push((command, String::new())),
                None => steps.last_mut().expect("a command first").1 += &format!("{line}\n"),
            }
        }
    }
    steps
}

/// Runs the sections that use jq, or the others. Returns how many commands that was.
fn follow_cookbook(with_jq: bool) -> usize {
    let cookbook = page("docs/cookbook.md");
    let shown_commands = cookbook.lines().filter(|line| line.trim().starts_with("$ ")).count();
    assert_eq!(transcript(&cookbook).len(), shown_commands, "a command is outside a console block");
    let mut count = 0;
    for steps in cookbook.split("\n## ").map(transcript) {
        if steps.iter().any(|(command, _)| command.contains("jq ")) != with_jq {
            continue;
        }
        let examples = Examples::new();
        for (command, shown) in steps {
            assert_eq!(examples.run(&format!("exec 2>&1; {command}")).ok(), shown, "{command}");
            count += 1;
        }
    }
    count
}

#[test]
fn the_cookbook_shows_what_its_commands_print() {
    assert!(follow_cookbook(false) >= 12);
}

#[test]
#[ignore = "needs jq"]
fn peer_the_cookbook_shows_what_jq_prints() {
    assert!(follow_cookbook(true) >= 2);
}

#[test]
fn the_readme_shows_how_the_real_summary_starts() {
    let readme = page("README.md");
    let from_sample = &readme[readme.find("    verdict:").expect("a sample")..];
    let sample: Vec<_> = from_sample.lines().map_while(|line| line.strip_prefix("    ")).collect();
    assert!(sample.len() >= 3 && readme.contains("rcclsum -- examples/oom.log"));
    let mut rcclsum = tool("rcclsum");
    rcclsum.args(["-f", "table", "examples/oom.log"]).env("COLUMNS", "80").current_dir(ROOT);
    assert_eq!(run(&mut rcclsum).ok().lines().take(sample.len()).collect::<Vec<_>>(), sample);
}

#[test]
fn the_overview_and_each_man_page_refer_to_each_other() {
    let overview = page("man/accelutils.7");
    for source in fs::read_dir(format!("{ROOT}/bin")).unwrap() {
        let name = source.unwrap().path().file_stem().unwrap().display().to_string();
        assert!(overview.contains(&format!(".BR {name} (1)")), "{name}");
        assert!(page(&format!("man/{name}.1")).contains(".BR accelutils (7)"), "{name}");
    }
}

#[test]
fn the_pages_of_the_tools_show_what_their_commands_print() {
    for text in [
        "docs/rcclsum.md",
        "docs/progress.md",
        "docs/diagnoses.md",
        "docs/nvpairs.md",
        "docs/mlirchains.md",
        "docs/ipu.md",
        "docs/ortkernels.md",
        "docs/ortreduce.md",
    ]
    .map(page)
    {
        let steps = transcript(&text);
        assert!(!steps.is_empty());
        for (command, shown) in steps {
            assert_eq!(Examples::new().run(command).ok(), shown, "{command}");
        }
    }
}
