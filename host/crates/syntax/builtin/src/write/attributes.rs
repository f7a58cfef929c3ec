//! Attributes and locations.

use dynpass_model::{Attr, AttrKind, FloatFormat, Location, Name, Signedness, Type, TypeKind};
use num_bigint::BigInt;

use super::Writer;
use crate::float;

/// When the `: type` after an attribute is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Typed {
    Always,
    /// Unless it is the `i64` or `f64` that a bare number has.
    UnlessDefault,
    Never,
}

impl Writer<'_> {
    /// Writes `name = value`, or only the name if the value is `unit`.
    pub fn entry(&mut self, (name, value): (Name, Attr)) {
        self.keyword_or_string(name.bytes());
        if !matches!(value.kind(), AttrKind::Unit) {
            self.write(" = ");
            self.attribute(value);
        }
    }

    /// Writes `{name = value, flag}`.
    pub fn dictionary(&mut self, entries: impl IntoIterator<Item = (Name, Attr)>) {
        self.write("{");
        self.separated(entries, Self::entry);
        self.write("}");
    }

    /// Writes a float, and returns whether that was in decimal.
    pub(super) fn float(&mut self, format: FloatFormat, bits: u128) -> bool {
        let decimal = float::decimal_text(format, bits);
        let is_decimal = decimal.is_some();
        self.write(decimal.unwrap_or_else(|| format!("{bits:#X}")));
        is_decimal
    }

    fn words(&mut self, words: &[i64]) {
        match *words {
            [only] => self.integer(only),
            _ => {
                let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                self.write(BigInt::from_signed_bytes_le(&bytes).to_string());
            }
        }
    }

    pub(super) fn inner_attribute(&mut self, attr: Attr, typed: Typed) {
        if !self.alias(attr.id()) {
            self.spell_attribute(attr, typed);
        }
    }

    pub(super) fn spell_attribute(&mut self, attr: Attr, typed: Typed) {
        let mut is_default = false;
        match attr.kind() {
            AttrKind::Unit => self.write("unit"),
            AttrKind::Integer { ty, words } => {
                let is_signless =
                    |width| ty.kind() == TypeKind::Integer { width, signedness: Signedness::Signless };
                if is_signless(1) {
                    return self.write(if words == [0] { "false" } else { "true" });
                }
                self.words(words);
                is_default = is_signless(64);
            }
            AttrKind::Float { ty, bits } => {
                if let TypeKind::Float(format) = ty.kind() {
                    is_default = self.float(format, bits) && format == FloatFormat::F64;
                }
            }
            AttrKind::String { bytes, .. } => self.string(bytes),
            AttrKind::Type(ty) => self.inner_type(ty),
            AttrKind::Array(elements) => self.attributes("[", elements, "]"),
            AttrKind::Dictionary(dictionary) => self.dictionary(dictionary.iter()),
            AttrKind::Symbol(names) => {
                for (index, name) in names.iter().enumerate() {
                    self.write(if index > 0 { "::" } else { "" });
                    self.symbol_name(name.bytes());
                }
            }
            AttrKind::DenseArray { element, bytes } => self.dense_array(element, bytes),
            AttrKind::DenseElements { .. } | AttrKind::DenseStrings { .. } => self.dense(attr),
            AttrKind::SparseElements { indices, values, .. } => self.sparse(indices, values),
            AttrKind::DenseResource { name, .. } => {
                self.write("dense_resource<");
                self.keyword_or_string(name.bytes());
                self.write(">");
            }
            AttrKind::Strided { offset, strides } => self.strided(offset, strides),
            AttrKind::AffineMap(map) => {
                self.write("affine_map<");
                self.affine_map(map);
                self.write(">");
            }
            AttrKind::IntegerSet(set) => self.integer_set(set),
            AttrKind::Distinct { id, inner } => self.distinct(attr, id, inner),
            AttrKind::Opaque { text, .. } | AttrKind::Alias { name: text, .. } => self.write(text),
            AttrKind::Tagged { tag, arguments } => {
                self.write("#ll<");
                self.keyword_or_string(tag);
                self.attributes("(", arguments, ")>");
            }
            AttrKind::Location(_) => self.location(attr, false),
            _ => self.write("<<UNKNOWN ATTRIBUTE>>"),
        }
        if typed == Typed::Always || (typed == Typed::UnlessDefault && !is_default) {
            self.trailing_type(attr.value_type());
        }
    }

    fn trailing_type(&mut self, ty: Option<Type>) {
        if let Some(ty) = ty {
            self.write(" : ");
            self.inner_type(ty);
        }
    }

    fn attributes(&mut self, open: &str, elements: &[Attr], close: &str) {
        self.write(open);
        self.separated(elements, |writer, &element| writer.inner_attribute(element, Typed::UnlessDefault));
        self.write(close);
    }

    fn strided(&mut self, offset: i64, strides: &[i64]) {
        self.write("strided<[");
        self.separated(strides.iter().copied(), Self::size);
        self.write("]");
        if offset != 0 {
            self.write(", offset: ");
            self.size(offset);
        }
        self.write(">");
    }

    fn distinct(&mut self, attr: Attr, id: i64, inner: Attr) {
        self.write("distinct[");
        self.integer(self.aliases.and_then(|aliases| aliases.number_of(attr)).unwrap_or(id as u64));
        self.write("]<");
        if inner != Attr::unit() {
            self.inner_attribute(inner, Typed::Always);
        }
        self.write(">");
    }

    fn inner_location(&mut self, location: Attr) {
        if !self.alias(location.id()) {
            self.spell_location(location);
        }
    }

    pub(super) fn spell_location(&mut self, attr: Attr) {
        let AttrKind::Location(location) = attr.kind() else { return self.write("unknown") };
        match location {
            Location::Unknown => self.write("unknown"),
            Location::File { file, numbers } => {
                self.string(file.bytes());
                self.line_and_column(numbers);
            }
            Location::Named { name, inner } => {
                self.string(name.bytes());
                if inner.kind() != AttrKind::Location(Location::Unknown) {
                    self.write("(");
                    self.inner_location(inner);
                    self.write(")");
                }
            }
            Location::Call { callee, caller } => {
                self.write("callsite(");
                self.inner_location(callee);
                self.write(" at ");
                self.inner_location(caller);
                self.write(")");
            }
            Location::Fused { metadata, members } => {
                self.write("fused");
                if let Some(metadata) = metadata {
                    self.write("<");
                    self.inner_attribute(metadata, Typed::Always);
                    self.write(">");
                }
                self.write("[");
                self.separated(members.iter().copied(), Self::inner_location);
                self.write("]");
            }
        }
    }

    fn line_and_column(&mut self, numbers: &[i64]) {
        let [line, column] = [0, 1].map(|index| numbers.get(index).copied().unwrap_or(0));
        let (end_line, end_column) = match *numbers {
            [_, _, end_column] => (line, end_column),
            [_, _, end_line, end_column] => (end_line, end_column),
            _ => (line, column),
        };
        for number in [line, column] {
            self.write(":");
            self.integer(number);
        }
        if (end_line, end_column) != (line, column) {
            self.write(" to ");
            if end_line != line {
                self.integer(end_line);
            }
            self.write(":");
            self.integer(end_column);
        }
    }
}
