//! A pipeline as it is written, before its names are looked up.

use std::path::PathBuf;

use semver::VersionReq;

use crate::{Error, Span};

/// The number of rounds within which a group must reach a fixpoint, unless it says otherwise.
pub(super) const DEFAULT_ROUNDS: u64 = 100;

/// Something that the user wrote, and where.
#[derive(Clone, Debug)]
pub struct Written<T> {
    /// What.
    pub value: T,
    /// Where.
    pub span: Span,
}

impl<T> Written<T> {
    /// A usage error at this place.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::usage(message).at(&self.span)
    }

    pub(super) fn with<U>(&self, value: U) -> Written<U> {
        Written { value, span: self.span.clone() }
    }
}

/// The value given to an option.
#[derive(Clone, Debug, PartialEq)]
pub enum OptionText {
    /// From a file, with the type that TOML gave it.
    Toml(toml::Value),
    /// From the command line, where the option's kind decides how it is read.
    Word(String),
}

/// How often a group runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    /// This many times.
    Times(u64),
    /// Until a round changes nothing, which must be within this many rounds.
    Fixpoint(u64),
}

impl Default for Repeat {
    fn default() -> Self {
        Self::Times(1)
    }
}

/// One file, or one `--passes` list.
#[derive(Default)]
pub(super) struct Document {
    pub description: String,
    /// Its file, unless it is a standard pipeline or a list.
    pub path: Option<PathBuf>,
    /// What the paths in it are relative to.
    pub directory: PathBuf,
    pub plugins: Vec<Requirement>,
    pub dialects: Vec<Written<PathBuf>>,
    pub list: List,
}

/// An entry of `[plugins]`.
pub(super) struct Requirement {
    /// What steps call it.
    pub key: Written<String>,
    /// The plugin's own name, where that was given.
    pub name: Option<String>,
    pub version: Option<VersionReq>,
    pub path: Option<Written<PathBuf>>,
}

#[derive(Default)]
pub(super) struct List {
    pub items: Vec<Item>,
    pub repeat: Repeat,
    pub is_auto_ordered: bool,
}

pub(super) struct Item {
    pub kind: ItemKind,
    /// Lists of patterns, each of which a function's name must meet.
    pub only: Vec<Vec<String>>,
    pub is_skipped_on_fault: Option<bool>,
}

pub(super) enum ItemKind {
    Pass {
        name: Written<String>,
        plugin: Option<Written<String>>,
        options: Vec<(Written<String>, Written<OptionText>)>,
    },
    Group(Written<List>),
    Pipeline(Written<PathBuf>),
}

impl From<ItemKind> for Item {
    fn from(kind: ItemKind) -> Self {
        Self { kind, only: Vec::new(), is_skipped_on_fault: None }
    }
}
