//! From what is written to a [`Pipeline`]: expanding the pipelines that it names, and looking up its passes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::providers::Providers;
use super::syntax::{Document, Item, ItemKind, List, Written};
use super::{Group, NESTING_LIMIT, PassStep, Pipeline, Selection, Step, file};
use crate::plugins::Rank;
use crate::{Catalog, Result};

/// Pipelines that each name the next one twice would otherwise expand beyond any memory.
const STEP_LIMIT: usize = 10_000;

/// What a step takes over from the groups around it.
#[derive(Clone, Default)]
struct Inherited {
    selection: Selection,
    is_skipped_on_fault: bool,
    depth: usize,
}

struct Resolver<'a> {
    providers: Providers<'a>,
    pipeline: Pipeline,
    /// The files that are being expanded, outermost first.
    open_files: Vec<PathBuf>,
    step_count: usize,
}

pub(super) fn resolve(document: Document, catalog: &Catalog) -> Result<Pipeline> {
    let flagged =
        catalog.entries.iter().filter(|(rank, _)| *rank == Rank::Flag).map(|(_, library)| library.clone());
    let pipeline = Pipeline {
        description: document.description.clone(),
        requested: flagged.collect(),
        ..Pipeline::default()
    };
    let mut resolver = Resolver {
        providers: Providers { catalog, scopes: Vec::new() },
        pipeline,
        open_files: Vec::new(),
        step_count: 0,
    };
    let root = resolver.document(document, &Inherited::default())?;
    Ok(Pipeline { root, ..resolver.pipeline })
}

impl Resolver<'_> {
    fn document(&mut self, document: Document, inherited: &Inherited) -> Result<Group> {
        let Document { path, directory, plugins, dialects, list, .. } = document;
        let mut bindings = plugins
            .into_iter()
            .map(|requirement| self.providers.bind(requirement))
            .collect::<Result<Vec<_>>>()?;
        for (_, library) in bindings.iter_mut().map(|binding| &mut binding.found) {
            // One file is one plugin, however many pipelines name it.
            match self
                .pipeline
                .requested
                .iter()
                .find(|known| known.path() == library.path() && known.records == library.records)
            {
                Some(known) => *library = Arc::clone(known),
                None => self.pipeline.requested.push(library.clone()),
            }
        }
        self.pipeline.dialects.extend(dialects);
        self.pipeline.files.extend(path.clone().filter(|path| !self.pipeline.files.contains(path)));

        let open_count = self.open_files.len();
        self.open_files.extend(path.and_then(|path| path.canonicalize().ok()));
        self.providers.scopes.push(bindings);
        let group = self.list(list, &directory, inherited)?;
        self.providers.scopes.pop();
        self.open_files.truncate(open_count);
        Ok(group)
    }

    fn list(
        &mut self,
        List { items, repeat, is_auto_ordered }: List,
        directory: &Path,
        inherited: &Inherited,
    ) -> Result<Group> {
        let steps = items
            .into_iter()
            .map(|item| self.item(item, directory, inherited.clone()))
            .collect::<Result<_>>()?;
        Ok(Group { steps, repeat, is_auto_ordered, pipeline: None })
    }

    fn item(&mut self, item: Item, directory: &Path, mut inherited: Inherited) -> Result<Step> {
        inherited.selection.0.extend(item.only);
        inherited.is_skipped_on_fault = item.is_skipped_on_fault.unwrap_or(inherited.is_skipped_on_fault);
        match item.kind {
            ItemKind::Pass { name, plugin, options } => {
                self.admit(&name, &inherited)?;
                let (rank, library) = self.providers.provider(&name, plugin.as_ref())?;
                let Inherited { selection, is_skipped_on_fault, .. } = inherited;
                self.pipeline.passes.push(PassStep {
                    name,
                    options,
                    selection,
                    is_skipped_on_fault,
                    library,
                    rank,
                });
                Ok(Step::Pass(self.pipeline.passes.len() - 1))
            }
            ItemKind::Group(list) => {
                inherited.depth += 1;
                self.admit(&list, &inherited)?;
                self.list(list.value, directory, &inherited).map(Step::Group)
            }
            ItemKind::Pipeline(name) => {
                inherited.depth += 1;
                self.admit(&name, &inherited)?;
                let document = file::open(&name.value, directory).map_err(|error| error.at(&name.span))?;
                if document
                    .path
                    .as_ref()
                    .and_then(|path| path.canonicalize().ok())
                    .is_some_and(|path| self.open_files.contains(&path))
                {
                    return Err(name.error(format!("the pipeline {} includes itself", name.value.display())));
                }
                let pipeline = Some(name.value.display().to_string());
                Ok(Step::Group(Group { pipeline, ..self.document(document, &inherited)? }))
            }
        }
    }

    fn admit<T>(&mut self, step: &Written<T>, inherited: &Inherited) -> Result<()> {
        self.step_count += 1;
        if inherited.depth > NESTING_LIMIT {
            return Err(
                step.error(format!("pipelines and groups are nested beyond the limit of {NESTING_LIMIT}"))
            );
        }
        if self.step_count > STEP_LIMIT {
            return Err(step.error(format!("the pipeline expands beyond the limit of {STEP_LIMIT} steps")));
        }
        Ok(())
    }
}
