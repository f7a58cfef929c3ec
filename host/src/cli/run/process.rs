//! The child's part of a run: load, then read, transform and print each input.

use std::ops::Range;
use std::time::Instant;

use dynpass_engine::supervise::{self, Activity, Phase, Work};
use dynpass_engine::{
    ErrorKind, Fault, Halt, Message, Observer, Plan, PlannedPass, Source, Transcript, expect, text,
};
use dynpass_ir::{Diagnostic, Module, Severity};
use rayon::prelude::*;

use super::Run;
use super::attempts::Attempt;
use super::inspect::Inspector;
use super::report::{self, InputReport, Recorder};
use super::statistics::{self, Times};
use super::validation::Validator;
use crate::cli::console::{self, Outcome};

/// Works on the inputs that are still to do, and records how each ends.
pub fn all(run: &Run, attempt: &Attempt) -> Outcome {
    let (start, options) = (Instant::now(), &run.options);
    let pool = dynpass_engine::thread_pool(if attempt.is_probe {
        Some(1)
    } else {
        options.threads.map(usize::from)
    })?;
    pool.install(|| {
        let plan = Plan::without(run.pipeline.clone(), &options.dialects.dialects, &attempt.left_out)?;
        // Never dropped: the process is about to end, and a pass's destructor could only go wrong.
        let plan = &*Box::leak(Box::new(plan));
        let (times, pending) = (Times { load: start.elapsed(), ..Times::default() }, attempt.pending());
        let bar = (pending.len() > 1 && !attempt.is_probe).then(|| console::progress(pending.len()));
        let reports = pending.into_par_iter().map(|input| {
            let _noted = Activity::start(input, 0).note(Phase::Host, None);
            let report = InputReport::new(run.inputs[input].name());
            let mut processor =
                Processor { run, attempt, plan, input, times, transcript: Transcript::default(), report };
            let code = console::conclude(processor.file());
            attempt.settle(input, code);
            bar.inspect(|bar| bar.inc(1));
            InputReport { exit_code: code, ..processor.report }
        });
        let reports: Vec<InputReport> = reports.collect();
        bar.inspect(|bar| bar.finish_and_clear());
        options.reports.iter().filter(|_| !attempt.is_probe).try_for_each(|target| target.write(&reports))?;
        Ok(0)
    })
}

/// The work on one input.
struct Processor<'a> {
    run: &'a Run,
    attempt: &'a Attempt,
    plan: &'a Plan,
    input: usize,
    times: Times,
    transcript: Transcript,
    report: InputReport,
}

/// Skips the passes that faulted on this input in an earlier attempt.
struct Skipper<'a> {
    input: usize,
    skipped: &'a [(usize, usize)],
}

impl Observer for Skipper<'_> {
    fn before(&mut self, pass: PlannedPass, _: &Module) -> Result<bool, Halt> {
        Ok(!self.skipped.contains(&(self.input, pass.index)))
    }
}

impl Processor<'_> {
    fn file(&mut self) -> Outcome {
        let (options, start) = (&self.run.options, Instant::now());
        let source = self.run.inputs[self.input].read()?;
        self.times.read += start.elapsed();
        let whole = 0..source.bytes.len();
        let chunks = if options.split_input_file { text::chunks(&source) } else { vec![whole] };
        let mut inspector = Inspector::new(self.run, &source, self.attempt.is_probe);

        let (mut modules, mut messages) = (Vec::new(), Vec::new());
        for chunk in chunks {
            modules.push(self.transform(&source, chunk.clone(), &mut inspector)?);
            let mut said = std::mem::take(&mut self.transcript.messages);
            if !options.reports.is_empty() {
                self.report.add_messages(&said, &source, &self.run.pipeline);
            }
            said.retain(|message| options.inspect.shows(message, &self.run.pipeline));
            let said: Vec<Diagnostic> = said.into_iter().map(|message| message.diagnostic).collect();
            messages.extend(if options.verify_diagnostics {
                expect::check(&source, chunk, &said)
            } else {
                said
            });
        }
        if self.attempt.is_probe {
            return Ok(0);
        }
        console::say(&messages.iter().map(|diagnostic| source.render(diagnostic)).collect::<String>());
        let is_failed = messages.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        if !is_failed && !options.discards_output {
            self.write(&source, &modules)?;
        }
        console::say(&statistics::render(self.run, &source.name, self.times, &self.transcript));
        if self.run.inputs.len() == 1 {
            // The process is about to end, which frees them faster.
            std::mem::forget(modules);
        }
        Ok(if is_failed { ErrorKind::Input as u8 } else { 0 })
    }

    /// Reads one chunk and runs the passes on it. Without a result, the transcript has the reason.
    fn transform(
        &mut self,
        source: &Source,
        chunk: Range<usize>,
        inspector: &mut Inspector,
    ) -> anyhow::Result<Option<Module>> {
        let mut module = match self.read(source, chunk) {
            Ok(module) => module,
            Err(diagnostic) => {
                self.transcript.messages.push(Message::from(diagnostic));
                return Ok(None);
            }
        };
        let options = &self.run.options;
        let is_recorded = options.reports.iter().any(report::Target::follows_functions);
        let job = options.inspect.job(self.input, is_recorded);
        let skipper = Skipper { input: self.input, skipped: &self.attempt.skipped };
        let recorder =
            is_recorded.then(|| Recorder::new(&mut self.report, options.printing(source), &module));
        let mut validator = options.validate.then(|| Validator::new(source));
        let ran = self.plan.run(
            &mut module,
            job,
            &mut ((skipper, inspector), (&mut self.transcript, (recorder, &mut validator))),
        );
        validator.filter(|_| !self.attempt.is_probe).inspect(Validator::tell_what_was_not_checked);
        match ran {
            Ok(()) => Ok(Some(module)),
            Err(Halt::Rejected) => Ok(None),
            Err(Halt::Error(error)) => Err(error.into()),
            Err(Halt::Fault(fault)) => {
                let Fault { pass, function, message, diagnostic } = *fault;
                let detail = diagnostic.map(|diagnostic| source.render(&diagnostic)).unwrap_or_default();
                supervise::give_up(
                    &Work { phase: Phase::Function, input: self.input, subject: pass, function },
                    &message,
                    &detail,
                );
                unreachable!("a supervised child ends when it gives up")
            }
        }
    }

    fn read(&mut self, source: &Source, chunk: Range<usize>) -> Result<Module, Diagnostic> {
        let start = Instant::now();
        let module = text::parse(source, chunk, self.plan.registry())?;
        let parsed = Instant::now();
        text::verify(&module)?;
        self.times.read += parsed - start;
        self.times.verify += parsed.elapsed();
        Ok(module)
    }

    fn write(&mut self, source: &Source, modules: &[Option<Module>]) -> anyhow::Result<()> {
        let (settings, start) = (self.run.options.printing(source), Instant::now());
        self.run.inputs[self.input].destination.write(|out| {
            modules.iter().enumerate().try_for_each(|(index, module)| {
                if index > 0 {
                    writeln!(out, "{}", text::separator(text::format_of(source)))?;
                }
                module.as_ref().map_or(Ok(()), |module| text::print(module, &settings, out))
            })
        })?;
        self.times.print = start.elapsed();
        Ok(())
    }
}
