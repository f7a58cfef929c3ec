//! Lock files: the version of each plugin that a pipeline uses, and the SHA-256 of those that are files.

use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

use semver::Version;

use crate::plugins::{Library, Rank, native_target};
use crate::settings::{Entry, Settings};
use crate::{Catalog, Error, Pipeline, Result, Source};

/// What a pipeline is locked to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lock {
    pins: Vec<Pin>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Pin {
    name: String,
    version: Version,
    /// The target and the SHA-256. A standard plugin has neither, so that a lock outlives a rebuild of the host.
    file: Option<(String, String)>,
}

impl Pin {
    fn names(&self, library: &Library) -> bool {
        let (locked, found) = (&self.version, &library.records.version);
        let is_locked_version = match (&self.file, library.path()) {
            (Some(_), Some(_)) => found == locked,
            // A standard plugin is upgraded with the host, and nobody can keep the old one.
            (None, None) => found.major == locked.major && found >= locked,
            _ => false,
        };
        self.name == library.records.name && is_locked_version
    }

    fn applies_here(&self) -> bool {
        self.file.as_ref().is_none_or(|(target, _)| *target == native_target())
    }
}

impl Lock {
    /// The lock file of a pipeline file.
    pub fn path_for(pipeline: &Path) -> PathBuf {
        pipeline.with_extension("lock")
    }

    /// The lock of the plugins that the pipeline uses now. What `earlier` says about the same versions on
    /// other targets is kept.
    pub fn of(pipeline: &Pipeline, earlier: &Self) -> Result<Self> {
        let mut pins = Vec::new();
        for library in pipeline.libraries() {
            let file =
                library.path().map(|_| Ok::<_, Error>((native_target(), library.hash()?))).transpose()?;
            pins.push(Pin {
                name: library.records.name.clone(),
                version: library.records.version.clone(),
                file,
            });
            pins.extend(earlier.pins.iter().filter(|pin| pin.names(library) && !pin.applies_here()).cloned());
        }
        pins.sort();
        pins.dedup();
        Ok(Self { pins })
    }

    /// Reads a lock file.
    pub fn open(path: &Path) -> Result<Self> {
        let source = Source::open(path).map_err(|error| {
            Error::usage(format!(
                "cannot read {}: {error}; `dynpass pipeline lock` writes it",
                path.display()
            ))
        })?;
        let settings = Settings::new(source)?;
        let top = settings.parse()?;
        top.check_format(1)?;
        top.allow(&["format", "plugin"])?;
        let pin = |entry: &Entry| {
            let table = entry.table()?;
            table.allow(&["name", "version", "target", "sha256"])?;
            let text = |key| Ok::<_, Error>(table.required(key)?.text()?.value);
            let version = table.required("version")?.text()?;
            let is_file = table.get("sha256").is_some() || table.get("target").is_some();
            Ok(Pin {
                name: text("name")?,
                version: Version::parse(&version.value).map_err(|_| {
                    version.error(format!("`{}` is not a version such as 1.0.0", version.value))
                })?,
                file: if is_file { Some((text("target")?, text("sha256")?)) } else { None },
            })
        };
        Ok(Self {
            pins: top.optional("plugin", Entry::list)?.iter().flatten().map(pin).collect::<Result<_>>()?,
        })
    }

    /// Hides what has turned up since the lock was written, and would only displace a locked plugin: other
    /// versions of those, and all else that is installed.
    pub fn narrow(&self, catalog: &mut Catalog) {
        catalog.entries.retain(|(rank, library)| {
            let is_locked = self.pins.iter().any(|pin| pin.names(library));
            let is_rival_version =
                self.pins.iter().any(|pin| pin.name == library.records.name && pin.file.is_some());
            is_locked
                || matches!(rank, Rank::Flag | Rank::Standard)
                || *rank != Rank::Installed && !is_rival_version
        });
    }

    /// Refuses a pipeline whose plugins are not exactly the locked ones. Their bytes are checked now, and again
    /// when they are loaded.
    pub fn enforce(&self, pipeline: &Pipeline) -> Result<()> {
        let (libraries, advice) =
            (pipeline.libraries(), "if that is meant, run `dynpass pipeline lock` again");
        let pins = || self.pins.iter().filter(|pin| pin.applies_here());
        for library in &libraries {
            let mut own = pins().filter(|pin| pin.names(library)).peekable();
            if own.peek().is_none() {
                return Err(Error::usage(format!(
                    "{library} ({}) is not in the lock file; {advice}",
                    library.title()
                )));
            }
            if library.path().is_some() {
                let hash = library.hash()?;
                if !own.any(|pin| pin.file.as_ref().is_some_and(|(_, locked)| *locked == hash)) {
                    return Err(Error::usage(format!(
                        "{library} ({}) does not have the SHA-256 in the lock file; {advice}",
                        library.title()
                    )));
                }
                library.required_hash.get_or_init(|| hash);
            }
        }
        match pins().find(|pin| !libraries.iter().any(|library| pin.names(library))) {
            Some(Pin { name, version, .. }) => Err(Error::usage(format!(
                "the locked plugin {name} {version} is missing, or no longer used; {advice}"
            ))),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("# Written by `dynpass pipeline lock`, for `dynpass run --locked`.\nformat = 1\n")?;
        for Pin { name, version, file } in &self.pins {
            f.write_char('\n')?;
            writeln!(f, "[[plugin]]\nname = {name:?}\nversion = \"{version}\"")?;
            file.iter()
                .try_for_each(|(target, hash)| writeln!(f, "target = {target:?}\nsha256 = {hash:?}"))?;
        }
        Ok(())
    }
}
