//! Lists of elements: `array<...>`, `dense<...>`, `sparse<...>` and `dense_resource<...>`.
//!
//! The type follows the elements. So the reader skips to it first, and then stores each element directly.

use dynpass_model::{Attr, AttrKind, DYNAMIC, Name, Signedness, Type, TypeKind};

use super::numbers::Form;
use super::{Lists, Reader, decode_hex, fail_at};
use crate::{Result, type_text};

/// An element of more bits than this may take far more memory than its text.
const WIDE: usize = 256;

/// The elements read so far.
struct Elements {
    ty: Type,
    start: u32,
    bytes: Vec<u8>,
    strings: Vec<Name>,
}

/// How the elements were written.
enum Spelling {
    Nothing,
    Splat,
    /// The bytes in memory.
    Raw,
    Lists(Vec<i64>),
}

fn shape_text(shape: &[i64]) -> String {
    shape.iter().map(i64::to_string).collect::<Vec<_>>().join(", ")
}

fn tensor(shape: &[i64], element: Type) -> Type {
    Type::new(TypeKind::Tensor { shape, element, encoding: None })
}

impl Elements {
    fn new(ty: Type, start: u32) -> Self {
        Self { ty, start, bytes: Vec::new(), strings: Vec::new() }
    }

    fn read(reader: &mut Reader, element: Type) -> Result<(Self, Spelling)> {
        let mut elements = Self::new(element, reader.position());
        let spelling = match reader.peek() {
            b'>' => Spelling::Nothing,
            b'[' => Spelling::Lists(elements.lists(reader)?.into_iter().rev().collect()),
            b'"' if element.storage_size().is_some() => {
                let Some(bytes) = decode_hex(&reader.string()?) else {
                    return fail_at(
                        elements.start,
                        "expected string containing hex digits starting with `0x`",
                    );
                };
                elements.bytes = bytes;
                Spelling::Raw
            }
            _ => elements.element(reader).map(|()| Spelling::Splat)?,
        };
        Ok((elements, spelling))
    }

    /// Reads `[...]`, and returns its shape, innermost size first.
    fn lists(&mut self, reader: &mut Reader) -> Result<Vec<i64>> {
        let (mut inner, mut count) = (None, 0);
        reader.list("[]", "", |reader| {
            let mut shape = Vec::new();
            if reader.at("[") {
                shape = reader.nested(|reader| self.lists(reader))?;
            } else {
                self.element(reader)?;
            }
            count += 1;
            match &inner {
                None => inner = Some(shape),
                Some(first) if first.iter().eq(&shape) => {}
                Some(_) => {
                    return reader
                        .fail("tensor literal is invalid; ranks are not consistent between elements");
                }
            }
            Ok(())
        })?;
        let mut shape = inner.unwrap_or_default();
        shape.push(count);
        Ok(shape)
    }

    fn element(&mut self, reader: &mut Reader) -> Result<()> {
        match self.ty.kind() {
            TypeKind::Complex(part) => {
                reader.expect_in("(", " to start a complex element")?;
                self.scalar(reader, part)?;
                reader.expect_in(",", " between complex elements")?;
                self.scalar(reader, part)?;
                reader.expect_in(")", " after complex elements")
            }
            TypeKind::Integer { .. } | TypeKind::Index | TypeKind::Float(_) => self.scalar(reader, self.ty),
            _ => reader.string().map(|string| self.strings.push(Name::new(string))),
        }
    }

