//! The rules of LLVM IR that neither the structural verifier nor `ll.toml` expresses.

mod annotations;
mod calls;
mod constants;
mod control;
mod debug;
mod globals;
mod instructions;
mod intrinsics;
mod suspects;
mod types;
mod typing;

use std::sync::LazyLock;

use dynpass_ir::{Attr, Body, BodyBuf, Diagnostic, Dictionary, Module, Name, Op, Type, name};
use rustc_hash::{FxHashMap, FxHashSet};

use self::suspects::Suspects;
use crate::opcode::Opcode;
use crate::properties::{numbers_of, text_of, type_of};

/// What is wrong with an operation, worded to follow `'name' op `.
type Verdict = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
use require;

/// What the top level defines.
struct Definitions<'a> {
    module: &'a Module,
    suspects: Suspects,
    structs: FxHashSet<Type>,
    comdats: FxHashSet<&'static [u8]>,
    /// The numbers of the metadata nodes, sorted.
    nodes: Vec<i64>,
    debug: Option<debug::DebugInfo>,
}

impl<'a> Definitions<'a> {
    fn of(module: &'a Module, suspects: Suspects) -> Self {
        let mut all = Self {
            module,
            suspects,
            structs: FxHashSet::default(),
            comdats: FxHashSet::default(),
            nodes: Vec::new(),
            debug: debug::DebugInfo::of(module.top()),
        };
        let top = module.top();
        for op in top.walk() {
            let properties = top.properties(op);
            match Opcode::of(top, op) {
                Some(Opcode::TypeDefinition) => all.structs.extend(type_of(properties)),
                Some(Opcode::Comdat) => all.comdats.extend([text_of(properties, name!("name"))]),
                Some(Opcode::Metadata) => all.nodes.extend(numbers_of(properties, name!("numbers"))),
                _ => {}
            }
        }
        all.nodes.sort_unstable();
        all
    }

    /// The operation that defines a global, and its properties.
    fn global(&self, name: Name) -> Option<(Op, Dictionary)> {
        let top = self.module.top();
        self.module.symbols().get(top.root(), name).map(|op| (op, top.properties(op)))
    }
}

/// Checks bodies, and remembers the interned things that have passed.
struct Checker<'a> {
    definitions: &'a Definitions<'a>,
    /// With whether each has a size.
    types: FxHashMap<Type, bool>,
    constants: FxHashSet<(Type, Attr)>,
    properties: FxHashSet<(Opcode, Dictionary)>,
    attributes: FxHashSet<Dictionary>,
    calls: FxHashSet<calls::CallShape>,
    tuples: FxHashSet<Attr>,
    debug: debug::DebugCache,
    addressed_blocks: FxHashMap<Name, FxHashSet<Attr>>,
}

impl<'a> Checker<'a> {
    fn new(definitions: &'a Definitions<'a>) -> Self {
        Self {
            definitions,
            types: FxHashMap::default(),
            constants: FxHashSet::default(),
            properties: FxHashSet::default(),
            attributes: FxHashSet::default(),
            calls: FxHashSet::default(),
            tuples: FxHashSet::default(),
            debug: debug::DebugCache::default(),
            addressed_blocks: FxHashMap::default(),
        }
    }

    fn body(&mut self, declaration: Option<Op>, body: &BodyBuf) -> Result<(), Diagnostic> {
        if declaration.is_some() {
            let suspects = self.definitions.suspects.in_function(body);
            self.function(body, suspects)?;
            return self.debug_information(body, suspects);
        }
        self.top_level(body)?;
        self.definitions.debug.as_ref().map_or(Ok(()), |debug| debug.check_owners(self.definitions.module))
    }
}

/// Turns a verdict on an operation into a diagnostic.
#[inline]
fn blame(body: &Body, op: Op, verdict: Verdict) -> Result<(), Diagnostic> {
    verdict.map_err(|message| Diagnostic::op_error(body, op, message))
}

/// Checks a module, its structure too, or only what its edits may have broken.
///
/// The first fault in the order of the text comes with the declaration of the function that holds it.
pub fn verify(module: &Module, changed_only: bool) -> Result<(), (Option<Op>, Diagnostic)> {
    let definitions = LazyLock::new(|| {
        Definitions::of(module, if changed_only { Suspects::after(module.top()) } else { Suspects::All })
    });
    dynpass_ir::verify_with(module, changed_only, || {
        let mut checker = Checker::new(&definitions);
        move |declaration, body: &BodyBuf| checker.body(declaration, body)
    })
}
