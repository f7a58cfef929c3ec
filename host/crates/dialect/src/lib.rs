//! Dialect files: what each operation is.
