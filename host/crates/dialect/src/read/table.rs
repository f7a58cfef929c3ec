//! Typed access to a TOML table, with faults that know their place.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Fault, Result, unknown};
use crate::phrase::Phrase;

/// A value of the file.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub file: &'a str,
    pub node: &'a Spanned<DeValue<'a>>,
}

/// A key of a table, with its value.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub key: &'a str,
    pub offset: usize,
    pub value: Value<'a>,
}

impl Entry<'_> {
    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { offset: self.offset, message: message.into() }
    }
}

pub(super) fn entries<'a>(file: &'a str, table: &'a DeTable<'a>) -> impl Iterator<Item = Entry<'a>> {
    table.iter().map(move |(key, node)| Entry {
        key: key.get_ref(),
        offset: key.span().start,
        value: Value { file, node },
    })
}

/// The values of `keys`, in that order. Any other key is a fault.
pub(super) fn fields<'a, const N: usize>(
    entries: impl Iterator<Item = Entry<'a>>,
    keys: [&str; N],
) -> Result<[Option<Value<'a>>; N]> {
    let mut values = [None; N];
    for entry in entries {
        let position = keys.iter().position(|key| *key == entry.key);
        values[position.ok_or_else(|| entry.fault(unknown("key", entry.key, keys)))?] = Some(entry.value);
    }
    Ok(values)
}

impl<'a> Value<'a> {
    pub fn fault(self, message: impl Into<String>) -> Fault {
        Fault::at(self.node.span(), message)
    }

    fn expected(self, what: &str) -> Fault {
        self.fault(format!("expected {what}, not this {}", self.node.get_ref().type_str()))
    }

    /// The value as the file writes it.
    pub fn source(self) -> &'a str {
        &self.file[self.node.span()]
    }

    pub fn string(self) -> Result<&'a str> {
        self.node.get_ref().as_str().ok_or_else(|| self.expected("a string"))
    }

    pub fn number(self) -> Result<u64> {
        let integer = self.node.get_ref().as_integer().ok_or_else(|| self.expected("an integer"))?;
        let value = i128::from_str_radix(integer.as_str(), integer.radix()).ok();
        let bits = value.and_then(|value| {
            u64::try_from(value).ok().or_else(|| i64::try_from(value).ok().map(i64::cast_unsigned))
        });
        bits.ok_or_else(|| self.fault("this number does not fit in 64 bits"))
    }

    pub fn is_table(self) -> bool {
        self.node.get_ref().is_table()
    }

    pub fn entries(self) -> Result<impl Iterator<Item = Entry<'a>>> {
        Ok(entries(self.file, self.node.get_ref().as_table().ok_or_else(|| self.expected("a table"))?))
    }

    pub fn items(self) -> Result<impl Iterator<Item = Value<'a>>> {
        let array = self.node.get_ref().as_array().ok_or_else(|| self.expected("a list"))?;
        Ok(array.iter().map(move |node| Value { file: self.file, node }))
    }

    /// What `read` makes of the whole of this string.
    pub fn phrase<T>(self, read: impl FnOnce(&mut Phrase<'a>) -> Result<T>) -> Result<T> {
        let text = self.string()?;
        let source = self.source();
        let opening = ["\"\"\"\n", "\"\"\"\r\n", "\"\"\"", "'''\n", "'''\r\n", "'''"]
            .into_iter()
            .find(|quotes| source.starts_with(quotes))
            .map_or(1, str::len);
        let mut phrase = Phrase::new(text, self.node.span().start + opening);
        let value = read(&mut phrase)?;
        phrase.end()?;
        Ok(value)
    }
}

/// Reads each string of a list that may be absent.
pub(super) fn phrases<'a, T>(
    list: Option<Value<'a>>,
    mut read: impl FnMut(&mut Phrase<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    match list {
        Some(list) => list.items()?.map(|item| item.phrase(&mut read)).collect(),
        None => Ok(Vec::new()),
    }
}
