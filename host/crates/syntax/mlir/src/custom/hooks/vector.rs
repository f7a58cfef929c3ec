//! The irregular operations of the `vector` dialect.

use dynpass_builtin::Result;
use dynpass_dialect::format::Which;
use dynpass_ir::{AffineExpr, AffineKind, AffineMap, Attr, Type, TypeKind, Value};

use super::Arguments;
use super::shared::{Operands, read_operands, read_results, read_types, write_operands, write_results};
use crate::custom::{Draft, Printed, View, fits};
use crate::print::Printer;
use crate::read::{OpState, Parser};

const MAP: &str = "permutation_map";
const IN_BOUNDS: &str = "in_bounds";
const MASK: usize = 3;

/// The size of each dimension of a vector, and whether it is scalable.
fn dimensions(ty: Type) -> Option<impl Iterator<Item = (i64, u8)> + Clone> {
    let TypeKind::Vector { shape, scalable, .. } = ty.kind() else { return None };
    Some(shape.iter().copied().zip(scalable.iter().copied()))
}

fn vector(dimensions: impl IntoIterator<Item = (i64, u8)>, element: Type) -> Type {
    let (shape, scalable): (Vec<_>, Vec<_>) = dimensions.into_iter().unzip();
    Type::new(TypeKind::Vector { shape: &shape, scalable: &scalable, element })
}

/// The permutation map that a transfer may leave out: the last dimensions of the buffer or tensor.
fn minor_identity(base: Type, transferred: Type) -> Option<Attr> {
    let rank = base.shape().filter(|_| dimensions(base).is_none())?.len() as u32;
    let count = dimensions(transferred)?
        .count()
        .checked_sub(dimensions(base.element()).map_or(0, Iterator::count))?;
    let results: Vec<_> = match rank.checked_sub(count as u32) {
        Some(first) => (first..rank).map(AffineExpr::dimension).collect(),
        None if rank == 0 && transferred.shape()? == [1] => vec![0.into()],
        None => return None,
    };
    Some(AffineMap { dimensions: rank, symbols: 0, results: &results }.into())
}

fn out_of_bounds(map: AffineMap) -> Attr {
    Attr::array(&vec![Attr::boolean(false); map.results.len()])
}

/// The type of a transfer's mask, whose dimensions are in the order of the buffer's.
fn mask_type(map: AffineMap, transferred: Type) -> Option<Type> {
    let sizes = dimensions(transferred).filter(|sizes| sizes.clone().count() == map.results.len())?;
    let source = |(result, size): (&AffineExpr, _)| match result.kind() {
        AffineKind::Dimension(position) => Some((position, size)),
        _ => None,
    };
    let mut sources: Vec<_> = map.results.iter().zip(sizes).filter_map(source).collect();
    sources.sort_by_key(|&(position, _)| position);
    let only = sources.is_empty().then_some((1, 0));
    Some(vector(sources.into_iter().map(|(_, size)| size).chain(only), Type::integer(1)))
}

/// Whether a transfer starts with the vector that it writes.
fn writes(arguments: Arguments) -> bool {
    arguments.text(0) == "write"
}

fn transfer_result(writes: bool, base: Type, transferred: Type) -> Option<Type> {
    if writes { Some(base).filter(|base| !base.is_memref()) } else { Some(transferred) }
}

/// Reads `%base[%i], %padding, %mask : base, vector` or, for a write, `%vector, %base[%i], %mask : vector, base`.
pub(super) fn read_transfer<'a>(
    parser: &mut Parser<'a>,
    draft: &mut Draft<'_, 'a>,
    arguments: Arguments,
) -> Result<()> {
    let writes = writes(arguments);
    let stored = writes
        .then(|| parser.operand().and_then(|stored| parser.expect(",").map(|()| stored)))
        .transpose()?;
    let (buffer, indices) = (parser.operand()?, read_operands(parser, "[]")?);
    let padding = (!writes).then(|| parser.expect(",").and_then(|()| parser.operand())).transpose()?;
    let mask = parser.eat(",").then(|| parser.operand()).transpose()?;
    draft.dictionary(parser, false)?;
    let [base, transferred] = read_types(parser).map(|[a, b]| if writes { [b, a] } else { [a, b] })?;

    let written = draft.all_attributes();
    let map = written.get(MAP).or_else(|| minor_identity(base, transferred)).and_then(Attr::as_affine_map);
    let map = map.ok_or_else(|| {
        draft.error("requires a memref or ranked tensor, a vector, and a permutation_map if the vector has the higher rank")
    })?;
    draft.add_operands(0, stored, transferred);
    draft.add_operands(writes.into(), [buffer], base);
    draft.add_operands(usize::from(writes) + 1, indices, Type::index());
    draft.add_operands(2, padding, base.element());
    if mask.is_some() {
        let ty = mask_type(map, transferred).ok_or_else(|| {
            draft.error("expected the same rank for the vector and the results of the permutation map")
        })?;
        draft.add_operands(MASK, mask, ty);
    }
    for (name, default) in [(MAP, map.into()), (IN_BOUNDS, out_of_bounds(map))] {
        if written.get(name).is_none() {
            draft.set_named(name.into(), default);
        }
    }
    draft.result_types.group(0).extend(transfer_result(writes, base, transferred));
    Ok(())
}

