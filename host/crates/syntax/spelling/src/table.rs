//! The names of one function.

use rustc_hash::FxHashMap;

use crate::Spelling;

/// A table that has grown beyond this is dropped rather than cleared, which takes as long as it is large.
const LARGEST_REUSED: usize = 1 << 12;

/// The slot of a name that ends in no digit, after those of the ten that do.
const BARE: usize = 10;

const VACANT: u32 = u32::MAX;

/// A map from names. Those that differ only in a last digit, as `%41` and `%42` do, share an entry. They tend
/// to be used together, so a large function misses the cache a tenth as often as with an entry for each.
pub struct NameTable<'a, T> {
    /// For each stem, the indices of its names' items.
    stems: FxHashMap<Spelling<'a>, [u32; BARE + 1]>,
    items: Vec<T>,
}

impl<T> Default for NameTable<'_, T> {
    fn default() -> Self {
        Self { stems: FxHashMap::default(), items: Vec::new() }
    }
}

#[inline]
fn split(name: &[u8]) -> (Spelling<'_>, usize) {
    match name {
        [stem @ .., digit @ b'0'..=b'9'] => (Spelling(stem), usize::from(digit - b'0')),
        _ => (Spelling(name), BARE),
    }
}

impl<'a, T> NameTable<'a, T> {
    /// The item of this name.
    #[inline(always)]
    pub fn get(&self, name: &'a [u8]) -> Option<&T> {
        let (stem, slot) = split(name);
        self.items.get(self.stems.get(&stem)?[slot] as usize)
    }

    /// The item of this name, which `create` makes if there is none.
    #[inline]
    pub fn get_or_insert_with(&mut self, name: &'a [u8], create: impl FnOnce() -> T) -> &mut T {
        let (stem, slot) = split(name);
        let index = &mut self.stems.entry(stem).or_insert([VACANT; BARE + 1])[slot];
        if *index == VACANT {
            *index = self.items.len() as u32;
            self.items.push(create());
        }
        &mut self.items[*index as usize]
    }

    /// Forgets every name.
    pub fn clear(&mut self) {
        if self.items.len() > LARGEST_REUSED {
            *self = Self::default();
        }
        self.stems.clear();
        self.items.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::NameTable;

    #[test]
    fn names_that_share_a_stem_stay_apart() {
        let (mut table, names) = (NameTable::default(), ["a", "a0", "a9", "a1", "a10", "a01", "", "7"]);
        for name in names {
            assert_eq!(table.get(name.as_bytes()), None);
            table.get_or_insert_with(name.as_bytes(), || name);
        }
        for name in names {
            assert_eq!(*table.get_or_insert_with(name.as_bytes(), || "new"), name);
        }
        table.clear();
        assert_eq!(table.get(b"a1"), None);
    }
}
