//! Exceptions: where pads stand, which edges reach them, and where an invoke's result exists.

use dynpass_ir::{Block, Body, Diagnostic, Dominance, Op, Traits, Value, name};
use rustc_hash::FxHashMap;

use super::{Verdict, blame, require};
use crate::flow::predecessors;
use crate::opcode::Opcode::{self, *};

fn is_pad(opcode: Opcode) -> bool {
    matches!(opcode, LandingPad | CatchSwitch | CatchPad | CleanupPad)
}

pub(super) fn concerns_exceptions(opcode: Opcode) -> bool {
    is_pad(opcode) || matches!(opcode, Invoke | Resume | CatchRet | CleanupRet)
}

struct Flow<'a> {
    body: &'a Body,
    /// The pad that each block starts with, if it has one.
    pads: FxHashMap<Block, (Op, Opcode)>,
}

/// Checks a function whose instructions have each passed.
pub(super) fn check(body: &Body) -> Result<(), Diagnostic> {
    let pad = |block| {
        let first = body.ops(block).find(|&op| !body.has(op, Traits::PHI | Traits::DEBUG))?;
        Some((block, (first, Opcode::of(body, first).filter(|&opcode| is_pad(opcode))?)))
    };
    let flow = Flow { body, pads: body.child_blocks(body.root()).filter_map(pad).collect() };
    let mut invokes = Vec::new();
    for op in body.walk().filter(|&op| body.has(op, Traits::TERMINATOR | Traits::PINNED)) {
        let Some(opcode) = Opcode::of(body, op) else { continue };
        blame(body, op, flow.placement(op, opcode).and_then(|()| flow.edges(op, opcode)))?;
        if opcode == Invoke && !body.results(op).is_empty() {
            invokes.push(op);
        }
    }
    if invokes.is_empty() { Ok(()) } else { check_results(body, &invokes) }
}

impl Flow<'_> {
    fn placement(&self, op: Op, opcode: Opcode) -> Verdict {
        let body = self.body;
        if is_pad(opcode) || opcode == Resume {
            require!(
                body.properties(body.root()).get(name!("personality")).is_some(),
                "needs a function with a personality"
            );
        }
        if is_pad(opcode) {
            let is_first = body
                .block_of(op)
                .is_some_and(|block| !body.is_entry(block) && self.pads.get(&block) == Some(&(op, opcode)));
            require!(is_first, "must be the first after the phis, in a block that is not the entry");
        }
        let token = body
            .operands(op)
            .first()
            .and_then(|&token| body.defining_op(token))
            .and_then(|op| Opcode::of(body, op));
        let (fits, wanted) = match opcode {
            CatchPad => (token == Some(CatchSwitch), "a catchswitch"),
            CatchRet => (token == Some(CatchPad), "a catchpad"),
            CleanupRet => (token == Some(CleanupPad), "a cleanuppad"),
            CatchSwitch | CleanupPad => {
                (matches!(token, None | Some(CatchPad | CleanupPad)), "'none', a catchpad or a cleanuppad")
            }
            _ => return Ok(()),
        };
        require!(fits, "needs the token of {wanted}");
        Ok(())
    }

    fn edges(&self, op: Op, opcode: Opcode) -> Verdict {
        let successors = self.body.successors(op);
        let handlers = match opcode {
            CatchSwitch => successors
                .len()
                .saturating_sub(self.body.properties(op).get(name!("unwinds")).is_some().into()),
            _ => 0,
        };
        require!(opcode != CatchSwitch || handlers > 0, "needs a handler");
        require!(opcode != CleanupRet || successors.len() <= 1, "can unwind to only one block");
        for (index, target) in successors.iter().enumerate() {
            match (opcode, self.pads.get(target).map(|&(_, pad)| pad)) {
                (CatchSwitch, pad) if index < handlers => {
                    require!(pad == Some(CatchPad), "needs a catchpad in each handler")
                }
                (CatchSwitch | CleanupRet, pad) => {
                    require!(
                        matches!(pad, Some(CatchSwitch | CleanupPad)),
                        "must unwind to a catchswitch or a cleanuppad"
                    );
                }
                (Invoke, pad) if index == 1 => {
                    require!(
                        pad.is_some_and(|pad| pad != CatchPad),
                        "must unwind to a landingpad, a catchswitch or a cleanuppad"
                    );
                }
                (_, pad) => require!(pad.is_none(), "branches to a pad, which only unwinding may reach"),
            }
        }
        Ok(())
    }
}

/// Checks that the result of each invoke is used only where control has passed its normal edge.
fn check_results(body: &Body, invokes: &[Op]) -> Result<(), Diagnostic> {
    let dominance = Dominance::of(body);
    let predecessors = predecessors(body);
    // The edge of each result, and whether it is the only way into its target.
    let edge = |&op: &Op| {
        let (from, &to) = (body.block_of(op)?, body.successors(op).first()?);
        let is_only = predecessors
            .of(to.as_u32())
            .iter()
            .all(|&other| other == from || dominance.block_dominates(to, other));
        Some((body.result(op), (from, to, is_only)))
    };
    let edges: FxHashMap<Value, (Block, Block, bool)> = invokes.iter().filter_map(edge).collect();
    for block in body.child_blocks(body.root()) {
        for op in body.ops(block).filter(|&op| !body.has(op, Traits::DEBUG)) {
            for (index, operand) in body.operands(op).iter().enumerate() {
                let Some(&(from, to, is_only)) = edges.get(operand) else { continue };
                let incoming = body.successors(op).get(index).copied().filter(|_| body.has(op, Traits::PHI));
                let place = incoming.unwrap_or(block);
                let exists = !dominance.is_reachable(place)
                    || incoming == Some(from) && block == to
                    || is_only && dominance.block_dominates(to, place);
                if !exists {
                    return blame(
                        body,
                        op,
                        Err("uses an invoke's result where the call may not have returned".to_owned()),
                    );
                }
            }
        }
    }
    Ok(())
}
