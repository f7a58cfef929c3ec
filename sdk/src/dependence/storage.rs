//! Which accesses may touch the same storage, whatever their subscripts.

use crate::analysis::{AliasClass, Aliases, Provenance};
use crate::{Function, Name, Value};

/// What an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Area {
    /// A buffer, or a view of one.
    Buffer(AliasClass),
    /// State that is not memory, such as the output.
    Resource(Name),
    /// Anything but the function's private buffers.
    Anywhere,
}

/// The aliasing of a function's buffers. Edits that make no new buffer leave it valid.
pub struct Storage {
    aliases: Aliases,
    value_bound: usize,
    arguments_are_distinct: bool,
}

impl Storage {
    /// Analyses the function. Its arguments may alias each other and globals.
    pub fn of(function: &Function) -> Self {
        let (aliases, value_bound) = (Aliases::of(function), function.value_bound());
        Self { aliases, value_bound, arguments_are_distinct: false }
    }

    /// Takes distinct arguments not to overlap each other, if `assume` is set. They may still overlap globals.
    #[must_use]
    pub fn with_distinct_arguments(self, assume: bool) -> Self {
        Self { arguments_are_distinct: assume, ..self }
    }

    /// The area to which a buffer belongs.
    pub fn area(&self, buffer: Value) -> Area {
        if buffer.index() < self.value_bound {
            Area::Buffer(self.aliases.class(buffer))
        } else {
            Area::Anywhere
        }
    }

    /// Where an area's storage may come from.
    pub fn provenance(&self, area: Area) -> Provenance {
        match area {
            Area::Buffer(class) => self.aliases.class_provenance(class),
            Area::Resource(_) => Provenance::ESCAPED,
            Area::Anywhere => Provenance::UNKNOWN,
        }
    }

    /// Whether two areas may share storage.
    pub fn may_overlap(&self, a: Area, b: Area) -> bool {
        a == b || self.may_mix(self.provenance(a), self.provenance(b))
    }

    /// Whether distinct areas of these provenances may share storage.
    pub(super) fn may_mix(&self, a: Provenance, b: Provenance) -> bool {
        let one_way = |a: Provenance, b: Provenance| {
            a.contains(Provenance::UNKNOWN) && !b.is_private()
                || a.contains(Provenance::ARGUMENT) && b.contains(Provenance::GLOBAL)
        };
        if self.arguments_are_distinct { one_way(a, b) || one_way(b, a) } else { a.may_overlap(b) }
    }
}
