//! With 1 GiB of memory, what is beyond a limit is refused by name, and what is just within it works.

use crate::support::{Ran, Sandbox, rust_plugin};

const NESTING: usize = 2000;
const ALL_PASSES: &str = "--passes cse,fusion,arc,memfree,reachability";

/// Runs a script with 1 GiB of address space. The limit on processor time only ends a hang.
fn capped(sandbox: &Sandbox, script: &str) -> Ran {
    sandbox.run_in_shell(&format!("ulimit -v 1048576; ulimit -t 120; {script}"))
}

/// Runs all passes on a file, with more threads than the cap has room for.
fn optimize(name: &str, text: &str) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write(name, text);
    capped(&sandbox, &format!("dynpass run {name} {ALL_PASSES} --print-locations --threads 64"))
}

fn nest(open: &str, inside: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inside, &close.repeat(depth)].concat()
}

/// Lines 1 to `count`, with `$` for the line's number and `@@` for the one before.
fn lines(line: &str, count: usize) -> String {
    (1..=count)
        .map(|n| line.replace('$', &n.to_string()).replace("@@", &(n - 1).to_string()) + "\n")
        .collect()
}

fn with_attribute(attribute: &str) -> String {
    format!("\"x.a\"() {{a = {attribute}}} : () -> ()\n")
}

fn with_map(expression: &str) -> String {
    format!(
        "func.func @f(%m: memref<?xf32>, %x: f32) {{ {} return }}",
        format!("affine.for %i = 0 to 8 {{ affine.store %x, %m[{expression}] : memref<?xf32> }}\n").repeat(2)
    )
}

/// Checks each shape of nesting at the limit, again as it is printed, and beyond the limit.
fn check_nesting(name: &str, shapes: &[fn(usize) -> String]) {
    for shape in shapes {
        println!("{}", shape(2));
        let printed = optimize(name, &shape(NESTING - 1)).exits(0).stdout;
        optimize(name, &printed).exits(0);
        for depth in [NESTING + 10, 10 * NESTING] {
            optimize(name, &shape(depth))
                .exits(1)
                .says(&format!("{name}:"))
                .says("nesting")
                .says("limit of 2000");
        }
    }
}

#[test]
fn regions_nest_to_the_limit() {
    fn function(body: String) -> String {
        format!("func.func private @g()\nfunc.func @f(%c: i1) {{\n{body}return\n}}")
    }
    const CALL: &str = "func.call @g() : () -> ()\n";
    check_nesting(
        "deep.mlir",
        &[
            |depth| nest("\"x.a\"() ({\n", "", "}) : () -> ()\n", depth),
            |depth| nest("module {\n", "", "}\n", depth),
            |depth| function(nest("scf.if %c {\n", CALL, "}\n", depth)),
            |depth| function(lines("affine.for %i$ = 0 to 2 {", depth) + CALL + &"}\n".repeat(depth)),
        ],
    );
}

#[test]
fn types_and_attributes_nest_to_the_limit() {
    check_nesting(
        "deep.mlir",
        &[
            |depth| with_attribute(&nest("tuple<", "i1", ">", depth)),
            |depth| with_attribute(&nest("(", "i1", ") -> i1", depth)),
            |depth| with_attribute(&nest("memref<1x", "i1", ">", depth)),
            |depth| with_attribute(&nest("[", "1", "]", depth)),
            |depth| with_attribute(&nest("{a = ", "1", "}", depth)),
            |depth| {
                with_attribute(&format!(
                    "dense<{}> : tensor<{}i8>",
                    nest("[", "1", "]", depth),
                    "1x".repeat(depth)
                ))
            },
            |depth| format!("\"x.a\"() : () -> () loc({})", nest("\"n\"(", "\"f\":1:1", ")", depth)),
            |depth| {
                format!("!t0 = i1\n{}", lines("!t$ = tuple<!t@@>", depth))
                    + &with_attribute(&format!("!t{depth}"))
            },
        ],
    );
}

#[test]
fn affine_expressions_nest_to_the_limit() {
    check_nesting(
        "deep.mlir",
        &[
            |depth| with_map(&nest("(", "%i", ")", depth)),
            |depth| with_map(&nest("-", "%i", "", depth)),
            |depth| with_map(&nest("", "%i", " floordiv 2", depth)),
        ],
    );
}

