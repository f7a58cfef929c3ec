//! When two operations are equal, and a hash that agrees with that.

use std::hash::BuildHasher;

use dynpass_sdk::{Block, Dictionary, Function, Op, Traits, Value, name};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

pub fn hash(parts: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(parts)
}

/// What the walk has learnt about the operations that it has passed.
pub struct Numbering<'a> {
    function: &'a Function,
    is_llvm: bool,
    /// By value: the equal one that stays.
    leaders: Vec<Value>,
    /// By value: a hash of how it is computed. It does not depend on handles, so equal regions hash alike.
    hashes: Vec<u64>,
    /// By operation: the version of the memory that it reads.
    versions: Vec<u32>,
    is_merged: Vec<bool>,
}

/// For the values and blocks inside one operation, their counterparts inside another.
#[derive(Default)]
struct Counterparts {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl<'a> Numbering<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self {
            function,
            is_llvm: function.is_llvm(),
            leaders: (0..function.value_bound()).map(Value::from_index).collect(),
            hashes: (0..function.value_bound()).map(hash).collect(),
            versions: vec![0; function.op_bound()],
            is_merged: vec![false; function.op_bound()],
        }
    }

    pub fn set_version(&mut self, op: Op, version: u32) {
        self.versions[op.index()] = version;
    }

    /// Gives values hashes that derive from `seed`.
    #[inline]
    pub fn number(&mut self, values: &[Value], seed: u64) {
        values.iter().enumerate().for_each(|(index, value)| self.hashes[value.index()] = hash((seed, index)));
    }

    pub fn merge(&mut self, duplicate: Op, leader: Op) {
        self.is_merged[duplicate.index()] = true;
        for (from, &to) in self.function.results(duplicate).iter().zip(self.function.results(leader)) {
            self.leaders[from.index()] = to;
        }
    }

    /// The properties and attributes that must be equal. In LLVM IR, flags and metadata are intersected instead.
    #[inline]
    fn dictionaries(&self, op: Op) -> (Dictionary, Dictionary) {
        let (properties, flags) = (self.function.properties(op), name!("flags"));
        match self.is_llvm {
            true if properties.get(flags).is_some() => (properties.without(flags), Dictionary::EMPTY),
            true => (properties, Dictionary::EMPTY),
            false => (properties, self.function.attributes(op)),
        }
    }

    /// The hash of an operation whose regions hash to `contents`.
    #[inline]
    pub fn hash_of(&self, op: Op, contents: u64) -> u64 {
        let function = self.function;
        let operands =
            function.operands(op).iter().map(|operand| self.hashes[self.leaders[operand.index()].index()]);
        let operands = match function.has(op, Traits::COMMUTATIVE) {
            true => operands.fold(0, u64::wrapping_add),
            false => operands.fold(0, |so_far, operand| hash((so_far, operand))),
        };
        let types =
            function.results(op).iter().fold(0, |so_far, &result| hash((so_far, function.type_of(result))));
        let block = function.block_of(op).filter(|_| function.has(op, Traits::PHI));
        hash((
            function.description(op),
            self.dictionaries(op),
            self.versions[op.index()],
            operands,
            types,
            block,
            contents,
        ))
    }

    pub fn are_equal(&self, a: Op, b: Op) -> bool {
        let function = self.function;
        if function.has(a, Traits::PHI) && function.block_of(a) != function.block_of(b) {
            return false;
        }
        let mut counterparts = Counterparts::default();
        if function.regions(a).is_empty() {
            return self.are_alike(a, b, &counterparts);
        }
        // Everything is paired first, since a use may come before its definition in the text.
        let mut pairs = vec![(a, b)];
        let mut next = 0;
        while let Some(&(a, b)) = pairs.get(next) {
            next += 1;
            if !self.pair_contents(a, b, &mut pairs, &mut counterparts) {
                return false;
            }
        }
        pairs.iter().all(|&(a, b)| self.are_alike(a, b, &counterparts))
    }

    fn have_equal_types(&self, a: &[Value], b: &[Value]) -> bool {
        a.len() == b.len()
            && a.iter().zip(b).all(|(&a, &b)| self.function.type_of(a) == self.function.type_of(b))
    }

    /// Pairs the blocks and operations directly inside two operations, if they have the same shape.
    fn pair_contents(
        &self,
        a: Op,
        b: Op,
        pairs: &mut Vec<(Op, Op)>,
        counterparts: &mut Counterparts,
    ) -> bool {
        let function = self.function;
        let shape = |op| function.regions(op).iter().map(|&region| function.blocks(region).count());
        let kept = |block| function.ops(block).filter(|op| !self.is_merged[op.index()]);
        shape(a).eq(shape(b))
            && function.child_blocks(a).zip(function.child_blocks(b)).all(|(ours, theirs)| {
                counterparts.blocks.insert(theirs, ours);
                counterparts.values.extend(
                    function.arguments(theirs).iter().copied().zip(function.arguments(ours).iter().copied()),
                );
                for (a, b) in kept(ours).zip(kept(theirs)) {
                    pairs.push((a, b));
                    counterparts
                        .values
                        .extend(function.results(b).iter().copied().zip(function.results(a).iter().copied()));
                }
                kept(ours).count() == kept(theirs).count()
                    && self.have_equal_types(function.arguments(ours), function.arguments(theirs))
            })
    }

    /// Whether two operations are equal, leaving aside what their regions hold.
    fn are_alike(&self, a: Op, b: Op, counterparts: &Counterparts) -> bool {
        let function = self.function;
        let operands = |op: Op| {
            let leaders = function.operands(op).iter().map(|operand| self.leaders[operand.index()]);
            let mut operands: SmallVec<[Value; 4]> =
                leaders.map(|leader| counterparts.values.get(&leader).copied().unwrap_or(leader)).collect();
            if function.has(op, Traits::COMMUTATIVE) {
                operands.sort_unstable();
            }
            operands
        };
        function.description(a) == function.description(b)
            && self.versions[a.index()] == self.versions[b.index()]
            && self.dictionaries(a) == self.dictionaries(b)
            && function.regions(a).len() == function.regions(b).len()
            && self.have_equal_types(function.results(a), function.results(b))
            && operands(a) == operands(b)
            && function.successors(a).iter().eq(function
                .successors(b)
                .iter()
                .map(|block| counterparts.blocks.get(block).unwrap_or(block)))
    }
}
