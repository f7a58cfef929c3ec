//! A whole input file.

use std::sync::OnceLock;

use rayon::prelude::*;

use crate::{Body, BodyBuf, Dictionary, NewOp, Op, Symbols, Traits};

/// The kind of text that a module was read from, and is printed as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// MLIR.
    Mlir,
    /// LLVM IR, held as operations of the `ll` dialect.
    Llvm,
}

/// A state of one module, to which no edit leads back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Revision {
    top: u64,
    functions: u64,
}

/// The top level of a file, and its functions.
///
/// A function that is not inside another one has a body of its own, whose root is the function itself. At
/// the top level, which includes nested modules, an [outlined](crate::Body::is_outlined) operation without
/// regions declares it. The root is the truth, and the declaration mirrors it.
pub struct Module {
    /// Its format.
    pub format: Format,
    /// What the file holds besides operations, such as MLIR's resources. Only its format's code reads this.
    pub extras: Dictionary,
    top: Box<BodyBuf>,
    /// Indexed by declaration. Boxed, because plugins keep pointers to a body's tables.
    functions: Vec<Option<Box<BodyBuf>>>,
    symbols: OnceLock<Symbols>,
}

impl Clone for Module {
    fn clone(&self) -> Self {
        Self { top: self.top.clone(), functions: self.functions.clone(), symbols: OnceLock::new(), ..*self }
    }
}

impl Module {
    /// A module with this top level, and no outlined functions yet.
    pub fn new(format: Format, top: BodyBuf) -> Self {
        Self {
            format,
            extras: Dictionary::EMPTY,
            top: Box::new(top),
            functions: Vec::new(),
            symbols: OnceLock::new(),
        }
    }

    /// The top level.
    #[inline]
    pub fn top(&self) -> &BodyBuf {
        &self.top
    }

    /// The top level, to edit.
    pub fn top_mut(&mut self) -> &mut BodyBuf {
        self.symbols.take();
        &mut self.top
    }

    /// The top level, for an edit that changes no symbol, or that keeps [`Self::symbols`] up to date through
    /// [`Self::reindex`].
    pub fn top_beside_symbols(&mut self) -> &mut BodyBuf {
        &mut self.top
    }

    /// Applies [`Symbols::insert`] or [`Symbols::remove`] to operations of the top level.
    pub fn reindex(&mut self, ops: &[Op], update: fn(&mut Symbols, &Body, Op)) {
        if let Some(symbols) = self.symbols.get_mut() {
            for &op in ops.iter().filter(|&&op| !self.top.is_erased(op)) {
                update(symbols, &self.top, op);
            }
        }
    }

    /// The symbols of the top level.
    pub fn symbols(&self) -> &Symbols {
        self.symbols.get_or_init(|| Symbols::of(&self.top))
    }

    /// Makes `body`, whose root is a function, the one that `declaration` stands for.
    pub fn attach(&mut self, declaration: Op, body: BodyBuf) {
        self.top.mark_outlined(declaration);
        mirror(self.top_mut(), declaration, &body);
        if self.functions.len() <= declaration.index() {
            self.functions.resize_with(declaration.index() + 1, || None);
        }
        self.functions[declaration.index()] = Some(Box::new(body));
    }

    /// The function that an operation of the top level declares.
    pub fn function(&self, declaration: Op) -> Option<&BodyBuf> {
        self.functions.get(declaration.index())?.as_deref().filter(|_| !self.top.is_erased(declaration))
    }

    /// The same, to edit.
    pub fn function_mut(&mut self, declaration: Op) -> Option<&mut BodyBuf> {
        self.functions
            .get_mut(declaration.index())?
            .as_deref_mut()
            .filter(|_| !self.top.is_erased(declaration))
    }

    /// Every function with its declaration, in the order of the text. Some are only declared: see
    /// [`crate::Body::body_block`].
    pub fn functions(&self) -> impl Iterator<Item = (Op, &BodyBuf)> {
        self.top.walk().filter_map(|op| Some((op, self.function(op)?)))
    }

    /// Runs `work` on every function in parallel, with the top level and its symbols to read. Returns the
    /// results in the order of the text.
    pub fn edit_functions<T: Send>(
        &mut self,
        work: impl Fn(&BodyBuf, &Symbols, Op, &mut BodyBuf) -> T + Sync,
    ) -> Vec<T> {
        let (top, symbols) = (&*self.top, self.symbols.get_or_init(|| Symbols::of(&self.top)));
        let mut bodies: Vec<Option<&mut BodyBuf>> =
            self.functions.iter_mut().map(Option::as_deref_mut).collect();
        let functions: Vec<_> =
            top.walk().filter_map(|op| Some((op, bodies.get_mut(op.index())?.take()?))).collect();
        let length = task_length(functions.len());
        functions
            .into_par_iter()
            .with_max_len(length)
            .map(|(op, body)| work(top, symbols, op, body))
            .collect()
    }

