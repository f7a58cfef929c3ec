//! What a plugin's `Unit` pointer points to: a body, and how far this phase may see and change things.

use std::cell::RefCell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use dynpass_abi::{self as abi, FunctionVisitor, UseRecord};
use dynpass_ir::graph::Lists;
use dynpass_ir::{BodyBuf, Diagnostic, Format, HandleSet, Module, Op, Revision, Symbols, task_length};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Checked;
use crate::activity::{Activity, Phase};
use crate::analyses::Computed;
use crate::top_level::Request;
use crate::{Context, Graph};

/// What stays the same throughout one run of a pass.
pub(crate) struct Call<'a> {
    pub context: Context<'a>,
    pub format: Format,
    /// Whether the pass leaves `optnone` functions alone.
    pub optimizes: bool,
    pub activity: Activity,
}

/// What a pass has reported, each item with the declaration of the function that it was working on.
#[derive(Default)]
pub(crate) struct Output {
    pub diagnostics: Vec<(Option<Op>, Diagnostic)>,
    pub counters: Vec<(Option<Op>, String, u64)>,
    pub graphs: Vec<(Option<Op>, Graph)>,
    pub requests: Vec<Request>,
    pub fault: Option<(Option<Op>, String)>,
    /// When the pass marked a fixpoint through this very unit: the revision of its function, or of the module.
    pub function_fixpoint: Option<u64>,
    pub module_fixpoint: Option<Revision>,
}

impl Output {
    pub fn append(&mut self, later: Self) {
        self.diagnostics.extend(later.diagnostics);
        self.counters.extend(later.counters);
        self.graphs.extend(later.graphs);
        self.requests.extend(later.requests);
        self.fault = self.fault.take().or(later.fault);
    }
}

#[derive(Clone, Copy)]
enum Reach<'a> {
    /// One function, beside a frozen top level.
    Function { body: *mut BodyBuf, top: &'a BodyBuf, symbols: &'a Symbols },
    /// The top level of a module, or one of its functions, in a phase that runs alone.
    Module { module: *mut Module, body: *mut BodyBuf, lends_functions: bool },
}

/// Results by the index of their analysis, for one revision of a body.
#[derive(Default)]
struct Results {
    revision: (u64, usize),
    known: Vec<(usize, Arc<Computed>)>,
}

/// A body as lent to one callback.
pub(crate) struct Unit<'a> {
    pub(super) call: &'a Call<'a>,
    /// The operation of the top level that declares the body, unless it is the top level.
    pub declaration: Option<Op>,
    pub(super) output: Output,
    /// What the latest call returned pointers into.
    pub(super) returned: Returned,
    /// The uses of a body that cannot change, found at the first request.
    pub(super) frozen_uses: Option<Lists<UseRecord>>,
    /// Whether the latest message was kept, and so takes notes.
    pub(super) is_last_message_kept: bool,
    /// How many numbers the names of its fresh symbols have used up.
    pub(super) fresh_names: usize,
    /// The results that were asked for since the last edit. The units of their analyses share them,
    /// so that what both a pass and an analysis ask for is computed once.
    results: Rc<RefCell<Results>>,
    reach: Reach<'a>,
    is_editable: bool,
    /// The units that were lent from this one. They are owned, but the plugin holds pointers to them.
    lent: FxHashMap<Op, *mut Unit<'a>>,
    borrow: PhantomData<&'a mut Module>,
}

#[derive(Default)]
pub(super) struct Returned {
    pub text: String,
    pub ops: Vec<Op>,
    pub uses: Vec<UseRecord>,
}

impl<'a> Unit<'a> {
    fn new(call: &'a Call<'a>, declaration: Option<Op>, reach: Reach<'a>, is_editable: bool) -> Self {
        let (output, returned, lent) = Default::default();
        Self {
            call,
            declaration,
            output,
            returned,
            frozen_uses: None,
            is_last_message_kept: false,
            fresh_names: 0,
            results: Rc::default(),
            reach,
            is_editable,
            lent,
            borrow: PhantomData,
        }
    }

    /// The unit of the function phase.
    pub fn of_function(
        call: &'a Call<'a>,
        (top, symbols): (&'a BodyBuf, &'a Symbols),
        declaration: Op,
        body: &'a mut BodyBuf,
        is_editable: bool,
    ) -> Self {
        Self::new(call, Some(declaration), Reach::Function { body, top, symbols }, is_editable)
    }

