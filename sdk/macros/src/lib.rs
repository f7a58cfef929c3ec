//! The macros that declare dynpass passes.
