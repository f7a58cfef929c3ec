//! The settings of an [`Optimizer`].

use std::num::NonZeroUsize;
use std::path::PathBuf;

use dynpass_engine::plugins::SearchPaths;
use dynpass_engine::{Catalog, Pipeline, Plan, Source};

use crate::{Error, Optimizer, STANDARD_PLUGINS};

#[derive(Clone, Debug)]
enum Passes {
    Named(PathBuf),
    Listed(String),
    Written { toml: String, directory: PathBuf },
}

/// Sets up an [`Optimizer`]. Each method stands for a flag of `dynpass run`. Of [`pipeline`](Self::pipeline),
/// [`pipeline_text`](Self::pipeline_text) and [`passes`](Self::passes), the last call counts.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    passes: Passes,
    paths: SearchPaths,
    dialects: Vec<PathBuf>,
    threads: Option<NonZeroUsize>,
    prints_generic: bool,
    prints_locations: bool,
}

impl Optimizer {
    /// Starts with the pipeline `default`, the standard plugins alone, and a thread for each core.
    pub fn builder() -> Builder {
        Builder {
            passes: Passes::Named("default".into()),
            paths: SearchPaths::default(),
            dialects: Vec::new(),
            threads: None,
            prints_generic: false,
            prints_locations: false,
        }
    }
}

impl Builder {
    /// Runs the standard pipeline of this name, or else the file at this path.
    pub fn pipeline(self, name_or_path: impl Into<PathBuf>) -> Self {
        Self { passes: Passes::Named(name_or_path.into()), ..self }
    }

    /// Runs the pipeline in this TOML text. Paths in it start from `directory`.
    pub fn pipeline_text(self, toml: impl Into<String>, directory: impl Into<PathBuf>) -> Self {
        Self { passes: Passes::Written { toml: toml.into(), directory: directory.into() }, ..self }
    }

    /// Runs a list such as `cse,fusion{maximal=true}`. An empty one only reads, verifies and prints.
    pub fn passes(self, list: impl Into<String>) -> Self {
        Self { passes: Passes::Listed(list.into()), ..self }
    }

    /// Uses this plugin, before any other.
    pub fn plugin(mut self, library: impl Into<PathBuf>) -> Self {
        self.paths.files.push(library.into());
        self
    }

    /// Looks for plugins in this folder too.
    pub fn plugin_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        self.paths.directories.push(directory.into());
        self
    }

    /// Also looks where the command does: in `DYNPASS_PLUGIN_PATH`, and among the user's installed plugins.
    pub fn user_plugins(self) -> Self {
        let SearchPaths { files, directories, .. } = self.paths;
        Self { paths: SearchPaths { files, directories, ..SearchPaths::from_environment() }, ..self }
    }

    /// Describes more operations with this dialect file.
    pub fn dialect(mut self, file: impl Into<PathBuf>) -> Self {
        self.dialects.push(file.into());
        self
    }

    /// Works on this many threads. The result does not depend on it.
    pub fn threads(self, count: NonZeroUsize) -> Self {
        Self { threads: Some(count), ..self }
    }

    /// Whether to print MLIR in generic form.
    pub fn print_generic(self, prints_generic: bool) -> Self {
        Self { prints_generic, ..self }
    }

    /// Whether to print MLIR with its locations.
    pub fn print_locations(self, prints_locations: bool) -> Self {
        Self { prints_locations, ..self }
    }

    /// Checks the pipeline, loads its plugins, which runs their code, and starts the threads.
    pub fn build(self) -> Result<Optimizer, Error> {
        let build = || {
            let catalog = Catalog::discover(&self.paths, STANDARD_PLUGINS)?;
            let pipeline = match &self.passes {
                Passes::Named(name) => Pipeline::open(name, &catalog),
                Passes::Listed(list) => Pipeline::from_list(list, &catalog),
                Passes::Written { toml, directory } => {
                    Pipeline::from_toml(Source::new("<pipeline>", toml.as_bytes()), directory, &catalog)
                }
            }?;
            Ok(Optimizer {
                plan: Plan::new(pipeline, &self.dialects)?,
                pool: dynpass_engine::thread_pool(self.threads.map(usize::from))?,
                prints_generic: self.prints_generic,
                prints_locations: self.prints_locations,
            })
        };
        build().map_err(Error::from_engine)
    }
}
