//! Where nodes lie, and how an id finds one.
//!
//! ```text
//! directory[id >> 16] -> page[id & 0xffff] -> | PackedNode | integers | children | bytes |
//! ```
//!
//! Plugins follow the same two steps in place, so reading a node calls nothing. Each thread takes ids a run at a
//! time and fills memory of its own, so the nodes of one function lie together, and threads share no cache line.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

use dynpass_abi::{NODE_PAGE_BITS, NONE, PackedNode};

use super::Parts;

const PAGE_LENGTH: usize = 1 << NODE_PAGE_BITS;
const IDS_PER_RUN: u64 = 512;

/// The sizes of the chunks that a thread fills, in words. Each is four times the one before.
const CHUNK_WORDS: Range<usize> = 8 << 10..2 << 20;

type Page<T> = [AtomicPtr<T>; PAGE_LENGTH];

/// For each id, something that is set once and never freed. The system only maps the parts that are used.
#[repr(transparent)]
pub(super) struct Directory<T>([AtomicPtr<Page<T>>; 1 << (32 - NODE_PAGE_BITS)]);

impl<T> Directory<T> {
    pub const fn new() -> Self {
        Self([const { AtomicPtr::new(null_mut()) }; _])
    }

    /// The entry of an id, or null.
    #[inline(always)]
    pub fn get(&self, id: u32) -> *mut T {
        // SAFETY: a page is never freed.
        match unsafe { self.0[id as usize / PAGE_LENGTH].load(Ordering::Acquire).as_ref() } {
            Some(page) => page[id as usize % PAGE_LENGTH].load(Ordering::Acquire),
            None => null_mut(),
        }
    }

    /// The place of that entry, which may be given what is never freed.
    #[inline]
    pub fn slot(&self, id: u32) -> &AtomicPtr<T> {
        let page = &self.0[id as usize / PAGE_LENGTH];
        if page.load(Ordering::Acquire).is_null() {
            // SAFETY: zeroes are null pointers.
            set_once(page, unsafe { Box::new_zeroed().assume_init() });
        }
        // SAFETY: the page is there by now, and is never freed.
        unsafe { &(*page.load(Ordering::Acquire))[id as usize % PAGE_LENGTH] }
    }
}

/// Fills a slot for good, unless another thread is faster.
pub(super) fn set_once<T>(slot: &AtomicPtr<T>, value: Box<T>) {
    let value = Box::into_raw(value);
    if slot.compare_exchange(null_mut(), value, Ordering::AcqRel, Ordering::Acquire).is_err() {
        // SAFETY: nobody else has seen it.
        drop(unsafe { Box::from_raw(value) });
    }
}

pub(super) static NODES: Directory<PackedNode> = Directory::new();

static NEXT_RUN: AtomicU64 = AtomicU64::new(0);

/// What a thread has taken, and not yet used.
struct Supply {
    next_id: Cell<u64>,
    room: Cell<Option<&'static mut [MaybeUninit<u64>]>>,
    chunk_words: Cell<usize>,
}

thread_local! {
    static SUPPLY: Supply = const {
        Supply { next_id: Cell::new(0), room: Cell::new(None), chunk_words: Cell::new(CHUNK_WORDS.start) }
    };
}

impl Supply {
    fn id(&self) -> Option<u32> {
        let mut id = self.next_id.get();
        if id.is_multiple_of(IDS_PER_RUN) {
            id = NEXT_RUN.fetch_add(IDS_PER_RUN, Ordering::Relaxed);
        }
        self.next_id.set(id + 1);
        u32::try_from(id).ok().filter(|&id| id != NONE)
    }

    fn words(&self, count: usize) -> &'static mut [MaybeUninit<u64>] {
        if count > CHUNK_WORDS.start {
            return chunk(count);
        }
        let room = self.room.take().filter(|room| room.len() >= count).unwrap_or_else(|| {
            chunk(self.chunk_words.replace(CHUNK_WORDS.end.min(4 * self.chunk_words.get())))
        });
        let (taken, rest) = room.split_at_mut(count);
        self.room.set(Some(rest));
        taken
    }
}

#[cold]
fn chunk(words: usize) -> &'static mut [MaybeUninit<u64>] {
    let chunk = Box::leak(Box::new_uninit_slice(words));
    crate::huge_pages::prefer(chunk);
    chunk
}

/// Stores a node, whose header must count these parts, and returns its id. The first gets 0.
pub(super) fn push(header: PackedNode, Parts { children, integers, bytes, .. }: Parts) -> Option<u32> {
    let size = size_of::<PackedNode>() + size_of_val(integers) + size_of_val(children) + bytes.len();
    let (id, words) = SUPPLY.with(|supply| Some((supply.id()?, supply.words(size.div_ceil(8)))))?;
    let node = words.as_mut_ptr().cast::<PackedNode>();
    // SAFETY: the words have room for all four, each of which is as aligned as the next needs to be.
    unsafe {
        node.write(header);
        append(append(append(node.add(1).cast(), integers).cast(), children).cast(), bytes);
    }
    NODES.slot(id).store(node, Ordering::Release);
    Some(id)
}

/// Copies items, and returns the place after them.
///
/// # Safety
/// The place must be aligned, and have room for them.
#[inline]
unsafe fn append<T: Copy>(to: *mut T, items: &[T]) -> *mut T {
    // SAFETY: the caller vouches for the room.
    unsafe {
        match *items {
            [] => {}
            [only] => to.write(only),
            _ => to.copy_from_nonoverlapping(items.as_ptr(), items.len()),
        }
        to.add(items.len())
    }
}