#[test]
fn llvm_types_constants_and_metadata_nest_to_the_limit() {
    check_nesting(
        "deep.ll",
        &[
            |depth| format!("@a = external global {}", nest("[1 x ", "i8", "]", depth)),
            |depth| format!("@a = external global {}", nest("{", "i8", "}", depth)),
            |depth| {
                format!(
                    "%t0 = type {{}}\n{}@a = external global %t{depth}",
                    lines("%t$ = type {%t@@}", depth)
                )
            },
            |depth| {
                let address = nest("getelementptr (i8, ptr ", "@f", ", i64 1)", depth);
                format!("define i8 @f() {{\n%x = load i8, ptr {address}\nret i8 %x\n}}")
            },
            |depth| format!("!a = !{{!0}}\n!0 = {}", nest("!{", "", "}", depth)),
            |depth| format!("!a = !{{!0}}\n!0 = {}", nest("!DILocation(scope: ", "null", ")", depth)),
        ],
    );
}

#[test]
fn names_cannot_make_text_explode() {
    let doubling = |first: &str, line: &str, user: &str| format!("{first}\n{}{user}", lines(line, 80));
    for text in [
        doubling("#a0 = 1", "#a$ = [#a@@, #a@@]", &with_attribute("#a80")),
        doubling("!t0 = i1", "!t$ = tuple<!t@@, !t@@>", &with_attribute("!t80")),
        doubling("#l0 = loc(\"a\")", "#l$ = loc(callsite(#l@@ at #l@@))", "\"x.a\"() : () -> () loc(#l80)"),
        format!("#a0 = 1\n{}", lines("#a$ = [#a@@, #a@@]", 18))
            + &lines("#l$ = loc(fused<#a18>[\"$\"])", 500),
    ] {
        optimize("wide.mlir", &text).exits(1).says("expansion limit");
    }
    let user = "define void @f(ptr %p, ptr %q) {\n%x = load %t80, ptr %p\nstore %t80 %x, ptr %q\nret void\n}";
    optimize("wide.ll", &doubling("%t0 = type i8", "%t$ = type [1 x {%t@@, %t@@}]", user))
        .exits(1)
        .says("limit");
    let large = format!("%t0 = type i8\n{}", lines("%t$ = type [1 x {%t@@, %t@@}]", 12));
    optimize("wide.ll", &(large.clone() + &lines("@g$ = external global %t12", 10))).exits(0);
    optimize("wide.ll", &(large + &lines("@g$ = external global %t12", 10_000)))
        .exits(1)
        .says("expansion limit");
    // Structs and metadata are printed by name, so these stay small.
    optimize("wide.ll", &doubling("%t0 = type {i8}", "%t$ = type {%t@@, %t@@}", user))
        .exits(0)
        .prints("load %t80");
    optimize("wide.ll", &doubling("!0 = !{}", "!$ = !{!@@, !@@}", "!a = !{!80}")).exits(0).prints("!80 = ");
}

#[test]
fn a_huge_splat_shape_or_width_takes_no_memory() {
    const SHAPE: &str = "4294967296x4294967296x1000000";
    let constants = [
        format!("dense<1.5> : tensor<{SHAPE}xf64>"),
        format!("dense<\"0x07\"> : vector<{SHAPE}xi8>"),
        format!("dense<true> : tensor<{SHAPE}xi1>"),
        format!("sparse<[[1, 2, 3]], 4> : tensor<{SHAPE}xi32>"),
        "dense<1> : tensor<9223372036854775807xi16777215>".to_owned(),
    ];
    let function = |name: &str, value: &str| {
        let ty = value.rsplit(": ").next().unwrap();
        format!("func.func @{name}() -> {ty} {{ %a = arith.constant {value} return %a : {ty} }}")
    };
    for constant in constants {
        optimize("huge.mlir", &function("f", &constant))
            .exits(0)
            .prints(constant.rsplit(": ").next().unwrap());
    }
    optimize("huge.mlir", &lines(&function("f$", "-$ : i16777215"), 1000))
        .exits(0)
        .prints("-1000 : i16777215");
    optimize("huge.mlir", &lines(&with_attribute("dense<$> : tensor<4xi16777215>"), 1000))
        .exits(1)
        .says("limit");
    let shared =
        "#wide = dense<1> : tensor<4xi16777215>\n".to_owned() + &with_attribute("#wide").repeat(1000);
    optimize("huge.mlir", &shared).exits(1).says("expansion limit");
    optimize("huge.mlir", &with_attribute("1 : i16777216")).exits(1).says("limited to 16777215 bits");

    let loops = format!(
        "func.func @f(%x: f32, %out: memref<{SHAPE}xf32>) {{
          %m = memref.alloc() : memref<{SHAPE}xf32>
          affine.for %i = 0 to 4294967296 {{ affine.store %x, %m[%i, %i, 0] : memref<{SHAPE}xf32> }}
          affine.for %i = 0 to 4294967296 {{
            %y = affine.load %m[%i, %i, 0] : memref<{SHAPE}xf32>
            affine.store %y, %out[%i, 0, 0] : memref<{SHAPE}xf32>
          }}
          return
        }}"
    );
    optimize("huge.mlir", &loops).exits(0).prints("to 4294967296");
    let spread = |count| format!("vector.to_elements %v : vector<{count}xi8>");
    let spreading =
        |count| format!("func.func @f(%v: vector<{count}xi8>) {{\n{}return }}", lines(&spread(count), 100));
    optimize("huge.mlir", &spreading(1000)).exits(0);
    optimize("huge.mlir", &spreading(1_000_000)).exits(1).says("expansion limit");
    let listed =
        "func.func @f(%x: f32) { %v = vector.from_elements %x : vector<4000000000x4000xf32> return }";
    optimize("huge.mlir", listed).exits(1).says("huge.mlir:1:");
    optimize("huge.mlir", "%a:4294967295 = \"x.a\"() : () -> i1").exits(1).says("huge.mlir:1:");
}

