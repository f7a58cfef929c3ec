//! A pass is spared what it has marked as being at its fixpoint, and nothing else.

use crate::support::{Sandbox, rust_plugin};

const MODULE: &str = "
define internal void @writer(ptr %p) {
  store i32 1, ptr %p
  ret void
}
define i32 @caller(ptr %p) {
  %before = load i32, ptr %p
  call void @writer(ptr %p)
  %after = load i32, ptr %p
  %difference = sub i32 %after, %before
  ret i32 %difference
}
define void @other() {
  ret void
}
";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.ll", MODULE);
    sandbox
}

/// What `visit` is run on in these steps, after a first run that sees everything.
fn visits(steps: &str) -> String {
    let sandbox = sandbox();
    sandbox.write("p.toml", format!("passes = ['visit', {steps}]"));
    let ran = sandbox.run(&format!("run in.ll -p p.toml --plugin {}", rust_plugin())).exits(0);
    let names: Vec<&str> =
        ran.stderr.lines().filter_map(|line| line.split_once("visits ")?.1.split(' ').next()).collect();
    assert_eq!(names[..4], ["summary", "writer", "caller", "other"]);
    names[4..].join(" ")
}

fn edit(options: &str) -> String {
    format!("{{ name = 'edit-at-once', options = {{ {options} }} }}")
}

#[test]
fn a_pass_is_left_out_while_nothing_changes() {
    assert_eq!(visits("'visit', 'visit'"), "");
    assert_eq!(visits(&format!("{}, 'visit'", edit("names = []"))), "");
}

#[test]
fn it_sees_the_functions_that_changed_and_those_whose_callees_do_less() {
    assert_eq!(visits(&format!("{}, 'visit'", edit("names = ['writer', 'other']"))), "summary writer other");
    assert_eq!(
        visits(&format!("{}, 'visit'", edit("names = 'writer', erases = true"))),
        "summary writer caller"
    );
}

#[test]
fn marks_are_for_one_pass_with_its_options_and_for_one_module() {
    let (all, unmarked) = ("summary writer caller other", "{ name = 'visit', options = { marks = false } }");
    assert_eq!(visits(&format!("{unmarked}, {unmarked}")), format!("{all} {all}"));
    assert_eq!(visits("{ name = 'visit', only = 'other' }"), "summary other");
    assert_eq!(visits("{ command = ['sed', 's/i32 1/i32 2/'] }, 'visit'"), all);
}

#[test]
fn cse_comes_back_to_a_caller_whose_callee_no_longer_writes() {
    let (sandbox, cse) = (sandbox(), "{ name = 'cse', plugin = 'cse' }");
    let steps = format!("{cse}, {}, {cse}", edit("names = 'writer', erases = true"));
    sandbox.write("p.toml", format!("passes = [{steps}]\nplugins.tests.path = '{}'", rust_plugin()));
    sandbox.run("run in.ll -p p.toml").exits(0).prints("ret i32 0");
}

#[test]
fn cse_forwards_a_store_past_a_copy_whose_target_it_has_just_found() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.ll",
        "define ptr @f(ptr %p, ptr %from, i64 %n) {
          %tail = getelementptr inbounds i8, ptr %p, i64 16
          store ptr %tail, ptr %p
          %to = load ptr, ptr %p
          call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
          %again = load ptr, ptr %p
          ret ptr %again
        }",
    );
    sandbox.run("run in.ll --passes cse").exits(0).prints("ret ptr %tail");
}
