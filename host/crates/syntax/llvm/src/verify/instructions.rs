//! Each instruction by itself.

use dynpass_ir::llvm::Flags;
use dynpass_ir::{Body, BodyBuf, Definition, Diagnostic, HandleSet, Op, Type, TypeKind, Value, name};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::constants::is_assembly;
use super::suspects::Suspects;
use super::typing::{Operand, same_type, wrong_types};
use super::{Checker, Verdict, blame, calls, control, require};
use crate::opcode::Opcode;
use crate::properties::{list_of, numbers_of, text_of, type_of};
use crate::types::{self, COMMON, is_float, is_integer, is_pointer};

/// Whether fast-math flags mean something for a result of this type.
fn holds_floats(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Array { element, .. } | TypeKind::Struct { fields: &[element, ..], .. } => {
            holds_floats(element)
        }
        _ => is_float(ty.element()),
    }
}

/// Whether it is a number, a pointer or a byte type.
fn is_bits(ty: Type) -> bool {
    is_integer(ty) || is_float(ty) || is_pointer(ty) || types::byte_width(ty).is_some()
}

/// Whether `bitextract` and `bitinsert` can find a `field` in `base`.
fn is_field(base: Type, field: Type, offset: Type) -> bool {
    let width = field.bit_width().or_else(|| types::byte_width(field));
    offset == COMMON.i32 && is_bits(field) && types::byte_width(base).is_some_and(|room| width <= Some(room))
}

fn atomicity(body: &Body, op: Op, opcode: Opcode) -> Verdict {
    let properties = body.properties(op);
    let ordering = text_of(properties, name!("ordering"));
    let is_wrong = match opcode {
        Opcode::Load => matches!(ordering, b"release" | b"acq_rel"),
        Opcode::Store => matches!(ordering, b"acquire" | b"acq_rel"),
        Opcode::Fence => ordering == b"monotonic",
        _ => matches!(text_of(properties, name!("failure_ordering")), b"release" | b"acq_rel"),
    };
    let is_unordered = properties.get(name!("unordered")).is_some();
    require!(!is_wrong && (ordering.is_empty() || !is_unordered), "cannot have this ordering");
    let is_atomic = is_unordered || !ordering.is_empty();
    require!(
        is_atomic || properties.get(name!("elementwise")).is_none(),
        "is elementwise, so it must be atomic"
    );
    let needs_alignment = matches!(opcode, Opcode::Load | Opcode::Store) && is_atomic;
    require!(
        !needs_alignment || properties.get(name!("align")).is_some(),
        "is atomic, so it needs an alignment"
    );
    Ok(())
}

fn cases(body: &Body, op: Op, ty: Type) -> Verdict {
    let values = list_of(body.properties(op), name!("values"));
    require!(values.len() + 1 == body.successors(op).len(), "needs a value for each case");
    let mut seen = FxHashSet::default();
    for &value in values {
        require!(
            matches!(value.kind(), dynpass_ir::AttrKind::Integer { ty: own, .. } if own == ty),
            "has a case that is no integer of its type"
        );
        require!(seen.insert(value), "has two cases for one value");
    }
    Ok(())
}

