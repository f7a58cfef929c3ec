//! Running a plan: walking its groups, and verifying after each pass.

use std::sync::Mutex;
use std::time::Instant;

use dynpass_dialect::Registry;
use dynpass_ir::Severity;
use dynpass_loader::{AnalysisCache, Context, Fault, Fixpoints, PassRun, Wanted};
use dynpass_syntax::{Document, Error, Printing, codec};

use crate::{Group, PassStep, Plan, Repeat, Step};

/// The rounds that a group gets to reach a fixpoint, unless it says otherwise. A long chain of dead code may
/// lose only one link a round, so the limit moves on for as long as the module keeps shrinking, which must end.
const DEFAULT_ROUNDS: u64 = 100;

/// One run of a plan on one module.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The dialects.
    pub registry: &'a Registry,
    /// What passes should report.
    pub wanted: Wanted,
    /// How to print the module for a command.
    pub printing: Printing,
    /// The index of the input, by which a supervisor knows it.
    pub input: usize,
    /// The steps to leave out.
    pub skipped: &'a [usize],
    /// Tells the time.
    pub clock: fn() -> Instant,
}

/// Why a run ended early. The module is then of no use.
#[derive(Clone, Debug)]
pub enum Halt {
    /// A pass reported an error in the input; the observers have seen it.
    Rejected,
    /// The pass at this index misbehaved.
    Fault(usize, Fault),
    /// An observer ended the run.
    Error(Error),
}

/// Follows a run. It knows a pass by its index in the pipeline.
pub trait Observer {
    /// Called before a pass runs. Returning `false` skips it, unseen by the later observers.
    fn before(&mut self, _step: usize, _document: &Document) -> bool {
        true
    }

    /// Called as soon as a pass has run. It may drop diagnostics, errors too.
    fn review(&mut self, _step: usize, _document: &Document, _run: &mut PassRun) {}

    /// Called after a pass has run, and its changes have been verified.
    fn after(&mut self, step: usize, document: &Document, run: &PassRun) -> Result<(), Error>;
}

/// A pass that changed the module, with the first function that it changed.
struct Change {
    step: usize,
    function: Option<String>,
}

struct Schedule<'a, 'o> {
    plan: &'a Plan,
    job: Job<'a>,
    analyses: AnalysisCache<'a>,
    /// By step. Equal steps share those of the first.
    fixpoints: Vec<Mutex<Fixpoints>>,
    document: &'a mut Document,
    observers: &'a mut [&'o mut dyn Observer],
}

impl Plan {
    /// Runs the passes on a verified module, and returns whether any changed it.
    pub fn run(
        &self,
        document: &mut Document,
        job: Job,
        observers: &mut [&mut dyn Observer],
    ) -> Result<bool, Halt> {
        let analyses = AnalysisCache::new(&self.analyses, self.askers(&self.root) > 1);
        let fixpoints = self.passes.iter().map(|_| Mutex::default()).collect();
        Ok(Schedule { plan: self, job, analyses, fixpoints, document, observers }
            .group(&self.root)?
            .is_some())
    }
}

impl Schedule<'_, '_> {
    /// Runs a group, and returns its last change.
    fn group(&mut self, group: &Group) -> Result<Option<Change>, Halt> {
        let mut rounds = match group.repeat {
            Repeat::Times(rounds) | Repeat::Fixpoint(Some(rounds)) => rounds,
            Repeat::Fixpoint(None) => DEFAULT_ROUNDS,
        };
        let is_fixpoint = matches!(group.repeat, Repeat::Fixpoint(_));
        let (mut last, mut round, mut size) = (None, 0, 0);
        while round < rounds {
            let mut is_changed = false;
            for step in &group.steps {
                let change = match step {
                    Step::Pass(index) => self.pass(*index)?,
                    Step::Group(inner) => self.group(inner)?,
                };
                is_changed |= change.is_some();
                last = change.or(last);
            }
            if !is_changed && (is_fixpoint || group.steps.is_empty()) {
                return Ok(last);
            }
            round += 1;
            if group.repeat == Repeat::Fixpoint(None) && round % (DEFAULT_ROUNDS / 2) == 0 {
                let earlier = std::mem::replace(&mut size, self.operation_count());
                if size < earlier {
                    rounds += DEFAULT_ROUNDS / 2;
                }
            }
        }
        match last {
            Some(Change { step, function }) if is_fixpoint => {
                let deed = format!(
                    "kept its group from a fixpoint: it still made changes at the limit of {rounds} rounds"
                );
                Err(Halt::Fault(step, Fault { function, deed, detail: None }))
            }
            _ => Ok(last),
        }
    }

    fn operation_count(&self) -> usize {
        let module = &self.document.module;
        module.top().walk().count() + module.functions().map(|(_, body)| body.walk().count()).sum::<usize>()
    }

    fn pass(&mut self, step: usize) -> Result<Option<Change>, Halt> {
        let (Job { registry, wanted, printing, input, skipped, clock }, document) =
            (self.job, &mut *self.document);
        let Some(pass) = self.plan.passes[step].as_ref().filter(|_| !skipped.contains(&step)) else {
            return Ok(None);
        };
        if !self.observers.iter_mut().all(|observer| observer.before(step, document)) {
            return Ok(None);
        }
        let PassStep { selection, analyses: required, .. } = &self.plan.pipeline.passes[step];
        let context = Context {
            registry,
            selection,
            analyses: &self.analyses,
            required,
            fixpoints: &self.fixpoints[self.plan.first_equals[step]],
            wanted,
            printing,
            input,
            step,
        };
        let mut run = pass.run(document, &context).map_err(|fault| Halt::Fault(step, fault))?;

        for observer in self.observers.iter_mut() {
            observer.review(step, document, &mut run);
        }
        // A pass that has given up on the input owes no valid IR.
        let is_rejected =
            run.diagnostics.iter().any(|(_, diagnostic)| diagnostic.severity == Severity::Error);
        let start = clock();
        if !run.changed.is_empty()
            && !is_rejected
            && let Err((function, diagnostic)) =
                codec(document.module.format).verify_changes(&document.module)
        {
            let fault = Fault {
                detail: Some(Box::new(document.source.message(&diagnostic))),
                ..Fault::new(&document.module, function, "left invalid IR")
            };
            return Err(Halt::Fault(step, fault));
        }
        document.module.settle();
        self.analyses.invalidate(&run);
        if run.is_replaced {
            self.fixpoints.fill_with(Mutex::default);
        }
        run.verify_time = clock() - start;

        for observer in self.observers.iter_mut() {
            observer.after(step, document, &run).map_err(Halt::Error)?;
        }
        if is_rejected {
            return Err(Halt::Rejected);
        }
        let function = run.changed.iter().find_map(|&op| document.module.top().symbol_name(op?));
        Ok((!run.changed.is_empty())
            .then(|| Change { step, function: function.map(|name| name.to_string()) }))
    }
}
