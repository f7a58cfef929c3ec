//! Finds where each top-level entity stands and what it defines, so that all can be read independently.
//!
//! LLVM IR has no terminator after an entity, and line breaks mean nothing. So an entity runs up to the next token
//! that can only start one. Brackets are skipped whole, without lexing what they hold, which makes this far
//! cheaper than reading:
//!
//! ```text
//! @g = global [2 x i8] c"a\00"   %T = type { i8 }   define void @f() { %x = load i8, ptr @g ... }
//! ^ item                         ^ type             ^ item           (skipped: %x starts nothing)
//! ```
//!
//! A large file is cut at lines that look like the start of an entity, and the parts are outlined in parallel. A cut
//! may turn out to lie inside a string or a comment. The part before it then ends elsewhere, and its own is done again.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr_iter, memmem};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::lexer::{Kind, Token, lex, skip_enclosed, skip_trivia, symbol_name};
use crate::names::decimal;

/// The least text that is worth a task.
const PART_BYTES: usize = 256 << 10;

/// The entities of a file, as ranges of its text, by the order in which they must be read.
#[derive(Default)]
pub(super) struct Outline<'a> {
    /// The target, the file name, module assembly, and any text that starts no entity.
    pub header: Vec<Range<usize>>,
    pub types: Vec<Range<usize>>,
    pub groups: Vec<Range<usize>>,
    /// Globals, functions, comdats, metadata and orders of uses.
    pub items: Vec<Range<usize>>,
    pub globals: FxHashSet<Cow<'a, [u8]>>,
    /// The numbers of the metadata nodes, sorted.
    pub nodes: Vec<i64>,
    /// Whether a bracket or a string is never closed, and so hides the definitions after it.
    pub is_truncated: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Header,
    Type,
    Group,
    Item,
    UseOrder,
    /// Link-time summaries, which are no part of the module, and `uselistorder_bb`.
    Dropped,
}

/// The section of the entity that the token starts, if it starts one.
fn started_by(source: &[u8], token: Token) -> Option<Section> {
    let following = || source.get(skip_trivia(source, token.end)).copied();
    match token.kind {
        Kind::Word => match &source[token.start..token.end] {
            b"define" | b"declare" => Some(Section::Item),
            b"attributes" => Some(Section::Group),
            b"source_filename" | b"module" => Some(Section::Header),
            // `target("spirv.Image")` is a type.
            b"target" if following() != Some(b'(') => Some(Section::Header),
            b"uselistorder" => Some(Section::UseOrder),
            b"uselistorder_bb" => Some(Section::Dropped),
            _ => None,
        },
        Kind::Local if following() == Some(b'=') => Some(Section::Type),
        Kind::Summary if following() == Some(b'=') => Some(Section::Dropped),
        Kind::Global | Kind::Comdat | Kind::MetadataName | Kind::MetadataNumber
            if following() == Some(b'=') =>
        {
            Some(Section::Item)
        }
        _ => None,
    }
}

/// Whether LLVM can be trusted to read its own `uselistorder` directive. It refuses the address of a numbered
/// block there. A constant without a global in it, such as `null`, has one list for all modules of a context,
/// and LLVM 19 miscounts that even for one module.
fn is_dependable(directive: &[u8]) -> bool {
    // The later lines may be a comment about the next entity.
    let line = directive.split(|&byte| byte == b'\n').next().unwrap_or_default();
    line.contains(&b'@') && memmem::find(directive, b"blockaddress").is_none()
}

/// The first line after `from` that looks like the start of a global, a function or metadata.
fn likely_start(source: &[u8], from: usize) -> Option<usize> {
    let mut lines = memchr_iter(b'\n', source.get(from..)?).map(|end| from + end + 1);
    lines.find(|&line| matches!(source[line..], [b'!' | b'@', ..]) || source[line..].starts_with(b"define "))
}

impl<'a> Outline<'a> {
    /// Outlines `source` from `at` on.
    pub fn of(source: &'a [u8], at: usize) -> Self {
        let size = PART_BYTES.max((source.len() - at) / (4 * rayon::current_num_threads()));
        Self::in_parts(source, at, size)
    }

    fn in_parts(source: &'a [u8], mut at: usize, size: usize) -> Self {
        let mut cuts = vec![at];
        while let Some(cut) = likely_start(source, cuts[cuts.len() - 1] + size) {
            cuts.push(cut);
        }
        cuts.push(source.len());
        let parts: Vec<_> =
            cuts.par_windows(2).with_max_len(1).map(|cut| Self::part(source, cut[0]..cut[1])).collect();
        let mut outline = Self::default();
        for (cut, guessed) in cuts.windows(2).zip(parts) {
            if at < cut[1] {
                let (part, end) = if at == cut[0] { guessed } else { Self::part(source, at..cut[1]) };
                outline.append(part);
                at = end;
            }
        }
        outline.nodes.sort_unstable();
        outline
    }

