//! Which definitions the linker may replace, and the named metadata that has a say in that.

use crate::llvm::{LinkageKind, Metadata};
use crate::{Attr, Body, Op, Traits, name, semantics};

/// How far from the end of a module [`Linkage::at_a_glance`] looks. LLVM prints metadata last.
const GLANCE: usize = 256;

/// Tells the definitions that a program is sure to use from those that linking or loading may replace.
#[derive(Clone, Copy, Debug)]
pub struct Linkage {
    /// Whether the module has the flag that `-fsemantic-interposition` sets.
    allows_interposition: bool,
}

impl Linkage {
    /// Reads the flags of a module, given its top level. This may look at every symbol.
    pub fn of(top: &Body) -> Self {
        Self::from_flags(top, &Metadata::named(top, "llvm.module.flags"))
    }

    fn from_flags(top: &Body, flags: &[Attr]) -> Self {
        let metadata = if flags.is_empty() { Metadata::default() } else { Metadata::of(top) };
        let allows = |&flag: &Attr| match metadata.tuple(flag) {
            Some(&[_, key, value]) if key == name!("SemanticInterposition").into() => {
                Metadata::constant(value).and_then(Attr::as_integer) != Some(0)
            }
            _ => false,
        };
        Self { allows_interposition: flags.iter().any(allows) }
    }

    /// The same in constant time, for analyses of one function. Where that is too little, it assumes the worst.
    pub(super) fn at_a_glance(top: &Body) -> Self {
        let mut ops = last_first(top);
        let lists = ops.by_ref().take(GLANCE).filter(|&op| is_named(top, op, "llvm.module.flags"));
        let flags: Vec<Attr> =
            lists.filter_map(|op| top.attr(op, name!("nodes"))?.as_array()).flatten().copied().collect();
        let has_seen_enough = !flags.is_empty() || ops.next().is_none();
        if has_seen_enough { Self::from_flags(top, &flags) } else { Self { allows_interposition: true } }
    }

    /// Whether the program may end up with another definition of a function or a global than the module's. A
    /// global that is only declared counts; a function is judged by its linkage alone.
    pub fn is_replaceable(self, top: &Body, symbol: Op) -> bool {
        let value = top.description(symbol).interface(name!("variable")).and_then(<[_]>::first);
        if value.is_some_and(|&value| top.attr(symbol, value).is_none()) {
            return true;
        }
        match semantics::linkage(top, symbol) {
            Some(LinkageKind::External) => {
                self.allows_interposition && top.attr(symbol, name!("dso_local")).is_none()
            }
            Some(linkage) => !linkage.is_local(),
            None => {
                let has_linkage = [name!("linkage"), name!("llvm.linkage")]
                    .iter()
                    .any(|&key| top.attr(symbol, key).is_some());
                has_linkage || value.is_none() && !top.has(symbol, Traits::FUNCTION)
            }
        }
    }
}

/// The nodes that `!name = !{...}` lists in a module of LLVM IR, given its top level.
pub fn named_metadata(top: &Body, name: &str) -> Vec<Attr> {
    let metadata = Metadata::of(top);
    Metadata::named(top, name).into_iter().filter_map(|node| metadata.node(node)).collect()
}

fn last_first(top: &Body) -> impl Iterator<Item = Op> + '_ {
    top.body_block(top.root()).into_iter().flat_map(|block| top.ops_reversed(block))
}

fn is_named(top: &Body, op: Op, name: &str) -> bool {
    top.is(op, "ll.named_metadata") && top.attr(op, name!("name")).and_then(Attr::as_str) == Some(name)
}
