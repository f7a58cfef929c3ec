//! Writing a pipeline back as one self-contained file.

use std::path::Path;
use std::sync::Arc;

use toml::{Table, Value};

use super::{Group, OptionText, PassStep, Pipeline, Repeat, Step};
use crate::plugins::Library;

impl Pipeline {
    /// The pipeline as TOML that picks the same plugins, with the pipelines that it names written out.
    /// `locate` gives the path to write for a plugin that is not a standard one.
    pub fn to_toml(&self, dialects: &[String], locate: impl Fn(usize, &Path) -> String) -> String {
        let libraries = self.libraries();
        let key = |library: &Arc<Library>| {
            let index = libraries.iter().position(|known| Arc::ptr_eq(known, library)).unwrap_or_default();
            format!("{}-{index}", library.records.name)
        };
        let plugins = libraries.iter().enumerate().map(|(index, library)| {
            let (field, value) = library
                .path()
                .map_or(("name", library.records.name.clone()), |path| ("path", locate(index, path)));
            (key(library), Value::Table(table([(field, value.into())])))
        });
        let mut top = table([
            ("format", 1.into()),
            ("dialects", dialects.to_vec().into()),
            ("plugins", Value::Table(plugins.collect())),
        ]);
        top.extend(self.group_table(&self.root, &key));
        top.to_string()
    }

    fn group_table(&self, group: &Group, key: &dyn Fn(&Arc<Library>) -> String) -> Table {
        let count = |count: u64| Value::Integer(count as i64);
        let mut fields = match group.repeat {
            Repeat::Times(1) => Table::new(),
            Repeat::Times(times) => table([("repeat", count(times))]),
            Repeat::Fixpoint(rounds) => table([("repeat", "fixpoint".into()), ("max-rounds", count(rounds))]),
        };
        fields.extend(group.is_auto_ordered.then(|| ("order".to_owned(), "auto".into())));
        let steps = group.steps.iter().map(|step| match step {
            Step::Pass(index) => pass_table(&self.passes[*index], key),
            Step::Group(group) => self.group_table(group, key),
        });
        fields.insert("passes".to_owned(), steps.collect::<Vec<_>>().into());
        fields
    }
}

fn table<const N: usize>(fields: [(&str, Value); N]) -> Table {
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn pass_table(pass: &PassStep, key: &dyn Fn(&Arc<Library>) -> String) -> Table {
    let mut fields =
        table([("name", pass.name.value.as_str().into()), ("plugin", key(&pass.library).into())]);
    // An option of any kind accepts its value as a string.
    let options = pass.options.iter().map(|(name, value)| match &value.value {
        OptionText::Toml(value) => (name.value.clone(), value.clone()),
        OptionText::Word(word) => (name.value.clone(), word.as_str().into()),
    });
    fields
        .extend((!pass.options.is_empty()).then(|| ("options".to_owned(), Value::Table(options.collect()))));
    // A step holds one list of patterns, so each further one takes a group.
    for (depth, patterns) in pass.selection.0.iter().enumerate() {
        if depth > 0 {
            fields = table([("passes", vec![fields].into())]);
        }
        fields.insert("only".to_owned(), patterns.clone().into());
    }
    fields
}
