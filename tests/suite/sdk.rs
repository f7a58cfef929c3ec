//! What the SDK and the C header let a pass do.

use crate::support::{Sandbox, rust_plugin};

#[test]
fn a_pass_can_inline_copy_and_add_functions() {
    let sandbox = Sandbox::new();
    let input = "func.func @twice(%x: i32) -> i32 {
          %y = arith.addi %x, %x : i32
          return %y : i32
        }
        func.func @main(%x: i32) -> i32 {
          %y = call @twice(%x) : (i32) -> i32
          return %y : i32
        }";
    let output = sandbox
        .run_with_input(&format!("run --passes reshape,cse --plugin {}", rust_plugin()), input)
        .exits(0);
    let doubling = "(%arg0: i32) -> i32 {\n    %0 = arith.addi %arg0, %arg0 : i32\n    return %0 : i32";
    let output = ["twice", "twice_copy", "main", "main_copy"]
        .iter()
        .fold(output, |output, name| output.prints(&format!("@{name}{doubling}")));
    output.prints(
        "@new(%arg0: i8) -> i8 {\n    %c1_i8 = arith.constant 1 : i8\n    %0 = arith.addi %arg0, %c1_i8 : i8",
    );
}

#[test]
fn a_pass_can_split_blocks_and_copy_regions() {
    let input = "func.func @f(%c: i1, %x: i32) -> i32 {
          scf.if %c {
            %y = arith.addi %x, %x : i32
            vector.print %y : i32
          }
          return %x : i32
        }";
    Sandbox::new()
        .run_with_input(&format!("run --passes split --plugin {}", rust_plugin()), input)
        .exits(0)
        .prints("} else {\n      %1 = arith.addi %arg1, %arg1 : i32\n      vector.print %1 : i32")
        .prints("cf.br ^bb1(%arg1 : i32)\n  ^bb1(%0: i32):  // pred: ^bb0\n    return %0 : i32");
}
