//! The irregular operations of the `tosa` dialect.

use dynpass_builtin::{Result, SyntaxError};
use dynpass_dialect::TypeList;
use dynpass_dialect::format::Which;
use dynpass_ir::{Attr, AttrKind, DYNAMIC, Type, TypeKind};

use super::Arguments;
use super::shared::{
    Assignments, BlockArguments, dense, enum_of, keyword_of, read_results, write_assignments,
};
use crate::custom::view::LABELLED;
use crate::custom::{Draft, Printed, View, attributes, fits};
use crate::print::{Printer, RegionStyle};
use crate::read::Parser;

/// A variable of a higher rank is printed in generic form, where its shape may be a short splat.
const HIGHEST_RANK: u64 = 1 << 10;

const WHOLE: RegionStyle = RegionStyle { terminator: true, ..LABELLED };

/// Reads an attribute dictionary in which the values of enums may be bare keywords.
pub(super) fn read_dictionary(parser: &mut Parser, draft: &mut Draft, _: Arguments) -> Result<()> {
    if !parser.at("{") {
        return Ok(());
    }
    parser.dictionary_entries_with(&mut draft.state.attributes, |reader, name| {
        match enum_of(draft.operation, &name.text()).filter(|_| reader.peek_keyword().is_some()) {
            Some(cases) => {
                attributes::read_case(reader, cases).and_then(|case| attributes::encode(reader, cases, case))
            }
            None => reader.attribute(),
        }
    })
}

pub(super) fn write_dictionary(printer: &mut Printer, view: &View, _: Arguments) -> Printed {
    let entries = view.remaining(|name| view.format.spelled.contains(&name));
    if !entries.is_empty() {
        printer.write(" {");
        printer.separated(entries, |printer, (name, value)| {
            printer.keyword_or_string(name.bytes());
            printer.write(" = ");
            match enum_of(view.operation, &name.text()).and_then(|cases| keyword_of(cases, value)) {
                Some(keyword) => printer.write(keyword),
                None => printer.attribute(value),
            }
        });
        printer.write("}");
    }
    Some(())
}

/// Reads `%condition (%argument = %value) : tensor<i1> (types) -> types { ... } else { ... }`. The regions
/// declare their arguments again.
pub(super) fn read_if<'a>(parser: &mut Parser<'a>, draft: &mut Draft<'_, 'a>, _: Arguments) -> Result<()> {
    let (condition, has_inputs) = (parser.operand()?, parser.at("("));
    let (inputs, mut types) = (Assignments::read(parser, has_inputs)?, TypeList::new());
    parser.expect(":")?;
    draft.add_operands(0, [condition], parser.ty()?);
    if has_inputs {
        parser.parenthesized_types(&mut types)?;
    }
    inputs.bind(&types, draft, 1, &mut BlockArguments::new())?;
    read_results(parser, draft)?;
    super::shared::read_arms(parser, draft)
}

pub(super) fn write_if(printer: &mut Printer, view: &View, _: Arguments) -> Printed {
    let (inputs, &[then, otherwise]) = (view.operands(1), view.regions(Which::All)) else { return None };
    printer.write(" ");
    printer.values(view.operands(0));
    write_assignments(printer, view, " ", view.body.arguments(view.body.entry(then)?), inputs)?;
    printer.write(" : ");
    printer.value_types(view.operands(0));
    if inputs.is_empty() {
        printer.write(" -> ");
        printer.result_types(view.types(view.results()));
    } else {
        printer.write(" ");
        printer.value_signature(inputs, view.results());
    }
    for (opening, region) in [(" ", then), (" else ", otherwise)] {
        printer.write(opening);
        view.region(printer, region, WHOLE)?;
    }
    view.dictionary(printer, "", &[]);
    Some(())
}

/// Reads `= value` or `: tensor`, which give a variable's shape, element type and initial value.
pub(super) fn read_variable(parser: &mut Parser, draft: &mut Draft, arguments: Arguments) -> Result<()> {
    let position = parser.position();
    let ty = if parser.eat("=") {
        let value = parser.attribute()?;
        draft.set(arguments.index(2), value);
        value.value_type()
    } else {
        parser.expect(":").and_then(|()| parser.ty()).map(Some)?
    };
    let ty = ty
        .filter(|ty| ty.shape().is_some())
        .ok_or_else(|| SyntaxError::new(position, "expected ranked type"))?;
    draft.set(arguments.index(0), shape_attribute(ty, position)?);
    draft.set(arguments.index(1), ty.element().into());
    Ok(())
}

/// The attribute that holds the shape of a variable, with -1 for `?`.
fn shape_attribute(ty: Type, position: u32) -> Result<Attr> {
    let sizes: Vec<_> = ty.shape().unwrap_or_default().iter().map(|&size| size.max(-1)).collect();
    dense("tensor", Type::index(), &sizes, position)
}

/// The tensor type of a variable, if its attributes make one.
fn variable_type(shape: Attr, element: Type) -> Option<Type> {
    let AttrKind::DenseElements { ty, bytes, .. } = shape.kind() else { return None };
    let rank = ty.element_count().filter(|&rank| rank <= HIGHEST_RANK && element.bit_width().is_some())?;
    let sizes = bytes.as_chunks().0.iter().cycle().take(rank as usize).map(|&size| i64::from_le_bytes(size));
    let shape: Vec<_> = sizes.map(|size| if size < 0 { DYNAMIC } else { size }).collect();
    Some(Type::new(TypeKind::Tensor { shape: &shape, element, encoding: None }))
}

pub(super) fn write_variable(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    let [shape, element, value] = [0, 1, 2].map(|at| view.get(arguments.index(at)));
    let (shape, element) = (shape?, element?.as_type()?);
    let ty = value.map_or_else(|| variable_type(shape, element), Attr::value_type)?;
    fits(ty.shape().is_some() && shape_attribute(ty, 0) == Ok(shape) && ty.element() == element)?;
    printer.write(if value.is_some() { "= " } else { ": " });
    printer.attribute(value.unwrap_or_else(|| ty.into()));
    Some(())
}
