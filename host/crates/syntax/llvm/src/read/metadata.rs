//! Metadata: nodes, references and attachments.
//!
//! Nodes form cycles, which interned attributes cannot, so a reference stays a number. No pass needs the fields of
//! debug information, so a specialized node stays text, cut only where it holds a constant that may name a global:
//!
//! ```text
//! !{!1, i32 4}                             tuple(1, value(i32, 4))
//! !DIEnumerator(name: "a", value: 0)       DIEnumerator("name: \"a\", value: 0")
//! !DITemplateValueParameter(value: ptr @g) DITemplateValueParameter("value: ", value(ptr, @g))
//! ```

use dynpass_ir::{Attr, Dictionary, Name, Value};
use smallvec::SmallVec;

use super::lexer::{Kind, unescape};
use super::parser::{Parsed, Parser, fail};
use crate::keywords::{NODE_KINDS, among};
use crate::names::decimal;
use crate::properties::holds_number;
use crate::types::{COMMON, wrap_constant};

/// The values that a debug record mentions; `None` elsewhere.
pub(super) type Mentioned<'v> = Option<&'v mut Vec<Value>>;

/// The finished pieces of a node with named fields. The text since then is in the parser's `node_text`.
type Pieces = SmallVec<[Attr; 4]>;

/// What stands between a pair of brackets in such a node.
#[derive(Clone, Copy)]
struct Fields {
    brackets: [u8; 2],
    are_named: bool,
}

impl Fields {
    const LIST: Self = Self { brackets: *b"{}", are_named: false };

    fn of(kind: &str) -> Self {
        Self { brackets: *b"()", are_named: !matches!(kind, "DIExpression" | "DIArgList" | "DILayerLocList") }
    }
}

/// The largest value of a field that cannot be negative.
pub(super) fn field_limit(label: &[u8]) -> Option<u64> {
    match label {
        b"line:" | b"scopeLine:" | b"discriminator:" | b"align:" => Some(u32::MAX.into()),
        b"column:" | b"arg:" => Some(u16::MAX.into()),
        _ => None,
    }
}

impl<'a> Parser<'a> {
    /// The number in `!7`, which the file must define.
    pub fn node_number(&mut self) -> Parsed<i64> {
        let token = self.take(Kind::MetadataNumber, "a metadata node, such as '!0'")?;
        match decimal(&self.text_of(token)[1..]).and_then(|number| u32::try_from(number).ok()).map(i64::from)
        {
            Some(number) if holds_number(&self.context.nodes, number) || self.context.is_truncated => {
                Ok(number)
            }
            Some(_) => fail(token.start, format_args!("use of undefined metadata '{}'", self.shown(token))),
            None => fail(token.start, "the number of a metadata node must fit 32 bits"),
        }
    }

    /// Anything that a tuple can hold. In a debug record, values go to `mentioned`.
    pub fn metadata(&mut self, mentioned: Mentioned) -> Parsed<Attr> {
        match self.token.kind {
            Kind::MetadataNumber => Ok(Attr::integer(COMMON.index, self.node_number()?)),
            Kind::MetadataName => self.nested_attr(|parser| parser.specialized_node(mentioned)),
            Kind::Punctuation(b'!') => {
                self.bump();
                if self.at(Kind::String) {
                    self.string().map(Attr::string)
                } else {
                    self.nested_attr(Self::tuple)
                }
            }
            _ if self.text() == b"null" => self.word("null").map(|()| Attr::tagged("null", &[])),
            _ if !self.at_type() => self.expected("metadata"),
            _ => match mentioned {
                Some(values) => {
                    values.push(self.typed_value()?);
                    Ok(Attr::tagged("operand", &[]))
                }
                None => self.typed_constant().map(|(ty, constant)| wrap_constant(ty, constant)),
            },
        }
    }

    /// A node, or a reference to one.
    pub fn node(&mut self) -> Parsed<Attr> {
        let position = self.token.start;
        let is_marked = self.text().starts_with(b"!");
        let node = self.metadata(None)?;
        if is_marked && node.as_name().is_none() {
            Ok(node)
        } else {
            fail(position, "expected a metadata node")
        }
    }

    /// `!0 = ...`.
    pub fn numbered_node(&mut self) -> Parsed<(i64, Attr)> {
        let number = self.node_number()?;
        self.mark(b'=')?;
        let is_distinct = self.eat("distinct");
        if self.at(Kind::MetadataNumber) {
            return self.expected("a tuple or a specialized node");
        }
        let node = self.node()?;
        Ok((number, if is_distinct { Attr::tagged("distinct", &[node]) } else { node }))
    }

    fn tuple(&mut self) -> Parsed<Attr> {
        self.mark(b'{')?;
        let mut members = SmallVec::<[Attr; 8]>::new();
        self.list(b'}', |parser| parser.metadata(None).map(|member| members.push(member)))?;
        Ok(Attr::tagged("tuple", &members))
    }

