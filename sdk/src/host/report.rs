//! Diagnostics, remarks, counters and graphs.

use std::fmt::Display;

use dynpass_abi as abi;

use super::{Function, text};
use crate::{Op, Value};

/// A message that has been reported, to which notes can be added.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    /// `None` if nobody will see the message.
    function: Option<&'a Function>,
}

impl Report<'_> {
    /// Adds a note at an operation.
    pub fn note(self, op: Op, message: impl Display) -> Self {
        self.function.map_or(self, |function| function.emit(abi::SEVERITY_NOTE, op, &message))
    }

    /// Adds a note at the definition of a value, which may be a block argument.
    pub fn note_at(self, value: Value, message: impl Display) -> Self {
        if let Some(function) = self.function {
            let message = message.to_string();
            function
                .require(call!(function, emit_at_value(abi::SEVERITY_NOTE, value.as_u32(), text(&message))));
        }
        self
    }
}

impl Function {
    fn emit(&self, severity: u32, op: Op, message: &dyn Display) -> Report<'_> {
        let function = call!(self, is_heard(severity)).then_some(self);
        if function.is_some() {
            let message = message.to_string();
            self.require(call!(self, emit(severity, op.as_u32(), text(&message))));
        }
        Report { function }
    }

    /// Reports that the input is wrong. The run ends, with exit code 1, after this pass.
    pub fn error(&self, op: Op, message: impl Display) -> Report<'_> {
        self.emit(abi::SEVERITY_ERROR, op, &message)
    }

    /// Reports that the input is suspect.
    pub fn warning(&self, op: Op, message: impl Display) -> Report<'_> {
        self.emit(abi::SEVERITY_WARNING, op, &message)
    }

    /// Says what the pass did. The message is only formatted if the user asked for remarks.
    pub fn remark(&self, op: Op, message: impl Display) -> Report<'_> {
        self.emit(abi::SEVERITY_REMARK, op, &message)
    }

    /// Says what the pass did not do, and why. The message is only formatted if the user asked for it.
    pub fn missed(&self, op: Op, message: impl Display) -> Report<'_> {
        self.emit(abi::SEVERITY_MISSED, op, &message)
    }

    /// Whether anyone will see what [`Self::missed`] says, for reasons that are costly to find.
    pub fn wants_missed(&self) -> bool {
        call!(self, is_heard(abi::SEVERITY_MISSED))
    }

    /// Adds to one of the pass's counters, which `--stats` shows.
    pub fn count(&self, counter: &str, amount: usize) {
        call!(self, count(text(counter), amount as u64));
    }

    /// Says that running the pass again on this function, as it is now, would neither change nor report anything. A
    /// pipeline then passes it over until it changes, or a symbol that it names does. Said of the module in `finish`,
    /// it holds until anything changes.
    pub fn mark_fixpoint(&self) {
        // SAFETY: a `Function` only exists while its unit is lent to this thread.
        unsafe { (super::level2().mark_fixpoint)(self.unit) }
    }

    /// Hands over a graph in the DOT language, for reports. `draw` only runs if one is being written.
    pub fn graph(&self, title: &str, draw: impl FnOnce() -> String) {
        if call!(self, wants_graphs()) {
            let dot = draw();
            call!(self, add_graph(text(title), text(&dot)));
        }
    }
}
