//! General MLIR programs.
//!
//! Three invariants keep them defined: every `index` in scope is below 4, every buffer in scope is
//! initialised and has at least 4 rows, and no buffer outlives its deallocation or its function.

mod branches;
mod memory;
mod regions;
mod scalars;

use crate::mlir;
use crate::writer::{Writer, emit};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Bool,
    Int,
    Long,
    Index,
    Whole,
    Dynamic,
    Window,
    Grid,
}

impl Type {
    const BUFFERS: [Type; 4] = [Type::Whole, Type::Dynamic, Type::Window, Type::Grid];
}

impl std::fmt::Display for Type {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Type::Bool => "i1",
            Type::Int => "i32",
            Type::Long => "i64",
            Type::Index => "index",
            Type::Whole => "memref<8xi32>",
            Type::Dynamic => "memref<?xi32>",
            Type::Window => "memref<4xi32, strided<[1], offset: ?>>",
            Type::Grid => "memref<4x2xi32>",
        })
    }
}

fn type_list(types: &[Type]) -> String {
    types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")
}

/// `%a: i32, %b: i1`.
fn parameter_list(names: &[String], types: &[Type]) -> String {
    names.iter().zip(types).map(|(name, ty)| format!("{name}: {ty}")).collect::<Vec<_>>().join(", ")
}

#[derive(Clone)]
struct Value {
    name: String,
    ty: Type,
    /// The operation that made the value, if writing it again is allowed.
    recipe: Option<String>,
}

#[derive(Clone)]
struct Function {
    symbol: String,
    parameters: Vec<Type>,
    results: Vec<Type>,
}

const GLOBALS: [&str; 2] = ["table0", "table1"];
const MAX_DEPTH: usize = 3;

type Statement = fn(&mut Generator);

struct Generator {
    out: Writer,
    /// The values that dominate the end of the text.
    scope: Vec<Value>,
    callees: Vec<Function>,
    depth: usize,
    /// Whether the current region may hold more than one block.
    may_branch: bool,
    /// How many more statements the current function may have.
    budget: usize,
}

pub(crate) fn program(out: Writer) -> String {
    let mut generator =
        Generator { out, scope: Vec::new(), callees: Vec::new(), depth: 0, may_branch: true, budget: 0 };
    for name in GLOBALS {
        let out = &mut generator.out;
        let elements: Vec<_> = (0..mlir::SIDE).map(|_| out.number(-50..=50)).collect();
        emit!(out, "memref.global \"private\" {} : {} = dense<{elements:?}>", out.symbol(name), Type::Whole);
    }
    for number in 0..generator.out.below(4) {
        let parameters = generator.carried_types();
        let results = vec![Type::Int; generator.out.below(3)];
        let symbol = generator.out.symbol(&format!("helper{number}"));
        let helper = Function { symbol, parameters, results };
        generator.function("private ", &helper, 6);
        generator.callees.push(helper);
    }
    let kernels: Vec<_> = (0..=generator.out.below(2))
        .map(|number| Function {
            symbol: generator.out.symbol(&format!("kernel{number}")),
            parameters: vec![Type::Int, Type::Int, Type::Bool, Type::Whole, Type::Whole],
            results: vec![Type::Int; 2],
        })
        .collect();
    kernels.iter().for_each(|kernel| generator.function("", kernel, 40));
    main(&mut generator.out, &kernels);
    generator.out.text
}

/// Calls each kernel with distinct buffers, with one buffer twice, and with a global.
fn main(out: &mut Writer, kernels: &[Function]) {
    mlir::buffer_helpers(out, 1);
    emit!(out, "func.func {}() {{", out.symbol("main"));
    let [first, second] = [(); 2].map(|()| mlir::filled_buffer(out, 1));
    let global = out.assign(&format!("memref.get_global {} : {}", out.symbol(GLOBALS[0]), Type::Whole));
    for Function { symbol, parameters, results } in kernels {
        for (a, b) in [(&first, &second), (&first, &first), (&second, &global), (&second, &second)] {
            let [x, y, flag] = [(-9..=99, "i32"), (-9..=9, "i32"), (0..=1, "i1")].map(|(range, ty)| {
                let value = out.number(range);
                out.assign(&format!("arith.constant {value} : {ty}"))
            });
            let (result, signature) = (out.fresh("%r"), type_list(parameters));
            let call = format!("func.call {symbol}({x}, {y}, {flag}, {a}, {b})");
            emit!(out, "{result}:{} = {call} : ({signature}) -> ({})", results.len(), type_list(results));
            (0..results.len()).for_each(|number| emit!(out, "vector.print {result}#{number} : i32"));
            [a, b].into_iter().for_each(|buffer| mlir::show_buffer(out, buffer, 1));
        }
    }
    // The second global stays unprinted, so that it can be dead.
    mlir::show_buffer(out, &global, 1);
    [first, second].iter().for_each(|buffer| emit!(out, "memref.dealloc {buffer} : {}", Type::Whole));
    out.line("return");
    out.line("}");
}

