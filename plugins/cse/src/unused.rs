//! Operations that are trivially dead: nothing uses them, and they do nothing else.

use dynpass_sdk::analysis::Conducts;
use dynpass_sdk::{Function, Op, Traits};

/// The unused operations and, if `is_transitive`, those that only they use.
pub fn find(function: &Function, conducts: &Conducts, is_transitive: bool) -> Vec<Op> {
    // For each operation, the uses of all its results.
    let mut use_counts = vec![0u32; function.op_bound()];
    let definitions = |user: Op| {
        let operands = if function.has(user, Traits::DEBUG) { &[] } else { function.operands(user) };
        operands.iter().filter_map(|&operand| function.defining_op(operand))
    };
    let mut pending: Vec<Op> = Vec::with_capacity(function.op_bound());
    for op in function.walk() {
        definitions(op).for_each(|definition| use_counts[definition.index()] += 1);
        pending.push(op);
    }
    let is_removable = |op: Op| conducts.get(op).is_removable() && !function.has(op, Traits::TERMINATOR);
    pending.retain(|&op| use_counts[op.index()] == 0 && is_removable(op));
    if !is_transitive {
        return pending;
    }

    let (mut unused, mut is_gone) = (Vec::new(), vec![false; function.op_bound()]);
    while let Some(op) = pending.pop() {
        if is_gone[op.index()] {
            continue;
        }
        unused.push(op);
        for inner in
            function.walk_from(op).filter(|inner| !std::mem::replace(&mut is_gone[inner.index()], true))
        {
            for definition in definitions(inner) {
                use_counts[definition.index()] -= 1;
                pending.extend(
                    (use_counts[definition.index()] == 0 && is_removable(definition)).then_some(definition),
                );
            }
        }
    }
    unused
}
