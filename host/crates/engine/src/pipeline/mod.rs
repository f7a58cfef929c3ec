//! Pipelines: which passes run, in which order, and from which plugins.

mod file;
mod list;
mod lock;
mod providers;
mod resolve;
mod selection;
mod syntax;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::lock::Lock;
pub use self::selection::Selection;
pub use self::syntax::{OptionText, Repeat, Written};
use crate::plugins::{Library, Rank};
use crate::{Catalog, Result, Source};

/// How deeply groups and pipelines may nest.
pub const NESTING_LIMIT: usize = 64;

/// The standard pipelines, by name.
pub const STANDARD: [(&str, &str); 5] = [
    ("cleanup", include_str!("../../../../../pipelines/cleanup.toml")),
    ("default", include_str!("../../../../../pipelines/default.toml")),
    ("lint", include_str!("../../../../../pipelines/lint.toml")),
    ("loops", include_str!("../../../../../pipelines/loops.toml")),
    ("objc", include_str!("../../../../../pipelines/objc.toml")),
];

/// A pipeline with the ones that it names expanded, and a plugin picked for each pass. Making one runs no
/// plugin's code.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    /// What it is for.
    pub description: String,
    /// Its structure.
    pub root: Group,
    /// Each mention of a pass, in the order written. [`Step::Pass`] indexes this.
    pub passes: Vec<PassStep>,
    /// The plugins that were asked for by flag or in `[plugins]`, whether or not a pass comes from them.
    pub requested: Vec<Arc<Library>>,
    /// The dialect files that it names.
    pub dialects: Vec<Written<PathBuf>>,
    /// The files that it was read from.
    pub files: Vec<PathBuf>,
}

/// A list of steps.
#[derive(Clone, Debug, Default)]
pub struct Group {
    /// The steps.
    pub steps: Vec<Step>,
    /// How often they run.
    pub repeat: Repeat,
    /// Whether the host sorts them to meet the passes' constraints.
    pub is_auto_ordered: bool,
    /// The pipeline that this group stands for.
    pub pipeline: Option<String>,
}

/// An item of a list.
#[derive(Clone, Debug)]
pub enum Step {
    /// The pass at this index of [`Pipeline::passes`].
    Pass(usize),
    /// A group, or another pipeline.
    Group(Group),
}

/// One mention of a pass.
#[derive(Clone, Debug)]
pub struct PassStep {
    /// The pass's name.
    pub name: Written<String>,
    /// The options given to it.
    pub options: Vec<(Written<String>, Written<OptionText>)>,
    /// The functions that it may change.
    pub selection: Selection,
    /// Whether the run goes on without it if it faults.
    pub is_skipped_on_fault: bool,
    /// The plugin that provides it.
    pub library: Arc<Library>,
    /// How that plugin was found.
    pub rank: Rank,
}

impl Pipeline {
    /// The standard pipeline of this name, or else the file at this path.
    pub fn open(name: &Path, catalog: &Catalog) -> Result<Self> {
        resolve::resolve(file::open(name, Path::new(""))?, catalog)
    }

    /// A pipeline from TOML text. Paths in it are relative to `directory`.
    pub fn from_toml(source: Source, directory: &Path, catalog: &Catalog) -> Result<Self> {
        resolve::resolve(file::parse(source, directory)?, catalog)
    }

    /// A pipeline from a list such as `cse,fusion{maximal=true}`.
    pub fn from_list(text: &str, catalog: &Catalog) -> Result<Self> {
        resolve::resolve(list::parse(text)?, catalog)
    }

    /// The distinct plugins that a run loads: those of its passes, then the others that were asked for.
    pub fn libraries(&self) -> Vec<&Arc<Library>> {
        let mut libraries: Vec<&Arc<Library>> = Vec::new();
        for library in self.passes.iter().map(|pass| &pass.library).chain(&self.requested) {
            if !libraries.iter().any(|known| Arc::ptr_eq(known, library)) {
                libraries.push(library);
            }
        }
        libraries
    }
}

impl Step {
    /// The indices of the passes in it, in order.
    pub fn passes(&self) -> Vec<usize> {
        match self {
            Self::Pass(index) => vec![*index],
            Self::Group(group) => group.steps.iter().flat_map(Self::passes).collect(),
        }
    }
}

impl PassStep {
    /// The pass with its plugin: ``pass `cse` of plugin cse 1.0.0``.
    pub fn title(&self) -> String {
        format!("pass `{}` of plugin {}", self.name.value, self.library.title())
    }

    /// Says that the pass did something wrong, and in which function.
    pub fn blame(&self, function: Option<&str>, deed: impl std::fmt::Display) -> String {
        match function {
            Some(function) => format!("{}, in function @{function}, {deed}", self.title()),
            None => format!("{} {deed}", self.title()),
        }
    }
}
