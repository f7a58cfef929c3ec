//! Pipelines, as a file and as a `--passes` list: one is refused, or can be written out and read again.

use std::path::Path;

use dynpass_engine::pipeline::Step;
use dynpass_engine::{Pipeline, Plan, Result, Source};

use crate::plugins::CATALOG;

/// The only files that an input can name.
const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../pipelines");

pub fn check(bytes: &[u8]) {
    let may_hold_slash =
        bytes.contains(&b'/') || bytes.windows(2).any(|pair| matches!(pair, [b'\\', b'x' | b'u' | b'U']));
    let from_file = (!may_hold_slash).then(|| from_toml(bytes));
    let from_list = str::from_utf8(bytes).ok().map(|list| Pipeline::from_list(list, &CATALOG));
    for pipeline in from_file.into_iter().chain(from_list) {
        if let Err(error) = pipeline.and_then(plan) {
            error.render();
        }
    }
}

fn from_toml(bytes: &[u8]) -> Result<Pipeline> {
    Pipeline::from_toml(Source::new("input.toml", bytes), Path::new(FOLDER), &CATALOG)
}

fn plan(pipeline: Pipeline) -> Result<()> {
    let plan = Plan::new(pipeline, &[])?;
    let write = |pipeline: &Pipeline| pipeline.to_toml(&[], |_, path| path.display().to_string());
    let written = write(plan.pipeline());
    let again = from_toml(written.as_bytes()).and_then(|again| Plan::new(again, &[]));
    let again = again.unwrap_or_else(|error| panic!("a written pipeline is refused: {}", error.render()));
    let summary = |plan: &Plan| -> Vec<_> {
        let pipeline = plan.pipeline();
        let passes = pipeline.root.steps.iter().flat_map(Step::passes).map(|index| &pipeline.passes[index]);
        passes.map(|pass| (pass.title(), pass.options.len(), pass.selection.contains(b"kernel_1"))).collect()
    };
    assert_eq!(summary(&plan), summary(&again));
    Ok(())
}
