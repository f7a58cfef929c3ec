//! Looking inside a run: printing around passes, leaving some out, and choosing remarks.

use clap::Args;
use dynpass_engine::{
    Error, Halt, Job, Message, Observer, PassRun, Pipeline, PlannedPass, Source, nearest, text,
};
use dynpass_ir::{Format, Module, Severity};
use regex_lite::Regex;

use super::Run;
use crate::cli::console;

/// Stands for every pass in a list of passes.
pub const ALL: &str = "all";

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Looking inside")]
pub struct InspectFlags {
    /// Print the module before these passes, or `all`
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    pub print_before: Vec<String>,
    /// Print the module after these passes, or `all`
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    pub print_after: Vec<String>,
    /// Print the module after each pass that changes it
    #[arg(long)]
    pub print_changed: bool,
    /// Print what these passes, or `all`, change, as a diff
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    pub print_diff: Vec<String>,
    /// Do not run these passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    pub disable: Vec<String>,
    /// Run only the first N pass runs, and name each: bisect with this
    #[arg(long, value_name = "N")]
    pub stop_after: Option<u64>,
    /// Show what passes did; only those whose names match, if a pattern is given
    #[arg(long, value_name = "REGEX", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub remarks: Option<Regex>,
    /// Show what passes did not do, and why; likewise
    #[arg(long, value_name = "REGEX", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub remarks_missed: Option<Regex>,
    /// Show only those remarks whose text or function matches
    #[arg(long, value_name = "REGEX")]
    pub remarks_filter: Option<Regex>,
}

impl InspectFlags {
    /// Refuses a pass that the pipeline does not have.
    pub fn check(&self, pipeline: &Pipeline) -> Result<(), Error> {
        let known = || pipeline.passes.iter().map(|pass| pass.name.value.as_str()).chain([ALL]);
        let mut named =
            [&self.print_before, &self.print_after, &self.print_diff, &self.disable].into_iter().flatten();
        named.find(|name| known().all(|known| known != *name)).map_or(Ok(()), |name| {
            Err(Error::usage(format!("in this pipeline: {}", nearest("pass", name, known()))))
        })
    }

    /// What to ask of the passes. A report takes all that they have to say.
    pub fn job(&self, input: usize, is_recorded: bool) -> Job {
        let (wants_remarks, wants_missed) =
            (is_recorded || self.remarks.is_some(), is_recorded || self.remarks_missed.is_some());
        Job { input, wants_remarks, wants_missed, wants_graphs: is_recorded }
    }

    /// Whether a message goes to the terminal.
    pub fn shows(&self, Message { pass, function, diagnostic }: &Message, pipeline: &Pipeline) -> bool {
        let passes = match diagnostic.severity {
            Severity::Error | Severity::Warning => return true,
            Severity::Remark => &self.remarks,
            Severity::Missed => &self.remarks_missed,
        };
        passes
            .as_ref()
            .zip(*pass)
            .is_some_and(|(passes, pass)| passes.is_match(&pipeline.passes[pass].name.value))
            && self.remarks_filter.as_ref().is_none_or(|filter| {
                function.iter().chain([&diagnostic.message]).any(|text| filter.is_match(text))
            })
    }
}

fn lists(names: &[String], pass: PlannedPass) -> bool {
    names.iter().any(|name| name == ALL || *name == pass.info.name)
}

/// Does what the flags ask, on one input.
pub struct Inspector<'a> {
    run: &'a Run,
    source: &'a Source,
    is_silent: bool,
    /// How many pass runs have been reached.
    count: u64,
    /// The text before the present pass, if a diff is wanted.
    before: Option<String>,
}

impl<'a> Inspector<'a> {
    pub fn new(run: &'a Run, source: &'a Source, is_silent: bool) -> Self {
        Self { run, source, is_silent, count: 0, before: None }
    }

    fn say(&self, text: &str) {
        if !self.is_silent {
            console::say(text);
        }
    }

    fn text(&self, module: &Module) -> String {
        let mut bytes = Vec::new();
        text::print(module, &self.run.options.printing(self.source), &mut bytes).ok();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Prints under the heading that the format's own tool uses.
    fn dump(&self, when: &str, pass: PlannedPass, module: &Module, text: &str) {
        let name = &pass.info.name;
        self.say(&match module.format {
            Format::Mlir => format!("// -----// IR Dump {when} {name} ({name}) //----- //\n{text}"),
            Format::Llvm => format!("; *** IR Dump {when} {name} on [module] ***\n{text}"),
        });
    }
}

impl Observer for Inspector<'_> {
    fn before(&mut self, pass: PlannedPass, module: &Module) -> Result<bool, Halt> {
        let flags = &self.run.options.inspect;
        if lists(&flags.disable, pass) {
            return Ok(false);
        }
        self.count += 1;
        if let Some(limit) = flags.stop_after {
            let verb = if self.count <= limit { "running" } else { "NOT running" };
            self.say(&format!(
                "BISECT: {verb} pass ({}) {} on {}\n",
                self.count, pass.info.name, self.source.name
            ));
            if self.count > limit {
                return Ok(false);
            }
        }
        if lists(&flags.print_before, pass) {
            self.dump("Before", pass, module, &self.text(module));
        }
        self.before = lists(&flags.print_diff, pass).then(|| self.text(module));
        Ok(true)
    }

    fn after(&mut self, pass: PlannedPass, module: &Module, run: &PassRun) -> Result<(), Halt> {
        let (flags, is_changed) = (&self.run.options.inspect, !run.changed.is_empty());
        if lists(&flags.print_after, pass) || flags.print_changed && is_changed {
            self.dump("After", pass, module, &self.text(module));
        }
        if let Some(before) = self.before.take().filter(|_| is_changed) {
            let (after, name) = (self.text(module), &pass.info.name);
            let difference = similar::TextDiff::configure()
                .algorithm(similar::Algorithm::Patience)
                .diff_lines(&before, &after);
            self.say(
                &difference
                    .unified_diff()
                    .header(&format!("before {name}"), &format!("after {name}"))
                    .to_string(),
            );
        }
        Ok(())
    }
}
