//! `run --validate`: after each pass, test that what it changed still behaves the same.

use std::collections::BTreeMap;

use dynpass_engine::{Error, Halt, Observer, PassRun, PlannedPass, Source};
use dynpass_exec::{Settings, Verdict};
use dynpass_ir::Module;

use crate::cli::console;

/// What the message says of a pass that fails validation.
pub const MISMATCH: &str = "changed what the program does";

pub struct Validator<'a> {
    source: &'a Source,
    /// The module as the last pass left it.
    before: Option<Module>,
    /// The reason for each changed function that could not be run.
    unchecked: BTreeMap<String, String>,
}

impl<'a> Validator<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, before: None, unchecked: BTreeMap::new() }
    }

    pub fn tell_what_was_not_checked(&self) {
        let lines: String =
            self.unchecked.iter().map(|(name, reason)| format!("\n  @{name}: {reason}")).collect();
        if !lines.is_empty() {
            console::note(&format!(
                "in {}, passes changed functions that could not be validated:{lines}",
                self.source.name
            ));
        }
    }
}

impl Observer for Validator<'_> {
    fn before(&mut self, _: PlannedPass, module: &Module) -> Result<bool, Halt> {
        self.before.get_or_insert_with(|| module.clone());
        Ok(true)
    }

    fn after(&mut self, pass: PlannedPass, module: &Module, run: &PassRun) -> Result<(), Halt> {
        // After an error diagnostic the module need not be valid, and the run ends anyway.
        let is_rejected =
            run.diagnostics.iter().any(|(_, diagnostic)| diagnostic.severity == dynpass_ir::Severity::Error);
        let Some(before) = self.before.take_if(|_| !run.changed.is_empty() && !is_rejected) else {
            return Ok(());
        };
        // A change at the top level, such as to a global, may affect any function.
        let only = run.changed.iter().map(|&op| Some(module.top().symbol_name(op?)?.to_string())).collect();
        let settings =
            Settings { alias_arguments: !pass.assumes_distinct_arguments, only, ..Settings::default() };
        let is_changed = |name: &str| {
            run.changed
                .iter()
                .any(|op| op.and_then(|op| module.top().symbol_name(op)).is_some_and(|own| own == name))
        };
        let mut differences = Vec::new();
        for (name, verdict) in dynpass_exec::validate(&before, module, &settings) {
            match verdict {
                Verdict::Same { .. } => {}
                Verdict::Different(difference) => differences.push((name, difference)),
                Verdict::NotChecked(reason) => self.unchecked.extend(
                    (settings.only.is_some() || is_changed(&name)).then(|| (name, reason.to_string())),
                ),
            }
        }
        // The callers of a wrong function differ too.
        let Some((name, difference)) =
            differences.iter().find(|(name, _)| is_changed(name)).or(differences.first())
        else {
            return Ok(());
        };
        Err(Halt::Error(Error::input(
            pass.step.blame(Some(name), format_args!("{MISMATCH} ({}):\n{difference}", self.source.name)),
        )))
    }
}
