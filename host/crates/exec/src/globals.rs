//! Constants, and the first contents of globals.

use std::sync::Arc;

use dynpass_ir::{Attr, AttrKind, Format, Op, Type, TypeKind};
use num_bigint::BigInt;

use crate::datum::Datum;
use crate::fault::{Fault, Required, Result};
use crate::layout::{Kind, Layout, Layouts};
use crate::lower::ll::{address_terms, flags_of, scalar_of};
use crate::memory::{Cell, Fill, Memory, Object, Origin, Place, cell};
use crate::memref::MemRef;
use crate::program::{Program, Symbol};
use crate::reshape::Reshape;

/// Evaluates the constants of one function or global.
pub struct Constants<'a> {
    pub program: &'a Program<'a>,
    /// The operation of the top level from which symbols are looked up.
    pub user: Op,
    pub layouts: Layouts,
    /// How many aliases are being followed.
    aliases: u32,
}

fn from_bytes(bytes: &[u8], layout: &Layout) -> Result<Datum> {
    cell::decode(&Vec::from_iter(bytes.iter().copied().map(Cell::of)), layout)
}

impl<'a> Constants<'a> {
    pub fn new(program: &'a Program<'a>, user: Op) -> Self {
        Self { program, user, layouts: Layouts::new(program.target), aliases: 0 }
    }

    pub fn value(&mut self, attr: Attr, ty: Type) -> Result<Datum> {
        let layout = self.layouts.of_value(ty)?;
        match attr.kind() {
            AttrKind::Integer { words: &[word], .. } => Ok(Datum::integer(word, layout.width())),
            AttrKind::Integer { words, .. } => {
                let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
                Ok(Datum::wrap(BigInt::from_signed_bytes_le(&bytes), layout.width()))
            }
            AttrKind::Float { bits, .. } => Ok(Datum::from_u128(bits)),
            AttrKind::Symbol(path) => self.address(self.program.resolve(self.user, path)?),
            AttrKind::String { bytes, .. }
            | AttrKind::DenseArray { bytes, .. }
            | AttrKind::DenseElements { bytes, .. } => {
                let mut lanes = bytes.chunks(layout.lane().size.max(1) as usize).cycle();
                layout.build(&mut |lane| from_bytes(lanes.next().required()?, lane))
            }
            AttrKind::Tagged { tag, arguments } => self.tagged(tag, arguments, &layout),
            _ => Err(Fault::unsupported("this kind of constant")),
        }
    }

    fn address(&mut self, symbol: &Symbol) -> Result<Datum> {
        let top = self.program.top();
        if top.is(symbol.op, "ll.alias") && self.aliases < 16 {
            self.aliases += 1;
            let target = self.value(top.attr(symbol.op, "value").required()?, Type::pointer());
            self.aliases -= 1;
            return target;
        }
        Ok(Datum::Bits(symbol.id.address()))
    }

    pub fn tagged(&mut self, tag: &str, arguments: &[Attr], layout: &Arc<Layout>) -> Result<Datum> {
        match (tag, arguments) {
            ("poison", _) => layout.build(&mut |_| Ok(Datum::Poison)),
            ("undef", _) => layout.build(&mut |scalar| Ok(Datum::undefined(scalar.width()))),
            ("null" | "zeroinitializer", _) => layout.build(&mut |_| Ok(Datum::Bits(0))),
            ("splat", &[lane]) => layout.build(&mut |scalar| self.value(lane, scalar.ty)),
            ("aggregate", _) => Datum::list(
                arguments
                    .iter()
                    .zip(layout.members())
                    .map(|(&attr, (_, member))| self.value(attr, member.ty)),
            ),
            ("dso_local_equivalent" | "no_cfi", &[symbol]) => self.value(symbol, layout.ty),
            (_, [properties, operands @ ..]) if properties.as_dictionary().is_some() => {
                self.expression(tag, *properties, operands, layout)
            }
            _ => Err(Fault::unsupported(format_args!("the constant '{tag}'"))),
        }
    }

