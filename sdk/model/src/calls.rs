//! Functions and calls.

use std::ops::Range;

use crate::{Arity, Attr, Body, Group, Op, Traits, Type, Value, name};

/// What a call calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// The function that this symbol reference names.
    Symbol(Attr),
    /// Whatever this value holds.
    Value(Value),
}

impl Body {
    /// What the operation calls, if it is a call.
    pub fn callee(&self, op: Op) -> Option<Callee> {
        if !self.has(op, Traits::CALL) {
            return None;
        }
        let is_symbol = |attr: &Attr| attr.as_symbol().is_some();
        // Where it comes first, the sizes of the groups need not be read.
        let is_first =
            self.description(op).operands().next() == Some(Group::new(name!("callee"), Arity::One));
        let operands = if is_first { self.operands(op) } else { self.operand_group(op, name!("callee")) };
        match operands.first() {
            Some(&value) => {
                Some(self.constant(value).filter(is_symbol).map_or(Callee::Value(value), Callee::Symbol))
            }
            None => self.properties(op).iter().map(|(_, value)| value).find(is_symbol).map(Callee::Symbol),
        }
    }

    /// The indices of the operands that a call passes as arguments.
    pub fn argument_range(&self, call: Op) -> Range<usize> {
        let group = self.description(call).operands().position(|group| group.arity == Arity::Variadic);
        group.map_or(0..0, |group| self.operand_range(call, group))
    }

    /// The operands that a call passes as arguments.
    pub fn call_arguments(&self, call: Op) -> &[Value] {
        &self.operands(call)[self.argument_range(call)]
    }

    /// The signature of a function.
    pub fn function_type(&self, function: Op) -> Option<Type> {
        self.attr(function, name!("function_type"))?.as_type()
    }

    /// The parameters of the function that this body holds; none if it is only declared.
    pub fn parameters(&self) -> &[Value] {
        self.body_block(self.root()).map_or(&[], |entry| self.arguments(entry))
    }
}
