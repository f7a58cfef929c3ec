//! The tables: speed against LLVM, threads, the cost of the plugin boundary, and growth.

use std::path::PathBuf;

use anyhow::Result;
use dynpass_against_llvm::{Selection, Tools};

use crate::chart::Bar;
use crate::inputs::{self, Input, Row, SPEED};
use crate::measure::{self, Cost};

/// What ten times the size may cost, in time and in memory.
const GROWTH_LIMIT: f64 = 15.0;
/// The row on which two threads must be this many times as fast as one.
const SCALING: (&str, f64) = ("cse-wide", 1.6);
/// How much longer a pass may take as a plugin than linked in.
const BOUNDARY_LIMIT: f64 = 1.1;

fn workloads() -> impl Iterator<Item = Row> {
    SPEED.into_iter().filter(|row| matches!(row.input, Input::Workload(_)))
}

fn cse_workloads() -> impl Iterator<Item = Row> {
    workloads().filter(|row| row.passes == "cse")
}

pub fn row_names() -> Vec<String> {
    let speed = SPEED.into_iter().map(|row| format!("speed-{}", row.name));
    let threads = workloads().map(|row| format!("threads-{}", row.name));
    let boundary = cse_workloads().map(|row| format!("boundary-{}", row.name));
    speed
        .chain(threads)
        .chain(boundary)
        .chain(inputs::scalable().map(|row| format!("growth-{}", row.name)))
        .collect()
}

pub struct Bench {
    pub tools: Tools,
    pub selection: Selection,
    pub corpus: Option<PathBuf>,
    pub runs: u32,
    pub shrink: usize,
    pub met: usize,
    pub missed: usize,
}

/// The cells of a row after its first, and whether it meets its target.
type Measured = Result<(Vec<String>, bool)>;

fn time(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", seconds * 1000.0) } else { format!("{seconds:.2} s") }
}

fn memory(cost: Cost) -> String {
    format!("{:.0} MiB", cost.mebibytes)
}

impl Bench {
    /// Prints the chosen rows as they are measured. One that cannot be measured is a miss.
    fn table(
        &mut self,
        name: &str,
        columns: &str,
        rows: impl Iterator<Item = Row>,
        mut measure: impl FnMut(&Self, &Row) -> Measured,
    ) {
        let rows: Vec<_> =
            rows.filter(|row| self.selection.contains(&format!("{name}-{}", row.name))).collect();
        if rows.is_empty() {
            return;
        }
        let width = columns.split('|').count();
        println!("| Input | {columns} | Target |\n|---|{}---|", "--:|".repeat(width));
        for row in rows {
            let (cells, verdict) = if matches!(row.input, Input::Models) && self.corpus.is_none() {
                (vec![String::new(); width], "**SKIPPED**: no `--corpus`")
            } else {
                let (cells, met) = measure(self, &row).unwrap_or_else(|error| {
                    eprintln!("error: {name}-{}: {error:#}", row.name);
                    (vec!["failed".to_owned(); width], false)
                });
                *if met { &mut self.met } else { &mut self.missed } += 1;
                (cells, if met { "met" } else { "**missed**" })
            };
            println!("| {} | {} | {verdict} |", row.label(self.shrink), cells.join(" | "));
        }
        println!();
    }

    fn write_inputs(&self, row: &Row, divisor: usize) -> Result<Vec<PathBuf>> {
        let texts = row.texts(&self.tools, self.corpus.as_deref(), self.shrink * divisor)?;
        let write = |(number, text)| {
            let path = self.tools.scratch().join(format!("input{number}.{}", row.extension()));
            std::fs::write(&path, text)?;
            Ok(path)
        };
        texts.into_iter().enumerate().map(write).collect()
    }

    fn output(&self) -> PathBuf {
        self.tools.scratch().join("output")
    }

    /// The total time and the highest peak of a program on each input.
    fn cost(&self, program: &std::path::Path, arguments: &[&str], inputs: &[PathBuf]) -> Result<Cost> {
        inputs.iter().try_fold(Cost::default(), |total, input| {
            let mut command = vec![program.display().to_string()];
            command.extend(arguments.iter().map(|&argument| argument.to_owned()));
            command.extend([
                input.display().to_string(),
                "-o".to_owned(),
                self.output().display().to_string(),
            ]);
            let Cost { seconds, mebibytes } = measure::cost(&self.tools, &command, self.runs)?;
            Ok(Cost { seconds: total.seconds + seconds, mebibytes: total.mebibytes.max(mebibytes) })
        })
    }

