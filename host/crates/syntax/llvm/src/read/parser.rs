//! The state of reading, and the steps that every part of the grammar takes.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use dynpass_ir::llvm::DataLayout;
use dynpass_ir::node::Node;
use dynpass_ir::{Attr, Diagnostic, Dictionary, NESTING_LIMIT, Name, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::lexer::{Kind, Token, lex, skip_trivia, unquote};
use super::locals::Locals;
use super::named_types::{Expansion, Mention};
use crate::floats::Spelling;
use crate::keywords::among;
use crate::names::decimal;
use crate::opcode::Definitions;
use crate::types::COMMON;

pub(super) type Parsed<T> = Result<T, Box<Diagnostic>>;

/// How much of a token a message quotes.
const QUOTED_BYTES: usize = 60;

/// What the whole file defines.
#[derive(Default)]
pub(super) struct Context<'a> {
    pub definitions: Definitions<'a>,
    pub layout: DataLayout,
    /// Whether LLVM would take the layout from the triple, which we cannot.
    pub lacks_layout: bool,
    pub types: FxHashMap<Cow<'a, [u8]>, Type>,
    pub groups: FxHashMap<u64, Dictionary>,
    pub globals: FxHashSet<Cow<'a, [u8]>>,
    pub nodes: Vec<i64>,
    /// Whether an undefined name may be one that a syntax error hides.
    pub is_truncated: bool,
    pub has_block_addresses: bool,
}

/// What the entities of one batch mention that concerns the module as a whole.
#[derive(Default)]
pub(super) struct Mentions {
    /// Kinds of attachment, in the order of their first use.
    pub attachment_kinds: Vec<Name>,
    /// The function and the block of each `blockaddress`.
    pub block_addresses: Vec<(Name, Name)>,
    /// The newest spelling among the floats.
    pub floats: Spelling,
    pub has_typed_pointers: bool,
}

pub(super) struct Parser<'a> {
    /// The file, up to the end of the entity that is being read.
    source: &'a [u8],
    pub token: Token,
    pub context: &'a Context<'a>,
    depth: u32,
    /// Set while types are being defined: each mention of a named type, which reads as an opaque struct.
    pub mentioned_types: Option<Vec<Mention>>,
    pub expansion: Expansion,
    pub locals: Locals<'a>,
    pub mentions: Mentions,
    pub attachment_kinds: FxHashMap<&'a [u8], Name>,
    pub symbols: FxHashMap<&'a [u8], Attr>,
    pub node_text: Vec<u8>,
}

/// The entries of a dictionary to be.
#[derive(Default)]
pub(super) struct Entries(SmallVec<[(Name, Attr); 8]>);

impl Entries {
    pub fn set(&mut self, key: Name, value: impl Into<Attr>) {
        self.0.push((key, value.into()));
    }

    pub fn set_some(&mut self, key: Name, value: Option<impl Into<Attr>>) {
        if let Some(value) = value {
            self.set(key, value);
        }
    }

    pub fn set_flag(&mut self, key: Name, is_set: bool) {
        self.set_some(key, is_set.then(|| COMMON.unit));
    }

    pub fn set_number(&mut self, key: Name, number: Option<u64>) {
        self.set_some(key, number.map(|number| Attr::integer(COMMON.i64, number as i64)));
    }

    /// Sets an entry, unless the dictionary is empty.
    pub fn set_dictionary(&mut self, key: Name, dictionary: Dictionary) {
        self.set_some(key, Some(dictionary).filter(|dictionary| !dictionary.is_empty()));
    }

