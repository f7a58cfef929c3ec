//! Lists with commas, for a [`Reader`] and for whatever is built on one.

use super::Reader;
use crate::Result;

/// Reads lists, and lends all of itself to the reader of each item.
pub trait Lists<'a> {
    /// The cursor.
    fn reader(&mut self) -> &mut Reader<'a>;

    /// Reads `item, item`, of which there is at least one.
    #[inline]
    fn separated(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        loop {
            item(self)?;
            if !self.reader().eat(",") {
                return Ok(());
            }
        }
    }

    /// Reads a list, which may be empty, between two brackets such as `"[]"`. Errors end with `context`.
    #[inline]
    fn list(
        &mut self,
        brackets: &str,
        context: &str,
        item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (open, close) = brackets.split_at(1);
        self.reader().expect_in(open, context)?;
        if !self.reader().at(close) {
            self.separated(item)?;
        }
        self.reader().expect_in(close, context)
    }
}

impl<'a> Lists<'a> for Reader<'a> {
    #[inline]
    fn reader(&mut self) -> &mut Self {
        self
    }
}
