//! Pieces of the input as keys.

mod table;

use std::hash::{Hash, Hasher};

pub use table::NameTable;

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
        (self.0.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0)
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
        state.write(self.0);
    }
}
