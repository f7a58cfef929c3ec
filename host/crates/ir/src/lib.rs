//! IR storage, edits and the verifier. This crate knows no text format and no plugin.
//!
//! A [`Module`] owns one [`BodyBuf`] for its top level and one for each function. Everything in
//! `dynpass-model`, through which bodies are read, is re-exported here.

mod body;
mod definition;
mod diagnostic;
mod module;
mod verify;

pub use body::{BodyBuf, NewOp, Origin};
pub use definition::{Dialects, NoDialects, OpDefinition, OpFacts, OpRules};
pub use diagnostic::{Diagnostic, Note, Severity};
pub use dynpass_model::*;
pub use module::{Format, Module, Revision, task_length};
pub use verify::{Scope, verify, verify_with};
