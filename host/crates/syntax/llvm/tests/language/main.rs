//! Tests of the reader, the verifier and the printer, through text.

mod edits;
mod faults;
mod mutations;
mod releases;
mod texts;

use std::sync::LazyLock;

use dynpass_dialect::Registry;
use dynpass_ir::{Diagnostic, Module};

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::new);

/// Modules that are laid out as LLVM prints them: release 22, but for the last two.
const SAMPLES: [&str; 6] = [
    include_str!("../text/globals.ll"),
    include_str!("../text/instructions.ll"),
    include_str!("../text/exceptions.ll"),
    include_str!("../text/debug.ll"),
    include_str!("../text/older.ll"),
    include_str!("../text/newer.ll"),
];

fn check(module: &Module) -> Result<(), Diagnostic> {
    dynpass_llvm::verify(module, false).map_err(|(_, diagnostic)| diagnostic)
}

fn load(text: impl AsRef<[u8]>) -> Result<Module, Diagnostic> {
    let text = text.as_ref();
    let module = dynpass_llvm::read(text, 0..text.len(), &*REGISTRY)?;
    check(&module).map(|()| module)
}

fn text_of(module: &Module) -> String {
    let mut text = Vec::new();
    dynpass_llvm::print(module, &mut text).unwrap();
    String::from_utf8_lossy(&text).into_owned()
}

#[track_caller]
fn reprint(text: impl AsRef<[u8]>) -> String {
    text_of(&load(text).unwrap())
}

/// Runs on threads with the stacks that the host gives them.
fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(256 << 20).build().unwrap().install(work)
}
