//! The dialects that compute: `arith`, `index`, `math`, and a little of `vector`, `llvm` and `ub`.

use dynpass_ir::{Attr, AttrKind, Op};
use rustc_apfloat::Round;

use super::{Lowering, register, registers};
use crate::code::{Instruction, Register};
use crate::datum::Datum;
use crate::fault::{Fault, Required, Result};
use crate::layout::{Kind, Layout};
use crate::library::{Callee, Conduct};
use crate::reshape::Reshape;
use crate::scalar::integer::Ring::{Add, Mul, Sub};
use crate::scalar::integer::Sign::{Signed, Unsigned};
use crate::scalar::{FloatOp, IntegerOp, Predicate, Scalar, flag};

/// The operation that `arith`, `index` or `math` calls `name` on integers.
fn integer_op(name: &str) -> Option<IntegerOp> {
    use IntegerOp::*;
    let name = name.strip_suffix('i').unwrap_or(name);
    let sign = if name.ends_with('u') { Unsigned } else { Signed };
    Some(match name {
        "add" => Wrapping(Add),
        "sub" => Wrapping(Sub),
        "mul" => Wrapping(Mul),
        "divs" | "divu" => Div(sign),
        "ceildivs" | "ceildivu" => CeilDiv(sign),
        "floordivs" => FloorDiv,
        "rems" | "remu" => Rem(sign),
        "and" => And,
        "or" => Or,
        "xor" => Xor,
        "shl" => ShiftLeft,
        "shrs" | "shru" => ShiftRight(sign),
        "mins" | "minu" => Min(sign),
        "maxs" | "maxu" => Max(sign),
        "abs" => Abs,
        "ipow" => Power,
        "ctlz" => LeadingZeros,
        "cttz" => TrailingZeros,
        "ctpop" => Population,
        _ => return None,
    })
}

fn float_op(name: &str) -> Option<FloatOp> {
    Some(match name {
        "addf" => FloatOp::Add,
        "subf" => FloatOp::Sub,
        "mulf" => FloatOp::Mul,
        "divf" => FloatOp::Div,
        "remf" => FloatOp::Rem,
        "negf" => FloatOp::Negate,
        "absf" => FloatOp::Abs,
        "isnan" => FloatOp::Class(0x3),
        "isinf" => FloatOp::Class(0x204),
        "isfinite" => FloatOp::Class(0x1f8),
        "isnormal" => FloatOp::Class(0x108),
        _ => FloatOp::named(name.strip_suffix('f').unwrap_or(name)).or_else(|| FloatOp::named(name))?,
    })
}

/// The operation of this name on two values of one type.
fn binary(name: &str, lane: &Layout, flags: u32) -> Option<Scalar> {
    match lane.kind {
        Kind::Integer(width) => Some(Scalar::Integer { op: integer_op(name)?, width, flags }),
        Kind::Float(format) => Some(Scalar::Float { op: float_op(name)?, format, flags }),
        _ => None,
    }
}

/// An integer comparison, by its name in both formats.
pub fn comparison(name: &str) -> Option<IntegerOp> {
    let sign = if name.starts_with('s') { Signed } else { Unsigned };
    Some(IntegerOp::Compare(Predicate::named(name.trim_start_matches(['s', 'u']))?, sign))
}

/// A conversion between integers and floats.
pub fn conversion(from: &Layout, to: &Layout, signed: bool, flags: u32) -> Scalar {
    match (&from.kind, &to.kind) {
        (&Kind::Float(from), &Kind::Float(to)) => {
            Scalar::FloatToFloat { from, to, round: Round::NearestTiesToEven }
        }
        (&Kind::Float(from), _) => Scalar::FloatToInteger { from, to: to.width(), signed, saturates: false },
        (_, &Kind::Float(to)) => Scalar::IntegerToFloat { from: from.width(), to, signed },
        _ => Scalar::Resize { from: from.width(), to: to.width(), signed, flags },
    }
}

/// The words in an attribute such as `#arith.overflow<nsw, nuw>`.
fn keywords(attr: Option<Attr>) -> impl Iterator<Item = &'static str> {
    let text = if let Some(AttrKind::Opaque { text, .. }) = attr.map(Attr::kind) { text } else { "" };
    text.split(['<', '>', ',', ' ']).skip(1).filter(|word| !word.is_empty())
}

