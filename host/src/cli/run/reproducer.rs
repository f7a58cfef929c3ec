//! A folder that holds all that a faulted run used, and the command that replays it.

use std::fs;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use dynpass_engine::text;

use super::Run;

const PIPELINE: &str = "pipeline.toml";

/// Writes the folder, and returns the command.
pub fn write(run: &Run, input: usize) -> anyhow::Result<String> {
    let folder = tempfile::Builder::new().prefix("dynpass-reproducer-").tempdir()?;
    let source = run.inputs.get(input).filter(|input| input.is_at_hand()).and_then(|input| input.read().ok());
    let extension = source.as_ref().map_or("mlir", |source| text::extension(text::format_of(source)));
    let input_name = Path::new("input").with_extension(extension);
    fs::write(folder.path().join(&input_name), source.map(|source| source.bytes).unwrap_or_default())?;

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
    fs::write(folder.path().join(PIPELINE), run.pipeline.to_toml(&dialects, numbered))?;

    let mut flags = Vec::from_iter(run.options.split_input_file.then(|| "--split-input-file".to_owned()));
    flags.extend(run.options.threads.map(|threads| format!("--threads={threads}")));
    flags.extend(run.options.timeout.map(|timeout| format!("--timeout={}", timeout.as_secs_f64())));
    let arguments = |folder: &Path| {
        let [input, pipeline] = [&input_name, Path::new(PIPELINE)].map(|name| quoted(&folder.join(name)));
        [&["run".to_owned(), input, "-p".to_owned(), pipeline], &flags[..]].concat().join(" ")
    };
    // The folder may be sent to someone who has not seen the command, and its flags may matter.
    let script = format!(
        "#!/bin/sh
cd \"$(dirname \"$0\")\" && exec \"${{DYNPASS:-dynpass}}\" {} \"$@\"
",
        arguments(Path::new(""))
    );
    let mut file =
        fs::File::options().write(true).create_new(true).mode(0o777).open(folder.path().join("replay"))?;
    file.write_all(script.as_bytes())?;
    Ok(format!("{} {}", quoted(&std::env::current_exe()?), arguments(&folder.keep())))
}

/// A path as a shell reads it back.
fn quoted(path: &Path) -> String {
    let word = path.to_string_lossy();
    let is_plain = word.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-=".contains(letter));
    if is_plain { word.into_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
