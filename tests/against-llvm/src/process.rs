//! Runs a command within limits on time, memory and output.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

const MEMORY_LIMIT: u64 = 4 << 30;
const OUTPUT_LIMIT: u64 = 1 << 30;
const SIGXCPU: i32 = 24;
/// How `timeout` reports that time ran out, and that it could not start the command.
const TIMED_OUT: i32 = 124;
const NOT_STARTED: [i32; 2] = [126, 127];

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It exited with this status.
    Exit(i32),
    /// This signal ended it.
    Signal(i32),
    /// It used up its processor time.
    OutOfTime,
    /// It waited for too long, which may be the machine's fault.
    Stalled,
}

impl std::fmt::Display for Ending {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Ending::Exit(status) => write!(formatter, "exit {status}"),
            Ending::Signal(signal) => write!(formatter, "signal {signal}"),
            Ending::OutOfTime => formatter.write_str("out of time"),
            Ending::Stalled => formatter.write_str("stalled"),
        }
    }
}

/// What a command did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Output {
    /// Whether it exited with status 0.
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exit(0)
    }

    /// The ending and the first error, in one line.
    pub fn summary(&self) -> String {
        let mut lines = self.stderr.lines();
        match lines.clone().find(|line| line.contains("error")).or(lines.next()) {
            Some(line) => format!("{}: {line:.200}", self.ending),
            None => self.ending.to_string(),
        }
    }

    /// The standard output of a command that had to succeed.
    pub fn required(self, name: &str) -> Result<String> {
        if !self.succeeded() {
            bail!("{name} failed: {}", self.summary());
        }
        Ok(self.stdout)
    }
}

/// Runs `program` in `directory` for at most `seconds` of processor time.
pub(crate) fn run(
    program: &Path,
    arguments: &[&str],
    input: &str,
    seconds: u32,
    directory: &Path,
) -> Result<Output> {
    let [mut stdin, stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let status = Command::new("prlimit")
        .args([format!("--cpu={seconds}:{}", seconds + 1), format!("--data={MEMORY_LIMIT}")])
        .args([&format!("--fsize={OUTPUT_LIMIT}"), "--core=0"])
        .args(["timeout", "--foreground", "--kill-after=1", &(30 + 4 * seconds).to_string()])
        .arg(program)
        .args(arguments)
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .current_dir(directory)
        .stdin(stdin)
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .status()
        .context("cannot run prlimit, which comes with util-linux")?;
    let ending = match (status.code(), status.signal()) {
        (Some(TIMED_OUT), _) => Ending::Stalled,
        (Some(status), _) => Ending::Exit(status),
        (None, Some(SIGXCPU)) => Ending::OutOfTime,
        (None, signal) => Ending::Signal(signal.unwrap_or_default()),
    };
    let output = Output { ending, stdout: contents(stdout)?, stderr: contents(stderr)? };
    if NOT_STARTED.map(Ending::Exit).contains(&ending) {
        bail!("cannot run {}: {}", program.display(), output.summary());
    }
    Ok(output)
}

fn contents(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
