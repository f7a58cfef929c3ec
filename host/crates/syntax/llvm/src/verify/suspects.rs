//! Which instructions a round of edits may have broken.
//!
//! The verdict on an instruction depends on itself, on its function's header and on the top level. So after a pass it
//! is enough to check the instructions that were edited, and those that depend on what was edited above them:
//!
//! ```text
//! %b = add i32 %a, 1        gets another operand      that instruction
//! @g                        is erased                 also each that names a symbol
//! !7 = !DILocation(...)     gets another scope        all
//! ```

use dynpass_ir::llvm::DebugNode;
use dynpass_ir::{Attr, BodyBuf, Definition, Dictionary, Op, name};

use crate::opcode::Opcode;
use crate::properties::{list_of, numbers_of};

/// The instructions to check. Each kind includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Suspects {
    Edited,
    NamingSymbols,
    All,
}

impl Suspects {
    /// Those that this round's edits of the top level call for.
    pub fn after(top: &BodyBuf) -> Self {
        if !top.is_changed() {
            return Self::Edited;
        }
        let concerns_all = |op: Op| match (Opcode::of(top, op), top.former_properties(op)) {
            (Some(Opcode::NamedMetadata), _) => true,
            (Some(Opcode::TypeDefinition), former) => former.is_some(),
            (Some(Opcode::Metadata), Some(former)) => {
                top.is_erased(op) || !extends(top.properties(op), former)
            }
            _ => false,
        };
        let mut touched = (0..top.op_bound()).map(Op::from_index).filter(|&op| top.is_touched(op));
        if touched.any(concerns_all) { Self::All } else { Self::NamingSymbols }
    }

    /// Those of one function, whose header may have been edited.
    pub fn in_function(self, body: &BodyBuf) -> Self {
        if body.is_touched(body.root()) { Self::All } else { self }
    }

    #[inline]
    pub fn contain(self, body: &BodyBuf, op: Op) -> bool {
        self == Self::All || body.is_touched(op) || self == Self::NamingSymbols && names_symbol(body, op)
    }
}

fn names_symbol(body: &BodyBuf, op: Op) -> bool {
    let is_symbolic = |&value| matches!(body.definition(value), Definition::Constant(constant) if constant.node().holds_symbol());
    body.operands(op).iter().any(is_symbolic)
        || body.properties(op).node().holds_symbol()
        || body.attributes(op).node().holds_symbol()
}

/// Whether a table of metadata still has all the nodes of its former self, as far as instructions depend on them.
fn extends(table: Dictionary, former: Dictionary) -> bool {
    let [nodes, old_nodes] = [table, former].map(|it| list_of(it, name!("nodes")));
    numbers_of(table, name!("numbers")).take(old_nodes.len()).eq(numbers_of(former, name!("numbers")))
        && nodes.iter().zip(old_nodes).all(|(&new, &old)| new == old || have_same_links(new, old))
}

fn have_same_links(a: Attr, b: Attr) -> bool {
    let links = |node: Attr| {
        let node = DebugNode::of(node)?;
        Some((node.kind, node.is_distinct, ["scope", "inlinedAt", "unit"].map(|field| node.field(field))))
    };
    links(a) == links(b)
}
