//! Running a pipeline on text in memory.

use std::fmt;

use dynpass_engine::text::{self, PrintOptions};
use dynpass_engine::{Halt, INPUT_LIMIT, Job, Plan, Source, Transcript};
use dynpass_ir::{Diagnostic, Module, Severity};

use crate::{Error, ErrorKind, Message};

/// A pipeline with its plugins loaded, and threads to run it on. Several threads may use one at once.
pub struct Optimizer {
    pub(crate) plan: Plan,
    pub(crate) pool: rayon::ThreadPool,
    pub(crate) prints_generic: bool,
    pub(crate) prints_locations: bool,
}

/// The result of a pipeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// The module, in the format of the input.
    pub text: Vec<u8>,
    /// The passes' warnings.
    pub warnings: Vec<Message>,
}

fn refusal(source: &Source, diagnostic: &Diagnostic) -> Error {
    Error::new(ErrorKind::Input, Message::of(source, diagnostic))
}

impl Optimizer {
    /// Reads MLIR or LLVM IR, runs the pipeline on it, and prints it. `name` is what messages call the input.
    /// The format follows its extension, or else the text.
    pub fn optimize(&self, name: &str, text: impl Into<Vec<u8>>) -> Result<Optimized, Error> {
        let (source, failure) =
            (Source::new(name, text), |text| Error::new(ErrorKind::Input, Message::plain(text)));
        if source.bytes.len() as u64 > INPUT_LIMIT {
            return Err(failure(format!("{name} is over the input limit of 2 GiB")));
        }
        self.pool.install(|| {
            let mut module =
                text::read(&source, self.plan.registry()).map_err(|fault| refusal(&source, &fault))?;
            let warnings = self.run(&source, &mut module)?;
            let options = PrintOptions {
                generic: self.prints_generic,
                locations: self.prints_locations,
                source: Some((name, &source.bytes)),
                ..PrintOptions::default()
            };
            let mut printed = Vec::new();
            text::print(&module, &options, &mut printed).map_err(|error| failure(error.to_string()))?;
            Ok(Optimized { text: printed, warnings })
        })
    }

    fn run(&self, source: &Source, module: &mut Module) -> Result<Vec<Message>, Error> {
        let mut transcript = Transcript::default();
        match self.plan.run(module, Job::default(), &mut transcript) {
            Ok(()) | Err(Halt::Rejected) => {}
            Err(Halt::Error(error)) => return Err(Error::from_engine(error)),
            Err(Halt::Fault(fault)) => {
                let blame =
                    self.plan.pipeline().passes[fault.pass].blame(fault.function.as_deref(), &fault.message);
                let notes = fault.diagnostic.iter().map(|found| Message::of(source, found)).collect();
                return Err(Error::new(ErrorKind::Fault, Message { notes, ..Message::plain(blame) }));
            }
        }
        let outcome = |diagnostic: &Diagnostic| match diagnostic.severity {
            Severity::Error => Err(refusal(source, diagnostic)),
            _ => Ok(Message::of(source, diagnostic)),
        };
        transcript.messages.iter().map(|message| outcome(&message.diagnostic)).collect()
    }
}

impl fmt::Debug for Optimizer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let passes = self.plan.pipeline().passes.iter().map(|pass| &pass.name.value);
        f.debug_struct("Optimizer").field("passes", &passes.collect::<Vec<_>>()).finish_non_exhaustive()
    }
}
