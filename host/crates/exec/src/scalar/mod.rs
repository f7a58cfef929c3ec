//! Operations on scalars, which both formats share. Each applies to a vector lane by lane.

pub mod float;
pub mod integer;

use dynpass_ir::FloatFormat;
pub use float::FloatOp;
pub use integer::{IntegerOp, Predicate};

use crate::datum::Datum;
use crate::fault::{Required, Result};

/// What an operation promises, with the bits of the dialect `ll`. A broken promise gives poison.
pub mod flag {
    pub const NUW: u32 = 1;
    pub const NSW: u32 = 2;
    pub const EXACT: u32 = 4;
    pub const DISJOINT: u32 = 8;
    pub const NNEG: u32 = 16;
    pub const SAMESIGN: u32 = 32;
    pub const NNAN: u32 = 512;
    pub const NINF: u32 = 1024;
    /// `reassoc`, `nsz`, `arcp`, `contract` and `afn`, which let a pass change a result.
    pub const RELAXED: u32 = 256 | 2048 | 4096 | 8192 | 16384;
}

#[derive(Clone, Copy, Debug)]
pub enum Scalar {
    Integer { op: IntegerOp, width: u32, flags: u32 },
    Resize { from: u32, to: u32, signed: bool, flags: u32 },
    Float { op: FloatOp, format: FloatFormat, flags: u32 },
    FloatToFloat { from: FloatFormat, to: FloatFormat, round: rustc_apfloat::Round },
    FloatToInteger { from: FloatFormat, to: u32, signed: bool, saturates: bool },
    IntegerToFloat { from: u32, to: FloatFormat, signed: bool },
    Select,
}

impl Scalar {
    /// Operands that it does not have repeat the first. With `one_nan`, arithmetic makes only one NaN.
    #[inline]
    pub fn apply(self, operands: [&Datum; 3], one_nan: bool) -> Result<Datum> {
        match (self, operands) {
            (Self::Select, [Datum::Bits(condition), then, otherwise]) => {
                Ok(if *condition == 0 { otherwise } else { then }.clone())
            }
            (_, [Datum::List(_), ..] | [_, Datum::List(_), _]) => self.apply_to_lanes(operands, one_nan),
            (Self::Integer { op, width, flags }, _) => integer::apply(op, width, flags, operands),
            (Self::Float { op, format, flags }, _) => float::apply(op, format, flags, operands, one_nan),
            (Self::Resize { from, to, signed, flags }, _) => {
                Ok(integer::resize(operands[0], from, to, signed, flags))
            }
            (Self::Select, [_, then, otherwise]) if then == otherwise => Ok(then.clone()),
            (Self::Select, _) | (_, [Datum::Poison, ..]) => Ok(Datum::Poison),
            (Self::FloatToFloat { from, to, round }, [value, ..]) => match value.to_u128() {
                Some(bits) => float::convert(bits, from, to, round).map(Datum::from_u128),
                None => Ok(Datum::undefined(to.width())),
            },
            (Self::FloatToInteger { from, to, signed, saturates }, [value, ..]) => match value.to_u128() {
                Some(bits) => float::to_integer(bits, from, to, signed, saturates),
                None => Ok(Datum::undefined(to)),
            },
            (Self::IntegerToFloat { from, to, signed }, [value, ..]) => {
                float::from_integer(value, from, to, signed)
            }
        }
    }

    fn apply_to_lanes(self, operands: [&Datum; 3], one_nan: bool) -> Result<Datum> {
        fn lane(operand: &Datum, index: usize) -> Result<&Datum> {
            if let Datum::List(lanes) = operand { lanes.get(index).required() } else { Ok(operand) }
        }
        let [a, b, c] = operands;
        let count = if let Datum::List(lanes) = a { lanes.len() } else { b.members().len() };
        Datum::list((0..count).map(|at| self.apply([lane(a, at)?, lane(b, at)?, lane(c, at)?], one_nan)))
    }
}
