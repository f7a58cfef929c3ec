//! The verifier: structure first, then values, then each operation's own rules.

mod structure;
mod values;

use std::cell::OnceCell;

use rayon::prelude::*;

use crate::{Attr, Body, BodyBuf, Diagnostic, Format, Module, Op, Symbols, Traits, task_length};

/// The bodies that are worth a task of their own.
const MIN_TASK_LENGTH: usize = 3;

/// A body, with what is needed to look up the symbols that it uses.
pub struct Scope<'a> {
    /// The body.
    pub body: &'a BodyBuf,
    /// The module's top level, which may be the same body.
    pub top: &'a BodyBuf,
    /// The operation of the top level that declares the body; `None` for the top level itself.
    pub declaration: Option<Op>,
    /// Whether the body was valid before this round of edits, so that what depends on an operation alone still holds
    /// unless it [is touched](BodyBuf::is_touched).
    pub was_valid: bool,
    symbols: &'a Symbols,
    local_symbols: OnceCell<Symbols>,
}

impl<'a> Scope<'a> {
    /// The scope of a function, or of the top level, whose `symbols` these are.
    pub fn new(top: &'a BodyBuf, symbols: &'a Symbols, function: Option<(Op, &'a BodyBuf)>) -> Self {
        let (declaration, body) = function.map_or((None, top), |(op, body)| (Some(op), body));
        Self { body, top, declaration, was_valid: false, symbols, local_symbols: OnceCell::new() }
    }

    fn local_symbols(&self) -> &Symbols {
        if self.declaration.is_some() {
            self.local_symbols.get_or_init(|| Symbols::of(self.body))
        } else {
            self.symbols
        }
    }

    /// The operation that a symbol reference on `user` names, and the body that holds it.
    pub fn resolve(&self, user: Op, symbol: Attr) -> Option<(&'a Body, Op)> {
        let path = symbol.as_symbol()?;
        let may_hold_symbols =
            |op| self.body.has(op, Traits::SYMBOL_TABLE) || !self.body.has(op, Traits::DESCRIBED);
        if self.declaration.is_none() || self.body.ancestors(user).any(may_hold_symbols) {
            let found = self.local_symbols().resolve(self.body, user, path);
            if found.is_some() || self.body.ancestors(user).any(|op| self.body.has(op, Traits::SYMBOL_TABLE))
            {
                return found.map(|op| (&**self.body, op));
            }
        }
        self.symbols.resolve(self.top, self.declaration?, path).map(|op| (&**self.top, op))
    }

    /// The same, for a symbol of the top level. It needs no index of the function's own symbols.
    pub fn resolve_at_top_level(&self, user: Op, symbol: Attr) -> Option<Op> {
        let path = symbol.as_symbol()?;
        let Some(declaration) = self.declaration else { return self.symbols.resolve(self.top, user, path) };
        let is_shadowed = self.body.ancestors(user).any(|op| self.body.has(op, Traits::SYMBOL_TABLE));
        self.symbols.resolve(self.top, declaration, path).filter(|_| !is_shadowed)
    }

    fn verify(&self, format: Format) -> Result<(), Diagnostic> {
        let body = self.body;
        let outer_depth = self.declaration.map_or(0, |op| self.top.ancestors(op).count() as u32);
        let shape = structure::check(body, outer_depth)?;
        if !self.was_valid || body.is_changed() {
            values::check(body, &shape, format)?;
        }
        if shape.has_symbol_tables {
            structure::check_symbols(body, self.local_symbols())?;
        }
        // A declaration is checked as the root of its own body.
        shape
            .ops
            .iter()
            .filter(|&&op| !body.is_outlined(op))
            .try_for_each(|&op| body.op_definition(op).rules().map_or(Ok(()), |rules| rules.verify(self, op)))
    }
}

/// The first fault in the text's order, with the declaration of the function that holds it.
type Fault = (Option<Op>, Diagnostic);

/// Checks the whole module, or what this round of edits may have broken in one that `was_valid`.
///
/// Each parallel task gets further rules from `rules`. They see a body that has passed all others, as has the top
/// level, while it is still in the cache.
pub fn verify_with<R: FnMut(Option<Op>, &BodyBuf) -> Result<(), Diagnostic>>(
    module: &Module,
    was_valid: bool,
    rules: impl Fn() -> R + Sync,
) -> Result<(), Fault> {
    let (top, symbols) = (module.top(), module.symbols());
    // A change at the top level may have removed or retyped what any function calls.
    let is_suspect = |body: &BodyBuf| !was_valid || top.is_changed() || body.is_changed();
    let check = |function: Option<(Op, &BodyBuf)>| {
        Scope { was_valid, ..Scope::new(top, symbols, function) }.verify(module.format)
    };
    if is_suspect(top) {
        check(None).map_err(|diagnostic| (None, diagnostic))?;
    }
    let functions = module.functions().filter(|(_, body)| is_suspect(body)).map(Some);
    let bodies: Vec<_> = is_suspect(top).then_some(None).into_iter().chain(functions).collect();
    let first_fault = |bodies: &[Option<(Op, &BodyBuf)>]| {
        let mut rules = rules();
        bodies.iter().find_map(|&function| {
            let verdict = match function {
                Some((op, body)) => check(function).and_then(|()| rules(Some(op), body)),
                None => rules(None, top),
            };
            Some((function.map(|(op, _)| op), verdict.err()?))
        })
    };
    let length = task_length(bodies.len()).max(MIN_TASK_LENGTH);
    bodies.par_chunks(length).with_max_len(1).find_map_first(first_fault).map_or(Ok(()), Err)
}

/// Checks the whole module, functions in parallel, and returns its first fault.
pub fn verify(module: &Module) -> Result<(), Diagnostic> {
    verify_with(module, false, || |_, _: &BodyBuf| Ok(())).map_err(|(_, diagnostic)| diagnostic)
}
