//! Files that messages point into.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::path::Path;
use std::sync::OnceLock;

use dynpass_ir::{Diagnostic, Severity};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::message::printable;
use crate::{Error, Level, Located, Message, Place, Position, Result};

/// The size of the largest input, in bytes.
pub const INPUT_LIMIT: u64 = 1 << 31;

/// How much of a long line is kept on each side of the point in it, in bytes.
const EXCERPT_REACH: usize = 160;

/// A file's name and contents.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// Its contents, without a byte-order mark, and converted to UTF-8 if they were UTF-16.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The extension that counts, in place of that of its name.
    pub(crate) extension: Option<String>,
    #[serde(skip)]
    lines: OnceLock<Lines>,
}

#[derive(Clone)]
struct Lines {
    starts: Vec<u32>,
    /// Whether bytes and code points count alike, which spares a scan of the line for each message.
    is_ascii: bool,
}

impl Source {
    /// A file that is in memory already. This is the one place where bytes are decoded.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        let bytes = match dynpass_input::decode_ir(&bytes) {
            Cow::Borrowed(same) if same.len() == bytes.len() => bytes,
            decoded => decoded.into_owned(),
        };
        Self { name: name.into(), bytes, extension: None, lines: OnceLock::new() }
    }

    /// Takes it to be of the format with this extension, whatever it is called.
    #[must_use]
    pub fn with_extension(self, extension: &str) -> Self {
        Self { extension: Some(extension.to_owned()), ..self }
    }

    /// Reads a file, unless it is over the [`INPUT_LIMIT`].
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::read(path.display().to_string(), std::fs::File::open(path)?)
    }

    /// Reads a file or a stream to its end, unless it is over the [`INPUT_LIMIT`].
    pub fn read(name: String, file: std::fs::File) -> io::Result<Self> {
        let too_large = || io::Error::other("it is over the input limit of 2 GiB");
        let (size, mut bytes) = (file.metadata()?.len(), Vec::new());
        if size > INPUT_LIMIT {
            return Err(too_large());
        }
        let room = bytes.try_reserve_exact(size as usize + 1).map_err(io::Error::from);
        map_pages(bytes.spare_capacity_mut());
        match room.and_then(|()| file.take(INPUT_LIMIT + 1).read_to_end(&mut bytes)) {
            Ok(length) if length as u64 > INPUT_LIMIT => Err(too_large()),
            Ok(_) => Ok(Self::new(name, bytes)),
            // Whether more memory would help is not known: a stream may have no end.
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
                Err(io::Error::new(error.kind(), "memory ran out before the input limit of 2 GiB"))
            }
            Err(error) => Err(error),
        }
    }

    /// Reads a TOML file of format 1. Spans in the result then point into this source.
    pub fn parse_toml<T: DeserializeOwned>(&mut self) -> Result<T> {
        let text = dynpass_input::decode(&self.bytes).into_owned();
        let parsed = dynpass_input::from_versioned_toml(&text, 1);
        (self.bytes, self.lines) = (text.into_bytes(), OnceLock::new());
        parsed.map_err(|error| Error::usage(error.message).at(&self.place(error.offset)))
    }

    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| {
            let later = memchr::memchr_iter(b'\n', &self.bytes).map(|end| end as u32 + 1);
            Lines { starts: [0].into_iter().chain(later).collect(), is_ascii: self.bytes.is_ascii() }
        })
    }

    /// The line, from 1, that holds a byte offset.
    pub fn line(&self, offset: usize) -> usize {
        self.lines().starts.partition_point(|&start| start as usize <= offset)
    }

    /// The byte offset of a line and a column, both counted from 1.
    pub fn offset_of(&self, line: usize, column: usize) -> usize {
        let start = self.lines().starts.get(line.saturating_sub(1));
        start.map_or(self.bytes.len(), |&start| start as usize + column.saturating_sub(1))
    }

    /// The point at a byte offset.
    pub fn place(&self, offset: usize) -> Place {
        let offset = offset.min(self.bytes.len());
        let line = self.line(offset);
        let (before, after) =
            (&self.bytes[self.lines().starts[line - 1] as usize..offset], &self.bytes[offset..]);
        let code_points = if self.lines().is_ascii {
            before.len()
        } else {
            String::from_utf8_lossy(before).chars().count()
        };
        let after = &after[..after.len().min(EXCERPT_REACH)];
        let after = &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())];
        let [start, end] = [&before[before.len().saturating_sub(EXCERPT_REACH)..], after]
            .map(|bytes| printable(&String::from_utf8_lossy(bytes)));
        let position = Position {
            line,
            column: before.len() + 1,
            code_point_column: code_points + 1,
            caret: Some(start.len()),
            excerpt: start + &end,
        };
        Place { file: self.name.clone(), position: Some(position) }
    }

    /// A value that is written at a byte offset.
    pub fn locate<T>(&self, offset: usize, value: T) -> Located<T> {
        Located { value, place: self.place(offset) }
    }

    /// A diagnostic about this file, as a message.
    pub fn message(&self, diagnostic: &Diagnostic) -> Message {
        let at = |level, offset: Option<u32>, text: &str| {
            let place = offset.map_or_else(|| Place::file(&self.name), |offset| self.place(offset as usize));
            Message::new(level, text).at(place)
        };
        let level = match diagnostic.severity {
            Severity::Error => Level::Error,
            Severity::Warning => Level::Warning,
            Severity::Remark => Level::Remark,
            Severity::Missed => Level::Missed,
        };
        let notes = diagnostic.notes.iter().map(|note| at(Level::Note, note.position, &note.message));
        Message { notes: notes.collect(), ..at(level, diagnostic.position, &diagnostic.message) }
    }
}

/// Has the system map a large buffer, on all threads. That takes longer than copying a file into it.
fn map_pages(room: &mut [MaybeUninit<u8>]) {
    const PAGE: usize = 4 << 10;
    const TASK: usize = 2 << 20;
    dynpass_ir::huge_pages::prefer(room);
    if room.len() > TASK && rayon::current_thread_index().is_some() {
        room.par_chunks_mut(TASK).for_each(|part| {
            for byte in part.iter_mut().step_by(PAGE) {
                byte.write(0);
            }
        });
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}