    pub fn extend(&mut self, dictionary: Dictionary) {
        self.0.extend(dictionary.iter());
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn finish(&self) -> Dictionary {
        if self.is_empty() { Dictionary::EMPTY } else { Dictionary::new(self.0.iter().copied()) }
    }
}

#[cold]
pub(super) fn fail<T>(position: usize, message: impl Display) -> Parsed<T> {
    Err(Box::new(Diagnostic::error(position as u32, message.to_string())))
}

pub(super) fn too_deep<T>(position: usize) -> Parsed<T> {
    fail(position, format_args!("this is beyond the nesting limit of {NESTING_LIMIT}"))
}

/// Names hide depth from the count of brackets. The margin is for the nodes that wrap a type or a constant.
pub(super) fn check_depth(node: Node, position: usize) -> Parsed<()> {
    if node.depth() > NESTING_LIMIT + 4 { too_deep(position) } else { Ok(()) }
}

impl<'a> Parser<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self {
            source: &[],
            token: Token { kind: Kind::End, start: 0, end: 0 },
            context,
            depth: 0,
            mentioned_types: None,
            expansion: Expansion::default(),
            locals: Locals::default(),
            mentions: Mentions::default(),
            attachment_kinds: FxHashMap::default(),
            symbols: FxHashMap::default(),
            node_text: Vec::new(),
        }
    }

    /// Reads all of a range of the file with `read`.
    pub fn entity<T>(
        &mut self,
        source: &'a [u8],
        range: &Range<usize>,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.source = &source[..range.end];
        self.advance(range.start);
        let entity = read(self)?;
        if self.at(Kind::End) { Ok(entity) } else { self.expected("the next definition or declaration") }
    }

    /// Moves on, and returns the token that was current.
    #[inline]
    pub fn bump(&mut self) -> Token {
        let current = self.token;
        self.advance(current.end);
        current
    }

    /// The text after the current token, for a scan that is faster than lexing it.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.source[self.token.end..]
    }

    /// Moves on to the token after so many bytes of [`Self::rest`].
    #[inline]
    pub fn skip(&mut self, length: usize) {
        self.advance(self.token.end + length);
    }

    /// Lexes straight into `token`. Copying a token whole, just after its fields were written, stalls the processor.
    #[inline(never)]
    fn advance(&mut self, to: usize) {
        self.token = lex(self.source, to);
    }

    #[inline]
    pub fn text_of(&self, token: Token) -> &'a [u8] {
        &self.source[token.start..token.end]
    }

    #[inline]
    pub fn text(&self) -> &'a [u8] {
        self.text_of(self.token)
    }

    /// The start of a token, for a message.
    pub fn shown(&self, token: Token) -> String {
        let text = self.text_of(token);
        let start = String::from_utf8_lossy(&text[..text.len().min(QUOTED_BYTES)]);
        start.replace(char::is_control, "\u{fffd}") + if text.len() > QUOTED_BYTES { "..." } else { "" }
    }

    #[inline]
    pub fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    pub fn at_mark(&self, mark: u8) -> bool {
        self.at(Kind::Punctuation(mark))
    }

    #[cold]
    pub fn expected<T>(&self, what: impl Display) -> Parsed<T> {
        let position = self.token.start;
        match self.token.kind {
            Kind::End => fail(self.source.trim_ascii_end().len(), format_args!("expected {what}")),
            Kind::Unclosed => fail(position, "this string or comment is never closed"),
            Kind::NameWithZero => fail(position, "a name cannot hold a zero byte"),
            _ => fail(position, format_args!("expected {what}, but found '{}'", self.shown(self.token))),
        }
    }

    #[inline]
    fn skip_if(&mut self, is_found: bool) -> bool {
        if is_found {
            self.bump();
        }
        is_found
    }

    #[inline]
    pub fn eat_mark(&mut self, mark: u8) -> bool {
        self.skip_if(self.at_mark(mark))
    }

    #[inline]
    pub fn mark(&mut self, mark: u8) -> Parsed<()> {
        if self.eat_mark(mark) { Ok(()) } else { self.expected(format_args!("'{}'", char::from(mark))) }
    }

    pub fn marks(&mut self, marks: &[u8]) -> Parsed<()> {
        marks.iter().try_for_each(|&mark| self.mark(mark))
    }

    #[inline]
    pub fn eat(&mut self, word: &str) -> bool {
        self.skip_if(self.text() == word.as_bytes())
    }

    pub fn word(&mut self, word: &str) -> Parsed<()> {
        if self.eat(word) { Ok(()) } else { self.expected(format_args!("'{word}'")) }
    }

    pub fn eat_one_of(&mut self, words: &[&'static str]) -> Option<Name> {
        let word = among(words, self.text())?;
        self.bump();
        Some(Name::new(word))
    }

    pub fn one_of(&mut self, words: &[&'static str], what: &str) -> Parsed<Name> {
        self.eat_one_of(words).map_or_else(|| self.expected(what), Ok)
    }

    #[inline]
    pub fn take(&mut self, kind: Kind, what: &str) -> Parsed<Token> {
        if self.at(kind) { Ok(self.bump()) } else { self.expected(what) }
    }

    /// Takes a comma, unless an attachment follows it.
    #[inline]
    pub fn eat_operand_comma(&mut self) -> bool {
        self.at_mark(b',')
            && self.source.get(skip_trivia(self.source, self.token.end)) != Some(&b'!')
            && self.eat_mark(b',')
    }

    pub fn number(&mut self) -> Parsed<u64> {
        let Some(number) = decimal(self.text()) else { return self.expected("a number of up to 64 bits") };
        self.bump();
        Ok(number)
    }

    /// A position in an aggregate or a list.
    pub fn index(&mut self) -> Parsed<u32> {
        let position = self.token.start;
        u32::try_from(self.number()?).or_else(|_| fail(position, "an index must fit 32 bits"))
    }

    pub fn string(&mut self) -> Parsed<Cow<'a, [u8]>> {
        let token = self.take(Kind::String, "a string")?;
        Ok(unquote(self.text_of(token)))
    }

    /// The string after `word`, if that comes next.
    pub fn string_after(&mut self, word: &str) -> Parsed<Option<Attr>> {
        self.eat(word).then(|| self.string().map(Attr::string)).transpose()
    }

    pub fn parenthesized<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.mark(b'(')?;
        let inner = read(self)?;
        self.mark(b')')?;
        Ok(inner)
    }

    /// Reads items with commas between them, and then `close`.
    #[inline]
    pub fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.eat_mark(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.eat_mark(close) {
                return Ok(());
            }
            if !self.eat_mark(b',') {
                return self.expected(format_args!("',' or '{}'", char::from(close)));
            }
        }
    }

    /// Reads something that may hold more of its kind.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == NESTING_LIMIT {
            return too_deep(self.token.start);
        }
        self.depth += 1;
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    /// As [`Self::nested`], for a constant or for metadata.
    pub fn nested_attr(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Attr>) -> Parsed<Attr> {
        let position = self.token.start;
        let attr = self.nested(read)?;
        check_depth(attr.node(), position).map(|()| attr)
    }
}
