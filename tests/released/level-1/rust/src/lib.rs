//! A plugin of ABI level 1 in Rust, without the SDK. Its pass `swap` swaps the operands of each `arith.subi`.

use std::ffi::c_void;
use std::ptr::null;
use std::sync::OnceLock;

use dynpass_abi::*;

#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,dynpass_meta"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = "dynpass_meta"))]
static RECORDS: [u8; 32] = *b"plugin 1 frozen 1.0.0\0pass swap\0";

static HOST: OnceLock<&HostLevel1> = OnceLock::new();

unsafe extern "C" fn run(_: *mut c_void, _: *mut c_void, unit: *mut Unit) {
    let Some(host) = HOST.get() else { return };
    // SAFETY: the unit is lent for this call, and no record is kept across an edit.
    unsafe {
        let tables = (host.tables)(unit);
        for op in 0..(*tables).ops.len {
            let Some(&record) = (*tables).ops.get::<OpRecord>(op) else { return };
            if record.flags & OP_ERASED == 0 && (*record.description).name.bytes() == b"arith.subi" {
                let operands = &(*tables).lists.packed::<ValueId>()[record.list as usize..];
                let swapped = [operands[1], operands[0]];
                (host.set_operands)(unit, op, Slice::of(&swapped));
                (host.emit)(unit, SEVERITY_WARNING, op, Text::of(b"swapped"));
            }
        }
    }
}

/// The entry point.
///
/// # Safety
/// `host` must point to the host's function tables.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dynpass_plugin(host: *const Host) -> *const PluginDescriptor {
    // SAFETY: the caller vouches for the tables, which are never freed.
    HOST.get_or_init(|| unsafe { &*(*host).level1 });
    let pass = PassDescriptor {
        name: c"swap".as_ptr(),
        summary: c"Swaps the operands of subtractions.".as_ptr(),
        flags: 0,
        after: null(),
        before: null(),
        options: Slice::EMPTY,
        create: None,
        destroy: None,
        summarize: None,
        run: Some(run),
        finish: None,
        discard: None,
    };
    Box::into_raw(Box::new(PluginDescriptor {
        size: size_of::<PluginDescriptor>(),
        name: c"frozen".as_ptr(),
        version: c"1.0.0".as_ptr(),
        passes: Slice::of(vec![pass].leak()),
        dialects: Slice::EMPTY,
    }))
}
