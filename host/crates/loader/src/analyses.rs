//! Running analyses for the passes that ask, and keeping their results until an edit outdates them.
//!
//! A result is for one body. It depends on that body, on the top level, and on the analysis's summary of the
//! module if it has one. So after a pass has edited `@f` alone:
//!
//! ```text
//! loops of @f   dropped      loops of @g   kept
//! alias of @f   dropped      alias of @g   dropped, since alias has a summary, which has seen @f
//! ```
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::hash::BuildHasher;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dynpass_abi::{self as abi, AnalysisDescriptor};
use dynpass_ir::{Module, Op};
use dynpass_syntax::{Error, Result};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::boundary::{Call, Output, Unit};
use crate::{Interface, PassRun, Plugin};

/// An analysis of a loaded plugin.
pub struct Analysis {
    interface: Interface,
    plugin: &'static Plugin,
    descriptor: &'static AnalysisDescriptor,
    /// Whether it, or one that it requires, has a summary.
    sees_module: bool,
}

// SAFETY: what a descriptor points to is never changed or freed, and the ABI lets any thread call its functions.
unsafe impl Send for Analysis {}
// SAFETY: as above.
unsafe impl Sync for Analysis {}

impl Analysis {
    /// The plugin's analysis of this interface. It may ask the `required` ones.
    pub fn new<'a>(
        plugin: &'static Plugin,
        interface: &Interface,
        mut required: impl Iterator<Item = &'a Self>,
    ) -> Result<Self> {
        let mut analyses = plugin.info.analyses.iter().zip(&plugin.analyses);
        let found = analyses.find(|(info, _)| info.interface == *interface);
        let (_, descriptor) =
            found.ok_or_else(|| Error::usage(format!("the analysis `{interface}` is missing")))?;
        let sees_module = descriptor.summarize.is_some() || required.any(|other| other.sees_module);
        Ok(Self { interface: interface.clone(), plugin, descriptor, sees_module })
    }

    /// Names this analysis in a fault of its own.
    fn blame(&self, mut output: Output) -> Output {
        if let Some((_, deed)) = &mut output.fault {
            let (interface, plugin) = (&self.interface, &self.plugin.info);
            *deed = format!(
                "asked the analysis `{interface}` of plugin {} {}, which {deed}",
                plugin.name, plugin.version
            );
        }
        output
    }
}

/// Something that a plugin made, with the function that frees it.
struct Owned(*mut c_void, Option<unsafe extern "C" fn(*mut c_void)>);

// SAFETY: the ABI has an analysis accept its states and summaries on any thread.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}

impl Drop for Owned {
    fn drop(&mut self) {
        if let Some(free) = self.1.filter(|_| !self.0.is_null()) {
            // SAFETY: the plugin made it, and nothing uses it after this.
            unsafe { free(self.0) }
        }
    }
}

/// A result. A plugin sees its first field.
#[repr(C)]
pub(crate) struct Computed {
    raw: abi::Analysis,
    // In this order, since a state may point into its summary.
    _state: Owned,
    _summary: Option<Arc<Owned>>,
}

// SAFETY: `raw` points to the state, which is owned, and to a table that never changes.
unsafe impl Send for Computed {}
// SAFETY: as above.
unsafe impl Sync for Computed {}

#[derive(Default)]
struct Kept {
    summaries: FxHashMap<usize, Arc<Owned>>,
    /// By body and analysis.
    results: FxHashMap<(Option<Op>, usize), Arc<Computed>>,
}

/// The analyses of a pipeline, with their results on one module.
pub struct AnalysisCache<'a> {
    analyses: &'a [Analysis],
    /// Whether a later run of a pass could use a result. If not, keeping it would only take memory.
    keeps_results: bool,
    kept: Mutex<Kept>,
}

