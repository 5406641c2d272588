mod cases;
mod corpus;

use crate::support::{case, columns, run, tool};

/// A log, and questions about it.
pub struct Log(pub Vec<u8>);

impl Log {
    pub fn case(name: &str) -> Self {
        Self(std::fs::read(case(&format!("rccl/{name}.log"))).unwrap())
    }

    /// The `wanted` columns of each row, joined by `|`.
    #[track_caller]
    pub fn table(&self, name: &str, wanted: &str) -> Vec<String> {
        columns(&run(tool("rcclsum").args(["-H", "-t", name]).write_stdin(&*self.0)).ok(), wanted)
    }

    /// The values of the named statistics.
    #[track_caller]
    pub fn stats(&self, names: &str) -> Vec<u128> {
        let rows = self.table("stats", "name value");
        let value = |name: &str| rows.iter().find_map(|row| row.strip_prefix(&format!("{name}|")));
        names.split(' ').map(|name| value(name).expect(name).parse().unwrap()).collect()
    }
}
