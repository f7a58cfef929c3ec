//! Operations whose results are their tensor outputs, and whose one attribute is a list of dimensions.
//!
//! The hook's argument says what the region is. For `map` and `reduce` it is written, or is one operation that
//! is named in braces: on the inputs, or on the output and then the inputs. Anything else is its formula.

use dynpass_builtin::{Lists, Result};
use dynpass_dialect::format::Which;
use dynpass_dialect::{Operation, TypeList};
use dynpass_ir::{AttrKind, Dictionary, Type, TypeKind};

use super::recipe::Recipe;
use super::{OUTPUTS, read_clauses, write_clauses};
use crate::custom::hooks::Arguments;
use crate::custom::hooks::shared::BlockArguments;
use crate::custom::{Draft, Printed, View, fits};
use crate::print::{Printer, RegionStyle};
use crate::read::Parser;

/// The name and the attributes of the one operation in a region.
type Payload = (&'static str, Dictionary);

fn has_payload(style: &str) -> bool {
    matches!(style, "map" | "reduce")
}

fn is_tensor(ty: &Type) -> bool {
    matches!(ty.kind(), TypeKind::Tensor { .. })
}

fn payload_recipe(style: &str, types: &[Type], (name, attributes): Payload) -> Option<Recipe<'static>> {
    let last = types.len().checked_sub(1)?;
    let arguments: Vec<_> = (style == "reduce").then_some(last).into_iter().chain(0..last).collect();
    Recipe::single(types, name, &arguments, attributes)
}

/// Reads `{ name {attributes} }`.
fn read_payload(parser: &mut Parser) -> Result<Payload> {
    parser.expect("{")?;
    let name = parser.keyword()?;
    let attributes = if parser.at("{") { parser.dictionary()? } else { Dictionary::EMPTY };
    parser.expect("}").map(|()| (parser.dialects().definition(name).name(), attributes))
}

pub(in crate::custom::hooks) fn read<'a>(
    parser: &mut Parser<'a>,
    draft: &mut Draft<'_, 'a>,
    arguments: Arguments,
) -> Result<()> {
    let style = arguments.text(0);
    let payload = (has_payload(style) && parser.at("{")).then(|| read_payload(parser)).transpose()?;
    let types = read_clauses(parser, draft)?;
    draft.result_types.group(0).extend(draft.operand_types.of(OUTPUTS).filter(is_tensor));
    if let Some(dimensions) = draft.operation.attributes.first() {
        parser.expect_keyword(&dimensions.name)?;
        parser.expect("=")?;
        draft.set(0, parser.bracketed_array(Type::integer(64))?);
    }
    draft.dictionary(parser, false)?;
    let recipe = match payload {
        Some(payload) => {
            payload_recipe(style, &types, payload).ok_or_else(|| draft.error("has no output"))?
        }
        None if has_payload(style) => {
            let mut names = BlockArguments::new();
            if parser.at("(") {
                parser.list("()", "", |parser| parser.argument(None, true).map(|name| names.push(name)))?;
            }
            return parser.region(&names).map(|region| draft.regions.push(0, region));
        }
        None => Recipe::of(style, &types, false).map_err(|error| draft.error(error))?,
    };
    draft.regions.push(0, recipe.build(parser, draft.state.position));
    Ok(())
}

/// The first operation of the region, without default `fastmath` flags.
fn payload_of(view: &View) -> Option<Payload> {
    let body = view.body;
    let op = body.first_op(body.body_block(view.op)?).filter(|&op| !body.operands(op).is_empty())?;
    let operation = body.op_definition(op).rules_as::<Operation>()?;
    let no_flags = operation.attribute("fastmath").and_then(|index| operation.attributes[index].default);
    let properties =
        body.properties(op).iter().filter(|&(name, value)| name != "fastmath" || Some(value) != no_flags);
    Some((body.name(op), Dictionary::new(properties.chain(body.attributes(op).iter()))))
}

pub(in crate::custom::hooks) fn write(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    let (style, region) = (arguments.text(0), *view.regions(Which::All).first()?);
    let types: TypeList = view.types(view.body.operands(view.op)).collect();
    fits(view.types(view.operands(OUTPUTS)).filter(is_tensor).eq(view.types(view.results())))?;
    let gives = |recipe: Option<Recipe>| recipe.is_some_and(|recipe| recipe.gives(printer, region));
    fits(has_payload(style) || gives(Recipe::of(style, &types, false).ok()))?;
    let payload = payload_of(view)
        .filter(|&payload| has_payload(style) && gives(payload_recipe(style, &types, payload)));
    if let Some((name, attributes)) = payload {
        printer.write(format!(" {{ {name}"));
        printer.optional_dictionary("", attributes.iter());
        printer.write(" }");
    }
    write_clauses(printer, view)?;
    let dimensions = view.operation.attributes.first().map(|dimensions| dimensions.name.as_str());
    if let Some(name) = dimensions {
        let AttrKind::DenseArray { element, bytes } = view.get(0)?.kind() else { return None };
        fits(element == Type::integer(64))?;
        printer.write(format!(" {name} = ["));
        printer.array_elements(element, bytes);
        printer.write("] ");
    }
    view.dictionary(printer, "", dimensions.as_slice());
    if has_payload(style) && payload.is_none() {
        let names = view.body.arguments(view.body.entry(region)?);
        printer.indented(|printer| {
            printer.newline(0);
            printer.write("(");
            printer.separated(names, |printer, &name| printer.argument(name, true, Dictionary::EMPTY));
            printer.write(") ");
            printer.region(
                region,
                RegionStyle { entry_arguments: false, terminator: true, empty_block: names.is_empty() },
            );
        });
    }
    Some(())
}
