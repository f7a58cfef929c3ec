//! Compiling a function to [`Code`]. Blocks wait in a list and are joined by jumps, so nothing recurses on regions.
//!
//! An operation that cannot be compiled becomes an instruction that fails, so it matters only if it is reached.

mod affine;
mod arith;
mod calls;
mod control;
pub mod ll;
mod memref;

use std::sync::Arc;

use dynpass_ir::{Attr, Block, Body, Definition, EffectKind, Op, Region, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

pub use self::calls::parameter_attributes;
use crate::code::{Code, Instruction, Label, Register, Step};
use crate::datum::Datum;
use crate::fault::{Fault, Required, Result};
use crate::globals::Constants;
use crate::layout::Layout;
use crate::library::{Call, Callee, Conduct};
use crate::program::Program;
use crate::scalar::{IntegerOp, Scalar};

struct Lowering<'a> {
    body: &'a Body,
    constants: Constants<'a>,
    code: Code,
    waiting: Vec<Block>,
    /// What the terminators of each region do.
    exits: FxHashMap<Region, control::Exit>,
    /// Of the operation in hand.
    position: Option<u32>,
    cost: u32,
    /// The moves that phis ask for on each edge.
    edges: FxHashMap<(Block, Block), Vec<(Value, Value)>>,
}

/// Compiles the function that `declaration` stands for. A value's register and a block's label are its index.
pub fn function<'a>(program: &'a Program<'a>, declaration: Op, body: &'a Body) -> Code {
    let code = Code {
        labels: vec![u32::MAX; body.block_bound()],
        registers: vec![Datum::Poison; body.value_bound()],
        parameters: body.parameters().iter().map(|&value| register(value)).collect(),
        ..Code::default()
    };
    let (waiting, exits, edges) = Default::default();
    let constants = Constants::new(program, declaration);
    let mut lowering = Lowering { body, constants, code, waiting, exits, position: None, cost: 1, edges };
    lowering.note_phis();
    if let Some(&region) = body.regions(body.root()).first() {
        lowering.open(region, control::Exit::default());
    }
    while let Some(block) = lowering.waiting.pop() {
        lowering.place(label(block));
        for op in body.ops(block) {
            if let Err(fault) = lowering.operation(op) {
                lowering.emit(Instruction::Fail(fault));
            }
        }
        if body.terminator(block).is_none() {
            lowering.emit(Instruction::Fail(Fault::unsupported("a block without a terminator")));
        }
    }
    lowering.code
}

fn register(value: Value) -> Register {
    value.index() as Register
}

fn registers(values: &[Value]) -> Vec<Register> {
    values.iter().copied().map(register).collect()
}

fn label(block: Block) -> Label {
    block.index() as Label
}

