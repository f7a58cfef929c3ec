//! Where inputs come from.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use dynpass_against_llvm::{Tools, files, project_path, read};
use dynpass_generate::Family;
use rayon::prelude::*;

use crate::behaviour;

/// Generated programs in one module, which the ARC runtime has room for.
const BATCH: u64 = 25;
const CRATES: [&str; 9] = ["generate", "model", "dialect", "ir", "mlir", "llvm", "sdk", "exec", "engine"];
const OBJECTIVE_C: [&str; 3] = ["-fobjc-runtime=gnustep-2.0", "-fobjc-arc", "-fblocks"];

pub struct Sample {
    pub name: String,
    pub text: String,
    pub extension: &'static str,
    /// For a batch, the programs that it holds.
    pub parts: Vec<Sample>,
}

impl Sample {
    fn new(name: String, text: String, extension: &'static str) -> Self {
        Self { name, text, extension, parts: Vec::new() }
    }

    pub fn uses_test_operations(&self) -> bool {
        let is_name = |letter: char| letter.is_ascii_alphanumeric() || "_.@%#!".contains(letter);
        let mut words = code_lines(&self.text).flat_map(|line| line.split(|letter| !is_name(letter)));
        self.extension == "mlir"
            && words.any(|word| {
                ["test.", "test_", "transform.test_", "transform.test."].iter().any(|it| word.starts_with(it))
            })
    }
}

/// The lines of MLIR that are neither blank nor a comment.
fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with("//"))
}

/// Counts are `[by default, with --full]`.
pub enum Source {
    /// The chunks of the corpus files whose path starts with `prefix`.
    Corpus {
        prefix: &'static str,
        extension: &'static str,
    },
    /// The files of `tests/cases` whose name starts so.
    Cases(&'static str),
    /// The C files of `tests/cases`, compiled as their first lines say, with and without `optnone`.
    CompiledCases,
    Generated(Family, [u32; 2]),
    /// Random C programs that end soon enough, after `mem2reg`.
    Csmith([u32; 2]),
    /// The same as `-O2` makes them before LLVM's passes, with type tags and lifetimes, after `sroa`.
    TypedCsmith([u32; 2]),
    /// Each file of `sources/`, at `-O0` and at `-O2 -g`.
    Clang,
    /// The Objective-C files of `sources/`, before LLVM's passes but for `mem2reg`.
    ObjectiveC,
    /// This project's crates.
    Rustc([u32; 2]),
    Workload(&'static str, usize),
}

impl Source {
    pub fn needs_corpus(&self) -> bool {
        matches!(self, Source::Corpus { .. })
    }

    pub fn samples(
        &self,
        tools: &Tools,
        corpus: Option<&Path>,
        count: impl Fn([u32; 2]) -> u32,
    ) -> Result<Vec<Sample>> {
        match *self {
            Source::Corpus { prefix, extension } => {
                folder(corpus.context("no corpus")?, prefix, &[extension])
            }
            Source::Cases(prefix) => folder(&project_path("tests/cases"), prefix, &["mlir", "ll"]),
            Source::CompiledCases => compiled_cases(tools),
            Source::Generated(family, counts) => Ok(generated(family, count(counts).into())),
            Source::Csmith(counts) => {
                csmith(tools, count(counts) as usize, ["-O0", "-Xclang", "-disable-O0-optnone"], "mem2reg")
            }
            Source::TypedCsmith(counts) => {
                csmith(tools, count(counts) as usize, ["-O2", "-Xclang", "-disable-llvm-passes"], "sroa")
            }
            Source::Clang => clang(tools),
            Source::ObjectiveC => objective_c(tools),
            Source::Rustc(counts) => {
                CRATES.iter().take(count(counts) as usize).map(|it| rustc(tools, it)).collect()
            }
            Source::Workload(name, size) => {
                let text = tools.workload(name, size)?;
                let extension = if text.starts_with("define") { "ll" } else { "mlir" };
                Ok(vec![Sample::new(format!("{name} {size}"), text, extension)])
            }
        }
    }
}

fn folder(root: &Path, prefix: &str, extensions: &[&'static str]) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for path in files(root, extensions)? {
        let name = path.strip_prefix(root)?.to_string_lossy();
        if !name.starts_with(prefix) {
            continue;
        }
        let text = read(&path)?;
        if name.ends_with(".ll") {
            samples.push(Sample::new(name.into_owned(), text, "ll"));
            continue;
        }
        for (line, chunk) in chunks(&text) {
            let name = if line == 1 { name.to_string() } else { format!("{name}:{line}") };
            samples.push(Sample::new(name, chunk, "mlir"));
        }
    }
    ensure!(!samples.is_empty(), "no input in {} starts with {prefix}", root.display());
    Ok(samples)
}

/// The parts between `// -----` lines that hold code, each with the number of its first line.
fn chunks(text: &str) -> Vec<(usize, String)> {
    let mut chunks = Vec::new();
    let mut current = (1, String::new());
    for (number, line) in text.split_inclusive('\n').enumerate() {
        if line.trim() == "// -----" {
            chunks.push(std::mem::replace(&mut current, (number + 2, String::new())));
        } else {
            current.1 += line;
        }
    }
    chunks.push(current);
    chunks.retain(|(_, chunk)| code_lines(chunk).next().is_some());
    chunks
}

fn compiled_cases(tools: &Tools) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for path in files(&project_path("tests/cases"), &["c"])? {
        let (name, source) = (path.file_name().unwrap_or_default().to_string_lossy(), read(&path)?);
        // The runtime of the ARC cases is no case itself.
        let Some(command) = source.strip_prefix("// clang ") else { continue };
        let flags: Vec<&str> = command.split_whitespace().take_while(|&word| word != name).collect();
        for extra in [&[][..], &["-Xclang", "-disable-O0-optnone"]] {
            let text = tools.clang("c", &[&flags, extra].concat(), &source)?;
            samples.push(Sample::new(format!("{name} {}", extra.join(" ")), text, "ll"));
        }
    }
    Ok(samples)
}

fn generated(family: Family, count: u64) -> Vec<Sample> {
    let (name, extension) = (family.name(), family.extension());
    let program = |seed| Sample::new(format!("{name} {seed}"), family.program(seed), extension);
    let batch = |first: u64| {
        let seeds = first..count.min(first + BATCH);
        let whole = Sample::new(format!("{name} {seeds:?}"), family.batch(seeds.clone()), extension);
        Sample { parts: seeds.map(program).collect(), ..whole }
    };
    (0..count).step_by(BATCH as usize).map(batch).collect()
}

fn csmith(tools: &Tools, count: usize, flags: [&str; 3], pass: &str) -> Result<Vec<Sample>> {
    let program = |seed: usize| -> Result<Option<Sample>> {
        let flags = [&["-I/usr/include/csmith"], &flags[..]].concat();
        let text = prepared(tools, pass, &tools.clang("c", &flags, &tools.csmith(seed)?)?)?;
        let ends = behaviour::lli(tools, &text, behaviour::CSMITH_SECONDS)?.succeeded();
        Ok(ends.then(|| Sample::new(format!("csmith {seed}"), text, "ll")))
    };
    let (mut samples, mut next) = (Vec::new(), 1);
    while samples.len() < count {
        ensure!(next < 20 + 3 * count, "lli runs too few of csmith's programs to their end");
        let seeds = next..next + count - samples.len();
        next = seeds.end;
        let programs = seeds.into_par_iter().with_max_len(1).map(program).collect::<Result<Vec<_>>>()?;
        samples.extend(programs.into_iter().flatten());
    }
    Ok(samples)
}

fn prepared(tools: &Tools, pass: &str, text: &str) -> Result<String> {
    tools.llvm("opt", &["-S", &format!("-passes={pass}")], text)?.required("opt")
}

fn compile(tools: &Tools, extensions: &[&str], flags: &[&str]) -> Result<Vec<Sample>> {
    let sample = |path: &std::path::PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (language, own_flags) = match name.rsplit('.').next() {
            Some("m") => ("objective-c", &OBJECTIVE_C[..]),
            Some("cpp") => ("c++", &["-std=c++20"][..]),
            _ => ("c", &[][..]),
        };
        let text = tools.clang(language, &[own_flags, flags].concat(), &read(path)?)?;
        Ok(Sample::new(format!("{name} {}", flags[0]), text, "ll"))
    };
    files(&project_path("tests/against-llvm/sources"), extensions)?.par_iter().map(sample).collect()
}

