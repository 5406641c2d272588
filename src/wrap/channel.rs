//! The pipes or pseudo-terminals that carry a child's output, and how it comes to flush it.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions};

/// Where distributions keep the library behind `stdbuf`.
const LINE_BUFFERING_LIBRARIES: [&str; 5] = [
    "/usr/libexec/coreutils/libstdbuf.so",
    "/usr/lib/coreutils/libstdbuf.so",
    "/usr/lib64/coreutils/libstdbuf.so",
    "/usr/lib/x86_64-linux-gnu/coreutils/libstdbuf.so",
    "/usr/lib/aarch64-linux-gnu/coreutils/libstdbuf.so",
];

/// A way round to `/` that only glibc's loader finds, since it alone expands `$LIB`. musl's would
/// load the library and fail on its symbols, but passes over one that is not there.
const ONLY_FOR_GLIBC: &str = "/$LIB/../../../..";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Buffering {
    /// pty if stdout is a terminal, else line
    Auto,
    /// Preload the library of stdbuf -oL; without it, pty
    Line,
    /// Give the command a raw pseudo-terminal as stdout
    Pty,
    /// Plain pipes; a crash loses what was not flushed
    Off,
}

/// One stream from the child, and the stream of ours that it goes on to.
pub(super) struct Channel {
    pub name: &'static str,
    pub from_child: File,
    pub onward: File,
}

pub(super) fn connect(command: &mut Command, buffering: Buffering) -> io::Result<Vec<Channel>> {
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let stderr = File::from(io::stderr().as_fd().try_clone_to_owned()?);
    let is_pty = match buffering {
        Buffering::Auto => stdout.is_terminal() || !preload_line_buffering(command),
        Buffering::Line => !preload_line_buffering(command),
        Buffering::Pty => true,
        Buffering::Off => false,
    };
    let identity = |file: &File| file.metadata().map(|metadata| (metadata.dev(), metadata.ino()));
    // One channel for one destination keeps the order of the child's writes.
    let is_merged = identity(&stdout)? == identity(&stderr)?;
    let (out, writing_end) = open("stdout", stdout, is_pty)?;
    command.stdout(writing_end.try_clone()?);
    if is_merged {
        command.stderr(writing_end);
        return Ok(vec![out]);
    }
    let is_pty = stderr.is_terminal() && matches!(buffering, Buffering::Auto | Buffering::Pty);
    let (err, writing_end) = open("stderr", stderr, is_pty)?;
    command.stderr(writing_end);
    Ok(vec![out, err])
}

/// Also returns the child's end. A system that has no pseudo-terminal to spare gets a pipe.
fn open(name: &'static str, onward: File, is_pty: bool) -> io::Result<(Channel, OwnedFd)> {
    let (reading_end, writing_end) = match is_pty.then(open_pty) {
        Some(Ok(ends)) => ends,
        _ => io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?,
    };
    let channel = Channel { name, from_child: reading_end.into(), onward };
    channel.copy_window_size();
    Ok((channel, writing_end))
}

fn open_pty() -> io::Result<(OwnedFd, OwnedFd)> {
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC)?;
    pty::grantpt(&master)?;
    pty::unlockpt(&master)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let slave = rustix::fs::open(pty::ptsname(&master, Vec::new())?, flags, Mode::empty())?;
    // Raw, or the kernel would turn each newline into CRLF.
    let mut settings = termios::tcgetattr(&slave)?;
    settings.make_raw();
    termios::tcsetattr(&slave, OptionalActions::Now, &settings)?;
    Ok((master, slave))
}

impl Channel {
    /// Does nothing unless both ends are terminals.
    pub fn copy_window_size(&self) {
        let _ = termios::tcgetwinsize(&self.onward)
            .and_then(|size| termios::tcsetwinsize(&self.from_child, size));
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self {
            name: self.name,
            from_child: self.from_child.try_clone()?,
            onward: self.onward.try_clone()?,
        })
    }
}

/// Does what `stdbuf -oL` does, without one more exec. False if the library is missing.
fn preload_line_buffering(command: &mut Command) -> bool {
    let Some(library) = LINE_BUFFERING_LIBRARIES.iter().find(|path| Path::new(path).exists())
    else {
        return false;
    };
    let appended = |name, value: &str| {
        let mut list = env::var_os(name).unwrap_or_default();
        list.extend([OsString::from(if list.is_empty() { "" } else { ":" }), value.into()]);
        (name, list)
    };
    // AddressSanitizer otherwise refuses to start behind a preloaded library.
    command.envs([
        appended("LD_PRELOAD", &format!("{ONLY_FOR_GLIBC}{library}")),
        appended("ASAN_OPTIONS", "verify_asan_link_order=0"),
    ]);
    command.env("_STDBUF_O", "L");
    true
}
