//! Borrowed arrays and strings.
#![allow(unsafe_code)]

use std::ffi::c_void;

use abi_stable::StableAbi;

/// A borrowed array. Element `i` starts `i * stride` bytes after `data`, which lets records grow.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Slice {
    /// The first element. May be null when `len` is 0.
    pub data: *const c_void,
    /// The number of elements.
    pub len: u32,
    /// The distance between elements, in bytes.
    pub stride: u32,
}

impl Slice {
    /// A slice of nothing.
    pub const EMPTY: Self = Self { data: std::ptr::null(), len: 0, stride: 0 };

    /// Borrows `items`, without tracking the lifetime.
    ///
    /// # Panics
    /// If there are more than `u32::MAX` items.
    pub const fn of<T>(items: &[T]) -> Self {
        assert!(items.len() <= u32::MAX as usize, "too many elements to cross the plugin boundary");
        Self { data: items.as_ptr().cast(), len: items.len() as u32, stride: size_of::<T>() as u32 }
    }

    /// Element `index`, if there is one.
    ///
    /// # Safety
    /// Every element must start with a valid `T` that stays unchanged for `'a`.
    #[inline]
    pub unsafe fn get<'a, T>(&self, index: u32) -> Option<&'a T> {
        // SAFETY: the index is in bounds, and the caller vouches for the elements.
        (index < self.len)
            .then(|| unsafe { &*self.data.byte_add(index as usize * self.stride as usize).cast() })
    }

    /// The elements, one by one.
    ///
    /// # Safety
    /// As for [`Slice::get`].
    pub unsafe fn iter<'a, T: 'a>(self) -> impl ExactSizeIterator<Item = &'a T> + Clone {
        (0..self.len as usize).map(move |index| {
            // SAFETY: every index is in bounds, and the caller vouches for the elements.
            unsafe { &*self.data.byte_add(index * self.stride as usize).cast() }
        })
    }

    /// The elements as a Rust slice, for element types that never grow.
    ///
    /// # Safety
    /// The elements must be adjacent, valid `T`s that stay unchanged for `'a`.
    #[inline]
    pub unsafe fn packed<'a, T>(&self) -> &'a [T] {
        if self.len == 0 {
            return &[];
        }
        // SAFETY: there are elements, for which the caller vouches.
        unsafe { std::slice::from_raw_parts(self.data.cast(), self.len as usize) }
    }
}

/// Borrowed bytes, usually UTF-8. Not terminated by a zero.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Text {
    /// The first byte. May be null when `len` is 0.
    pub data: *const std::ffi::c_char,
    /// The number of bytes.
    pub len: usize,
}

impl Text {
    /// The empty text.
    pub const EMPTY: Self = Self { data: std::ptr::null(), len: 0 };

    /// Borrows `bytes`, without tracking the lifetime.
    pub const fn of(bytes: &[u8]) -> Self {
        Self { data: bytes.as_ptr().cast(), len: bytes.len() }
    }

    /// The bytes.
    ///
    /// # Safety
    /// They must be valid and stay unchanged for `'a`.
    #[inline]
    pub unsafe fn bytes<'a>(&self) -> &'a [u8] {
        if self.len == 0 {
            return &[];
        }
        // SAFETY: there are bytes, for which the caller vouches.
        unsafe { std::slice::from_raw_parts(self.data.cast(), self.len) }
    }
}
