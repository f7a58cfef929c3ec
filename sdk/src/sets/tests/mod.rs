//! Worked examples, and random sets compared with an enumeration of their points.

mod examples;
mod twin;
