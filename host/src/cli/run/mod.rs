//! `dynpass run`.

pub mod attempts;
mod depfile;
pub mod files;
pub mod inspect;
mod process;
pub mod report;
mod reproducer;
mod statistics;
mod validation;
mod watch;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use dynpass_engine::pipeline::Lock;
use dynpass_engine::text::PrintOptions;
use dynpass_engine::{Catalog, Pipeline, Source};

use self::files::Input;
use self::inspect::InspectFlags;
pub use self::validation::MISMATCH;
use super::console::{self, Outcome};
use super::output::Destination;
use super::shared::{DialectFlags, PipelineFlags, PluginFlags, seconds, warn_of_unusable_files};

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
    /// Refuse any plugin but those in the pipeline's lock file
    #[arg(long, requires = "pipeline")]
    locked: bool,
    /// Write the files that the output depends on, for Make and Ninja
    #[arg(long, value_name = "FILE", requires = "output")]
    depfile: Option<PathBuf>,
    /// Run again whenever an input, the pipeline, a dialect file or a plugin changes
    #[arg(long)]
    watch: bool,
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
    /// After each pass, interpret what it changed, and fail if that now behaves differently
    #[arg(long)]
    pub validate: bool,
    /// Write a report: FILE.html to read, FILE.json for programs, FILE.sarif for code scanning
    #[arg(long = "report", value_name = "FILE", value_parser = report::Target::parse)]
    pub reports: Vec<report::Target>,
    /// Show what each pass counted
    #[arg(long)]
    pub stats: bool,
    /// Show how long each stage took
    #[arg(long)]
    pub timing: bool,
    #[command(flatten)]
    pub inspect: InspectFlags,
    /// Print as `mlir-opt` does, even where that reads back as slightly different IR.
    #[arg(skip)]
    pub imitates_llvm: bool,
    /// Print MLIR without aliases.
    #[arg(skip)]
    pub print_local_scope: bool,
    /// Print no module at all.
    #[arg(skip)]
    pub discards_output: bool,
}

impl Options {
    /// How to print what was read from this source.
    fn printing<'a>(&self, source: &'a Source) -> PrintOptions<'a> {
        PrintOptions {
            generic: self.print_generic,
            locations: self.print_locations,
            local_scope: self.print_local_scope,
            may_respell: self.imitates_llvm,
            source: Some((&source.name, &source.bytes)),
        }
    }
}

/// All that a run is given. Nothing of it has been loaded or read yet.
pub struct Run {
    pub inputs: Vec<Input>,
    pub pipeline: Pipeline,
    pub options: Options,
}

pub fn main(arguments: Arguments) -> Outcome {
    if arguments.watch { watch::main(&arguments) } else { arguments.run_once() }
}

impl Arguments {
    /// The pipeline, with the catalog that its plugins were picked from.
    fn resolve(&self) -> dynpass_engine::Result<(Pipeline, Catalog)> {
        let mut catalog = self.plugins.discover()?;
        let lock = self.lock_file().map(|path| Lock::open(&path)).transpose()?;
        lock.iter().for_each(|lock| lock.narrow(&mut catalog));
        let pipeline = self.pipeline.resolve(&catalog)?;
        lock.iter().try_for_each(|lock| lock.enforce(&pipeline))?;
        Ok((pipeline, catalog))
    }

    fn lock_file(&self) -> Option<PathBuf> {
        self.pipeline.pipeline.as_deref().filter(|_| self.locked).map(Lock::path_for)
    }

    /// The files, besides its input, on which a result depends.
    fn settings_files(&self, pipeline: &Pipeline) -> Vec<PathBuf> {
        let dialects =
            self.options.dialects.dialects.iter().chain(pipeline.dialects.iter().map(|path| &path.value));
        let plugins =
            pipeline.libraries().into_iter().filter_map(|library| library.path().map(PathBuf::from));
        pipeline.files.iter().chain(dialects).cloned().chain(self.lock_file()).chain(plugins).collect()
    }

    fn run_once(&self) -> Outcome {
        let (pipeline, catalog) = self.resolve()?;
        warn_of_unusable_files(&catalog);
        warn_of_displaced_plugins(&pipeline, &self.plugins);
        let inputs = files::pair(&self.inputs, self.output.as_deref())?;
        let run = Run { inputs, pipeline, options: self.options.clone() };
        let rules = self
            .depfile
            .as_ref()
            .map(|_| depfile::rules(&run.inputs, &self.settings_files(&run.pipeline)))
            .transpose()?;
        let code = attempts::run(&run)?;
        if let Some(rules) = rules.filter(|_| code == 0) {
            Destination::new(self.depfile.as_deref()).write(|out| out.write_all(&rules))?;
        }
        Ok(code)
    }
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
