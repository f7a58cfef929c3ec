//! Running a pipeline on a module.

mod instance;
mod options;
mod order;
mod phases;
mod plan;
mod schedule;
mod transcript;

use std::time::Duration;

use dynpass_ir::{Diagnostic, Module, Op};

pub use self::plan::{Plan, PlannedPass, add_dialect_file};
pub use self::transcript::{Message, Totals, Transcript};
use crate::Error;

/// The stack of each worker. Readers and printers recurse, up to the nesting limit.
const STACK_SIZE: usize = 64 << 20;

/// A pool on which to read, run and print: its threads have stacks that are large enough.
pub fn thread_pool(threads: Option<usize>) -> crate::Result<rayon::ThreadPool> {
    let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    // A thread reserves its stack, and as much again for `malloc`. Most of a limited memory is for the module.
    let threads = threads.min((crate::supervise::memory_limit() / (8 * STACK_SIZE)).max(1));
    let builder = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_SIZE)
        .thread_name(|index| format!("worker {index}"));
    let pool = builder.start_handler(|_| crate::supervise::note_stack(STACK_SIZE)).build();
    pool.map_err(|error| Error::input(format!("cannot start {threads} threads: {error}")))
}

/// What is wanted of one run of a plan.
#[derive(Clone, Copy, Debug, Default)]
pub struct Job {
    /// The index of the input, by which a supervisor knows it.
    pub input: usize,
    /// Whether passes should say what they did.
    pub wants_remarks: bool,
    /// Whether passes should say what they did not do.
    pub wants_missed: bool,
    /// Whether passes should draw graphs.
    pub wants_graphs: bool,
}

/// A graph that a pass drew.
#[derive(Clone, Debug)]
pub struct Graph {
    /// What it shows.
    pub title: String,
    /// Its text, in the DOT language.
    pub dot: String,
}

/// What one run of one pass did. A function is known by its declaration, and the top level by `None`.
#[derive(Debug, Default)]
pub struct PassRun {
    /// The bodies that it changed, in the order of the text.
    pub changed: Vec<Option<Op>>,
    /// What it said.
    pub diagnostics: Vec<(Option<Op>, Diagnostic)>,
    /// What it counted.
    pub counters: Vec<(Option<Op>, String, u64)>,
    /// What it drew.
    pub graphs: Vec<(Option<Op>, Graph)>,
    /// How long its function phase took on each function.
    pub function_times: Vec<(Op, Duration)>,
    /// How long it took.
    pub time: Duration,
    /// How long verifying its changes took.
    pub verify_time: Duration,
}

/// A pass's misbehaviour.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The index of the pass in the pipeline.
    pub pass: usize,
    /// The function that it was working on.
    pub function: Option<String>,
    /// What it did, to follow its name: `panicked at ...`.
    pub message: String,
    /// What the verifier found, if it left invalid IR.
    pub diagnostic: Option<Diagnostic>,
}

/// Why a run ended early. The module is then of no use.
#[derive(Clone, Debug)]
pub enum Halt {
    /// A pass reported an error in the input; the observer has seen it.
    Rejected,
    /// A pass misbehaved.
    Fault(Box<Fault>),
    /// The observer ended the run.
    Error(Error),
}

/// Follows a run, pass by pass.
pub trait Observer {
    /// Called before a pass runs. Returning `false` skips it.
    fn before(&mut self, _pass: PlannedPass, _module: &Module) -> Result<bool, Halt> {
        Ok(true)
    }

    /// Called after a pass has run, and its changes have been verified.
    fn after(&mut self, _pass: PlannedPass, _module: &Module, _run: &PassRun) -> Result<(), Halt> {
        Ok(())
    }
}

impl<O: Observer + ?Sized> Observer for &mut O {
    fn before(&mut self, pass: PlannedPass, module: &Module) -> Result<bool, Halt> {
        O::before(self, pass, module)
    }

    fn after(&mut self, pass: PlannedPass, module: &Module, run: &PassRun) -> Result<(), Halt> {
        O::after(self, pass, module, run)
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    fn before(&mut self, pass: PlannedPass, module: &Module) -> Result<bool, Halt> {
        Ok(self.0.before(pass, module)? && self.1.before(pass, module)?)
    }

    fn after(&mut self, pass: PlannedPass, module: &Module, run: &PassRun) -> Result<(), Halt> {
        self.0.after(pass, module, run)?;
        self.1.after(pass, module, run)
    }
}

impl<O: Observer> Observer for Option<O> {
    fn before(&mut self, pass: PlannedPass, module: &Module) -> Result<bool, Halt> {
        self.as_mut().map_or(Ok(true), |observer| observer.before(pass, module))
    }

    fn after(&mut self, pass: PlannedPass, module: &Module, run: &PassRun) -> Result<(), Halt> {
        self.as_mut().map_or(Ok(()), |observer| observer.after(pass, module, run))
    }
}
