mod amd_tables;
mod binding;
mod cases;
mod corpus;
mod damage;
mod fleet;
mod forms;
mod launch;
mod placement;
mod probe;

use crate::support::{Ran, case, columns, run, tool};

/// A dump, and questions about it.
#[derive(Clone)]
pub struct Dump(pub String);

impl Dump {
    /// The case whose file starts with this number.
    pub fn case(number: u32) -> Self {
        let mut files = std::fs::read_dir(case("topo")).unwrap().map(Result::unwrap);
        let start = format!("{number:02}_");
        let file = files.find(|file| file.file_name().to_string_lossy().starts_with(&start));
        Self(std::fs::read_to_string(file.unwrap().path()).unwrap())
    }

    /// Eight GPUs wired as in a DGX-1, with four NICs.
    pub fn cube_mesh() -> Self {
        Self(include_str!("../../examples/cube-mesh.topo").to_owned())
    }

    /// `link` is asked with the lower GPU first.
    pub fn generate(numa: &[usize], link: impl Fn(usize, usize) -> &'static str) -> Self {
        let gpus = 0..numa.len();
        let mut text: String = gpus.clone().map(|gpu| format!("\tGPU{gpu}")).collect();
        text += "\tCPU Affinity\tNUMA Affinity\n";
        for a in gpus.clone() {
            let cell = |b| if a == b { " X " } else { link(a.min(b), a.max(b)) };
            let cells = gpus.clone().map(cell).collect::<Vec<_>>().join("\t");
            text += &format!("GPU{a}\t{cells}\t0-63\t{}\n", numa[a]);
        }
        Self(text)
    }

    pub fn each_line(&self, change: impl Fn(&str) -> String) -> Self {
        Self(self.0.lines().map(|line| change(line) + "\n").collect())
    }

    #[track_caller]
    pub fn replace(&self, old: &str, new: &str) -> Self {
        assert!(self.0.contains(old), "no {old:?}");
        Self(self.0.replacen(old, new, 1))
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.run_with(&[], arguments)
    }

    /// Only the `visible` devices are set, whatever the job that runs the tests was given.
    pub fn run_with(&self, visible: &[(&str, &str)], arguments: &str) -> Ran {
        let mut command = tool("nvpairs");
        command
            .envs(visible.iter().map(|(vendor, ids)| (format!("{vendor}_VISIBLE_DEVICES"), ids)));
        run(command.args(arguments.split_whitespace()).write_stdin(self.0.as_str()))
    }

    #[track_caller]
    pub fn print(&self, arguments: &str) -> String {
        self.run(arguments).ok().trim_end().to_owned()
    }

    /// The `wanted` columns of each row, joined by `|`. Options may follow the table's name.
    #[track_caller]
    pub fn table(&self, name: &str, wanted: &str) -> Vec<String> {
        columns(&self.run(&format!("-H -t {name}")).ok(), wanted)
    }

    /// As `0-1:NV4 2-3:NV4`.
    #[track_caller]
    pub fn pairs(&self) -> String {
        let rows = self.table("pairs", "gpu_a gpu_b link");
        rows.iter()
            .map(|row| row.replacen('|', "-", 1).replace('|', ":"))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    pub fn is_refused(&self, arguments: &str, words: &[&str]) {
        let ran = self.run(arguments);
        assert_eq!(ran.stdout, "");
        ran.fails(2, words);
    }
}
