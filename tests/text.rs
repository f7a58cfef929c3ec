//! The text tests under `tests/text`, in the format of `dynpass_sdk::testing`.

use std::path::{Path, PathBuf};
use std::process::Command;

use dynpass_sdk::testing;
use libtest_mimic::{Arguments, Trial};

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/text");
    let trial = |input: PathBuf| {
        let mut host = Command::new(env!("CARGO_BIN_EXE_dynpass"));
        host.env_clear().arg("run");
        Trial::test(input.strip_prefix(&root).unwrap().display().to_string(), move || {
            Ok(testing::check(host, &input)?)
        })
    };
    let trials: Vec<Trial> = testing::inputs(&root).unwrap().into_iter().map(trial).collect();
    assert!(!trials.is_empty(), "no text tests in {}", root.display());
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
