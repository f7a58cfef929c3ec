//! Running another program, or this one again, for a limited time.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context;

/// How a program ended.
pub struct Ended {
    /// `None` if it was killed, or ran out of time.
    pub code: Option<i32>,
    pub stderr: String,
}

/// This program again. Its reproducers go into `scratch`.
pub fn dynpass(scratch: &Path) -> anyhow::Result<Command> {
    let mut command = Command::new(std::env::current_exe().context("cannot find this program's own file")?);
    command.env("TMPDIR", scratch).env("NO_COLOR", "1");
    Ok(command)
}

/// Runs a program without input, and drops its standard output.
pub fn run(command: &mut Command, limit: Option<Duration>) -> anyhow::Result<Ended> {
    // A file, unlike a pipe, neither fills up nor stays open in the program's own children.
    let mut log = tempfile::tempfile()?;
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(log.try_clone()?)
        .spawn()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let start = Instant::now();
    while child.try_wait()?.is_none() {
        if limit.is_some_and(|limit| start.elapsed() > limit) {
            child.kill()?;
        }
        std::thread::sleep(
            (start.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(20)),
        );
    }
    let mut said = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut said)?;
    Ok(Ended { code: child.wait()?.code(), stderr: String::from_utf8_lossy(&said).into_owned() })
}
