//! Running a plugin's code in a child process, and saying what brought it down.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use dynpass_engine::pipeline::PassStep;
use dynpass_engine::plugins::Library;
use dynpass_engine::supervise::{self, Cause, Crash, Ending, Phase, Work};
use dynpass_engine::{ErrorKind, headline};

use super::console::{self, Outcome};

/// How long a library may take to load in a command that only asks it what it offers.
const LOAD_TIMEOUT: Duration = Duration::from_secs(30);

/// The libraries and the passes to which a child's notes refer.
pub struct Cast<'a> {
    pub libraries: Vec<&'a Arc<Library>>,
    pub passes: &'a [PassStep],
}

/// Runs `work` in a child. On Ctrl-C, calls `tidy` and ends this process too.
pub fn in_child(
    timeout: Option<Duration>,
    work: impl FnOnce() -> Outcome,
    tidy: impl FnOnce(),
) -> anyhow::Result<Result<u8, Crash>> {
    match supervise::supervise(timeout, || console::conclude(work()))
        .context("cannot start a child process")?
    {
        Ending::Finished(code) => Ok(Ok(code)),
        Ending::Crashed(crash) => {
            tidy();
            Ok(Err(crash))
        }
        Ending::Interrupted(signal) => {
            tidy();
            supervise::die_by_signal(signal)
        }
    }
}

impl Cast<'_> {
    /// Runs a command that loads plugins but has no input.
    pub fn supervise(&self, work: impl FnOnce() -> Outcome) -> Outcome {
        Ok(in_child(Some(LOAD_TIMEOUT), work, || {})?.unwrap_or_else(|crash| {
            console::say(&headline("dynpass", "error", &self.describe(&crash)));
            ErrorKind::Fault as u8
        }))
    }

    /// One sentence that says who did what.
    pub fn describe(&self, Crash { cause, suspects }: &Crash) -> String {
        match &suspects[..] {
            [work] => self.blame(work, cause),
            [] => format!("the run {cause} outside of any pass"),
            several => format!(
                "one of these {cause}: {}",
                several
                    .iter()
                    .map(|work| self.blame(work, "").trim_end_matches([',', ' ']).to_owned())
                    .collect::<Vec<_>>()
                    .join("; ")
            ),
        }
    }

    fn blame(&self, work: &Work, deed: impl std::fmt::Display) -> String {
        let during = match work.phase {
            Phase::Load if let Some(library) = self.libraries.get(work.subject) => {
                return format!("plugin {} ({library}), while being loaded, {deed}", library.title());
            }
            Phase::Host | Phase::Load => return format!("dynpass itself {deed}"),
            Phase::Options => "while reading its options",
            Phase::Summary => "in its summary phase",
            Phase::TopLevel => "at the top level",
            Phase::Finish => "in its finish phase",
            Phase::Function => "",
        };
        match self.passes.get(work.subject) {
            Some(pass) if during.is_empty() => pass.blame(work.function.as_deref(), deed),
            Some(pass) => format!("{}, {during}, {deed}", pass.title()),
            None => format!("a pass {deed}"),
        }
    }
}

/// What is shown after the sentence about a crash.
pub fn detail(crash: &Crash) -> &str {
    if let Cause::GaveUp(_, detail) = &crash.cause { detail } else { "" }
}
