//! Reading a `--passes` list: `cse,fusion{maximal=true,mode=sibling}`.
//!
//! Commas or spaces separate options, a value may be quoted, and an option without a value is `true`.

use std::sync::Arc;

use super::syntax::{Document, ItemKind, List, OptionText, Written};
use crate::{Error, Result, Source, Span};

struct Reader<'a> {
    source: Arc<Source>,
    rest: &'a str,
}

pub(super) fn parse(text: &str) -> Result<Document> {
    let mut reader = Reader { source: Arc::new(Source::new("--passes", text)), rest: text.trim_start() };
    let mut items = Vec::new();
    while !reader.rest.is_empty() {
        if !items.is_empty() && !reader.eat(',') {
            return Err(reader.expected("a comma"));
        }
        let name = reader.word("the name of a pass")?;
        let options = if reader.eat('{') { reader.options()? } else { Vec::new() };
        items.push(ItemKind::Pass { name, plugin: None, options }.into());
    }
    Ok(Document { list: List { items, ..List::default() }, ..Document::default() })
}

impl Reader<'_> {
    fn span(&self) -> Span {
        Span::new(&self.source, self.source.bytes.len() - self.rest.len())
    }

    fn expected(&self, what: &str) -> Error {
        Error::usage(format!("expected {what}")).at(&self.span())
    }

    fn eat(&mut self, mark: char) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn word(&mut self, what: &str) -> Result<Written<String>> {
        let span = self.span();
        let (value, rest) = match self.rest.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                self.rest[1..].split_once(quote).ok_or_else(|| self.expected("a closing quote"))?
            }
            _ => {
                let end = self
                    .rest
                    .find(|letter: char| letter.is_whitespace() || ",={}".contains(letter))
                    .unwrap_or(self.rest.len());
                Some(self.rest.split_at(end)).filter(|_| end > 0).ok_or_else(|| self.expected(what))?
            }
        };
        self.rest = rest.trim_start();
        Ok(Written { value: value.to_owned(), span })
    }

    fn options(&mut self) -> Result<Vec<(Written<String>, Written<OptionText>)>> {
        let mut options = Vec::new();
        while !self.eat('}') {
            let name = self.word("the name of an option, or `}`")?;
            let value = if self.eat('=') { self.word("a value")? } else { name.with("true".to_owned()) };
            options.push((name, value.with(OptionText::Word(value.value.clone()))));
            self.eat(',');
        }
        Ok(options)
    }
}
