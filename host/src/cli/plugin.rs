//! `dynpass plugin`.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use clap::Subcommand;
use dynpass_engine::plugins::{Library, PassInfo};
use dynpass_engine::{Catalog, Error, nearest};

use super::console::{self, Outcome};
use super::shared::PluginFlags;
use super::supervised::Cast;

#[derive(Subcommand)]
pub enum Command {
    /// List the plugins that can be found, in their order of precedence; none is loaded
    #[command(after_help = "Example:\n  dynpass plugin list --plugin-dir build")]
    List {
        #[command(flatten)]
        plugins: PluginFlags,
    },
    /// Show a plugin's passes and their options; this loads it
    #[command(after_help = "Example:\n  dynpass plugin info fusion")]
    Info {
        /// The name of a plugin or of a pass, or the path of a library
        plugin: String,
        #[command(flatten)]
        plugins: PluginFlags,
    },
}

pub fn main(command: Command) -> Outcome {
    match command {
        Command::List { plugins } => list(&plugins.catalog()?),
        Command::Info { plugin, plugins } => {
            let library = find(&plugin, &plugins.catalog()?)?;
            Cast { libraries: vec![&library], passes: &[] }.supervise(|| info(&library))
        }
    }
}

fn list(catalog: &Catalog) -> Outcome {
    let mut rows = vec![["PLUGIN", "VERSION", "ABI", "PASSES", "FOUND", "FILE"].map(str::to_owned).to_vec()];
    for (rank, library) in &catalog.entries {
        let (records, file) =
            (&library.records, library.path().map(|path| path.display().to_string()).unwrap_or_default());
        rows.push(vec![
            records.name.clone(),
            records.version.to_string(),
            records.level.to_string(),
            records.passes.join(", "),
            rank.to_string(),
            file,
        ]);
    }
    console::answer(&console::table(&rows))
}

fn find(name: &str, catalog: &Catalog) -> Result<Arc<Library>, Error> {
    if !dynpass_engine::plugins::is_valid_name(name) {
        return Library::open(Path::new(name)).map(Arc::new);
    }
    let first = |is_wanted: &dyn Fn(&Library) -> bool| {
        let found = catalog.entries.iter().filter(|(_, library)| is_wanted(library));
        found
            .min_by_key(|(rank, library)| (rank, std::cmp::Reverse(&library.records.version)))
            .map(|(_, library)| library.clone())
    };
    first(&|library| library.records.name == name)
        .or_else(|| first(&|library| library.provides(name)))
        .ok_or_else(|| {
            Error::usage(nearest(
                "plugin",
                name,
                catalog.entries.iter().map(|(_, library)| &library.records.name),
            ))
        })
}

fn info(library: &Library) -> Outcome {
    let plugin = library.load_noted(0)?;
    let file = library.path().map_or("standard".to_owned(), |path| path.display().to_string());
    let mut text = format!("{} (ABI level {}, {file})\n", library.title(), library.records.level);
    if !plugin.dialects.is_empty() {
        writeln!(text, "dialect files: {}", plugin.dialects.len())?;
    }
    plugin.passes.iter().try_for_each(|pass| describe(pass, &mut text))?;
    console::answer(&text)
}

fn describe(pass: &PassInfo, text: &mut String) -> std::fmt::Result {
    writeln!(text, "\npass {}", pass.name)?;
    pass.description.lines().try_for_each(|line| writeln!(text, "{}", format!("  {line}").trim_end()))?;
    writeln!(
        text,
        "  phases: {}{}",
        pass.phases().join(", "),
        if pass.is_read_only() { " (changes nothing)" } else { "" }
    )?;
    for (relation, others) in [("after", &pass.after), ("before", &pass.before)]
        .into_iter()
        .filter(|(_, others)| !others.is_empty())
    {
        writeln!(text, "  {relation}: {}", others.join(", "))?;
    }
    for option in &pass.options {
        let default = option.default.as_ref().map_or("unset".to_owned(), |default| format!("`{default}`"));
        writeln!(text, "  option {}: {}; {default} by default", option.name, option.kind)?;
        option.help.lines().try_for_each(|line| writeln!(text, "{}", format!("      {line}").trim_end()))?;
    }
    Ok(())
}
