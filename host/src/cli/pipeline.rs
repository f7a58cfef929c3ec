//! `dynpass pipeline`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use dynpass_engine::pipeline::{Group, Lock, OptionText, PassStep, Repeat, STANDARD, Step};
use dynpass_engine::plugins::{Rank, SearchPaths};
use dynpass_engine::{Catalog, Error, Pipeline, Plan};

use super::console::{self, Outcome};
use super::output::Destination;
use super::shared::{PipelineFlags, PluginFlags};
use super::supervised::Cast;

#[derive(Subcommand)]
pub enum Command {
    /// List the standard pipelines
    #[command(after_help = "Example:\n  dynpass pipeline list")]
    List,
    /// Check a pipeline's keys, plugins, passes, options and order, without any input
    #[command(after_help = "Example:\n  dynpass pipeline check pipeline.toml")]
    Check(Subject),
    /// Show the steps as they would run, which file provides each, and why
    #[command(after_help = "Example:\n  dynpass pipeline show default --plugin libmy_cse.so")]
    Show(Subject),
    /// Print the JSON Schema of pipeline files, for editors
    #[command(after_help = "Example:\n  dynpass pipeline schema > pipeline.schema.json")]
    Schema,
    /// Write FILE.lock, with the version and the SHA-256 of each plugin, for `run --locked`; none is loaded
    #[command(after_help = "Example:\n  dynpass pipeline lock pipeline.toml")]
    Lock {
        /// The pipeline file
        #[arg(value_name = "FILE.toml")]
        file: PathBuf,
        #[command(flatten)]
        plugins: PluginFlags,
    },
}

#[derive(Args)]
pub struct Subject {
    /// A standard pipeline, or a pipeline file [default: default]
    #[arg(value_name = "NAME|FILE.toml", conflicts_with_all = ["pipeline", "passes"])]
    name: Option<PathBuf>,
    #[command(flatten)]
    flags: PipelineFlags,
    #[command(flatten)]
    plugins: PluginFlags,
}

pub fn main(command: Command) -> Outcome {
    match command {
        Command::List => list(),
        Command::Schema => console::answer(include_str!("../../schemas/pipeline.json")),
        Command::Lock { file, plugins } => lock(&file, &plugins.catalog()?),
        Command::Check(subject) => subject.load(|plan, _| {
            let count = plan.pipeline().passes.len();
            console::answer(&format!("ok: {count} pass{}\n", if count == 1 { "" } else { "es" }))
        }),
        Command::Show(subject) => subject.load(|plan, catalog| {
            let (pipeline, mut rows) = (plan.pipeline(), Vec::new());
            show(pipeline, &Step::Group(pipeline.root.clone()), catalog, 0, &mut rows);
            let heading = pipeline.description.lines().map(|line| format!("# {line}\n")).collect::<String>();
            console::answer(&(heading + &console::table(&rows)))
        }),
    }
}

impl Subject {
    fn load(self, then: impl FnOnce(&Plan, &Catalog) -> Outcome) -> Outcome {
        let catalog = self.plugins.catalog()?;
        let pipeline =
            PipelineFlags { pipeline: self.name.or(self.flags.pipeline), ..self.flags }.resolve(&catalog)?;
        Cast { libraries: pipeline.libraries(), passes: &pipeline.passes }
            .supervise(|| then(&Plan::new(pipeline.clone(), &[])?, &catalog))
    }
}

fn list() -> Outcome {
    let catalog = Catalog::discover(&SearchPaths::default(), dynpass::STANDARD_PLUGINS)?;
    let rows = STANDARD.iter().map(|(name, _)| {
        Ok(vec![(*name).to_owned(), Pipeline::open(Path::new(name), &catalog)?.description])
    });
    console::answer(&console::table(&rows.collect::<anyhow::Result<Vec<_>>>()?))
}

fn lock(file: &Path, catalog: &Catalog) -> Outcome {
    let (pipeline, path) = (Pipeline::open(file, catalog)?, Lock::path_for(file));
    if pipeline.files.is_empty() || path == file {
        return Err(Error::usage(format!(
            "only a file such as pipeline.toml can be locked, not `{}`",
            file.display()
        ))
        .into());
    }
    let lock = Lock::of(&pipeline, &Lock::open(&path).unwrap_or_default())?;
    Destination::new(Some(&path)).write(|out| write!(out, "{lock}"))?;
    console::answer(&format!("{}\n", path.display()))
}

fn show(pipeline: &Pipeline, step: &Step, catalog: &Catalog, depth: usize, rows: &mut Vec<Vec<String>>) {
    let indent = "  ".repeat(depth);
    match step {
        Step::Pass(index) => {
            let pass = &pipeline.passes[*index];
            rows.push(vec![indent + &spelling(pass), pass.library.title(), provenance(pass, catalog)]);
        }
        Step::Group(group) => {
            let heading = heading(group);
            let depth = depth + usize::from(heading.is_some());
            rows.extend(heading.map(|heading| vec![indent + &heading]));
            group.steps.iter().for_each(|step| show(pipeline, step, catalog, depth, rows));
        }
    }
}

fn heading(group: &Group) -> Option<String> {
    let repeat = match group.repeat {
        Repeat::Times(1) => None,
        Repeat::Times(times) => Some(format!("{times} times")),
        Repeat::Fixpoint(_) => Some("to a fixpoint".to_owned()),
    };
    let parts: Vec<String> =
        group.pipeline.iter().map(|name| format!("pipeline {name}")).chain(repeat).collect();
    (!parts.is_empty()).then(|| parts.join(", ") + ":")
}

fn spelling(pass: &PassStep) -> String {
    let options = pass.options.iter().map(|(name, value)| match &value.value {
        OptionText::Toml(value) => format!("{}={value}", name.value),
        OptionText::Word(word) => format!("{}={word}", name.value),
    });
    let mut text = pass.name.value.clone();
    if !pass.options.is_empty() {
        text += &format!("{{{}}}", options.collect::<Vec<_>>().join(","));
    }
    text.extend(pass.selection.0.iter().map(|patterns| format!(" only {}", patterns.join("|"))));
    text + if pass.is_skipped_on_fault { " (skipped on a fault)" } else { "" }
}

/// Which file provides a pass, why that one, and which others it displaces.
fn provenance(pass: &PassStep, catalog: &Catalog) -> String {
    let file = pass.library.path().map_or("built in".to_owned(), |path| path.display().to_string());
    let reason = match pass.rank {
        Rank::Flag => "given with --plugin",
        Rank::Pipeline => "named in the pipeline's [plugins]",
        Rank::Directory => "found through --plugin-dir",
        Rank::Environment => "found through DYNPASS_PLUGIN_PATH",
        Rank::Installed => "installed",
        Rank::Standard => "standard",
    };
    let rivals = catalog
        .entries
        .iter()
        .filter(|(_, other)| other.provides(&pass.name.value) && other.path() != pass.library.path());
    let rivals: Vec<String> = rivals.map(|(rank, other)| format!("{} ({rank})", other.title())).collect();
    format!(
        "{file}: {reason}{}",
        if rivals.is_empty() { String::new() } else { format!("; preferred to {}", rivals.join(", ")) }
    )
}
