//! Debug nodes.
//!
//! A debug node is held as the text of its fields, so these views find a field when it is asked for:
//!
//! ```text
//! load i32, ptr %p, !dbg !6
//! !6 = !DILocation(line: 5, column: 10, scope: !3)        late.c:5:10
//! !3 = distinct !DISubprogram(name: "late", file: !1)
//! !1 = !DIFile(filename: "late.c", directory: "/src")
//! ```

use super::Metadata;
use crate::{Attr, NESTING_LIMIT, Name, Type};

/// A node such as `!DILocation(line: 5, scope: !3)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugNode {
    /// Such as `DILocation`.
    pub kind: &'static str,
    /// Its number, unless it is written in place.
    pub number: Option<i64>,
    /// Whether it is `distinct`.
    pub is_distinct: bool,
    /// The text of its fields up to the first constant, and the pieces from there on.
    start: &'static [u8],
    rest: &'static [Attr],
}

/// The name and the value of each field in a text.
fn fields(mut text: &'static [u8]) -> impl Iterator<Item = (&'static [u8], &'static [u8])> {
    std::iter::from_fn(move || {
        let colon = text.iter().position(|&byte| byte == b':')?;
        let (name, value) = (&text[..colon], text.get(colon + 2..)?);
        let (mut depth, mut is_quoted) = (0, false);
        let end = value.iter().position(|&byte| {
            match byte {
                b'"' => is_quoted = !is_quoted,
                b'(' | b'{' if !is_quoted => depth += 1,
                b')' | b'}' if !is_quoted => depth -= 1,
                _ => {}
            }
            byte == b',' && depth <= 0 && !is_quoted
        });
        let (value, rest) = value.split_at(end.unwrap_or(value.len()));
        text = rest;
        Some((name.strip_prefix(b", ").unwrap_or(name), value))
    })
}

fn integer(text: &[u8]) -> Option<i64> {
    let (digits, sign) = text.strip_prefix(b"-").map_or((text, 1), |digits| (digits, -1));
    digits.first()?;
    digits.iter().try_fold(0i64, |number, &byte| {
        number.checked_mul(10)?.checked_add(sign * i64::from(char::from(byte).to_digit(10)?))
    })
}

impl DebugNode {
    /// The view of a node that is written out, rather than referred to.
    #[inline]
    pub fn of(node: Attr) -> Option<Self> {
        let (node, is_distinct) = match node.as_tagged()? {
            ("distinct", &[inner]) => (inner.as_tagged()?, true),
            node => (node, false),
        };
        match node {
            (kind, pieces) if kind.starts_with("DI") || kind == "GenericDINode" => {
                let (start, rest) = match pieces.first().and_then(|first| first.as_name()) {
                    Some(text) => (text.bytes(), &pieces[1..]),
                    None => (&[][..], pieces),
                };
                Some(Self { kind, number: None, is_distinct, start, rest })
            }
            _ => None,
        }
    }

    /// A node of this kind with these fields, such as `line: 0, scope: !3`.
    pub fn make(kind: &str, fields: impl AsRef<[u8]>) -> Attr {
        Attr::tagged(kind, &[Attr::string(fields)])
    }

    /// The node written out, without `distinct`.
    pub fn to_attr(self) -> Attr {
        let start = (!self.start.is_empty()).then(|| Attr::string(self.start));
        Attr::tagged(self.kind, &start.into_iter().chain(self.rest.iter().copied()).collect::<Vec<_>>())
    }

    /// The node with a field set to this text, or removed. The field must come before any that holds a constant.
    #[must_use]
    pub fn with_field(self, name: &str, value: Option<&str>) -> Self {
        let mut all: Vec<(&[u8], &[u8])> = Vec::from_iter(fields(self.start));
        let last = all.len().saturating_sub(usize::from(!self.rest.is_empty()));
        let own = all.iter().position(|(own, _)| *own == name.as_bytes()).map_or(last..last, |at| at..at + 1);
        all.splice(own, value.map(|value| (name.as_bytes(), value.as_bytes())));
        let texts: Vec<Vec<u8>> = all.iter().map(|&(name, value)| [name, b": ", value].concat()).collect();
        Self { number: None, start: Name::new(texts.join(&b", "[..])).bytes(), ..self }
    }

