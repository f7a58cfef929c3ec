//! Supervision: the work runs in a child process, so that whatever a plugin does, someone is left to say so.
//!
//! The child notes in shared memory what each of its threads is doing. A signal handler alone would miss
//! `exit(0)`, SIGKILL and a stack overflow on a plugin's own thread. This contains accidents, not malice.
#![allow(unsafe_code)]

mod child;
mod page;
mod parent;
mod shared;

pub use child::{Activity, Noted, give_up, note_stack};
pub use page::{Phase, Work};
pub use parent::{Cause, Crash, Ending, die_by_signal, supervise};
pub(crate) use shared::memory_limit;
pub use shared::{SharedBytes, memory_file};
