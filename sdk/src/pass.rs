//! The two ways to write a pass.

use crate::export::Declared;
use crate::{Function, Module};

/// A pass that looks at one function at a time. Declare its struct with [`macro@crate::pass`].
pub trait Pass: Declared {
    /// Works on one function that has a body. Runs on several threads at once.
    fn run(&self, function: &mut Function);

    /// Refuses options that make no sense, before any input is read.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }

    /// Whether the pass takes distinct buffer arguments of a function not to overlap, so that validation
    /// does not try overlapping ones.
    fn assumes_distinct_arguments(&self) -> bool {
        false
    }
}

/// A pass in three phases. Declare its struct with [`macro@crate::pass`].
pub trait ModulePass: Declared {
    /// What the first phase tells the other two.
    type Summary: Send + Sync;

    /// Reads the whole module.
    fn summarize(&self, module: &Module) -> Self::Summary;

    /// Works on one function that has a body. Runs on several threads at once, and sees only the summary
    /// and the declarations of other functions.
    fn run(&self, _function: &mut Function, _summary: &Self::Summary) {}

    /// May edit anything, and add or erase symbols.
    fn finish(&self, _module: &mut Module, _summary: &Self::Summary) {}

    /// See [`Pass::check`].
    fn check(&self) -> Result<(), String> {
        Ok(())
    }

    /// See [`Pass::assumes_distinct_arguments`].
    fn assumes_distinct_arguments(&self) -> bool {
        false
    }

    /// The summary of a pass that has neither a first nor a last phase.
    #[doc(hidden)]
    fn fixed_summary<'a>() -> Option<&'a Self::Summary> {
        None
    }
}

impl<P: Pass> ModulePass for P {
    type Summary = ();

    fn fixed_summary<'a>() -> Option<&'a ()> {
        Some(&())
    }

    fn summarize(&self, _: &Module) {}

    fn run(&self, function: &mut Function, (): &()) {
        Pass::run(self, function);
    }

    fn check(&self) -> Result<(), String> {
        Pass::check(self)
    }

    fn assumes_distinct_arguments(&self) -> bool {
        Pass::assumes_distinct_arguments(self)
    }
}
