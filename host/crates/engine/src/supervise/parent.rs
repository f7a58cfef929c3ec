//! The parent's side: forking, waiting, and working out what happened.

use std::ffi::c_int;
use std::fmt;
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::page::{self, Page, Phase, Slot, Work};
use super::shared::Mapping;

const INTERRUPTIONS: [c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

/// How often the parent looks at the clock when there is a timeout.
const TICK: libc::timeval = libc::timeval { tv_sec: 0, tv_usec: 20_000 };

/// How a child ended.
#[derive(Debug)]
pub enum Ending {
    /// It did its work, and returned this.
    Finished(u8),
    /// The user stopped the command with this signal. The child is gone: tidy up, then [`die_by_signal`].
    Interrupted(c_int),
    /// It did not get that far.
    Crashed(Crash),
}

/// Why a child did not finish, and who is to blame.
#[derive(Debug)]
pub struct Crash {
    /// What happened.
    pub cause: Cause,
    /// What the thread at fault was doing. Where that thread is not known, what each was doing in a plugin.
    pub suspects: Vec<Work>,
}

/// What brought a child down. As text, it follows the name of a pass.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// A signal.
    Signal(c_int),
    /// A stack overflow.
    StackOverflow,
    /// A call of `exit` with this status.
    Exit(c_int),
    /// The parent killed it after this long.
    Timeout(Duration),
    /// It [gave up](super::give_up), with this message and this detail.
    GaveUp(String, String),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Signal(libc::SIGSEGV) => f.write_str("crashed with a segmentation fault (SIGSEGV)"),
            Self::Signal(libc::SIGABRT) => f.write_str("aborted (SIGABRT)"),
            Self::Signal(libc::SIGBUS) => f.write_str("crashed with a bus error (SIGBUS)"),
            Self::Signal(libc::SIGILL) => f.write_str("crashed on an illegal instruction (SIGILL)"),
            Self::Signal(libc::SIGFPE) => f.write_str("crashed with an arithmetic error (SIGFPE)"),
            Self::Signal(libc::SIGKILL) => f.write_str("was killed (SIGKILL), perhaps for lack of memory"),
            Self::Signal(other) => write!(f, "was ended by signal {other}"),
            Self::StackOverflow => f.write_str("overflowed its stack"),
            Self::Exit(status) => write!(f, "called exit({status})"),
            Self::Timeout(limit) => write!(f, "timed out after {} s", limit.as_secs_f64()),
            Self::GaveUp(ref message, _) => f.write_str(message),
        }
    }
}

/// Ends the process as this signal does by default, so that a shell sees the true reason.
pub fn die_by_signal(signal: c_int) -> ! {
    // SAFETY: these calls only change how this process ends, and are allowed in a signal handler.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &signal_set([signal]), std::ptr::null_mut());
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}

