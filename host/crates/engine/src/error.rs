//! Why a command could not do its work.

use std::fmt;

use crate::Span;

/// Whose fault an error is. The numbers are the exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ErrorKind {
    /// Bad input, or a failed read or write.
    Input = 1,
    /// Bad usage, or a bad pipeline, dialect or plugin file.
    Usage = 2,
    /// A pass misbehaved.
    Fault = 3,
}

/// An error, with its place in a file if it has one.
#[derive(Clone, Debug)]
pub struct Error {
    /// Whose fault it is.
    pub kind: ErrorKind,
    /// One sentence.
    pub message: String,
    /// Where.
    pub span: Option<Span>,
}

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Bad input, or a failed read or write.
    pub fn input(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Input, message: message.into(), span: None }
    }

    /// Bad usage, or a bad pipeline, dialect or plugin file.
    pub fn usage(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Usage, message: message.into(), span: None }
    }

    /// Gives the error a place, unless it has one.
    #[must_use]
    pub fn at(mut self, span: &Span) -> Self {
        self.span.get_or_insert_with(|| span.clone());
        self
    }

    /// The message as a terminal shows it: with its place, its source line and colours.
    pub fn render(&self) -> String {
        match &self.span {
            Some(span) => span.render("error", &self.message),
            None => crate::headline("dynpass", "error", &self.message),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.span {
            Some(span) => write!(f, "{span}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

/// Says that there is no `what` called `name`, and offers the nearest of the `known` names, or else all.
pub fn nearest(what: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut known: Vec<String> = known.into_iter().map(|known| known.as_ref().to_owned()).collect();
    known.sort();
    known.dedup();
    let wanted = name.to_lowercase().chars().take(100).collect::<String>();
    let distances = known.iter().map(|known| {
        let is_abbreviated = wanted.len() > 2 && known.starts_with(&wanted);
        (if is_abbreviated { 1 } else { strsim::osa_distance(&wanted, known) }, known)
    });
    match distances.min() {
        Some((distance, best)) if distance <= best.len().div_ceil(3) => {
            format!("unknown {what} `{name}`; did you mean `{best}`?")
        }
        Some(_) => format!("unknown {what} `{name}`; the choices are `{}`", known.join("`, `")),
        None => format!("unknown {what} `{name}`; there are none"),
    }
}