    fn scalar(&mut self, reader: &mut Reader, ty: Type) -> Result<()> {
        let kind = ty.kind();
        if !reader.at_number() {
            let position = reader.position();
            return match (reader.optional_word(), kind) {
                (Some(word @ (b"true" | b"false")), TypeKind::Integer { width: 1, .. }) => {
                    self.bytes.push((word == b"true").into());
                    Ok(())
                }
                (Some(b"true" | b"false"), _) => {
                    fail_at(position, "expected i1 type for 'true' or 'false' values")
                }
                _ => fail_at(position, "expected element literal of primitive type"),
            };
        }
        let literal = reader.literal()?;
        let fail = |message| fail_at(literal.position, message);
        let width = match kind {
            TypeKind::Float(format) => {
                let size = format.width().div_ceil(8) as usize;
                self.bytes.extend_from_slice(&literal.float_bits(format)?.to_le_bytes()[..size]);
                return Ok(());
            }
            _ if literal.form == Form::Float => {
                return fail("expected integer elements, but parsed floating-point");
            }
            TypeKind::Integer { signedness: Signedness::Unsigned, .. } if literal.negative => {
                return fail("expected unsigned integer elements, but parsed negative value");
            }
            TypeKind::Integer { width, .. } => width as usize,
            _ => 64,
        };
        let Some(words) = literal.words(ty) else { return fail("integer constant out of range for type") };
        let end = self.bytes.len() + width.div_ceil(8);
        if width > WIDE {
            reader.charge(literal.position, width / 8, "elements this wide")?;
        }
        words.iter().for_each(|word| self.bytes.extend_from_slice(&word.to_le_bytes()));
        self.bytes.resize(end, words.last().map_or(0, |word| (word >> 63) as u8));
        if width % 8 != 0 {
            self.bytes[end - 1] &= (1 << (width % 8)) - 1;
        }
        Ok(())
    }

    /// Checks raw bytes against the number of elements. MLIR packs eight `i1`s in a byte; we do not.
    fn unpack(&mut self, count: Option<u64>) -> bool {
        let (size, length) = (self.ty.storage_size().unwrap_or(0), self.bytes.len() as u64);
        if self.ty.bit_width() != Some(1) {
            return self.bytes.len() == size
                || count.and_then(|count| count.checked_mul(size as u64)) == Some(length);
        }
        let count = if matches!(self.bytes[..], [0 | 0xFF]) { Some(1) } else { count };
        let Some(count) = count.filter(|count| count.div_ceil(8) == length) else { return false };
        self.bytes = (0..count as usize).map(|index| self.bytes[index / 8] >> (index % 8) & 1).collect();
        true
    }

    /// The attribute of this type. Equal elements become a splat.
    fn finish(mut self, spelling: &Spelling, ty: Type) -> Result<Attr> {
        let (shape, count) = (ty.shape().unwrap_or_default(), ty.element_count());
        match spelling {
            Spelling::Lists(found) if found != shape => {
                let (found, shape) = (shape_text(found), shape_text(shape));
                let message =
                    format!("inferred shape of elements literal ([{found}]) does not match type ([{shape}])");
                return fail_at(self.start, message);
            }
            Spelling::Nothing if count != Some(0) => {
                let ty = type_text(ty);
                return fail_at(
                    self.start,
                    format_args!("parsed zero elements, but type ('{ty}') expected at least 1"),
                );
            }
            Spelling::Raw if !self.unpack(count) => {
                let ty = type_text(ty);
                return fail_at(
                    self.start,
                    format_args!("elements hex data size is invalid for provided type: '{ty}'"),
                );
            }
            _ => {}
        }
        let Some(size) = self.ty.storage_size() else {
            if self.strings.windows(2).all(|pair| pair[0] == pair[1]) {
                self.strings.truncate(1);
            }
            return Ok(Attr::new(AttrKind::DenseStrings { ty, strings: &self.strings }));
        };
        let bytes = &self.bytes[..];
        let splat =
            if bytes.is_empty() { count != Some(0) } else { bytes[size..] == bytes[..bytes.len() - size] };
        Ok(Attr::new(AttrKind::DenseElements {
            ty,
            splat,
            bytes: if splat { &bytes[..size] } else { bytes },
        }))
    }
}

