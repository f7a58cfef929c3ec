//! The classes of characters that make up MLIR's tokens.

const WORD: u8 = 1;
const NAME: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.') {
            classes[byte as usize] = WORD | NAME;
        }
        byte += 1;
    }
    classes[b'-' as usize] = NAME;
    classes
};

/// Whether a keyword may start with it.
#[inline]
pub(crate) fn starts_word(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

/// Whether a keyword may hold it.
#[inline]
pub(crate) fn continues_word(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & WORD != 0
}

/// Whether the name after a `%`, `^`, `#` or `!` may hold it.
#[inline]
pub(crate) fn continues_name(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & NAME != 0
}

/// The two hexadecimal digits of a byte.
#[inline]
pub(crate) fn hex_digits(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| digit + if digit < 10 { b'0' } else { b'A' - 10 })
}
