//! dynpass as a library, for programs that run pipelines themselves.
//!
//! ```
//! use dynpass::{Optimizer, Pipeline, Source};
//!
//! let pipeline = Pipeline::from_list("cse", &dynpass::standard_catalog()?)?;
//! let input = r#"func.func @f(%x: i32) -> (i32, i32) {
//!   %a = arith.muli %x, %x : i32
//!   %b = arith.muli %x, %x : i32
//!   return %a, %b : i32, i32
//! }"#;
//! let optimized = Optimizer::new(pipeline)?.optimize(&Source::new("f.mlir", input))?;
//! assert_eq!(String::from_utf8_lossy(&optimized.text).matches("arith.muli").count(), 1);
//! # Ok::<(), dynpass::Error>(())
//! ```
//!
//! Plugins run in the caller's process, without the supervision of the `dynpass` command: a panic or invalid
//! IR comes back as an error, but a crash is the caller's crash.

pub use dynpass_engine::plugins::SearchPaths;
use dynpass_engine::text::{self, PrintOptions};
pub use dynpass_engine::{Catalog, Error, ErrorKind, Pipeline, Result, Source};
use dynpass_engine::{Halt, Job, Plan, Transcript};
pub use dynpass_ir::{Diagnostic, Note, Severity};

/// The standard plugins, as the bytes of their libraries.
const STANDARD_PLUGINS: &[&[u8]] = include!(concat!(env!("OUT_DIR"), "/standard_plugins.rs"));

/// The plugins in these places, and the standard ones.
pub fn catalog(paths: &SearchPaths) -> Result<Catalog> {
    Catalog::discover(paths, STANDARD_PLUGINS)
}

/// The standard plugins alone.
pub fn standard_catalog() -> Result<Catalog> {
    catalog(&SearchPaths::default())
}

/// A pipeline with its plugins loaded, and threads to run it on.
pub struct Optimizer {
    plan: Plan,
    pool: rayon::ThreadPool,
}

/// The result of a pipeline.
#[derive(Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// The module, in the format of the input.
    pub text: Vec<u8>,
    /// The passes' warnings. [`Source::render`] shows one.
    pub warnings: Vec<Diagnostic>,
}

impl Optimizer {
    /// Loads the pipeline's plugins and checks its options.
    pub fn new(pipeline: Pipeline) -> Result<Self> {
        Ok(Self { plan: Plan::new(pipeline, &[])?, pool: dynpass_engine::thread_pool(None)? })
    }

    /// Reads MLIR or LLVM IR, runs the pipeline on it, and prints it.
    pub fn optimize(&self, source: &Source) -> Result<Optimized> {
        let refusal = |diagnostic: &Diagnostic| {
            Error::input(format!("{}: {diagnostic}", source.place(diagnostic.position)))
        };
        self.pool.install(|| {
            let mut module =
                text::read(source, self.plan.registry()).map_err(|diagnostic| refusal(&diagnostic))?;
            let mut transcript = Transcript::default();
            match self.plan.run(&mut module, Job::default(), &mut transcript) {
                Ok(()) | Err(Halt::Rejected) => {}
                Err(Halt::Error(error)) => return Err(error),
                Err(Halt::Fault(fault)) => {
                    let message = self.plan.pipeline().passes[fault.pass]
                        .blame(fault.function.as_deref(), &fault.message);
                    return Err(Error { kind: ErrorKind::Fault, message, span: None });
                }
            }
            let warnings: Vec<_> =
                transcript.messages.into_iter().map(|message| message.diagnostic).collect();
            if let Some(error) = warnings.iter().find(|diagnostic| diagnostic.severity == Severity::Error) {
                return Err(refusal(error));
            }
            let mut printed = Vec::new();
            text::print(&module, &PrintOptions::default(), &mut printed)
                .map_err(|error| Error::input(error.to_string()))?;
            Ok(Optimized { text: printed, warnings })
        })
    }
}
