//! Private symbols that nothing live mentions.

use dynpass_sdk::{Attr, Body, Callee, Module, Name, Op, SymbolFinder, SymbolMention, Symbols, Traits, name};
use rustc_hash::FxHashMap;

/// A symbol that some operation names.
enum Mention {
    /// A reference, which is resolved in the scope of its user.
    Path(&'static [Name]),
    /// A name in text that we cannot parse, or under a scope that we cannot follow. It may mean any symbol
    /// of that name.
    Loose(Name),
}

/// Collects the mentions in operations, each node once.
#[derive(Default)]
struct Collector {
    finder: SymbolFinder,
    mentions: Vec<Mention>,
}

impl Collector {
    fn add_op(&mut self, body: &Body, op: Op) {
        self.finder.search(body, op, |mention| match mention {
            SymbolMention::Reference(path) => self.mentions.push(Mention::Path(path)),
            SymbolMention::Text(text) => {
                self.mentions.extend(text.split('@').skip(1).map(|rest| Mention::Loose(leading_name(rest))));
            }
        });
        // Assembly may put a prefix before a name: `_` for Mach-O, `.L` or `L_` for a private symbol.
        let words = assembly(body, op).split(|&byte| !byte.is_ascii_alphanumeric() && !b"_.".contains(&byte));
        for word in words.filter(|word| !word.is_empty()) {
            let names =
                ["", "_", ".L", "L_"].iter().filter_map(|prefix| word.strip_prefix(prefix.as_bytes()));
            self.mentions.extend(names.map(|name| Mention::Loose(Name::new(name))));
        }
    }
}

/// The assembly text of a module or a call in LLVM IR.
fn assembly(body: &Body, op: Op) -> &'static [u8] {
    let text = match body.callee(op) {
        Some(Callee::Value(callee)) => match body.constant(callee).and_then(Attr::as_tagged) {
            Some(("asm", &[text, ..])) => Some(text),
            _ => None,
        },
        None if op == body.root() => body.attr(op, name!("asm")),
        _ => None,
    };
    text.and_then(Attr::as_name).map_or(&[], Name::bytes)
}

/// The name at the start of what follows an `@`. One that is quoted is only taken as far as its first
/// escape, or the next `@`; [`Marker::need_loose`] makes up for that.
fn leading_name(text: &str) -> Name {
    let mut parts = match text.strip_prefix('"') {
        Some(quoted) => quoted.split((|letter| letter == '"' || letter == '\\') as fn(char) -> bool),
        None => text
            .split((|letter| !letter.is_ascii_alphanumeric() && !"_$.".contains(letter)) as fn(char) -> bool),
    };
    Name::new(parts.next().unwrap_or_default())
}

/// The part of a name that [`leading_name`] would find, however the name is escaped; `None` if it is all of it.
fn plain_prefix(name: Name) -> Option<Name> {
    let end = name
        .bytes()
        .iter()
        .position(|byte| !byte.is_ascii() || byte.is_ascii_control() || b"\"\\@".contains(byte))?;
    Some(Name::new(&name.bytes()[..end]))
}

fn function_mentions(function: &Body) -> Vec<Mention> {
    let mut collector = Collector::default();
    function.walk_from(function.root()).for_each(|op| collector.add_op(function, op));
    collector.mentions
}

/// Whether nothing outside of the module can name the symbol.
fn is_private(module: &Module, op: Op) -> bool {
    let word = |key: Name| module.attr(op, key).and_then(Attr::as_str);
    let is_in_table = module.parent(op).is_some_and(|parent| module.has(parent, Traits::SYMBOL_TABLE));
    module.has(op, Traits::SYMBOL)
        && module.symbol_name(op).is_some()
        && is_in_table
        && module.results(op).is_empty()
        && match module.is_llvm() {
            // The linker keeps the members of a comdat together, and a program can read through a section.
            true => {
                matches!(word(name!("linkage")), Some("private" | "internal"))
                    && module.attr(op, name!("comdat")).is_none()
                    && word(name!("section")).is_none_or(|section| section == "llvm.metadata")
            }
            false => word(name!("sym_visibility")) == Some("private"),
        }
}

struct Marker<'a> {
    module: &'a Module,
    symbols: Symbols,
    /// The symbols that may go and are not known to be needed, by any name that may mean them.
    candidates: FxHashMap<Name, Vec<Op>>,
    is_live: Vec<bool>,
    pending: Vec<Op>,
}

impl Marker<'_> {
    fn need(&mut self, op: Op) {
        if !std::mem::replace(&mut self.is_live[op.index()], true) {
            self.pending.push(op);
        }
    }

    fn need_loose(&mut self, name: Name) {
        self.candidates.remove(&name).into_iter().flatten().for_each(|op| self.need(op));
    }

    fn follow(&mut self, user: Op, mention: &Mention) {
        let module = self.module;
        match *mention {
            Mention::Loose(name) => self.need_loose(name),
            Mention::Path(path) => {
                // An operation that is a scope itself may mean what it holds, as well as what is beside it.
                let is_plain = !module.has(user, Traits::SYMBOL_TABLE)
                    && module.ancestors(user).all(|scope| module.has(scope, Traits::DESCRIBED));
                match self.symbols.resolve(module, user, path).filter(|_| is_plain) {
                    Some(target) => self.need(target),
                    None => path.iter().for_each(|&name| self.need_loose(name)),
                }
            }
        }
    }
}

/// The symbols that can be erased.
pub fn find_dead(module: &Module) -> Vec<Op> {
    let removable: Vec<Op> =
        module.walk().filter(|&op| is_private(module, op) && module.is_selected(op)).collect();
    if removable.is_empty() {
        return removable;
    }
    let mut marker = Marker {
        module,
        symbols: Symbols::of(module),
        candidates: FxHashMap::default(),
        is_live: vec![false; module.op_bound()],
        pending: Vec::new(),
    };
    let mut is_removable = vec![false; module.op_bound()];
    for (op, name) in removable.iter().filter_map(|&op| Some((op, module.symbol_name(op)?))) {
        is_removable[op.index()] = true;
        [name]
            .into_iter()
            .chain(plain_prefix(name))
            .for_each(|name| marker.candidates.entry(name).or_default().push(op));
    }
    let mut in_functions: FxHashMap<Op, Vec<Mention>> =
        module.map_functions(|function| function_mentions(function)).into_iter().collect();
    marker.need(module.root());
    while let Some(op) = marker.pending.pop() {
        module.parent(op).into_iter().for_each(|parent| marker.need(parent));
        let children = module.child_blocks(op).flat_map(|block| module.ops(block));
        children.filter(|child| !is_removable[child.index()]).for_each(|child| marker.need(child));
        let mut collector = Collector::default();
        collector.add_op(module, op);
        collector
            .mentions
            .iter()
            .chain(&in_functions.remove(&op).unwrap_or_default())
            .for_each(|mention| marker.follow(op, mention));
    }
    let dead: Vec<Op> = removable.into_iter().filter(|op| !marker.is_live[op.index()]).collect();
    dead.iter().for_each(|&op| _ = module.remark(op, "removed a private symbol that nothing uses"));
    dead
}
