//! What is measured, and the target of each row.

use std::path::Path;

use anyhow::{Context, Result};
use dynpass_against_llvm::{Tools, files, project_path, read};

#[derive(Clone, Copy)]
pub enum Input {
    /// The workload of the row's name, at this size.
    Workload(usize),
    /// An awkward shape of IR, at this size.
    Shape(fn(usize) -> String, usize),
    TenLines,
    /// clang's `-O2 -g` output for a C++ file.
    Cpp,
    /// Each file of the corpus's `models`.
    Models,
}

pub struct Row {
    pub name: &'static str,
    pub input: Input,
    pub passes: &'static str,
    /// The command of LLVM that does the same job, which also tells the format.
    pub against: &'static [&'static str],
    /// How many times as fast as LLVM we must be.
    pub faster: f64,
    /// How many times as much memory LLVM must use.
    pub leaner: Option<f64>,
}

const fn row(
    name: &'static str,
    input: Input,
    passes: &'static str,
    against: &'static [&'static str],
    faster: f64,
    leaner: Option<f64>,
) -> Row {
    Row { name, input, passes, against, faster, leaner }
}

const CSE: &[&str] = &["mlir-opt", "--cse"];
/// MLIR takes arguments not to overlap, so this is the same work.
const FUSION_AS_MLIR: &str = "fusion{alias-arguments=false}";
const FUSION: &[&str] = &["mlir-opt", "--affine-loop-fusion"];
const CHECK_USES: &[&str] = &["mlir-opt", "--transform-dialect-check-uses"];
const ADCE: &[&str] = &["opt", "-S", "-passes=adce"];
const ARC: &[&str] = &["opt", "-S", "-passes=objc-arc"];

pub const SPEED: [Row; 10] = [
    row("cse-wide", Input::Workload(2000), "cse", CSE, 12.0, Some(3.0)),
    row("cse-loads", Input::Workload(10_000), "cse", CSE, 50.0, Some(3.0)),
    row("fusion-wide", Input::Workload(500), FUSION_AS_MLIR, FUSION, 8.0, Some(3.0)),
    row("fusion-chain", Input::Workload(400), FUSION_AS_MLIR, FUSION, 8.0, Some(3.0)),
    row("memfree-script", Input::Workload(10_000), "memfree", CHECK_USES, 30.0, Some(3.0)),
    row("reachability-ll", Input::Workload(2000), "reachability", ADCE, 5.0, Some(2.0)),
    row("arc-wide", Input::Workload(2000), "arc", ARC, 5.0, Some(2.0)),
    row("ten-lines", Input::TenLines, "memfree,fusion,cse,arc,reachability", CSE, 4.0, Some(5.0)),
    row("clang-cpp", Input::Cpp, "reachability", ADCE, 2.0, None),
    row("models", Input::Models, "cse", CSE, 2.0, None),
];

const fn shape(name: &'static str, make: fn(usize) -> String, size: usize) -> Row {
    row(name, Input::Shape(make, size), "cse,reachability", CSE, 0.0, None)
}

const fn shape_of_llvm(name: &'static str, make: fn(usize) -> String, size: usize) -> Row {
    row(name, Input::Shape(make, size), "cse,reachability", ADCE, 0.0, None)
}

/// Rows that are measured for growth alone.
const GROWTH_ONLY: [Row; 10] = [
    row("arc-deep", Input::Workload(5000), "arc", ARC, 0.0, None),
    shape("long-function", long_function, 1_000_000),
    shape("block-chain", block_chain, 100_000),
    shape("wide-switch", wide_switch, 50_000),
    shape("many-uses", many_uses, 1_000_000),
    shape("many-functions", many_functions, 100_000),
    shape("large-constant", large_constant, 200_000_000),
    shape_of_llvm("many-fields", many_fields, 25_000),
    shape_of_llvm("store-diamonds", store_diamonds, 12_500),
    shape_of_llvm("call-chain", call_chain, 12_500),
];

/// The rows that have a size.
pub fn scalable() -> impl Iterator<Item = Row> {
    SPEED.into_iter().chain(GROWTH_ONLY).filter(|row| row.size(1).is_some())
}

impl Row {
    pub fn size(&self, divisor: usize) -> Option<usize> {
        match self.input {
            Input::Workload(size) | Input::Shape(_, size) => Some((size / divisor).max(1)),
            _ => None,
        }
    }

    pub fn extension(&self) -> &'static str {
        if self.against[0] == "opt" { "ll" } else { "mlir" }
    }

    /// The text of each of the row's files.
    pub fn texts(&self, tools: &Tools, corpus: Option<&Path>, divisor: usize) -> Result<Vec<String>> {
        let size = self.size(divisor).unwrap_or_default();
        Ok(vec![match self.input {
            Input::Workload(_) => tools.workload(self.name, size)?,
            Input::Shape(make, _) => make(size),
            Input::TenLines => long_function(7),
            Input::Cpp => {
                let source = read(&project_path("tests/against-llvm/sources/library.cpp"))?;
                tools.clang("c++", &["-std=c++20", "-O2", "-g"], &source)?
            }
            Input::Models => {
                let models = corpus.context("no corpus")?.join("models");
                return files(&models, &["mlir"])?.iter().map(|path| read(path)).collect();
            }
        }])
    }
}

