//! Sparing a pass the work that it has said it is done with.
//!
//! A pass may mark a function as being at its fixpoint. That holds until the function changes, or a symbol that it names
//! does: its declaration, or the digest that an analysis has of it.
//!
//! ```text
//! cse            marks @f, @g and @h
//! reachability   erases the only store in @g, which @f calls
//! cse            runs on @g, which has changed, and on @f, since alias has another digest of @g; not on @h
//! ```
//!
//! A run that would pass over everything is left out whole, with its summaries.

use dynpass_ir::{Body, BodyBuf, Dictionary, Module, Name, Op, Revision, SymbolFinder, SymbolMention};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Context;

/// What one pass, with its options, has marked in one module.
#[derive(Default)]
pub struct Fixpoints {
    /// By declaration: the revision of the body at which it was marked.
    pub(crate) functions: FxHashMap<Op, u64>,
    /// The revision at which the finish phase was marked.
    pub(crate) finish: Option<Revision>,
    /// The revision at which a whole run changed nothing, and left everything marked.
    pub(crate) run: Option<Revision>,
    /// By operation of the top level: what the latest run could see of it.
    seen: Vec<(Dictionary, Dictionary, u64)>,
    /// The symbols of which it saw something else than the run before it.
    news: FxHashSet<Name>,
}

impl Fixpoints {
    /// Starts a run, whose analyses have their summaries.
    pub(crate) fn start(&mut self, module: &Module, context: &Context) {
        let top = module.top();
        let digests = context.analyses.digests(context.required, module);
        let ops = (0..top.op_bound()).map(Op::from_index);
        let seen: Vec<_> =
            ops.map(|op| (top.properties(op), top.attributes(op), digests[op.index()])).collect();
        let is_new = |op: Op| self.seen.get(op.index()) != Some(&seen[op.index()]);
        if is_new(top.root()) {
            self.functions.clear();
        }
        self.news.clear();
        if !self.functions.is_empty() {
            self.news.extend(top.walk().filter(|&op| is_new(op)).filter_map(|op| top.symbol_name(op)));
        }
        self.seen = seen;
    }

    /// Whether the mark of a function still holds.
    pub(crate) fn holds(&self, declaration: Op, body: &BodyBuf) -> bool {
        self.functions.get(&declaration) == Some(&body.revision()) && !self.names_news(body)
    }

    fn names_news(&self, body: &Body) -> bool {
        let mut finder = SymbolFinder::default();
        !self.news.is_empty()
            && body.walk_from(body.root()).any(|op| {
                let mut is_found = false;
                finder.search(body, op, |mention| {
                    is_found |= match mention {
                        SymbolMention::Reference(path) => path.iter().any(|name| self.news.contains(name)),
                        SymbolMention::Text(_) => true,
                    }
                });
                is_found
            })
    }
}
