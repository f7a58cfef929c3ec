//! Makes a dialect file from the output of `llvm-tblgen --dump-json`.

mod attributes;
mod operation;
mod records;
mod traits;
mod types;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use self::attributes::Enums;
use self::operation::Table;
use self::records::instances;
use self::types::Constraints;
use crate::error::unknown;
use crate::read::FORMAT;
use crate::schema::Dialect;

/// Lists and formats are broken into lines beyond this width.
const WIDTH: usize = 110;

/// A dialect file that was made from TableGen records.
#[derive(Debug)]
pub struct Import {
    /// The dialect's name.
    pub dialect: String,
    /// The file.
    pub text: String,
    /// How many operations the dialect has.
    pub operations: usize,
    /// The operations that stay in generic form, by full name, each with the reason.
    pub generic: Vec<(String, String)>,
}

/// Why nothing could be imported.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    /// A dump is not JSON.
    #[error("{file}:{}:{}: error: this is not JSON; expected the output of `llvm-tblgen --dump-json`", source.line(), source.column().max(1))]
    Json {
        /// The dump's name.
        file: String,
        /// The parser's complaint.
        source: serde_json::Error,
    },
    /// No dump defines an operation.
    #[error("no operation is defined; run `llvm-tblgen --dump-json` on the dialect's Ops.td file")]
    NoOperations,
    /// The dumps define operations of these dialects, and none was chosen.
    #[error("operations of several dialects are defined ({}); name the one to import", .0.join(", "))]
    SeveralDialects(Vec<String>),
    /// The chosen dialect is not there, or its records make no valid file.
    #[error("{0}")]
    Dialect(String),
}

/// Imports the operations of one dialect from `dumps`, each a file's name and contents. `dialect` may be left
/// out if they define only one.
pub fn import(dumps: &[(&str, &[u8])], dialect: Option<&str>) -> Result<Import, ImportError> {
    let parse = |&(file, bytes): &(&str, &[u8])| {
        serde_json::from_slice(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes))
            .map_err(|source| ImportError::Json { file: file.to_owned(), source })
    };
    let dumps: Vec<Value> = dumps.iter().map(parse).collect::<Result<_, _>>()?;
    let dialect = choose_dialect(&dumps, dialect)?;

    let (mut constraints, mut enums) = (Constraints::default(), Enums::default());
    let mut tables = BTreeMap::new();
    for dump in &dumps {
        constraints.enter(dump);
        for op in instances(dump, "Op").filter(|op| op.dialect("opDialect") == dialect) {
            tables
                .entry(op.text("opName"))
                .or_insert_with(|| operation::table(op, &mut constraints, &mut enums));
        }
    }

    let head = head(dialect, &constraints, &enums);
    let check =
        |table: &str| Dialect::parse("", (head.clone() + table).as_bytes()).map(drop).map_err(|e| e.message);
    check("").map_err(ImportError::Dialect)?;
    let mut import = Import {
        dialect: dialect.to_owned(),
        text: head.clone(),
        operations: tables.len(),
        generic: Vec::new(),
    };
    for (name, table) in tables {
        let (text, reason) = best_text(name, table, check);
        import.text += &text;
        import.generic.extend(reason.map(|reason| (format!("{dialect}.{name}"), reason)));
    }
    Ok(import)
}

fn choose_dialect<'a>(dumps: &'a [Value], wanted: Option<&'a str>) -> Result<&'a str, ImportError> {
    let found: BTreeSet<_> =
        dumps.iter().flat_map(|dump| instances(dump, "Op")).map(|op| op.dialect("opDialect")).collect();
    match (wanted, found.first()) {
        (_, None) => Err(ImportError::NoOperations),
        (Some(name), _) if found.contains(name) => Ok(name),
        (Some(name), _) => Err(ImportError::Dialect(unknown("dialect", name, found))),
        (None, Some(only)) if found.len() == 1 => Ok(only),
        (None, _) => Err(ImportError::SeveralDialects(found.into_iter().map(str::to_owned).collect())),
    }
}

fn head(dialect: &str, constraints: &Constraints, enums: &Enums) -> String {
    let mut text = format!("format = {FORMAT}\ndialect = {}\n", quoted(dialect));
    if !constraints.named.is_empty() {
        text += "\n[constraints]\n";
        text.extend(
            constraints.named.iter().map(|(name, body)| format!("{} = {}\n", key(name), quoted(body))),
        );
    }
    text.extend(enums.tables.iter().map(|(name, body)| format!("\n[enums.{}]\n{body}", key(name))));
    text
}

/// As much of `table` as passes `check`, and the reason if that leaves it in generic form.
fn best_text(
    name: &str,
    table: Table,
    check: impl Fn(&str) -> Result<(), String>,
) -> (String, Option<String>) {
    let start = format!("\n[ops.{}]\n{}", key(name), table.parts);
    let mut relations = table.relations;
    relations
        .retain(|relation| check(&(start.clone() + &list("types", std::slice::from_ref(relation)))).is_ok());
    let plain = start + &list("types", &relations) + &table.behaviour;
    if let Err(message) = check(&plain) {
        return (String::new(), Some(format!("it cannot be described: {message}")));
    }
    let whole =
        table.syntax.map(|format| plain.clone() + &syntax(&format)).and_then(|text| match check(&text) {
            Ok(()) => Ok(text),
            Err(message) => {
                Err(match message.strip_prefix("unknown hook ").and_then(|rest| rest.split(';').next()) {
                    Some(hook) => format!("its directive {hook} is written in C++"),
                    None => message,
                })
            }
        });
    match whole {
        Ok(text) => (text, None),
        Err(reason) => (plain, Some(reason)),
    }
}

fn quoted(text: &str) -> String {
    if text.contains(['"', '\\']) && !text.contains(|c: char| c == '\'' || c.is_control()) {
        return format!("'{text}'");
    }
    // A JSON string is a TOML string.
    Value::from(text).to_string()
}

pub(crate) fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare { name.to_owned() } else { quoted(name) }
}

/// The line that gives `key` a list; nothing for an empty list.
fn list(key: &str, items: &[String]) -> String {
    let items: Vec<_> = items.iter().map(|item| quoted(item)).collect();
    let line = format!("{key} = [{}]\n", items.join(", "));
    match items.len() {
        0 => String::new(),
        _ if line.len() <= WIDTH => line,
        _ => format!("{key} = [\n{}]\n", wrapped(items.iter().map(|item| format!("{item},")))),
    }
}

fn syntax(format: &str) -> String {
    let line = format!("syntax = {}\n", quoted(format));
    if line.len() <= WIDTH || format.contains('\'') {
        return line;
    }
    // A space between backquotes is a directive, and no place to break a line.
    let mut in_literal = false;
    let words = format.split(|letter| {
        in_literal ^= letter == '`';
        letter == ' ' && !in_literal
    });
    format!("syntax = '''\n{}'''\n", wrapped(words.map(str::to_owned)))
}

fn wrapped(words: impl Iterator<Item = String>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("    {word}")),
        }
    }
    lines.join("\n") + "\n"
}
