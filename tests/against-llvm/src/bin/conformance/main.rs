//! Judges a dynpass binary against LLVM 22. `docs/testing.md` describes the checks.

mod behaviour;
mod checks;
mod diagnostics;
mod report;
mod same_module;
mod samples;
mod size;
mod stand_in;
mod trial;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use dynpass_against_llvm::{Selection, Tools, exit_code};
use rayon::prelude::*;

use checks::{CHECKS, Check};
use report::Report;

/// Judges a dynpass binary against LLVM 22.
#[derive(Parser)]
struct Options {
    /// A folder of public test files; without it the corpus checks are skipped
    corpus: Option<PathBuf>,
    /// The binary to judge
    #[arg(long, value_name = "PATH")]
    dynpass: PathBuf,
    /// Run only the checks whose names hold one of these words
    #[arg(long, value_name = "CHECK,...", value_delimiter = ',')]
    only: Vec<String>,
    /// How many programs each generated check takes
    #[arg(long, value_name = "N", conflicts_with = "full", value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
    /// Use the large counts
    #[arg(long)]
    full: bool,
    /// List every miss, note and excluded input
    #[arg(long)]
    verbose: bool,
    /// Where to keep the inputs that fail [default: `failures` in the cache]
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Where to keep LLVM's answers [default: in the temporary directory]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// How many inputs to judge at a time
    #[arg(long, value_name = "N", default_value_t = 2)]
    threads: usize,
}

fn main() -> ExitCode {
    exit_code(run(&Options::parse()))
}

fn run(options: &Options) -> Result<bool> {
    let names: Vec<_> = CHECKS.iter().map(|check| check.name).collect();
    let selection = Selection::new(options.only.clone(), &names)?;
    let tools = Tools::find(&options.dynpass, options.cache.as_deref())?;
    if let Some(corpus) = &options.corpus {
        corpus.read_dir().with_context(|| format!("cannot open the corpus {}", corpus.display()))?;
    }
    rayon::ThreadPoolBuilder::new().num_threads(options.threads).build_global()?;

    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for check in CHECKS.iter().filter(|check| selection.contains(check.name)) {
        if check.source.needs_corpus() && options.corpus.is_none() {
            println!("SKIP  {:28} no corpus was given", check.name);
            skipped += 1;
        } else if run_check(check, &tools, options).with_context(|| format!("in {}", check.name))? {
            passed += 1;
        } else {
            failed += 1;
        }
    }
    if skipped > 0 {
        println!("WARNING: {skipped} checks were SKIPPED; give a corpus folder to run them");
    }
    println!("{passed} passed, {failed} failed");
    Ok(failed == 0 && passed > 0)
}

fn run_check(check: &Check, tools: &Tools, options: &Options) -> Result<bool> {
    let start = Instant::now();
    let count = |[quick, full]: [u32; 2]| options.count.unwrap_or(if options.full { full } else { quick });
    let samples = check.source.samples(tools, options.corpus.as_deref(), count)?;
    let findings = samples.par_iter().with_max_len(1).map(|sample| trial::judge(tools, sample, check.judge));
    let findings = findings.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    let report = Report { check, findings };
    println!("{} ({:.0} s)", report.headline(), start.elapsed().as_secs_f64());
    let keep = options.keep.clone().unwrap_or_else(|| tools.cache_directory().join("failures"));
    report.print_details(&tools.dynpass, &keep, options.verbose)?;
    Ok(report.passed())
}
