//! Plugin discovery and loading, pipelines, scheduling and supervision.
//!
//! A run takes four steps. A [`Catalog`] finds plugins, and a [`Pipeline`] picks one for each pass; neither
//! runs any of their code. A [`Plan`] loads them and checks their options. It then [runs](Plan::run) on
//! modules that [`text`] reads and prints.

mod boundary;
mod error;
pub mod expect;
mod huge_pages;
pub mod pipeline;
pub mod plugins;
mod run;
pub mod settings;
mod source;
pub mod supervise;
pub mod text;

pub use error::{Error, ErrorKind, Result, nearest};
pub use pipeline::Pipeline;
pub use plugins::Catalog;
pub use run::{
    Fault, Graph, Halt, Job, Message, Observer, PassRun, Plan, PlannedPass, Totals, Transcript,
    add_dialect_file, thread_pool,
};
pub use source::{INPUT_LIMIT, Source, Span, headline};
