//! What an operation does besides computing its results, and which values share storage.

use dynpass_abi as abi;

use crate::{Body, Name, Op, ShortList, Traits, TypeKind, Value};

/// A kind of effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EffectKind {
    /// Anything at all.
    Unknown,
    /// Reads the target.
    Read,
    /// Writes the target.
    Write,
    /// Makes the target, distinct from everything that exists.
    Allocate,
    /// Ends the target's life.
    Free,
    /// Orders accesses against other threads.
    Fence,
}

/// One effect of one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Effect {
    /// What happens.
    pub kind: EffectKind,
    /// The operand or result to which it happens; `None` for anything in the resource.
    pub target: Option<Value>,
    /// The state that is touched; `None` for memory. Distinct resources never overlap.
    pub resource: Option<Name>,
}

impl Effect {
    /// An effect on memory.
    pub const fn new(kind: EffectKind, target: Option<Value>) -> Self {
        Self { kind, target, resource: None }
    }

    /// The same effect on another resource.
    #[must_use]
    pub const fn in_resource(self, resource: Name) -> Self {
        Self { resource: Some(resource), ..self }
    }
}

/// How a view relates to what it views.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ViewKind {
    /// Some part of the storage, indexed in some other way.
    Part,
    /// The same storage at the same indices.
    Same,
    /// This source, or that of another view with the same result.
    Choice,
}

/// A result that shares storage with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct View {
    /// How the two relate.
    pub kind: ViewKind,
    /// The result.
    pub result: Value,
    /// The operand.
    pub source: Value,
}

impl Body {
    /// Whether the operation's kind is known to have no effect, nor regions that may have one.
    #[inline]
    pub fn is_always_pure(&self, op: Op) -> bool {
        let description = self.description(op);
        let telling = Traits::KNOWN_EFFECTS | Traits::RECURSIVE_EFFECTS | Traits::MAY_NOT_END;
        description.traits() & telling == Traits::KNOWN_EFFECTS && description.effect_records().len() == 0
    }

    /// The effects that the operation's description gives it, without those of its regions or its callee.
    /// An operation that declares none has one [`EffectKind::Unknown`].
    pub fn effects(&self, op: Op) -> ShortList<Effect> {
        let mut effects = ShortList::new();
        if !self.has(op, Traits::KNOWN_EFFECTS) {
            effects.push(Effect::new(EffectKind::Unknown, None));
        }
        for record in self.description(op).effect_records() {
            let property = || self.properties(op).get(Name::from_id(record.property));
            let is_zero = || property().is_none_or(|value| value.as_integer() == Some(0));
            match record.condition {
                abi::WHEN_PRESENT if property().is_none() => continue,
                abi::WHEN_ABSENT if property().is_some() => continue,
                abi::WHEN_NONZERO if is_zero() => continue,
                abi::WHEN_ZERO if !is_zero() => continue,
                _ => {}
            }
            let kind = match record.kind {
                abi::EFFECT_READ => EffectKind::Read,
                abi::EFFECT_WRITE => EffectKind::Write,
                abi::EFFECT_ALLOCATE => EffectKind::Allocate,
                abi::EFFECT_FREE => EffectKind::Free,
                abi::EFFECT_FENCE => EffectKind::Fence,
                _ => EffectKind::Unknown,
            };
            let resource = (record.resource != abi::NONE).then(|| Name::from_id(record.resource));
            let targets = match record.target {
                abi::TARGET_OPERANDS => &self.operands(op)[self.operand_range(op, record.group as usize)],
                abi::TARGET_RESULTS => &self.results(op)[self.result_range(op, record.group as usize)],
                _ => {
                    effects.push(Effect { kind, target: None, resource });
                    continue;
                }
            };
            let applies =
                |target: &&Value| record.condition != abi::WHEN_BUFFER || self.may_be_buffer(**target);
            for &target in targets.iter().filter(applies) {
                effects.push(Effect { kind, target: Some(target), resource });
            }
        }
        effects
    }

    fn may_be_buffer(&self, value: Value) -> bool {
        let ty = self.type_of(value);
        ty.is_buffer() || matches!(ty.kind(), TypeKind::Newer)
    }

    /// The results of the operation that share storage with its operands.
    pub fn views(&self, op: Op) -> ShortList<View> {
        let mut views = ShortList::new();
        for record in self.description(op).view_records() {
            let kind = match record.kind {
                abi::VIEW_SAME => ViewKind::Same,
                abi::VIEW_CHOICE => ViewKind::Choice,
                _ => ViewKind::Part,
            };
            let sources = &self.operands(op)[self.operand_range(op, record.operand as usize)];
            let results = &self.results(op)[self.result_range(op, record.result as usize)];
            let are_paired = kind == ViewKind::Same && results.len() == sources.len();
            for (index, &result) in results.iter().enumerate() {
                let sources = if are_paired { &sources[index..=index] } else { sources };
                for &source in sources {
                    views.push(View { kind, result, source });
                }
            }
        }
        views
    }
}
