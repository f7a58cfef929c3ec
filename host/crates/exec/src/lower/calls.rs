//! LLVM IR's calls: their attributes, and the intrinsics.

use dynpass_ir::{Attr, Body, Dictionary, Op, Value};

use super::arith::conversion;
use super::ll::scalar_of;
use super::{Lowering, register, registers};
use crate::code::{Instruction, Register};
use crate::fault::{Fault, Required, Result};
use crate::layout::Kind;
use crate::library::{Call, Callee, Conduct};
use crate::reshape::Reshape;
use crate::scalar::integer::{Ring, Sign};
use crate::scalar::{FloatOp, IntegerOp, Scalar, flag};

/// Intrinsics that do nothing when they run.
const HINTS: [&str; 8] = [
    "lifetime",
    "invariant",
    "experimental.noalias",
    "prefetch",
    "donothing",
    "sideeffect",
    "var",
    "objc.clang.arc",
];

/// The attributes of a function's parameter, or of a call's argument.
pub fn parameter_attributes(body: &Body, op: Op, index: usize) -> Dictionary {
    let list = body.attr(op, "arg_attrs").and_then(Attr::as_array).unwrap_or_default();
    list.get(index).and_then(|attributes| attributes.as_dictionary()).unwrap_or_default()
}

impl Lowering<'_> {
    pub(super) fn llvm_call(&mut self, op: Op) -> Result<()> {
        let (body, program) = (self.body, self.constants.program);
        let (target, arguments) = (self.operand(op, 0)?, body.call_arguments(op));
        let path = body.constant(target).and_then(Attr::as_symbol);
        if let Some(name) =
            path.and_then(|path| path.first()?.text().strip_prefix("llvm.").map(str::to_owned))
        {
            return self.intrinsic(op, &name, arguments);
        }
        let declaration = path.map(|path| program.resolve(self.constants.user, path)).transpose()?;
        let places = [Some((body, op)), declaration.map(|symbol| (program.top(), symbol.op))];
        let places = || places.into_iter().flatten();
        let function =
            |key: &str| places().find_map(|(body, op)| body.attr(op, "fn_attrs")?.as_dictionary()?.get(key));
        let parameter =
            |index, key: &str| places().find_map(|(body, op)| parameter_attributes(body, op, index).get(key));
        let conduct = Conduct::declared(function, parameter, arguments.len());
        let (mut passed, results) = (self.typed(arguments)?, self.typed(body.results(op))?);
        let mut height = None;
        for (index, (pointer, layout)) in passed.iter_mut().enumerate() {
            let Some(ty) = parameter(index, "byval").and_then(Attr::as_type) else { continue };
            if height.is_none() {
                let saved = *height.insert(self.temporary());
                self.emit(Instruction::SaveStack(saved));
            }
            let size = self.constants.layouts.of(ty)?.stride;
            let (copy, length) = (self.temporary(), self.index(size as i64));
            self.emit(Instruction::Alloca(copy, length, 1));
            let arguments = [copy, *pointer, length].map(|register| (register, layout.clone())).into();
            let call = Call {
                callee: Callee::Named("memmove".into()),
                arguments,
                results: Vec::new(),
                conduct: Conduct::default(),
            };
            self.emit(Instruction::Call(Box::new(call)));
            *pointer = copy;
        }
        self.emit(Instruction::Call(Box::new(Call {
            callee: Callee::Address(register(target)),
            arguments: passed,
            results,
            conduct,
        })));
        if let Some(height) = height {
            self.emit(Instruction::RestoreStack(height));
        }
        self.attached_call(op)
    }

    /// The bundle `clang.arc.attachedcall` names a function that is called on the result.
    fn attached_call(&mut self, op: Op) -> Result<()> {
        let body = self.body;
        let Some(tags) = body.attr(op, "bundle_tags").and_then(Attr::as_array) else { return Ok(()) };
        let Some(index) = tags.iter().position(|tag| tag.as_str() == Some("clang.arc.attachedcall")) else {
            return Ok(());
        };
        let earlier: i64 = self.integers(op, "bundle_sizes")?.into_iter().take(index).sum();
        let function = self.operand(op, body.argument_range(op).end + earlier as usize)?;
        let name = body.constant(function).and_then(|symbol| symbol.as_symbol()?.first()).required()?.text();
        let callee = self.runtime_function(&name.replace("llvm.objc.", "objc_"));
        self.call(op, callee, body.results(op), Conduct::default())
    }

    /// The module's own version of a function that an intrinsic stands for, or else the library's.
    fn runtime_function(&mut self, name: &str) -> Callee {
        match self.constants.program.symbol_named(name).filter(|symbol| symbol.definition().is_some()) {
            Some(symbol) => Callee::Address(self.index(symbol.id.address() as i64)),
            None => Callee::Named(name.into()),
        }
    }

    fn intrinsic(&mut self, op: Op, name: &str, arguments: &[Value]) -> Result<()> {
        let (stem, rest) = name.split_once('.').unwrap_or((name, ""));
        let (operands, results) = (registers(arguments), registers(self.body.results(op)));
        let first = operands.first().copied().required();
        match stem {
            _ if HINTS.iter().any(|hint| name.starts_with(hint)) => {}
            "objc" => {
                let callee = self.runtime_function(&format!("objc_{}", rest.replace('.', "_")));
                self.call(op, callee, arguments, Conduct::default())?;
            }
            "memcpy" | "memmove" | "memset" => {
                self.call(op, Callee::Named(stem.into()), arguments, Conduct::default())?
            }
            "trap" | "ubsantrap" | "debugtrap" => return Err(Fault::trap("reached 'llvm.trap'")),
            "assume" => self.require(first?, "an assumption is false".into()),
            "expect" | "threadlocal" | "launder" | "strip" | "ssa" | "annotation" => {
                self.moves(&results, &operands)
            }
            "stacksave" => self.emit(Instruction::SaveStack(register(self.result(op)?))),
            "stackrestore" => self.emit(Instruction::RestoreStack(first?)),
            _ => {
                let value = if first.is_ok() && !results.is_empty() {
                    self.arithmetic_intrinsic(op, stem, rest, arguments)?
                } else {
                    None
                };
                let value = value.ok_or_else(|| Fault::unsupported(format_args!("@llvm.{name}")))?;
                self.moves(&results, &[value]);
            }
        }
        Ok(())
    }

    fn arithmetic_intrinsic(
        &mut self,
        op: Op,
        stem: &str,
        rest: &str,
        arguments: &[Value],
    ) -> Result<Option<Register>> {
        use IntegerOp::*;
        let (whole, to, flags) = (self.layout(arguments[0])?, self.layout(self.result(op)?)?, self.flags(op));
        let (from, mut operands) = (whole.lane(), registers(arguments));
        let second = arguments.get(1).and_then(|&value| self.body.constant_integer(value)).unwrap_or(0);
        let integer = |op, promise| Scalar::Integer {
            op,
            width: from.width(),
            flags: if second == 0 { 0 } else { promise },
        };
        let sign = if stem.starts_with('s') { Sign::Signed } else { Sign::Unsigned };
        let ring = [("add", Ring::Add), ("sub", Ring::Sub), ("mul", Ring::Mul)]
            .into_iter()
            .find(|ring| stem.get(1..) == Some(ring.0));
        let named = |opcode| scalar_of(opcode, Dictionary::EMPTY, flags, from, from).required();
        if matches!(stem, "abs" | "ctlz" | "cttz" | "is") {
            operands.truncate(1);
        }
        let scalar = match (stem, ring, &from.kind) {
            (_, Some((_, ring)), _) if rest.starts_with("sat.") => integer(Saturating(ring, sign), 0),
            (_, Some((_, ring)), _) if rest.starts_with("with.overflow") => {
                let parts = [
                    self.compute(integer(Wrapping(ring), 0), &operands)?,
                    self.compute(integer(Overflows(ring, sign), 0), &operands)?,
                ];
                return Ok(Some(self.reshape(Reshape::Gather, &parts)));
            }
            ("smin" | "smax" | "umin" | "umax", ..) => named(stem)?,
            ("abs", ..) => integer(Abs, flag::NSW),
            ("ctlz", ..) => integer(LeadingZeros, flag::EXACT),
            ("cttz", ..) => integer(TrailingZeros, flag::EXACT),
            ("ctpop", ..) => integer(Population, 0),
            ("bswap", ..) => integer(Reverse(8), 0),
            ("bitreverse", ..) => integer(Reverse(1), 0),
            ("fshl", ..) => integer(FunnelLeft, 0),
            ("fshr", ..) => integer(FunnelRight, 0),
            ("scmp" | "ucmp", ..) => {
                let mut outcome = |name| {
                    let holds = self.compute(
                        integer(Compare(crate::scalar::Predicate::named(name).required()?, sign), 0),
                        &operands,
                    )?;
                    self.compute(
                        Scalar::Resize { from: 1, to: to.lane().width(), signed: false, flags: 0 },
                        &[holds],
                    )
                };
                operands = vec![outcome("gt")?, outcome("lt")?];
                Scalar::Integer { op: Wrapping(Ring::Sub), width: to.lane().width(), flags: 0 }
            }
            ("vector", _, Kind::Integer(_)) if rest.starts_with("reduce.") => {
                let combine = named(rest.split('.').nth(1).required()?)?;
                let indices: Vec<_> =
                    (0..whole.members().count()).map(|index| self.index(index as i64)).collect();
                let lanes: Vec<_> = indices
                    .iter()
                    .map(|&index| self.reshape(Reshape::Extract, &[operands[0], index]))
                    .collect();
                let (&first, rest) = lanes.split_first().required()?;
                return rest
                    .iter()
                    .try_fold(first, |total, &lane| self.compute(combine, &[total, lane]))
                    .map(Some);
            }
            ("fmuladd", ..) if operands.len() == 3 => {
                operands = vec![self.compute(named("fmul")?, &operands[..2])?, operands[2]];
                named("fadd")?
            }
            ("fptosi" | "fptoui", _, &Kind::Float(from)) => Scalar::FloatToInteger {
                from,
                to: to.lane().width(),
                signed: stem == "fptosi",
                saturates: true,
            },
            ("is", _, &Kind::Float(format)) if rest.starts_with("fpclass") => {
                Scalar::Float { op: FloatOp::Class(second as u16), format, flags: 0 }
            }
            (_, _, &Kind::Float(format)) => {
                if let ("powi", &[_, exponent]) = (stem, arguments) {
                    let convert = conversion(&*self.layout(exponent)?, from, true, 0);
                    operands[1] = self.compute(convert, &operands[1..])?;
                }
                let Some(op) = FloatOp::named(stem) else { return Ok(None) };
                Scalar::Float { op, format, flags }
            }
            _ => return Ok(None),
        };
        self.compute(scalar, &operands).map(Some)
    }

    fn reshape(&mut self, reshape: Reshape, operands: &[Register]) -> Register {
        let result = self.temporary();
        self.emit(Instruction::Reshape(result, reshape, operands.into()));
        result
    }
}