    /// The unit of the top level, through which the first and the last phase also reach the functions.
    pub fn of_module(
        call: &'a Call<'a>,
        module: &'a mut Module,
        lends_functions: bool,
        is_editable: bool,
    ) -> Self {
        let body = std::ptr::from_ref(module.top()).cast_mut();
        Self::new(call, None, Reach::Module { module, body, lends_functions }, is_editable)
    }

    /// Lends the unit to a plugin's callback, and returns what the pass reported through it.
    pub fn lend(mut self, callback: impl FnOnce(*mut abi::Unit)) -> Output {
        callback((&raw mut self).cast());
        let mut lent: Vec<_> = self.lent.drain().collect();
        lent.sort_unstable();
        for (_, unit) in lent {
            // SAFETY: `function` boxed it, and the callback that could use it has returned.
            self.output.append(unsafe { Box::from_raw(unit) }.output);
        }
        self.output
    }

    #[inline]
    pub(super) fn body(&self) -> &BodyBuf {
        let (Reach::Function { body, .. } | Reach::Module { body, .. }) = self.reach;
        // SAFETY: the body is borrowed for `'a`, and a module frees no function until the phase has ended.
        unsafe { &*body }
    }

    pub(super) fn module(&self) -> Option<&Module> {
        // SAFETY: the module is borrowed for `'a`, and only this thread's units use it.
        if let Reach::Module { module, .. } = self.reach { Some(unsafe { &*module }) } else { None }
    }

    pub(super) fn top(&self) -> &BodyBuf {
        match self.reach {
            Reach::Function { top, .. } => top,
            // SAFETY: as in `module`.
            Reach::Module { module, .. } => unsafe { &*module }.top(),
        }
    }

    pub(super) fn symbols(&self) -> &Symbols {
        match self.reach {
            Reach::Function { symbols, .. } => symbols,
            // SAFETY: as in `module`.
            Reach::Module { module, .. } => unsafe { &*module }.symbols(),
        }
    }

    /// The result of the analysis of this name, or `None` after its fault.
    pub(super) fn analysis(&mut self, name: &[u8]) -> Checked<Option<Arc<Computed>>> {
        let Context { analyses, required, .. } = self.call.context;
        let undeclared =
            || format!("the pass does not declare that it requires `{}`", String::from_utf8_lossy(name));
        let index = analyses.find(name, required).ok_or_else(undeclared)?;
        // A new constant is no edit, but a result has no place for it.
        let revision = (self.body().revision(), self.body().value_bound());
        if self.results.borrow().revision != revision {
            self.results.replace(Results { revision, known: Vec::new() });
        }
        if let Some((_, result)) = self.results.borrow().known.iter().find(|(known, _)| *known == index) {
            return Ok(Some(result.clone()));
        }
        let reader = Self {
            results: self.results.clone(),
            ..Self::new(self.call, self.declaration, self.reach, false)
        };
        let (result, output) = analyses.result(
            index,
            reader,
            self.body().is_changed() || self.top().is_changed(),
            self.is_editable,
        );
        self.output.append(output);
        // In the other phases a body can also be edited through another unit.
        if let (Reach::Function { .. }, Some(result)) = (self.reach, &result) {
            self.results.borrow_mut().known.push((index, result.clone()));
        }
        Ok(result)
    }

    pub(super) fn mark_fixpoint(&mut self) {
        match (self.declaration, self.module()) {
            (None, Some(module)) => self.output.module_fixpoint = Some(module.revision()),
            _ => self.output.function_fixpoint = Some(self.body().revision()),
        }
    }

    /// The body, if this phase may change it.
    #[inline]
    pub(super) fn edit(&mut self) -> Checked<&mut BodyBuf> {
        match (&self.reach, self.declaration) {
            _ if !self.is_editable => Err("this pass or phase may only read".to_owned()),
            // SAFETY: an editable body came from a `&'a mut`, and no other thread uses it.
            (&Reach::Function { body, .. }, _) => Ok(unsafe { &mut *body }),
            // SAFETY: as above.
            (&Reach::Module { module, .. }, None) => Ok(unsafe { &mut *module }.top_beside_symbols()),
            (&Reach::Module { module, .. }, Some(op)) => {
                // SAFETY: as above.
                let module = unsafe { &mut *module };
                module.function_mut(op).ok_or_else(|| "the function has been erased".to_owned())
            }
        }
    }

    /// The module, if this is the unit of its top level and may change it.
    pub(super) fn edit_module(&mut self) -> Option<&mut Module> {
        match self.reach {
            Reach::Module { module, .. } if self.is_editable && self.declaration.is_none() => {
                // SAFETY: as in `edit`.
                Some(unsafe { &mut *module })
            }
            _ => None,
        }
    }

