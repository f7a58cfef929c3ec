//! The binary boundary between the dynpass host and its plugins.
//!
//! Everything here is `#[repr(C)]` and serves Rust and C alike: `sdk/include/dynpass.h` is generated from
//! this crate. Pass authors want `dynpass-sdk` instead. `docs/abi.md` has the rules by which it grows.

mod analysis;
mod description;
mod host;
/// cbindgen:ignore
pub mod layout;
mod node;
mod plugin;
mod records;
mod slice;
mod standard;

pub use analysis::*;
pub use description::*;
pub use host::*;
pub use node::*;
pub use plugin::*;
pub use records::*;
pub use slice::*;
pub use standard::*;

/// The newest ABI level that this definition describes. A host runs plugins of its level and below.
pub const ABI_LEVEL: u32 = 2;

/// The handle, index or id that refers to nothing.
pub const NONE: u32 = 0xFFFF_FFFF;

/// How deeply regions, types, attributes and expressions may nest.
pub const NESTING_LIMIT: u32 = 2000;
