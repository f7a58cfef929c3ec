//! Packing, installing, removing and locking plugins.

use crate::support::{Ran, Sandbox};

const STORE: &str = "home/.local/share/dynpass/plugins";

/// A sandbox with `hello-1.0.0.dynpass`, and its contents unpacked in `unpacked`.
fn with_package() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.announcer("one.so", ["hello", "1.0.0", "hello"], &[]);
    sandbox.run("plugin pack one.so").exits(0).prints("hello-1.0.0.dynpass");
    shell(&sandbox, "mkdir unpacked && tar -xzf hello-1.0.0.dynpass -C unpacked");
    sandbox
}

fn shell(sandbox: &Sandbox, script: &str) {
    Ran::of(sandbox.program("sh").args(["-ec", script])).exits(0);
}

#[test]
fn versions_install_side_by_side_and_go_one_by_one() {
    let sandbox = with_package();
    sandbox.announcer("build/two.so", ["hello", "2.0.0", "hello"], &[]);
    sandbox.run("plugin install hello-1.0.0.dynpass").exits(0).prints("installed: hello 1.0.0");
    sandbox.run("plugin install unpacked").exits(0).prints("already installed");
    sandbox.run("plugin install build").exits(0);
    sandbox.run("run in.mlir --passes hello").exits(0).says("ran hello 2.0.0");
    sandbox.run("plugin remove hello 3.0.0").exits(2);
    sandbox.run("plugin remove hello@2.0.0").exits(0);
    sandbox.run("run in.mlir --passes hello").exits(0).says("ran hello 1.0.0");
    sandbox.run("plugin remove ..").exits(2).says("unknown installed plugin");
    sandbox.run("plugin remove hello").exits(0).prints("removed: hello 1.0.0");
    assert!(sandbox.list(STORE).is_empty());
}

#[test]
fn other_bytes_replace_a_version_only_by_force() {
    let sandbox = with_package();
    sandbox.announcer("other.so", ["hello", "1.0.0", "greet"], &[]);
    sandbox.run("plugin install one.so").exits(0);
    sandbox.run("plugin install other.so").exits(2).says("with other bytes");
    sandbox.run("plugin install other.so --force").exits(0);
    sandbox.run("run in.mlir --passes greet").exits(0);
    sandbox.run("plugin pack one.so other.so").exits(2).says("a second library for");
}

#[test]
fn installing_runs_no_code_and_may_happen_many_times_at_once() {
    let sandbox = Sandbox::new();
    sandbox.compile("crash.c", "crash.so", &["-DWHEN_LOADED=abort()"]);
    sandbox.run("plugin pack crash.so -o p.dynpass").exits(0);
    std::thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| sandbox.run("plugin install p.dynpass").exits(0))))
    });
    assert_eq!(sandbox.list(&format!("{STORE}/crasher/0.3.1")), ["libcrasher.so"]);
}

#[test]
fn an_unsound_package_installs_nothing() {
    let sandbox = with_package();
    for (damage, message) in [
        ("head -c 900 ../hello-1.0.0.dynpass > ../bad.dynpass; exit", "not a sound package"),
        ("for library in */*.so; do echo >> $library; done", "does not have this SHA-256"),
        ("rm */*.so", "cannot read"),
        ("rm manifest.toml", "cannot read manifest.toml"),
        ("sed -i 's|^name.*|name = \"../../x\"|' manifest.toml", "the library's name is `hello`"),
        ("sed -i 's|^file.*|file = \"../one.so\"|' manifest.toml", "leads out of the package"),
        ("sed -i 's|^format.*|format = 2|' manifest.toml", "upgrade dynpass"),
        ("sed -i 's|^target.*|target = \"z80-linux\"|' manifest.toml", "was built for"),
        ("ln -s ../one.so link", "is not a plain file"),
        ("tar -czPf ../bad.dynpass . ../one.so; exit", "leads out of the package"),
    ] {
        shell(
            &sandbox,
            &format!("rm -rf copy; cp -r unpacked copy; cd copy; {damage}; tar -czf ../bad.dynpass ."),
        );
        sandbox.run("plugin install bad.dynpass").exits(2).says(message);
        assert!(!sandbox.path("home").exists());
    }
    shell(&sandbox, "for library in unpacked/*/*.so; do rm $library; mkfifo $library; done");
    sandbox.run("plugin install unpacked").exits(2).says("it is not a plain file");
}

#[test]
fn a_lock_refuses_other_bytes_before_loading_them() {
    let sandbox = Sandbox::new();
    sandbox.compile("crash.c", "crash.so", &[]);
    sandbox.write("p.toml", "passes = ['cse', 'crash']\nplugins.crasher.path = 'crash.so'");
    sandbox.run("run in.mlir -p p.toml --locked").exits(2).says("`dynpass pipeline lock` writes it");
    sandbox.run("pipeline lock p.toml").exits(0);
    assert_eq!(sandbox.read("p.lock").matches("sha256").count(), 1);
    assert!(sandbox.read("p.lock").ends_with(concat!(
        "name = \"cse\"\nversion = \"",
        env!("CARGO_PKG_VERSION"),
        "\"\n"
    )));
    sandbox.run("run in.mlir -p p.toml --locked").exits(0);

    sandbox.announcer("cse.so", ["cse", "1.0.0", "cse"], &[]);
    sandbox
        .run("run in.mlir -p p.toml --locked --plugin cse.so")
        .exits(2)
        .says("cse.so (cse 1.0.0) is not in the lock file");
    sandbox.compile("crash.c", "crash.so", &["-DWHEN_LOADED=abort()"]);
    sandbox.run("run in.mlir -p p.toml --locked").exits(2).says("does not have the SHA-256 in the lock file");
}

#[test]
fn a_lock_outlives_an_upgrade_of_the_standard_plugins() {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", "passes = ['cse']");
    for (locked, code) in [("1.0.0-alpha", 0), ("1.999.0", 2), ("0.9.0", 2), ("one", 2)] {
        sandbox.write("p.lock", format!("format = 1\nplugin = [{{ name = 'cse', version = '{locked}' }}]"));
        sandbox.run("run in.mlir -p p.toml --locked").exits(code);
    }
}

#[test]
fn a_locked_run_ignores_what_was_installed_later() {
    let sandbox = with_package();
    sandbox.run("plugin install one.so").exits(0);
    sandbox.write("p.toml", "passes = ['cse', 'hello']");
    sandbox.run("pipeline lock p.toml").exits(0);
    for (file, plugin) in [("two.so", ["hello", "2.0.0", "hello"]), ("cse.so", ["my-cse", "1.0.0", "cse"])] {
        sandbox.announcer(file, plugin, &[]);
        sandbox.run(&format!("plugin install {file}")).exits(0);
    }
    assert_eq!(
        sandbox
            .run("run in.mlir -p p.toml --locked")
            .exits(0)
            .says("ran hello 1.0.0")
            .stderr
            .matches("warning")
            .count(),
        1
    );
    sandbox.run("plugin remove hello 1.0.0").exits(0);
    sandbox.run("run in.mlir -p p.toml --locked").exits(2);
}
