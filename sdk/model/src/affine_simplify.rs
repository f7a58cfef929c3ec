//! Building affine expressions in the form that MLIR gives them, and substituting into them.
//!
//! MLIR rewrites each operation locally as it is built. The same rules here keep our text equal to its text.
//! A rule whose arithmetic would overflow does not apply.

use std::ops::{Add, Mul, Neg, Rem, Sub};

use crate::{AffineExpr, AffineKind, AffineMap, AffineOp, Attr};

impl AffineExpr {
    /// `left op right`, simplified. The operators `+`, `-`, `*` and `%` do the same.
    pub fn binary(op: AffineOp, left: Self, right: Self) -> Self {
        simplify(op, left, right).unwrap_or_else(|| {
            let swaps = matches!(op, AffineOp::Add | AffineOp::Mul)
                && match (left.kind(), right.kind()) {
                    (AffineKind::Dimension(a), AffineKind::Dimension(b))
                    | (AffineKind::Symbol(a), AffineKind::Symbol(b)) => a > b,
                    _ => false,
                };
            let (left, right) = if swaps { (right, left) } else { (left, right) };
            Self::new(AffineKind::Binary(op, left, right))
        })
    }

    /// `self floordiv divisor`, simplified.
    #[must_use]
    pub fn floor_div(self, divisor: impl Into<Self>) -> Self {
        Self::binary(AffineOp::FloorDiv, self, divisor.into())
    }

    /// `self ceildiv divisor`, simplified.
    #[must_use]
    pub fn ceil_div(self, divisor: impl Into<Self>) -> Self {
        Self::binary(AffineOp::CeilDiv, self, divisor.into())
    }

    /// Whether it names no dimension.
    pub fn is_symbolic(self) -> bool {
        match self.kind() {
            AffineKind::Dimension(_) => false,
            AffineKind::Symbol(_) | AffineKind::Constant(_) => true,
            AffineKind::Binary(_, left, right) => right.is_symbolic() && left.is_symbolic(),
        }
    }

    /// A number that divides every value of the expression; 0 if that value is always 0.
    pub fn known_divisor(self) -> u64 {
        match self.kind() {
            AffineKind::Dimension(_) | AffineKind::Symbol(_) => 1,
            AffineKind::Constant(value) => value.unsigned_abs(),
            AffineKind::Binary(AffineOp::Mul, left, right) => {
                left.known_divisor().checked_mul(right.known_divisor()).unwrap_or(1)
            }
            AffineKind::Binary(AffineOp::Add | AffineOp::Mod, left, right) => match right.known_divisor() {
                1 => 1,
                divisor => gcd(left.known_divisor(), divisor),
            },
            AffineKind::Binary(_, left, right) => {
                let (known, divisor) =
                    (left.known_divisor(), right.as_constant().map_or(0, i64::unsigned_abs));
                if divisor != 0 && known.is_multiple_of(divisor) { known / divisor } else { 1 }
            }
        }
    }

    /// Replaces each dimension and symbol by the expression at its position, and simplifies. Those beyond the
    /// end of their list stay.
    #[must_use]
    pub fn substitute(self, dimensions: &[Self], symbols: &[Self]) -> Self {
        match self.kind() {
            AffineKind::Dimension(position) => dimensions.get(position as usize).copied().unwrap_or(self),
            AffineKind::Symbol(position) => symbols.get(position as usize).copied().unwrap_or(self),
            AffineKind::Constant(_) => self,
            AffineKind::Binary(op, left, right) => {
                Self::binary(op, left.substitute(dimensions, symbols), right.substitute(dimensions, symbols))
            }
        }
    }

    /// The two sides, if its operator is `op`.
    pub fn sides(self, op: AffineOp) -> Option<(Self, Self)> {
        match self.kind() {
            AffineKind::Binary(found, left, right) if found == op => Some((left, right)),
            _ => None,
        }
    }

    /// The two sides, if its operator is `op` and its right side is a number.
    pub fn with_constant(self, op: AffineOp) -> Option<(Self, i64)> {
        let (left, right) = self.sides(op)?;
        Some((left, right.as_constant()?))
    }
}

impl AffineMap<'_> {
    /// The map that applies `inner` and then this one, whose symbols come first.
    ///
    /// # Panics
    /// If `inner` does not have one result for each of this map's dimensions.
    pub fn compose(self, inner: AffineMap) -> Attr {
        assert_eq!(inner.results.len(), self.dimensions as usize, "the maps do not fit together");
        let symbols = self.symbols + inner.symbols;
        let shifted: Vec<_> = (self.symbols..symbols).map(AffineExpr::symbol).collect();
        let inputs: Vec<_> = inner.results.iter().map(|result| result.substitute(&[], &shifted)).collect();
        let results: Vec<_> = self.results.iter().map(|result| result.substitute(&inputs, &[])).collect();
        AffineMap { dimensions: inner.dimensions, symbols, results: &results }.into()
    }
}

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

fn is_multiple(expression: AffineExpr, of: i64) -> bool {
    expression.known_divisor().is_multiple_of(of.unsigned_abs())
}

