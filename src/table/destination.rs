//! Where output goes. A file is written whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, IsTerminal, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::signals::Deferred;

#[derive(Clone, Debug)]
pub(crate) enum Destination {
    Stdout,
    Stderr,
    File(PathBuf),
}

impl Destination {
    /// Where `-o` points, or else `usual`.
    pub fn named(path: Option<&Path>, usual: Self) -> Self {
        match path {
            Some(path) if path.as_os_str() == "-" => Self::Stdout,
            Some(path) => Self::File(path.to_owned()),
            None => usual,
        }
    }

    pub fn is_terminal(&self) -> bool {
        match self {
            Self::Stdout => io::stdout().is_terminal(),
            Self::Stderr => io::stderr().is_terminal(),
            Self::File(_) => false,
        }
    }

    /// Of the file that is there now.
    pub fn metadata(&self) -> Option<fs::Metadata> {
        let of = |fd: BorrowedFd<'_>| File::from(fd.try_clone_to_owned().ok()?).metadata().ok();
        match self {
            Self::Stdout => of(io::stdout().as_fd()),
            Self::Stderr => of(io::stderr().as_fd()),
            Self::File(path) => path.metadata().ok(),
        }
    }

    /// `COLUMNS` if it is set, else the terminal's width.
    pub fn width(&self) -> Option<usize> {
        let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        asked.filter(|&columns| columns > 0).or_else(|| {
            let size = match self {
                Self::Stdout => terminal_size::terminal_size_of(io::stdout()),
                Self::Stderr => terminal_size::terminal_size_of(io::stderr()),
                Self::File(_) => None,
            };
            size.map(|(width, _)| usize::from(width.0)).or(self.is_terminal().then_some(80))
        })
    }

    /// Fails now if `open` would fail later, when a piped job could no longer be read again.
    pub fn probe(&self) -> Result<()> {
        match self {
            Self::File(path) if path.is_dir() || !is_stream(path) => self.open().map(drop),
            _ => Ok(()),
        }
    }

    pub fn open(&self) -> Result<Sink> {
        let inherited = |fd: BorrowedFd<'_>| fd.try_clone_to_owned().map(|fd| (fd.into(), None));
        let (name, opened) = match self {
            Self::Stdout => ("(standard output)".to_owned(), inherited(io::stdout().as_fd())),
            Self::Stderr => ("(standard error)".to_owned(), inherited(io::stderr().as_fd())),
            Self::File(path) if is_stream(path) => {
                let opened = File::options().append(true).open(path);
                (path.display().to_string(), opened.map(|file| (file, None)))
            }
            Self::File(path) => {
                (path.display().to_string(), draft(path).map(|(file, target)| (file, Some(target))))
            }
        };
        let (file, target) = opened.map_err(|error| Error::io(&name, error))?;
        Ok(Sink { name, writer: BufWriter::with_capacity(1 << 16, file), target })
    }
}

/// Devices, pipes and open descriptors are written in place: a rename would replace them.
fn is_stream(path: &Path) -> bool {
    let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    descriptors.iter().any(|name| path.starts_with(name))
        || path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// A file with no name, so that no signal can leave it behind, and the path that it is meant for.
fn draft(path: &Path) -> io::Result<(File, PathBuf)> {
    // Writes through a symbolic link, as a shell's `>` does.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = folder_of(&target);
    // The error of a missing folder should not name a temporary file.
    folder.metadata()?;
    Ok((tempfile::tempfile_in(folder)?, target))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Gives `target` the content of `draft` in one step.
fn install(mut draft: &File, target: &Path) -> io::Result<()> {
    let _signals = Deferred::start();
    let create = |name: &Path| File::options().write(true).create_new(true).open(name);
    let mut named =
        tempfile::Builder::new().prefix(".accelutils").make_in(folder_of(target), create)?;
    if let Ok(old) = target.metadata() {
        named.as_file().set_permissions(Permissions::from_mode(old.permissions().mode()))?;
    }
    draft.rewind()?;
    io::copy(&mut draft, named.as_file_mut())?;
    // Network file systems report a full disk only now.
    named.as_file().sync_data()?;
    named.persist(target).map(drop).map_err(|failure| failure.error)
}

/// An open destination. Dropping it without `commit` leaves any old file as it was.
pub(crate) struct Sink {
    name: String,
    writer: BufWriter<File>,
    /// Where a draft goes once it is whole.
    target: Option<PathBuf>,
}

impl Sink {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_all(bytes).map_err(|error| Error::io(&self.name, error))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush().map_err(|error| Error::io(&self.name, error))
    }

    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        let Some(target) = self.target else { return Ok(()) };
        install(self.writer.get_ref(), &target).map_err(|error| Error::io(&self.name, error))
    }
}
