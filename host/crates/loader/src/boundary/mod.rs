//! The host's side of the ABI: the functions that plugins call.
//!
//! This file holds the C functions, which only unwrap their arguments. [`Unit`] does the checking and the work.
#![allow(unsafe_code)]

mod checks;
mod edits;
mod queries;
mod unit;

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null, null_mut};
use std::sync::Arc;

use dynpass_abi::{
    self as abi, FunctionVisitor, Host, HostLevel1, HostLevel2, NONE, NodeKey, NodeRecord, OpSpec, Place,
    Slice, Text,
};
use dynpass_ir::Name;
use dynpass_ir::node::{Node, Parts};

pub(crate) use self::unit::{Call, Output, Unit};
use crate::analyses::Computed;

/// Why the host refuses a call.
type Checked<T> = Result<T, String>;

struct Tables(Host);

// SAFETY: it points only to the static table of functions.
unsafe impl Sync for Tables {}

/// The tables that a plugin's entry point gets.
pub(crate) fn host() -> *const Host {
    static HOST: Tables = Tables(Host { level: abi::ABI_LEVEL, level1: &LEVEL1, level2: &LEVEL2 });
    &HOST.0
}

/// Runs one call. A refusal, or a panic of ours, becomes the pass's fault and returns `refused`.
///
/// # Safety
/// The unit must be null, or lent to this thread.
#[inline]
unsafe fn serve<T>(
    unit: *mut abi::Unit,
    name: &str,
    refused: T,
    work: impl FnOnce(&mut Unit) -> Checked<T>,
) -> T {
    // SAFETY: the caller vouches for the unit, and a unit's thread makes one call at a time.
    let Some(unit) = (unsafe { unit.cast::<Unit>().as_mut() }) else { return refused };
    let result = catch_unwind(AssertUnwindSafe(|| work(unit)))
        .unwrap_or_else(|_| Err("the host could not do it".to_owned()));
    result.unwrap_or_else(|reason| {
        unit.fail(format!("made a wrong call of `{name}`: {reason}"));
        refused
    })
}

/// # Safety
/// The slice must point to as many elements as it says.
pub(crate) unsafe fn items<'a, T>(slice: Slice) -> Checked<&'a [T]> {
    let is_sound = slice.len == 0
        || slice.stride as usize == size_of::<T>()
            && !slice.data.is_null()
            && slice.data.cast::<T>().is_aligned();
    // SAFETY: the caller vouches for the memory, and only plain numbers and pointers are read through this.
    is_sound
        .then(|| unsafe { slice.packed() })
        .ok_or_else(|| "a slice is null, or has the wrong stride".to_owned())
}

/// # Safety
/// The text must point to as many bytes as it says.
unsafe fn bytes<'a>(text: Text) -> Checked<&'a [u8]> {
    // SAFETY: the caller vouches for the memory.
    (text.len == 0 || !text.data.is_null())
        .then(|| unsafe { text.bytes() })
        .ok_or_else(|| "a text is null".to_owned())
}

unsafe extern "C" fn node(id: u32) -> *const NodeRecord {
    Node::record(id).map_or(null(), std::ptr::from_ref)
}

unsafe extern "C" fn intern(key: *const NodeKey) -> u32 {
    // SAFETY: the ABI has the plugin pass a key whose slices are as long as they say.
    let parts = unsafe {
        key.as_ref().and_then(|key| {
            Some(Parts {
                kind: key.kind,
                children: items(key.children).ok()?,
                integers: items(key.integers).ok()?,
                bytes: bytes(key.bytes).ok()?,
            })
        })
    };
    parts.and_then(Parts::try_intern).unwrap_or(NONE)
}

unsafe extern "C" fn with_entry(dictionary: u32, name: Text, value: u32) -> u32 {
    let changed = || -> Checked<u32> {
        // SAFETY: the ABI has the plugin pass a text that is as long as it says.
        let (dictionary, name) = (checks::dictionary(dictionary)?, Name::new(unsafe { bytes(name) }?));
        let value = (value != NONE).then(|| checks::attribute(value)).transpose()?;
        checks::ensure(
            value.is_none_or(|value| value.node().depth() <= abi::NESTING_LIMIT),
            "it nests too deeply",
        )?;
        Ok(value.map_or_else(|| dictionary.without(name), |value| dictionary.with(name, value)).id())
    };
    changed().unwrap_or(NONE)
}

