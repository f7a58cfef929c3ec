//! Attributes: the constant data on operations.

use std::fmt;

use dynpass_abi::*;
use smallvec::SmallVec;

use crate::handles::interned;
use crate::node::{Parts, Word, cast};
use crate::{AffineMap, Dictionary, FloatFormat, IntegerSet, Name, Type, number};

interned!(
    /// An interned attribute: equal attributes have equal handles.
    Attr
);

/// What an attribute is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named after the parts of the attribute")]
pub enum AttrKind<'a> {
    /// Presence alone.
    Unit,
    /// A number in two's complement, least significant word first. It is wrapped into its type when built:
    /// unsigned types and `i1` hold no negative value, and other types are signed.
    Integer { ty: Type, words: &'a [i64] },
    /// The encoding of a floating-point number.
    Float { ty: Type, bits: u128 },
    /// A string, which need not be UTF-8.
    String { bytes: &'a [u8], ty: Option<Type> },
    /// A type.
    Type(Type),
    /// `[a, b]`.
    Array(&'a [Attr]),
    /// `{a = b}`.
    Dictionary(Dictionary),
    /// `@outer::@inner`.
    Symbol(&'a [Name]),
    /// `array<i32: 1, 2>`: little-endian elements of [`Type::storage_size`] bytes each.
    DenseArray { element: Type, bytes: &'a [u8] },
    /// `dense<...>`, stored like a dense array. A splat holds one element.
    DenseElements { ty: Type, splat: bool, bytes: &'a [u8] },
    /// `dense<["a", "b"]>`. One string alone stands for all.
    DenseStrings { ty: Type, strings: &'a [Name] },
    /// `sparse<indices, values>`; both are dense.
    SparseElements { ty: Type, indices: Attr, values: Attr },
    /// `dense_resource<name>`.
    DenseResource { ty: Type, name: Name },
    /// `strided<[4, 1], offset: ?>`, with [`DYNAMIC`] for `?`.
    Strided { offset: i64, strides: &'a [i64] },
    /// `affine_map<...>`.
    AffineMap(AffineMap<'a>),
    /// `affine_set<...>`.
    IntegerSet(IntegerSet<'a>),
    /// `distinct[id]<inner>`.
    Distinct { id: i64, inner: Attr },
    /// A dialect's attribute, as its whole text, with the [`AttrKind::Alias`]es that the text names.
    Opaque { text: &'a str, ty: Option<Type>, aliases: &'a [Attr] },
    /// An alias that opaque text names, with its `#` or `!`. A type alias holds an [`AttrKind::Type`].
    Alias { name: &'a str, value: Attr },
    /// A keyword with arguments: LLVM IR's constants, attributes and metadata.
    Tagged { tag: &'a str, arguments: &'a [Attr] },
    /// `loc(...)`.
    Location(Location<'a>),
    /// A kind that is newer than this library. It cannot be built.
    Newer,
}

/// Where an operation came from, as written in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are named after the parts of the location")]
pub enum Location<'a> {
    /// `unknown`.
    Unknown,
    /// `"file":1:2`: line and column, then those of the end, as far as they were given.
    File { file: Name, numbers: &'a [i64] },
    /// `"name"(inner)`.
    Named { name: Name, inner: Attr },
    /// `callsite(callee at caller)`.
    Call { callee: Attr, caller: Attr },
    /// `fused<metadata>[members]`.
    Fused { metadata: Option<Attr>, members: &'a [Attr] },
}

fn prepend<T: Word>(first: u32, rest: &[T]) -> SmallVec<[u32; 8]> {
    std::iter::once(first).chain(cast::<T, u32>(rest).iter().copied()).collect()
}

impl Attr {
    /// Interns an attribute.
    ///
    /// # Panics
    /// If it is malformed, such as dense elements whose bytes do not match their type.
    #[track_caller]
    pub fn new(kind: AttrKind) -> Self {
        let leaf = Parts::leaf;
        Self(match kind {
            AttrKind::Unit => leaf(NODE_UNIT).intern(),
            AttrKind::Integer { ty, words } => {
                let words = number::canonical(ty, words).expect("an integer attribute needs an integer type");
                leaf(NODE_INTEGER).children(&[ty]).integers(&words).intern()
            }
            AttrKind::Float { ty, bits } => {
                leaf(NODE_FLOAT).children(&[ty]).integers(&[bits as i64, (bits >> 64) as i64]).intern()
            }
            AttrKind::String { bytes, ty } => leaf(NODE_STRING).children(ty.as_slice()).bytes(bytes).intern(),
            AttrKind::Type(ty) => leaf(NODE_TYPE).children(&[ty]).intern(),
            AttrKind::Array(elements) => leaf(NODE_ARRAY).children(elements).intern(),
            AttrKind::Dictionary(dictionary) => dictionary.id(),
            AttrKind::Symbol(names) => leaf(NODE_SYMBOL).children(names).intern(),
            AttrKind::DenseArray { element, bytes } => {
                leaf(NODE_DENSE_ARRAY).children(&[element]).bytes(bytes).intern()
            }
            AttrKind::DenseElements { ty, splat, bytes } => {
                leaf(NODE_DENSE_ELEMENTS).children(&[ty]).integers(&[splat.into()]).bytes(bytes).intern()
            }
            AttrKind::DenseStrings { ty, strings } => {
                leaf(NODE_DENSE_STRINGS).children(&prepend(ty.id(), strings)).intern()
            }
            AttrKind::SparseElements { ty, indices, values } => {
                leaf(NODE_SPARSE_ELEMENTS).children(&[ty.id(), indices.0, values.0]).intern()
            }
            AttrKind::DenseResource { ty, name } => {
                leaf(NODE_DENSE_RESOURCE).children(&[ty.id(), name.id()]).intern()
            }
            AttrKind::Strided { offset, strides } => {
                leaf(NODE_STRIDED_LAYOUT).integers(&[&[offset], strides].concat()).intern()
            }
            AttrKind::AffineMap(AffineMap { dimensions, symbols, results }) => leaf(NODE_AFFINE_MAP)
                .children(results)
                .integers(&[dimensions.into(), symbols.into()])
                .intern(),
            AttrKind::IntegerSet(IntegerSet { dimensions, symbols, constraints, equalities }) => {
                leaf(NODE_INTEGER_SET)
                    .children(constraints)
                    .integers(&[dimensions.into(), symbols.into()])
                    .bytes(equalities)
                    .intern()
            }
            AttrKind::Distinct { id, inner } => {
                leaf(NODE_DISTINCT).children(&[inner]).integers(&[id]).intern()
            }
            AttrKind::Opaque { text, ty, aliases } => leaf(NODE_OPAQUE)
                .children(&prepend(ty.map_or(NONE, Type::id), aliases))
                .bytes(text.as_bytes())
                .intern(),
            AttrKind::Alias { name, value } => {
                leaf(NODE_ALIAS).children(&[value]).bytes(name.as_bytes()).intern()
            }
            AttrKind::Tagged { tag, arguments } => {
                leaf(NODE_TAGGED).children(arguments).bytes(tag.as_bytes()).intern()
            }
            AttrKind::Location(Location::Unknown) => leaf(NODE_UNKNOWN_LOCATION).intern(),
            AttrKind::Location(Location::File { file, numbers }) => {
                leaf(NODE_FILE_LOCATION).children(&[file]).integers(numbers).intern()
            }
            AttrKind::Location(Location::Named { name, inner }) => {
                leaf(NODE_NAMED_LOCATION).children(&[name.id(), inner.0]).intern()
            }
            AttrKind::Location(Location::Call { callee, caller }) => {
                leaf(NODE_CALL_LOCATION).children(&[callee, caller]).intern()
            }
            AttrKind::Location(Location::Fused { metadata, members }) => {
                leaf(NODE_FUSED_LOCATION).children(&prepend(Self::to_raw(metadata), members)).intern()
            }
            AttrKind::Newer => panic!("an attribute of an unknown kind cannot be built"),
        })
    }

    /// What the attribute is.
    #[inline]
    pub fn kind(self) -> AttrKind<'static> {
        let node = self.node();
        let Parts { kind, children, integers, bytes } = node.parts();
        let ty = || Type::from_id(children[0]);
        let optional_type = || children.first().filter(|&&id| id != NONE).map(|&id| Type::from_id(id));
        let attr = |index: usize| Self(children[index]);
        let name = |index: usize| Name::from_id(children[index]);
        let count = |index: usize| integers[index] as u32;
        let text = || node.text();
        match kind {
            NODE_UNIT => AttrKind::Unit,
            NODE_INTEGER => AttrKind::Integer { ty: ty(), words: integers },
            NODE_FLOAT => AttrKind::Float { ty: ty(), bits: number::join(integers[0], integers[1]) },
            NODE_STRING => AttrKind::String { bytes, ty: optional_type() },
            NODE_TYPE => AttrKind::Type(ty()),
            NODE_ARRAY => AttrKind::Array(cast(children)),
            NODE_DICTIONARY => AttrKind::Dictionary(Dictionary::from_id(self.0)),
            NODE_SYMBOL => AttrKind::Symbol(cast(children)),
            NODE_DENSE_ARRAY => AttrKind::DenseArray { element: ty(), bytes },
            NODE_DENSE_ELEMENTS => AttrKind::DenseElements { ty: ty(), splat: integers[0] != 0, bytes },
            NODE_DENSE_STRINGS => AttrKind::DenseStrings { ty: ty(), strings: cast(&children[1..]) },
            NODE_SPARSE_ELEMENTS => AttrKind::SparseElements { ty: ty(), indices: attr(1), values: attr(2) },
            NODE_DENSE_RESOURCE => AttrKind::DenseResource { ty: ty(), name: name(1) },
            NODE_STRIDED_LAYOUT => AttrKind::Strided { offset: integers[0], strides: &integers[1..] },
            NODE_AFFINE_MAP => AttrKind::AffineMap(AffineMap {
                dimensions: count(0),
                symbols: count(1),
                results: cast(children),
            }),
            NODE_INTEGER_SET => AttrKind::IntegerSet(IntegerSet {
                dimensions: count(0),
                symbols: count(1),
                constraints: cast(children),
                equalities: bytes,
            }),
            NODE_DISTINCT => AttrKind::Distinct { id: integers[0], inner: attr(0) },
            NODE_OPAQUE => {
                AttrKind::Opaque { text: text(), ty: optional_type(), aliases: cast(&children[1..]) }
            }
            NODE_ALIAS => AttrKind::Alias { name: text(), value: attr(0) },
            NODE_TAGGED => AttrKind::Tagged { tag: text(), arguments: cast(children) },
            NODE_UNKNOWN_LOCATION => AttrKind::Location(Location::Unknown),
            NODE_FILE_LOCATION => AttrKind::Location(Location::File { file: name(0), numbers: integers }),
            NODE_NAMED_LOCATION => AttrKind::Location(Location::Named { name: name(0), inner: attr(1) }),
            NODE_CALL_LOCATION => AttrKind::Location(Location::Call { callee: attr(0), caller: attr(1) }),
            NODE_FUSED_LOCATION => AttrKind::Location(Location::Fused {
                metadata: Self::from_raw(children[0]),
                members: cast(&children[1..]),
            }),
            _ => AttrKind::Newer,
        }
    }

    /// The attribute with this id, unless that is `NONE`.
    #[inline]
    #[doc(hidden)]
    pub fn from_raw(id: u32) -> Option<Self> {
        (id != NONE).then_some(Self(id))
    }

    /// The id of an attribute that may be absent.
    #[inline]
    #[doc(hidden)]
    pub fn to_raw(attr: Option<Self>) -> u32 {
        attr.map_or(NONE, Self::id)
    }

    /// `unit`.
    pub fn unit() -> Self {
        Self::new(AttrKind::Unit)
    }

    /// `true` or `false`.
    pub fn boolean(value: bool) -> Self {
        Self::integer(Type::integer(1), value.into())
    }

    /// An integer, wrapped into `ty`, which must be an integer type or `index`.
    #[track_caller]
    pub fn integer(ty: Type, value: i64) -> Self {
        match number::canonical_word(ty, value) {
            Some(word) => Self(Parts::leaf(NODE_INTEGER).children(&[ty]).integers(&[word]).intern()),
            None => Self::new(AttrKind::Integer { ty, words: &[value] }),
        }
    }

    /// An `f32`.
    pub fn f32(value: f32) -> Self {
        Self::new(AttrKind::Float { ty: Type::float(FloatFormat::F32), bits: value.to_bits().into() })
    }

    /// An `f64`.
    pub fn f64(value: f64) -> Self {
        Self::new(AttrKind::Float { ty: Type::float(FloatFormat::F64), bits: value.to_bits().into() })
    }

    /// A string.
    pub fn string(text: impl AsRef<[u8]>) -> Self {
        Name::new(text).into()
    }

    /// A list.
    pub fn array(elements: &[Attr]) -> Self {
        Self(Parts::leaf(NODE_ARRAY).children(elements).intern())
    }

    /// `@name`.
    pub fn symbol(name: impl Into<Name>) -> Self {
        Self::new(AttrKind::Symbol(&[name.into()]))
    }

    /// `array<iN: ...>`, for a width of up to 64 bits.
    pub fn integer_array(width: u32, values: impl IntoIterator<Item = i64>) -> Self {
        let size = width.div_ceil(8).min(8) as usize;
        let mut bytes = SmallVec::<[u8; 64]>::new();
        for value in values {
            bytes.extend_from_slice(&value.to_le_bytes()[..size]);
        }
        Self::new(AttrKind::DenseArray { element: Type::integer(width), bytes: &bytes })
    }

    /// An attribute that is kept as text, such as `#arith.fastmath<none>`.
    pub fn opaque(text: &str) -> Self {
        Self::new(AttrKind::Opaque { text, ty: None, aliases: &[] })
    }

    /// A keyword with arguments.
    pub fn tagged(tag: &str, arguments: &[Attr]) -> Self {
        Self::new(AttrKind::Tagged { tag, arguments })
    }

    /// The value of an integer that fits an `i64`.
    #[inline]
    pub fn as_integer(self) -> Option<i64> {
        match self.node().parts() {
            Parts { kind: NODE_INTEGER, integers: &[value], .. } => Some(value),
            _ => None,
        }
    }

    /// A string without a type, as a name.
    #[inline]
    pub fn as_name(self) -> Option<Name> {
        matches!(self.node().parts(), Parts { kind: NODE_STRING, children: [], .. })
            .then_some(Name::from_id(self.0))
    }

    /// The text of a string that is UTF-8.
    pub fn as_str(self) -> Option<&'static str> {
        match self.node().parts() {
            Parts { kind: NODE_STRING, bytes, .. } => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    /// Its children, if it is of this kind. That spares decoding it whole.
    #[inline]
    fn children_as<T: Word>(self, kind: u32) -> Option<&'static [T]> {
        let parts = self.node().parts();
        (parts.kind == kind).then(|| cast(parts.children))
    }

    /// The type that a type attribute holds.
    #[inline]
    pub fn as_type(self) -> Option<Type> {
        self.children_as(NODE_TYPE)?.first().copied()
    }

    /// The elements of a list.
    #[inline]
    pub fn as_array(self) -> Option<&'static [Attr]> {
        self.children_as(NODE_ARRAY)
    }

    /// A dictionary.
    #[inline]
    pub fn as_dictionary(self) -> Option<Dictionary> {
        (self.node().parts().kind == NODE_DICTIONARY).then_some(Dictionary::from_id(self.0))
    }

    /// The names of a symbol reference, outermost first.
    #[inline]
    pub fn as_symbol(self) -> Option<&'static [Name]> {
        self.children_as(NODE_SYMBOL)
    }

    /// An affine map.
    pub fn as_affine_map(self) -> Option<AffineMap<'static>> {
        if let AttrKind::AffineMap(map) = self.kind() { Some(map) } else { None }
    }

    /// The keyword and the arguments of a tagged attribute.
    #[inline]
    pub fn as_tagged(self) -> Option<(&'static str, &'static [Attr])> {
        let node = self.node();
        (node.parts().kind == NODE_TAGGED).then(|| (node.text(), cast(node.parts().children)))
    }

    /// The elements of an `array<iN: ...>` of up to 64 bits, sign-extended.
    #[inline]
    pub fn as_integer_array(self) -> Option<impl ExactSizeIterator<Item = i64> + Clone + use<>> {
        let Parts { kind: NODE_DENSE_ARRAY, children: &[element], bytes, .. } = self.node().parts() else {
            return None;
        };
        let Parts { kind: NODE_INTEGER_TYPE, integers: &[width @ 1..=64, _], .. } =
            Type::from_id(element).node().parts()
        else {
            return None;
        };
        Some(bytes.chunks_exact((width as usize).div_ceil(8)).map(|chunk| match *chunk {
            // Segment sizes, which most questions about an operation's operands read.
            [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
            _ => {
                let spare = 64 - 8 * chunk.len();
                chunk.iter().rev().fold(0, |value, &byte| value << 8 | i64::from(byte)) << spare >> spare
            }
        }))
    }

    /// The type of the value that it stands for, if it has one.
    pub fn value_type(self) -> Option<Type> {
        match self.kind() {
            AttrKind::Integer { ty, .. }
            | AttrKind::Float { ty, .. }
            | AttrKind::DenseElements { ty, .. }
            | AttrKind::DenseStrings { ty, .. }
            | AttrKind::SparseElements { ty, .. }
            | AttrKind::DenseResource { ty, .. } => Some(ty),
            AttrKind::String { ty, .. } | AttrKind::Opaque { ty, .. } => ty,
            _ => None,
        }
    }
}

impl From<Type> for Attr {
    fn from(ty: Type) -> Self {
        Self::new(AttrKind::Type(ty))
    }
}

impl From<AffineMap<'_>> for Attr {
    fn from(map: AffineMap) -> Self {
        Self::new(AttrKind::AffineMap(map))
    }
}

impl fmt::Debug for Attr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.kind().fmt(f)
    }
}
