//! `dynpass-boundary FILE RUNS` prints the seconds that cse takes as a plugin, and those that it takes linked in.
//!
//! Linked in, the pass is optimised together with the host, and reads types and attributes without a call.
#![allow(unsafe_code)]

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use dynpass_engine::plugins::SearchPaths;
use dynpass_engine::{Catalog, Halt, Job, Observer, PassRun, Pipeline, Plan, PlannedPass, Source, text};
use dynpass_ir::Module;

/// The time of the passes alone, without reading, verifying and printing.
#[derive(Default)]
struct Stopwatch(Duration);

impl Observer for Stopwatch {
    fn after(&mut self, _: PlannedPass, _: &Module, run: &PassRun) -> Result<(), Halt> {
        self.0 += run.time;
        Ok(())
    }
}

/// The plan that loads cse, and the one that has it linked in.
fn plans() -> Result<[Plan; 2]> {
    let loaded =
        Pipeline::from_list("cse", &Catalog::discover(&SearchPaths::default(), dynpass::STANDARD_PLUGINS)?)?;
    let mut linked = loaded.clone();
    // SAFETY: the SDK made this entry point.
    linked.passes[0].library =
        Arc::new(unsafe { loaded.passes[0].library.linked(linked_cse::dynpass_plugin) });
    Ok([Plan::new(loaded, &[])?, Plan::new(linked, &[])?])
}

/// The time of one run, and what it prints.
fn run(plan: &Plan, source: &Source) -> Result<(Duration, Vec<u8>)> {
    let (mut module, mut stopwatch) = (text::read(source, plan.registry())?, Stopwatch::default());
    plan.run(&mut module, Job::default(), &mut stopwatch).map_err(|halt| anyhow!("{halt:?}"))?;
    let mut printed = Vec::new();
    text::print(&module, &text::PrintOptions::default(), &mut printed)?;
    Ok((stopwatch.0, printed))
}

/// The shortest time of each plan. They take turns, so that a busy machine slows both.
fn measure(source: &Source, runs: u32) -> Result<[Duration; 2]> {
    let ([loaded, linked], mut best) = (plans()?, [Duration::MAX; 2]);
    dynpass_engine::thread_pool(None)?.install(|| {
        for _ in 0..runs {
            let (across, within) = (run(&loaded, source)?, run(&linked, source)?);
            ensure!(across.1 == within.1, "the two give different results");
            best = [best[0].min(across.0), best[1].min(within.0)];
        }
        Ok(best)
    })
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, runs] = arguments.as_array().context("usage: dynpass-boundary FILE RUNS")?;
    let [loaded, linked] = measure(&Source::open(Path::new(file))?, runs.parse()?)?;
    println!("{} {}", loaded.as_secs_f64(), linked.as_secs_f64());
    Ok(())
}

#[test]
fn the_pass_does_the_same_loaded_and_linked() {
    let square = "func.func @f(%x: i32) -> (i32, i32) {
      %a = arith.muli %x, %x : i32
      %b = arith.muli %x, %x : i32
      return %a, %b : i32, i32
    }";
    for plan in plans().unwrap() {
        let (_, printed) = run(&plan, &Source::new("in.mlir", square)).unwrap();
        assert_eq!(String::from_utf8(printed).unwrap().matches("arith.muli").count(), 1);
    }
}
