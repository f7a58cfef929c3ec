//! One input before one judge.

use anyhow::Result;
use dynpass_against_llvm::{Ending, Output, Tools, project_path};

use crate::samples::Sample;

/// Why an input did not simply pass.
pub enum Stop {
    /// It says nothing about dynpass, and does not count.
    Excluded(String),
    /// dynpass refused it or did less than LLVM, which a check may allow for a share of inputs.
    Miss(String),
    /// dynpass crashed or was wrong, which no check allows.
    Fault(String),
    /// The check itself cannot go on.
    Broken(anyhow::Error),
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Stop::Broken(error)
    }
}

pub type Judged<T = ()> = Result<T, Stop>;
pub type Judge = fn(&mut Trial) -> Judged;

/// A run of dynpass, kept so that a failure can be shown again.
pub struct Invocation {
    pub subcommand: &'static str,
    pub input: String,
    pub extension: &'static str,
    pub options: Vec<String>,
}

pub struct Trial<'a> {
    pub tools: &'a Tools,
    pub sample: &'a Sample,
    /// Something that passes but deserves a look.
    pub note: Option<String>,
    last: Option<Invocation>,
}

pub struct Finding {
    pub name: String,
    pub stop: Option<Stop>,
    pub note: Option<String>,
    pub last: Option<Invocation>,
}

/// Judges a sample. A batch that passes speaks for its parts; otherwise each is judged alone.
pub fn judge(tools: &Tools, sample: &Sample, method: Judge) -> Result<Vec<Finding>> {
    let whole = judge_alone(tools, sample, method)?;
    if sample.parts.is_empty() {
        return Ok(vec![whole]);
    }
    if whole.stop.is_none() {
        let passed = |part: &Sample| Finding { name: part.name.clone(), stop: None, note: None, last: None };
        return Ok(sample.parts.iter().map(passed).collect());
    }
    let parts = sample.parts.iter().map(|part| judge_alone(tools, part, method));
    let mut findings = parts.collect::<Result<Vec<_>>>()?;
    if findings.iter().all(|finding| finding.stop.is_none()) {
        findings.push(whole);
    }
    Ok(findings)
}

fn judge_alone(tools: &Tools, sample: &Sample, method: Judge) -> Result<Finding> {
    let mut trial = Trial { tools, sample, note: None, last: None };
    match method(&mut trial).err() {
        Some(Stop::Broken(error)) => Err(error.context(format!("on {}", sample.name))),
        stop => {
            let last = trial.last.filter(|_| stop.is_some() || trial.note.is_some());
            Ok(Finding { name: sample.name.clone(), stop, note: trial.note, last })
        }
    }
}

impl Trial<'_> {
    pub fn is_mlir(&self) -> bool {
        self.sample.extension == "mlir"
    }

    /// Runs `dynpass SUBCOMMAND FILE OPTIONS` on a file that holds `input`.
    pub fn dynpass(&mut self, subcommand: &'static str, input: &str, options: &[&str]) -> Result<Output> {
        let extension = self.sample.extension;
        let file = self.file(input)?;
        let path = file.to_string_lossy();
        let arguments = [&[subcommand, &path], options].concat();
        let mut output = self.tools.run(&self.tools.dynpass, &arguments, "")?;
        output.stderr = output.stderr.replace(&*path, "input");
        let options = options.iter().map(|&option| option.to_owned()).collect();
        self.last = Some(Invocation { subcommand, input: input.to_owned(), extension, options });
        Ok(output)
    }

    /// A temporary file in the sample's format.
    pub fn file(&self, text: &str) -> Result<tempfile::TempPath> {
        let suffix = format!(".{}", self.sample.extension);
        let path = tempfile::NamedTempFile::with_suffix_in(suffix, self.tools.scratch())?.into_temp_path();
        std::fs::write(&path, text)?;
        Ok(path)
    }

    /// Runs passes on the sample, describing MLIR's test operations if it has any.
    pub fn run_passes(&mut self, passes: &str, options: &[&str]) -> Judged<Output> {
        let dialect = project_path("tests/dialects/test.toml");
        let dialect = dialect.to_string_lossy();
        let mut options = [&["--passes", passes], options].concat();
        if self.sample.uses_test_operations() {
            options.extend(["--dialect", &dialect]);
        }
        let output = self.dynpass("run", &self.sample.text, &options)?;
        accepted(output)
    }

    /// The text that LLVM prints for a module, which is the same for equal modules.
    pub fn normal_form(&self, text: &str, flags: &[&str]) -> Result<Output> {
        if self.is_mlir() {
            let common = ["--allow-unregistered-dialect", "--mlir-print-op-generic"];
            self.tools.llvm("mlir-opt", &[&common, flags].concat(), text)
        } else {
            self.tools.llvm("opt", &[&["-S"], flags].concat(), text)
        }
    }

    /// The normal form of the sample, after `flags`. What LLVM refuses is excluded.
    pub fn normal_input(&self, flags: &[&str]) -> Judged<String> {
        let output = self.normal_form(&self.sample.text, flags)?;
        if !output.succeeded() {
            return Err(Stop::Excluded(format!("LLVM fails on it: {}", output.summary())));
        }
        Ok(output.stdout)
    }

    /// The normal form of what dynpass wrote, which LLVM must accept.
    pub fn normal_output(&self, text: &str, flags: &[&str]) -> Judged<String> {
        let output = self.normal_form(text, flags)?;
        if !output.succeeded() {
            return Err(Stop::Fault(format!("LLVM refuses our output: {}", output.summary())));
        }
        Ok(output.stdout)
    }
}

/// Exit 1 is a refusal. Any other failure is a fault.
pub fn accepted(output: Output) -> Judged<Output> {
    match output.ending {
        Ending::Exit(0) => Ok(output),
        Ending::Exit(1) => Err(Stop::Miss(format!("refused, {}", output.summary()))),
        _ => Err(Stop::Fault(output.summary())),
    }
}

/// For an input that does not count: it may be refused, but a fault is still a fault.
pub fn excuse<T>(judged: Judged<T>, reason: &str) -> Stop {
    match judged {
        Ok(_) | Err(Stop::Miss(_)) => Stop::Excluded(reason.to_owned()),
        Err(stop) => stop,
    }
}

/// Fails with the first line at which two texts differ.
pub fn same_lines(what: &str, expected: &str, actual: &str) -> Judged {
    let lines = |text| str::lines(text).chain(["(the end)"]);
    let Some((number, (expected, actual))) =
        lines(expected).zip(lines(actual)).enumerate().find(|(_, (a, b))| a != b)
    else {
        return Ok(());
    };
    let common = expected.chars().zip(actual.chars()).take_while(|(a, b)| a == b).count();
    let [expected, actual] = [expected, actual]
        .map(|line| line.chars().skip(common.saturating_sub(60)).take(140).collect::<String>());
    Err(Stop::Fault(format!(
        "{what} differs at line {}: `{}` became `{}`",
        number + 1,
        expected.trim(),
        actual.trim()
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_or_changed_line_is_a_fault() {
        assert!(same_lines("output", "1\n2\n", "1\n2\n").is_ok());
        for actual in ["1\n", "1\n3\n", "1\n2\n3\n", ""] {
            assert!(matches!(same_lines("output", "1\n2\n", actual), Err(Stop::Fault(_))), "{actual:?}");
        }
    }
}
