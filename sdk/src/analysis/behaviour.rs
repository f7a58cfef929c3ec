//! What running an operation does, with its callee and its regions taken into account.

use crate::graph::Components;
use crate::{Cfg, Effect, EffectKind, Function, Op, ShortList, Traits, Value};

/// What one operation does, apart from the operations in its regions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Behaviour {
    /// Its effects.
    pub effects: ShortList<Effect>,
    /// Whether control may fail to come out of it in the ordinary way: it may loop, unwind or exit.
    pub may_not_return: bool,
    /// The operands that it only accesses, keeping no reference to them and handing none on.
    pub borrowed: ShortList<Value>,
}

impl Function {
    /// Whether it may hold operations that run. Only the top level of LLVM IR, which just declares, may not.
    pub fn holds_code(&self) -> bool {
        !self.is_llvm() || self.has(self.root(), Traits::FUNCTION)
    }

    /// What the operation does. For a call, that is what its attributes and its callee's promise.
    pub fn behaviour(&self, op: Op) -> Behaviour {
        if self.has(op, Traits::CALL)
            && let Some(behaviour) = super::calls::promised(self, op)
        {
            return behaviour;
        }
        let effects = self.effects(op);
        let is_unknown = effects.iter().any(|effect| effect.kind == EffectKind::Unknown);
        // A value that stands among the operands more often than as a target is also used as data.
        let is_only_target = |effect: &&Effect| {
            let targeted = effects.iter().filter(|other| other == effect).count();
            self.operands(op).iter().filter(|&&operand| Some(operand) == effect.target).count() == targeted
        };
        let mut borrowed = ShortList::new();
        for effect in effects.iter().filter(|effect| !is_unknown && is_only_target(effect)) {
            if let Some(target) = effect.target {
                borrowed.push(target);
            }
        }
        let may_not_return = is_unknown || self.has(op, Traits::MAY_NOT_END) || self.has_cyclic_region(op);
        Behaviour { effects, may_not_return, borrowed }
    }

    /// Whether the operation's regions run only while it does, with no effects but those of their operations
    /// and its own. Any other region may be kept for later, or run on another thread.
    #[inline]
    pub fn runs_regions_in_place(&self, op: Op) -> bool {
        self.traits(op).contains(Traits::KNOWN_EFFECTS | Traits::RECURSIVE_EFFECTS)
    }

    /// Whether they also run on the operation's own thread, one after another.
    #[inline]
    pub fn runs_regions_in_turn(&self, op: Op) -> bool {
        let has_known_control = self.description(op).edge_records().len() != 0;
        has_known_control && self.runs_regions_in_place(op) && !self.has(op, Traits::CONCURRENT)
    }

    /// Whether branches inside one of the operation's own regions form a loop.
    fn has_cyclic_region(&self, op: Op) -> bool {
        self.regions(op).iter().filter(|&&region| self.blocks(region).nth(1).is_some()).any(|&region| {
            let cfg = Cfg::of(self, region);
            let components = Components::new(&cfg.successors, &cfg.predecessors);
            (0..cfg.blocks.len() as u32).any(|node| components.is_on_cycle(node))
        })
    }
}

super::flags::flags! {
    /// The gist of what an operation and all that it runs may do.
    pub struct Conduct {
        /// It reads some state.
        const READS = 1;
        /// It writes, frees or fences, or does something unknown.
        const CHANGES = 2;
        /// It allocates.
        const ALLOCATES = 4;
        /// It may loop, unwind or exit.
        const MAY_NOT_RETURN = 8;
        /// It has a meaning where it stands, as symbols and debug records do.
        const PINNED = 16;
    }
}

impl Conduct {
    /// Whether an operation of this conduct may be erased when its results are unused.
    #[inline]
    pub fn is_removable(self) -> bool {
        !self.intersects(Self::CHANGES | Self::MAY_NOT_RETURN | Self::PINNED)
    }

    /// Whether running it again, on the same operands and state, gives the same results and does nothing else.
    #[inline]
    pub fn is_repeatable(self) -> bool {
        !self.intersects(Self::CHANGES | Self::ALLOCATES | Self::PINNED)
    }

    /// The conduct of the operation itself, apart from the operations in its regions.
    #[inline]
    pub fn of(function: &Function, op: Op) -> Self {
        let is_pinned = function.has(op, Traits::PINNED | Traits::SYMBOL | Traits::DEBUG);
        let mut conduct = if is_pinned { Self::PINNED } else { Self::empty() };
        if function.is_always_pure(op) {
            return conduct;
        }
        let behaviour = function.behaviour(op);
        if behaviour.may_not_return {
            conduct |= Self::MAY_NOT_RETURN;
        }
        for effect in &behaviour.effects[..] {
            conduct |= match effect.kind {
                EffectKind::Read => Self::READS,
                EffectKind::Allocate
                    if effect.target.is_some_and(|target| function.defining_op(target) == Some(op)) =>
                {
                    Self::ALLOCATES
                }
                EffectKind::Unknown => Self::READS | Self::CHANGES | Self::ALLOCATES,
                _ => Self::CHANGES,
            };
        }
        conduct
    }
}

/// The [`Conduct`] of every operation of a function, with that of the operations that it holds.
pub struct Conducts(Vec<Conduct>);

impl Conducts {
    /// Analyses the function.
    pub fn of(function: &Function) -> Self {
        let mut conducts = vec![Conduct::empty(); function.op_bound()];
        for op in function.walk() {
            let own = Conduct::of(function, op);
            conducts[op.index()] |= own;
            if own.is_empty() {
                continue;
            }
            // An ancestor that has these flags already has passed them on.
            for ancestor in function
                .ancestors(op)
                .take_while(|&ancestor| function.has(ancestor, Traits::RECURSIVE_EFFECTS))
            {
                if conducts[ancestor.index()].contains(own) {
                    break;
                }
                conducts[ancestor.index()] |= own;
            }
        }
        Self(conducts)
    }

    /// The conduct of one operation.
    #[inline]
    pub fn get(&self, op: Op) -> Conduct {
        self.0[op.index()]
    }
}
