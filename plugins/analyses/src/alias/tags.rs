//! What metadata says about aliasing: type tags and scopes.
//!
//! A *type tag* names the type that is accessed, the struct that holds it, and the offset there. Going from that
//! struct into the field at the offset, and from a scalar to its parent, gives a path to the root. Two accesses
//! may alias if the path of one passes the other's struct at the other's offset:
//!
//! ```text
//! struct S { int a; float b; }       s.a: (S, 0), (int, 0), (char, 0)
//!                                    s.b: (S, 4), (float, 0), (char, 0)      apart from s.a, and from any int
//! ```
//!
//! An access is apart from another if, in some domain, all of its *scopes* are in the other's `!noalias` list.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dynpass_sdk::graph::Components;
use dynpass_sdk::llvm::{Intrinsic, Metadata};
use dynpass_sdk::{Attr, Body, Cfg, Function, Op, name};
use rustc_hash::{FxHashMap, FxHashSet};

/// How deep types may nest. Beyond it, or in a cycle, a tag says nothing.
const MAX_DEPTH: usize = 64;

struct TypeTag {
    /// Each type from the struct to the root, with the offset of the access in it.
    path: Vec<(Attr, i64)>,
    accessed: Attr,
    is_immutable: bool,
}

/// Sorted pairs of a domain and a scope, by their ids.
type Scopes = Arc<[(u32, u32)]>;

/// Reads the nodes of a module, each once for each thread: a cache line that threads share costs more than reading.
pub struct TagReader {
    metadata: Metadata,
    known: [Mutex<Known>; 16],
}

#[derive(Default)]
#[repr(align(64))]
struct Known {
    identities: FxHashMap<Attr, (Attr, usize)>,
    tags: FxHashMap<Attr, Option<Arc<TypeTag>>>,
    scopes: FxHashMap<Attr, Option<Scopes>>,
}

fn number(metadata: Attr) -> Option<i64> {
    Metadata::constant(metadata)?.as_integer()
}

impl TagReader {
    pub fn of(top: &Body) -> Self {
        Self { metadata: Metadata::of(top), known: Default::default() }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static NUMBER: usize = THREADS.fetch_add(1, Ordering::Relaxed));
        self.known[NUMBER.with(|&number| number % self.known.len())]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// What a node is compared by. LLVM makes one node of equal ones, unless they are distinct or hold themselves.
    fn identity(&self, known: &mut Known, node: Attr) -> Option<Attr> {
        Some(self.identity_within(known, node, MAX_DEPTH)?.0)
    }

    /// The same, with the height of the node, if that is at most `room`.
    fn identity_within(&self, known: &mut Known, node: Attr, room: usize) -> Option<(Attr, usize)> {
        let Some(members) = self.metadata.tuple(node) else { return Some((node, 0)) };
        if members.contains(&node) || self.metadata.node(node)?.as_tagged()?.0 == "distinct" {
            return Some((node, 0));
        }
        if let Some(&(identity, height)) = known.identities.get(&node) {
            return (height <= room).then_some((identity, height));
        }
        let (room, mut identities, mut height) = (room.checked_sub(1)?, Vec::new(), 0);
        for &member in members {
            let (identity, below) = self.identity_within(known, member, room)?;
            identities.push(identity);
            height = height.max(below);
        }
        Some(*known.identities.entry(node).or_insert((Attr::array(&identities), height + 1)))
    }

    fn type_tag(&self, node: Attr) -> Option<Arc<TypeTag>> {
        let known = &mut *self.known();
        if let Some(tag) = known.tags.get(&node) {
            return tag.clone();
        }
        let tag = self.read_type_tag(known, node).map(Arc::new);
        known.tags.insert(node, tag.clone());
        tag
    }

    fn read_type_tag(&self, known: &mut Known, node: Attr) -> Option<TypeTag> {
        let (mut ty, accessed, mut offset, rest) = match self.metadata.tuple(node)? {
            // The oldest form: a scalar type is its own tag.
            [name, _, rest @ ..] if name.as_name().is_some() => (node, node, 0, rest),
            &[base, accessed, offset, ref rest @ ..] => (base, accessed, number(offset)?, rest),
            _ => return None,
        };
        let is_immutable = matches!(rest, &[flag] if number(flag) == Some(1));
        let (mut path, is_scalar_tag) = (Vec::new(), ty == node);
        while path.len() < MAX_DEPTH {
            path.push((self.identity(known, ty)?, offset));
            (ty, offset) = match self.metadata.tuple(ty)? {
                [] | [_] => {
                    let accessed = self.identity(known, accessed)?;
                    return path.iter().any(|step| step.0 == accessed).then_some(TypeTag {
                        path,
                        accessed,
                        is_immutable,
                    });
                }
                // The newer form, in which a type starts with its parent, is not read.
                [name, ..] if name.as_name().is_none() => return None,
                &[_, parent] => (parent, offset),
                &[_, parent, _] if is_scalar_tag => (parent, offset),
                [_, fields @ ..] => {
                    let starts_before =
                        |field: &&[Attr; 2]| number(field[1]).is_some_and(|start| start <= offset);
                    let &[field, start] = fields.as_chunks().0.iter().rfind(starts_before)?;
                    (field, offset.checked_sub(number(start)?)?)
                }
            };
        }
        None
    }

