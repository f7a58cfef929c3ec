//! Lists the standard dialect files, so that adding a file is all that it takes to ship it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("../../dialects");
    println!("cargo::rerun-if-changed=../../dialects");
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".toml").map(str::to_owned));
    }
    names.sort();
    let entry = |name| {
        format!(
            "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/../../dialects/{name}.toml\"))),\n"
        )
    };
    let output = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("standard.rs");
    fs::write(output, format!("&[\n{}]", names.iter().map(entry).collect::<String>()))
}
