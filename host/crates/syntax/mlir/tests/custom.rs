//! Custom syntax, and the verifier that dialect files give. `DYNPASS_BLESS=1` rewrites the `.out` files, which
//! are what `mlir-opt` prints wherever that loses nothing; those of generated dialects, up to spaces and names.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use dynpass_dialect::Registry;
use dynpass_ir::{Diagnostic, Module, verify};
use dynpass_mlir::{PrintOptions, print};

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::new();
    registry.add("queue.toml", include_bytes!("custom/queue.toml")).unwrap();
    registry
});

const SAMPLES: [&str; 18] = [
    "affine",
    "core",
    "gpu",
    "irregular",
    "linalg",
    "llvm",
    "named",
    "others",
    "parallel",
    "program",
    "scf",
    "spirv",
    "stablehlo",
    "tosa",
    "transform",
    "triton",
    "user",
    "vector",
];

fn path(name: &str, extension: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "custom", &format!("{name}.{extension}")].iter().collect()
}

fn sample(name: &str) -> String {
    fs::read_to_string(path(name, "mlir")).unwrap()
}

fn read(source: &str) -> Result<Module, Diagnostic> {
    dynpass_mlir::read(source.as_bytes(), 0..source.len(), &*REGISTRY)
}

fn valid(source: &str) -> Result<Module, Diagnostic> {
    read(source).and_then(|module| verify(&module).map(|()| module))
}

fn text(module: &Module, options: PrintOptions) -> String {
    let mut output = Vec::new();
    print(module, &options, &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

fn custom(module: &Module) -> String {
    text(module, PrintOptions::default())
}

fn generic(module: &Module) -> String {
    text(module, PrintOptions { generic: true, local_scope: true, ..PrintOptions::default() })
}

#[test]
fn samples_print_as_expected_from_either_form() {
    for name in SAMPLES {
        let module = valid(&sample(name)).unwrap_or_else(|error| panic!("{name}: {error}"));
        if std::env::var_os("DYNPASS_BLESS").is_some() {
            fs::write(path(name, "out"), custom(&module)).unwrap();
        }
        let expected = fs::read_to_string(path(name, "out")).unwrap();
        assert_eq!(custom(&module), expected, "{name}");
        assert_eq!(custom(&valid(&generic(&module)).unwrap()), expected, "{name}, from generic form");
        assert_eq!(generic(&valid(&expected).unwrap()), generic(&module), "{name}, read back");
    }
}

#[test]
fn respelling_keeps_to_what_mlir_can_read() {
    let options = PrintOptions { may_respell: true, ..PrintOptions::default() };
    let printed = text(&valid(&sample("irregular")).unwrap(), options);
    for line in ["affine.load %arg0[0, 0]", "affine.load %arg0[%arg2, %arg1]", "scf.forall (%arg6) in (4)"] {
        assert!(printed.contains(line), "{line} is not in {printed}");
    }
    assert!(printed.contains("\"affine.load\"(%arg0, %4#0, %4#1)"));
}

#[test]
fn written_locations_survive() {
    let source = r#"func.func @f(%n: index) {
      "scf.for"(%n, %n, %n) ({ ^bb0(%i: index loc("counter")): scf.yield }) : (index, index, index) -> ()
      affine.for %i loc("affine") = 0 to 1 { affine.yield loc("end") }
      return
    }"#;
    let options = PrintOptions { locations: true, local_scope: true, ..PrintOptions::default() };
    let printed = text(&valid(source).unwrap(), options);
    for location in ["index loc(\"counter\")", "loc(\"affine\") = 0", "affine.yield loc(\"end\")"] {
        assert!(printed.contains(location), "{location} is not in {printed}");
    }
}

#[test]
fn text_that_gains_locations_prints_the_same_again() {
    let options = PrintOptions { locations: true, local_scope: true, ..PrintOptions::default() };
    let once = text(&read("llvm.mlir.global weak @g() : i32 { llvm.return }").unwrap(), options);
    assert!(once.contains("llvm.return loc("), "{once}");
    assert_eq!(text(&read(&once).unwrap(), options), once);
}

/// `source` with a word or a mark dropped, doubled or replaced by another of its own.
fn damage(source: &str, random: &mut fastrand::Rng) -> String {
    let mut pieces: Vec<&str> = Vec::new();
    let is_word = |letter: char| letter.is_alphanumeric() || "%_.#!^@".contains(letter);
    for piece in source.split_inclusive(|letter| !is_word(letter)) {
        let (word, mark) = piece.split_at(piece.find(|letter| !is_word(letter)).unwrap_or(piece.len()));
        pieces.extend([word, mark].into_iter().filter(|part| !part.is_empty()));
    }
    let solid: Vec<_> = (0..pieces.len()).filter(|&at| !pieces[at].trim().is_empty()).collect();
    let at = solid[random.usize(..solid.len())];
    let class = |piece: &str| {
        piece.chars().next().map(|first| {
            if first.is_alphabetic() {
                'a'
            } else if first.is_numeric() {
                '0'
            } else {
                first
            }
        })
    };
    let alike: Vec<_> = pieces.iter().copied().filter(|other| class(other) == class(pieces[at])).collect();
    match random.u8(..6) {
        0 => pieces[at] = "",
        1 => pieces.insert(at, pieces[at]),
        _ => pieces[at] = alike[random.usize(..alike.len())],
    }
    pieces.concat()
}

#[test]
fn damaged_text_is_refused_or_printed_exactly() {
    let rounds = 40;
    let (mut random, mut survivors) = (fastrand::Rng::with_seed(7), 0);
    for name in SAMPLES {
        for source in [sample(name), generic(&valid(&sample(name)).unwrap())] {
            for _ in 0..rounds {
                let damaged = damage(&source, &mut random);
                let Ok(module) = read(&damaged) else { continue };
                // Invalid IR is printed too, after a pass has failed.
                let printed = custom(&module);
                if verify(&module).is_ok() {
                    let again = read(&printed)
                        .unwrap_or_else(|error| panic!("{error} at {:?} in {printed}", error.position));
                    let (before, after) = (generic(&module), generic(&again));
                    assert_eq!(
                        before.lines().zip(after.lines()).find(|(before, after)| before != after),
                        None
                    );
                    survivors += 1;
                }
            }
        }
    }
    assert!(survivors > rounds);
}

/// The error for `line` in a function with values of many types, after the text from its place on.
fn refusal(line: &str) -> String {
    let source = format!(
        "func.func private @g(i32) -> i32\nmemref.global @table : memref<2xi32>
        func.func @f(%c: i1, %a: i32, %x: f32, %n: index, %m: memref<4x?xf32>, %v: vector<4xi32>) {{\n{line}\nreturn\n}}"
    );
    let error = valid(&source).err().unwrap_or_else(|| panic!("accepted: {line}"));
    let place = source[error.position.unwrap() as usize..].split([' ', '\n', '(']).next().unwrap();
    format!("{place} => {error}")
}

#[test]
fn faults_are_refused_at_their_place() {
    let mut actual = String::new();
    for line in
        fs::read_to_string(path("faults", "txt")).unwrap().lines().filter(|line| !line.starts_with("  "))
    {
        actual += &format!("{line}\n  {}\n", refusal(line));
    }
    if std::env::var_os("DYNPASS_BLESS").is_some() {
        fs::write(path("faults", "txt"), &actual).unwrap();
    }
    assert_eq!(actual, fs::read_to_string(path("faults", "txt")).unwrap());
}
