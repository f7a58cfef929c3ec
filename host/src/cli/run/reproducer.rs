//! A folder that holds all that a faulted run used, and the command that replays it.

use std::fs;
use std::path::Path;

use dynpass_engine::text;

use super::Run;

/// Writes the folder, and returns the command.
pub fn write(run: &Run, input: usize) -> anyhow::Result<String> {
    let folder = tempfile::Builder::new().prefix("dynpass-reproducer-").tempdir()?;
    let source = run.inputs.get(input).filter(|input| input.is_at_hand()).and_then(|input| input.read().ok());
    let input_path = folder
        .path()
        .join("input")
        .with_extension(source.as_ref().map_or("mlir", |source| text::extension(text::format_of(source))));
    fs::write(&input_path, source.map(|source| source.bytes).unwrap_or_default())?;

    let numbered =
        |number: usize, path: &Path| format!("{number}-{}", path.file_name().unwrap_or_default().display());
    for (number, library) in run.pipeline.libraries().into_iter().enumerate() {
        library.path().map(|path| fs::copy(path, folder.path().join(numbered(number, path)))).transpose()?;
    }
    let mut dialects = Vec::new();
    for (number, path) in run
        .options
        .dialects
        .dialects
        .iter()
        .chain(run.pipeline.dialects.iter().map(|path| &path.value))
        .enumerate()
    {
        dialects.push(numbered(number, path));
        fs::copy(path, folder.path().join(numbered(number, path)))?;
    }
    let pipeline_path = folder.path().join("pipeline.toml");
    fs::write(&pipeline_path, run.pipeline.to_toml(&dialects, numbered))?;

    let shown = |path: &Path| path.display().to_string();
    let mut words = vec![
        shown(&std::env::current_exe()?),
        "run".to_owned(),
        shown(&input_path),
        "-p".to_owned(),
        shown(&pipeline_path),
    ];
    words.extend(run.options.split_input_file.then(|| "--split-input-file".to_owned()));
    words.extend(run.options.threads.map(|threads| format!("--threads={threads}")));
    words.extend(run.options.timeout.map(|timeout| format!("--timeout={}", timeout.as_secs_f64())));
    drop(folder.keep());
    Ok(words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "))
}

/// A word as a shell reads it back.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-=".contains(letter));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
