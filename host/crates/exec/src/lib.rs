//! An interpreter for MLIR and LLVM IR, and validation by testing.
//!
//! [`run`] executes a program, and [`validate`] compares two versions of one. Each function is compiled once
//! (`lower`) to a flat form that both formats share (`code`), which `machine` runs on checked `memory`. What a
//! program calls outside its module is in `library`. No native code is ever run for it.

mod code;
mod datum;
mod entry;
mod fault;
mod globals;
mod layout;
mod library;
mod lower;
mod machine;
mod memory;
mod memref;
mod program;
mod reshape;
mod scalar;
mod seed;
mod stop;
mod validate;

pub use entry::run;
pub use stop::{Limits, Stop};
pub use validate::{Difference, Settings, Verdict, validate};
