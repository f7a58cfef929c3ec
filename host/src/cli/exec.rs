//! `dynpass exec`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use dynpass_dialect::Registry;
use dynpass_engine::{ErrorKind, Source, text};
use dynpass_exec::Limits;
use dynpass_ir::Module;

use super::console::{self, Outcome};
use super::output::Destination;
use super::shared::DialectFlags;

/// Run a program in the checking interpreter
#[derive(Args)]
#[command(after_help = "Example:\n  dynpass exec program.mlir --entry main")]
pub struct Arguments {
    /// The program, or - for standard input
    file: PathBuf,
    /// The function to run
    #[arg(long, value_name = "NAME", default_value = "main")]
    entry: String,
    /// Stop after this many instructions
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_steps: u64,
    /// Stop when the program holds more memory than this
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().memory)]
    max_memory: u64,
    #[command(flatten)]
    dialects: DialectFlags,
}

/// Reads and verifies a file, or says what is wrong with it.
pub fn load(path: &Path, registry: &Registry) -> anyhow::Result<Option<(Source, Module)>> {
    let source = if path.as_os_str() == "-" {
        Source::read("<stdin>".to_owned(), io::stdin().lock(), 0)
    } else {
        Source::open(path)
    };
    let source = source.with_context(|| format!("cannot read {}", path.display()))?;
    let module =
        text::read(&source, registry).map_err(|diagnostic| console::say(&source.render(&diagnostic)));
    Ok(module.ok().map(|module| (source, module)))
}

/// Remembers why a write failed, which the interpreter does not.
struct Watched<'a>(&'a mut dyn Write, io::Result<()>);

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1 = self.0.write_all(bytes);
        self.1.as_ref().map(|()| bytes.len()).map_err(|error| error.kind().into())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub fn main(arguments: &Arguments) -> Outcome {
    let registry = arguments.dialects.registry()?;
    let limits = Limits { steps: arguments.max_steps, memory: arguments.max_memory, ..Limits::default() };
    dynpass_engine::thread_pool(None)?.install(|| {
        let Some((source, module)) = load(&arguments.file, &registry)? else {
            return Ok(ErrorKind::Input as u8);
        };
        let mut ending = Ok(0);
        Destination::Standard.write(|out| {
            let mut out = Watched(out, Ok(()));
            ending = dynpass_exec::run(&module, arguments.entry.trim_start_matches('@'), limits, &mut out);
            out.1
        })?;
        Ok(ending.map_or_else(
            |stop| {
                console::say(&source.render(stop.diagnostic()));
                ErrorKind::Input as u8
            },
            |status| status as u8,
        ))
    })
}
