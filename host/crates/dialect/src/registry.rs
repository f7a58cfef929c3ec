//! The dialects of a run: the standard ones, and the user's files over them.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::OnceLock;

use dynpass_abi as abi;
use dynpass_ir::{self as ir, Dialects, Name, OpDefinition, OpFacts, Traits};
use rustc_hash::FxHashMap;

use crate::error::{DialectError, unknown};
use crate::schema::{Arity, Dialect, Effect, Group, Operation, Side};

/// The embedded files, by dialect.
const STANDARD: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/standard.rs"));

/// The operations of one file, ready for use.
struct Loaded {
    name: String,
    summary: String,
    definitions: FxHashMap<&'static str, &'static OpDefinition>,
}

impl Loaded {
    fn new(dialect: Dialect) -> Self {
        let definitions =
            dialect.operations.into_iter().map(define).map(|definition| (definition.name(), definition));
        Self { name: dialect.name, summary: dialect.summary, definitions: definitions.collect() }
    }

    /// The dialects that it has operations of, with repeats.
    fn dialects(&self) -> impl Iterator<Item = &str> {
        self.definitions
            .values()
            .map(|definition| definition.description().dialect())
            .chain([self.name.as_str()])
    }

    /// A standard dialect. Its file is read when it is first needed, once in a process.
    fn standard(dialect: &str) -> Option<&'static Self> {
        static LOADED: [OnceLock<Loaded>; STANDARD.len()] = [const { OnceLock::new() }; STANDARD.len()];
        let index = STANDARD.iter().position(|(name, _)| *name == dialect)?;
        Some(LOADED[index].get_or_init(|| match Dialect::parse(dialect, STANDARD[index].1.as_bytes()) {
            Ok(dialect) => Self::new(dialect),
            Err(error) => panic!("a test reads every standard dialect file, yet one is faulty: {error}"),
        }))
    }
}

/// Finds operations by name: in the user's files, the earliest first, and then in the standard ones.
#[derive(Default)]
pub struct Registry {
    files: Vec<(String, Loaded)>,
}

/// What there is to know about one dialect.
#[derive(Debug)]
pub struct DialectInfo {
    /// The prefix of its operations.
    pub name: String,
    /// One line about it; may be empty.
    pub summary: String,
    /// The user's files that describe it, in order of precedence.
    pub files: Vec<String>,
    /// Whether a standard file describes it.
    pub is_standard: bool,
    /// Its operations, by name.
    pub operations: Vec<&'static Operation>,
}

/// A name that no dialect or operation has. The message offers the nearest.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownName(String);

impl Registry {
    /// The standard dialects alone. This reads nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the dialect file `bytes`, which errors and listings call `file`.
    pub fn add(&mut self, file: &str, bytes: &[u8]) -> Result<(), DialectError> {
        self.files.push((file.to_owned(), Loaded::new(Dialect::parse(file, bytes)?)));
        Ok(())
    }

    /// The names of all dialects, sorted.
    pub fn names(&self) -> Vec<&str> {
        let users = self.files.iter().flat_map(|(_, loaded)| loaded.dialects());
        let mut names: Vec<_> = STANDARD.iter().map(|(name, _)| *name).chain(users).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The dialect of this name.
    pub fn dialect(&self, name: &str) -> Result<DialectInfo, UnknownName> {
        let users =
            || self.files.iter().filter(|(_, loaded)| loaded.dialects().any(|dialect| dialect == name));
        let standard = Loaded::standard(name);
        let layers: Vec<_> = users().map(|(_, loaded)| loaded).chain(standard).collect();
        if layers.is_empty() {
            return Err(UnknownName(unknown("dialect", name, self.names())));
        }
        let visible: BTreeMap<_, _> = layers.iter().rev().flat_map(|loaded| &loaded.definitions).collect();
        let summary = layers
            .iter()
            .filter(|loaded| loaded.name == name)
            .map(|loaded| &loaded.summary)
            .find(|summary| !summary.is_empty());
        Ok(DialectInfo {
            name: name.to_owned(),
            summary: summary.cloned().unwrap_or_default(),
            files: users().map(|(file, _)| file.clone()).collect(),
            is_standard: standard.is_some(),
            operations: visible
                .into_values()
                .filter(|definition| definition.description().dialect() == name)
                .filter_map(|definition| definition.rules_as())
                .collect(),
        })
    }

    /// The operation of this full name.
    pub fn operation(&self, name: &str) -> Result<&'static Operation, UnknownName> {
        if let Some(operation) = self.find(name).and_then(OpDefinition::rules_as) {
            return Ok(operation);
        }
        let dialect = self.dialect(name.split('.').next().unwrap_or(name))?;
        Err(UnknownName(unknown("operation", name, dialect.operations.iter().map(|op| op.name.as_str()))))
    }
}

impl Dialects for Registry {
    fn find(&self, name: &str) -> Option<&'static OpDefinition> {
        let get = |loaded: &Loaded| loaded.definitions.get(name).copied();
        let users = self.files.iter().find_map(|(_, loaded)| get(loaded));
        users.or_else(|| get(Loaded::standard(name.split_once('.')?.0)?))
    }
}

impl Operation {
    /// Its table as a dialect file would hold it, with `like` expanded.
    pub fn listing(&self) -> String {
        let name = self.name.split_once('.').map_or("", |(_, name)| name);
        let mut text = format!("[ops.{}]\n", crate::import::key(name));
        for (key, value) in &self.source {
            let _ = writeln!(text, "{key} = {value}");
        }
        text
    }
}

fn define(op: Operation) -> &'static OpDefinition {
    let groups = |groups: &[Group]| groups.iter().map(group).collect();
    let facts = OpFacts {
        traits: Traits::from_bits_retain(op.traits),
        operands: groups(&op.operands),
        results: groups(&op.results),
        regions: groups(&op.regions),
        successors: groups(&op.successors),
        effects: op.effects.iter().map(effect).collect(),
        views: op.views.clone(),
        branches: op.branches.clone(),
        flows: op.flows.clone(),
        edges: op.edges.clone(),
    };
    OpDefinition::described(&op.name.clone(), facts, Box::new(op))
}

fn group(group: &Group) -> ir::Group {
    let arity = match &group.arity {
        Arity::One => ir::Arity::One,
        Arity::Optional => ir::Arity::Optional,
        Arity::Variadic => ir::Arity::Variadic,
        Arity::Nested(sizes) => ir::Arity::Nested(Name::new(sizes)),
    };
    ir::Group { name: Name::new(&group.name), arity }
}

fn effect(effect: &Effect) -> abi::EffectRecord {
    let id = |name: &Option<String>| name.as_ref().map_or(abi::NONE, |name| Name::new(name).id());
    let (target, group) = match effect.target {
        None => (abi::TARGET_ANYTHING, abi::NONE),
        Some((Side::Operands, group)) => (abi::TARGET_OPERANDS, group as u32),
        Some((Side::Results, group)) => (abi::TARGET_RESULTS, group as u32),
    };
    let (resource, property) = (id(&effect.resource), id(&effect.property));
    abi::EffectRecord { kind: effect.kind, target, group, resource, condition: effect.condition, property }
}
