//! Asks a vendor's program about this host. One that hangs on a sick device must not hang us.

use std::io::{self, ErrorKind, Read};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// Without persistence mode, `nvidia-smi` takes some seconds for each GPU.
const USUAL_SECONDS: f64 = 30.0;
const SECONDS_VARIABLE: &str = "ACCELUTILS_PROBE_SECONDS";
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const EXIT_POLL: Duration = Duration::from_micros(200);

/// What `program` printed, and how it ended. The error is `NotFound` if it is not installed.
pub(crate) fn run(program: &str, arguments: &[&str]) -> io::Result<Output> {
    let (limit, started) = (time_limit()?, Instant::now());
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let streams = [collect(child.stdout.take())?, collect(child.stderr.take())?];
    let left = || limit.saturating_sub(started.elapsed());
    if let [Ok(stdout), Ok(stderr)] = streams.map(|stream| stream.recv_timeout(left())) {
        while !left().is_zero() {
            match child.try_wait()? {
                Some(status) => return Ok(Output { status, stdout: stdout?, stderr: stderr? }),
                None => thread::sleep(EXIT_POLL),
            }
        }
    }
    // We do not wait for its end: a process that is stuck in a driver may outlast SIGKILL.
    let _ = child.kill();
    let problem = format!(
        "no answer within {} s, as when a device has hung ({SECONDS_VARIABLE} allows more)",
        limit.as_secs_f64()
    );
    Err(io::Error::new(ErrorKind::TimedOut, problem))
}

fn time_limit() -> io::Result<Duration> {
    let seconds = match std::env::var(SECONDS_VARIABLE) {
        Ok(text) if !text.is_empty() => text.parse().ok(),
        _ => Some(USUAL_SECONDS),
    };
    let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.ok_or_else(|| io::Error::other(format!("{SECONDS_VARIABLE} is no number of seconds")))
}

fn collect(
    stream: Option<impl Read + Send + 'static>,
) -> io::Result<mpsc::Receiver<io::Result<Vec<u8>>>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut text = Vec::new();
        let read = stream.map(|stream| stream.take(MAX_OUTPUT_BYTES).read_to_end(&mut text));
        let _ = sender.send(read.transpose().map(|_| text));
    })?;
    Ok(receiver)
}
