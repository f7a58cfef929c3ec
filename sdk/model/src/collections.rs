//! The two containers of the public interface. They wrap other crates' types, so that those can change.

use std::marker::PhantomData;

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

/// A set of the operations, blocks, regions or values of one body, at one bit for each.
#[derive(Clone, Debug)]
pub struct HandleSet<H> {
    bits: FixedBitSet,
    handle: PhantomData<H>,
}

impl<H> Default for HandleSet<H> {
    fn default() -> Self {
        Self { bits: FixedBitSet::new(), handle: PhantomData }
    }
}

impl<H: Into<usize>> HandleSet<H> {
    /// An empty set, which grows as needed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a handle, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, handle: H) -> bool {
        let index = handle.into();
        if index >= self.bits.len() {
            self.bits.grow((index + 1).next_power_of_two());
        }
        !self.bits.put(index)
    }

    /// Removes a handle, and says whether it was there.
    #[inline]
    pub fn remove(&mut self, handle: H) -> bool {
        let index = handle.into();
        let was_there = self.bits.contains(index);
        if was_there {
            self.bits.remove(index);
        }
        was_there
    }

    /// Whether the handle is in the set.
    #[inline]
    pub fn contains(&self, handle: H) -> bool {
        self.bits.contains(handle.into())
    }

    /// Whether the set holds nothing.
    pub fn is_empty(&self) -> bool {
        self.bits.is_clear()
    }
}

impl<H: Into<usize>> Extend<H> for HandleSet<H> {
    fn extend<I: IntoIterator<Item = H>>(&mut self, handles: I) {
        for handle in handles {
            self.insert(handle);
        }
    }
}

/// A list that allocates nothing while it is short. It dereferences to a slice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShortList<T>(pub(crate) SmallVec<[T; 4]>);

impl<T> Default for ShortList<T> {
    #[inline]
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<T> ShortList<T> {
    /// An empty list.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an item at the end.
    #[inline]
    pub fn push(&mut self, item: T) {
        self.0.push(item);
    }

    /// Keeps only the items that pass the test.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.0.retain(|item| keep(item));
    }
}

impl<T> Extend<T> for ShortList<T> {
    #[inline]
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        self.0.extend(items);
    }
}

impl<T> std::ops::Deref for ShortList<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> FromIterator<T> for ShortList<T> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

impl<T> IntoIterator for ShortList<T> {
    type Item = T;
    type IntoIter = ShortListItems<T>;

    #[inline]
    fn into_iter(self) -> ShortListItems<T> {
        ShortListItems(self.0.into_iter())
    }
}

impl<'a, T> IntoIterator for &'a ShortList<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The items of a [`ShortList`], by value.
#[derive(Clone, Debug)]
pub struct ShortListItems<T>(smallvec::IntoIter<[T; 4]>);

impl<T> Iterator for ShortListItems<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.0.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

#[cfg(test)]
mod tests {
    use super::HandleSet;
    use crate::Op;

    #[test]
    fn a_set_grows_and_tells_new_from_old() {
        let (mut set, far) = (HandleSet::new(), Op::from_index(1000));
        assert!(set.is_empty() && !set.contains(far) && !set.remove(far));
        assert!(set.insert(far) && !set.insert(far) && set.contains(far));
        assert!(!set.is_empty() && !set.contains(Op::from_index(999)));
        assert!(set.remove(far) && set.is_empty());
    }
}
