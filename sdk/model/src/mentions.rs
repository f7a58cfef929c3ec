//! Finding the symbols that operations name.

use dynpass_abi::{NODE_OPAQUE, NODE_OPAQUE_TYPE, NODE_SYMBOL};
use rustc_hash::FxHashSet;

use crate::node::{self, Node, Parts, cast};
use crate::{Attr, Body, Callee, Definition, Name, Op};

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
    pub fn search(&mut self, body: &Body, op: Op, found: impl FnMut(SymbolMention)) {
        self.search_except(body, op, None, found);
    }

    /// The same, but passes over the reference by which a call names its callee.
    pub fn search_beside_callee(&mut self, body: &Body, call: Op, found: impl FnMut(SymbolMention)) {
        let callee = if let Some(Callee::Symbol(symbol)) = body.callee(call) { Some(symbol) } else { None };
        self.search_except(body, call, callee, found);
    }

    /// Passes over the first property or operand that is `skipped`.
    fn search_except(
        &mut self,
        body: &Body,
        op: Op,
        mut skipped: Option<Attr>,
        mut found: impl FnMut(SymbolMention),
    ) {
        let mut search = |id: u32| {
            node::visit(id, &mut self.seen, Node::holds_symbol, |_, node| match node.parts() {
                Parts { kind: NODE_SYMBOL, children, .. } => found(SymbolMention::Reference(cast(children))),
                Parts { kind: NODE_OPAQUE | NODE_OPAQUE_TYPE, bytes, .. } => {
                    found(SymbolMention::Text(str::from_utf8(bytes).unwrap_or_default()));
                }
                _ => {}
            });
        };
        let constants = body.operands(op).iter().filter_map(|&operand| match body.definition(operand) {
            Definition::Constant(constant) => Some(constant),
            _ => None,
        });
        let properties =
            Some(body.properties(op)).filter(|all| all.node().holds_symbol()).unwrap_or_default();
        for attr in properties.iter().map(|(_, value)| value).chain(constants) {
            if skipped.take_if(|skipped| *skipped == attr).is_none() {
                search(attr.id());
            }
        }
        if !body.attributes(op).is_empty() {
            search(body.attributes(op).id());
        }
        if let Some(location) = body.location(op) {
            search(location.id());
        }
        let arguments = body.child_blocks(op).flat_map(|block| body.arguments(block));
        for &value in body.results(op).iter().chain(arguments) {
            search(body.type_of(value).id());
        }
    }

    /// Makes it report every mention again, as is needed in another scope.
    pub fn reset(&mut self) {
        // Clearing takes as long as the set ever was large.
        if self.seen.capacity() > 64 { self.seen = FxHashSet::default() } else { self.seen.clear() }
    }
}
