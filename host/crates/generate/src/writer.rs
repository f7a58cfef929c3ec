//! Indented text, fresh names and random choices: what every generator needs.

use std::ops::RangeInclusive;

/// Appends one formatted line to a [`Writer`].
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.line(&line)
    }};
}
pub(crate) use emit;

pub(crate) struct Writer {
    pub text: String,
    /// Starts the name of each symbol.
    pub prefix: String,
    rng: fastrand::Rng,
    indent: usize,
    names: u32,
}

impl Writer {
    pub fn new(seed: u64, prefix: &str) -> Self {
        let rng = fastrand::Rng::with_seed(seed);
        Self { text: String::new(), prefix: prefix.to_owned(), rng, indent: 0, names: 0 }
    }

    /// Appends a line. Braces at its ends set the indentation, and labels stand out.
    pub fn line(&mut self, line: &str) {
        self.indent -= usize::from(line.starts_with('}'));
        let indent = self.indent - usize::from(line.ends_with(':'));
        self.text.extend(std::iter::repeat_n("  ", indent));
        self.text.push_str(line);
        self.text.push('\n');
        self.indent += usize::from(line.ends_with('{'));
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// Appends an operation with one result, and returns that result.
    pub fn assign(&mut self, operation: &str) -> String {
        let name = self.fresh("%v");
        emit!(self, "{name} = {operation}");
        name
    }

    pub fn symbol(&self, name: &str) -> String {
        format!("@{}{name}", self.prefix)
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn number(&mut self, range: RangeInclusive<i64>) -> i64 {
        self.rng.i64(range)
    }

    /// Draws 32 bits on every platform, so that a seed means the same program everywhere.
    pub fn below(&mut self, bound: usize) -> usize {
        self.rng.u32(..bound as u32) as usize
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn try_pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| self.pick(items))
    }

    /// Favours the last items, so that values form chains.
    pub fn pick_recent<T: Clone>(&mut self, items: &[T]) -> T {
        let start = if self.chance(60) { items.len().saturating_sub(3) } else { 0 };
        self.pick(&items[start..])
    }

    pub fn pick_weighted<T: Copy>(&mut self, items: &[(usize, T)]) -> T {
        let mut roll = self.below(items.iter().map(|(weight, _)| weight).sum());
        let mut chosen = 0;
        while roll >= items[chosen].0 {
            roll -= items[chosen].0;
            chosen += 1;
        }
        items[chosen].1
    }
}
