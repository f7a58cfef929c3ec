//! Checking the options given to a pass against those that it declares.

use std::fmt;

use dynpass_input::unknown;
use dynpass_syntax::{Error, Located, Result};
use serde::{Deserialize, Serialize};

use crate::info::words;
use crate::{OptionInfo, OptionKind, PassInfo};

/// An option as the user gave it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GivenOption {
    /// Its name.
    pub name: Located<String>,
    /// Its value.
    pub value: Located<GivenValue>,
}

/// A value as text. The kind that the pass declares decides how that is read.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GivenValue {
    /// A number, a flag or a text; for a list, its one item.
    One(String),
    /// A list.
    List(Vec<String>),
}

impl fmt::Display for GivenValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::One(word) => f.write_str(word),
            Self::List(items) => write!(f, "[{}]", items.join(",")),
        }
    }
}

/// The value of an option, in the parts that the ABI has.
#[derive(Default)]
pub(crate) struct Setting {
    pub integer: i64,
    pub real: f64,
    /// Each item, and a zero after it.
    pub text: Vec<u8>,
}

/// A setting for each of the pass's options; `None` for one that stays unset.
pub(crate) fn settings(pass: &PassInfo, given: &[GivenOption]) -> Result<Vec<Option<Setting>>> {
    let mut settings: Vec<Option<Setting>> = pass.options.iter().map(|_| None).collect();
    for GivenOption { name, value } in given {
        let names = || pass.options.iter().map(|option| option.name.as_str());
        let Some(index) = names().position(|known| known == name.value) else {
            return Err(name.error(format!(
                "in pass `{}`: {}",
                pass.name,
                unknown("option", &name.value, names())
            )));
        };
        let setting = convert(&pass.options[index], &value.value).map_err(|text| value.error(text))?;
        if settings[index].replace(setting).is_some() {
            return Err(name.error(format!("the option `{}` is given twice", name.value)));
        }
    }
    for (setting, option) in settings.iter_mut().zip(&pass.options) {
        if let (None, Some(default)) = (&setting, &option.default) {
            let wrong = |text| Error::usage(format!("pass `{}` has a wrong default: {text}", pass.name));
            let default = match option.kind {
                OptionKind::List => GivenValue::List(words(Some(default.clone()))),
                _ => GivenValue::One(default.clone()),
            };
            *setting = Some(convert(option, &default).map_err(wrong)?);
        }
    }
    Ok(settings)
}

fn convert(OptionInfo { name, kind, .. }: &OptionInfo, given: &GivenValue) -> Result<Setting, String> {
    let refusal = || format!("the option `{name}` takes {kind}, not `{given}`");
    let (word, items) = match given {
        GivenValue::One(word) => (word.as_str(), std::slice::from_ref(word)),
        GivenValue::List(items) if *kind == OptionKind::List => ("", &items[..]),
        GivenValue::List(_) => return Err(refusal()),
    };
    let whole = |integer: i64| (integer, integer as f64);
    let number = match kind {
        OptionKind::Flag => match word {
            "false" | "0" => Some(whole(0)),
            "true" | "1" => Some(whole(1)),
            _ => None,
        },
        OptionKind::Integer => word.parse().ok().map(whole),
        OptionKind::Count => word.parse().ok().filter(|&count| count >= 0).map(whole),
        OptionKind::Real => word.parse().ok().filter(|real: &f64| real.is_finite()).map(|real| (0, real)),
        OptionKind::Text => Some(whole(0)),
        OptionKind::List => Some(whole(items.len() as i64)),
        OptionKind::Choice(words) => match words.iter().position(|known| known == word) {
            Some(index) => Some(whole(index as i64)),
            None => return Err(unknown(&format!("`{name}`"), word, words.iter().map(String::as_str))),
        },
    };
    let (integer, real) =
        number.filter(|_| items.iter().all(|item| !item.contains('\0'))).ok_or_else(refusal)?;
    Ok(Setting { integer, real, text: (items.join("\0") + "\0").into_bytes() })
}
