//! Finding the symbols that operations name.

use dynpass_abi::{NODE_OPAQUE, NODE_OPAQUE_TYPE, NODE_SYMBOL};
use rustc_hash::FxHashSet;

use crate::node::{self, Node, Parts, cast};
use crate::{Body, Definition, Name, Op};

/// A way in which a type or an attribute names symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolMention {
    /// A reference: its names, outermost first.
    Reference(&'static [Name]),
    /// A type or an attribute that is kept as text. Any `@` in it may start a name.
    Text(&'static str),
}

/// Finds the symbols that operations name. It looks at each type and attribute once, so a mention that an
/// earlier operation made is not reported again.
#[derive(Debug, Default)]
pub struct SymbolFinder {
    seen: FxHashSet<u32>,
}

impl SymbolFinder {
    /// Searches the operation's properties, attributes and location, its constant operands, and the types of
    /// its results and of its blocks' arguments. The operations inside it are left out.
    pub fn search(&mut self, body: &Body, op: Op, mut found: impl FnMut(SymbolMention)) {
        let mut search = |id: u32| {
            node::visit(id, &mut self.seen, Node::holds_symbol, |_, node| match node.parts() {
                Parts { kind: NODE_SYMBOL, children, .. } => found(SymbolMention::Reference(cast(children))),
                Parts { kind: NODE_OPAQUE | NODE_OPAQUE_TYPE, bytes, .. } => {
                    found(SymbolMention::Text(str::from_utf8(bytes).unwrap_or_default()));
                }
                _ => {}
            });
        };
        let dictionaries = [body.properties(op), body.attributes(op)];
        dictionaries
            .into_iter()
            .filter(|entries| !entries.is_empty())
            .for_each(|entries| search(entries.id()));
        body.location(op).into_iter().for_each(|location| search(location.id()));
        let arguments = body.child_blocks(op).flat_map(|block| body.arguments(block));
        body.results(op).iter().chain(arguments).for_each(|&value| search(body.type_of(value).id()));
        for &operand in body.operands(op) {
            if let Definition::Constant(constant) = body.definition(operand) {
                search(constant.id());
            }
        }
    }

    /// Makes it report every mention again, as is needed in another scope.
    pub fn reset(&mut self) {
        self.seen.clear();
    }
}
