//! Calls against their signatures.

use dynpass_ir::{Attr, Body, Dictionary, Op, Traits, Type, name};
use smallvec::SmallVec;

use super::typing::same_type;
use super::{Checker, Verdict, intrinsics, require};
use crate::opcode::Opcode;
use crate::properties::{list_of, numbers_of, text_of};
use crate::types::{self, COMMON};

/// All that bears on whether a call fits its callee.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct CallShape {
    properties: Dictionary,
    callee: Option<Attr>,
    operands: SmallVec<[Type; 4]>,
    result: Option<Type>,
    /// An intrinsic may need a constant there.
    is_last_constant: bool,
}

fn against_signature(body: &Body, op: Op, signature: Type) -> Verdict {
    let (inputs, results) = signature.signature().ok_or("needs a function's type")?;
    let arguments = body.call_arguments(op);
    let (given, wanted) = (arguments.len(), inputs.len());
    require!(
        given == wanted || given > wanted && types::is_variadic(signature),
        "has {given} arguments for {wanted} parameters"
    );
    for (&argument, &input) in arguments.iter().zip(inputs).filter(|&(_, &input)| input != COMMON.metadata) {
        same_type("an argument", body.type_of(argument), input)?;
    }
    let result = body.results(op).first().map_or(COMMON.void, |&result| body.type_of(result));
    same_type("a result", result, results.first().copied().unwrap_or(COMMON.void))
}

/// Whether only a return of its result, perhaps cast, follows the call.
fn is_returned(body: &Body, call: Op) -> bool {
    let mut value = body.results(call);
    for op in
        std::iter::successors(body.next(call), |&op| body.next(op)).filter(|&op| !body.has(op, Traits::DEBUG))
    {
        let operands = body.operands(op);
        match Opcode::of(body, op) {
            Some(Opcode::BitCast) if operands == value => value = body.results(op),
            Some(Opcode::Ret) => {
                return operands == value
                    || operands.iter().all(|&operand| {
                        body.constant(operand).is_some_and(|constant| constant.as_tagged().is_some())
                    });
            }
            _ => break,
        }
    }
    false
}

pub(super) fn tail(body: &Body, call: Op) -> Verdict {
    require!(
        text_of(body.properties(call), name!("tail")) != b"musttail" || is_returned(body, call),
        "is 'musttail', so its result must be returned at once"
    );
    Ok(())
}

impl Checker<'_> {
    pub(super) fn call(&mut self, body: &Body, op: Op) -> Verdict {
        let (operands, properties) = (body.operands(op), body.properties(op));
        let shape = CallShape {
            properties,
            callee: operands.first().and_then(|&callee| body.constant(callee)),
            operands: operands.iter().map(|&operand| body.type_of(operand)).collect(),
            result: body.results(op).first().map(|&result| body.type_of(result)),
            is_last_constant: operands.last().is_some_and(|&last| body.constant(last).is_some()),
        };
        if !self.calls.contains(&shape) {
            self.call_shape(body, op)?;
            self.calls.insert(shape);
        }
        Ok(())
    }

    fn call_shape(&self, body: &Body, op: Op) -> Verdict {
        let properties = body.properties(op);
        let &callee = body.operands(op).first().ok_or("needs a callee")?;
        require!(types::is_pointer(body.type_of(callee)), "needs a pointer as its callee");
        let count = body.call_arguments(op).len();
        require!(
            list_of(properties, name!("arg_attrs")).len() <= count,
            "has more 'arg_attrs' than arguments"
        );
        let mut sizes = numbers_of(properties, name!("bundle_sizes"));
        let are_bundles_whole = sizes.clone().count() == list_of(properties, name!("bundle_tags")).len()
            && sizes.try_fold(1 + count, |sum, size| sum.checked_add(size.try_into().ok()?))
                == Some(body.operands(op).len());
        require!(are_bundles_whole, "has bundles whose tags, sizes and operands do not agree");
        if let Some(signature) = body.function_type(op) {
            against_signature(body, op, signature)?;
        }
        // Any other function may be called as if it had another type.
        if let Some(&[name]) = body.constant(callee).and_then(|callee| callee.as_symbol())
            && name.bytes().starts_with(b"llvm.")
            && let Some(signature) = self
                .definitions
                .global(name)
                .and_then(|(_, declared)| declared.get(name!("function_type"))?.as_type())
        {
            against_signature(body, op, signature)?;
        }
        match body.constant(callee).and_then(|callee| callee.as_symbol()) {
            Some(&[name]) => intrinsics::check(body, op, str::from_utf8(name.bytes()).unwrap_or_default()),
            _ => Ok(()),
        }
    }
}
