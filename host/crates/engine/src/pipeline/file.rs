//! Reading a pipeline file.

use std::path::{Path, PathBuf};

use semver::VersionReq;

use super::STANDARD;
use super::syntax::{
    DEFAULT_ROUNDS, Document, Item, ItemKind, List, OptionText, Repeat, Requirement, Written,
};
use crate::settings::{Entry, Settings, Table};
use crate::{Error, Result, Source, nearest};

const LIST_KEYS: [&str; 4] = ["passes", "order", "repeat", "max-rounds"];
const STEP_KEYS: [&str; 2] = ["only", "on-fault"];

/// Reads the standard pipeline of this name, or else the file at this path from `directory`.
pub(super) fn open(name: &Path, directory: &Path) -> Result<Document> {
    if let Some((name, text)) = STANDARD.iter().find(|(standard, _)| name.as_os_str() == *standard) {
        return parse(Source::new(format!("<pipeline {name}>"), *text), Path::new(""));
    }
    let path = directory.join(name);
    let source = Source::open(&path).map_err(|error| {
        let is_bare_word = name.extension().is_none() && name.components().count() <= 1;
        Error::usage(match is_bare_word && !path.exists() {
            true => nearest("pipeline", &name.to_string_lossy(), STANDARD.map(|(name, _)| name)),
            false => format!("cannot read the pipeline {}: {error}", path.display()),
        })
    })?;
    let document = parse(source, path.parent().unwrap_or(Path::new("")))?;
    Ok(Document { path: Some(path), ..document })
}

pub(super) fn parse(source: Source, directory: &Path) -> Result<Document> {
    let settings = Settings::new(source)?;
    let top = settings.parse()?;
    top.check_format(1)?;
    top.allow(&[&["format", "description", "plugins", "dialects"], &LIST_KEYS[..]].concat())?;
    let path = |entry: &Entry| entry.text().map(|text| text.with(directory.join(&text.value)));
    let plugins = top.optional("plugins", Entry::table)?;
    let plugins = plugins.iter().flat_map(Table::entries).map(|(key, entry)| requirement(key, &entry, path));
    Ok(Document {
        description: top.optional("description", Entry::text)?.map(|text| text.value).unwrap_or_default(),
        path: None,
        directory: directory.to_owned(),
        plugins: plugins.collect::<Result<_>>()?,
        dialects: top.optional("dialects", Entry::list)?.iter().flatten().map(path).collect::<Result<_>>()?,
        list: list(&top)?,
    })
}

fn requirement(
    key: Written<String>,
    entry: &Entry,
    path: impl Fn(&Entry) -> Result<Written<PathBuf>>,
) -> Result<Requirement> {
    let version = |entry: &Entry| {
        let text = entry.text()?;
        VersionReq::parse(&text.value).map_err(|error| {
            text.error(format!("`{}` is not a version requirement such as \"^1.2\": {error}", text.value))
        })
    };
    if entry.is_text() {
        return Ok(Requirement { key, name: None, version: Some(version(entry)?), path: None });
    }
    let table = entry.table().map_err(|_| entry.mismatch("a version requirement or a table"))?;
    table.allow(&["name", "version", "path"])?;
    let name = table.optional("name", Entry::text)?.map(|name| name.value);
    Ok(Requirement {
        key,
        name,
        version: table.optional("version", version)?,
        path: table.optional("path", path)?,
    })
}

fn list(table: &Table) -> Result<List> {
    let rounds = table.optional("max-rounds", |entry| Ok((entry.count(1)?, entry.span())))?;
    let repeat = table.optional("repeat", |entry| match entry.is_text() {
        true => entry
            .choice(&["fixpoint"])
            .map(|_| Repeat::Fixpoint(rounds.as_ref().map_or(DEFAULT_ROUNDS, |(rounds, _)| *rounds))),
        false => entry.count(0).map(Repeat::Times).map_err(|_| entry.mismatch("\"fixpoint\" or a count")),
    })?;
    if let Some((_, span)) = rounds.filter(|_| !matches!(repeat, Some(Repeat::Fixpoint(_)))) {
        return Err(Error::usage("`max-rounds` only has a meaning with `repeat = \"fixpoint\"`").at(&span));
    }
    Ok(List {
        items: table.required("passes")?.list()?.iter().map(item).collect::<Result<_>>()?,
        repeat: repeat.unwrap_or_default(),
        is_auto_ordered: table.optional("order", |entry| entry.choice(&["auto", "listed"]))? == Some("auto"),
    })
}

fn item(entry: &Entry) -> Result<Item> {
    if entry.is_text() {
        return Ok(ItemKind::Pass { name: entry.text()?, plugin: None, options: Vec::new() }.into());
    }
    let table = entry.table().map_err(|_| entry.mismatch("the name of a pass or a table"))?;
    let (pass_keys, pipeline_keys) = (["name", "plugin", "options"], ["pipeline"]);
    table.allow(&[&pass_keys[..], &pipeline_keys, &LIST_KEYS, &STEP_KEYS].concat())?;
    let allow_only = |keys: &[&str], what: &str| match table
        .entries()
        .find(|(key, _)| ![keys, &STEP_KEYS].concat().contains(&key.value.as_str()))
    {
        Some((key, _)) => Err(key.error(format!("`{}` has no meaning in a step that {what}", key.value))),
        None => Ok(()),
    };
    let kind = if let Some(name) = table.optional("name", Entry::text)? {
        allow_only(&pass_keys, "names a pass")?;
        let options = table.optional("options", Entry::table)?;
        let options = options.iter().flat_map(Table::entries).map(|(key, value)| {
            Ok((key, Written { value: OptionText::Toml(value.scalar()?), span: value.span() }))
        });
        ItemKind::Pass {
            name,
            plugin: table.optional("plugin", Entry::text)?,
            options: options.collect::<Result<_>>()?,
        }
    } else if let Some(name) = table.optional("pipeline", Entry::text)? {
        allow_only(&pipeline_keys, "names a pipeline")?;
        ItemKind::Pipeline(name.with(PathBuf::from(&name.value)))
    } else if table.get("passes").is_some() {
        allow_only(&LIST_KEYS, "is a group")?;
        ItemKind::Group(Written { value: list(&table)?, span: entry.span() })
    } else {
        return Err(Error::usage("a step needs one of `name`, `passes` and `pipeline`").at(&entry.span()));
    };
    let patterns = |entry: &Entry| {
        let patterns = if entry.is_text() {
            vec![entry.clone()]
        } else {
            entry.list().map_err(|_| entry.mismatch("a pattern or a list of them"))?
        };
        patterns.iter().map(|pattern| Ok(pattern.text()?.value)).collect::<Result<Vec<_>>>()
    };
    let on_fault = table.optional("on-fault", |entry| entry.choice(&["skip", "stop"]))?;
    Ok(Item {
        kind,
        only: Vec::from_iter(table.optional("only", patterns)?),
        is_skipped_on_fault: on_fault.map(|choice| choice == "skip"),
    })
}