    fn node_kind(&mut self) -> Parsed<&'static str> {
        let Some(kind) = among(NODE_KINDS, &self.text()[1..]) else {
            return self.expected("a kind of metadata node");
        };
        self.bump();
        self.mark(b'(').map(|()| kind)
    }

    fn specialized_node(&mut self, mentioned: Mentioned) -> Parsed<Attr> {
        if let Some(fields) = self.plain_fields()
            && let Some(kind) = among(NODE_KINDS, &self.text()[1..]).filter(|kind| Fields::of(kind).are_named)
        {
            self.skip(fields.len() + 2);
            return Ok(Attr::tagged(kind, &[Attr::string(fields)]));
        }
        let (kind, mut pieces) = (self.node_kind()?, Pieces::new());
        self.node_text.clear();
        self.node_fields(Fields::of(kind), &mut pieces, mentioned.filter(|_| kind == "DIArgList"))?;
        self.end_piece(&mut pieces);
        Ok(Attr::tagged(kind, &pieces))
    }

    fn end_piece(&mut self, pieces: &mut Pieces) {
        if !self.node_text.is_empty() {
            pieces.push(Attr::string(&self.node_text));
            self.node_text.clear();
        }
    }

    #[inline]
    fn copy_token(&mut self) {
        let text = self.text();
        self.node_text.extend_from_slice(text);
        self.bump();
    }

    fn node_fields(&mut self, fields: Fields, pieces: &mut Pieces, mut mentioned: Mentioned) -> Parsed<()> {
        let mut is_first = true;
        self.list(fields.brackets[1], |parser| {
            if !std::mem::take(&mut is_first) {
                parser.node_text.extend_from_slice(b", ");
            }
            // This field of `GenericDINode` has braces without a `!`.
            let is_list = parser.text() == b"operands:";
            if fields.are_named {
                if !parser.at(Kind::Label) {
                    return parser.expected("a field's name and a colon");
                }
                let limit = field_limit(parser.text());
                parser.copy_token();
                parser.node_text.push(b' ');
                if let Some(limit) = limit
                    && parser.at(Kind::Number)
                    && !parser.text().contains(&b'x')
                    && decimal(parser.text()).is_none_or(|number| number > limit)
                {
                    return parser.expected(format!("a number from 0 to {limit}"));
                }
            }
            if is_list {
                parser.mark(b'{')?;
                return parser.enclosed_fields(Fields::LIST, pieces);
            }
            parser.field_value(pieces, mentioned.as_deref_mut())
        })
    }

    fn enclosed_fields(&mut self, fields: Fields, pieces: &mut Pieces) -> Parsed<()> {
        let [open, close] = fields.brackets;
        self.node_text.push(open);
        self.nested(|parser| parser.node_fields(fields, pieces, None))?;
        self.node_text.push(close);
        Ok(())
    }

    fn field_value(&mut self, pieces: &mut Pieces, mentioned: Mentioned) -> Parsed<()> {
        let text = self.text();
        match self.token.kind {
            Kind::MetadataNumber => {
                self.node_text.extend_from_slice(text);
                self.node_number().map(drop)
            }
            Kind::MetadataName => {
                self.node_text.extend_from_slice(text);
                let kind = self.node_kind()?;
                self.enclosed_fields(Fields::of(kind), pieces)
            }
            Kind::Punctuation(b'!') => {
                self.copy_token();
                if self.eat_mark(b'{') {
                    self.enclosed_fields(Fields::LIST, pieces)
                } else if self.at(Kind::String) {
                    self.field_words()
                } else {
                    self.expected("a string or '{'")
                }
            }
            _ if self.at_type() => {
                self.end_piece(pieces);
                self.metadata(mentioned).map(|value| pieces.push(value))
            }
            _ => self.field_words(),
        }
    }

    /// A string, or words and numbers with bars between them.
    fn field_words(&mut self) -> Parsed<()> {
        loop {
            if !matches!(self.token.kind, Kind::Word | Kind::Number | Kind::String) {
                return self.expected("a field's value");
            }
            self.copy_token();
            if !self.eat_mark(b'|') {
                return Ok(());
            }
            self.node_text.extend_from_slice(b" | ");
        }
    }

    /// `!kind !0`.
    pub fn attachment(&mut self) -> Parsed<(Name, Attr)> {
        let token = self.take(Kind::MetadataName, "an attachment, such as '!dbg'")?;
        Ok((self.attachment_kind(&self.text_of(token)[1..]), self.node()?))
    }

    #[inline]
    pub fn attachment_kind(&mut self, text: &'a [u8]) -> Name {
        *self.attachment_kinds.entry(text).or_insert_with(|| {
            let kind = Name::new(unescape(text));
            self.mentions.attachment_kinds.push(kind);
            kind
        })
    }

    /// The attachments after an instruction. Of two of one kind, the last counts.
    #[inline]
    pub fn instruction_attachments(&mut self) -> Parsed<Dictionary> {
        if !self.at_mark(b',') {
            return Ok(Dictionary::EMPTY);
        }
        if let Some(attachments) = self.plain_attachments() {
            return Ok(attachments);
        }
        let mut attachments = SmallVec::<[(Name, Attr); 4]>::new();
        while self.eat_mark(b',') {
            attachments.push(self.attachment()?);
        }
        Ok(Dictionary::new(attachments))
    }
}

/// The attachments of a global, in which several of one kind become a list.
pub(super) fn global_attachments(mut attachments: Vec<(Name, Attr)>) -> Dictionary {
    attachments.sort_by_key(|(kind, _)| kind.bytes());
    Dictionary::new(attachments.chunk_by(|a, b| a.0 == b.0).map(|same| match same {
        &[only] => only,
        _ => (same[0].0, Attr::array(&same.iter().map(|&(_, node)| node).collect::<Vec<_>>())),
    }))
}
