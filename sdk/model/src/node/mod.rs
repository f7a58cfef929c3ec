//! The interned nodes behind types, attributes and affine expressions, for code that treats them all alike.
//!
//! The host keeps them in its own table. A plugin is [`attach`]ed to that table when it is loaded.
#![allow(unsafe_code)]

mod rules;
mod storage;
mod table;

use std::ptr::NonNull;
use std::slice::from_raw_parts;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering};

use dynpass_abi::{self as abi, HostLevel1, HostLevel2, NONE, NodeKey, NodeRecord, PackedNode, Slice, Text};
use rustc_hash::FxHashSet;

use self::storage::Directory;
pub use crate::handles::{Word, cast};

/// One of the host's own flags: see [`Node::holds_alias`].
const HOLDS_ALIAS: u32 = 1 << 16;

static HOST: OnceLock<&'static HostLevel1> = OnceLock::new();

/// This library's own nodes, or the host's.
static NODES: AtomicPtr<Directory<PackedNode>> = AtomicPtr::new((&raw const storage::NODES).cast_mut());

static IS_HOST: AtomicBool = AtomicBool::new(false);

/// Says that this library's nodes are the host's, so that a plugin that is linked into it need not ask for them.
pub fn become_host() {
    IS_HOST.store(true, Ordering::Relaxed);
}

/// Makes this library use the host's nodes from now on.
///
/// # Safety
/// The tables' `nodes`, `node` and `intern` must behave as the ABI says.
pub unsafe fn attach(host: &'static HostLevel1, level2: &HostLevel2) {
    if !IS_HOST.load(Ordering::Relaxed) {
        HOST.get_or_init(|| host);
        // SAFETY: the caller vouches for the function.
        NODES.store(unsafe { (level2.nodes)() }.cast_mut().cast(), Ordering::Release);
    }
}

/// This library's nodes, as the ABI hands them to plugins.
pub fn pages() -> *const *const *const PackedNode {
    table::start();
    (&raw const storage::NODES).cast()
}

/// What a node consists of. The `NODE_` codes of the ABI say what each kind holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Parts<'a> {
    /// The `NODE_` code.
    pub kind: u32,
    /// The ids of its children; optional ones may be `NONE`.
    pub children: &'a [u32],
    /// Its numbers.
    pub integers: &'a [i64],
    /// Its bytes.
    pub bytes: &'a [u8],
}

impl<'a> Parts<'a> {
    /// A node of this kind with nothing in it.
    pub(crate) fn leaf(kind: u32) -> Self {
        Self { kind, ..Self::default() }
    }

    pub(crate) fn children<T: Word>(self, children: &'a [T]) -> Self {
        Self { children: cast(children), ..self }
    }

    pub(crate) fn integers(self, integers: &'a [i64]) -> Self {
        Self { integers, ..self }
    }

    pub(crate) fn bytes(self, bytes: &'a [u8]) -> Self {
        Self { bytes, ..self }
    }

    /// The parts that a key points to.
    ///
    /// # Safety
    /// The key's slices must be as the ABI says, and stay unchanged for `'a`.
    #[inline]
    pub unsafe fn from_key(key: &NodeKey) -> Self {
        // SAFETY: the caller vouches for all three.
        unsafe {
            Self {
                kind: key.kind,
                children: key.children.packed(),
                integers: key.integers.packed(),
                bytes: key.bytes.bytes(),
            }
        }
    }

    fn key(self) -> NodeKey {
        NodeKey {
            kind: self.kind,
            children: Slice::of(self.children),
            integers: Slice::of(self.integers),
            bytes: Text::of(self.bytes),
        }
    }

    /// The id of the node with these parts, unless they break the rules of their kind.
    #[inline]
    pub fn try_intern(self) -> Option<u32> {
        match HOST.get() {
            // SAFETY: the key borrows `self`, which outlives the call.
            Some(host) => Some(unsafe { (host.intern)(&self.key()) }).filter(|&id| id != NONE),
            None => table::intern(self),
        }
    }

    #[track_caller]
    pub(crate) fn intern(self) -> u32 {
        self.try_intern()
            .unwrap_or_else(|| panic!("a malformed or too deeply nested node of kind {:#x}", self.kind))
    }
}

/// An interned node.
///
/// It is no reference, since it also reaches what follows the header, and one field of that changes.
#[derive(Clone, Copy)]
pub struct Node(NonNull<PackedNode>);

/// Reads a field of a node's header.
macro_rules! header {
    ($node:expr, $field:ident) => {
        // SAFETY: a node is never freed, and only its `reserved` changes.
        unsafe { (*$node.0.as_ptr()).$field }
    };
}

impl Node {
    /// The node with this id, if there is one.
    #[inline(always)]
    pub fn find(id: u32) -> Option<Self> {
        Self::stored(id).or_else(|| Self::find_unstored(id))
    }

    #[inline(always)]
    fn stored(id: u32) -> Option<Self> {
        // SAFETY: it points to a directory that is never freed.
        NonNull::new(unsafe { &*NODES.load(Ordering::Acquire) }.get(id)).map(Self)
    }

