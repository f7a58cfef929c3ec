//! Definitions of aliases, and what else is known about the file as a whole.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use dynpass_model::Attr;
use rustc_hash::FxHashMap;

use super::{Reader, fail_at};
use crate::Result;

/// An alias may stand for this much text, and for a multiple of the file's own size beyond it.
const EXPANSION_LIMIT: u64 = 1 << 24;
const EXPANSION_FACTOR: u64 = 16;
/// All uses of large aliases in operations may stand for this many times as much.
const USES_FACTOR: u64 = 16;
const LARGE: u64 = 1 << 12;

#[derive(Clone, Copy)]
pub(super) struct Definition {
    value: Attr,
    /// Where the definition ends. Only locations may be named before that.
    end: usize,
    /// The size of its text with every alias in it written out.
    size: u64,
}

/// What the readers of one file tell each other.
#[derive(Default)]
pub(super) struct Findings {
    distinct: Mutex<FxHashMap<u64, Attr>>,
    /// The size of the text that operations have named through large aliases.
    expansion: AtomicU64,
    pub hidden_references: AtomicBool,
}

impl Findings {
    /// The attribute that `distinct[id]` held when it was first seen.
    pub fn first_distinct(&self, id: u64, inner: Attr) -> Attr {
        *self.distinct.lock().unwrap_or_else(PoisonError::into_inner).entry(id).or_insert(inner)
    }
}

impl Reader<'_> {
    /// Reads `#name = attribute` or `!name = type`.
    pub fn alias_definition(&mut self) -> Result<()> {
        let (position, is_type) = (self.position(), self.peek() == b'!');
        let noun = if is_type { "type" } else { "attribute" };
        let name = self.sigil_name()?;
        let shown = String::from_utf8_lossy(&name[1..]);
        if self.aliases.contains_key(name) {
            return fail_at(position, format_args!("redefinition of {noun} alias id '{shown}'"));
        }
        if name.contains(&b'.') {
            return fail_at(
                position,
                format_args!("{noun} names with a '.' are reserved for dialect-defined names"),
            );
        }
        if !self.eat("=") {
            return self.missing(format_args!("expected '=' in {noun} alias definition"));
        }
        self.expansion = Some(0);
        let value = if is_type { self.ty()?.into() } else { self.attribute()? };
        let size = self.expansion.take().unwrap_or(0).saturating_add((self.position() - position).into());
        let limit = self.expansion_limit();
        if size > limit {
            return fail_at(
                position,
                format_args!("alias '{shown}' exceeds the expansion limit of {limit} bytes"),
            );
        }
        Arc::make_mut(&mut self.aliases).insert(name, Definition { value, end: self.offset, size });
        Ok(())
    }

    fn expansion_limit(&self) -> u64 {
        EXPANSION_LIMIT + EXPANSION_FACTOR * self.source.len() as u64
    }

    /// What an alias stands for, wherever it is defined. The name has its sigil.
    pub fn alias(&self, name: &[u8]) -> Option<Attr> {
        self.aliases.get(name).map(|definition| definition.value)
    }

    /// What an alias stands for, if it is defined above.
    pub(super) fn earlier_alias(&self, name: &[u8]) -> Option<Attr> {
        self.aliases
            .get(name)
            .filter(|definition| definition.end < self.offset)
            .map(|definition| definition.value)
    }

    /// What the alias that was just read stands for.
    pub(super) fn expand_alias(&mut self, position: u32, name: &[u8]) -> Result<Attr> {
        let Some(definition) = self.aliases.get(name).filter(|definition| definition.end < self.offset)
        else {
            return fail_at(
                position,
                format_args!("undefined symbol alias id '{}'", name[1..].escape_ascii()),
            );
        };
        let limit = USES_FACTOR * self.expansion_limit();
        if let Some(expansion) = &mut self.expansion {
            *expansion = expansion.saturating_add(definition.size);
        } else if definition.size > LARGE
            && self.findings.expansion.fetch_add(definition.size, Ordering::Relaxed) > limit
        {
            return fail_at(
                position,
                format_args!("the use of aliases exceeds the expansion limit of {limit} bytes"),
            );
        }
        self.check_depth(definition.value.node())?;
        Ok(definition.value)
    }

    /// Whether a dialect's text may name a distinct attribute or a resource. If so, the printer must keep the
    /// numbers of the former and all of the latter.
    pub fn has_hidden_references(&self) -> bool {
        self.findings.hidden_references.load(Ordering::Relaxed)
    }
}
