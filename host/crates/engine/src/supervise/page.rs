//! What the child writes and the parent reads. All of it is atomic, and all zeroes are a valid start.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

/// The number of threads that can be followed.
const SLOTS: usize = 1024;

/// What a thread is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The host's own work on an input.
    Host = 1,
    /// Loading a library.
    Load,
    /// Handing options to a pass.
    Options,
    /// A pass's first phase.
    Summary,
    /// A pass's work on one function.
    Function,
    /// A pass's work on the top level.
    TopLevel,
    /// A pass's last phase.
    Finish,
}

/// What a thread was doing when the child ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Work {
    /// What kind of work.
    pub phase: Phase,
    /// The index of the input.
    pub input: usize,
    /// The index of the library for [`Phase::Load`], else of the pass.
    pub subject: usize,
    /// The name of the function.
    pub function: Option<String>,
}

/// Bytes of bounded length.
#[repr(C)]
pub(super) struct Line<const N: usize> {
    length: AtomicU32,
    bytes: [AtomicU8; N],
}

impl<const N: usize> Line<N> {
    pub fn set(&self, text: &[u8]) {
        self.bytes.iter().zip(text).for_each(|(byte, &value)| byte.store(value, Relaxed));
        self.length.store(text.len().min(N) as u32, Relaxed);
    }

    pub fn get(&self) -> Option<String> {
        let bytes: Vec<u8> = self
            .bytes
            .iter()
            .take(self.length.load(Relaxed) as usize)
            .map(|byte| byte.load(Relaxed))
            .collect();
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// One thread's notes.
#[repr(C, align(64))]
pub(super) struct Slot {
    /// A [`Phase`], or 0 while the thread is idle.
    pub phase: AtomicU32,
    pub input: AtomicU32,
    pub subject: AtomicU32,
    /// When the pass or the loading began, by [`now`].
    pub started: AtomicU64,
    /// When this thread took up its part of it.
    pub entered: AtomicU64,
    pub function: Line<980>,
}

impl Slot {
    pub fn work(&self) -> Option<Work> {
        use Phase::*;
        let code = self.phase.load(Relaxed);
        let phase = [Host, Load, Options, Summary, Function, TopLevel, Finish]
            .into_iter()
            .find(|&phase| phase as u32 == code)?;
        Some(Work {
            phase,
            input: self.input.load(Relaxed) as usize,
            subject: self.subject.load(Relaxed) as usize,
            function: self.function.get(),
        })
    }
}

/// The child has done its work, and its exit code means what it says.
pub(super) const FINISHED: u32 = 1;
/// The child has given up on a pass's fault, which `message` describes.
pub(super) const GAVE_UP: u32 = 2;
/// A thread has overflowed its stack.
pub(super) const OVERFLOWED: u32 = 3;

#[repr(C)]
pub(super) struct Page {
    /// One of the codes above, or 0.
    pub state: AtomicU32,
    /// One more than the slot of the first thread that crashed or called `exit`, or 0.
    pub culprit: AtomicU32,
    pub slots_taken: AtomicU32,
    pub message: Line<4000>,
    pub detail: Line<4000>,
    pub slots: [Slot; SLOTS],
}

impl Page {
    pub fn used_slots(&self) -> &[Slot] {
        &self.slots[..SLOTS.min(self.slots_taken.load(Relaxed) as usize)]
    }
}

/// Nanoseconds on a clock that parent and child share.
pub(super) fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
