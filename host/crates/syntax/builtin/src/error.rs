//! What goes wrong in reading.

use std::fmt;

/// The result of reading something.
pub type Result<T> = std::result::Result<T, SyntaxError>;

/// A fault in the text. It is one word wide, so that results travel in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    position: u32,
    message: String,
    note: Option<(u32, String)>,
}

impl SyntaxError {
    /// An error at a byte offset.
    #[cold]
    pub fn new(position: u32, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { position, message: message.to_string(), note: None }))
    }

    /// Points to a second place.
    #[must_use]
    pub fn with_note(mut self, position: u32, message: impl fmt::Display) -> Self {
        self.0.note = Some((position, message.to_string()));
        self
    }

    /// The byte offset of the fault.
    pub fn position(&self) -> u32 {
        self.0.position
    }

    /// The second place, and what is there.
    pub fn note(&self) -> Option<(u32, &str)> {
        self.0.note.as_ref().map(|(position, message)| (*position, message.as_str()))
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for SyntaxError {}
