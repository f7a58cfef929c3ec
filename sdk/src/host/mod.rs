//! Safe wrappers around the host's functions. All calls across the boundary are in this folder.
#![allow(unsafe_code)]

/// Calls a function of the host on a [`Function`]'s unit. Slices and texts among the arguments must borrow
/// something that outlives the call.
macro_rules! call {
    ($function:expr, $name:ident($($argument:expr),*)) => {
        // SAFETY: a `Function` only exists while its unit is lent to this thread, the host checks every
        // handle, and those calls that change the tables are only made through `&mut Function`.
        unsafe { (crate::host::api().$name)($function.unit, $($argument),*) }
    };
}

pub(crate) mod analyses;
mod edit;
mod function;
mod module;
mod report;

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

use dynpass_abi::{HostLevel1, HostLevel2, Text, Unit};
pub use function::Function;
pub use module::Module;
pub use report::Report;

static API: OnceLock<&'static HostLevel1> = OnceLock::new();
static LEVEL2: OnceLock<&'static HostLevel2> = OnceLock::new();

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

#[inline]
fn api() -> &'static HostLevel1 {
    API.get().expect("the plugin has not been loaded by a host")
}

fn level2() -> &'static HostLevel2 {
    LEVEL2.get().expect("the plugin has not been loaded by a host")
}

fn text(text: &str) -> Text {
    Text::of(text.as_bytes())
}

/// Connects this library to its host.
///
/// # Safety
/// The table's functions must behave as the ABI says.
pub(crate) unsafe fn attach(host: &'static HostLevel1, level2: &'static HostLevel2) {
    LEVEL2.get_or_init(|| level2);
    API.get_or_init(|| {
        // SAFETY: the caller vouches for the tables.
        unsafe { dynpass_model::node::attach(host, level2) };
        // The host reports a pass's panic, with its names; the usual message would only repeat it.
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let message = info.payload_as_str().unwrap_or("no message");
            let place = info.location().map(|location| format!(" at {location}")).unwrap_or_default();
            LAST_PANIC.set(Some(format!("panicked{place}: {message}")));
            if !IS_CATCHING.get() || std::env::var_os("RUST_BACKTRACE").is_some_and(|wanted| wanted != "0") {
                usual(info);
            }
        }));
        host
    });
}

/// Runs `work`, and turns its panic into a message: none may cross the boundary.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.map_err(|payload| {
        // Its destructor could panic again.
        std::mem::forget(payload);
        LAST_PANIC.take().unwrap_or_else(|| "panicked".to_owned())
    })
}

/// Runs `work`, and makes its panic the failure of the pass.
///
/// # Safety
/// The unit must be lent to this thread.
pub(crate) unsafe fn guard<T>(unit: *mut Unit, work: impl FnOnce() -> T) -> Option<T> {
    // SAFETY: the caller vouches for the unit, and the message outlives the call.
    catch(work).inspect_err(|message| unsafe { (api().fail)(unit, text(message)) }).ok()
}
