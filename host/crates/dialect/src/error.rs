//! What can be wrong with a dialect file.

use std::ops::Range;

/// Comparing two names is quadratic, so only their starts count.
const COMPARED_LETTERS: usize = 100;

/// A fault in a dialect file, and where it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}:{column}: error: {message}")]
pub struct DialectError {
    /// The name under which the file was given.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column in bytes, from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
}

/// A fault whose file is not known yet.
#[derive(Debug)]
pub(crate) struct Fault {
    pub offset: usize,
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    pub fn at(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { offset: span.start, message: message.into() }
    }

    pub fn locate(self, file: &str, text: &str) -> DialectError {
        let before = &text[..text.floor_char_boundary(self.offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        DialectError {
            file: file.to_owned(),
            line: before.matches('\n').count() + 1,
            column: before.len() - line_start + 1,
            message: self.message,
        }
    }
}

/// Says that `name` is no known `kind`, and offers the nearest of `known`.
pub(crate) fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let start = |name: &str| name.chars().take(COMPARED_LETTERS).collect::<String>();
    let wanted = start(name);
    let nearest = known.into_iter().min_by_key(|candidate| strsim::osa_distance(&wanted, &start(candidate)));
    match nearest {
        Some(nearest) => format!("unknown {kind} `{name}`; the nearest is `{nearest}`"),
        None => format!("unknown {kind} `{name}`"),
    }
}
