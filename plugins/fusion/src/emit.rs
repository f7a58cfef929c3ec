//! Turning expressions and sets back into affine operations, and the parts of those.

use dynpass_sdk::dependence::{Loop, Variable};
use dynpass_sdk::sets::{Atom, Constraint, Expr, Quotient, Var};
use dynpass_sdk::views::{AffineFor, Bound, OpView};
use dynpass_sdk::{
    AffineExpr, AffineMap, Attr, AttrKind, Block, Function, IntegerSet, Op, Place, Traits, Type, Value, name,
};
use rustc_hash::FxHashSet;

/// The body of an `affine.for`, or the first block of an `affine.if`.
pub fn block(function: &Function, op: Op) -> Block {
    function.body_block(op).expect("a verified affine operation has a body")
}

pub fn terminator(function: &Function, op: Op) -> Op {
    function.last_op(block(function, op)).expect("a verified affine body has a terminator")
}

/// The place after all that the body does.
pub fn end(function: &Function, op: Op) -> Place {
    Place::Before(terminator(function, op))
}

/// The body's operations, without the terminator.
pub fn body(function: &Function, op: Op) -> Vec<Op> {
    function.ops(block(function, op)).filter(|&inner| function.next(inner).is_some()).collect()
}

pub fn counter(function: &Function, op: Op) -> Value {
    function.arguments(block(function, op))[0]
}

/// The operation that allocates exactly this buffer.
pub fn allocation(function: &Function, buffer: Value) -> Option<Op> {
    function.defining_op(buffer).filter(|&op| matches!(function.name(op), "memref.alloc" | "memref.alloca"))
}

/// Whether the value is surely a valid symbol. Any other operand of a map is passed as a dimension.
pub fn is_symbol(function: &Function, value: Value) -> bool {
    let holder = function.defining_block(value).and_then(|block| function.block_parent(block));
    holder == Some(function.root()) && function.has(function.root(), Traits::AFFINE_SCOPE)
}

/// The values of the counters of `Instance::OWN` and of `Instance::OTHER`.
pub struct Counters([Vec<Value>; 2]);

/// Expressions over dimensions and symbols, with the values of those.
struct Lowered {
    exprs: Vec<AffineExpr>,
    dimensions: u32,
    symbols: u32,
    operands: Vec<Value>,
}

impl Counters {
    pub fn of(function: &Function, own: &[Loop], other: &[Loop]) -> Self {
        Self([own, other].map(|loops| loops.iter().map(|level| counter(function, level.op)).collect()))
    }

    /// Gives the next counter of `Instance::OWN` its value.
    pub fn push(&mut self, value: Value) {
        self.0[0].push(value);
    }

    /// The expression's value, computed at `place` if need be.
    pub fn value(&self, function: &mut Function, expr: &Expr, place: Place) -> Value {
        match (expr.terms(), expr.constant()) {
            ([], constant) => function.build_integer(Type::index(), constant, place),
            (&[(Atom::Var(var), 1)], 0) => self.value_of(var),
            _ => {
                let (map, operands) = self.map(function, std::slice::from_ref(expr));
                let apply = function.build("affine.apply").operands(&operands).property("map", map);
                apply.result(Type::index()).value_at(place)
            }
        }
    }

    /// A map with these results, and its operands.
    pub fn map(&self, function: &Function, results: &[Expr]) -> (Attr, Vec<Value>) {
        let Lowered { exprs, dimensions, symbols, operands } = self.lower(function, results.iter());
        (AffineMap { dimensions, symbols, results: &exprs }.into(), operands)
    }

    /// A new, empty `affine.if`.
    pub fn guard(&self, function: &mut Function, conditions: &[Constraint], place: Place) -> Op {
        let Lowered { exprs, dimensions, symbols, operands } =
            self.lower(function, conditions.iter().map(Constraint::expr));
        let equalities: Vec<u8> =
            conditions.iter().map(|test| matches!(test, Constraint::Zero(_)).into()).collect();
        let set = IntegerSet { dimensions, symbols, constraints: &exprs, equalities: &equalities };
        let guard = function.build("affine.if").operands(&operands).regions(2);
        let guard = guard.property("condition", Attr::new(AttrKind::IntegerSet(set))).at(place);
        let then = function.append_block(function.regions(guard)[0], &[]);
        function.build("affine.yield").at(Place::End(then));
        guard
    }

