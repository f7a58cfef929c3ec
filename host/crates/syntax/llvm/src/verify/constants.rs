//! Constants against their types, and the globals that they name.

use dynpass_ir::{Attr, AttrKind, Name, Type, TypeKind, name};
use smallvec::SmallVec;

use super::typing::same_type;
use super::{Checker, Verdict, require};
use crate::keywords::{ASM_KEYWORDS, among};
use crate::names::block_number;
use crate::opcode::Opcode;
use crate::print::type_text;
use crate::properties::{bytes_of, expression_operands, list_of, space_of};
use crate::types::{self, COMMON, is_pointer, unwrap_constant};

pub(super) fn is_assembly(constant: Attr) -> bool {
    matches!(constant.as_tagged(), Some(("asm", [text, constraints, keywords @ ..]))
        if text.as_name().and(constraints.as_name()).is_some()
            && keywords.iter().all(|&word| among(ASM_KEYWORDS, bytes_of(word)).is_some()))
}

impl Checker<'_> {
    /// `value(type, constant)`.
    pub(super) fn wrapped_constant(&mut self, wrapped: Attr) -> Verdict {
        let (ty, constant) =
            unwrap_constant(wrapped).ok_or("has a constant that is not `value(type, constant)`")?;
        self.value_type(ty)?;
        self.constant(ty, constant)
    }

    /// Checks a constant of a type that has passed.
    pub(super) fn constant(&mut self, ty: Type, constant: Attr) -> Verdict {
        let array = |length: usize, element| ty.kind() == TypeKind::Array { length: length as u64, element };
        let fits = match constant.kind() {
            _ if ty == COMMON.metadata => return self.metadata(constant),
            AttrKind::Integer { ty: own, .. } | AttrKind::Float { ty: own, .. } => own == ty,
            AttrKind::String { bytes, .. } => array(bytes.len(), COMMON.i8),
            AttrKind::DenseArray { element, bytes } => {
                types::packed_size(element).is_some_and(|size| array(bytes.len() / size, element))
            }
            _ if self.constants.contains(&(ty, constant)) => true,
            AttrKind::Symbol(&[name]) => {
                self.symbol(ty, name)?;
                self.constants.insert((ty, constant))
            }
            AttrKind::Tagged { tag, arguments } => {
                self.tagged_constant(ty, tag, arguments)? && self.constants.insert((ty, constant))
            }
            _ => false,
        };
        require!(fits, "has a malformed constant of type '{}'", type_text(ty));
        Ok(())
    }

    fn symbol(&self, ty: Type, name: Name) -> Verdict {
        match self.definitions.global(name) {
            Some((_, properties)) if ty == types::pointer(space_of(properties)) => Ok(()),
            Some((_, properties)) => {
                same_type(&format!("'@{name}'"), ty, types::pointer(space_of(properties)))
            }
            None if name.bytes().starts_with(b"llvm.") && is_pointer(ty) => Ok(()),
            None => Err(format!("uses '@{name}', which is not defined")),
        }
    }

    /// Whether the constant has the form that its tag and its type ask for.
    fn tagged_constant(&mut self, ty: Type, tag: &str, arguments: &[Attr]) -> Result<bool, String> {
        match (tag, arguments) {
            ("poison" | "undef" | "zeroinitializer", []) => return Ok(ty != COMMON.label),
            ("null", []) => return Ok(is_pointer(ty)),
            ("none", []) => return Ok(ty == COMMON.token),
            ("aggregate", _) if types::member_count(ty) == Some(arguments.len() as u64) => {
                for (index, &member) in arguments.iter().enumerate() {
                    self.constant(types::member(ty, index).unwrap_or(ty), member)?;
                }
            }
            ("byte", &[bits]) if let Some(width) = types::byte_width(ty) => {
                return Ok(matches!(bits.kind(), AttrKind::Integer { ty, .. } if ty == Type::integer(width)));
            }
            ("splat", &[lane]) if types::lanes(ty).is_some() => self.constant(ty.element(), lane)?,
            ("dso_local_equivalent" | "no_cfi", &[symbol]) if symbol.as_symbol().is_some() => {
                self.constant(ty, symbol)?
            }
            ("blockaddress", &[symbol, block]) if let Some(&[function]) = symbol.as_symbol() => {
                self.symbol(ty, function)?;
                self.block_address(function, block)?;
            }
            ("asm", _) => {
                return Err("has inline assembly that is malformed, or is not its callee".to_owned());
            }
            (_, [properties, operands @ ..])
                if let Some(properties) = properties.as_dictionary()
                    && operands.len() % 2 == 0 =>
            {
                let mut checked = SmallVec::<[_; 4]>::new();
                for (ty, operand) in expression_operands(operands) {
                    let Some(ty) = ty else { return Ok(false) };
                    self.value_type(ty)?;
                    self.constant(ty, operand)?;
                    checked.push((ty, Some(operand)));
                }
                let Some(opcode) = Opcode::named(tag.as_bytes()).filter(|opcode| opcode.is_expression())
                else {
                    return Ok(tag == "ptrauth"
                        && checked.len() >= 2
                        && checked[0].0 == ty
                        && is_pointer(ty));
                };
                self.properties(opcode, properties)?;
                self.computation(opcode, properties, &checked, ty)
                    .map_err(|fault| format!("has a constant '{tag}' that {fault}"))?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn block_address(&mut self, function: Name, block: Attr) -> Verdict {
        let addressed = self.addressed_blocks.entry(function).or_insert_with(|| {
            let properties = self.definitions.global(function).map(|(_, properties)| properties);
            list_of(properties.unwrap_or_default(), name!("address_taken")).iter().copied().collect()
        });
        let shown = String::from_utf8_lossy(block_number(bytes_of(block)).unwrap_or(bytes_of(block)));
        require!(
            addressed.contains(&block),
            "takes the address of '%{shown}', which is no block of '@{function}'"
        );
        Ok(())
    }
}
