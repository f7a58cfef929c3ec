//! A setup with its plugins loaded, in the process that does the work.

use std::sync::Arc;
use std::time::{Duration, Instant};

use dynpass_dialect::Registry;
use dynpass_loader::activity::{Activity, Phase};
use dynpass_loader::{Analysis, Instance, Plugin};
use dynpass_pipeline::{Pass, Plan, Provider};
use dynpass_syntax::{Error, Message, Result, Source};
use rayon::ThreadPool;
use rayon::prelude::*;
use rustix::process::{Resource, getrlimit};
use serde::{Deserialize, Serialize};

use crate::steps::{CommandStep, PluginStep};
use crate::{Description, Input, InputOutcome, Options, Setup, process, worker};

/// The stack of each thread. Readers and printers recurse, up to the nesting limit.
const STACK_SIZE: usize = 64 << 20;

/// A pool on which to read, run and print: its threads have stacks that are large enough.
pub fn thread_pool(threads: Option<usize>) -> Result<ThreadPool> {
    let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    // A thread reserves its stack, and as much again for `malloc`. Most of a limited memory is for the module.
    let limits =
        [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current);
    let threads =
        limits.fold(threads, |threads, limit| threads.min(limit as usize / (8 * STACK_SIZE))).max(1);
    let builder = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_SIZE)
        .thread_name(|index| format!("worker {index}"))
        .start_handler(|_| worker::note_stack(STACK_SIZE));
    builder.build().map_err(|error| Error::input(format!("cannot start {threads} threads: {error}")))
}

/// An input that is still to do.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    /// Its index in the request.
    pub index: usize,
    pub input: Input,
    /// The steps that faulted on it in an earlier attempt.
    pub skipped: Vec<usize>,
}

/// What a session tells its driver.
#[derive(Serialize, Deserialize)]
pub(crate) enum Event {
    /// The contents of an input that cannot be read again, for a later attempt or a reproducer.
    Read(usize, Arc<Source>),
    Messages(Vec<Message>),
    Trace(String),
    /// So many of so many functions have been validated.
    Validating(usize, usize),
    /// An input is done with. If a pass's fault ended it, that pass's index comes too.
    Finished(usize, Box<InputOutcome>, Option<usize>),
}

pub(crate) type Sink<'a> = &'a (dyn Fn(Event) + Sync);

pub(crate) struct Session {
    pub plan: Plan,
    pub registry: Registry,
    pub description: Description,
    pub load_time: Duration,
    /// Whether the process ends with this session, which frees a module faster than dropping it.
    pub is_disposable: bool,
    pool: ThreadPool,
}

impl Session {
    /// Loads the plugins, which runs their code, and checks the options and the order of the passes. The steps
    /// in `left_out` get no pass, and a plugin whose steps all go is not loaded.
    pub fn load(setup: &Setup, threads: Option<usize>, left_out: &[usize]) -> Result<Self> {
        let (start, pool, pipeline) = (Instant::now(), thread_pool(threads)?, &setup.pipeline);
        let (plan, registry, plugins) = pool.install(|| {
            let loaded = load_plugins(setup, left_out)?;
            let plugins: Vec<_> = loaded.iter().flatten().map(|plugin| plugin.info.clone()).collect();
            let registry = setup.registry(&plugins)?;
            let mut passes: Vec<Option<Box<dyn Pass>>> = Vec::new();
            for (index, step) in pipeline.passes.iter().enumerate() {
                passes.push(match &step.provider {
                    Provider::Command(filter) => Some(Box::new(CommandStep(filter.clone()))),
                    Provider::Plugin(plugin, _)
                        if let Some(plugin) = loaded[*plugin]
                            && !left_out.contains(&index) =>
                    {
                        let _noted = Activity::start(0, index).note(Phase::Options, None);
                        let instance = Instance::new(plugin, &step.name.value, &step.options);
                        Some(Box::new(PluginStep(instance.map_err(|error| error.at(&step.name.place))?)))
                    }
                    Provider::Plugin(..) => None,
                });
            }
            let mut analyses = Vec::new();
            for choice in &pipeline.analyses {
                let plugin = loaded[choice.plugin].expect("the plugin of an analysis is always loaded");
                let required = choice.required.iter().map(|&index| &analyses[index]);
                analyses.push(Analysis::new(plugin, &choice.interface, required)?);
            }
            Ok::<_, Error>((Plan::new(pipeline.clone(), passes, analyses)?, registry, plugins))
        })?;
        let description = Description { root: plan.root.clone(), plugins };
        Ok(Self { plan, registry, description, load_time: start.elapsed(), is_disposable: false, pool })
    }

    /// Works on the inputs in parallel.
    pub fn run(&self, tasks: &[Task], options: &Options, sink: Sink) {
        self.pool.install(|| {
            tasks.par_iter().with_max_len(1).for_each(|task| process::input(self, task, options, sink))
        });
    }
}

fn load_plugins(setup: &Setup, left_out: &[usize]) -> Result<Vec<Option<&'static Plugin>>> {
    let pipeline = &setup.pipeline;
    let is_needed = |plugin: usize| {
        let steps =
            || (0..pipeline.passes.len()).filter(|&step| pipeline.passes[step].plugin() == Some(plugin));
        pipeline.analyses.iter().any(|analysis| analysis.plugin == plugin)
            || steps().next().is_none()
            || steps().any(|step| !left_out.contains(&step))
    };
    // On a small input, copying the plugins is a third of the run.
    let libraries = pipeline.plugins.par_iter().with_max_len(1).enumerate();
    let staged: Vec<_> =
        libraries.map(|(index, library)| is_needed(index).then(|| library.stage(setup.standard))).collect();
    let loaded = staged.into_iter().enumerate().map(|(index, staged)| {
        let _noted = Activity::start(0, index).note(Phase::Load, None);
        staged.map(|staged| staged?.load()).transpose()
    });
    loaded.collect()
}
