//! Reading TOML files so that every error has a place, and every misspelt key its nearest right name.

use std::ops::Range;
use std::sync::Arc;

use dynpass_dialect::nesting;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::pipeline::{NESTING_LIMIT, Written};
use crate::{Error, Result, Source, Span, nearest};

/// A TOML file.
pub struct Settings {
    source: Arc<Source>,
    text: String,
}

/// A table of a [`Settings`] file.
pub struct Table<'a> {
    source: &'a Arc<Source>,
    start: usize,
    entries: DeTable<'a>,
}

/// A value of a [`Settings`] file.
#[derive(Clone)]
pub struct Entry<'a> {
    source: &'a Arc<Source>,
    key: String,
    value: Spanned<DeValue<'a>>,
}

impl Settings {
    /// Takes a file as people save them: with a byte-order mark, or with other encodings in its comments.
    pub fn new(source: Source) -> Result<Self> {
        if matches!(source.bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [_, 0, ..] | [0, _, ..]) {
            return Err(Error::usage(format!("{} is UTF-16 or binary: save it as UTF-8", source.name)));
        }
        // Each bad byte becomes one that is harmless in a comment, so that offsets stay as they are.
        let patched = |filler: &str| -> String {
            source
                .bytes
                .utf8_chunks()
                .map(|chunk| chunk.valid().to_owned() + &filler.repeat(chunk.invalid().len()))
                .collect()
        };
        let text = patched("?");
        if let Some(offset) = nesting::excess(&text) {
            let message = format!(
                "tables and lists are nested beyond the limit of {}; groups of passes have a limit of {NESTING_LIMIT}",
                nesting::LIMIT
            );
            return Err(Error::usage(message).at(&Span::new(&Arc::new(source), offset)));
        }
        let source = match str::from_utf8(&source.bytes) {
            Err(error) if text.parse::<toml::Table>().ok() != patched("!").parse().ok() => {
                let span = Span::new(&Arc::new(Source::new(source.name, source.bytes)), error.valid_up_to());
                return Err(Error::usage("this file is not UTF-8 outside of its comments: save it as UTF-8")
                    .at(&span));
            }
            _ => Arc::new(source),
        };
        Ok(Self { source, text })
    }

    /// The file's top table.
    pub fn parse(&self) -> Result<Table<'_>> {
        match DeTable::parse(&self.text) {
            Ok(entries) => Ok(Table { source: &self.source, start: 0, entries: entries.into_inner() }),
            Err(error) => Err(Error::usage(error.message().trim_end())
                .at(&Span::new(&self.source, error.span().map_or(0, |span| span.start)))),
        }
    }
}

impl<'a> Table<'a> {
    fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.source, range.start)
    }

    /// The keys with their values, in the order written.
    pub fn entries(&self) -> impl Iterator<Item = (Written<String>, Entry<'a>)> {
        self.entries.iter().map(|(key, value)| {
            let name = key.get_ref().to_string();
            (
                Written { value: name.clone(), span: self.span(key.span()) },
                Entry { source: self.source, key: name, value: value.clone() },
            )
        })
    }

    /// Refuses any key but these.
    pub fn allow(&self, keys: &[&str]) -> Result<()> {
        let unknown = self.entries.keys().find(|key| !keys.contains(&key.get_ref().as_ref()));
        unknown.map_or(Ok(()), |key| {
            Err(Error::usage(nearest("key", key.get_ref(), keys)).at(&self.span(key.span())))
        })
    }

    /// Refuses a file whose `format` is above the newest that this release knows.
    pub fn check_format(&self, newest: u64) -> Result<()> {
        let Some(entry) = self.get("format") else { return Ok(()) };
        match entry.count(1)? {
            format if format > newest => Err(entry.error(format!(
                "this file is of format {format}, but this dynpass reads up to {newest}: upgrade dynpass"
            ))),
            _ => Ok(()),
        }
    }

    /// The value of a key.
    pub fn get(&self, key: &str) -> Option<Entry<'a>> {
        Some(Entry { source: self.source, key: key.to_owned(), value: self.entries.get(key)?.clone() })
    }

    /// The value of a key that must be there.
    pub fn required(&self, key: &str) -> Result<Entry<'a>> {
        self.get(key).ok_or_else(|| {
            Error::usage(format!("the key `{key}` is missing")).at(&self.span(self.start..self.start))
        })
    }

    /// The value of a key that may be absent, as `read` takes it.
    pub fn optional<T>(&self, key: &str, read: impl FnOnce(&Entry<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(key).as_ref().map(read).transpose()
    }
}

impl<'a> Entry<'a> {
    /// Where it is written.
    pub fn span(&self) -> Span {
        Span::new(self.source, self.value.span().start)
    }

    /// An error at this value.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::usage(message).at(&self.span())
    }

    /// The error for a value that is not what is `wanted`.
    pub fn mismatch(&self, wanted: &str) -> Error {
        self.error(format!(
            "expected {wanted} in `{}`, but found this {}",
            self.key,
            self.value.get_ref().type_str()
        ))
    }

    /// Whether it is a string.
    pub fn is_text(&self) -> bool {
        self.value.get_ref().is_str()
    }

    /// A string.
    pub fn text(&self) -> Result<Written<String>> {
        let value = self.value.get_ref().as_str().ok_or_else(|| self.mismatch("a string"))?.to_owned();
        Ok(Written { value, span: self.span() })
    }

    /// One of these words.
    pub fn choice(&self, words: &[&'static str]) -> Result<&'static str> {
        let word = self.text()?.value;
        words
            .iter()
            .copied()
            .find(|&known| known == word)
            .ok_or_else(|| self.error(nearest(&format!("`{}`", self.key), &word, words)))
    }

    /// A whole number, from `least`.
    pub fn count(&self, least: u64) -> Result<u64> {
        let number = self.scalar().ok().and_then(|value| u64::try_from(value.as_integer()?).ok());
        number
            .filter(|&number| number >= least)
            .ok_or_else(|| self.error(format!("`{}` must be a whole number from {least}", self.key)))
    }

    /// A string, a number or a boolean.
    pub fn scalar(&self) -> Result<toml::Value> {
        let out_of_range = || self.error("this number is out of range");
        Ok(match self.value.get_ref() {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Integer(number) => {
                i64::from_str_radix(number.as_str(), number.radix()).map_err(|_| out_of_range())?.into()
            }
            DeValue::Float(number) => number.as_str().parse::<f64>().map_err(|_| out_of_range())?.into(),
            _ => return Err(self.mismatch("a string, a number or a boolean")),
        })
    }

    /// A list.
    pub fn list(&self) -> Result<Vec<Self>> {
        let items = self.value.get_ref().as_array().ok_or_else(|| self.mismatch("a list"))?;
        Ok(items
            .iter()
            .map(|item| Self { source: self.source, key: self.key.clone(), value: item.clone() })
            .collect())
    }

    /// A table.
    pub fn table(&self) -> Result<Table<'a>> {
        let entries = self.value.get_ref().as_table().ok_or_else(|| self.mismatch("a table"))?.clone();
        Ok(Table { source: self.source, start: self.value.span().start, entries })
    }
}
