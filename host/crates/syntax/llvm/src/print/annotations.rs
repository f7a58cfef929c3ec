//! Attributes and metadata.

use dynpass_ir::{Attr, AttrKind, Body, Dictionary, Name, Value, name};
use smallvec::SmallVec;

use super::writer::{INVALID, Writer};
use crate::keywords;
use crate::names::is_name_byte;
use crate::properties::{attached, bytes_of, dictionary_of, reference};
use crate::types::COMMON;

/// Where attributes are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Placement {
    Inline,
    Group,
    /// In the comment above a function, which leaves out those that are strings.
    Comment,
}

/// The values for the `operand()`s of a debug record.
type Mentioned<'a, 'b> = Option<(&'a Body, &'a mut std::slice::Iter<'b, Value>)>;

fn unquoted(key: Name) -> Option<&'static [u8]> {
    key.bytes().strip_prefix(b"\"")?.strip_suffix(b"\"")
}

impl Writer<'_> {
    /// Writes each attribute after a space.
    #[inline]
    pub fn attributes(&mut self, attributes: Dictionary, placement: Placement) -> &mut Self {
        if attributes.is_empty() {
            return self;
        }
        if let (1, Some((key, value))) = (attributes.iter().len(), attributes.iter().next())
            && unquoted(key).is_none()
        {
            return self.put(" ").keyword_attribute(key, value, placement);
        }
        let rank = |key: Name| keywords::attribute(key.bytes()).map_or(usize::MAX, |(rank, _)| rank);
        let mut sorted: SmallVec<[_; 8]> =
            attributes.iter().map(|(key, value)| (rank(key), unquoted(key), key, value)).collect();
        sorted.sort_by_key(|&(rank, string, ..)| (rank, string));
        for (_, string, key, value) in sorted {
            match (string, bytes_of(value)) {
                (None, _) => self.put(" ").keyword_attribute(key, value, placement),
                _ if placement == Placement::Comment => break,
                (Some(key), []) => self.put(" ").string(key),
                (Some(key), value) => self.put(" ").string(key).put("=").string(value),
            };
        }
        self
    }

    fn keyword_attribute(&mut self, key: Name, value: Attr, placement: Placement) -> &mut Self {
        self.put(key.bytes());
        match value.kind() {
            AttrKind::Unit => self,
            AttrKind::Integer { words: &[number], .. } => match (key.bytes(), placement) {
                (b"align" | b"alignstack", Placement::Group) => self.put("=").number(number),
                (b"align", _) => self.put(" ").number(number),
                _ => self.put("(").number(number as u64).put(")"),
            },
            AttrKind::Type(ty) => self.put("(").ty(ty).put(")"),
            _ => self.put("(").put(bytes_of(value)).put(")"),
        }
    }

    /// The `fn_attrs` among these properties, as a reference to their group.
    pub fn function_attributes(&mut self, properties: Dictionary) -> &mut Self {
        let attributes = dictionary_of(properties, name!("fn_attrs"));
        match self.tables.group_numbers.get(&attributes) {
            Some(&number) => self.put(" #").number(number),
            None => self.attributes(attributes, Placement::Inline),
        }
    }

    pub fn result_attributes(&mut self, properties: Dictionary) -> &mut Self {
        self.attributes(dictionary_of(properties, name!("ret_attrs")), Placement::Inline)
    }

    /// The attributes of one parameter, from the list of all.
    pub fn argument_attributes(&mut self, all: &[Attr], index: usize) -> &mut Self {
        self.attributes(
            all.get(index).and_then(|own| own.as_dictionary()).unwrap_or_default(),
            Placement::Inline,
        )
    }

    /// `!name`.
    pub fn metadata_name(&mut self, name: &[u8]) -> &mut Self {
        self.put("!");
        for (index, &byte) in name.iter().enumerate() {
            if is_name_byte(byte) && !(index == 0 && byte.is_ascii_digit()) {
                self.put([byte])
            } else {
                self.escape(byte)
            };
        }
        self
    }

    /// Writes each attachment after `separator`.
    #[inline]
    pub fn attachments(&mut self, attachments: Dictionary, separator: &str) -> &mut Self {
        if attachments.is_empty() {
            return self;
        }
        let rank = |kind: Name| self.tables.attachment_ranks.get(&kind).map_or(usize::MAX, |&rank| rank);
        let mut sorted: SmallVec<[(Name, Attr); 4]> = attachments.iter().collect();
        sorted.sort_by_key(|&(kind, _)| rank(kind));
        for (kind, value) in &sorted {
            for &node in attached(value) {
                self.put(separator);
                if *kind == name!("dbg") {
                    self.put("!dbg")
                } else {
                    self.metadata_name(kind.bytes())
                };
                self.put(" ").metadata(node);
            }
        }
        self
    }

    pub fn metadata(&mut self, metadata: Attr) -> &mut Self {
        self.metadata_with(metadata, &mut None)
    }

    pub fn metadata_with(&mut self, metadata: Attr, mentioned: &mut Mentioned) -> &mut Self {
        if let Some(number) = reference(metadata) {
            return self.put("!").number(number);
        }
        match metadata.kind() {
            AttrKind::String { bytes, .. } => self.put("!").string(bytes),
            AttrKind::Integer { ty, .. } if ty == COMMON.i64 => self.typed_constant(ty, metadata),
            AttrKind::Tagged { tag: "null", .. } => self.put("null"),
            AttrKind::Tagged { tag: "value", .. } => self.wrapped_constant(metadata),
            AttrKind::Tagged { tag: "distinct", arguments: &[node] } => self.put("distinct ").metadata(node),
            AttrKind::Tagged { tag: "tuple", arguments } => {
                self.put("!{").commas(arguments, |this, &member| this.metadata(member)).put("}")
            }
            AttrKind::Tagged { tag: "operand", .. } => {
                match mentioned.as_mut().and_then(|(body, values)| Some((*body, *values.next()?))) {
                    Some((body, value)) => self.typed_value(body, value),
                    None => self.put(INVALID),
                }
            }
            AttrKind::Tagged { tag, arguments } => {
                self.put("!").put(tag).put("(");
                for &piece in arguments {
                    match piece.kind() {
                        AttrKind::String { bytes, .. } => self.put(bytes),
                        _ => self.metadata_with(piece, mentioned),
                    };
                }
                self.put(")")
            }
            _ => self.put(INVALID),
        }
    }
}