    /// Restores the module's shape after edits: declarations mirror their functions, erased functions are
    /// freed, and functions that were built at the top level get bodies of their own.
    pub fn tidy(&mut self) {
        for (index, slot) in self.functions.iter_mut().enumerate() {
            match slot {
                Some(_) if self.top.is_erased(Op::from_index(index)) => *slot = None,
                Some(body) if body.is_changed() && mirror(&mut self.top, Op::from_index(index), body) => {
                    drop(self.symbols.take())
                }
                _ => {}
            }
        }
        if !self.top.is_changed() {
            return;
        }
        // Kept up to date through edits, it may list repeats out of the order of the text.
        self.symbols.take();
        let root = self.top.root();
        let mut next = self.top.walk().next();
        while let Some(op) = next {
            if self.is_inline_function(op) {
                self.outline(op);
            }
            next = self.top.walk_from(op).nth(1).or_else(|| self.top.following(op, root));
        }
    }

    /// Gives an operation of the top level a body of its own, if it is a function that has none.
    pub fn outline(&mut self, op: Op) {
        if self.is_inline_function(op) {
            let mut body = BodyBuf::new();
            let root = body.copy_ops(Some(&self.top), &[op], &[])[0];
            body.set_root(root);
            self.attach(op, body);
        }
    }

    fn is_inline_function(&self, op: Op) -> bool {
        let top = self.top();
        top.traits(op).contains(Traits::FUNCTION | Traits::ISOLATED)
            && !top.is_outlined(op)
            && op != top.root()
            && top.operands(op).is_empty()
            && top.results(op).is_empty()
    }

    /// Copies operations of the top level, as [`BodyBuf::copy_ops`] does, with the functions that they declare.
    pub fn copy_top_level(&mut self, ops: &[Op], mapping: &[(crate::Value, crate::Value)]) -> Vec<Op> {
        // No block holds the copies yet, so they are no symbols.
        let symbols = std::mem::take(&mut self.symbols);
        let copies = self.top.copy_ops(None, ops, mapping);
        let pairs = ops
            .iter()
            .zip(&copies)
            .flat_map(|(&op, &copy)| self.top.walk_from(op).zip(self.top.walk_from(copy)));
        let functions: Vec<_> =
            pairs.filter_map(|(op, copy)| Some((copy, self.function(op)?.clone()))).collect();
        for (copy, body) in functions {
            self.attach(copy, body);
        }
        self.symbols = symbols;
        copies
    }

    /// Whether anything was edited since [`Self::settle`].
    pub fn is_changed(&self) -> bool {
        self.top.is_changed() || self.functions.iter().flatten().any(|body| body.is_changed())
    }

    /// Its present state.
    pub fn revision(&self) -> Revision {
        // The sum can only fall when a function is erased, which is an edit of the top level.
        Revision {
            top: self.top.revision(),
            functions: self.functions.iter().flatten().map(|body| body.revision()).sum(),
        }
    }

    /// Ends a round of edits in every body.
    pub fn settle(&mut self) {
        self.top.settle();
        for body in self.functions.iter_mut().flatten() {
            body.settle();
        }
    }
}

/// How many of so many functions one parallel task should take. Left to itself, rayon makes so few tasks that one
/// thread is left with the large functions while the others wait.
pub fn task_length(count: usize) -> usize {
    count.div_ceil(32 * rayon::current_num_threads()).max(1)
}

impl BodyBuf {
    /// An operation for the top level that declares this function: see [`Module::attach`].
    pub fn declaration(&self) -> NewOp<'static> {
        let root = self.root();
        NewOp {
            properties: self.properties(root),
            attributes: self.attributes(root),
            origin: self.origin(root),
            ..NewOp::of(self.op_definition(root))
        }
    }
}

/// Makes a declaration say what its function says. Returns whether that changed it.
fn mirror(top: &mut BodyBuf, declaration: Op, function: &BodyBuf) -> bool {
    let truth = function.declaration();
    let differs =
        (top.properties(declaration), top.attributes(declaration)) != (truth.properties, truth.attributes);
    top.set_properties(declaration, truth.properties);
    top.set_attributes(declaration, truth.attributes);
    top.set_origin(declaration, truth.origin);
    differs
}
