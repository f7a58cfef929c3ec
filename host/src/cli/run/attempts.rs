//! The parent's part of a run: it starts a child, and after a fault decides whether to start another.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::Context;
use dynpass_engine::supervise::{Crash, Phase, SharedBytes, Work};
use dynpass_engine::{ErrorKind, headline};

use super::{Run, process, reproducer};
use crate::cli::console::{self, Outcome};
use crate::cli::supervised::{self, Cast};

/// What a child is to do.
pub struct Attempt {
    /// For each input, 0 while it is to do, then one more than its exit code.
    status: SharedBytes,
    /// The passes that are not even loaded.
    pub left_out: Vec<usize>,
    /// The pairs of an input and a pass that is skipped on it.
    pub skipped: Vec<(usize, usize)>,
    /// Whether the child only repeats a crash, on one thread and in silence, to show whose it was.
    pub is_probe: bool,
}

impl Attempt {
    /// The indices of the inputs that are still to do.
    pub fn pending(&self) -> Vec<usize> {
        (0..self.status.len()).filter(|&input| self.status[input].load(Relaxed) == 0).collect()
    }

    /// Records that an input is done with.
    pub fn settle(&self, input: usize, code: u8) {
        if let Some(status) = self.status.get(input).filter(|_| !self.is_probe) {
            status.store(code + 1, Relaxed);
        }
    }

    fn worst_code(&self) -> u8 {
        self.status.iter().map(|status| status.load(Relaxed).saturating_sub(1)).max().unwrap_or(0)
    }

    fn start(&self, run: &Run, timeout: Option<Duration>) -> anyhow::Result<Result<u8, Crash>> {
        let tidy = || {
            self.pending().into_iter().for_each(|input| run.inputs[input].destination.discard_unfinished())
        };
        supervised::in_child(timeout, || process::all(run, self), tidy)
    }

    /// Names the culprit where several threads were in plugins and none was caught in the act.
    fn narrow_down(&mut self, run: &Run, crash: Crash, took: Duration) -> anyhow::Result<Crash> {
        if crash.suspects.len() < 2 {
            return Ok(crash);
        }
        self.is_probe = true;
        let repeated = self.start(run, Some(took * crash.suspects.len() as u32 + Duration::from_secs(1)));
        self.is_probe = false;
        Ok(repeated?
            .err()
            .filter(|again| again.cause == crash.cause && !again.suspects.is_empty())
            .unwrap_or(crash))
    }

    /// Arranges to go on without the work that faulted, if the pipeline allows that.
    fn skip(&mut self, run: &Run, cast: &Cast, work: &Work) -> bool {
        let passes = &run.pipeline.passes;
        let faulted: Vec<usize> = match (work.phase, cast.libraries.get(work.subject)) {
            (Phase::Host, _) | (Phase::Load, None) => Vec::new(),
            (Phase::Load, Some(library)) => {
                (0..passes.len()).filter(|&pass| Arc::ptr_eq(&passes[pass].library, library)).collect()
            }
            _ => vec![work.subject],
        };
        let is_new =
            |&pass: &usize| !self.left_out.contains(&pass) && !self.skipped.contains(&(work.input, pass));
        let may_skip = faulted.iter().any(is_new)
            && faulted.iter().all(|&pass| passes.get(pass).is_some_and(|pass| pass.is_skipped_on_fault));
        match work.phase {
            _ if !may_skip => {}
            Phase::Load | Phase::Options => self.left_out.extend(faulted),
            _ => self.skipped.push((work.input, work.subject)),
        }
        may_skip
    }
}

/// Runs the pipeline on every input, and returns the worst exit code.
pub fn run(run: &Run) -> Outcome {
    run.options.inspect.check(&run.pipeline)?;
    let status = SharedBytes::new(run.inputs.len()).context("cannot share memory with a child process")?;
    let mut attempt = Attempt { status, left_out: Vec::new(), skipped: Vec::new(), is_probe: false };
    let cast = Cast { libraries: run.pipeline.libraries(), passes: &run.pipeline.passes };
    loop {
        let started = Instant::now();
        let crash = match attempt.start(run, run.options.timeout)? {
            Ok(code) => return Ok(code.max(attempt.worst_code())),
            Err(crash) => attempt.narrow_down(run, crash, started.elapsed())?,
        };
        let is_skipped = matches!(&crash.suspects[..], [work] if attempt.skip(run, &cast, work));
        let input = crash
            .suspects
            .first()
            .filter(|work| !matches!(work.phase, Phase::Load | Phase::Options))
            .map(|work| work.input);
        report(run, &cast, &crash, input, is_skipped);
        if is_skipped {
            continue;
        }
        match input.filter(|input| attempt.pending().contains(input) && attempt.pending().len() > 1) {
            Some(input) => attempt.settle(input, ErrorKind::Fault as u8),
            None => return Ok(ErrorKind::Fault as u8),
        }
    }
}

fn report(run: &Run, cast: &Cast, crash: &Crash, input: Option<usize>, is_skipped: bool) {
    let place =
        input.and_then(|input| run.inputs.get(input)).map_or("dynpass".to_owned(), |input| input.name());
    let (level, sequel) =
        if is_skipped { ("warning", "; going on without that step") } else { ("error", "") };
    console::say(&(headline(&place, level, &(cast.describe(crash) + sequel)) + supervised::detail(crash)));
    if !is_skipped {
        match reproducer::write(run, input.unwrap_or(0)) {
            Ok(command) => {
                console::note(&format!("no output was written; to replay this, run:\n  {command}"))
            }
            Err(error) => {
                console::note(&format!("no output was written, and no reproducer could be: {error:#}"))
            }
        }
    }
}
