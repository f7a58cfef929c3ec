//! Writing files so that a failure never harms the one that is there.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Context;

/// How many links are followed before the system is left to complain about a loop.
const LINK_LIMIT: usize = 40;

/// Names this command's temporary files. It is drawn before the fork, so that the parent can find them.
static TOKEN: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// Where a result goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Standard output.
    Standard,
    /// A file, a device or a pipe.
    Path(PathBuf),
}

impl Destination {
    /// The destination that `-o` names; `-` and none are standard output.
    pub fn new(path: Option<&Path>) -> Self {
        LazyLock::force(&TOKEN);
        path.filter(|path| path.as_os_str() != "-").map_or(Self::Standard, |path| Self::Path(path.to_owned()))
    }

    /// Writes the whole result. A regular file is replaced at the end, in one step, or not at all.
    pub fn write(&self, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
        match self {
            // Not `Stdout`, which would search half a million lines for their ends.
            Self::Standard => io::stdout()
                .as_fd()
                .try_clone_to_owned()
                .and_then(|out| fill(&out.into(), print))
                .context("cannot write to standard output"),
            Self::Path(path) => {
                write_path(path, print).with_context(|| format!("cannot write {}", path.display()))
            }
        }
    }

    /// Whether it is a file that can be written again and again, each time whole.
    pub fn is_replaceable(&self) -> bool {
        matches!(self, Self::Path(path) if replaceable(path).is_some())
    }

    /// Removes what a child that was killed while writing has left behind.
    pub fn discard_unfinished(&self) {
        if let Self::Path(path) = self
            && let Some(target) = replaceable(path)
        {
            fs::remove_file(target.with_file_name(temporary_name(&target))).ok();
        }
    }
}

fn fill(file: &File, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    print(&mut out)?;
    out.flush()
}

/// The file that the path leads to, or would create; `None` for what can only be written in place.
fn replaceable(path: &Path) -> Option<PathBuf> {
    let mut target = path.to_owned();
    for _ in 0..LINK_LIMIT {
        // These name a descriptor that is open already, even where it is that of a regular file.
        if ["/dev/fd", "/proc"].iter().any(|descriptors| target.starts_with(descriptors)) {
            return None;
        }
        match fs::read_link(&target) {
            Ok(link) => target = target.parent()?.join(link),
            Err(_) => return fs::metadata(&target).map_or(true, |found| found.is_file()).then_some(target),
        }
    }
    None
}

fn temporary_name(target: &Path) -> String {
    format!(".dynpass-{:016x}", TOKEN.hash_one(target))
}

fn write_path(path: &Path, print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let Some(target) = replaceable(path) else {
        return fill(&File::options().append(true).open(path)?, print);
    };
    // Opening it shows whether the user may change it, which a rename would not ask.
    let existing = match File::options().write(true).open(&target) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        opened => Some(opened?.metadata()?.permissions()),
    };
    let (name, directory) = (temporary_name(&target), target.parent().unwrap_or(Path::new("")));
    let created = tempfile::Builder::new()
        .prefix(&name)
        .rand_bytes(0)
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(directory);
    // The temporary file's name would only confuse.
    let temporary = created.map_err(|error| io::Error::from(error.kind()))?;
    fill(temporary.as_file(), print)?;
    existing.map_or(Ok(()), |permissions| temporary.as_file().set_permissions(permissions))?;
    temporary.persist(&target).map(drop).map_err(|failure| failure.error)
}
