//! dynpass as a library, for programs that run pipelines themselves.
//!
//! ```
//! let optimizer = dynpass::Optimizer::builder().passes("cse").build()?;
//! let input = r#"func.func @f(%x: i32) -> (i32, i32) {
//!   %a = arith.muli %x, %x : i32
//!   %b = arith.muli %x, %x : i32
//!   return %a, %b : i32, i32
//! }"#;
//! let optimized = optimizer.optimize("f.mlir", input)?;
//! assert_eq!(String::from_utf8_lossy(&optimized.text).matches("arith.muli").count(), 1);
//! # Ok::<(), dynpass::Error>(())
//! ```
//!
//! Plugins run in the caller's process, without the supervision of the `dynpass` command: a panic or invalid
//! IR comes back as an error, but a crash is the caller's crash. Loaded plugins, and the distinct types and
//! attributes of every input, stay in memory until the process ends.

mod builder;
mod messages;
mod optimizer;

pub use builder::Builder;
pub use messages::{Error, ErrorKind, Message, Place};
pub use optimizer::{Optimized, Optimizer};

/// The standard plugins, as the bytes of their libraries. For the `dynpass` command alone.
#[doc(hidden)]
pub static STANDARD_PLUGINS: &[&[u8]] = include!(concat!(env!("OUT_DIR"), "/standard_plugins.rs"));