impl Checker<'_> {
    pub(super) fn function(&mut self, body: &BodyBuf, suspects: Suspects) -> Result<(), Diagnostic> {
        blame(body, body.root(), self.function_header(body))?;
        let (mut constants, mut has_exceptions) = (HandleSet::new(), false);
        for block in body.child_blocks(body.root()) {
            if !body.is_entry(block) && !body.arguments(block).is_empty() {
                return blame(
                    body,
                    body.root(),
                    Err("has a block with arguments; LLVM IR has phis".to_owned()),
                );
            }
            for op in body.ops(block) {
                let Some(opcode) = Opcode::of(body, op).filter(|opcode| opcode.is_instruction()) else {
                    return blame(body, op, Err("is no instruction of LLVM IR".to_owned()));
                };
                has_exceptions |= control::concerns_exceptions(opcode);
                if suspects.contain(body, op) {
                    blame(body, op, self.instruction(body, op, opcode, &mut constants))?;
                }
                if opcode == Opcode::Call {
                    blame(body, op, calls::tail(body, op))?;
                }
            }
        }
        if has_exceptions { control::check(body) } else { Ok(()) }
    }

    /// `constants` holds the function's constant values that have passed.
    fn instruction(
        &mut self,
        body: &Body,
        op: Op,
        opcode: Opcode,
        constants: &mut HandleSet<Value>,
    ) -> Verdict {
        let properties = body.properties(op);
        self.properties(opcode, properties)?;
        self.attachments(body.attributes(op))?;
        let is_call = matches!(opcode, Opcode::Call | Opcode::Invoke | Opcode::CallBr);
        let mut operands = SmallVec::<[Operand; 8]>::new();
        for &value in body.operands(op) {
            let ty = body.type_of(value);
            let constant = if let Definition::Constant(constant) = body.definition(value) {
                Some(constant)
            } else {
                None
            };
            if let Some(constant) = constant
                && !(is_call && operands.is_empty() && is_assembly(constant))
                && constants.insert(value)
            {
                self.value_type(ty)?;
                self.constant(ty, constant)?;
            }
            operands.push((ty, constant));
        }
        let result = body.results(op).first().map(|&result| body.type_of(result));
        if let Some(ty) = result.filter(|&ty| operands.first().is_none_or(|&(first, _)| first != ty)) {
            self.value_type(ty)?;
        }
        if (is_call || matches!(opcode, Opcode::Phi | Opcode::Select)) && !Flags::of(properties).is_empty() {
            require!(result.is_some_and(holds_floats), "has fast-math flags, but no floating-point result");
        }
        match result {
            _ if is_call => self.call(body, op),
            Some(result) if opcode.is_expression() || opcode == Opcode::Freeze => {
                self.computation(opcode, properties, &operands, result)
            }
            _ if opcode == Opcode::Dbg => {
                let is_call = properties.get(name!("intrinsic")).is_some();
                require!(
                    is_call || body.attributes(op).is_empty(),
                    "is a record, which cannot have attachments"
                );
                self.debug_record(properties, operands.len())
            }
            _ => self.other_instruction(body, op, opcode, &operands, result.unwrap_or(COMMON.void)),
        }
    }

    fn other_instruction(
        &mut self,
        body: &Body,
        op: Op,
        opcode: Opcode,
        operands: &[Operand],
        result: Type,
    ) -> Verdict {
        use Opcode::*;
        let (properties, common) = (body.properties(op), &*COMMON);
        let member = |aggregate| {
            let indices = numbers_of(properties, name!("indices"));
            let member = indices.clone().next().and_then(|_| types::extracted(aggregate, indices));
            member.ok_or("has indices that name no member of the aggregate")
        };
        if matches!(opcode, Load | Store | Fence | CmpXchg) {
            atomicity(body, op, opcode)?;
        }
        // Whether the operands fit, and the type that the result must then have.
        let (fits, wanted) = match (opcode, operands) {
            (Phi, _) => (result != common.token && operands.iter().all(|&(ty, _)| ty == result), result),
            (Load, &[(pointer, _)]) => (self.sized(result).map(|()| is_pointer(pointer))?, result),
            (Store, &[(ty, _), (pointer, _)]) => (self.sized(ty).map(|()| is_pointer(pointer))?, result),
            (Br | Unreachable | Fence, []) => (true, result),
            (CondBr, &[(condition, _)]) => (condition == common.i1, result),
            (Ret, _) => {
                let (_, results) =
                    body.function_type(body.root()).and_then(Type::signature).unwrap_or_default();
                let given = operands.first().map_or(common.void, |&(ty, _)| ty);
                return same_type("a value", given, results.first().copied().unwrap_or(common.void));
            }
            (Alloca, _) => {
                self.sized(type_of(properties).unwrap_or(common.void))?;
                (
                    operands.iter().all(|&(count, _)| is_integer(count)),
                    if is_pointer(result) { result } else { common.pointer },
                )
            }
            (ExtractValue, &[(aggregate, _)]) => (true, member(aggregate)?),
            (InsertValue, &[(aggregate, _), (ty, _)]) => (member(aggregate)? == ty, aggregate),
            (BitExtract, &[(base, _), (offset, _)]) => (is_field(base, result, offset), result),
            (BitInsert, &[(base, _), (ty, _), (offset, _)]) => (is_field(base, ty, offset), base),
            (AtomicRmw, &[(pointer, _), (ty, _)]) => {
                let lane = ty.element();
                let fits = match text_of(properties, name!("operation")) {
                    b"xchg" => is_bits(lane) && !types::is_array(ty),
                    [b'f', ..] => is_float(lane),
                    _ => is_integer(ty) || is_integer(lane) && types::lanes(ty).is_some(),
                };
                (fits && is_pointer(pointer), ty)
            }
            (CmpXchg, &[(pointer, _), (old, _), (new, _)]) => {
                let fits = is_pointer(pointer) && old == new && (is_integer(new) || is_pointer(new));
                (fits, if fits { types::literal_struct(&[new, common.i1], false) } else { result })
            }
            (Switch, &[(ty, _)]) => (cases(body, op, ty).map(|()| is_integer(ty))?, result),
            (IndirectBr, &[(address, _)]) => (is_pointer(address), result),
            (VaArg | Resume, [_]) => (true, result),
            (LandingPad, _) => {
                require!(
                    operands.iter().all(|(_, constant)| constant.is_some()),
                    "needs constants as its clauses"
                );
                require!(
                    !operands.is_empty() || properties.get(name!("cleanup")).is_some(),
                    "needs a clause, or 'cleanup'"
                );
                (operands.iter().all(|&(ty, _)| is_pointer(ty) || types::is_array(ty)), result)
            }
            (CatchSwitch | CatchPad | CleanupPad, &[(parent, _), ..]) => {
                (parent == common.token, common.token)
            }
            (CatchRet | CleanupRet, &[(pad, _)]) => (pad == common.token, result),
            _ => (false, result),
        };
        if fits {
            same_type("a result", result, wanted)
        } else {
            wrong_types(operands.iter().map(|&(ty, _)| ty))
        }
    }
}
