//! The library API, as an embedder uses it. Later releases must compile and pass this file as it is.

use std::num::NonZeroUsize;

use dynpass::{Error, ErrorKind, Optimizer};

use crate::support::{SQUARES, Sandbox, rust_plugin, workspace};

fn printed(optimizer: &Optimizer, name: &str, text: &str) -> String {
    String::from_utf8(optimizer.optimize(name, text).unwrap().text).unwrap()
}

fn line_of(error: &Error) -> Option<(&str, usize)> {
    error.message().place.as_ref().map(|place| (place.file.as_str(), place.line))
}

#[test]
fn it_prints_what_the_command_prints() {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", "passes = ['cse']");
    let builder = Optimizer::builder;
    for (builder, flags) in [
        (builder(), ""),
        (builder().user_plugins().passes(""), "--passes ''"),
        (builder().pipeline(sandbox.path("p.toml")).threads(NonZeroUsize::MIN), "-p p.toml"),
        (builder().pipeline_text("[[passes]]\npipeline = 'p.toml'", sandbox.path("")), "-p p.toml"),
        (builder().pipeline("cleanup").print_generic(true), "-p cleanup --print-generic"),
        (builder().print_locations(true), "--print-locations"),
    ] {
        let expected = sandbox.run(&format!("run in.mlir {flags}")).exits(0).stdout;
        assert_eq!(printed(&builder.build().unwrap(), "in.mlir", SQUARES), expected, "{flags}");
    }
}

#[test]
fn threads_share_one_optimizer_for_both_formats() {
    let optimizer = Optimizer::builder().passes("cse,reachability").build().unwrap();
    let dead = "define void @f(i32 %x) {\n  %y = add i32 %x, 1\n  ret void\n}\n";
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(printed(&optimizer, "a", SQUARES).matches("muli").count(), 1));
        scope.spawn(|| assert!(printed(&optimizer, "b", dead).contains("{\n  ret void")));
    });
}

#[test]
fn warnings_have_places_and_notes() {
    let text = "func.func @f(%m: memref<f32>) {\n  memref.dealloc %m : memref<f32>\n  memref.load %m[] : memref<f32>\n  return\n}";
    let optimized = Optimizer::builder().passes("memfree").build().unwrap().optimize("f.mlir", text).unwrap();
    let [warning] = &optimized.warnings[..] else { panic!("{:?}", optimized.warnings) };
    assert_eq!(warning.to_string(), format!("f.mlir:3:3: {}", warning.text));
    assert!(
        warning
            .notes
            .iter()
            .any(|note| note.place.as_ref().is_some_and(|place| (place.line, place.column) == (2, 3)))
    );
}

#[test]
fn errors_say_whose_fault_they_are() {
    let error = Optimizer::builder().pipeline_text("\npasses = ['nothing']", "").build().unwrap_err();
    assert_eq!((error.kind(), line_of(&error)), (ErrorKind::Usage, Some(("<pipeline>", 2))));
    let error = Optimizer::builder().build().unwrap().optimize("f.mlir", "\n\n%").unwrap_err();
    assert_eq!((error.kind(), line_of(&error)), (ErrorKind::Input, Some(("f.mlir", 3))));
    let faulty = Optimizer::builder().plugin(rust_plugin()).passes("misbehave{how=panic}").build().unwrap();
    let error = faulty.optimize("f.mlir", SQUARES.replace("@f", "@bad")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Fault);
    assert!(error.to_string().contains("in function @bad, panicked"), "{error}");
}

#[test]
fn plugins_and_dialects_come_from_files() {
    let sandbox = Sandbox::new();
    sandbox.announcer("plugins/libmine.so", ["mine", "1.0.0", "cse"], &[]);
    let builder = Optimizer::builder().plugin_dir(sandbox.path("plugins")).passes("cse");
    assert_eq!(printed(&builder.build().unwrap(), "in.mlir", SQUARES).matches("muli").count(), 2);

    let (dialect, text) = (
        workspace().join("sdk/examples/bits.toml"),
        "%x = arith.constant 1 : i32\n%y = bits.reverse %x : i32",
    );
    assert!(Optimizer::builder().build().unwrap().optimize("in.mlir", text).is_err());
    let optimizer = Optimizer::builder().dialect(dialect).passes("").build().unwrap();
    assert!(printed(&optimizer, "in.mlir", text).contains("= bits.reverse %"));
}
