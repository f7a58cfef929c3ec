//! The worker's side: carrying out an order, and noting which thread brings the process down.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::error::Error;
use std::ffi::{c_int, c_void};
use std::io::{BufReader, Read};
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use dynpass_loader::StandardPlugins;
use dynpass_loader::activity::Board;
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Signal, set_parent_process_death_signal};

use super::shared::SharedBoard;
use super::{FLAG, Order, RELEASE, Reply, send};
use crate::Setup;
use crate::session::Session;

/// How far from the end of a stack a faulting address may lie and still count as its overflow.
const GUARD_REACH: usize = 1 << 20;

thread_local!(static STACK_END: Cell<usize> = const { Cell::new(0) });

/// Tells the crash handler that this thread has just started, on a stack of this size.
pub(crate) fn note_stack(size: usize) {
    STACK_END.set((&raw const size).addr().saturating_sub(size));
}

/// In a worker, has a program end with it: the supervisor ends the program's process group, and if the
/// supervisor is gone too, the kernel ends the program.
pub(crate) fn adopt(command: &mut Command) {
    if Board::installed().is_some() {
        // SAFETY: the closure makes one system call, which is allowed between `fork` and `exec`.
        unsafe { command.process_group(0).pre_exec(die_with_parent) };
    }
}

fn die_with_parent() -> std::io::Result<()> {
    Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
}

pub(super) fn is_worker() -> bool {
    std::env::args_os().nth(1).is_some_and(|first| first == FLAG)
}

/// If this process was started as a worker, does the work and ends. Otherwise it returns at once.
pub fn serve_if_worker(standard: StandardPlugins) {
    if !is_worker() {
        return;
    }
    let Ok(served) = std::panic::catch_unwind(|| serve(standard)) else { std::process::abort() };
    if let Err(error) = &served {
        eprintln!("dynpass: error: cannot serve as a worker: {error}");
    }
    end(if served.is_ok() { 0 } else { 2 })
}

fn end(status: c_int) -> ! {
    // SAFETY: ending the process is always sound. No destructor of a plugin gets to run, or to hang.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(status)
    }
}

fn serve(standard: StandardPlugins) -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(2).collect();
    let [release, socket, board] = arguments.as_array().ok_or("only a supervisor may ask for that")?;
    if release != RELEASE {
        return Err(format!("this is dynpass {RELEASE}, but its supervisor is {release}").into());
    }
    Box::leak(Box::new(SharedBoard::attach(board.parse()?)?)).install();
    // SAFETY: the supervisor left this descriptor open for us alone.
    let stream = unsafe { UnixStream::from_raw_fd(socket.parse::<u16>()?.into()) };
    fcntl_setfd(&stream, FdFlags::CLOEXEC)?;
    die_with_parent()?;
    watch_for_crashes();
    keep_freed_memory();

    let Order { setup, threads, left_out, tasks, options } = rmp_serde::from_read(BufReader::new(&stream))?;
    let setup = Setup { standard, ..Arc::unwrap_or_clone(setup) };
    let description = Session::load(&setup, threads, &left_out).map(|session| {
        // Never dropped: the process is about to end, and a pass's destructor could only go wrong.
        let session = Box::leak(Box::new(session));
        session.is_disposable = tasks.len() == 1;
        let stream = Mutex::new(&stream);
        session.run(&tasks, &options, &|event| {
            let mut stream = stream.lock().unwrap_or_else(PoisonError::into_inner);
            if send(*stream, &Reply::Event(event)).and_then(|()| stream.read_exact(&mut [0])).is_err() {
                // The supervisor is gone.
                end(1);
            }
        });
        std::mem::take(&mut session.description)
    });
    Ok(send(&stream, &Reply::Done(description))?)
}

/// By default glibc grows and shrinks a thread's heap a few pages at a time, each with a system call. A worker is
/// short-lived, and its passes take and free the same tables for every function.
fn keep_freed_memory() {
    // SAFETY: no other thread runs yet, and these only tune the allocator.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 16 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 384 << 10);
    }
}

fn watch_for_crashes() {
    // SAFETY: the handlers only touch atomics and constant-initialised thread-locals.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_crash as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP]
        {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
        // A write beyond the limit on file sizes then fails like any other.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::atexit(on_exit);
    }
}

/// Returns the board if this is the first thread to fail. A later one lets the first end the process, so that
/// the cause and the culprit belong together.
fn claim_blame() -> Option<&'static Board> {
    let board = Board::installed().filter(|board| board.claim_blame());
    if board.is_none() {
        // SAFETY: sleeping is always sound, in a signal handler too.
        unsafe { libc::sleep(2) };
    }
    board
}

extern "C" fn on_exit() {
    claim_blame();
}

extern "C" fn on_crash(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes valid information to a handler with `SA_SIGINFO`.
    let address = unsafe { (*info).si_addr() }.addr();
    if let Some(board) = claim_blame() {
        let is_at_end = STACK_END.get() != 0 && address.abs_diff(STACK_END.get()) < GUARD_REACH;
        board.has_overflowed.store(signal == libc::SIGSEGV && is_at_end, Relaxed);
    }
    // SAFETY: these calls only end the process as the signal would have, and are allowed in a handler.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
