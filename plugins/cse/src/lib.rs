//! Merges operations that compute the same value.
