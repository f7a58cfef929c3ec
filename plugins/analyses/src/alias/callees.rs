//! What the functions of the module read and write, whatever their attributes say.
//!
//! ```text
//! define void @count(ptr %n) { store i32 1, ptr %n ... }       ; writes through its arguments
//! define void @twice() { call void @count(ptr @total) ... }    ; so this writes other memory
//! ```
//!
//! Each function starts with the effects of its own operations. Those of callees are added until nothing changes.
//! What a function does to its own allocations does not count.
//!
//! In a real program most functions lead to a call that may do anything. So the calls alone are followed first, and only
//! the functions that are left are read whole.

use dynpass_sdk::analysis::Linkage;
use dynpass_sdk::graph::Lists;
use dynpass_sdk::llvm::{Attributes, ModRef};
use dynpass_sdk::{Definition, Effect, EffectKind, Function, Module, Op, ShortList, Traits, Value, name};

/// How many views a pointer is followed through.
const MAX_VIEWS: usize = 8;

/// How many of a function's calls are followed at first. One of so many nearly always settles it.
const MAX_PROBES: usize = 6;

#[derive(Clone, Copy, PartialEq)]
struct Effects {
    arguments: ModRef,
    other: ModRef,
}

/// Where a pointer points, as callers see it.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Target {
    Local,
    Argument,
    /// Anywhere, which includes the arguments.
    Other,
}

impl Effects {
    const NONE: Self = Self { arguments: ModRef::empty(), other: ModRef::empty() };

    fn add(&mut self, target: Target, access: ModRef) {
        if target >= Target::Argument {
            self.arguments |= access;
        }
        if target == Target::Other {
            self.other |= access;
        }
    }
}

/// By declaration. `None` stands for anything at all.
pub struct Callees(Vec<Option<Effects>>);

impl Callees {
    pub fn of(module: &Module, linkage: Linkage) -> Self {
        let mut effects = vec![None; module.op_bound()];
        let mut calls = Vec::new();
        for (caller, callees) in module.map_functions(|function| unexplained_callees(function, linkage)) {
            effects[caller.index()] = callees.as_ref().map(|_| Effects::NONE);
            calls.extend(callees.into_iter().flatten().map(|callee| (callee, caller, Target::Local)));
        }
        propagate(module, &calls, &mut effects);

        calls.clear();
        let scans = module
            .map_functions(|function| effects[function.declaration().index()].and_then(|_| scan(function)));
        for (caller, scan) in scans {
            effects[caller.index()] = scan.as_ref().map(|&(own, _)| own);
            calls.extend(
                scan.into_iter()
                    .flat_map(|(_, callees)| callees)
                    .map(|(callee, passed)| (callee, caller, passed)),
            );
        }
        propagate(module, &calls, &mut effects);
        Self(effects)
    }

    /// What is known of a function, as a number.
    pub fn digest(&self, function: Op) -> u64 {
        let known = self.0.get(function.index()).copied().flatten();
        known.map_or(u64::MAX, |it| u64::from(it.arguments.bits()) << 32 | u64::from(it.other.bits()))
    }

    /// The effects of a call, if its callee's body tells more than that it may do anything.
    pub fn effects(&self, function: &Function, call: Op) -> Option<ShortList<Effect>> {
        let known = (*self.0.get(named_callee(function, call)?.index())?)?;
        if !fits(function, call) || !function.behaviour(call).effects.iter().any(is_unknown) {
            return None;
        }
        let mut effects = ShortList::new();
        let mut add = |access: ModRef, target: Option<Value>| {
            for (bit, kind) in [(ModRef::READ, EffectKind::Read), (ModRef::WRITE, EffectKind::Write)] {
                if access.contains(bit) {
                    effects.push(Effect::new(kind, target));
                }
            }
        };
        add(known.other, None);
        for pointer in pointer_arguments(function, call) {
            // The call itself reads what it passes by value.
            add(known.arguments | ModRef::READ, Some(pointer));
        }
        Some(effects)
    }
}

