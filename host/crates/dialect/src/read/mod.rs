//! Reads a dialect file.

mod behaviour;
mod constraint;
mod operation;
mod parts;
mod relation;
mod table;

use rustc_hash::FxHashMap;
use toml::de::DeTable;

use self::constraint::Scope;
use self::table::{Value, entries, fields};
use crate::error::{DialectError, Fault, Result};
use crate::nesting;
use crate::schema::{Dialect, Operation};

/// The version of the file format that this crate reads and writes.
pub const FORMAT: u64 = 1;

impl Dialect {
    /// Reads the dialect file `bytes`. `file` names it in errors.
    pub fn parse(file: &str, bytes: &[u8]) -> std::result::Result<Self, DialectError> {
        if bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]) || bytes.get(1) == Some(&0) {
            return Err(Fault::at(0..0, "this file is in UTF-16; save it as UTF-8").locate(file, ""));
        }
        // Stray bytes are harmless in comments, and a fault anywhere that matters.
        let text = String::from_utf8_lossy(bytes);
        let text = text.strip_prefix('\u{FEFF}').unwrap_or(&text);
        dialect(text).map_err(|fault| fault.locate(file, text))
    }
}

/// All of a file but its operations.
pub(crate) struct Head {
    pub name: String,
    pub summary: String,
    scope: Scope,
}

impl Head {
    /// Reads a file that has no operations.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text, &toml(text)?).map(|(head, _)| head)
    }

    /// Reads the head of a file, and finds its `ops`.
    fn read<'a>(text: &'a str, root: &'a DeTable<'a>) -> Result<(Self, Option<Value<'a>>)> {
        // The version comes first: a newer file may well have keys that are unknown here.
        check_version(entries(text, root).find(|entry| entry.key == "format").map(|entry| entry.value))?;
        let keys = ["format", "dialect", "summary", "constraints", "enums", "ops"];
        let [_, name, summary, constraints, enums, ops] = fields(entries(text, root), keys)?;
        let name = dialect_name(name.ok_or_else(|| Fault::at(0..0, "the key `dialect` is missing"))?)?;
        let summary = summary.map(Value::string).transpose()?.unwrap_or_default();
        Ok((
            Self {
                name: name.to_owned(),
                summary: summary.to_owned(),
                scope: Scope::read(constraints, enums)?,
            },
            ops,
        ))
    }

    /// Reads text that has nothing but operations.
    pub fn parse_operations(&self, text: &str) -> Result<Vec<Operation>> {
        let root = toml(text)?;
        let [ops] = fields(entries(text, &root), ["ops"])?;
        self.operations(ops)
    }

    fn operations(&self, ops: Option<Value>) -> Result<Vec<Operation>> {
        let mut earlier = FxHashMap::default();
        let tables = ops.map(Value::entries).transpose()?.into_iter().flatten();
        tables.map(|entry| operation::read(&self.name, entry, &self.scope, &mut earlier)).collect()
    }
}

fn toml(text: &str) -> Result<DeTable<'_>> {
    let root =
        DeTable::parse(text).map_err(|error| Fault::at(error.span().unwrap_or(0..0), error.message()))?;
    Ok(root.into_inner())
}

fn dialect(text: &str) -> Result<Dialect> {
    if let Some(offset) = nesting::excess(text) {
        let message = format!("tables and lists are nested beyond the limit of {}", nesting::LIMIT);
        return Err(Fault { offset, message });
    }
    let root = toml(text)?;
    let (head, ops) = Head::read(text, &root)?;
    let operations = head.operations(ops)?;
    Ok(Dialect { name: head.name, summary: head.summary, operations })
}

fn dialect_name(value: Value<'_>) -> Result<&str> {
    let name = value.phrase(|phrase| phrase.word("the name of a dialect"))?;
    match name.contains(['.', '-']) {
        true => Err(value.fault("the name of a dialect has only letters, digits and `_`")),
        false => Ok(name),
    }
}

fn check_version(version: Option<Value>) -> Result<()> {
    let version = version.ok_or_else(|| Fault::at(0..0, "a dialect file starts with `format = 1`"))?;
    match version.number()? {
        FORMAT => Ok(()),
        newer if newer.cast_signed() > FORMAT.cast_signed() => Err(version.fault(format!(
            "this file is of format {newer}, but this dynpass reads up to {FORMAT}: upgrade dynpass"
        ))),
        _ => Err(version.fault("`format` must be a whole number from 1")),
    }
}
