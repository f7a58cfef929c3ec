//! The warnings of memfree.

use std::collections::BTreeSet;

use crate::trial::{Judged, Stop, Trial, excuse};

/// The line and text of each warning about a freed operand.
fn warnings(stderr: &str) -> BTreeSet<(usize, &str)> {
    fn warning(line: &str) -> Option<(usize, &str)> {
        let (place, message) = line.split_once(": warning: ")?;
        let line = place.rsplit(':').nth(1)?.parse().ok()?;
        message.contains("after free").then_some((line, message))
    }
    stderr.lines().filter_map(warning).collect()
}

fn list<'a>(warnings: impl Iterator<Item = &'a (usize, &'a str)>) -> Option<String> {
    let texts: Vec<_> = warnings.map(|(line, message)| format!("line {line}: {message}")).collect();
    (!texts.is_empty()).then(|| texts.join("; "))
}

/// The input's `expected-warning` and `expected-note` comments hold.
pub fn as_expected(trial: &mut Trial) -> Judged {
    trial.run_passes("memfree", &["--verify-diagnostics"]).map(drop)
}

/// We give each warning that MLIR gives. Further ones are noted, as no tool can judge them.
pub fn all_of_mlirs(trial: &mut Trial) -> Judged {
    let ours = trial.run_passes("memfree", &[]);
    let theirs = trial.normal_form(&trial.sample.text, &["--transform-dialect-check-uses"])?;
    if !theirs.succeeded() {
        return Err(excuse(ours, &format!("LLVM fails on it: {}", theirs.summary())));
    }
    let theirs = warnings(&theirs.stderr);
    if ours.is_err() && (theirs.is_empty() || trial.sample.uses_test_operations()) {
        return Err(excuse(ours, "we refuse it, and it has test operations or no warning"));
    }
    let ours = ours?;
    let ours = warnings(&ours.stderr);
    trial.note = list(ours.difference(&theirs)).map(|extra| format!("only we warn at {extra}"));
    list(theirs.difference(&ours))
        .map_or(Ok(()), |lost| Err(Stop::Miss(format!("only MLIR warns at {lost}"))))
}

/// A correct program draws no warning.
pub fn none(trial: &mut Trial) -> Judged {
    trial.normal_input(&[])?;
    let ours = trial.run_passes("memfree", &[])?;
    list(warnings(&ours.stderr).iter())
        .map_or(Ok(()), |all| Err(Stop::Fault(format!("false warning at {all}"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warnings_are_known_by_line_and_text() {
        let message = "operand #0 may be used after free";
        let stderr = format!("<stdin>:12:3: warning: {message}\n  x\n<stdin>:4:1: note: freed here\n");
        assert_eq!(warnings(&stderr), BTreeSet::from([(12, message)]));
    }
}
