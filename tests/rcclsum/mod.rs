mod attempts;
mod bandwidth;
mod baseline;
mod bystanders;
mod cascades;
mod cases;
mod corpus;
mod diagnoses;
mod dialects;
mod digests;
mod failures;
mod flight;
mod job;
mod kernel;
mod launchers;
mod picture;
mod planted;
mod progress_corpus;
mod recorder;
mod verdicts;

use std::path::PathBuf;

use tempfile::TempDir;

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

    /// `outcome|code|hosts|ranks` of each attempt.
    #[track_caller]
    pub fn verdicts(&self) -> Vec<String> {
        self.table("verdict", "outcome code hosts ranks")
    }

    pub fn of(text: impl AsRef<str>) -> Self {
        Self(text.as_ref().into())
    }

    pub fn all(&self) -> String {
        run(tool("rcclsum").args(["-t", "all"]).write_stdin(&*self.0)).ok()
    }

    /// `severity|hosts|ranks` of each finding with this code.
    pub fn found(&self, code: &str) -> Vec<String> {
        self.findings("code severity hosts ranks", |first| first == code)
    }

    /// `code|hosts|ranks` of each error and warning.
    pub fn alarms(&self) -> Vec<String> {
        self.findings("severity code hosts ranks", |first| first != "note")
    }

    /// The alarms that have a suspect.
    pub fn accused(&self) -> Vec<String> {
        self.alarms().into_iter().filter(|row| !row.ends_with("|-|-")).collect()
    }

    /// The other columns of the findings whose first column `keeps` accepts.
    fn findings(&self, wanted: &str, keeps: impl Fn(&str) -> bool) -> Vec<String> {
        let rows = self.table("findings", wanted);
        let rows = rows.iter().filter_map(|row| row.split_once('|'));
        rows.filter(|(first, _)| keeps(first)).map(|(_, rest)| rest.to_owned()).collect()
    }

    /// The values of the named statistics.
    #[track_caller]
    pub fn stats(&self, names: &str) -> Vec<u128> {
        let rows = self.table("stats", "name value");
        let value = |name: &str| rows.iter().find_map(|row| row.strip_prefix(&format!("{name}|")));
        names.split(' ').map(|name| value(name).expect(name).parse().unwrap()).collect()
    }
}

/// Writes each text to a file of its own, in a folder that lasts as long as the first result.
pub fn write_files(texts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> (TempDir, Vec<PathBuf>) {
    let folder = tempfile::tempdir().unwrap();
    let write = |(index, text)| {
        let path = folder.path().join(format!("{index}.log"));
        std::fs::write(&path, text).map(|()| path).unwrap()
    };
    let files = texts.into_iter().enumerate().map(write).collect();
    (folder, files)
}
