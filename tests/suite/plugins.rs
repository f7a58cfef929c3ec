//! Finding, picking and refusing plugins.

use crate::support::{Ran, Sandbox, rust_plugin};

#[test]
fn a_second_cse_replaces_the_standard_one() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("run in.mlir --passes cse").exits(0).stdout.matches("muli").count(), 1);
    let replaced = sandbox.run(&format!("run in.mlir --passes cse --plugin {}", rust_plugin())).exits(0);
    assert_eq!(replaced.says("in.mlir:1:1: warning: the second cse ran").stdout.matches("muli").count(), 2);
}

#[test]
fn each_rank_takes_precedence_over_the_next() {
    let sandbox = Sandbox::new();
    let files =
        ["flag.so", "listed.so", "dir/a.so", "env/a.so", "home/.local/share/dynpass/plugins/p4/1.0.0/a.so"];
    files
        .iter()
        .enumerate()
        .for_each(|(rank, file)| sandbox.announcer(file, [&format!("p{rank}"), "1.0.0", "cse"], &[]));
    sandbox.write("p.toml", "passes = ['cse']\n[plugins]\nmine = { path = 'listed.so' }");
    let flags = [
        "--plugin flag.so -p p.toml --plugin-dir dir",
        "-p p.toml --plugin-dir dir",
        "--plugin-dir dir",
        "",
        "",
    ];
    for (rank, flags) in flags.iter().enumerate() {
        let mut command = sandbox.command(&format!("run in.mlir {flags}"));
        Ran::of(command.env("DYNPASS_PLUGIN_PATH", if rank < 4 { "absent::env" } else { "" }))
            .exits(0)
            .says(&format!("ran p{rank} 1.0.0"));
    }
    sandbox.run("pipeline show p.toml").exits(0).prints("listed.so: named in the pipeline's [plugins]; preferred to p4 1.0.0 (installed), cse 1.1.0 (standard)");
}

#[test]
fn the_working_directory_is_never_searched() {
    let sandbox = Sandbox::new();
    sandbox.announcer("libcse.so", ["cse", "9.0.0", "cse"], &[]);
    assert_eq!(Ran::of(sandbox.command("run in.mlir").env("DYNPASS_PLUGIN_PATH", ":")).exits(0).stderr, "");
}

#[test]
fn versions_are_picked_by_requirement_and_run_side_by_side() {
    let sandbox = Sandbox::new();
    for version in ["1.2.0", "1.10.0", "2.0.0"] {
        sandbox.announcer(&format!("dir/{version}.so"), ["hello", version, "hello"], &[]);
    }
    sandbox.run("run in.mlir --plugin-dir dir --passes hello").exits(0).says("ran hello 2.0.0");
    let run = |pipeline: &str| {
        sandbox.write("p.toml", pipeline);
        sandbox.run("run in.mlir --plugin-dir dir -p p.toml")
    };
    run("passes = ['hello']\nplugins.hello = '^1'").exits(0).says("ran hello 1.10.0");
    run("passes = ['hello']\nplugins.hello = '^3'")
        .exits(2)
        .says("p.toml:2:9: error: no version of the plugin `hello` meets `^3`");
    let both = "passes = [{ name = 'hello', plugin = 'old' }, { name = 'hello', plugin = 'new' }]
        plugins = { old = { name = 'hello', version = '~1.2' }, new = { name = 'hello', version = '2' } }";
    run(both).exits(0).says("ran hello 1.2.0").says("ran hello 2.0.0");
}

#[test]
fn two_providers_in_one_rank_are_an_error() {
    let sandbox = Sandbox::new();
    sandbox.announcer("dir/a.so", ["a", "1.0.0", "cse"], &[]);
    std::fs::copy(sandbox.path("dir/a.so"), sandbox.path("dir/copy.so")).unwrap();
    sandbox.run("run in.mlir --plugin-dir dir --passes cse").exits(0).says("ran a");
    sandbox.announcer("dir/b.so", ["b", "1.0.0", "cse"], &[]);
    sandbox.run("run in.mlir --plugin-dir dir --passes cse").exits(2).says("both provide the pass `cse`");
}

