//! Flags that several commands have.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use dynpass_dialect::Registry;
use dynpass_engine::plugins::SearchPaths;
use dynpass_engine::{Catalog, Pipeline, Result};

use super::console;

/// Where to look for plugins.
#[derive(Args, Clone, Default)]
pub struct PluginFlags {
    /// Use this plugin, before any other
    #[arg(long = "plugin", value_name = "LIB")]
    pub files: Vec<PathBuf>,
    /// Look for plugins in this folder too
    #[arg(long = "plugin-dir", value_name = "DIR")]
    pub directories: Vec<PathBuf>,
}

impl PluginFlags {
    /// The plugins that these flags and the environment lead to.
    pub fn discover(&self) -> Result<Catalog> {
        let paths = SearchPaths {
            files: self.files.clone(),
            directories: self.directories.clone(),
            ..SearchPaths::from_environment()
        };
        Catalog::discover(&paths, dynpass::STANDARD_PLUGINS)
    }

    /// The same, with a warning for each file that had to be passed over.
    pub fn catalog(&self) -> Result<Catalog> {
        self.discover().inspect(warn_of_unusable_files)
    }
}

pub fn warn_of_unusable_files(catalog: &Catalog) {
    catalog.warnings.iter().for_each(|warning| console::warn(&format!("{warning}; it is ignored")));
}

/// Which passes to run.
#[derive(Args, Clone, Default)]
pub struct PipelineFlags {
    /// A standard pipeline, or a pipeline file [default: default]
    #[arg(short, long, value_name = "NAME|FILE.toml")]
    pub pipeline: Option<PathBuf>,
    /// A list of passes, such as 'cse,fusion{maximal=true}'; '' only reads, verifies and prints
    #[arg(long, value_name = "LIST", conflicts_with = "pipeline")]
    pub passes: Option<String>,
}

impl PipelineFlags {
    /// The pipeline that these flags name.
    pub fn resolve(&self, catalog: &Catalog) -> Result<Pipeline> {
        match &self.passes {
            Some(list) => Pipeline::from_list(list, catalog),
            None => Pipeline::open(self.pipeline.as_deref().unwrap_or(Path::new("default")), catalog),
        }
    }
}

/// The user's dialect files.
#[derive(Args, Clone, Default)]
pub struct DialectFlags {
    /// Describe more operations with this dialect file
    #[arg(long = "dialect", value_name = "FILE")]
    pub dialects: Vec<PathBuf>,
}

impl DialectFlags {
    /// The standard dialects, under these files.
    pub fn registry(&self) -> Result<Registry> {
        let mut registry = Registry::new();
        self.dialects.iter().try_for_each(|path| dynpass_engine::add_dialect_file(&mut registry, path))?;
        Ok(registry)
    }
}

/// Reads the value of `--timeout`.
pub fn seconds(text: &str) -> std::result::Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "expected a number of seconds above 0".to_owned())
}