impl Generator {
    const SIMPLE: [(usize, Statement); 14] = [
        (12, Self::arithmetic),
        (20, Self::repeat),
        (6, Self::near_repeat),
        (5, Self::conversion),
        (2, Self::float_arithmetic),
        (4, Self::select),
        (14, Self::load),
        (9, Self::store),
        (6, Self::reload),
        (7, Self::view),
        (3, Self::allocate),
        (4, Self::call),
        (1, Self::print),
        (22, Self::compound),
    ];
    const STRUCTURED: [(usize, Statement); 8] = [
        (4, Self::scf_for),
        (4, Self::scf_if),
        (2, Self::scf_while),
        (2, Self::index_switch),
        (2, Self::execute_region),
        (2, Self::affine_for),
        (2, Self::temporary),
        (3, Self::twins),
    ];
    const BRANCHING: [(usize, Statement); 3] = [(3, Self::diamond), (1, Self::switch), (2, Self::block_loop)];

    fn function(&mut self, visibility: &str, function: &Function, budget: usize) {
        let Function { symbol, parameters, results } = function;
        self.scope.clear();
        self.budget = budget;
        let names = self.fresh_names(parameters);
        let parameter_list = parameter_list(&names, parameters);
        emit!(self.out, "func.func {visibility}{symbol}({parameter_list}) -> ({}) {{", type_list(results));
        self.bind(&names, parameters);
        mlir::index_constants(&mut self.out);
        while self.budget > 0 {
            self.statement();
        }
        let operands = self.outgoing(results, 0);
        emit!(self.out, "return {operands}");
        self.out.line("}");
    }

    fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        self.out.pick_weighted(&Self::SIMPLE)(self);
    }

    fn statements(&mut self) {
        self.depth += 1;
        for _ in 0..self.out.below(6).min(self.budget + 1) {
            self.statement();
        }
        self.depth -= 1;
    }

    fn compound(&mut self) {
        if self.depth >= MAX_DEPTH || self.budget == 0 {
            self.repeat();
        } else if self.may_branch && self.out.chance(40) {
            self.out.pick_weighted(&Self::BRANCHING)(self);
        } else {
            self.out.pick_weighted(&Self::STRUCTURED)(self);
        }
    }

    fn call(&mut self) {
        let Some(Function { symbol, parameters, results }) = self.out.try_pick(&self.callees) else {
            return self.load();
        };
        let arguments = self.values(&parameters).join(", ");
        let signature = format!("({}) -> ({})", type_list(&parameters), type_list(&results));
        for _ in 0..=self.out.below(2) {
            let names = self.open(&results, &format!("func.call {symbol}({arguments}) : {signature}"));
            self.bind(&names, &results);
        }
    }

    fn print(&mut self) {
        let value = self.value(Type::Int);
        emit!(self.out, "vector.print {value} : i32");
    }

    /// Writes the first line of an operation. Its results are not yet in scope.
    fn open(&mut self, results: &[Type], operation: &str) -> Vec<String> {
        let names = self.fresh_names(results);
        let equals = if names.is_empty() { "" } else { " = " };
        emit!(self.out, "{}{equals}{operation}", names.join(", "));
        names
    }

    fn fresh_names(&mut self, types: &[Type]) -> Vec<String> {
        types.iter().map(|_| self.out.fresh("%v")).collect()
    }

    fn bind(&mut self, names: &[String], types: &[Type]) {
        let values =
            names.iter().zip(types).map(|(name, &ty)| Value { name: name.clone(), ty, recipe: None });
        self.scope.extend(values);
    }

    fn define(&mut self, ty: Type, recipe: String) -> String {
        let name = self.out.assign(&recipe);
        self.scope.push(Value { name: name.clone(), ty, recipe: Some(recipe) });
        name
    }

    /// A value in scope, which is first made if there is none.
    fn value(&mut self, ty: Type) -> String {
        let names: Vec<_> =
            self.scope.iter().filter(|value| value.ty == ty).map(|value| &value.name).collect();
        match ty {
            Type::Index if self.out.chance(50) => format!("%c{}", self.out.below(2)),
            _ if !names.is_empty() => self.out.pick_recent(&names).clone(),
            _ if Type::BUFFERS.contains(&ty) => self.new_view(ty),
            _ => self.new_scalar(ty),
        }
    }

    fn values(&mut self, types: &[Type]) -> Vec<String> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    /// The types of a call's, a loop's or a block's arguments.
    fn carried_types(&mut self) -> Vec<Type> {
        use Type::{Bool, Dynamic, Index, Int, Whole, Window};
        let choices = [(10, Int), (1, Bool), (1, Index), (3, Whole), (1, Dynamic), (1, Window)];
        (0..self.out.below(4)).map(|_| self.out.pick_weighted(&choices)).collect()
    }

    /// A terminator's `%a, %b : i32, i1`. The first integer sums up most of those defined since
    /// the scope had `start` values, so that a wrong one shows; the rest may be dead.
    fn outgoing(&mut self, types: &[Type], start: usize) -> String {
        let mut names = self.values(types);
        if let Some(first) = types.iter().position(|&ty| ty == Type::Int) {
            for value in &self.scope[start..] {
                if value.ty == Type::Int && self.out.chance(70) {
                    let operation = self.out.pick(&["addi", "subi", "xori"]);
                    let sum = format!("arith.{operation} {}, {} : i32", value.name, names[first]);
                    names[first] = self.out.assign(&sum);
                }
            }
        }
        if names.is_empty() { String::new() } else { format!("{} : {}", names.join(", "), type_list(types)) }
    }

    /// Writes statements in a scope of their own, and returns the operands that leave it.
    fn body(&mut self, arguments: &[String], argument_types: &[Type], results: &[Type]) -> String {
        let start = self.scope.len();
        self.bind(arguments, argument_types);
        self.statements();
        let operands = self.outgoing(results, start);
        self.scope.truncate(start);
        operands
    }
}
