//! A body that can be built and edited.
//!
//! These methods trust their caller, and panic on a handle that is not the body's. What a plugin asks for
//! is checked before it gets here.

mod build;
mod copy;
mod edit;
mod history;
mod layout;
mod storage;
mod uses;

use dynpass_abi::{BlockRecord, OpRecord, RegionRecord, ValueRecord};
use rustc_hash::FxHashMap;

pub use self::build::NewOp;
use self::history::History;
use self::storage::Storage;
use self::uses::UseIndex;
use crate::{Attr, Block, Body, Definition, Op, OpDefinition, Region, Type, Value};

/// Where an operation or a block argument came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The byte offset in the input.
    pub position: Option<u32>,
    /// The location written in the input.
    pub location: Option<Attr>,
}

impl Origin {
    /// A place in the input, with no written location.
    pub fn at(position: u32) -> Self {
        Self { position: Some(position), location: None }
    }
}

/// The owner of a [`Body`], as `PathBuf` is of a `Path`.
#[derive(Clone)]
pub struct BodyBuf {
    storage: Storage,
    constants: FxHashMap<(Type, Attr), Value>,
    argument_origins: FxHashMap<Value, Origin>,
    uses: UseIndex,
    history: History,
    text_note: Option<Attr>,
}

impl std::ops::Deref for BodyBuf {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        self.storage.body()
    }
}

impl Default for BodyBuf {
    fn default() -> Self {
        Self::new()
    }
}

impl BodyBuf {
    /// An empty body. It needs a [root](Self::set_root) before it is walked.
    pub fn new() -> Self {
        Self {
            storage: Storage::new(),
            constants: FxHashMap::default(),
            argument_origins: FxHashMap::default(),
            uses: UseIndex::default(),
            history: History::default(),
            text_note: None,
        }
    }

    /// Names the operation that holds all the others.
    pub fn set_root(&mut self, root: Op) {
        self.storage.set_root(root);
    }

    /// Returns a copy that takes no more memory than it needs, and leaves this one empty but with its
    /// capacity: a reader builds every function in the same scratch body.
    pub fn take_compact(&mut self) -> Self {
        let compact = Self {
            storage: self.storage.clone(),
            constants: std::mem::take(&mut self.constants),
            argument_origins: std::mem::take(&mut self.argument_origins),
            ..Self::new()
        };
        self.storage.clear();
        self.uses = UseIndex::default();
        compact
    }

    /// Gives back spare capacity.
    pub fn shrink_to_fit(&mut self) {
        self.storage.shrink_to_fit();
    }

    /// What the reader noted for the printer about the body as it was written. The first edit outdates it.
    pub fn text_note(&self) -> Option<Attr> {
        self.text_note.filter(|_| !self.was_edited())
    }

    /// Sets that note, while reading.
    pub fn set_text_note(&mut self, note: Attr) {
        self.text_note = Some(note);
    }

    /// The operation's kind, with its rules.
    #[inline]
    pub fn op_definition(&self, op: Op) -> &'static OpDefinition {
        self.storage.definition(op)
    }

    /// Where the operation came from.
    pub fn origin(&self, op: Op) -> Origin {
        Origin { position: self.position(op), location: self.location(op) }
    }

    /// Where a block argument came from, or the operation that defines any other value.
    pub fn value_origin(&self, value: Value) -> Origin {
        match self.definition(value) {
            Definition::Result(op, _) => self.origin(op),
            _ => self.argument_origins.get(&value).copied().unwrap_or_default(),
        }
    }

    /// The position of the operation, or else of the innermost one around it that has a position.
    pub fn nearest_position(&self, op: Op) -> Option<u32> {
        crate::diagnostic::nearest_position(self, op)
    }

    #[inline]
    fn op_mut(&mut self, op: Op) -> &mut OpRecord {
        self.history.revision += 1;
        &mut self.storage.ops_mut()[op.index()]
    }

    #[inline]
    fn block_mut(&mut self, block: Block) -> &mut BlockRecord {
        self.history.revision += 1;
        &mut self.storage.blocks_mut()[block.index()]
    }

    #[inline]
    fn region_mut(&mut self, region: Region) -> &mut RegionRecord {
        self.history.revision += 1;
        &mut self.storage.regions_mut()[region.index()]
    }

    #[inline]
    fn value_mut(&mut self, value: Value) -> &mut ValueRecord {
        self.history.revision += 1;
        &mut self.storage.values_mut()[value.index()]
    }
}
