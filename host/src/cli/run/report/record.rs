//! The observer that follows each function through the pipeline.

use std::fmt::Write;

use dynpass_engine::text::{self, PrintOptions};
use dynpass_engine::{Halt, Observer, PassRun, PlannedPass};
use dynpass_ir::{Body, Cfg, Module, Op};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{History, InputReport, Step, Version, Visit};

/// A function's declaration, or `None` for the top level.
type Unit = Option<Op>;

pub struct Recorder<'a> {
    report: &'a mut InputReport,
    printing: PrintOptions<'a>,
    /// The index of each unit's history, until the unit is erased.
    histories: FxHashMap<Unit, usize>,
}

impl<'a> Recorder<'a> {
    pub fn new(report: &'a mut InputReport, printing: PrintOptions<'a>, module: &Module) -> Self {
        let mut recorder = Self { report, printing, histories: FxHashMap::default() };
        let defined = module
            .functions()
            .filter(|(_, body)| body.body_block(body.root()).is_some())
            .map(|(op, _)| Some(op));
        let units: Vec<Unit> = defined.chain([None]).collect();
        for (unit, version) in recorder.versions(module, &units) {
            recorder.history(module, unit).initial = Some(version);
        }
        recorder
    }

    fn versions(&self, module: &Module, units: &[Unit]) -> Vec<(Unit, Version)> {
        let version = |&unit: &Unit| {
            let body = unit.map_or(Some(module.top()), |op| module.function(op))?;
            let text = String::from_utf8_lossy(&text::print_body(module, body, &self.printing)).into_owned();
            Some((unit, Version { text, cfg: control_flow(body) }))
        };
        units.par_iter().filter_map(version).collect()
    }

    fn history(&mut self, module: &Module, unit: Unit) -> &mut History {
        let functions = &mut self.report.functions;
        let index = *self.histories.entry(unit).or_insert_with(|| {
            let name =
                unit.map(|op| module.top().symbol_name(op).map(|name| name.to_string()).unwrap_or_default());
            functions.push(History { name, initial: None, visits: Vec::new() });
            functions.len() - 1
        });
        &mut functions[index]
    }

    /// What the present step did to a unit.
    fn visit(&mut self, module: &Module, unit: Unit) -> &mut Visit {
        let step = self.report.steps.len();
        let visits = &mut self.history(module, unit).visits;
        if visits.last().is_none_or(|last| last.step != step) {
            visits.push(Visit { step, ..Visit::default() });
        }
        visits.last_mut().expect("one was just added")
    }
}

impl Observer for Recorder<'_> {
    fn after(&mut self, pass: PlannedPass, module: &Module, run: &PassRun) -> Result<(), Halt> {
        let mut step = Step {
            pass: pass.info.name.clone(),
            plugin: pass.step.library.title(),
            seconds: run.time.as_secs_f64(),
            counters: Default::default(),
        };
        run.function_times
            .iter()
            .for_each(|&(op, time)| self.visit(module, Some(op)).seconds = time.as_secs_f64());
        for (unit, name, amount) in run.counters.iter().filter(|(_, _, amount)| *amount > 0) {
            for total in [
                step.counters.entry(name.clone()).or_default(),
                self.visit(module, *unit).counters.entry(name.clone()).or_default(),
            ] {
                *total = total.saturating_add(*amount);
            }
        }
        run.graphs.iter().for_each(|(unit, graph)| {
            self.visit(module, *unit).graphs.push((graph.title.clone(), graph.dot.clone()))
        });
        for (unit, version) in self.versions(module, &run.changed) {
            self.visit(module, unit).after = Some(version);
        }
        for unit in self
            .histories
            .keys()
            .copied()
            .filter(|unit| unit.is_some_and(|op| module.top().is_erased(op)))
            .collect::<Vec<_>>()
        {
            self.visit(module, unit).erased = true;
            self.histories.remove(&unit);
        }
        self.report.steps.push(step);
        Ok(())
    }
}

/// The graph of the blocks of a function's own region.
fn control_flow(body: &Body) -> Option<String> {
    let cfg = Some(Cfg::of(body, *body.regions(body.root()).first()?)).filter(|cfg| cfg.blocks.len() > 1)?;
    let mut dot = String::from("digraph {\n");
    for (node, &block) in cfg.blocks.iter().enumerate() {
        let name = body.block_name(block).map_or_else(
            || format!("bb{node}"),
            |name| String::from_utf8_lossy(name).replace('\\', "\\\\").replace('"', "\\\""),
        );
        let _ = writeln!(dot, "  b{node} [label=\"{name}\\n{} operations\"];", body.ops(block).count());
    }
    cfg.successors.pairs().for_each(|(from, to)| _ = writeln!(dot, "  b{from} -> b{to};"));
    Some(dot + "}\n")
}
