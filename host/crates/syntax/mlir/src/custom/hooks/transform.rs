//! The irregular pieces of the `transform` dialect.

use dynpass_builtin::{Entries, Lists, Result};
use dynpass_ir::{Attr, AttrKind, DYNAMIC, Dictionary, Type, Value, name};

use super::Arguments;
use crate::custom::{Draft, Printed, View, fits};
use crate::print::Printer;
use crate::read::Parser;

/// `%root, %more : (A, B)`, or nothing. The arguments are the root and the others, each before its types.
pub(super) fn read_bindings<'a>(
    parser: &mut Parser<'a>,
    draft: &mut Draft<'_, 'a>,
    arguments: Arguments,
) -> Result<()> {
    if !parser.at("%") {
        return Ok(());
    }
    draft.operands.push(arguments.index(0), parser.operand()?);
    if parser.eat(",") {
        parser.operands(&mut draft.operands.group(arguments.index(2)))?;
    }
    parser.expect(":")?;
    let is_parenthesized = parser.eat("(");
    draft.types(arguments.values(1)).extend([parser.ty()?]);
    if parser.eat(",") {
        parser.types(&mut draft.types(arguments.values(3)))?;
    }
    if is_parenthesized { parser.expect(")") } else { Ok(()) }
}

pub(super) fn write_bindings(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    let (root, more) = (view.operands(arguments.index(0)), view.operands(arguments.index(2)));
    if root.len() != 1 {
        return fits(root.is_empty() && more.is_empty());
    }
    let all = [root, more].concat();
    printer.values(&all);
    printer.write(if more.is_empty() { " : " } else { " : (" });
    printer.value_types(&all);
    printer.write(if more.is_empty() { "" } else { ")" });
    Some(())
}

/// `@matcher -> @action, ...`. The arguments are the two lists.
pub(super) fn read_matchers(parser: &mut Parser, draft: &mut Draft, arguments: Arguments) -> Result<()> {
    let (mut matchers, mut actions) = (Vec::new(), Vec::new());
    parser.separated(|parser| {
        matchers.push(parser.attribute()?);
        parser.expect("->")?;
        parser.attribute().map(|action| actions.push(action))
    })?;
    draft.set(arguments.index(0), Attr::array(&matchers));
    draft.set(arguments.index(1), Attr::array(&actions));
    Ok(())
}

pub(super) fn write_matchers(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    let (matchers, actions) =
        (view.get(arguments.index(0))?.as_array()?, view.get(arguments.index(1))?.as_array()?);
    fits(!matchers.is_empty() && matchers.len() == actions.len())?;
    printer.separated(matchers.iter().zip(actions), |printer, (&matcher, &action)| {
        printer.newline(4);
        printer.attribute(matcher);
        printer.write(" -> ");
        printer.attribute(action);
    });
    Some(())
}

/// A number or a value. The arguments are the attribute and the operand.
pub(super) fn read_selection<'a>(
    parser: &mut Parser<'a>,
    draft: &mut Draft<'_, 'a>,
    arguments: Arguments,
) -> Result<()> {
    match parser.at("%") {
        true => draft.operands.push(arguments.index(1), parser.operand()?),
        false => draft.set(arguments.index(0), Attr::integer(Type::index(), parser.integer()?)),
    }
    Ok(())
}

pub(super) fn write_selection(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    match (view.get(arguments.index(0)), view.operands(arguments.index(1))) {
        (Some(number), []) if number.value_type()?.is_index() => printer.integer(number.as_integer()?),
        (None, &[value]) => printer.value(value),
        _ => return None,
    }
    Some(())
}

/// The attribute that stands for the option that is operand `index` of its group.
fn placeholder(index: usize) -> Attr {
    Attr::opaque(&format!("#transform.param_operand<index = {index} : i64>"))
}

/// The operand that `attr` stands for, if it is a [`placeholder`].
fn placeholder_index(attr: Attr) -> Option<usize> {
    let AttrKind::Opaque { text, .. } = attr.kind() else { return None };
    text.strip_prefix("#transform.param_operand<index = ")?.strip_suffix(" : i64>")?.parse().ok()
}

/// The values of one option: the elements of its list, or itself.
fn option_values(value: &Attr) -> &[Attr] {
    value.as_array().unwrap_or(std::slice::from_ref(value))
}

