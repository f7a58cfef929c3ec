//! Affine loop programs.
//!
//! Each loop index has a known interval, and a subscript is used only if it then fits its buffer.
//! A temporary is read only where a nest has written all of it, or all of it below the run-time
//! bound `%n`.

mod nest;
mod subscripts;

use crate::mlir::{self, SIDE, buffer_type};
use crate::writer::{Writer, emit};

/// Which elements of a buffer hold a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Written {
    None,
    BelowBound,
    All,
}

#[derive(Clone)]
struct Buffer {
    name: String,
    ty: String,
    shape: Vec<i64>,
    written: Written,
}

impl Buffer {
    fn whole(name: String, rank: usize, written: Written) -> Self {
        Self { name, ty: buffer_type(rank), shape: vec![SIDE; rank], written }
    }
}

/// A loop index, which stays in `low..=high`.
#[derive(Clone)]
struct Index {
    name: String,
    low: i64,
    high: i64,
    below_bound: bool,
}

struct Generator {
    out: Writer,
    buffers: Vec<Buffer>,
    /// The buffer that the last nest wrote, which the next one tends to read.
    produced: Option<usize>,
    indices: Vec<Index>,
    /// Integers in scope outside the nests. The last is the kernel's result.
    scalars: Vec<String>,
    /// How often, in percent, a choice departs from the plain pointwise form.
    wildness: u32,
    /// Whether plain loops run to `%n`.
    run_time_bounds: bool,
}

pub(crate) fn program(mut out: Writer) -> String {
    let rank = 1 + out.below(2);
    let wildness = out.pick(&[0, 10, 10, 25, 25, 50]);
    let ranks: Vec<_> = (0..4).map(|_| if out.chance(wildness) { 3 - rank } else { rank }).collect();
    let run_time_bounds = out.chance(20);
    let buffers =
        ranks.iter().enumerate().map(|(n, &rank)| Buffer::whole(format!("%m{n}"), rank, Written::All));
    let mut generator = Generator {
        out,
        buffers: buffers.collect(),
        produced: None,
        indices: Vec::new(),
        scalars: vec!["%x".to_owned()],
        wildness,
        run_time_bounds,
    };
    generator.kernel(rank);
    callees(&mut generator.out);
    main(&mut generator.out, &ranks);
    generator.out.text
}

/// Defines `bump<rank>`, which changes one element of its argument.
fn callees(out: &mut Writer) {
    for (rank, subscripts) in [(1, "1"), (2, "1, 2")] {
        let ty = buffer_type(rank);
        emit!(out, "func.func private @{}bump{rank}(%buffer: {ty}) {{", out.prefix);
        emit!(out, "%old = affine.load %buffer[{subscripts}] : {ty}");
        out.line("%step = arith.constant 7 : i32");
        out.line("%new = arith.addi %old, %step : i32");
        emit!(out, "affine.store %new, %buffer[{subscripts}] : {ty}");
        out.line("return");
        out.line("}");
        mlir::buffer_helpers(out, rank);
    }
}

fn main(out: &mut Writer, ranks: &[usize]) {
    emit!(out, "func.func {}() {{", out.symbol("main"));
    let buffers: Vec<_> = ranks.iter().map(|&rank| mlir::filled_buffer(out, rank)).collect();
    let mut arguments = buffers.clone();
    if ranks[0] == ranks[1] && out.chance(8) {
        arguments[1] = buffers[0].clone();
    }
    let types: Vec<_> = ranks.iter().map(|&rank| buffer_type(rank)).collect();
    for size in [out.number(4..=SIDE), out.number(0..=SIDE)] {
        let size = out.assign(&format!("arith.constant {size} : index"));
        let x = out.number(2..=99);
        let x = out.assign(&format!("arith.constant {x} : i32"));
        let call = format!("func.call {}({}, {size}, {x})", out.symbol("kernel0"), arguments.join(", "));
        let result = out.assign(&format!("{call} : ({}, index, i32) -> i32", types.join(", ")));
        emit!(out, "vector.print {result} : i32");
        buffers.iter().zip(ranks).for_each(|(buffer, &rank)| mlir::show_buffer(out, buffer, rank));
    }
    buffers.iter().zip(types).for_each(|(buffer, ty)| emit!(out, "memref.dealloc {buffer} : {ty}"));
    out.line("return");
    out.line("}");
}

impl Generator {
    fn wild(&mut self) -> bool {
        self.out.chance(self.wildness)
    }

