//! A folder in which to run the command, and the plugins that tests load.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// A function with one needless multiplication.
pub const SQUARES: &str = "func.func @f(%x: i32) -> i32 {
  %a = arith.muli %x, %x : i32
  %b = arith.muli %x, %x : i32
  %c = arith.subi %a, %b : i32
  return %c : i32
}
";

pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

/// Builds a package's libraries where, and as, the host's build script builds the standard plugins, so that
/// the SDK is compiled only once. Returns the folder that holds them.
pub fn build_plugins(arguments: &[&str]) -> PathBuf {
    let target_dir = Path::new(env!("DYNPASS_PLUGIN_TARGET_DIR"));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--quiet",
        "--locked",
        "--profile=plugin-dev",
        "--target",
        env!("DYNPASS_TARGET"),
        "--target-dir",
    ]);
    let status = cargo
        .arg(target_dir)
        .args(arguments)
        .env("CARGO_BUILD_BUILD_DIR", target_dir)
        .current_dir(workspace())
        .status();
    assert!(status.unwrap().success());
    target_dir.join(env!("DYNPASS_TARGET")).join("plugin-dev")
}

/// The library of `tests/plugins/src`.
pub fn rust_plugin() -> &'static str {
    static PATH: LazyLock<String> = LazyLock::new(|| {
        let library = format!("libdynpass_test_plugins.{}", std::env::consts::DLL_EXTENSION);
        build_plugins(&["--package=dynpass-test-plugins"]).join(library).display().to_string()
    });
    &PATH
}

/// A working directory that is also the command's home and its folder for temporary files.
pub struct Sandbox(tempfile::TempDir);

/// What a command did.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A new one, which holds [`SQUARES`] as `in.mlir`.
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox.write("in.mlir", SQUARES);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Any program, to be run here.
    #[allow(unsafe_code)]
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        // Tests that were started in the background inherit "ignore" for Ctrl-C, which some of them send.
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            })
        };
        command
            .current_dir(self.path(""))
            .env_clear()
            .env("HOME", self.path("home"))
            .env("TMPDIR", self.path("tmp"));
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default()).stdin(Stdio::null());
        command
    }

    /// `dynpass` with these arguments, which are split at spaces. `''` is an empty one.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_dynpass"));
        command.args(arguments.split_whitespace().map(|word| word.trim_matches('\'')));
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// Runs a script in which `dynpass` is the command.
    pub fn run_in_shell(&self, script: &str) -> Ran {
        let script = format!("dynpass() {{ \"$0\" \"$@\"; }}; {script}");
        Ran::of(self.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_dynpass")]))
    }

    pub fn run_with_input(&self, arguments: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut child = self
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// Compiles a file of `tests/plugins` into the library `name`.
    pub fn compile(&self, source: &str, name: &str, flags: &[&str]) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let mut cc = self.program("cc");
        cc.args(["-shared", "-fPIC", "-pthread", "-Wall", "-Werror", "-o", name]).args(flags);
        Ran::of(
            cc.arg("-I")
                .arg(workspace().join("sdk/include"))
                .arg(workspace().join("tests/plugins").join(source)),
        )
        .exits(0);
    }

    /// Compiles `announce.c` into a plugin of this name and version, with a pass of this name.
    pub fn announcer(&self, file: &str, [name, version, pass]: [&str; 3], flags: &[&str]) {
        let definitions =
            [format!("-DNAME={name:?}"), format!("-DVERSION={version:?}"), format!("-DPASS={pass:?}")];
        self.compile("announce.c", file, &[&definitions.each_ref().map(String::as_str), flags].concat());
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    /// Asserts that standard error holds this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} in:\n{}", self.stderr);
        self
    }

    /// Asserts that standard output holds this text.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "expected {text:?} in:\n{}", self.stdout);
        self
    }
}
