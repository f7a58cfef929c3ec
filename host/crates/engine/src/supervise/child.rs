//! The child's side: noting what each thread does, and which thread brought the process down.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use dynpass_ir::Name;

use super::page::{self, Page, Phase, Slot, Work};

/// Set in a supervised child, and nowhere else.
static PAGE: OnceLock<&Page> = OnceLock::new();

/// How far from the end of a stack a faulting address may lie and still count as its overflow.
const GUARD_REACH: usize = 1 << 20;

type Note = (Activity, Phase, Option<Name>);

thread_local! {
    /// One more than this thread's slot, or 0.
    static SLOT: Cell<u32> = const { Cell::new(0) };
    static STACK_END: Cell<usize> = const { Cell::new(0) };
    static CURRENT: Cell<Option<Note>> = const { Cell::new(None) };
}

/// One run of a pass, or the loading of a library: what `--timeout` applies to.
#[derive(Clone, Copy, Debug)]
pub struct Activity {
    input: usize,
    subject: usize,
    started: u64,
}

/// While this lives, the thread is noted as doing something.
pub struct Noted {
    /// A thread that waits for others may take up more work, so notes nest.
    outer: Option<Note>,
}

impl Activity {
    /// Starts the clock. See [`Work`] for the indices.
    pub fn start(input: usize, subject: usize) -> Self {
        Self { input, subject, started: page::now() }
    }

    /// Notes that this thread takes part. Without a supervisor, that does nothing.
    #[must_use]
    pub fn note(self, phase: Phase, function: Option<Name>) -> Noted {
        Noted { outer: publish(Some((self, phase, function))) }
    }
}

impl Drop for Noted {
    fn drop(&mut self) {
        publish(self.outer);
    }
}

fn own_slot() -> Option<&'static Slot> {
    let page = PAGE.get()?;
    if SLOT.get() == 0 {
        SLOT.set(page.slots_taken.fetch_add(1, Relaxed) + 1);
    }
    page.slots.get(SLOT.get() as usize - 1)
}

/// Writes a note into this thread's slot, and returns the one that was there.
fn publish(note: Option<Note>) -> Option<Note> {
    let slot = own_slot()?;
    slot.phase.store(0, Relaxed);
    if let Some((activity, phase, function)) = note {
        slot.input.store(activity.input as u32, Relaxed);
        slot.subject.store(activity.subject as u32, Relaxed);
        slot.started.store(activity.started, Relaxed);
        slot.entered.store(page::now(), Relaxed);
        slot.function.set(function.map_or(&[], Name::bytes));
        slot.phase.store(phase as u32, std::sync::atomic::Ordering::Release);
    }
    CURRENT.replace(note)
}

/// Tells the crash handler that this thread has just started, on a stack of this size.
pub fn note_stack(size: usize) {
    STACK_END.set((&raw const size).addr().saturating_sub(size));
}

/// Ends a supervised child over a fault that it has found itself, for the parent to deal with as with a
/// crash. `detail` is shown after the message. Without a supervisor, this returns.
pub fn give_up(work: &Work, message: &str, detail: &str) {
    let Some(page) = PAGE.get() else { return };
    let _noted =
        Activity::start(work.input, work.subject).note(work.phase, work.function.as_ref().map(Name::new));
    if claim_blame(page) {
        page.message.set(message.as_bytes());
        page.detail.set(detail.as_bytes());
        page.state.store(page::GAVE_UP, Relaxed);
        // SAFETY: ending the process is always sound.
        unsafe { libc::_exit(3) };
    }
    wait_for_the_end();
}

/// Names this thread as the one that ends the process, unless another was first.
fn claim_blame(page: &Page) -> bool {
    let own = if SLOT.get() == 0 { u32::MAX } else { SLOT.get() };
    page.culprit.compare_exchange(0, own, Relaxed, Relaxed).map_or_else(|first| first == own, |_| true)
}

/// Lets the thread that failed first end the process, so that the cause and the culprit belong together.
fn wait_for_the_end() {
    // SAFETY: sleeping is always sound, in a signal handler too.
    unsafe { libc::sleep(2) };
}

extern "C" fn on_exit() {
    if PAGE.get().is_some_and(|page| !claim_blame(page)) {
        wait_for_the_end();
    }
}

extern "C" fn on_crash(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    if let Some(page) = PAGE.get() {
        // SAFETY: the kernel passes valid information to a handler with `SA_SIGINFO`.
        let address = unsafe { (*info).si_addr() }.addr();
        if !claim_blame(page) {
            wait_for_the_end();
        } else if signal == libc::SIGSEGV
            && STACK_END.get() != 0
            && address.abs_diff(STACK_END.get()) < GUARD_REACH
        {
            page.state.store(page::OVERFLOWED, Relaxed);
        }
    }
    super::die_by_signal(signal);
}

/// Turns a freshly forked process into the supervised child, does the work, and ends.
pub(super) fn run(page: &'static Page, work: impl FnOnce() -> u8) -> ! {
    PAGE.get_or_init(|| page);
    // SAFETY: the handlers only touch atomics and constant-initialised thread-locals.
    unsafe {
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_crash as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP]
        {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
        // A write beyond the limit on file sizes then fails like any other.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::atexit(on_exit);
    }
    let Ok(code) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) else {
        std::process::abort()
    };
    page.state.store(page::FINISHED, Relaxed);
    // SAFETY: ending the process is always sound. No destructor of a plugin gets to run, or to hang.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(code.into())
    }
}