    /// Gives a loop that carries no values the bounds of its description.
    pub fn set_bounds(&self, function: &mut Function, level: &Loop) {
        let ((lower, starts), (upper, ends)) =
            (self.map(function, &level.lower), self.map(function, &level.upper));
        let sizes = Attr::integer_array(32, [starts.len() as i64, ends.len() as i64, 0]);
        let properties = function.properties(level.op).with(name!("operandSegmentSizes"), sizes);
        function.set_properties(
            level.op,
            properties.with(name!("lowerBoundMap"), lower).with(name!("upperBoundMap"), upper),
        );
        function.set_operands(level.op, &[starts, ends].concat());
    }

    fn value_of(&self, var: Var) -> Value {
        match var.into() {
            Variable::Counter(instance, depth) => self.0[usize::from(instance.number())][depth],
            Variable::Parameter(value) => value,
        }
    }

    fn lower<'a>(&self, function: &Function, exprs: impl Iterator<Item = &'a Expr> + Clone) -> Lowered {
        let mut operands = Vec::new();
        for expr in exprs.clone() {
            expr.for_each_var(|var| {
                let value = self.value_of(var);
                operands.extend((!operands.contains(&value)).then_some(value));
            });
        }
        operands.sort_by_key(|&value| is_symbol(function, value));
        let dimensions = operands.partition_point(|&value| !is_symbol(function, value)) as u32;
        let input = |var| {
            let position = operands.iter().take_while(|&&value| value != self.value_of(var)).count() as u32;
            position
                .checked_sub(dimensions)
                .map_or_else(|| AffineExpr::dimension(position), AffineExpr::symbol)
        };
        let exprs = exprs.map(|expr| affine(expr, &input)).collect();
        Lowered { exprs, dimensions, symbols: operands.len() as u32 - dimensions, operands }
    }
}

fn affine(expr: &Expr, input: &impl Fn(Var) -> AffineExpr) -> AffineExpr {
    if let Some((rest, quotient, factor)) = split_remainder(expr) {
        return affine(&rest, input) + affine(quotient.dividend(), input) % quotient.divisor() * factor;
    }
    let terms = expr.terms().iter().map(|(atom, coefficient)| match atom {
        Atom::Var(var) => input(*var) * *coefficient,
        Atom::Floor(quotient) => {
            affine(quotient.dividend(), input).floor_div(quotient.divisor()) * *coefficient
        }
    });
    terms.fold(AffineExpr::constant(0), |sum, term| sum + term) + expr.constant()
}

/// Writes the expression as `rest + (dividend mod divisor) * factor`, if that makes it shorter.
fn split_remainder(expr: &Expr) -> Option<(Expr, &Quotient, i64)> {
    expr.terms().iter().find_map(|(atom, coefficient)| {
        let Atom::Floor(quotient) = atom else { return None };
        let factor = (coefficient % quotient.divisor() == 0).then(|| coefficient / quotient.divisor())?;
        let rest = expr.plus_multiple(&quotient.dividend().modulo(quotient.divisor()).ok()?, factor).ok()?;
        (rest.terms().len() + 1 < expr.terms().len()).then_some((rest, quotient, -factor))
    })
}

/// Replaces each loop of these nests that runs exactly once by its body. Outer nests come first.
pub fn inline_single_trips(function: &mut Function, nests: &[Op]) {
    let (mut seen, mut singles) = (FxHashSet::default(), Vec::new());
    for &nest in nests {
        if !seen.contains(&nest) {
            for op in function.walk_from(nest).filter(|&op| crate::is_loop(function, op)) {
                seen.insert(op);
                singles.extend(only_iteration(function, op).map(|start| (op, start)));
            }
        }
    }
    for (op, start) in singles {
        let counter = counter(function, op);
        if !function.uses(counter).is_empty() {
            let start = function.build_integer(Type::index(), start, Place::Before(op));
            function.replace_value(counter, start);
        }
        function.move_ops(&body(function, op), Place::Before(op));
        function.erase(op);
    }
}

fn only_iteration(function: &Function, op: Op) -> Option<i64> {
    let view = AffineFor::of(function, op)?;
    let constant = |bound: Bound| if let [only] = bound.map.results { only.as_constant() } else { None };
    let (start, end) = (constant(view.lower)?, constant(view.upper)?);
    // The loop is the scope of what it puts on the stack.
    let has_stack = || function.ops(view.body.block).any(|inner| function.is(inner, "memref.alloca"));
    ((1..=view.step).contains(&end.checked_sub(start)?) && view.body.initial.is_empty() && !has_stack())
        .then_some(start)
}
