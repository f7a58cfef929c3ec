//! Inputs and outputs: an existing file is never harmed.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Ran, SQUARES, Sandbox};

#[test]
fn bad_input_is_located_and_leaves_the_output_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.mlir", SQUARES.replace("%a, %b", "%a, %nope"));
    sandbox
        .run("run bad.mlir -o in.mlir")
        .exits(1)
        .says("bad.mlir:4:23: error: ")
        .says("  %c = arith.subi %a, %nope : i32\n                      ^\n");
    sandbox.run("run missing.mlir -o in.mlir").exits(1).says("cannot read missing.mlir");
    sandbox.run("run tmp -o in.mlir").exits(1).says("cannot read tmp");
    assert_eq!(sandbox.read("in.mlir"), SQUARES);
}

#[test]
fn the_output_may_be_the_input_behind_a_link() {
    let sandbox = Sandbox::new();
    let expected = sandbox.run("run in.mlir").exits(0).stdout;
    std::os::unix::fs::symlink("in.mlir", sandbox.path("link.mlir")).unwrap();
    std::fs::set_permissions(sandbox.path("in.mlir"), PermissionsExt::from_mode(0o640)).unwrap();
    sandbox.run("run in.mlir -o link.mlir").exits(0);
    assert_eq!(sandbox.read("in.mlir"), expected);
    assert!(sandbox.path("link.mlir").is_symlink());
    assert_eq!(sandbox.path("in.mlir").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn devices_are_written_in_place() {
    let sandbox = Sandbox::new();
    sandbox.run("run in.mlir -o /dev/null").exits(0);
    sandbox.run("run in.mlir -o /dev/stdout").exits(0).prints("arith.subi");
    sandbox.run("run in.mlir -o /dev/full").exits(1).says("cannot write /dev/full");
    sandbox.run("run in.mlir -o missing/out.mlir").exits(1).says("cannot write missing/out.mlir");
}

#[test]
fn a_write_that_fails_halfway_leaves_the_old_file_whole() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.mlir",
        (0..200).map(|number| SQUARES.replace("@f", &format!("@f{number}"))).collect::<String>(),
    );
    sandbox.write("out.mlir", "old");
    let script =
        format!("ulimit -f 4; exec {} run in.mlir --passes '' -o out.mlir", env!("CARGO_BIN_EXE_dynpass"));
    Ran::of(sandbox.program("sh").args(["-c", &script])).exits(1).says("cannot write out.mlir");
    assert_eq!((sandbox.read("out.mlir").as_str(), sandbox.list("").len()), ("old", 3));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Ran::of(Sandbox::new().command("run in.mlir").stdout(writer)).exits(0).stderr, "");
}

#[test]
fn an_input_over_the_limit_is_refused_unread() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("huge.mlir")).unwrap().set_len((1 << 31) + 1).unwrap();
    sandbox.run("run huge.mlir").exits(1).says("over the input limit of 2 GiB");
}

#[test]
fn several_inputs_go_to_a_folder_and_a_bad_one_stops_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.mlir", "nonsense");
    sandbox.write("sub/in.mlir", SQUARES);
    sandbox.write("sub/other.mlir", SQUARES);
    sandbox.run("run bad.mlir in.mlir sub/other.mlir -o out").exits(1).says("bad.mlir:1:1: error:");
    assert_eq!(sandbox.list("out"), ["in.mlir", "other.mlir"]);
    sandbox.run("run in.mlir sub/in.mlir -o out").exits(2).says("would both be written to out/in.mlir");
    sandbox.run("run in.mlir sub/other.mlir").exits(2).says("need a folder");
}