pub(super) fn write_transfer(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    let (writes, masks) = (writes(arguments), view.operands(MASK));
    let [first, second, third] = [0, 1, 2].map(|group| view.operands(group));
    let (buffer, vector, indices, padding) = match (writes, first, second, third, view.results()) {
        (true, &[stored], &[buffer], indices, _) => (buffer, stored, indices, &[][..]),
        (false, &[buffer], indices, padding @ [_], &[loaded]) => (buffer, loaded, indices, padding),
        _ => return None,
    };
    let (base, transferred) = (view.body.type_of(buffer), view.body.type_of(vector));
    let (map, in_bounds) = (view.named(MAP)?.as_affine_map()?, view.named(IN_BOUNDS)?);
    view.all_of_type(indices, Type::index())?;
    view.all_of_type(padding, base.element())?;
    fits(masks.len() <= 1 && view.types(masks).all(|ty| Some(ty) == mask_type(map, transferred)))?;
    fits(view.types(view.results()).eq(transfer_result(writes, base, transferred)))?;

    let (named, typed): (&[Value], _) =
        if writes { (&[vector, buffer], [vector, buffer]) } else { (&[buffer], [buffer, vector]) };
    printer.write(" ");
    printer.values(named);
    write_operands(printer, "[]", indices);
    for &value in padding.iter().chain(masks) {
        printer.write(", ");
        printer.value(value);
    }
    let is_minor =
        map.results.len() <= map.dimensions as usize && view.named(MAP) == minor_identity(base, transferred);
    view.dictionary(
        printer,
        "",
        &[if is_minor { MAP } else { "" }, if in_bounds == out_of_bounds(map) { IN_BOUNDS } else { "" }],
    );
    printer.write(" : ");
    printer.value_types(&typed);
    Some(())
}

fn outer_product_type(left: Type, right: Type) -> Option<Type> {
    let second = dimensions(right).map_or(Some(None), |mut sizes| sizes.next().map(Some))?;
    Some(vector([dimensions(left)?.next()?].into_iter().chain(second), left.element()))
}

/// Reads `%left, %right, %sum : left, right`, where the sum is optional.
pub(super) fn read_outer_product<'a>(
    parser: &mut Parser<'a>,
    draft: &mut Draft<'_, 'a>,
    _: Arguments,
) -> Result<()> {
    let mut operands = Operands::new();
    parser.operands(&mut operands)?;
    draft.dictionary(parser, false)?;
    let [left, right] = read_types(parser)?;
    let result =
        outer_product_type(left, right).ok_or_else(|| draft.error("expected vector type for operand #1"))?;
    draft.operand_types.to(Which::All).extend([left, right, result].into_iter().take(operands.len()));
    draft.operands.to(Which::All).extend(operands);
    draft.result_types.push(0, result);
    Ok(())
}

pub(super) fn write_outer_product(printer: &mut Printer, view: &View, _: Arguments) -> Printed {
    let operands @ &[left, right, ref sum @ ..] = view.body.operands(view.op) else { return None };
    let ty = outer_product_type(view.body.type_of(left), view.body.type_of(right))?;
    fits(sum.len() <= 1 && view.types(sum).all(|found| found == ty) && view.types(view.results()).eq([ty]))?;
    printer.write(" ");
    printer.values(operands);
    // With a sum, MLIR shows even the default kind.
    let kind = view.properties.iter().filter(|&(name, _)| name == "kind" && !sum.is_empty());
    printer
        .optional_dictionary("", dynpass_ir::Dictionary::new(kind.chain(view.remaining(|_| false))).iter());
    printer.write(" : ");
    printer.value_types(&[left, right]);
    Some(())
}

/// Reads `%mask, %passthru { operation } : mask -> result`. The region yields the operation's results.
pub(super) fn read_mask<'a>(parser: &mut Parser<'a>, draft: &mut Draft<'_, 'a>, _: Arguments) -> Result<()> {
    let (mask, passthru) = (parser.operand()?, parser.eat(",").then(|| parser.operand()).transpose()?);
    let region = parser.region(&[])?;
    draft.regions.push(0, region);
    let block = parser.body().entry(region).unwrap_or_else(|| parser.body_mut().append_block(region));
    let last = parser.body().last_op(block);
    if let Some(name) = &draft.operation.terminator
        && !last.is_some_and(|last| parser.body().is(last, name))
    {
        let mut end = OpState::new(parser.dialects().definition(name), draft.state.position);
        end.operands.extend(last.iter().flat_map(|&last| parser.body().results(last)).copied());
        let end = parser.create(&end);
        parser.body_mut().insert(end, block, None);
    }
    draft.dictionary(parser, false)?;
    let [ty] = read_types(parser)?;
    draft.add_operands(0, [mask], ty);
    draft.operands.group(1).extend(passthru);
    let results = read_results(parser, draft)?;
    draft.operand_types.group(1).extend(passthru.and(results.first().copied()));
    Ok(())
}

pub(super) fn write_mask(printer: &mut Printer, view: &View, _: Arguments) -> Printed {
    let (body, name) = (view.body, view.operation.terminator.as_ref()?);
    let (block, passthru) = (body.body_block(view.op)?, view.operands(1));
    let (first, end) = (body.first_op(block)?, body.last_op(block)?);
    let yields_all = body.next(first) == Some(end)
        && !body.is(first, name)
        && body.operands(end) == body.results(first)
        && (body.properties(end), body.attributes(end)) == Default::default();
    fits((first == end || yields_all) && body.is(end, name))?;
    fits(body.arguments(block).is_empty() && body.next_block(block).is_none())?;
    fits(!printer.shows(body.origin(first)) && !printer.shows(body.origin(end)))?;
    fits(passthru.is_empty() || view.types(passthru).eq(view.types(view.results()).take(1)))?;
    printer.write(" ");
    printer.values(body.operands(view.op));
    printer.write(" { ");
    printer.inline_operation(first);
    printer.write(" }");
    view.dictionary(printer, "", &[]);
    printer.write(" : ");
    printer.value_types(view.operands(0));
    write_results(printer, view);
    Some(())
}
