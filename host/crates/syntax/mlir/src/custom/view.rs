//! An operation that is being printed, with its parts by group.

use std::cell::Cell;
use std::ops::Range;

use dynpass_builtin::Entries;
use dynpass_dialect::format::{Format, Types, Which};
use dynpass_dialect::opaque::alike;
use dynpass_dialect::schema::{Arity, Group, Side, Term};
use dynpass_dialect::{Operation, Ranges};
use dynpass_ir::{Attr, Block, BodyBuf, Dictionary, Key, Name, Op, Region, Traits, Type, Value};

use super::{Printed, fits};
use crate::print::{Printer, RegionStyle};

/// An operation whose parts fit its groups. It need not be valid in any other way.
pub(super) struct View<'a> {
    pub body: &'a BodyBuf,
    pub op: Op,
    pub operation: &'static Operation,
    pub format: &'static Format,
    pub properties: Dictionary,
    values: [&'a [Value]; 2],
    /// Absent where each group has one value.
    ranges: [Option<Ranges>; 2],
    /// How many entry arguments the text has named so far.
    named_count: Cell<usize>,
}

/// The members of a group of regions or successors, of which only the last may vary in size.
fn trailing<'a, T>(groups: &[Group], all: &'a [T], which: Which) -> &'a [T] {
    match which {
        Which::All => all,
        Which::Group(group) if groups[group].arity == Arity::One => &all[group..=group],
        Which::Group(group) => &all[group..],
    }
}

#[inline]
fn fills(groups: &[Group], count: usize) -> bool {
    match groups.last() {
        Some(last) if last.arity != Arity::One => count + 1 >= groups.len(),
        _ => count == groups.len(),
    }
}

impl<'a> View<'a> {
    /// Runs `print` on the view of `op`, which is too large to hand back cheaply.
    #[inline]
    pub fn with(body: &'a BodyBuf, op: Op, print: impl FnOnce(&Self) -> Printed) -> Printed {
        let operation: &Operation = body.op_definition(op).rules_as()?;
        let (properties, values) = (body.properties(op), [body.operands(op), body.results(op)]);
        fits(
            fills(&operation.regions, body.regions(op).len())
                && fills(&operation.successors, body.successors(op).len()),
        )?;
        fits(properties.is_empty() || properties.iter().all(|(name, _)| operation.is_property(name)))?;
        let mut view = Self {
            body,
            op,
            operation,
            format: operation.syntax.as_ref()?,
            properties,
            values,
            ranges: [None, None],
            named_count: Cell::new(0),
        };
        for side in [Side::Operands, Side::Results] {
            let (groups, total) = (operation.groups(side), values[side as usize].len());
            if groups.len() != total || groups.iter().any(|group| group.arity != Arity::One) {
                view.ranges[side as usize] = Some(operation.ranges(side, total, properties).ok()?);
            }
        }
        print(&view)
    }

    #[inline]
    fn range(&self, side: Side, group: usize) -> Range<usize> {
        self.ranges[side as usize].as_ref().map_or(group..group + 1, |ranges| ranges[group].clone())
    }

