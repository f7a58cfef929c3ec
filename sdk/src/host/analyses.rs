//! Both ends of a query of an analysis, for what [`interface!`](crate::interface) expands to.
#![allow(missing_docs)]

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use dynpass_abi::{self as abi, AnalysisDescriptor, Slice, Unit};

use super::{Function, Module, api, catch, guard, level2, text};
use crate::export::{free, leak};
use crate::{ModuleAnalysis, Op, Plain};

/// A result that the host has handed out.
pub struct Answers(&'static abi::Analysis);

// SAFETY: the ABI has an analysis answer on any thread, and lets any thread release its result.
unsafe impl Send for Answers {}
// SAFETY: as above.
unsafe impl Sync for Answers {}

impl Answers {
    #[track_caller]
    pub fn of(function: &Function, name: &str) -> Self {
        // SAFETY: the unit is lent to this thread, and the result lasts until `drop` releases it.
        let result = unsafe { (level2().analysis)(function.unit, text(name)).as_ref() };
        function.require(result.is_some());
        Self(result.expect("`require` has checked it"))
    }

    /// An entry of the table, with its first two arguments.
    #[inline]
    pub fn query(&self, function: &Function, index: usize) -> (*const (), *mut c_void, *mut Unit) {
        let is_inside = index < self.0.table_size / size_of::<*const ()>();
        let entry = if is_inside {
            // SAFETY: the table is a row of pointers of that size.
            unsafe { *self.0.table.cast::<*const ()>().add(index) }
        } else {
            std::ptr::null()
        };
        assert!(!entry.is_null(), "the provider of the analysis lacks its query number {}", index + 1);
        (entry, self.0.state, function.unit)
    }
}

impl Drop for Answers {
    fn drop(&mut self) {
        // SAFETY: the host handed it out, and nothing uses it after this.
        unsafe { (level2().release)(self.0) }
    }
}

/// What a query returns, and the C type in which that crosses the boundary.
pub trait Answer {
    type Raw: Copy;

    fn into_raw(self) -> Self::Raw;

    /// # Safety
    /// The value must come from `into_raw`, or its like in C, and what it points to must outlive the result.
    unsafe fn from_raw(raw: Self::Raw) -> Self;
}

impl<T: Plain> Answer for T {
    type Raw = T;

    fn into_raw(self) -> T {
        self
    }

    unsafe fn from_raw(raw: T) -> T {
        raw
    }
}

impl<T: Plain> Answer for &[T] {
    type Raw = Slice;

    fn into_raw(self) -> Slice {
        Slice::of(self)
    }

    unsafe fn from_raw(raw: Slice) -> Self {
        assert!(
            raw.len == 0 || raw.stride as usize == size_of::<T>(),
            "an analysis returned a list of another type"
        );
        // SAFETY: the elements are adjacent, and the caller vouches for them.
        unsafe { raw.packed() }
    }
}

pub fn must_be_plain<T: Plain>(_: T) {}

/// Answers a query. A panic fails the pass that asked, which then gets zeroes.
///
/// # Safety
/// The unit must be lent to this thread.
pub unsafe fn answer<T: Answer>(unit: *mut Unit, name: &str, query: impl FnOnce(&Function) -> T) -> T::Raw {
    // SAFETY: the caller vouches for the unit, and zeroes are a valid plain value and an empty slice.
    unsafe {
        catch(|| query(&Function::new(unit, null_mut())).into_raw()).unwrap_or_else(|message| {
            (api().fail)(unit, text(&format!("asked the analysis `{name}`, which {message}")));
            std::mem::zeroed()
        })
    }
}

pub struct AnalysisRegistration(pub fn() -> AnalysisDescriptor);

inventory::collect!(AnalysisRegistration);

pub fn describe_analysis<A: ModuleAnalysis>(
    name: &str,
    summary: &str,
    table: Vec<*const ()>,
) -> AnalysisDescriptor {
    let sees_module = A::fixed_summary().is_none();
    AnalysisDescriptor {
        name: leak(name),
        summary: leak(summary),
        table_size: size_of_val(&table[..]),
        table: table.leak().as_ptr().cast(),
        compute: Some(compute::<A>),
        destroy: Some(free::<A>),
        summarize: sees_module.then_some(summarize::<A>),
        discard: sees_module.then_some(free::<Arc<A::Summary>>),
        digest: A::DIGEST.is_some().then_some(digest::<A>),
    }
}

unsafe extern "C" fn digest<A: ModuleAnalysis>(summary: *mut c_void, symbol: u32) -> u64 {
    // SAFETY: the host passes null or what `summarize` made.
    let summary = unsafe { summary.cast::<Arc<A::Summary>>().as_ref() };
    // There is no unit to fail, and a wrong digest costs at most an optimisation.
    catch(|| Some(A::DIGEST?(summary?, Op::from_u32(symbol)))).ok().flatten().unwrap_or_default()
}

unsafe extern "C" fn summarize<A: ModuleAnalysis>(unit: *mut Unit) -> *mut c_void {
    // SAFETY: the host lends the module's unit for this call.
    let summary = unsafe { guard(unit, || Arc::new(A::summarize(&Module::new(unit)))) };
    summary.map_or(null_mut(), |summary| Box::into_raw(Box::new(summary)).cast())
}

unsafe extern "C" fn compute<A: ModuleAnalysis>(summary: *mut c_void, unit: *mut Unit) -> *mut c_void {
    // SAFETY: the host passes null or what `summarize` made, and lends the unit for this call.
    let state = unsafe {
        guard(unit, || {
            let summary = summary
                .cast::<Arc<A::Summary>>()
                .as_ref()
                .cloned()
                .or_else(|| A::fixed_summary().map(Arc::new));
            A::compute(&Function::new(unit, null_mut()), &summary.expect("the summary phase has not run"))
        })
    };
    state.map_or(null_mut(), |state| Box::into_raw(Box::new(state)).cast())
}
