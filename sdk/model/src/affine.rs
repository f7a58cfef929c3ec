//! Affine expressions, maps and sets.

use std::fmt;

use dynpass_abi::{NODE_AFFINE_BINARY, NODE_AFFINE_CONSTANT, NODE_AFFINE_DIMENSION, NODE_AFFINE_SYMBOL};

use crate::handles::interned;
use crate::node::Parts;

interned!(
    /// An interned expression over the dimensions and symbols of a map or a set.
    AffineExpr
);

/// An operator. Subtraction is the addition of a product with -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    /// `+`.
    Add,
    /// `*`.
    Mul,
    /// `mod`, whose result is never negative.
    Mod,
    /// `floordiv`.
    FloorDiv,
    /// `ceildiv`.
    CeilDiv,
}

impl AffineOp {
    /// The result for two numbers, unless it overflows or is undefined.
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        let rounded = |toward_positive: bool| {
            let (quotient, remainder) = (left.checked_div(right)?, left.checked_rem(right)?);
            let moves = remainder != 0 && ((remainder < 0) == (right < 0)) == toward_positive;
            Some(quotient + i64::from(moves) * if toward_positive { 1 } else { -1 })
        };
        match self {
            Self::Add => left.checked_add(right),
            Self::Mul => left.checked_mul(right),
            Self::Mod => (right > 0).then(|| left.rem_euclid(right)),
            Self::FloorDiv => rounded(false),
            Self::CeilDiv => rounded(true),
        }
    }
}

/// What an affine expression is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AffineKind {
    /// `d0`.
    Dimension(u32),
    /// `s0`.
    Symbol(u32),
    /// A number.
    Constant(i64),
    /// Two expressions and their operator.
    Binary(AffineOp, AffineExpr, AffineExpr),
}

impl AffineExpr {
    /// Interns an expression exactly as given, without simplifying it.
    #[track_caller]
    pub fn new(kind: AffineKind) -> Self {
        let (code, number, sides) = match kind {
            AffineKind::Dimension(position) => (NODE_AFFINE_DIMENSION, position.into(), None),
            AffineKind::Symbol(position) => (NODE_AFFINE_SYMBOL, position.into(), None),
            AffineKind::Constant(value) => (NODE_AFFINE_CONSTANT, value, None),
            AffineKind::Binary(op, left, right) => (NODE_AFFINE_BINARY, op as i64, Some([left, right])),
        };
        Self(Parts::leaf(code).integers(&[number]).children(sides.as_slice().as_flattened()).intern())
    }

    /// What the expression is.
    pub fn kind(self) -> AffineKind {
        use AffineOp::*;
        let Parts { kind, children, integers, .. } = self.node().parts();
        match kind {
            NODE_AFFINE_DIMENSION => AffineKind::Dimension(integers[0] as u32),
            NODE_AFFINE_SYMBOL => AffineKind::Symbol(integers[0] as u32),
            NODE_AFFINE_CONSTANT => AffineKind::Constant(integers[0]),
            _ => AffineKind::Binary(
                [Add, Mul, Mod, FloorDiv, CeilDiv][integers[0] as usize],
                Self(children[0]),
                Self(children[1]),
            ),
        }
    }

    /// `d0`, `d1` and so on.
    pub fn dimension(position: u32) -> Self {
        Self::new(AffineKind::Dimension(position))
    }

    /// `s0`, `s1` and so on.
    pub fn symbol(position: u32) -> Self {
        Self::new(AffineKind::Symbol(position))
    }

    /// A number.
    pub fn constant(value: i64) -> Self {
        Self::new(AffineKind::Constant(value))
    }

    /// The number, if it is one.
    pub fn as_constant(self) -> Option<i64> {
        if let AffineKind::Constant(value) = self.kind() { Some(value) } else { None }
    }

    /// Its value for these dimensions and symbols, unless that overflows or is undefined.
    pub fn evaluate(self, dimensions: &[i64], symbols: &[i64]) -> Option<i64> {
        match self.kind() {
            AffineKind::Dimension(position) => dimensions.get(position as usize).copied(),
            AffineKind::Symbol(position) => symbols.get(position as usize).copied(),
            AffineKind::Constant(value) => Some(value),
            AffineKind::Binary(op, left, right) => {
                op.apply(left.evaluate(dimensions, symbols)?, right.evaluate(dimensions, symbols)?)
            }
        }
    }
}

impl fmt::Debug for AffineExpr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind() {
            AffineKind::Dimension(position) => write!(f, "d{position}"),
            AffineKind::Symbol(position) => write!(f, "s{position}"),
            AffineKind::Constant(value) => write!(f, "{value}"),
            AffineKind::Binary(op, left, right) => write!(f, "{op:?}({left:?}, {right:?})"),
        }
    }
}

/// `(d0, d1)[s0] -> (results)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AffineMap<'a> {
    /// The number of dimensions.
    pub dimensions: u32,
    /// The number of symbols.
    pub symbols: u32,
    /// The results.
    pub results: &'a [AffineExpr],
}

impl AffineMap<'_> {
    /// The number of operands that it takes.
    pub fn input_count(self) -> usize {
        self.dimensions as usize + self.symbols as usize
    }

    /// Whether it returns its dimensions, in order.
    pub fn is_identity(self) -> bool {
        self.results.len() == self.dimensions as usize
            && self
                .results
                .iter()
                .zip(0..)
                .all(|(result, position)| result.kind() == AffineKind::Dimension(position))
    }
}

/// `(d0)[s0] : (constraints)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerSet<'a> {
    /// The number of dimensions.
    pub dimensions: u32,
    /// The number of symbols.
    pub symbols: u32,
    /// The expressions that are compared with zero.
    pub constraints: &'a [AffineExpr],
    /// For each constraint, 1 for `== 0` and 0 for `>= 0`.
    pub equalities: &'a [u8],
}
