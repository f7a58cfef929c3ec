//! A pipeline made ready to run: plugins loaded, options checked, lists in order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dynpass_dialect::Registry;
use rayon::prelude::*;

use super::instance::Instance;
use super::{options, order};
use crate::pipeline::PassStep;
use crate::plugins::{Library, PassInfo, Plugin, Staged};
use crate::supervise::{Activity, Phase};
use crate::{Error, Pipeline, Result, Source, Span};

/// A pipeline that is ready to run. Everything that can be wrong with it has been checked.
pub struct Plan {
    pub(super) pipeline: Pipeline,
    pub(super) registry: Registry,
    /// For each pass, unless it was left out.
    pub(super) instances: Vec<Option<Instance>>,
}

/// A pass of a plan.
#[derive(Clone, Copy)]
pub struct PlannedPass<'a> {
    /// Its index in the pipeline.
    pub index: usize,
    /// How the pipeline names it.
    pub step: &'a PassStep,
    /// What its plugin says about it.
    pub info: &'static PassInfo,
    /// Whether, with its options, it takes distinct buffer arguments not to overlap.
    pub assumes_distinct_arguments: bool,
}

impl Plan {
    /// Loads the pipeline's plugins, which runs their code. `dialects` are files that take precedence over
    /// the pipeline's and the plugins' own.
    pub fn new(pipeline: Pipeline, dialects: &[PathBuf]) -> Result<Self> {
        Self::without(pipeline, dialects, &[])
    }

    /// The same, leaving out the passes at these indices. A plugin whose passes all go is not loaded.
    pub fn without(mut pipeline: Pipeline, dialects: &[PathBuf], left_out: &[usize]) -> Result<Self> {
        let mut registry = Registry::new();
        dialects.iter().try_for_each(|path| add_dialect_file(&mut registry, path))?;
        pipeline.dialects.iter().try_for_each(|path| {
            add_dialect_file(&mut registry, &path.value).map_err(|error| error.at(&path.span))
        })?;

        let mut needed = Vec::new();
        for (number, library) in pipeline.libraries().into_iter().enumerate() {
            let all: Vec<usize> = (0..pipeline.passes.len())
                .filter(|&index| Arc::ptr_eq(&pipeline.passes[index].library, library))
                .collect();
            let wanted: Vec<usize> = all.iter().copied().filter(|index| !left_out.contains(index)).collect();
            if !wanted.is_empty() || all.is_empty() && library.path().is_some() {
                needed.push((&**library, (number, wanted)));
            }
        }
        let (libraries, uses): (Vec<_>, Vec<_>) = needed.into_iter().unzip();

        let mut instances: Vec<Option<Instance>> = pipeline.passes.iter().map(|_| None).collect();
        for ((library, staged), (number, wanted)) in libraries.iter().zip(stage(&libraries)).zip(uses) {
            let plugin = noting_load(number, || library.load_staged(staged?))?;
            for (text, count) in plugin.dialects.iter().zip(1..) {
                add_dialect(
                    &mut registry,
                    Source::new(format!("<dialect {count} of {}>", library.title()), text.as_bytes()),
                )?;
            }
            for index in wanted {
                instances[index] = Some(instantiate(index, &pipeline.passes[index], plugin)?);
            }
        }
        let infos: Vec<_> = instances.iter().map(|instance| Some(instance.as_ref()?.info)).collect();
        order::arrange(&mut pipeline.root, &pipeline.passes, &infos)?;
        Ok(Self { pipeline, registry, instances })
    }

    /// The pipeline, with its lists in the order in which they run.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The dialects with which to read and print.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// The pass at this index of the pipeline, unless it was left out.
    pub fn pass(&self, index: usize) -> Option<PlannedPass<'_>> {
        let Instance { info, assumes_distinct_arguments, .. } = *self.instances.get(index)?.as_ref()?;
        Some(PlannedPass { index, step: &self.pipeline.passes[index], info, assumes_distinct_arguments })
    }
}

impl Library {
    /// Loads the plugin, telling a supervisor that it is the library of this number.
    pub fn load_noted(&self, number: usize) -> Result<&'static Plugin> {
        noting_load(number, || self.load())
    }
}

fn noting_load<T>(number: usize, load: impl FnOnce() -> T) -> T {
    let _noted = Activity::start(0, number).note(Phase::Load, None);
    load()
}

/// Copies the plugins side by side, if that needs no new threads. On a small input, this is a third of the run.
fn stage(libraries: &[&Library]) -> Vec<Result<Staged>> {
    match rayon::current_thread_index() {
        Some(_) => libraries.par_iter().with_max_len(1).map(|library| library.stage()).collect(),
        None => libraries.iter().map(|library| library.stage()).collect(),
    }
}

fn instantiate(index: usize, step: &PassStep, plugin: &'static Plugin) -> Result<Instance> {
    let info = plugin.passes.iter().find(|pass| pass.name == step.name.value);
    let info = info.ok_or_else(|| step.name.error(format!("{} is missing", step.title())))?;
    let settings = options::settings(step, info)?;
    let _noted = Activity::start(0, index).note(Phase::Options, None);
    Instance::new(info, settings)
        .map_err(|reason| step.name.error(format!("pass `{}` refuses its options: {reason}", info.name)))
}

/// Adds a user's dialect file to a registry.
pub fn add_dialect_file(registry: &mut Registry, path: &Path) -> Result<()> {
    let source = Source::open(path)
        .map_err(|error| Error::usage(format!("cannot read the dialect file {}: {error}", path.display())))?;
    add_dialect(registry, source)
}

fn add_dialect(registry: &mut Registry, source: Source) -> Result<()> {
    registry.add(&source.name, &source.bytes).map_err(|error| {
        let offset = source.offset_of(error.line, error.column);
        Error::usage(error.message).at(&Span::new(&Arc::new(source), offset))
    })
}
