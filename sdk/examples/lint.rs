//! A lint: a dataflow problem, and a warning. It asks about effects, so it works on MLIR and on LLVM IR.

use std::collections::BTreeSet;

use dynpass_sdk::analysis::{AliasClass, Aliases, Dataflow};
use dynpass_sdk::{Block, Cfg, EffectKind, Function, Op, Pass, Value, pass, plugin};

plugin!("lint");

/// Warns of reads from a buffer that nothing can have written yet.
#[pass(read_only)]
struct UnwrittenRead;

struct Written<'a> {
    function: &'a Function,
    aliases: Aliases,
}

impl Written<'_> {
    /// The private buffers on which the operation itself has this kind of effect.
    fn targets(&self, op: Op, kind: EffectKind) -> impl Iterator<Item = Value> {
        let effects =
            self.function.behaviour(op).effects.into_iter().filter(move |effect| effect.kind == kind);
        effects
            .filter_map(|effect| effect.target)
            .filter(|&target| self.aliases.provenance(target).is_private())
    }

    fn step(&self, op: Op, written: &mut BTreeSet<AliasClass>) {
        let targets = self.function.walk_from(op).flat_map(|inner| self.targets(inner, EffectKind::Write));
        written.extend(targets.map(|target| self.aliases.class(target)));
    }
}

impl Dataflow for Written<'_> {
    /// The buffers that some path to here has written.
    type Fact = BTreeSet<AliasClass>;

    fn boundary(&self) -> Self::Fact {
        BTreeSet::new()
    }

    fn join(&self, known: &mut Self::Fact, arriving: &Self::Fact) -> bool {
        let before = known.len();
        known.extend(arriving);
        known.len() > before
    }

    fn transfer(&self, block: Block, written: &mut Self::Fact) {
        self.function.ops(block).for_each(|op| self.step(op, written));
    }
}

impl Pass for UnwrittenRead {
    fn run(&self, function: &mut Function) {
        let problem = Written { function, aliases: Aliases::of(function) };
        let cfg = Cfg::of(function, function.regions(function.root())[0]);
        for (&block, mut written) in
            cfg.blocks.iter().zip(problem.solve(&cfg)).filter_map(|(block, fact)| Some((block, fact?)))
        {
            for op in function.ops(block) {
                for buffer in problem
                    .targets(op, EffectKind::Read)
                    .filter(|&buffer| !written.contains(&problem.aliases.class(buffer)))
                {
                    function
                        .warning(op, "nothing has written this buffer yet")
                        .note_at(buffer, "it comes from here");
                }
                problem.step(op, &mut written);
            }
        }
    }
}
