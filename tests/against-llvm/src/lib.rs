//! Conformance and benchmarks against LLVM 22.
