//! Finding, packing, fetching, loading and calling plugins.
//!
//! A [`Catalog`] finds [`Library`] files and reads their [`Records`], which runs none of their code.
//! [`Library::stage`] and [`Staged::load`] give a [`Plugin`]. An [`Instance`] is one of its passes with its
//! options, and runs on modules.

pub mod activity;
mod analyses;
mod boundary;
mod catalog;
mod descriptors;
pub mod fetch;
mod fixpoints;
mod glibc;
mod info;
mod instance;
mod library;
mod load;
mod options;
pub mod package;
mod phases;
mod records;
mod selection;
pub mod store;
mod top_level;

pub use analyses::{Analysis, AnalysisCache};
pub use catalog::{Catalog, Rank, SearchPaths, installed_directory};
pub use fixpoints::Fixpoints;
pub use info::{AnalysisInfo, OptionInfo, OptionKind, PassInfo, PluginInfo};
pub use instance::Instance;
pub use library::{Library, StandardPlugins, sha256};
pub use load::{Plugin, Staged};
pub use options::{GivenOption, GivenValue};
pub use phases::{Context, Fault, Graph, PassRun, Wanted};
pub use records::{Interface, RecordError, Records, is_valid_name, native_target};
pub use selection::Selection;