    fn append(&mut self, later: Self) {
        self.header.extend(later.header);
        self.types.extend(later.types);
        self.groups.extend(later.groups);
        self.items.extend(later.items);
        self.globals.extend(later.globals);
        self.nodes.extend(later.nodes);
        self.is_truncated |= later.is_truncated;
    }

    /// Outlines the entities that start in a range, and returns where the next starts.
    fn part(source: &'a [u8], Range { start: mut at, end: limit }: Range<usize>) -> (Self, usize) {
        let mut outline = Self::default();
        let (mut section, mut start, mut awaits_name) = (Section::Header, skip_trivia(source, at), false);
        loop {
            let token = lex(source, at);
            let text = &source[token.start..token.end];
            at = token.end;
            if let Some(next) = started_by(source, token) {
                outline.add(source, section, start..token.start);
                if token.start >= limit {
                    return (outline, token.start);
                }
                (section, start) = (next, token.start);
                // The first `@name` of a function or a global is its own.
                awaits_name = next == Section::Item && matches!(token.kind, Kind::Word | Kind::Global);
                if token.kind == Kind::MetadataNumber {
                    outline.nodes.extend(decimal(&text[1..]).map(|number| number as i64));
                }
            }
            let close = match token.kind {
                Kind::Punctuation(b'(') => b')',
                Kind::Punctuation(b'{') => b'}',
                Kind::Punctuation(b'[') => b']',
                Kind::End => break,
                kind => {
                    outline.is_truncated |= kind == Kind::Unclosed;
                    if kind == Kind::Global && std::mem::take(&mut awaits_name) {
                        outline.globals.insert(symbol_name(text));
                    }
                    continue;
                }
            };
            let end = skip_enclosed(source, at, text[0], close);
            outline.is_truncated |= end.is_none();
            at = end.unwrap_or(source.len());
        }
        outline.add(source, section, start..source.len());
        (outline, source.len())
    }

    fn add(&mut self, source: &[u8], section: Section, range: Range<usize>) {
        match section {
            _ if range.is_empty() => {}
            Section::Header => self.header.push(range),
            Section::Type => self.types.push(range),
            Section::Group => self.groups.push(range),
            Section::UseOrder if !is_dependable(&source[range.clone()]) => {}
            Section::Item | Section::UseOrder => self.items.push(range),
            Section::Dropped => {}
        }
    }
}

/// The second magic number is that of the wrapper which Apple's tools put around bitcode.
pub(super) fn is_bitcode(text: &[u8]) -> bool {
    text.starts_with(b"BC\xc0\xde") || text.starts_with(b"\xde\xc0\x17\x0b")
}

/// Whether the text is LLVM IR or bitcode, and not MLIR, to judge by how it starts.
pub fn looks_like_llvm(source: &[u8]) -> bool {
    let first = lex(source, 0);
    let third = lex(source, lex(source, first.end).end);
    let text = |token: Token| &source[token.start..token.end];
    is_bitcode(source)
        || source.trim_ascii_start().starts_with(b";")
        || started_by(source, first).is_some()
            && match first.kind {
                // MLIR too may start with `module`, `%name =` or `!name =`.
                Kind::Word => text(first) != b"module" || text(lex(source, first.end)) == b"asm",
                Kind::Local => text(third) == b"type",
                Kind::MetadataName => source[third.start..].starts_with(b"!{"),
                _ => true,
            }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_anywhere_gives_the_same_outline() {
        let text = b"@a = global [9 x i8] c\"\n@b = x\n\"\n/*\n!7 = !{}\n*/ @c = global ptr\n@a\n\
            define void @f() {\n  br label %x,\n!dbg !0\n}\n%T = type {}\n!0 = !{\n!1}\n!1 = !{}\n@d = global (\n!2 = !{}\n";
        let summary = |size| {
            let Outline { header, types, items, globals, nodes, is_truncated, .. } =
                Outline::in_parts(text, 0, size);
            (header, types, items, globals, nodes, is_truncated)
        };
        let whole = summary(text.len());
        assert_eq!((whole.2.len(), whole.3.len(), &whole.4[..], whole.5), (6, 4, &[0, 1][..], true));
        for size in 1..text.len() {
            assert_eq!(summary(size), whole, "parts of {size} bytes");
        }
    }
}
