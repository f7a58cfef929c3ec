//! The irregular pieces of the `ml_program` dialect.

use dynpass_builtin::Result;
use dynpass_ir::Attr;

use super::Arguments;
use super::function::VISIBILITIES;
use crate::custom::{Draft, Printed, View};
use crate::print::Printer;
use crate::read::Parser;

/// `public`, `private` or `nested`.
pub(super) fn read_visibility(parser: &mut Parser, draft: &mut Draft, arguments: Arguments) -> Result<()> {
    let Some(word) = VISIBILITIES.into_iter().find(|word| parser.eat_keyword(word)) else {
        return parser.fail("expected 'public', 'private', or 'nested'");
    };
    draft.set(arguments.index(0), Attr::string(word));
    Ok(())
}

pub(super) fn write_visibility(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    view.get(arguments.index(0))?
        .as_str()
        .filter(|word| VISIBILITIES.contains(word))
        .map(|word| printer.write(word))
}

/// `(value) : type`, where the value may be missing. The arguments are the type and the value.
pub(super) fn read_initial_value(parser: &mut Parser, draft: &mut Draft, arguments: Arguments) -> Result<()> {
    if parser.eat("(") {
        draft.set(arguments.index(1), parser.attribute()?);
        parser.expect(")")?;
    }
    parser.expect(":")?;
    parser.ty().map(|ty| draft.set(arguments.index(0), ty.into()))
}

pub(super) fn write_initial_value(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    if let Some(value) = view.get(arguments.index(1)) {
        printer.write("(");
        printer.attribute(value);
        printer.write(")");
    }
    printer.write(" : ");
    view.get(arguments.index(0))?.as_type().map(|ty| printer.ty(ty))
}

/// `ordering(%a, %b -> type)`, with `()` for no tokens. The arguments are the tokens and the new one's type.
pub(super) fn read_ordering<'a>(
    parser: &mut Parser<'a>,
    draft: &mut Draft<'_, 'a>,
    arguments: Arguments,
) -> Result<()> {
    parser.expect_keyword("ordering")?;
    parser.expect("(")?;
    match parser.eat("(") {
        true => parser.expect(")")?,
        false => parser.operands(&mut draft.operands.group(arguments.index(0)))?,
    }
    parser.expect("->")?;
    draft.types(arguments.values(1)).extend([parser.ty()?]);
    parser.expect(")")
}

pub(super) fn write_ordering(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    let tokens = view.operands(arguments.index(0));
    printer.write(if tokens.is_empty() { " ordering(()" } else { " ordering(" });
    printer.values(tokens);
    printer.write(" -> ");
    printer.ty(view.only_type(arguments.values(1))?);
    printer.write(")");
    Some(())
}
