//! Checks an operation against its description: first what the file declares, then the built-in rules that
//! it names.

mod affine;
mod affine_operands;
mod arith;
mod control;
mod declared;
mod memo;
mod memory;
mod rules;
mod subject;
mod symbols;

use dynpass_ir::{Attr, Diagnostic, Dictionary, Name, Op, OpRules, Scope, Type};

pub use self::affine::group_sizes;
pub(crate) use self::rules::RULES;
use self::subject::{Subject, Verdict};
use crate::constraint::{AttributeClass, AttributeConstraint};
use crate::groups::share;
use crate::schema::{Operation, Side};

impl Operation {
    /// Whether `name` is one of its inherent attributes.
    pub fn is_property(&self, name: Name) -> bool {
        let holds_sizes = |side: Side| self.has(side.segments_trait()) && name == side.segments_attribute();
        self.attributes.iter().any(|attribute| attribute.key == name && attribute.is_inherent)
            || holds_sizes(Side::Operands)
            || holds_sizes(Side::Results)
    }

    /// Whether an operation with these types, numbers of regions and successors, and properties is of this kind.
    /// One that another version of its dialect wrote may not be.
    pub fn fits(&self, types: [&[Type]; 2], counts: [usize; 2], properties: Dictionary) -> bool {
        let has_values = |side: Side| {
            let types = types[side as usize];
            self.ranges(side, types.len(), properties).is_ok_and(|ranges| {
                let mut groups = self.groups(side).iter().zip(ranges);
                groups.all(|(group, range)| types[range].iter().all(|&ty| group.constraint.admits(ty)))
            })
        };
        has_values(Side::Operands)
            && has_values(Side::Results)
            && share(&self.regions, counts[0], "region").is_ok()
            && share(&self.successors, counts[1], "successor").is_ok()
            && properties.iter().all(|(name, _)| self.is_property(name))
            && self.attributes.iter().all(|attribute| {
                properties
                    .get(attribute.key)
                    .map_or(attribute.optional, |value| attribute.constraint.admits(value))
            })
    }

    fn check(&self, scope: &Scope, op: Op) -> Verdict {
        let is_local = scope.body.regions(op).is_empty()
            && self.parents.is_empty()
            && self.rules.iter().all(|&rule| RULES[rule].1.is_local);
        if is_local && scope.was_valid && !scope.body.is_touched(op) {
            return Ok(());
        }
        let signature = is_local.then(|| memo::Signature::of(scope.body, op)).flatten();
        if signature.is_some_and(|signature| signature.has_passed()) {
            return Ok(());
        }
        let subject = Subject::new(self, scope, op)?;
        declared::check(&subject)?;
        for &rule in &self.rules {
            (RULES[rule].1.check)(&subject)?;
        }
        if let Some(signature) = signature {
            signature.remember();
        }
        Ok(())
    }
}

impl OpRules for Operation {
    fn verify(&self, scope: &Scope, op: Op) -> Result<(), Diagnostic> {
        self.check(scope, op).map_err(|message| Diagnostic::op_error(scope.body, op, message))
    }

    fn normalize(&self, mut properties: Dictionary, mut attributes: Dictionary) -> (Dictionary, Dictionary) {
        let modern = |(name, value): (Name, _)| match name.bytes() {
            b"operand_segment_sizes" if self.has(Side::Operands.segments_trait()) => {
                (Side::Operands.segments_attribute(), value)
            }
            b"result_segment_sizes" if self.has(Side::Results.segments_trait()) => {
                (Side::Results.segments_attribute(), value)
            }
            _ => (name, value),
        };
        let loose = attributes.iter().map(modern);
        if loose.clone().any(|(name, _)| self.is_property(name)) {
            let inherent = loose.clone().filter(|(name, _)| self.is_property(*name));
            properties = Dictionary::new(properties.iter().chain(inherent));
            attributes = Dictionary::new(loose.filter(|(name, _)| !self.is_property(*name)));
        }
        for attribute in &self.attributes {
            let given = properties.get(attribute.key);
            // MLIR writes a unit property that is off as `false`.
            if attribute.constraint == AttributeConstraint::Class(AttributeClass::Unit)
                && given.is_some_and(|value| value == Attr::boolean(false))
            {
                properties = properties.without(attribute.key);
            }
            let canonical = match (given, &attribute.constraint) {
                (None, _) => attribute.default,
                (Some(value), AttributeConstraint::Enum(cases)) if given != attribute.default => {
                    cases.decode(value).and_then(|number| cases.encode(number))
                }
                _ => None,
            };
            if let Some(value) = canonical.filter(|_| canonical != given) {
                properties = properties.with(attribute.key, value);
            }
        }
        (properties, attributes)
    }
}
