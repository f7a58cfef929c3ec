//! `uselistorder` directives.
//!
//! LLVM keeps the uses of a value in a list whose order can change what its passes and back ends do. Reading
//! text gives one order, and `uselistorder i32 %x, { 1, 0 }` permutes it to what it was. That holds only for
//! the very uses that were printed: LLVM refuses a directive of another length. So each becomes a
//! [text note](dynpass_ir::BodyBuf::text_note), which the first edit drops:
//!
//! ```text
//! uselistorder i32 %x, { 1, 0 }      value(handle, [1, 0])
//! uselistorder label %b, { 1, 0 }    label(handle, [1, 0])
//! uselistorder ptr @g, { 1, 0 }      constant(value(ptr, @g), [1, 0]), at the top level
//! ```

use dynpass_ir::Attr;

use super::parser::{Parsed, Parser, fail};
use crate::types::{COMMON, wrap_constant};

impl Parser<'_> {
    /// What follows `uselistorder` in a function, unless it is about a constant, which other functions use too.
    pub fn local_use_order(&mut self) -> Parsed<Option<Attr>> {
        let (tag, handle, is_local) = if self.text() == b"label" {
            ("label", self.label()?.as_u32(), true)
        } else {
            let value = self.typed_value()?;
            ("value", value.as_u32(), self.locals.body.constant(value).is_none())
        };
        let order = Attr::tagged(tag, &[Attr::integer(COMMON.i64, handle.into()), self.permutation()?]);
        Ok(is_local.then_some(order))
    }

    /// A directive of the top level.
    pub fn global_use_order(&mut self) -> Parsed<Attr> {
        self.bump();
        let (ty, constant) = self.typed_constant()?;
        Ok(Attr::tagged("constant", &[wrap_constant(ty, constant), self.permutation()?]))
    }

    /// `, { 1, 0 }`.
    fn permutation(&mut self) -> Parsed<Attr> {
        self.mark(b',')?;
        let position = self.token.start;
        self.mark(b'{')?;
        let mut indices = Vec::new();
        self.list(b'}', |parser| parser.index().map(|index| indices.push(i64::from(index))))?;
        let mut sorted = indices.clone();
        sorted.sort_unstable();
        if sorted == indices || !sorted.into_iter().eq(0..indices.len() as i64) {
            return fail(position, "an order of uses must count from 0, name each use once and move some");
        }
        Ok(Attr::integer_array(64, indices))
    }
}