static LEVEL2: HostLevel2 =
    HostLevel2 { analysis, release, request_symbol, nodes, edit_functions, mark_fixpoint };

unsafe extern "C" fn nodes() -> *const *const *const abi::PackedNode {
    dynpass_ir::node::pages()
}

unsafe extern "C" fn edit_functions(
    unit: *mut abi::Unit,
    ops: Slice,
    visitor: FunctionVisitor,
    data: *mut c_void,
) {
    // SAFETY: the ABI has the plugin pass a unit that is lent to this thread, a valid slice, and a visitor for any thread.
    unsafe { serve(unit, "edit_functions", (), |unit| unit.edit_functions(items(ops)?, visitor, data)) }
}

unsafe extern "C" fn mark_fixpoint(unit: *mut abi::Unit) {
    // SAFETY: the ABI has the plugin pass a unit that is lent to this thread.
    unsafe {
        serve(unit, "mark_fixpoint", (), |unit| {
            unit.mark_fixpoint();
            Ok(())
        })
    }
}

unsafe extern "C" fn request_symbol(unit: *mut abi::Unit, spec: *const OpSpec, is_fresh: bool) -> u32 {
    // SAFETY: the ABI has the plugin pass a unit that is lent to this thread, and a valid operation.
    unsafe {
        serve(unit, "request_symbol", NONE, |unit| {
            let spec = spec.as_ref().ok_or("the operation is null")?;
            unit.request_symbol(spec, bytes(spec.name)?, is_fresh)
        })
    }
}

unsafe extern "C" fn analysis(unit: *mut abi::Unit, name: Text) -> *const abi::Analysis {
    // SAFETY: the ABI has the plugin pass a unit that is lent to this thread, and a valid text.
    let result = unsafe { serve(unit, "analysis", None, |unit| unit.analysis(bytes(name)?)) };
    result.map_or(null(), |result| Arc::into_raw(result).cast())
}

unsafe extern "C" fn release(analysis: *const abi::Analysis) {
    if !analysis.is_null() {
        // SAFETY: the ABI has the plugin give back, once, what `analysis` handed out.
        drop(unsafe { Arc::from_raw(analysis.cast::<Computed>()) });
    }
}

/// Defines the table, from one line for each function that takes a unit: its other parameters, what it
/// returns when refused, and its work.
macro_rules! functions {
    ($($name:ident($unit:ident $(, $parameter:ident: $ty:ty)*) -> $returns:ty = $refused:expr => $work:expr;)*) => {
        static LEVEL1: HostLevel1 = HostLevel1 {
            node,
            intern,
            with_entry,
            $($name: {
                unsafe extern "C" fn $name(unit: *mut abi::Unit $(, $parameter: $ty)*) -> $returns {
                    // SAFETY: the ABI has the plugin pass a unit that is lent to this thread, and pointers,
                    // slices and texts that are valid for this call.
                    unsafe { serve(unit, stringify!($name), $refused, |$unit| Ok($work)) }
                }
                $name
            },)*
        };
    };
}

