//! What a loaded plugin says about its passes.
#![allow(unsafe_code)]

use std::fmt;

use dynpass_abi::{self as abi, OptionDescriptor, PassDescriptor};

use super::descriptors::{self, string};
use super::is_valid_name;

/// What users may write for an option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionKind {
    /// `true` or `false`.
    Flag,
    /// A whole number.
    Integer,
    /// A whole number that is not negative.
    Count,
    /// A finite number.
    Real,
    /// Any text.
    Text,
    /// One of these words.
    Choice(Vec<String>),
}

impl fmt::Display for OptionKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("true or false"),
            Self::Integer => f.write_str("a whole number"),
            Self::Count => f.write_str("a whole number from 0"),
            Self::Real => f.write_str("a number"),
            Self::Text => f.write_str("a text"),
            Self::Choice(words) => write!(f, "one of {}", words.join(", ")),
        }
    }
}

/// An option of a pass.
#[derive(Clone, Debug)]
pub struct OptionInfo {
    /// Its name.
    pub name: String,
    /// What it means.
    pub help: String,
    /// What users may write.
    pub kind: OptionKind,
    /// Its default, as users would write it.
    pub default: Option<String>,
}

/// A pass of a loaded plugin.
pub struct PassInfo {
    /// Its name.
    pub name: String,
    /// What it does; the first line serves as a summary.
    pub description: String,
    /// The passes that must come before it.
    pub after: Vec<String>,
    /// The passes that must come after it.
    pub before: Vec<String>,
    /// Its options.
    pub options: Vec<OptionInfo>,
    pub(crate) descriptor: PassDescriptor,
}

// SAFETY: what a descriptor points to is never changed or freed, and the ABI lets any thread call its functions.
unsafe impl Send for PassInfo {}
// SAFETY: as above.
unsafe impl Sync for PassInfo {}

fn words(list: Option<String>) -> Vec<String> {
    list.unwrap_or_default()
        .split(',')
        .map(str::trim)
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

impl PassInfo {
    /// # Safety
    /// The descriptor must be as the ABI says.
    pub(super) unsafe fn read(descriptor: PassDescriptor) -> Result<Self, String> {
        // SAFETY: the caller vouches for the strings and the list.
        let pass = unsafe {
            Self {
                name: string(descriptor.name).unwrap_or_default(),
                description: string(descriptor.summary).unwrap_or_default(),
                after: words(string(descriptor.after)),
                before: words(string(descriptor.before)),
                options: descriptors::list(descriptor.options)?
                    .iter()
                    .map(|option| OptionInfo::read(option))
                    .collect::<Result<_, _>>()?,
                descriptor,
            }
        };
        Ok(pass)
    }

    /// The first line of its description.
    pub fn summary(&self) -> &str {
        self.description.lines().next().unwrap_or_default()
    }

    /// The names of the phases that it has.
    pub fn phases(&self) -> Vec<&'static str> {
        let PassDescriptor { summarize, run, finish, .. } = self.descriptor;
        let phases = [
            ("summary", summarize.is_some()),
            ("functions", run.is_some()),
            ("top level", self.sees_top_level()),
            ("finish", finish.is_some()),
        ];
        phases.into_iter().filter(|&(_, has)| has).map(|(name, _)| name).collect()
    }

    /// Whether it promises to change nothing.
    pub fn is_read_only(&self) -> bool {
        self.descriptor.flags & abi::PASS_READ_ONLY != 0
    }

    pub(crate) fn sees_top_level(&self) -> bool {
        self.descriptor.flags & abi::PASS_TOP_LEVEL != 0 && self.descriptor.run.is_some()
    }
}

impl OptionInfo {
    /// # Safety
    /// The descriptor must be as the ABI says.
    unsafe fn read(descriptor: &OptionDescriptor) -> Result<Self, String> {
        let strings = [descriptor.name, descriptor.help, descriptor.default_value, descriptor.choices];
        // SAFETY: the caller vouches for the strings.
        let [name, help, default, choices] = strings.map(|pointer| unsafe { string(pointer) });
        let name = name.filter(|name| is_valid_name(name)).ok_or("one of its options has no valid name")?;
        let kind = match descriptor.kind {
            abi::OPTION_FLAG => OptionKind::Flag,
            abi::OPTION_INTEGER => OptionKind::Integer,
            abi::OPTION_COUNT => OptionKind::Count,
            abi::OPTION_REAL => OptionKind::Real,
            abi::OPTION_TEXT => OptionKind::Text,
            abi::OPTION_CHOICE => OptionKind::Choice(words(choices)),
            other => return Err(format!("its option `{name}` is of the unknown kind {other}")),
        };
        Ok(Self { name, help: help.unwrap_or_default(), kind, default })
    }
}
