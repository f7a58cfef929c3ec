//! What a plugin offers to the host.
//!
//! A plugin is a shared library with two things in it. The section `dynpass_meta` holds zero-terminated
//! records, which the host reads without running any code: one `plugin LEVEL NAME VERSION`, and one
//! `pass NAME` for each pass. The function `dynpass_plugin` is a `PluginEntry`.
//!
//! A later level may append fields to a descriptor. The host takes them as zero where a plugin's size or
//! stride says that it lacks them.

use std::ffi::{c_char, c_void};

use abi_stable::StableAbi;

use crate::{Host, Slice, Unit};

/// The name of the section that holds a plugin's records.
/// cbindgen:ignore
pub const RECORD_SECTION: &str = "dynpass_meta";

/// The name of a plugin's entry point.
/// cbindgen:ignore
pub const ENTRY_SYMBOL: &str = "dynpass_plugin";

/// Called once, after loading. Both tables live until the process ends.
pub type PluginEntry = unsafe extern "C" fn(host: *const Host) -> *const PluginDescriptor;

/// A plugin. Its strings, and those below it, are UTF-8 and end in a zero; null counts as empty.
#[repr(C)]
pub struct PluginDescriptor {
    /// The size of this struct, in bytes.
    pub size: usize,
    /// The name, as in the `plugin` record.
    pub name: *const c_char,
    /// The semantic version, as in the `plugin` record.
    pub version: *const c_char,
    /// `PassDescriptor`s.
    pub passes: Slice,
    /// Adjacent pointers to the texts of the dialect files that it brings.
    pub dialects: Slice,
    /// `AnalysisDescriptor`s. Since level 2.
    pub analyses: Slice,
}

/// The function phase also runs on the module's top level, after the functions, for code outside of them.
pub const PASS_TOP_LEVEL: u32 = 1;
/// The pass only reads: the host refuses its edits.
pub const PASS_READ_ONLY: u32 = 2;
/// The pass only optimises, so functions that are `optnone` are not selected for it. Since level 2.
pub const PASS_OPTIMIZES: u32 = 4;

/// The pass, with these options, takes distinct buffer arguments of a function not to overlap.
pub const ASSUMES_DISTINCT_ARGUMENTS: u32 = 1;

/// What `PassDescriptor::create` makes of the options. A later level may append fields, for which zero will do.
#[repr(C)]
pub struct PassInstance {
    /// Given to every phase, from several threads at once.
    pub state: *mut c_void,
    /// `ASSUMES_` flags.
    pub assumptions: u32,
    /// Why the options are refused, or null. It must last until the next call of `create`.
    pub error: *const c_char,
}

/// A pass. Any of its functions may be null.
#[repr(C)]
pub struct PassDescriptor {
    /// The name, as in its `pass` record.
    pub name: *const c_char,
    /// What it does; the first line serves as a summary.
    pub summary: *const c_char,
    /// `PASS_` flags.
    pub flags: u32,
    /// The passes that must come before it in a list that holds both, separated by commas.
    pub after: *const c_char,
    /// The passes that must come after it, likewise.
    pub before: *const c_char,
    /// `OptionDescriptor`s.
    pub options: Slice,
    /// Fills in a zeroed instance from one `OptionValue` for each option. Without it, `state` points to
    /// those values, adjacent.
    pub create: Option<unsafe extern "C" fn(options: Slice, instance: *mut PassInstance)>,
    /// Frees what `create` made.
    pub destroy: Option<unsafe extern "C" fn(state: *mut c_void)>,
    /// The first phase: reads the whole module, and returns the `summary` that the other phases get.
    pub summarize: Option<unsafe extern "C" fn(state: *mut c_void, module: *mut Unit) -> *mut c_void>,
    /// The second phase: works on one function that has a body. Runs on several threads at once.
    pub run: Option<unsafe extern "C" fn(state: *mut c_void, summary: *mut c_void, function: *mut Unit)>,
    /// The third phase: may edit the whole module.
    pub finish: Option<unsafe extern "C" fn(state: *mut c_void, summary: *mut c_void, module: *mut Unit)>,
    /// Frees what `summarize` made.
    pub discard: Option<unsafe extern "C" fn(summary: *mut c_void)>,
}

/// `true` or `false`, in `OptionValue::integer` as 1 or 0.
pub const OPTION_FLAG: u32 = 0;
/// A whole number, in `OptionValue::integer`.
pub const OPTION_INTEGER: u32 = 1;
/// A whole number that is not negative, in `OptionValue::integer`.
pub const OPTION_COUNT: u32 = 2;
/// A finite number, in `OptionValue::real`.
pub const OPTION_REAL: u32 = 3;
/// Any text, in `OptionValue::text`.
pub const OPTION_TEXT: u32 = 4;
/// One of the `choices`: its word in `OptionValue::text` and its index in `OptionValue::integer`.
pub const OPTION_CHOICE: u32 = 5;
/// A list of texts. `OptionValue::integer` counts them, and they follow each other from `OptionValue::text`,
/// each ending in a zero. A default separates them by commas. Since level 2.
pub const OPTION_LIST: u32 = 6;

/// An option of a pass.
#[repr(C)]
pub struct OptionDescriptor {
    /// The name, such as `compute-tolerance`.
    pub name: *const c_char,
    /// What it means.
    pub help: *const c_char,
    /// An `OPTION_` code.
    pub kind: u32,
    /// The default, as it would be written in `--passes`; null if the option may stay unset.
    pub default_value: *const c_char,
    /// For a choice, its words, separated by commas.
    pub choices: *const c_char,
}

/// The value of an option. It lasts as long as the instance.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct OptionValue {
    /// False if it has no default and was not given.
    pub is_set: bool,
    /// See the `OPTION_` codes.
    pub integer: i64,
    /// See the `OPTION_` codes.
    pub real: f64,
    /// See the `OPTION_` codes. Never null.
    pub text: *const c_char,
}
