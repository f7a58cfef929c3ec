//! Types.

use std::fmt;

use dynpass_abi::*;
use smallvec::SmallVec;

use crate::handles::interned;
use crate::node::{Parts, cast};
use crate::{Attr, FloatFormat, Name};

interned!(
    /// An interned type: equal types have equal handles.
    Type
);

/// Whether an integer type says how its top bit is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// `i32`: each operation decides.
    Signless,
    /// `si32`.
    Signed,
    /// `ui32`.
    Unsigned,
}

/// What a type is. In a shape, [`DYNAMIC`] stands for `?`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named after the parts of the type")]
pub enum TypeKind<'a> {
    /// `i32`, `si8`, `ui64`.
    Integer { width: u32, signedness: Signedness },
    /// `index`.
    Index,
    /// `f32` and its kin.
    Float(FloatFormat),
    /// `none`.
    None,
    /// `complex<f32>`.
    Complex(Type),
    /// `tuple<i32, f32>`.
    Tuple(&'a [Type]),
    /// `(i32) -> f32`. Only LLVM IR has variadic functions; its `void` is an empty list of results.
    Function { inputs: &'a [Type], results: &'a [Type], variadic: bool },
    /// `vector<4x[8]xf32>`, with a 1 or a 0 in `scalable` for each dimension.
    Vector { shape: &'a [i64], scalable: &'a [u8], element: Type },
    /// `tensor<4x?xf32>`.
    Tensor { shape: &'a [i64], element: Type, encoding: Option<Attr> },
    /// `tensor<*xf32>`.
    UnrankedTensor(Type),
    /// `memref<4x?xf32>`. The identity layout and the default memory space are absent.
    MemRef { shape: &'a [i64], element: Type, layout: Option<Attr>, space: Option<Attr> },
    /// `memref<*xf32>`.
    UnrankedMemRef { element: Type, space: Option<Attr> },
    /// LLVM IR's `ptr`.
    Pointer { space: u32 },
    /// LLVM IR's `[4 x i32]`.
    Array { length: u64, element: Type },
    /// LLVM IR's `{ i32, ptr }`, or a named struct with its body.
    Struct { name: Option<Name>, fields: &'a [Type], packed: bool, opaque: bool },
    /// Any other type, as its whole text, with the [`crate::AttrKind::Alias`]es that the text names.
    Opaque { text: &'a str, aliases: &'a [Attr] },
    /// A kind that is newer than this library. It cannot be built.
    Newer,
}

impl Type {
    /// Interns a type.
    ///
    /// # Panics
    /// If it is malformed, such as a vector with a size below 1.
    #[track_caller]
    pub fn new(kind: TypeKind) -> Self {
        let leaf = Parts::leaf;
        let joined =
            |a: &[u32], b: &[Type]| -> SmallVec<[u32; 8]> { a.iter().chain(cast(b)).copied().collect() };
        Self(match kind {
            TypeKind::Integer { width, signedness } => {
                leaf(NODE_INTEGER_TYPE).integers(&[width.into(), signedness as i64]).intern()
            }
            TypeKind::Index => leaf(NODE_INDEX_TYPE).intern(),
            TypeKind::Float(format) => leaf(NODE_FLOAT_TYPE).bytes(format.name().as_bytes()).intern(),
            TypeKind::None => leaf(NODE_NONE_TYPE).intern(),
            TypeKind::Complex(element) => leaf(NODE_COMPLEX_TYPE).children(&[element]).intern(),
            TypeKind::Tuple(members) => leaf(NODE_TUPLE_TYPE).children(members).intern(),
            TypeKind::Function { inputs, results, variadic } => leaf(NODE_FUNCTION_TYPE)
                .children(&joined(cast(inputs), results))
                .integers(&[inputs.len() as i64, variadic.into()])
                .intern(),
            TypeKind::Vector { shape, scalable, element } => {
                leaf(NODE_VECTOR_TYPE).children(&[element]).integers(shape).bytes(scalable).intern()
            }
            TypeKind::Tensor { shape, element, encoding } => {
                leaf(NODE_TENSOR_TYPE).children(&[element.0, Attr::to_raw(encoding)]).integers(shape).intern()
            }
            TypeKind::UnrankedTensor(element) => {
                leaf(NODE_UNRANKED_TENSOR_TYPE).children(&[element]).intern()
            }
            TypeKind::MemRef { shape, element, layout, space } => leaf(NODE_MEMREF_TYPE)
                .children(&[element.0, Attr::to_raw(layout), Attr::to_raw(space)])
                .integers(shape)
                .intern(),
            TypeKind::UnrankedMemRef { element, space } => {
                leaf(NODE_UNRANKED_MEMREF_TYPE).children(&[element.0, Attr::to_raw(space)]).intern()
            }
            TypeKind::Pointer { space } => leaf(NODE_POINTER_TYPE).integers(&[space.into()]).intern(),
            TypeKind::Array { length, element } => {
                leaf(NODE_ARRAY_TYPE).children(&[element]).integers(&[length as i64]).intern()
            }
            TypeKind::Struct { name, fields, packed, opaque } => leaf(NODE_STRUCT_TYPE)
                .children(&joined(&[name.map_or(NONE, Name::id)], fields))
                .integers(&[packed.into(), opaque.into()])
                .intern(),
            TypeKind::Opaque { text, aliases } => {
                leaf(NODE_OPAQUE_TYPE).children(aliases).bytes(text.as_bytes()).intern()
            }
            TypeKind::Newer => panic!("a type of an unknown kind cannot be built"),
        })
    }

    /// What the type is.
    #[inline]
    pub fn kind(self) -> TypeKind<'static> {
        let Parts { kind, children, integers, bytes } = self.node().parts();
        let attr = |index: usize| Attr::from_raw(children[index]);
        let first = || Self(children[0]);
        match kind {
            NODE_INTEGER_TYPE => TypeKind::Integer {
                width: integers[0] as u32,
                signedness: [Signedness::Signless, Signedness::Signed, Signedness::Unsigned]
                    [integers[1] as usize],
            },
            NODE_INDEX_TYPE => TypeKind::Index,
            NODE_FLOAT_TYPE => FloatFormat::named(bytes).map_or(TypeKind::Newer, TypeKind::Float),
            NODE_NONE_TYPE => TypeKind::None,
            NODE_COMPLEX_TYPE => TypeKind::Complex(first()),
            NODE_TUPLE_TYPE => TypeKind::Tuple(cast(children)),
            NODE_FUNCTION_TYPE => {
                let (inputs, results) = cast(children).split_at(integers[0] as usize);
                TypeKind::Function { inputs, results, variadic: integers[1] != 0 }
            }
            NODE_VECTOR_TYPE => TypeKind::Vector { shape: integers, scalable: bytes, element: first() },
            NODE_TENSOR_TYPE => TypeKind::Tensor { shape: integers, element: first(), encoding: attr(1) },
            NODE_UNRANKED_TENSOR_TYPE => TypeKind::UnrankedTensor(first()),
            NODE_MEMREF_TYPE => {
                TypeKind::MemRef { shape: integers, element: first(), layout: attr(1), space: attr(2) }
            }
            NODE_UNRANKED_MEMREF_TYPE => TypeKind::UnrankedMemRef { element: first(), space: attr(1) },
            NODE_POINTER_TYPE => TypeKind::Pointer { space: integers[0] as u32 },
            NODE_ARRAY_TYPE => TypeKind::Array { length: integers[0] as u64, element: first() },
            NODE_STRUCT_TYPE => TypeKind::Struct {
                name: (children[0] != NONE).then(|| Name::from_id(children[0])),
                fields: cast(&children[1..]),
                packed: integers[0] != 0,
                opaque: integers[1] != 0,
            },
            NODE_OPAQUE_TYPE => {
                TypeKind::Opaque { text: str::from_utf8(bytes).unwrap_or_default(), aliases: cast(children) }
            }
            _ => TypeKind::Newer,
        }
    }

    /// The signless integer type of this width.
    pub fn integer(width: u32) -> Self {
        Self::new(TypeKind::Integer { width, signedness: Signedness::Signless })
    }

    /// `index`.
    pub fn index() -> Self {
        Self::new(TypeKind::Index)
    }

    /// A floating-point type.
    pub fn float(format: FloatFormat) -> Self {
        Self::new(TypeKind::Float(format))
    }

    /// LLVM IR's `ptr`.
    pub fn pointer() -> Self {
        Self::new(TypeKind::Pointer { space: 0 })
    }

    /// A function type that is not variadic.
    pub fn function(inputs: &[Type], results: &[Type]) -> Self {
        Self::new(TypeKind::Function { inputs, results, variadic: false })
    }

    /// A memref with the identity layout, in the default memory space.
    pub fn memref(shape: &[i64], element: Type) -> Self {
        Self::new(TypeKind::MemRef { shape, element, layout: None, space: None })
    }

    /// A type that is kept as text, such as `!transform.any_op`.
    pub fn opaque(text: &str) -> Self {
        Self::new(TypeKind::Opaque { text, aliases: &[] })
    }

    /// Whether it is `index`.
    #[inline]
    pub fn is_index(self) -> bool {
        self.node().parts().kind == NODE_INDEX_TYPE
    }

    /// Whether it is a memref, ranked or not.
    #[inline]
    pub fn is_memref(self) -> bool {
        matches!(self.node().parts().kind, NODE_MEMREF_TYPE | NODE_UNRANKED_MEMREF_TYPE)
    }

    /// Whether its values refer to memory: a memref or a pointer.
    #[inline]
    pub fn is_buffer(self) -> bool {
        matches!(self.node().parts().kind, NODE_MEMREF_TYPE | NODE_UNRANKED_MEMREF_TYPE | NODE_POINTER_TYPE)
    }

    /// The inputs and results, if it is a function type.
    #[inline]
    pub fn signature(self) -> Option<(&'static [Type], &'static [Type])> {
        let Parts { kind, children, integers, .. } = self.node().parts();
        (kind == NODE_FUNCTION_TYPE).then(|| cast(children).split_at(integers[0] as usize))
    }

    /// The shape of a vector, a ranked tensor or a ranked memref.
    pub fn shape(self) -> Option<&'static [i64]> {
        let parts = self.node().parts();
        matches!(parts.kind, NODE_VECTOR_TYPE | NODE_TENSOR_TYPE | NODE_MEMREF_TYPE).then_some(parts.integers)
    }

    /// The element type of a vector, tensor or memref; any other type is its own element.
    #[inline]
    pub fn element(self) -> Type {
        let parts = self.node().parts();
        if (NODE_VECTOR_TYPE..=NODE_UNRANKED_MEMREF_TYPE).contains(&parts.kind) {
            Self(parts.children[0])
        } else {
            self
        }
    }

    /// The number of elements, if the shape is static and the product fits.
    pub fn element_count(self) -> Option<u64> {
        let shape = self.shape().filter(|shape| !shape.contains(&DYNAMIC))?;
        if shape.contains(&0) {
            return Some(0);
        }
        shape.iter().try_fold(1u64, |count, &size| count.checked_mul(size as u64))
    }

    /// The number of bits in an integer, an index (64) or a float.
    pub fn bit_width(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Integer { width, .. } => Some(width),
            TypeKind::Index => Some(64),
            TypeKind::Float(format) => Some(format.width()),
            _ => None,
        }
    }

    /// The number of bytes that one value takes in a dense attribute.
    pub fn storage_size(self) -> Option<usize> {
        match self.kind() {
            TypeKind::Complex(part) => part.bit_width().map(|width| 2 * width.div_ceil(8) as usize),
            _ => self.bit_width().map(|width| width.div_ceil(8) as usize),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.kind().fmt(f)
    }
}
