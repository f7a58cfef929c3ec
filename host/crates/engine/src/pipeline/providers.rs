//! Picking the plugin that provides a pass.

use std::sync::Arc;

use semver::VersionReq;

use super::syntax::{Requirement, Written};
use crate::plugins::{Library, Rank};
use crate::{Catalog, Error, Result, nearest};

type Found = (Rank, Arc<Library>);

/// An entry of `[plugins]`, with the plugin that meets it.
pub(super) struct Binding {
    key: String,
    version: Option<VersionReq>,
    pub found: Found,
}

/// The `[plugins]` tables in force at a step, outermost first.
pub(super) struct Providers<'a> {
    pub catalog: &'a Catalog,
    pub scopes: Vec<Vec<Binding>>,
}

/// The newest of the candidates of the best rank. They must all be versions of one plugin.
fn best<'a>(candidates: impl Iterator<Item = &'a Found>, what: &str) -> Result<Option<Found>> {
    let mut candidates: Vec<&Found> = candidates.collect();
    let Some(rank) = candidates.iter().map(|(rank, _)| *rank).min() else { return Ok(None) };
    candidates.retain(|(own, _)| *own == rank);
    candidates.sort_by(|(_, a), (_, b)| b.records.version.cmp_precedence(&a.records.version));
    let (_, newest) = candidates[0];
    let is_rival = |other: &Library| {
        other.records.name != newest.records.name
            || other.records.version.cmp_precedence(&newest.records.version).is_eq() && !other.is_same(newest)
    };
    if let Some((_, rival)) = candidates.iter().find(|(_, other)| is_rival(other)) {
        let both = format!("{newest} ({}) and {rival} ({})", newest.title(), rival.title());
        return Err(Error::usage(format!(
            "{both} both provide {what}, and neither takes precedence: remove one, or name one in the step's `plugin`"
        )));
    }
    newest.check_loadable()?;
    Ok(Some((rank, newest.clone())))
}

impl Providers<'_> {
    /// The plugin of this name that takes precedence, among the versions that meet the requirement.
    fn named(&self, name: &str, version: Option<&VersionReq>) -> Result<Found> {
        let versions = || self.catalog.entries.iter().filter(|(_, library)| library.records.name == name);
        let matching = versions()
            .filter(|(_, library)| version.is_none_or(|version| version.matches(&library.records.version)));
        best(matching, &format!("the plugin `{name}`"))?.ok_or_else(|| {
            let known: Vec<_> = versions().map(|(_, library)| library.records.version.to_string()).collect();
            Error::usage(match version.filter(|_| !known.is_empty()) {
                Some(version) => {
                    format!("no version of the plugin `{name}` meets `{version}`; found {}", known.join(", "))
                }
                None => {
                    let keys = self.scopes.iter().flatten().map(|binding| &binding.key);
                    nearest(
                        "plugin",
                        name,
                        self.catalog.entries.iter().map(|(_, library)| &library.records.name).chain(keys),
                    )
                }
            })
        })
    }

    pub(super) fn bind(&self, Requirement { key, name, version, path }: Requirement) -> Result<Binding> {
        let Some(path) = path else {
            let found = self
                .named(name.as_ref().unwrap_or(&key.value), version.as_ref())
                .map_err(|error| error.at(&key.span))?;
            return Ok(Binding { key: key.value, version, found });
        };
        let library = Library::open(&path.value).map_err(|error| error.at(&path.span))?;
        if let Some(version) = version.as_ref().filter(|version| !version.matches(&library.records.version)) {
            return Err(
                path.error(format!("{library} is {}, which does not meet `{version}`", library.title()))
            );
        }
        if let Some(name) = name.filter(|name| *name != library.records.name) {
            return Err(path.error(format!("{library} is {}, not `{name}`", library.title())));
        }
        let flagged =
            self.named(&library.records.name, version.as_ref()).ok().filter(|(rank, _)| *rank == Rank::Flag);
        Ok(Binding {
            key: key.value,
            version,
            found: flagged.unwrap_or_else(|| (Rank::Pipeline, Arc::new(library))),
        })
    }

    /// The plugin that provides a pass: the one that the step names, or else the one that takes precedence.
    pub(super) fn provider(&self, pass: &Written<String>, plugin: Option<&Written<String>>) -> Result<Found> {
        let Some(plugin) = plugin else {
            return self.by_precedence(&pass.value).map_err(|error| error.at(&pass.span));
        };
        let (rank, library) =
            match self.scopes.iter().rev().flatten().find(|binding| binding.key == plugin.value) {
                Some(Binding { found: (rank, library), .. }) => (Rank::Pipeline.min(*rank), library.clone()),
                None => self.named(&plugin.value, None).map_err(|error| error.at(&plugin.span))?,
            };
        if !library.provides(&pass.value) {
            return Err(pass.error(format!(
                "in plugin {}: {}",
                library.title(),
                nearest("pass", &pass.value, &library.records.passes)
            )));
        }
        Ok((rank, library))
    }

    fn by_precedence(&self, pass: &str) -> Result<Found> {
        let what = format!("the pass `{pass}`");
        let is_allowed = |library: &Library| {
            let mut bindings = self
                .scopes
                .iter()
                .flatten()
                .filter(|binding| binding.found.1.records.name == library.records.name)
                .peekable();
            bindings.peek().is_none()
                || bindings.any(|binding| {
                    binding.version.as_ref().is_none_or(|version| version.matches(&library.records.version))
                })
        };
        let offered = || {
            self.catalog.entries.iter().filter(|(_, library)| library.provides(pass) && is_allowed(library))
        };
        if let Some(found) = best(offered().filter(|(rank, _)| *rank == Rank::Flag), &what)? {
            return Ok(found);
        }
        for scope in self.scopes.iter().rev() {
            let bound: Vec<Found> =
                scope.iter().map(|binding| (Rank::Pipeline, binding.found.1.clone())).collect();
            if let Some(found) = best(bound.iter().filter(|(_, library)| library.provides(pass)), &what)? {
                return Ok(found);
            }
        }
        best(offered(), &what)?.ok_or_else(|| {
            let found =
                self.catalog.entries.iter().chain(self.scopes.iter().flatten().map(|binding| &binding.found));
            let known = found
                .filter(|(_, library)| is_allowed(library))
                .flat_map(|(_, library)| &library.records.passes);
            Error::usage(nearest("pass", pass, known))
        })
    }
}
