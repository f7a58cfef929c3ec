//! What attributes promise about a call in LLVM IR, and what is known about intrinsics.
//!
//! A call may do anything until an attribute of the call or of its callee rules something out.
//!
//! ```text
//! declare i64 @strlen(ptr captures(none)) nounwind willreturn memory(argmem: read)
//! %n = call i64 @strlen(ptr %text)       ; reads %text, only borrows it, and returns
//! ```

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::Behaviour;
use crate::llvm::{Attributes, CallAttributes, Intrinsic, MemoryEffects, ModRef};
use crate::{Attr, Callee, Dictionary, Effect, EffectKind, Function, Op, TypeKind, Value, name};

fn effects(access: ModRef, target: Option<Value>) -> impl Iterator<Item = Effect> {
    let kinds = [(ModRef::READ, EffectKind::Read), (ModRef::WRITE, EffectKind::Write)];
    kinds
        .into_iter()
        .filter(move |&(bit, _)| access.contains(bit))
        .map(move |(_, kind)| Effect::new(kind, target))
}

fn intrinsic_behaviour(intrinsic: Intrinsic, function: &Function, call: Op) -> Option<Behaviour> {
    let is_false = |flag: Value| function.constant_integer(flag) == Some(0);
    let (written, read) = match (intrinsic, function.call_arguments(call)) {
        (Intrinsic::Arithmetic, _) => (None, None),
        (Intrinsic::Copy, &[to, from, .., volatile]) if is_false(volatile) => (Some(to), Some(from)),
        (Intrinsic::Fill | Intrinsic::PatternFill, &[to, .., volatile]) if is_false(volatile) => {
            (Some(to), None)
        }
        (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, &[.., object]) => (Some(object), None),
        (Intrinsic::AtomicCopy, &[to, from, ..]) => (Some(to), Some(from)),
        (Intrinsic::AtomicFill, &[to, ..]) => (Some(to), None),
        (Intrinsic::MaskedLoad, &[from, ..]) => (None, Some(from)),
        (Intrinsic::MaskedStore, &[_, to, ..]) => (Some(to), None),
        (Intrinsic::Constrained, arguments) => {
            let says = |word: &str| {
                arguments.iter().any(|&it| function.constant(it).and_then(Attr::as_str) == Some(word))
            };
            if says("round.dynamic") || !(says("fpexcept.ignore") || says("fpexcept.maytrap")) {
                return Some(Behaviour {
                    effects: floating_point_environment().collect(),
                    ..Behaviour::default()
                });
            }
            (None, None)
        }
        (Intrinsic::InvariantStart, &[_, object]) => {
            let effects = hint().chain(effects(ModRef::READ, Some(object))).collect();
            return Some(Behaviour {
                effects,
                may_not_return: false,
                borrowed: [object].into_iter().collect(),
            });
        }
        // Where it fails, other code takes over and sees all memory.
        (Intrinsic::Guard, _) => {
            let effects = hint().chain(effects(ModRef::READ, None)).collect();
            return Some(Behaviour { effects, may_not_return: true, ..Behaviour::default() });
        }
        (Intrinsic::Assume | Intrinsic::Hint | Intrinsic::Launder, _) => {
            return Some(Behaviour { effects: hint().collect(), ..Behaviour::default() });
        }
        _ => return None,
    };
    let reads = read.map(|from| Effect::new(EffectKind::Read, Some(from)));
    let effects =
        reads.into_iter().chain(written.map(|to| Effect::new(EffectKind::Write, Some(to)))).collect();
    Some(Behaviour { effects, may_not_return: false, borrowed: written.into_iter().chain(read).collect() })
}

/// The effect that keeps a call in its place, and touches nothing that the program can see.
fn hint() -> impl Iterator<Item = Effect> {
    effects(ModRef::WRITE, None).map(inaccessible)
}

fn inaccessible(effect: Effect) -> Effect {
    effect.in_resource(name!("inaccessible"))
}

/// Whether the call is marked `strictfp`, or stands in a function that is.
fn is_strict(function: &Function, call: Op) -> bool {
    CallAttributes::of_function([function.properties(call), function.properties(function.root())])
        .has(name!("strictfp"))
}

/// What a `strictfp` call may do, whatever its `memory(...)` says: read the rounding mode, and raise exceptions.
fn floating_point_environment() -> impl Iterator<Item = Effect> {
    effects(ModRef::all(), None).map(inaccessible)
}

/// Whether each bundle only says where or how the call is made. Any other may make it do anything.
fn has_only_inert_bundles(properties: Dictionary) -> bool {
    let tags = properties.get(name!("bundle_tags")).and_then(Attr::as_array).unwrap_or_default();
    tags.iter().all(|tag| matches!(tag.as_str(), Some("funclet" | "ptrauth" | "kcfi")))
}

impl Function {
    /// The properties of the function that a call names, if the call passes what that takes.
    pub fn callee_properties(&self, call: Op) -> Option<Dictionary> {
        let (top, callee) = (self.top_level(), self.resolve_callee(call)?);
        let (inputs, _) = top.function_type(callee)?.signature()?;
        let given =
            self.call_arguments(call).iter().take(inputs.len()).map(|&argument| self.type_of(argument));
        given.eq(inputs.iter().copied()).then(|| top.properties(callee))
    }
}

/// Whether control may come out of the call a second time, as it does out of `setjmp`.
pub(super) fn returns_twice(function: &Function, call: Op) -> bool {
    let declared = function.resolve_callee(call).map(|callee| function.top_level().properties(callee));
    let is_builtin = matches!(function.callee(call), Some(Callee::Symbol(symbol))
        if symbol.as_symbol() == Some(&[name!("llvm.eh.sjlj.setjmp")]));
    CallAttributes::of_function([function.properties(call), declared.unwrap_or_default()])
        .has(name!("returns_twice"))
        || is_builtin
}

