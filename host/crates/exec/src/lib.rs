//! The interpreter, and validation by testing.
