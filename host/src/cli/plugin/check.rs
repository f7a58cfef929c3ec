//! `dynpass plugin check`: tries a plugin's passes, each run in a process of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use dynpass_engine::ErrorKind;
use dynpass_engine::plugins::Library;
use dynpass_generate::Family;

use crate::cli::console::{self, Outcome};
use crate::cli::run::MISMATCH;
use crate::cli::subprocess::{self, Ended};
use crate::cli::supervised::{self, Cast};

/// The number of random programs of each family.
const PROGRAMS: u64 = 10;
const THREADED_RUNS: usize = 3;

const BUNDLED: [(&str, &str); 3] = [
    ("kernel.mlir", include_str!("../../../../examples/kernel.mlir")),
    ("corners.mlir", include_str!("../../../samples/corners.mlir")),
    ("corners.ll", include_str!("../../../samples/corners.ll")),
];

/// Why a check failed, if it did.
type Finding = Result<(), String>;

struct Checker<'a> {
    library: &'a Path,
    timeout: Duration,
    scratch: &'a Path,
    inputs: Vec<PathBuf>,
    has_failed: bool,
}

pub fn main(path: &Path, timeout: Duration) -> Outcome {
    let library = Arc::new(Library::open(path)?);
    let scratch = tempfile::Builder::new()
        .prefix("dynpass-check-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    let random = Family::ALL.map(|family| {
        (format!("random-{}.{}", family.name(), family.extension()), family.batch(0..PROGRAMS))
    });
    let mut checker =
        Checker { library: path, timeout, scratch: scratch.path(), inputs: Vec::new(), has_failed: false };
    for (name, text) in
        BUNDLED.map(|(name, text)| (name.to_owned(), text.to_owned())).into_iter().chain(random)
    {
        std::fs::write(scratch.path().join(&name), text)?;
        checker.inputs.push(scratch.path().join(name));
    }

    match supervised::in_child(
        Some(timeout),
        || metadata(&library),
        || _ = std::fs::remove_dir_all(scratch.path()),
    )? {
        Ok(code) if code == ErrorKind::Usage as u8 => return Ok(code),
        Ok(code) => checker.has_failed = code != 0,
        Err(crash) => {
            line("ABI", &Err(Cast { libraries: vec![&library], passes: &[] }.describe(&crash)))?;
            return Ok(ErrorKind::Input as u8);
        }
    }
    library.records.passes.iter().try_for_each(|pass| checker.pass(pass))?;
    if checker.has_failed {
        console::note(&format!("the inputs are kept in {}", scratch.keep().display()));
        return Ok(ErrorKind::Input as u8);
    }
    Ok(0)
}

fn line(check: &str, finding: &Finding) -> Outcome {
    console::answer(&match finding {
        Ok(()) => format!("ok    {check}\n"),
        Err(reason) => format!(
            "FAIL  {check}\n{}",
            reason.lines().map(|line| format!("      {line}\n")).collect::<String>()
        ),
    })
}

/// Loads the plugin, in a child, and reports on what it says about itself.
fn metadata(library: &Library) -> Outcome {
    let plugin = library.load_noted(0)?;
    line(&format!("ABI: {}, level {}", library.title(), library.records.level), &Ok(()))?;
    let mut gaps = Vec::from_iter(
        (plugin.passes.is_empty() && plugin.dialects.is_empty())
            .then(|| "it has no pass and no dialect".to_owned()),
    );
    for pass in &plugin.passes {
        gaps.extend(pass.summary().is_empty().then(|| format!("pass `{}` has no summary", pass.name)));
        gaps.extend(pass.phases().is_empty().then(|| format!("pass `{}` has no phase", pass.name)));
    }
    line("metadata", &if gaps.is_empty() { Ok(()) } else { Err(gaps.join("\n")) })?;
    Ok(if gaps.is_empty() { 0 } else { ErrorKind::Input as u8 })
}

impl Checker<'_> {
    /// Runs one pass on one input, and returns how that ended, with what it wrote.
    fn run(&self, pass: &str, input: &Path, flag: &str) -> anyhow::Result<(Ended, Option<Vec<u8>>)> {
        let (output, mut command) = (self.scratch.join("output"), subprocess::dynpass(self.scratch)?);
        std::fs::remove_file(&output).ok();
        command.arg("run").arg(input).arg("-o").arg(&output).arg("--plugin").arg(self.library);
        command.args([
            format!("--passes={pass}"),
            format!("--timeout={}", self.timeout.as_secs_f64()),
            flag.to_owned(),
        ]);
        Ok((subprocess::run(&mut command, None)?, std::fs::read(output).ok()))
    }

    fn pass(&mut self, pass: &str) -> anyhow::Result<()> {
        let mut findings = ["valid output", "determinism", "thread safety", "validation"]
            .map(|check| (check, Finding::Ok(())));
        for input in &self.inputs {
            let (first, output) = self.run(pass, input, "--threads=1")?;
            // Exit code 1 is the pass's own error diagnostic, which a lint may well give.
            if !matches!(first.code, Some(0 | 1)) {
                findings[0].1 = Err(first.stderr);
                findings[1..].iter_mut().for_each(|(_, finding)| {
                    *finding = Err("not checked, since the pass goes wrong".to_owned())
                });
                break;
            }
            let repeat = |flag: &str| {
                let (again, again_output) = self.run(pass, input, flag)?;
                let is_same =
                    (again.code, &again.stderr, &again_output) == (first.code, &first.stderr, &output);
                anyhow::Ok(if is_same {
                    Ok(())
                } else {
                    Err(format!(
                        "another run on {}, with {flag}, gave another result\n{}",
                        input.display(),
                        again.stderr
                    ))
                })
            };
            let threaded =
                (0..THREADED_RUNS).map(|_| repeat("--threads=8")).collect::<anyhow::Result<Finding>>()?;
            let (validated, _) = self.run(pass, input, "--validate")?;
            let is_valid = validated.code == first.code && !validated.stderr.contains(MISMATCH);
            let outcomes =
                [repeat("--threads=1")?, threaded, if is_valid { Ok(()) } else { Err(validated.stderr) }];
            findings[1..]
                .iter_mut()
                .zip(outcomes)
                .for_each(|((_, finding), outcome)| *finding = finding.clone().and(outcome));
        }
        self.has_failed |= findings.iter().any(|(_, finding)| finding.is_err());
        findings.iter().try_for_each(|(check, finding)| line(&format!("{pass}: {check}"), finding).map(drop))
    }
}
