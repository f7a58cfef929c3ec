//! `--depfile`: what each output depends on, as rules that Make and Ninja read.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use dynpass_engine::Error;

use super::files::Input;
use crate::cli::output::Destination;

/// One rule for each input, which also names the `shared` files.
pub fn rules(inputs: &[Input], shared: &[PathBuf]) -> Result<Vec<u8>, Error> {
    let mut text = Vec::new();
    for input in inputs {
        let Destination::Path(target) = &input.destination else {
            return Err(Error::usage("--depfile needs an output file"));
        };
        escape(target, &mut text)?;
        text.push(b':');
        for path in input.path.iter().chain(shared) {
            text.extend(b" \\\n  ");
            escape(path, &mut text)?;
        }
        text.push(b'\n');
    }
    Ok(text)
}

fn escape(path: &Path, text: &mut Vec<u8>) -> Result<(), Error> {
    let bytes = path.as_os_str().as_bytes();
    // To Make these start a recipe, an assignment or a second list, and Ninja knows no escape for them.
    if bytes.iter().any(|byte| byte.is_ascii_control() || b";=|".contains(byte)) || bytes.ends_with(b"\\") {
        return Err(Error::usage(format!("the path {path:?} cannot be written in a depfile")));
    }
    for (index, &byte) in bytes.iter().enumerate() {
        match byte {
            b' ' | b'#' | b':' => text.extend(std::iter::repeat_n(
                b'\\',
                1 + bytes[..index].iter().rev().take_while(|&&before| before == b'\\').count(),
            )),
            b'$' => text.push(b'$'),
            _ => {}
        }
        text.push(byte);
    }
    Ok(())
}
