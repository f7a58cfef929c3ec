//! Discardable symbols that nothing live mentions.
//!
//! Marking starts at the module and at every symbol that others can name, and follows each mention. Private
//! symbols that only name each other are never reached. The members of a comdat live or die together.
//!
//! ```text
//! func.func @main() { call @used() }
//! func.func private @used()
//! func.func private @ping() { call @pong() }     // both go
//! func.func private @pong() { call @ping() }
//! ```

use dynpass_sdk::semantics::{self, Narrowing};
use dynpass_sdk::{
    Attr, Body, Function, HandleSet, Module, Name, Op, SymbolFinder, SymbolMention, Symbols, Traits,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::assembly;
use crate::signatures::Usage;

/// A symbol that some operation names.
enum Mention {
    /// A reference, which is resolved in the scope of its user.
    Path(&'static [Name]),
    /// A name in text that we cannot parse, or under a scope that we cannot follow. It may mean any symbol
    /// of that name.
    Loose(Name),
    /// A word in assembly, which may mean any symbol with that [key](assembly::key).
    Assembly(&'static [u8]),
}

/// Collects the mentions in operations, each node once.
#[derive(Default)]
struct Collector {
    finder: SymbolFinder,
    mentions: Vec<Mention>,
}

impl Collector {
    /// Forgets all, and takes the mentions of one operation.
    fn restart(&mut self, body: &Body, op: Op) {
        self.finder.reset();
        self.mentions.clear();
        self.add(body, op, false);
    }

    fn add(&mut self, body: &Body, op: Op, skips_callee: bool) {
        let found = |mention| match mention {
            SymbolMention::Reference(path) => self.mentions.push(Mention::Path(path)),
            SymbolMention::Text(text) => {
                self.mentions.extend(text.split('@').skip(1).map(|rest| Mention::Loose(leading_name(rest))));
            }
        };
        if skips_callee {
            self.finder.search_beside_callee(body, op, found);
        } else {
            self.finder.search(body, op, found);
        }
        self.mentions.extend(assembly::keys_named_by(body, op).into_iter().map(Mention::Assembly));
    }
}

/// The name at the start of what follows an `@`. One that is quoted is only taken as far as its first
/// escape, or the next `@`; [`Marker::mark_loose`] makes up for that.
fn leading_name(text: &str) -> Name {
    let name = match text.strip_prefix('"') {
        Some(quoted) => quoted.split(['"', '\\']).next(),
        None => text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_$.".contains(letter)).next(),
    };
    Name::new(name.unwrap_or_default())
}

/// The part of a name that [`leading_name`] would find, however the name is escaped; `None` if it is all of it.
fn plain_prefix(name: Name) -> Option<Name> {
    let end = name
        .bytes()
        .iter()
        .position(|byte| !byte.is_ascii() || byte.is_ascii_control() || b"\"\\@".contains(byte))?;
    Some(Name::new(&name.bytes()[..end]))
}

/// What one function names.
pub struct Scan {
    /// All but `callees`.
    mentions: Vec<Mention>,
    /// What it calls in a way that could follow a change of signature.
    callees: Vec<Op>,
    usage: Usage,
}

impl Scan {
    fn of(function: &Function, may_go: &HandleSet<Op>) -> Self {
        let (mut collector, mut calls, top) = (Collector::default(), Vec::new(), function.top_level());
        let is_described =
            |body: &Body, op| body.ancestors(op).all(|scope| body.has(scope, Traits::DESCRIBED));
        let is_in_plain_scope = is_described(top, function.declaration());
        for op in function.walk_from(function.root()) {
            let callee = function.resolve_callee(op).filter(|&callee| {
                may_go.contains(callee)
                    && is_in_plain_scope
                    && is_described(function, op)
                    && Narrowing::suits_call(function, op, callee)
            });
            calls.extend(callee.map(|callee| (op, callee)));
            collector.add(function, op, callee.is_some());
        }
        let callees = calls.iter().map(|&(_, callee)| callee).collect();
        Self { mentions: collector.mentions, callees, usage: Usage::of(function, calls) }
    }
}

/// The symbols that may go, and what each function names.
pub struct Scans {
    may_go: HandleSet<Op>,
    functions: Vec<(Op, Scan)>,
    /// By declaration: its place in `functions`.
    places: FxHashMap<Op, usize>,
}

impl Scans {
    /// `None` if no symbol may go.
    pub fn of(module: &Module) -> Option<Self> {
        let mut may_go = HandleSet::new();
        may_go.extend(module.walk().filter(|&op| is_discardable(module, op) && module.is_selected(op)));
        if may_go.is_empty() {
            return None;
        }
        let functions = module.map_functions(|function| Scan::of(function, &may_go));
        let places = functions.iter().enumerate().map(|(place, &(op, _))| (op, place)).collect();
        Some(Self { may_go, functions, places })
    }

    /// Looks again at a function that has been edited.
    pub fn rescan(&self, function: &Function) -> Scan {
        Scan::of(function, &self.may_go)
    }

    pub fn update(&mut self, rescans: Vec<(Op, Scan)>) {
        for (function, scan) in rescans {
            self.functions[self.places[&function]].1 = scan;
        }
    }

    /// The live functions, in the order of the text.
    pub fn usages(&self, found: &Found) -> Vec<(Op, &Usage)> {
        self.functions
            .iter()
            .filter(|(op, _)| found.is_live[op.index()])
            .map(|(op, scan)| (*op, &scan.usage))
            .collect()
    }
}

/// Whether the module could do without the symbol.
fn is_discardable(module: &Module, op: Op) -> bool {
    module.has(op, Traits::SYMBOL)
        && module.symbol_name(op).is_some()
        && module.results(op).is_empty()
        && module.parent(op).is_some_and(|parent| module.has(parent, Traits::SYMBOL_TABLE))
        && semantics::is_discardable(module, op)
}

/// What marking has found.
pub struct Found {
    /// The symbols that can be erased.
    pub dead: Vec<Op>,
    is_live: Vec<bool>,
    addressed: HandleSet<Op>,
}

impl Found {
    /// Whether something live does more with a symbol than call it.
    pub fn is_addressed(&self, symbol: Op) -> bool {
        self.addressed.contains(symbol)
    }
}

struct Marker<'a> {
    module: &'a Module,
    symbols: Symbols,
    may_go: &'a HandleSet<Op>,
    /// Made for the first mention that is no plain reference.
    spellings: Option<Spellings>,
    found: Found,
    pending: Vec<Op>,
}

/// The symbols that may go and are not known to be needed.
#[derive(Default)]
struct Spellings {
    /// By any name that may mean them.
    by_name: FxHashMap<Name, Vec<Op>>,
    by_assembly_key: FxHashMap<&'static [u8], Vec<Op>>,
}

impl Spellings {
    fn of(module: &Module, may_go: &HandleSet<Op>) -> Self {
        let mut all = Self::default();
        for op in module.walk().filter(|&op| may_go.contains(op)) {
            let Some(name) = module.symbol_name(op) else { continue };
            all.by_name.entry(name).or_default().push(op);
            if let Some(prefix) = plain_prefix(name) {
                all.by_name.entry(prefix).or_default().push(op);
            }
            all.by_assembly_key.entry(assembly::key(name)).or_default().push(op);
        }
        all
    }
}

impl Marker<'_> {
    fn mark(&mut self, op: Op) {
        if !std::mem::replace(&mut self.found.is_live[op.index()], true) {
            self.pending.push(op);
        }
    }

    fn mark_addressed(&mut self, op: Op) {
        self.found.addressed.insert(op);
        self.mark(op);
    }

    fn spellings(&mut self) -> &mut Spellings {
        self.spellings.get_or_insert_with(|| Spellings::of(self.module, self.may_go))
    }

    fn mark_loose(&mut self, name: Name) {
        for op in self.spellings().by_name.remove(&name).unwrap_or_default() {
            self.mark_addressed(op);
        }
    }

    fn follow(&mut self, user: Op, mention: &Mention) {
        let module = self.module;
        match *mention {
            Mention::Loose(name) => self.mark_loose(name),
            Mention::Assembly(key) => {
                for op in self.spellings().by_assembly_key.remove(key).unwrap_or_default() {
                    self.mark_addressed(op);
                }
            }
            Mention::Path(path) => {
                // An operation that is a scope itself may mean what it holds, as well as what is beside it.
                let is_plain = !module.has(user, Traits::SYMBOL_TABLE)
                    && module.ancestors(user).all(|scope| module.has(scope, Traits::DESCRIBED));
                match self.symbols.resolve(module, user, path).filter(|_| is_plain) {
                    Some(target) => self.mark_addressed(target),
                    None => {
                        for &name in path {
                            self.mark_loose(name);
                        }
                    }
                }
            }
        }
    }
}

/// Marks the symbols that are needed.
pub fn mark(module: &Module, scans: &Scans) -> Found {
    let mut marker = Marker {
        module,
        symbols: Symbols::of(module),
        may_go: &scans.may_go,
        spellings: None,
        found: Found {
            dead: Vec::new(),
            is_live: vec![false; module.op_bound()],
            addressed: HandleSet::new(),
        },
        pending: Vec::new(),
    };
    let removable = || module.walk().filter(|&op| scans.may_go.contains(op));
    let mut comdats: FxHashMap<Attr, Vec<Op>> = FxHashMap::default();
    for op in removable() {
        if let Some(comdat) = semantics::comdat(module, op) {
            comdats.entry(comdat).or_default().push(op);
        }
    }
    marker.mark(module.root());
    let mut collector = Collector::default();
    while let Some(op) = marker.pending.pop() {
        if let Some(parent) = module.parent(op) {
            marker.mark(parent);
        }
        for child in module.child_blocks(op).flat_map(|block| module.ops(block)) {
            if !scans.may_go.contains(child) {
                marker.mark(child);
            }
        }
        // The linker may take another module's copy of the group, so its members keep their signatures too.
        for member in
            semantics::comdat(module, op).and_then(|comdat| comdats.remove(&comdat)).unwrap_or_default()
        {
            marker.mark_addressed(member);
        }
        collector.restart(module, op);
        let scan = scans.places.get(&op).map(|&place| &scans.functions[place].1);
        for mention in collector.mentions.iter().chain(scan.into_iter().flat_map(|scan| &scan.mentions)) {
            marker.follow(op, mention);
        }
        for &callee in scan.into_iter().flat_map(|scan| &scan.callees) {
            marker.mark(callee);
        }
    }
    marker.found.dead = removable().filter(|op| !marker.found.is_live[op.index()]).collect();
    marker.found
}

/// Erases symbols, and the comdats that they leave empty.
pub fn erase(module: &mut Module, dead: &[Op]) {
    let mut emptied = FxHashSet::default();
    for &op in dead {
        module.remark(op, "removed a private symbol that nothing uses");
        emptied.extend(semantics::comdat(module, op));
    }
    module.erase_ops(dead);
    let is_emptied =
        |&op: &Op| semantics::defined_comdat(module, op).is_some_and(|name| emptied.contains(&name));
    let comdats: Vec<Op> = module.walk().filter(is_emptied).collect();
    module.erase_ops(&comdats);
}
