//! Comparing two versions of a module by running them.

mod verdict;

use dynpass_ir::Module;
pub use verdict::{Difference, Settings, Verdict};

/// Gives a verdict on each function that `before` defines, in the order of its text.
pub fn validate(before: &Module, _after: &Module, _settings: &Settings) -> Vec<(String, Verdict)> {
    let names = before.functions().filter_map(|(op, _)| before.top().symbol_name(op));
    names.map(|name| (name.to_string(), Verdict::NotChecked("no operation is supported".into()))).collect()
}