    fn kernel(&mut self, rank: usize) {
        let parameters: String = self.buffers.iter().map(|it| format!("{}: {}, ", it.name, it.ty)).collect();
        let symbol = self.out.symbol("kernel0");
        emit!(self.out, "func.func {symbol}({parameters}%size: index, %x: i32) -> i32 {{");
        emit!(self.out, "%side = arith.constant {SIDE} : index");
        self.out.line("%n = arith.minui %size, %side : index");
        let mut to_free = Vec::new();
        for number in 0..self.out.below(4) {
            let rank = if self.wild() { 3 - rank } else { rank };
            let temporary = Buffer::whole(format!("%t{number}"), rank, Written::None);
            let operation = self.out.pick(&["alloc", "alloc", "alloca"]);
            emit!(self.out, "{} = memref.{operation}() : {}", temporary.name, temporary.ty);
            if operation == "alloc" && self.out.chance(40) {
                to_free.push(temporary.clone());
            }
            self.buffers.push(temporary);
        }
        for _ in 0..self.out.number(2..=4) {
            if self.wild() {
                self.out.pick(&[Self::view, Self::view, Self::interruption, Self::outer_loop])(self);
            }
            self.step();
        }
        let output = self.out.below(4);
        self.nest(output);
        to_free.iter().for_each(|buffer| emit!(self.out, "memref.dealloc {} : {}", buffer.name, buffer.ty));
        emit!(self.out, "return {} : i32", self.scalars[self.scalars.len() - 1]);
        self.out.line("}");
    }

    fn step(&mut self) {
        if self.out.chance(12) {
            return self.reduction();
        }
        let unwritten = self.buffers.iter().position(|buffer| buffer.written == Written::None);
        let target = match unwritten {
            Some(temporary) if self.out.chance(75) => temporary,
            _ => self.out.below(self.buffers.len()),
        };
        self.nest(target);
    }

    /// Nests inside a common loop, whose index they may use.
    fn outer_loop(&mut self) {
        let (name, high) = (self.out.fresh("%k"), self.out.number(1..=3));
        emit!(self.out, "affine.for {name} = 0 to {} {{", high + 1);
        self.indices.push(Index { name, low: 0, high, below_bound: false });
        let scalars = self.scalars.len();
        for _ in 0..self.out.number(2..=3) {
            self.step();
        }
        self.scalars.truncate(scalars);
        self.indices.pop();
        self.out.line("}");
    }

    /// A fully written buffer that is no view.
    fn whole_buffer(&mut self) -> Buffer {
        let suits = |it: &&Buffer| it.written == Written::All && it.ty == buffer_type(it.shape.len());
        let buffers: Vec<_> = self.buffers.iter().filter(suits).collect();
        self.out.pick_recent(&buffers).clone()
    }

    fn view(&mut self) {
        let Buffer { name: source, ty: from, shape, .. } = self.whole_buffer();
        let offset = self.out.number(0..=3);
        let (operation, ty, shape) = if self.out.chance(35) {
            (format!("cast {source}"), format!("memref<{}i32>", "?x".repeat(shape.len())), shape)
        } else if shape.len() == 1 {
            let ty = format!("memref<5xi32, strided<[1], offset: {offset}>>");
            (format!("subview {source}[{offset}] [5] [1]"), ty, vec![5])
        } else {
            let ty = format!("memref<{SIDE}xi32, strided<[1], offset: {}>>", offset * SIDE);
            (format!("subview {source}[{offset}, 0] [1, {SIDE}] [1, 1]"), ty, vec![SIDE])
        };
        let name = self.out.assign(&format!("memref.{operation} : {from} to {ty}"));
        self.buffers.push(Buffer { name, ty, shape, written: Written::All });
    }

    /// A call, or an access that is not affine.
    fn interruption(&mut self) {
        let Buffer { name, ty, shape, .. } = self.whole_buffer();
        if self.out.chance(50) {
            return emit!(
                self.out,
                "func.call @{}bump{}({name}) : ({ty}) -> ()",
                self.out.prefix,
                shape.len()
            );
        }
        let position = self.out.number(0..=SIDE - 1);
        let index = self.out.assign(&format!("arith.constant {position} : index"));
        let place = format!("{name}[{}] : {ty}", vec![index; shape.len()].join(", "));
        let old = self.out.assign(&format!("memref.load {place}"));
        let new = self.out.assign(&format!("arith.subi %x, {old} : i32"));
        emit!(self.out, "memref.store {new}, {place}");
    }
}
