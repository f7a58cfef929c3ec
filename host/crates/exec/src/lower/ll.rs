//! LLVM IR's instructions.

use dynpass_ir::{Attr, Dictionary, Op};

use super::arith::{comparison, conversion};
use super::control::{jump, switch, two_ways};
use super::{Lowering, register, registers};
use crate::code::{Address, Instruction, Linear, Register};
use crate::datum::signed;
use crate::fault::{Fault, Required, Result};
use crate::layout::{Kind, Layout};
use crate::reshape::Reshape;
use crate::scalar::integer::Ring::{Add, Mul, Sub};
use crate::scalar::integer::Sign::{Signed, Unsigned};
use crate::scalar::{FloatOp, IntegerOp, Predicate, Scalar, flag};

pub fn flags_of(properties: Dictionary) -> u32 {
    properties.get("flags").and_then(Attr::as_integer).unwrap_or(0) as u32
}

fn float_predicate(name: &str) -> Option<Predicate> {
    let outcomes = match name {
        "false" => 0,
        "ord" => 7,
        "uno" => 8,
        "true" => 15,
        _ => Predicate::named(name.get(1..)?)?.0 | if name.starts_with('u') { 8 } else { 0 },
    };
    Some(Predicate(outcomes))
}

/// The scalar operation that an instruction or a constant expression stands for, if it is one.
pub fn scalar_of(
    opcode: &str,
    properties: Dictionary,
    flags: u32,
    from: &Layout,
    to: &Layout,
) -> Option<Scalar> {
    use IntegerOp::*;
    let predicate = || properties.get("predicate")?.as_str();
    let float = |op| {
        if let Kind::Float(format) = from.kind { Some(Scalar::Float { op, format, flags }) } else { None }
    };
    let sign = if opcode.starts_with(['s', 'a']) { Signed } else { Unsigned };
    let op = match opcode {
        "add" => Wrapping(Add),
        "sub" => Wrapping(Sub),
        "mul" => Wrapping(Mul),
        "sdiv" | "udiv" => Div(sign),
        "srem" | "urem" => Rem(sign),
        "shl" => ShiftLeft,
        "ashr" | "lshr" => ShiftRight(sign),
        "smin" | "umin" => Min(sign),
        "smax" | "umax" => Max(sign),
        "and" => And,
        "or" => Or,
        "xor" => Xor,
        "icmp" => comparison(predicate()?)?,
        "fadd" => return float(FloatOp::Add),
        "fsub" => return float(FloatOp::Sub),
        "fmul" => return float(FloatOp::Mul),
        "fdiv" => return float(FloatOp::Div),
        "frem" => return float(FloatOp::Rem),
        "fneg" => return float(FloatOp::Negate),
        "fcmp" => return float(FloatOp::Compare(float_predicate(predicate()?)?)),
        "select" => return Some(Scalar::Select),
        "sext" | "sitofp" | "fptosi" => return Some(conversion(from, to, true, flags)),
        "zext" | "trunc" | "uitofp" | "fptoui" | "fpext" | "fptrunc" | "ptrtoint" | "ptrtoaddr"
        | "inttoptr" | "addrspacecast" => return Some(conversion(from, to, false, flags)),
        _ => return None,
    };
    Some(Scalar::Integer { op, width: from.width(), flags })
}

/// The bytes that `getelementptr` adds for its known indices, and the position and scale of each other one.
pub fn address_terms(
    source: &Layout,
    indices: impl Iterator<Item = Option<i64>>,
) -> Result<(i64, Vec<(usize, i64)>)> {
    let (mut layout, mut offset, mut open) = (source, 0i64, Vec::new());
    for (position, index) in indices.enumerate() {
        if position > 0 {
            if let Kind::Struct(_) = layout.kind {
                let (start, field) = layout.member(index.required()? as u64).required()?;
                (offset, layout) = (offset.wrapping_add(start as i64), field);
                continue;
            }
            layout = layout.lane();
        }
        match index {
            Some(index) => offset = offset.wrapping_add(index.wrapping_mul(layout.stride as i64)),
            None => open.push((position, layout.stride as i64)),
        }
    }
    Ok((offset, open))
}

