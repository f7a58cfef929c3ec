//! Which functions a pass may change: those that `only` names, less the `optnone` ones if it optimises.
//!
//! The function phase never sees the others. The phases that hold the whole module must be able to read them,
//! so the host compares them afterwards. Undoing such a change instead could leave half of a rewrite in place,
//! such as a callee's new parameters without its callers' new arguments.

use dynpass_ir::{Body, Dictionary, Format, Module, Op, Value, name};
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::Context;

/// Lists of patterns, from a step and the groups around it. A name must match some pattern of each list.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection(Vec<Vec<WildMatch>>);

impl Selection {
    /// Keeps the names that match one of these patterns, in which `*` is any text and `?` any letter.
    pub fn narrow<'a>(&mut self, patterns: impl IntoIterator<Item = &'a str>) {
        self.0.push(patterns.into_iter().map(WildMatch::new).collect());
    }

    /// The lists, outermost first.
    pub fn lists(&self) -> impl Iterator<Item = Vec<String>> {
        self.0.iter().map(|patterns| patterns.iter().map(WildMatch::to_string).collect())
    }

    /// Whether it leaves nothing out.
    pub fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it holds the symbol of this name.
    pub fn contains(&self, name: &[u8]) -> bool {
        let matches = |pattern: &WildMatch| pattern.matches(&String::from_utf8_lossy(name));
        self.0.iter().all(|patterns| patterns.iter().any(matches))
    }
}

/// Why a pass must leave an operation of the top level alone.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exemption {
    Only,
    OptNone,
}

/// Whether a function asks not to be optimised, in LLVM IR or in MLIR's `llvm` dialect.
fn is_optnone(top: &Body, op: Op) -> bool {
    let properties = top.properties(op);
    let attributes = properties.get(name!("fn_attrs")).and_then(|attributes| attributes.as_dictionary());
    attributes.is_some_and(|attributes| attributes.get(name!("optnone")).is_some())
        || properties.get(name!("optimize_none")).is_some()
}

pub(crate) fn exemption(context: &Context, optimizes: bool, top: &Body, op: Op) -> Option<Exemption> {
    let selection = context.selection;
    if !selection.is_everything() && !top.symbol_name(op).is_some_and(|name| selection.contains(name.bytes()))
    {
        Some(Exemption::Only)
    } else if optimizes && top.is_outlined(op) && is_optnone(top, op) {
        Some(Exemption::OptNone)
    } else {
        None
    }
}

/// An operation of the top level, as it must stay.
pub(crate) struct Guarded {
    op: Op,
    exemption: Exemption,
    state: (Dictionary, Dictionary, Vec<Value>),
}

fn state(top: &Body, op: Op) -> (Dictionary, Dictionary, Vec<Value>) {
    (top.properties(op), top.attributes(op), top.operands(op).to_vec())
}

/// What the pass may not change. It may always add to the top level.
pub(crate) fn guard(context: &Context, optimizes: bool, module: &Module) -> Vec<Guarded> {
    let top = module.top();
    // A new global must be able to join `llvm.used`, `llvm.global_ctors` and the named metadata.
    let is_registry = |op| {
        module.format == Format::Llvm
            && top.symbol_name(op).is_none_or(|name| name.bytes().starts_with(b"llvm."))
    };
    let is_in_selected = |op| top.ancestors(op).any(|outer| exemption(context, false, top, outer).is_none());
    let guarded = top.walk().filter_map(|op| {
        let exemption = exemption(context, optimizes, top, op)?;
        let is_free =
            exemption == Exemption::Only && (op == top.root() || is_registry(op) || is_in_selected(op));
        (!is_free).then(|| Guarded { op, exemption, state: state(top, op) })
    });
    guarded.collect()
}

impl Guarded {
    /// What the pass did to it, to follow the pass's name.
    pub fn breach(&self, module: &Module) -> Option<String> {
        let (top, op) = (module.top(), self.op);
        let verb = if top.is_erased(op) {
            "erased"
        } else if module.function(op).is_some_and(|body| body.is_changed()) || state(top, op) != self.state {
            "changed"
        } else {
            return None;
        };
        let name = top.symbol_name(op).map_or(format!("a '{}'", top.name(op)), |name| format!("@{name}"));
        let reason = match self.exemption {
            Exemption::Only => "which `only` leaves out",
            Exemption::OptNone => "which is `optnone`",
        };
        Some(format!("{verb} {name}, {reason}; a pass must ask `is_selected` first"))
    }
}

#[cfg(test)]
mod tests {
    use super::Selection;

    fn matches(pattern: &str, name: &str) -> bool {
        let mut selection = Selection::default();
        selection.narrow([pattern]);
        selection.contains(name.as_bytes())
    }

    #[test]
    fn patterns_match_whole_names() {
        for (pattern, name) in
            [("kernel_*", "kernel_"), ("*a*b", "xaabab"), ("f?", "f1"), ("*", ""), ("-[A b]", "-[A b]")]
        {
            assert!(matches(pattern, name), "{pattern} should match {name}");
        }
        for (pattern, name) in [("kernel", "kernel_1"), ("*a", "ab"), ("f?", "f"), ("", "f")] {
            assert!(!matches(pattern, name), "{pattern} should not match {name}");
        }
    }
}
