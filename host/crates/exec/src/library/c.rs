//! The part of C's library that test programs use.

use dynpass_ir::Format;

use super::{Call, format};
use crate::datum::{Datum, signed};
use crate::fault::{Cause, Fault, Required, Result};
use crate::layout::Kind;
use crate::machine::{Machine, World};
use crate::memory::{Cell, Memory, Origin, Place, cell};
use crate::scalar::{FloatOp, Scalar};

fn byte(memory: &mut Memory, address: u64, offset: u64) -> Result<u8> {
    memory.spend(1)?;
    let cells = memory.read(Place::of(address).after(offset), 1)?;
    cell::word(&cells).map(|bits| bits as u8).ok_or_else(|| Fault::trap("a string has an uninitialised byte"))
}

/// The bytes before the first zero, and no more than `most`.
pub fn string(memory: &mut Memory, address: u64, most: u64) -> Result<Vec<u8>> {
    (0..most).map(|offset| byte(memory, address, offset)).take_while(|byte| !matches!(byte, Ok(0))).collect()
}

fn compare(memory: &mut Memory, [left, right]: [u64; 2], most: u64, stops_at_zero: bool) -> Result<u64> {
    for offset in 0..most {
        let (a, b) = (byte(memory, left, offset)?, byte(memory, right, offset)?);
        if a != b || (a == 0 && stops_at_zero) {
            return Ok((i64::from(a) - i64::from(b)) as u64);
        }
    }
    Ok(0)
}

fn put_string(memory: &mut Memory, address: u64, mut text: Vec<u8>) -> Result<()> {
    text.push(0);
    memory.write_bytes(Place::of(address), &text)
}

fn free(memory: &mut Memory, address: u64) -> Result<()> {
    match Place::of(address) {
        _ if address == 0 => Ok(()),
        Place { object, offset: 0 } => memory.free(object),
        _ => Err(Fault::trap("freeing a pointer that no allocation gave")),
    }
}

/// The functions on memory and strings.
fn memory_function(
    memory: &mut Memory,
    name: &str,
    argument: &dyn Fn(usize) -> Result<u64>,
) -> Result<Option<u64>> {
    let place = |index| argument(index).map(Place::of);
    let text = |memory: &mut Memory, index| string(memory, argument(index)?, u64::MAX);
    let found =
        |position: Option<usize>| Ok(position.map_or(0, |offset| argument(0).unwrap_or(0) + offset as u64));
    let pair = || Ok::<_, Fault>([argument(0)?, argument(1)?]);
    match name {
        "malloc" | "_Znwm" | "_Znam" => {
            memory.allocate_bytes(argument(0)?, Origin::Heap, Cell::UNINITIALISED)
        }
        "aligned_alloc" => memory.allocate_bytes(argument(1)?, Origin::Heap, Cell::UNINITIALISED),
        "calloc" => {
            memory.allocate_bytes(argument(0)?.saturating_mul(argument(1)?), Origin::Heap, Cell::of(0))
        }
        "realloc" => {
            let [old, size] = pair()?;
            let new = memory.allocate_bytes(size, Origin::Heap, Cell::UNINITIALISED)?;
            let kept = if old == 0 { 0 } else { memory.object(Place::of(old).object)?.size.min(size) };
            memory.copy(Place::of(new), Place::of(old), kept)?;
            free(memory, old).map(|()| new)
        }
        "free" | "_ZdlPv" | "_ZdaPv" | "_ZdlPvm" | "_ZdaPvm" => free(memory, argument(0)?).map(|()| 0),
        "memcpy" | "memmove" => memory.copy(place(0)?, place(1)?, argument(2)?).and(argument(0)),
        "memset" => memory.set(place(0)?, argument(2)?, Cell::of(argument(1)? as u8)).and(argument(0)),
        "memcmp" | "bcmp" => compare(memory, pair()?, argument(2)?, false),
        "strcmp" => compare(memory, pair()?, u64::MAX, true),
        "strncmp" => compare(memory, pair()?, argument(2)?, true),
        "strlen" => Ok(text(memory, 0)?.len() as u64),
        "strnlen" => Ok(string(memory, argument(0)?, argument(1)?)?.len() as u64),
        "strcpy" | "stpcpy" | "strcat" | "strncat" => {
            let start = argument(0)? + if name.ends_with("cat") { text(memory, 0)?.len() as u64 } else { 0 };
            let source =
                string(memory, argument(1)?, if name == "strncat" { argument(2)? } else { u64::MAX })?;
            let end = found(Some(if name == "stpcpy" { source.len() } else { 0 }));
            put_string(memory, start, source).and(end)
        }
        "strncpy" => {
            let source = string(memory, argument(1)?, argument(2)?)?;
            memory.set(place(0)?, argument(2)?, Cell::of(0))?;
            memory.write_bytes(place(0)?, &source).and(argument(0))
        }
        "strdup" => {
            let source = text(memory, 0)?;
            let copy = memory.allocate_bytes(source.len() as u64 + 1, Origin::Heap, Cell::of(0))?;
            put_string(memory, copy, source).map(|()| copy)
        }
        "memchr" => {
            let [start, wanted] = pair()?;
            let mut bytes = (0..argument(2)?).map(|offset| Ok((offset, byte(memory, start, offset)?)));
            let hit =
                bytes.find(|entry: &Result<_>| entry.as_ref().map_or(true, |entry| entry.1 == wanted as u8));
            found(hit.transpose()?.map(|entry| entry.0 as usize))
        }
        "strchr" | "strrchr" => {
            let (whole, wanted) = ([text(memory, 0)?, vec![0]].concat(), argument(1)? as u8);
            let matches = |&byte: &u8| byte == wanted;
            found(if name == "strchr" {
                whole.iter().position(matches)
            } else {
                whole.iter().rposition(matches)
            })
        }
        "strstr" => {
            let (whole, part) = (text(memory, 0)?, text(memory, 1)?);
            memory.spend(whole.len() as u64 * part.len() as u64 / 64)?;
            found((0..=whole.len()).find(|&start| whole[start..].starts_with(&part)))
        }
        _ => return Ok(None),
    }
    .map(Some)
}

