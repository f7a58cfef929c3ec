//! Dead code elimination: mark what the roots reach, then sweep the rest.
//!
//! The roots are effects that others can see, what may not return, the exits of a function, and public
//! symbols. Everything else is dead until one of those needs it, so dead cycles go too.
//!
//! ```text
//! %log = memref.alloc()
//! %a = arith.addi %x, %y                 %a = arith.addi %x, %y
//! %b = arith.muli %a, %a           =>    return %a
//! memref.store %b, %log[]
//! return %a
//! ```
//!
//! [`mark`] finds what is live. It asks [`control`] about branches, [`buffers`] about writes to local buffers, and
//! [`writes`] and [`overwrites`] about stores that are overwritten. [`sweep`] removes the rest, and [`redundant`] the
//! stores that change nothing. [`symbols`] does both for
//! the module, and [`signatures`] for the parameters and results of its functions.

mod assembly;
mod blocks;
mod buffers;
mod control;
mod mark;
mod overwrites;
mod redundant;
mod signatures;
mod sweep;
mod symbols;
mod writes;

use dynpass_sdk::analysis::Inflows;
use dynpass_sdk::llvm::DataLayout;
use dynpass_sdk::semantics::Narrowing;
use dynpass_sdk::{Choice, Function, HandleSet, Module, ModulePass, Op, pass, plugin, semantics};

use crate::mark::Marker;
use crate::overwrites::Overwrites;
use crate::sweep::Sweep;
use crate::symbols::Scans;
use crate::writes::Stores;

/// How often a function is gone over again only because fewer pointers may alias, and the module because narrower
/// signatures have let more code go.
const MAX_REPEATS: usize = 3;

plugin!("reachability");

/// How far liveness is followed.
#[derive(Choice, Clone, Copy, Default, PartialEq)]
enum Scope {
    Local,
    #[default]
    Global,
}

/// What may be removed.
#[derive(Choice, Clone, Copy, Default, PartialEq)]
enum Remove {
    #[default]
    All,
    Code,
    Symbols,
}

/// Removes code, values, buffers and private symbols that nothing observable depends on.
#[pass(top_level, optimizes, requires = ["alias", "memory-ssa", "post-dominators"])]
struct Reachability {
    /// `local` takes whatever leaves a block as live; `global` follows it.
    scope: Scope,
    /// `code` leaves all functions, their signatures and globals in place; `symbols` removes only functions and globals.
    remove: Remove,
}

impl ModulePass for Reachability {
    type Summary = DataLayout;

    fn summarize(&self, module: &Module) -> DataLayout {
        DataLayout::of(module)
    }

    fn run(&self, function: &mut Function, layout: &DataLayout) {
        if self.remove == Remove::Symbols || !function.holds_code() || !clean(function, layout, self.scope) {
            function.mark_fixpoint();
        }
    }

    fn finish(&self, module: &mut Module, layout: &DataLayout) {
        // Any edit below takes this back.
        module.mark_fixpoint();
        if self.scope == Scope::Local || self.remove == Remove::Code {
            return;
        }
        let slots = semantics::clear_uncalled_slots(module);
        if slots > 0 {
            module.count("dead virtual functions", slots);
        }
        let Some(mut scans) = Scans::of(module) else { return };
        let mut narrowed = Vec::new();
        for repeat in 0..=MAX_REPEATS {
            let found = symbols::mark(module, &scans);
            let plans = match self.remove {
                Remove::All if repeat < MAX_REPEATS => {
                    signatures::plan(module, &scans.usages(&found), |op| found.is_addressed(op))
                }
                _ => Vec::new(),
            };
            if plans.is_empty() {
                Narrowing::mark_uncallable(module, &narrowed);
                module.count("dead symbols", found.dead.len());
                return symbols::erase(module, &found.dead);
            }
            narrowed.extend(plans.iter().filter(|plan| plan.own.is_some()).map(|plan| plan.function));
            // A function is whole again only when all are narrowed, and their declarations say so.
            for plan in &plans {
                let properties = module.edit_function(plan.function, |function| {
                    plan.apply(function);
                    function.properties(function.root())
                });
                module.set_properties(plan.function, properties.expect("plans are for functions"));
            }
            let edited: Vec<Op> = plans.iter().map(|plan| plan.function).collect();
            let mut untidy = HandleSet::new();
            untidy.extend(plans.iter().filter(|plan| plan.may_leave_more).map(|plan| plan.function));
            let rescans = module.edit_functions(&edited, |function| {
                if untidy.contains(function.declaration()) {
                    clean(function, layout, Scope::Global);
                }
                scans.rescan(function)
            });
            scans.update(rescans);
        }
    }
}

/// Removes what is dead in a function, and says whether another look might find more.
fn clean(function: &mut Function, layout: &DataLayout, scope: Scope) -> bool {
    let is_global = scope == Scope::Global;
    if is_global {
        blocks::erase_unreachable(function);
    }
    let mut has_swept = false;
    for repeat in 0.. {
        let inflows = Inflows::of(function);
        let (stores, overwrites) =
            if is_global { (Stores::of(function), Overwrites::of(function)) } else { Default::default() };
        let depends_on_aliasing = !stores.is_empty() || !overwrites.is_empty() && repeat < MAX_REPEATS;
        let mut marker = Marker::from_roots(function, &inflows, scope, |op| {
            stores.contains(op) || overwrites.contains(op)
        });
        overwrites.mark_live(function, &mut marker);
        let dead_stores = stores.mark_live(function, &mut marker);
        let liveness = marker.finish();
        // Unlike the rest, those stores are judged by the aliasing of the function as it was.
        let mut may_find_more = dead_stores.iter().any(|&store| sweep::blurs_aliasing(function, store));
        writes::erase(function, &dead_stores, "nothing reads what it writes");
        let sweep = Sweep::plan(function, &inflows, &liveness);
        may_find_more |= depends_on_aliasing && sweep.sharpens_aliasing(function);
        has_swept = !sweep.is_empty() || !dead_stores.is_empty() || repeat >= MAX_REPEATS;
        sweep.apply(function);
        may_find_more |= !overwrites.is_empty() && repeat < MAX_REPEATS && redundant::erase(function, layout);
        if !may_find_more {
            break;
        }
    }
    function.release_debug_uses();
    has_swept
}
