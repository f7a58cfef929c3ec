//! Functions that a module only declares. Validation notes their calls, and makes up what they do.

use std::sync::Arc;

use dynpass_ir::Attr;
use rustc_hash::FxHashSet;

use super::Call;
use crate::datum::Datum;
use crate::fault::{Required, Result};
use crate::layout::{Kind, Layout};
use crate::machine::{Data, Machine, World};
use crate::memory::cell::{self, Tag};
use crate::memory::{Fill, Id, Memory, Origin, Place};
use crate::memref::MemRef;
use crate::seed::{Flavour, Seed, hash, mix};

/// The dynamic sizes of a memref that an external function returns.
const MADE_UP_SIZE: i64 = 64;

/// Something that the world sees a run do.
pub enum Event<'a> {
    Text(Vec<u8>),
    Print(Datum, Arc<Layout>),
    /// A call, with a copy of the memory that its arguments led to.
    Call(String, Vec<(Datum, Arc<Layout>)>, Box<Memory<'a>>),
}

#[derive(Clone, Copy, Default)]
struct Access {
    never_reads: bool,
    never_writes: bool,
}

/// What attributes say that a call does. The default is anything.
#[derive(Default)]
pub struct Conduct {
    /// Whether it changes nothing but what its arguments point to, so that a pass may merge or drop it.
    is_silent: bool,
    /// Whether its result may depend on earlier calls.
    ignores_world: bool,
    arguments: Vec<Access>,
}

impl Conduct {
    /// From lookups of the call's attributes, and of those of each of its `count` arguments.
    pub fn declared(
        function: impl Fn(&str) -> Option<Attr>,
        parameter: impl Fn(usize, &str) -> Option<Attr>,
        count: usize,
    ) -> Self {
        let from_keywords = |has: &dyn Fn(&str) -> bool| Access {
            never_reads: has("readnone") || has("writeonly"),
            never_writes: has("readnone") || has("readonly"),
        };
        let named = |word: &str| Access {
            never_reads: !word.contains("read"),
            never_writes: !word.contains("write"),
        };
        let (mut own, mut others) = (from_keywords(&|key| function(key).is_some()), Vec::new());
        if let Some(text) = function("memory").and_then(Attr::as_str) {
            let entries = || text.split(',').map(|entry| entry.split_once(':').unwrap_or(("", entry)));
            let default = named(entries().find(|entry| entry.0.is_empty()).map_or("none", |entry| entry.1));
            own = entries().find(|entry| entry.0.trim() == "argmem").map_or(default, |entry| named(entry.1));
            others.extend(entries().filter(|entry| entry.0.trim() != "argmem").map(|entry| named(entry.1)));
        } else if function("argmemonly").is_none() {
            others.push(own);
        }
        let argument = |index| {
            let given = from_keywords(&|key| parameter(index, key).is_some());
            Access {
                never_reads: own.never_reads || given.never_reads,
                never_writes: own.never_writes || given.never_writes,
            }
        };
        Self {
            is_silent: others.iter().all(|access| access.never_writes),
            ignores_world: others.iter().all(|access| access.never_reads),
            arguments: (0..count).map(argument).collect(),
        }
    }

    fn access(&self, index: usize) -> Access {
        self.arguments.get(index).copied().unwrap_or_default()
    }
}

/// The place that a value points to, if it does.
fn target(value: &Datum, layout: &Layout) -> Option<Place> {
    match (value, &layout.kind) {
        (Datum::MemRef(memref), _) => Some(memref.base),
        (&Datum::Bits(address), Kind::Pointer) if address >> 32 != 0 => Some(Place::of(address)),
        _ => None,
    }
}

/// A hash of a value that does not depend on the order of allocation.
fn digest(value: &Datum, layout: &Layout) -> u64 {
    match (target(value, layout), value) {
        (Some(place), _) => {
            mix(place.offset as u64, if place.object.is_local() { 0 } else { place.object.0.into() })
        }
        (_, Datum::List(members)) => members
            .iter()
            .zip(layout.members())
            .fold(0, |state, (value, (_, layout))| mix(state, digest(value, layout))),
        _ => value.to_u128().map_or(0, |bits| mix(bits as u64, (bits >> 64) as u64)),
    }
}