    /// A field that refers to a node, or holds a debug node, as an attachment would.
    pub fn reference(&self, name: &str) -> Option<Attr> {
        let text = self.field(name)?.strip_prefix(b"!")?;
        match integer(text) {
            Some(number) => Some(Attr::integer(Type::index(), number)),
            None => Self::in_place(text).map(Self::to_attr),
        }
    }

    fn in_place(text: &'static [u8]) -> Option<Self> {
        let open = text.iter().position(|&byte| byte == b'(').filter(|_| text.starts_with(b"DI"))?;
        let (kind, start) = (str::from_utf8(&text[..open]).ok()?, text[open + 1..].strip_suffix(b")")?);
        Some(Self { kind, number: None, is_distinct: false, start, rest: &[] })
    }

    /// The text of a field's value.
    pub fn field(&self, name: &str) -> Option<&'static [u8]> {
        // A location has a few short fields and is asked about most, so it is searched without being taken apart.
        if self.kind == "DILocation" && !self.start.contains(&b'(') {
            let mut all = self.start.rsplit(|&byte| byte == b',').map(<[u8]>::trim_ascii_start);
            let field =
                all.find(|field| field.get(name.len()) == Some(&b':') && field.starts_with(name.as_bytes()))?;
            return field.get(name.len() + 2..);
        }
        let later = self.rest.iter().filter_map(|piece| Some(piece.as_name()?.bytes()));
        let mut all = [self.start].into_iter().chain(later).flat_map(fields);
        all.find(|(own, _)| *own == name.as_bytes()).map(|(_, value)| value)
    }

    /// The number of the node that a field refers to.
    pub fn referent(&self, name: &str) -> Option<i64> {
        integer(self.field(name)?.strip_prefix(b"!")?)
    }

    /// A field that holds a decimal number.
    pub fn integer(&self, name: &str) -> Option<i64> {
        integer(self.field(name)?)
    }

    /// A field that holds a string, without its quotes and escapes.
    pub fn string(&self, name: &str) -> Option<String> {
        let (mut rest, mut bytes) = (self.field(name)?.strip_prefix(b"\"")?.strip_suffix(b"\"")?, Vec::new());
        while let [first, after @ ..] = rest {
            let escaped =
                after.get(..2).and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
            let (byte, length) = match (first, after.first(), escaped) {
                (b'\\', Some(b'\\'), _) => (b'\\', 2),
                (b'\\', _, Some(byte)) => (byte, 3),
                _ => (*first, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Metadata {
    /// The debug node that an attachment or a member is, or refers to.
    pub fn debug_node(self, metadata: Attr) -> Option<DebugNode> {
        metadata
            .as_integer()
            .map_or_else(|| DebugNode::of(metadata), |number| self.numbered_debug_node(number))
    }

    fn numbered_debug_node(self, number: i64) -> Option<DebugNode> {
        Some(DebugNode { number: Some(number), ..DebugNode::of(self.numbered(number)?)? })
    }

    /// The debug node that a field of another holds or refers to.
    pub fn child(self, node: &DebugNode, field: &str) -> Option<DebugNode> {
        let text = node.field(field)?.strip_prefix(b"!")?;
        integer(text).map_or_else(|| DebugNode::in_place(text), |number| self.numbered_debug_node(number))
    }

    /// The subprogram that a scope is, or lies in. `None` for a scope that is not local to a function.
    pub fn subprogram(self, mut scope: DebugNode) -> Option<DebugNode> {
        // A damaged module may have a cycle.
        for _ in 0..self.count() + NESTING_LIMIT as usize {
            match scope.kind {
                "DISubprogram" => return Some(scope),
                "DILexicalBlock" | "DILexicalBlockFile" | "DICommonBlock" => {
                    scope = self.child(&scope, "scope")?
                }
                _ => return None,
            }
        }
        None
    }
}