fn simplify(op: AffineOp, left: AffineExpr, right: AffineExpr) -> Option<AffineExpr> {
    match (left.as_constant(), right.as_constant(), op) {
        (Some(left), Some(right), _) => op.apply(left, right).map(AffineExpr::constant),
        (_, _, AffineOp::Add) => sum(left, right),
        (_, _, AffineOp::Mul) => product(left, right),
        (_, Some(modulus @ 1..), AffineOp::Mod) => remainder(left, modulus),
        (_, None | Some(0), _) | (_, _, AffineOp::Mod) => None,
        (_, Some(divisor), _) => quotient(op, left, divisor),
    }
}

fn sum(left: AffineExpr, right: AffineExpr) -> Option<AffineExpr> {
    if left.as_constant().is_some() || (!right.is_symbolic() && left.is_symbolic()) {
        return Some(right + left);
    }
    let offset = left.with_constant(AffineOp::Add);
    match (offset, right.as_constant()) {
        (_, Some(0)) => return Some(left),
        (Some((rest, first)), Some(second)) => return Some(rest + first.checked_add(second)?),
        _ => {}
    }
    let scaled = |term: AffineExpr| term.with_constant(AffineOp::Mul).unwrap_or((term, 1));
    let ((first, first_factor), (second, second_factor)) = (scaled(left), scaled(right));
    if first == second {
        return Some(first * first_factor.checked_add(second_factor)?);
    }
    if let Some((rest, offset)) = offset {
        return Some(rest + right + offset);
    }
    as_remainder(left, right)
}

/// Recognises `e - (e floordiv q) * q`, also where `e` is the last term of a sum.
fn as_remainder(left: AffineExpr, right: AffineExpr) -> Option<AffineExpr> {
    let (term, factor) = right.sides(AffineOp::Mul)?;
    if let (Some((quotient, divisor)), Some(-1)) = (term.sides(AffineOp::Mul), factor.as_constant()) {
        return (quotient.sides(AffineOp::FloorDiv)? == (left, divisor)).then(|| left % divisor);
    }
    let (dividend, divisor) = term.sides(AffineOp::FloorDiv)?;
    if dividend == left && divisor.as_constant().is_some_and(|value| value > 0) && factor == -divisor {
        return Some(left % divisor);
    }
    let (rest, last) = left.sides(AffineOp::Add)?;
    Some(rest + simplify(AffineOp::Add, last, right)?)
}

fn product(left: AffineExpr, right: AffineExpr) -> Option<AffineExpr> {
    if !right.is_symbolic() {
        return left.is_symbolic().then(|| right * left);
    }
    if left.as_constant().is_some() {
        return Some(right * left);
    }
    match (left.with_constant(AffineOp::Mul), right.as_constant()) {
        (_, Some(1)) => Some(left),
        (_, Some(0)) => Some(right),
        (Some((rest, first)), Some(second)) => Some(rest * first.checked_mul(second)?),
        (Some((rest, factor)), None) => Some(rest * right * factor),
        (None, _) => None,
    }
}

fn quotient(op: AffineOp, dividend: AffineExpr, divisor: i64) -> Option<AffineExpr> {
    if divisor == 1 {
        return Some(dividend);
    }
    if let Some((rest, factor)) = dividend.with_constant(AffineOp::Mul)
        && factor.checked_rem(divisor) == Some(0)
    {
        return Some(rest * (factor / divisor));
    }
    let (left, right) = dividend.sides(AffineOp::Add)?;
    (op == AffineOp::FloorDiv && (is_multiple(right, divisor) || is_multiple(left, divisor)))
        .then(|| left.floor_div(divisor) + right.floor_div(divisor))
}

fn remainder(dividend: AffineExpr, modulus: i64) -> Option<AffineExpr> {
    if is_multiple(dividend, modulus) {
        return Some(0.into());
    }
    match dividend.kind() {
        AffineKind::Binary(AffineOp::Add, left, right) if is_multiple(left, modulus) => Some(right % modulus),
        AffineKind::Binary(AffineOp::Add, left, right) if is_multiple(right, modulus) => Some(left % modulus),
        AffineKind::Binary(AffineOp::Mod, left, right) => {
            right.as_constant().filter(|&outer| outer >= 1 && outer % modulus == 0).map(|_| left % modulus)
        }
        _ => None,
    }
}

impl From<i64> for AffineExpr {
    fn from(value: i64) -> Self {
        Self::constant(value)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $op:ident,)*) => {$(
        impl<T: Into<AffineExpr>> $operator<T> for AffineExpr {
            type Output = Self;

            fn $method(self, right: T) -> Self {
                Self::binary(AffineOp::$op, self, right.into())
            }
        }
    )*};
}

operators! {
    Add add Add,
    Mul mul Mul,
    Rem rem Mod,
}

impl Neg for AffineExpr {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1
    }
}

impl<T: Into<AffineExpr>> Sub<T> for AffineExpr {
    type Output = Self;

    fn sub(self, right: T) -> Self {
        self + -right.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn composing_maps_puts_the_outer_symbols_first() {
        let (dimension, symbol) = (AffineExpr::dimension(0), AffineExpr::symbol(0));
        let [scaled, shifted] =
            [AffineOp::Mul, AffineOp::Add].map(|op| [AffineExpr::binary(op, dimension, symbol)]);
        let map = |results| AffineMap { dimensions: 1, symbols: 1, results };
        let composed = map(&scaled).compose(map(&shifted)).as_affine_map().unwrap();
        assert_eq!((composed.dimensions, composed.symbols), (1, 2));
        assert_eq!(composed.results[0].evaluate(&[2], &[10, 3]), Some((2 + 3) * 10));
    }
}
