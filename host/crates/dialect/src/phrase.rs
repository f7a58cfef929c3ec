//! A scanner for the short phrases inside a dialect file's strings.

use crate::error::{Fault, Result, unknown};
use crate::schema::{Operation, Part};

/// How deeply the brackets of a phrase may nest.
const DEPTH_LIMIT: usize = 64;

/// One string of the file, and a position in it.
pub(crate) struct Phrase<'a> {
    text: &'a str,
    position: usize,
    /// Where the last token began.
    token: usize,
    /// Where the string's text begins in the file.
    origin: usize,
    depth: usize,
}

impl<'a> Phrase<'a> {
    pub fn new(text: &'a str, origin: usize) -> Self {
        Self { text, position: 0, token: 0, origin, depth: 0 }
    }

    /// A fault at the token that was last looked at.
    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { offset: self.origin + self.token, message: message.into() }
    }

    /// What is left, from the next token on.
    pub fn peek(&mut self) -> &'a str {
        let rest = self.text[self.position..].trim_ascii_start();
        self.position = self.text.len() - rest.len();
        self.token = self.position;
        rest
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let taken = &self.peek()[..length];
        self.position += length;
        taken
    }

    pub fn rest(&mut self) -> &'a str {
        let length = self.peek().len();
        self.take(length).trim_ascii_end()
    }

    pub fn eat(&mut self, punctuation: &str) -> bool {
        let found = self.peek().starts_with(punctuation);
        if found {
            self.position += punctuation.len();
        }
        found
    }

    pub fn expect(&mut self, punctuation: &str) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.fault(format!("expected `{punctuation}`"))) }
    }

    /// The next word, which may hold hyphens and dots; empty if there is none.
    pub fn peek_word(&mut self) -> &'a str {
        let rest = self.peek();
        let bytes = rest.as_bytes();
        let plain =
            |at: usize| bytes.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        let joins = |at: usize| at > 0 && matches!(bytes.get(at), Some(b'-' | b'.')) && plain(at + 1);
        &rest[..(0..bytes.len()).find(|&at| !plain(at) && !joins(at)).unwrap_or(bytes.len())]
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        match self.peek_word() {
            "" => Err(self.fault(format!("expected {what}"))),
            word => Ok(self.take(word.len())),
        }
    }

    /// The value that `table` gives to the next word.
    pub fn choose<T: Clone>(&mut self, kind: &str, table: &[(&str, T)]) -> Result<T> {
        let word = self.word(&format!("a name: which {kind}?"))?;
        let found = table.iter().find(|(name, _)| *name == word).map(|(_, value)| value.clone());
        found.ok_or_else(|| self.fault(unknown(kind, word, table.iter().map(|(name, _)| *name))))
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.word("a number")?.parse().map_err(|_| self.fault("expected a number"))
    }

    /// The text up to `close`, which is consumed.
    pub fn until(&mut self, close: char) -> Result<&'a str> {
        let rest = &self.text[self.position..];
        let length = rest.find(close).ok_or_else(|| self.fault(format!("expected a closing {close}")))?;
        self.position += length + close.len_utf8();
        Ok(&rest[..length])
    }

    /// The part of `operation` that the next word names, if `select` accepts it.
    pub fn part<T>(
        &mut self,
        operation: &Operation,
        kind: &str,
        select: impl Fn(Part) -> Option<T>,
    ) -> Result<T> {
        let name = self.word(&format!("a name: which {kind}?"))?;
        operation.part(name).and_then(&select).ok_or_else(|| {
            let fitting = operation.parts().filter(|(_, part)| select(*part).is_some());
            self.fault(unknown(kind, name, fitting.map(|(name, _)| name)))
        })
    }

    /// One or more items with `separator` between them.
    pub fn list<T>(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Whatever `inner` reads, between parentheses.
    pub fn parenthesized<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        self.depth += 1;
        if self.depth > DEPTH_LIMIT {
            return Err(self.fault(format!("parentheses nest more than {DEPTH_LIMIT} deep")));
        }
        let value = inner(self)?;
        self.depth -= 1;
        self.expect(")")?;
        Ok(value)
    }

    pub fn at_parenthesis(&mut self) -> bool {
        self.peek().starts_with('(')
    }

    pub fn end(&mut self) -> Result<()> {
        match self.peek().lines().next() {
            None => Ok(()),
            Some(rest) => Err(self.fault(format!("unexpected `{}`", rest.trim_end()))),
        }
    }
}
