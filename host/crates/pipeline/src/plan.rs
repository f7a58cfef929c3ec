//! A pipeline with something to call for each step.

use std::collections::HashMap;
use std::hash::Hash;

use dynpass_loader::{Analysis, Context, Fault, PassRun};
use dynpass_syntax::{Document, Result};

use crate::{Group, PassStep, Pipeline, Repeat, Step, order};

/// What the scheduler calls for a step.
pub trait Pass: Send + Sync {
    /// The names of the passes that must come before it.
    fn after(&self) -> &[String] {
        &[]
    }

    /// The names of the passes that must come after it.
    fn before(&self) -> &[String] {
        &[]
    }

    /// Runs it on a valid module. The scheduler verifies what it changed.
    fn run(&self, document: &mut Document, context: &Context) -> Result<PassRun, Fault>;
}

/// A pipeline that is ready to run.
pub struct Plan {
    /// Its structure, with each list in the order in which it runs.
    pub root: Group,
    pub(crate) pipeline: Pipeline,
    pub(crate) passes: Vec<Option<Box<dyn Pass>>>,
    pub(crate) analyses: Vec<Analysis>,
    /// By step: the first that runs the same pass in the same way.
    pub(crate) first_equals: Vec<usize>,
}

/// All that bears on what a step does, without the places where it was written.
fn identity(step: &PassStep) -> impl Hash + Eq + use<> {
    let options: Vec<_> =
        step.options.iter().map(|it| (it.name.value.clone(), it.value.value.clone())).collect();
    (step.plugin(), step.name.value.clone(), options, Vec::from_iter(step.selection.lists()))
}

impl Plan {
    /// Checks the passes' constraints, or sorts the lists to meet them. There is one of `passes` for each of
    /// the pipeline's, and `None` leaves it out. Likewise there is one of `analyses` for each of its own.
    pub fn new(
        pipeline: Pipeline,
        passes: Vec<Option<Box<dyn Pass>>>,
        analyses: Vec<Analysis>,
    ) -> Result<Self> {
        let mut root = pipeline.root.clone();
        order::arrange(&mut root, &pipeline.passes, &passes)?;
        let mut firsts = HashMap::new();
        let first_equals = (pipeline.passes.iter().enumerate())
            .map(|(index, step)| *firsts.entry(identity(step)).or_insert(index))
            .collect();
        Ok(Self { root, pipeline, passes, analyses, first_equals })
    }

    /// How many runs of passes in a group may ask analyses, counting a repeat as two.
    pub(crate) fn askers(&self, group: &Group) -> usize {
        let counts = group.steps.iter().map(|step| match step {
            Step::Pass(index) => usize::from(!self.pipeline.passes[*index].analyses.is_empty()),
            Step::Group(inner) => self.askers(inner),
        });
        counts.fold(0, usize::saturating_add).saturating_mul(if group.repeat == Repeat::Times(1) {
            1
        } else {
            2
        })
    }

    /// The pipeline as it was written.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }
}
