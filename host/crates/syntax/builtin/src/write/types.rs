//! Types.

use dynpass_model::{Attr, DYNAMIC, Signedness, Type, TypeKind};

use super::{Typed, Writer};

const SLOTS: usize = 256;
const LONGEST_REMEMBERED: usize = 48;

/// The text of recently written types, since a file spells few of them many times.
#[derive(Default)]
pub(super) struct TypeTexts(Vec<Option<(Type, u8, [u8; LONGEST_REMEMBERED])>>);

impl Writer<'_> {
    #[inline]
    pub(super) fn inner_type(&mut self, ty: Type) {
        match self.type_texts.0.get(ty.id() as usize % SLOTS) {
            Some(&Some((known, length, text))) if known == ty => self.write_prefix(&text, length.into()),
            _ => self.new_type(ty),
        }
    }

    fn new_type(&mut self, ty: Type) {
        let start = self.text.len();
        if !self.alias(ty.id()) {
            self.spell_type(ty);
        }
        let (written, mut text) = (&self.text[start..], [0; LONGEST_REMEMBERED]);
        // A writer of one type has no use for the table.
        if start > 0 && written.len() <= LONGEST_REMEMBERED {
            text[..written.len()].copy_from_slice(written);
            self.type_texts.0.resize(SLOTS, None);
            self.type_texts.0[ty.id() as usize % SLOTS] = Some((ty, written.len() as u8, text));
        }
    }

    /// Writes `type, type`.
    #[inline]
    pub fn types(&mut self, types: impl IntoIterator<Item = Type>) {
        self.separated(types, Self::ty);
    }

    /// Writes what follows an arrow: one type, or a list in parentheses.
    pub fn result_types(&mut self, types: impl IntoIterator<Item = Type, IntoIter: Clone>) {
        let types = types.into_iter();
        let mut first_two = types.clone();
        match (first_two.next(), first_two.next()) {
            (Some(only), None) if only.signature().is_none() => self.ty(only),
            _ => {
                self.write("(");
                self.types(types);
                self.write(")");
            }
        }
    }

    /// Writes `(inputs) -> results`.
    pub fn signature(
        &mut self,
        inputs: impl IntoIterator<Item = Type>,
        results: impl IntoIterator<Item = Type, IntoIter: Clone>,
    ) {
        self.write("(");
        self.types(inputs);
        self.write(") -> ");
        self.result_types(results);
    }

    /// Writes a size, a stride or an offset, with `?` for [`DYNAMIC`].
    pub fn size(&mut self, size: i64) {
        if size == DYNAMIC { self.write("?") } else { self.integer(size) }
    }

    fn shaped(&mut self, opening: &str, shape: &[i64], element: Type, extras: &[Option<Attr>], typed: Typed) {
        self.write(opening);
        for &size in shape {
            self.size(size);
            self.write("x");
        }
        self.inner_type(element);
        for &extra in extras.iter().flatten() {
            self.write(", ");
            self.inner_attribute(extra, typed);
        }
        self.write(">");
    }

    pub(super) fn spell_type(&mut self, ty: Type) {
        match ty.kind() {
            TypeKind::Integer { width, signedness } => {
                self.write(match signedness {
                    Signedness::Signless => "i",
                    Signedness::Signed => "si",
                    Signedness::Unsigned => "ui",
                });
                self.integer(width);
            }
            TypeKind::Index => self.write("index"),
            TypeKind::Float(format) => self.write(format.name()),
            TypeKind::None => self.write("none"),
            TypeKind::Complex(part) => self.shaped("complex<", &[], part, &[], Typed::Always),
            TypeKind::Tuple(members) => {
                self.write("tuple<");
                self.types(members.iter().copied());
                self.write(">");
            }
            TypeKind::Function { inputs, results, variadic } => {
                let ellipsis = variadic.then(|| Type::opaque("..."));
                self.signature(inputs.iter().copied().chain(ellipsis), results.iter().copied());
            }
            TypeKind::Vector { shape, scalable, element } => {
                self.write("vector<");
                for (&size, &scalable) in shape.iter().zip(scalable) {
                    self.write(if scalable == 1 { "[" } else { "" });
                    self.integer(size);
                    self.write(if scalable == 1 { "]x" } else { "x" });
                }
                self.shaped("", &[], element, &[], Typed::Always);
            }
            TypeKind::Tensor { shape, element, encoding } => {
                self.shaped("tensor<", shape, element, &[encoding], Typed::Always);
            }
            TypeKind::UnrankedTensor(element) => self.shaped("tensor<*x", &[], element, &[], Typed::Always),
            TypeKind::MemRef { shape, element, layout, space } => {
                self.shaped("memref<", shape, element, &[layout, space], Typed::UnlessDefault);
            }
            TypeKind::UnrankedMemRef { element, space } => {
                self.shaped("memref<*x", &[], element, &[space], Typed::UnlessDefault);
            }
            TypeKind::Opaque { text, .. } => self.write(text),
            // LLVM IR's types reach MLIR text only in messages and in a generic dump.
            TypeKind::Pointer { space: 0 } => self.write("!ll.ptr"),
            TypeKind::Pointer { space } => self.write(format!("!ll.ptr<{space}>")),
            TypeKind::Array { length, element } => {
                self.shaped("!ll.array<", &[length as i64], element, &[], Typed::Always);
            }
            TypeKind::Struct { name, fields, packed, .. } => {
                self.write(if packed { "!ll.packed<" } else { "!ll.struct<" });
                match name {
                    Some(name) => self.string(name.bytes()),
                    None => self.types(fields.iter().copied()),
                }
                self.write(">");
            }
            _ => self.write("<<UNKNOWN TYPE>>"),
        }
    }
}
