//! Running a whole program.

use std::io::Write;

use dynpass_ir::{Attr, Diagnostic, Format, Module, Type};

use crate::datum::Datum;
use crate::fault::{Cause, Fault, Halt, Required, Result};
use crate::globals::Constants;
use crate::layout::Target;
use crate::machine::{Data, Machine, World};
use crate::memory::{Cell, Memory, Origin, Place};
use crate::program::{Program, Symbol};
use crate::{Limits, Stop};

/// Runs the function `entry`, writes what it prints to `out`, and returns its exit status.
///
/// The function takes no arguments, or those of C's `main`. The status is what it gives to `exit`, or else its
/// result if that is one `i32`, or else 0.
pub fn run(
    module: &Module,
    entry: &str,
    limits: Limits,
    out: &mut dyn Write,
) -> std::result::Result<i32, Stop> {
    let program = Program::new(module, Target::of(module, true));
    let Some(function) = program.symbol_named(entry).filter(|symbol| symbol.definition().is_some()) else {
        return Err(Stop::Unsupported(Diagnostic::error(
            None,
            format!("there is no function @{entry} to run"),
        )));
    };
    let mut machine = Machine::new(Memory::new(&program, limits, None), World::Real(out));
    let status = start(&mut machine, function).or_else(Halt::status)?;
    let finish = call_all(&mut machine, "llvm.global_dtors")
        .and_then(|()| machine.report_live_objects().map_err(|fault| fault.at(None)));
    finish.map(|()| status).or_else(Halt::status)
}

fn start<'a>(machine: &mut Machine<'a>, function: &'a Symbol<'a>) -> std::result::Result<i32, Halt> {
    let top = machine.memory.program.top();
    let (inputs, results) = top.function_type(function.op).and_then(Type::signature).unwrap_or_default();
    let arguments =
        arguments(&mut machine.memory, inputs).map_err(|fault| fault.at(top.position(function.op)))?;
    call_all(machine, "llvm.global_ctors")?;
    match &machine.call(function, arguments)?[..] {
        [status] if results == [Type::integer(32)] => status
            .bits("the exit status")
            .map(|bits| bits as i32)
            .map_err(|fault| fault.at(top.position(function.op))),
        _ => Ok(0),
    }
}

fn arguments(memory: &mut Memory, inputs: &[Type]) -> Result<Data> {
    if inputs.is_empty() {
        return Ok(Data::new());
    }
    let of_main = [Type::integer(32), Type::pointer(), Type::pointer()];
    if memory.program.format() != Format::Llvm || !of_main.starts_with(inputs) {
        return Err(Fault::new(Cause::Unsupported, "the function to run must take no arguments"));
    }
    let [name, list] = [1, 16].map(|size| memory.allocate_bytes(size, Origin::Global, Cell::of(0)));
    let list = list?;
    memory.write_bytes(Place::of(list), &name?.to_le_bytes())?;
    Ok([1, list, list + 8].into_iter().map(Datum::Bits).collect())
}

/// The functions in a list of constructors or destructors, by rising priority.
fn listed<'a>(program: &'a Program<'a>, name: &str) -> Result<Vec<&'a Symbol<'a>>> {
    let attr = |list: &Symbol, key| program.top().attr(list.op, key);
    let Some(list) = program.symbol_named(name).filter(|list| list.has_storage) else {
        return Ok(Vec::new());
    };
    let ty = attr(list, "type").and_then(Attr::as_type).required()?;
    let mut functions = Vec::new();
    for entry in Constants::new(program, list.op).value(attr(list, "value").required()?, ty)?.members() {
        if let [Datum::Bits(priority), Datum::Bits(address), ..] = entry.members() {
            functions
                .extend(program.symbol_at(Place::of(*address).object).map(|function| (*priority, function)));
        }
    }
    functions.sort_by_key(|entry| entry.0);
    Ok(functions.into_iter().map(|entry| entry.1).collect())
}

fn call_all(machine: &mut Machine, list: &str) -> std::result::Result<(), Halt> {
    let mut functions = listed(machine.memory.program, list).map_err(|fault| fault.at(None))?;
    if list.ends_with("dtors") {
        functions.reverse();
    }
    functions.into_iter().try_for_each(|function| machine.call(function, Data::new()).map(drop))
}
