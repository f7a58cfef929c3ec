//! The text writes narrow floats as the doubles of the same value. These conversions keep every NaN.

use dynpass_ir::FloatFormat;

const DOUBLE_FRACTION: u32 = 52;
const DOUBLE_EXPONENTS: u64 = 0x7ff;

/// The encoding of a double in a format of at most 64 bits, if that has exactly the same value.
pub(crate) fn narrow(double: u64, format: FloatFormat) -> Option<u64> {
    let fraction_bits = match format {
        FloatFormat::F64 => return Some(double),
        FloatFormat::F32 => 23,
        FloatFormat::F16 => 10,
        FloatFormat::BF16 => 7,
        _ => return None,
    };
    let top_exponent = (1_i64 << (format.width() - 1 - fraction_bits)) - 1;
    let sign = double >> 63 << (format.width() - 1);
    let fraction = double & ((1 << DOUBLE_FRACTION) - 1);
    let lost = DOUBLE_FRACTION - fraction_bits;
    let (exponent, significand, lost) = match double >> DOUBLE_FRACTION & DOUBLE_EXPONENTS {
        0 => return (fraction == 0).then_some(sign),
        DOUBLE_EXPONENTS => (top_exponent, fraction, lost),
        exponent => match exponent as i64 - 1023 + top_exponent / 2 {
            exponent if exponent >= top_exponent => return None,
            exponent if exponent > 0 => (exponent, fraction, lost),
            exponent => (0, fraction | 1 << DOUBLE_FRACTION, lost + (1 - exponent) as u32),
        },
    };
    (significand.trailing_zeros() >= lost)
        .then(|| sign | (exponent as u64) << fraction_bits | significand >> lost)
}

/// The encoding of the double that has a float's value.
pub(crate) fn widen(float: u32) -> u64 {
    let value = f32::from_bits(float);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    u64::from(float >> 31) << 63 | DOUBLE_EXPONENTS << DOUBLE_FRACTION | u64::from(float & 0x7f_ffff) << 29
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrowing_undoes_widening() {
        let mut rng = fastrand::Rng::with_seed(1);
        let edges = [0, 1, 0x8000_0000, 0x007f_ffff, 0x7f80_0000, 0x7f80_0001, 0xffc0_0000];
        for float in edges.into_iter().chain(std::iter::repeat_with(|| rng.u32(..)).take(10_000)) {
            assert_eq!(narrow(widen(float), FloatFormat::F32), Some(float.into()), "{float:#x}");
        }
    }

    #[test]
    fn inexact_values_are_refused() {
        for double in [0.1, 1e39, 1e-46, f64::MIN_POSITIVE] {
            assert_eq!(narrow(double.to_bits(), FloatFormat::F32), None, "{double}");
        }
        assert_eq!(narrow(1.5_f64.to_bits(), FloatFormat::F16), Some(0x3e00));
    }
}
