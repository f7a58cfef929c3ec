//! Writing to standard output and standard error.

use std::io::{self, Write};
use std::sync::OnceLock;

use dynpass_engine::{Error, ErrorKind, headline};
use indicatif::{ProgressBar, ProgressStyle};

/// The exit code of a command that has done its work, or has already said why not.
pub type Outcome = anyhow::Result<u8>;

static PROGRESS: OnceLock<ProgressBar> = OnceLock::new();

/// Shows the process's one progress bar, if standard error is a terminal.
pub fn progress(total: usize) -> &'static ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    PROGRESS.get_or_init(|| ProgressBar::new(total as u64).with_style(style))
}

/// Writes to standard error, in colour where that is wanted. If it is closed there is nobody to tell.
pub fn say(text: &str) {
    let write = || {
        let mut stream = anstream::stderr().lock();
        let plain = matches!(stream.current_choice(), anstream::ColorChoice::Never)
            .then(|| anstream::adapter::strip_str(text).to_string());
        // One write, so that the messages of parallel inputs, and of parallel builds, stay whole.
        stream.write_all(plain.as_deref().unwrap_or(text).as_bytes()).ok();
    };
    match PROGRESS.get() {
        _ if text.is_empty() => {}
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// Writes a warning that has no place in a file.
pub fn warn(message: &str) {
    say(&headline("dynpass", "warning", message));
}

/// Writes a note that has no place in a file.
pub fn note(message: &str) {
    say(&headline("dynpass", "note", message));
}

/// Writes a command's answer to standard output.
pub fn answer(text: &str) -> Outcome {
    super::output::Destination::Standard.write(|out| out.write_all(text.as_bytes()))?;
    Ok(0)
}

/// Lines up rows in columns.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("{cell:width$}  "))
            .collect::<String>()
            .trim_end()
            .to_owned()
            + "\n"
    };
    rows.iter().map(line).collect()
}

/// Reports a command's error, if it has one, and returns its exit code.
pub fn conclude(outcome: Outcome) -> u8 {
    outcome.unwrap_or_else(|error| match error.downcast_ref::<Error>() {
        Some(known) => {
            say(&known.render());
            known.kind as u8
        }
        None if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            0
        }
        None => {
            say(&headline("dynpass", "error", &format!("{error:#}")));
            ErrorKind::Input as u8
        }
    })
}