impl<'a> Machine<'a> {
    /// A hash of what was written to an object.
    fn digest_contents(&mut self, id: Id) -> Result<u64> {
        let Ok(object) = self.memory.object(id) else { return Ok(0) };
        let mut sum = if let Fill::Seeded(seed) = object.fill { seed.state } else { 0 };
        for (number, page) in object.touched() {
            let mut skipped = 0..0;
            for (index, (now, first)) in page.iter().zip(object.original(number)).enumerate() {
                if now.tag == Tag::Pointer {
                    skipped = index..index + 8;
                }
                if now.bits != first.bits && !skipped.contains(&index) {
                    sum = sum.wrapping_add(mix(mix(number, index as u64), now.bits.into()));
                }
            }
        }
        let work = object.footprint() / 8;
        self.memory.spend(work).map(|()| sum)
    }

    /// A copy of these objects, and of all that pointers in them lead to.
    fn excerpt(&mut self, mut waiting: Vec<Id>) -> Result<Memory<'a>> {
        let mut copy = Memory::new(self.memory.program, self.memory.limits, self.memory.seed);
        copy.holds_all = false;
        let mut seen = FxHashSet::default();
        while let Some(id) = waiting.pop() {
            let Some(object) = seen.insert(id).then(|| self.memory.object(id).ok()).flatten() else {
                continue;
            };
            for (_, page) in object.touched() {
                let pointers = page.windows(8).filter(|cells| cells[0].tag == Tag::Pointer);
                waiting.extend(pointers.filter_map(cell::word).map(|address| Place::of(address).object));
            }
            let size = object.footprint();
            copy.insert(id, object.clone());
            self.memory.reserve(size)?;
        }
        Ok(copy)
    }

    pub(super) fn make_up_call(&mut self, name: &str, call: &Call, arguments: &[Datum]) -> Result<Data> {
        let (conduct, mut seed) = (&call.conduct, self.memory.seed.required()?.derive(hash(name.as_bytes())));
        let mut typed: Vec<_> =
            arguments.iter().cloned().zip(call.arguments.iter().map(|entry| entry.1.clone())).collect();
        let (mut read, mut written) = (Vec::new(), Vec::new());
        self.memory.used_seed = true;
        for (index, (value, layout)) in typed.iter().enumerate() {
            if conduct.is_silent {
                seed = seed.derive(digest(value, layout));
            }
            let (Some(place), access) = (target(value, layout), conduct.access(index)) else { continue };
            if let (&Datum::Bits(object), false) = (value, conduct.is_silent) {
                self.runtime.touch(object, "use")?;
                if seed.flavour == Flavour::Small {
                    self.runtime.keep(object);
                }
            }
            read.extend((!access.never_reads).then_some(place.object));
            written.extend((!access.never_writes).then_some(index));
        }
        if !conduct.ignores_world || !conduct.is_silent {
            seed = seed.derive(self.unknown_calls);
        }
        if conduct.is_silent {
            for id in read {
                seed = seed.derive(self.digest_contents(id)?);
            }
        } else {
            // A pass may merge reads across a call that is known to write only in certain places.
            self.unknown_calls += u64::from(!conduct.ignores_world);
            let memory = Box::new(self.excerpt(read)?);
            self.memory.reserve((size_of::<Event>() + size_of::<Memory>()) as u64)?;
            if let World::Recorded(events) = &mut self.world {
                events.push(Event::Call(name.to_owned(), std::mem::take(&mut typed), memory));
                seed = seed.derive(events.len() as u64);
            }
        }
        for index in written {
            self.overwrite(&arguments[index], &call.arguments[index].1, seed.derive(index as u64))?;
        }
        let results = call.results.iter().zip(1 << 32..);
        results.map(|((_, layout), index)| self.make_up_result(layout, seed.derive(index))).collect()
    }

    /// Gives new contents to a buffer that was passed whole.
    fn overwrite(&mut self, value: &Datum, layout: &Layout, seed: Seed) -> Result<()> {
        let place = target(value, layout).required()?;
        let Ok(object) = self.memory.object(place.object) else { return Ok(()) };
        let is_whole = value.memref().map_or(place.offset == 0, |memref| memref.covers(object.size));
        if is_whole && object.origin != Origin::Constant {
            self.memory.refill(place.object, Fill::Seeded(seed))?;
        }
        Ok(())
    }

    fn make_up_result(&mut self, layout: &Layout, seed: Seed) -> Result<Datum> {
        if !matches!(layout.kind, Kind::MemRef(_)) {
            return seed.value(layout, true);
        }
        let memref = MemRef::whole(Id::input(seed.state), layout, || Some(MADE_UP_SIZE))?;
        self.memory.insert(memref.base.object, memref.storage(Origin::Outside, Fill::Seeded(seed))?);
        Ok(memref.into())
    }
}
