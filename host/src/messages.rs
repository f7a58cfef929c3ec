//! Errors and warnings, as embedders get them.

use std::fmt;

use dynpass_engine::Source;
use dynpass_ir::Diagnostic;

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column in bytes, from 1.
    pub column: usize,
}

/// What an error or a warning says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// One sentence. Its wording may change between releases.
    pub text: String,
    /// What it is about.
    pub place: Option<Place>,
    /// What else the reader should look at.
    pub notes: Vec<Message>,
}

/// Whose fault an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is wrong, or a read failed: the command's exit code 1.
    Input,
    /// A pipeline, dialect or plugin file is wrong: exit code 2.
    Usage,
    /// A pass panicked or left invalid IR, or a group reached no fixpoint: exit code 3.
    Fault,
}

/// Why an optimizer could not be built, or could not do its work.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: Message,
}

impl Message {
    fn at(source: &Source, offset: Option<u32>, text: &str) -> Self {
        let place = offset.map(|offset| source.line_and_column(offset));
        let place = place.map(|(line, column)| Place { file: source.name.clone(), line, column });
        Self { text: text.to_owned(), place, notes: Vec::new() }
    }

    pub(crate) fn plain(text: String) -> Self {
        Self { text, place: None, notes: Vec::new() }
    }

    pub(crate) fn of(source: &Source, diagnostic: &Diagnostic) -> Self {
        let notes =
            diagnostic.notes.iter().map(|note| Self::at(source, note.position, &note.message)).collect();
        Self { notes, ..Self::at(source, diagnostic.position, &diagnostic.message) }
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: Message) -> Self {
        Self { kind, message }
    }

    pub(crate) fn from_engine(error: dynpass_engine::Error) -> Self {
        let kind = match error.kind {
            dynpass_engine::ErrorKind::Input => ErrorKind::Input,
            dynpass_engine::ErrorKind::Usage => ErrorKind::Usage,
            dynpass_engine::ErrorKind::Fault => ErrorKind::Fault,
        };
        let message = match error.span {
            Some(span) => Message::at(&span.source, Some(span.offset), &error.message),
            None => Message::plain(error.message),
        };
        Self { kind, message }
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What is wrong, and where.
    pub fn message(&self) -> &Message {
        &self.message
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// `file:line:column: text`, without the notes.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&self.text)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl std::error::Error for Error {}