impl Lowering<'_> {
    /// A phi is a move on each edge that leads to it.
    pub(super) fn note_phis(&mut self) {
        let body = self.body;
        for phi in body.walk().filter(|&op| body.is(op, "ll.phi")) {
            let (Some(block), Ok(result)) = (body.block_of(phi), self.result(phi)) else { continue };
            for (&from, &value) in body.successors(phi).iter().zip(body.operands(phi)) {
                self.edges.entry((from, block)).or_default().push((result, value));
            }
        }
    }

    pub(super) fn flags(&mut self, op: Op) -> u32 {
        let flags = flags_of(self.body.properties(op));
        self.code.is_relaxed |= flags & flag::RELAXED != 0;
        flags
    }

    fn type_property(&mut self, op: Op) -> Result<std::sync::Arc<Layout>> {
        self.constants.layouts.of(self.attr(op, "type")?.as_type().required()?)
    }

    pub(super) fn instruction(&mut self, op: Op, opcode: &str) -> Result<()> {
        let operands = registers(self.body.operands(op));
        let operand = |index: usize| operands.get(index).copied().required();
        match opcode {
            "ret" => self.emit(Instruction::Return(operands.into())),
            "br" => self.branch(op, jump)?,
            "cond_br" => self.branch(op, two_ways(operand(0)?))?,
            "switch" => {
                let ty = self.body.type_of(self.operand(op, 0)?);
                let cases = self.attr(op, "values")?.as_array().required()?.iter();
                let cases = cases.map(|&case| self.constants.value(case, ty)?.to_u128().required());
                let cases = cases.collect::<Result<Vec<_>>>()?;
                self.branch(op, switch(operand(0)?, cases.into_iter()))?;
            }
            "unreachable" => return Err(Fault::trap("reached 'unreachable'")),
            "call" => self.llvm_call(op)?,
            // Nothing throws, so an invoke always returns.
            "invoke" => self.llvm_call(op).and_then(|()| self.branch(op, jump))?,
            "load" => self.access(op, None, Address::Pointer(operand(0)?))?,
            "store" => self.access(op, Some(self.operand(op, 0)?), Address::Pointer(operand(1)?))?,
            "fence" => {}
            "alloca" => {
                let (count, size) =
                    (operand(0).unwrap_or_else(|_| self.index(1)), self.type_property(op)?.stride);
                self.emit(Instruction::Alloca(register(self.result(op)?), count, size));
            }
            "getelementptr" => self.element_pointer(op)?,
            "atomicrmw" | "cmpxchg" => self.exchange(op, opcode, &operands)?,
            _ if operands.is_empty() || self.body.results(op).is_empty() => return Err(self.unknown(op)),
            _ => self.pure_instruction(op, opcode, operands)?,
        }
        Ok(())
    }

    fn pure_instruction(&mut self, op: Op, opcode: &str, mut operands: Vec<Register>) -> Result<()> {
        let (from, to) = (self.layout(self.operand(op, 0)?)?, self.layout(self.result(op)?)?);
        let result = register(self.result(op)?);
        if matches!(opcode, "extractvalue" | "insertvalue") {
            operands.extend(self.integers(op, "indices")?.into_iter().map(|index| self.index(index)));
        }
        let reshape = match opcode {
            "extractvalue" | "extractelement" => Reshape::Extract,
            "insertvalue" | "insertelement" => Reshape::Insert,
            "shufflevector" => Reshape::Shuffle,
            "freeze" => Reshape::Freeze,
            "bitcast" => Reshape::Bitcast(from, to),
            _ => {
                if opcode.starts_with("ptrto") {
                    self.emit(Instruction::Expose(operands[0]));
                }
                let scalar =
                    scalar_of(opcode, self.body.properties(op), self.flags(op), from.lane(), to.lane());
                return self.compute_into(result, scalar.ok_or_else(|| self.unknown(op))?, &operands);
            }
        };
        self.emit(Instruction::Reshape(result, reshape, operands.into()));
        Ok(())
    }

    fn element_pointer(&mut self, op: Op) -> Result<()> {
        let (body, result) = (self.body, self.result(op)?);
        if self.layout(result)?.is_aggregate() {
            return Err(Fault::unsupported("vectors of addresses"));
        }
        let (&base, indices) = body.operands(op).split_first().required()?;
        let width = |index| body.type_of(index).bit_width().unwrap_or(64);
        let known =
            indices.iter().map(|&index| Some(signed(body.constant_integer(index)? as u64, width(index))));
        let (constant, open) = address_terms(&*self.type_property(op)?, known)?;
        let mut sum = Linear { constant, terms: Vec::new() };
        for (position, scale) in open {
            let (mut index, from) = (register(indices[position]), width(indices[position]));
            if from != 64 {
                index = self.compute(Scalar::Resize { from, to: 64, signed: true, flags: 0 }, &[index])?;
            }
            sum.terms.push((index, scale));
        }
        self.emit(Instruction::Offset(register(result), register(base), sum));
        Ok(())
    }

    /// With one thread, an atomic operation is a load and a store.
    fn exchange(&mut self, op: Op, opcode: &str, operands: &[Register]) -> Result<()> {
        let (layout, result) = (self.layout(self.operand(op, 1)?)?, register(self.result(op)?));
        let (pointer, given, old) = (operands[0], operands[1], self.temporary());
        self.emit(Instruction::Load(old, Address::Pointer(pointer), layout.clone()));
        let new = if opcode == "cmpxchg" {
            let equal = Scalar::Integer { op: comparison("eq").required()?, width: layout.width(), flags: 0 };
            let found = self.compute(equal, &[old, given])?;
            self.emit(Instruction::Reshape(result, Reshape::Gather, [old, found].into()));
            self.compute(Scalar::Select, &[found, *operands.get(2).required()?, old])?
        } else {
            self.moves(&[result], &[old]);
            let name = self.attr(op, "operation")?.as_str().required()?;
            let spelt = if matches!(name, "min" | "max") { &format!("s{name}") } else { name };
            match scalar_of(spelt, Dictionary::EMPTY, 0, layout.lane(), layout.lane()) {
                Some(scalar) => self.compute(scalar, &[old, given])?,
                None if name == "xchg" => given,
                None => return Err(Fault::unsupported(format_args!("'atomicrmw {name}'"))),
            }
        };
        self.emit(Instruction::Store(new, Address::Pointer(pointer), layout));
        Ok(())
    }
}
