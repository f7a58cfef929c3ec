//! Finding plugins, reading what they offer without running them, and loading them.

mod catalog;
mod descriptors;
mod info;
mod library;
mod load;
pub mod package;
mod records;
pub mod store;

pub use catalog::{Catalog, Rank, SearchPaths, installed_directory};
pub(crate) use descriptors::string;
pub use info::{OptionInfo, OptionKind, PassInfo};
pub use library::Library;
pub use load::Plugin;
pub(crate) use load::Staged;
pub use records::{RecordError, Records, is_valid_name, native_target};
