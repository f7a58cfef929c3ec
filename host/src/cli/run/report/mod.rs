//! `--report`: what happened to each input, as a page, as JSON or as SARIF. `host/schemas/report.json` describes
//! the JSON, which the page also holds.

mod record;
mod sarif;

use std::collections::BTreeMap;
use std::path::Path;

use dynpass_engine::{Message, Pipeline, Source};
use dynpass_ir::Severity;
use serde::Serialize;

pub use self::record::Recorder;
use crate::cli::output::Destination;

const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Html,
    Json,
    Sarif,
}

/// A report to write.
#[derive(Clone)]
pub struct Target {
    kind: Kind,
    destination: Destination,
}

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    dynpass: &'static str,
    inputs: &'a [InputReport],
}

#[derive(Serialize)]
pub struct InputReport {
    pub name: String,
    pub exit_code: u8,
    pub diagnostics: Vec<Said>,
    /// Each run of a pass, in order.
    pub steps: Vec<Step>,
    pub functions: Vec<History>,
}

#[derive(Serialize)]
pub struct Said {
    severity: &'static str,
    pass: Option<String>,
    function: Option<String>,
    #[serde(flatten)]
    text: Located,
    notes: Vec<Located>,
}

#[derive(Serialize)]
struct Located {
    message: String,
    line: Option<usize>,
    column: Option<usize>,
}

#[derive(Serialize)]
pub struct Step {
    pass: String,
    plugin: String,
    seconds: f64,
    counters: BTreeMap<String, u64>,
}

/// A function, or the top level, through the pipeline.
#[derive(Serialize)]
pub struct History {
    /// `None` for the top level.
    name: Option<String>,
    /// `None` if a pass made it.
    initial: Option<Version>,
    visits: Vec<Visit>,
}

#[derive(Serialize)]
struct Version {
    text: String,
    /// Its control-flow graph in DOT, if it has several blocks.
    cfg: Option<String>,
}

/// What one step did to one function.
#[derive(Default, Serialize)]
struct Visit {
    step: usize,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Version>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    erased: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    counters: BTreeMap<String, u64>,
    /// In DOT, by title.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    graphs: Vec<(String, String)>,
}

impl InputReport {
    pub fn new(name: String) -> Self {
        Self { name, exit_code: 0, diagnostics: Vec::new(), steps: Vec::new(), functions: Vec::new() }
    }

    pub fn add_messages(&mut self, messages: &[Message], source: &Source, pipeline: &Pipeline) {
        let located = |position: Option<u32>, message: &String| {
            let (line, column) = position.map(|position| source.line_and_column(position)).unzip();
            Located { message: message.clone(), line, column }
        };
        self.diagnostics.extend(messages.iter().map(|Message { pass, function, diagnostic }| Said {
            severity: match diagnostic.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Remark => "remark",
                Severity::Missed => "missed",
            },
            pass: pass.map(|pass| pipeline.passes[pass].name.value.clone()),
            function: function.clone(),
            text: located(diagnostic.position, &diagnostic.message),
            notes: diagnostic.notes.iter().map(|note| located(note.position, &note.message)).collect(),
        }));
    }
}

impl Target {
    /// Reads the value of `--report`.
    pub fn parse(path: &str) -> Result<Self, String> {
        let kinds = [
            (".html", Kind::Html),
            (".htm", Kind::Html),
            (".sarif", Kind::Sarif),
            (".sarif.json", Kind::Sarif),
            (".json", Kind::Json),
        ];
        let (_, kind) = kinds
            .into_iter()
            .find(|(ending, _)| path.to_lowercase().ends_with(ending))
            .ok_or("the name must end in .html, .json or .sarif")?;
        Ok(Self { kind, destination: Destination::new(Some(Path::new(path))) })
    }

    /// Whether it holds each version of each function, rather than only diagnostics.
    pub fn follows_functions(&self) -> bool {
        self.kind != Kind::Sarif
    }

    pub fn write(&self, inputs: &[InputReport]) -> anyhow::Result<()> {
        let report = Report { schema: SCHEMA_VERSION, dynpass: env!("CARGO_PKG_VERSION"), inputs };
        self.destination.write(|out| match self.kind {
            Kind::Json => serde_json::to_writer_pretty(&mut *out, &report)
                .map_err(Into::into)
                .and_then(|()| writeln!(out)),
            Kind::Sarif => writeln!(out, "{:#}", sarif::log(inputs)),
            Kind::Html => {
                // Without a `<`, nothing in the data can end its element.
                let data = serde_json::to_string(&report)?.replace('<', "\\u003c");
                let (style, scripts) = (
                    include_str!("page.css"),
                    concat!(include_str!("diff.js"), include_str!("graph.js"), include_str!("page.js")),
                );
                write!(out, include_str!("page.html"), style = style, data = data, scripts = scripts)
            }
        })
    }
}