impl Reader<'_> {
    /// Reads `i32: 1, 2`.
    pub(super) fn dense_array(&mut self) -> Result<Attr> {
        let position = self.position();
        let element = self.ty()?;
        match element.bit_width().filter(|_| !element.is_index()) {
            Some(width) if width == 1 || width % 8 == 0 => {}
            Some(_) => return fail_at(position, "element type bitwidth must be a multiple of 8"),
            None => {
                return fail_at(
                    position,
                    format_args!("expected integer or float type, got: '{}'", type_text(element)),
                );
            }
        }
        let (mut elements, mut count) = (Elements::new(element, position), 0);
        if !self.at(">") {
            self.expect_in(":", " after dense array type")?;
            self.separated(|reader| elements.scalar(reader, element).map(|()| count += 1))?;
        }
        if count > 0 && elements.bytes.is_empty() {
            // Elements without bits leave no bytes by which to count them.
            return Ok(Attr::opaque(&format!("array<{}: 0{}>", type_text(element), ", 0".repeat(count - 1))));
        }
        Ok(Attr::new(AttrKind::DenseArray { element, bytes: &elements.bytes }))
    }

    /// Reads `[1, 2]` as an `array<...>` of this type, which must be an integer or a float.
    pub fn bracketed_array(&mut self, element: Type) -> Result<Attr> {
        if element.bit_width().is_none() {
            return self.fail(format_args!("expected integer or float type, got: '{}'", type_text(element)));
        }
        let mut elements = Elements::new(element, self.position());
        self.list("[]", "", |reader| elements.scalar(reader, element))?;
        Ok(Attr::new(AttrKind::DenseArray { element, bytes: &elements.bytes }))
    }

    fn elements_type(&mut self, given: Option<Type>) -> Result<Type> {
        let Some(ty) = self.trailing_type(given)? else { return self.missing("expected ':'") };
        match ty.shape() {
            Some(shape) if !shape.contains(&DYNAMIC) => Ok(ty),
            None if ty.element() == ty => self.missing("elements literal must be a shaped type"),
            _ => self.missing("elements literal type must have static shape"),
        }
    }

    /// Reads `<...> : type`, and has `read` read the inside once the type is known.
    fn with_type(
        &mut self,
        given: Option<Type>,
        read: impl FnOnce(&mut Self, Type) -> Result<Attr>,
    ) -> Result<Attr> {
        self.expect("<")?;
        let start = self.position();
        if self.skip_to(b'>', b'<') != Some(b'>') {
            return fail_at(start, "expected '>' to close the elements");
        }
        self.expect(">")?;
        let ty = self.elements_type(given)?;
        let end = self.position();
        self.seek(start);
        let attr = read(self, ty)?;
        self.expect(">")?;
        self.seek(end);
        Ok(attr)
    }

    pub(super) fn dense_elements(&mut self, given: Option<Type>) -> Result<Attr> {
        self.with_type(given, |reader, ty| {
            let (elements, spelling) = Elements::read(reader, ty.element())?;
            elements.finish(&spelling, ty)
        })
    }

    pub(super) fn sparse_elements(&mut self, given: Option<Type>) -> Result<Attr> {
        self.with_type(given, |reader, ty| {
            let (position, shape) = (reader.position(), ty.shape().unwrap_or_default());
            let rank = shape.len() as i64;
            let (indices, spelling) = Elements::read(reader, Type::integer(64))?;
            let index_shape = match &spelling {
                Spelling::Lists(shape) => shape.clone(),
                Spelling::Nothing => vec![0, rank],
                Spelling::Splat | Spelling::Raw => vec![1, rank],
            };
            let (count, written) = (index_shape[0], indices.bytes.as_chunks::<8>().0);
            if !(index_shape == [count, rank] || (rank == 1 && index_shape == [count])) {
                let (shape, found) = (shape_text(shape), shape_text(&index_shape));
                let message =
                    format!("expected shape ([{shape}]); inferred shape of indices literal ([{found}])");
                return fail_at(position, message);
            }
            let coordinates = written.iter().cycle().zip(shape.iter().cycle()).take((count * rank) as usize);
            if coordinates.into_iter().any(|(&index, &size)| u64::from_le_bytes(index) >= size as u64) {
                return fail_at(position, "sparse index is not contained within the value shape");
            }
            let indices = indices.finish(&spelling, tensor(&index_shape, Type::integer(64)))?;
            if !matches!(spelling, Spelling::Nothing) {
                reader.expect(",")?;
            }
            let (values, spelling) = Elements::read(reader, ty.element())?;
            let values = values.finish(&spelling, tensor(&[count], ty.element()))?;
            Ok(Attr::new(AttrKind::SparseElements { ty, indices, values }))
        })
    }

    pub(super) fn dense_resource(&mut self, given: Option<Type>) -> Result<Attr> {
        let name = self.angled(" after 'dense_resource'", |reader| {
            reader
                .optional_name()?
                .map_or_else(|| reader.fail("expected identifier key for 'resource' entry"), Ok)
        })?;
        match self.trailing_type(given)? {
            Some(ty) if ty.element() != ty => Ok(Attr::new(AttrKind::DenseResource { ty, name })),
            Some(_) => self.missing("`dense_resource` expected a shaped type"),
            None => self.missing("expected ':'"),
        }
    }
}
