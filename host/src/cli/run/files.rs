//! The inputs of a run, each with the place where its result goes.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use dynpass_engine::supervise::memory_file;
use dynpass_engine::{Error, Source};
use rustc_hash::FxHashMap;

use crate::cli::output::Destination;

/// One input.
pub struct Input {
    /// Its file, or `None` for standard input.
    pub path: Option<PathBuf>,
    pub destination: Destination,
    /// A stream can be read only once, so the first child that reads one leaves a copy here.
    copy: Option<File>,
}

impl Input {
    pub fn new(path: Option<&Path>, destination: Destination) -> anyhow::Result<Self> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let is_stream = path.is_none_or(|path| path.metadata().is_ok_and(|found| !found.is_file()));
        let copy = is_stream.then(|| memory_file().map_or_else(tempfile::tempfile, Ok)).transpose();
        Ok(Self {
            path: path.map(Path::to_owned),
            destination,
            copy: copy.context("cannot make room for a copy of the input")?,
        })
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        self.path.as_ref().map_or("<stdin>".to_owned(), |path| path.display().to_string())
    }

    /// Whether [`Self::read`] would return at once, rather than wait for a stream.
    pub fn is_at_hand(&self) -> bool {
        self.copy.as_ref().is_none_or(|copy| copy.metadata().is_ok_and(|found| found.len() > 0))
    }

    pub fn read(&self) -> anyhow::Result<Source> {
        self.try_read().with_context(|| format!("cannot read {}", self.name()))
    }

    fn try_read(&self) -> io::Result<Source> {
        if let Some(mut copy) = self.copy.as_ref().filter(|_| self.is_at_hand()) {
            copy.rewind()?;
            return Source::read(self.name(), copy, copy.metadata()?.len());
        }
        let source = match &self.path {
            Some(path) => Source::open(path)?,
            None => Source::read(self.name(), io::stdin().lock(), standard_input_size())?,
        };
        self.copy.as_ref().map_or(Ok(()), |mut copy| copy.write_all(&source.bytes))?;
        Ok(source)
    }
}

/// The size of standard input if it is a file, so that one over the limit is refused unread; else 0.
fn standard_input_size() -> u64 {
    use std::os::fd::AsFd;
    io::stdin()
        .as_fd()
        .try_clone_to_owned()
        .and_then(|input| File::from(input).metadata())
        .map_or(0, |found| found.len())
}

/// Gives each input its destination. With several, or where `output` is a folder, results keep their names.
pub fn pair(paths: &[PathBuf], output: Option<&Path>) -> anyhow::Result<Vec<Input>> {
    let is_folder = |path: &&Path| path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
    if paths.len() <= 1 && output.filter(is_folder).is_none() {
        return Ok(vec![Input::new(paths.first().map(PathBuf::as_path), Destination::new(output))?]);
    }
    let folder = output.filter(|path| path.as_os_str() != "-" && !path.is_file());
    let folder = folder
        .ok_or_else(|| Error::usage("several inputs need a folder for their results: give one with -o"))?;
    let nameless =
        || Error::usage("standard input has no name under which its result could go into a folder");
    let mut taken = FxHashMap::default();
    let mut inputs = Vec::new();
    for path in paths {
        let name = path.file_name().filter(|&name| name != "-").ok_or_else(nameless)?;
        if let Some(first) = taken.insert(name, path) {
            return Err(Error::usage(format!(
                "{} and {} would both be written to {}",
                first.display(),
                path.display(),
                folder.join(name).display()
            ))
            .into());
        }
        inputs.push(Input::new(Some(path), Destination::new(Some(&folder.join(name))))?);
    }
    if inputs.is_empty() {
        return Err(nameless().into());
    }
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    Ok(inputs)
}
