//! Asking the system for large pages.
#![allow(unsafe_code)]

/// The size of a large page on x86-64, and a multiple of every small one.
const SIZE: usize = 2 << 20;

/// For memory that is about to be filled: it then takes one page fault where it took 512, which nearly halves the
/// time to read a file.
pub fn prefer<T>(room: &mut [T]) {
    let Some(aligned) = room.get_mut(room.as_ptr().align_offset(SIZE)..) else { return };
    let length = size_of_val(aligned) / SIZE * SIZE;
    if length > 0 {
        // SAFETY: the range lies in the buffer, and this advice changes no contents. It may be ignored.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(aligned.as_mut_ptr().cast(), length, libc::MADV_HUGEPAGE)
        };
    }
}
