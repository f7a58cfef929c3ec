//! The reader and printer of MLIR text.
