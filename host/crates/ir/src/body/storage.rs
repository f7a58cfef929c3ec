//! Growable tables in the layout that the ABI shows to plugins, so that no edit has to be copied to them.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;

use dynpass_abi::{BlockRecord, NONE, OpRecord, RegionRecord, Slice, Tables, ValueRecord};

use crate::{Body, Op, OpDefinition};

/// Owns the memory to which its [`Tables`] point. Each table is a `Vec` taken apart.
pub(super) struct Storage {
    tables: Tables,
    capacities: [usize; 6],
}

// SAFETY: it owns its tables, and their only pointers are to definitions, which are `Sync` and never freed.
unsafe impl Send for Storage {}
// SAFETY: as above; nothing changes through a shared reference.
unsafe impl Sync for Storage {}

/// A table, put together as a `Vec` until this is dropped.
pub(super) struct Lent<'a, T> {
    items: ManuallyDrop<Vec<T>>,
    slice: &'a mut Slice,
    capacity: &'a mut usize,
}

impl<T> Drop for Lent<'_, T> {
    #[inline]
    fn drop(&mut self) {
        // Should this saturate, handles past the end are refused by the bounds checks.
        self.slice.len = self.items.len().min(NONE as usize) as u32;
        self.slice.data = self.items.as_mut_ptr().cast();
        *self.capacity = self.items.capacity();
    }
}

impl<T> std::ops::Deref for Lent<'_, T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        &self.items
    }
}

impl<T> std::ops::DerefMut for Lent<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.items
    }
}

macro_rules! tables {
    ($($index:literal $table:ident, $items:ident, $items_mut:ident: $record:ty;)*) => {
        impl Storage {
            pub(super) fn new() -> Self {
                Self { tables: Tables { $($table: Slice::of::<$record>(&[]),)* root: NONE }, capacities: [0; 6] }
            }

            $(
                /// The table, to grow. The guard must be dropped, not forgotten.
                #[inline]
                pub(super) fn $table(&mut self) -> Lent<'_, $record> {
                    let (slice, capacity) = (&mut self.tables.$table, &mut self.capacities[$index]);
                    // SAFETY: these are the parts of an empty `Vec`, or those that the last guard left.
                    let items = unsafe { Vec::from_raw_parts(slice.data.cast_mut().cast(), slice.len as usize, *capacity) };
                    Lent { items: ManuallyDrop::new(items), slice, capacity }
                }

                #[inline]
                fn $items(&self) -> &[$record] {
                    // SAFETY: the table holds adjacent records of this type, which `self` owns.
                    unsafe { self.tables.$table.packed() }
                }

                #[inline]
                #[allow(dead_code, reason = "names never change in place")]
                pub(super) fn $items_mut(&mut self) -> &mut [$record] {
                    let slice = self.tables.$table;
                    // SAFETY: as above, and `self` is borrowed mutably. The pointer is never null.
                    unsafe { std::slice::from_raw_parts_mut(slice.data.cast_mut().cast(), slice.len as usize) }
                }
            )*

            pub(super) fn shrink_to_fit(&mut self) {
                $(self.$table().shrink_to_fit();)*
            }

            pub(super) fn clear(&mut self) {
                $(self.$table().clear();)*
                self.tables.root = NONE;
            }
        }

        impl Clone for Storage {
            fn clone(&self) -> Self {
                let mut copy = Self::new();
                $(*copy.$table() = self.$items().to_vec();)*
                copy.tables.root = self.tables.root;
                copy
            }
        }

        impl Drop for Storage {
            fn drop(&mut self) {
                $(*self.$table() = Vec::new();)*
            }
        }
    };
}

tables! {
    0 ops, op_items, ops_mut: OpRecord;
    1 blocks, block_items, blocks_mut: BlockRecord;
    2 regions, region_items, regions_mut: RegionRecord;
    3 values, value_items, values_mut: ValueRecord;
    4 lists, list_items, lists_mut: u32;
    5 names, name_items, names_mut: u8;
}

impl Storage {
    #[inline]
    pub(super) fn body(&self) -> &Body {
        // SAFETY: the tables are as the ABI says, and every change needs `&mut self`.
        unsafe { Body::from_raw(&self.tables) }
    }

    pub(super) fn set_root(&mut self, root: Op) {
        self.tables.root = root.as_u32();
    }

    #[inline]
    pub(super) fn definition(&self, op: Op) -> &'static OpDefinition {
        // SAFETY: every record in this storage got its pointer from `OpDefinition::as_raw`.
        unsafe { &*self.body().op_record(op).description.cast() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_stay_small() {
        let sizes = [
            size_of::<OpRecord>(),
            size_of::<ValueRecord>(),
            size_of::<BlockRecord>(),
            size_of::<RegionRecord>(),
        ];
        assert_eq!(sizes, [64, 20, 32, 16]);
    }
}