/// The behaviour that the attributes of a call and of its callee promise; `None` if they promise nothing.
pub(super) fn promised(function: &Function, call: Op) -> Option<Behaviour> {
    if !function.name(call).starts_with("ll.") {
        return None;
    }
    let own = function.properties(call);
    let intrinsic = match function.callee(call)? {
        Callee::Symbol(symbol) => Intrinsic::named(symbol.as_symbol()?.last()?.bytes()),
        Callee::Value(value) => match function.constant(value).and_then(Attr::as_tagged) {
            Some(("asm", [_, _, keywords @ ..])) if keywords.contains(&name!("sideeffect").into()) => {
                return None;
            }
            _ => None,
        },
    };
    if !matches!(intrinsic, Some(Intrinsic::Assume | Intrinsic::Hint | Intrinsic::Guard))
        && !has_only_inert_bundles(own)
    {
        return None;
    }
    match intrinsic {
        Some(Intrinsic::Arithmetic) if is_strict(function, call) => {
            Some(Behaviour { effects: floating_point_environment().collect(), ..Behaviour::default() })
        }
        Some(intrinsic) => intrinsic_behaviour(intrinsic, function, call),
        None => from_attributes(function, call, [own, function.callee_properties(call).unwrap_or_default()]),
    }
}

/// What the attributes of a call as a whole, of its callee and of its caller come to.
#[derive(Clone, Copy)]
struct Promises {
    memory: MemoryEffects,
    returns: bool,
    returns_twice: bool,
    is_strict: bool,
    is_fence: bool,
}

impl Promises {
    /// A module has few sets of attributes, and many calls.
    fn of(attributes: CallAttributes, caller: Attributes) -> Self {
        thread_local!(static KNOWN: RefCell<FxHashMap<[Dictionary; 3], Promises>> = RefCell::default());
        let key = [attributes.0[0].0, attributes.0[1].0, caller.0];
        KNOWN.with_borrow_mut(|known| *known.entry(key).or_insert_with(|| Self::read(attributes, caller)))
    }

    fn read(attributes: CallAttributes, caller: Attributes) -> Self {
        let mut memory = attributes.memory();
        // A coroutine may resume on another thread, where even a pure function of thread-local state differs.
        if caller.has("presplitcoroutine") {
            memory.other |= ModRef::READ;
        }
        // LLVM counts an atomic or volatile access as a write, so only what writes can synchronise.
        let writes = (memory.arguments | memory.inaccessible | memory.other).contains(ModRef::WRITE);
        Self {
            memory,
            returns: attributes.has("nounwind")
                && attributes.has("willreturn")
                && !attributes.has("noreturn"),
            returns_twice: attributes.has("returns_twice"),
            is_strict: attributes.has("strictfp") || caller.has("strictfp"),
            is_fence: attributes.has("convergent")
                || attributes.has("nomerge")
                || writes && !attributes.has("nosync"),
        }
    }
}

fn from_attributes(function: &Function, call: Op, properties: [Dictionary; 2]) -> Option<Behaviour> {
    let caller = Attributes::of_function(function.properties(function.root()));
    let Promises { memory, returns, returns_twice, is_strict, is_fence } =
        Promises::of(CallAttributes::of_function(properties), caller);
    let is_token =
        |&result: &Value| matches!(function.type_of(result).kind(), TypeKind::Opaque { text: "token", .. });
    if returns_twice || function.results(call).iter().any(is_token) {
        return None;
    }
    let mut behaviour = Behaviour { may_not_return: !returns, ..Behaviour::default() };
    if memory.other.is_all() {
        behaviour.effects.push(Effect::new(EffectKind::Unknown, None));
    } else {
        behaviour.effects.extend(effects(memory.other, None));
        behaviour.effects.extend(effects(memory.inaccessible, None).map(inaccessible));
        if is_strict {
            behaviour.effects.extend(floating_point_environment());
        }
        if is_fence {
            behaviour.effects.push(Effect::new(EffectKind::Fence, None));
        }
    }
    add_arguments(function, call, properties, memory.arguments, &mut behaviour)?;
    Some(behaviour)
}

/// Adds the effects on what the pointer arguments point to, and notes those that are only borrowed.
fn add_arguments(
    function: &Function,
    call: Op,
    properties: [Dictionary; 2],
    allowed: ModRef,
    behaviour: &mut Behaviour,
) -> Option<()> {
    let (operands, range) = (function.operands(call), function.argument_range(call));
    let mut captured = smallvec::SmallVec::<[Value; 8]>::new();
    for (index, &argument) in operands[range.clone()].iter().enumerate() {
        if !function.type_of(argument).element().is_buffer() {
            continue;
        }
        let attributes = CallAttributes::of_argument(properties, index);
        if attributes.has(name!("inalloca")) || attributes.has(name!("preallocated")) {
            return None;
        }
        // The call itself copies what is passed by value, and the callee sees only the copy.
        let is_copied = attributes.has(name!("byval"));
        let access = if is_copied { ModRef::READ } else { allowed & attributes.access() };
        for effect in effects(access, Some(argument)) {
            behaviour.effects.push(effect);
        }
        if is_copied || attributes.captures_nothing() {
            behaviour.borrowed.push(argument);
        } else {
            captured.push(argument);
        }
    }
    if !behaviour.borrowed.is_empty() {
        captured.extend(operands[..range.start].iter().chain(&operands[range.end..]).copied());
        captured.sort_unstable();
        behaviour.borrowed.retain(|argument| captured.binary_search(argument).is_err());
    }
    Some(())
}
