//! Typed views of common operations: their parts, by name.
//!
//! ```no_run
//! # use dynpass_sdk::{Function, Op};
//! use dynpass_sdk::views::{OpView, ScfFor};
//!
//! # fn trips(function: &Function, op: Op) -> Option<i64> {
//! let ScfFor { lower, upper, .. } = ScfFor::of(function, op)?;
//! Some(function.constant_integer(upper)? - function.constant_integer(lower)?)
//! # }
//! ```

use crate::{AffineMap, Block, Body, Callee, Op, Value, name};

/// The parts of one kind of operation. They borrow the body, so no edit can outdate them.
pub trait OpView<'a>: Sized {
    /// The parts, if the operation is of this kind.
    fn of(body: &'a Body, op: Op) -> Option<Self>;
}

/// Any operation without effects that has two operands and one result, in either format.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Binary {
    /// The operation's name.
    pub name: &'static str,
    /// The first operand.
    pub lhs: Value,
    /// The second operand.
    pub rhs: Value,
    /// The result.
    pub result: Value,
}

impl OpView<'_> for Binary {
    fn of(body: &Body, op: Op) -> Option<Self> {
        let (&[lhs, rhs], &[result]) = (body.operands(op), body.results(op)) else { return None };
        (body.is_always_pure(op) && body.successors(op).is_empty()).then(|| Self {
            name: body.name(op),
            lhs,
            rhs,
            result,
        })
    }
}

/// Any call, in either format.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Call<'a> {
    /// What it calls.
    pub callee: Callee,
    /// What it passes.
    pub arguments: &'a [Value],
}

impl<'a> OpView<'a> for Call<'a> {
    fn of(body: &'a Body, op: Op) -> Option<Self> {
        Some(Self { callee: body.callee(op)?, arguments: body.call_arguments(op) })
    }
}

/// A load or a store of one element, in `memref`, `affine` or LLVM IR. It may be volatile or atomic: ask
/// [`crate::Function::behaviour`] before moving or erasing it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Access<'a> {
    /// The memref or the pointer.
    pub buffer: Value,
    /// What a store writes; `None` for a load.
    pub stored: Option<Value>,
    /// The subscripts, or else the operands of `map`.
    pub indices: &'a [Value],
    /// The map of an affine access.
    pub map: Option<AffineMap<'static>>,
}

impl<'a> OpView<'a> for Access<'a> {
    fn of(body: &'a Body, op: Op) -> Option<Self> {
        let (stored, operands) = match body.name(op) {
            "memref.load" | "affine.load" | "ll.load" => (None, body.operands(op)),
            "memref.store" | "affine.store" | "ll.store" => {
                body.operands(op).split_first().map(|(&stored, rest)| (Some(stored), rest))?
            }
            _ => return None,
        };
        let (&buffer, indices) = operands.split_first()?;
        Some(Self {
            buffer,
            stored,
            indices,
            map: body.properties(op).get(name!("map")).and_then(|map| map.as_affine_map()),
        })
    }
}

/// `scf.for`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ScfFor<'a> {
    /// The first value of the counter.
    pub lower: Value,
    /// The value that the counter stays below.
    pub upper: Value,
    /// The step.
    pub step: Value,
    /// Whether the counter and the bounds are compared as unsigned numbers.
    pub is_unsigned: bool,
    /// The body, and what it carries.
    pub body: LoopBody<'a>,
}

/// What all counted loops have.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LoopBody<'a> {
    /// The block that is repeated.
    pub block: Block,
    /// The counter.
    pub counter: Value,
    /// The first values of what is carried.
    pub initial: &'a [Value],
    /// The arguments that hold what is carried.
    pub carried: &'a [Value],
}

impl<'a> LoopBody<'a> {
    fn new(body: &'a Body, op: Op, initial: &'a [Value]) -> Option<Self> {
        let block = body.body_block(op)?;
        let (&counter, carried) = body.arguments(block).split_first()?;
        Some(Self { block, counter, initial, carried })
    }
}

impl<'a> OpView<'a> for ScfFor<'a> {
    fn of(body: &'a Body, op: Op) -> Option<Self> {
        let (&[lower, upper, step], initial) =
            body.operands(op).split_first_chunk().filter(|_| body.is(op, "scf.for"))?;
        let is_unsigned = body.attr(op, name!("unsignedCmp")).is_some();
        Some(Self { lower, upper, step, is_unsigned, body: LoopBody::new(body, op, initial)? })
    }
}

/// A map with the values that it is applied to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Bound<'a> {
    /// The map.
    pub map: AffineMap<'static>,
    /// Its dimensions, then its symbols.
    pub operands: &'a [Value],
}

/// `affine.for`. MLIR also reads one whose step is zero, which has no view.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AffineFor<'a> {
    /// The counter starts at the greatest of these results.
    pub lower: Bound<'a>,
    /// The counter stays below the least of these results.
    pub upper: Bound<'a>,
    /// The step, which is positive.
    pub step: i64,
    /// The body, and what it carries.
    pub body: LoopBody<'a>,
}

impl<'a> OpView<'a> for AffineFor<'a> {
    fn of(body: &'a Body, op: Op) -> Option<Self> {
        let properties = body.is(op, "affine.for").then(|| body.properties(op))?;
        let group = |index| &body.operands(op)[body.operand_range(op, index)];
        let bound =
            |key, index| Some(Bound { map: properties.get(key)?.as_affine_map()?, operands: group(index) });
        Some(Self {
            lower: bound(name!("lowerBoundMap"), 0)?,
            upper: bound(name!("upperBoundMap"), 1)?,
            step: properties.get(name!("step"))?.as_integer().filter(|&step| step > 0)?,
            body: LoopBody::new(body, op, group(2))?,
        })
    }
}

/// `scf.if`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ScfIf {
    /// The condition.
    pub condition: Value,
    /// The block that runs when it holds.
    pub then: Block,
    /// The block that runs when it does not.
    pub otherwise: Option<Block>,
}

impl OpView<'_> for ScfIf {
    fn of(body: &Body, op: Op) -> Option<Self> {
        let (true, &[condition], &[then, otherwise]) =
            (body.is(op, "scf.if"), body.operands(op), body.regions(op))
        else {
            return None;
        };
        Some(Self { condition, then: body.entry(then)?, otherwise: body.entry(otherwise) })
    }
}
