//! `only`: the functions that a step may change.

/// Lists of patterns, from a step and the groups around it. A name must match some pattern of each list.
/// In a pattern, `*` stands for any run of bytes and `?` for any one.
#[derive(Clone, Debug, Default)]
pub struct Selection(pub Vec<Vec<String>>);

impl Selection {
    /// Whether it leaves nothing out.
    pub fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it holds the symbol of this name.
    pub fn contains(&self, name: &[u8]) -> bool {
        self.0.iter().all(|patterns| patterns.iter().any(|pattern| matches(pattern.as_bytes(), name)))
    }
}

fn matches(pattern: &[u8], name: &[u8]) -> bool {
    // Only the latest `*` ever needs to take more, so there is no exponential backtracking.
    let (mut at, mut taken, mut retry) = (0, 0, None);
    while taken < name.len() {
        match (pattern.get(at), retry) {
            (Some(b'*'), _) => (at, retry) = (at + 1, Some((at + 1, taken))),
            (Some(&byte), _) if byte == b'?' || byte == name[taken] => (at, taken) = (at + 1, taken + 1),
            (_, Some((after_star, from))) => {
                (at, taken, retry) = (after_star, from + 1, Some((after_star, from + 1)))
            }
            (_, None) => return false,
        }
    }
    pattern[at..].iter().all(|&byte| byte == b'*')
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn patterns_match_whole_names() {
        for (pattern, name) in
            [("kernel_*", "kernel_"), ("*a*b", "xaabab"), ("f?", "f1"), ("*", ""), ("-[A b]", "-[A b]")]
        {
            assert!(matches(pattern.as_bytes(), name.as_bytes()), "{pattern} should match {name}");
        }
        for (pattern, name) in [("kernel", "kernel_1"), ("*a", "ab"), ("f?", "f"), ("", "f")] {
            assert!(!matches(pattern.as_bytes(), name.as_bytes()), "{pattern} should not match {name}");
        }
    }
}
