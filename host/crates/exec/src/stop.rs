//! Why a program may end early, and the bounds on it.

use dynpass_ir::Diagnostic;

/// How much a program may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Instructions. Work in bulk, such as a copy, costs in proportion to its size.
    pub steps: u64,
    /// Bytes of memory that have been touched and not freed.
    pub memory: u64,
    /// Calls in progress.
    pub depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 1_000_000_000, memory: 1 << 30, depth: 100_000 }
    }
}

/// Why a program did not reach its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// It did something undefined, such as an access out of bounds.
    #[error("{0}")]
    Trap(Diagnostic),
    /// It needs something that the interpreter lacks.
    #[error("{0}")]
    Unsupported(Diagnostic),
    /// It went over one of its [`Limits`].
    #[error("{0}")]
    Limit(Diagnostic),
}

impl Stop {
    /// What happened, and where.
    pub fn diagnostic(&self) -> &Diagnostic {
        let (Self::Trap(diagnostic) | Self::Unsupported(diagnostic) | Self::Limit(diagnostic)) = self;
        diagnostic
    }
}
