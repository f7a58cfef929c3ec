//! Text tests. Each `.mlir` or `.ll` file under `tests/text` starts with a comment `run: ARGUMENTS`, which
//! follow `dynpass run FILE`. What that prints must equal the `.expected` file beside it.
//!
//! `DYNPASS_BLESS=1 cargo test` writes those files anew.

use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/text");
    let children = |folder: &Path| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> = children(&root).flat_map(|folder| children(&folder)).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "mlir" || extension == "ll"));
    files.sort();
    assert!(!files.is_empty(), "no text tests in {}", root.display());
    let trial = |file: PathBuf| {
        Trial::test(file.strip_prefix(&root).unwrap().display().to_string(), move || check(&file))
    };
    libtest_mimic::run(&Arguments::from_args(), files.into_iter().map(trial).collect()).exit();
}

fn check(file: &Path) -> Result<(), Failed> {
    let text = std::fs::read_to_string(file)?;
    let (_, arguments) =
        text.lines().next().and_then(|line| line.split_once("run:")).ok_or("the first line has no `run:`")?;
    let output = Command::new(env!("CARGO_BIN_EXE_dynpass"))
        .current_dir(file.parent().ok_or("no folder")?)
        .env_clear()
        .arg("run")
        .arg(file.file_name().ok_or("no name")?)
        .args(arguments.split_whitespace().map(|word| word.trim_matches('\'')))
        .output()?;
    let mut actual = String::from_utf8(output.stdout)?;
    if !output.stderr.is_empty() {
        actual += &format!("--- standard error\n{}", String::from_utf8(output.stderr)?);
    }
    if !output.status.success() {
        actual += &format!("--- {}\n", output.status);
    }
    let path = file.with_extension("expected");
    if std::env::var_os("DYNPASS_BLESS").is_some() {
        std::fs::write(&path, &actual)?;
    }
    let expected = std::fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let difference = similar::TextDiff::from_lines(&expected, &actual)
        .unified_diff()
        .header("expected", "actual")
        .to_string();
    if expected == actual { Ok(()) } else { Err(difference.into()) }
}