impl<'a> AnalysisCache<'a> {
    /// An empty one.
    pub fn new(analyses: &'a [Analysis], keeps_results: bool) -> Self {
        Self { analyses, keeps_results, kept: Mutex::default() }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Drops what a pass's changes have outdated.
    pub fn invalidate(&self, run: &PassRun) {
        if run.changed.is_empty() {
            return;
        }
        let mut kept = self.kept();
        if run.changed.contains(&None) {
            kept.results.clear();
        }
        kept.results.retain(|&(_, index), _| !self.analyses[index].sees_module);
        for &body in &run.changed {
            for index in 0..self.analyses.len() {
                kept.results.remove(&(body, index));
            }
        }
        kept.summaries.clear();
    }

    /// Makes the summaries that the pass may need. They come first, since functions are edited in parallel.
    pub(crate) fn summarize(&self, call: &Call, module: &mut Module) -> Output {
        let mut output = Output::default();
        for &index in call.context.required {
            let (analysis, mut data) = (&self.analyses[index], null_mut());
            if let Some(summarize) = analysis.descriptor.summarize
                && output.fault.is_none()
                && !self.kept().summaries.contains_key(&index)
            {
                // SAFETY: the unit is lent for this call.
                let run = |unit| data = unsafe { summarize(unit) };
                output.append(analysis.blame(Unit::of_module(call, module, true, false).lend(run)));
                self.kept().summaries.insert(index, Arc::new(Owned(data, analysis.descriptor.discard)));
            }
        }
        output
    }

    /// By operation of the top level: what the summaries of these analyses say about it. What they cannot break down
    /// by symbol goes to the root.
    pub(crate) fn digests(&self, required: &[usize], module: &Module) -> Vec<u64> {
        let (top, kept) = (module.top(), self.kept());
        let mut digests = vec![0; top.op_bound()];
        let mut add =
            |op: Op, part: u64| digests[op.index()] = FxBuildHasher.hash_one((digests[op.index()], part));
        for index in required {
            match (kept.summaries.get(index), self.analyses[*index].descriptor.digest) {
                (Some(summary), Some(digest)) => {
                    for op in top.walk().filter(|&op| top.symbol_name(op).is_some()) {
                        // SAFETY: the summary is this analysis's.
                        add(op, unsafe { digest(summary.0, op.as_u32()) });
                    }
                }
                (Some(_), None) => add(top.root(), FxBuildHasher.hash_one(module.revision())),
                (None, _) => {}
            }
        }
        digests
    }

    /// The index of the analysis of this name, if it is among the required ones.
    pub(crate) fn find(&self, name: &[u8], required: &[usize]) -> Option<usize> {
        let interface: Interface = str::from_utf8(name).ok()?.parse().ok()?;
        required.iter().copied().find(|&index| self.analyses[index].interface == interface)
    }

    /// The result for a unit, unless the analysis fails. One for a body that the running pass has edited is
    /// neither looked for nor kept. Nor is one kept that any edit by that pass, if it may make one, would outdate.
    pub(crate) fn result(
        &self,
        index: usize,
        unit: Unit,
        is_edited: bool,
        may_edit: bool,
    ) -> (Option<Arc<Computed>>, Output) {
        let (analysis, key) = (&self.analyses[index], (unit.declaration, index));
        let summary = match self.kept() {
            kept if !is_edited && kept.results.contains_key(&key) => {
                return (kept.results.get(&key).cloned(), Output::default());
            }
            kept => kept.summaries.get(&index).cloned(),
        };
        let AnalysisDescriptor { table, table_size, compute, destroy, .. } = *analysis.descriptor;
        let mut state = summary.as_ref().map_or(null_mut(), |summary| summary.0);
        let output = unit.lend(|unit| {
            if let Some(compute) = compute {
                // SAFETY: the summary is this analysis's, and the unit is lent for this call.
                state = unsafe { compute(state, unit) };
            }
        });
        let (raw, _state) = (abi::Analysis { state, table, table_size }, Owned(state, compute.and(destroy)));
        let result =
            Some(Arc::new(Computed { raw, _state, _summary: summary })).filter(|_| output.fault.is_none());
        let is_worth_keeping = self.keeps_results && !is_edited && !(may_edit && analysis.sees_module);
        if let Some(result) = result.as_ref().filter(|_| is_worth_keeping) {
            self.kept().results.insert(key, result.clone());
        }
        (result, analysis.blame(output))
    }
}
