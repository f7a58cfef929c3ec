//! Memory and files that a parent shares with the children that it forks later.

use std::fs::File;
use std::io;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU8;

/// Zeroed memory that stays shared across `fork`.
pub(super) struct Mapping {
    pub start: NonNull<u8>,
    length: usize,
}

// SAFETY: it is only an address range; its users see to what happens in it.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn new(length: usize) -> io::Result<Self> {
        let (protection, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
        // SAFETY: an anonymous mapping at an address of the kernel's choice touches nothing that exists.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), length.max(1), protection, flags, -1, 0) };
        let start = NonNull::new(start.cast())
            .filter(|_| start != libc::MAP_FAILED)
            .ok_or_else(io::Error::last_os_error)?;
        Ok(Self { start, length })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped, and nothing borrows it any more.
        unsafe { libc::munmap(self.start.as_ptr().cast(), self.length.max(1)) };
    }
}

/// Bytes, zero at first, that a parent and its children all see.
pub struct SharedBytes(Mapping);

impl SharedBytes {
    /// Makes `count` of them.
    pub fn new(count: usize) -> io::Result<Self> {
        Mapping::new(count).map(Self)
    }
}

impl std::ops::Deref for SharedBytes {
    type Target = [AtomicU8];

    fn deref(&self) -> &[AtomicU8] {
        // SAFETY: the mapping is this long and initialised, and is only used atomically.
        unsafe { std::slice::from_raw_parts(self.0.start.as_ptr().cast(), self.0.length) }
    }
}

/// A file that has no name and lives in memory, where the system has such files.
pub fn memory_file() -> Option<File> {
    #[cfg(target_os = "linux")]
    {
        // SAFETY: the name is a terminated string, and a descriptor that comes back is ours alone.
        unsafe {
            let descriptor = libc::memfd_create(c"dynpass".as_ptr(), libc::MFD_CLOEXEC);
            (descriptor >= 0).then(|| std::os::fd::FromRawFd::from_raw_fd(descriptor))
        }
    }
    #[cfg(not(target_os = "linux"))]
    None
}

/// How many bytes this process may map, which `ulimit -v` and `ulimit -d` restrict.
pub(crate) fn memory_limit() -> usize {
    let [address_space, data] = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: this only writes to the record.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur
    });
    usize::try_from(address_space.min(data)).unwrap_or(usize::MAX)
}
