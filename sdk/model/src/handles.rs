//! Handles: those into a body's tables, which only have a meaning in that body, and those of interned nodes.
#![allow(unsafe_code)]

use std::fmt;

use dynpass_abi::NONE;

/// A type that is a `u32` and nothing else, so that slices of it cross the plugin boundary as they are.
///
/// # Safety
/// The type must be `#[repr(transparent)]` over `u32`, with every bit pattern valid.
pub unsafe trait Word: Copy {}

// SAFETY: trivially so.
unsafe impl Word for u32 {}

/// Sees a slice of one kind of word as another.
#[inline]
pub fn cast<A: Word, B: Word>(words: &[A]) -> &[B] {
    // SAFETY: both types have the layout of `u32` and accept all its values.
    unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len()) }
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        impl $name {
            /// Its place in a side table. A body numbers its handles from 0, and never uses a number again.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// The handle with this [`index`](Self::index).
            #[inline]
            pub const fn from_index(index: usize) -> Self {
                debug_assert!(index < NONE as usize);
                Self(index as u32)
            }

            /// Its index, as a key of [`crate::graph::Lists`] or a node of a graph.
            #[inline]
            pub const fn as_u32(self) -> u32 {
                self.0
            }

            /// The reverse of [`Self::as_u32`].
            #[inline]
            pub const fn from_u32(index: u32) -> Self {
                Self(index)
            }

            /// The handle with this number in the ABI, unless that is `NONE`.
            #[inline]
            #[doc(hidden)]
            pub fn from_raw(raw: u32) -> Option<Self> {
                (raw != NONE).then_some(Self(raw))
            }

            /// The ABI's number for a handle that may be absent.
            #[inline]
            #[doc(hidden)]
            pub fn to_raw(handle: Option<Self>) -> u32 {
                handle.map_or(NONE, |handle| handle.0)
            }
        }

        impl From<$name> for usize {
            #[inline]
            fn from(handle: $name) -> Self {
                handle.index()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        // SAFETY: it is transparent over `u32`, and every use of the number is bounds-checked.
        unsafe impl Word for $name {}
    };
}

handle!(
    /// An operation.
    Op, "op"
);
handle!(
    /// A list of operations, with arguments.
    Block, "block"
);
handle!(
    /// A list of blocks, held by an operation.
    Region, "region"
);
handle!(
    /// A result, a block argument, or a free-standing constant.
    Value, "value"
);

/// Defines the handle of one sort of interned node.
macro_rules! interned {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(u32);

        #[doc(hidden)]
        impl $name {
            /// The one with this id in the ABI.
            #[inline]
            pub const fn from_id(id: u32) -> Self {
                Self(id)
            }

            /// Its id in the ABI, which varies from run to run.
            #[inline]
            pub const fn id(self) -> u32 {
                self.0
            }

            /// Its interned node.
            #[inline(always)]
            pub fn node(self) -> $crate::node::Node {
                $crate::node::Node::of(self.0)
            }
        }

        #[allow(unsafe_code)]
        // SAFETY: it is transparent over `u32`, and ids are checked when they are looked up.
        unsafe impl $crate::node::Word for $name {}
    };
}

pub(crate) use interned;

/// One use of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Use {
    /// The user.
    pub op: Op,
    /// The index among its operands.
    pub index: u32,
}

/// A place for an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// Just before this operation.
    Before(Op),
    /// Just after this operation.
    After(Op),
    /// At the start of this block.
    Start(Block),
    /// At the end of this block, after its terminator if it has one.
    End(Block),
}
