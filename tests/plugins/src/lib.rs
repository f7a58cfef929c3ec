//! Passes that the tests load: a second cse, passes that go wrong, and passes that use every kind of edit.

mod allocator;
mod analyses;
mod edits;
mod faults;
mod fixpoints;
mod survey;
mod sweep;
mod toolkit;

use dynpass_sdk::{Choice, Function, Pass, pass, plugin};

plugin!("tests");

/// Replaces the standard cse, and only says that it ran.
#[pass]
struct Cse;

impl Pass for Cse {
    fn run(&self, function: &mut Function) {
        function.warning(function.root(), "the second cse ran");
    }
}

#[derive(Choice, Debug, Default)]
enum Mood {
    #[default]
    Calm,
    VeryEager,
}

/// Reports its options.
#[pass(read_only, after = ["cse"], before = ["reachability"])]
#[derive(Debug)]
struct ShowOptions {
    /// A flag.
    flag: bool,
    #[option(default = 3)]
    small_count: u32,
    #[option(default = 0.5)]
    ratio: f64,
    #[option(default = "none")]
    label: String,
    mood: Mood,
    offset: Option<i64>,
}

impl Pass for ShowOptions {
    fn run(&self, function: &mut Function) {
        let Self { flag, small_count, ratio, label, mood, offset } = self;
        function.warning(
            function.root(),
            format_args!("{flag} {small_count} {ratio} {label} {mood:?} {offset:?}"),
        );
    }

    fn check(&self) -> Result<(), String> {
        if self.ratio < 0.0 { Err("the ratio is negative".to_owned()) } else { Ok(()) }
    }
}

/// Can stand in no order with `show-options` and `cse`.
#[pass(after = ["show-options"], before = ["cse"])]
struct Contrary;

impl Pass for Contrary {
    fn run(&self, function: &mut Function) {
        function.count("runs", 1);
    }
}
