//! LLVM's names for passes, and its textual pipelines.

use dynpass_engine::Catalog;
use dynpass_engine::pipeline::NESTING_LIMIT;
use dynpass_engine::plugins::{Rank, is_valid_name};

/// A pass of LLVM's, and the pass that stands in for it.
pub struct Alias {
    pub theirs: &'static str,
    pub ours: &'static str,
    /// What keeps the standard pass to the same job.
    options: &'static str,
}

const fn alias(theirs: &'static str, ours: &'static str, options: &'static str) -> Alias {
    Alias { theirs, ours, options }
}

pub const ALIASES: [Alias; 8] = [
    alias("affine-loop-fusion", "fusion", ""),
    alias("remove-dead-values", "reachability", "remove=code"),
    alias("symbol-dce", "reachability", "remove=symbols"),
    alias("transform-dialect-check-uses", "memfree", ""),
    alias("objc-arc", "arc", ""),
    alias("adce", "reachability", "remove=code"),
    alias("dce", "reachability", "scope=local"),
    alias("early-cse", "cse", ""),
];

pub fn our_name(name: &str) -> &str {
    ALIASES.iter().find(|alias| alias.theirs == name).map_or(name, |alias| alias.ours)
}

/// A pass as the command line names it.
pub struct Request {
    pub name: String,
    options: String,
    /// Whether it was given as a flag, rather than in a pipeline.
    pub is_flag: bool,
    /// Whether it is nested under functions, and so leaves all else alone.
    pub is_on_functions: bool,
}

impl Request {
    pub fn flag(name: &str, options: &str) -> Self {
        let options = options.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(options);
        Self { name: name.to_owned(), options: options.to_owned(), is_flag: true, is_on_functions: false }
    }

    /// A plugin's pass that has LLVM's very name takes precedence.
    pub fn our_name(&self, catalog: &Catalog) -> &str {
        if catalog.entries.iter().any(|(_, library)| library.provides(&self.name)) {
            &self.name
        } else {
            our_name(&self.name)
        }
    }

    /// The pass as `--passes` spells it.
    pub fn spelling(&self, catalog: &Catalog) -> String {
        let name = self.our_name(catalog);
        // A replacement need not have the standard pass's options.
        let is_standard =
            catalog.entries.iter().all(|(rank, library)| *rank == Rank::Standard || !library.provides(name));
        let implied = ALIASES
            .iter()
            .find(|alias| alias.theirs == self.name && is_standard)
            .map_or("", |alias| alias.options);
        format!("{name}{{{}}}", format!("{implied} {}", self.options).trim())
    }
}

/// Reads `builtin.module(func.func(cse,fusion{maximal}))` or `function(adce,pass<a=1;b>)`.
pub fn parse(text: &str, requests: &mut Vec<Request>) -> Result<(), String> {
    // For each open parenthesis, whether it is inside functions.
    let (mut rest, mut open) = (text.trim(), vec![false]);
    while !rest.is_empty() {
        let (name, after) = rest.split_at(rest.find(['(', ')', ',', '{', '<']).unwrap_or(rest.len()));
        let (name, is_on_functions) = (name.trim(), open.last() == Some(&true));
        rest = after;
        if let Some(inner) = rest.strip_prefix('(') {
            open.push(match name {
                _ if open.len() > NESTING_LIMIT => return Err(format!("it is nested beyond the limit of {NESTING_LIMIT}")),
                "builtin.module" | "module" | "any" if open.len() == 1 => false,
                "func.func" | "function" | "any" => true,
                _ => return Err(format!("dynpass does not support `{name}(...)` here; it runs passes on the module or on functions")),
            });
            rest = inner.trim_start();
            continue;
        }
        let mut options = String::new();
        if let Some(close) = [('{', '}'), ('<', '>')]
            .iter()
            .find(|(start, _)| rest.starts_with(*start))
            .map(|&(_, close)| close)
        {
            let (inner, after) = rest[1..]
                .split_once(close)
                .ok_or_else(|| format!("the options of `{name}` lack their `{close}`"))?;
            (options, rest) =
                (if close == '>' { inner.replace(';', " ") } else { inner.to_owned() }, after.trim_start());
        }
        match name {
            "" if options.is_empty() => {}
            _ if is_valid_name(name) => {
                requests.push(Request { name: name.to_owned(), options, is_flag: false, is_on_functions })
            }
            _ => return Err(format!("`{name}` is not the name of a pass")),
        }
        while let Some(after) = rest.strip_prefix(')') {
            open.pop().filter(|_| !open.is_empty()).ok_or("it has a `)` too many")?;
            rest = after.trim_start();
        }
        rest = rest
            .strip_prefix(',')
            .or(rest.is_empty().then_some(""))
            .ok_or_else(|| format!("expected a comma before `{rest}`"))?
            .trim_start();
    }
    if open.len() == 1 { Ok(()) } else { Err("it lacks a `)`".to_owned()) }
}
