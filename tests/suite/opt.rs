//! `dynpass opt`.

use crate::support::{Ran, Sandbox, rust_plugin};

const LLVM: &str = "define internal i32 @f(i32 %x) {\n  %dead = add i32 %x, 1\n  ret i32 %x\n}\n";

#[test]
fn passes_are_named_in_each_of_mlirs_ways() {
    let sandbox = Sandbox::new();
    let expected = sandbox.run("run in.mlir --passes cse").exits(0).stdout;
    for flags in [
        "--cse",
        "-cse -allow-unregistered-dialect --mlir-disable-threading",
        "-pass-pipeline=builtin.module(func.func(cse))",
        "--pass-pipeline builtin.module(cse,symbol-dce)",
    ] {
        assert_eq!(sandbox.run(&format!("opt in.mlir {flags}")).exits(0).stdout, expected, "{flags}");
    }
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_dynpass"), sandbox.path("tmp/dynpass-opt")).unwrap();
    assert_eq!(
        Ran::of(
            sandbox.program(sandbox.path("tmp/dynpass-opt").to_str().unwrap()).args(["--cse", "in.mlir"])
        )
        .exits(0)
        .stdout,
        expected
    );
    sandbox
        .run("opt in.mlir --mlir-print-op-generic --mlir-print-debuginfo --mlir-print-local-scope")
        .exits(0)
        .prints("\"arith.muli\"")
        .prints("loc(\"in.mlir\":2:8)");
}

#[test]
fn a_pass_keeps_to_the_job_that_it_has_in_llvm() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .run_with_input("opt -S -passes=function(adce),verify -pass-remarks=adce -stats", LLVM)
        .exits(0);
    ran.prints("define internal i32 @f(i32 %x) {\n  ret")
        .says("remark: removed 'll.add'")
        .says("dead instructions");
    sandbox
        .run_with_input("opt -S -passes=dce,dce -opt-bisect-limit=0", LLVM)
        .exits(0)
        .prints("%dead")
        .says("BISECT: NOT running pass (2)");
    assert_eq!(
        sandbox
            .run_with_input("opt -passes=early-cse -disable-output -print-changed", LLVM)
            .exits(0)
            .says("; *** IR Dump After cse")
            .stdout,
        ""
    );
}

#[test]
fn a_third_party_pass_gets_every_flag() {
    let load = format!("opt in.mlir --load-pass-plugin={}", rust_plugin());
    for flags in [
        "--show-options=small-count=9",
        "--pass-pipeline=builtin.module(func.func(show-options{small-count=9}))",
        "-S -passes=show-options<flag=0;small-count=9>",
    ] {
        Sandbox::new()
            .run(&format!("{load} {flags} --mlir-print-ir-before=show-options"))
            .exits(0)
            .says("false 9")
            .says("IR Dump Before show-options");
    }
}

#[test]
fn what_we_lack_is_an_error() {
    for (flags, message) in [
        ("--canonicalize", "does not support this: unknown flag or pass `canonicalize`"),
        ("--split-input-fil", "did you mean `split-input-file`?"),
        ("-S -passes=instcombine", "unknown pass `instcombine`"),
        ("-passes=adce", "give -S"),
        ("--cse=fast", "unknown option `fast`"),
        ("--verify-each=0", "does not support the value `0`"),
        ("--pass-pipeline=builtin.module(gpu.module(cse))", "does not support `gpu.module(...)`"),
        ("--pass-pipeline=builtin.module(cse", "lacks a `)`"),
        ("-o", "it needs a value"),
    ] {
        Sandbox::new().run(&format!("opt in.mlir {flags}")).exits(2).says(message);
    }
}
