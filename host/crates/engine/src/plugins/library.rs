//! A plugin's file, not yet loaded.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use dynpass_abi::{ABI_LEVEL, PluginEntry};
use object::ReadCache;
use sha2::{Digest, Sha256};

use super::{RecordError, Records, native_target};
use crate::{Error, Result};

/// Where a plugin is.
#[derive(Clone, Debug)]
pub(super) enum Storage {
    File(PathBuf),
    /// In the host's binary, as a library.
    Embedded(&'static [u8]),
    /// In the host's binary, as part of its own code.
    Linked(PluginEntry),
}

/// A plugin that has been found.
#[derive(Clone, Debug)]
pub struct Library {
    /// What it says about itself.
    pub records: Records,
    pub(super) storage: Storage,
    /// The SHA-256 that its bytes must have, in hexadecimal.
    pub(crate) required_hash: OnceLock<String>,
}

fn unreadable(path: &Path, error: std::io::Error) -> Error {
    Error::usage(format!("cannot read the plugin {}: {error}", path.display()))
}

impl Library {
    /// Reads the records of a file. The outer error is for a file that cannot be read at all.
    pub fn inspect(path: &Path) -> Result<std::result::Result<Self, RecordError>> {
        // Opening a pipe would wait for ever.
        if !std::fs::metadata(path).map_err(|error| unreadable(path, error))?.is_file() {
            return Ok(Err(RecordError::NotALibrary));
        }
        let file = std::fs::File::open(path).map_err(|error| unreadable(path, error))?;
        let records = Records::read(&ReadCache::new(file));
        Ok(records.map(|records| Self {
            records,
            storage: Storage::File(path.to_owned()),
            required_hash: OnceLock::new(),
        }))
    }

    /// Reads the records of a file that must be a plugin that this host can load.
    pub fn open(path: &Path) -> Result<Self> {
        let library =
            Self::inspect(path)?.map_err(|error| Error::usage(format!("{} {error}", path.display())))?;
        library.check_loadable()?;
        Ok(library)
    }

    /// Reads the records of a standard plugin.
    pub fn embedded(bytes: &'static [u8]) -> Result<Self> {
        let records =
            Records::read(bytes).map_err(|error| Error::usage(format!("a standard plugin {error}")))?;
        Ok(Self { records, storage: Storage::Embedded(bytes), required_hash: OnceLock::new() })
    }

    /// Its file, unless it is a standard plugin.
    pub fn path(&self) -> Option<&Path> {
        match &self.storage {
            Storage::File(path) => Some(path),
            Storage::Embedded(_) | Storage::Linked(_) => None,
        }
    }

    /// Whether it has a pass of this name.
    pub fn provides(&self, pass: &str) -> bool {
        self.records.passes.iter().any(|name| name == pass)
    }

    /// Its name and version: `cse 1.0.0`.
    pub fn title(&self) -> String {
        format!("{} {}", self.records.name, self.records.version)
    }

    /// Refuses a plugin that is too new, or for another processor.
    pub fn check_loadable(&self) -> Result<()> {
        let Records { level, ref target, .. } = self.records;
        if level > ABI_LEVEL {
            return Err(Error::usage(too_new(self, level)));
        }
        match native_target() {
            native if native == *target => Ok(()),
            native => {
                Err(Error::usage(format!("{self} was built for {target}, but this dynpass is for {native}")))
            }
        }
    }

    /// Its bytes as they are now, checked again against the records and the required hash.
    pub fn bytes(&self) -> Result<Cow<'static, [u8]>> {
        let path = match &self.storage {
            Storage::Embedded(bytes) => return Ok(Cow::Borrowed(bytes)),
            Storage::Linked(_) => return Ok(Cow::Borrowed(&[])),
            Storage::File(path) => path,
        };
        let bytes = std::fs::read(path).map_err(|error| unreadable(path, error))?;
        if self.required_hash.get().is_some_and(|required| *required != sha256(&bytes)) {
            return Err(Error::usage(format!("{self} does not have the SHA-256 that the lock file gives")));
        }
        match Records::read(&bytes[..]) {
            Ok(records) if records == self.records => Ok(Cow::Owned(bytes)),
            Ok(_) => Err(Error::usage(format!("{self} changed while it was being loaded"))),
            Err(error) => Err(Error::usage(format!("{self} {error}"))),
        }
    }

    /// The SHA-256 of its bytes, in hexadecimal.
    pub fn hash(&self) -> Result<String> {
        Ok(sha256(&self.bytes()?))
    }

    /// Whether the other is this plugin, or a copy of it.
    pub fn is_same(&self, other: &Self) -> bool {
        self.records == other.records
            && (self.path() == other.path()
                || self.bytes().is_ok_and(|ours| other.bytes().is_ok_and(|theirs| ours == theirs)))
    }
}

pub(super) fn too_new(plugin: &dyn fmt::Display, level: u32) -> String {
    format!("{plugin} needs ABI level {level}, but this dynpass offers level {ABI_LEVEL}: upgrade dynpass")
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.path() {
            Some(path) => path.display().fmt(f),
            None => write!(f, "the standard plugin `{}`", self.records.name),
        }
    }
}
