//! Reading, verifying and printing a module, whichever its format.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use dynpass_dialect::Registry;
use dynpass_ir::{BodyBuf, Diagnostic, Format, Module, Op, Type};
pub use dynpass_mlir::PrintOptions;

use crate::{ErrorKind, Result, Source};

/// What the verifier found, with the declaration of the function that holds it.
type Invalid = (Option<Op>, Diagnostic);

/// The text of one format.
pub trait Codec: Sync {
    /// The usual extension of its files.
    fn extension(&self) -> &'static str;

    /// The line that separates the chunks of a split file.
    fn separator(&self) -> &'static str;

    /// The line under which the format's own tool dumps a module, `Before` or `After` a pass.
    fn dump_heading(&self, when: &str, pass: &str) -> String;

    /// Reads part of a text, without verifying it.
    fn parse(&self, text: &[u8], range: Range<usize>, registry: &Registry) -> Result<Module, Diagnostic>;

    /// Reads a type, which may name those of the top level.
    fn parse_type(&self, text: &str, top: &BodyBuf) -> Option<Type>;

    /// Checks the whole module, or only what this round of edits may have broken.
    fn check(&self, module: &Module, changed_only: bool) -> Result<(), Invalid>;

    /// Prints a module.
    fn print(&self, module: &Module, options: &PrintOptions, out: &mut dyn Write) -> io::Result<()>;

    /// Prints one function, or the top level without the bodies of its functions.
    fn print_body(&self, module: &Module, body: &BodyBuf, options: &PrintOptions) -> Vec<u8>;

    /// Prints a type.
    fn print_type(&self, ty: Type) -> String;
}

/// What a reader built does not count as a change.
fn settled(mut module: Module) -> Module {
    module.settle();
    module
}

struct Mlir;

impl Codec for Mlir {
    fn extension(&self) -> &'static str {
        "mlir"
    }

    fn separator(&self) -> &'static str {
        "// -----"
    }

    fn dump_heading(&self, when: &str, pass: &str) -> String {
        format!("// -----// IR Dump {when} {pass} ({pass}) //----- //")
    }

    fn parse(&self, text: &[u8], range: Range<usize>, registry: &Registry) -> Result<Module, Diagnostic> {
        dynpass_mlir::read(text, range, registry).map(settled)
    }

    fn parse_type(&self, text: &str, _: &BodyBuf) -> Option<Type> {
        dynpass_mlir::parse_type(text).ok()
    }

    fn check(&self, module: &Module, changed_only: bool) -> Result<(), Invalid> {
        // Its rules are those of its operations, which the structural verifier checks.
        dynpass_ir::verify_with(module, changed_only, || |_, _: &BodyBuf| Ok(()))
    }

    fn print(&self, module: &Module, options: &PrintOptions, out: &mut dyn Write) -> io::Result<()> {
        dynpass_mlir::print(module, options, out)
    }

    fn print_body(&self, module: &Module, body: &BodyBuf, options: &PrintOptions) -> Vec<u8> {
        dynpass_mlir::print_body(module, body, options)
    }

    fn print_type(&self, ty: Type) -> String {
        dynpass_mlir::type_text(ty)
    }
}

struct Llvm;

impl Codec for Llvm {
    fn extension(&self) -> &'static str {
        "ll"
    }

    fn separator(&self) -> &'static str {
        "; -----"
    }

    fn dump_heading(&self, when: &str, pass: &str) -> String {
        format!("; *** IR Dump {when} {pass} on [module] ***")
    }

    fn parse(&self, text: &[u8], range: Range<usize>, registry: &Registry) -> Result<Module, Diagnostic> {
        dynpass_llvm::read(text, range, registry).map(settled)
    }

    fn parse_type(&self, text: &str, top: &BodyBuf) -> Option<Type> {
        dynpass_llvm::parse_type(text, top).ok()
    }

    fn check(&self, module: &Module, changed_only: bool) -> Result<(), Invalid> {
        dynpass_llvm::verify(module, changed_only)
    }

    fn print(&self, module: &Module, _: &PrintOptions, out: &mut dyn Write) -> io::Result<()> {
        dynpass_llvm::print(module, out)
    }

    fn print_body(&self, module: &Module, body: &BodyBuf, _: &PrintOptions) -> Vec<u8> {
        dynpass_llvm::print_body(module, body)
    }

    fn print_type(&self, ty: Type) -> String {
        dynpass_llvm::type_text(ty)
    }
}

/// The codec of a format.
pub fn codec(format: Format) -> &'static dyn Codec {
    match format {
        Format::Mlir => &Mlir,
        Format::Llvm => &Llvm,
    }
}

impl dyn Codec {
    /// Checks a whole module.
    pub fn verify(&self, module: &Module) -> Result<(), Diagnostic> {
        self.check(module, false).map_err(|(_, diagnostic)| diagnostic)
    }

    /// Checks what has changed in a module.
    pub fn verify_changes(&self, module: &Module) -> Result<(), Invalid> {
        self.check(module, true)
    }

    /// Prints a module into memory.
    pub fn to_bytes(&self, module: &Module, options: &PrintOptions) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.print(module, options, &mut bytes).expect("writing to memory does not fail");
        bytes
    }

    /// The parts of a text between lines that hold only the [separator](Codec::separator).
    pub fn chunks(&self, text: &[u8]) -> Vec<Range<usize>> {
        let (mut chunks, mut start, mut offset) = (Vec::new(), 0, 0);
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            if line.trim_ascii() == self.separator().as_bytes() {
                chunks.push(start..offset);
                start = offset + line.len();
            }
            offset += line.len();
        }
        chunks.push(start..text.len());
        chunks
    }
}

impl Source {
    /// The codec of its format: by its extension, or else by its content.
    pub fn codec(&self) -> &'static dyn Codec {
        let extension = self.extension.as_deref().or_else(|| Path::new(&self.name).extension()?.to_str());
        match extension.map(str::to_ascii_lowercase).as_deref() {
            Some("mlir" | "mlirbc") => &Mlir,
            Some("ll" | "bc") => &Llvm,
            _ if dynpass_llvm::looks_like_llvm(&self.bytes) => &Llvm,
            _ => &Mlir,
        }
    }

    /// Reads and verifies it as one module.
    pub fn to_module(&self, registry: &Registry) -> Result<Module> {
        let codec = self.codec();
        let parsed = codec.parse(&self.bytes, 0..self.bytes.len(), registry);
        let verified = parsed.and_then(|module| codec.verify(&module).map(|()| module));
        verified.map_err(|diagnostic| self.message(&diagnostic).into_error(ErrorKind::Input))
    }
}