    fn our_cost(&self, row: &Row, options: &[&str], inputs: &[PathBuf]) -> Result<Cost> {
        self.cost(&self.tools.dynpass, &[&["run", "--passes", row.passes], options].concat(), inputs)
    }

    pub fn speed(&mut self) -> Vec<Bar> {
        let mut bars = Vec::new();
        let columns = "Against | LLVM | dynpass | Faster by | LLVM's memory | dynpass's memory | Share";
        self.table("speed", columns, SPEED.into_iter(), |bench, row| {
            let inputs = bench.write_inputs(row, 1)?;
            let ours = bench.our_cost(row, &[], &inputs)?;
            let theirs = bench.cost(&bench.tools.llvm_path(row.against[0]), &row.against[1..], &inputs)?;
            let (faster, leaner) = (theirs.seconds / ours.seconds, theirs.mebibytes / ours.mebibytes);
            bars.push(Bar { label: row.label(bench.shrink), factor: faster });
            let memory_target = row.leaner.map(|target| format!(" (at most 1/{target})")).unwrap_or_default();
            let cells = vec![
                format!("`{}`", row.against.join(" ")),
                time(theirs.seconds),
                time(ours.seconds),
                format!("{faster:.1}× (at least {}×)", row.faster),
                memory(theirs),
                memory(ours),
                format!("1/{leaner:.1}{memory_target}"),
            ];
            Ok((cells, faster >= row.faster && row.leaner.is_none_or(|target| leaner >= target)))
        });
        bars
    }

    pub fn threads(&mut self) {
        let columns = "1 thread | 2 threads | Faster by | Output on 1 and 8 threads";
        self.table("threads", columns, workloads(), |bench, row| {
            let inputs = bench.write_inputs(row, 1)?;
            let run = |threads| -> Result<_> {
                let cost = bench.our_cost(row, &["--threads", threads], &inputs)?;
                Ok((cost.seconds, std::fs::read(bench.output())?))
            };
            let ((one, first), (two, second), (_, eighth)) = (run("1")?, run("2")?, run("8")?);
            let identical = first == second && first == eighth;
            let target = (row.name == SCALING.0).then_some(SCALING.1);
            let wanted = target.map(|target| format!(" (at least {target}×)")).unwrap_or_default();
            let sameness = if identical { "identical" } else { "**different**" };
            let cells = vec![time(one), time(two), format!("{:.2}×{wanted}", one / two), sameness.to_owned()];
            Ok((cells, identical && target.is_none_or(|target| one / two >= target)))
        });
    }

    pub fn boundary(&mut self) {
        self.table("boundary", "cse as a plugin | cse linked in | Ratio", cse_workloads(), |bench, row| {
            let [loaded, linked] = measure::boundary(&bench.write_inputs(row, 1)?[0], 10 * bench.runs)?;
            let ratio = loaded / linked;
            Ok((
                vec![time(loaded), time(linked), format!("{ratio:.2} (at most {BOUNDARY_LIMIT})")],
                ratio <= BOUNDARY_LIMIT,
            ))
        });
    }

    pub fn growth(&mut self) {
        let columns = format!(
            "Time at a tenth | Time | Growth (at most {GROWTH_LIMIT}×) | Memory at a tenth | Memory | Growth"
        );
        self.table("growth", &columns, inputs::scalable(), |bench, row| {
            let small = bench.our_cost(row, &[], &bench.write_inputs(row, 10)?)?;
            let large = bench.our_cost(row, &[], &bench.write_inputs(row, 1)?)?;
            let (slower, larger) = (large.seconds / small.seconds, large.mebibytes / small.mebibytes);
            let cells = vec![
                time(small.seconds),
                time(large.seconds),
                format!("{slower:.1}×"),
                memory(small),
                memory(large),
                format!("{larger:.1}×"),
            ];
            Ok((cells, slower.max(larger) <= GROWTH_LIMIT))
        });
    }
}