impl Lowering<'_> {
    fn operation(&mut self, op: Op) -> Result<()> {
        let body = self.body;
        self.position = body.position(op).or(self.position);
        self.cost = 1;
        let (dialect, name) = body.name(op).split_once('.').unwrap_or_default();
        if dialect == "ll" && matches!(name, "dbg" | "phi") {
            return Ok(());
        }
        for &value in body.operands(op).iter().chain(body.results(op)) {
            // Operands of a type that has no layout, such as metadata, matter only to those who read them.
            if let Ok(layout) = self.layout(value) {
                self.cost = self.cost.max(layout.weight as u32);
                self.load_constant(value)?;
            }
        }
        match dialect {
            "arith" | "index" | "math" | "llvm" | "ub" | "vector" => self.arithmetic(op, dialect, name),
            "cf" | "func" | "scf" => self.control(op, body.name(op)),
            "affine" => self.affine(op, name),
            "memref" => self.memref(op, name),
            "ll" => self.instruction(op, name),
            _ if body.regions(op).is_empty()
                && body.successors(op).is_empty()
                && body.effects(op).iter().any(|effect| effect.kind == EffectKind::Unknown) =>
            {
                self.call(op, Callee::Named(body.name(op).into()), body.operands(op), Conduct::default())
            }
            _ => Err(self.unknown(op)),
        }
    }

    fn load_constant(&mut self, value: Value) -> Result<()> {
        if let Definition::Constant(attr) = self.body.definition(value) {
            // An intrinsic needs no declaration, and has no address.
            if attr.as_symbol().and_then(<[_]>::first).is_some_and(|name| name.bytes().starts_with(b"llvm."))
            {
                return Ok(());
            }
            self.code.registers[value.index()] = self.constants.value(attr, self.body.type_of(value))?;
        }
        Ok(())
    }

    fn unknown(&self, op: Op) -> Fault {
        Fault::unsupported(format_args!("'{}'", self.body.name(op)))
    }

    fn emit(&mut self, instruction: Instruction) {
        self.code.steps.push(Step { instruction, cost: self.cost, position: self.position });
    }

    fn new_label(&mut self) -> Label {
        self.code.labels.push(u32::MAX);
        self.code.labels.len() as Label - 1
    }

    /// Puts a label at the next instruction.
    fn place(&mut self, label: Label) {
        self.code.labels[label as usize] = self.code.steps.len() as u32;
    }

    fn constant(&mut self, value: Datum) -> Register {
        self.code.registers.push(value);
        self.code.registers.len() as Register - 1
    }

    fn index(&mut self, value: i64) -> Register {
        self.constant(Datum::index(value))
    }

    fn temporary(&mut self) -> Register {
        self.constant(Datum::Poison)
    }

    fn moves(&mut self, targets: &[Register], sources: &[Register]) {
        if !targets.is_empty() {
            self.emit(Instruction::Move(targets.iter().copied().zip(sources.iter().copied()).collect()));
        }
    }

    fn compute_into(&mut self, result: Register, scalar: Scalar, operands: &[Register]) -> Result<()> {
        let first = *operands.first().required()?;
        let operands = [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or(first));
        self.emit(Instruction::Compute(result, scalar, operands));
        Ok(())
    }

    fn compute(&mut self, scalar: Scalar, operands: &[Register]) -> Result<Register> {
        let result = self.temporary();
        self.compute_into(result, scalar, operands).map(|()| result)
    }

    fn compute_index(&mut self, op: IntegerOp, left: Register, right: Register) -> Result<Register> {
        self.compute(Scalar::Integer { op, width: 64, flags: 0 }, &[left, right])
    }

    fn layout(&mut self, value: Value) -> Result<Arc<Layout>> {
        self.constants.layouts.of_value(self.body.type_of(value))
    }

    fn operand(&self, op: Op, index: usize) -> Result<Value> {
        self.body.operands(op).get(index).copied().required()
    }

    fn result(&self, op: Op) -> Result<Value> {
        self.body.results(op).first().copied().required()
    }

    fn attr(&self, op: Op, name: &str) -> Result<Attr> {
        self.body.attr(op, name).required()
    }

    /// An attribute that holds integers, in any of its forms.
    fn integers(&mut self, op: Op, name: &str) -> Result<Vec<i64>> {
        let attr = self.attr(op, name)?;
        if let Some(integers) = attr.as_integer_array() {
            return Ok(integers.collect());
        }
        if let Some(list) = attr.as_array() {
            return list.iter().map(|item| item.as_integer()).collect::<Option<_>>().required();
        }
        let ty = attr.value_type().required()?;
        if ty.element_count() == Some(0) {
            return Ok(Vec::new());
        }
        let list =
            Type::new(TypeKind::Array { length: ty.element_count().required()?, element: ty.element() });
        self.constants
            .value(attr, list)?
            .members()
            .iter()
            .map(|member| Ok(member.bits("a case")? as i64))
            .collect()
    }

    /// A list of numbers in which some are left open, to be taken from a group of operands.
    fn mixed(&mut self, op: Op, fixed: &str, open: &str) -> Result<Vec<Register>> {
        let mut open = self.body.operand_group(op, open).iter();
        let numbers = self.integers(op, fixed)?.into_iter();
        let pick = |number| match number {
            dynpass_ir::DYNAMIC => open.next().copied().map(register).required(),
            _ => Ok(self.index(number)),
        };
        numbers.map(pick).collect()
    }

    fn typed(&mut self, values: &[Value]) -> Result<Vec<(Register, Arc<Layout>)>> {
        values.iter().map(|&value| Ok((register(value), self.layout(value)?))).collect()
    }

    fn call(&mut self, op: Op, callee: Callee, arguments: &[Value], conduct: Conduct) -> Result<()> {
        let (arguments, results) = (self.typed(arguments)?, self.typed(self.body.results(op))?);
        self.emit(Instruction::Call(Box::new(Call { callee, arguments, results, conduct })));
        Ok(())
    }
}
