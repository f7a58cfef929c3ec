//! Checks an operation against its description: first what the file declares, then the built-in rules that
//! it names.

mod affine;
mod affine_operands;
mod arith;
mod control;
mod declared;
mod memo;
mod memory;
mod subject;
mod symbols;

use dynpass_ir::{Attr, Diagnostic, Dictionary, Name, Op, OpRules, Scope};

pub use self::affine::group_sizes;
use self::subject::Subject;
use crate::constraint::{AttributeClass, AttributeConstraint};
use crate::schema::{Operation, Side};

/// What is wrong with an operation, worded to follow `'name' op `.
type Verdict = Result<(), String>;

/// A check that is too irregular to declare. A user's file may name any rule for any operation, so a rule
/// assumes nothing about the groups and attributes that it finds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    check: fn(&Subject) -> Verdict,
    /// Whether it looks only at the operation's types and properties.
    is_local: bool,
}

const fn local(check: fn(&Subject) -> Verdict) -> Rule {
    Rule { check, is_local: true }
}

const fn wide(check: fn(&Subject) -> Verdict) -> Rule {
    Rule { check, is_local: false }
}

pub(crate) const RULES: &[(&str, Rule)] = &[
    ("affine-access", local(affine::access)),
    ("affine-for", wide(affine::for_loop)),
    ("affine-if", wide(affine::condition)),
    ("affine-map", local(affine::map)),
    ("affine-operands", wide(affine_operands::check)),
    ("affine-parallel", wide(affine::parallel)),
    ("allocation", local(memory::allocation)),
    ("basis", local(affine::basis)),
    ("call", wide(symbols::call)),
    ("constant", local(arith::constant)),
    ("dynamic-sizes", local(memory::dynamic_sizes)),
    ("else", wide(control::else_region)),
    ("function", wide(symbols::function)),
    ("function-reference", wide(symbols::function_reference)),
    ("global", local(symbols::global)),
    ("global-reference", wide(symbols::global_reference)),
    ("index-cast", local(arith::index_cast)),
    ("index-switch", wide(control::index_switch)),
    ("indices", local(memory::indices)),
    ("memref-cast", local(memory::cast)),
    ("memref-view", local(memory::view)),
    ("narrows", local(arith::narrows)),
    ("no-arguments", wide(control::no_arguments)),
    ("one-result", local(affine::one_result)),
    ("reassociation", local(memory::reassociation)),
    ("return", wide(symbols::return_values)),
    ("same-container", local(arith::same_container)),
    ("same-width", local(arith::same_width)),
    ("scf-for", wide(control::for_loop)),
    ("scf-forall", wide(control::forall)),
    ("scf-parallel", wide(control::parallel)),
    ("scf-reduce", wide(control::reduce)),
    ("scf-while", wide(control::while_loop)),
    ("select", local(arith::select)),
    ("slice", local(memory::slice)),
    ("subview", local(memory::subview)),
    ("switch", wide(control::switch)),
    ("widens", local(arith::widens)),
];

impl Operation {
    /// Whether `name` is one of its inherent attributes.
    pub fn is_property(&self, name: Name) -> bool {
        let holds_sizes = |side: Side| self.has(side.segments_trait()) && name == side.segments_attribute();
        self.attributes.iter().any(|attribute| attribute.key == name)
            || holds_sizes(Side::Operands)
            || holds_sizes(Side::Results)
    }

    fn check(&self, scope: &Scope, op: Op) -> Verdict {
        let signature = memo::Signature::of(self, scope.body, op);
        if signature.is_some_and(|signature| signature.has_passed()) {
            return Ok(());
        }
        let subject = Subject::new(self, scope, op)?;
        declared::check(&subject)?;
        self.rules.iter().try_for_each(|rule| (rule.check)(&subject))?;
        signature.inspect(memo::Signature::remember);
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
