//! `--watch`: running again whenever a file that the run depends on changes.
//!
//! It polls. That needs no thread, which the process could not fork with, and it also sees a plugin turn up
//! in a folder that did not exist before.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use dynpass_engine::Error;

use super::Arguments;
use crate::cli::console::{self, Outcome};

const INTERVAL: Duration = Duration::from_millis(60);

/// What is known of each file, or why it is not known which files matter.
type State = (Vec<(PathBuf, Option<[i64; 4]>)>, Option<String>);

fn state(arguments: &Arguments) -> State {
    let (files, problem) = match arguments.resolve() {
        Ok((pipeline, _)) => (arguments.settings_files(&pipeline), None),
        Err(error) => (Vec::from_iter(arguments.pipeline.pipeline.clone()), Some(error.to_string())),
    };
    let stamp = |path: &PathBuf| {
        path.metadata()
            .ok()
            .map(|found| [found.ino() as i64, found.size() as i64, found.ctime(), found.ctime_nsec()])
    };
    (files.iter().chain(&arguments.inputs).map(|path| (path.clone(), stamp(path))).collect(), problem)
}

pub fn main(arguments: &Arguments) -> Outcome {
    if arguments.inputs.is_empty() || arguments.inputs.iter().any(|input| input.as_os_str() == "-") {
        return Err(Error::usage("--watch needs input files").into());
    }
    let output = arguments.output.as_ref().and_then(|output| output.canonicalize().ok());
    if arguments
        .inputs
        .iter()
        .filter_map(|input| input.canonicalize().ok())
        .any(|input| output.as_ref().is_some_and(|output| input == *output || input.parent() == Some(output)))
    {
        return Err(Error::usage(
            "with --watch the output cannot replace an input: each run would start the next",
        )
        .into());
    }
    let mut latest = state(arguments);
    loop {
        let seen = latest;
        let code = console::conclude(arguments.run_once());
        console::note(&format!(
            "{}; waiting for changes",
            if code == 0 { "done".to_owned() } else { format!("failed with exit code {code}") }
        ));
        latest = state(arguments);
        // A file that is still being written changes from one look to the next.
        loop {
            std::thread::sleep(INTERVAL);
            let previous = std::mem::replace(&mut latest, state(arguments));
            if latest != seen && latest == previous {
                break;
            }
        }
    }
}
