//! One run of one pass: a summary of the module, each function in parallel, the top level, and a finish.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use dynpass_dialect::Registry;
use dynpass_ir::{Diagnostic, Module, Op};
use dynpass_syntax::{Message, Printing};

use crate::activity::{Activity, Phase};
use crate::boundary::{Call, Output, Unit};
use crate::instance::Summary;
use crate::selection::{self, Exemption};
use crate::{AnalysisCache, Fixpoints, Instance, Selection, top_level};

/// What passes should report, beyond errors and warnings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    /// What they did.
    pub remarks: bool,
    /// What they did not do.
    pub missed: bool,
    /// Graphs.
    pub graphs: bool,
}

/// What a pass is given, besides the module.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The dialects.
    pub registry: &'a Registry,
    /// The functions that it may change.
    pub selection: &'a Selection,
    /// The pipeline's analyses.
    pub analyses: &'a AnalysisCache<'a>,
    /// The indices of those that it may ask, each after those that this one asks.
    pub required: &'a [usize],
    /// What its earlier runs on this module have marked.
    pub fixpoints: &'a Mutex<Fixpoints>,
    /// What it should report.
    pub wanted: Wanted,
    /// How to print the module, for a step that works on text.
    pub printing: Printing,
    /// The index of the input, by which a supervisor knows it.
    pub input: usize,
    /// The index of the step, likewise.
    pub step: usize,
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
    /// Whether it put another module in place of the old, whose handles then mean nothing.
    pub is_replaced: bool,
    /// What it reported.
    pub diagnostics: Vec<(Option<Op>, Diagnostic)>,
    /// What it counted.
    pub counters: Vec<(Option<Op>, String, u64)>,
    /// What it drew.
    pub graphs: Vec<(Option<Op>, Graph)>,
    /// How long its function phase took on each function.
    pub function_times: Vec<(Op, Duration)>,
    /// The functions that it did not see because they are `optnone`.
    pub optnone: Vec<Op>,
    /// Whether, with its options, it takes distinct buffer arguments not to overlap.
    pub assumes_distinct_arguments: bool,
    /// How long it took.
    pub time: Duration,
    /// How long verifying its changes took.
    pub verify_time: Duration,
}

/// A pass's misbehaviour.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The function that it was working on.
    pub function: Option<String>,
    /// What it did, to follow its name: `panicked at ...`.
    pub deed: String,
    /// What is wrong with the IR, if it left invalid IR.
    pub detail: Option<Box<Message>>,
}

impl Fault {
    /// A fault in this function, or at the top level.
    pub fn new(module: &Module, function: Option<Op>, deed: impl Into<String>) -> Self {
        let function = function.and_then(|op| module.top().symbol_name(op)).map(|name| name.to_string());
        Self { function, deed: deed.into(), detail: None }
    }
}

impl Instance {
    /// Runs the pass. What it changed is not verified yet.
    pub fn run(&self, module: &mut Module, context: &Context) -> Result<PassRun, Fault> {
        let (start, info) = (Instant::now(), self.info());
        let (assumes_distinct_arguments, revision) = (self.assumes_distinct_arguments, module.revision());
        let mut fixpoints = context.fixpoints.lock().unwrap_or_else(PoisonError::into_inner);
        if fixpoints.run == Some(revision) {
            return Ok(PassRun { assumes_distinct_arguments, ..PassRun::default() });
        }
        let activity = Activity::start(context.input, context.step);
        let call = Call { context: *context, format: module.format, optimizes: info.optimizes, activity };
        let holds_module = !info.is_read_only && (info.has_finish || info.sees_top_level);
        let guarded =
            if holds_module { selection::guard(context, info.optimizes, module) } else { Vec::new() };

        let mut run = PassRun::default();
        let Output { diagnostics, counters, graphs, fault, .. } =
            self.phases(&call, module, &mut fixpoints, &mut run);
        if let Some((function, deed)) = fault {
            return Err(Fault::new(module, function, deed));
        }
        if let Some(deed) = guarded.iter().find_map(|guarded| guarded.breach(module)) {
            return Err(Fault::new(module, None, deed));
        }
        module.tidy();
        if module.top().is_changed() {
            top_level::merge_metadata(module);
            run.changed.push(None);
        }
        if module.is_changed() {
            run.changed
                .extend(module.functions().filter(|(_, body)| body.is_changed()).map(|(op, _)| Some(op)));
        }
        Ok(PassRun {
            diagnostics,
            counters,
            graphs,
            assumes_distinct_arguments,
            time: start.elapsed(),
            ..run
        })
    }

