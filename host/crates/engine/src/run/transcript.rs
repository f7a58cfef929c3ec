//! The observer that keeps what passes said, counted and took.

use std::collections::BTreeMap;
use std::time::Duration;

use dynpass_ir::{Diagnostic, Module};
use rustc_hash::FxHashSet;

use super::{Halt, Observer, PassRun, PlannedPass};

/// The sums over all runs of one mention of a pass.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// How often it ran.
    pub runs: usize,
    /// How long it took.
    pub time: Duration,
    /// How long verifying its changes took.
    pub verify_time: Duration,
    /// Its counters.
    pub counters: BTreeMap<String, u64>,
}

/// A diagnostic, with who gave it.
#[derive(Clone, Debug)]
pub struct Message {
    /// The index of the pass in the pipeline; `None` for the reader or the verifier.
    pub pass: Option<usize>,
    /// The function that the pass was working on.
    pub function: Option<String>,
    /// What it says.
    pub diagnostic: Diagnostic,
}

impl From<Diagnostic> for Message {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { pass: None, function: None, diagnostic }
    }
}

/// What the passes of a run said, counted and took.
#[derive(Debug, Default)]
pub struct Transcript {
    /// Their messages, in order. A pass in a repeated group does not say the same thing twice.
    pub messages: Vec<Message>,
    /// The sums for each pass that ran, by its index in the pipeline.
    pub totals: BTreeMap<usize, Totals>,
    said: FxHashSet<(usize, Option<u32>, String)>,
}

impl Observer for Transcript {
    fn after(&mut self, pass: PlannedPass, module: &Module, run: &PassRun) -> Result<(), Halt> {
        let key = |diagnostic: &Diagnostic| (pass.index, diagnostic.position, diagnostic.message.clone());
        for (function, diagnostic) in
            run.diagnostics.iter().filter(|(_, diagnostic)| !self.said.contains(&key(diagnostic)))
        {
            let function = function.and_then(|op| module.top().symbol_name(op)).map(|name| name.to_string());
            self.messages.push(Message { pass: Some(pass.index), function, diagnostic: diagnostic.clone() });
        }
        self.said.extend(run.diagnostics.iter().map(|(_, diagnostic)| key(diagnostic)));

        let totals = self.totals.entry(pass.index).or_default();
        totals.runs += 1;
        totals.time += run.time;
        totals.verify_time += run.verify_time;
        for (_, name, amount) in &run.counters {
            match totals.counters.get_mut(name) {
                Some(total) => *total = total.saturating_add(*amount),
                None => drop(totals.counters.insert(name.clone(), *amount)),
            }
        }
        Ok(())
    }
}
