//! `dynpass reduce`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Context;
use clap::{ArgGroup, Args};
use dynpass_engine::text::{self, PrintOptions};
use dynpass_engine::{Error, ErrorKind, Pipeline, Plan, headline};
use dynpass_ir::Module;

use super::console::{self, Outcome};
use super::output::Destination;
use super::run::MISMATCH;
use super::run::files::Input;
use super::shared::{DialectFlags, PipelineFlags, PluginFlags, seconds};
use super::subprocess;
use super::supervised::{self, Cast};

const EXAMPLES: &str = "Examples:
  dynpass reduce big.mlir --test 'grep -q arith.divsi' -o small.mlir
  dynpass reduce big.mlir --passes my-pass --plugin libmy_pass.so -o small.mlir";

/// Shrink an input while a command still succeeds on it, or while a pipeline still goes wrong
#[derive(Args)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("judge").required(true).args(["test", "pipeline", "passes"])))]
pub struct Arguments {
    /// The input
    file: PathBuf,
    /// A shell command that exits with 0 while the input is interesting. The file is `{}`, `"$1"`, or else added at its end
    #[arg(long, value_name = "COMMAND")]
    test: Option<String>,
    /// Where the best result so far is kept [default: standard output, at the end]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// How long the command, or a pass, may take on a candidate [default: ten times the first try, and a second]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    pipeline: PipelineFlags,
    #[command(flatten)]
    plugins: PluginFlags,
    #[command(flatten)]
    dialects: DialectFlags,
}

pub fn main(arguments: &Arguments) -> Outcome {
    let catalog = arguments.plugins.catalog()?;
    let pipeline = if arguments.test.is_some() {
        Pipeline::from_list("", &catalog)?
    } else {
        arguments.pipeline.resolve(&catalog)?
    };
    let scratch = tempfile::Builder::new()
        .prefix("dynpass-reduce-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    let destination = Destination::new(arguments.output.as_deref());
    // A file can be replaced at each step. Anything else gets the last result, from this process.
    let best = Some(destination.clone())
        .filter(Destination::is_replaceable)
        .unwrap_or_else(|| Destination::Path(scratch.path().join("best")));
    let conclude = || {
        best.discard_unfinished();
        let delivered = std::fs::read(scratch.path().join("best"))
            .map_or(Ok(()), |text| destination.write(|out| out.write_all(&text)));
        std::fs::remove_dir_all(scratch.path()).ok();
        delivered
    };
    let work = || {
        dynpass_engine::thread_pool(None)?.install(|| {
            search(
                arguments,
                &Plan::new(pipeline.clone(), &arguments.dialects.dialects)?,
                scratch.path(),
                &best,
            )
        })
    };
    match supervised::in_child(None, work, || _ = console::conclude(conclude().map(|()| 0)))? {
        Ok(code) => conclude().map(|()| code),
        Err(crash) => {
            console::say(&headline(
                "dynpass",
                "error",
                &Cast { libraries: pipeline.libraries(), passes: &pipeline.passes }.describe(&crash),
            ));
            Ok(ErrorKind::Fault as u8)
        }
    }
}

impl Arguments {
    /// What makes the file interesting, if anything does. A candidate must be interesting in the same way.
    fn interest(
        &self,
        file: &Path,
        scratch: &Path,
        limit: Option<Duration>,
    ) -> anyhow::Result<Option<String>> {
        if let Some(test) = &self.test {
            let script = if test.contains("{}") || test.contains("$1") {
                test.replace("{}", "\"$1\"")
            } else {
                format!("{test} \"$1\"")
            };
            let ended = subprocess::run(Command::new("sh").args(["-c", &script, "sh"]).arg(file), limit)?;
            return Ok((ended.code == Some(0)).then(String::new));
        }
        let faults = tempfile::tempdir_in(scratch)?;
        let mut run = subprocess::dynpass(faults.path())?;
        run.arg("run").arg(file).args(["--validate", "-o", "/dev/null"]);
        let paths = [
            ("--plugin", &self.plugins.files),
            ("--plugin-dir", &self.plugins.directories),
            ("--dialect", &self.dialects.dialects),
        ];
        paths.iter().for_each(|(flag, paths)| paths.iter().for_each(|path| _ = run.arg(flag).arg(path)));
        self.pipeline.pipeline.iter().for_each(|path| _ = run.arg("-p").arg(path));
        run.args(self.pipeline.passes.iter().map(|list| format!("--passes={list}")));
        run.args(self.timeout.map(|limit| format!("--timeout={}", limit.as_secs_f64())));
        let ended = subprocess::run(&mut run, limit.filter(|_| self.timeout.is_none()))?;
        let is_wrong = ended.code == Some(ErrorKind::Fault as i32) || ended.stderr.contains(MISMATCH);
        let culprit = ended.stderr.split_once("error: pass `").and_then(|(_, rest)| rest.split('`').next());
        Ok(culprit.filter(|_| is_wrong).map(|pass| format!("{pass} {:?}", ended.code)))
    }
}

fn search(arguments: &Arguments, plan: &Plan, scratch: &Path, best: &Destination) -> Outcome {
    let source = Input::new(Some(&arguments.file), Destination::Standard)?.read()?;
    let module = match text::read(&source, plan.registry()) {
        Ok(module) => module,
        Err(diagnostic) => {
            console::say(&source.render(&diagnostic));
            return Ok(ErrorKind::Input as u8);
        }
    };
    let (file, start) =
        (scratch.join("candidate").with_extension(text::extension(module.format)), Instant::now());
    std::fs::write(&file, &source.bytes)?;
    let dull = if arguments.test.is_some() {
        "the command does not exit with 0"
    } else {
        "the pipeline neither faults nor fails validation"
    };
    let wanted = arguments
        .interest(&file, scratch, arguments.timeout)?
        .ok_or_else(|| Error::input(format!("there is nothing to keep: {dull} on {}", source.name)))?;
    let limit = arguments.timeout.unwrap_or(start.elapsed() * 10 + Duration::from_secs(1));
    best.write(|out| out.write_all(&source.bytes))?;

    let line_count = |text: &[u8]| text.trim_ascii_end().split(|&byte| byte == b'\n').count();
    let (original, mut tests) = (line_count(&source.bytes), 0);
    let (mut lines, mut told) = (original, Instant::now());
    dynpass_reduce::reduce(module, plan.registry(), |candidate: &Module| {
        if text::verify(candidate).is_err() {
            return Ok(false);
        }
        let mut printed = Vec::new();
        text::print(candidate, &PrintOptions::default(), &mut printed)?;
        std::fs::write(&file, &printed)?;
        tests += 1;
        let is_interesting = arguments.interest(&file, scratch, Some(limit))?.as_ref() == Some(&wanted);
        if is_interesting {
            best.write(|out| out.write_all(&printed))?;
            lines = line_count(&printed);
        }
        if told.elapsed() > Duration::from_secs(1) {
            console::note(&format!("{lines} lines after {tests} tests"));
            told = Instant::now();
        }
        anyhow::Ok(is_interesting)
    })?;
    console::note(&format!("reduced {original} lines to {lines}, in {tests} tests"));
    Ok(0)
}
