//! The read-only view of the IR that the dynpass host and its plugins share.
//!
//! A [`Body`] holds one function, or the top level of a module, as tables indexed by [`Op`], [`Block`],
//! [`Region`] and [`Value`]. [`Type`]s, [`Attr`]ibutes and [`AffineExpr`]essions are interned for the whole
//! process. What an operation means is in its [`Description`].
//!
//! Depend on `dynpass-sdk`, which re-exports the stable part of this crate. The rest, which is [`node`] and
//! the hidden items, speaks in the ABI's raw numbers, serves the host and the SDK, and may change in any release.

mod affine;
mod affine_simplify;
mod attr;
mod body;
mod calls;
mod collections;
mod description;
mod dictionary;
mod dominance;
mod effects;
mod flow;
pub mod graph;
mod groups;
mod handles;
#[doc(hidden)]
pub mod huge_pages;
pub mod llvm;
mod mentions;
pub mod node;
mod number;
mod source;
mod symbols;
mod types;
mod walk;

pub use affine::{AffineExpr, AffineKind, AffineMap, AffineOp, IntegerSet};
pub use attr::{Attr, AttrKind, Location};
pub use body::{Body, Definition};
pub use calls::Callee;
pub use collections::{HandleSet, ShortList, ShortListItems};
pub use description::{Arity, Description, Group, Traits};
pub use dictionary::{Dictionary, Key, Name};
pub use dominance::{Cfg, Dominance};
pub use dynpass_abi::{DYNAMIC, NESTING_LIMIT};
pub use effects::{Effect, EffectKind, View, ViewKind};
pub use flow::{Channel, Point, Sink, Source};
pub use handles::{Block, Op, Place, Region, Use, Value};
pub use mentions::{SymbolFinder, SymbolMention};
pub use number::FloatFormat;
pub use source::SourceLocation;
pub use symbols::Symbols;
pub use types::{Signedness, Type, TypeKind};
