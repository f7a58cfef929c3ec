//! Prints an operation by its format.
//!
//! Printing mirrors [`read`](super::read), and gives up wherever reading would not bring the operation back: an
//! `arith.addi` whose operands differ in type cannot be written `%a, %b : i32`. MLIR verifies before it prints, but
//! the broken output of a pass must be shown as it is.

use dynpass_builtin::Entries;
use dynpass_dialect::format::{Directive, Element, Hook, Inference, OptionalGroup, TypeSource, Types, Which};
use dynpass_dialect::opaque::alike;
use dynpass_dialect::schema::{Arity, Side};
use dynpass_ir::{Attr, TypeKind, Value};

use super::read::family;
use super::{Printed, View, attributes, fits, hooks, repeat};
use crate::print::Printer;

#[inline]
pub(super) fn operation(printer: &mut Printer, view: &View) -> Printed {
    match view.results() {
        &[result] if view.format.is_uniform => {
            view.all_of_type(view.body.operands(view.op), view.body.type_of(result))?
        }
        _ => view.format.inferences.iter().try_for_each(|inference| is_inferred(view, inference))?,
    }
    // Line breaks mean nothing, so `return` before `%0 = ...` would read as `return %0`.
    fits(!view.body.operands(view.op).is_empty() || !swallows_next(view))?;
    elements(printer, view, &view.format.elements)
}

/// Checks that reading will find the types that a group has.
#[inline]
fn is_inferred(view: &View, &Inference { side, group, ref source }: &Inference) -> Printed {
    let values = view.group(side, group);
    fits(side == Side::Operands || values.len() == 1 || matches!(source, TypeSource::Each(_)))?;
    let one = match *source {
        TypeSource::Fixed(ty) => Some(ty),
        TypeSource::Copied(side, group) => view.types(view.group(side, group)).next(),
        TypeSource::Each(term) | TypeSource::First(term) => {
            let types = term.types(view.operation, view.properties, |side, group| {
                view.types(view.group(side, group)).collect()
            })?;
            if matches!(source, TypeSource::Each(_)) {
                return fits(
                    values.len() == types.len() && view.types(values).zip(types).all(|(a, b)| alike(a, b)),
                );
            }
            types.first().copied()
        }
    };
    fits(view.types(values).all(|ty| one.is_some_and(|one| alike(ty, one))))
}

/// Whether the text would end where more may follow, and the next operation starts like that: with its results
/// as operands do, or with its name in quotes as a string does.
fn swallows_next(view: &View) -> bool {
    let Some(next) = view.body.next(view.op) else { return false };
    let has_results = !view.body.results(next).is_empty();
    for element in view.format.elements.iter().rev() {
        let opening = match &element.directive {
            Directive::Optional(group) if group.otherwise.is_empty() => group.opened().first(),
            Directive::Attribute { index, .. } if view.get(*index).is_some() => return false,
            Directive::Blank | Directive::Operands(_) | Directive::Attribute { .. } => Some(element),
            Directive::AttributeDictionary { .. } | Directive::NoDictionary => None,
            // Without operands, this hook prints nothing.
            Directive::Custom(Hook::OperationOpAttributes, _) => continue,
            _ => return false,
        };
        match opening.map(|element| &element.directive) {
            _ if is_present(view, &element.directive) => return false,
            Some(Directive::Operands(_)) if has_results => return true,
            Some(Directive::Attribute { .. })
                if !has_results && View::with(view.body, next, |_| Some(())).is_none() =>
            {
                return true;
            }
            _ => {}
        }
    }
    false
}

#[inline]
fn remaining(view: &View) -> Entries {
    view.remaining(|name| view.format.spelled.contains(&name))
}

/// Whether the operation has anything that `directive` would print.
#[inline]
fn is_present(view: &View, directive: &Directive) -> bool {
    match *directive {
        Directive::Attribute { index, .. } | Directive::Flag(index) => {
            view.get(index).is_some_and(|value| Some(value) != view.operation.attributes[index].default)
        }
        Directive::Keyword(_) | Directive::Punctuation(_) | Directive::Blank | Directive::Newline => false,
        _ => has_members(view, directive),
    }
}

