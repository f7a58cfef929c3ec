//! Write dynpass passes in safe Rust.

pub mod sets;