functions! {
    parse_type(unit, text: Text) -> u32 = NONE => unit.parse_type(bytes(text)?);
    parse_attribute(unit, text: Text) -> u32 = NONE => unit.parse_attribute(bytes(text)?);
    print_node(unit, id: u32) -> Text = Text::EMPTY => unit.print_node(id)?;
    describe(unit, name: Text) -> *const abi::OpDescription = null() => unit.definition(bytes(name)?)?.as_raw();

    tables(unit) -> *const abi::Tables = null() => unit.body().as_raw();
    top_level(unit) -> *const abi::Tables = null() => unit.top().as_raw();
    declaration(unit) -> u32 = NONE => unit.declaration.unwrap_or(unit.top().root()).as_u32();
    resolve(unit, from: u32, symbol: u32) -> u32 = NONE => unit.resolve(from, symbol)?;
    uses(unit, value: u32) -> Slice = Slice::EMPTY => unit.uses(value)?;

    function(unit, op: u32) -> *mut abi::Unit = null_mut() => unit.function(op)?;
    visit_functions(unit, visitor: FunctionVisitor, data: *mut c_void) -> () = () => unit.visit_functions(visitor, data)?;
    is_selected(unit, op: u32) -> bool = false => unit.is_selected(op)?;

    create_op(unit, spec: *const OpSpec, place: Place) -> u32 = NONE => {
        let spec = spec.as_ref().ok_or("the operation is null")?;
        unit.create_op(spec, bytes(spec.name)?, [items(spec.operands)?, items(spec.result_types)?, items(spec.successors)?], place)?
    };
    clone_ops(unit, source: *mut abi::Unit, ops: Slice, mapping: Slice, place: Place) -> Slice = Slice::EMPTY => {
        let source = unit.other(source)?;
        unit.clone_ops(source, items(ops)?, items(mapping)?, place)?
    };
    move_ops(unit, ops: Slice, place: Place) -> bool = false => unit.move_ops(items(ops)?, place)?;
    erase_ops(unit, ops: Slice) -> bool = false => unit.erase_ops(items(ops)?)?;
    set_operand(unit, op: u32, index: u32, value: u32) -> bool = false => unit.set_operand(op, index, value)?;
    set_operands(unit, op: u32, values: Slice) -> bool = false => unit.set_operands(op, items(values)?)?;
    set_successors(unit, op: u32, blocks: Slice) -> bool = false => unit.set_successors(op, items(blocks)?)?;
    set_properties(unit, op: u32, dictionary: u32) -> bool = false => unit.set_properties(op, dictionary)?;
    set_attributes(unit, op: u32, dictionary: u32) -> bool = false => unit.set_attributes(op, dictionary)?;
    set_location(unit, op: u32, location: u32) -> bool = false => unit.set_location(op, location)?;

    replace_values(unit, replacements: Slice) -> bool = false => unit.replace_values(items(replacements)?)?;
    add_result(unit, op: u32, index: u32, type_id: u32) -> u32 = NONE => unit.add_result(op, index, type_id)?;
    add_argument(unit, block: u32, index: u32, type_id: u32) -> u32 = NONE => unit.add_argument(block, index, type_id)?;
    constant(unit, type_id: u32, attribute: u32) -> u32 = NONE => unit.constant(type_id, attribute)?;
    erase_values(unit, values: Slice) -> bool = false => unit.erase_values(items(values)?)?;
    set_type(unit, value: u32, type_id: u32) -> bool = false => unit.set_type(value, type_id)?;
    set_value_name(unit, value: u32, name: Text) -> bool = false => unit.set_value_name(value, bytes(name)?)?;

    create_block(unit, region: u32, before: u32) -> u32 = NONE => unit.create_block(region, before)?;
    clone_region(unit, source: *mut abi::Unit, from: u32, mapping: Slice, to: u32) -> bool = false => {
        let source = unit.other(source)?;
        unit.clone_region(source, from, items(mapping)?, to)?
    };
    move_block(unit, block: u32, region: u32, before: u32) -> bool = false => unit.move_block(block, region, before)?;
    erase_blocks(unit, blocks: Slice) -> bool = false => unit.erase_blocks(items(blocks)?)?;
    set_block_name(unit, block: u32, name: Text) -> bool = false => unit.set_block_name(block, bytes(name)?)?;

    emit(unit, severity: u32, op: u32, message: Text) -> bool = false => unit.emit_at_op(severity, op, bytes(message)?)?;
    emit_at_value(unit, severity: u32, value: u32, message: Text) -> bool = false => unit.emit_at_value(severity, value, bytes(message)?)?;
    is_heard(unit, severity: u32) -> bool = false => unit.is_heard(severity);
    count(unit, name: Text, amount: u64) -> () = () => unit.count(bytes(name)?, amount);
    wants_graphs(unit) -> bool = false => unit.call.context.wanted.graphs;
    add_graph(unit, title: Text, dot: Text) -> () = () => unit.add_graph(bytes(title)?, bytes(dot)?);
    fail(unit, message: Text) -> () = () => unit.fail(String::from_utf8_lossy(bytes(message)?).into_owned());
    fault(unit) -> Text = Text::EMPTY => unit.fault();
}
