//! Scripts that a test talks to while they run, each in a process group of its own.

use std::fs::File;
use std::io::{Read, Write};
use std::ops::{Deref, DerefMut};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::support::{LAUNCHER_VARIABLES, PATIENCE, path_with_tools};

/// A script on pipes. Its stdout and stderr are read as one.
pub struct Running {
    child: Child,
    input: File,
    chunks: Receiver<Vec<u8>>,
    output: Vec<u8>,
}

impl Running {
    pub fn start(script: &str) -> Self {
        let ((stdin, input), (output, stdout)) =
            (std::io::pipe().unwrap(), std::io::pipe().unwrap());
        let mut command = Command::new("env");
        command.process_group(0);
        Self::spawn(command, script, [stdin.into(), stdout.into(), input.into(), output.into()])
    }

    /// `command` must end in `env`. The ends are the script's input and output, then ours.
    fn spawn(
        mut command: Command,
        script: &str,
        [stdin, stdout, input, output]: [OwnedFd; 4],
    ) -> Self {
        // The tests may have been started in the background, with SIGINT ignored.
        command.args(["--default-signal", "sh", "-c", script]).env("PATH", path_with_tools());
        LAUNCHER_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
        let child = command
            .stdin(stdin)
            .stderr(stdout.try_clone().unwrap())
            .stdout(stdout)
            .spawn()
            .unwrap();
        let (sender, chunks) = channel();
        std::thread::spawn(move || {
            let (mut output, mut buffer) = (File::from(output), [0; 4096]);
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        Self { child, input: input.into(), chunks, output: Vec::new() }
    }

    pub fn write(&mut self, text: &str) {
        self.input.write_all(text.as_bytes()).unwrap();
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.output).into_owned()
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        while !self.output().contains(text) {
            assert!(self.read_more(), "no `{text}` in: {}", self.output());
        }
    }

    /// Signals the script's own process, which is a tool's if the script used `exec`.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits until nothing holds the output open any more.
    pub fn finish(&mut self) -> (ExitStatus, String) {
        while self.read_more() {}
        (self.child.wait().unwrap(), self.output())
    }

    fn read_more(&mut self) -> bool {
        let chunk = self.chunks.recv_timeout(PATIENCE);
        assert!(chunk != Err(RecvTimeoutError::Timeout), "it hangs after: {}", self.output());
        chunk.map(|chunk| self.output.extend(chunk)).is_ok()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

/// A script in a session of its own, on a pseudo-terminal of 80 columns.
pub struct Terminal(Running);

impl Terminal {
    pub fn run(script: &str) -> Self {
        let master =
            pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        tcsetwinsize(&master, Winsize { ws_row: 50, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave =
            rustix::fs::open(pty::ptsname(&master, Vec::new()).unwrap(), flags, Mode::empty())
                .unwrap();
        let mut command = Command::new("setsid");
        command.args(["--ctty", "env"]);
        Self(Running::spawn(
            command,
            script,
            [slave.try_clone().unwrap(), slave, master.try_clone().unwrap(), master],
        ))
    }

    pub fn press_ctrl_c(&mut self) {
        self.write("\x03");
    }
}

impl Deref for Terminal {
    type Target = Running;

    fn deref(&self) -> &Running {
        &self.0
    }
}

impl DerefMut for Terminal {
    fn deref_mut(&mut self) -> &mut Running {
        &mut self.0
    }
}