/// `count` pieces of text between a start and an end. A piece is given its number and the next.
fn repeated(start: &str, count: usize, piece: impl Fn(usize, usize) -> String, end: &str) -> String {
    (0..count).fold(start.to_owned(), |text, n| text + &piece(n, n + 1)) + end + "\n"
}

/// Stores to distinct fields of one object, each beside a load of a field that was stored long before.
fn many_fields(count: usize) -> String {
    let field = |n: usize, next| {
        format!(
            "  %p{n} = getelementptr i32, ptr %p, i64 {n}\n  store i32 %v{n}, ptr %p{n}\n  \
             %x{n} = load i32, ptr %p{}\n  %v{next} = add i32 %v{n}, %x{n}\n",
            n / 2
        )
    };
    repeated("define i32 @f(ptr %p, i32 %v0) {\n", count, field, &format!("  ret i32 %v{count}\n}}"))
}

/// A loop of branches that each store to one object, with a load of another at each join.
fn store_diamonds(count: usize) -> String {
    let diamond = |n, next| {
        format!(
            "b{n}:\n  %x{n} = load i32, ptr %q\n  %c{n} = icmp eq i32 %x{n}, {n}\n  br i1 %c{n}, label %s{n}, label %b{next}\n\
             s{n}:\n  %p{n} = getelementptr i32, ptr %p, i64 {n}\n  store i32 1, ptr %p{n}\n  br label %b{next}\n"
        )
    };
    let end = format!("b{count}:\n  br i1 %c, label %b0, label %exit\nexit:\n  ret void\n}}");
    repeated("define void @f(ptr noalias %p, ptr %q, i1 %c) {\n  br label %b0\n", count, diamond, &end)
}

/// Private functions that hand a needless parameter down to the next.
fn call_chain(count: usize) -> String {
    let link = |n, next| {
        format!(
            "define internal void @f{n}(ptr %p, i32 %x) {{\n  call void @f{next}(ptr %p, i32 %x)\n  ret void\n}}\n"
        )
    };
    let start = "define void @main(ptr %p) {\n  call void @f0(ptr %p, i32 1)\n  ret void\n}\n";
    let end =
        format!("define internal void @f{count}(ptr %p, i32 %x) {{\n  store i32 0, ptr %p\n  ret void\n}}");
    repeated(start, count, link, &end)
}

const START: &str = "func.func @f(%v0: i32) -> i32 {\n";

fn returning(number: usize) -> String {
    format!("  return %v{number} : i32\n}}")
}

fn long_function(size: usize) -> String {
    let piece = |n, next| format!("  %v{next} = arith.addi %v{n}, %v{} : i32\n", n / 2);
    repeated(START, size, piece, &returning(size))
}

fn many_uses(size: usize) -> String {
    repeated(START, size, |n, next| format!("  %v{next} = arith.muli %v{n}, %v0 : i32\n"), &returning(size))
}

fn block_chain(size: usize) -> String {
    let piece = |n, next| {
        format!(
            "  %s{n} = arith.addi %v{n}, %v0 : i32\n  cf.br ^b{next}(%s{n} : i32)\n^b{next}(%v{next}: i32):\n"
        )
    };
    repeated(START, size, piece, &returning(size))
}

fn wide_switch(size: usize) -> String {
    let start = format!("{START}  cf.switch %v0 : i32, [\n    default: ^join(%v0 : i32)");
    let switch = repeated(&start, size, |n, _| format!(",\n    {n}: ^b{n}"), "\n  ]");
    let piece = |n, _| format!("^b{n}:\n  %c{n} = arith.constant {n} : i32\n  cf.br ^join(%c{n} : i32)\n");
    repeated(&switch, size, piece, &format!("^join(%v1: i32):\n{}", returning(1)))
}

/// Each private function is kept alive by the next one.
fn many_functions(size: usize) -> String {
    let caller = |header: String, callee| {
        format!(
            "func.func {header}(%v0: i32) -> i32 {{\n  %v1 = call @f{callee}(%v0) : (i32) -> i32\n{}\n",
            returning(1)
        )
    };
    let start = "func.func private @f0(i32) -> i32\n";
    repeated(start, size, |n, next| caller(format!("private @f{next}"), n), &caller("@f".to_owned(), size))
}

/// `size` bytes of hexadecimal digits.
fn large_constant(size: usize) -> String {
    let pairs = size.div_ceil(16);
    let digits = "0123456789ABCDEF".repeat(pairs);
    format!("memref.global constant @data : memref<{}xi32> = dense<\"0x{digits}\">\n", pairs * 2)
}
