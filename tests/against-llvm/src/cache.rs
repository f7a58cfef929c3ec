//! Answers of slow tools, kept on disk under a hash of the question.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::{Ending, Output};

const SIGKILL: i32 = 9;

pub(crate) struct Cache {
    pub directory: PathBuf,
    /// Part of every question, so that another build of LLVM is asked afresh.
    pub version: String,
}

impl Cache {
    pub fn answer(&self, question: &[&str], ask: impl FnOnce() -> Result<Output>) -> Result<Output> {
        let mut hash = Sha256::new_with_prefix(&self.version);
        for part in question {
            hash.update(part.len().to_le_bytes());
            hash.update(part);
        }
        let path = self.directory.join(format!("{:x}", hash.finalize()));
        if let Some(output) = std::fs::read_to_string(&path).ok().as_deref().and_then(decode) {
            return Ok(output);
        }
        let output = ask()?;
        // These two endings say more about the machine than about the question.
        if !matches!(output.ending, Ending::Stalled | Ending::Signal(SIGKILL)) {
            let mut file = tempfile::NamedTempFile::new_in(&self.directory)?;
            let Output { ending, stdout, stderr } = &output;
            write!(file, "{ending}\n{}\n{stdout}{stderr}", stdout.len())?;
            file.persist(path)?;
        }
        Ok(output)
    }
}

fn decode(entry: &str) -> Option<Output> {
    let (ending, rest) = entry.split_once('\n')?;
    let (length, rest) = rest.split_once('\n')?;
    let (stdout, stderr) = rest.split_at_checked(length.parse().ok()?)?;
    let ending = match ending.split_once(' ')? {
        ("exit", status) => Ending::Exit(status.parse().ok()?),
        ("signal", signal) => Ending::Signal(signal.parse().ok()?),
        _ => (ending == Ending::OutOfTime.to_string()).then_some(Ending::OutOfTime)?,
    };
    Some(Output { ending, stdout: stdout.to_owned(), stderr: stderr.to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lasting_answers_to_the_same_question_come_back() {
        let directory = tempfile::tempdir().unwrap();
        let cache = Cache { directory: directory.path().to_owned(), version: "22".into() };
        let output = |ending| Output { ending, stdout: "a\nb".into(), stderr: "c".into() };
        let ask = |question: &[&str], ending| cache.answer(question, || Ok(output(ending))).unwrap();
        ask(&["ab", "c"], Ending::OutOfTime);
        assert_eq!(ask(&["ab", "c"], Ending::Exit(0)), output(Ending::OutOfTime));
        assert_eq!(ask(&["a", "bc"], Ending::Stalled), output(Ending::Stalled));
        assert_eq!(ask(&["a", "bc"], Ending::Exit(1)), output(Ending::Exit(1)));
    }
}
