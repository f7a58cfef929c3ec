//! A plugin of ABI level 2 in Rust, without the SDK. Its pass `name` reads each function's name in place, and says it.

use std::ffi::c_void;
use std::ptr::null;
use std::sync::OnceLock;

use dynpass_abi::*;

#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,dynpass_meta"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = "dynpass_meta"))]
static RECORDS: [u8; 32] = *b"plugin 2 frozen 2.0.0\0pass name\0";

static HOST: OnceLock<(&HostLevel1, &HostLevel2)> = OnceLock::new();

/// The children and the bytes of a node.
///
/// # Safety
/// A node must have this id.
unsafe fn parts(id: NodeId) -> (&'static [NodeId], &'static [u8]) {
    let Some((level1, level2)) = HOST.get() else { return (&[], &[]) };
    // SAFETY: after `node` the page and the entry are set, and the node's parts follow it.
    unsafe {
        (level1.node)(id);
        let page = *(level2.nodes)().add(id as usize >> NODE_PAGE_BITS);
        let node = *page.add(id as usize % (1 << NODE_PAGE_BITS));
        let children = node.add(1).cast::<i64>().add((*node).integer_count as usize).cast::<NodeId>();
        let count = (*node).child_count as usize;
        let bytes = std::slice::from_raw_parts(children.add(count).cast(), (*node).byte_count);
        (std::slice::from_raw_parts(children, count), bytes)
    }
}

unsafe extern "C" fn run(_: *mut c_void, _: *mut c_void, unit: *mut Unit) {
    let Some((level1, level2)) = HOST.get() else { return };
    // SAFETY: the unit is lent for this call, and all ids come from the host.
    unsafe {
        let tables = &*(level1.tables)(unit);
        let Some(root) = tables.ops.get::<OpRecord>(tables.root) else { return };
        for &[key, value] in parts(root.properties).0.as_chunks().0 {
            if parts(key).1 == b"sym_name" {
                (level1.emit)(unit, SEVERITY_WARNING, tables.root, Text::of(parts(value).1));
            }
        }
        (level2.mark_fixpoint)(unit);
    }
}

/// The entry point.
///
/// # Safety
/// `host` must point to the host's function tables.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dynpass_plugin(host: *const Host) -> *const PluginDescriptor {
    // SAFETY: the caller vouches for the tables, which are never freed.
    HOST.get_or_init(|| unsafe { (&*(*host).level1, &*(*host).level2) });
    let pass = PassDescriptor {
        name: c"name".as_ptr(),
        summary: c"Says the names of functions.".as_ptr(),
        flags: PASS_READ_ONLY,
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
        version: c"2.0.0".as_ptr(),
        passes: Slice::of(vec![pass].leak()),
        dialects: Slice::EMPTY,
        analyses: Slice::EMPTY,
    }))
}
