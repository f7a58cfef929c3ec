//! Passes that between them use every kind of edit.

use dynpass_sdk::analysis::Aliases;
use dynpass_sdk::{Attr, Function, Module, ModulePass, Op, Pass, Place, Type, pass};

/// Puts each call's callee, if that has one block, in its place; copies each function; and adds one.
#[pass]
struct Reshape;

impl ModulePass for Reshape {
    /// Each function, with its calls and their callees.
    type Summary = Vec<(Op, Vec<(Op, Op)>)>;

    fn summarize(&self, module: &Module) -> Self::Summary {
        module.map_functions(|function| {
            function.walk().filter_map(|op| Some((op, function.resolve_callee(op)?))).collect()
        })
    }

    fn finish(&self, module: &mut Module, summary: &Self::Summary) {
        for (caller, calls) in summary {
            calls.iter().for_each(|&(call, callee)| inline(module, *caller, call, callee));
            let name = format!("{}_copy", module.symbol_name(*caller).unwrap());
            let copy = module.clone_op(*caller, Place::After(*caller));
            module.set_property(copy, "sym_name", Attr::string(name));
        }
        let (ty, end) =
            (module.parse_type("i8").unwrap(), Place::End(module.body_block(module.root()).unwrap()));
        let new = module
            .build("func.func")
            .property("sym_name", Attr::string("new"))
            .property("function_type", Type::function(&[ty], &[ty]))
            .regions(1)
            .at(end);
        let region = module.regions(new)[0];
        let entry = module.append_block(region, &[ty]);
        let (x, one) = (module.arguments(entry)[0], module.build_integer(ty, 1, Place::End(entry)));
        let sum = module.build("arith.addi").operand(x).operand(one).result(ty).value_at(Place::End(entry));
        module.build("func.return").operand(sum).at(Place::End(entry));
    }
}

fn inline(module: &mut Module, caller: Op, call: Op, callee: Op) {
    let body = module.function(callee).unwrap();
    let (ops, parameters): (Vec<Op>, _) =
        (body.ops(body.body_block(body.root()).unwrap()).collect(), body.parameters().to_vec());
    module.edit_function(caller, |function| {
        let mapping: Vec<_> =
            parameters.into_iter().zip(function.call_arguments(call).iter().copied()).collect();
        let exit = *function.clone_ops_from(callee, &ops, &mapping, Place::Before(call)).last().unwrap();
        let results = function.operands(exit).to_vec();
        function.replace_op(call, &results);
        function.erase(exit);
    });
}

/// Splits the entry block before its terminator, passes that one's operands as block arguments, and gives
/// each `scf.if` without an `else` a copy of its `then`.
#[pass]
struct Split;

impl Pass for Split {
    fn run(&self, function: &mut Function) {
        let entry = function.body_block(function.root()).unwrap();
        let terminator = function.terminator(entry).unwrap();
        let (tail, passed) = (function.split_block(terminator), function.operands(terminator).to_vec());
        for (index, &value) in passed.iter().enumerate() {
            let argument = function.insert_argument(tail, index, function.type_of(value));
            function.set_operand(terminator, index, argument);
            assert_eq!(function.uses(argument).len(), 1);
        }
        function.build("cf.br").operands(&passed).successors(&[tail]).at(Place::End(entry));
        for op in function.walk().filter(|&op| function.is(op, "scf.if")).collect::<Vec<_>>() {
            if let [then, otherwise] = *function.regions(op)
                && function.entry(otherwise).is_none()
            {
                function.clone_region(then, &[], otherwise);
            }
        }
    }
}

/// Gives the last function the body of the first, in which each `scf.if` then keeps only its `else`. Says whether
/// the first parameter may alias the second, and a new buffer.
#[pass]
struct Transplant;

impl ModulePass for Transplant {
    type Summary = ();

    fn summarize(&self, _: &Module) {}

    fn finish(&self, module: &mut Module, (): &()) {
        let (first, last) = (module.functions().next().unwrap(), module.functions().last().unwrap());
        let donor = module.edit_function(first, |function| {
            let (aliases, parameters) = (Aliases::of(function), function.parameters());
            let fresh =
                function.walk().find(|&op| function.is(op, "memref.alloc")).map(|op| function.result(op));
            let answers =
                [parameters[1], fresh.unwrap()].map(|other| aliases.may_alias(parameters[0], other));
            function.warning(function.root(), format_args!("may alias: {answers:?}"));
            function.regions(function.root())[0]
        });
        module.edit_function(last, |function| {
            function.clone_region_from(first, donor.unwrap(), &[], function.regions(function.root())[0]);
            for op in function.walk().filter(|&op| function.is(op, "scf.if")).collect::<Vec<_>>() {
                let [then, otherwise] = *function.regions(op) else { continue };
                function.clear_region(then);
                function.move_region(otherwise, then);
            }
        });
    }
}
