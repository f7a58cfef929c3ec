//! A second line of defence for Rust plugins: each carries the layout of the function tables that it was
//! compiled against, which catches an edited copy of this crate that still claims our ABI level.
//!
//! Records and descriptors that may grow are left out of this check; their strides protect them.
#![allow(unsafe_code, missing_docs, non_camel_case_types, non_local_definitions)]

use abi_stable::abi_stability::abi_checking::check_layout_compatibility;
use abi_stable::library::{AbiHeaderRef, ROOT_MODULE_LOADER_NAME_WITH_NUL, RootModule};
use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::{StableAbi, declare_root_module_statics, export_root_module, package_version_strings};

use crate::{HostLevel1, HostLevel2, OptionValue};

/// The symbol under which a Rust plugin exports its layout, with a final zero.
pub const LAYOUT_SYMBOL: &str = ROOT_MODULE_LOADER_NAME_WITH_NUL;

/// What [`LAYOUT_SYMBOL`] resolves to.
pub type LayoutHeader = AbiHeaderRef;

/// One field for each ABI level, whose signature names the types that the level froze.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = LevelsRef, prefix_fields = LevelsPrefix)))]
pub struct Levels {
    #[sabi(last_prefix_field)]
    pub level1: extern "C" fn(&HostLevel1, &OptionValue),
    #[sabi(missing_field(option))]
    pub level2: extern "C" fn(&HostLevel2),
}

impl RootModule for LevelsRef {
    declare_root_module_statics! {LevelsRef}
    const BASE_NAME: &'static str = "dynpass";
    const NAME: &'static str = "dynpass";
    const VERSION_STRINGS: VersionStrings = package_version_strings!();
}

#[export_root_module]
fn levels() -> LevelsRef {
    extern "C" fn level1(_: &HostLevel1, _: &OptionValue) {}
    extern "C" fn level2(_: &HostLevel2) {}
    Levels { level1, level2 }.leak_into_prefix()
}

/// Whether a plugin's layout is ours, or an earlier level of ours.
pub fn is_compatible(plugin: LayoutHeader) -> bool {
    // The plugin goes first: the check lets the second layout have more fields than the first.
    let layout = plugin.upgrade().ok().and_then(|header| header.layout());
    layout.is_some_and(|layout| check_layout_compatibility(layout, LevelsRef::LAYOUT).is_ok())
}