    fn scopes(&self, list: Attr) -> Option<Scopes> {
        let known = &mut *self.known();
        if let Some(scopes) = known.scopes.get(&list) {
            return scopes.clone();
        }
        let scopes = self.read_scopes(known, list);
        known.scopes.insert(list, scopes.clone());
        scopes
    }

    fn read_scopes(&self, known: &mut Known, list: Attr) -> Option<Scopes> {
        let mut scopes = Vec::new();
        for &scope in self.metadata.tuple(list)? {
            let domain = *self.metadata.tuple(scope)?.get(1)?;
            scopes.push((self.identity(known, domain)?.id(), self.identity(known, scope)?.id()));
        }
        scopes.sort_unstable();
        Some(scopes.into())
    }
}

impl TypeTag {
    fn may_alias(&self, other: &Self) -> bool {
        let root = |tag: &Self| tag.path.last().map(|step| step.0);
        root(self) != root(other) || self.may_hold(other).or_else(|| other.may_hold(self)).unwrap_or(false)
    }

    /// If the path passes the other's struct, whether the two may be one member of it.
    fn may_hold(&self, other: &Self) -> Option<bool> {
        let (base, offset) = other.path[0];
        let &(_, own) = self.path.iter().find(|step| step.0 == base)?;
        Some(own == offset || base == self.accessed || base == other.accessed)
    }
}

#[derive(Default)]
struct Tag {
    ty: Option<Arc<TypeTag>>,
    scopes: Option<Scopes>,
    noalias: Option<Scopes>,
}

/// The tags of one function's accesses.
pub struct Tags {
    /// By operation: a place in `tags`, of which the first says nothing.
    places: Vec<u32>,
    tags: Vec<Tag>,
    by_nodes: FxHashMap<[Option<Attr>; 3], u32>,
    /// The scopes that a loop declares anew in each iteration, and that so say nothing across iterations.
    repeated: Option<FxHashSet<u32>>,
}

impl Tags {
    pub fn new(function: &Function) -> Self {
        Self {
            places: vec![0; function.op_bound()],
            tags: vec![Tag::default()],
            by_nodes: FxHashMap::default(),
            repeated: None,
        }
    }

    /// Reads an operation's tags, and says whether they promise that what it reads never changes.
    pub fn add(&mut self, function: &Function, reader: &TagReader, op: Op) -> bool {
        let attached = function.attributes(op);
        if attached.is_empty() || !function.is_llvm() {
            return false;
        }
        let nodes = [name!("tbaa"), name!("alias.scope"), name!("noalias")].map(|kind| attached.get(kind));
        if nodes == [None; 3] {
            return attached.get(name!("invariant.load")).is_some();
        }
        let place = *self.by_nodes.entry(nodes).or_insert_with(|| {
            let [ty, scopes, noalias] = nodes;
            let noalias = noalias.and_then(|list| reader.scopes(list)).map(|scopes| {
                let repeated = self.repeated.get_or_insert_with(|| repeated_scopes(function, reader));
                scopes.iter().copied().filter(|(_, scope)| !repeated.contains(scope)).collect()
            });
            let (ty, scopes) =
                (ty.and_then(|ty| reader.type_tag(ty)), scopes.and_then(|list| reader.scopes(list)));
            self.tags.push(Tag { ty, scopes, noalias });
            self.tags.len() as u32 - 1
        });
        self.places[op.index()] = place;
        attached.get(name!("invariant.load")).is_some()
            || self.tags[place as usize].ty.as_ref().is_some_and(|ty| ty.is_immutable)
    }

    pub fn may_alias(&self, a: Option<Op>, b: Option<Op>) -> bool {
        let tag = |op: Option<Op>| {
            &self.tags[*op.and_then(|op| self.places.get(op.index())).unwrap_or(&0) as usize]
        };
        let (a, b) = (tag(a), tag(b));
        a.ty.as_ref().zip(b.ty.as_ref()).is_none_or(|(a, b)| a.may_alias(b))
            && !excludes(a, b)
            && !excludes(b, a)
    }
}

fn excludes(access: &Tag, other: &Tag) -> bool {
    let Some((scopes, excluded)) = access.scopes.as_ref().zip(other.noalias.as_ref()) else { return false };
    scopes
        .chunk_by(|a, b| a.0 == b.0)
        .any(|domain| domain.iter().all(|scope| excluded.binary_search(scope).is_ok()))
}

fn repeated_scopes(function: &Function, reader: &TagReader) -> FxHashSet<u32> {
    let cfg = Cfg::of(function, function.regions(function.root())[0]);
    let components = Components::new(&cfg.successors, &cfg.predecessors);
    let mut repeated = FxHashSet::default();
    for node in (0..cfg.blocks.len() as u32).filter(|&node| components.is_on_cycle(node)) {
        for op in function.ops(cfg.block(node)) {
            if Intrinsic::of(function, op) == Some(Intrinsic::Hint)
                && let &[list] = function.call_arguments(op)
                && let Some(scopes) = function.constant(list).and_then(|list| reader.scopes(list))
            {
                repeated.extend(scopes.iter().map(|&(_, scope)| scope));
            }
        }
    }
    repeated
}
