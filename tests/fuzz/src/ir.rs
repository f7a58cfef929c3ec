//! MLIR and LLVM IR: text is refused at a place, or survives printing and all five passes.

use dynpass_dialect::Registry;
use dynpass_engine::text::{self, PrintOptions};
use dynpass_engine::{Halt, Job, Source, Transcript};
use dynpass_ir::{Diagnostic, Format, Module};

use crate::plugins::PLANS;

pub fn check(format: Format, bytes: &[u8]) {
    let plan = &PLANS[bytes.len() % PLANS.len()];
    let (source, registry) = (source(format, bytes), plan.registry());
    let Some(mut module) = read(&source, registry) else { return };
    let plain = PrintOptions::default();
    let again = reread(&module, &plain, registry);
    if module.format == Format::Mlir {
        let generic = PrintOptions { generic: true, ..plain };
        // Custom syntax drops this cache, as MLIR's does.
        if !holds(bytes, "linalg.memoized_indexing_maps") {
            assert_same("custom syntax loses nothing", &print(&module, &generic), &print(&again, &generic));
        }
        reread(
            &module,
            &PrintOptions { generic: bytes.len().is_multiple_of(2), locations: true, ..plain },
            registry,
        );
    }

    let job = Job { wants_remarks: true, wants_missed: true, ..Job::default() };
    match plan.run(&mut module, job, &mut Transcript::default()) {
        Ok(()) => {}
        Err(Halt::Fault(fault)) => panic!("{} {fault:?}", plan.pipeline().passes[fault.pass].title()),
        Err(halt) => panic!("the passes stopped: {halt:?}"),
    }
    text::verify(&module).expect("the passes leave valid IR");
    read_back(&module, &plain, registry);
}

pub fn source(format: Format, bytes: impl Into<Vec<u8>>) -> Source {
    Source::new(format!("input.{}", text::extension(format)), bytes)
}

/// The module, if it is valid.
pub fn read(source: &Source, registry: &Registry) -> Option<Module> {
    let refuse = |error: Diagnostic| {
        let is_placed = error.position.is_some_and(|offset| offset as usize <= source.bytes.len());
        assert!(is_placed, "an error has no place: {}", source.render(&error));
        source.render(&error);
    };
    let module = text::parse(source, 0..source.bytes.len(), registry).map_err(refuse).ok()?;
    if text::verify(&module).map_err(refuse).is_err() {
        // Invalid IR is printed too, after a pass has failed.
        print(&module, &PrintOptions::default());
        return None;
    }
    Some(module)
}

pub fn print(module: &Module, options: &PrintOptions) -> Vec<u8> {
    let mut printed = Vec::new();
    text::print(module, options, &mut printed).unwrap();
    printed
}

/// The module's text, and the valid module that it reads as.
fn read_back(module: &Module, options: &PrintOptions, registry: &Registry) -> (Vec<u8>, Module) {
    let printed = source(module.format, print(module, options));
    match text::read(&printed, registry) {
        Ok(again) => (printed.bytes, again),
        Err(error) => panic!("printed text is refused: {}", printed.render(&error)),
    }
}

/// What the module's text reads as, which must print as the same text.
fn reread(module: &Module, options: &PrintOptions, registry: &Registry) -> Module {
    let (printed, again) = read_back(module, options, registry);
    assert_same("printed text stays the same", &printed, &print(&again, options));
    again
}

fn holds(text: &[u8], word: &str) -> bool {
    memchr::memmem::find(text, word.as_bytes()).is_some()
}

#[track_caller]
fn assert_same(claim: &str, before: &[u8], after: &[u8]) {
    if before != after {
        let (before, after) = (String::from_utf8_lossy(before), String::from_utf8_lossy(after));
        let (before, after) = before.lines().zip(after.lines()).find(|(a, b)| a != b).unwrap_or_default();
        panic!("it is not true that {claim}:\n{before}\n{after}");
    }
}
