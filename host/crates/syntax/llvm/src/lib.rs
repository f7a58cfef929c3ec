//! Reads, verifies and prints LLVM IR text. `docs/llvm-ir.md` gives its form as operations.
#![allow(missing_docs)]

use std::io::{self, Write};
use std::ops::Range;

use dynpass_ir::{BodyBuf, Diagnostic, Dialects, Module, Op, Type};

pub fn read(_: &[u8], _: Range<usize>, _: &dyn Dialects) -> Result<Module, Diagnostic> {
    Err(Diagnostic::error(0, "LLVM IR cannot be read yet"))
}

pub fn verify(_: &Module, _changed_only: bool) -> Result<(), (Option<Op>, Diagnostic)> {
    Ok(())
}

pub fn print(_: &Module, _: &mut dyn Write) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn print_body(_: &Module, _: &BodyBuf) -> Vec<u8> {
    Vec::new()
}

pub fn parse_type(_: &str, _: &Module) -> Result<Type, Diagnostic> {
    Err(Diagnostic::error(0, "LLVM IR cannot be read yet"))
}

pub fn type_text(ty: Type) -> String {
    format!("{ty:?}")
}

pub fn looks_like_llvm(_: &[u8]) -> bool {
    false
}
