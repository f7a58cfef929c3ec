//! Calls that leave the module: the functions that the interpreter provides, and those that it makes up.

mod c;
mod external;
mod format;
mod objc;

use std::sync::Arc;

pub use external::{Conduct, Event};
pub use format::describe;
pub use objc::Runtime;

use crate::code::Register;
use crate::datum::Datum;
use crate::fault::{Cause, Fault, Result};
use crate::layout::Layout;
use crate::machine::{Data, Machine, World};
use crate::program::Symbol;

pub enum Callee {
    /// A function of the module, defined or declared.
    Address(Register),
    /// A function that the module need not declare.
    Named(Box<str>),
    /// `vector.print`, with the text that follows the value.
    Print(&'static [u8]),
}

pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<(Register, Arc<Layout>)>,
    pub results: Vec<(Register, Arc<Layout>)>,
    pub conduct: Conduct,
}

impl<'a> Machine<'a> {
    /// Makes a call whose callee has no code.
    pub fn call_outside(
        &mut self,
        call: &Call,
        symbol: Option<&Symbol>,
        arguments: &[Datum],
    ) -> Result<Data> {
        let name = match (&call.callee, symbol) {
            (Callee::Print(text), _) => return self.print(call, arguments, text),
            (Callee::Named(name), _) => &**name,
            (_, symbol) => symbol.map_or("", |symbol| &symbol.name),
        };
        let result = match (name, arguments) {
            ("printI64" | "printF32" | "printF64" | "printF16" | "printBF16", [_]) => {
                return self.print(call, arguments, b"");
            }
            ("printNewline", []) => return self.print(call, arguments, b"\n"),
            _ => match self.objective_c(name, arguments)? {
                Some(result) => Some(Datum::Bits(result)),
                None => self.c_library(name, call, arguments)?,
            },
        };
        match (result, &call.results[..], &self.world) {
            (Some(_), [], _) => Ok(Data::new()),
            (Some(Datum::Bits(bits)), [(_, layout)], _) if !layout.is_aggregate() => {
                Ok(Data::from_iter([Datum::Bits(bits & crate::datum::mask(layout.width()))]))
            }
            (Some(result), ..) => Ok(Data::from_iter([result])),
            (None, _, World::Recorded(_)) => self.make_up_call(name, call, arguments),
            (None, _, World::Real(_)) if symbol.is_none() => {
                Err(Fault::unsupported(format_args!("'{name}'")))
            }
            (None, _, World::Real(_)) => {
                Err(Fault::unsupported(format_args!("the external function @{name}")))
            }
        }
    }

    fn print(&mut self, call: &Call, arguments: &[Datum], end: &[u8]) -> Result<Data> {
        for (value, (_, layout)) in arguments.iter().zip(&call.arguments) {
            if let World::Recorded(events) = &mut self.world {
                events.push(Event::Print(value.clone(), layout.clone()));
                self.memory.reserve(size_of::<Event>() as u64 + layout.size)?;
            } else {
                self.write(format::vector_print(value, layout)?.as_bytes())?;
            }
        }
        self.write(end).map(|()| Data::new())
    }

    fn write(&mut self, text: &[u8]) -> Result<()> {
        self.memory.spend(text.len() as u64)?;
        match &mut self.world {
            World::Real(out) => out
                .write_all(text)
                .map_err(|error| Fault::new(Cause::Limit, format!("cannot write the output: {error}"))),
            World::Recorded(events) => {
                // One piece of text is the same however many calls wrote it.
                match events.last_mut() {
                    Some(Event::Text(earlier)) => earlier.extend(text),
                    _ => events.extend((!text.is_empty()).then(|| Event::Text(text.into()))),
                }
                self.memory.reserve(text.len() as u64)
            }
        }
    }
}
