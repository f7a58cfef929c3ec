//! Reads a dialect file.

mod behaviour;
mod constraint;
mod operation;
mod table;

use rustc_hash::FxHashMap;
use toml::de::DeTable;

use self::constraint::Scope;
use self::table::{Value, fields};
use crate::error::{DialectError, Fault, Result};
use crate::schema::Dialect;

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

fn dialect(text: &str) -> Result<Dialect> {
    let root =
        DeTable::parse(text).map_err(|error| Fault::at(error.span().unwrap_or(0..0), error.message()))?;
    // The version comes first: a newer file may well have keys that are unknown here.
    check_version(table::entries(text, root.get_ref()).find(|entry| entry.key == "format").map(|e| e.value))?;
    let keys = ["format", "dialect", "summary", "constraints", "enums", "ops"];
    let [_, name, summary, constraints, enums, ops] = fields(table::entries(text, root.get_ref()), keys)?;

    let name = name.ok_or_else(|| Fault::at(0..0, "the key `dialect` is missing"))?;
    let prefix = dialect_name(name)?;
    let scope = Scope::read(constraints, enums)?;
    let mut earlier = FxHashMap::default();
    let mut operations = Vec::new();
    for entry in ops.map(Value::entries).transpose()?.into_iter().flatten() {
        operations.push(operation::read(prefix, entry, &scope, &mut earlier)?);
    }
    let summary = summary.map(Value::string).transpose()?.unwrap_or_default();
    Ok(Dialect { name: prefix.to_owned(), summary: summary.to_owned(), operations })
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
        _ => Err(version.fault(format!("this dynpass reads format {FORMAT}, not {}", version.source()))),
    }
}
