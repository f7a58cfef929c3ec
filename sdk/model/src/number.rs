//! How numbers are stored in nodes.

use dynpass_abi::{NODE_INDEX_TYPE, NODE_INTEGER_TYPE};
use smallvec::SmallVec;

use crate::node::Parts;
use crate::{Signedness, Type};

macro_rules! float_formats {
    ($($variant:ident $name:literal $width:literal,)*) => {
        /// A binary floating-point format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FloatFormat {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl FloatFormat {
            /// The format that MLIR calls `name`.
            pub fn named(name: &[u8]) -> Option<Self> {
                $(if name == $name.as_bytes() { return Some(Self::$variant); })*
                None
            }

            /// Its name in MLIR.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The number of bits in its encoding.
            pub fn width(self) -> u32 {
                match self { $(Self::$variant => $width,)* }
            }
        }
    };
}

float_formats! {
    F32 "f32" 32,
    F64 "f64" 64,
    F16 "f16" 16,
    BF16 "bf16" 16,
    TF32 "tf32" 19,
    F80 "f80" 80,
    F128 "f128" 128,
    PpcF128 "ppc_fp128" 128,
    F8E5M2 "f8E5M2" 8,
    F8E4M3 "f8E4M3" 8,
    F8E4M3FN "f8E4M3FN" 8,
    F8E5M2FNUZ "f8E5M2FNUZ" 8,
    F8E4M3FNUZ "f8E4M3FNUZ" 8,
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 8,
    F8E3M4 "f8E3M4" 8,
    F8E8M0FNU "f8E8M0FNU" 8,
    F6E2M3FN "f6E2M3FN" 6,
    F6E3M2FN "f6E3M2FN" 6,
    F4E2M1FN "f4E2M1FN" 4,
}

pub(crate) fn join(low: i64, high: i64) -> u128 {
    u128::from(low as u64) | u128::from(high as u64) << 64
}

/// The width of an integer type, and whether its values are kept without a sign.
#[inline]
fn range_of(ty: Type) -> Option<(u32, bool)> {
    match ty.node().parts() {
        Parts { kind: NODE_INDEX_TYPE, .. } => Some((64, false)),
        Parts { kind: NODE_INTEGER_TYPE, integers: &[width, signedness], .. } => Some((
            width as u32,
            signedness == Signedness::Unsigned as i64
                || (width == 1 && signedness == Signedness::Signless as i64),
        )),
        _ => None,
    }
}

/// What [`canonical`] makes of one word, for the usual types: those of up to 64 bits with a sign.
#[inline]
pub(crate) fn canonical_word(ty: Type, word: i64) -> Option<i64> {
    let (width @ 1..=64, false) = range_of(ty)? else { return None };
    Some(word << (64 - width) >> (64 - width))
}

/// Wraps a two's complement number into the range of `ty`, in the fewest words.
pub(crate) fn canonical(ty: Type, words: &[i64]) -> Option<SmallVec<[i64; 2]>> {
    let (width, unsigned) = range_of(ty)?;
    let sign = words.last()? >> 63;
    let mut words = SmallVec::from_slice(words);
    let needed = width.div_ceil(64) as usize;
    if width == 0 {
        return Some(SmallVec::from_slice(&[0]));
    }
    // A short number already fits a wide type, which therefore costs nothing.
    if words.len() >= needed || (unsigned && sign != 0) {
        words.resize(needed, sign);
        let spare = needed as u32 * 64 - width;
        let top = words[needed - 1] << spare;
        words[needed - 1] = if unsigned { (top as u64 >> spare) as i64 } else { top >> spare };
        if unsigned {
            words.push(0);
        }
    }
    while let [.., below, top] = words[..]
        && top == below >> 63
    {
        words.pop();
    }
    Some(words)
}

pub(crate) fn is_canonical(ty: Type, words: &[i64]) -> bool {
    matches!(*words, [word] if canonical_word(ty, word) == Some(word))
        || canonical(ty, words).is_some_and(|canonical| canonical[..] == *words)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TypeKind;

    #[test]
    fn integers_wrap_into_their_type() {
        let unsigned = |width| Type::new(TypeKind::Integer { width, signedness: Signedness::Unsigned });
        let cases: [(Type, &[i64], &[i64]); 8] = [
            (Type::integer(8), &[255], &[-1]),
            (Type::integer(1), &[-1], &[1]),
            (Type::integer(0), &[5], &[0]),
            (Type::integer(64), &[-1, 0], &[-1]),
            (Type::integer(128), &[-1, 0], &[-1, 0]),
            (Type::integer(1 << 23), &[-2, -1, -1], &[-2]),
            (unsigned(8), &[-1], &[255]),
            (unsigned(64), &[-1], &[-1, 0]),
        ];
        for (ty, words, expected) in cases {
            assert_eq!(canonical(ty, words).unwrap()[..], *expected, "{words:?} as {ty:?}");
            if let &[word] = words {
                assert!(canonical_word(ty, word).is_none_or(|word| [word] == expected), "{word} as {ty:?}");
            }
        }
    }
}
