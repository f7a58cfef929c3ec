//! The irregular pieces of the `pdl` dialect.

use dynpass_builtin::{Lists, Result};
use dynpass_ir::{Attr, Type, TypeKind};

use super::Arguments;
use crate::custom::{Draft, Printed, View, fits};
use crate::print::Printer;
use crate::read::Parser;

/// `{"name" = %value}`. The arguments are the operands and their names.
pub(super) fn read_attributes<'a>(
    parser: &mut Parser<'a>,
    draft: &mut Draft<'_, 'a>,
    arguments: Arguments,
) -> Result<()> {
    let mut names = Vec::new();
    if parser.at("{") {
        parser.list("{}", "", |parser| {
            names.push(Attr::string(parser.string()?));
            parser.expect("=")?;
            parser.operand().map(|value| draft.operands.push(arguments.index(0), value))
        })?;
    }
    draft.set(arguments.index(1), Attr::array(&names));
    Ok(())
}

pub(super) fn write_attributes(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    let values = view.operands(arguments.index(0));
    let names: Vec<_> =
        view.get(arguments.index(1))?.as_array()?.iter().map(|name| name.as_name()).collect::<Option<_>>()?;
    fits(names.len() == values.len())?;
    if names.is_empty() {
        // The operation's own attributes could be taken for this list.
        return fits(view.body.attributes(view.op).is_empty());
    }
    printer.write(" {");
    printer.separated(names.into_iter().zip(values), |printer, (name, &value)| {
        printer.string(name.bytes());
        printer.write(" = ");
        printer.value(value);
    });
    printer.write("}");
    Some(())
}

/// The type of a range that holds a `member`, or the members of that range.
fn range_of(member: Type) -> Option<Type> {
    let TypeKind::Opaque { text, .. } = member.kind() else { return None };
    let name = text.strip_prefix("!pdl.")?;
    Some(if name.starts_with("range<") { member } else { Type::opaque(&format!("!pdl.range<{name}>")) })
}

/// `: type`, if the range has no member to tell it. The arguments are the members' types and the range's.
pub(super) fn read_range_type(parser: &mut Parser, draft: &mut Draft, arguments: Arguments) -> Result<()> {
    let ty = match draft.first_type(arguments.values(0)) {
        Some(member) => {
            range_of(member).map_or_else(|| parser.missing("expected types of the pdl dialect"), Ok)?
        }
        None => parser.expect(":").and_then(|()| parser.ty())?,
    };
    draft.types(arguments.values(1)).extend([ty]);
    Ok(())
}

pub(super) fn write_range_type(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    let ty = view.only_type(arguments.values(1))?;
    if let Some(member) = view.types(view.values(arguments.values(0))).next() {
        return fits(range_of(member) == Some(ty));
    }
    printer.write(": ");
    printer.ty(ty);
    Some(())
}

fn all_results() -> Type {
    Type::opaque("!pdl.range<value>")
}

/// `-> type`, if an index picks among the results. The arguments are the index and the type.
pub(super) fn read_results_type(parser: &mut Parser, draft: &mut Draft, arguments: Arguments) -> Result<()> {
    let ty = match draft.get(arguments.index(0)) {
        Some(_) => parser.expect("->").and_then(|()| parser.ty())?,
        None => all_results(),
    };
    draft.types(arguments.values(1)).extend([ty]);
    Ok(())
}

pub(super) fn write_results_type(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    let ty = view.only_type(arguments.values(1))?;
    if view.get(arguments.index(0)).is_none() {
        return fits(ty == all_results());
    }
    printer.write(" -> ");
    printer.ty(ty);
    Some(())
}
