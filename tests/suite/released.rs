//! What earlier releases let users build and store still works: see `tests/released`.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, DLL_SUFFIX, OS};
use std::path::{Path, PathBuf};

use crate::support::{Ran, Sandbox, build_plugins, workspace};

fn released(path: &str) -> PathBuf {
    workspace().join("tests/released").join(path)
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// A sandbox with copies of these.
fn sandbox_with(files: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    Ran::of(sandbox.program("cp").arg("-R").args(files.iter().map(|file| released(file))).arg(".")).exits(0);
    sandbox
}

/// One with the inputs of level 1, and the samples of format 1.
fn sandbox() -> Sandbox {
    sandbox_with(&["level-1/tour.mlir", "level-1/tour.ll", "formats-1/."])
}

/// The frozen headers from this level on, and today's.
fn headers(level: u32) -> impl Iterator<Item = PathBuf> {
    let frozen = (level..=2).map(|level| released(&format!("level-{level}/dynpass.h")));
    frozen.chain([workspace().join("sdk/include/dynpass.h")])
}

/// Compiles the `tour.c` of a level against this header.
fn compile_tour(sandbox: &Sandbox, level: u32, header: &Path) {
    sandbox.write("dynpass.h", read(header));
    sandbox.write("tour.c", read(&released(&format!("level-{level}/tour.c"))));
    Ran::of(sandbox.program("cc").args(["-shared", "-fPIC", "-Wall", "-Werror", "tour.c", "-o", "tour.so"]))
        .exits(0);
}

/// A sandbox with the Rust plugin of a level as `frozen.so`.
fn with_rust_plugin(level: u32) -> Sandbox {
    let manifest = released(&format!("level-{level}/Cargo.toml"));
    let folder = build_plugins(&["--manifest-path", manifest.to_str().unwrap()]);
    let library = std::fs::read(folder.join(format!("liblevel_{level}_plugin{DLL_SUFFIX}"))).unwrap();
    // Without this symbol the host would not compare layouts.
    assert!(library.windows(14).any(|window| window == b"_1as_0lib_1hea"));
    let sandbox = Sandbox::new();
    sandbox.write("frozen.so", library);
    sandbox
}

/// The constants of a header with their values, and its structs with their fields.
type Declarations = BTreeMap<String, Vec<String>>;

fn declarations(header: &Path) -> Declarations {
    let text = read(header);
    let code: Vec<&str> = text.lines().map(|line| line.split("//").next().unwrap()).collect();
    let code = code.join("\n");
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let constants = code.lines().filter_map(|line| {
        let (name, value) = line.strip_prefix("#define ")?.split_once(' ')?;
        let is_number =
            value.trim_start_matches(['(', '-']).starts_with(|first: char| first.is_ascii_digit());
        is_number.then(|| (name.to_owned(), vec![squeezed(value)]))
    });
    let structs = code.split("typedef struct ").skip(1).filter_map(|rest| {
        let (name, rest) = rest.split_once(' ')?;
        let fields = rest.strip_prefix('{')?.split_once('}')?.0.trim().split_terminator(';');
        Some((name.to_owned(), fields.map(squeezed).collect()))
    });
    constants.chain(structs).collect()
}

#[test]
fn the_abi_has_only_grown() {
    let may_grow = "Host Tables OpRecord BlockRecord RegionRecord ValueRecord NodeRecord OpDescription GroupRecord \
        EffectRecord ViewRecord BranchRecord FlowRecord EdgeRecord PluginDescriptor PassDescriptor OptionDescriptor \
        PassInstance AnalysisDescriptor Analysis InterfaceRecord AliasQueries MemorySsaQueries LoopQueries \
        PostDominatorQueries CallGraphQueries";
    let all: Vec<_> = headers(1).map(|header| declarations(&header)).collect();
    assert_eq!((all[0]["DynpassHostLevel1"].len(), &all[0]["DYNPASS_NONE"][0][..]), (45, "4294967295"));
    assert_eq!(all[1]["DynpassHostLevel2"].len(), 6);
    for pair in all.windows(2) {
        has_only_grown(pair[0].clone(), &pair[1], may_grow);
    }
}

fn has_only_grown(mut frozen: Declarations, today: &Declarations, may_grow: &str) {
    let is_later_level = frozen.remove("DYNPASS_ABI_LEVEL").as_ref() != today.get("DYNPASS_ABI_LEVEL");
    for (name, parts) in &frozen {
        let grows = is_later_level && may_grow.split_whitespace().any(|own| *name == format!("Dynpass{own}"));
        let kept = today.get(name).and_then(|now| if grows { now.get(..parts.len()) } else { Some(now) });
        assert_eq!(kept, Some(&parts[..]), "{name} has changed");
    }
    assert!(is_later_level || today.len() == frozen.len() + 1, "an addition needs a new ABI level");
}

#[test]
fn c_of_level_1_runs_from_any_header() {
    for header in headers(1) {
        let sandbox = sandbox();
        compile_tour(&sandbox, 1, &header);
        let ran =
            sandbox.run("run tour.mlir --plugin tour.so --passes read,edit --stats --report r.json").exits(0);
        let ran = ran.says("a.c:3:4: warning: read it all").says("tour.mlir:2:36: note: from here");
        assert_eq!(ran.says("functions").stdout, read(&released("level-1/tour.expected.mlir")));
        assert!(sandbox.read("r.json").contains("digraph { a -> b }"));
        let ran = sandbox.run("run tour.ll --plugin tour.so --passes edit").exits(0);
        ran.prints("%total = add i32 %x, poison\n  br label %end\n");
        sandbox.run("run tour.mlir --plugin tour.so --passes read{count=1}").exits(2).says("only `text`");
    }
}

#[test]
fn rust_of_level_1_runs() {
    with_rust_plugin(1)
        .run("run in.mlir --plugin frozen.so --passes swap")
        .exits(0)
        .says("4:8: warning: swapped")
        .prints("subi %1, %0");
}

#[test]
fn the_files_of_format_1_open() {
    let sandbox = sandbox();
    let installation = sandbox.run("plugin install tour-1.0.0.dynpass");
    if (ARCH, OS) != ("x86_64", "linux") {
        installation.exits(2).says("only for x86_64-linux");
        return eprintln!("the released plugin is for x86-64 Linux, so what needs it cannot be checked here");
    }
    installation.exits(0);
    sandbox.write("both.mlir", sandbox.read("tour.mlir") + &sandbox.read("work.mlir"));
    let ran = sandbox
        .run("run both.mlir -p pipeline.toml --locked")
        .exits(0)
        .says("warning: stored")
        .says("gave up");
    assert_eq!(ran.stdout, sandbox.read("both.expected.mlir"));

    let installed = sandbox.path("home/.local/share/dynpass/plugins/tour/1.0.0/libtour.so");
    std::fs::copy(installed, sandbox.path("reproducer/1-libtour.so")).unwrap();
    let mut replay = sandbox.program("sh");
    let replay = replay.arg("reproducer/replay").env("DYNPASS", env!("CARGO_BIN_EXE_dynpass"));
    Ran::of(replay).exits(3).says("pass `give-up` of plugin tour 1.0.0, in function @work, gave up");
}

#[test]
fn c_of_level_2_runs_from_any_header() {
    for header in headers(2) {
        let sandbox = sandbox_with(&["level-2/tour.ll"]);
        compile_tour(&sandbox, 2, &header);
        let ran = sandbox.run("run tour.ll --plugin tour.so --passes ask,edit").exits(0);
        assert_eq!(
            ran.says("warning: one").says("warning: two").stdout,
            read(&released("level-2/tour.expected.ll"))
        );
    }
}

#[test]
fn rust_of_level_2_runs() {
    let ran = with_rust_plugin(2).run("run in.mlir --plugin frozen.so --passes name,name").exits(0);
    assert_eq!(ran.stderr.matches("warning: f\n").count(), 1, "{}", ran.stderr);
}

#[test]
fn the_keys_of_release_1_1_open() {
    let sandbox = sandbox_with(&["level-2/tour.ll", "formats-1.1/."]);
    let ran = sandbox.run("run shelf.mlir --dialect shelf.toml -p cleanup").exits(0);
    assert_eq!(ran.stdout, sandbox.read("shelf.expected.mlir"));
    sandbox.run("run tour.ll -p remote.toml --locked").exits(2).says("has not been fetched");

    let ran = sandbox.run("run tour.ll -p pipeline.toml --locked");
    if (ARCH, OS) != ("x86_64", "linux") {
        ran.exits(2).says("only for x86_64-linux");
        return eprintln!("the released plugin is for x86-64 Linux, so what needs it cannot be checked here");
    }
    ran.exits(0).says("warning: stored").says("warning: listed").prints("ret i32 8");
    let silenced = sandbox.run("run tour.ll -p pipeline.toml --baseline baseline.sarif").exits(0);
    assert!(!silenced.stderr.contains("warning"), "{}", silenced.stderr);
}
