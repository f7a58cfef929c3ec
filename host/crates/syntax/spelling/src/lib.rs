//! Pieces of the input as keys.

mod table;

use std::hash::{Hash, Hasher};

pub use table::NameTable;

/// The fractions of the square roots of 2 and 3: any two words with well mixed bits would do.
const SCRAMBLE: [u64; 2] = [0x6A09_E667_F3BC_C908, 0xBB67_AE85_84CA_A73B];

/// A piece of text as the key of a table. Most are so short that calling `memcmp` would cost more than the
/// rest of the look-up.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Spelling<'a>(pub &'a [u8]);

impl Spelling<'_> {
    /// Its first and last bytes. With the length, they tell apart all texts of up to 16 bytes.
    #[inline(always)]
    fn ends(self) -> (u64, u64) {
        if let (Some(&first), Some(&last)) = (self.0.first_chunk(), self.0.last_chunk()) {
            return (u64::from_le_bytes(first), u64::from_le_bytes(last));
        }
        if let (Some(&first), Some(&last)) = (self.0.first_chunk(), self.0.last_chunk()) {
            return (u32::from_le_bytes(first).into(), u32::from_le_bytes(last).into());
        }
        let &[first, ..] = self.0 else { return (0, 0) };
        let (middle, last) = (self.0[self.0.len() / 2], self.0[self.0.len() - 1]);
        (u16::from_le_bytes([first, middle]).into(), last.into())
    }
}

impl PartialEq for Spelling<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && if self.0.len() <= 16 { self.ends() == other.ends() } else { self.0 == other.0 }
    }
}

impl Hash for Spelling<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        if self.0.len() > 16 {
            return state.write(self.0);
        }
        // Folding the product lets every byte reach the low bits, which choose the bucket.
        let (first, last) = self.ends();
        let product = u128::from(first ^ SCRAMBLE[0]) * u128::from(last ^ SCRAMBLE[1]);
        state.write_u64((product >> 64) as u64 ^ product as u64 ^ self.0.len() as u64);
    }
}
