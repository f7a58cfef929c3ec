//! Passes that mark fixpoints, and edit functions in parallel from their last phase.

use dynpass_sdk::{Attr, Function, Module, ModulePass, Op, pass};

/// Says which functions it is run on. It asks nothing, but what `alias` says concerns it.
#[pass(requires = ["alias"])]
struct Visit {
    /// Whether to mark what it has seen.
    #[option(default = true)]
    marks: bool,
}

impl ModulePass for Visit {
    type Summary = ();

    fn summarize(&self, module: &Module) {
        module.warning(module.root(), "visits summary");
    }

    fn run(&self, function: &mut Function, (): &()) {
        function.warning(
            function.root(),
            format_args!("visits {}", function.symbol_name(function.root()).unwrap()),
        );
        if self.marks {
            function.mark_fixpoint();
        }
    }

    fn finish(&self, module: &mut Module, (): &()) {
        module.mark_fixpoint();
    }
}

/// Edits some functions at once.
#[pass]
struct EditAtOnce {
    /// Their names.
    names: Vec<String>,
    /// Whether to erase their stores, rather than to attach a note to their first operation.
    erases: bool,
}

impl ModulePass for EditAtOnce {
    type Summary = ();

    fn summarize(&self, _: &Module) {}

    fn finish(&self, module: &mut Module, (): &()) {
        let is_named =
            |&op: &Op| self.names.iter().any(|name| module.symbol_name(op).unwrap() == name.as_str());
        let chosen: Vec<Op> = module.functions().filter(is_named).collect();
        let edited = module.edit_functions(&chosen, |function| {
            if self.erases {
                let stores: Vec<Op> = function.walk().filter(|&op| function.is(op, "ll.store")).collect();
                function.erase_ops(&stores);
            } else {
                let first = function.walk().next().unwrap();
                function.set_attribute(first, "note", Attr::tagged("tuple", &[]));
            }
        });
        module.count("edited", edited.len());
    }
}
