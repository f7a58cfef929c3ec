//! An interpreter for MLIR and LLVM IR, and validation by testing.

mod stop;
mod validate;

use std::io::Write;

use dynpass_ir::{Diagnostic, Module};
pub use stop::{Limits, Stop};
pub use validate::{Difference, Settings, Verdict, validate};

/// Runs the function `entry`, writes what it prints to `out`, and returns its exit status.
pub fn run(_module: &Module, entry: &str, _limits: Limits, _out: &mut dyn Write) -> Result<i32, Stop> {
    Err(Stop::Unsupported(Diagnostic::error(None, format!("cannot run @{entry}"))))
}
