//! Most operations repeat the kind, types and properties of a recent one, and so have the same verdict.

use std::cell::RefCell;

use dynpass_ir::{Body, Op};

const MOST_VALUES: usize = 6;
const SLOTS: usize = 1024;

thread_local! {
    static PASSED: RefCell<[Signature; SLOTS]> = const { RefCell::new([Signature::NONE; SLOTS]) };
}

/// All that the checks of a simple operation look at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Signature {
    /// The address of the description, which is never freed.
    kind: usize,
    properties: u32,
    /// Of operands, results and successors.
    counts: [u8; 3],
    types: [u32; MOST_VALUES],
}

impl Signature {
    const NONE: Self = Self { kind: 0, properties: 0, counts: [0; 3], types: [0; MOST_VALUES] };

    /// The signature of `op`, on whose verdict nothing else must bear, if it is short enough.
    #[inline]
    pub fn of(body: &Body, op: Op) -> Option<Self> {
        let (operands, results, record) = (body.operands(op), body.results(op), body.op_record(op));
        if operands.len() + results.len() > MOST_VALUES || record.successor_count > u8::MAX.into() {
            return None;
        }
        let mut types = [0; MOST_VALUES];
        for (slot, &value) in types.iter_mut().zip(operands.iter().chain(results)) {
            *slot = body.type_of(value).id();
        }
        let counts = [operands.len() as u8, results.len() as u8, record.successor_count as u8];
        Some(Self { kind: record.description.addr(), properties: record.properties, counts, types })
    }

    #[inline]
    fn slot(&self) -> usize {
        let sum =
            self.types.iter().fold(self.kind as u32 ^ self.properties, |sum, ty| sum.rotate_left(5) ^ ty);
        (sum.wrapping_mul(0x9E37_79B9) >> 16) as usize % SLOTS
    }

    #[inline]
    pub fn has_passed(&self) -> bool {
        PASSED.with_borrow(|passed| passed[self.slot()] == *self)
    }

    pub fn remember(&self) {
        PASSED.with_borrow_mut(|passed| passed[self.slot()] = *self);
    }
}