fn clang(tools: &Tools) -> Result<Vec<Sample>> {
    let mut samples = compile(tools, &["c", "cpp", "m"], &["-O0"])?;
    samples.extend(compile(tools, &["c", "cpp", "m"], &["-O2", "-g"])?);
    Ok(samples)
}

fn objective_c(tools: &Tools) -> Result<Vec<Sample>> {
    let samples = compile(tools, &["m"], &["-O1", "-Xclang", "-disable-llvm-passes"])?;
    samples
        .into_iter()
        .map(|sample| Ok(Sample { text: prepared(tools, "mem2reg", &sample.text)?, ..sample }))
        .collect()
}

/// Builds in the cache, where cargo knows whether the last IR is still good.
fn rustc(tools: &Tools, name: &str) -> Result<Sample> {
    let (package, target) = (format!("dynpass-{name}"), tools.cache_directory().join("rustc"));
    let path = target.join(format!("{package}.ll"));
    let output = Command::new("cargo")
        .args(["rustc", "--quiet", "--lib", "--package", &package, "--target-dir"])
        .arg(&target)
        .args(["--", "-Ccodegen-units=1", "-Cdebuginfo=2", &format!("--emit=llvm-ir={}", path.display())])
        .env("CARGO_INCREMENTAL", "0")
        .current_dir(project_path(""))
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "cannot build {package}:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(Sample::new(package, read(&path)?, "ll"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_know_their_line_and_hold_code() {
        let found = chunks("a\n// -----\n// b\n\n// -----\nc\n// ------ d\n");
        assert_eq!(found, [(1, "a\n".to_owned()), (6, "c\n// ------ d\n".to_owned())]);
    }

    #[test]
    fn only_operations_count_as_test_operations() {
        let uses = |text: &str| Sample::new(String::new(), text.to_owned(), "mlir").uses_test_operations();
        assert!(uses("%0 = \"test.op\"()") && uses("transform.test_consume_operand %0"));
        assert!(!uses("// test.op\ncall @test.a(%latest.b) : !test.type"));
    }
}
