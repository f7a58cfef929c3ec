//! The whole module, as the first and the last phase of a pass see it.

use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};

use dynpass_abi::{FunctionVisitor, OpId, Slice, Unit};
use rustc_hash::FxHashMap;

use super::{Function, api, guard, level2};
use crate::toolkit::NewMetadata;
use crate::{Body, Op};

/// The whole module. It dereferences to its top level, where a function is an operation without regions
/// that stands for a body of its own.
///
/// To add a function, build it at the top level with its regions, like any other operation.
pub struct Module(Function, pub(crate) NewMetadata);

impl std::ops::Deref for Module {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.0
    }
}

impl std::ops::DerefMut for Module {
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.0
    }
}

impl Module {
    /// # Safety
    /// The unit must be the module's, and lent to this thread for as long as the result lives.
    pub(crate) unsafe fn new(unit: *mut Unit) -> Self {
        // SAFETY: the caller vouches for the unit.
        Self(unsafe { Function::new(unit, unit) }, NewMetadata::default())
    }

    /// The operations that declare functions, with or without a body, in the order of the text.
    pub fn functions(&self) -> impl Iterator<Item = Op> + '_ {
        self.walk().filter(|&op| self.is_outlined(op))
    }

    /// Whether the pipeline's `only` lets the pass change this operation of the top level.
    pub fn is_selected(&self, op: Op) -> bool {
        call!(self, is_selected(op.as_u32()))
    }

    fn lend(&self, declaration: Op) -> Option<Function> {
        let unit = call!(self, function(declaration.as_u32()));
        // SAFETY: a function's unit is lent for as long as the module's, and callers do not let it escape.
        (!unit.is_null()).then(|| unsafe { Function::new(unit, self.unit) })
    }

    /// The body of the function that an operation declares.
    pub fn function(&self, declaration: Op) -> Option<&Body> {
        // SAFETY: the tables outlive the phase, and only change through `&mut self`.
        self.lend(declaration).map(|function| unsafe { Body::from_raw(function.as_raw()) })
    }

    /// The operation of the top level that a call names directly, in the function that `caller` declares.
    pub fn callee_of(&self, caller: Op, call: Op) -> Option<Op> {
        self.lend(caller)?.resolve_callee(call)
    }

    /// Edits the function that an operation declares.
    pub fn edit_function<T>(&mut self, declaration: Op, edit: impl FnOnce(&mut Function) -> T) -> Option<T> {
        self.lend(declaration).map(|mut function| edit(&mut function))
    }

    /// Reads every function that has a body, in parallel. Returns each declaration with its result, in the
    /// order of the text.
    pub fn map_functions<T: Send>(&self, read: impl Fn(&Function) -> T + Sync) -> Vec<(Op, T)> {
        let mut results = self.visit(
            |function| read(function),
            // SAFETY: the unit is ours, and `visit` vouches for the visitor.
            |visitor, data| unsafe { (api().visit_functions)(self.unit, visitor, data) },
        );
        self.functions().filter_map(|op| Some((op, results.remove(&op)?))).collect()
    }

    /// Edits the functions that these operations declare, in parallel. As in the function phase, each sees only the
    /// declarations of the others. Returns those that have a body with their results, in the order given.
    pub fn edit_functions<T: Send>(
        &mut self,
        declarations: &[Op],
        edit: impl Fn(&mut Function) -> T + Sync,
    ) -> Vec<(Op, T)> {
        // SAFETY: as above; the slice outlives the call.
        let start = |visitor, data| unsafe {
            (level2().edit_functions)(self.unit, Slice::of(declarations), visitor, data);
        };
        let mut results = self.visit(edit, start);
        declarations.iter().filter_map(|&op| Some((op, results.remove(&op)?))).collect()
    }

    /// Gives `start` a visitor that does the work, and is valid on any thread until `start` returns.
    fn visit<T: Send>(
        &self,
        work: impl Fn(&mut Function) -> T + Sync,
        start: impl FnOnce(FunctionVisitor, *mut c_void),
    ) -> FxHashMap<Op, T> {
        type Visitor<'a> = &'a (dyn Fn(&mut Function, Op) + Sync);

        unsafe extern "C" fn visit(data: *mut c_void, unit: *mut Unit, op: OpId) {
            // SAFETY: `data` is the visitor below, and the host lends the unit for this call.
            unsafe {
                guard(unit, || {
                    (*data.cast::<Visitor>())(
                        &mut Function::new(unit, std::ptr::null_mut()),
                        Op::from_u32(op),
                    )
                })
            };
        }

        let results = Mutex::new(FxHashMap::default());
        let mut visitor: Visitor = &|function, op| {
            let result = work(function);
            results.lock().unwrap_or_else(PoisonError::into_inner).insert(op, result);
        };
        start(visit, (&raw mut visitor).cast());
        self.require(call!(self, fault()).len == 0);
        results.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
