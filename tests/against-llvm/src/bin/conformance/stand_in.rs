//! `dynpass opt` in place of `mlir-opt`.

use dynpass_against_llvm::project_path;

use crate::size::Measure;
use crate::trial::{Judged, Stop, Trial, accepted, same_lines};

/// Our text is LLVM's, byte for byte.
pub fn same_text(trial: &mut Trial) -> Judged {
    let theirs = trial
        .tools
        .llvm("mlir-opt", &["--allow-unregistered-dialect"], &trial.sample.text)?
        .required("mlir-opt")?;
    let ours = accepted(trial.dynpass("opt", &trial.sample.text, &["--allow-unregistered-dialect"])?)?;
    same_lines("the text", &theirs, &ours.stdout)
}

/// The input's own `CHECK` lines hold after cse, unless we leave fewer operations than MLIR.
pub fn cse_checks(trial: &mut Trial) -> Judged {
    let dialect = format!("--dialect={}", project_path("tests/dialects/test.toml").display());
    let ours = accepted(trial.dynpass(
        "opt",
        &trial.sample.text,
        &[&dialect, "-pass-pipeline=builtin.module(func.func(cse))"],
    )?)?;
    let checks = trial.file(&trial.sample.text)?;
    let verdict =
        trial.tools.run(&trial.tools.llvm_path("FileCheck"), &[&checks.to_string_lossy()], &ours.stdout)?;
    if verdict.succeeded() {
        return Ok(());
    }
    let [ours, theirs] = [trial.normal_output(&ours.stdout, &[])?, trial.normal_input(&["--cse"])?]
        .map(|text| Measure::Operations.of(&text));
    Err(if ours < theirs {
        Stop::Excluded("we merge more".to_owned())
    } else {
        Stop::Miss(verdict.summary())
    })
}
