//! `run --validate` and `plugin check` catch a wrong pass.

use crate::support::{Sandbox, rust_plugin};

#[test]
fn validation_names_the_pass_the_plugin_and_the_function() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.mlir",
        "func.func @f(%x: i32, %y: i32) -> i32 {\n%z = arith.subi %x, %y : i32\nreturn %z : i32\n}",
    );
    sandbox.write("out.mlir", "old");
    sandbox
        .run(&format!(
            "run in.mlir -o out.mlir --validate --passes reachability,swap-subtraction --plugin {}",
            rust_plugin()
        ))
        .exits(1)
        .says("pass `swap-subtraction` of plugin tests 2.0.0, in function @f, changed what the program does");
    assert_eq!(sandbox.read("out.mlir"), "old");
}

#[test]
fn each_check_catches_its_kind_of_fault() {
    let sandbox = Sandbox::new();
    sandbox.compile("flawed.c", "flawed.so", &[]);
    let report = sandbox.run("plugin check flawed.so").exits(1).stdout;
    let failures: Vec<&str> = report.lines().filter_map(|line| line.strip_prefix("FAIL  ")).collect();
    let erasing = ["erase: valid output", "erase: determinism", "erase: thread safety", "erase: validation"];
    assert_eq!(
        failures,
        [&["metadata"][..], &erasing, &["stamp: determinism", "stamp: thread safety", "swap: validation"]]
            .concat(),
        "{report}"
    );
}
