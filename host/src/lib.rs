//! A compiler framework whose passes are plugins.