fn has_members(view: &View, directive: &Directive) -> bool {
    match *directive {
        Directive::Operands(which) => match nested_sizes(view, Types { side: Side::Operands, which }) {
            Some(sizes) => !sizes.is_empty(),
            None => !view.values(Types { side: Side::Operands, which }).is_empty(),
        },
        Directive::Types { of, .. } => !view.values(of).is_empty(),
        Directive::Presence(group) => !view.group(Side::Results, group).is_empty(),
        Directive::SharedType(group) => !view.operands(group).is_empty(),
        Directive::Argument(_) | Directive::NoDictionary => false,
        Directive::Repeated(ref repetition) => {
            repeat::Table::of(view, repetition).is_none_or(|table| table.rows > 0)
        }
        Directive::Optional(ref group) => {
            is_any_present(view, &group.then) || is_any_present(view, &group.otherwise)
        }
        Directive::FunctionType(inputs, results) => {
            !view.values(inputs).is_empty() || !view.values(results).is_empty()
        }
        Directive::Successors(which) => !view.successors(which).is_empty(),
        Directive::Regions(which) => match view.regions(which) {
            &[only]
                if which == Which::All
                    || !matches!(which, Which::Group(g) if view.operation.regions[g].arity.is_list()) =>
            {
                view.body.entry(only).is_some()
            }
            regions => !regions.is_empty(),
        },
        Directive::AttributeDictionary { .. } | Directive::PropertyDictionary => !remaining(view).is_empty(),
        _ => {
            let mut found = false;
            directive.walk(&mut |inner| found |= !inner.is_compound() && is_present(view, inner));
            found
        }
    }
}

#[inline]
fn is_any_present(view: &View, elements: &[Element]) -> bool {
    elements.iter().any(|element| is_present(view, &element.directive))
}

/// Whether the branch of `group` that holds its anchor is printed.
#[inline]
fn is_anchored(printer: &Printer, view: &View, group: &OptionalGroup) -> Option<bool> {
    let value = match group.anchor {
        _ if group.fallback.is_none() => return Some(is_present(view, &group.anchor)),
        Directive::Attribute { index, .. } => view.get(index),
        Directive::Types { of, .. } => view.only_type(of).map(Attr::from),
        _ => None,
    };
    // Reading would supply what is absent here, which means the same.
    fits(value.is_some() || printer.may_respell()).map(|()| value.is_some() && value != group.fallback)
}

pub(super) fn elements(printer: &mut Printer, view: &View, elements: &[Element]) -> Printed {
    for element in elements {
        if element.space {
            printer.write(" ");
        }
        match &element.directive {
            Directive::Keyword(word) => printer.write(&**word),
            Directive::Punctuation(mark) => match *mark.as_bytes() {
                [only] => printer.write([only]),
                _ => printer.write(mark),
            },
            Directive::Blank => {}
            &Directive::Operands(Which::Group(group))
                if view.operation.operands[group].arity == Arity::One =>
            {
                printer.value(view.operands(group)[0]);
            }
            Directive::Newline => printer.newline(0),
            &Directive::Operands(which) => {
                lists(printer, view, Types { side: Side::Operands, which }, |p, values| p.values(values))?
            }
            &Directive::Types { of, qualified } => types(printer, view, of, qualified)?,
            &Directive::FunctionType(inputs, results) => {
                printer.value_signature(view.values(inputs), view.values(results))
            }
            &Directive::Regions(which) => {
                for (index, &region) in view.regions(which).iter().enumerate() {
                    printer.write(if index > 0 { ", " } else { "" });
                    view.region_after_arguments(printer, region)?;
                }
            }
            &Directive::Successors(which) => {
                printer.separated(view.successors(which).iter().copied(), Printer::successor)
            }
            &Directive::Attribute { index, style } => {
                let declared = &view.operation.attributes[index];
                match view.get(index) {
                    Some(value) => attributes::write(printer, value, &declared.constraint, style)?,
                    None => fits(declared.optional)?,
                }
            }
            &Directive::Flag(index) => fits(view.get(index).is_some())?,
            &Directive::AttributeDictionary { keyword } => dictionary(printer, view, keyword),
            &Directive::Presence(group) => {
                let fixed = view.operation.results[group].constraint.fixed()?;
                fits(view.types(view.group(Side::Results, group)).eq([fixed]))?;
            }
            &Directive::SharedType(group) => {
                let ty = view.types(view.operands(group)).next()?;
                view.all_of_type(view.operands(group), ty).map(|()| printer.ty(ty))?;
            }
            &Directive::Argument(term) => view.write_argument(printer, term, 0)?,
            Directive::Repeated(repetition) => repeat::write(printer, view, repetition)?,
            Directive::NoDictionary => fits(remaining(view).is_empty())?,
            Directive::PropertyDictionary => properties(printer, view),
            Directive::Optional(group) => {
                let (taken, skipped) = match is_anchored(printer, view, group)? != group.inverted {
                    true => (&group.then, &group.otherwise),
                    false => (&group.otherwise, &group.then),
                };
                // An attribute may stand in both branches.
                let is_lost = |element: &Element| {
                    is_present(view, &element.directive)
                        && taken.iter().all(|other| other.directive != element.directive)
                };
                fits(group.holds_only_anchor || !skipped.iter().any(is_lost))?;
                if !taken.is_empty() {
                    if let Some(&Element { directive: Directive::Regions(which), .. }) =
                        group.opened().first()
                    {
                        fits(!view.regions(which).iter().any(|&region| view.looks_empty(region)))?;
                    }
                    self::elements(printer, view, taken)?;
                }
            }
            Directive::Clauses(clauses) => {
                let mut present = clauses.iter().filter(|clause| is_any_present(view, clause));
                present.try_for_each(|clause| self::elements(printer, view, clause))?;
            }
            Directive::Custom(hook, arguments) => hooks::write(*hook, printer, view, arguments)?,
        }
    }
    Some(())
}