    /// The module and this function's declaration, if the phase may change both.
    pub(super) fn edit_declaration(&mut self) -> Option<(&mut Module, Op)> {
        match (self.reach, self.declaration) {
            (Reach::Module { module, .. }, Some(op)) if self.is_editable => {
                // SAFETY: as in `edit`.
                Some((unsafe { &mut *module }, op))
            }
            _ => None,
        }
    }

    /// The body of the unit that something is copied from, unless that is this one.
    ///
    /// # Safety
    /// The pointer must be null, or a unit that is lent to this thread.
    pub(super) unsafe fn other<'b>(&self, source: *mut abi::Unit) -> Checked<Option<&'b BodyBuf>> {
        let source = source.cast::<Self>().cast_const();
        if source.is_null() || std::ptr::eq(source, self) {
            return if source.is_null() { Err("the source is null".to_owned()) } else { Ok(None) };
        }
        // SAFETY: the caller vouches for the unit. Its body outlives this call, which only changes ours.
        let body = unsafe { &*std::ptr::from_ref((*source).body()) };
        Ok((!std::ptr::eq(body, self.body())).then_some(body))
    }

    fn lender(&self) -> Checked<*mut Module> {
        match self.reach {
            Reach::Module { module, lends_functions: true, .. } => Ok(module),
            _ => {
                Err("only the module's unit, in the summary and finish phases, sees other functions"
                    .to_owned())
            }
        }
    }

    pub(super) fn function(&mut self, op: u32) -> Checked<*mut abi::Unit> {
        let (module, op) = (self.lender()?, self.any_op(op)?);
        let Some(body) = self.module().and_then(|module| module.function(op)) else {
            return Ok(std::ptr::null_mut());
        };
        let reach =
            Reach::Module { module, body: std::ptr::from_ref(body).cast_mut(), lends_functions: false };
        let unit = || Box::into_raw(Box::new(Self::new(self.call, Some(op), reach, self.is_editable)));
        Ok(self.lent.entry(op).or_insert_with(unit).cast())
    }

    /// # Safety
    /// The visitor must accept `data` on any thread.
    pub(super) unsafe fn visit_functions(
        &mut self,
        visitor: FunctionVisitor,
        data: *mut c_void,
    ) -> Checked<()> {
        // SAFETY: as in `module`; nothing changes it until the visits have ended.
        let module = unsafe { &*self.lender()? };
        let (top, symbols, call, data) =
            (module.top(), module.symbols(), self.call, data.expose_provenance());
        let functions: Vec<_> =
            module.functions().filter(|(_, body)| body.body_block(body.root()).is_some()).collect();
        let visits = functions.par_iter().with_max_len(task_length(functions.len())).map(|&(op, body)| {
            let reach = Reach::Function { body: std::ptr::from_ref(body).cast_mut(), top, symbols };
            // SAFETY: the caller vouches for the visitor.
            unsafe { Unit::new(call, Some(op), reach, false).visit(op, visitor, data) }
        });
        for output in visits.collect::<Vec<_>>() {
            self.output.append(output);
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::visit_functions`].
    pub(super) unsafe fn edit_functions(
        &mut self,
        ops: &[u32],
        visitor: FunctionVisitor,
        data: *mut c_void,
    ) -> Checked<()> {
        self.lender()?;
        let (mut chosen, call, data) = (HandleSet::new(), self.call, data.expose_provenance());
        for &op in ops {
            chosen.insert(self.op(op)?);
        }
        let module = self.edit_module().ok_or("this pass or phase may only read")?;
        let visits = module.edit_functions(|top, symbols, op, body| {
            let is_visited = chosen.contains(op) && body.body_block(body.root()).is_some();
            // SAFETY: the caller vouches for the visitor.
            is_visited.then(|| unsafe {
                Unit::of_function(call, (top, symbols), op, body, true).visit(op, visitor, data)
            })
        });
        for output in visits.into_iter().flatten() {
            self.output.append(output);
        }
        Ok(())
    }

    /// # Safety
    /// The visitor must accept the data at this address on this thread.
    unsafe fn visit(self, op: Op, visitor: FunctionVisitor, data: usize) -> Output {
        let _noted = self.call.activity.note(Phase::Function, self.top().symbol_name(op));
        // SAFETY: the caller vouches for the visitor, and the unit is lent for this call.
        self.lend(|unit| unsafe { visitor(std::ptr::with_exposed_provenance_mut(data), unit, op.as_u32()) })
    }
}
