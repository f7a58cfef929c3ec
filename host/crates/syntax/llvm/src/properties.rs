//! Reads properties without trusting them: what is absent or of another kind counts as empty.

use dynpass_ir::{Attr, AttrKind, Dictionary, Name, Type, name};

pub(crate) fn bytes_of(attr: Attr) -> &'static [u8] {
    if let AttrKind::String { bytes, .. } = attr.kind() { bytes } else { &[] }
}

#[inline]
pub(crate) fn text_of(properties: Dictionary, key: Name) -> &'static [u8] {
    properties.get(key).map_or(&[], bytes_of)
}

#[inline]
pub(crate) fn list_of(properties: Dictionary, key: Name) -> &'static [Attr] {
    properties.get(key).and_then(Attr::as_array).unwrap_or_default()
}

pub(crate) fn numbers_of(properties: Dictionary, key: Name) -> impl Iterator<Item = i64> + Clone {
    properties.get(key).and_then(Attr::as_integer_array).into_iter().flatten()
}

/// The numbers of an `array<i64>` from this one on, without a walk over those before it.
pub(crate) fn numbers_from(properties: Dictionary, key: Name, first: usize) -> impl Iterator<Item = i64> {
    let words = match properties.get(key).map(Attr::kind) {
        Some(AttrKind::DenseArray { bytes, .. }) => bytes.as_chunks().0,
        _ => &[],
    };
    words.iter().skip(first).map(|&word| i64::from_le_bytes(word))
}

#[inline]
pub(crate) fn dictionary_of(properties: Dictionary, key: Name) -> Dictionary {
    properties.get(key).and_then(Attr::as_dictionary).unwrap_or_default()
}

/// The property `type`.
pub(crate) fn type_of(properties: Dictionary) -> Option<Type> {
    properties.get(name!("type"))?.as_type()
}

/// The address space of a symbol.
pub(crate) fn space_of(properties: Dictionary) -> u32 {
    properties.get(name!("addrspace")).and_then(Attr::as_integer).unwrap_or(0) as u32
}

/// The nodes of an attachment: a global may have several of one kind.
#[inline]
pub(crate) fn attached(value: &Attr) -> &[Attr] {
    value.as_array().unwrap_or(std::slice::from_ref(value))
}

/// The operands of a constant expression, from the arguments after its properties.
pub(crate) fn expression_operands(arguments: &[Attr]) -> impl Iterator<Item = (Option<Type>, Attr)> + Clone {
    arguments.as_chunks().0.iter().map(|&[ty, operand]| (ty.as_type(), operand))
}

/// The number that `!7` refers to.
#[inline]
pub(crate) fn reference(metadata: Attr) -> Option<i64> {
    metadata.as_integer().filter(|_| metadata.node().parts().children == [crate::types::COMMON.index.id()])
}

/// Whether a sorted list holds the number. Such lists mostly count up from zero.
#[inline]
pub(crate) fn holds_number(sorted: &[i64], number: i64) -> bool {
    sorted.get(number as usize) == Some(&number) || sorted.binary_search(&number).is_ok()
}