    fn phases(
        &self,
        call: &Call,
        module: &mut Module,
        fixpoints: &mut Fixpoints,
        run: &mut PassRun,
    ) -> Output {
        let (info, activity, revision) = (self.info(), call.activity, module.revision());
        let is_editable = !info.is_read_only;
        let noted = activity.note(Phase::Summary, None);
        let mut output = call.context.analyses.summarize(call, module);
        if output.fault.is_some() {
            return output;
        }
        fixpoints.start(module, &call.context);
        let (summary, summary_output) = self.summarize(Unit::of_module(call, module, true, false));
        output.append(summary_output);
        drop(noted);

        let mut is_all_marked = info.has_function_phase || info.has_finish;
        if output.fault.is_none() && info.has_function_phase {
            is_all_marked &= self.function_phase(call, &summary, module, fixpoints, run, &mut output);
            top_level::grant(module, &mut output.requests);
            module.tidy();
        }
        if output.fault.is_none() && info.sees_top_level && call.context.selection.is_everything() {
            let _noted = activity.note(Phase::TopLevel, None);
            let own = summary.run(Unit::of_module(call, module, false, is_editable));
            is_all_marked &= own.module_fixpoint.is_some();
            output.append(own);
            top_level::grant(module, &mut output.requests);
            module.tidy();
        }
        let _noted = activity.note(Phase::Finish, None);
        if output.fault.is_none() && info.has_finish && fixpoints.finish != Some(module.revision()) {
            let own = summary.finish(Unit::of_module(call, module, true, is_editable));
            fixpoints.finish = own.module_fixpoint;
            is_all_marked &= own.module_fixpoint.is_some();
            output.append(own);
            top_level::grant(module, &mut output.requests);
        }
        // After any edit the module has another revision, and so this is for a run that made none.
        fixpoints.run = is_all_marked.then_some(revision);
        drop(summary);
        output
    }

    /// Returns whether all functions that the pass may see are marked as being at their fixpoint.
    fn function_phase(
        &self,
        call: &Call,
        summary: &Summary,
        module: &mut Module,
        fixpoints: &mut Fixpoints,
        run: &mut PassRun,
        output: &mut Output,
    ) -> bool {
        let results = module.edit_functions(|top, symbols, op, body| {
            body.body_block(body.root())?;
            if let Some(exemption) = selection::exemption(&call.context, call.optimizes, top, op) {
                return Some((op, Err(exemption)));
            }
            if fixpoints.holds(op, body) {
                return None;
            }
            let (_noted, start) = (call.activity.note(Phase::Function, top.symbol_name(op)), Instant::now());
            let output =
                summary.run(Unit::of_function(call, (top, symbols), op, body, !self.info().is_read_only));
            Some((op, Ok((start.elapsed(), output))))
        });
        let mut are_all_marked = true;
        for (op, result) in results.into_iter().flatten() {
            fixpoints.functions.remove(&op);
            match result {
                Ok((time, own)) => {
                    run.function_times.push((op, time));
                    fixpoints.functions.extend(own.function_fixpoint.map(|revision| (op, revision)));
                    are_all_marked &= own.function_fixpoint.is_some();
                    output.append(own);
                }
                Err(Exemption::OptNone) => run.optnone.push(op),
                Err(Exemption::Only) => {}
            }
        }
        are_all_marked
    }
}
