//! Seeded random programs for testing passes.
