//! The reader and printer of LLVM IR text.
