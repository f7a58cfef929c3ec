//! A peephole pass: two patterns, applied until neither matches.

use dynpass_sdk::views::{Binary, OpView};
use dynpass_sdk::{Function, Op, Pass, Place, Value, pass, plugin};

plugin!("peephole");

/// Turns multiplications by powers of two into shifts, and joins shifts.
#[pass]
struct Peephole;

impl Pass for Peephole {
    fn run(&self, function: &mut Function) {
        let rewrites = function.rewrite(|function, op| {
            multiply_to_shift(function, op).or_else(|| join_shifts(function, op)).is_some()
        });
        function.count("rewrites", rewrites);
    }
}

/// The first operand and the constant second one, of an operation of this name.
fn with_constant(function: &Function, op: Op, name: &str) -> Option<(Value, i64)> {
    let binary = Binary::of(function, op).filter(|binary| binary.name == name)?;
    Some((binary.lhs, function.constant_integer(binary.rhs)?))
}

fn replace_by_shift(function: &mut Function, op: Op, x: Value, amount: i64) {
    let (ty, place) = (function.type_of(x), Place::Before(op));
    let amount = function.build_integer(ty, amount, place);
    let shifted = function.build("arith.shli").operand(x).operand(amount).result(ty).value_at(place);
    function.replace_op(op, &[shifted]);
}

/// `x * 8` becomes `x << 3`.
fn multiply_to_shift(function: &mut Function, op: Op) -> Option<()> {
    let (x, factor) = with_constant(function, op, "arith.muli")
        .filter(|&(_, factor)| factor > 1 && factor.count_ones() == 1)?;
    replace_by_shift(function, op, x, factor.trailing_zeros().into());
    Some(())
}

/// `(x << 1) << 2` becomes `x << 3`, unless that would shift by the whole width.
fn join_shifts(function: &mut Function, op: Op) -> Option<()> {
    let (inner, second) = with_constant(function, op, "arith.shli")?;
    let (x, first) = with_constant(function, function.defining_op(inner)?, "arith.shli")?;
    // How wide an index is depends on the target.
    let width = function.type_of(x).bit_width().filter(|_| !function.type_of(x).is_index())?;
    let total =
        first.checked_add(second).filter(|&total| first >= 0 && second >= 0 && total < width.into())?;
    replace_by_shift(function, op, x, total);
    Some(())
}