impl Machine<'_> {
    /// Calls the function of this name, if there is one. One that returns `void` gives any value.
    pub(super) fn c_library(
        &mut self,
        name: &str,
        call: &Call,
        arguments: &[Datum],
    ) -> Result<Option<Datum>> {
        if let [(_, layout)] = &call.results[..]
            && let Kind::Float(format) = layout.kind
            && let Some(op) = FloatOp::named(name).or_else(|| FloatOp::named(name.strip_suffix(['f', 'l'])?))
            && call.arguments.iter().all(|(_, argument)| argument.ty == layout.ty)
            && let Some(first) = arguments.first()
        {
            let operands = [0, 1, 2].map(|index| arguments.get(index).unwrap_or(first));
            let one_nan = matches!(self.world, World::Recorded(_));
            return Scalar::Float { op, format, flags: 0 }.apply(operands, one_nan).map(Some);
        }
        if self.memory.program.format() == Format::Mlir && !matches!(name, "putchar" | "exit" | "abort") {
            return Ok(None);
        }
        let argument = |index: usize| arguments.get(index).required()?.bits("an argument");
        let formatted = |memory: &mut Memory, index: usize| {
            let format = string(memory, argument(index)?, u64::MAX)?;
            let layouts = call.arguments.iter().map(|(_, layout)| &**layout);
            format::printf(&format, &mut arguments.iter().zip(layouts).skip(index + 1), memory)
        };
        let result = match name {
            "printf" | "puts" => {
                let memory = &mut self.memory;
                let text = if name == "puts" {
                    [string(memory, argument(0)?, u64::MAX)?, vec![b'\n']].concat()
                } else {
                    formatted(memory, 0)?
                };
                self.write(&text).map(|()| text.len() as u64)?
            }
            "putchar" => self.write(&[argument(0)? as u8]).and(argument(0))? & 0xff,
            "sprintf" | "snprintf" => {
                let (room, index) = if name == "sprintf" { (u64::MAX, 1) } else { (argument(1)?, 2) };
                let text = formatted(&mut self.memory, index)?;
                if room > 0 {
                    put_string(
                        &mut self.memory,
                        argument(0)?,
                        text.iter().copied().take(room as usize - 1).collect(),
                    )?;
                }
                text.len() as u64
            }
            "memset" if arguments.get(1).is_some_and(|byte| byte.number().is_none()) => self
                .memory
                .set(Place::of(argument(0)?), argument(2)?, Cell::UNINITIALISED)
                .and(argument(0))?,
            "abs" => signed(argument(0)?, 32).unsigned_abs(),
            "labs" | "llabs" => signed(argument(0)?, 64).unsigned_abs(),
            "exit" => return Err(Fault::new(Cause::Exit(argument(0)? as i32), "the program exits")),
            "abort" | "__assert_fail" => return Err(Fault::trap(format!("the program calls {name}"))),
            _ => return Ok(memory_function(&mut self.memory, name, &argument)?.map(Datum::Bits)),
        };
        Ok(Some(Datum::Bits(result)))
    }
}
