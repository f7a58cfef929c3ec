//! An allocator unlike the host's: memory that crossed the boundary to be freed would bring a test down.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

/// Hands out the second half of each block that it gets from the system.
struct SecondHalves;

#[global_allocator]
static ALLOCATOR: SecondHalves = SecondHalves;

fn doubled(layout: Layout) -> Option<Layout> {
    Layout::from_size_align(layout.pad_to_align().size().checked_mul(2)?, layout.align()).ok()
}

// SAFETY: the second half of a doubled block has the size and the alignment that were asked for.
unsafe impl GlobalAlloc for SecondHalves {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the doubled layout is not empty, since the caller's is not.
        let block = doubled(layout).map_or(std::ptr::null_mut(), |whole| unsafe { System.alloc(whole) });
        if block.is_null() { block } else { block.wrapping_add(layout.pad_to_align().size()) }
    }

    unsafe fn dealloc(&self, half: *mut u8, layout: Layout) {
        if let Some(whole) = doubled(layout) {
            // SAFETY: this is the block that `alloc` got for this layout.
            unsafe { System.dealloc(half.sub(whole.size() / 2), whole) }
        }
    }
}