/// The sizes of the lists, if these values are a list of lists.
#[inline]
fn nested_sizes(view: &View, of: Types) -> Option<Vec<i64>> {
    let Which::Group(group) = of.which else { return None };
    let Arity::Nested(name) = &view.operation.groups(of.side)[group].arity else { return None };
    Some(view.named(name.as_str()).and_then(|sizes| sizes.as_integer_array()).into_iter().flatten().collect())
}

/// The lists of a group that is a list of lists, if their sizes add up.
pub(super) fn nested_lists<'a>(view: &View<'a>, of: Types) -> Option<Vec<&'a [Value]>> {
    let mut rest = view.values(of);
    let lists = nested_sizes(view, of)?.into_iter().map(|size| rest.split_off(..usize::try_from(size).ok()?));
    lists.collect::<Option<_>>().filter(|_| rest.is_empty())
}

/// Prints values by `list`, each list of a list of lists in parentheses.
#[inline]
fn lists(printer: &mut Printer, view: &View, of: Types, list: impl Fn(&mut Printer, &[Value])) -> Printed {
    if nested_sizes(view, of).is_none() {
        list(printer, view.values(of));
        return Some(());
    }
    printer.separated(nested_lists(view, of)?, |printer, values| {
        printer.write("(");
        list(printer, values);
        printer.write(")");
    });
    Some(())
}

#[inline]
fn types(printer: &mut Printer, view: &View, of: Types, qualified: bool) -> Printed {
    // MLIR cannot read an empty list of types.
    let is_plain_list = |at: usize| view.operation.groups(of.side)[at].arity == Arity::Variadic;
    fits(!view.values(of).is_empty() || matches!(of.which, Which::Group(at) if !is_plain_list(at)))?;
    let Some(name) = family(view.operation.groups(of.side), of.which).filter(|_| {
        !qualified
            && matches!(of.which, Which::Group(at) if view.operation.groups(of.side)[at].arity == Arity::One)
    }) else {
        return lists(printer, view, of, |printer, values| printer.value_types(values));
    };
    printer.separated(view.types(view.values(of)), |printer, ty| match ty.kind() {
        TypeKind::Opaque { text, aliases } => {
            printer.opaque_text(attributes::parameters(text, name), aliases)
        }
        _ => printer.ty(ty),
    });
    Some(())
}

#[inline]
fn dictionary(printer: &mut Printer, view: &View, keyword: bool) {
    if view.format.has_unspelled_properties || !view.body.attributes(view.op).is_empty() {
        let mut entries = remaining(view);
        if view.format.has_property_dictionary {
            entries.retain(|(name, _)| !view.operation.is_property(*name));
        }
        printer.optional_dictionary(if keyword { " attributes" } else { "" }, entries);
    }
}

fn properties(printer: &mut Printer, view: &View) {
    let mut entries = remaining(view);
    entries.retain(|(name, _)| view.operation.is_property(*name));
    if !entries.is_empty() {
        printer.write(" <");
        printer.dictionary(entries);
        printer.write(">");
    }
}
