//! Changes to whole words and lines. Far more of them get past a reader than changes to bytes do.

use fastrand::Rng;

/// Numbers at which widths, sizes and offsets overflow.
const EDGES: &str = "0 1 2 -1 63 64 65 128 255 65536 8388608 16777215 2147483647 2147483648 4294967295 4294967296 \
                     4611686018427387904 9223372036854775807 -9223372036854775807 -9223372036854775808 \
                     18446744073709551615 18446744073709551616";

/// The text with one change, or `None` where libFuzzer should make one of its own.
pub fn text(text: &[u8], seed: u32) -> Option<Vec<u8>> {
    let mut random = Rng::with_seed(seed.into());
    match random.u8(..10) {
        _ if text.is_empty() || text.contains(&0) => None,
        0..4 => None,
        4..6 => Some(change_line(text, &mut random)),
        _ => change_word(text, &mut random),
    }
}

fn change_line(text: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let (one, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
    match random.u8(..4) {
        0 => lines[one] = b"",
        1 => drop(lines.drain(one.min(other)..one.max(other))),
        2 => lines.swap(one, other),
        _ => lines.insert(one, lines[other]),
    }
    lines.concat()
}

/// Replaces a word, in one place or in all, by a word of its kind.
fn change_word(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || b"%@^#!$_.".contains(byte);
    // Shapes come apart into sizes: `4`, `x`, `8`, `xf32`.
    let joins =
        |a: &u8, b: &u8| is_letter(a) && is_letter(b) && !is_size_edge(*a, *b) && !is_size_edge(*b, *a);
    let mut pieces: Vec<_> = text.chunk_by(joins).collect();
    let words: Vec<_> = (0..pieces.len()).filter(|&index| is_letter(&pieces[index][0])).collect();
    let index = *random.choice(&words)?;
    let old = pieces[index];
    let new = if old[0].is_ascii_digit() && random.bool() {
        random.choice(EDGES.split(' ').collect::<Vec<_>>())?.as_bytes()
    } else {
        let alike =
            words.iter().map(|&index| pieces[index]).filter(|word| kind(word) == kind(old) && *word != old);
        random.choice(alike.collect::<Vec<_>>())?
    };
    if random.u8(..4) == 0 {
        pieces.iter_mut().filter(|piece| **piece == old).for_each(|piece| *piece = new);
    }
    pieces[index] = new;
    Some(pieces.concat())
}

fn is_size_edge(digit: u8, cross: u8) -> bool {
    digit.is_ascii_digit() && cross == b'x'
}

/// Tells apart numbers, names by their sigil, operations, types such as `i32`, and other keywords.
fn kind(word: &[u8]) -> u8 {
    match word {
        [b'0'..=b'9', ..] => b'0',
        [sigil, ..] if !sigil.is_ascii_alphabetic() => *sigil,
        _ if word.contains(&b'.') => b'o',
        [.., b'0'..=b'9'] | b"index" | b"ptr" => b't',
        _ => b'k',
    }
}
