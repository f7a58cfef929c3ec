//! One run of one pass: its three phases, then the verifier.

use std::time::Instant;

use dynpass_ir::{Module, Op, Severity};

use super::instance::Instance;
use super::{Fault, PassRun};
use crate::boundary::{Context, Output, Unit};
use crate::supervise::Phase;

pub(super) fn run(
    index: usize,
    instance: &Instance,
    context: &Context,
    module: &mut Module,
) -> Result<PassRun, Box<Fault>> {
    let start = Instant::now();
    let mut run = PassRun::default();
    let Output { diagnostics, counters, graphs, fault } = phases(instance, context, module, &mut run);
    let blame = |module: &Module, function: Option<Op>, message: String, diagnostic| {
        let function = function.and_then(|op| module.top().symbol_name(op)).map(|name| name.to_string());
        Box::new(Fault { pass: index, function, message, diagnostic })
    };
    if let Some((function, message)) = fault {
        return Err(blame(module, function, message, None));
    }
    run.time = start.elapsed();

    module.tidy();
    if module.is_changed() {
        run.changed.extend(module.top().is_changed().then_some(None));
        run.changed.extend(module.functions().filter(|(_, body)| body.is_changed()).map(|(op, _)| Some(op)));
        // A pass that has given up on the input owes no valid IR.
        if diagnostics.iter().all(|(_, diagnostic)| diagnostic.severity != Severity::Error) {
            let verdict = crate::text::verify_changes(module);
            verdict.map_err(|(function, diagnostic)| {
                blame(module, function, "left invalid IR".to_owned(), Some(diagnostic))
            })?;
        }
    }
    module.settle();
    Ok(PassRun { diagnostics, counters, graphs, verify_time: start.elapsed() - run.time, ..run })
}

fn phases(instance: &Instance, context: &Context, module: &mut Module, run: &mut PassRun) -> Output {
    let (info, activity, is_editable) = (instance.info, context.activity, !instance.info.is_read_only());
    let (summary, mut output) = {
        let _noted = activity.note(Phase::Summary, None);
        instance.summarize(Unit::of_module(context, module, true, false))
    };
    if output.fault.is_none() && info.descriptor.run.is_some() {
        let results = module.edit_functions(|top, symbols, op, body| {
            let name = top.symbol_name(op);
            let is_selected = context.selection.contains(name.map_or(&[], |name| name.bytes()));
            (is_selected && body.body_block(body.root()).is_some()).then(|| {
                let (_noted, start) = (activity.note(Phase::Function, name), Instant::now());
                let output = summary.run(Unit::of_function(context, (top, symbols), op, body, is_editable));
                (op, start.elapsed(), output)
            })
        });
        for (op, time, function_output) in results.into_iter().flatten() {
            run.function_times.push((op, time));
            output.append(function_output);
        }
        module.tidy();
    }
    if output.fault.is_none() && info.sees_top_level() && context.selection.is_everything() {
        let _noted = activity.note(Phase::TopLevel, None);
        output.append(summary.run(Unit::of_module(context, module, false, is_editable)));
        module.tidy();
    }
    let _noted = activity.note(Phase::Finish, None);
    if output.fault.is_none() {
        output.append(summary.finish(Unit::of_module(context, module, true, is_editable)));
    }
    drop(summary);
    output
}
