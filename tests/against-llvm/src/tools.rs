//! The programs that take part: dynpass, LLVM's tools and the generators of input.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::cache::Cache;
use crate::{Output, process, project_path, read};

const LLVM_TOOLS: [&str; 5] = ["clang", "lli", "mlir-opt", "mlir-runner", "opt"];
const SECONDS: u32 = 120;

/// The tools, a cache of their answers, and a directory that lasts for one run.
pub struct Tools {
    /// The binary under test.
    pub dynpass: PathBuf,
    /// Where LLVM's libraries are.
    pub libraries: PathBuf,
    binaries: PathBuf,
    cache: Cache,
    scratch: TempDir,
}

impl Tools {
    /// Finds LLVM 22 through `llvm-config-22`. The cache defaults to the temporary directory.
    pub fn find(dynpass: &Path, cache: Option<&Path>) -> Result<Self> {
        let dynpass = dynpass.canonicalize().with_context(|| format!("cannot find {}", dynpass.display()))?;
        let answer = Command::new("llvm-config-22").args(["--version", "--bindir", "--libdir"]).output();
        let answer = String::from_utf8(answer.context("cannot run llvm-config-22: install llvm-22")?.stdout)?;
        let lines: Vec<_> = answer.lines().collect();
        let [version, binaries, libraries] = lines[..].try_into().context("llvm-config-22 gave no answer")?;
        for tool in LLVM_TOOLS {
            let found = Path::new(binaries).join(tool).is_file();
            ensure!(found, "{binaries} has no {tool}: install llvm-22, mlir-22-tools and clang-22");
        }
        let directory =
            cache.map_or_else(|| std::env::temp_dir().join("dynpass-against-llvm"), Path::to_owned);
        std::fs::create_dir_all(&directory)
            .with_context(|| format!("cannot make {}", directory.display()))?;
        let cache = Cache { directory: directory.canonicalize()?, version: version.to_owned() };
        Ok(Self {
            dynpass,
            libraries: libraries.into(),
            binaries: binaries.into(),
            cache,
            scratch: TempDir::new()?,
        })
    }

    /// The path of one of LLVM's tools.
    pub fn llvm_path(&self, tool: &str) -> PathBuf {
        self.binaries.join(tool)
    }

    /// A directory that is removed at the end of the run.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// A directory that outlasts the run.
    pub fn cache_directory(&self) -> &Path {
        &self.cache.directory
    }

    /// Runs a program on `input`, for at most `seconds` of processor time.
    pub fn run_for(&self, seconds: u32, program: &Path, arguments: &[&str], input: &str) -> Result<Output> {
        process::run(program, arguments, input, seconds, self.scratch())
    }

    /// Runs a program on `input`, with time enough for any honest work.
    pub fn run(&self, program: &Path, arguments: &[&str], input: &str) -> Result<Output> {
        self.run_for(SECONDS, program, arguments, input)
    }

    /// Calls `ask`, unless `question` has been answered before. It must hold all that matters.
    pub fn cached(&self, question: &[&str], ask: impl FnOnce() -> Result<Output>) -> Result<Output> {
        self.cache.answer(question, ask)
    }

    /// What one of LLVM's tools makes of `input`.
    pub fn llvm(&self, tool: &str, arguments: &[&str], input: &str) -> Result<Output> {
        self.cached(&[&[tool, input], arguments].concat(), || {
            self.run(&self.llvm_path(tool), arguments, input)
        })
    }

    /// The LLVM IR that clang makes of `source`.
    pub fn clang(&self, language: &str, flags: &[&str], source: &str) -> Result<String> {
        let common = ["-w", "-S", "-emit-llvm", "-fdebug-compilation-dir=.", "-o", "-", "-x", language, "-"];
        self.llvm("clang", &[flags, &common].concat(), source)?.required("clang")
    }

    /// The C program that csmith makes from `seed`.
    pub fn csmith(&self, seed: usize) -> Result<String> {
        let seed = seed.to_string();
        let generate = || {
            // csmith writes `platform.info` where it runs, and fails if it finds another run's half written.
            let folder = TempDir::new_in(self.scratch())?;
            process::run("csmith".as_ref(), &["--seed", &seed], "", SECONDS, folder.path())
        };
        self.cached(&["csmith", &seed], generate)?.required("csmith")
    }

    /// An input from `workloads.py`.
    pub fn workload(&self, name: &str, size: usize) -> Result<String> {
        let script = read(&project_path("tests/against-llvm/workloads.py"))?;
        let arguments = ["-", name, &size.to_string()];
        let question = [&[script.as_str()], &arguments[..]].concat();
        self.cached(&question, || self.run("python3".as_ref(), &arguments, &script))?.required("workloads.py")
    }
}
