//! Reading a file.
//!
//! One pass reads the top level and skips the bodies of functions, which are then read in parallel. If
//! anything fails, the file is read again from top to bottom, so the error is always the first in the text.

mod affine;
mod operation;
mod parser;
mod regions;
mod values;

use std::ops::Range;

use dynpass_builtin::{Reader, Result, SyntaxError};
use dynpass_ir::{Attr, BodyBuf, Diagnostic, Dialects, Format, Module, NewOp, Op, Traits};
use rayon::prelude::*;

pub(crate) use self::affine::AffineOperands;
pub(crate) use self::operation::OpState;
pub(crate) use self::parser::Parser;
use self::parser::{Functions, Postponed};
pub(crate) use self::regions::Argument;
pub(crate) use self::values::Operand;
use crate::forms::Forms;
use crate::resources::{HIDDEN_REFERENCES, Resources};

/// Less text than this is not worth waking other threads for.
const PARALLEL_BYTES: usize = 32 << 10;

/// Reads the part `range` of `source`. Positions in the module and in the error are offsets into all of it.
pub fn read(
    source: &[u8],
    range: Range<usize>,
    dialects: &dyn Dialects,
) -> std::result::Result<Module, Diagnostic> {
    let refuse = |cause| Err(Diagnostic::error(u32::try_from(range.start).ok(), cause));
    if range.end > 1 << 31 {
        return refuse("the input exceeds the limit of 2 GiB");
    }
    if source.get(range.clone()).is_some_and(|text| text.starts_with(b"ML\xEFR")) {
        return refuse("this is MLIR bytecode, not text; convert it with mlir-opt");
    }
    let attempt =
        |functions| read_module(Parser::new(Reader::new(source, range.clone()), dialects, functions));
    let mut module = match attempt(Functions::Postponed) {
        Ok(module) => module,
        Err(_) => outline(attempt(Functions::Inline).map_err(diagnostic)?)?,
    };
    module.settle();
    Ok(module)
}

fn diagnostic(error: SyntaxError) -> Diagnostic {
    let diagnostic = Diagnostic::error(error.position(), error.to_string());
    let Some((position, note)) = error.note() else { return diagnostic };
    diagnostic.note(position, note)
}

fn read_module(mut parser: Parser) -> Result<Module> {
    let (mut ops, mut resources) = (Vec::new(), Resources::default());
    while !parser.at_end() {
        match parser.peek() {
            b'#' | b'!' => parser.alias_definition()?,
            _ if parser.at("{-#") => resources.read(&mut parser)?,
            _ => ops.push(parser.operation()?),
        }
    }
    let root = match ops[..] {
        [only] if parser.body().is(only, "builtin.module") => only,
        _ => implicit_module(&mut parser, &ops),
    };
    let mut module = Module::new(Format::Mlir, parser.finish(root)?);
    let mut forms = parser.memo.forms;
    for (declaration, body, found) in read_functions(&parser)? {
        forms.add(found);
        module.attach(declaration, body);
    }
    module.extras = forms.noted_in(resources.extras());
    if parser.has_hidden_references() {
        module.extras = module.extras.with(HIDDEN_REFERENCES, Attr::unit());
    }
    Ok(module)
}

fn implicit_module(parser: &mut Parser, ops: &[Op]) -> Op {
    let definition = parser.dialects().definition("builtin.module");
    let body = parser.body_mut();
    let region = body.new_region();
    let block = body.append_block(region);
    for &op in ops {
        body.insert(op, block, None);
    }
    body.new_op(&NewOp { regions: &[region], ..NewOp::of(definition) })
}

fn read_functions(top: &Parser) -> Result<Vec<(Op, BodyBuf, Forms)>> {
    let functions = top.postponed();
    let read = |parser: &mut Parser, function: &Postponed| {
        Ok((function.declaration, parser.function(function)?, parser.memo.forms))
    };
    if functions.len() == 1
        || functions.iter().map(|function| function.text.len()).sum::<usize>() < PARALLEL_BYTES
    {
        let mut parser = top.fork();
        return functions.iter().map(|function| read(&mut parser, function)).collect();
    }
    functions
        .par_iter()
        .with_max_len(dynpass_ir::task_length(functions.len()))
        .map_init(|| top.fork(), read)
        .collect()
}

/// Gives functions that were read in place their own bodies, unless one uses a value from outside.
fn outline(mut module: Module) -> std::result::Result<Module, Diagnostic> {
    let top = module.top();
    let is_function = |&op: &Op| top.traits(op).contains(Traits::FUNCTION | Traits::ISOLATED);
    for op in top.walk() {
        if let Some(function) = top.ancestors(op).find(is_function)
            && top.operands(op).iter().any(|&operand| !top.is_defined_inside(operand, function))
        {
            let error = Diagnostic::op_error(top, op, "using value defined outside the region");
            return Err(error.note(top.position(function), "required by region isolation constraints"));
        }
    }
    module.tidy();
    Ok(module)
}