#[test]
fn a_bad_library_gets_one_sentence() {
    let sandbox = Sandbox::new();
    sandbox.announcer("new.so", ["new", "1.0.0", "new"], &["-DLEVEL=7"]);
    sandbox.announcer("misnamed.so", ["a/b", "1.0.0", "x"], &[]);
    sandbox.announcer("unlinked.so", ["unlinked", "1.0.0", "x"], &["-Ddynpass_plugin=other"]);
    sandbox.announcer("long.so", ["long", "1.0.0", "x"], &["-DSPARE=8"]);
    let whole = std::fs::read(sandbox.path("new.so")).unwrap();
    sandbox.write("short.so", &whole[..whole.len() / 2]);
    for (name, symbol) in [("foreign", "something"), ("llvm", "llvmGetPassPluginInfo")] {
        sandbox.write("f.c", format!("int {symbol}(void) {{ return 0; }}"));
        Ran::of(sandbox.program("cc").args(["-shared", "-fPIC", "f.c", "-o", &format!("{name}.so")]))
            .exits(0);
    }
    for (file, sentence) in [
        ("missing.so", "cannot read the plugin missing.so"),
        ("short.so", "short.so is truncated"),
        ("in.mlir", "in.mlir is not a shared library"),
        ("tmp", "tmp is not a shared library"),
        ("foreign.so", "not a dynpass plugin"),
        ("llvm.so", "is a plugin for LLVM's own tools"),
        ("new.so", "needs ABI level 7, but this dynpass offers level 2"),
        ("misnamed.so", "`a/b` is not a name"),
        ("long.so", "the descriptor of an option is null, or has the wrong size"),
        ("unlinked.so", "it has no function `dynpass_plugin`"),
    ] {
        let ran = sandbox.run(&format!("run in.mlir --plugin {file}")).exits(2).says(sentence);
        assert_eq!((ran.stderr.lines().count(), ran.stdout.as_str()), (1, ""), "{file}");
    }
}

#[test]
fn listing_runs_no_code_and_info_shows_options() {
    let sandbox = Sandbox::new();
    sandbox.compile("crash.c", "dir/crash.so", &["-DWHEN_LOADED=abort()"]);
    sandbox.run("plugin list --plugin-dir dir").exits(0).prints("crasher").prints("0.3.1");
    sandbox.run("run in.mlir --plugin-dir dir").exits(0);
    sandbox
        .run("plugin info dir/crash.so")
        .exits(3)
        .says("plugin crasher 0.3.1 (dir/crash.so), while being loaded, aborted");
    sandbox
        .run(&format!("plugin info {}", rust_plugin()))
        .exits(0)
        .prints("option mood: one of calm, very-eager; `calm` by default");
    sandbox.run("plugin info cs").exits(2).says("did you mean `cse`?");
}

#[test]
fn each_standard_pass_can_be_replaced_in_three_ways() {
    for pass in ["cse", "fusion", "reachability", "arc", "memfree"] {
        let sandbox = Sandbox::new();
        sandbox.announcer("mine.so", ["mine", "0.1.0", pass], &[]);
        sandbox.write("p.toml", format!("passes = ['{pass}']\nplugins.mine.path = 'mine.so'"));
        let check = |flags: &str, why: &str| {
            sandbox.run(&format!("run in.mlir {flags}")).exits(0).says("ran mine 0.1.0");
            sandbox
                .run(&format!("pipeline show {flags}"))
                .exits(0)
                .prints(&format!("mine.so: {why}; preferred to {pass} 1.1.0 (standard)"));
        };
        check(&format!("--passes {pass} --plugin mine.so"), "given with --plugin");
        check("-p p.toml", "named in the pipeline's [plugins]");
        sandbox.run("plugin install mine.so").exits(0);
        check(&format!("--passes {pass}"), "installed");
    }
}

#[test]
fn an_idle_plugin_and_one_that_takes_over_get_a_note() {
    let sandbox = Sandbox::new();
    sandbox.announcer("hello.so", ["hello", "1.0.0", "hello"], &[]);
    sandbox.announcer("mine.so", ["mine", "1.0.0", "cse"], &[]);
    sandbox.run("run in.mlir --plugin hello.so").exits(0).says("note: the pipeline runs no pass of hello.so");
    assert!(!sandbox.run("run in.mlir --plugin mine.so").exits(0).stderr.contains("note:"));
    sandbox.run("plugin install mine.so").exits(0).says("note: mine takes over the standard pass `cse`");
    assert_eq!(sandbox.run("plugin install hello.so").exits(0).stderr, "");
}
