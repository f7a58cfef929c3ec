//! Strings, and the names of symbols.

use std::borrow::Cow;

use dynpass_model::Name;
use memchr::{memchr, memchr3};

use super::{Reader, fail_at};
use crate::Result;

/// The value of a hexadecimal digit. Anything else has its high bits set.
#[inline]
fn digit_value(digit: u8) -> u8 {
    let (number, letter) = (digit.wrapping_sub(b'0'), (digit | 0x20).wrapping_sub(b'a'));
    match (number < 10, letter < 6) {
        (true, _) => number,
        (_, true) => letter + 10,
        _ => 0xFF,
    }
}

/// The bytes that `0x0AFF` spells.
pub fn decode_hex(text: &[u8]) -> Option<Vec<u8>> {
    let (pairs, []) = text.strip_prefix(b"0x")?.as_chunks::<2>() else { return None };
    let (mut bytes, mut seen) = (vec![0; pairs.len()], 0);
    for (byte, pair) in bytes.iter_mut().zip(pairs) {
        let (high, low) = (digit_value(pair[0]), digit_value(pair[1]));
        seen |= high | low;
        *byte = high << 4 | low;
    }
    (seen < 16).then_some(bytes)
}

/// Undoes escapes, which have been checked.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let byte;
        (byte, text) = match text {
            [] => return bytes,
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', quoted @ (b'"' | b'\\'), rest @ ..] => (*quoted, rest),
            [b'\\', high, low, rest @ ..] => (digit_value(*high) << 4 | digit_value(*low), rest),
            [plain, rest @ ..] => (*plain, rest),
        };
        bytes.push(byte);
    }
}

impl<'a> Reader<'a> {
    /// The offset after the string whose opening quote is at `start`.
    pub(super) fn string_end(&self, start: usize) -> Result<usize> {
        let mut offset = start + 1;
        loop {
            let rest = &self.source[offset..];
            offset += memchr3(b'"', b'\\', b'\n', rest).unwrap_or(rest.len());
            offset += match self.source[offset..] {
                [b'"', ..] => return Ok(offset + 1),
                [b'\\', b'"' | b'\\' | b'n' | b't', ..] => 2,
                [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => 3,
                [b'\\', ..] => return fail_at(offset as u32, "unknown escape in string literal"),
                _ => return fail_at(offset as u32, "expected '\"' in string literal"),
            };
        }
    }

    /// Reads a string, and returns what it stands for.
    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.peek() != b'"' {
            return self.fail("expected string");
        }
        let quoted = self.take(self.string_end(self.offset)?);
        let text = &quoted[1..quoted.len() - 1];
        Ok(if memchr(b'\\', text).is_some() { unescape(text).into() } else { text.into() })
    }

    /// Reads `@name` or `@"name"`.
    pub fn symbol_name(&mut self) -> Result<Name> {
        if self.peek() != b'@' {
            return self.fail("expected valid '@'-identifier for symbol name");
        }
        self.offset += 1;
        self.optional_name()?
            .map_or_else(|| self.fail("@ identifier expected to start with letter or '_'"), Ok)
    }
}