/// `{"name" = 1, "other" = [%value, "x"]}`. The arguments are the dictionary, and the operands in it.
pub(super) fn read_options<'a>(
    parser: &mut Parser<'a>,
    draft: &mut Draft<'_, 'a>,
    arguments: Arguments,
) -> Result<()> {
    let (mut entries, mut count) = (Entries::new(), 0);
    let mut value = |parser: &mut Parser<'a>| {
        if !parser.at("%") {
            return parser.attribute();
        }
        draft.operands.push(arguments.index(1), parser.operand()?);
        count += 1;
        Ok(placeholder(count - 1))
    };
    parser.list("{}", " in options dictionary", |parser| {
        let Some(name) = parser.optional_name()? else { return parser.fail("expected an option's name") };
        parser.expect("=")?;
        if !parser.at("[") {
            return value(parser).map(|value| entries.push((name, value)));
        }
        let mut values = Vec::new();
        parser
            .list("[]", " in options dictionary", |parser| value(parser).map(|value| values.push(value)))?;
        entries.push((name, Attr::array(&values)));
        Ok(())
    })?;
    let options = Dictionary::new(entries.iter().copied());
    if options.iter().len() != entries.len() {
        return parser.missing("duplicate keys found in options dictionary");
    }
    draft.set(arguments.index(0), options.into());
    Ok(())
}

pub(super) fn write_options(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    let mut entries: Vec<_> = view.get(arguments.index(0))?.as_dictionary()?.iter().collect();
    let operands: &[Value] = view.operands(arguments.index(1));
    // Reading numbers the operands in the order of the text, which need not be that of the names.
    let indices =
        |value: &Attr| option_values(value).iter().copied().filter_map(placeholder_index).collect::<Vec<_>>();
    let is_in_order =
        |entries: &[(_, Attr)]| entries.iter().flat_map(|(_, value)| indices(value)).eq(0..operands.len());
    if !is_in_order(&entries) {
        entries.sort_by_cached_key(|(_, value)| indices(value));
        fits(is_in_order(&entries))?;
    }
    printer.write("{");
    printer.separated(&entries, |printer, (name, value)| {
        printer.string(name.bytes());
        printer.write(if value.as_array().is_some() { " = [" } else { " = " });
        printer.separated(option_values(value), |printer, &value| match placeholder_index(value) {
            Some(index) => printer.value(operands[index]),
            None => printer.attribute(value),
        });
        printer.write(if value.as_array().is_some() { "]" } else { "" });
    });
    printer.write("}");
    Some(())
}

/// `%target after 4 {attributes} : A`, or `%target after %size {attributes} : A, B`.
pub(super) fn read_split<'a>(parser: &mut Parser<'a>, draft: &mut Draft<'_, 'a>, _: Arguments) -> Result<()> {
    let target = parser.operand()?;
    parser.expect_keyword("after")?;
    let dynamic = parser.at("%").then(|| parser.operand()).transpose()?;
    let size = if dynamic.is_some() { DYNAMIC } else { parser.integer()? };
    draft.set_named(name!("static_chunk_sizes"), Attr::integer(Type::integer(64), size));
    draft.dictionary(parser, false)?;
    let ty = parser.expect(":").and_then(|()| parser.ty())?;
    draft.add_operands(0, [target], ty);
    draft.result_types.push(0, ty);
    if let Some(size) = dynamic {
        draft.add_operands(1, [size], parser.expect(",").and_then(|()| parser.ty())?);
    }
    Ok(())
}

pub(super) fn write_split(printer: &mut Printer, view: &View, _: Arguments) -> Printed {
    let (target @ [_], size) = (view.operands(0), view.named(name!("static_chunk_sizes"))?.as_integer()?)
    else {
        return None;
    };
    fits(view.types(target).eq(view.types(view.results())))?;
    printer.write(" ");
    printer.values(target);
    printer.write(" after ");
    match view.operands(1) {
        &[dynamic] if size == DYNAMIC => printer.value(dynamic),
        [] if size != DYNAMIC => printer.integer(size),
        _ => return None,
    }
    printer.write(" ");
    view.dictionary(printer, "", &["static_chunk_sizes"]);
    printer.write(" : ");
    printer.value_types(view.body.operands(view.op));
    Some(())
}
