//! The uses of every value.

use crate::graph::Lists;
use crate::{Body, Use, Value};

/// The uses of every value of a body, in the order of the text.
pub struct Uses(Lists<Use>);

impl Uses {
    /// Finds them.
    pub fn of(body: &Body) -> Self {
        let uses = body.walk().flat_map(|op| {
            body.operands(op).iter().zip(0..).map(move |(value, index)| (value.as_u32(), Use { op, index }))
        });
        Self(Lists::new(body.value_bound(), uses))
    }

    /// The uses of one value.
    #[inline]
    pub fn get(&self, value: Value) -> &[Use] {
        self.0.of(value.as_u32())
    }
}