#[test]
fn a_huge_llvm_splat_shape_or_width_takes_no_memory() {
    let text = "@a = global [18446744073709551615 x [4294967296 x i64]] zeroinitializer
        @b = global <4294967295 x i64> splat (i64 7)
        define <4294967295 x i8> @f(<2 x i8> %v) {
          %m = alloca [1000000000000 x i8388608], i64 1000000000000
          %s = shufflevector <2 x i8> %v, <2 x i8> poison, <4294967295 x i32> zeroinitializer
          %t = add <4294967295 x i8> %s, splat (i8 1)
          store <4294967295 x i8> %t, ptr %m
          ret <4294967295 x i8> %t
        }\n";
    let printed = optimize("huge.ll", &(text.to_owned() + &lines("@w$ = global i8388608 -$", 1000))).exits(0);
    printed.prints("splat (i64 7)").prints("<4294967295 x i32> zeroinitializer").prints("i8388608 -1000");
    optimize("huge.ll", "@a = global i8388609 0").exits(1).says("limit");
}

#[test]
fn input_ends_at_two_gibibytes() {
    let sandbox = Sandbox::new();
    let resize = |size| std::fs::File::create(sandbox.path("huge")).unwrap().set_len(size).unwrap();
    resize((1 << 31) + 1);
    for (script, code) in [
        ("dynpass run huge --threads 64", 1),
        ("dynpass run <huge", 1),
        ("dynpass opt huge", 1),
        ("dynpass exec huge", 1),
        ("dynpass run in.mlir --dialect huge", 2),
        ("dynpass run in.mlir -p ./huge", 2),
    ] {
        capped(&sandbox, script).exits(code).says("over the input limit of 2 GiB");
    }
    resize(1 << 31);
    for script in ["dynpass run huge", "cat /dev/zero | dynpass run"] {
        capped(&sandbox, script).exits(1).says("memory ran out before the input limit of 2 GiB");
    }
}

#[test]
fn pipelines_nest_to_the_limit() {
    let sandbox = Sandbox::new();
    let run = |file: &str| capped(&sandbox, &format!("dynpass run in.mlir -p {file}.toml"));
    for name in ["chain", "tree"] {
        sandbox.write(&format!("{name}0.toml"), "passes = ['cse']");
    }
    for depth in 1..=65 {
        let step = |name| format!("{{ pipeline = '{name}{}.toml' }},", depth - 1);
        sandbox.write(&format!("chain{depth}.toml"), format!("passes = [{}]", step("chain")));
        sandbox.write(&format!("tree{depth}.toml"), format!("passes = [{}]", step("tree").repeat(2)));
    }
    run("chain64").exits(0).prints("arith.subi %0, %0");
    run("chain65").exits(2).says("limit of 64");
    run("tree64").exits(2).says("limit of 10000 steps");

    let inline = |depth| format!("passes = [{}]", nest("{ passes = [", "'cse'", "] }", depth));
    let headers = |depth| {
        let header = |level| format!("[[{}]]\n", vec!["passes"; level].join("."));
        (1..=depth).map(header).collect::<String>() + "passes = ['cse']"
    };
    for shape in [inline, headers] {
        sandbox.write("groups.toml", shape(64));
        run("groups").exits(0).prints("arith.subi %0, %0");
        for depth in [65, 1000] {
            sandbox.write("groups.toml", shape(depth));
            run("groups").exits(2).says("limit of 64");
        }
    }
}

#[test]
fn a_fixpoint_gets_a_hundred_rounds() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", "func.func @bad() { return }");
    sandbox.write(
        "p.toml",
        "repeat = 'fixpoint'\npasses = [{ name = 'misbehave', options.how = 'never-settle' }]",
    );
    let script = format!("dynpass run in.mlir -p p.toml --print-after all --plugin {}", rust_plugin());
    let stopped = capped(&sandbox, &script).exits(3).says("limit of 100 rounds").says("round = 100 ");
    assert!(!stopped.stderr.contains("round = 101 "));
}
