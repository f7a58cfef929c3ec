//! Walking a plan's lists and groups.

use dynpass_ir::{Module, Severity};

use super::{Fault, Halt, Job, Observer, Plan, phases};
use crate::boundary::Context;
use crate::pipeline::{Group, Repeat, Step};
use crate::supervise::Activity;

/// A pass that changed the module, with the first function that it changed.
type Change = (usize, Option<String>);

struct Schedule<'a> {
    plan: &'a Plan,
    job: Job,
    module: &'a mut Module,
    observer: &'a mut dyn Observer,
}

impl Plan {
    /// Runs the passes on a verified module. Call it inside a [`crate::thread_pool`].
    pub fn run(&self, module: &mut Module, job: Job, observer: &mut dyn Observer) -> Result<(), Halt> {
        Schedule { plan: self, job, module, observer }.group(&self.pipeline.root).map(drop)
    }
}

impl Schedule<'_> {
    /// Runs a group, and returns its last change.
    fn group(&mut self, group: &Group) -> Result<Option<Change>, Halt> {
        let (Repeat::Times(rounds) | Repeat::Fixpoint(rounds)) = group.repeat;
        let mut last = None;
        for _ in 0..rounds {
            let mut change = None;
            for step in &group.steps {
                change = match step {
                    Step::Pass(index) => self.pass(*index)?,
                    Step::Group(inner) => self.group(inner)?,
                }
                .or(change);
            }
            if change.is_none() && (matches!(group.repeat, Repeat::Fixpoint(_)) || group.steps.is_empty()) {
                return Ok(last);
            }
            last = change.or(last);
        }
        match (group.repeat, last) {
            (Repeat::Fixpoint(_), Some((pass, function))) => {
                let message = format!(
                    "kept its group from a fixpoint: it still made changes at the limit of {rounds} rounds"
                );
                Err(Halt::Fault(Box::new(Fault { pass, function, message, diagnostic: None })))
            }
            (_, last) => Ok(last),
        }
    }

    fn pass(&mut self, index: usize) -> Result<Option<Change>, Halt> {
        let Some((pass, instance)) = self.plan.pass(index).zip(self.plan.instances[index].as_ref()) else {
            return Ok(None);
        };
        if !self.observer.before(pass, self.module)? {
            return Ok(None);
        }
        let Job { input, wants_remarks, wants_missed, wants_graphs } = self.job;
        let context = Context {
            registry: &self.plan.registry,
            format: self.module.format,
            selection: &pass.step.selection,
            activity: Activity::start(input, index),
            wants_remarks,
            wants_missed,
            wants_graphs,
        };
        let run = phases::run(index, instance, &context, self.module).map_err(Halt::Fault)?;
        self.observer.after(pass, self.module, &run)?;
        if run.diagnostics.iter().any(|(_, diagnostic)| diagnostic.severity == Severity::Error) {
            return Err(Halt::Rejected);
        }
        let function = run.changed.iter().find_map(|&op| self.module.top().symbol_name(op?));
        Ok((!run.changed.is_empty()).then(|| (index, function.map(|name| name.to_string()))))
    }
}
