//! The shape that each kind of node must have. Whatever passes here can be decoded and printed.

use dynpass_abi::*;

use super::{HOLDS_ALIAS, Node, Parts};
use crate::{Attr, AttrKind, FloatFormat, Name, Type, TypeKind, number};

fn kind_of(id: u32) -> Option<u32> {
    Node::find(id).map(|node| node.parts().kind)
}

fn is_type(id: &u32) -> bool {
    Node::find(*id).is_some_and(Node::is_type)
}

fn is_attribute(id: &u32) -> bool {
    Node::find(*id).is_some_and(Node::is_attribute)
}

fn is_optional_attribute(id: &u32) -> bool {
    *id == NONE || is_attribute(id)
}

fn is_location(id: &u32) -> bool {
    Node::find(*id).is_some_and(Node::is_location)
}

fn is_name(id: &u32) -> bool {
    Node::find(*id).is_some_and(|node| node.parts().kind == NODE_STRING && node.parts().children.is_empty())
}

fn is_alias(id: &u32) -> bool {
    kind_of(*id) == Some(NODE_ALIAS)
}

fn is_expression(id: &u32) -> bool {
    matches!(kind_of(*id), Some(NODE_AFFINE_DIMENSION..=NODE_AFFINE_BINARY))
}

fn is_shape(sizes: &[i64]) -> bool {
    sizes.iter().all(|&size| size >= 0 || size == DYNAMIC)
}

fn is_count(number: &i64) -> bool {
    u32::try_from(*number).is_ok()
}

fn are_flags(bytes: &[u8], count: usize) -> bool {
    bytes.len() == count && bytes.iter().all(|&flag| flag <= 1)
}

fn is_text(bytes: &[u8]) -> bool {
    !bytes.is_empty() && (bytes.is_ascii() || str::from_utf8(bytes).is_ok())
}

fn is_dictionary(children: &[u32]) -> bool {
    let (entries, rest) = children.as_chunks::<2>();
    rest.is_empty()
        && entries.iter().all(|[name, value]| is_name(name) && is_attribute(value))
        && entries.is_sorted_by(|a, b| Name::from_id(a[0]).precedes(Name::from_id(b[0])))
}

fn is_static_shaped(id: &u32) -> bool {
    is_type(id) && Type::from_id(*id).shape().is_some_and(|shape| !shape.contains(&DYNAMIC))
}

fn holds_whole_elements(element: Type, bytes: &[u8], count: Option<u64>) -> bool {
    match (element.storage_size(), count) {
        (Some(size), Some(count)) => count.checked_mul(size as u64) == Some(bytes.len() as u64),
        (Some(size), None) => bytes.len().is_multiple_of(size),
        (None, _) => false,
    }
}

/// Whether every dimension and symbol that the expressions name is declared.
fn stays_within(expressions: &[u32], dimensions: i64, symbols: i64) -> bool {
    let (mut seen, mut within) = (Default::default(), true);
    for &expression in expressions {
        super::visit(
            expression,
            &mut seen,
            |_| true,
            |_, node| match node.parts() {
                Parts { kind: NODE_AFFINE_DIMENSION, integers, .. } => within &= integers[0] < dimensions,
                Parts { kind: NODE_AFFINE_SYMBOL, integers, .. } => within &= integers[0] < symbols,
                _ => {}
            },
        );
    }
    within
}

