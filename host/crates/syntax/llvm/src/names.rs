//! How names are spelt, and how numbered things are told from named ones.

/// Starts the name of a numbered block that a `blockaddress` may mention; its number in the input follows.
pub(crate) const NUMBERED_BLOCK: u8 = 1;

static IS_NAME_BYTE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] =
            matches!(byte as u8, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'$' | b'.' | b'_');
        byte += 1;
    }
    table
};

/// Whether a name can hold the byte without quotes.
#[inline]
pub(crate) fn is_name_byte(byte: u8) -> bool {
    IS_NAME_BYTE[usize::from(byte)]
}

#[inline]
pub(crate) fn is_number(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

/// The value of a run of digits, if it is one and fits.
#[inline]
pub(crate) fn decimal(text: &[u8]) -> Option<u64> {
    let step = |number: u64, byte: &u8| {
        byte.is_ascii_digit().then(|| number.checked_mul(10)?.checked_add(u64::from(byte - b'0')))?
    };
    text.first().and_then(|_| text.iter().try_fold(0, step))
}

/// The digits of a block's name, if the block is really a numbered one.
pub(crate) fn block_number(name: &[u8]) -> Option<&[u8]> {
    name.strip_prefix(&[NUMBERED_BLOCK]).filter(|digits| is_number(digits))
}
