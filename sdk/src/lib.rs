//! Write dynpass passes in safe Rust.
