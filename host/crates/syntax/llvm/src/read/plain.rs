//! Short cuts through metadata that is spelt as LLVM prints it, which is over half of a file with debug information.
//!
//! ```text
//! , !dbg !12, !tbaa !7
//! !DILocation(line: 5, column: 10, scope: !3)
//! ```
//!
//! They read bytes rather than tokens, and accept only what is valid. At anything else they give up without having moved,
//! and [`super::metadata`] reads it or says what is wrong.

use dynpass_ir::{Attr, Dictionary, Name};
use smallvec::SmallVec;

use super::lexer::skip_trivia;
use super::metadata::field_limit;
use super::parser::Parser;
use crate::names::is_name_byte;
use crate::properties::holds_number;
use crate::types::COMMON;

/// The number that a text starts with, if it has at most nine digits, and the text after it.
#[inline]
fn number(text: &[u8]) -> Option<(u32, &[u8])> {
    let (mut number, mut length) = (0u32, 0);
    while let Some(digit) = text.get(length).filter(|byte| byte.is_ascii_digit()) {
        (number, length) = (number.wrapping_mul(10).wrapping_add(u32::from(digit - b'0')), length + 1);
    }
    (1..=9).contains(&length).then(|| (number, &text[length..]))
}

/// The word that a text starts with, and the text after it.
#[inline]
fn word(text: &[u8]) -> Option<(&[u8], &[u8])> {
    text.first().filter(|first| first.is_ascii_alphabetic())?;
    Some(text.split_at(text.iter().position(|&byte| !is_name_byte(byte))?))
}

/// The text after `true` or `DIFlagPublic | DIFlagPrototyped`. No type, with which a constant would start, is spelt so.
fn after_keywords(mut text: &[u8]) -> Option<&[u8]> {
    loop {
        let ([b'A'..=b'Z', ..] | b"true" | b"false" | b"null", rest) = word(text)? else { return None };
        match rest.strip_prefix(b" | ") {
            Some(next) => text = next,
            None => return Some(rest),
        }
    }
}

impl<'a> Parser<'a> {
    /// The number of the node that a text starts by referring to, and the text after it.
    #[inline]
    fn reference(&self, text: &'a [u8]) -> Option<(i64, &'a [u8])> {
        let (number, rest) = number(text.strip_prefix(b"!")?)?;
        holds_number(&self.context.nodes, number.into()).then_some((number.into(), rest))
    }

    /// At a node's kind: the text between its parentheses, if its fields are named and hold no other node or constant.
    pub fn plain_fields(&self) -> Option<&'a [u8]> {
        let text = self.rest().strip_prefix(b"(")?;
        let mut rest = text;
        loop {
            let (name, after) = word(rest).filter(|&(name, _)| name != b"operands")?;
            let value = after.strip_prefix(b": ")?;
            rest = match value.first()? {
                b'"' => &value[memchr::memchr(b'"', &value[1..])? + 2..],
                b'!' => self.reference(value)?.1,
                b'0'..=b'9' => {
                    let (number, after) = number(value)?;
                    field_limit(&rest[..=name.len()])
                        .is_none_or(|limit| u64::from(number) <= limit)
                        .then_some(after)?
                }
                _ => after_keywords(value)?,
            };
            match rest {
                [b')', ..] => return Some(&text[..text.len() - rest.len()]),
                [b',', b' ', later @ ..] => rest = later,
                _ => return None,
            }
        }
    }

    /// At the comma after an instruction: reads its attachments, if all are references.
    #[inline]
    pub fn plain_attachments(&mut self) -> Option<Dictionary> {
        let (mut rest, mut attachments) = (self.rest(), SmallVec::<[(Name, Attr); 4]>::new());
        loop {
            let (kind, after) = word(rest.strip_prefix(b" !")?)?;
            let (number, after) = self.reference(after.strip_prefix(b" ")?)?;
            attachments.push((self.attachment_kind(kind), Attr::integer(COMMON.index, number)));
            rest = after;
            match rest.strip_prefix(b",") {
                Some(next) => rest = next,
                None => break,
            }
        }
        // A further attachment could follow a space, a comment or a line break.
        let next = skip_trivia(rest, 0);
        (rest.get(next) != Some(&b',')).then(|| {
            self.skip(self.rest().len() - rest.len() + next);
            Dictionary::new(attachments)
        })
    }
}