fn signal_set(signals: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    // SAFETY: the set is initialised before signals are added to it.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        signals.into_iter().for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: this only reads the signal's action into a zeroed record.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

fn set_ticks(interval: libc::timeval) {
    // SAFETY: the timer's record is valid, and its signal is blocked while it runs.
    unsafe {
        libc::setitimer(
            libc::ITIMER_REAL,
            &libc::itimerval { it_interval: interval, it_value: interval },
            std::ptr::null_mut(),
        )
    };
}

/// Runs `work` in a child process. `timeout` limits each run of a pass, and the loading of each library.
///
/// The process must have no other thread: a child only inherits the one that forks.
pub fn supervise(timeout: Option<Duration>, work: impl FnOnce() -> u8) -> io::Result<Ending> {
    extern "C" fn do_nothing(_: c_int) {}

    let mapping = Mapping::new(size_of::<Page>())?;
    // SAFETY: the mapping is large enough, aligned and zeroed, and a page is all atomics. The child never
    // unmaps it, and the parent only after its last use.
    let page: &'static Page = unsafe { mapping.start.cast().as_ref() };
    let awaited = signal_set(
        INTERRUPTIONS.into_iter().filter(|&signal| !is_ignored(signal)).chain([libc::SIGCHLD, libc::SIGALRM]),
    );
    // SAFETY: the records are valid, and with one thread the child's copy of the process is whole.
    unsafe {
        let mut usual = std::mem::zeroed();
        // An inherited "ignore" would reap the child unseen, and drop the signals that are waited for.
        libc::signal(libc::SIGCHLD, do_nothing as *const () as usize);
        libc::signal(libc::SIGALRM, do_nothing as *const () as usize);
        libc::pthread_sigmask(libc::SIG_BLOCK, &awaited, &mut usual);
        let child = libc::fork();
        let ending = match child {
            ..0 => Err(io::Error::last_os_error()),
            0 => {
                libc::pthread_sigmask(libc::SIG_SETMASK, &usual, std::ptr::null_mut());
                super::child::run(page, work)
            }
            _ => wait(child, page, &awaited, timeout),
        };
        set_ticks(std::mem::zeroed());
        libc::pthread_sigmask(libc::SIG_SETMASK, &usual, std::ptr::null_mut());
        ending
    }
}

fn wait(
    child: libc::pid_t,
    page: &Page,
    awaited: &libc::sigset_t,
    timeout: Option<Duration>,
) -> io::Result<Ending> {
    let reap = |flags| {
        let mut status = 0;
        // SAFETY: the pointer is to an integer.
        match unsafe { libc::waitpid(child, &mut status, flags) } {
            ..0 => Err(io::Error::last_os_error()),
            found => Ok((found == child).then_some(status)),
        }
    };
    let kill = || {
        // SAFETY: the child has not been reaped, so its id is still its own.
        unsafe { libc::kill(child, libc::SIGKILL) };
        reap(0)
    };
    if timeout.is_some() {
        set_ticks(TICK);
    }
    loop {
        let mut signal = 0;
        // SAFETY: both pointers are valid.
        unsafe { libc::sigwait(awaited, &mut signal) };
        if INTERRUPTIONS.contains(&signal) {
            return kill().map(|_| Ending::Interrupted(signal));
        }
        if let Some(status) = reap(libc::WNOHANG)? {
            return Ok(interpret(page, status));
        }
        if let Some(limit) = timeout
            && let Some(work) = overdue(page, limit)
        {
            return kill()
                .map(|_| Ending::Crashed(Crash { cause: Cause::Timeout(limit), suspects: vec![work] }));
        }
    }
}

fn in_plugins(page: &Page) -> impl Iterator<Item = (&Slot, Work)> {
    page.used_slots()
        .iter()
        .filter_map(|slot| Some((slot, slot.work().filter(|work| work.phase != Phase::Host)?)))
}

/// Of the threads in an activity that has run too long, what the one is doing that has been at it longest.
fn overdue(page: &Page, limit: Duration) -> Option<Work> {
    let is_late =
        |slot: &Slot| Duration::from_nanos(page::now().saturating_sub(slot.started.load(Relaxed))) > limit;
    // A summary that waits for its visits of functions is not the one that hangs.
    let late = in_plugins(page).filter(|(slot, _)| is_late(slot));
    late.min_by_key(|(slot, work)| (work.phase != Phase::Function, slot.entered.load(Relaxed)))
        .map(|(_, work)| work)
}

fn interpret(page: &Page, status: c_int) -> Ending {
    let signal = libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status));
    let cause = match (page.state.load(Relaxed), signal) {
        (page::FINISHED, None) => return Ending::Finished(libc::WEXITSTATUS(status) as u8),
        (_, Some(libc::SIGINT)) => return Ending::Interrupted(libc::SIGINT),
        (page::GAVE_UP, _) => {
            Cause::GaveUp(page.message.get().unwrap_or_default(), page.detail.get().unwrap_or_default())
        }
        (page::OVERFLOWED, _) => Cause::StackOverflow,
        (_, Some(signal)) => Cause::Signal(signal),
        (_, None) => Cause::Exit(libc::WEXITSTATUS(status)),
    };
    let culprit = (page.culprit.load(Relaxed) as usize)
        .checked_sub(1)
        .and_then(|index| page.used_slots().get(index)?.work());
    let suspects =
        culprit.map_or_else(|| in_plugins(page).map(|(_, work)| work).collect(), |work| vec![work]);
    Ending::Crashed(Crash { cause, suspects })
}