    #[inline]
    pub fn values(&self, Types { side, which }: Types) -> &'a [Value] {
        let all = self.values[side as usize];
        if let Which::Group(group) = which { &all[self.range(side, group)] } else { all }
    }

    #[inline]
    pub fn group(&self, side: Side, group: usize) -> &'a [Value] {
        self.values(Types { side, which: Which::Group(group) })
    }

    #[inline]
    pub fn operands(&self, group: usize) -> &'a [Value] {
        self.group(Side::Operands, group)
    }

    pub fn results(&self) -> &'a [Value] {
        self.values[Side::Results as usize]
    }

    /// The type of the only value among these.
    pub fn only_type(&self, of: Types) -> Option<Type> {
        if let &[value] = self.values(of) { Some(self.body.type_of(value)) } else { None }
    }

    pub fn types(&self, values: &[Value]) -> impl Iterator<Item = Type> + Clone {
        values.iter().map(|&value| self.body.type_of(value))
    }

    /// Checks that values whose type is not printed are all of the type `ty`.
    pub fn all_of_type(&self, values: &[Value], ty: Type) -> Printed {
        fits(self.types(values).all(|found| found == ty))
    }

    /// The operation among whose several results `value` is, so that it may be printed as `%a#1`.
    pub fn pack_of(&self, value: Value) -> Option<Op> {
        self.body.defining_op(value).filter(|&op| self.body.results(op).len() > 1)
    }

    pub fn regions(&self, which: Which) -> &'a [Region] {
        trailing(&self.operation.regions, self.body.regions(self.op), which)
    }

    pub fn successors(&self, which: Which) -> &'a [Block] {
        trailing(&self.operation.successors, self.body.successors(self.op), which)
    }

    /// The attribute at this position.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Attr> {
        let declared = &self.operation.attributes[index];
        if declared.is_inherent { self.properties } else { self.body.attributes(self.op) }.get(declared.key)
    }

    /// An attribute by name, inherent or not.
    pub fn named(&self, name: impl Key) -> Option<Attr> {
        self.body.attr(self.op, name)
    }

    /// The attributes that `is_shown` leaves to a dictionary, without defaults and implied sizes.
    #[inline]
    pub fn remaining(&self, is_shown: impl Fn(Name) -> bool) -> Entries {
        let is_implied =
            |name, value| match self.operation.attributes.iter().find(|attribute| attribute.key == name) {
                Some(attribute) => attribute.default == Some(value),
                None => !self.format.lists_all(if name == Side::Operands.segments_attribute() {
                    Side::Operands
                } else {
                    Side::Results
                }),
            };
        let mut entries = Entries::new();
        if !self.properties.is_empty() {
            entries.extend(
                self.properties.iter().filter(|&(name, value)| !is_implied(name, value) && !is_shown(name)),
            );
        }
        let attributes = self.body.attributes(self.op);
        if !attributes.is_empty() {
            entries.extend(attributes.iter().filter(|&(name, _)| !is_shown(name)));
            entries.sort_by_key(|(name, _)| name.bytes());
        }
        entries
    }

    /// Prints the attributes that are not among those `shown` elsewhere. `keyword` leads, such as `" attributes"`.
    pub fn dictionary(&self, printer: &mut Printer, keyword: &str, shown: &[&str]) {
        printer.optional_dictionary(keyword, self.remaining(|name| shown.iter().any(|shown| name == *shown)));
    }

    /// Checks that block arguments have no location to print, for syntax that has no room for one.
    pub fn have_no_locations(&self, printer: &Printer, arguments: &[Value]) -> Printed {
        fits(!arguments.iter().any(|&argument| printer.shows(self.body.value_origin(argument))))
    }

    /// The entry arguments of a region, for syntax that gives only their names.
    pub fn named_arguments(&self, printer: &Printer, region: usize) -> Option<&'a [Value]> {
        let arguments = self.body.arguments(self.body.entry(*self.body.regions(self.op).get(region)?)?);
        self.have_no_locations(printer, arguments).map(|()| arguments)
    }

    /// The entry arguments of the first region that the text has not named yet.
    pub fn unnamed_arguments(&self) -> &'a [Value] {
        let all = self.body.body_block(self.op).map_or(&[][..], |block| self.body.arguments(block));
        &all[self.named_count.get()..]
    }

    /// The next `count` of those, which the caller names.
    pub fn take_arguments(&self, count: usize) -> Option<&'a [Value]> {
        let taken = self.unnamed_arguments().get(..count)?;
        self.named_count.set(self.named_count.get() + count);
        Some(taken)
    }

    /// Prints what [`Draft::read_argument`](super::Draft::read_argument) reads.
    pub fn write_argument(&self, printer: &mut Printer, term: Option<Term>, member: usize) -> Printed {
        let argument = self.take_arguments(1)?;
        let Some(term) = term else {
            printer.argument(argument[0], true, Dictionary::EMPTY);
            return Some(());
        };
        let types_of = |side, group| self.types(self.group(side, group)).skip(member).take(1).collect();
        fits(alike(
            *term.types(self.operation, self.properties, types_of)?.first()?,
            self.body.type_of(argument[0]),
        ))?;
        self.have_no_locations(printer, argument).map(|()| printer.values(argument))
    }

    /// Prints a region whose entry arguments are those that the text has named, if it has named any.
    pub fn region_after_arguments(&self, printer: &mut Printer, region: Region) -> Printed {
        if self.named_count.get() == 0 {
            return self.region(printer, region, LABELLED);
        }
        let named = self.body.arguments(self.body.body_block(self.op)?);
        let own = self.body.arguments(self.body.entry(region)?);
        fits(named.len() == self.named_count.get() && self.types(own).eq(self.types(named)))?;
        if own != named {
            fits(own.iter().zip(named).all(|(&one, &other)| printer.have_one_name(one, other)))?;
            self.have_no_locations(printer, own)?;
        }
        self.region(printer, region, UNLABELLED)
    }

    /// The block's terminator, if reading would supply the same one where the text left it out.
    fn implicit_terminator(&self, block: Block) -> Option<Op> {
        let body = self.body;
        let (name, last) = (self.operation.terminator.as_ref()?, body.last_op(block)?);
        let is_bare = |&region: &Region| {
            body.entry(region)
                .is_some_and(|block| body.first_op(block).is_none() && body.arguments(block).is_empty())
        };
        let is_implicit = body.is(last, name)
            && body.operands(last).len() + body.results(last).len() + body.successors(last).len() == 0
            && body.properties(last).is_empty()
            && body.attributes(last).is_empty()
            && body.regions(last).iter().all(is_bare);
        is_implicit.then_some(last)
    }

    /// Whether the region has a block, but would be printed as `{}` without locations. Printing them must not
    /// change the answer, or text that gained them would print differently the second time.
    pub fn looks_empty(&self, region: Region) -> bool {
        let body = self.body;
        let is_blank = |block| {
            body.arguments(block).is_empty() && body.first_op(block) == self.implicit_terminator(block)
        };
        body.has(self.op, Traits::SINGLE_BLOCK) && body.entry(region).is_some_and(is_blank)
    }

    /// Prints a region as [`Draft::region`](super::Draft::region) reads it. `style` says what is shown in any
    /// case; more is shown if reading would not bring it back.
    pub fn region(&self, printer: &mut Printer, region: Region, style: RegionStyle) -> Printed {
        let (entry, is_single) = (self.body.entry(region), self.body.has(self.op, Traits::SINGLE_BLOCK));
        fits(entry.is_some() || !is_single)?;
        let has_arguments = entry.is_some_and(|block| !self.body.arguments(block).is_empty());
        let implicit = entry.and_then(|block| self.implicit_terminator(block));
        let style = RegionStyle {
            terminator: style.terminator || implicit.is_none_or(|op| printer.shows(self.body.origin(op))),
            empty_block: !is_single && !has_arguments,
            ..style
        };
        printer.region(region, style);
        Some(())
    }
}

/// A region whose entry block has a label if it has arguments, and whose terminator may be implied.
pub(super) const LABELLED: RegionStyle =
    RegionStyle { entry_arguments: true, terminator: false, empty_block: false };
/// A region whose entry arguments are named before it, and whose terminator may be implied.
pub(super) const UNLABELLED: RegionStyle = RegionStyle { entry_arguments: false, ..LABELLED };
