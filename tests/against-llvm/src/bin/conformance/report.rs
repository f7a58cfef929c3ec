//! The figure of a check, and the commands that show its failures.

use std::path::Path;

use anyhow::{Context, Result};

use crate::checks::Check;
use crate::trial::{Finding, Invocation, Stop};

/// How many findings of one check are listed without `--verbose`.
const LISTED: usize = 20;

pub struct Report<'a> {
    pub check: &'a Check,
    pub findings: Vec<Finding>,
}

impl Report<'_> {
    fn count(&self, counts: fn(&Option<Stop>) -> bool) -> usize {
        self.findings.iter().filter(|finding| counts(&finding.stop)).count()
    }

    /// How many inputs passed, were judged, and showed a fault.
    fn figures(&self) -> [usize; 3] {
        [
            self.count(Option::is_none),
            self.count(|stop| !matches!(stop, Some(Stop::Excluded(_)))),
            self.count(|stop| matches!(stop, Some(Stop::Fault(_)))),
        ]
    }

    /// A check that judged nothing has not passed.
    pub fn passed(&self) -> bool {
        let [passed, judged, faults] = self.figures();
        judged > 0 && faults == 0 && passed * 100 >= judged * self.check.percent
    }

    pub fn headline(&self) -> String {
        let Check { name, percent, .. } = self.check;
        let [passed, judged, faults] = self.figures();
        let verdict = if self.passed() { "ok" } else { "FAIL" };
        let share = (passed * 1000 / judged.max(1)) as f64 / 10.0;
        let mut line = format!("{verdict:5} {name:30} {passed} of {judged} ({share:.1}%), needs {percent}%");
        for (count, what) in [(faults, "wrong or crashed"), (self.findings.len() - judged, "excluded")] {
            if count > 0 {
                line += &format!("; {count} {what}");
            }
        }
        line
    }

    /// Lists faults first, and writes the input of each listed finding below `keep`.
    pub fn print_details(&self, dynpass: &Path, keep: &Path, verbose: bool) -> Result<()> {
        let mut details = Vec::new();
        for finding in &self.findings {
            details.push(match (&finding.stop, &finding.note) {
                (Some(Stop::Fault(reason)), _) => (0, "fault", reason, finding),
                (Some(Stop::Miss(reason)), _) => (1, "miss", reason, finding),
                (None, Some(note)) => (2, "note", note, finding),
                (Some(Stop::Excluded(reason)), _) if verbose => (3, "excluded", reason, finding),
                _ => continue,
            });
        }
        details.sort_by_key(|(rank, ..)| *rank);
        let listed = if verbose { details.len() } else { details.len().min(LISTED) };
        for (_, kind, reason, finding) in &details[..listed] {
            println!("      {kind}: {}: {reason}", finding.name);
            if let Some(invocation) = &finding.last {
                println!(
                    "        {}",
                    command(dynpass, &keep.join(self.check.name), &finding.name, invocation)?
                );
            }
        }
        if listed < details.len() {
            println!("      and {} more, which --verbose lists", details.len() - listed);
        }
        Ok(())
    }
}

fn command(dynpass: &Path, directory: &Path, name: &str, invocation: &Invocation) -> Result<String> {
    let Invocation { subcommand, input, extension, options } = invocation;
    let stem = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let path = directory.join(format!("{stem}.{extension}"));
    std::fs::create_dir_all(directory)
        .and_then(|()| std::fs::write(&path, input))
        .with_context(|| format!("cannot write {}", path.display()))?;
    let (dynpass, path) = (dynpass.to_string_lossy(), path.to_string_lossy());
    Ok(shlex::try_join(
        [&*dynpass, subcommand, &*path].into_iter().chain(options.iter().map(String::as_str)),
    )?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::CHECKS;

    fn passes(passed: usize, stops: Vec<Stop>) -> bool {
        let check = CHECKS.iter().find(|check| check.percent == 80).unwrap();
        let stops = (0..passed).map(|_| None).chain(stops.into_iter().map(Some));
        let findings = stops.map(|stop| Finding { name: String::new(), stop, note: None, last: None });
        Report { check, findings: findings.collect() }.passed()
    }

    #[test]
    fn a_threshold_allows_misses_but_no_fault_and_no_empty_check() {
        assert!(passes(4, vec![Stop::Miss(String::new()), Stop::Excluded(String::new())]));
        assert!(!passes(3, vec![Stop::Miss(String::new())]));
        assert!(!passes(99, vec![Stop::Fault(String::new())]));
        assert!(!passes(0, vec![Stop::Excluded(String::new())]));
    }
}