/// Adds the effects of callees to their callers. Each call is a callee, a caller, and where its arguments point.
fn propagate(module: &Module, calls: &[(Op, Op, Target)], effects: &mut [Option<Effects>]) {
    let by_callee = calls.iter().map(|&(callee, caller, passed)| (callee.as_u32(), (caller, passed)));
    let callers = Lists::new(module.op_bound(), by_callee);
    let mut pending: Vec<Op> = module.functions().collect();
    while let Some(callee) = pending.pop() {
        for &(caller, passed) in callers.of(callee.as_u32()) {
            let joined = effects[caller.index()].zip(effects[callee.index()]).map(|(mut ours, theirs)| {
                ours.add(passed, theirs.arguments);
                ours.add(Target::Other, theirs.other);
                ours
            });
            if std::mem::replace(&mut effects[caller.index()], joined) != joined {
                pending.push(caller);
            }
        }
    }
}

fn is_unknown(effect: &Effect) -> bool {
    effect.kind == EffectKind::Unknown
}

fn named_callee(function: &Function, op: Op) -> Option<Op> {
    if function.has(op, Traits::CALL) { function.resolve_callee(op) } else { None }
}

/// Whether the call does nothing but run its callee, and passes what that takes.
fn fits(function: &Function, call: Op) -> bool {
    function.callee_properties(call).is_some()
        && function.attr(call, name!("bundle_tags")).is_none()
        && function.regions(call).is_empty()
}

fn pointer_arguments(function: &Function, call: Op) -> impl Iterator<Item = Value> {
    function.call_arguments(call).iter().copied().filter(|&argument| function.type_of(argument).is_buffer())
}

/// Some of the callees that only their bodies can tell about. `None` if the function may do anything.
fn unexplained_callees(function: &Function, linkage: Linkage) -> Option<Vec<Op>> {
    let attributes = Attributes::of_function(function.properties(function.root()));
    let is_opaque = [
        name!("optnone"),
        name!("noipa"),
        name!("naked"),
        name!("strictfp"),
        name!("returns_twice"),
        name!("presplitcoroutine"),
    ];
    if linkage.is_replaceable(function.top_level(), function.declaration())
        || is_opaque.iter().any(|&word| attributes.has(word))
    {
        return None;
    }
    let calls = function.walk().filter(|&op| function.has(op, Traits::CALL));
    let unexplained = calls.filter(|&call| function.behaviour(call).effects.iter().any(is_unknown));
    unexplained.take(MAX_PROBES).map(|call| named_callee(function, call)).collect()
}

/// A function's own effects, and its calls with where their arguments point. `None` if it may do anything.
fn scan(function: &Function) -> Option<(Effects, Vec<(Op, Target)>)> {
    let (mut own, mut calls) = (Effects::NONE, Vec::new());
    for op in function.walk().filter(|&op| !function.is_always_pure(op)) {
        let effects = function.behaviour(op).effects;
        if effects.iter().any(is_unknown) {
            let callee = named_callee(function, op).filter(|_| fits(function, op))?;
            let passed = pointer_arguments(function, op).map(|pointer| target(function, pointer)).max();
            own.add(passed.unwrap_or(Target::Local), ModRef::READ);
            calls.push((
                function.top_level().is_outlined(callee).then_some(callee)?,
                passed.unwrap_or(Target::Local),
            ));
            continue;
        }
        for effect in effects {
            let access = match effect.kind {
                EffectKind::Allocate => continue,
                EffectKind::Read if effect.resource.is_none() => ModRef::READ,
                EffectKind::Write | EffectKind::Free if effect.resource.is_none() => ModRef::WRITE,
                _ => return None,
            };
            own.add(effect.target.map_or(Target::Other, |pointer| target(function, pointer)), access);
        }
    }
    Some((own, calls))
}

fn target(function: &Function, mut pointer: Value) -> Target {
    for _ in 0..MAX_VIEWS {
        match function.definition(pointer) {
            _ if !function.type_of(pointer).is_buffer() => break,
            Definition::Argument(block, _) if function.body_block(function.root()) == Some(block) => {
                return Target::Argument;
            }
            Definition::Result(op, _) => match (&function.views(op)[..], &function.effects(op)[..]) {
                ([view], []) if view.result == pointer => pointer = view.source,
                ([], &[only]) if only == Effect::new(EffectKind::Allocate, Some(pointer)) => {
                    return if function.is_in_thread_memory(pointer) { Target::Local } else { Target::Other };
                }
                _ => break,
            },
            _ => break,
        }
    }
    Target::Other
}
