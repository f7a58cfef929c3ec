//! A pass in three phases, which adds calls and the declaration that they need.

use std::collections::HashMap;

use dynpass_sdk::{Attr, Function, Module, ModulePass, Op, Place, Type, pass, plugin};

plugin!("instrument");

/// Calls a hook with the function's number at the start of each `func.func`.
#[pass]
struct Instrument {
    /// The name of the hook, which takes an `i32`. It is declared if the module lacks it.
    #[option(default = "on_entry")]
    hook: String,
}

impl ModulePass for Instrument {
    /// The number of each function that gets a call, by its declaration.
    type Summary = HashMap<Op, i64>;

    fn summarize(&self, module: &Module) -> Self::Summary {
        let is_wanted = |&op: &Op| {
            module.is(op, "func.func")
                && module.parent(op) == Some(module.root())
                && module.symbol_name(op).is_some_and(|name| name != self.hook.as_str())
        };
        module.functions().filter(is_wanted).zip(0..).collect()
    }

    fn run(&self, function: &mut Function, numbers: &Self::Summary) {
        let first = function.walk().next();
        if let Some((&number, first)) = numbers.get(&function.declaration()).zip(first) {
            let number = function.build_integer(Type::integer(32), number, Place::Before(first));
            function
                .build("func.call")
                .property("callee", Attr::symbol(self.hook.as_str()))
                .operand(number)
                .at(Place::Before(first));
        }
    }

    fn finish(&self, module: &mut Module, numbers: &Self::Summary) {
        let Some(&caller) = numbers.keys().min() else { return };
        if module.resolve(caller, Attr::symbol(self.hook.as_str())).is_none() {
            module
                .build("func.func")
                .property("sym_name", Attr::string(&self.hook))
                .property("sym_visibility", Attr::string("private"))
                .property("function_type", Type::function(&[Type::integer(32)], &[]))
                .regions(1)
                .at(Place::Before(caller));
        }
    }
}
