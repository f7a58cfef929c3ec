//! Reading, verifying and printing a module in either format.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use dynpass_dialect::Registry;
use dynpass_ir::{BodyBuf, Diagnostic, Format, Module, Op};
pub use dynpass_mlir::PrintOptions;

use crate::Source;

/// The format of a file: by its extension, or else by its content.
pub fn format_of(source: &Source) -> Format {
    match Path::new(&source.name).extension().map(|extension| extension.to_ascii_lowercase()) {
        // Each reader explains its own binary form, whatever the file is called.
        _ if source.bytes.starts_with(b"ML\xEFR") => Format::Mlir,
        _ if source.bytes.starts_with(b"BC\xC0\xDE") => Format::Llvm,
        Some(extension) if extension == "mlir" || extension == "mlirbc" => Format::Mlir,
        Some(extension) if extension == "ll" || extension == "bc" => Format::Llvm,
        _ if dynpass_llvm::looks_like_llvm(&source.bytes) => Format::Llvm,
        _ => Format::Mlir,
    }
}

/// The usual extension of a format's files.
pub fn extension(format: Format) -> &'static str {
    match format {
        Format::Mlir => "mlir",
        Format::Llvm => "ll",
    }
}

/// The line that separates the chunks of a split file.
pub fn separator(format: Format) -> &'static str {
    match format {
        Format::Mlir => "// -----",
        Format::Llvm => "; -----",
    }
}

/// The parts of a file between lines that hold only its format's [`separator`].
pub fn chunks(source: &Source) -> Vec<Range<usize>> {
    let (bytes, marker) = (&source.bytes[..], separator(format_of(source)).as_bytes());
    let (mut chunks, mut start) = (Vec::new(), 0);
    for found in memchr::memmem::find_iter(bytes, marker) {
        let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\r');
        let first = found - bytes[..found].iter().rev().take_while(is_blank).count();
        let end = found + marker.len() + bytes[found + marker.len()..].iter().take_while(is_blank).count();
        if (first == 0 || bytes[first - 1] == b'\n') && bytes.get(end).is_none_or(|&byte| byte == b'\n') {
            chunks.push(start..first);
            start = bytes.len().min(end + 1);
        }
    }
    chunks.push(start..bytes.len());
    chunks
}

/// Reads part of a file, without verifying it.
pub fn parse(source: &Source, range: Range<usize>, registry: &Registry) -> Result<Module, Diagnostic> {
    let mut module = match format_of(source) {
        Format::Mlir => dynpass_mlir::read(&source.bytes, range, registry),
        Format::Llvm => dynpass_llvm::read(&source.bytes, range, registry),
    }?;
    module.settle();
    Ok(module)
}

/// Checks a whole module.
pub fn verify(module: &Module) -> Result<(), Diagnostic> {
    dynpass_ir::verify(module)?;
    verify_format(module, false).map_err(|(_, diagnostic)| diagnostic)
}

/// Checks what has changed in a module. A fault comes with the declaration of the function that holds it.
pub fn verify_changes(module: &Module) -> Result<(), (Option<Op>, Diagnostic)> {
    dynpass_ir::verify_changes(module)?;
    verify_format(module, true)
}

fn verify_format(module: &Module, changed_only: bool) -> Result<(), (Option<Op>, Diagnostic)> {
    match module.format {
        Format::Mlir => Ok(()),
        Format::Llvm => dynpass_llvm::verify(module, changed_only),
    }
}

/// Reads and verifies a whole file.
pub fn read(source: &Source, registry: &Registry) -> Result<Module, Diagnostic> {
    let module = parse(source, 0..source.bytes.len(), registry)?;
    verify(&module)?;
    Ok(module)
}

/// Prints a module in the format that it was read from. The options are for MLIR.
pub fn print(module: &Module, options: &PrintOptions, out: &mut dyn Write) -> io::Result<()> {
    match module.format {
        Format::Mlir => dynpass_mlir::print(module, options, out),
        Format::Llvm => dynpass_llvm::print(module, out),
    }
}

/// Prints one function, or the top level without the bodies of its functions.
pub fn print_body(module: &Module, body: &BodyBuf, options: &PrintOptions) -> Vec<u8> {
    match module.format {
        Format::Mlir => dynpass_mlir::print_body(module, body, options),
        Format::Llvm => dynpass_llvm::print_body(module, body),
    }
}
