//! `dynpass reduce`.

use dynpass_generate::Family;

use crate::support::{Ran, Sandbox, rust_plugin};

/// Random programs of at least a thousand lines in all.
fn large(family: Family) -> String {
    (1..).map(|count| family.batch(0..count)).find(|text| text.lines().count() >= 1000).unwrap()
}

#[test]
fn an_input_for_a_wrong_pass_shrinks_to_a_few_lines() {
    let sandbox = Sandbox::new();
    sandbox.write("big.mlir", large(Family::General));
    let flags = format!("--passes swap-subtraction --plugin {}", rust_plugin());
    sandbox.run(&format!("reduce big.mlir -o small.mlir {flags}")).exits(0).says("reduced ");
    assert!(sandbox.read("small.mlir").lines().count() < 15, "{}", sandbox.read("small.mlir"));
    sandbox.run(&format!("run small.mlir --validate {flags}")).exits(1).says("changed what the program does");
    assert!(sandbox.list("tmp").is_empty());
}

#[test]
fn a_command_decides_what_is_interesting() {
    let sandbox = Sandbox::new();
    for (family, test, kept) in [
        (Family::General, "grep -q arith.xori", "arith.xori"),
        (Family::Arc, "cat {} | grep -q 'call.*rt_use'", "@rt_use("),
    ] {
        let name = format!("it's big.{}", family.extension());
        sandbox.write(&name, large(family));
        let small =
            Ran::of(sandbox.command("reduce").args([&name, "--test", test])).exits(0).prints(kept).stdout;
        assert!(small.lines().filter(|line| !line.is_empty()).count() < 10, "{small}");
        sandbox.run_with_input("run --passes ''", small).exits(0);
    }
    sandbox.run("reduce in.mlir --test false").exits(1).says("there is nothing to keep");
}

#[test]
fn an_interruption_keeps_the_best_result_so_far() {
    let sandbox = Sandbox::new();
    sandbox.write("big.mlir", large(Family::General));
    // The command interrupts the reduction, as Ctrl-C would, when it meets its second interesting candidate.
    let test = "grep -q arith.xori {} && echo >> seen && { [ $(wc -l < seen) -lt 3 ] || kill -INT $PPID; }";
    let ran = Ran::of(sandbox.command("reduce big.mlir --test").arg(test)).prints("arith.xori");
    assert!(
        ran.code.is_none()
            && ran.stdout.len() < sandbox.read("big.mlir").len()
            && sandbox.list("tmp").is_empty(),
        "{}",
        ran.stderr
    );
}
