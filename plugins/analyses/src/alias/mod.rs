//! The standard alias analysis. Three tests can each prove two locations apart:
//!
//! | Test | Proves it when | In |
//! |---|---|---|
//! | Addresses | They have one base, and their offsets or subscripts keep them apart | [`addresses`], [`subscripts`] |
//! | Objects | They lie in distinct objects, or one lies in an object that had not escaped | [`objects`] |
//! | Tags | `!tbaa`, or `!alias.scope` with `!noalias`, says so | [`tags`] |
//!
//! Addresses that are known to overlap do so whatever their tags say, as code that puns types expects.
//! [`accesses`] lists what each operation touches, for which [`callees`] sums up the functions of the module.

mod accesses;
mod addresses;
mod callees;
mod objects;
mod subscripts;
mod tags;

use std::sync::Arc;

use dynpass_sdk::analysis::{
    Address, AliasQueries, AliasResult, Linkage, MemoryAccess, MemoryLocation, MemoryObject,
};
use dynpass_sdk::llvm::DataLayout;
use dynpass_sdk::{Function, Module, ModuleAnalysis, Op, Value};

use self::accesses::Accesses;
use self::addresses::Addresses;
use self::callees::Callees;
use self::objects::Objects;
use self::tags::{TagReader, Tags};

pub struct ModuleFacts {
    layout: DataLayout,
    linkage: Linkage,
    callees: Callees,
    tags: TagReader,
}

pub struct Aliasing {
    module: Arc<ModuleFacts>,
    addresses: Addresses,
    objects: Objects,
    accesses: Accesses,
    tags: Tags,
}

impl ModuleAnalysis for Aliasing {
    type Summary = ModuleFacts;

    const DIGEST: Option<fn(&ModuleFacts, Op) -> u64> = Some(|module, symbol| module.callees.digest(symbol));

    fn summarize(module: &Module) -> ModuleFacts {
        let linkage = Linkage::of(module);
        ModuleFacts {
            layout: DataLayout::of(module),
            linkage,
            callees: Callees::of(module, linkage),
            tags: TagReader::of(module),
        }
    }

    fn compute(function: &Function, module: &Arc<ModuleFacts>) -> Self {
        let addresses = Addresses::of(function, &module.layout);
        let objects = Objects::of(function, module, &addresses);
        let mut tags = Tags::new(function);
        let accesses = Accesses::of(function, module, &objects, &mut tags);
        Self { module: module.clone(), addresses, objects, accesses, tags }
    }
}

impl AliasQueries for Aliasing {
    fn alias(&self, function: &Function, a: MemoryLocation, b: MemoryLocation) -> AliasResult {
        let may = |may_alias| if may_alias { AliasResult::MAY } else { AliasResult::NO };
        let (ours, theirs) = match (a.pointer.get(), b.pointer.get()) {
            (Some(ours), Some(theirs)) => (ours, theirs),
            (Some(pointer), None) => {
                return may(self.objects.is_reachable(function, pointer, b.access.get()));
            }
            (None, Some(pointer)) => {
                return may(self.objects.is_reachable(function, pointer, a.access.get()));
            }
            (None, None) => return AliasResult::MAY,
        };
        if !self.objects.may_share(ours, theirs) {
            return AliasResult::NO;
        }
        let by_address = if a.size == MemoryLocation::UNKNOWN || b.size == MemoryLocation::UNKNOWN {
            None
        } else if function.type_of(ours).is_memref() {
            subscripts::compare(function, &self.addresses, a, b)
        } else {
            self.addresses.compare(function, &self.module.layout, (ours, a.size), (theirs, b.size))
        };
        by_address.unwrap_or_else(|| may(self.tags.may_alias(a.access.get(), b.access.get())))
    }

    fn accesses(&self, _: &Function, op: Op) -> &[MemoryAccess] {
        self.accesses.get(op)
    }

    fn address(&self, _: &Function, pointer: Value) -> Address {
        self.addresses.get(pointer)
    }

    fn object(&self, function: &Function, pointer: Value) -> MemoryObject {
        self.objects.describe(function, &self.module.layout, pointer)
    }
}
