//! Judges callees by their bodies.

use dynpass_sdk::{Attr, Body, Function, Module, Op, Traits, Value, name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::balance::pair_up;
use crate::calls::{Callees, Effects, Kind, callee_symbol, is_runtime};
use crate::flow::Flow;
use crate::objects::Origin;
use crate::{parameters, pools};

#[derive(Default)]
pub struct Summary {
    pub callees: Callees,
    /// The declarations of the functions that call the runtime.
    counting: FxHashSet<Op>,
}

impl Summary {
    pub fn of(module: &Module) -> Self {
        if !module.is_llvm() {
            return Self::default();
        }
        let calls_runtime = module.map_functions(|function| direct_callees(function).any(is_runtime));
        let counting: FxHashSet<Op> = calls_runtime.iter().filter(|it| it.1).map(|it| it.0).collect();
        if counting.is_empty() {
            return Self::default();
        }
        let symbol = |declaration| Some(Attr::symbol(module.symbol_name(declaration)?));
        let defined: FxHashMap<Attr, Op> =
            calls_runtime.iter().filter_map(|&(op, _)| Some((symbol(op)?, op))).collect();
        let called = module.map_functions(|function| {
            direct_callees(function).filter_map(|symbol| defined.get(&symbol).copied()).collect::<Vec<_>>()
        });
        let called: FxHashSet<Op> = called.into_iter().flat_map(|(_, callees)| callees).collect();
        if called.is_empty() {
            return Self { callees: Callees::default(), counting };
        }
        let bodies = module.map_functions(|function| {
            called.contains(&function.declaration()).then(|| Own::of(function, &defined))
        });
        let allows_interposition = allows_interposition(module);
        let bodies = bodies.into_iter().filter_map(|(declaration, own)| {
            let mut own = own?;
            if is_replaceable(module, declaration, allows_interposition) {
                own.effects |= Effects::UNSEEN;
            }
            Some((symbol(declaration)?, own))
        });
        Self { callees: propagate(bodies), counting }
    }

    pub fn counts_references(&self, declaration: Op) -> bool {
        self.counting.contains(&declaration)
    }
}

fn direct_callees(body: &Body) -> impl Iterator<Item = Attr> + '_ {
    let ops = body.child_blocks(body.root()).flat_map(|block| body.ops(block));
    ops.filter(|&op| body.has(op, Traits::CALL)).filter_map(|call| callee_symbol(body, call))
}

/// Whether the module has the flag that `-fsemantic-interposition` sets.
fn allows_interposition(top: &Body) -> bool {
    let tables = top.walk().filter(|&op| top.is(op, "ll.metadata"));
    let mut nodes = tables.filter_map(|op| top.attr(op, name!("nodes"))?.as_array()).flatten();
    nodes.any(|node| match node.as_tagged() {
        Some(("tuple", [_, key, value])) if key.as_str() == Some("SemanticInterposition") => {
            value.as_tagged().and_then(|(_, parts)| parts.last()?.as_integer()) != Some(0)
        }
        _ => false,
    })
}

/// Whether linking may put another body in the function's place.
fn is_replaceable(top: &Body, declaration: Op, allows_interposition: bool) -> bool {
    match top.attr(declaration, name!("linkage")).and_then(Attr::as_str) {
        Some("private" | "internal") => false,
        Some("external") => allows_interposition && top.attr(declaration, name!("dso_local")).is_none(),
        _ => true,
    }
}

/// What a body does itself.
struct Own {
    effects: Effects,
    /// The defined functions that it calls, each with those of its effects that come through.
    calls: Vec<(Attr, Effects)>,
}

impl Own {
    fn of(function: &Function, defined: &FxHashMap<Attr, Op>) -> Self {
        let unseen = Callees::default();
        let flow = Flow::of(function, &unseen);
        let exposed = pools::exposed_steps(&flow);
        let mut own = Self { effects: Effects::empty(), calls: Vec::new() };
        let returned = unpooled_results(&flow);
        own.effects.set(Effects::RETURNS_ALIAS, returned.intersects(Origin::ARGUMENT | Origin::LOADED));
        for (at, step) in flow.live_steps() {
            let is_exposed = exposed.binary_search(&at).is_ok();
            let mut mask = Effects::all();
            mask.set(Effects::AUTORELEASES, is_exposed);
            mask.set(Effects::RETURNS_ALIAS, returned.contains(Origin::OTHER));
            // A bundle may do more than the callee.
            let is_plain = step.kind == Kind::Call && function.attr(step.op, name!("bundle_tags")).is_none();
            let callee = (step.kind == Kind::Call).then(|| callee_symbol(function, step.op)).flatten();
            let callee = callee.filter(|callee| defined.contains_key(callee) && !step.effects.is_harmless());
            own.calls.extend(callee.map(|callee| (callee, mask)));
            if callee.is_none() || !is_plain {
                own.effects |= step.effects & mask;
            }
            if is_exposed && matches!(step.kind, Kind::PushPool | Kind::PopPool) {
                own.effects |= Effects::AUTORELEASES;
            }
        }
        let gives_up = |kind| matches!(kind, Kind::Release | Kind::Autorelease | Kind::AutoreleaseResult);
        let pairings = pair_up(&flow, gives_up);
        if pairings.iter().any(|pairing| !pairing.is_balanced) {
            own.effects |= Effects::HANDS_BACK;
        }
        if parameters::unguarded(&flow, &pairings).next().is_some() {
            own.effects |= Effects::LEANS_ON_CALLER;
        }
        own
    }
}

/// Where the pointers come from that the function returns without putting them in the pool.
fn unpooled_results(flow: &Flow) -> Origin {
    let function = flow.function;
    let pooled: FxHashSet<Value> =
        flow.steps.iter().filter(|step| step.kind.autoreleases()).filter_map(|step| step.object).collect();
    let exits = flow.layout.blocks.iter().filter_map(|&block| function.terminator(block));
    let results = exits.filter(|&exit| function.is(exit, "ll.ret")).flat_map(|exit| function.operands(exit));
    results
        .filter(|&&result| {
            flow.objects.is_pointer(result) && !pooled.contains(&flow.objects.identity(result))
        })
        .fold(Origin::empty(), |all, &result| all | flow.objects.origin(result))
}

/// Gives each function the effects of all that it calls.
fn propagate(bodies: impl Iterator<Item = (Attr, Own)>) -> Callees {
    let mut effects = Callees::default();
    let mut callers: FxHashMap<Attr, Vec<(Attr, Effects)>> = FxHashMap::default();
    let mut pending = Vec::new();
    for (symbol, own) in bodies {
        effects.insert(symbol, own.effects);
        own.calls
            .into_iter()
            .for_each(|(callee, mask)| callers.entry(callee).or_default().push((symbol, mask)));
        pending.push(symbol);
    }
    while let Some(callee) = pending.pop() {
        let passed = effects[&callee];
        for &(caller, mask) in callers.get(&callee).into_iter().flatten() {
            let known = effects.entry(caller).or_default();
            if !known.contains(passed & mask) {
                *known |= passed & mask;
                pending.push(caller);
            }
        }
    }
    effects
}
