//! FILE arguments, and the files below those that are directories.

use std::fs::{File, Metadata};
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::text::human;
use crate::text::lists::natural_order;

/// Files in directories and members of archives, in one run.
pub(super) const MAX_ENTRIES: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Stdin,
    File(PathBuf),
    /// A file below a directory that was named.
    Found {
        path: PathBuf,
        directory: Arc<Path>,
    },
}

impl Source {
    pub fn new(path: &Path) -> Self {
        if path == Path::new("-") { Self::Stdin } else { Self::File(path.to_owned()) }
    }

    /// The sources that FILE arguments stand for. `what_to_pipe` is for a user who gave no input.
    pub fn all(files: &[PathBuf], what_to_pipe: &str) -> Result<Vec<Self>> {
        if files.is_empty() && io::stdin().is_terminal() {
            return Err(Error::usage(format_args!("no input; {what_to_pipe}")));
        }
        let mut sources = Vec::from_iter(files.is_empty().then_some(Self::Stdin));
        for path in files {
            let before = sources.len();
            if path != Path::new("-") && path.is_dir() {
                add_files_below(path, &mut sources)?;
            }
            // An empty directory stays, to be reported in its turn.
            if sources.len() == before {
                sources.push(Self::new(path));
            }
        }
        Ok(sources)
    }

    /// The argument that this source came from.
    pub(super) fn argument(&self) -> &Path {
        match self {
            Self::Stdin => Path::new("-"),
            Self::File(path) => path,
            Self::Found { directory, .. } => directory,
        }
    }

    /// The place for a message about all of `sources`.
    pub fn name_all(sources: &[Self]) -> String {
        match sources {
            [first, rest @ ..] if rest.iter().all(|other| first.is_beside(other)) => {
                Self::new(first.argument()).to_string()
            }
            several => format!("{} files", several.len()),
        }
    }

    /// Whether both were found below one argument.
    pub fn is_beside(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Found { directory: own, .. }, Self::Found { directory, .. })
            if Arc::ptr_eq(own, directory))
    }

    fn path(&self) -> Option<&Path> {
        match self {
            Self::Stdin => None,
            Self::File(path) | Self::Found { path, .. } => Some(path),
        }
    }

    /// The name for a `file` column.
    pub fn label(&self) -> String {
        self.path().map_or("-".to_owned(), |path| path.display().to_string())
    }

    pub fn open(&self) -> Result<File> {
        let stdin = || io::stdin().as_fd().try_clone_to_owned().map(File::from);
        self.path().map_or_else(stdin, File::open).map_err(|error| Error::io(self, error))
    }

    /// Does not open the file, which would wake the writer of a named pipe.
    pub fn metadata(&self) -> Option<Metadata> {
        match self.path() {
            None => self.open().ok()?.metadata().ok(),
            Some(path) => path.metadata().ok(),
        }
    }
}

/// The name for a message.
impl std::fmt::Display for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.path() {
            None => formatter.write_str("(standard input)"),
            Some(path) => path.display().fmt(formatter),
        }
    }
}

/// A folder that cannot be listed is added too, so that opening it reports why.
fn add_files_below(directory: &Path, sources: &mut Vec<Source>) -> Result<()> {
    let mut paths = Vec::new();
    for (count, found) in WalkDir::new(directory).min_depth(1).into_iter().enumerate() {
        if sources.len() + count >= MAX_ENTRIES {
            return Err(too_many(directory.display()));
        }
        match found {
            Ok(found) if found.file_type().is_dir() => {}
            Ok(found) if found.path_is_symlink() && found.path().is_dir() => {}
            Ok(found) => paths.push(found.into_path()),
            Err(error) => paths.extend(error.path().map(Path::to_owned)),
        }
    }
    paths.sort_by(|a, b| natural_order(&a.to_string_lossy(), &b.to_string_lossy()));
    let directory = Arc::from(directory);
    let found = |path| Source::Found { path, directory: Arc::clone(&directory) };
    sources.extend(paths.into_iter().map(found));
    Ok(())
}

pub(super) fn too_many(place: impl std::fmt::Display) -> Error {
    let limit = human::count(MAX_ENTRIES as i128);
    Error::unusable(place, format_args!("over {limit} files, which is the limit; name fewer"))
}