pub(super) fn allow(parts: Parts) -> bool {
    match (parts.kind, parts.children, parts.integers, parts.bytes) {
        (NODE_INTEGER_TYPE, [], [0..0x100_0000, 0..=2], []) => true,
        (NODE_INDEX_TYPE | NODE_NONE_TYPE | NODE_UNIT | NODE_UNKNOWN_LOCATION, [], [], []) => true,
        (NODE_FLOAT_TYPE, [], [], name) => FloatFormat::named(name).is_some(),
        (NODE_COMPLEX_TYPE | NODE_UNRANKED_TENSOR_TYPE | NODE_TYPE, [inner], [], []) => is_type(inner),
        (NODE_TUPLE_TYPE, members, [], []) => members.iter().all(is_type),
        (NODE_FUNCTION_TYPE, types, [inputs, 0 | 1], []) => {
            *inputs as usize <= types.len() && types.iter().all(is_type)
        }
        (NODE_VECTOR_TYPE, [element], shape, scalable) => {
            is_type(element) && shape.iter().all(|&size| size > 0) && are_flags(scalable, shape.len())
        }
        (NODE_TENSOR_TYPE, [element, encoding], shape, []) => {
            is_type(element) && is_optional_attribute(encoding) && is_shape(shape)
        }
        (NODE_MEMREF_TYPE, [element, layout, space], shape, []) => {
            is_type(element)
                && is_optional_attribute(layout)
                && is_optional_attribute(space)
                && is_shape(shape)
        }
        (NODE_UNRANKED_MEMREF_TYPE, [element, space], [], []) => {
            is_type(element) && is_optional_attribute(space)
        }
        (NODE_POINTER_TYPE, [], [space], []) => is_count(space),
        (NODE_ARRAY_TYPE, [element], [_], []) => is_type(element),
        (NODE_STRUCT_TYPE, [name, fields @ ..], [0 | 1, 0 | 1], []) => {
            (*name == NONE || is_name(name)) && fields.iter().all(is_type)
        }
        (NODE_OPAQUE_TYPE, aliases, [], text) => is_text(text) && aliases.iter().all(is_alias),

        (NODE_INTEGER, [ty], words, []) => is_type(ty) && number::is_canonical(Type::from_id(*ty), words),
        (NODE_FLOAT, [ty], [low, high], []) if is_type(ty) => match Type::from_id(*ty).kind() {
            TypeKind::Float(format) => {
                number::join(*low, *high).checked_shr(format.width()).unwrap_or(0) == 0
            }
            _ => false,
        },
        (NODE_STRING, ty @ ([] | [_]), [], _) => ty.iter().all(is_type),
        (NODE_ARRAY, elements, [], []) => elements.iter().all(is_attribute),
        (NODE_DICTIONARY, entries, [], []) => is_dictionary(entries),
        (NODE_SYMBOL, names @ [_, ..], [], []) => names.iter().all(is_name),
        (NODE_DENSE_ARRAY, [element], [], bytes) => {
            is_type(element) && holds_whole_elements(Type::from_id(*element), bytes, None)
        }
        (NODE_DENSE_ELEMENTS, [ty], [splat @ (0 | 1)], bytes) if is_static_shaped(ty) => {
            let ty = Type::from_id(*ty);
            let count = if *splat == 1 { Some(1) } else { ty.element_count() };
            count.is_some() && holds_whole_elements(ty.element(), bytes, count)
        }
        (NODE_DENSE_STRINGS, [ty, strings @ ..], [], []) => {
            is_static_shaped(ty)
                && strings.iter().all(is_name)
                && (strings.len() == 1 || Type::from_id(*ty).element_count() == Some(strings.len() as u64))
        }
        (NODE_SPARSE_ELEMENTS, [ty, lists @ ..], [], []) => {
            let is_dense = |id: &u32| {
                is_attribute(id)
                    && matches!(
                        Attr::from_id(*id).kind(),
                        AttrKind::DenseElements { .. } | AttrKind::DenseStrings { .. }
                    )
            };
            is_static_shaped(ty) && lists.len() == 2 && lists.iter().all(is_dense)
        }
        (NODE_DENSE_RESOURCE, [ty, name], [], []) => is_type(ty) && is_name(name),
        (NODE_STRIDED_LAYOUT, [], [_, ..], []) => true,
        (NODE_AFFINE_MAP | NODE_INTEGER_SET, expressions, counts @ [dimensions, symbols], flags) => {
            are_flags(flags, if parts.kind == NODE_INTEGER_SET { expressions.len() } else { 0 })
                && counts.iter().all(is_count)
                && expressions.iter().all(is_expression)
                && stays_within(expressions, *dimensions, *symbols)
        }
        (NODE_DISTINCT, [inner], [_], []) => is_attribute(inner),
        (NODE_OPAQUE, [ty, aliases @ ..], [], text) => {
            (*ty == NONE || is_type(ty)) && aliases.iter().all(is_alias) && is_text(text)
        }
        (NODE_ALIAS, [value], [], name @ [b'#' | b'!', _, ..]) => is_attribute(value) && is_text(name),
        (NODE_TAGGED, arguments, [], tag) => arguments.iter().all(is_attribute) && is_text(tag),
        (NODE_FILE_LOCATION, [file], numbers, []) => {
            is_name(file) && numbers.len() <= 4 && numbers.iter().all(is_count)
        }
        (NODE_NAMED_LOCATION, [name, inner], [], []) => is_name(name) && is_location(inner),
        (NODE_CALL_LOCATION, [callee, caller], [], []) => is_location(callee) && is_location(caller),
        (NODE_FUSED_LOCATION, [metadata, members @ ..], [], []) => {
            is_optional_attribute(metadata) && members.iter().all(is_location)
        }

        (NODE_AFFINE_DIMENSION | NODE_AFFINE_SYMBOL, [], [position], []) => is_count(position),
        (NODE_AFFINE_CONSTANT, [], [_], []) => true,
        (NODE_AFFINE_BINARY, [left, right], [0..=4], []) => is_expression(left) && is_expression(right),
        _ => false,
    }
}

/// The `HOLDS_` flags that a node has on its own account.
pub(super) fn holds(parts: Parts) -> u32 {
    match parts.kind {
        NODE_SYMBOL => HOLDS_SYMBOL,
        NODE_OPAQUE | NODE_OPAQUE_TYPE if parts.bytes.contains(&b'@') => HOLDS_SYMBOL,
        NODE_AFFINE_MAP | NODE_INTEGER_SET | NODE_TUPLE_TYPE | NODE_DISTINCT | NODE_DENSE_RESOURCE
        | NODE_ALIAS => HOLDS_ALIAS,
        NODE_UNKNOWN_LOCATION..=NODE_FUSED_LOCATION => HOLDS_ALIAS,
        _ => 0,
    }
}