impl Lowering<'_> {
    fn promises(&mut self, op: Op) -> u32 {
        let words =
            ["overflowFlags", "fastmath"].into_iter().flat_map(|key| keywords(self.body.attr(op, key)));
        let exact = if self.body.attr(op, "isExact").is_some() { flag::EXACT } else { 0 };
        let flags = words.fold(exact, |flags, word| {
            flags
                | match word {
                    "none" => 0,
                    "nsw" => flag::NSW,
                    "nuw" => flag::NUW,
                    "nnan" => flag::NNAN,
                    "ninf" => flag::NINF,
                    "fast" => flag::NNAN | flag::NINF | flag::RELAXED,
                    _ => flag::RELAXED,
                }
        });
        self.code.is_relaxed |= flags & flag::RELAXED != 0;
        flags
    }

    pub(super) fn arithmetic(&mut self, op: Op, dialect: &str, name: &str) -> Result<()> {
        match name {
            "print" => return self.print(op),
            "unreachable" => return Err(Fault::trap("reached 'ub.unreachable'")),
            _ => {}
        }
        let Some(&result) = self.body.results(op).first() else { return Err(self.unknown(op)) };
        let to = self.layout(result)?;
        let value = match name {
            "constant" | "bool.constant" | "mlir.constant" => {
                self.constants.value(self.attr(op, "value")?, to.ty)
            }
            "poison" | "mlir.poison" => self.constants.tagged("poison", &[], &to),
            "mlir.undef" => self.constants.tagged("undef", &[], &to),
            "mlir.zero" => self.constants.tagged("null", &[], &to),
            "sizeof" => Ok(Datum::Bits(64)),
            _ if self.body.operands(op).is_empty() => Err(self.unknown(op)),
            _ if dialect == "vector" => return self.vector(op, name, &to),
            _ => return self.computation(op, name),
        };
        self.code.registers[result.index()] = value?;
        Ok(())
    }

    fn computation(&mut self, op: Op, name: &str) -> Result<()> {
        let (whole_from, whole_to) = (self.layout(self.operand(op, 0)?)?, self.layout(self.result(op)?)?);
        let (from, to, flags) = (whole_from.lane(), whole_to.lane(), self.promises(op));
        let (mut operands, results) = (registers(self.body.operands(op)), registers(self.body.results(op)));
        let integer = |op| Scalar::Integer { op, width: from.width(), flags };
        let named = |name| binary(name, from, flags).required();
        let predicate = self.body.attr(op, "predicate").and_then(Attr::as_integer).unwrap_or(-1) as usize;
        let rounding = self.body.attr(op, "roundingmode").and_then(Attr::as_integer).unwrap_or(0) as usize;
        let scalars = match (name, &from.kind) {
            ("select", _) => vec![Scalar::Select],
            (_, Kind::MemRef(_)) => return Err(self.unknown(op)),
            ("bitcast", _) => {
                self.moves(&results, &operands);
                return Ok(());
            }
            ("cmp", _) => {
                vec![integer(keywords(self.body.attr(op, "pred")).last().and_then(comparison).required()?)]
            }
            ("cmpi", _) => {
                let names = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
                vec![integer(names.get(predicate).copied().and_then(comparison).required()?)]
            }
            ("cmpf", &Kind::Float(format)) => {
                let outcomes = [0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 8, 15].get(predicate).copied();
                vec![Scalar::Float { op: FloatOp::Compare(Predicate(outcomes.required()?)), format, flags }]
            }
            ("truncf", &Kind::Float(from)) => {
                use Round::*;
                let modes =
                    [NearestTiesToEven, TowardNegative, TowardPositive, TowardZero, NearestTiesToAway];
                let Kind::Float(to) = to.kind else { return Err(Fault::malformed()) };
                vec![Scalar::FloatToFloat { from, to, round: *modes.get(rounding).required()? }]
            }
            ("extsi" | "index_cast" | "casts" | "sitofp" | "fptosi" | "extf", _) => {
                vec![conversion(from, to, true, flags)]
            }
            ("extui" | "index_castui" | "castu" | "uitofp" | "fptoui" | "trunci", _) => {
                vec![conversion(from, to, false, flags)]
            }
            ("addui_extended", _) => vec![named("add")?, integer(IntegerOp::Overflows(Add, Unsigned))],
            ("mulsi_extended", _) => vec![named("mul")?, integer(IntegerOp::MulHigh(Signed))],
            ("mului_extended", _) => vec![named("mul")?, integer(IntegerOp::MulHigh(Unsigned))],
            ("sincos", _) => vec![named("sin")?, named("cos")?],
            ("fpowi", _) => {
                let exponent = self.layout(self.operand(op, 1)?)?;
                operands[1] = self.compute(conversion(exponent.lane(), from, true, 0), &operands[1..])?;
                vec![named("powi")?]
            }
            ("clampf", _) if operands.len() == 3 => {
                operands[0] = self.compute(named("minimum")?, &[operands[0], operands[2]])?;
                vec![named("maximum")?]
            }
            _ => vec![binary(name, from, flags).ok_or_else(|| self.unknown(op))?],
        };
        results
            .into_iter()
            .zip(scalars)
            .try_for_each(|(result, scalar)| self.compute_into(result, scalar, &operands))
    }

    fn print(&mut self, op: Op) -> Result<()> {
        let text = match (
            self.body.attr(op, "stringLiteral").map(Attr::kind),
            keywords(self.body.attr(op, "punctuation")).next(),
        ) {
            (Some(AttrKind::String { bytes, .. }), _) => bytes,
            (_, Some("no_punctuation")) => b"",
            (_, Some("comma")) => b", ",
            (_, Some("open")) => b"( ",
            (_, Some("close")) => b" )",
            _ => b"\n",
        };
        self.call(op, Callee::Print(text), self.body.operands(op), Conduct::default())
    }

    fn vector(&mut self, op: Op, name: &str, to: &Layout) -> Result<()> {
        let (result, mut operands) = (register(self.result(op)?), registers(self.body.operands(op)));
        let from = self.layout(self.operand(op, 0)?)?;
        let is_flat = |layout: &Layout| layout.ty.shape().is_none_or(|shape| shape.len() == 1);
        let reshape = match (name, &to.kind) {
            ("broadcast", &Kind::Sequence(count, _)) if !from.is_aggregate() => Reshape::Splat(count),
            ("from_elements", _) => Reshape::Gather,
            ("shape_cast", _) => Reshape::Extract,
            ("extract", _) if is_flat(&from) => {
                operands.splice(1.., self.mixed(op, "static_position", "dynamic_position")?);
                Reshape::Extract
            }
            ("insert", _) if is_flat(to) && !from.is_aggregate() && operands.len() > 1 => {
                operands.swap(0, 1);
                operands.splice(2.., self.mixed(op, "static_position", "dynamic_position")?);
                Reshape::Insert
            }
            _ => return Err(self.unknown(op)),
        };
        self.emit(Instruction::Reshape(result, reshape, operands.into()));
        Ok(())
    }

    /// Combines two values as an atomic operation or a reduction of this kind does, and gives its neutral element.
    pub(super) fn combiner(kind: i64, layout: &Layout) -> Result<(Option<Scalar>, Datum)> {
        const KINDS: [&str; 16] = [
            "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf",
            "mins", "minu", "mulf", "muli", "ori", "xori",
        ];
        let (name, width) = (*KINDS.get(kind as usize).required()?, layout.lane().width());
        let float = |value| match layout.lane().kind {
            Kind::Float(format) => crate::scalar::float::from_f64(value, format).map(Datum::from_u128),
            _ => Err(Fault::malformed()),
        };
        let neutral = match name {
            "assign" => return Ok((None, Datum::Poison)),
            "andi" | "minu" => Datum::integer(-1, width),
            "muli" => Datum::Bits(1),
            "mins" => Datum::wrap(crate::datum::ones(width - 1), width),
            "maxs" => Datum::wrap(!crate::datum::ones(width - 1), width),
            "mulf" => float(1.0)?,
            "maximumf" => float(f64::NEG_INFINITY)?,
            "minimumf" => float(f64::INFINITY)?,
            "maxnumf" | "minnumf" => float(f64::NAN)?,
            _ => Datum::Bits(0),
        };
        Ok((Some(binary(name, layout.lane(), 0).required()?), layout.build(&mut |_| Ok(neutral.clone()))?))
    }

    pub(super) fn extreme(&mut self, op: IntegerOp, candidates: Vec<Register>) -> Result<Register> {
        let (&first, rest) = candidates.split_first().required()?;
        rest.iter().try_fold(first, |best, &next| self.compute_index(op, best, next))
    }
}