    /// A host may store a node only when it is asked for, as this one does the empty dictionary.
    #[cold]
    #[inline(never)]
    fn find_unstored(id: u32) -> Option<Self> {
        match HOST.get() {
            _ if id == NONE => return None,
            // SAFETY: the ABI lets any thread ask for any id.
            Some(host) => unsafe { _ = (host.node)(id) },
            None => table::start(),
        }
        Self::stored(id)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn of(id: u32) -> Self {
        Self::find(id).expect("no type or attribute has this id")
    }

    /// The record of the node with this id. It is more than twice as large, so it is only made when asked for.
    pub fn record(id: u32) -> Option<&'static NodeRecord> {
        static RECORDS: Directory<NodeRecord> = Directory::new();
        let (node, slot) = (Self::find(id)?, RECORDS.slot(id));
        if slot.load(Ordering::Acquire).is_null() {
            let (key, holds) = (node.parts().key(), node.holds());
            storage::set_once(
                slot,
                Box::new(NodeRecord { key, holds, depth: node.depth(), weight: node.weight() }),
            );
        }
        // SAFETY: a record is never changed or freed.
        unsafe { slot.load(Ordering::Acquire).as_ref() }
    }

    /// Its contents.
    #[inline(always)]
    pub fn parts(self) -> Parts<'static> {
        let (integer_count, child_count) = (header!(self, integer_count), header!(self, child_count));
        let (kind, byte_count) = (self.kind(), header!(self, byte_count));
        // SAFETY: so many of each follow the header, and they are never changed or freed.
        unsafe {
            let integers = self.0.as_ptr().add(1).cast::<i64>();
            let children = integers.add(integer_count as usize).cast::<u32>();
            Parts {
                kind,
                integers: from_raw_parts(integers, integer_count as usize),
                children: from_raw_parts(children, child_count as usize),
                bytes: from_raw_parts(children.add(child_count as usize).cast(), byte_count),
            }
        }
    }

    #[inline(always)]
    fn kind(self) -> u32 {
        header!(self, kind).into()
    }

    /// Where [`table`] keeps one of its parents.
    #[inline]
    fn parent(self) -> &'static AtomicU32 {
        // SAFETY: the field is never freed, and is only used through this.
        unsafe { AtomicU32::from_ptr(&raw mut (*self.0.as_ptr()).reserved) }
    }

    #[inline]
    fn holds(self) -> u32 {
        header!(self, holds)
    }

    /// The bytes of a kind of node whose rules make them UTF-8; empty for any other kind.
    #[inline]
    pub(crate) fn text(self) -> &'static str {
        let Parts { kind, bytes, .. } = self.parts();
        let is_text =
            matches!(kind, abi::NODE_OPAQUE_TYPE | abi::NODE_OPAQUE | abi::NODE_ALIAS | abi::NODE_TAGGED);
        // SAFETY: `rules::allow` has checked it, in every release of the host.
        if is_text { unsafe { str::from_utf8_unchecked(bytes) } } else { "" }
    }

    /// Whether it is a type.
    #[inline]
    pub fn is_type(self) -> bool {
        self.kind() >> 8 == abi::NODE_INTEGER_TYPE >> 8
    }

    /// Whether it is an attribute.
    #[inline]
    pub fn is_attribute(self) -> bool {
        self.kind() >> 8 == abi::NODE_UNIT >> 8
    }

    /// Whether it is a location.
    pub fn is_location(self) -> bool {
        (abi::NODE_UNKNOWN_LOCATION..=abi::NODE_FUSED_LOCATION).contains(&self.kind())
    }

    /// Whether a symbol may be named somewhere in it.
    #[inline]
    pub fn holds_symbol(self) -> bool {
        self.holds() & abi::HOLDS_SYMBOL != 0
    }

    /// Whether it holds something that MLIR prints through an alias, numbers, or lists as a resource.
    #[inline]
    pub fn holds_alias(self) -> bool {
        self.holds() & HOLDS_ALIAS != 0
    }

    /// The height of its tree. Readers refuse what is higher than [`crate::NESTING_LIMIT`].
    #[inline]
    pub fn depth(self) -> u32 {
        header!(self, depth).into()
    }

    /// How many nodes printing it in full would visit, saturating.
    #[inline]
    pub fn weight(self) -> u32 {
        header!(self, weight)
    }
}

/// Visits `root` and the nodes below it that are not in `seen`, parents first, and adds them to `seen`.
/// Nodes that fail `enter` are passed over, with all below them.
#[inline]
pub fn visit(
    root: u32,
    seen: &mut FxHashSet<u32>,
    enter: impl Fn(Node) -> bool,
    mut each: impl FnMut(u32, Node),
) {
    if !Node::find(root).is_some_and(&enter) {
        return;
    }
    let mut pending = smallvec::SmallVec::<[u32; 16]>::from_slice(&[root]);
    while let Some(id) = pending.pop() {
        if let Some(node) = Node::find(id).filter(|&node| enter(node) && seen.insert(id)) {
            each(id, node);
            pending.extend(node.parts().children.iter().rev().copied());
        }
    }
}
