//! Named operations, whose regions follow from their names and types.
//!
//! The hook's first argument is the formula of the region, unless the attribute `kind` names a function. Its
//! second is the `indexing_maps` that the text may leave out; with `kind`, those are identities.

use std::borrow::Cow;

use dynpass_builtin::{Result, SyntaxError, parse_attribute};
use dynpass_dialect::format::Which;
use dynpass_dialect::{Operation, TypeList};
use dynpass_ir::{AffineExpr, AffineMap, Attr, Type, name};

use super::recipe::{Recipe, elementwise_formula};
use super::{read_clauses, write_clauses};
use crate::custom::hooks::Arguments;
use crate::custom::hooks::shared::{enum_of, keyword_of, read_results, write_results};
use crate::custom::{Draft, Printed, View, fits};
use crate::print::Printer;
use crate::read::Parser;

const KIND: &str = "kind";
const MAPS: &str = "indexing_maps";

/// MLIR's verifier keeps this cache on an operation, and makes it again when it is missing.
const CACHE: &str = "linalg.memoized_indexing_maps";

fn recipe(
    operation: &Operation,
    arguments: Arguments,
    types: &[Type],
    attribute: impl Fn(&str) -> Option<Attr>,
) -> Result<Recipe<'static>> {
    let keyword = |name| keyword_of(enum_of(operation, name)?, attribute(name)?);
    let formula = match operation.attribute(KIND).map(|_| keyword(KIND)) {
        None => Cow::from(arguments.text(0)),
        Some(Some(function)) => elementwise_formula(&function).into(),
        Some(None) => return Err(SyntaxError::new(0, "has an unknown kind")),
    };
    Recipe::of(&formula, types, keyword("cast").as_deref() == Some("cast_unsigned"))
}

fn default_maps(operation: &Operation, arguments: Arguments, types: &[Type]) -> Option<Attr> {
    if operation.attribute(KIND).is_none() {
        return parse_attribute(arguments.text(1)).ok();
    }
    let dimensions = types.last()?.shape()?.len() as u32;
    let results: Vec<_> = (0..dimensions).map(AffineExpr::dimension).collect();
    Some(Attr::array(&vec![AffineMap { dimensions, symbols: 0, results: &results }.into(); types.len()]))
}

pub(in crate::custom::hooks) fn read<'a>(
    parser: &mut Parser<'a>,
    draft: &mut Draft<'_, 'a>,
    arguments: Arguments,
) -> Result<()> {
    let operation = draft.operation;
    for name in [KIND, MAPS] {
        if operation.attribute(name).is_some() && parser.eat_keyword(name) {
            parser.expect("=")?;
            draft.set_named(name.into(), parser.attribute()?);
        }
    }
    let types = read_clauses(parser, draft)?;
    draft.dictionary(parser, false)?;
    read_results(parser, draft)?;
    let written = draft.all_attributes();
    if operation.attribute(MAPS).is_some() && written.get(MAPS).is_none() {
        let maps = default_maps(operation, arguments, &types);
        draft.set_named(
            name!("indexing_maps"),
            maps.ok_or_else(|| draft.error("expected 'indexing_maps' attribute"))?,
        );
    }
    let recipe =
        recipe(operation, arguments, &types, |name| written.get(name)).map_err(|error| draft.error(error))?;
    draft.regions.push(0, recipe.build(parser, draft.state.position));
    Ok(())
}

pub(in crate::custom::hooks) fn write(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    let (operation, types) = (view.operation, view.types(view.body.operands(view.op)).collect::<TypeList>());
    let recipe = recipe(operation, arguments, &types, |name| view.named(name)).ok()?;
    fits(recipe.gives(printer, *view.regions(Which::All).first()?))?;
    if let Some(index) = operation.attribute(KIND) {
        printer.write(" kind=");
        printer.attribute(view.get(index)?);
    }
    if let Some(index) = operation.attribute(MAPS)
        && Some(view.get(index)?) != default_maps(operation, arguments, &types)
    {
        printer.write(" indexing_maps = ");
        printer.attribute(view.get(index)?);
    }
    let is_spelt = |name| (name == KIND || name == MAPS) && operation.is_property(name);
    printer.optional_dictionary("", view.remaining(|name| name == CACHE || is_spelt(name)));
    write_clauses(printer, view)?;
    write_results(printer, view);
    Some(())
}
