//! Numbers, and how they fit into types.

use dynpass_model::{FloatFormat, Signedness, Type, TypeKind};
use num_bigint::{BigInt, BigUint};
use smallvec::{SmallVec, smallvec};

use super::{Reader, fail_at};
use crate::{Result, float};

/// A number in two's complement, least significant word first.
pub(super) type Words = SmallVec<[i64; 2]>;

/// The text of a number, before its type is known.
#[derive(Clone, Copy)]
pub(super) struct Literal<'a> {
    pub position: u32,
    pub negative: bool,
    pub form: Form,
    digits: &'a [u8],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Decimal,
    Hexadecimal,
    Float,
}

/// Splits long numbers in halves, because digit by digit is quadratic.
fn big_decimal(digits: &[u8]) -> Option<BigUint> {
    if digits.len() <= 2000 {
        return BigUint::parse_bytes(digits, 10);
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    Some(big_decimal(high)? * BigUint::from(10u8).pow(low.len() as u32) + big_decimal(low)?)
}

impl Literal<'_> {
    /// The magnitude of an integer, if it has at most 64 bits.
    #[inline]
    pub fn small(self) -> Option<u64> {
        let radix = if self.form == Form::Hexadecimal { 16 } else { 10 };
        self.digits.iter().try_fold(0u64, |value, &digit| {
            value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
        })
    }

    /// The magnitude of an integer, if it has at most `width` bits.
    fn large(self, width: u32) -> Option<BigUint> {
        let zeros = self.digits.iter().take_while(|&&digit| digit == b'0').count();
        let digits = &self.digits[zeros.min(self.digits.len() - 1)..];
        let magnitude = match self.form {
            _ if digits.len() > width as usize / 3 + 1 => None,
            Form::Hexadecimal => BigUint::parse_bytes(digits, 16),
            Form::Decimal | Form::Float => big_decimal(digits),
        };
        magnitude.filter(|magnitude| magnitude.bits() <= width.into())
    }

    /// The value of an integer, if it is in the range of `ty`. A signless type takes both ranges.
    pub fn words(self, ty: Type) -> Option<Words> {
        let (width, signed) = match ty.kind() {
            TypeKind::Integer { width, signedness } => (width, signedness == Signedness::Signed),
            _ => (64, true),
        };
        let fits = |bits: u64, is_power_of_two: bool| {
            let may_fill = if self.negative { is_power_of_two } else { !signed };
            bits == 0 || bits < width.into() || (bits == width.into() && may_fill)
        };
        if let Some(magnitude) = self.small() {
            let value = if self.negative { -i128::from(magnitude) } else { magnitude.into() };
            return fits((64 - magnitude.leading_zeros()).into(), magnitude.is_power_of_two())
                .then(|| smallvec![value as i64, (value >> 64) as i64]);
        }
        let magnitude =
            self.large(width).filter(|magnitude| fits(magnitude.bits(), magnitude.count_ones() == 1))?;
        let value = BigInt::from(magnitude);
        let mut bytes = if self.negative { -value } else { value }.to_signed_bytes_le();
        bytes.resize(bytes.len().next_multiple_of(8), if self.negative { 0xFF } else { 0 });
        Some(bytes.as_chunks().0.iter().map(|&word| i64::from_le_bytes(word)).collect())
    }

    /// The encoding of a decimal fraction, or the bits that a hexadecimal integer spells.
    pub fn float_bits(self, format: FloatFormat) -> Result<u128> {
        let fail = |message| fail_at(self.position, message);
        match self.form {
            Form::Float => match str::from_utf8(self.digits).ok().and_then(|text| text.parse::<f64>().ok()) {
                Some(value) => Ok(float::from_double(format, if self.negative { -value } else { value })),
                None => fail("expected floating point literal"),
            },
            Form::Decimal => {
                fail("unexpected decimal integer literal for a floating point value").map_err(|error| {
                    error.with_note(self.position, "add a trailing dot to make the literal a float")
                })
            }
            Form::Hexadecimal if self.negative => {
                fail("hexadecimal float literal should not have a leading minus")
            }
            Form::Hexadecimal => match self.large(format.width()).and_then(|bits| bits.try_into().ok()) {
                Some(bits) => Ok(bits),
                None => fail("hexadecimal float constant out of range for type"),
            },
        }
    }
}

impl<'a> Reader<'a> {
    /// Whether a number comes next.
    #[inline]
    pub fn at_number(&self) -> bool {
        self.peek().is_ascii_digit() || self.at("-")
    }

    /// Reads a number with its sign.
    pub(super) fn literal(&mut self) -> Result<Literal<'a>> {
        let negative = self.eat("-");
        let position = self.position();
        let digits_end = |offset| self.run_end(offset, |byte| byte.is_ascii_digit());
        let (form, end) = match *self.rest() {
            [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => {
                self.offset += 2;
                (Form::Hexadecimal, self.run_end(self.offset, |byte| byte.is_ascii_hexdigit()))
            }
            [b'0'..=b'9', ..] => match digits_end(self.offset) {
                point if self.byte(point) == b'.' => {
                    let end = digits_end(point + 1);
                    match self.source[end..] {
                        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
                            (Form::Float, digits_end(end + 2))
                        }
                        _ => (Form::Float, end),
                    }
                }
                end => (Form::Decimal, end),
            },
            _ => return self.missing("expected constant integer or floating point value"),
        };
        Ok(Literal { position, negative, form, digits: self.take(end) })
    }

    /// Reads an integer that fits an `i64`.
    pub fn integer(&mut self) -> Result<i64> {
        let position = self.position();
        let literal = if self.at_number() { Some(self.literal()?) } else { None };
        let Some(literal) = literal.filter(|literal| literal.form != Form::Float) else {
            return fail_at(position, "expected integer value");
        };
        let value = literal.small().and_then(|magnitude| {
            if literal.negative { 0i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
        });
        value.map_or_else(|| fail_at(position, "integer value too large"), Ok)
    }

    /// Reads an integer without a sign that fits a `u32`, or fails with `message`.
    pub fn count(&mut self, message: &str) -> Result<u32> {
        let position = self.position();
        if !self.peek().is_ascii_digit() {
            return self.missing(message);
        }
        self.literal()?
            .small()
            .and_then(|value| value.try_into().ok())
            .map_or_else(|| fail_at(position, message), Ok)
    }
}