    fn expression(
        &mut self,
        opcode: &str,
        properties: Attr,
        operands: &[Attr],
        layout: &Arc<Layout>,
    ) -> Result<Datum> {
        let properties = properties.as_dictionary().required()?;
        let (mut types, mut values) = (Vec::new(), Vec::new());
        for pair in operands.chunks_exact(2) {
            let ty = pair[0].as_type().required()?;
            types.push(self.layouts.of_value(ty)?);
            values.push(self.value(pair[1], ty)?);
        }
        let (from, first) = types.first().zip(values.first()).required()?;
        match opcode {
            "getelementptr" => {
                let index = |at: usize| {
                    values[at].bits("an index").ok().map(|bits| crate::datum::signed(bits, types[at].width()))
                };
                let source = self.layouts.of(properties.get("type").and_then(Attr::as_type).required()?)?;
                let (offset, open) = address_terms(&source, (1..values.len()).map(index))?;
                open.is_empty().then_some(()).required()?;
                Ok(Datum::Bits(first.bits("the pointer")?.wrapping_add(offset as u64)))
            }
            "bitcast" => Reshape::Bitcast(from.clone(), layout.clone()).apply(&values),
            _ => {
                let scalar = scalar_of(opcode, properties, flags_of(properties), from.lane(), layout.lane());
                let scalar =
                    scalar.ok_or_else(|| Fault::unsupported(format_args!("the constant '{opcode}'")))?;
                scalar.apply([first, values.get(1).unwrap_or(first), first], false)
            }
        }
    }

    /// Writes a constant of LLVM IR over zeros, without ever holding a large one whole.
    fn write(&mut self, memory: &mut Memory, place: Place, attr: Attr, layout: &Layout) -> Result<()> {
        match attr.kind() {
            AttrKind::Tagged { tag: "zeroinitializer", .. } => Ok(()),
            AttrKind::Tagged { tag: "undef" | "poison", .. } => {
                memory.set(place, layout.size, Cell::UNINITIALISED)
            }
            AttrKind::String { bytes, .. } | AttrKind::DenseArray { bytes, .. } => {
                memory.write_bytes(place, bytes)
            }
            AttrKind::Tagged { tag: "aggregate", arguments }
                if !matches!(layout.ty.kind(), TypeKind::Vector { .. }) =>
            {
                let mut members = arguments.iter().zip(layout.members());
                members.try_for_each(|(&attr, (offset, member))| {
                    self.write(memory, place.after(offset), attr, member)
                })
            }
            _ => memory.store(place, &*self.layouts.of_access(layout.ty)?, &self.value(attr, layout.ty)?),
        }
    }
}

/// Gives a global its storage and its first contents.
pub fn create(memory: &mut Memory, symbol: &Symbol) -> Result<()> {
    let (program, top) = (memory.program, memory.program.top());
    let mut constants = Constants::new(program, symbol.op);
    let layout = constants.layouts.of(top.attr(symbol.op, "type").and_then(Attr::as_type).required()?)?;
    let (start, zeros) = (Place { object: symbol.id, offset: 0 }, Fill::Byte(Cell::of(0)));
    if program.format() == Format::Llvm {
        memory.insert(symbol.id, Object::new(layout.stride, Origin::Global, zeros, None));
        constants.write(memory, start, top.attr(symbol.op, "value").required()?, &layout)?;
    } else {
        let Kind::MemRef(element) = &layout.kind else { return Err(Fault::malformed()) };
        let memref = MemRef::whole(symbol.id, &layout, || None)?;
        let (fill, bytes): (_, &[u8]) =
            match (top.attr(symbol.op, "initial_value").map(Attr::kind), memory.seed) {
                (Some(AttrKind::DenseElements { splat: true, bytes, .. }), _) => {
                    (Fill::Splat(from_bytes(bytes, element)?), &[])
                }
                (Some(AttrKind::DenseElements { bytes, .. }), _) => (zeros, bytes),
                (Some(AttrKind::Unit), _) => (Fill::Byte(Cell::UNINITIALISED), &[]),
                (None, Some(seed)) => (Fill::Seeded(seed.derive(symbol.id.0.into())), &[]),
                _ => return Err(Fault::unsupported(format_args!("the contents of @{}", symbol.name))),
            };
        memory.used_seed |= matches!(fill, Fill::Seeded(_));
        memory.insert(symbol.id, memref.storage(Origin::Global, fill)?);
        for (position, bytes) in (0..).zip(bytes.chunks(element.size.max(1) as usize)) {
            memory.store(memref.nth(position)?, element, &from_bytes(bytes, element)?)?;
        }
    }
    if top.attr(symbol.op, "constant").is_some() {
        memory.object(symbol.id)?.origin = Origin::Constant;
    }
    Ok(())
}
