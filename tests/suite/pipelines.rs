//! The pipeline format, and what a mistake in one gets.

use crate::support::{Ran, SQUARES, Sandbox, rust_plugin};

fn run(pipeline: &str) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", pipeline);
    sandbox.run(&format!("run in.mlir -p p.toml --stats --plugin {}", rust_plugin()))
}

#[test]
fn mistakes_get_their_place_and_the_nearest_name() {
    for (pipeline, message) in [
        (
            "passes = ['cse', 'reachabilty']",
            "p.toml:1:18: error: unknown pass `reachabilty`; did you mean `reachability`?",
        ),
        ("pases = []", "p.toml:1:1: error: unknown key `pases`; did you mean `passes`?"),
        (
            "[[passes]]\nname = 'cse'\nonyl = 'f'",
            "p.toml:3:1: error: unknown key `onyl`; did you mean `only`?",
        ),
        (
            "[[passes]]\npipeline = 'clenup'",
            "p.toml:2:12: error: unknown pipeline `clenup`; did you mean `cleanup`?",
        ),
        (
            "[[passes]]\nname = 'reachability'\noptions = { scop = 'local' }",
            "p.toml:3:13: error: in pass `reachability`: unknown option `scop`; did you mean `scope`?",
        ),
        (
            "[[passes]]\nname = 'reachability'\noptions.scope = 'locl'",
            "p.toml:3:17: error: unknown `scope` `locl`; did you mean `local`?",
        ),
        (
            "[[passes]]\nname = 'show-options'\noptions.small-count = -1",
            "takes a whole number from 0, not `-1`",
        ),
        ("[[passes]]\nname = 'show-options'\noptions.small-count = 5000000000", "5000000000 is out of range"),
        (
            "[[passes]]\nname = 'show-options'\noptions.ratio = -1",
            "refuses its options: the ratio is negative",
        ),
        ("[[passes]]\nname = 'cse'\nplugin = 'test'", "unknown plugin `test`; did you mean `tests`?"),
        ("[[passes]]\nname = 'cse'\nrepeat = 2", "`repeat` has no meaning in a step that names a pass"),
        ("[[passes]]\nonly = 'f'", "a step needs one of `name`, `passes` and `pipeline`"),
        ("[[passes]]\npipeline = 'p.toml'", "the pipeline p.toml includes itself"),
        ("repeat = 'fixpont'\npasses = []", "did you mean `fixpoint`?"),
        ("passes = 'cse'", "p.toml:1:10: error: expected a list in `passes`, but found this string"),
        ("passes = [", "p.toml:1:11: error:"),
        ("", "the key `passes` is missing"),
        ("format = 2\nsomething-new = 1", "of format 2, but this dynpass reads up to 1"),
        (
            "dialects = ['none.toml']\npasses = []",
            "p.toml:1:13: error: cannot read the dialect file none.toml",
        ),
    ] {
        assert_eq!(run(pipeline).exits(2).says(message).stdout, "");
    }
}

#[test]
fn the_pipeline_is_checked_before_any_input_is_read() {
    Sandbox::new()
        .run("run missing.mlir --passes reachability{scope=x}")
        .exits(2)
        .says("--passes:1:20: error:");
}

#[test]
fn options_arrive_with_their_types_and_defaults() {
    run("passes = ['show-options']").exits(0).says("false 3 0.5 none Calm None");
    let options =
        "{ flag = true, small-count = 7, ratio = 2, label = 'a b', mood = 'very-eager', offset = -4 }";
    run(&format!("[[passes]]\nname = 'show-options'\noptions = {options}"))
        .exits(0)
        .says("true 7 2 a b VeryEager Some(-4)");
    let list = "show-options{flag,label=\"x,y\",ratio=1e-1}";
    Sandbox::new()
        .run(&format!("run in.mlir --passes {list} --plugin {}", rust_plugin()))
        .exits(0)
        .says("true 3 0.1 x,y Calm None");
}

#[test]
fn constraints_are_checked_or_sorted() {
    run("passes = ['show-options', 'cse']")
        .exits(2)
        .says("p.toml:1:11: error: `show-options` must come after `cse`");
    run("passes = ['reachability', { passes = ['show-options'] }]")
        .exits(2)
        .says("`show-options` must come before `reachability`");
    run("passes = ['cse', 'show-options', 'cse']").exits(0);
    let sorted = run("order = 'auto'\npasses = ['show-options', 'cse']").exits(0).stderr;
    assert!(sorted.find("second cse").unwrap() < sorted.find("Calm").unwrap(), "{sorted}");
    run("order = 'auto'\npasses = ['cse', 'show-options', 'contrary']")
        .exits(2)
        .says("no order meets this cycle")
        .says("`contrary` must come before `cse`")
        .says("`contrary` must come after `show-options`");
}

#[test]
fn groups_repeat() {
    run("[[passes]]\nrepeat = 3\npasses = [{ repeat = 2, passes = ['contrary'] }]")
        .exits(0)
        .says("  6  contrary  runs");
    run("repeat = 'fixpoint'\npasses = ['contrary']").exits(0).says("  1  contrary  runs");
}

#[test]
fn only_limits_a_step_to_some_functions() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.mlir",
        ["kernel_a", "kernel_b", "other"].map(|name| SQUARES.replace("@f", &format!("@{name}"))).concat(),
    );
    sandbox.write("sub/inner.toml", "[[passes]]\nname = 'cse'\nonly = ['*_b', 'other']");
    sandbox.write("sub/outer.toml", "[[passes]]\npipeline = 'inner.toml'\nonly = 'kernel_*'");
    let output = sandbox.run("run in.mlir -p sub/outer.toml").exits(0).stdout;
    assert_eq!(
        output.split("func.func").skip(1).map(|body| body.matches("muli").count()).collect::<Vec<_>>(),
        [2, 1, 2]
    );
}

#[test]
fn the_standard_pipelines_are_sound() {
    let sandbox = Sandbox::new();
    let listing = sandbox.run("pipeline list").exits(0).stdout;
    let names: Vec<&str> = listing.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names, ["cleanup", "default", "lint", "loops", "objc"]);
    names
        .iter()
        .for_each(|name| drop(sandbox.run(&format!("run in.mlir -p {name}")).exits(0).prints("arith.subi")));
}
