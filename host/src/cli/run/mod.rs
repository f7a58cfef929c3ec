//! `dynpass run`.

mod attempts;
mod files;
mod process;
mod reproducer;
mod statistics;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use dynpass_engine::Pipeline;

use self::files::Input;
use super::console::{self, Outcome};
use super::shared::{DialectFlags, PipelineFlags, PluginFlags, seconds};

const EXAMPLES: &str = "Examples:
  dynpass run kernel.mlir -p pipeline.toml -o kernel.opt.mlir
  clang -S -emit-llvm a.c -o - | dynpass run --passes cse,reachability | clang -x ir -";

/// Run a pipeline on MLIR or LLVM IR
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The files to read; `-` or none is standard input
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Where to write; a folder for several inputs [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pipeline: PipelineFlags,
    #[command(flatten)]
    plugins: PluginFlags,
    #[command(flatten)]
    options: Options,
}

/// How each input is treated.
#[derive(Args, Clone, Default)]
pub struct Options {
    #[command(flatten)]
    pub dialects: DialectFlags,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub threads: Option<u16>,
    /// Stop a pass, or the loading of a plugin, that takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Print every MLIR operation in generic form
    #[arg(long)]
    pub print_generic: bool,
    /// Print the location of every MLIR operation
    #[arg(long)]
    pub print_locations: bool,
    /// Treat the parts of the input between `// -----` lines as separate modules
    #[arg(long)]
    pub split_input_file: bool,
    /// Succeed only if the diagnostics are those that `expected-...` comments ask for
    #[arg(long)]
    pub verify_diagnostics: bool,
    /// Show what each pass counted
    #[arg(long)]
    pub stats: bool,
    /// Show how long each stage took
    #[arg(long)]
    pub timing: bool,
}

/// All that a run is given. Nothing of it has been loaded or read yet.
pub struct Run {
    pub inputs: Vec<Input>,
    pub pipeline: Pipeline,
    pub options: Options,
}

pub fn main(arguments: Arguments) -> Outcome {
    let pipeline = arguments.pipeline.resolve(&arguments.plugins.catalog()?)?;
    warn_of_displaced_plugins(&pipeline, &arguments.plugins);
    let inputs = files::pair(&arguments.inputs, arguments.output.as_deref())?;
    attempts::run(&Run { inputs, pipeline, options: arguments.options })
}

/// A plugin that was given by flag, and offers a pass that the pipeline takes from elsewhere, is a surprise.
fn warn_of_displaced_plugins(pipeline: &Pipeline, flags: &PluginFlags) {
    for library in pipeline
        .requested
        .iter()
        .filter(|library| library.path().is_some_and(|path| flags.files.iter().any(|file| file == path)))
    {
        let is_used = pipeline.passes.iter().any(|pass| pass.library.is_same(library));
        if let Some(pass) = pipeline.passes.iter().find(|pass| !is_used && library.provides(&pass.name.value))
        {
            console::warn(&format!(
                "{library} ({}) is not used: the pipeline takes the {}",
                library.title(),
                pass.title()
            ));
        }
    }
}
