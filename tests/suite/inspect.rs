//! Looking inside a run, and the small things that people expect of a command.

use crate::support::{Ran, Sandbox};

#[test]
fn the_module_is_printed_or_diffed_around_a_pass() {
    let sandbox = Sandbox::new();
    let dumps = sandbox
        .run("run in.mlir --passes reachability,cse --print-before cse --print-after all")
        .exits(0)
        .stderr;
    let counts: Vec<_> = dumps
        .split("// -----// IR Dump ")
        .skip(1)
        .map(|dump| (dump.split(" (").next().unwrap(), dump.matches("muli").count()))
        .collect();
    assert_eq!(counts, [("After reachability", 2), ("Before cse", 2), ("After cse", 1)]);
    let diff = sandbox
        .run("run in.mlir --passes reachability,cse --print-diff all")
        .exits(0)
        .says("\n-    %1 = arith.muli")
        .stderr;
    assert!(diff.starts_with("--- before cse\n+++ after cse\n"), "{diff}");
    sandbox.run("run in.mlir --passes cse --print-after cs").exits(2).says("did you mean `cse`?");
}

#[test]
fn passes_can_be_disabled_or_cut_off() {
    let sandbox = Sandbox::new();
    let products = |flags: &str| {
        sandbox
            .run(&format!("run in.mlir --passes reachability,cse {flags}"))
            .exits(0)
            .stdout
            .matches("muli")
            .count()
    };
    assert_eq!(["--disable cse", "--stop-after 1", "--stop-after 2"].map(products), [2, 2, 1]);
}

#[test]
fn remarks_are_shown_on_request_and_filtered() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.mlir",
        "func.func @a(%x: i32) {\n%y = arith.addi %x, %x : i32\nreturn }\nfunc.func private @b()",
    );
    let remarks = |flags: &str| {
        sandbox
            .run(&format!("run in.mlir --passes reachability {flags}"))
            .exits(0)
            .stderr
            .matches("remark:")
            .count()
    };
    assert_eq!(
        ["", "--remarks", "--remarks=^cse", "--remarks=reach --remarks-filter symbol", "--remarks-missed"]
            .map(remarks),
        [0, 2, 0, 1, 0]
    );
}

#[test]
fn a_depfile_lists_all_that_was_read() {
    let sandbox = Sandbox::new();
    sandbox.announcer("my plugin.so", ["hello", "1.0.0", "hello"], &[]);
    sandbox.write("a#$.toml", "format = 1\ndialect = 'a'");
    sandbox.write(
        "inner.toml",
        "passes = ['hello', 'cse']\ndialects = ['a#$.toml']\nplugins.hello.path = 'my plugin.so'",
    );
    sandbox.write("p.toml", "passes = [{ pipeline = 'inner.toml' }]");
    sandbox.run("run in.mlir -p p.toml -o out.mlir --depfile out.d").exits(0);
    assert_eq!(
        sandbox.read("out.d").replace("\\\n  ", ""),
        "out.mlir: in.mlir p.toml inner.toml a\\#$$.toml my\\ plugin.so\n"
    );
    sandbox.run("run in.mlir -o a;b.mlir --depfile out.d").exits(2).says("cannot be written in a depfile");
}

#[test]
fn every_help_has_an_example() {
    let (sandbox, mut pending, mut seen) = (Sandbox::new(), vec![String::new()], 0);
    while let Some(command) = pending.pop() {
        let help = sandbox.run(&format!("{command} --help")).exits(0).prints("Example").stdout;
        let listed = help
            .split("Commands:\n")
            .skip(1)
            .flat_map(|list| list.lines().take_while(|line| !line.is_empty()));
        pending.extend(
            listed
                .filter_map(|line| line.split_whitespace().next())
                .filter(|&name| name != "help")
                .map(|name| format!("{command} {name}")),
        );
        seen += 1;
    }
    assert!(seen > 20, "only {seen} commands were found");
}

#[test]
fn completions_the_manual_and_the_schema_are_printed() {
    let sandbox = Sandbox::new();
    sandbox.run("completions bash").exits(0).prints("--split-input-file");
    sandbox.run("man").exits(0).prints(".TH dynpass").prints("dynpass plugin install");
    let schema: serde_json::Value =
        serde_json::from_str(&sandbox.run("pipeline schema").exits(0).stdout).unwrap();
    sandbox.write("p.toml", "zzzzzzzzzz = 1");
    let accepted = sandbox.run("pipeline check p.toml").exits(2).stderr;
    let mut keys: Vec<&String> = schema["properties"].as_object().unwrap().keys().collect();
    keys.sort();
    assert_eq!(accepted.split('`').skip(3).step_by(2).collect::<Vec<_>>(), keys);
}

#[test]
fn colour_is_for_those_who_want_it() {
    let sandbox = Sandbox::new();
    let is_coloured = |variables: &[&str]| {
        Ran::of(sandbox.command("run missing.mlir").envs(variables.iter().map(|name| (name, "1"))))
            .stderr
            .contains('\x1b')
    };
    assert_eq!(
        [&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(is_coloured),
        [false, true, false]
    );
}
