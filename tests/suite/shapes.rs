//! The passes on shapes that would take quadratic time or memory without their bounds.

use crate::support::Sandbox;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn function(body: &str) -> String {
    format!("func.func @f(%m: memref<i32>, %c: i1, %i: index) {{\n{body}return\n}}\n")
}

/// Each test jumps to its own rung, and each rung falls through to the next. The last one writes.
#[test]
fn a_ladder_of_jumps_keeps_its_meaning() {
    const RUNGS: usize = 1000;
    let tests = lines(RUNGS, |i| {
        format!("t{i}:\n%c{i} = icmp eq i32 %x, {i}\nbr i1 %c{i}, label %r{i}, label %t{}", i + 1)
    });
    let rungs = lines(RUNGS, |i| {
        let step = if i == RUNGS - 2 { "store i32 7, ptr %p" } else { "" };
        format!("r{i}:\n{step}\nbr label %r{}", i + 1)
    });
    let calls = lines(3, |i| {
        format!(
            "store i32 1, ptr %p\n%r{i} = call i32 @f(ptr %p, i32 {})\ncall i32 (ptr, ...) @printf(ptr @s, i32 %r{i})",
            [0, RUNGS - 2, RUNGS - 1][i]
        )
    });
    let input = format!(
        "@s = constant [4 x i8] c\"%d \\00\"\ndeclare i32 @printf(ptr, ...)
         define i32 @f(ptr %p, i32 %x) {{\n%a = load i32, ptr %p\nbr label %t0\n{tests}t{RUNGS}:\nbr label %r{RUNGS}
         {rungs}r{RUNGS}:\n%b = load i32, ptr %p\n%sum = add i32 %a, %b\nret i32 %sum\n}}
         define i32 @main() {{\n%p = alloca i32\n{calls}ret i32 0\n}}"
    );
    let sandbox = Sandbox::new();
    let output = sandbox.run_with_input("run --passes cse,reachability", input).exits(0).stdout;
    assert_eq!(sandbox.run_with_input("exec -", output).exits(0).stdout, "8 8 2 ");
}

#[test]
fn every_repeated_free_is_reported_with_a_few_earlier_ones() {
    let input = function(&lines(100, |_| "memref.dealloc %m : memref<i32>".to_owned()));
    let report = Sandbox::new().run_with_input("run --passes memfree", input).exits(0).stderr;
    assert_eq!(report.matches("warning: operand #0").count(), 99);
    assert_eq!(
        report.matches("note: freed here").count(),
        (1..100).map(|earlier| earlier.min(16)).sum::<usize>()
    );
}

#[test]
fn memfree_checks_a_loop_that_keeps_many_buffers_alive() {
    const BUFFERS: usize = 2500;
    let made = lines(BUFFERS, |i| format!("%a{i} = memref.alloc() : memref<i32>"));
    let freed = lines(BUFFERS, |i| format!("scf.if %c {{ memref.dealloc %a{i} : memref<i32> }}"));
    let input = function(&format!("scf.for %j = %i to %i step %i {{\n{made}{freed}}}\n"));
    assert_eq!(Sandbox::new().run_with_input("run --passes memfree", input).exits(0).stderr, "");
}

/// Any two of the results may be one buffer.
#[test]
fn memfree_says_when_it_gives_up() {
    const COPIES: usize = 3000;
    let (values, types) = (["%m"; COPIES].join(", "), ["memref<i32>"; COPIES].join(", "));
    let freed = lines(COPIES, |i| format!("memref.dealloc %r#{i} : memref<i32>"));
    let input = function(&format!(
        "%r:{COPIES} = scf.execute_region -> ({types}) {{ scf.yield {values} : {types} }}\n{freed}"
    ));
    Sandbox::new().run_with_input("run --passes memfree", input).exits(0).says("too many buffers are alive");
}
