//! What the name of an intrinsic tells.

use crate::{Body, Callee, Op};

/// The first parts of the names of intrinsics that only compute.
#[rustfmt::skip]
const ARITHMETIC: &[&str] = &[
    "abs", "acos", "asin", "atan", "atan2", "bitreverse", "bswap", "canonicalize", "ceil", "copysign", "cos", "cosh",
    "ctlz", "ctpop", "cttz", "donothing", "exp", "exp10", "exp2", "expect", "fabs", "floor", "fma", "fmuladd",
    "fptosi", "fptoui", "frexp", "fshl", "fshr", "ldexp", "llrint", "llround", "log", "log10", "log2", "lrint",
    "lround", "maximum", "maximumnum", "maxnum", "minimum", "minimumnum", "minnum", "modf", "nearbyint", "objectsize",
    "pow", "powi", "ptrmask", "rint", "round", "roundeven", "sadd", "scmp", "sdiv", "sin", "sincos", "sinh", "smax",
    "smin", "smul", "sqrt", "sshl", "ssub", "tan", "tanh", "trunc", "uadd", "ucmp", "udiv", "umax", "umin", "umul",
    "ushl", "usub", "vscale",
];

/// A family of intrinsics that passes treat alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Intrinsic {
    /// It only computes.
    Arithmetic,
    /// `llvm.memcpy` or `llvm.memmove`: target, source, length and whether it is volatile.
    Copy,
    /// `llvm.memset`: target, byte, length and whether it is volatile.
    Fill,
    /// `llvm.memcpy.element.unordered.atomic` or its `memmove`: target, source, length and the size of an element.
    AtomicCopy,
    /// `llvm.memset.element.unordered.atomic`: target, byte, length and the size of an element.
    AtomicFill,
    /// `llvm.experimental.memset.pattern`: target, value, count and whether it is volatile.
    PatternFill,
    /// `llvm.masked.load`, whose first argument is the pointer.
    MaskedLoad,
    /// `llvm.masked.store`, whose second argument is the pointer.
    MaskedStore,
    /// `llvm.invariant.start`: a size, and a pointer to what no longer changes.
    InvariantStart,
    /// `llvm.launder.invariant.group` or `llvm.strip.invariant.group`, which give the address that they get.
    Launder,
    /// `llvm.experimental.constrained.*`: arithmetic that says how it rounds and traps.
    Constrained,
    /// `llvm.experimental.guard`, which returns only if its argument is true.
    Guard,
    /// `llvm.lifetime.start`, whose last argument is the object.
    LifetimeStart,
    /// `llvm.lifetime.end`.
    LifetimeEnd,
    /// `llvm.assume`.
    Assume,
    /// Any other that changes nothing that the program can see, but must stay.
    Hint,
    /// It may do anything, whatever its declaration says.
    Opaque,
}

impl Intrinsic {
    /// The family of the intrinsic that the operation calls.
    pub fn of(body: &Body, op: Op) -> Option<Self> {
        let Callee::Symbol(symbol) = body.callee(op)? else { return None };
        Self::named(symbol.as_symbol()?.last()?.bytes())
    }

    /// The family of the function of this name.
    pub fn named(name: &[u8]) -> Option<Self> {
        let mut parts = name.strip_prefix(b"llvm.")?.split(|&byte| byte == b'.');
        Some(match (parts.next()?, parts.next().unwrap_or_default()) {
            (b"objc" | b"coro", _) => Self::Opaque,
            (b"memcpy" | b"memmove", b"element") => Self::AtomicCopy,
            (b"memset", b"element") => Self::AtomicFill,
            (b"experimental", b"memset") => Self::PatternFill,
            (b"masked", b"load") => Self::MaskedLoad,
            (b"masked", b"store") => Self::MaskedStore,
            (b"invariant", b"start") => Self::InvariantStart,
            (b"launder" | b"strip", b"invariant") => Self::Launder,
            (b"experimental", b"constrained") => Self::Constrained,
            (b"experimental", b"guard") => Self::Guard,
            (b"memcpy" | b"memmove", _) => Self::Copy,
            (b"memset", _) => Self::Fill,
            (b"lifetime", b"start") => Self::LifetimeStart,
            (b"lifetime", b"end") => Self::LifetimeEnd,
            (b"assume", _) => Self::Assume,
            (b"sideeffect" | b"pseudoprobe", _) | (b"experimental", b"noalias") => Self::Hint,
            (b"is", b"fpclass") | (b"vector", b"reduce") => Self::Arithmetic,
            (first, _) if ARITHMETIC.binary_search_by_key(&first, |word| word.as_bytes()).is_ok() => {
                Self::Arithmetic
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intrinsics_are_known_by_whole_words() {
        assert!(ARITHMETIC.is_sorted());
        for (name, expected) in [
            ("llvm.exp.f32", Some(Intrinsic::Arithmetic)),
            ("llvm.sadd.with.overflow.i32", Some(Intrinsic::Arithmetic)),
            ("llvm.experimental.widenable.condition", None),
            ("llvm.is.constant.i32", None),
            ("llvm.memcpy.inline.p0.p0.i64", Some(Intrinsic::Copy)),
            ("llvm.memcpy.element.unordered.atomic.p0.p0.i64", Some(Intrinsic::AtomicCopy)),
            ("memcpy", None),
        ] {
            assert_eq!(Intrinsic::named(name.as_bytes()), expected, "{name}");
        }
    }
}
