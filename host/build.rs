//! Builds the standard plugins and the compilers' shim as shared libraries, for the host to embed, and lists the
//! SDK's files for `dynpass plugin new`.
//!
//! Build dependencies would be simpler, but they are compiled for the machine that builds, not for `--target`.

use std::env::{var, var_os};
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    let workspace = Path::new(&var("CARGO_MANIFEST_DIR")?).join("..").canonicalize()?;
    for input in ["plugins", "sdk", "host/crates/bridge/shim", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }
    let mut names: Vec<String> = Vec::new();
    for entry in std::fs::read_dir(workspace.join("plugins"))? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| workspace.join("plugins").join(name).join("Cargo.toml").exists());
    names.sort();

    let out = PathBuf::from(var("OUT_DIR")?);
    std::fs::write(out.join("sdk_files.rs"), format!("&[{}]", embed(&workspace, &workspace.join("sdk"))?))?;
    let built = build(&workspace, &out, &names)?;
    let extension = if var("CARGO_CFG_TARGET_VENDOR")? == "apple" { "dylib" } else { "so" };
    println!("cargo::rustc-env=DYNPASS_SHIM={}/libdynpass_shim.{extension}", built.display());
    // A run starts the program twice, and relocating it would take a tenth of a short one.
    if var("CARGO_CFG_TARGET_OS")? == "linux" && var("CARGO_CFG_TARGET_ENV")? == "gnu" {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    let mut list = String::from("&[");
    for name in names {
        write!(
            list,
            "include_bytes!({:?}),",
            built.join(format!("libdynpass_{}.{extension}", name.replace('-', "_")))
        )?;
    }
    Ok(std::fs::write(out.join("standard_plugins.rs"), list + "]")?)
}

/// The files in a folder and below it as Rust, each a pair of its path in the workspace and its text.
fn embed(workspace: &Path, folder: &Path) -> Result<String, Box<dyn Error>> {
    let mut paths =
        std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    let mut list = String::new();
    for path in paths {
        match path.extension().and_then(|extension| extension.to_str()) {
            _ if path.is_dir() => list += &embed(workspace, &path)?,
            Some("rs" | "toml" | "h" | "in") => {
                write!(list, "({:?}, include_str!({path:?})),", path.strip_prefix(workspace)?)?
            }
            _ => {}
        }
    }
    Ok(list)
}

/// Runs a second cargo, and returns the folder that holds the libraries.
fn build(workspace: &Path, out: &Path, names: &[String]) -> Result<PathBuf, Box<dyn Error>> {
    // Sharing the outer target folder would deadlock, and one inside `OUT_DIR` would be rebuilt for each of
    // `build`, `test` and `clippy`.
    let target_dir = out.ancestors().nth(4).unwrap_or(out).join("standard-plugins");
    let (target, profile) =
        (var("TARGET")?, if var("PROFILE")? == "release" { "plugin" } else { "plugin-dev" });
    // The tests build their own plugins in the same way.
    println!("cargo::rustc-env=DYNPASS_PLUGIN_TARGET_DIR={}", target_dir.display());
    println!("cargo::rustc-env=DYNPASS_TARGET={target}");
    let status = Command::new(var_os("CARGO").ok_or("CARGO is not set")?)
        .current_dir(workspace)
        .args(["build", "--locked", "--profile", profile, "--target", &target, "--target-dir"])
        .arg(&target_dir)
        .args(names.iter().map(|name| format!("--package=dynpass-{name}")))
        .arg("--package=dynpass-shim")
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if status.success() {
        Ok(target_dir.join(target).join(profile))
    } else {
        Err("the standard plugins did not build".into())
    }
}
